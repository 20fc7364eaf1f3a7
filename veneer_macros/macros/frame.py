"""One run of a macro, a rule or a helper: the commands that it runs, and the words that it says."""

from collections.abc import Callable
from typing import TypeAlias

from veneer_macros import limits
from veneer_macros.budget import STATEMENT
from veneer_macros.dice.expression import Variable
from veneer_macros.engine.context import Context
from veneer_macros.engine.execute import run
from veneer_macros.errors import Refusal
from veneer_macros.macros import resolver
from veneer_macros.macros.evaluator import UNNAMED
from veneer_macros.macros.report import Report
from veneer_macros.macros.scope import Scope
from veneer_macros.macros.values import Results, Value
from veneer_macros.parser.calls import Call
from veneer_macros.replies import Span, code, name, quote, spans
from veneer_macros.text import shorten

LONGEST_SAY = 300

Step: TypeAlias = Callable[["Frame"], Value]
"""Runs a command, macro or helper, and gives what it returns, or else its results."""

Text: TypeAlias = list[str | Variable | Step]


def whose(ctx: Context) -> str:
    """Mark a personal macro or table, which could otherwise pass for the room's or a bundled one."""
    return "" if ctx.mode.in_shared_macro else "their own "


class Frame(Scope):
    name: str = ""
    depth: int = 0  # counts helpers too, of which a context is told only when a command is run
    returned: Value | None = None

    @classmethod
    def start(cls, ctx: Context, macro_name: str, values: dict[str, Value], report: Report | None = None) -> "Frame":
        return cls(ctx.budget, values, ctx, report, {}, macro_name, ctx.mode.depth)

    def command(self, call: Call, hint: str, nesting: int) -> None:
        """Run a command or macro from within `nesting` blocks."""
        ctx, depth = self.ctx, self.depth + nesting
        command = ctx.registry.find(ctx, call.name)
        if hint and not (command or resolver.out_of_reach(ctx, "macro", call.name)):
            raise Refusal("I know no command called ", quote(call.name, 40), f". {hint}")
        ctx.reply.returned = None
        run(ctx if ctx.mode.depth == depth else ctx.child(depth=depth), call, self, command)

    def mark(self) -> tuple[int, int, int]:
        ctx = self.ctx
        return len(ctx.entry.results), len(ctx.reply.parts), ctx.reply.delegated

    def results_since(self, mark: tuple[int, int, int]) -> Results:
        (results, said, delegated), reply = mark, self.ctx.reply
        rolls = reply.parts[-1].rolls if len(reply.parts) > said else ()
        return Results(self.ctx.entry.results[results:], reply.delegated > delegated, rolls)

    def _piece(self, part: Variable | Step) -> str:
        if isinstance(part, Variable):
            return self.text_of(self.value(part), part)
        results = part(self)
        if not isinstance(results, Results):
            return self.text_of(results, UNNAMED)
        last = results.each[-1] if results.each and not results.hidden else {}
        return str(last.get("entry", last.get("total", "…")))

    def text(self, text: Text) -> str:
        said = "".join([part if isinstance(part, str) else self._piece(part) for part in text])
        self.budget.spend(STATEMENT + len(said) // 4)
        return shorten(said, 4 * LONGEST_SAY)

    def words(self, text: Text) -> list[Span]:
        """A macro's words, quoted. A rule's are plain, but for values that a player may have typed."""
        if not self.ctx.mode.trusted:
            return [quote(self.text(text), LONGEST_SAY)]
        line: list[Span] = []
        for part in text:
            words = part if isinstance(part, str) else self._piece(part)
            self.budget.spend(STATEMENT + len(words) // 4)
            if isinstance(part, Variable) and part.path[-1:] != ("entry",) and words.strip("+-0123456789, "):
                line.append(name(words) if len(words) <= limits.NAME.maximum else quote(words, LONGEST_SAY))
            else:
                line.append(("plain", words))
        return line

    def attributed(self, verb: str, text: Text) -> list[Span]:
        """Its words, after its name unless it is a rule."""
        words = self.words(text)
        return words if self.ctx.mode.trusted else spans(whose(self.ctx), code(self.name), verb, words)
