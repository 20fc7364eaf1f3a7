"""Runs messages against the store. Announced means stored: an answer leaves here only after its commit."""

import logging
import time
from collections.abc import Callable, Sequence
from hashlib import blake2b

from msgspec import Struct

from veneer_macros import arrivals, engine
from veneer_macros.commands.registry import Registry
from veneer_macros.dice.faces import Faces, system_face
from veneer_macros.errors import SetupError
from veneer_macros.messages import Letter, Message
from veneer_macros.odds.desk import OddsDesk
from veneer_macros.posting import letters_for
from veneer_macros.replies import name, spans
from veneer_macros.scripting.library import Library
from veneer_macros.session import directory
from veneer_macros.session.draft import Draft
from veneer_macros.session.entities import Address, Character, RoomLink
from veneer_macros.store.store import Store
from veneer_macros.store.transaction import Transaction
from veneer_macros.table.outcome import Outcome, Reply

log = logging.getLogger(__name__)

Responder = Callable[[Draft, Draft, Message], Outcome | None]
"""Takes the session, the directory and the message."""


class Answer(Struct):
    outcome: Outcome | None = None  # None is silence
    letters: Sequence[Letter] = ()
    repeated: bool = False  # the message had been seen before


class Service:
    def __init__(
        self, store: Store, faces: Faces = system_face, macros: Library | None = None, commands_per_minute: int = 0
    ) -> None:
        self.store = store
        self.odds = OddsDesk()
        self._faces = faces
        self._recorded_rooms: frozenset[Address] = frozenset()
        self._registry = Registry(macros)
        self._throttle = arrivals.Throttle(commands_per_minute) if commands_per_minute else None

    def records(self, network: str, room: str) -> bool:
        return (network, room) in self._recorded_rooms

    def wants(self, message: Message) -> bool:
        """False for ordinary chat, which need not reach the store. Safe to call from any thread."""
        text = arrivals.unwrapped(message).text if message.relayed else message.text
        return bool(message.file) or engine.might_be_for_the_bot(text)

    def handle(self, messages: Sequence[Message], delivered: Sequence[Letter] = ()) -> list[Answer]:
        """Answer each message, in one shared commit that also takes `delivered` out of the outbox."""
        try:
            return self._commit(messages, self._respond, delivered)
        except SetupError:
            raise
        except Exception:
            if len(messages) > 1:
                return [answer for one in messages for answer in self.handle([one], delivered)]
            log.exception("A message could not be stored")
            sorry = spans(name(messages[0].sender.name), ": Something went wrong on my side. Nothing was changed.")
            return self._commit(messages, lambda *_: Outcome(ok=False, replies=[Reply(sorry)]), delivered)

    def announce(self, message: Message, replies: list[Reply]) -> Sequence[Letter]:
        """Answer a message with words that are not the engine's."""
        return self._commit([message], lambda *_: Outcome(ok=False, replies=replies))[0].letters

    def handle_here(self, messages: Sequence[Message]) -> list[Answer]:
        """For a caller that prints the replies itself, and so can wait for odds."""
        answers = self.handle(messages)
        for answer in answers:
            if answer.outcome and answer.outcome.odds:
                self.odds.answer(answer.outcome)
        return answers

    def move_room(self, network: str, old: str, new: str) -> None:
        """Let a room's successor carry on its game, unless it has characters of its own."""
        with self.store.transaction() as transaction:
            own = directory.own_session(network, new)
            transaction.open_sessions([directory.DIRECTORY, own])
            book = Draft(transaction.sessions[directory.DIRECTORY])
            if not (book.get(RoomLink, own) or Draft(transaction.sessions[own]).scan(Character)):
                directory.move_room(book, Address(network, old), Address(network, new))
                transaction.sessions[directory.DIRECTORY].accept(book)

    def close(self) -> None:
        self.odds.close()
        self.store.close()

    def _respond(self, session: Draft, book: Draft, message: Message) -> Outcome | None:
        now, throttle = time.time(), self._throttle
        if throttle is None:
            return engine.respond(session, book, message, self._registry, self._faces, now)
        person, sent = directory.identities_of(book, message.sender.identity)[0], message.sent or now
        if (verdict := throttle.judge(person, sent)) != "go":
            pause = f": You are past the limit of {throttle.most} commands a minute. I will skip yours for a while."
            return (
                Outcome(ok=False, replies=[Reply(spans(name(message.sender.name), pause))])
                if verdict == "warn"
                else None
            )
        outcome = engine.respond(session, book, message, self._registry, self._faces, now)
        if outcome is not None:
            throttle.count(person, sent, max(sum([reply.to is None for reply in outcome.replies]), 1))
        return outcome

    def _commit(
        self, messages: Sequence[Message], respond: Responder, delivered: Sequence[Letter] = ()
    ) -> list[Answer]:
        ids = [(_seen_id(each, each.id), _seen_id(each, each.edits)) for each in messages]
        messages = [_arrived(each) if each.relayed or each.private else each for each in messages]
        answers = []
        with self.store.transaction() as transaction:
            transaction.forget_letters(delivered)
            transaction.open_sessions(
                {directory.DIRECTORY, *[directory.own_session(each.network, each.room) for each in messages]}
            )
            transaction.load_seen([each for pair in ids for each in pair if each])
            for message, (own_id, edited_id) in zip(messages, ids, strict=True):
                if own_id in transaction.seen or transaction.seen.get(edited_id):
                    answers.append(Answer(repeated=True))
                    continue
                answer = _answer(transaction, message, respond)
                spent = answer.outcome is not None and (answer.outcome.ok or answer.outcome.journaled)
                for each in filter(None, (own_id, edited_id)):
                    transaction.mark_seen(each, spent)
                answers.append(answer)
        return answers


def _arrived(message: Message) -> Message:
    return arrivals.unwrapped(message) if message.relayed else arrivals.addressed(message)


def _answer(transaction: Transaction, message: Message, respond: Responder) -> Answer:
    book = Draft(transaction.sessions[directory.DIRECTORY])
    session_id = directory.session_of(book, message.network, message.room)
    if session_id not in transaction.sessions:
        transaction.open_sessions([session_id])
    session = transaction.sessions[session_id]
    draft = Draft(session)
    outcome = respond(draft, book, message)
    session.accept(draft)
    transaction.sessions[directory.DIRECTORY].accept(book)
    if outcome is None:
        return Answer()
    letters = letters_for(session, draft, book, message, outcome)
    transaction.letters += letters
    return Answer(outcome, letters)


def _seen_id(message: Message, message_id: str | None) -> str:
    if message_id is None:
        return ""
    whole = "\n".join((message.network, message.room, message.sender.identity, message_id))
    return blake2b(whole.encode(errors="replace"), digest_size=12).hexdigest()
