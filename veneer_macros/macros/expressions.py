"""Compiles expressions (arithmetic, comparisons and logic) to functions of the place where they run."""

from collections.abc import Callable
from functools import lru_cache

from veneer_macros.budget import COMMAND, Budget
from veneer_macros.dice.expression import (
    COMPARISONS,
    Chain,
    Count,
    Expression,
    Group,
    Labelled,
    Negative,
    Number,
    Variable,
)
from veneer_macros.dice.planning import evaluate
from veneer_macros.dice.rolling import combine
from veneer_macros.dice.source import Roller
from veneer_macros.errors import Refusal
from veneer_macros.macros.evaluator import UNNAMED, Evaluator, nothing_to_beat, shown
from veneer_macros.macros.values import Formula, Results, Scalar, Several, Value
from veneer_macros.parser import macro_tree as tree
from veneer_macros.parser.calls import Token
from veneer_macros.replies import quote
from veneer_macros.text import fold

_CHECK_DC = Variable("check", ("dc",))

FactReader = Callable[[str], Scalar | None]
"""Gives a character's fact by its key, such as "hp.max", or None if there is none."""

GetValue = Callable[[Evaluator], Value]
GetTruth = Callable[[Evaluator], bool]
GetNumber = Callable[[Evaluator], int | None]
"""Gives None where dice must be rolled."""


def work_of(node: object) -> int:
    """What it costs to evaluate, but for its dice and its text, which are charged when their sizes are known."""
    return sum(1 + 2 * len(each.path) if type(each) is Variable else 1 for each in tree.nodes(node))


def compile_value(condition: tree.Condition) -> GetValue:
    if isinstance(condition, Variable):
        return _variable(condition)
    if isinstance(condition, tree.Arithmetic):
        return compile_total(condition)
    if isinstance(condition, tree.Comparison | tree.Logic):
        return compile_truth(condition)
    literal = (condition,) if isinstance(condition, Token) else condition
    return lambda _scope: literal


def _variable(variable: Variable) -> GetValue:
    name = "" if variable.path else variable.name

    def value(scope: Evaluator) -> Value:
        held = scope.values[name] if name in scope.values else scope.value(variable)
        if type(held) is Formula or (type(held) is tuple and held and all(each.expression for each in held)):
            return scope.amount(held, variable)  # dice that an argument holds are rolled here, once
        return held

    return value


def compile_total(arithmetic: tree.Arithmetic) -> Callable[[Evaluator], int]:
    """Work arithmetic out, and roll it if it has dice."""
    expression = arithmetic.expression
    if type(expression) is Number:
        literal = expression.value
        return lambda _scope: literal
    number = _number(expression)

    def total(scope: Evaluator) -> int:
        if (found := number(scope)) is not None:
            return found
        scope.budget.spend(COMMAND + 3 * arithmetic.length)
        return scope.roll(scope.bind(expression))

    return total


def _number(expression: Expression) -> GetNumber:
    match expression:
        case Number(literal):
            return lambda _scope: literal
        case Variable():
            return _operand(expression)
        case Count(than=Number(literal)):
            return lambda scope: scope.count(expression, literal)
        case Count():
            than = _number(expression.than)
            return lambda scope: scope.count(expression, than(scope))
        case Chain():
            return _chain(expression)
        case Labelled(inner) | Group((inner,), (), ""):
            return _number(inner)
        case Negative(inner):
            number = _number(inner)
            return lambda scope: (found := number(scope)) and -found
        case Group(modifiers=()):
            return _group(expression)
    return lambda _scope: None


def _operand(variable: Variable) -> GetNumber:
    name = "" if variable.path else variable.name

    def number(scope: Evaluator) -> int | None:
        held = scope.values[name] if name in scope.values else scope.value(variable)
        return held if type(held) is int else scope.number(held, variable)

    return number


def _chain(chain: Chain) -> GetNumber:
    first, *others = map(_number, chain.items)
    steps = tuple(zip(chain.operators, others, strict=True))

    def number(scope: Evaluator) -> int | None:
        total = first(scope)
        for sign, operand in steps:
            if total is None or (value := operand(scope)) is None:
                return None
            total = combine(total, sign, value)
        return total

    return number


def _group(group: Group) -> GetNumber:
    items = tuple(map(_number, group.items))

    def number(scope: Evaluator) -> int | None:
        values = []
        for item in items:
            if (value := item(scope)) is None:
                return None
            values.append(value)
        return combine(0, "+", group.total(values))

    return number


def compile_truth(condition: tree.Condition) -> GetTruth:
    if isinstance(condition, tree.Comparison):
        return _comparison(condition)
    if isinstance(condition, tree.Logic):
        return _logic(condition)
    get, zero = compile_value(condition), condition == _CHECK_DC  # a DC of 0 is still a DC

    def truth(scope: Evaluator) -> bool:
        value = get(scope)
        if type(value) is bool:
            return value
        return value != 0 or zero if type(value) is int else _is_true(scope, value, condition)

    return truth


def _is_true(scope: Evaluator, value: Value, condition: tree.Condition) -> bool:
    if isinstance(value, Several):
        return bool(value.items)
    if isinstance(value, Results) and isinstance(condition, Variable) and not value.hidden:
        if not (value.each and "success" in value.each[-1]):
            raise nothing_to_beat(condition)
        return bool(value.each[-1]["success"])
    scalar = scope.scalar(value, named(condition))
    return fold(scalar) not in ("", "no", "false", "off") if isinstance(scalar, str) else bool(scalar)


def named(condition: tree.Condition) -> Variable:
    """What an error calls a condition's value."""
    return condition if type(condition) is Variable else UNNAMED


def _logic(logic: tree.Logic) -> GetTruth:
    operands, deciding, decided = tuple(map(compile_truth, logic.operands)), logic.word == "or", logic.word != "and"

    def truth(scope: Evaluator) -> bool:
        for operand in operands:
            if operand(scope) is deciding:
                return decided
        return not decided

    return truth


def _comparison(comparison: tree.Comparison) -> GetTruth:
    left, right, compare = compile_value(comparison.left), compile_value(comparison.right), COMPARISONS[comparison.sign]
    literal, is_equal = comparison.right, comparison.sign == "="
    is_word = isinstance(literal, Token) and literal.kind != "mention" and comparison.sign in ("=", "!=")
    word = fold(literal.text) if isinstance(literal, Token) and is_word else None

    def truth(scope: Evaluator) -> bool:
        one, other = left(scope), right(scope)
        if type(one) is int and type(other) is int:
            return compare(one, other)
        if word is not None and type(one) is str:
            scope.budget.work -= 1 + len(one) // 2
            return (one == word or fold(one) == word) is is_equal
        return _compare(scope, comparison, one, other)

    return truth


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


class _OnASheet(Evaluator):
    """Knows only `$me`, and has no dice. Its work is bounded by the length of the expression."""

    def __init__(self, read: FactReader) -> None:
        self.budget, self.values, self._read = Budget.unlimited(), {}, read

    def value(self, variable: Variable) -> Value:
        key = ".".join(map(self.key, variable.path))
        if variable.name == "me":
            for spelt in (key, key.replace("_", " "), key.replace(" ", "_")):
                if (found := self._read(spelt)) is not None:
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
    evaluator = _OnASheet(read)
    return evaluator.scalar(_formula(condition)(evaluator), UNNAMED)


def holds(condition: tree.Condition, read: FactReader) -> bool:
    """Whether an expression over one character's facts is true."""
    return _test(condition)(_OnASheet(read))
