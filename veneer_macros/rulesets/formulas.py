"""Works out a sheet's formulas, which are expressions over one character's facts."""

from collections.abc import Callable
from functools import lru_cache

from veneer_macros.budget import Budget
from veneer_macros.dice.expression import Expression, Number, Variable
from veneer_macros.dice.planning import evaluate
from veneer_macros.dice.source import Roller
from veneer_macros.errors import Refusal
from veneer_macros.macros.evaluator import UNNAMED, Evaluator, shown
from veneer_macros.macros.expressions import compile_truth, compile_value
from veneer_macros.macros.values import Scalar, Value
from veneer_macros.parser import macro_tree as tree

FactReader = Callable[[str], Scalar | None]
"""Gives a character's fact by its key, such as "hp.max", or None if there is none."""


class _OnASheet(Evaluator):
    """Evaluates a formula, with only `$me` and no dice. Its work is bounded by the length of the expression."""

    read: FactReader

    def value(self, variable: Variable) -> Value:
        key = ".".join(map(self.key, variable.path))
        if variable.name == "me":
            for spelt in (key, key.replace("_", " "), key.replace(" ", "_")):
                if (found := self.read(spelt)) is not None:
                    return found
        raise Refusal(shown(variable), " is not on the sheet.")

    def as_expression(self, value: Value, variable: Variable) -> Expression:
        if not isinstance(value, int):
            raise Refusal(shown(variable), " is not a whole number.")
        return Number(int(value))

    def scalar(self, value: Value, variable: Variable) -> Scalar:
        if isinstance(value, tuple):
            return value[0].text
        assert isinstance(value, Scalar)
        return value

    def roll(self, expression: Expression) -> int:
        def no_die(_sides: int) -> int:
            raise Refusal("No dice can be rolled for a value on a sheet.")

        return evaluate(expression, Roller(no_die)).total


_formula, _test = lru_cache(maxsize=256)(compile_value), lru_cache(maxsize=16)(compile_truth)


def compute(condition: tree.Condition, read: FactReader) -> Scalar:
    """The value of an expression over one character's facts."""
    evaluator = _OnASheet(Budget.unlimited(), {}, read)
    return evaluator.scalar(_formula(condition)(evaluator), UNNAMED)


def holds(condition: tree.Condition, read: FactReader) -> bool:
    """Whether an expression over one character's facts is true."""
    return _test(condition)(_OnASheet(Budget.unlimited(), {}, read))
