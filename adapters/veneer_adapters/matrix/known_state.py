"""Keeps track of the bot's rooms and their encryption, so that no room is used on a guess.

continuwuity gives no state for a room with an empty timeline, even when asked for all of it.
"""

from veneer_adapters.matrix.client import INVALID_RESPONSE, Client, MatrixRequestError, with_retry
from veneer_adapters.matrix.events import Json, RoomSync, SyncResponse, items, mapping, string
from veneer_adapters.matrix.notes import Note
from veneer_adapters.matrix.rooms import Rooms, has_state

_ENCRYPTION = {"type": "m.room.encryption", "state_key": ""}


async def fetch_state(client: Client, room_id: str) -> list[Json]:
    """Ask for a room's state as it is now. Every room has a creation event, so an answer without one is no answer."""
    state = [mapping(event) for event in items(await client.call("GET", "rooms", room_id, "state"))]
    if not has_state(state, "m.room.create"):
        raise MatrixRequestError(INVALID_RESPONSE, 200)
    return state


class KnownState:
    def __init__(self, client: Client, rooms: Rooms, encrypted: Note[set[str]]) -> None:
        self._client, self._rooms, self._encrypted = client, rooms, encrypted
        self._started = False

    async def complete(self, batch: SyncResponse) -> None:
        """Add to the first batch the rooms that it leaves out, and note at once any room that is now encrypted."""
        joined = batch.rooms.join
        for room_id in joined.keys() & self._rooms.joined.keys():  # at once, as replies may leave during any wait
            if holds(joined[room_id], "m.room.encryption"):
                self._rooms.joined[room_id].apply(_ENCRYPTION)
        if not self._started:
            for room_id in await with_retry("list the joined rooms", self._joined_rooms, lambda e: e.logged_out):
                joined.setdefault(room_id, RoomSync())
            self._started = True
        self._rooms.listed.update(joined)

    async def keep_encrypted(self, room_id: str, room_sync: RoomSync) -> None:
        """Remember encryption for good: it cannot be turned off, but a reset of the room's state can hide it."""
        if room_id not in self._encrypted.value and holds(room_sync, "m.room.encryption"):
            self._encrypted.value.add(room_id)
            await self._encrypted.save()
        if room_id in self._encrypted.value:  # ahead of the timeline, since replies may leave while that is read
            room_sync.state.events.insert(0, _ENCRYPTION)

    async def _joined_rooms(self) -> list[str]:
        rooms = mapping(await self._client.call("GET", "joined_rooms")).get("joined_rooms")
        if not isinstance(rooms, list):
            raise MatrixRequestError(INVALID_RESPONSE, 200)
        return [string(room_id) for room_id in rooms]


def holds(room_sync: RoomSync, kind: str) -> bool:
    return has_state(room_sync.state.events, kind) or has_state(room_sync.timeline.events, kind)
