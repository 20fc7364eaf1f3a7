"""Compiles a definition's statements to functions of a frame. The budget is charged and checked at each block."""

from bisect import bisect_left
from collections.abc import Callable, Mapping
from functools import partial
from operator import attrgetter
from typing import Any, TypeAlias

from veneer_macros import limits
from veneer_macros.budget import STATEMENT
from veneer_macros.engine import permissions
from veneer_macros.engine.context import Context
from veneer_macros.engine.execute import keep
from veneer_macros.errors import Refusal
from veneer_macros.macros import memory
from veneer_macros.macros.expressions import compile_total, compile_truth, compile_value, named, work_of
from veneer_macros.macros.frame import Frame, Step, Text
from veneer_macros.macros.steps import compile_command, compile_helper_call, compile_look_up, compile_roll
from veneer_macros.macros.values import Results, Several, ValueList
from veneer_macros.macros.variables import compile_variable, operand
from veneer_macros.parser import macro_tree as tree
from veneer_macros.parser.calls import Call
from veneer_macros.replies import plain

Statement: TypeAlias = Callable[[Frame], object]
"""Returns `_END` if the macro ends there."""

_END = object()
_REACH = attrgetter("reach")
_NO_HELPERS: Mapping[str, tree.Definition] = {}


class _Compiled:
    """Holds a compiled body. Closures cannot be pickled, so the worker gets it empty and compiles its own."""

    body: Statement | None = None

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return _Compiled, ()


def body_of(definition: tree.Definition, helpers: Mapping[str, tree.Definition] = _NO_HELPERS) -> Statement:
    """A definition's body, compiled when it is first run."""
    made: dict[object, _Compiled] = definition.compiled
    compiled = made.get("body") or made.setdefault("body", _Compiled())
    if compiled.body is None:
        compiled.body = Compiler(helpers).block(definition.body)
    return compiled.body


def entry_at(ctx: Context, table: tree.Definition, total: int, depth: int) -> str:
    """The text of the row that a total draws. Past either end is the row at that end."""
    results = len(ctx.entry.results)
    row = table.rows[min(bisect_left(table.rows, total, key=_REACH), len(table.rows) - 1)]
    entry = Frame(ctx.budget, {}, ctx, name=table.name, depth=depth).text(Compiler().text(row.text))
    del ctx.entry.results[results:]  # rolls within the entry are only part of its text
    return entry


