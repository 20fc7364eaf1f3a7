"""Finding the bot in a log where it went by another name, and nobody has said which."""

import re
from collections import deque

from veneer_adapters.logs.cast import Cast, Person
from veneer_adapters.logs.lines import Line

_RESULT = re.compile(r"#\d+ “?(?P<asker>[^:“”]{1,80}?)”?(?: as [^:]{1,80})?: ")
_COMMAND = re.compile(r"![^\W\d_]")


class BotSpotter:
    """The bot is whoever answers a recent command with a numbered result, and has given no command themselves."""

    def __init__(self, cast: Cast, looking: bool) -> None:
        self.guess: Person | None = None
        self._cast = cast
        self._looking = looking
        self._askers: deque[str] = deque(maxlen=20)
        self._export_asked = False

    def is_the_bots(self, line: Line, person: Person, command: bool) -> bool:
        # Only a sheet's export makes the bot write commands, so this was a player who quoted a result.
        if person is self.guess and command and not self._export_asked and _COMMAND.match(line.text):
            self._cast.set_bot(person, False)
            self.guess, self._looking = None, True
        if person.bot:
            self._looking = False
        elif self._looking and not person.played and self._answers(line.text):
            self._cast.set_bot(person, True)
            self.guess, self._looking = person, False
        elif command:
            self._askers.append(person.member.name)
            self._export_asked |= "export" in line.text.lower()
        return person.bot

    def _answers(self, text: str) -> bool:
        result = _RESULT.match(text)
        return result is not None and result["asker"] in self._askers
