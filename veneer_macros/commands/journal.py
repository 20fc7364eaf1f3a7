"""Reading the journal."""

from veneer_macros.dice.wording import BRIEF, FULL, word_throws
from veneer_macros.errors import Refusal
from veneer_macros.language.words import Words
from veneer_macros.replies import BREAK, quote, spans
from veneer_macros.session.journal import Entry
from veneer_macros.table.command import command
from veneer_macros.table.table import Table
from veneer_macros.text import shorten

RECENT = 200


def read_entry(table: Table, words: Words) -> Entry | None:
    """The entry whose number is given, as 7 or #7; None if no number is."""
    typed = words.rest().removeprefix("#").strip()
    if not typed:
        return None
    if not (typed.isdecimal() and len(typed) < 16):
        raise Refusal(quote(typed, 40), " is not a number that starts a reply.", example=f"{words.call.name} 7")
    if entry := table.session.entry(int(typed)):
        return entry
    raise Refusal(f"There is no #{typed} in this room.")


@command("why [NUMBER]", "Shows a roll in full, with the rules that decided it.", "why", "why 1")
def why(table: Table, words: Words) -> None:
    entry = read_entry(table, words) or next((each for each in table.session.journal(RECENT) if each.throws), None)
    if entry is None:
        return table.say("There is no roll to explain.")
    reasons = list(dict.fromkeys(entry.reasons))
    if sum(len(faces) for _, faces in entry.throws) > BRIEF // 3:
        reasons.append(f"The dice as drawn: {word_throws(entry.throws, FULL)}")
    explanation = f" {shorten('. '.join(reasons), 2000)}." if reasons else ""
    return table.say("About ", entry.reply, BREAK, spans("Typed ", quote(entry.text), ".", explanation))


COMMANDS = (why,)