class Compiler:
    """Compiles one block, which lies within `nesting` others. `helpers` are a game block's own macros."""

    def __init__(self, helpers: Mapping[str, tree.Definition] = _NO_HELPERS, nesting: int = 0) -> None:
        self._helpers, self._nesting = helpers, nesting
        self._work = STATEMENT  # of what has been compiled, but for the blocks and commands within it

    def block(self, block: tree.Block) -> Statement:
        statements = [_STATEMENTS[type(each)](self, each) for each in block]
        work, deepest = self._work + len(block), limits.NESTING.maximum + 1 - self._nesting

        def run(frame: Frame) -> object:
            budget = frame.budget
            budget.work -= work
            if budget.work < 0 or budget.storage < 0 or frame.depth > deepest:
                budget.spend(0)  # which refuses either of the first two
                raise limits.NESTING.refusal()
            for statement in statements:
                if statement(frame) is _END:
                    return _END
            return None

        return run

    def _nested(self, body: tree.Block) -> Statement:
        return Compiler(self._helpers, self._nesting + 1).block(body)

    def text(self, text: tree.Text) -> Text:
        return [self._call(part.call) if isinstance(part, tree.Inline) else part for part in text if part]

    def _value(self, source: tree.Step | tree.Condition) -> Step:
        if isinstance(source, tree.Step):
            return self._call(source.call, source.hint)
        self._work += work_of(source)
        return compile_value(source)

    def _call(self, call: Call, hint: str = "", is_used: bool = True) -> Step:
        if helper := self._helpers.get(call.name):
            return compile_helper_call(helper, call, self._nesting, is_used, partial(body_of, helper, self._helpers))
        nesting = self._nesting
        command = compile_command(call, hint, nesting, is_used)
        if call.name == "draw":
            return compile_look_up(call, nesting, command, entry_at)
        return compile_roll(call, nesting, command) if call.name == "roll" else command

    def _step(self, statement: tree.Step) -> Statement:
        return self._call(statement.call, is_used=False)

    def _let(self, let: tree.Let) -> Statement:
        variable, value = let.name, self._value(let.value)

        def run(frame: Frame) -> None:
            said = len(parts := frame.ctx.reply.parts)
            frame.values[variable] = value(frame)
            while len(parts) > said and frame.report:
                frame.report.roll_names.setdefault(said, variable)
                said += 1

        return run

    def _say(self, say: tree.Say) -> Statement:
        text = self.text(say.text)
        self._work += STATEMENT

        def run(frame: Frame) -> None:
            frame.ctx.reply.add(frame.attributed(" says ", text), speech=True)
            keep(frame.ctx)

        return run

    def _refuse(self, statement: tree.Refuse) -> Statement:
        text = self.text(statement.text)

        def run(frame: Frame) -> None:
            raise Refusal(frame.attributed(" refuses: ", text))

        return run

    def _branch(self, branch: tree.Branch) -> Statement:
        choices = [
            (None if condition is True else compile_truth(condition), self._nested(body))
            for condition, body in branch.choices
        ]
        self._work += sum(1 + work_of(condition) for condition, _ in branch.choices)

        def run(frame: Frame) -> object:
            for holds, body in choices:
                if holds is None or holds(frame):
                    return body(frame)
            return None

        return run

    def _repeat(self, repeat: tree.Repeat) -> Statement:
        times, body = compile_total(repeat.times), self._nested(repeat.body)
        self._work += work_of(repeat.times)

        def run(frame: Frame) -> object:
            passes = times(frame)
            if passes > frame.budget.work // STATEMENT:
                raise limits.WORK.refusal()
            if passes < 0:
                raise Refusal(f"I cannot repeat something {passes} times.")
            return _END if any(body(frame) for _ in range(passes)) else None

        return run

    def _each(self, each: tree.Each) -> Statement:
        get, body = compile_variable(each.among), self._nested(each.body)
        self._work += work_of(each.among)

        def run(frame: Frame) -> object:
            among = get(frame)
            if type(among) is Results and not among.hidden:
                frame.budget.work -= len(among.each)
                among = Several(among.one_by_one())
            for item in among.items if isinstance(among, (ValueList, Several)) else [among]:
                frame.values[each.name] = item
                if body(frame):
                    return _END
            return None

        return run

    def _unless_macro(self, choice: tree.UnlessMacro) -> Statement:
        step = self._step(choice.step)
        statement = None if choice.statement is None else _STATEMENTS[type(choice.statement)](self, choice.statement)
        self._work += STATEMENT

        def run(frame: Frame) -> object:
            if frame.ctx.registry.find(frame.ctx, choice.step.call.name):
                return step(frame)
            if statement is None:
                raise Refusal(choice.step.hint)
            return statement(frame)

        return run

    def _return(self, statement: tree.Return) -> Statement:
        value = None if statement.value is None else self._value(statement.value)

        def run(frame: Frame) -> object:
            frame.returned = None if value is None else value(frame)
            return _END

        return run

    def _set_results(self, statement: tree.SetResults) -> Statement:
        facts = [(fact, named(each), *operand(each, self._value(each))) for fact, each in statement.facts]

        def run(frame: Frame) -> None:
            assert frame.report is not None
            for fact, variable, name, literal, get in facts:
                value: Any = frame.values.get(name, literal)
                if type(value) is not int and type(value := get(frame)) is not int and type(value) is not bool:
                    value = frame.scalar(value, variable)
                if fact == "success":
                    frame.report.decide(value)
                else:
                    frame.report.clause.facts[fact] = value

        return run

    def _decide(self, statement: tree.Decide) -> Statement:
        text = self.text(statement.outcome)
        fixed = [each for each in text if isinstance(each, str)]
        literal = "".join(fixed) if fixed == text else None
        self._work += 1 + len(literal or "") // 4

        def run(frame: Frame) -> None:
            assert frame.report is not None
            if frame.ctx.mode.trusted:
                words = plain(frame.words(text)) if literal is None else literal
            else:
                words = frame.text(text)
            frame.report.decide(statement.success, words)

        return run

    def _about(self, statement: tree.About) -> Statement:
        self._work += 4 * STATEMENT

        def run(frame: Frame) -> None:
            assert frame.report is not None
            frame.report.turn_to(frame.require_character(frame.value(statement.who), statement.who).name)

        return run

    def _remember(self, statement: tree.Remember) -> Statement:
        values = [
            (key, *operand(each, _nothing if each is None else self._value(each))) for key, each in statement.values
        ]
        self._work += STATEMENT

        def run(frame: Frame) -> None:
            ctx = frame.ctx
            if statement.who:
                character = frame.require_character(frame.value(statement.who), statement.who)
                permissions.require_control(ctx, character)
                ctx = ctx.child(acting=character.id)
            kept: dict[str, Any] = {}
            for key, name, literal, get in values:
                value: Any = frame.values.get(name, literal)
                if type(value) is not int and type(value := get(frame)) is not int and value is not None:
                    value = memory.as_numbers(frame, value)
                kept[key] = value
            memory.remember(ctx, kept, statement.for_room)

        return run


def _nothing(_frame: Frame) -> None:
    return None


_STATEMENTS: dict[type, Callable[[Compiler, Any], Statement]] = {
    tree.Step: Compiler._step,
    tree.Let: Compiler._let,
    tree.Say: Compiler._say,
    tree.Branch: Compiler._branch,
    tree.Repeat: Compiler._repeat,
    tree.Each: Compiler._each,
    tree.Stop: lambda _compiler, _stop: lambda _frame: _END,
    tree.UnlessMacro: Compiler._unless_macro,
    tree.Return: Compiler._return,
    tree.SetResults: Compiler._set_results,
    tree.Decide: Compiler._decide,
    tree.About: Compiler._about,
    tree.Refuse: Compiler._refuse,
    tree.Remember: Compiler._remember,
}
