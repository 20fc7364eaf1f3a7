"""Finds the order in which a term's dice were drawn. A reply shows each new die after the one that caused it."""

from collections.abc import Callable, Collection, Sequence
from itertools import chain, combinations, count, islice

from msgspec import Struct

from veneer_macros.dice.expression import Modifier

MOST_READINGS = 200
MOST_DICE_READ = 6000  # in all readings of one term


class ShownDie(Struct, frozen=True):
    face: int
    added: list[int]
    exploded: bool


def draw_order(
    dice: list[ShownDie], modifiers: Sequence[Modifier], highest: int, fits: Callable[[list[int]], bool]
) -> list[int]:
    """The faces as drawn. `fits` says whether rolling them gives these dice.

    A single modifier has one reading. With several, a die may have been dropped before it could be re-rolled, or
    re-rolled after it exploded, which its marks do not tell.
    """
    first, choices = _read(dice, modifiers, highest, ())
    if len(modifiers) < 2 or not choices or fits(first):
        return first
    places = range(choices + 2)
    most = min(MOST_READINGS, MOST_DICE_READ // len(dice))
    others = islice(chain.from_iterable(combinations(places, size) for size in places[1:]), most)
    return next(filter(fits, (_read(dice, modifiers, highest, each)[0] for each in others)), first)


def _read(
    dice: list[ShownDie], modifiers: Sequence[Modifier], highest: int, reversed_at: Collection[int]
) -> tuple[list[int], int]:
    """One reading, and how many choices it made. It takes the less likely way at the choices `reversed_at`."""
    drawn: list[list[int]] = [[] for _ in range(len(modifiers) + 1)]  # at first, and then for each modifier
    waiting, choices = dice[::-1], count()

    def brings_another(value: int, step: int, marked: bool) -> bool:
        modifier = modifiers[step]
        if modifier.kind[0] == "r":
            return modifier.picks(value, 0) and next(choices) not in reversed_at
        mark_is_lost = any(each.kind[0] == "r" and each.picks(value, 0) for each in modifiers[step:])
        return marked or (mark_is_lost and modifier.picks(value, highest) and next(choices) not in reversed_at)

    def follow(die: ShownDie, value: int, start: int, marked: bool) -> None:
        """Take the dice that this one brought in, by the modifiers from `start` on."""
        for step in range(start, len(modifiers)):
            modifier = modifiers[step]
            if modifier.kind in ("mi", "ma"):
                value = modifier.bounded(value)
            elif modifier.kind == "!!":
                drawn[step + 1] += die.added
                value += sum(die.added)
            elif modifier.kind[0] in "!r":
                picked = value
                while waiting and brings_another(picked, step, marked):
                    if modifier.kind[0] == "!":
                        follow(die, value, step + 1, False)
                    if waiting:
                        die = waiting.pop()
                        drawn[step + 1].append(picked := die.face)
                        value, marked = modifier.extra(picked), die.exploded
                    if modifier.kind == "ro":
                        break

    while waiting:
        die = waiting.pop()
        drawn[0].append(die.face)
        follow(die, die.face, 0, die.exploded)
    return [face for faces in drawn for face in faces], next(choices)
