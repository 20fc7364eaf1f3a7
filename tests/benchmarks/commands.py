"""Every example in every game's help, beside `!roll`, through each interface, in a small room and in a large one.

Each is timed from its sending to the start of its answer, with a store on disk. The room is put back between examples,
so the bot's cache of it starts empty. For some interfaces: `python -m tests.benchmarks.commands irc matrix`.
"""

import re
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack, closing
from itertools import count
from pathlib import Path
from statistics import median

from tests.benchmarks.command_drivers import DRIVERS, InProcess
from tests.benchmarks.command_rooms import DEFAULT, ROLLS, Stage, examples

SHOWN = 5
RETIMED = 10  # the slowest are timed twice more, so that one hiccup does not head the list
_marks = count(10**9)


def bare(text):
    """Only the letters and the entries' numbers, since dice, spacing and colours differ between interfaces."""
    return "".join(re.findall(r"#\d+|[^\W\d]", text))


def wait_for(driver, expected):
    heard = ""
    try:
        while expected not in bare(heard):
            heard += driver.hear()
    except Exception as error:
        error.add_note(f"{driver.title} was to say {expected!r}, and said {heard!r}")
        raise


def seconds(driver, stage, example, openings):
    """Time an example. A refusal has no number, and does not start as the answer that `openings` has from `Bot`."""
    number = stage.set_for(example) + 1
    driver.say("gm", f"!why {(mark := next(_marks))}")  # its answer comes after the last of the previous example's
    wait_for(driver, f"#{mark}")
    start = time.perf_counter()
    driver.say("gm", f"!{example.text}")
    if isinstance(driver, InProcess):
        took = time.perf_counter() - start
        assert driver.answer.ok, (example, driver.answer)
        first = driver.answer.replies[0].text
        openings[example, stage.is_large] = None if first.startswith(f"#{number} ") else bare(first)[:20]
        return took
    wait_for(driver, openings[example, stage.is_large] or f"#{number}")
    return time.perf_counter() - start


def best_times(driver, stage, openings):
    timed = [each for each in examples() if driver.takes_files or not each.text.startswith("export")]
    best = defaultdict(lambda: float("inf"))
    for round_number in range(driver.rounds + 2):
        for each in timed if round_number < driver.rounds else sorted(best, key=best.get)[-RETIMED:]:
            best[each] = min(best[each], seconds(driver, stage, each, openings))
    return best


def report(title, best, shown):
    roll = median(map(best.pop, ROLLS))
    middle = median(best.values()) / roll
    print(f"{title}: the median of {len(best)} examples is {middle:.1f} times !roll ({roll * 1e3:.2f} ms)")
    for each in sorted(best, key=best.get, reverse=True)[:shown]:
        game = f" in {each.game}" * (each.game != DEFAULT)
        print(f"  !{each.text[:50]}{game}: {best[each] / roll:.1f} times ({best[each] * 1e3:.1f} ms)")


def main(names=DRIVERS, shown=SHOWN):
    openings = {}
    for name in dict.fromkeys(["bot", *names]):
        with ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            driver = DRIVERS[name](folder, stack)
            for number, nick in enumerate(("gm", "bob"), 1):
                driver.say(nick, "!roll d6")
                wait_for(driver, f"#{number}")
            stage = Stage(folder / "veneer.db")
            stack.enter_context(closing(stage.store))
            report(f"{driver.title}, small room", best_times(driver, stage, openings), shown)
            stage.enlarge()
            report(f"{driver.title}, large room", best_times(driver, stage, openings), shown)


if __name__ == "__main__":
    main(sys.argv[1:] or DRIVERS)
