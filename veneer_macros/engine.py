"""The engine is pure: a session's draft, a message, dice and the time go in; writes, results and replies come out."""

import re
from collections.abc import Iterator
from functools import partial

from veneer_macros import limits
from veneer_macros.dice.faces import Faces
from veneer_macros.language.calls import parse_call
from veneer_macros.messages import PREFIX_SYMBOLS, Message
from veneer_macros.session.draft import Draft
from veneer_macros.table import people, rights
from veneer_macros.table.outcome import Outcome
from veneer_macros.table.table import Catalogue, Sitting, Table
from veneer_macros.text import clean

_A_LINE_STARTS_WITH_A_SYMBOL = re.compile(rf"^ *[{re.escape(PREFIX_SYMBOLS)}]{{1,3}}[^\W\d_]", re.MULTILINE)


def might_be_for_the_bot(text: str) -> bool:
    """False for ordinary chat, whatever the room's prefix."""
    return _A_LINE_STARTS_WITH_A_SYMBOL.search(clean(text)) is not None


def respond(session: Draft, message: Message, catalogue: Catalogue, faces: Faces, now: float) -> Outcome | None:
    """None is silence."""
    sitting = Sitting(session, message, people.contact_of(message.sender, message), catalogue, faces, now, Outcome())
    start = session.mark()
    people.remember(session, sitting.speaker)
    table = Table(sitting)
    commands = [] if message.action else list(_commands(clean(message.text), table.settings.prefix))
    sitting.commands = len(commands)
    for place, text in enumerate(() if rights.is_ignored(table) else commands):
        if place:
            table = Table(sitting)
        _play(table, text)
        if table.failed:
            break  # later lines may count on this one, as a sheet's fields count on its `!new`
    if not (sitting.outcome.replies or sitting.outcome.odds):
        session.roll_back(start)
        return None
    return sitting.outcome


def _play(table: Table, text: str) -> None:
    """Answer one command, unless it is meant for another bot."""
    call = parse_call(text[len(table.settings.prefix) : limits.CHARACTERS.most])
    if call is None:
        return
    catalogue = table.sitting.catalogue
    command = catalogue.find(table, call.name)
    if command is None:
        if suggestion := catalogue.unknown(table, call.name):
            table.refuse(suggestion)
    elif len(text) > limits.CHARACTERS.most:
        table.refuse(limits.CHARACTERS.refusal())
    elif table.sitting.commands > limits.COMMANDS.most:
        table.refuse(limits.COMMANDS.refusal())
    else:
        table.play(text, partial(table.run, call, None, command))


def _commands(text: str, prefix: str) -> Iterator[str]:
    """Each line that starts with the prefix, and the lines after it for as long as its braces are open."""
    lines = iter(text.split("\n"))
    for line in lines:
        if (line := line.strip()).startswith(prefix):
            gathered, open_braces = [line], line.count("{") - line.count("}")
            if open_braces > 0 and not ((call := parse_call(line[len(prefix) :])) and "{" in call.rest):
                open_braces = 0  # it is in the note
            while open_braces > 0 and (more := next(lines, None)) is not None:
                gathered.append(more)
                open_braces += more.count("{") - more.count("}")
            yield "\n".join(gathered)
