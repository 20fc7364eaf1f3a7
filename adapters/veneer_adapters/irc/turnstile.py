"""Shares a paced connection between the players of a room.

Replies are never reordered or dropped to make room. Instead a player's commands wait here, not yet run, while their
earlier replies are still queued, and other players' commands go past them. What is turned away has rolled nothing.
"""

import asyncio
import logging
import secrets
import time
from collections import Counter
from collections.abc import Callable

import msgspec
from msgspec.structs import replace

from veneer_adapters.hub import Hub
from veneer_adapters.irc.outbox import EXPIRY_SECONDS, Outbox
from veneer_macros.engine import might_be_for_the_bot
from veneer_macros.messages import Member, Message
from veneer_macros.replies import name, spans

log = logging.getLogger(__name__)

SHARE = 3  # one player's replies in a room's queue
MOST_A_PLAYER = 120  # commands waiting in one room
MOST_IN_ALL = 1000
NOTICE_SECONDS = 60.0
NOT_RUN = ": I am too far behind, so some of your commands were not run. Send them again when I have caught up."
_NOTE = "waiting commands"

_Player = tuple[str, str]  # a room, and an identity in it


class _Saved(msgspec.Struct, array_like=True):
    room: str
    sender: Member
    text: str
    id: str | None
    action: bool
    relayed: bool
    sent: float | None
    context: str


class Turnstile:
    def __init__(self, network: str, hub: Hub, outbox: Outbox, place: Callable[[Message], Message | None]) -> None:
        """`place` fits a message to the present connection, or gives None while its room cannot be played in."""
        self._network = network
        self._hub = hub
        self._outbox = outbox
        self._place = place
        self._messages: list[Message] = []  # in order of arrival; those that have had to wait have a `sent`
        self._saved: list[Message] = []
        self._told: dict[_Player, float] = {}
        self._changed = asyncio.Event()

    async def load(self) -> None:
        note = await self._hub.recall(self._network, _NOTE) or "[]"
        saved = msgspec.json.decode(note, type=list[_Saved])
        self._saved = [Message(self._network, **msgspec.structs.asdict(each)) for each in saved]
        self._messages = list(self._saved)

    def admit(self, message: Message) -> None:
        self._messages.append(message)
        self.wake()

    def wake(self) -> None:
        if self._messages:
            self._changed.set()

    async def run(self) -> None:
        try:
            while True:
                await self._changed.wait()
                self._changed.clear()
                any_ran, turned_away = self._let_through()
                await self._hub.settled()  # now their replies are in the outbox, and count against the share
                await self._save()
                for message in turned_away:
                    await self._tell(message)
                if any_ran:
                    self.wake()
        finally:
            saved = {message.id for message in self._saved}
            for message in self._messages:
                if message.id not in saved:
                    self._hub.submit(message)

    def _let_through(self) -> tuple[bool, list[Message]]:
        now = time.time()
        queued: dict[_Player, int] = {}
        running: Counter[_Player] = Counter()
        waiting: Counter[_Player] = Counter()
        kept: list[Message] = []
        turned_away = []
        for message in self._messages:
            if not might_be_for_the_bot(message.text):
                self._hub.submit(message)
                continue
            player = (message.room, message.sender.identity)
            if player not in queued:
                queued[player] = self._outbox.owed(*player)
            full = waiting[player] >= MOST_A_PLAYER or len(kept) >= MOST_IN_ALL
            if now - (message.sent or now) > EXPIRY_SECONDS or (full and queued[player] >= SHARE):
                turned_away.append(message)
            elif queued[player] + running[player] < SHARE and (placed := self._place(message)):
                running[player] += 1
                self._hub.submit(placed)
            else:
                waiting[player] += 1
                # With an id, it takes effect once even if a crash leaves it in the note after it has run.
                kept.append(message if message.sent else replace(message, sent=now, id=message.id or _new_id()))
        self._messages = kept
        return bool(running), turned_away

    async def _save(self) -> None:
        # A private command may hold a code, and notes are not for secrets.
        waiting = [message for message in self._messages if message.sent and not message.private]
        if waiting != self._saved:
            self._saved = waiting
            note = msgspec.json.encode(msgspec.convert(waiting, list[_Saved], from_attributes=True))
            await self._hub.remember(self._network, _NOTE, note.decode())

    async def _tell(self, message: Message) -> None:
        player, now = (message.room, message.sender.identity), time.monotonic()
        self._told = {other: when for other, when in self._told.items() if now - when < NOTICE_SECONDS}
        if player not in self._told:
            self._told[player] = now
            where = "private" if message.private else message.room
            log.warning(
                "%s: too far behind to run all of %s's commands in %s.", self._network, message.sender.name, where
            )
            await self._hub.announce(replace(message, id=None), spans(name(message.sender.name), NOT_RUN))


def _new_id() -> str:
    return secrets.token_hex(8)
