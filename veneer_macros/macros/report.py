"""Turns what the steps of a rule, or of a macro that decides, have said into one line and one result.

Steps reply as they always do, and are only summed up at the end. So if one fails after a die, that die is shown.
"""

from msgspec import Struct

from veneer_macros.dice.bounds import bounds_of
from veneer_macros.dice.expression import Dice, Expression, Negative, Variable, terms_of
from veneer_macros.dice.folding import constant
from veneer_macros.dice.formatting import format_rolled
from veneer_macros.dice.planning import evaluate
from veneer_macros.engine import permissions
from veneer_macros.engine.context import Context
from veneer_macros.engine.execute import keep
from veneer_macros.engine.reply import PARTS_SHOWN, Part
from veneer_macros.model.entities import Facts
from veneer_macros.model.journal import RestrictedFacts
from veneer_macros.replies import Span, name, plain, quote, verdict
from veneer_macros.text import cache_short_texts

LONGEST_SUMMED = 600  # characters, for a player's macro, whose words must not bury a die or a change
_SHOWN_FACTS = frozenset({"total", "dc", "success", "outcome", "name"})


@cache_short_texts
def _roll_name(variable: str) -> Span:
    return name(variable.replace("_", " "))


class Clause(Struct):
    """What is decided about one character. Places are those of the reply's parts."""

    start: int
    about: str = ""
    facts: Facts = {}
    decided_at: int | None = None
    bonuses: list[tuple[Variable, Expression, str]] = []  # used, and in no roll's sum; each with whose it is


