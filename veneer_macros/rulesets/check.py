"""What a rule reads as `$check`: the parts that were typed, with the character's effects and bonuses."""

from collections.abc import Sequence

from msgspec import Struct

from veneer_macros.dice.expression import Expression, Labelled, Negative, Number, summed
from veneer_macros.engine.context import Context
from veneer_macros.errors import Refusal
from veneer_macros.macros.values import Formula, Record, Several, Value
from veneer_macros.model.entities import Character
from veneer_macros.play import encounters
from veneer_macros.play.check_parts import Parts
from veneer_macros.play.sheets import bonus_key, fact_key
from veneer_macros.replies import name

FACTS = ("stat", "value", "dc", "advantage", "disadvantage", "bonus", "target", "targets", "against")


class Typed:
    """What was typed after a rule's name, and all that follows from it whoever the character is. It never changes."""

    def __init__(self, label: str, stats: Sequence[str], parts: Parts[str], values: dict[str, Value]) -> None:
        self.label, self.parts, self.stat = label, parts, " + ".join(stats)
        self.fact_keys = {stat: fact_key(stat) for stat in stats}
        self.bonus_keys = tuple(map(bonus_key, stats))
        self.facts: dict[str, Value] = {
            "stat": self.stat,
            "against": parts.defence or self.stat,
            "dc": False if parts.dc is None else parts.dc,
            **_advantages(parts.advantage, parts.disadvantage),
        }
        self.values = values | {"dc": self.facts["dc"]}  # of the rule's parameters


def _advantages(better: bool, worse: bool) -> dict[str, Value]:
    return {"advantage": better and not worse, "disadvantage": worse and not better}


class Check(Struct):
    ctx: Context
    by: Character | None
    typed: Typed
    targets: list[Character] = []

    def record(self, value: int | str = 0) -> Record:
        """What the rule reads as `$check`. `value` is that of the stats."""
        by, typed, parts = self.by, self.typed, self.typed.parts
        facts = {**typed.facts, "value": value, "targets": Several(self.targets)}
        if by and by.effects:
            better = parts.advantage or any(each.advantage for each in by.effects)
            facts |= _advantages(better, parts.disadvantage or any(each.disadvantage for each in by.effects))
        elif not parts.extras and (by is None or by.sheet.keys().isdisjoint(typed.bonus_keys)):
            facts["bonus"] = 0
        return Record(facts, self._work_out)

    def _work_out(self, fact: str) -> Value:
        if fact == "bonus":
            return self._bonus()
        return self._target() if fact == "target" else self.typed.stat

    def _bonus(self) -> Value:
        by, terms = self.by, list[Expression](self.typed.parts.extras)
        if by:
            on_sheet = [("bonus", int(by.sheet.get(key) or 0)) for key in self.typed.bonus_keys]
            for cause, amount in [(each.name, each.bonus) for each in by.effects] + on_sheet:
                if amount:
                    term = Labelled(Number(abs(amount)), cause)
                    terms.append(term if amount > 0 else Negative(term))
                    if by.owner:
                        self.ctx.entry.reasons.append(f"{name(cause)[1]} gives {amount:+}")
        return Formula(summed(terms) if terms[1:] else terms[0]) if terms else 0

    def _target(self) -> Character:
        """The one target named, or in a fight the only foe."""
        if not self.targets and self.by and self.by.fight:
            foes = list(encounters.foes(self.ctx, self.by))
            self.targets += foes if len(foes) == 1 else ()
        if len(self.targets) != 1:
            raise Refusal("Name one target.")
        return self.targets[0]
