"""Macro files. A file is taken whole or not at all, so a broken one leaves its last good version in force."""

import contextlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

from msgspec import Struct

from veneer_macros import limits
from veneer_macros.errors import SetupError
from veneer_macros.files import is_macro_file, read_text
from veneer_macros.language.macro_parser import Fault, faults_at, parse_file
from veneer_macros.language.macro_tree import Definition, MacroFile, Sort
from veneer_macros.replies import code, quote
from veneer_macros.scripting import lint
from veneer_macros.text import clean

Commands = Mapping[str, Collection[str]]
"""The names of the built-in commands, by game; under "", those that every game has."""

Shelf = dict[tuple[str, Sort, str], Definition]
"""By game ("" for any), sort and name."""


def bundled_folder() -> Path:
    package = Path(__file__).parents[1]
    return package / "bundled_macros" if (package / "bundled_macros").is_dir() else package.parent / "macros"


def tidy(text: str) -> str:
    return "\n".join(map(clean, text.splitlines()))


def shelve(file: MacroFile, commands: Commands, beside: Shelf) -> Shelf:
    """A file's definitions, once they are known to fit beside those already there."""
    if file.game not in commands:
        games = ", ".join(filter(None, commands))
        raise Fault(file.game_at, "There is no game called ", quote(file.game), f". The games are {games}.")
    own: Shelf = {}
    for definition in file.definitions:
        lint.require_free_name(definition, commands[file.game])
        key = (file.game, definition.sort, definition.name)
        if key in own or key in beside:
            where = "further up" if key in own else "in another file"
            raise Fault(definition.at, code(definition.name), f" is already defined {where}. Rename one of them.")
        own[key] = definition
    whole = beside | own
    for game in [file.game] if file.game else {"", *(key[0] for key in whole)}:
        cleared: set[Definition] = set()
        for definition in file.definitions:
            lint.require_no_cycle(definition, partial(_resolve, whole, game), cleared)
    return own


def _resolve(shelf: Shelf, game: str, _caller: Definition, sort: Sort, name: str) -> Definition | None:
    return look_up(shelf, game, sort, name)


def look_up(shelf: Shelf, game: str, sort: Sort, name: str) -> Definition | None:
    return shelf.get((game, sort, name)) or shelf.get(("", sort, name))


class _Loaded(Struct):
    stamp: tuple[int, int] | None = None
    source: str = ""
    shelf: Shelf = {}
    mistake: str = ""


class Library:
    def __init__(self, paths: Sequence[Path], commands: Commands) -> None:
        for path in paths:
            if not path.exists():
                raise SetupError(f"There is no macro file or folder at {path}. Check the path.")
        self._paths, self._commands = paths, commands
        self._files: dict[Path, _Loaded] = {}
        self.shelf: Shelf = {}  # replaced whole, since another thread reads it

    def refresh(self) -> list[str]:
        """Load what has changed. Returns each new mistake, as `file:line:column: message`."""
        stamps = dict(self._stamps())
        if stamps == {path: loaded.stamp for path, loaded in self._files.items()}:
            return []
        self._files = {path: self._files.get(path) or _Loaded() for path in stamps}
        known = {loaded.mistake for loaded in self._files.values()}
        # Twice, and broken files again: a clash between two files may be mended in either.
        for _ in range(2):
            for path, loaded in self._files.items():
                if loaded.stamp != stamps[path] or loaded.mistake:
                    loaded.stamp = stamps[path]
                    self._load(path, loaded)
        self.shelf = self._shelved()
        return [loaded.mistake for loaded in self._files.values() if loaded.mistake and loaded.mistake not in known]

    def unknown_names(self, bundled: Shelf) -> Iterator[str]:
        """Not fatal to loading, since a file may count on a room's macros."""
        hints = {*(name for names in self._commands.values() for name in names), *(key[2] for key in self.shelf)}
        for path, loaded in self._files.items():
            for (own_game, _, _), definition in loaded.shelf.items():
                games = [own_game] if own_game else list(self._commands)

                def is_known(sort: Sort, name: str, games: list[str] = games) -> bool:
                    built_in = sort == "macro" and any(name in self._commands[game] for game in games)
                    return built_in or any(
                        look_up(shelf, game, sort, name) for shelf in (self.shelf, bundled) for game in games
                    )

                for fault in lint.unknown_names(definition, is_known, hints):
                    yield _located(path, loaded.source, fault)

    def _shelved(self, but: Path | None = None) -> Shelf:
        return {key: each for path, loaded in self._files.items() if path != but for key, each in loaded.shelf.items()}

    def _stamps(self) -> Iterator[tuple[Path, tuple[int, int]]]:
        for given in self._paths:
            # Editors keep their own copies under names that start with a dot.
            found = (each for each in given.rglob("[!.]*") if is_macro_file(each.name))
            for path in sorted(found) if given.is_dir() else [given]:
                with contextlib.suppress(OSError):
                    status = path.stat()
                    yield path, (status.st_mtime_ns, status.st_size)

    def _load(self, path: Path, loaded: _Loaded) -> None:
        source = ""
        try:
            with faults_at(0):
                limits.MACRO_FILE.check(loaded.stamp[1] if loaded.stamp else 0)
            source = tidy(read_text(path))
            loaded.shelf = shelve(parse_file(source), self._commands, self._shelved(but=path))
            loaded.source, loaded.mistake = source, ""
        except Fault as fault:
            loaded.mistake = _located(path, source, fault)
        except SetupError as error:
            loaded.mistake = f"{path}:1:1: {error}"


def _located(path: Path, source: str, fault: Fault) -> str:
    line, column = fault.place(source)
    return f"{path}:{line}:{column}: {fault}"
