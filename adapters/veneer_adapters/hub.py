"""Where the networks' event loop meets the service.

One writer thread owns the store, so a slow disk never stalls a keep-alive. Messages that arrive while it is busy
share its next commit, and so do the deletions of letters that have been delivered.
"""

import asyncio
import logging
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Protocol, TypeVar
from weakref import WeakValueDictionary

from msgspec.structs import replace

from veneer_macros.errors import StoreUnavailable
from veneer_macros.messages import Letter, Message
from veneer_macros.replies import Span
from veneer_macros.service import Service
from veneer_macros.table.outcome import Outcome, Reply

log = logging.getLogger(__name__)
T = TypeVar("T")

LARGEST_BATCH = 256
TIDY_SECONDS = 0.5  # how long a delivered letter waits for another commit to ride in
RETRY_SECONDS = 1.0


class Network(Protocol):
    name: str

    @property
    def connected(self) -> bool:
        """Whether it is logged in and hearing its rooms just now."""

    async def check_login(self) -> str:
        """For `veneer doctor`: log in once and say as whom, or raise SetupError. A running bot is not disturbed."""

    async def run(self) -> None:
        """Stay connected until cancelled. Raises SetupError for what only the operator can mend."""

    def deliver(self, letter: Letter) -> None:
        """Queue a stored letter, in order. Those left from an earlier run come first, before `run` is called."""


class Hub:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._writer = ThreadPoolExecutor(1, thread_name_prefix="store")
        self._reckoner = ThreadPoolExecutor(1, thread_name_prefix="odds")
        self._askers: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._asides: set[asyncio.Task[None]] = set()
        self._networks: dict[str, Network] = {}
        self._waiting: deque[Message] = deque()
        self._delivered: list[Letter] = []
        self._wake = asyncio.Event()
        self._submitted = self._committed = 0
        self._progress = asyncio.Condition()

    async def attach(self, network: Network) -> None:
        self._networks[network.name] = network
        self._post(await self._store(self._service.store.waiting_letters, network.name))

    def records(self, network: str, room: str) -> bool:
        """Whether a room's ordinary chat is wanted too, after `!log start`."""
        return self._service.records(network, room)

    def submit(self, message: Message) -> None:
        """Take any message from a network. Ordinary chat stops here."""
        if self._service.wants(message):
            self._waiting.append(message)
            self._submitted += 1
            self._wake.set()

    async def settled(self) -> None:
        """Wait until everything submitted so far is stored."""
        goal = self._submitted
        async with self._progress:
            await self._progress.wait_for(lambda: self._committed >= goal)

    async def announce(self, message: Message, reply: list[Span]) -> None:
        """Answer a message in the adapter's own words, through the outbox; once, if it has an id."""
        await self.settled()
        self._post(await self._store(self._service.announce, message, [Reply(reply)]))

    async def move_room(self, network: str, old: str, new: str) -> None:
        """Let a room's successor carry on its game, unless it has one of its own. Doing it twice is harmless."""
        await self.settled()
        await self._store(self._service.move_room, network, old, new)

    def delivered(self, letters: Iterable[Letter]) -> None:
        """Let letters that were delivered, or have expired, leave the outbox."""
        if not self._delivered:
            asyncio.get_running_loop().call_later(TIDY_SECONDS, self._wake.set)
        self._delivered += letters

    async def freeze(self, letters: Sequence[Letter], batch: str | None) -> None:
        """Store the transaction id under which letters are about to be sent; None thaws them."""
        await self._store(self._service.store.freeze_letters, letters, batch)

    async def recall(self, network: str, key: str) -> str | None:
        return await self._store(self._service.store.recall, network, key)

    async def remember(self, network: str, key: str, value: str | None) -> None:
        """Keep a note of an adapter's own, such as a sync token; None forgets it. Not for secrets."""
        await self._store(self._service.store.remember, network, key, value)

    async def run(self) -> None:
        while True:
            await self._wake.wait()
            self._wake.clear()
            batch = [self._waiting.popleft() for _ in range(min(len(self._waiting), LARGEST_BATCH))]
            delivered, self._delivered = self._delivered, []
            if self._waiting:
                self._wake.set()
            if batch or delivered:
                answers = await self._store(self._service.handle, batch, delivered)
                for message, answer in zip(batch, answers, strict=True):
                    self._post(answer.letters)
                    if answer.outcome and answer.outcome.odds:
                        task = asyncio.create_task(self._answer_odds(message, Outcome(odds=answer.outcome.odds)))
                        self._asides.add(task)
                        task.add_done_callback(self._asides.discard)
                self._committed += len(batch)
                async with self._progress:
                    self._progress.notify_all()

    def close(self) -> None:
        """Once `run` and the networks have stopped: store what is still waiting, for the next start to deliver."""
        for task in self._asides:
            task.cancel()
        self._reckoner.shutdown(cancel_futures=True)
        try:
            self._writer.submit(self._service.handle, list(self._waiting), self._delivered).result()
        finally:
            self._writer.shutdown()

    async def _answer_odds(self, message: Message, outcome: Outcome) -> None:
        """One request from each person at a time, so that nobody can keep the others waiting long."""
        async with self._askers.setdefault(message.sender.identity, asyncio.Lock()):
            await asyncio.get_running_loop().run_in_executor(self._reckoner, self._service.odds.answer, outcome)
        self._post(await self._store(self._service.announce, replace(message, id=None, edits=None), outcome.replies))

    def _post(self, letters: Iterable[Letter]) -> None:
        for letter in letters:
            if network := self._networks.get(letter.network):
                network.deliver(letter)

    async def _store(self, work: Callable[..., T], *arguments: object) -> T:
        while True:
            try:
                return await asyncio.get_running_loop().run_in_executor(self._writer, work, *arguments)
            except StoreUnavailable as trouble:
                log.error("%s Trying again.", trouble)
                await asyncio.sleep(RETRY_SECONDS)
