"""Roll and render, beside the d20 package."""

import random

import d20

import veneer_macros
from tests.benchmarks.measure import ROUNDS, best_of, show

COUNT = 4000
SHAPES = (
    "1d{sides}+{number}",
    "{few}d{sides} + {number}",
    "4d{sides}kh3",
    "2d{sides}kl1-{number}",
    "(1d{sides}+{number})*2-{few}d6",
    "2d{sides}ro<3+{number}",
    "{few}d{sides}[fire] + 1d8 + {number}",
)
USUAL = ("1d20+5", "2d6+3", "4d6kh3", "2d20kh1+7", "8d6", "(1d4+1)*2-1d6", "1d8[slashing] + 2d6 + 4")


def fresh(seed):
    """Both libraries cache what they parse, so each round has expressions of its own."""
    pick = random.Random(seed)
    return [
        pick.choice(SHAPES).format(few=pick.randint(1, 6), sides=pick.randint(4, 99_999), number=pick.randint(1, 99))
        for _ in range(COUNT)
    ]


def compare(title, goal, rounds):
    def rolling(roll):
        def work(number):
            for expression in rounds[number]:
                str(roll(expression))

        return work

    theirs, ours = best_of(rolling(d20.roll), rolling(veneer_macros.roll))
    show(title, theirs / ours, goal, f"{ours / COUNT * 1e6:.1f} µs beside {theirs / COUNT * 1e6:.1f} µs")


def main():
    compare("Speed beside d20, fresh expressions", "2 or more", [fresh(seed) for seed in range(ROUNDS)])
    compare("Speed beside d20, repeated expressions", "4 or more", [random.choices(USUAL, k=COUNT)] * ROUNDS)
