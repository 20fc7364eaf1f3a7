"""What a network keeps across restarts besides games: who its guests are, and where it was invited."""

import asyncio
from itertools import count

import msgspec

from veneer_adapters.hub import Hub

PAGE = 100  # guests in one note, so that a new guest costs the same however many came before


class Notes:
    def __init__(self, network: str, hub: Hub) -> None:
        self.guests: dict[str, str] = {}  # each nick!user@host that a player has had -> the one they are known by
        self.invited: list[str] = []
        self._network = network
        self._hub = hub
        self._last_page: dict[str, str] = {}
        self._unsaved: dict[str, object] = {}
        self._changed = asyncio.Event()

    async def load(self) -> None:
        self.invited = msgspec.json.decode(await self._hub.recall(self._network, "invited") or "[]", type=list[str])
        for number in count():
            if not (page := await self._hub.recall(self._network, f"guests {number}")):
                break
            self._last_page = msgspec.json.decode(page, type=dict[str, str])
            self.guests |= self._last_page

    def add_guest(self, mask: str, known_by: str) -> None:
        """An entry never changes, so going back to a nick always brings back the characters made under it."""
        if mask not in self.guests:
            number, place = divmod(len(self.guests), PAGE)
            if not place:
                self._last_page = {}
            self.guests[mask] = self._last_page[mask] = known_by
            self._save(f"guests {number}", self._last_page)

    def set_invited(self, channels: list[str]) -> None:
        if channels != self.invited:
            self.invited = channels
            self._save("invited", channels)

    def _save(self, key: str, value: object) -> None:
        self._unsaved[key] = value
        self._changed.set()

    async def keep_saved(self) -> None:
        while True:
            await self._changed.wait()
            self._changed.clear()
            unsaved, self._unsaved = self._unsaved, {}
            for key, value in unsaved.items():
                await self._hub.remember(self._network, key, msgspec.json.encode(value).decode())
