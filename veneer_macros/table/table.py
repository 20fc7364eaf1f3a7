"""The table: everything that one typed command can see and do.

A command that fails before any die changes nothing. Once a die is drawn it is shown and journaled whatever happens
next, and the commands that had already finished stand. `Table.play` is the one home of that rule.
"""

import logging
from collections.abc import Callable, Mapping
from typing import Protocol

from msgspec import Struct

from veneer_macros import limits
from veneer_macros.dice.faces import Cup, Faces
from veneer_macros.dice.wording import word_throws
from veneer_macros.errors import Refusal, SetupError
from veneer_macros.language.calls import Call
from veneer_macros.language.words import Bindings, Words
from veneer_macros.messages import Message
from veneer_macros.replies import Piece, Span, code, name, quote, spans
from veneer_macros.session.draft import Draft
from veneer_macros.session.entities import Character, Contact, Facts, Settings
from veneer_macros.session.journal import Entry
from veneer_macros.table import rights
from veneer_macros.table.command import Command
from veneer_macros.table.game import Game

log = logging.getLogger(__name__)

DEFAULT_SETTINGS = Settings()
PARTS_SHOWN = 24


class Catalogue(Protocol):
    games: Mapping[str, Game]
    default_game: Game

    def find(self, table: "Table", name: str) -> Command | None: ...
    def topics(self, table: "Table") -> Mapping[str, tuple[Command, ...]]: ...
    def unknown(self, table: "Table", name: str) -> Refusal | None:
        """A suggestion, if the name is close to a known one."""


class Reply(Struct):
    spans: list[Span]
    to: Contact | None = None  # None is the room
    pings: tuple[str, ...] = ()  # identities


class Outcome(Struct):
    """What came of one message."""

    ok: bool = True
    journaled: bool = False
    faces: list[int] = []
    results: list[Facts] = []
    replies: list[Reply] = []


class Sitting(Struct):
    """What the commands of one message share, their budget included."""

    session: Draft
    message: Message
    person: str
    catalogue: Catalogue
    faces: Faces
    now: float
    outcome: Outcome
    dice_left: int = limits.DICE.most
    steps_left: int = limits.STEPS.most


class Table:
    def __init__(self, sitting: Sitting) -> None:
        self.sitting = sitting
        self.session = sitting.session
        self.message = sitting.message
        self.person = sitting.person
        self.cup = Cup(sitting.faces, sitting.dice_left)
        self.results: list[Facts] = []
        self.reasons: list[str] = []
        self.use_settings(self.session.get(Settings) or DEFAULT_SETTINGS)
        self._parts: list[tuple[str, list[Span]]] = []
        self._throws_shown = 0
        self._depth = 0
        self._start = self._finished = self.session.mark()

    def use_settings(self, settings: Settings) -> None:
        self.settings = settings
        catalogue = self.sitting.catalogue
        self.game = catalogue.games.get(settings.game, catalogue.default_game)

    def typed(self, command: str) -> Span:
        """A command as this room types it."""
        return code(self.settings.prefix + command)

    def say(self, *pieces: Piece, by: Character | None = None) -> None:
        """Add to the reply. It must show the dice drawn since the last call."""
        self._parts.append((by.name if by else "", spans(*pieces)))
        self._throws_shown = len(self.cup.throws)

    def spend(self, steps: int = 1) -> None:
        self.sitting.steps_left -= steps
        if self.sitting.steps_left < 0:
            raise limits.STEPS.refusal()

    def run(self, call: Call, bindings: Bindings | None = None, command: Command | None = None) -> None:
        command = command or self.sitting.catalogue.find(self, call.name)
        if command is None:
            raise self.sitting.catalogue.unknown(self, call.name) or Refusal(
                "I know no command called ", quote(call.name, 40), ".", example="help"
            )
        self.spend()
        limits.NESTING.check(self._depth)
        if command.gm_only:
            rights.require_gm(self, f"use {self.settings.prefix}{command.name}")
        said = len(self._parts)
        self._depth += 1
        command.run(self, Words(call, bindings))
        self._depth -= 1
        if call.note and len(self._parts) > said:
            self._parts[-1][1].extend((("plain", " "), quote(call.note)))
        self._finished = self.session.mark()

    def play(self, text: str, action: Callable[[], None]) -> None:
        """Do what was typed, then journal it and answer."""
        try:
            action()
        except Refusal as refusal:
            self._fail(refusal)
        except SetupError:
            raise
        except Exception:
            log.exception("A command failed")
            self._fail(Refusal("Something went wrong on my side, and it has been logged."))
        self._close(text)

    def refuse(self, refusal: Refusal) -> None:
        """Answer without running anything."""
        self._fail(refusal)
        self._close("")

    def _fail(self, refusal: Refusal) -> None:
        self.sitting.outcome.ok = False
        if not self.cup.throws:
            self.session.roll_back(self._start)
            self._parts, self.results = [], []
        else:
            self.session.roll_back(self._finished)
            if unshown := self.cup.throws[self._throws_shown :]:
                self.say(f"drew {word_throws(unshown)}")
        example = spans(" Try ", self.typed(refusal.example)) if refusal.example else []
        self.say("stopped: " if self._parts else "", refusal.cause, example)

    def _close(self, text: str) -> None:
        session, outcome, throws = self.session, self.sitting.outcome, self.cup.throws
        self.sitting.dice_left = self.cup.left
        changes = session.changes_since(self._start)
        reply = self._word()
        if throws or changes:
            number = session.last_number = session.last_number + 1
            outcome.journaled = True
            reply[:0] = (("number", f"#{number}"), ("plain", " "))
            author = self.message.sender.name
            session.entries[number] = Entry(
                number, self.sitting.now, self.person, author, text, reply, throws, self.results, self.reasons, changes
            )
        for _, faces in throws:
            outcome.faces += faces
        outcome.results += self.results
        outcome.replies.append(Reply(reply))

    def _word(self) -> list[Span]:
        parts = self._parts or [("", spans("done."))]
        if len(parts) > PARTS_SHOWN:
            skipped = ("", spans(f"… {len(parts) - PARTS_SHOWN:,} more …"))
            parts = [*parts[: PARTS_SHOWN - 2], skipped, *parts[-2:]]
        actor, first = parts[0]
        reply = [name(self.message.sender.name)]
        if actor:
            reply += (("plain", " as "), name(actor))
        reply.append(("plain", ": "))
        reply += first
        for by, part in parts[1:]:
            reply.append(("plain", " | "))
            if by and by != actor:
                actor = by
                reply += (name(by), ("plain", ": "))
            reply += part
        return reply