class Report:
    def __init__(self, ctx: Context, label: list[Span]) -> None:
        self._ctx, self._label = ctx, label
        self._results, self._sheets = len(ctx.entry.results), len(ctx.entry.sheets_used)
        self._clauses = [Clause(len(ctx.reply.parts))]
        self._names: dict[int, str] = {}

    def set(self, fact: str, value: bool | int | float | str) -> None:
        clause = self._clauses[-1]
        if fact == "success":
            clause.facts.pop("outcome", None)
            if clause.decided_at is None:
                clause.decided_at = len(self._ctx.reply.parts)
        clause.facts[fact] = value

    def turn_to(self, character_name: str) -> None:
        self._clauses.append(Clause(len(self._ctx.reply.parts), character_name, {"name": character_name}))

    def use_bonus(self, variable: Variable, bonus: Expression, whose: str = "") -> None:
        """Note a bonus, so that it is seen even if it only sizes a pool. One with dice is shown as they are rolled."""
        if constant(bonus) is not None:
            self._clauses[-1].bonuses.append((variable, bonus, whose))

    def show_bonuses_in(self, written: Expression, bound: Expression) -> None:
        """Leave it to a roll to show the bonuses that are terms of its sum."""
        if (bonuses := self._clauses[-1].bonuses) and bounds_of(bound)[2]:
            terms = [term.inner if type(term) is Negative else term for term in terms_of(written)]
            bonuses[:] = [each for each in bonuses if each[0] not in terms]

    def name_rolls(self, start: int, variable: str) -> None:
        for place in range(start, len(self._ctx.reply.parts)):
            self._names.setdefault(place, variable)

    def finish(self, actor: str) -> None:
        """Replace the steps' parts of the reply, and their results."""
        ctx, clauses = self._ctx, self._clauses
        parts, start = ctx.reply.parts, clauses[0].start
        summed = self._can_sum_up(parts[start:])
        line, results = list(self._label), []
        for following, clause in enumerate(clauses, 1):
            told = self._clause(clause, clauses[following].start if following < len(clauses) else len(parts), summed)
            if clause.about:
                if line[-1][0] == "plain":
                    line[-1] = ("plain", line[-1][1].removesuffix("."))
                line += (("plain", "; " if len(line) > len(self._label) else ": "), name(clause.about))
            for bonus, whose in dict.fromkeys(each[1:] for each in clause.bonuses) if clause.bonuses else ():
                line += self._bonus(bonus, "" if whose == (clause.about or actor) else whose)
            line += told
            if clause.facts or len(clauses) == 1:
                results.append(clause.facts)
        if self._read_an_npc() and not permissions.is_gm(ctx):
            results = [RestrictedFacts(each, each.keys() - _SHOWN_FACTS) for each in results]
        ctx.entry.results[self._results :] = results
        if not line[0][1] and line[1:]:  # it has no label to be parted from
            line[1] = ("plain", line[1][1].lstrip(": "))
        ctx.reply.sum_up(start if summed else len(parts), line if len(line) > len(self._label) else [], actor)
        keep(ctx)

    def _can_sum_up(self, steps: list[Part]) -> bool:
        for each in steps:
            if each.concealed or each.journaled_as:
                return False
        return self._ctx.mode.trusted or (
            len(steps) < PARTS_SHOWN and sum(len(plain(each.spans)) for each in steps) < LONGEST_SUMMED
        )

    def _read_an_npc(self) -> bool:
        for each in self._ctx.entry.sheets_used[self._sheets :]:  # noqa: SIM110 (a generator is slower)
            if each.owner is None:
                return True
        return False

    def _clause(self, clause: Clause, end: int, summed: bool) -> list[Span]:
        """Tell the dice in the order drawn, with the outcome where it was decided, and then the other steps."""
        parts, facts = self._ctx.reply.parts, clause.facts
        stated, last_roll = "total" in facts, -1
        for place in range(clause.start, end):
            if rolls := parts[place].rolls:
                facts.setdefault("total", rolls[0].total)
                last_roll = place
        decided = end if clause.decided_at is None else clause.decided_at
        before: list[int] = []
        after: list[int] = []
        steps = []
        for place in range(clause.start, end if summed else 0):
            part = parts[place]
            if part.drew_dice and place <= last_roll:
                (before if place < decided else after).append(place)
            elif not part.rolls and (part.drew_dice or part.changed_the_game or part.speech):
                steps.append(part)
        line: list[Span] = []
        named = len(before) > 1
        for place in before:
            line.append(("plain", ", " if line else ": " if named and not clause.about else " "))
            line += self._roll(place, named, not stated)
        is_due = "total" in facts and (stated or not (before or after))
        if is_due and (named or not line or line[-1] != ("total", str(facts["total"]))):
            line += (("plain", " → "), self._fact(facts["total"]))
        if "dc" in facts:
            line += (("plain", " vs "), ("plain", self._fact(facts["dc"])[1]))
        if "success" in facts or "outcome" in facts:
            words = self._fact(facts["outcome"])[1] if "outcome" in facts else ""
            line += (("plain", ": "), verdict(bool(facts.get("success", True)), words))
        for place in after:
            line += (("plain", ", "), *self._roll(place, named=True, with_sum=True))
        for step in steps:
            ended = line and line[-1][1].endswith((".", "!", "?"))
            line += (("plain", " " if ended else ". " if line else ": "), *step.spans)
        return line

    def _bonus(self, bonus: Expression, whose: str) -> list[Span]:
        line: list[Span] = []
        for term in terms_of(bonus):
            shown = format_rolled(evaluate(term, self._ctx.roller))
            line += (("plain", " " if shown[0][1].startswith("-") else " +"), *shown)
        return [("plain", " ("), name(whose), *line, ("plain", ")")] if whose else line

    def _fact(self, value: bool | int | float | str) -> Span:
        if not isinstance(value, str):
            return ("total", str(value))
        return ("plain", value) if self._ctx.mode.trusted else quote(value, 80)

    def _roll(self, place: int, named: bool, with_sum: bool) -> list[Span]:
        """A roll's dice. Those of a pool are not added up if the total comes about in another way."""
        part: Part = self._ctx.reply.parts[place]
        line = part.spans
        is_pool = len(part.rolls) == 1 and type(part.rolls[0].rolled.expression) is Dice
        if is_pool and not with_sum and line[-1][0] == "total":
            line = line[:-2]
        if named and part.rolls and (variable := self._names.get(place)):
            return [_roll_name(variable), ("plain", " "), *line]
        return line
