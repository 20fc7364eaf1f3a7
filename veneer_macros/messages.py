"""What adapters hand in and get back. Nothing here knows a network or a game."""

from collections.abc import Callable, Sequence

from msgspec import Struct

from veneer_macros.replies import Span

LOCAL = "local"
"""The network of the terminal and of log files, whose callers print replies themselves."""

PREFIX_SYMBOLS = "!?.$%&+~^;=,\\"


class Member(Struct, frozen=True):
    """Someone on a network. `identity` is unique across networks and cannot be had by taking a name."""

    identity: str
    name: str
    operator: bool = False
    reachable: bool = True  # false for a relayed name, which can get no private reply


Roster = Callable[[str], Sequence[Member]]
"""Who in the room now goes by a name or id, given as `text.fold` makes it and without a leading `@`.

The store's writer thread calls it, so it must be a quick look-up that changes nothing.
"""


def nobody(_name: str) -> Sequence[Member]:
    return ()


class Message(Struct):
    network: str
    room: str  # in the network's canonical form; for a private chat, whatever is the same each time
    sender: Member
    text: str  # with each mention pill written as `@id`
    id: str | None = None  # the network's own id, by which a message takes effect once
    edits: str | None = None  # the id of the message that this one corrects
    action: bool = False  # a /me line
    private: bool = False
    roster: Roster = nobody
    file: str = ""  # the name of an uploaded macro file, whose content is then `text`
    context: str = ""  # the adapter's own note, handed back on each letter that answers in this room


class Letter(Struct):
    """One reply in the outbox. It stays there until its adapter reports it delivered or expired."""

    session: str
    serial: int
    network: str
    room: str
    recipient: str | None  # an identity, for a private reply: it goes to that person or to nobody
    spans: list[Span]
    written: float
    pings: tuple[str, ...] = ()  # identities to notify
    context: str = ""
    batch: str | None = None  # the transaction id under which it was frozen for sending
