"""Stores the addresses by which guests are known. The keys and JSON fields are stored format.

A guest is a newcomer from their first command until the bot answers one, and a newcomer who is never answered is
forgotten. `veneer erase` may rewrite the notes at any time, so a stored page is never written again, and nothing is
added to a guest without checking that the store still has them.
"""

import time
from collections import Counter
from collections.abc import Callable
from itertools import islice

import msgspec

from veneer_adapters.network import Server

GUESTS_PER_NOTE = 100
MAX_NEWCOMERS = 100
NEWCOMER_SECONDS = 7200  # longer than a command can wait to be run
MAX_MASKS_PER_GUEST = 200


class Newcomer(msgspec.Struct):
    mask: str
    first_mask: str
    since: float


class Guests:
    """Maps each nick!user@host that a guest has had to the first, by which they are known."""

    def __init__(self, network: str, server: Server, on_change: Callable[[], None]) -> None:
        self._network = network
        self._identity_prefix = f"irc:{network}:guest:"
        self._server = server
        self._on_change = on_change
        self._first_masks: dict[str, str] = {}
        self._mask_counts: Counter[str] = Counter()
        self._newcomers: dict[str, Newcomer] = {}
        self._newcomers_changed = False
        self._unsaved: dict[str, str] = {}
        self._pages = 0
        self._page_of: dict[str, int] = {}  # by first mask
        self._to_check: set[str] = set()

    async def load(self) -> None:
        while (page := await self._read_page(self._pages)) is not None:
            self._first_masks |= page
            self._mask_counts.update(page.values())
            self._note_page(page)
        stored = await self._server.recall(self._network, "new guests")
        self._newcomers = {each.mask: each for each in msgspec.json.decode(stored or "[]", type=list[Newcomer])}

    def first_mask(self, mask: str) -> str | None:
        return newcomer.first_mask if (newcomer := self._newcomers.get(mask)) else self._first_masks.get(mask)

    def add(self, mask: str, first_mask: str) -> None:
        """Store a guest's mask. An entry never changes, so going back to a nick brings back its characters."""
        if self.first_mask(mask):
            return
        if first_mask in self._first_masks:
            self._keep(mask, first_mask)
        else:
            for each in (first_mask, mask):
                self._newcomers.setdefault(each, Newcomer(each, first_mask, time.time()))
            self._set_newcomers([*self._newcomers.values()][-MAX_NEWCOMERS:])

    def answered(self, identity: str) -> None:
        """Keep for good the guest, if it is one, whose command the bot has answered."""
        first_mask = identity.removeprefix(self._identity_prefix)
        if first_mask in self._first_masks:
            self._to_check.add(first_mask)
        elif first_mask != identity:
            theirs = [mask for mask, each in self._newcomers.items() if each.first_mask == first_mask]
            for mask in dict.fromkeys([first_mask, *theirs]):
                self._keep(mask, first_mask)
            self._set_newcomers([each for each in self._newcomers.values() if each.first_mask != first_mask])

    def prune(self) -> None:
        """Forget the newcomers who were never answered, and have the latest players checked against the store."""
        oldest = time.time() - NEWCOMER_SECONDS
        self._set_newcomers([each for each in self._newcomers.values() if each.since > oldest])
        self._on_change()

    async def save(self) -> None:
        await self._forget_erased()
        while page := dict(islice(self._unsaved.items(), GUESTS_PER_NOTE)):
            await self._write(f"guests {self._pages}", page)
            self._note_page(page)
            self._unsaved = {mask: first for mask, first in self._unsaved.items() if mask not in page}
            await self._forget_erased()
        if self._newcomers_changed:
            newcomers = [*self._newcomers.values()]
            await self._write("new guests", newcomers)
            self._newcomers_changed = newcomers != [*self._newcomers.values()]

    def _keep(self, mask: str, first_mask: str) -> None:
        if self._mask_counts[first_mask] < MAX_MASKS_PER_GUEST:
            self._mask_counts[first_mask] += 1
            self._first_masks[mask] = self._unsaved[mask] = first_mask
            self._on_change()

    def _set_newcomers(self, newcomers: list[Newcomer]) -> None:
        self._newcomers_changed |= bool(self._newcomers)
        self._newcomers = {each.mask: each for each in newcomers}
        self._on_change()

    async def _forget_erased(self) -> None:
        """Check the guests who are about to get a mask, and those who have lately played."""
        for first_mask in self._to_check | {*self._unsaved.values()}:
            number = self._page_of.get(first_mask)
            if number is not None and first_mask not in (await self._read_page(number) or ()):
                del self._page_of[first_mask], self._mask_counts[first_mask]
                for masks in (self._first_masks, self._unsaved):
                    for mask in [mask for mask, first in masks.items() if first == first_mask]:
                        del masks[mask]
            self._to_check.discard(first_mask)

    def _note_page(self, page: dict[str, str]) -> None:
        self._page_of |= {mask: self._pages for mask, first_mask in page.items() if mask == first_mask}
        self._pages += 1

    async def _read_page(self, number: int) -> dict[str, str] | None:
        page = await self._server.recall(self._network, f"guests {number}")
        return msgspec.json.decode(page, type=dict[str, str]) if page else None

    async def _write(self, key: str, value: object) -> None:
        await self._server.remember(self._network, key, msgspec.json.encode(value).decode())
