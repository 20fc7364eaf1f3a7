"""Records what is said in a room after `!log start`."""

import re

from veneer_macros import limits
from veneer_macros.engine.context import Request
from veneer_macros.messages import Chat, Deletion
from veneer_macros.model import chat_lines
from veneer_macros.model.entities import ChatLine, Recording
from veneer_macros.parser.chat import prose_in
from veneer_macros.text import fold, shorten

SHORTEST_CUT = 500  # of a line whose commands have used up the message's storage
_PILL = re.compile(r"@([^\s:@]{1,255}:[\w.:-]{0,254}\w)")


def record_chat(request: Request, prefix: str) -> bool:
    """Store a message's prose, or apply its edit or deletion. Returns whether anything was stored."""
    message, origin = request.message, request.message.origin
    if origin.private or origin.remote:
        return False
    wanted = message.recordable and request.directory.get(Recording, request.session.view.id)
    if (wanted and (message.sent or wanted.since) >= wanted.since) or message.target:
        return _record(request, prefix)
    return False


def _record(request: Request, prefix: str) -> bool:
    message, session, speaker = request.message, request.session, request.speaker

    def named(pill: re.Match[str]) -> str:
        members = message.origin.members(fold(pill[1]))
        return members[0].name if members else pill[0]

    longest = min(limits.CHARACTERS.maximum, max(request.budget.storage // 4, SHORTEST_CUT))
    text = _PILL.sub(named, shorten(prose_in(message.text, prefix), longest))
    if message.target:
        author = None if isinstance(message.content, Deletion) else speaker.person
        return chat_lines.amend(session, author, message.target, text)
    if text and not (message.expired and message.id and chat_lines.amend(session, speaker.person, message.id, text)):
        rolls, at = len(request.outcome.numbers), message.sent or request.now
        action = isinstance(message.content, Chat) and message.content.action
        after = session.last_number - rolls
        line = ChatLine(speaker.person, speaker.name, text, at, after, rolls, action, message.id or "")
        chat_lines.add(session, line)
    return bool(text)
