"""The kinds of stored entity, one row each. They are never changed in place: `replace` one and put it back.

Tags and field names are the stored format, which tests/store/test_stored_names.py pins. A new field needs a default,
and a renamed one keeps its stored name through `rename`. Any other change needs a migration.
"""

from typing import ClassVar, Literal, NamedTuple, TypeAlias

from msgspec import Struct

Value: TypeAlias = int | str
Marks: TypeAlias = dict[str, int]
"""A game's own notes, under names that it chooses."""
Facts: TypeAlias = dict[str, bool | int | float | str]


class Entity(Struct, frozen=True, omit_defaults=True, tag_field="kind"):
    journaled: ClassVar[bool] = True


class Bookkeeping(Entity, frozen=True):
    journaled = False  # so undo neither checks nor restores it


class Settings(Entity, frozen=True, tag="settings"):
    """A room's game, prefix and switches. One a session."""

    game: str = ""  # empty for the default game
    prefix: str = "!"
    switches: dict[str, Value] = {}


class Counter(Struct, frozen=True, omit_defaults=True, rename={"maximum": "most"}):
    value: int
    maximum: int | None  # None for no ceiling
    minimum: int = 0

    @property
    def typed(self) -> str:
        """The words that make it, after its name. They have no slash, which a spreadsheet would take for a date."""
        ceiling = " no max" if self.maximum is None else "" if self.value == self.maximum else f" of {self.maximum}"
        return f"{self.value}{ceiling}" + (f" min {self.minimum}" if self.minimum else "")


class Effect(Struct, frozen=True, omit_defaults=True):
    """A condition on its bearer's checks."""

    name: str
    bonus: int = 0
    advantage: bool = False
    disadvantage: bool = False
    rounds: int | None = None
    counting: bool = False  # it was on before the bearer acted in their present turn
    by_gm: bool = False
    against: str | None = None  # it touches only checks against this character
    source: str | None = None  # it ends when this character's next turn begins


class Combatant(Struct, frozen=True, omit_defaults=True, rename={"slot": "seat"}):
    """A character's place in an encounter."""

    encounter: str
    side: int
    slot: str  # the character on whose turn it acts
    out: bool = False
    afflicted: tuple[str, ...] = ()  # those who bear an effect until its next turn
    marks: Marks = {}


class Character(Entity, frozen=True, tag="character"):
    """A character with its sheet and state, by id."""

    id: str
    game: str
    name: str
    owner: str | None  # a person; None for one that the GMs control
    sheet: dict[str, Value] = {}  # fields under the names that players type; one that is absent has its default
    ready: bool = False
    counters: dict[str, Counter] = {}
    effects: tuple[Effect, ...] = ()
    master: str | None = None  # the character that it follows
    followers: tuple[str, ...] = ()
    away: bool = False
    fight: Combatant | None = None


class RoomSheet(Entity, frozen=True, tag="roomsheet"):
    """What the room itself has, under the same field names as a character. One a session."""

    counters: dict[str, Counter] = {}


class Holding(Entity, frozen=True, tag="holding"):
    """A note or an item, by bearer, sort and folded name."""

    name: str
    text: str = ""  # of a note
    count: int = 0  # of an item


class DealtCards(Entity, frozen=True, tag="dealt"):
    """What has left a deck since it was shuffled, by the deck's name. Cards go by text, since a deck may be edited."""

    cards: dict[str, int]  # how many of each


class CharacterName(Entity, frozen=True, tag="name"):
    """The id of the character that has a name, by game and folded name."""

    character: str


class Player(Entity, frozen=True, tag="player"):
    """A person's characters, by game and person."""

    characters: tuple[str, ...] = ()
    active: str | None = None


class Encounter(Entity, frozen=True, tag="encounter", rename={"slots": "seats"}):
    """Who is in a fight, by id. It is apart from `Turn` so that an action costs the same in a fight of any size."""

    id: str
    slots: tuple[str, ...]  # in turn order
    members: tuple[str, ...]


class Turn(Entity, frozen=True, tag="turn", rename={"slot": "seat", "revision": "beat"}):
    """Whose turn it is in a fight, by encounter id."""

    slot: str
    round: int
    began: float
    options: Marks = {}  # as the fight was set up
    marks: Marks = {}  # what has been spent this turn
    revision: int = 0  # grows with every change to the fight, so that those can only be undone newest first
    delayed: tuple[str, ...] = ()  # the slots that have delayed in this round


class Fights(Entity, frozen=True, tag="fights"):
    """The running encounters, by game."""

    encounters: tuple[str, ...]


class Lineup(Struct, frozen=True):
    """A fight as it was asked for."""

    sides: dict[str, int]  # by character, in the order named, with followers after their masters
    options: Marks = {}


class Offer(Struct, frozen=True, omit_defaults=True, rename={"expires": "lapses"}):
    """A challenge or a gift, until everyone that it is made to has accepted."""

    by: str
    waiting: tuple[str | None, ...]  # people; None stands for any GM
    expires: float
    owners: dict[str, str | None]  # of the characters concerned, when it was made
    lineup: Lineup | None = None  # None for a gift
    digests: dict[str, str] = {}  # of the characters that a challenge lists, as they were when it was made


