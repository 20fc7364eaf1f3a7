"""One line of a plain log: `<nick> text` or `* nick text`."""

import re

from msgspec import Struct

from veneer_macros.text import clean

_SPOKEN = re.compile(r"\s*(?:< ?[~&@%+]?(?P<nick>[^<>]{1,80}?) ?>|\* +(?P<actor>\S+))\s*(?P<text>.*)", re.DOTALL)


class Line(Struct):
    number: int
    nick: str
    text: str
    action: bool = False

    def __str__(self) -> str:
        return f"* {self.nick} {self.text}" if self.action else f"<{self.nick}> {self.text}"


def read_line(number: int, raw: str) -> Line | None:
    spoken = _SPOKEN.fullmatch(clean(raw.rstrip()))
    return spoken and Line(number, spoken["nick"] or spoken["actor"], spoken["text"], bool(spoken["actor"]))
