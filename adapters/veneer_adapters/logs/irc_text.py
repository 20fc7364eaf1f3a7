"""The logs of IRC clients."""

import re

from veneer_adapters.logs import stamps
from veneer_adapters.logs.irc_events import NO_MOVE, Events
from veneer_adapters.logs.lines import ACTED, MODE_SIGNS, NOTED, SPOKEN, Entry, Line, Skipped

_STAMPED = re.compile(rf"\s*+(?:(?P<stamp>{stamps.IRC})(?P<gap>\s*+))?(?P<body>.*)")
_EVENT = re.compile(r"(?P<mark>\*\*\*|-!-|-->|<--|---?)\s++(?P<text>.*)")
_ASIDE = re.compile(r"-[^\s-]\S*-(?:\s|\Z)|-> ?[-*]\S|>\S+<\s|\*[^\s*]+\*\s|\[(?:notice|msg)\(")  # notices, whispers
_HEADING = re.compile(r"Session (?:Start|Close|Time|Ident):|\*{4} (?:BEGIN|ENDING) LOGGING|-\Z")
_TARGET = re.compile(r":[@+]?[#&]\S+\Z")  # irssi adds the room to a nick, outside the active window
_TABBED = re.compile(rf"\s*+(?P<stamp>{stamps.IRC})\t(?:(?P<prefix>[^\t]{{0,255}}+)\t|\*{{4}} )")
_ACTOR = rf"[{MODE_SIGNS}]?+(\S{{1,80}}+) "
_NICK_LETTER = re.compile(r"[\w\[\]\\`^{}|]")


class BracketedLog:
    """irssi, ZNC, HexChat, mIRC, The Lounge and plain logs: `<nick> text`, after a time stamp or none."""

    speaker = rf" ?+(?:<[ {MODE_SIGNS}]?+([^<>]{{1,80}}+)>[ \t]| ?\*[ \t]{_ACTOR}{NO_MOVE})"
    continues = False

    def __init__(self, keeper: str) -> None:
        self._events = Events(keeper)
        self._stars_are_actions = False  # mIRC and HexChat start events, too, with one star

    def read(self, number: int, text: str) -> Entry | None:
        parts = _STAMPED.fullmatch(text)
        assert parts, "the pattern takes any line"
        stamp, body = parts["stamp"] or "", parts["body"].replace("\t", " ")
        if spoken := SPOKEN.fullmatch(body):
            if not body.startswith("<-- "):
                return Line(number, self._nick(spoken["nick"]), spoken["text"].strip(), False, stamp)
        elif acted := ACTED.fullmatch(body):
            line = Line(number, self._nick(acted["nick"]), acted["text"].strip(), True, stamp)
            irssi_or_lounge = parts["gap"] == "  " or stamp.endswith("Z]")
            if irssi_or_lounge or (self._stars_are_actions and not parts["body"].startswith("*\t")):
                return line
            return self._events.read(number, body[1:].strip(), line)
        if event := _EVENT.match(body):
            entry = self._events.read(number, event["text"])
            self._stars_are_actions |= event["mark"] == "-!-" or (event["mark"] == "***" and entry is not NOTED)
            return entry
        if _HEADING.match(body):
            self._stars_are_actions = False
            return NOTED
        return NOTED if _ASIDE.match(body) else None

    def _nick(self, shown: str) -> str:
        return self._events.nick((":" in shown and _TARGET.sub("", shown).rstrip()) or shown)


class WeeChatLog:
    """Time, prefix and text, between tabs. The later lines of a message have neither time nor prefix."""

    speaker = rf"\t(?: \*\t{_ACTOR}|[{MODE_SIGNS}]?+([^\t]{{1,80}}+)\t)"
    continues = True

    def __init__(self, stamp: str, keeper: str) -> None:
        self._own_stamp = re.compile(stamps.shaped_like(stamp))
        self._events = Events(keeper)

    @classmethod
    def starting_with(cls, text: str, keeper: str) -> "WeeChatLog | None":
        found = _TABBED.match(text)
        return found and cls(found["stamp"], keeper)

    def read(self, number: int, text: str) -> Entry | None:
        if not (found := _TABBED.match(text)):
            return None
        if not self._own_stamp.fullmatch(found["stamp"]):
            return Skipped(number, text)
        prefix, body = (found["prefix"] or "").strip(), text[found.end() :].replace("\t", " ").strip()
        if prefix == "*" and (acted := ACTED.fullmatch(f"* {body}")):
            return Line(number, self._events.nick(acted["nick"]), acted["text"].strip(), True, found["stamp"])
        if _NICK_LETTER.search(prefix):
            return Line(number, self._events.nick(prefix.strip("<>: ")), body, False, found["stamp"])
        if prefix or found["prefix"] is None or body.startswith("Day changed"):
            return self._events.read(number, body)
        return Skipped(number, text)
