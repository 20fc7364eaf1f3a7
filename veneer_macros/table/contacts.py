"""Who is who in a session.

A person's game is kept under one of their identities: of those that are linked, the one that this session met first.
"""

from typing import TYPE_CHECKING

from msgspec.structs import replace

from veneer_macros.messages import Member
from veneer_macros.session.directory import identities_of
from veneer_macros.session.draft import Draft
from veneer_macros.session.entities import Contact, Nick
from veneer_macros.text import fold

if TYPE_CHECKING:
    from veneer_macros.table.table import Sitting

NAMESAKES_KEPT = 8
ADDRESSES_WRITTEN_TO = 4


def person_of(session: Draft, directory: Draft, identity: str) -> str:
    identities = identities_of(directory, identity)
    if len(identities) == 1:
        return identity
    met = [contact for each in identities if (contact := session.get(Contact, each))]
    return min(met, key=lambda contact: contact.met).identity if met else identity


def contact_of(session: Draft, directory: Draft, member: Member, network: str) -> Contact:
    stored = session.get(Contact, member.identity)
    person = person_of(session, directory, member.identity)
    if stored and stored.person == person and stored.name == member.name and stored.reachable >= member.reachable:
        return stored
    return Contact(person, member.name, network, member.identity, member.reachable, stored.met if stored else 0)


def remember(session: Draft, contact: Contact) -> None:
    """Note someone's name and address, so that they can be named and reached while absent."""
    session.put(contact.identity, contact if contact.met else replace(contact, met=int(session.new_id("contact"))))
    key = fold(contact.name)
    others = [each for each in (session.get(Nick, key) or Nick(())).identities if each != contact.identity]
    session.put(key, Nick((contact.identity, *others)[:NAMESAKES_KEPT]))


def people_called(sitting: "Sitting", key: str) -> list[Contact]:
    """Those present under a folded name, or else those who last spoke here under it. One contact a person."""
    session, directory, message = sitting.session, sitting.directory, sitting.message
    if present := message.roster(key):
        found = [contact_of(session, directory, member, message.network) for member in present]
    elif nick := session.get(Nick, key):
        known = (session.get(Contact, identity) for identity in nick.identities)
        found = [
            replace(each, person=person_of(session, directory, each.identity))
            for each in known
            if each and fold(each.name) == key
        ]
    else:
        return []
    return found if len(found) == 1 else list({contact.person: contact for contact in found}.values())


def addresses_of(sitting: "Sitting", person: str) -> list[Contact]:
    """Where to write to someone: back to the speaker, and to others on each network where this session has met them."""
    if person == sitting.speaker.person:
        return [sitting.speaker]
    met = (sitting.session.get(Contact, each) for each in identities_of(sitting.directory, person))
    return [replace(each, person=person) for each in met if each][-ADDRESSES_WRITTEN_TO:]
