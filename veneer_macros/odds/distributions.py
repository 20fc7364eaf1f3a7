"""An expression's distribution. Each rule is applied with the same functions that apply it to a real roll."""

from collections.abc import Sequence
from functools import cache, reduce
from math import ceil, log

import icepool
from icepool import Die

from veneer_macros.dice.bounds import check_dice
from veneer_macros.dice.expression import (
    KEEPS,
    ROUNDINGS,
    Chain,
    Dice,
    Expression,
    Group,
    Labelled,
    Modifier,
    Negative,
    Number,
)
from veneer_macros.dice.rolling import combine

NEGLIGIBLE = 1e-9
"""The chance below which a chain of explosions is no longer followed."""

_ADDS_DICE = ("!", "!p")

Values = tuple[int, ...]


def distribution(expression: Expression | int) -> Die[int]:
    match expression:
        case int(value) | Number(value):
            return Die([value])
        case Negative(inner):
            return -distribution(inner)
        case Labelled(inner):
            return distribution(inner)
        case Chain(items, operators):
            total = distribution(items[0])
            for sign, item in zip(operators, items[1:], strict=True):
                total = _combined(total, sign, distribution(item))
            return total
        case Group(items, _, function) if function in ROUNDINGS:
            return icepool.map(ROUNDINGS[function], *map(distribution, items), star=False)
        case Group(items, keeps) as group:
            values = _pooled([distribution(item).map(_as_pool) for item in items])
            return values.map(lambda each: group.total(list(reduce(_kept, keeps, each))), star=False)
    assert isinstance(expression, Dice)
    count, sides = distribution(expression.count), distribution(expression.sides)
    return icepool.map(lambda many, size: _dice(expression, many, size), count, sides, star=False)


def _combined(left: Die[int], sign: str, right: Die[int]) -> Die[int]:
    if sign == "+":
        return left + right  # icepool's own sum is many times faster than a map
    return icepool.map(lambda one, other: combine(one, sign, other), left, right, star=False)


def _dice(term: Dice, count: int, sides: int) -> Die[int]:
    """The distribution of a dice term. Most can be worked out one die at a time, as only keeps join the dice."""
    check_dice(term, count, sides)
    if not count:
        return Die([0])
    die, modifiers = Die(term.faces(sides)), term.modifiers
    split = next((place for place, each in enumerate(modifiers) if each.kind in KEEPS), len(modifiers))
    before, after = modifiers[:split], modifiers[split:]
    if not after:
        return count @ (die.map(lambda face: _die_total(die, face, before)) if before else die)
    keeps = [each for each in after if each.kind in KEEPS]
    rest = after[len(keeps) :]
    if all(each.kind not in _ADDS_DICE for each in before) and all(each.kind in ("mi", "ma", "cs") for each in rest):
        places = reduce(_kept, keeps, tuple(range(count)))
        if not places:
            return Die([0])
        pool = die.map(lambda face: _die_total(die, face, before)).pool(count)[places[0] : places[-1] + 1]
        return pool.sum(lambda value: _die_total(die, value, rest).min_outcome()) if rest else pool.sum()
    return _by_enumeration(die, count, modifiers)


@cache
def _die_total(die: Die[int], value: int, modifiers: tuple[Modifier, ...]) -> Die[int]:
    """What one die showing `value` adds to the total, with the dice that it sets off."""
    if not modifiers:
        return Die([value])
    modifier, rest = modifiers[0], modifiers[1:]
    if modifier.kind not in _ADDS_DICE:
        return _changed(die, value, modifier).map(lambda each: _die_total(die, each, rest))
    own = _die_total(die, value, rest)
    return own + _explosion_total(die, modifiers) if modifier.picks(value, die.max_outcome()) else own


@cache
def _explosion_total(die: Die[int], modifiers: tuple[Modifier, ...]) -> Die[int]:
    explosion, rest = modifiers[0], modifiers[1:]
    chain, highest = Die([0]), die.max_outcome()
    totals = {face: _die_total(die, explosion.extra(face), rest) for face in die}
    for _ in range(_depth(die, explosion)):
        chain = Die([own + chain if explosion.picks(face, highest) else own for face, own in totals.items()])
    return chain


def _changed(die: Die[int], value: int, modifier: Modifier) -> Die[int]:
    """One die after a modifier that neither adds nor drops dice."""
    highest = die.max_outcome()
    if modifier.kind in ("mi", "ma"):
        return Die([modifier.bounded(value)])
    if modifier.kind == "cs":
        return Die([modifier.successes(value)])
    if not modifier.picks(value, highest):
        return Die([value])
    if modifier.kind == "!!":
        return _explosion_total(die, (modifier,)) + value
    return die if modifier.kind == "ro" else Die([face for face in die if not modifier.picks(face, highest)])


def _depth(die: Die[int], explosion: Modifier) -> int:
    chance = sum(explosion.picks(face, die.max_outcome()) for face in die) / len(die)
    return ceil(log(NEGLIGIBLE) / log(chance)) if chance else 1


def _by_enumeration(die: Die[int], count: int, modifiers: Sequence[Modifier]) -> Die[int]:
    """Follow every sorted set of faces. Slow, but needed for keeps mixed with explosions or later re-rolls."""
    pools = _pooled([die.map(_as_pool)] * count)
    for modifier in modifiers:
        pools = pools.map(lambda pool, modifier=modifier: _pool_after(die, pool, modifier), star=False)
    return pools.map(sum, star=False)


def _pool_after(die: Die[int], pool: Values, modifier: Modifier) -> Die[Values]:
    if modifier.kind in KEEPS:
        return Die([_kept(pool, modifier)])
    if modifier.kind not in _ADDS_DICE:
        return _pooled([_changed(die, value, modifier).map(_as_pool) for value in pool])
    exploding = sum(modifier.picks(value, die.max_outcome()) for value in pool)
    return _pooled([Die([pool]), _explosion_pools(die, modifier, exploding)])


@cache
def _explosion_pools(die: Die[int], explosion: Modifier, count: int) -> Die[Values]:
    if count != 1:
        return _pooled([_explosion_pools(die, explosion, 1)] * count)
    chain: Die[Values] = Die([()])
    extras = [((explosion.extra(face),), explosion.picks(face, die.max_outcome())) for face in die]
    for _ in range(_depth(die, explosion)):
        chain = Die([_pooled([Die([extra]), chain]) if explodes else extra for extra, explodes in extras])
    return chain


def _as_pool(value: int) -> Values:
    return (value,)


def _kept(values: Values, keep: Modifier) -> Values:
    return values[keep.kept(len(values))]


def _pooled(pools: list[Die[Values]]) -> Die[Values]:
    return reduce(lambda a, b: icepool.map(lambda x, y: tuple(sorted(x + y)), a, b, star=False), pools, Die([()]))
