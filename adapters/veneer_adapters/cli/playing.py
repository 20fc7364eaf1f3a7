"""`veneer play`, `veneer run` and `veneer macros check`."""

import gc
import io
import sys
from collections.abc import Iterable
from contextlib import closing
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from veneer_adapters.cli.options import Asides, Database, DiceScript, Macros, Room, Seed, dice_source, eprint
from veneer_macros.errors import SetupError
from veneer_macros.files import open_bytes
from veneer_macros.text import counted, listed, one_line

_BOT_HELP = "The bot's name in the log, if not veneer; repeatable."
_RELAY_HELP = "A bridge that passes on lines as <name> text; repeatable."
_REROLL_HELP = "Roll the dice anew, whatever replies the log has."
_VERIFY_HELP = "Print only the replies that the rules would not give, and exit with 1 if there are any."


class Format(StrEnum):
    text = "text"
    json = "json"
    markdown = "markdown"
    html = "html"


def play(
    db: Database = None,
    room: Room = "table",
    macros: Macros = None,
    nick: Annotated[str, typer.Option(metavar="NAME", help="Your name at the table.")] = "you",
    seed: Seed = None,
    dice: DiceScript = None,
) -> None:
    """A table in the terminal, kept in your data folder."""
    from veneer_adapters.cli import terminal
    from veneer_adapters.config import default_database
    from veneer_macros.bot import Bot

    with Bot(db or default_database(), macros=macros or (), dice=dice_source(seed, dice)) as bot:
        terminal.play(bot, room, nick)


def run(
    log: Annotated[Path, typer.Argument(help="An IRC client's log or an Element export; - is standard input.")],
    output: Annotated[Format, typer.Option("--format", case_sensitive=False)] = Format.text,
    operator: Annotated[list[str] | None, typer.Option(metavar="NICK", help="A room operator; repeatable.")] = None,
    bots: Annotated[list[str] | None, typer.Option("--bot", metavar="NICK", help=_BOT_HELP)] = None,
    me: Annotated[str, typer.Option(metavar="NICK", help="Who kept the log, for its “You are now known as”.")] = "",
    relay: Annotated[list[str] | None, typer.Option(metavar="NICK", help=_RELAY_HELP)] = None,
    encoding: Annotated[str | None, typer.Option(metavar="NAME", help="If not UTF-8, such as cp1251 or gbk.")] = None,
    db: Database = None,
    room: Room = "log",
    macros: Macros = None,
    seed: Seed = None,
    dice: DiceScript = None,
    reroll: Annotated[bool, typer.Option("--reroll", help=_REROLL_HELP)] = False,
    verify: Annotated[bool, typer.Option("--verify", help=_VERIFY_HELP)] = False,
    asides: Asides = False,
) -> None:
    """Replay a chat log as it was played, and print it with the replies. Keeps nothing without --db."""
    gc.set_threshold(100_000)  # reference counts free what a replay makes, so collecting is mostly waste
    from veneer_adapters.logs.lines import Names
    from veneer_adapters.logs.output import Summary, print_json, print_nothing, print_text, read_with_progress
    from veneer_adapters.logs.replay import COMMANDS_PER_COMMIT, Replay
    from veneer_macros.bot import Bot

    gc.freeze()  # modules live for ever
    if verify and reroll:
        raise SetupError("--verify checks the log's own replies, so it cannot go with --reroll.")
    printers = {} if verify else {Format.text: print_text, Format.json: print_json}
    if isinstance(sys.stdout, io.TextIOWrapper):  # the replay flushes after each block, which is often enough
        sys.stdout.reconfigure(line_buffering=False, write_through=False)
    summary = Summary(verifying=verify)
    with open_bytes(log) as source, Bot(db, macros=macros or (), dice=dice_source(seed, dice)) as bot:
        story = None
        if output in (Format.markdown, Format.html) and not verify:
            from veneer_adapters.logs.story import LogStory

            story = LogStory(bot, room)
        replay = Replay(
            bot,
            room,
            Names(tuple(operator or ()), tuple(bots or ()), me, tuple(relay or ())),
            printers.get(output, print_nothing),
            prose=output is not Format.json and not verify,
            reroll=reroll,
            story=story.prose if story else None,
            summary=summary,
            persistent=db is not None,
            # A script can run out, and the lines before that one should stand.
            commands_per_commit=COMMANDS_PER_COMMIT if dice is None else 1,
        )
        with closing(read_with_progress(source, encoding, _report_encoding)) as blocks:
            try:
                replay.run(blocks)
            except KeyboardInterrupt:  # the only way that `tail -f` ends
                _report(replay.summary.notes())
                raise
        if story:
            title = "A chat log" if str(log) == "-" else one_line(log.stem)
            sys.stdout.writelines(story.render(output, title, bool(summary.rolled_anew), asides))
    _report(summary.notes())
    if summary.replayed and not summary.rolled_anew and (seed is not None or dice is not None):
        eprint("The dice are the log's own. --seed and --dice need --reroll here.")
    if verify and not (summary.replayed or summary.repeated):
        raise SetupError("The log has no reply of the bot's to verify. If it has another name there, give --bot NICK.")
    if verify and summary.differing.count:
        raise typer.Exit(1)


def _report_encoding(assumed: str) -> None:
    eprint(f"The log is not all UTF-8, so {assumed} was assumed. If its text looks wrong, give --encoding NAME.")


def _report(notes: Iterable[str]) -> None:
    sys.stdout.flush()
    for note in notes:
        eprint(note)


def check(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH", help="Macro files or folders.")],
    update: Annotated[bool, typer.Option("--update", help="Write the actual replies into the transcripts.")] = False,
) -> None:
    """Report mistakes as file:line:column: message, and play the transcripts beside the files. Exits with 1 if any."""
    from veneer_adapters.cli.transcripts import SUFFIX, check_transcript, transcripts_beside
    from veneer_macros.registry import StandardRegistry

    paths = [
        each.with_name(each.name.partition(".")[0] + ".macros") if each.suffix == SUFFIX else each for each in paths
    ]
    files, transcripts = StandardRegistry(paths), transcripts_beside(paths)
    mistakes = files.refresh()
    playable = [] if mistakes else transcripts
    mistakes += files.lint()
    mistakes += [mistake for each in playable for mistake in check_transcript(each, paths, update)]
    counts = {"game": len(files.file_games), "definition": len(files.file_definitions), "transcript": len(transcripts)}
    checked = [counted(count, noun) for noun, count in counts.items() if count]
    if not (mistakes or checked):
        raise SetupError("There is no macro or table there. In a folder, only files whose names end in .macros count.")
    print("\n".join(mistakes) or f"No mistakes in {listed(checked, 'and')}.")
    raise typer.Exit(1 if mistakes else 0)
