"""Runs messages against the store. Announced means stored: an answer leaves here only after its commit."""

import logging
import time
from collections.abc import Callable, Sequence
from hashlib import blake2b

from msgspec import Struct

from veneer_macros import engine
from veneer_macros.commands.registry import Registry
from veneer_macros.dice.faces import Faces, system_face
from veneer_macros.errors import SetupError
from veneer_macros.messages import LOCAL, Letter, Message
from veneer_macros.odds.desk import OddsDesk
from veneer_macros.replies import name, spans
from veneer_macros.scripting.library import Library
from veneer_macros.session.draft import Draft
from veneer_macros.store.store import Store
from veneer_macros.store.transaction import OpenSession, Transaction
from veneer_macros.table.outcome import Outcome, Reply

log = logging.getLogger(__name__)

Responder = Callable[[Draft, Message], Outcome | None]


class Answer(Struct):
    outcome: Outcome | None = None  # None is silence
    letters: Sequence[Letter] = ()
    repeated: bool = False  # the message had been seen before


def session_of(network: str, room: str) -> str:
    return f"{network} {room}"


class Service:
    def __init__(self, store: Store, faces: Faces = system_face, macros: Library | None = None) -> None:
        self.store = store
        self.odds = OddsDesk()
        self._faces = faces
        self._registry = Registry(macros)

    def wants(self, message: Message) -> bool:
        """False for ordinary chat, which need not reach the store. Safe to call from any thread."""
        return bool(message.file) or engine.might_be_for_the_bot(message.text)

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

    def close(self) -> None:
        self.odds.close()
        self.store.close()

    def _respond(self, session: Draft, message: Message) -> Outcome | None:
        return engine.respond(session, message, self._registry, self._faces, time.time())

    def _commit(
        self, messages: Sequence[Message], respond: Responder, delivered: Sequence[Letter] = ()
    ) -> list[Answer]:
        ids = [(_seen_id(each, each.id), _seen_id(each, each.edits)) for each in messages]
        sessions = [session_of(each.network, each.room) for each in messages]
        answers = []
        with self.store.transaction() as transaction:
            transaction.forget_letters(delivered)
            transaction.open_sessions(set(sessions))
            transaction.load_seen([each for pair in ids for each in pair if each])
            for message, session, (own_id, edited_id) in zip(messages, sessions, ids, strict=True):
                if own_id in transaction.seen or transaction.seen.get(edited_id):
                    answers.append(Answer(repeated=True))
                    continue
                answer = _answer(transaction, transaction.sessions[session], message, respond)
                spent = answer.outcome is not None and (answer.outcome.ok or answer.outcome.journaled)
                for each in filter(None, (own_id, edited_id)):
                    transaction.mark_seen(each, spent)
                answers.append(answer)
        return answers


def _answer(transaction: Transaction, session: OpenSession, message: Message, respond: Responder) -> Answer:
    draft = Draft(session)
    outcome = respond(draft, message)
    session.accept(draft)
    if outcome is None or message.network == LOCAL:
        return Answer(outcome)
    letters = [_letter(session, message, reply) for reply in outcome.replies]
    transaction.letters += letters
    return Answer(outcome, letters)


def _letter(session: OpenSession, message: Message, reply: Reply) -> Letter:
    serial, now = session.next_serial(), time.time()
    if reply.to is not None:
        return Letter(session.id, serial, reply.to.network, message.room, reply.to.identity, reply.spans, now)
    recipient = message.sender.identity if message.private else None
    return Letter(
        session.id, serial, message.network, message.room, recipient, reply.spans, now, reply.pings, message.context
    )


def _seen_id(message: Message, message_id: str | None) -> str:
    if message_id is None:
        return ""
    whole = "\n".join((message.network, message.room, message.sender.identity, message_id))
    return blake2b(whole.encode(errors="replace"), digest_size=12).hexdigest()
