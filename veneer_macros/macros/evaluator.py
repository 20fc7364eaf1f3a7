"""What a compiled expression needs of the place where it runs: a macro, or a sheet."""

from collections.abc import Sequence
from itertools import repeat
from typing import Any

from msgspec import Struct

from veneer_macros.budget import Budget
from veneer_macros.dice.expression import COMPARISONS, Count, Expression, Key, Number, Variable, substitute
from veneer_macros.dice.folding import constant
from veneer_macros.errors import Refusal
from veneer_macros.macros.values import Results, Scalar, Several, Value, ValueList
from veneer_macros.replies import Span, code, quote
from veneer_macros.text import fold

UNNAMED = Variable("value")


def shown(variable: Variable) -> Span:
    return quote(str(variable), 60)


def nothing_to_beat(variable: Variable) -> Refusal:
    test = code(f"${variable.name[:40]}.total >= 10")
    return Refusal(shown(variable), " is neither yes nor no: there was nothing to beat. Give a DC, or write ", test)


class Evaluator(Struct):
    """The place where an expression runs. A subclass says what the variables hold, and how dice are rolled."""

    budget: Budget
    values: dict[str, Value]

    def value(self, variable: Variable) -> Value:
        raise NotImplementedError

    def own_fact(self, _key: str, variable: Variable) -> Value:
        """The value of `$me.KEY`."""
        return self.value(variable)

    def as_expression(self, value: Value, variable: Variable) -> Expression:
        raise NotImplementedError

    def scalar(self, value: Value, variable: Variable) -> Scalar:
        raise NotImplementedError

    def roll(self, expression: Expression) -> int:
        raise NotImplementedError

    def text_of(self, value: Value, variable: Variable) -> str:
        scalar = self.scalar(value, variable)
        return ("yes" if scalar else "no") if isinstance(scalar, bool) else str(scalar)

    def same_text(self, one: Value, other: Value) -> bool:
        return fold(self.text_of(one, UNNAMED)) == fold(self.text_of(other, UNNAMED))

    def key(self, step: str | Key) -> str:
        """A step of a path, with the values in its brackets filled in."""
        if isinstance(step, str):
            return step
        text = ""
        for each in step:
            text += each if isinstance(each, str) else self.text_of(self.value(each), each)
        return fold(text)

    def expression(self, node: Variable | Count) -> Expression:
        if isinstance(node, Count):
            return Number(self.count(node, constant(substitute(node.than, self.expression)), self.value(node.among)))
        value = self.value(node)
        return Number(value) if type(value) is int else self.as_expression(value, node)

    def number(self, value: Value, variable: Variable) -> int | None:
        """What a value counts for in arithmetic. None if it holds dice."""
        if type(value) is Results:
            value = value.roll.total if value.roll else self.scalar(value, variable)
        return int(value) if isinstance(value, int) else constant(self.as_expression(value, variable))

    def count(self, node: Count, than: int | None, among: Value) -> int:
        if not isinstance(among, (Several, ValueList)):
            raise Refusal(shown(node.among), " is no list. Write it like ", code("count($pool.dice >= 6)"), ".")
        numbers: Sequence[Any] = among.items
        self.budget.spend(len(numbers))
        if than is None:
            raise _not_yet_rolled()
        if not (type(among) is Several and among.are_numbers):
            numbers = list(map(self._counted, numbers, repeat(node.among)))
        return sum(map(COMPARISONS[node.sign], numbers, repeat(than)))

    def _counted(self, item: Value, variable: Variable) -> int:
        if (number := self.number(item, variable)) is None:
            raise _not_yet_rolled()
        return number

    def amount(self, value: Value, variable: Variable) -> int:
        """A value as a number. Any dice that it holds are rolled."""
        return int(value) if isinstance(value, int) else self.total(self.as_expression(value, variable))

    def total(self, expression: Expression) -> int:
        """Work out an expression that a value holds, and roll it if it has dice."""
        found = constant(expression)
        return self.roll(self.bind(expression)) if found is None else found

    def bind(self, expression: Expression) -> Expression:
        return substitute(expression, self.expression)


def _not_yet_rolled() -> Refusal:
    return Refusal(code("count"), " compares numbers. Roll the dice first, with ", code("let"), ".")
