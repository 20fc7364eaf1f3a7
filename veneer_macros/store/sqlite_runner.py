"""Runs routine statements on SQLite, each at once."""

import sqlite3
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache

from veneer_macros.store.cache import Cached
from veneer_macros.store.runner import Rows
from veneer_macros.store.statements import Row, RowWrite, Statement, on_conflict_replace, text_of


@cache
def _write_text(statement: RowWrite) -> str:
    table = statement.table
    if statement.deleting:
        return f"DELETE FROM {table.name} WHERE {' AND '.join(f'{each.name} = ?' for each in table.primary_key)}"
    names = ", ".join(table.c.keys())
    places = ", ".join("CAST(? AS TEXT)" if each.name == "body" else "?" for each in table.c)
    return f"INSERT INTO {table.name} ({names}) VALUES ({places}) {on_conflict_replace(table)}"


class SqliteRunner:
    _cursor: sqlite3.Cursor

    def __init__(self, name_failure: Callable[[BaseException], Exception | None]) -> None:
        self._name_failure = name_failure

    def attach(self, raw: sqlite3.Connection) -> None:
        self._cursor = raw.cursor()

    def begin(self, writing: bool) -> None:
        self._run("BEGIN IMMEDIATE" if writing else "BEGIN")

    def lock(self, names: Collection[str]) -> None:
        """Do nothing, since `begin` has locked everything."""

    def unlock(self) -> None:
        """Do nothing, since one lock cannot be taken out of order."""

    def send(self, statement: Statement, *values: object) -> Callable[[], Rows]:
        return self._run(text_of(statement), values).copy

    def rows(self, statement: Statement, *values: object) -> Rows:
        return self._run(text_of(statement), values)

    def write(self, statement: RowWrite, rows: Sequence[Row]) -> None:
        try:
            if rows:
                self._cursor.executemany(_write_text(statement), rows)
        except sqlite3.Error as error:
            raise self._name_failure(error) or error from None

    def copy_sessions(self, cached: Mapping[str, Cached]) -> None:
        """Copy nothing, since a row is read as quickly from the file."""

    def flush(self) -> None:
        """Do nothing, since nothing is held back."""

    def commit(self) -> None:
        self._run("COMMIT")

    def _run(self, sql: str, values: Row = ()) -> list[Row]:
        try:
            return self._cursor.execute(sql, values).fetchall()
        except sqlite3.Error as error:
            raise self._name_failure(error) or error from None
