"""Timing for ratios within one run: rivals take turns, and each keeps its best round."""

import time

ROUNDS = 7


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def best_of(*works, rounds=ROUNDS):
    """Each of `works` takes the round's number."""
    timings = [[seconds(lambda work=work, number=number: work(number)) for work in works] for number in range(rounds)]
    return [min(column) for column in zip(*timings, strict=True)]


def show(title, ratio, goal, detail):
    print(f"{title}: {ratio:.2f} times (goal: {goal}; {detail})")
