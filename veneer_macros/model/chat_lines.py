"""Recorded chat lines. Their keys are padded serials, so that the latest can be read without the rest.

A log's lines are stored in runs, since a row for each would take most of a replay's time. None is longer than a page.
"""

from collections.abc import Container, Iterable, Iterator
from itertools import compress, islice, repeat
from typing import Any

from msgspec.structs import replace

from veneer_macros.model.draft import Draft
from veneer_macros.model.entities import ChatLine, ChatRun, Serial

Said = ChatLine | ChatRun

EDITABLE = 300  # how far back an edit or a deletion reaches
_PAGE = 100
_ERASED_AT_ONCE = 10_000


def add(session: Draft, line: ChatLine) -> None:
    session.put(f"{int(session.new_id('prose')):012}", line)


def extend(session: Draft, said: Iterable[Said]) -> None:
    """Add many lines, uncharged and past rolling back: for the operator's work."""
    serial = _last_serial(session) + 1
    for each in said:
        if isinstance(each, ChatLine):
            session.writes[ChatLine, f"{serial:012}"] = each
            serial += 1
            continue
        for run in _in_pages(each):
            session.writes[ChatRun, f"{serial:012}"] = run
            serial += len(run.authors)
    if serial > 1:
        session.put("prose", Serial(serial - 1))


def lines_of(said: Said) -> Iterable[ChatLine]:
    if isinstance(said, ChatLine):
        return (said,)
    texts = _texts(said)
    return map(ChatLine, said.authors, said.names, texts, said.times, repeat(said.after), repeat(0), said.actions)


def newest_first(session: Draft) -> Iterator[tuple[str, ChatLine]]:
    """Yield each line with the key of its row."""
    for page in range(_last_serial(session) // _PAGE, -1, -1):
        prefix = f"{page:010}"
        rows: dict[str, Said] = {**session.scan(ChatLine, prefix)}
        if len(rows) < _PAGE:
            rows |= session.scan(ChatRun, prefix)
        for key in sorted(rows, reverse=True):
            yield from zip(repeat(key), reversed(list(lines_of(rows[key]))))


def erase(session: Draft, authors: Container[str]) -> None:
    """Delete all that some people said."""
    for start in range(_last_serial(session) // _ERASED_AT_ONCE + 1):
        for key, line in session.scan(ChatLine, prefix := f"{start:08}").items():
            if line.author in authors:
                session.delete(ChatLine, key)
        for key, run in session.scan(ChatRun, prefix).items():
            kept = [author not in authors for author in run.authors]
            if not all(kept):
                rest = _run(run.after, *(list(compress(column, kept)) for column in _columns(run)))
                session.write(ChatRun, key, rest if any(kept) else None)


def amend(session: Draft, author: str | None, message: str, text: str) -> bool:
    """Change what a message said, or with no text delete it. False if it was not recorded."""
    for key, line in islice(newest_first(session), EDITABLE):
        if message and line.message == message and author in (None, line.author):
            session.write(ChatLine, key, replace(line, text=text) if text else None)
            return True
    return False


def _last_serial(session: Draft) -> int:
    return (session.get(Serial, "prose") or Serial(0)).last


def _texts(run: ChatRun) -> list[str]:
    return run.texts.split("\n") if isinstance(run.texts, str) else run.texts


def _in_pages(run: ChatRun) -> list[ChatRun]:
    if len(run.authors) <= _PAGE:
        return [run]
    columns = _columns(run)
    starts = range(0, len(run.authors), _PAGE)
    return [_run(run.after, *(column[start : start + _PAGE] for column in columns)) for start in starts]


def _columns(run: ChatRun) -> list[list[Any]]:
    return [run.authors, run.names, _texts(run), run.times, run.actions]


def _run(after: int, *columns: list[Any]) -> ChatRun:
    authors, names, texts, times, actions = columns
    return ChatRun(after, authors, names, "\n".join(texts), times, actions)
