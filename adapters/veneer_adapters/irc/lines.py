"""Lines from the server, taken apart.

The `irc` package's own parser splits on Unicode spaces and turns CTCP quoting into real line breaks, so only its
unescaping of tags is used.
"""

from collections.abc import Callable

from irc.message import Tag
from msgspec import Struct


class Line(Struct):
    tags: dict[str, str]
    nick: str  # or a server's name
    userhost: str  # empty when a server speaks
    command: str
    params: list[str]


Handlers = dict[str, Callable[[Line], object]]


def parse(raw: str) -> Line:
    tags = {}
    source = ""
    if raw.startswith("@"):
        tagged, _, raw = raw.partition(" ")
        raw = raw.lstrip(" ")
        for item in tagged[1:].split(";"):
            key, _, value = item.partition("=")
            tags[key] = _unescape(value) if "\\" in value else value
    if raw.startswith(":"):
        source, _, raw = raw[1:].partition(" ")
    middle, colon, trailing = raw.partition(" :")
    command, *params = [word for word in middle.split(" ") if word] or [""]
    if colon:
        params.append(trailing)
    nick, _, userhost = source.partition("!")
    return Line(tags, nick, userhost, command.upper(), params)


def _unescape(value: str) -> str:
    unpaired = (len(value) - len(value.rstrip("\\"))) % 2
    return Tag.parse("=" + value[: len(value) - unpaired])["value"] or ""
