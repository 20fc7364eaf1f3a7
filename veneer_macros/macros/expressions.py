"""Compiles expressions (arithmetic, comparisons and logic) to functions of the place where they run."""

from collections.abc import Callable, Sequence

from veneer_macros import limits
from veneer_macros.budget import COMMAND
from veneer_macros.dice.expression import (
    COMPARISONS,
    OPERATIONS,
    Chain,
    Count,
    Expression,
    Group,
    Labelled,
    Negative,
    Number,
    Variable,
)
from veneer_macros.errors import Refusal
from veneer_macros.macros.evaluator import UNNAMED, Evaluator, nothing_to_beat
from veneer_macros.macros.values import Formula, Results, Several, Value
from veneer_macros.macros.variables import Operand, compile_variable, operand
from veneer_macros.model.entities import Character
from veneer_macros.parser import macro_tree as tree
from veneer_macros.parser.calls import Token
from veneer_macros.replies import quote
from veneer_macros.text import fold

_CHECK_DC = Variable("check", ("dc",))

GetValue = Callable[[Evaluator], Value]
GetTruth = Callable[[Evaluator], bool]
GetNumber = Callable[[Evaluator], int | None]
"""Gives None where dice must be rolled."""

_SCALARS = frozenset({int, bool, str})
_NOT_DICE = _SCALARS | {Several, Results, Character}
_LARGEST = limits.NUMBER.maximum
_SMALLEST = -_LARGEST


def work_of(node: object) -> int:
    """What it costs to evaluate, but for its dice and its text, which are charged when their sizes are known."""
    return sum(1 + 2 * len(each.path) if type(each) is Variable else 1 for each in tree.nodes(node))


def compile_value(condition: tree.Condition) -> GetValue:
    if isinstance(condition, Variable):
        return compile_variable(condition, _rolled, _NOT_DICE)
    if isinstance(condition, tree.Arithmetic):
        return compile_total(condition)
    if isinstance(condition, tree.Comparison | tree.Logic):
        return compile_truth(condition)
    literal = (condition,) if isinstance(condition, Token) else condition
    return lambda _scope: literal


def _rolled(scope: Evaluator, held: Value, variable: Variable) -> Value:
    """A variable's value, with any dice that it holds rolled, once."""
    if type(held) is Formula or (type(held) is tuple and held and all(each.expression for each in held)):
        return scope.amount(held, variable)
    return held


def compile_total(arithmetic: tree.Arithmetic) -> Callable[[Evaluator], int]:
    """Work arithmetic out, and roll it if it has dice."""

    def roll(scope: Evaluator) -> int:
        scope.budget.spend(COMMAND + 3 * arithmetic.length)
        return scope.roll(scope.bind(arithmetic.expression))

    return _number(arithmetic.expression, roll)  # type: ignore[return-value]


def _number(expression: Expression, with_dice: GetNumber = lambda _scope: None) -> GetNumber:
    """Compile arithmetic. `with_dice` gives the answer if the expression turns out to hold any."""
    match expression:
        case Number(literal):
            return lambda _scope: literal
        case Variable():
            return _chain([expression], "", with_dice)
        case Count():
            return _count(expression)
        case Chain(items, operators):
            return _chain(items, operators, with_dice)
        case Labelled(inner) | Group((inner,), (), ""):
            return _number(inner, with_dice)
        case Negative(inner):
            number = _number(inner)
            return lambda scope: with_dice(scope) if (found := number(scope)) is None else -found
        case Group(modifiers=()):
            return _group(expression, with_dice)
    return with_dice


def _term(expression: Expression) -> Operand:
    get = compile_variable(expression, Evaluator.number) if type(expression) is Variable else _number(expression)
    return operand(expression, get)


def _count(count: Count) -> GetNumber:
    (name, literal, get), among = _term(count.than), compile_variable(count.among)

    def number(scope: Evaluator) -> int:
        than = scope.values.get(name, literal)
        return scope.count(count, than if type(than) is int else get(scope), among(scope))

    return number


def _chain(items: Sequence[Expression], operators: str, with_dice: GetNumber) -> GetNumber:
    (first_name, first_literal, first), *others = map(_term, items)
    steps = tuple((OPERATIONS[sign], *term) for sign, term in zip(operators, others, strict=True))

    def number(scope: Evaluator) -> int | None:
        total = scope.values.get(first_name, first_literal)
        if type(total) is not int and (total := first(scope)) is None:
            return with_dice(scope)
        for apply, name, literal, get in steps:
            value = scope.values.get(name, literal)
            if type(value) is not int and (value := get(scope)) is None:
                return with_dice(scope)
            total = apply(total, value)
            if total > _LARGEST or total < _SMALLEST:
                raise limits.NUMBER.refusal()
        return total

    return number


