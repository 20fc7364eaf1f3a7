"""One transaction, shared by a batch of messages. Its writes reach the cache only after the commit."""

import sys
from collections.abc import Collection, Iterable
from typing import Any

from sqlalchemy import Connection, Executable

from veneer_macros.errors import Conflict
from veneer_macros.messages import Letter
from veneer_macros.session.draft import Draft, Key, overlaid
from veneer_macros.session.entities import Entity
from veneer_macros.session.journal import Entry
from veneer_macros.store import codec, statements
from veneer_macros.store.cache import Cache, Known
from veneer_macros.store.database import Database

_LAST_CHARACTER = chr(sys.maxunicode)


class OpenSession:
    """A lazy view of one session, as this transaction has left it so far."""

    __slots__ = ("_connection", "_known", "id", "journaled", "last_number", "stored_version", "version", "writes")

    def __init__(self, connection: Connection, session: str, version: int, last_number: int, known: Known) -> None:
        self._connection = connection
        self._known = known
        self.id = session
        self.version = self.stored_version = version
        self.last_number = last_number
        self.writes: dict[Key, Entity | None] = {}
        self.journaled: dict[int, Entry] = {}

    def get(self, key: Key) -> Entity | None:
        if key in self.writes:
            return self.writes[key]
        try:
            return self._known[key]
        except KeyError:
            address = {"session": self.id, "kind": codec.kind_name(key[0]), "key": key[1]}
            body = self._connection.scalar(statements.READ_ENTITY, address) if self.stored_version else None
            found = self._known[key] = None if body is None else codec.read_entity(body)
            return found

    def scan(self, kind: type[Entity], prefix: str) -> dict[str, Entity]:
        wanted = {"session": self.id, "kind": codec.kind_name(kind), "first": prefix, "last": prefix + _LAST_CHARACTER}
        rows = self._connection.execute(statements.SCAN_ENTITIES, wanted)
        return overlaid({key: codec.read_entity(body) for key, body in rows}, self.writes, kind, prefix)

    def entries(self, newest: int, count: int) -> list[Entry]:
        numbers = range(newest, newest - count, -1)
        found = {number: self.journaled[number] for number in numbers if number in self.journaled}
        if len(found) < count:
            wanted = {"session": self.id, "oldest": numbers[-1], "newest": newest}
            stored = map(codec.read_entry, self._connection.scalars(statements.READ_ENTRIES, wanted))
            found = {entry.number: entry for entry in stored} | found
        return [found[number] for number in numbers if number in found]

    def accept(self, draft: Draft) -> None:
        if draft.writes or draft.entries:
            self.writes |= draft.writes
            self.journaled |= draft.entries
            self.last_number = draft.last_number
            self.version += 1

    def next_serial(self) -> int:
        self.version += 1
        return self.version


class Transaction:
    def __init__(self, database: Database, connection: Connection, cache: Cache) -> None:
        self._database = database
        self._connection = connection
        self._unlocked: list[OpenSession] = []
        self._cache = cache
        self.sessions: dict[str, OpenSession] = {}
        self.seen: dict[str, bool] = {}
        self._newly_seen: dict[str, bool] = {}
        self.letters: list[Letter] = []

    def open_sessions(self, ids: Collection[str]) -> None:
        """They are locked first, and in one order, so that processes neither lose changes nor wait in a ring."""
        if ids:
            self._database.lock(self._connection, list(ids))
            self._read_heads(ids)

    def glance_at(self, session: str) -> OpenSession:
        """Open without a lock, for what is seldom written. A write is checked against the version that was read."""
        self._read_heads([session])
        self._unlocked.append(self.sessions[session])
        return self.sessions[session]

    def _read_heads(self, ids: Collection[str]) -> None:
        stored = self._heads(ids)
        for session in ids:
            version, last_number = stored.get(session, (0, 0))
            known = self._cache.of(session, version)
            self.sessions[session] = OpenSession(self._connection, session, version, last_number, known)

    def _heads(self, ids: Collection[str]) -> dict[str, tuple[int, int]]:
        rows = self._connection.execute(statements.READ_SESSIONS, {"ids": list(ids)})
        return {session: (version, last_number) for session, version, last_number in rows}

    def _require_unchanged(self, session: OpenSession) -> None:
        self._database.lock(self._connection, [session.id])
        if self._heads([session.id]).get(session.id, (0, 0))[0] != session.stored_version:
            raise Conflict(f"Two processes changed links in {self._database.place} at once.")

    def rewritten(self, session: str, last_number: int) -> None:
        """Say that an open session's rows were changed directly, so that no process trusts its cache."""
        opened = self.sessions[session]
        opened.version, opened.last_number = opened.version + 1, last_number
        self._cache.of(session, opened.stored_version).clear()

    def load_seen(self, ids: list[str]) -> None:
        if ids:
            self.seen |= {row.id: row.spent for row in self._connection.execute(statements.READ_SEEN, {"ids": ids})}

    def mark_seen(self, message_id: str, spent: bool) -> None:
        self.seen[message_id] = self._newly_seen[message_id] = spent

    def forget_letters(self, letters: Iterable[Letter]) -> None:
        self._run(
            statements.DELETE_LETTER, [{"of_session": each.session, "of_serial": each.serial} for each in letters]
        )

    def write(self) -> None:
        """One `executemany` a table."""
        for session in self._unlocked:
            if session.version != session.stored_version:
                self._require_unchanged(session)
        heads, entries, kept, deleted = [], [], [], []
        for session in self.sessions.values():
            if session.version != session.stored_version:
                heads.append({"id": session.id, "version": session.version, "last_number": session.last_number})
            for number, entry in session.journaled.items():
                entries.append({"session": session.id, "number": number, "body": codec.written(entry)})
            for (kind, key), entity in session.writes.items():
                address = {"session": session.id, "kind": codec.kind_name(kind), "key": key}
                if entity is None:
                    deleted.append(address)
                else:
                    kept.append(address | {"body": codec.written(entity)})
        self._run(statements.WRITE_SESSION, heads)
        self._run(statements.WRITE_ENTRY, entries)
        self._run(statements.WRITE_ENTITY, kept)
        self._run(statements.DELETE_ENTITY, deleted)
        self._run(statements.WRITE_SEEN, [{"id": key, "spent": spent} for key, spent in self._newly_seen.items()])
        self._run(statements.WRITE_LETTER, [_letter_row(letter) for letter in self.letters])

    def update_cache(self) -> None:
        for session in self.sessions.values():
            self._cache.advance(session.id, session.version, session.writes)
        self._cache.trim()

    def _run(self, statement: Executable, rows: list[dict[str, Any]]) -> None:
        if rows:
            self._connection.execute(statement, rows)


def _letter_row(letter: Letter) -> dict[str, Any]:
    return {
        "session": letter.session,
        "serial": letter.serial,
        "network": letter.network,
        "body": codec.written(letter),
    }
