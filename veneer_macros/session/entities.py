"""The kinds of stored entity, one row each. They are never changed in place: `replace` one and put it back.

Tags and field names are the stored format. A new field needs a default; any other change needs a migration.
"""

from typing import ClassVar, TypeAlias

from msgspec import Struct

Value: TypeAlias = int | str
Facts: TypeAlias = dict[str, bool | int | float | str]


class Entity(Struct, frozen=True, omit_defaults=True, tag_field="kind", tag=str.lower):
    journaled: ClassVar[bool] = True  # bookkeeping is not: undo neither checks nor restores it


class Settings(Entity, frozen=True):
    """One a session."""

    game: str = ""  # empty for the default game
    prefix: str = "!"
    switches: dict[str, Value] = {}


class Character(Entity, frozen=True):
    """By id."""

    id: str
    game: str
    name: str
    owner: str | None  # a person; None for one that the GMs control
    sheet: dict[str, Value] = {}  # fields under the names that players type; one that is absent has its default
    ready: bool = False


class Name(Entity, frozen=True):
    """By game and folded name."""

    character: str


class Player(Entity, frozen=True):
    """By game and person."""

    characters: tuple[str, ...] = ()
    active: str | None = None


class Contact(Entity, frozen=True):
    """By person: what they were last called here, and where to reach them."""

    journaled = False
    person: str
    name: str
    network: str
    identity: str
    reachable: bool = True


class Nick(Entity, frozen=True):
    """By folded name: who last spoke under it."""

    journaled = False
    people: tuple[str, ...]


class Serial(Entity, frozen=True):
    """By what it numbers. An id is never given twice, even after an undo."""

    journaled = False
    last: int


AnyEntity: TypeAlias = Settings | Character | Name | Player | Contact | Nick | Serial
