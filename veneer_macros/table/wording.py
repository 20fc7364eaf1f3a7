"""A reply starts with its number and who typed, and joins what each command said into one line."""

from veneer_macros.replies import Span, name, spans
from veneer_macros.session.journal import Entry

Part = tuple[str, list[Span]]
"""The name of the character that acted, if one did, and what is said."""

PARTS_SHOWN = 24


def word_reply(entry: Entry, parts: list[Part]) -> list[Span]:
    if len(parts) > PARTS_SHOWN:
        skipped = ("", spans(f"… {len(parts) - PARTS_SHOWN:,} more …"))
        parts = [*parts[: PARTS_SHOWN - 2], skipped, *parts[-2:]]
    actor, first = parts[0]
    reply: list[Span] = [("number", f"#{entry.number}"), ("plain", " ")] if entry.number else []
    reply.append(name(entry.author_name))
    if actor:
        reply += (("plain", " as "), name(actor))
    reply.append(("plain", ": "))
    reply += first
    for by, part in parts[1:]:
        reply.append(("plain", " | "))
        if by and by != actor:
            actor = by
            reply += (name(by), ("plain", ": "))
        reply += part
    return reply
