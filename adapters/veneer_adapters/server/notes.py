"""Reads and writes the networks' notes. Those that a stop in an outage leaves unwritten go to the spool."""

from hashlib import blake2b

from msgspec import Struct

from veneer_adapters.server.outbox import Outbox
from veneer_adapters.server.writer import StoreWriter
from veneer_macros.store.store import Store


class UnwrittenNote(Struct):
    network: str
    key: str
    value: str | None
    replaces: list[str]  # digests of what may be stored, since a standby may write a newer value meanwhile
    erasure: str | None


class Notes:
    def __init__(self, store: Store, writer: StoreWriter, outbox: Outbox) -> None:
        self._store, self._writer, self._erasures = store, writer, outbox.erasure_at_attach
        self._stored: dict[tuple[str, str], str | None] = {}  # as last read or written
        self.unwritten: dict[tuple[str, str], UnwrittenNote] = {}
        self.spooling = False  # the bot is stopping without its store, so nothing may wait for it

    async def recall(self, network: str, key: str) -> str | None:
        if not self.spooling:
            self._stored[network, key] = await self._writer.call(self._store.recall, network, key)
        elif note := self.unwritten.get((network, key)):
            return note.value
        return self._stored.get((network, key))

    async def remember(self, network: str, key: str, value: str | None) -> None:
        """Write a note, unless a player was erased since its network began: it might bring them back."""
        erasure, earlier = self._erasures.get(network), self.unwritten.get((network, key))
        # A write that was cut short may have gone through.
        replaces = (
            [*earlier.replaces, _digest(earlier.value)] if earlier else [_digest(self._stored.get((network, key)))]
        )
        self.unwritten[network, key] = UnwrittenNote(network, key, value, replaces, erasure)
        if not self.spooling:
            await self._writer.call_unless_damaged(self._store.remember, network, key, value, erasure)
            self._stored[network, key] = value
            self.unwritten.pop((network, key), None)

    async def write_late(self, note: UnwrittenNote) -> None:
        def write() -> None:
            if _digest(self._store.recall(note.network, note.key)) in note.replaces:
                self._store.remember(note.network, note.key, note.value, note.erasure)

        await self._writer.call_unless_damaged(write)


def _digest(value: str | None) -> str:
    return "" if value is None else blake2b(value.encode(), digest_size=16).hexdigest()
