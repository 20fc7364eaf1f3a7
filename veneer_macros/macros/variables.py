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
    """Read a variable, and `convert` its value `unless` that has one of those types."""
    read = _reader(variable)
    if convert is None:
        return read
    return lambda scope: held if type(held := read(scope)) in unless else convert(scope, held, variable)


def _reader(variable: Variable) -> Callable[[Evaluator], Any]:
    """Look first for what the variable's path usually names, and leave anything else to `Evaluator.value`."""
    name, fact = variable.name, variable.fact
    if not variable.path:
        return lambda scope: scope.values[name] if name in scope.values else scope.value(variable)
    if variable.path != (fact,) or (name == "me" and fact in ("name", "bonus")):
        return lambda scope: scope.value(variable)
    if name == "me":
        return lambda scope: scope.value(variable) if name in scope.values else scope.own_fact(fact, variable)
    if of_roll := _OF_A_ROLL.get(fact):

        def read(scope: Evaluator) -> object:
            held = scope.values.get(name)
            return of_roll(held.roll) if type(held) is Results and held.roll else scope.value(variable)

    else:

        def read(scope: Evaluator) -> object:
            held = scope.values.get(name)
            return held.known[fact] if type(held) is Record and fact in held.known else scope.value(variable)

    return read
