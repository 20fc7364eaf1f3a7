"""Opens the database, set up so that a commit survives a power cut."""

import os
import sqlite3
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Engine, StaticPool, create_engine, event
from sqlalchemy.engine import ExceptionContext
from sqlalchemy.exc import DatabaseError, InterfaceError, OperationalError

from veneer_macros.errors import SetupError, StoreUnavailable
from veneer_macros.store import migrations

LOCK_WAIT_SECONDS = 5
SQLITE_URL = "sqlite:///"


def sqlite_path(database: str) -> Path:
    if "://" in database and not database.startswith(SQLITE_URL):
        raise SetupError(f"I cannot use a {database.partition('://')[0]}:// database. Give a path or {SQLITE_URL}PATH.")
    return Path(os.path.expanduser(database.removeprefix(SQLITE_URL)))  # noqa: PTH111 (pathlib raises on ~nobody)


def connect(database: str | None) -> Connection:
    """`database` is a path or URL. None gives a scratch store, which spills to disk and vanishes when closed."""
    path = None if database is None or database.endswith(":memory:") else sqlite_path(database)
    place = "The scratch store" if path is None else str(path)
    if path is not None:
        _create_privately(path)
    engine = create_engine("sqlite://", creator=lambda: _open_sqlite(path), poolclass=StaticPool)
    event.listen(engine, "begin", lambda connection: connection.exec_driver_sql("BEGIN IMMEDIATE"))
    _name_failures(engine, place)
    try:
        connection = engine.connect()
        with connection.begin():
            migrations.prepare(connection, place)
        if path is not None:
            # Only now, so that a file that is refused is left as it was. It cannot be set inside a transaction.
            connection.connection.cursor().execute("PRAGMA journal_mode=WAL")
    except BaseException:
        engine.dispose()
        raise
    return connection


def _create_privately(path: Path) -> None:
    """The store holds hidden rolls. SQLite gives its side files the same mode."""
    try:
        if not path.is_file():
            os.close(os.open(path, os.O_CREAT | os.O_RDWR, 0o600))
    except OSError as error:
        raise SetupError(
            f"Cannot open the store {path}: {error.strerror}. Give a file in a folder that exists."
        ) from None


def _open_sqlite(path: Path | None) -> sqlite3.Connection:
    raw = sqlite3.connect(path or "", timeout=LOCK_WAIT_SECONDS, isolation_level=None, check_same_thread=False)
    raw.execute(f"PRAGMA synchronous={'FULL' if path else 'OFF'}")
    return raw


def _name_failures(engine: Engine, place: str) -> None:
    def translate(context: ExceptionContext) -> Any:
        error = context.sqlalchemy_exception
        if isinstance(error, OperationalError | InterfaceError) or type(error) is DatabaseError:
            cause = str(context.original_exception).partition("\n")[0]
            return StoreUnavailable(f"Cannot use the store {place}: {cause}. Check the file, its disk and its rights.")
        return None

    event.listen(engine, "handle_error", translate, retval=True)
