"""Reads a server's refusal of a message: why, which line it meant, and what can be sent instead."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Literal, NamedTuple

from veneer_adapters.irc.rendering import unformatted
from veneer_macros.replies import Span

SEND_REFUSALS = ["403", "404", "408", "415", "439", "442", "477", "486", "531", "707", "716", "936"]
FILTERED = "The server's filter blocked a line of mine. What was rolled or changed stands."
_TOO_MANY_TARGETS = ("439", "707")
_ABOUT_THE_WORDS = re.compile(r"your message|message.* blocked", re.IGNORECASE)
_FILTER_PATTERN = re.compile(r"\((.+)\)")
_QUOTATION = re.compile("“[^”]*”")


class SendRefusal(NamedTuple):
    numeric: str
    cause: str

    @property
    def kind(self) -> Literal["words", "pace", "target"]:
        """What the server objects to: this line's words, too many new targets, or any message to this target."""
        if self.numeric in _TOO_MANY_TARGETS:
            return "pace"
        return "words" if self.numeric == "936" or _ABOUT_THE_WORDS.search(self.cause) else "target"

    def advice(self, own_nick: str) -> str:
        """What the recipient of a refused private reply can do."""
        if self.numeric == "716":
            return f"Type /accept {own_nick} and ask again."
        return "Let me write to you (if you have user mode +R, turn it off), and ask again."


OPERATORS_ONLY = SendRefusal("404", "only its operators hear the bot")
"""Stands for the refusal that a +z channel does not send."""


def refused_lines(lines: Sequence[str], refusals: Sequence[SendRefusal]) -> list[int] | None:
    """Work out which of the lines sent to one target were refused. None if a filter hides which.

    A refusal names the target and not the line, so this takes the first explanation that accounts for their number.
    """
    places = range(len(lines))
    if len(refusals) >= len(lines):
        return list(places)
    texts = [split(line)[1] for line in lines]
    if all(each.kind == "words" for each in refusals):
        named = (_FILTER_PATTERN.search(each.cause.lower()) for each in refusals)
        patterns = {found[1].replace("[", "[[]") for found in named if found}
        explanations = [
            [at for at in places if any(fnmatchcase(texts[at].lower(), f"*{each}*") for each in patterns)],
            [at for at in places if _QUOTATION.search(texts[at])],
        ]
    else:  # the channel bans formatting, or was closed to the bot part of the way through
        explanations = [[at for at in places if texts[at] != unformatted(texts[at])], list(places[-len(refusals) :])]
    return next((each for each in explanations if len(each) == len(refusals)), None)


def reworded(line: str, reply: Sequence[Span]) -> str | None:
    """The next thing to try for a filtered line: no quotations, then no names, then only a notice, then nothing."""
    start, text = split(line)
    if text == FILTERED:
        return None
    unquoted = unnamed = _QUOTATION.sub("“…”", text)
    for style, words in reply:
        if style in ("name", "code") and words:
            unnamed = re.sub(rf"(?<!\w){re.escape(words)}(?!\w)", "…", unnamed)
    return start + next(each for each in (unquoted, unnamed, FILTERED) if each != text)


def split(line: str) -> tuple[str, str]:
    """Split a PRIVMSG line where its text starts."""
    start, colon, text = line.partition(" :")
    return start + colon, text
