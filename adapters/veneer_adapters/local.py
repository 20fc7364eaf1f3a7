"""A room on no network, for the terminal and for logs. Anyone may speak in it under any name."""

from collections.abc import Collection, Sequence
from functools import partial

from veneer_adapters.logs.lines import Line
from veneer_macros.messages import LOCAL, Member, Message
from veneer_macros.text import fold, one_line


class LocalRoom:
    def __init__(self, room: str, operators: Collection[str]) -> None:
        self._room = room
        self._operators = {fold(nick) for nick in operators}
        self._arrivals: dict[str, tuple[int, Member]] = {}
        for nick in operators:
            self.arrive(nick, 0)

    def arrive(self, nick: str, line_number: int) -> Member:
        key = fold(nick)
        if key not in self._arrivals:
            self._arrivals[key] = line_number, Member(f"{LOCAL}:{key}", one_line(nick), key in self._operators)
        return self._arrivals[key][1]

    def message(self, line: Line, message_id: str | None = None) -> Message:
        sender, roster = self.arrive(line.nick, line.number), partial(self._present, line.number)
        return Message(LOCAL, self._room, sender, line.text, message_id, action=line.action, roster=roster)

    def _present(self, line_number: int, key: str) -> Sequence[Member]:
        """Lines are run in batches, and one must not see those who arrive after it."""
        arrival = self._arrivals.get(key)
        return (arrival[1],) if arrival and arrival[0] <= line_number else ()
