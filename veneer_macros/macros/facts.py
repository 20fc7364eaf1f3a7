"""Reads the facts of characters and of results, for the paths of variables."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TypeAlias

from veneer_macros import limits
from veneer_macros.dice.bounds import bounds_of
from veneer_macros.dice.expression import Dice, Expression, Number, Variable, summed, terms_of
from veneer_macros.engine.context import Context
from veneer_macros.errors import Refusal
from veneer_macros.macros import memory
from veneer_macros.macros.evaluator import nothing_to_beat, shown
from veneer_macros.macros.values import DICE_FACTS, Formula, Results, Scalar, Value
from veneer_macros.model.entities import Character, Facts, Settings
from veneer_macros.model.journal import RestrictedFacts
from veneer_macros.parser.args import Args
from veneer_macros.parser.calls import value_token
from veneer_macros.parser.vocabulary import Vocabulary, closest, spelling
from veneer_macros.play import counters, sheets
from veneer_macros.replies import name, quote
from veneer_macros.text import cache_short_texts

SEARCH_WORK = 10  # for each fact among which an abbreviation is sought

STATES: dict[str, Callable[[Character], bool]] = {
    "npc": lambda character: character.owner is None,
    "in_fight": lambda character: character.fight is not None,
    "down": lambda character: bool(character.fight and character.fight.out),
}
"""Facts of every character, which a sheet's formulas can read too."""

SheetsRead: TypeAlias = dict[str, tuple[Character, Settings, Facts]]
"""By id, the version of each character that a run has last read, with the settings then and its facts."""


def of_character(
    ctx: Context,
    read: SheetsRead,
    character: Character,
    key: str,
    variable: Variable,
    below: Sequence[str] = (),
    abbreviated: bool = False,
) -> Scalar:
    """A fact, or the one that lies `below` it. `key` may be `abbreviated` as it could be in a check."""
    path = ".".join((key, *below)) if below else key
    if path == "npc" and character.owner is None:
        return True
    last = read.get(character.id)
    if last is None or last[0] is not character or last[1] is not ctx.session.settings:
        ctx.entry.sheets_used.append(character)
        last = read[character.id] = character, ctx.session.settings, sheets.facts(ctx, character)
    facts = last[2]
    if (found := facts.get(path)) is not None and type(found) is not float:
        return found
    first = _spelt(facts, key)
    if first is None and (found := _of_anyone(character, path)) is not None:
        return found
    if first is None and abbreviated:
        ctx.budget.spend(SEARCH_WORK * len(facts))
        names, words = Vocabulary("stat", {each: each for each in facts if "." not in each}), _words(key)
        if names.look(words).length == len(words.tokens) > 0:
            first = names.require(words)
    if first is None:
        default = ctx.game.unset_stat if abbreviated or ctx.mode.trusted else None
        if default is None and abbreviated and ctx.mode.trusted:  # a player typed it, and has not read the rule
            raise Refusal(name(character.name), " has nothing called ", quote(key, 40), ".")
        if default is None:
            raise _missing(facts, key, variable)
        first, facts = key, {key: default}
    path = ".".join((first, *below))
    if path not in facts and path == f"{first}.under":
        return False
    return look_up(facts, path, variable)


def of_room(ctx: Context, key: str, variable: Variable) -> Value:
    """A counter of the room's. To a game's rule, any other name is what it has remembered for the room, or else 0."""
    facts = counters.room_facts(ctx)
    if ctx.mode.trusted and _spelt(facts, key) is None:
        return memory.recall(ctx, key, for_room=True)
    return look_up(facts, key, variable)


def _of_anyone(character: Character, key: str) -> Scalar | None:
    """The facts that a character has in every game, unless the game gives the name another meaning."""
    if key in STATES:
        return STATES[key](character)
    if key not in ("bonus", "advantage", "disadvantage"):
        return None
    effects = [effect for effect in character.effects if effect.against is None]
    facts: Facts = {
        "bonus": sum(effect.bonus for effect in effects),
        "advantage": any(effect.advantage for effect in effects),
        "disadvantage": any(effect.disadvantage for effect in effects),
    }
    return facts[key]


def _words(text: str) -> Args:
    return Args.of([value_token("word", word) for word in text.split()])


def of_result(ctx: Context, results: Results, fact: str, variable: Variable) -> Value:
    if results.hidden:
        raise Refusal(shown(variable), " belongs to a hidden roll. Put secret or blind before the whole macro.")
    if fact == "count":
        return len(results.each)
    facts = results.each[-1] if results.each else {}
    if fact in facts:
        if type(facts) is dict and type(found := facts[fact]) is not float:
            return found
    elif results.rolls and fact in DICE_FACTS:
        return DICE_FACTS[fact](results.rolls[-1])
    elif fact in ctx.game.flags:
        return False
    if fact in ("success", "dc", "margin") and fact not in facts and "success" not in facts and "total" in facts:
        raise nothing_to_beat(variable)
    return look_up(facts, fact, variable)


def is_small(amount: Expression) -> bool:
    """Whether it is a number or plain dice, and so may be kept in a cache."""
    if type(amount) is Dice:
        return type(amount.count) is int and type(amount.sides) is int and not amount.modifiers
    return type(amount) is Number


def of_unrolled(amount: Expression, fact: str, variable: Variable) -> Value:
    """`max` is the most that dice can give, and `dice` is the same dice without the numbers added to them."""
    found = (_unrolled_before if is_small(amount) else _unrolled)(amount, fact)
    if type(found) is int and found > limits.SHEET_NUMBER.maximum:
        raise Refusal(shown(variable), " needs plain dice, such as 2d6+1.")
    return found


def _unrolled(amount: Expression, fact: str) -> Value:
    if fact == "max":
        return bounds_of(amount)[1]
    dice = [term for term in terms_of(amount) if bounds_of(term)[2]]
    return Formula(summed(dice) if dice[1:] else dice[0]) if dice else 0


_unrolled_before = lru_cache(maxsize=64)(_unrolled)


def _spelt(facts: Facts, key: str) -> str | None:
    """The key as the facts spell it."""
    if key in facts:
        return key
    for spelt in _spellings(key):
        if spelt in facts:
            return spelt
    return None


@cache_short_texts
def _spellings(key: str) -> tuple[str, ...]:
    words = spelling(key)
    return key.replace("_", " "), "_".join(words), " ".join(words)


def look_up(facts: Facts, key: str, variable: Variable) -> Scalar:
    spelt = _spelt(facts, key)
    if spelt is None:
        raise _missing(facts, key, variable)
    if isinstance(facts, RestrictedFacts) and spelt in facts.unreadable:
        raise Refusal(shown(variable), " is an NPC's number, which only a GM may read.")
    fact = facts[spelt]
    return int(fact) if isinstance(fact, float) and fact.is_integer() else fact


def _missing(facts: Facts, key: str, variable: Variable) -> Refusal:
    close, plain = closest(key, facts), [each for each in facts if "." not in each]
    known = f"Did you mean {close[0]}?" if close else f"There are: {', '.join(plain)}." if 0 < len(plain) < 15 else ""
    return Refusal(shown(variable), f" is not a fact that is there. {known}".rstrip())
