"""A chat line on its way through a replay."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from veneer_adapters.logs.lines import Line, Prose
from veneer_macros.engine.outcome import Outcome
from veneer_macros.messages import Member

Kind = Literal["prose", "command", "reply"]
"""A command is whatever may be one; a reply is any line of the bot's."""


class Step(Struct, eq=False, gc=False):
    line: Line
    sender: Member
    kind: Kind
    run: Prose | None = None  # more prose, in place of the line
    senders: Sequence[Member] = ()  # of the run's lines, where they are to be kept
    waiting: bool = False  # a command for its reply, or a reply for its command
    old: bool = False  # an earlier run has taken it into the store
    place: int = 0  # among the log's chat lines, from 0
    id: str | None = None  # by which a command takes effect once
    passed_over: int = 0  # how many of its sender's later commands have been answered
    is_command: bool | None = None  # once the engine has been asked
    recorded: str | None = None  # the bot's answer, as the log has it
    recorded_at: int = 0  # that answer's line
    was_run: bool = False
    outcome: Outcome | None = None
    repeated: bool = False  # the store had seen its id

    @property
    def places(self) -> range:
        return range(self.place, self.place + (len(self.run.speakers) if self.run else 1))

    def line_by_line(self) -> list["Step"]:
        """Return a step for each line of its run, or else itself."""
        if not self.run:
            return [self]
        rows = zip(self.run.lines(), self.senders, self.places, strict=True)
        return [Step(line, sender, "prose", old=self.old, place=place) for line, sender, place in rows]
