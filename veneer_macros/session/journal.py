"""The journal: one entry for each command that rolled dice or changed the game."""

from msgspec import Struct

from veneer_macros.dice.faces import Throw
from veneer_macros.replies import Span
from veneer_macros.session.entities import AnyEntity, Facts


class Change(Struct, array_like=True):
    key: str
    before: AnyEntity | None
    after: AnyEntity | None


class Entry(Struct, omit_defaults=True):
    number: int
    at: float
    author: str  # a person
    author_name: str
    text: str
    reply: list[Span]
    throws: list[Throw] = []
    results: list[Facts] = []
    reasons: list[str] = []  # the rules that decided it, as they stood then
    changes: list[Change] = []
