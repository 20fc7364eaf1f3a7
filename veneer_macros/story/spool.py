"""Chat lines kept in a temporary file, since a long game has too many for memory."""

import os
import weakref
from collections.abc import Iterable, Iterator
from itertools import islice
from tempfile import SpooledTemporaryFile

from msgspec import msgpack

from veneer_macros.model.entities import ChatLine

LINES_A_PAGE = 500
BYTES_IN_MEMORY = 4_000_000


class LineSpool:
    def __init__(self, lines: Iterable[ChatLine] = ()) -> None:
        self._file = SpooledTemporaryFile(BYTES_IN_MEMORY)  # noqa: SIM115 (closed with the spool)
        weakref.finalize(self, self._file.close)
        self._pages: list[tuple[int, int]] = []  # where each starts, and its size
        self.extend(lines)

    def extend(self, lines: Iterable[ChatLine]) -> None:
        rest = iter(lines)
        while page := list(islice(rest, LINES_A_PAGE)):
            self._pages.append((self._file.seek(0, os.SEEK_END), self._file.write(msgpack.encode(page))))

    def __iter__(self) -> Iterator[ChatLine]:
        for page in self._pages:
            yield from self._read(*page)

    def __reversed__(self) -> Iterator[ChatLine]:
        for page in reversed(self._pages):
            yield from reversed(self._read(*page))

    def _read(self, start: int, size: int) -> list[ChatLine]:
        self._file.seek(start)
        return msgpack.decode(self._file.read(size), type=list[ChatLine])