def _group(group: Group, with_dice: GetNumber) -> GetNumber:
    items = tuple(map(_term, group.items))

    def number(scope: Evaluator) -> int | None:
        found = []
        for name, literal, get in items:
            value = scope.values.get(name, literal)
            if type(value) is not int and (value := get(scope)) is None:
                return with_dice(scope)
            found.append(value)
        if abs(total := group.total(found)) > _LARGEST:
            raise limits.NUMBER.refusal()
        return total

    return number


def compile_truth(condition: tree.Condition) -> GetTruth:
    if isinstance(condition, tree.Comparison):
        return _comparison(condition)
    if isinstance(condition, tree.Logic):
        return _logic(condition)
    if isinstance(condition, Variable):
        return compile_variable(condition, _is_true, frozenset({bool}))
    get = compile_value(condition)
    return lambda scope: _is_true(scope, get(scope), UNNAMED)


def _is_true(scope: Evaluator, value: Value, variable: Variable) -> bool:
    if type(value) is Several:
        return bool(value.items)
    if type(value) is int or type(value := _rolled(scope, value, variable)) is int:
        return value != 0 or variable == _CHECK_DC  # a DC of 0 is still a DC
    if isinstance(value, Results) and not value.hidden:
        if not (value.each and "success" in value.each[-1]):
            raise nothing_to_beat(variable)
        return bool(value.each[-1]["success"])
    scalar = scope.scalar(value, variable)
    return fold(scalar) not in ("", "no", "false", "off") if isinstance(scalar, str) else bool(scalar)


def named(condition: tree.Condition) -> Variable:
    """What an error calls a condition's value."""
    return condition if type(condition) is Variable else UNNAMED


def _logic(logic: tree.Logic) -> GetTruth:
    operands, deciding, decided = tuple(map(compile_truth, logic.operands)), logic.word == "or", logic.word != "and"

    def truth(scope: Evaluator) -> bool:
        for holds in operands:
            if holds(scope) is deciding:
                return decided
        return not decided

    return truth


def _comparison(comparison: tree.Comparison) -> GetTruth:
    left_name, left_literal, left = _side(comparison.left)
    right_name, right_literal, right = _side(comparison.right)
    compare, token, is_equal = COMPARISONS[comparison.sign], comparison.right, comparison.sign == "="
    is_word = isinstance(token, Token) and token.kind != "mention" and comparison.sign in ("=", "!=")
    word = fold(token.text) if isinstance(token, Token) and is_word else None

    def with_a_word(scope: Evaluator) -> bool:
        if type(one := left(scope)) is not str:
            return _compare(scope, comparison, one, right(scope))
        scope.budget.work -= 1 + len(one) // 2
        return (one == word or fold(one) == word) is is_equal

    def truth(scope: Evaluator) -> bool:
        one, other = scope.values.get(left_name, left_literal), scope.values.get(right_name, right_literal)
        if type(one) is not int or type(other) is not int:
            one = one if type(one) is int else left(scope)
            other = other if type(other) is int else right(scope)
            if type(one) is not int or type(other) is not int:
                return _compare(scope, comparison, one, other)
        return compare(one, other)

    return truth if word is None else with_a_word


def _side(side: tree.Condition) -> Operand:
    get = compile_variable(side, _compared, _SCALARS) if isinstance(side, Variable) else compile_value(side)
    return operand(side, get)


def _compared(scope: Evaluator, held: Value, variable: Variable) -> Value:
    return held.roll.total if type(held) is Results and held.roll else _rolled(scope, held, variable)


def _compare(scope: Evaluator, comparison: tree.Comparison, one: Value, other: Value) -> bool:
    scope.budget.work -= 4
    if type(other) is bool and comparison.left == _CHECK_DC:
        one = one is not False
    left, right = scope.scalar(one, named(comparison.left)), scope.scalar(other, named(comparison.right))
    if not (isinstance(left, str) or isinstance(right, str)):
        return COMPARISONS[comparison.sign](left, right)  # type: ignore[arg-type]
    if comparison.sign not in ("=", "!="):
        raise Refusal(quote(str(left), 40), f" {comparison.sign} ", quote(str(right), 40), " needs two numbers.")
    return scope.same_text(one, other) == (comparison.sign == "=")
