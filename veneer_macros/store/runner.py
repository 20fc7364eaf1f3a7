"""How routine statements are run: straight on the driver, since SQLAlchemy would double a command's time."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, Protocol

from veneer_macros.store.cache import Cached, Copy
from veneer_macros.store.statements import Row, RowWrite, Statement

Rows = Sequence[Any]


class Runner(Protocol):
    """Runs statements in order. It may hold them back until rows are needed, to send several in one round trip.

    So a statement's error may be raised by any later call, up to `commit`, and even if it was caught once.
    """

    def begin(self, writing: bool) -> None:
        """Start a transaction. A reader sees one moment's state and holds nobody up."""

    def lock(self, names: Collection[str]) -> None:
        """Keep other writers of these names out until the transaction ends. They are taken in order."""

    def unlock(self) -> None:
        """Give up the locks of a transaction that has written nothing yet."""

    def send(self, statement: Statement, *values: object) -> Callable[[], Rows]:
        """Run a statement without waiting. What this returns gives its rows, before or after the commit."""

    def rows(self, statement: Statement, *values: object) -> Rows: ...

    def write(self, statement: RowWrite, rows: Sequence[Row]) -> None:
        """Write or delete rows. A `body` is given in UTF-8, as the codec writes it, and stored as text."""

    def copy_sessions(self, cached: Mapping[str, Cached]) -> Callable[[], dict[str, Copy]] | None:
        """Like `send`, for a copy of each session whose cached one is missing or old. None where a read is cheap."""

    def flush(self) -> None:
        """Wait until every statement has run."""

    def commit(self) -> None: ...
