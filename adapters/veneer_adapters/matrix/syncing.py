"""The sync loop. Its token is saved last, so a crash replays a batch, and the store skips what it has seen."""

import logging
import secrets
import time
from typing import Any

from veneer_adapters.hub import Hub
from veneer_adapters.matrix.client import Client, Json, Trouble, patiently
from veneer_adapters.matrix.config import MatrixConfig
from veneer_adapters.matrix.inbox import Bookmark, Inbox
from veneer_adapters.matrix.invites import Invites
from veneer_adapters.matrix.keys import tend_keys
from veneer_adapters.matrix.notes import Note
from veneer_adapters.matrix.private_chats import PrivateChats
from veneer_adapters.matrix.rooms import Room, Rooms, is_entry

log = logging.getLogger(__name__)

PAGE = 100  # the most events that Synapse puts in a room's sync
POLL_MILLISECONDS = 30_000
KEY_POLL_MILLISECONDS = 1_000


class Syncing:
    def __init__(
        self,
        config: MatrixConfig,
        hub: Hub,
        client: Client,
        rooms: Rooms,
        chats: PrivateChats,
        invites: Invites,
        saved: Note[str],
    ) -> None:
        self._hub, self._client, self._rooms, self._saved = hub, client, rooms, saved
        self._config, self._chats, self._invites = config, chats, invites
        self._inbox = Inbox(config, hub, client, chats)
        self._since = Bookmark(saved.value, 0.0)
        self._moved: set[tuple[str, str]] = set()
        self._knows_state = False

    async def run(self) -> None:
        while True:
            batch = await patiently(f"sync with {self._client.homeserver}", self._sync, lambda t: t.logged_out)
            received = time.time()
            await tend_keys(self._client, batch.device_key_count.signed_curve25519)
            for room_id in batch.rooms.leave:
                self._rooms.joined.pop(room_id, None)
                self._client.rooms.pop(room_id, None)
                if room_id not in batch.rooms.invite:
                    await self._chats.forget(room_id)
            for room_id, news in sorted(batch.rooms.join.items(), key=lambda item: self._precedence(*item)):
                await self._follow(room_id, news)
            for room_id, invitation in batch.rooms.invite.items():
                await self._invites.receive(room_id, invitation.invite_state)
            await self._inbox.finish_batch()
            self._since = Bookmark(batch.next_batch, received)
            if (token := self._inbox.held_since or batch.next_batch) != self._saved.value:
                await self._hub.settled()
                self._saved.value = token
                await self._saved.save()
            if not self._rooms.current.is_set():
                log.info("Connected to %s as %s.", self._client.homeserver, self._client.user_id)
            self._knows_state = True
            self._rooms.synced()

    async def _sync(self) -> Any:
        since, nothing = self._since.token, {"not_types": ["*"]}
        wait = KEY_POLL_MILLISECONDS if self._inbox.held_since else POLL_MILLISECONDS
        current = self._rooms.current.is_set()
        wanted = {
            # A homeserver answers a repeated request from its cache, so one that must catch up is made unique.
            "presence": nothing if current else {"not_types": ["*", secrets.token_hex(8)]},
            "account_data": nothing,
            # The very first sync takes state alone: old commands were not meant for this store.
            "room": {"timeline": {"limit": PAGE if since else 0}, "ephemeral": nothing, "account_data": nothing},
        }
        try:
            return await self._client.sync(
                wait if current else 0, wanted, since or None, full_state=not self._knows_state
            )
        except Trouble:
            self._rooms.current.clear()
            raise

    def _precedence(self, room_id: str, news: Any) -> tuple[bool, bool]:
        """An upgraded room's last commands precede its successor's, and a private chat needs to know the games."""
        ended = any(_is_tombstone(event.source) for event in (*news.state, *news.timeline.events))
        return self._chats.peer(room_id) is not None, not ended

    async def _follow(self, room_id: str, news: Any) -> None:
        events = [event.source for event in news.timeline.events]
        missed: list[Json] = []
        if self._since.token and news.timeline.limited and not any(map(self._is_own_join, events)):
            missed = await self._back_fill(room_id, news.timeline.prev_batch)
        room = self._rooms.joined.setdefault(room_id, Room(self._config.user, relays=self._config.relays))
        for event in news.state:
            room.apply(event.source)
        await self._review(room_id, room)
        story = missed + events
        joined_at = max((place for place, event in enumerate(story) if self._is_own_join(event)), default=-1)
        for place, event in enumerate(story):
            if place >= len(missed) and "state_key" in event:  # the state above already covers the gap
                room.apply(event)
                await self._review(room_id, room)
            if self._since.token and place > joined_at:
                if _is_tombstone(event):
                    await self._invites.follow(event)
                await self._inbox.take(room_id, room, event, self._since)

    async def _review(self, room_id: str, room: Room) -> None:
        await self._chats.review(room_id, room)
        for old in (room.predecessor, room_id):
            if (new := self._rooms.successor(old)) and (old, new) not in self._moved:
                await self._hub.move_room(self._config.name, old, new)
                self._moved.add((old, new))

    async def _back_fill(self, room_id: str, start: str | None) -> list[Json]:
        """The events between the saved token and this batch, oldest first."""
        newest_first: list[Json] = []

        async def next_page() -> Any:
            return await self._client.room_messages(room_id, start, self._since.token, limit=PAGE)

        while start:
            try:
                page = await patiently(f"fetch missed messages in {room_id}", next_page)
            except Trouble as trouble:
                if trouble.logged_out:
                    raise
                log.error("Cannot fetch missed messages in %s: %s.", room_id, trouble)
                break
            events = [event.source for event in page.chunk]
            newest_first += events
            start = None if page.end == start or any(map(self._is_own_join, events)) else page.end
        return newest_first[::-1]

    def _is_own_join(self, event: Json) -> bool:
        return is_entry(event, self._config.user)


def _is_tombstone(event: Json) -> bool:
    return (event.get("type"), event.get("state_key")) == ("m.room.tombstone", "")
