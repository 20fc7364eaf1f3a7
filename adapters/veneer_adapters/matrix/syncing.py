"""The sync loop. Its token is saved last, so a crash replays a batch, and the store skips what it has seen."""

import logging
import secrets
from typing import Any

from veneer_adapters.hub import Hub
from veneer_adapters.matrix.client import Client, Json, Trouble, mapping, patiently
from veneer_adapters.matrix.inbox import Inbox
from veneer_adapters.matrix.invites import Invites
from veneer_adapters.matrix.keys import tend_keys
from veneer_adapters.matrix.notes import Note
from veneer_adapters.matrix.private_chats import PrivateChats
from veneer_adapters.matrix.rooms import Room, Rooms

log = logging.getLogger(__name__)

PAGE = 100  # the most events that Synapse puts in a room's sync
POLL_MILLISECONDS = 30_000


class Syncing:
    def __init__(
        self,
        hub: Hub,
        client: Client,
        rooms: Rooms,
        chats: PrivateChats,
        invites: Invites,
        inbox: Inbox,
        since: Note[str],
    ) -> None:
        self._hub, self._client, self._rooms, self._since = hub, client, rooms, since
        self._chats, self._invites, self._inbox = chats, invites, inbox
        self._knows_state = False

    async def run(self) -> None:
        while True:
            batch = await patiently(f"sync with {self._client.homeserver}", self._sync, lambda t: t.logged_out)
            await tend_keys(self._client, batch.device_key_count.signed_curve25519)
            for room_id in batch.rooms.leave:
                self._rooms.joined.pop(room_id, None)
                self._client.rooms.pop(room_id, None)
                if room_id not in batch.rooms.invite:
                    await self._chats.forget(room_id)
            for room_id, news in batch.rooms.join.items():
                await self._follow(room_id, news)
            for room_id, invitation in batch.rooms.invite.items():
                await self._invites.receive(room_id, invitation.invite_state)
            if batch.next_batch != self._since.value:
                await self._hub.settled()
                self._since.value = batch.next_batch
                await self._since.save()
            if not self._rooms.current.is_set():
                log.info("Connected to %s as %s.", self._client.homeserver, self._client.user_id)
            self._knows_state = True
            self._rooms.synced()

    async def _sync(self) -> Any:
        since, nothing = self._since.value, {"not_types": ["*"]}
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
                POLL_MILLISECONDS if current else 0, wanted, since or None, full_state=not self._knows_state
            )
        except Trouble:
            self._rooms.current.clear()
            raise

    async def _follow(self, room_id: str, news: Any) -> None:
        events = [event.source for event in news.timeline.events]
        missed: list[Json] = []
        if self._since.value and news.timeline.limited and not any(map(self._is_own_join, events)):
            missed = await self._back_fill(room_id, news.timeline.prev_batch)
        room = self._rooms.joined.setdefault(room_id, Room(self._client.user_id))
        for event in news.state:
            room.apply(event.source)
        await self._chats.review(room_id, room)
        story = missed + events
        joined_at = max((place for place, event in enumerate(story) if self._is_own_join(event)), default=-1)
        for place, event in enumerate(story):
            if place >= len(missed) and "state_key" in event:  # the state above already covers the gap
                room.apply(event)
                await self._chats.review(room_id, room)
            elif self._since.value and place > joined_at:
                try:
                    await self._inbox.take(room_id, room, event)
                except Exception:
                    log.exception("Skipped an event in %s.", room_id)

    async def _back_fill(self, room_id: str, start: str | None) -> list[Json]:
        """The events between the saved token and this batch, oldest first."""
        newest_first: list[Json] = []

        async def next_page() -> Any:
            return await self._client.room_messages(room_id, start, self._since.value, limit=PAGE)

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
        """Not a change of name or picture, which is also a join event."""
        before = mapping(mapping(event.get("unsigned")).get("prev_content"))
        return (
            (event.get("type"), event.get("state_key")) == ("m.room.member", self._client.user_id)
            and mapping(event.get("content")).get("membership") == "join"
            and before.get("membership") != "join"
        )
