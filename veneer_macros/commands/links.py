"""Joining identities and rooms by one-time codes, and acting in a room from a private chat."""

import secrets
from hashlib import sha256

from veneer_macros import limits
from veneer_macros.errors import Refusal
from veneer_macros.language.words import Words
from veneer_macros.replies import Piece, Span, spans
from veneer_macros.session import directory
from veneer_macros.session.entities import Address, Character, Code, CodeKind, Issued, Script
from veneer_macros.table import rights
from veneer_macros.table.command import command
from veneer_macros.table.table import Table

LINK_CODE_SECONDS = 900
_LETTERS = "ABCDEFGHJKMNPQRSTVWXYZ23456789"  # none that is easily taken for another
_LENGTH = 12


def _here(table: Table) -> Address:
    return Address(table.message.network, table.message.room)


def _digest(typed: str) -> str:
    return sha256("".join(filter(str.isalnum, typed.upper())).encode()).hexdigest()


def _issue(table: Table, kind: CodeKind, typed_after: str) -> Span:
    """A new code ends the last of its kind. Only a digest is kept."""
    book, identity = table.sitting.directory, table.message.sender.identity
    secret = "".join(secrets.choice(_LETTERS) for _ in range(_LENGTH))
    if earlier := book.get(Issued, f"{kind} {identity}"):
        book.delete(Code, earlier.digest)
    lapses = None if kind == "claim" else table.sitting.now + LINK_CODE_SECONDS
    book.put(_digest(secret), Code(kind, identity, _here(table), lapses))
    book.put(f"{kind} {identity}", Issued(_digest(secret)))
    return table.typed(f"{typed_after} {secret}")


def _redeem(table: Table, words: Words) -> Code:
    """A code is spent by being typed, even if the link is then refused: others may have seen it."""
    book, digest = table.sitting.directory, _digest(words.rest())
    table.entry.text = table.settings.prefix + words.call.name
    code = book.get(Code, digest)
    book.delete(Code, digest)
    if code is None or (code.lapses is not None and code.lapses < table.sitting.now):
        raise Refusal("That code is wrong, used or too old. Ask for a new one where it came from.")
    return code


def _tell_privately(table: Table, *pieces: Piece) -> None:
    table.whisper(*pieces)
    if not table.message.private:
        table.say("I have sent you a code in private.")


def offer_claim_code(table: Table) -> None:
    """Once, when a guest first has something to lose."""
    sender = table.message.sender
    if sender.guest and not table.sitting.directory.get(Issued, f"claim {sender.identity}"):
        table.whisper(_claim_advice(table))


def _claim_advice(table: Table) -> list[Span]:
    return spans(
        "You are not logged in, so I know you only by your nick and address. If those change, get your characters "
        "back with ",
        _issue(table, "claim", "claim"),
        " (it works once; keep it to yourself).",
    )


@command(
    "link [room] [CODE]",
    "Makes your IRC and Matrix selves one player. With room, a GM lets another room share this one's game.",
    "link",
    "link room",
    typed_only=True,
)
def link(table: Table, words: Words) -> None:
    rights.require_own_identity(table)
    of_rooms = words.keyword(("room",))
    if words.more():
        code = _redeem(table, words)
        return _join_rooms(table, code) if code.purpose == "room" else _join_people(table, code)
    if of_rooms:
        rights.require_gm(table, "link rooms")
        line = _issue(table, "room", "link room")
        return _tell_privately(
            table, "Within 15 minutes, a GM of the other room, which must be empty, says there: ", line
        )
    line = _issue(table, "person", "link")
    return _tell_privately(
        table, "Within 15 minutes, say this as your other self: ", line, " (whoever says it becomes you)."
    )


@command(
    "claim [CODE]",
    "Takes back the characters of a guest whose address changed. Alone, gives a new code.",
    "claim",
    typed_only=True,
)
def claim(table: Table, words: Words) -> None:
    rights.require_own_identity(table)
    if not words.more():
        return _tell_privately(
            table,
            _claim_advice(table)
            if table.message.sender.guest
            else spans("If you lose this account, use ", _issue(table, "claim", "claim")),
        )
    code = _redeem(table, words)
    if code.purpose == "room":
        raise Refusal("That code was for linking rooms, and is now spent.")
    _join_people(table, code)
    return offer_claim_code(table)


def _join_people(table: Table, code: Code) -> None:
    book, identity = table.sitting.directory, table.message.sender.identity
    theirs, mine = directory.identities_of(book, code.identity), directory.identities_of(book, identity)
    book.delete(Issued, f"{code.purpose} {code.identity}")
    if identity in theirs:
        raise Refusal("That code is already yours, and is now spent. It is for your other self to say.")
    limits.IDENTITIES.check(len(theirs) + len(mine))
    directory.set_kin(book, theirs + mine)
    table.entry.undoable = "no"
    table.say(
        "You are now one player with your other self, with the same characters. ", table.typed("unlink"), " parts you."
    )


def _join_rooms(table: Table, code: Code) -> None:
    rights.require_gm(table, "link rooms")
    book, here = table.sitting.directory, _here(table)
    if len(directory.rooms_of(book, *here)) > 1 or here in directory.rooms_of(book, *code.room):
        raise Refusal("This room is already linked, or the code is its own. The code is now spent.")
    if any((table.session.scan(Character), table.session.scan(Script))):
        raise Refusal(
            "Only an empty room can join another's game, and this one has sheets or macros. The code is now spent."
        )
    limits.LINKED_ROOMS.check(len(directory.rooms_of(book, *code.room)) + 1)
    stopped = " Recording has stopped." if directory.recording_of(book, *here) else ""
    directory.join_rooms(book, code.room, here)
    table.entry.undoable = "no"
    recorded = " That game is being recorded, so everything said here is now kept too."
    table.say(
        "The rooms are linked: they now share one game, and both see every roll.",
        recorded if directory.recording_of(book, *here) else stopped,
    )


@command(
    "unlink [room]",
    "Parts you from your other selves. With room, a GM ends the sharing of this game.",
    "unlink",
    typed_only=True,
)
def unlink(table: Table, words: Words) -> None:
    book, identity = table.sitting.directory, table.message.sender.identity
    of_rooms = words.keyword(("room",))
    words.finish()
    others = tuple(each for each in directory.identities_of(book, identity) if each != identity)
    if others and not of_rooms:
        directory.set_kin(book, others)
        directory.set_kin(book, (identity,))
        table.say("You are no longer linked. In each room, the characters stay with the self that played there first.")
    elif len(directory.rooms_of(book, *_here(table))) > 1:
        rights.require_gm(table, "unlink rooms")
        table.sitting.outcome.parted = directory.rooms_of(book, *_here(table))
        directory.part_rooms(book, _here(table))
        table.say("The rooms are no longer linked. The game stays with the room that it began in.")
    else:
        raise Refusal("This room is not linked." if of_rooms else "You are not linked, and nor is this room.")
    table.entry.undoable = "no"


@command(
    "in ROOM COMMAND",
    "From a private chat with me: prepares sheets and macros for a room. A GM may do anything.",
    typed_only=True,
)
def in_room(table: Table, words: Words) -> None:
    """The service has already sent a well-formed one to its room, so this only explains."""
    if not table.message.private:
        raise Refusal("That is for a private chat with me. Here, just type the command.")
    name = words.call.rest.partition(" ")[0]
    if len(table.message.seats(name)) > 1:
        raise Refusal("Several of your rooms have that name. Give its address or id.")
    raise Refusal("Name a room that we are both in, and a command.", example="in #tavern new Asha")


COMMANDS = (link, unlink, claim, in_room)
