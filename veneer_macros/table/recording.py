"""Keeping what is said in a room after `!log start`."""

import re

from veneer_macros import limits
from veneer_macros.session import prose
from veneer_macros.session.entities import Prose
from veneer_macros.table.table import Sitting
from veneer_macros.text import fold, shorten

_PILL = re.compile(r"@([^\s:@]{1,255}:[\w.:-]{0,254}\w)")


def story_text(lines: list[str], prefix: str) -> str:
    """Commands are no part of the story, whichever bot they are for; some hold codes."""
    command = re.compile(rf"{re.escape(prefix)}[^\W\d_]")
    return "\n".join(line for line in lines if not command.match(line)).strip()


def keep_prose(sitting: Sitting, lines: list[str], prefix: str) -> bool:
    """Says whether anything was kept."""
    message, session, speaker = sitting.message, sitting.session, sitting.speaker

    def named(pill: re.Match[str]) -> str:
        members = message.roster(fold(pill[1]))
        return members[0].name if members else pill[0]

    text = _PILL.sub(named, shorten(story_text(lines, prefix), limits.CHARACTERS.most))
    if message.edits:
        return prose.amend(session, None if message.deletes else speaker.person, message.edits, text)
    if text:
        rolls, at = len(sitting.outcome.numbers), message.sent or sitting.now
        after = session.last_number - rolls
        prose.add(
            session, Prose(speaker.person, speaker.name, text, at, after, rolls, message.action, message.id or "")
        )
    return bool(text)
