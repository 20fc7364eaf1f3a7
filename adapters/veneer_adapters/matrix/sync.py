"""Fetches the homeserver's events, one sync after another, and saves the position reached.

A token is saved only once all before it is stored, so a crash replays a batch and the store skips what it has seen.
"""

import asyncio
import json
import logging
import secrets
import time

from msgspec import Struct

from veneer_adapters.matrix import catch_up
from veneer_adapters.matrix.client import Client, MatrixRequestError, parse_response, response_field, with_retry
from veneer_adapters.matrix.e2ee.cipher import Cipher
from veneer_adapters.matrix.events import Json, SyncResponse
from veneer_adapters.matrix.notes import Note
from veneer_adapters.matrix.rooms import Rooms
from veneer_adapters.network import Server

log = logging.getLogger(__name__)

POLL_MILLISECONDS = 10_000  # a sync that is lost on the way is not noticed sooner
OVERDUE_SECONDS = 5.0
KEY_POLL_MILLISECONDS = 1_000
SAVE_SECONDS = 0.25  # saving at once would put a commit in the way of each answer
_NONE = {"not_types": ["*"]}  # a filter that lets no event through


class SyncToken(Struct):
    token: str = ""
    device: str = ""


def is_current(rooms: Rooms) -> bool:
    """Whether the last sync succeeded, and the next is not overdue."""
    return rooms.in_sync.is_set() and time.monotonic() < rooms.synced_at + POLL_MILLISECONDS / 1000 + OVERDUE_SECONDS


class SyncStream:
    def __init__(self, server: Server, client: Client, cipher: Cipher, rooms: Rooms, saved: Note[SyncToken]) -> None:
        self._server, self.client, self._cipher, self._rooms, self._saved = server, client, cipher, rooms, saved
        self.since = self._resume_token = saved.value.token
        self._advanced = asyncio.Event()
        self._has_full_state = False
        self._filter_id = ""

    async def next_batch(self, soon: bool) -> SyncResponse:
        wait = KEY_POLL_MILLISECONDS if soon else POLL_MILLISECONDS
        action = f"sync with {self.client.homeserver}"
        return await with_retry(action, lambda: self._next(wait), lambda error: error.logged_out)

    async def finish(self, batch: SyncResponse, held_since: str | None) -> None:
        """Advance past a handled batch. A restart resumes from `held_since` while events are waiting."""
        first = not self.since
        self.since, self._resume_token = batch.next_batch, held_since or batch.next_batch
        if first:  # without a saved token, the next start would pass over whatever is said from now on
            await self._save()
        self._advanced.set()
        if not self._rooms.in_sync.is_set():
            log.info("Connected to %s as %s.", self.client.homeserver, self.client.user_id)
        self._has_full_state = True
        self._rooms.mark_synced()
        await self._cipher.maintain_keys()

    async def save_tokens(self) -> None:
        """Save each new sync token. It is a task of its own, as syncing must go on while the store is down."""
        while True:
            await self._advanced.wait()
            await asyncio.sleep(SAVE_SECONDS)
            self._advanced.clear()
            await self._save()

    async def _save(self) -> None:
        if (token := SyncToken(self._resume_token, self.client.device_id)) != self._saved.value:
            await self._server.settled()
            self._saved.value = token
            await self._saved.save()

    async def _next(self, wait: int) -> SyncResponse:
        # The very first sync is for state: old commands were not meant for this store. The spec allows no limit of 0.
        rooms = {
            "timeline": {"limit": catch_up.PAGE_SIZE if self.since else 1},
            "ephemeral": _NONE,
            "account_data": _NONE,
        }
        try:
            if self.since and not self._has_full_state and self._saved.value.device != self.client.device_id:
                await self._collect_keys()
            return await self._sync(self.since, rooms, wait if self._rooms.in_sync.is_set() else 0)
        except MatrixRequestError as error:
            self._rooms.in_sync.clear()
            self._filter_id = ""  # in case the homeserver has lost it
            if self.since and not self._has_full_state and error.status == 400 and error.refused:
                log.error("%s does not know the saved position. Missed commands are lost.", self.client.homeserver)
                self.since = ""
            raise

    async def _collect_keys(self) -> None:
        """Fetch the keys waiting for this device, which a sync from another device's token would delete."""
        since = ""
        while (batch := await self._sync(since, {"rooms": []}, 0)).to_device.events:
            since = batch.next_batch

    async def _sync(self, since: str, rooms: Json, wait: int) -> SyncResponse:
        wanted = {"presence": _NONE, "account_data": _NONE, "room": rooms}
        query = {"timeout": wait, "filter": await self._stored_filter(wanted) if wait else _unique_filter(wanted)}
        if since:
            query |= {"since": since} if self._has_full_state else {"since": since, "full_state": "true"}
        batch = parse_response(
            await self.client.call("GET", "sync", query=query, extra_seconds=wait / 1000), SyncResponse
        )
        await self._cipher.receive(batch)
        return batch

    async def _stored_filter(self, wanted: Json) -> str:
        """Upload the filter once, and return its id. Synapse spends milliseconds checking each inline one."""
        if not self._filter_id:
            stored = await self.client.call("POST", "user", self.client.user_id, "filter", body=wanted)
            self._filter_id = response_field(stored, "filter_id")
        return self._filter_id


def _unique_filter(wanted: Json) -> str:
    """Make an inline filter unlike any earlier one, so that the homeserver cannot answer from its cache."""
    return json.dumps(wanted | {"presence": {"not_types": ["*", secrets.token_hex(8)]}})
