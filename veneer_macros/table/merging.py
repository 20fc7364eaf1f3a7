"""When two identities that both played in a session are linked, the later one's belongings join the earlier one's."""

from msgspec.structs import replace

from veneer_macros.session.directory import identities_of
from veneer_macros.session.draft import Draft
from veneer_macros.session.entities import Character, Contact, Ignored, Player, Script, Staff
from veneer_macros.table.table import Sitting


def merge_linked(sitting: Sitting) -> None:
    session, person = sitting.session, sitting.speaker.person
    for identity in identities_of(sitting.directory, sitting.speaker.identity):
        contact = session.get(Contact, identity)
        if contact and contact.person != person:
            if identity != person:
                _hand_over(session, identity, person, list(sitting.catalogue.games))
            session.put(identity, replace(contact, person=person))


def _hand_over(session: Draft, old: str, new: str, games: list[str]) -> None:
    for game in games:
        if record := session.get(Player, f"{game}/{old}"):
            kept = session.get(Player, f"{game}/{new}") or Player()
            session.put(f"{game}/{new}", Player(kept.characters + record.characters, kept.active or record.active))
            session.delete(Player, f"{game}/{old}")
    for key, character in session.scan(Character).items():
        if character.owner == old:
            session.put(key, replace(character, owner=new))
    for key, script in session.scan(Script, f"{old}\t").items():
        moved = new + key.removeprefix(old)
        if session.get(Script, moved) is None:  # a namesake stays where it is, for after an unlink
            session.put(moved, script)
            session.delete(Script, key)
    if (staff := session.get(Staff)) and old in staff.gms:
        session.put("", Staff(tuple(dict.fromkeys(new if each == old else each for each in staff.gms))))
    if session.get(Ignored, old):
        session.put(new, Ignored())
