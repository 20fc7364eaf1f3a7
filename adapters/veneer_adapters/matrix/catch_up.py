"""Fetches what a sync leaves out of a room: its state, if the room is new to this run, and any gap in its timeline.

A homeserver can fail for one room alone, so each fetch is given up in the end.
"""

import logging
import time
from collections.abc import Awaitable, Callable
from functools import partial
from typing import NamedTuple, TypeVar

from veneer_adapters.matrix.client import Client, MatrixRequestError, parse_response, with_retry
from veneer_adapters.matrix.events import Events, Json, MessagesResponse, RoomSync
from veneer_adapters.matrix.known_state import fetch_state, holds
from veneer_adapters.matrix.private_chats import PrivateChats
from veneer_adapters.matrix.rooms import Rooms, has_state, is_invitation, is_join

log = logging.getLogger(__name__)

T = TypeVar("T")

PAGE_SIZE = 100  # the most events that Synapse puts in a room's sync
GIVE_UP_SECONDS = 300.0


class Gap(NamedTuple):
    events: list[Json]  # oldest first
    whole: bool = True


class CatchUp:
    """The fetches for one room's part of one sync. `since` is the token of the sync before."""

    def __init__(self, client: Client, rooms: Rooms, chats: PrivateChats, room_id: str, since: str) -> None:
        self._client, self._rooms, self._chats, self._room_id, self._since = client, rooms, chats, room_id, since
        self._deadline = time.monotonic() + GIVE_UP_SECONDS

    async def complete(self, room_sync: RoomSync) -> Gap | None:
        """Put any missing state in `room_sync`, and return what precedes its timeline; None if the state is unknown."""
        if not (self._room_id in self._rooms.joined or holds(room_sync, "m.room.create")):
            if (state := await self._fetch("state", partial(fetch_state, self._client, self._room_id))) is None:
                return None
            room_sync.state.events = state
        return await self._gap(room_sync.timeline) if self._since else Gap([])

    async def _gap(self, timeline: Events) -> Gap:
        """Fetch back to the last sync or the bot's join; in a direct chat, to its invitation."""
        joins, invites = (partial(test, user=self._client.user_id) for test in (is_join, is_invitation))
        gap = Gap([])
        if timeline.limited and not any(map(joins, timeline.events)):
            gap = await self._page_back(timeline.prev_batch, joins, self._since)
        seen = gap.events + timeline.events
        is_new_chat = self._chats.peer(self._room_id) and any(map(joins, seen))
        if is_new_chat and not (any(map(invites, seen)) or has_state(seen, "m.room.create")):
            longer = await self._page_back(timeline.prev_batch, invites, "")
            return longer if longer.events else gap
        return gap

    async def _page_back(self, start: str | None, stop_at: Callable[[Json], bool], to: str) -> Gap:
        newest_first: list[Json] = []

        async def next_page() -> MessagesResponse:
            query = {"dir": "b", "from": start, "limit": PAGE_SIZE} | ({"to": to} if to else {})
            answer = await self._client.call("GET", "rooms", self._room_id, "messages", query=query)
            return parse_response(answer, MessagesResponse)

        while start and (page := await self._fetch("missed messages", next_page)):
            newest_first += page.chunk
            start = None if page.end == start or any(map(stop_at, page.chunk)) else page.end
        return Gap(newest_first[::-1], whole=not start)

    async def _fetch(self, what: str, request: Callable[[], Awaitable[T]]) -> T | None:
        action = f"fetch the {what} of {self._room_id}"
        try:
            return await with_retry(action, request, self._is_fatal)
        except MatrixRequestError as error:
            if error.logged_out:
                raise
            log.error("Cannot %s: %s.", action, error)
            return None

    def _is_fatal(self, error: MatrixRequestError) -> bool:
        """While syncs fail too, the whole homeserver is down, and that is waited out."""
        if not self._rooms.in_sync.is_set():
            self._deadline = time.monotonic() + GIVE_UP_SECONDS
        return error.refused or time.monotonic() > self._deadline