class Offers(Entity, frozen=True, tag="offers"):
    """The offers that wait for an answer, by game."""

    pending: tuple[Offer, ...]


class Ask(Entity, frozen=True, tag="ask"):
    """The check that a GM has asked for, by game. It names characters and no people, so erasure has nothing to do."""

    check: str  # as it would follow `!check`
    began: float
    waiting: tuple[str, ...]  # characters
    answers: dict[str, Facts] = {}  # by character


class GameMasters(Entity, frozen=True, tag="staff"):
    """The named GMs. One a session."""

    gms: tuple[str, ...] = ()


class Ignored(Entity, frozen=True, tag="ignored"):
    """A mark that the bot ignores someone, by person."""


class Scene(Entity, frozen=True, tag="scene"):
    """The current scene. One a session."""

    title: str
    first_number: int


class Memo(Entity, frozen=True, tag="memo"):
    """Something that a game remembers between commands, under a key of its own."""

    marks: Marks


class StoredDefinition(Entity, frozen=True, tag="script"):
    """A macro or table, by holder, sort and name."""

    sources: dict[str, str]  # by game; under "" for any


class Contact(Bookkeeping, frozen=True, tag="contact"):
    """What someone was last called here and where to reach them, by identity."""

    person: str
    name: str
    network: str
    identity: str
    reachable: bool = True
    met: int = 0  # in the order in which the session met them
    room: str = ""  # where it did


class Nick(Bookkeeping, frozen=True, tag="nick"):
    """The identities that last spoke under a name, by folded name."""

    identities: tuple[str, ...]


class NameHeading(Bookkeeping, frozen=True, tag="heading"):
    """A row of the index of names. Its key, which `name_index` makes, says everything."""


class SheetUsed(Bookkeeping, frozen=True, tag="rolled"):
    """A mark that a roll has used a sheet, by character id."""


class Brought(Bookkeeping, frozen=True, tag="brought"):
    """The linked identity that a character, a definition or a GM's rights came from, by holder, kind and id or name."""

    by: str


class Serial(Bookkeeping, frozen=True, tag="serial"):
    """The last id given, by what it numbers. An id is never given twice, even after an undo."""

    last: int


class Reminders(Bookkeeping, frozen=True, tag="reminders"):
    """How far a session's reminders have got. One a session."""

    due: int = 0  # the time of the last note that was written for it
    through: float | None = None  # whatever began to wait by then has had its reminder


class ChatLine(Bookkeeping, frozen=True, tag="prose"):
    """Something said while the room was recording, by serial."""

    author: str  # a person
    name: str
    text: str
    at: float
    after: int  # the journal's last number before it
    rolls: int = 0  # how many entries it added
    action: bool = False
    message: str = ""  # the network's id, by which an edit finds it


class ChatRun(Bookkeeping, frozen=True, tag="chat"):
    """A log's chat lines in a row, by column, under the serial of the first. None has rolls or an id."""

    after: int  # the journal's last number before them
    authors: list[str]
    names: list[str]
    texts: str | list[str]  # a line each; earlier stores have the list
    times: list[float]
    actions: list[bool]


# The rest are kept in the directory.


class Address(NamedTuple):
    network: str
    room: str


class LinkedIdentities(Bookkeeping, frozen=True, tag="kin", rename={"claimed_by": "heirs"}):
    """All of one person's identities, by each of them."""

    identities: tuple[str, ...]
    claimed_by: dict[str, str] = {}  # each one that was given up, with the one that claimed it


class RoomLink(Bookkeeping, frozen=True, tag="roomlink"):
    """The session that a room uses in place of its own, by its own."""

    session: str
    moved: bool = False  # the room has a successor, and is no longer played in


class Rooms(Bookkeeping, frozen=True, tag="rooms"):
    """The rooms that share a session, by session."""

    addresses: tuple[Address, ...]


class Recording(Bookkeeping, frozen=True, tag="recording"):
    """A mark that chat lines are being kept, by session."""

    since: float = 0  # by the clock of `Message.sent`, since a network may hand over earlier chat again


CodeKind: TypeAlias = Literal["person", "room", "claim"]


class OneTimeCode(Bookkeeping, frozen=True, tag="code", rename={"expires": "lapses"}):
    """What a one-time code allows, by its digest."""

    purpose: CodeKind
    identity: str
    room: Address
    expires: float | None


class LatestCode(Bookkeeping, frozen=True, tag="issued"):
    """The digest of the latest code issued, by purpose and identity."""

    digest: str


AnyEntity: TypeAlias = (
    Settings | Character | CharacterName | Player | Encounter | Turn | Fights | Offers | GameMasters | Ignored | Scene
    | StoredDefinition | Memo | Contact | Nick | SheetUsed | Serial | ChatLine | LinkedIdentities | RoomLink | Rooms
    | Recording | OneTimeCode | LatestCode | Brought | RoomSheet | Holding | DealtCards
    | Ask | Reminders | NameHeading | ChatRun
)  # fmt: skip
