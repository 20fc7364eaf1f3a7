"""Every routine statement, built once: building one costs as much as running it."""

from sqlalchemy import Executable, Table, bindparam, delete, insert, select, text, update

from veneer_macros.store.schema import entities, journal, notes, outbox, seen, sessions


def _upsert(table: Table) -> Executable:
    """As text, since both databases spell it alike and SQLAlchemy has a builder for each."""
    names, keys = table.c.keys(), table.primary_key.columns.keys()
    others = ", ".join(f"{name} = excluded.{name}" for name in names if name not in keys)
    return text(
        f"INSERT INTO {table.name} ({', '.join(names)}) VALUES (:{', :'.join(names)}) "
        f"ON CONFLICT ({', '.join(keys)}) DO UPDATE SET {others}"
    )


_of_kind = (entities.c.session == bindparam("session"), entities.c.kind == bindparam("kind"))
_one_entity = (*_of_kind, entities.c.key == bindparam("key"))
_one_letter = (outbox.c.session == bindparam("of_session"), outbox.c.serial == bindparam("of_serial"))
_one_note = (notes.c.network == bindparam("network"), notes.c.key == bindparam("key"))

READ_SESSIONS = select(sessions).where(sessions.c.id.in_(bindparam("ids", expanding=True))).order_by(sessions.c.id)
LIST_SESSIONS = select(sessions.c.id, sessions.c.last_number).order_by(sessions.c.id)
WRITE_SESSION = _upsert(sessions)

READ_ENTITY = select(entities.c.body).where(*_one_entity)
SCAN_ENTITIES = select(entities.c.key, entities.c.body).where(
    *_of_kind, entities.c.key >= bindparam("first"), entities.c.key <= bindparam("last")
)
WRITE_ENTITY = _upsert(entities)
DELETE_ENTITY = delete(entities).where(*_one_entity)

READ_ENTRIES = (
    select(journal.c.body)
    .where(
        journal.c.session == bindparam("session"), journal.c.number.between(bindparam("oldest"), bindparam("newest"))
    )
    .order_by(journal.c.number.desc())
)
WRITE_ENTRY = _upsert(journal)

READ_SEEN = select(seen).where(seen.c.id.in_(bindparam("ids", expanding=True)))
WRITE_SEEN = _upsert(seen)

READ_LETTERS = (
    select(outbox.c.session, outbox.c.serial, outbox.c.body, outbox.c.batch)
    .where(outbox.c.network == bindparam("network"))
    .order_by(outbox.c.session, outbox.c.serial)
)
WRITE_LETTER = insert(outbox)
FREEZE_LETTER = update(outbox).where(*_one_letter).values(batch=bindparam("new_batch"))
DELETE_LETTER = delete(outbox).where(*_one_letter)

READ_NOTE = select(notes.c.value).where(*_one_note)
WRITE_NOTE = _upsert(notes)
DELETE_NOTE = delete(notes).where(*_one_note)
