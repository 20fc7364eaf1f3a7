"""The words in which IRC clients log joins, parts and changes of nick."""

import re

from veneer_adapters.logs.lines import MODE_SIGNS, NOTED, Entry, Gap, Line, Moved, Renamed, without_mode
from veneer_adapters.matrix.ids import USER_ID

_ADDRESS = r"[(\[](?P<address>[^\s@]{0,80}+@\S{1,255})[)\]]"
_ACCOUNT = r"(?: \[[^\[\]]{1,80}+\])?"
_JOINED = (
    rf"Joins: (?P<nick>\S++) {_ADDRESS}",
    rf"(?P<nick>\S++){_ACCOUNT}(?: \(.{{0,200}}?\))? {_ADDRESS}{_ACCOUNT} (?:has )?joined\b.*",
    r"(?P<nick>\S++) has joined [#&]\S++",
)
_LEFT = (
    rf"(?:Parts|Quits): (?P<nick>\S++) {_ADDRESS}.*",
    rf"(?P<nick>\S++) {_ADDRESS} (?:has )?(?:left|[Qq]uit)\b.*",
    r"(?P<nick>\S++) (?:has quit(?: IRC)?|has left [#&]\S++|Quit|was kicked(?: from \S++)? by \S++) [(\[].*[)\]]",
    r"(?P<nick>\S++) has left [#&]\S++",
    r"\S++ has kicked (?P<nick>\S++) (?:from [#&]\S++ )?\(.*\)",
)
_MOVES = [(re.compile(form), forms is _JOINED) for forms in (_JOINED, _LEFT) for form in forms]
_RENAMED = re.compile(
    r"(?:You(?:'re| are) now known as|Your nick is now|(?P<old>\S++) (?:is now known as|changed nick to)) (?P<new>\S++)"
)
NO_MOVE = r"(?![(\s]|[ -~]{0,12}+[\x00-\x1f]|is now|has |was kicked|changed nick|Quit|are now|nick is|talking )"
"""After a nick, this rules out all of the above, with or without colour codes."""
_ROOM_ENTERED = re.compile(r"Irssi: \S+: Total of |Channel \S+: \d+ nick")
_GAP = re.compile(r"Log opened |irc: disconnected from server|Now talking (?:in|on) [#&]")
_OTHER_EVENT = re.compile(
    r"""\S++\ (?:sets\ (?:modes?:?\ [\[+-]|(?:ban|quiet|exempt|invite)\ on\ \S*[@:]|channel\ (?:keyword|limit)\ to\ )
        | (?:gives|removes)\ (?:channel\ (?:half-)?operator\ status|voice)\ (?:to|from)\ [^\s.]++(?:\ [^\s.]++){0,5}$
        | removes\ (?:(?:ban|quiet|exempt|invite)\ on\ \S*[@:]|channel\ keyword$|(?:user|channel)\ limit$)
        | changes\ topic\ to\ '|has\ changed\ the\ topic\ to:)
    | Topic\ (?:is\ '|for\ [#&]) | Set\ by\ \S++\ on\ | Channel\ [#&] | Users\ on\ [#&]
    | (?:Attempting\ to\ rejoin|Rejoined)\ channel\ | Retrieving\ [#&] | Disconnected\b
    | Notify:\ | \[\S+\]\ (?:\(|End\ of)
    | You\ (?:have\ (?:left\ channel|been\ (?:kicked|killed|invited))|were\ kicked)\ | Received\ a\ (?:CTCP|DCC)\ """,
    re.VERBOSE,
)


class Events:
    def __init__(self, keeper: str) -> None:
        self._keeper = keeper
        self._last_joined = ""
        self._signed: set[str] = set()

    def nick(self, shown: str) -> str:
        """Without its mode signs. A sign is the nick's own if the log has shown it where no mode can stand."""
        if shown[0] not in MODE_SIGNS + " ":
            return shown.rstrip()
        if shown[0] == " " and shown[1:].strip():  # irssi's column for the mode is empty
            return self._literal(shown.strip())
        shown = shown.strip()
        bare = without_mode(shown)
        for start in range(len(shown) - len(bare)):
            if shown[start:] in self._signed or USER_ID.fullmatch(shown, start):
                return shown[start:]
        return bare.strip()

    def read(self, number: int, text: str, action: Line | None = None) -> Entry:
        """`action` is what the line is otherwise, in a format that writes events as it writes /me."""
        if renamed := _RENAMED.fullmatch(text):
            old = self.nick(renamed["old"]) if renamed["old"] else self._keeper
            if not old or old.casefold() == self._keeper.casefold():
                self._keeper = renamed["new"]
            action = action if renamed["old"] else None
            return Renamed(number, old, self._literal(renamed["new"]), action is not None, action)
        for form, present in _MOVES:
            if moved := form.fullmatch(text):
                nick = self._literal(moved["nick"]) if present else self.nick(moved["nick"])
                self._last_joined = nick if present else ""
                return Moved(number, nick, present, moved.groupdict().get("address", ""))
        if _GAP.match(text):
            return Gap(number)
        if action is None and not self._keeper and _ROOM_ENTERED.match(text):
            self._keeper = self._last_joined  # a client counts the room's members when it has joined it
        return action if action and not _OTHER_EVENT.match(text) else NOTED

    def _literal(self, nick: str) -> str:
        if nick[0] in MODE_SIGNS:
            self._signed.add(nick)
        return nick
