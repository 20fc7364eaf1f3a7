"""Before the engine sees a message, relays are unwrapped, `!in` finds its room, floods are held."""

import re
from collections import deque
from typing import Literal

from msgspec.structs import replace

from veneer_macros.language.grammar import FRAGMENTS
from veneer_macros.messages import Member, Message
from veneer_macros.text import clean, fold, one_line

_RELAYED = re.compile(
    r"\s*(?:\[[^\[\]\n]{1,30}\] *)?(?:<(?P<name>[^<>\n]{1,80})> ?|\* (?P<actor>\S{1,80}) )(?P<text>.*)", re.DOTALL
)
_IN_ROOM = re.compile(rf"\s*!in +(?P<room>{FRAGMENTS['QUOTED']}|\S+) +!?(?P<command>\S.*)", re.DOTALL | re.IGNORECASE)
PEOPLE_WATCHED = 10_000


def unwrapped(message: Message) -> Message:
    """A relay proves nobody's identity, so its people have no rights and get no private replies."""
    relay, line = message.sender, _RELAYED.fullmatch(clean(message.text))
    if line is None:  # a bridge's puppet, which speaks for one person
        return replace(message, sender=Member(relay.identity, relay.name, reachable=False))
    name = one_line(line["name"] or line["actor"]) or relay.name
    sender = Member(f"relay:{fold(name)} via {relay.identity}", name, reachable=False)
    return replace(message, sender=sender, text=line["text"], action=message.action or bool(line["actor"]))


def addressed(message: Message) -> Message:
    """A private `!in ROOM COMMAND` becomes that command, in that room."""
    if asked := _IN_ROOM.fullmatch(clean(message.text)):
        seats = message.seats(asked["room"].strip('"“”„'))
        if len(seats) == 1:
            seat, text = seats[0], f"!{asked['command']}"
            return replace(
                message, room=seat.room, sender=seat.member, roster=seat.roster, text=text, private=False, remote=True
            )
    return message


class Throttle:
    """So many answered commands a person in any minute. Time is when they were sent, so a backlog is no flood."""

    def __init__(self, commands_per_minute: int) -> None:
        self.most = commands_per_minute
        self._times: dict[str, deque[float]] = {}
        self._warned: dict[str, float] = {}

    def judge(self, person: str, now: float) -> Literal["go", "warn", "drop"]:
        times = self._times.get(person)
        if times is None or len(times) < self.most or now - times[0] >= 60:
            return "go"
        if self._warned.get(person) is not None and now - self._warned[person] < 60:
            return "drop"
        self._warned[person] = now
        return "warn"

    def count(self, person: str, now: float, commands: int) -> None:
        times = self._times.pop(person, None) or deque(maxlen=self.most)
        times.extend([now] * commands)
        self._times[person] = times
        if len(self._times) > PEOPLE_WATCHED:
            longest_quiet = next(iter(self._times))
            del self._times[longest_quiet]
            self._warned.pop(longest_quiet, None)
