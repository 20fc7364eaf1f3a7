"""Erases a person: their sheets, macros, chat lines and rolls, and their names and ids wherever Veneer wrote them."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import islice
from secrets import token_hex
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy import delete, select

from veneer_macros.admin.rooms import OPERATOR
from veneer_macros.commands.retiring import remove_for_good
from veneer_macros.engine import dispatch
from veneer_macros.engine.context import Context, Environment
from veneer_macros.errors import SetupError
from veneer_macros.jobs import queue
from veneer_macros.messages import Chat, Message, Origin, bare_id
from veneer_macros.model import chat_lines, directory, entities
from veneer_macros.model.draft import Draft
from veneer_macros.model.entities import Character, Contact, GameMasters, Ignored, Offer, Offers, StoredDefinition
from veneer_macros.model.journal import Change, Entry
from veneer_macros.model.keys import CodeKey, DefinitionKey, GameKey, HoldingKey
from veneer_macros.replies import name, spans
from veneer_macros.store import codec, schema, statements
from veneer_macros.store.store import Store
from veneer_macros.store.transaction import Transaction
from veneer_macros.story.source import ENTRIES_A_PAGE, Stretch
from veneer_macros.text import fold, listed

NOBODY = "erased:"


class Person(Struct):
    identities: frozenset[str]
    names: dict[str, set[str]]  # by session: what they were last called there


def find_person(store: Store, typed: str) -> Person:
    """Find a person by identity, Matrix id, or a name that only one person has."""
    columns = schema.entities.c
    with store.transaction(writing=False) as transaction:
        directory_draft = Draft(transaction.open_unlocked(directory.DIRECTORY))
        rows = store.stream(select(columns.session, columns.body).where(columns.kind == codec.kind_name(Contact)))
        contacts = [(session, msgspec.json.decode(body, type=Contact)) for session, body in rows]
        exact = [each.identity for _, each in contacts if each.identity in (typed, f"matrix:{typed}")]
        called = exact or [each.identity for _, each in contacts if fold(each.name) == fold(typed)]
        people = {directory.identities_of(directory_draft, each) for each in called}
    if len(people) != 1:
        ids = listed(sorted(each[0] for each in people))
        raise SetupError(f"{typed} could be {ids}. Give one of those." if people else f"No player is called {typed}.")
    person = Person(frozenset(people.pop()), {})
    for session, contact in contacts:
        if contact.identity in person.identities:
            person.names.setdefault(session, set()).add(contact.name)
    return person


def erase(store: Store, environment: Environment, person: Person) -> None:
    """Erase a person. A running bot sees the mark, and builds its networks anew from the notes and the outbox."""
    with store.transaction() as transaction:
        store.mark_erasure(transaction)
        transaction.open_sessions([directory.DIRECTORY, *person.names])
        directory_draft = Draft(transaction.sessions[directory.DIRECTORY])
        for session, names in person.names.items():
            if directory.own_room(session).room in person.identities:
                _drop_private_chat(store, transaction, session)
                continue
            draft = Draft(transaction.sessions[session])
            message = Message(Origin(*directory.own_room(session)), OPERATOR, Chat("erased a player"))
            dispatch.perform(environment, draft, directory_draft, message, partial(_remove, person.identities))
            transaction.sessions[session].accept(draft)
            _scrub_journal(transaction, session, person.identities, names)
        _forget_links(directory_draft, person.identities)
        transaction.sessions[directory.DIRECTORY].accept(directory_draft)
        queue.drop_mentioning(transaction, person.identities)
        _scrub_notes(store, transaction, person.identities)
        _drop_outbound(transaction, person)
    store.database.compact(store.connection)


def _drop_private_chat(store: Store, transaction: Transaction, session: str) -> None:
    for table in (schema.entities, schema.journal, schema.outbox):
        store.connection.execute(delete(table).where(table.c.session == session))
    transaction.drop_session(session)


def _drop_outbound(transaction: Transaction, person: Person) -> None:
    """Delete the undelivered replies that are for a person, or that name them."""
    for (body,) in transaction.sql.rows(statements.LIST_OUTBOUND):
        reply = codec.read_outbound(body)
        named = any(name(each) in reply.spans for each in person.names.get(reply.session, ()))
        if named or person.identities & {reply.recipient, reply.asker, reply.room, *reply.pings}:
            transaction.delete_outbound([reply])


def _remove(identities: frozenset[str], ctx: Context) -> None:
    session = ctx.session
    for character in session.scan(Character).values():
        if character.owner in identities and not character.master:
            remove_for_good(ctx.child(game=character.game), character.id)
    for identity in identities:
        session.delete(Contact, identity)
        session.delete(Ignored, identity)
        for key in session.scan(StoredDefinition, DefinitionKey.join(identity)):
            session.delete(StoredDefinition, key)
    for key, brought in session.scan(entities.Brought).items():
        if identities & {brought.by, DefinitionKey.parse(key).holder}:
            session.delete(entities.Brought, key)
    chat_lines.erase(session, identities)
    for key, nick in session.scan(entities.Nick).items():
        others = tuple(each for each in nick.identities if each not in identities)
        session.write(entities.Nick, key, entities.Nick(others) if others else None)
    for key, offers in session.scan(Offers).items():
        session.put(key, Offers(tuple(each for each in offers.pending if not _people_in_offer(each) & identities)))
    if staff := session.get(GameMasters):
        session.put("", GameMasters(tuple(each for each in staff.gms if each not in identities)))
    ctx.entry.restrict_undo("no")
    ctx.say("erased a player's data.")


def _people_in_offer(offer: Offer) -> set[str | None]:
    return {offer.by, *offer.waiting, *offer.owners.values()}


def _people_in(change: Change) -> Iterator[str | None]:
    """The people that a changed entity names, in its key or its fields."""
    for entity in (change.before, change.after):
        match entity:
            case Character():
                yield entity.owner
            case entities.Player():
                yield GameKey.parse(change.key).name
            case StoredDefinition():
                yield DefinitionKey.parse(change.key).holder
            case Ignored():
                yield change.key
            case GameMasters():
                yield from entity.gms
            case Offers():
                yield from (person for offer in entity.pending for person in _people_in_offer(offer))


def _scrub_journal(transaction: Transaction, session: str, identities: frozenset[str], names: set[str]) -> None:
    opened = transaction.sessions[session]
    entries, theirs, sheets = Stretch(Draft(opened), 1, opened.last_number), set(), set[str]()
    for entry in entries:
        if entry.author in identities:
            names = names | {entry.author_name}
            theirs.add(entry.number)
        sheets.update(_sheets_of(identities, entry))
    words = {*names, *(bare_id(each) for each in identities)}
    longest_first = map(re.escape, sorted(words, key=len, reverse=True))
    naming = re.compile(rf"(?<!\w)(?:{'|'.join(longest_first)})(?!\w)", re.IGNORECASE)
    changed = (
        scrubbed
        for entry in entries
        if (scrubbed := _scrubbed(_without_holdings(entry, sheets), identities, naming, theirs)) != entry
    )
    while chunk := list(islice(changed, ENTRIES_A_PAGE)):
        transaction.sql.write(statements.WRITE_ENTRY, [(session, each.number, codec.written(each)) for each in chunk])
        opened.journaled |= {each.number: each for each in chunk if each.number in opened.journaled}  # written later


def _sheets_of(identities: frozenset[str], entry: Entry) -> Iterator[str]:
    return (each.key for each in entry.changes if each.kind is Character and identities.intersection(_people_in(each)))


def _without_holdings(entry: Entry, sheets: set[str]) -> Entry:
    """An entry without the notes and items of these characters, which what was typed and answered would repeat."""
    kept = [
        each
        for each in entry.changes
        if each.kind is not entities.Holding or HoldingKey.parse(each.key).bearer not in sheets
    ]
    if len(kept) == len(entry.changes):
        return entry
    reply = [(style, "(erased)" if style == "quote" else text) for style, text in entry.reply]
    return replace(entry, text="(erased)", reply=reply, changes=kept, undoable="no")


def _scrubbed(entry: Entry, identities: frozenset[str], naming: re.Pattern[str], theirs: set[int]) -> Entry:
    """An entry with a person taken out. It keeps its number, so that the numbers in old replies stay true."""
    changes = [each for each in entry.changes if identities.isdisjoint(_people_in(each))]
    quoted = {entry.undoes, *(int(text[1:]) for style, text in entry.reply if style == "number")}
    if entry.author in identities or quoted & theirs:  # as a reveal and an undo quote one
        reply = spans(("number", f"#{entry.number}"), " ", "(erased)")
        outline = [each for each in changes if each.kind in (entities.Scene, entities.Turn, Character)]
        blank = Entry(entry.number, entry.at, NOBODY, "(erased)", reply=reply, changes=outline, undoable="no")
        return replace(blank, undoes=entry.undoes, undone=entry.undone)

    def person(identity: str) -> str:
        return NOBODY if identity in identities else identity

    unnamed = partial(naming.sub, "(erased)")
    return replace(
        entry,
        text=unnamed(entry.text),
        reply=[(style, unnamed(text) if style in ("name", "quote") else text) for style, text in entry.reply],
        spoken=tuple(replace(each, words=unnamed(each.words)) for each in entry.spoken),
        changes=changes,
        undoable=entry.undoable if changes == entry.changes else "no",
        thrown_for={place: person(each) for place, each in entry.thrown_for.items()},
        aimed_at=[each and person(each) for each in entry.aimed_at],
        audience=entry.audience and [person(each) for each in entry.audience],
        undo_wanted_by=[person(each) for each in entry.undo_wanted_by],
    )


def _forget_links(directory_draft: Draft, identities: frozenset[str]) -> None:
    for identity in identities:
        directory_draft.delete(entities.LinkedIdentities, identity)
    for digest, code in directory_draft.scan(entities.OneTimeCode).items():
        if code.identity in identities:
            directory_draft.delete(entities.OneTimeCode, digest)
    for key in directory_draft.scan(entities.LatestCode):
        if CodeKey.parse(key).identity in identities:
            directory_draft.delete(entities.LatestCode, key)


def _scrub_notes(store: Store, transaction: Transaction, identities: frozenset[str]) -> None:
    """Take a person out of the networks' JSON notes, where they appear as an identity or the end of one."""
    traces = {*identities, *(found[0] for each in identities if (found := re.search(r"[^:]*@.*", each)))}

    def mentions(value: object) -> bool:
        if isinstance(value, dict | list):
            return any(map(mentions, [*value, *value.values()] if isinstance(value, dict) else value))
        return isinstance(value, str) and any(f":{value}".endswith((f":{each}", f"/{each}")) for each in traces)

    def scrubbed(value: Any) -> Any:
        if isinstance(value, list):
            return [each for each in value if not mentions(each)]
        if isinstance(value, dict):  # an item stays in its place, since an adapter may count them
            return dict(
                (NOBODY + token_hex(8),) * 2 if isinstance(each, str) and {key, each} & traces else (key, each)
                for key, each in value.items()
                if isinstance(each, str) or not mentions(each)
            )
        return value

    for note in store.connection.execute(select(schema.notes)).mappings().all():
        if any(each in note["value"] for each in traces):
            value = msgspec.json.encode(scrubbed(msgspec.json.decode(note["value"]))).decode()
            transaction.sql.write(statements.WRITE_NOTE, [(note["network"], note["key"], value)])
