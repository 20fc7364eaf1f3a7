"""The counters that come with a game's sheet. They are stored like any others, and follow the fields that they need."""

from collections.abc import Mapping

from msgspec.structs import replace

from veneer_macros import limits
from veneer_macros.engine.game import Field
from veneer_macros.errors import Refusal
from veneer_macros.model.entities import Character, Counter, Value
from veneer_macros.play import counters
from veneer_macros.play.formulas import Formulas
from veneer_macros.replies import name


def like(formulas: Formulas, model: Character) -> dict[str, Counter]:
    """A copy's counters: each is full, unless the game starts it lower."""
    fresh = formulas.new_counters(model)
    return counters.filled(model.counters) | {key: each for key, each in fresh.items() if each.value != each.maximum}


def follow(formulas: Formulas, before: Character, after: Character, given: Mapping[Field, Value]) -> Character:
    """Bring a changed sheet's counters up to date, and set those that were given."""
    old, held = formulas.new_counters(before), dict(after.counters)
    for key, new in formulas.new_counters(after).items():
        if held.get(key, old[key]) == old[key]:
            held[key] = new
        elif held[key].maximum == old[key].maximum and new.maximum is not None:
            held[key] = _resized(held[key], new.maximum, keeps_loss=new.value == new.maximum)
    for field, value in given.items():
        key = field.key.replace(" ", "_")
        held[key] = _given(field, held[key], value)
    return replace(after, counters=held)


def _resized(held: Counter, maximum: int, keeps_loss: bool) -> Counter:
    gain = max(maximum - held.maximum, 0) if keeps_loss and held.maximum is not None else 0
    return counters.with_value(replace(held, maximum=maximum), held.value + gain)


def _given(field: Field, held: Counter, typed: Value) -> Counter:
    """A counter with what was typed for it: a number, or `7 of 10`."""
    value, *maximum = map(int, str(typed).split(" of "))
    limits.SHEET_NUMBER.check(max(map(abs, (value, *maximum))))
    if not maximum and field.counter == "maximum" and value >= held.minimum:
        return _resized(held, value, keeps_loss=True)
    made = replace(held, value=value, maximum=maximum[0] if maximum else held.maximum)
    if counters.with_value(made, value) != made or (maximum and maximum[0] < held.minimum):
        ceiling = "" if made.maximum is None else " or over its maximum"
        raise Refusal(name(field.label), f" cannot be under {held.minimum}{ceiling}. Nothing was changed.")
    return made
