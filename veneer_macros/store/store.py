"""The store's front. One thread at a time may use it."""

import heapq
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from operator import attrgetter

from msgspec.structs import replace

from veneer_macros.messages import Letter
from veneer_macros.store import codec, statements
from veneer_macros.store.cache import Cache
from veneer_macros.store.database import connect
from veneer_macros.store.transaction import Transaction


class Store:
    def __init__(self, database: str | None = None) -> None:
        """`database` is a path or URL; without one, nothing is kept."""
        self.connection = connect(database)
        self._cache = Cache()

    def close(self) -> None:
        self.connection.close()
        self.connection.engine.dispose()

    @contextmanager
    def transaction(self) -> Iterator[Transaction]:
        with self.connection.begin():
            transaction = Transaction(self.connection, self._cache)
            yield transaction
            transaction.write()
        transaction.update_cache()

    def waiting_letters(self, network: str) -> list[Letter]:
        """Oldest first. Within a session the order is by serial, whatever the clock did."""
        with self.connection.begin():
            rows = self.connection.execute(statements.READ_LETTERS, {"network": network})
            letters = [replace(codec.read_letter(body), batch=batch) for body, batch in rows]
        sessions = [list(run) for _, run in groupby(letters, attrgetter("session"))]
        return list(heapq.merge(*sessions, key=attrgetter("written")))

    def freeze_letters(self, letters: Sequence[Letter], batch: str | None) -> None:
        rows = [{"of_session": letter.session, "of_serial": letter.serial, "new_batch": batch} for letter in letters]
        with self.connection.begin():
            self.connection.execute(statements.FREEZE_LETTER, rows)

    def recall(self, network: str, key: str) -> str | None:
        with self.connection.begin():
            value: str | None = self.connection.scalar(statements.READ_NOTE, {"network": network, "key": key})
        return value

    def remember(self, network: str, key: str, value: str | None) -> None:
        with self.connection.begin():
            if value is None:
                self.connection.execute(statements.DELETE_NOTE, {"network": network, "key": key})
            else:
                self.connection.execute(statements.WRITE_NOTE, {"network": network, "key": key, "value": value})
