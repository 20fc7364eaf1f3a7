"""What a macro's variable can hold. Values are parsed things (tokens, numbers, results), never text to parse again."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias

from msgspec import Struct

from veneer_macros.dice.expression import Expression
from veneer_macros.dice.result import Roll
from veneer_macros.model.entities import Character, Facts
from veneer_macros.parser.calls import Token

Phrase: TypeAlias = tuple[Token, ...]


class ValueList(Struct, frozen=True):
    """The value of an argument with `...`."""

    items: tuple[Phrase, ...]
    punctuation: tuple[str, ...]  # what was typed after each item


class Results(Struct, frozen=True):
    """What a command gave. Its facts are those of the last result."""

    each: list[Facts]
    hidden: bool = False
    rolls: Sequence[Roll] = ()  # the dice of the last results, if those are of a roll
    roll: Roll | None = None  # if they are of one roll with nothing to beat, and so stand for its total

    def one_by_one(self) -> list["Results"]:
        others = len(self.each) - len(self.rolls)
        rolls = [() if place < others else (self.rolls[place - others],) for place in range(len(self.each))]
        return [Results([facts], rolls=roll) for facts, roll in zip(self.each, rolls, strict=True)]


class Record(Struct, frozen=True):
    """Named facts. One that is not `known` is worked out when it is read, and so may be refused then."""

    known: Mapping[str, "Value"]
    work_out: Callable[[str], "Value"]


class Formula(Struct, frozen=True):
    """Dice or arithmetic, not yet rolled. In a sum it stands for its terms."""

    expression: Expression


class Several(Struct, frozen=True):
    """A list, such as a roll's dice or a check's targets."""

    items: Sequence["Value"]
    are_numbers: bool = False


Scalar: TypeAlias = bool | int | float | str
Value: TypeAlias = Scalar | Phrase | ValueList | Results | Character | Record | Formula | Several

DICE_FACTS: dict[str, Callable[[Roll], Value]] = {
    "dice": lambda roll: Several(roll.kept(), True),
    "highest": lambda roll: (roll.kept() or [0])[0],
    "lowest": lambda roll: (roll.kept() or [0])[-1],
    "natural": Roll.natural,
}
"""What a macro can read of a roll, beyond the facts that are journaled."""
