"""The `veneer` command. Each subcommand imports what it needs, so that all of them start quickly."""

import os
import sys
from contextlib import closing
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from veneer_macros.dice.faces import Faces, ScriptedFaces, seeded_faces, system_face
from veneer_macros.errors import SetupError
from veneer_macros.text import counted, one_line

if TYPE_CHECKING:
    from veneer_macros.scripting.library import Library

app = typer.Typer(
    help="A chat macro engine and IRC/Matrix bot for text role-play.",
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

Database = Annotated[str | None, typer.Option("--db", metavar="URL_OR_PATH", help="The store.")]
Room = Annotated[str, typer.Option(metavar="NAME", help="Which room of the store.")]
Macros = Annotated[list[Path] | None, typer.Option(metavar="PATH", help="A macro file or folder; repeatable.")]
Seed = Annotated[int | None, typer.Option(metavar="N", help="Makes the dice repeatable.")]
DiceScript = Annotated[str | None, typer.Option(metavar="12,5,20", help="The faces to roll, in order.")]


class Format(StrEnum):
    text = "text"
    json = "json"


@app.command()
def play(
    db: Database = None,
    room: Room = "table",
    macros: Macros = None,
    nick: Annotated[str, typer.Option(metavar="NAME", help="Your name at the table.")] = "you",
    seed: Seed = None,
    dice: DiceScript = None,
) -> None:
    """A table in the terminal, kept in your data folder."""
    from veneer_adapters import terminal
    from veneer_adapters.folders import default_database
    from veneer_macros.service import Service
    from veneer_macros.store.store import Store

    faces, files = _faces(seed, dice), _loaded(macros)
    with closing(Service(Store(db or default_database()), faces, files)) as service:
        terminal.play(service, files, room, nick)


@app.command()
def run(
    log: Annotated[Path, typer.Argument(help="A chat log; - is standard input.")],
    output: Annotated[Format, typer.Option("--format", case_sensitive=False)] = Format.text,
    operator: Annotated[list[str] | None, typer.Option(metavar="NICK", help="A room operator; repeatable.")] = None,
    db: Database = None,
    room: Room = "log",
    macros: Macros = None,
    seed: Seed = None,
    dice: DiceScript = None,
) -> None:
    """Run the commands in a chat log, and print it with the replies. Keeps nothing without --db."""
    from veneer_adapters.local import LocalRoom
    from veneer_adapters.logs import printing, replay
    from veneer_macros.files import open_text
    from veneer_macros.service import Service
    from veneer_macros.store.store import Store

    faces, files = _faces(seed, dice), _loaded(macros)
    show = printing.print_json if output is Format.json else printing.print_text
    # A script can run out, and the lines before that one should stand.
    lines_a_commit = replay.LINES_A_COMMIT if dice is None else 1
    with open_text(log) as lines, closing(Service(Store(db), faces, files)) as service:
        table = LocalRoom(room, operator or ())
        tally = replay.replay(lines, service, table, show, db is not None, lines_a_commit)
    if tally.unread:
        _tell(f"Skipped {counted(tally.unread, 'line')} that did not look like chat; the first is {tally.first_unread}")
    if tally.repeated:
        _tell(f"Skipped {counted(tally.repeated, 'command')} already run into this room.")


@app.command()
def serve(
    config: Annotated[Path | None, typer.Option(metavar="FILE", help="Default: veneer.toml.")] = None,
    irc: Annotated[str | None, typer.Option(metavar="URL", help="ircs://host/#channel, with no file.")] = None,
    macros: Macros = None,
) -> None:
    """Run the bot on every configured network."""
    from veneer_adapters import serve as serving
    from veneer_adapters.config import Config, load_config
    from veneer_adapters.irc.config import IrcConfig

    if irc is None:
        path = config or Path("veneer.toml")
        if config is None and not path.exists():
            raise SetupError("There is no veneer.toml here. Give --config FILE, or --irc ircs://host/#channel.")
        return serving.serve(load_config(path), macros or [])
    if config is not None:
        raise SetupError("Give --config or --irc, not both.")
    try:
        network = IrcConfig.from_url(irc)
    except ValueError as error:
        raise SetupError(f"--irc: {error}") from None
    return serving.serve(Config(irc=[network]), macros or [])


macros_app = typer.Typer(help="Work with macro files.")
app.add_typer(macros_app, name="macros")


@macros_app.command()
def check(paths: Annotated[list[Path], typer.Argument(metavar="PATH", help="Macro files or folders.")]) -> None:
    """Report mistakes as file:line:column: message, without running anything. Exits with 1 if there are any."""
    from veneer_macros.commands.registry import Registry, macro_files

    files = macro_files(paths)
    mistakes = [*files.refresh(), *files.unknown_names(Registry().shelves.bundled)]
    if not (mistakes or files.shelf):
        raise SetupError("There is no macro or table there. In a folder, only files whose names end in .macros count.")
    print("\n".join(mistakes) or f"No mistakes in {counted(len(files.shelf), 'definition')}.")
    raise typer.Exit(1 if mistakes else 0)


def _loaded(paths: list[Path] | None) -> "Library":
    from veneer_macros.commands.registry import macro_files

    files = macro_files(paths or ())
    if mistakes := files.refresh():
        raise SetupError(mistakes[0])
    return files


def _faces(seed: int | None, dice: str | None) -> Faces:
    if dice is None:
        return system_face if seed is None else seeded_faces(seed)
    if seed is not None:
        raise SetupError("Give --seed or --dice, not both.")
    try:
        return ScriptedFaces([int(face) for face in dice.replace(",", " ").split()])
    except ValueError:
        raise SetupError("--dice takes whole numbers with commas between them, such as 12,5,20.") from None


def _tell(text: str) -> None:
    print(f"veneer: {one_line(text)}", file=sys.stderr)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    try:
        status = app(sys.argv[1:] or ["--help"], prog_name="veneer", standalone_mode=False)
        sys.stdout.flush()
    except SetupError as error:
        _tell(str(error))
        status = 2
    except typer.TyperException as error:
        _tell(f"{error.format_message()} See veneer --help.")
        status = 2
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the flush at exit fails again
        status = 0
    sys.exit(status)
