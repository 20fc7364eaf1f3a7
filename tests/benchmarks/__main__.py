"""`make bench`; or name some: `python -m tests.benchmarks dice`."""

import importlib
import sys

for name in sys.argv[1:] or ["dice", "fights", "macros"]:
    importlib.import_module(f"tests.benchmarks.{name}").main()
