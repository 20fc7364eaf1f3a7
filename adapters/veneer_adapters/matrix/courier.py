"""Finding the room for a letter, and putting one event into it."""

from collections.abc import Sequence

from veneer_adapters.matrix.client import Client, Json
from veneer_adapters.matrix.ids import user_of
from veneer_adapters.matrix.private_chats import PrivateChats
from veneer_adapters.matrix.rooms import Rooms
from veneer_macros.messages import Letter


class Courier:
    def __init__(self, client: Client, rooms: Rooms, chats: PrivateChats) -> None:
        self._client, self._rooms, self._chats = client, rooms, chats

    async def destination(self, lane: Sequence[Letter]) -> str | None:
        """Where the first letter goes; None while there is nowhere. A private letter has no way to its game's room."""
        await self._rooms.current.wait()
        letter = lane[0]
        if letter.recipient is None:
            return self._rooms.latest(letter.room) if letter.room in self._rooms.joined else None
        user = user_of(letter.recipient)
        return await self._chats.reach(user, letter.room, lane[-1].written) if user else None

    async def wait_for_news(self) -> None:
        await self._rooms.next_sync()

    async def send(self, room_id: str, content: Json, transaction: str) -> None:
        if self._rooms.joined[room_id].encrypted:
            self._client.rooms[room_id].encrypted = True  # nio overlooks a redacted or unusual encryption event
        await self._client.room_send(room_id, "m.room.message", content, transaction, ignore_unverified_devices=True)
