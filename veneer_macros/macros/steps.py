"""Compiles steps: any command, and those whose arguments need be read only once (a helper, a roll, a look-up)."""

import re
from collections.abc import Callable
from functools import lru_cache

from veneer_macros import limits
from veneer_macros.budget import COMMAND
from veneer_macros.dice.bounds import bounds_of
from veneer_macros.dice.expression import (
    Count,
    Dice,
    Expression,
    Number,
    RollRequest,
    Variable,
    substitute,
)
from veneer_macros.dice.folding import simplified
from veneer_macros.dice.planning import plan_of
from veneer_macros.dice.result import Roll
from veneer_macros.dice.rolling import Plan
from veneer_macros.engine.context import Context
from veneer_macros.engine.execute import keep
from veneer_macros.errors import Refusal
from veneer_macros.macros import resolver
from veneer_macros.macros.arguments import compile_passing
from veneer_macros.macros.expressions import work_of
from veneer_macros.macros.facts import is_small
from veneer_macros.macros.frame import Frame, Step
from veneer_macros.macros.values import Results, Value
from veneer_macros.macros.variables import Operand, compile_variable, operand
from veneer_macros.model.entities import Facts
from veneer_macros.parser.calls import Call
from veneer_macros.parser.macro_tree import Definition

LONGEST = 100  # characters, which bounds the cache's memory
_DEEPEST = limits.NESTING.maximum
_LOOK_UP = re.compile(r"([a-z]+) at \$([a-z_]+)")


def compile_command(call: Call, hint: str, nesting: int, is_used: bool) -> Step:
    """Run any command or macro. Its results are gathered only if its value `is_used`."""

    def run(frame: Frame) -> Value:
        start = is_used and frame.mark()
        frame.command(call, hint, nesting)
        returned: Value | None = frame.ctx.reply.returned
        return returned if returned is not None else frame.results_since(start) if start else False

    return run


def compile_helper_call(
    helper: Definition, call: Call, nesting: int, is_used: bool, compile_body: Callable[[], Callable[[Frame], object]]
) -> Step:
    """Run one of the game block's own macros as part of a rule. Its body is compiled late, since it may call itself."""
    passed, body = compile_passing(helper, call), None

    def run(frame: Frame) -> Value:
        nonlocal body
        if (depth := frame.depth + nesting) > _DEEPEST:
            raise limits.NESTING.refusal()
        start, values = is_used and frame.mark(), passed(frame)
        if "check" not in values and "check" in frame.values:
            values["check"] = frame.values["check"]
        body = body or compile_body()
        body(inner := Frame(frame.budget, values, frame.ctx, frame.report, frame.sheets, helper.name, depth + 1))
        return inner.returned if inner.returned is not None else frame.results_since(start) if start else False

    return run


def compile_roll(call: Call, nesting: int, as_command: Step) -> Step:
    """`as_command` is left with all else that `roll` does: repeats, targets, notes, and skills in place of dice."""
    try:
        request, *others = call.rolls
    except Refusal:
        return as_command
    written = request.expression
    if others or request != RollRequest(written) or call.note or len(call.rest) > LONGEST:
        return as_command
    variables = [_compile_part(each) for each in _variables(written)]
    is_bound, work = call.has_variables or "(" in call.rest, COMMAND + 3 * work_of(written)

    def roll(frame: Frame) -> Value:
        ctx, report = frame.ctx, frame.report
        if not ctx.mode.trusted and ctx.registry.find(ctx, call.name) is not ctx.registry.commands[""]["roll"]:
            return as_command(frame)
        frame.budget.spend(work)
        if frame.depth + nesting > _DEEPEST:
            raise limits.NESTING.refusal()
        values, bind = [], _bound_before
        try:
            for name, literal, get in variables:
                value = frame.values.get(name, literal)
                if type(value) is not int and type(value := get(frame)) is not int and not is_small(value):
                    bind = _bound  # type: ignore[assignment]
                values.append(value)
            plan, dice = bind(call, is_bound, report is not None, *values)
        except Refusal:
            return as_command(frame)
        if report and report.clause.bonuses and dice:
            report.show_bonuses_in(written, plan.expression)
        ctx.roller.require(dice)
        rolled = plan.roll(ctx.roller)
        made = Roll(rolled.total, rolled)
        actor = ctx.mode.acting and ctx.actor()
        ctx.entry.results.append(facts := made.facts())
        ctx.reply.add(made.spans(), actor.name if actor else "", False, rolls := (made,))
        keep(ctx)
        return Results([facts], False, rolls, made)

    return roll


def compile_look_up(
    call: Call, nesting: int, as_command: Step, entry_at: Callable[[Context, Definition, int, int], str]
) -> Step:
    """A rule's `draw TABLE at $number`. `as_command` is left with any other draw, and with saying what is wrong."""
    if not (found := _LOOK_UP.fullmatch(call.rest)) or call.note:
        return as_command
    table_name, variable = found.groups()

    def look_up(frame: Frame) -> Value:
        ctx, total = frame.ctx, frame.values.get(variable)
        table = resolver.find(ctx, "table", table_name) if ctx.mode.trusted else None
        if table is None or table.definition.error or type(total) is not int:
            return as_command(frame)
        frame.budget.spend(COMMAND)
        limits.NESTING.check(depth := frame.depth + nesting)
        facts: Facts = {"total": total, "entry": entry_at(ctx, table.definition, total, depth + 1)}
        ctx.entry.results.append(facts)
        keep(ctx)
        return Results([facts])

    return look_up


def _variables(written: Expression) -> list[Variable | Count]:
    """In the order in which `substitute` asks for them."""
    found: list[Variable | Count] = []

    def note(node: Variable | Count) -> Expression:
        found.append(node)
        return Dice(1, 6)

    substitute(written, note)
    return found


def _compile_part(node: Variable | Count) -> Operand:
    if isinstance(node, Count):
        return operand(node, lambda scope: scope.expression(node))
    return operand(node, compile_variable(node, Frame.as_expression))


def _bound(call: Call, is_bound: bool, folded: bool, *values: int | Expression) -> tuple[Plan, int]:
    """The plan of the expression with its variables' values, checked, and the fewest dice that it draws."""
    written, left = call.rolls[0].expression, (Number(each) if isinstance(each, int) else each for each in values)
    expression = substitute(written, lambda _variable: next(left)) if is_bound else written
    expression = simplified(expression) if is_bound and folded else expression
    dice = bounds_of(expression)[2]
    return plan_of(expression), dice


_bound_before = lru_cache(maxsize=512)(_bound)
