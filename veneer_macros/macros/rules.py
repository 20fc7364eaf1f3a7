"""Runs one of a game's own rules, which is trusted, and gives one result and one line."""

from collections.abc import Mapping

from veneer_macros.engine.context import Context
from veneer_macros.macros.evaluator import UNNAMED
from veneer_macros.macros.frame import Frame
from veneer_macros.macros.report import Report
from veneer_macros.macros.statements import body_of
from veneer_macros.macros.values import Results, Value
from veneer_macros.model.entities import Character
from veneer_macros.parser.macro_tree import Definition


def run_rule(
    ctx: Context,
    definition: Definition,
    values: dict[str, Value],
    helpers: Mapping[str, Definition],
    label: str,
    actor: Character | None = None,
) -> Value | None:
    """Run a rule for `actor`, by default the acting character, and give what it returns.

    `helpers` are the game block's own macros.
    """
    actor = actor or ctx.actor()
    ctx = ctx.child(trusted=True, in_macro=True, in_shared_macro=True, acting=actor and actor.id)
    report = Report(ctx, [("plain", label)])
    frame = Frame.start(ctx, definition.name, values, report)
    body_of(definition, helpers)(frame)
    returned = frame.returned
    if type(returned) is Results:
        returned = frame.scalar(returned, UNNAMED)
    report.finish(actor.name if actor else "")
    return returned
