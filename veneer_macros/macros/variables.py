"""Compiles the reading of a variable, so that the shape of its path is looked at only once."""

from collections.abc import Callable
from operator import attrgetter
from typing import Any, TypeAlias

from veneer_macros.dice.expression import Number, Variable
from veneer_macros.macros.evaluator import Evaluator
from veneer_macros.macros.values import DICE_FACTS, Record, Results, Value
from veneer_macros.parser.macro_tree import Arithmetic

Get: TypeAlias = Callable[[Any], Any]
"""Gives a value, given the `Evaluator` or the `Frame` that it was compiled for."""

Convert: TypeAlias = Callable[[Any, Value, Variable], object]

Operand: TypeAlias = tuple[str, Any, Get]
"""A variable's name, a literal number, and how to get the value.

Most operands are a number, or a variable that holds one. `values.get(name, literal)` gives those without a call.
"""

_NUMBERS = frozenset({int})
_OF_A_ROLL = DICE_FACTS | {"total": attrgetter("total")}


def operand(source: object, get: Get) -> Operand:
    """Describe a part of a statement as an `Operand`. `get` is its compiled form."""
    source = source.expression if type(source) is Arithmetic else source
    name = source.name if type(source) is Variable and not source.path else ""
    return name, source.value if type(source) is Number else None, get


def compile_variable(variable: Variable, convert: Convert | None = None, unless: frozenset[type] = _NUMBERS) -> Get:
    """Read a variable, and `convert` its value `unless` that has one of those types.

    What its path usually names is looked for first. Anything else is left to `Evaluator.value`.
    """
    name, fact = variable.name, variable.fact
    if not variable.path:

        def read(scope: Evaluator) -> object:
            held = scope.values[name] if name in scope.values else scope.value(variable)
            return held if convert is None or type(held) in unless else convert(scope, held, variable)

    elif variable.path != (fact,) or (name == "me" and fact in ("name", "bonus")):

        def read(scope: Evaluator) -> object:
            held = scope.value(variable)
            return held if convert is None or type(held) in unless else convert(scope, held, variable)

    elif name == "me":

        def read(scope: Evaluator) -> object:
            held = scope.value(variable) if name in scope.values else scope.own_fact(fact, variable)
            return held if convert is None or type(held) in unless else convert(scope, held, variable)

    elif fact in _OF_A_ROLL:
        of_roll = _OF_A_ROLL[fact]

        def read(scope: Evaluator) -> object:
            held = scope.values.get(name)
            held = of_roll(held.roll) if type(held) is Results and held.roll else scope.value(variable)
            return held if convert is None or type(held) in unless else convert(scope, held, variable)

    else:

        def read(scope: Evaluator) -> object:
            held = scope.values.get(name)
            held = held.known[fact] if type(held) is Record and fact in held.known else scope.value(variable)
            return held if convert is None or type(held) in unless else convert(scope, held, variable)

    return read
