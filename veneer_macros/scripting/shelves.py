"""Finding a macro or table for a speaker: the room's, the operator's files, their own, then the bundled ones."""

from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple

from veneer_macros.language.macro_parser import parse_file
from veneer_macros.language.macro_tree import Definition, Sort
from veneer_macros.scripting.library import Commands, Library, Shelf, bundled_folder, look_up
from veneer_macros.session.entities import Script
from veneer_macros.table.table import Table

ROOM = ""
Origin = Literal["room", "file", "personal", "bundled"]


class Found(NamedTuple):
    definition: Definition
    origin: Origin


def script_key(holder: str, sort: Sort | None = None, name: str = "") -> str:
    """`holder` is a person, or ROOM. With less given, the start of such keys."""
    return f"{holder}\t{sort}\t{name}" if sort else f"{holder}\t"


@lru_cache(maxsize=2048)
def compiled(source: str) -> Definition:
    return parse_file(source).definitions[0]


def stored(table: Table, holder: str, sort: Sort, name: str) -> Definition | None:
    script = table.session.get(Script, f"{holder}\t{sort}\t{name}")
    source = script and (script.sources.get(table.game.key) or script.sources.get(""))
    return compiled(source) if source else None


class Shelves:
    def __init__(self, files: Library, commands: Commands) -> None:
        self.files = files
        self.commands = commands

    @cached_property
    def bundled(self) -> Shelf:
        library = Library([bundled_folder()], self.commands)
        mistakes = library.refresh()
        assert not mistakes, mistakes
        return library.shelf

    def find(self, table: Table, sort: Sort, name: str, for_shared: bool = False) -> Found | None:
        """A stored macro keeps its name even if a built-in command has it; a file's does not.

        For a macro that others share, the player's own come last, so that they cannot stand in for its parts.
        """
        if definition := stored(table, ROOM, sort, name):
            return Found(definition, "room")
        game = table.game.key
        built_in = sort == "macro" and name in self.commands[game]
        if not built_in and (definition := look_up(self.files.shelf, game, sort, name)):
            return Found(definition, "file")
        own = stored(table, table.person, sort, name)
        if not built_in and (for_shared or not own) and (definition := look_up(self.bundled, game, sort, name)):
            return Found(definition, "bundled")
        return Found(own, "personal") if own else None

    def names(self, table: Table, sort: Sort) -> dict[Origin, list[str]]:
        """Each name under the origin that wins it."""
        games = ("", table.game.key)

        def of_holder(holder: str) -> Iterator[str]:
            scripts = table.session.scan(Script, prefix := script_key(holder, sort))
            return (key.removeprefix(prefix) for key, script in scripts.items() if script.sources.keys() & games)

        def of_shelf(shelf: Shelf) -> Iterator[str]:
            return (name for game, its_sort, name in shelf if its_sort == sort and game in games)

        sources: dict[Origin, Iterator[str]] = {
            "room": of_holder(ROOM),
            "file": of_shelf(self.files.shelf),
            "personal": of_holder(table.person),
            "bundled": of_shelf(self.bundled),
        }
        taken: set[str] = set()
        names = {}
        for origin, found in sources.items():
            names[origin] = sorted(set(found) - taken)
            taken.update(names[origin])
        return {origin: listed for origin, listed in names.items() if listed}
