"""`make bench`; or name some: `python -m tests.benchmarks dice`."""

import subprocess
import sys

ALL = [
    "dice",
    "fairness",
    "fights",
    "macros",
    "rulesets",
    "commands",
    "scale",
    "worst",
    "admin",
    "logs",
    "element",
    "irc_speed",
    "irc_start",
    "stores",
    "stalls",
    "memory",
    "matrix",
]

for name in sys.argv[1:] or ALL:
    # Each in a process of its own, since a child's peak memory starts at its parent's.
    subprocess.run([sys.executable, "-c", f"from tests.benchmarks.{name} import main; main()"], check=True)
