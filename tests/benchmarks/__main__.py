"""`make bench`; or name some: `python -m tests.benchmarks dice`."""

import importlib
import sys

ALL = [
    "dice",
    "fairness",
    "fights",
    "macros",
    "commands",
    "scale",
    "logs",
    "irc_speed",
    "irc_start",
    "memory",
    "matrix",
]

for name in sys.argv[1:] or ALL:
    importlib.import_module(f"tests.benchmarks.{name}").main()
