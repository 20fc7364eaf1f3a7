"""The directory: which identities are one person, and which rooms share a session. Linking rewrites no game.

It is stored as a session of its own, which every transaction opens.
"""

import re

from veneer_macros.messages import LOCAL, Message
from veneer_macros.session.draft import Draft
from veneer_macros.session.entities import Address, Kin, Recording, RoomLink, Rooms

DIRECTORY = "directory"


def own_session(network: str, room: str) -> str:
    return f"{network} {room}"


def own_room(session: str) -> Address:
    return Address(*session.split(" ", 1))


def is_private(session: str) -> bool:
    """A private chat's session goes by its person's identity, which no room's name looks like."""
    network, room = own_room(session)
    return network != LOCAL and re.match(r"\w+:", room) is not None


def session_for(directory: Draft, message: Message) -> str:
    if message.private:
        return own_session(message.network, message.sender.identity)
    return session_of(directory, message.network, message.room)


def session_of(directory: Draft, network: str, room: str) -> str:
    own = own_session(network, room)
    link = directory.get(RoomLink, own)
    return link.session if link else own


def rooms_of(directory: Draft, network: str, room: str) -> tuple[Address, ...]:
    """Every room that shares this one's session, with the host, whose game it is, first."""
    rooms = directory.get(Rooms, session_of(directory, network, room))
    return rooms.addresses if rooms else (Address(network, room),)


def join_rooms(directory: Draft, host: Address, guest: Address) -> None:
    session = session_of(directory, *host)
    directory.put(session, Rooms((*rooms_of(directory, *host), guest)))
    directory.put(own_session(*guest), RoomLink(session))
    directory.delete(Recording, own_session(*guest))  # or it would resume unannounced after an unlink


def part_rooms(directory: Draft, leaving: Address) -> None:
    """The game stays with the host, so when the host unlinks it is the others that go."""
    session, rooms = session_of(directory, *leaving), rooms_of(directory, *leaving)
    gone = rooms[1:] if leaving == rooms[0] else (leaving,)
    directory.put(session, Rooms(tuple(each for each in rooms if each not in gone)))
    for each in gone:
        directory.delete(RoomLink, own_session(*each))


def move_room(directory: Draft, old: Address, new: Address) -> None:
    session = session_of(directory, *old)
    directory.put(session, Rooms(tuple(new if each == old else each for each in rooms_of(directory, *old))))
    directory.put(own_session(*new), RoomLink(session))


def recording_of(directory: Draft, network: str, room: str) -> Recording | None:
    return directory.get(Recording, session_of(directory, network, room))


def recorded_rooms(directory: Draft) -> frozenset[Address]:
    return frozenset(room for session in directory.scan(Recording) for room in rooms_of(directory, *own_room(session)))


def identities_of(directory: Draft, identity: str) -> tuple[str, ...]:
    kin = directory.get(Kin, identity)
    return kin.identities if kin else (identity,)


def set_kin(directory: Draft, identities: tuple[str, ...]) -> None:
    for identity in identities:
        directory.write(Kin, identity, Kin(identities) if identities[1:] else None)
