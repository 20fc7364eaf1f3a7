"""Which command a name means at a table."""

import re
from collections.abc import Iterable, Mapping

from veneer_macros.commands import (
    characters,
    conditions,
    fights,
    gm,
    journal,
    manual,
    offers,
    rolls,
    room,
    sheets,
    status,
    summaries,
    undo,
)
from veneer_macros.errors import Refusal
from veneer_macros.language.vocabulary import closest
from veneer_macros.replies import joined, quote
from veneer_macros.rules.registry import GAMES
from veneer_macros.table.command import Command
from veneer_macros.table.game import Game
from veneer_macros.table.table import Table

TOPICS: dict[str, tuple[Command, ...]] = {
    "Dice": rolls.COMMANDS,
    "Characters": characters.COMMANDS + sheets.COMMANDS + conditions.COMMANDS,
    "Fights": fights.COMMANDS + offers.COMMANDS + status.COMMANDS,
    "GM": gm.COMMANDS,
    "Journal": journal.COMMANDS + undo.COMMANDS + summaries.COMMANDS,
    "Room": room.COMMANDS + manual.COMMANDS,
}


_GLUED_ROLL = re.compile(r"r(?:oll)?\d*d\d[\w-]*")


def _by_name(commands: Iterable[Command]) -> dict[str, Command]:
    return {name: command for command in commands for name in (command.name, *command.aliases)}


SHARED = _by_name(command for commands in TOPICS.values() for command in commands)
BUILT_IN = {game.key: SHARED | _by_name(game.commands) for game in GAMES}


class Registry:
    def __init__(self) -> None:
        self.games: Mapping[str, Game] = {game.key: game for game in GAMES}
        self.default_game = GAMES[0]

    def find(self, table: Table, name: str) -> Command | None:
        return BUILT_IN[table.game.key].get(name)

    def topics(self, table: Table) -> Mapping[str, tuple[Command, ...]]:
        return TOPICS | ({table.game.title: table.game.commands} if table.game.commands else {})

    def unknown(self, table: Table, name: str) -> Refusal | None:
        if _GLUED_ROLL.fullmatch(name):
            return Refusal("Put a space before the dice.", example="roll 2d6+3")
        close = closest(name, [known for known in BUILT_IN[table.game.key] if len(known) > 2])
        if not close:
            return None
        suggestions = joined(map(table.typed, close[:3]), " or ")
        return Refusal("I know no command called ", quote(name, 40), ". Did you mean ", suggestions, "?")
