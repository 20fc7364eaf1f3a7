"""Runs a log's commands and hands each line, with its outcome, to a printer."""

from collections.abc import Callable, Iterable
from hashlib import blake2b

from msgspec import Struct

from veneer_adapters.local import LocalRoom
from veneer_adapters.logs.lines import Line, read_line
from veneer_macros.engine import might_be_for_the_bot
from veneer_macros.errors import SetupError
from veneer_macros.messages import Message
from veneer_macros.service import Service
from veneer_macros.table.outcome import Outcome
from veneer_macros.text import one_line, shorten

Printer = Callable[[Line, Outcome | None], None]

LINES_A_COMMIT = 2000


class Tally(Struct):
    read: int = 0
    unread: int = 0
    repeated: int = 0
    first_unread: str = ""


def replay(
    raw_lines: Iterable[str], service: Service, room: LocalRoom, show: Printer, remember: bool, lines_a_commit: int
) -> Tally:
    """With `remember`, a command's id is a digest of all the chat up to it.

    So the same log, or that log grown longer, applies only what is new, while equal lines within it each count.
    """
    tally, so_far = Tally(), blake2b(digest_size=16)
    waiting: list[tuple[Line, Message | None]] = []

    def commit() -> None:
        messages = [message for _, message in waiting if message]
        answers = iter(service.handle_here(messages) if messages else ())
        for line, message in waiting:
            answer = next(answers) if message else None
            tally.repeated += bool(answer and answer.repeated)
            show(line, answer.outcome if answer else None)
        waiting.clear()

    for number, raw in enumerate(raw_lines, 1):
        line = read_line(number, raw)
        if line is None:
            if raw.strip():
                tally.unread += 1
                tally.first_unread = tally.first_unread or f"line {number}: {shorten(one_line(raw), 100)}"
            continue
        tally.read += 1
        room.arrive(line.nick, number)
        if remember:
            so_far.update(f"{line}\n".encode())
        if might_be_for_the_bot(line.text):
            waiting.append((line, room.message(line, so_far.hexdigest() if remember else None)))
        else:
            waiting.append((line, None))
        if len(waiting) >= lines_a_commit:
            commit()
    commit()
    if tally.unread and not tally.read:
        raise SetupError(f"No line looks like chat, such as <nick> text. The first is {tally.first_unread}")
    return tally
