"""Roll and render, beside the d20 package. Each figure is the worst of several kinds of expression."""

import random
from functools import partial

import d20

import veneer_macros
from tests.benchmarks.measure import best_of, show

ROUNDS = 15
COUNT = 500
SIDES = (4, 6, 6, 8, 10, 12, 20, 20, 100)
LABELS = ("fire", "cold", "slashing", "sneak attack")
REPEATED = (
    "d20",
    "1d20+7",
    "2d6 + 3",
    "8d6",
    "4d6kh3",
    "2d20kh1+7",
    "2d20kl1 - 1",
    "2d6ro<3+4",
    "4d6rr1kh3",
    "3d6e6",
    "8d6mi2",
    "1d8[slashing] + 2d6[fire] + 4",
    "(1d4+1)*2-1d6",
    "((2d6+3)*2+1d4)/2",
    "(1d20+5, 1d12+2)kh1",
    "1d20+5>=15",
)
FEW_SHAPES = ("({0}d{1}+{2})*{0}", "(({0}d{1}+{2})*2)-({0}d4)", "({0}d{1}kh1+{2})/2", "{0}d{1}+{2}")


def dice(pick):
    count, sides = pick.randint(1, 6), pick.choice(SIDES)
    keep = f"{pick.choice(('kh', 'kl'))}{pick.randint(1, count)}"
    modifier = pick.choices(("", keep, "ro<3", "rr1", f"e{sides}", "mi2"), (10, 5, 1, 1, 1, 1))[0]
    return f"{count}d{sides}{modifier}" + (f"[{pick.choice(LABELS)}]" if pick.random() < 0.15 else "")


def expression(pick, parentheses, space):
    """A random expression that both libraries read, with that many pairs of parentheses."""
    inside = [0] * pick.randint(2, 3)
    for _ in range(parentheses):
        inside[pick.randrange(len(inside))] += 1
    text = ""
    for place, pairs in enumerate(inside):
        text += f"{space}{pick.choice('+++-')}{space}" if place else ""
        if not pairs:
            text += dice(pick) if not place or pick.random() < 0.5 else str(pick.randint(1, 30))
        elif pick.random() < 0.15:
            text += f"({expression(pick, pairs - 1, space)},{space}{dice(pick)})kh1"
        else:
            scale = pick.choice(("", f"{space}*{space}{pick.randint(2, 4)}", f"{space}/{space}2"))
            text += f"({expression(pick, pairs - 1, space)}){scale}"
    return text


def of_few_shapes(pick):
    return pick.choice(FEW_SHAPES).format(pick.randint(1, 6), pick.randint(2, 100), pick.randint(1, 30))


def comparison(pick):
    roll = f"{pick.choice(('1d20', 'd20', '2d20kh1', '2d20kl1', '1d100'))}{pick.choice('+++-')}{pick.randint(1, 30)}"
    return f"{roll}{pick.choice(('>=', ' >= ', '>', '<=', ' < '))}{pick.randint(1, 40)}"


def parenthesised(pick, operations=4):
    """A random expression with parentheses around every operation, so that its shape hardly ever comes twice."""
    if not operations:
        return dice(pick) if pick.random() < 0.6 else str(pick.randint(1, 30))
    left = pick.randrange(operations)
    return f"({parenthesised(pick, left)}{pick.choice('++-*')}{parenthesised(pick, operations - 1 - left)})"


def fresh(make):
    """Both libraries cache what they parse, so no expression comes twice."""
    pick, found = random.Random(1), {}
    while len(found) < ROUNDS * COUNT:
        found[make(pick)] = None
    texts = pick.sample(list(found), len(found))
    return [texts[number::ROUNDS] for number in range(ROUNDS)]


def roll_all(roll, rounds, number):
    for text in rounds[number]:
        str(roll(text))


def compare(title, goal, kinds):
    found = []
    for kind, rounds in kinds.items():
        rivals = (partial(roll_all, roll, rounds) for roll in (d20.roll, veneer_macros.roll))
        theirs, ours = best_of(*rivals, rounds=ROUNDS)
        found.append((theirs / ours, f"{kind}, {ours / COUNT * 1e6:.1f} µs beside {theirs / COUNT * 1e6:.1f} µs"))
    (worst, detail), (best, _) = min(found), max(found)
    show(title, worst, goal, f"the worst is {detail}; the best gives {best:.2f}")


def main():
    shapes = {
        f"{pairs} pairs of parentheses {'with' if space else 'without'} spaces": fresh(
            partial(expression, parentheses=pairs, space=space)
        )
        for pairs in (0, 1, 2, 5)
        for space in ("", " ")
    }
    shapes["a few shapes with other numbers"] = fresh(of_few_shapes)
    compare("Speed beside d20, fresh expressions", "2.5 or more", shapes)
    compare("Speed beside d20, fresh comparisons", "2.5 or more", {"a d20 or d100 and a number": fresh(comparison)})
    compare("Speed beside d20, fresh and fully parenthesised", "2.5 or more", {"4 operations": fresh(parenthesised)})
    compare(
        "Speed beside d20, a repeated expression", "5 or more", {each: [[each] * COUNT] * ROUNDS for each in REPEATED}
    )
