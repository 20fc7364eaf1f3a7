"""Adding, renaming and removing characters. The indexes of names and of players' characters change only here."""

from msgspec.structs import replace

from veneer_macros import limits
from veneer_macros.errors import Refusal
from veneer_macros.language.words import Words
from veneer_macros.replies import name, quote
from veneer_macros.session.entities import Character, Name, Player
from veneer_macros.table import people
from veneer_macros.table.table import Table
from veneer_macros.text import fold, one_line

KEYWORDS = frozenset({
    "vs", "versus", "against", "dc", "adv", "advantage", "dis", "disadv", "disadvantage", "easy", "medium", "hard",
    "with", "at", "in", "like", "off", "away", "back", "toward", "towards", "separate", "add", "remove", "turn", "end",
    "export", "all", "me", "bonus",
})  # fmt: skip


def read_new_name(table: Table, words: Words, example: str) -> str:
    """A name is quoted, or runs to the first comma or field."""
    if not words.more():
        raise Refusal("Give a name.", example=example)
    start, longest = words.at, words.run_length(len(words.tokens))
    length = next((length for length in range(1, longest) if _starts_field(table, words, start + length)), longest)
    words.at = start
    chosen = words.phrase(length)
    words.at += length
    return chosen


def _starts_field(table: Table, words: Words, place: int) -> bool:
    words.at = place
    found = table.game.fields.look(words)
    following = words.peek(found.length or 1)
    word = words.tokens[place]
    # Any word before a number is meant as a field, so a mistyped one is refused and not made part of the name.
    before_number = word.kind == "word" and following is not None and following.kind == "amount"
    return (found.exact and following is not None) or before_number or word.key == "like"


def free_name(table: Table, wanted: str, owner: str | None, renaming: str | None = None) -> str:
    chosen = one_line(wanted)
    key = fold(chosen)
    limits.NAME.check(len(chosen))
    if not any(letter.isalpha() for letter in chosen) or '"' in key or key.startswith("@"):
        raise Refusal("A name needs a letter, and cannot start with @ or hold double quotes.")
    if key in KEYWORDS or table.game.fields.names.get(tuple(key.split())):
        raise Refusal(quote(chosen), " is a word that commands use. Choose another name.")
    if (taken := people.character_called(table, chosen)) and taken.id != renaming:
        raise Refusal("There is already a character called ", name(taken.name), " here. Choose another name.")
    if any(contact.person != owner for contact in people.people_called(table, key)):
        raise Refusal(quote(chosen), " is another player's name here. Choose another name.")
    return chosen


def create(table: Table, wanted: str, owner: str | None) -> Character:
    chosen = free_name(table, wanted, owner)
    character = Character(table.session.new_id("character"), table.game.key, chosen, owner)
    if int(character.id) > limits.SHEETS_A_ROOM.most:
        limits.SHEETS_A_ROOM.check(len(table.session.scan(Name)) + 1)
    table.session.put(people.name_key(table, chosen), Name(character.id))
    save(table, character)
    _hand_to_owner(table, character)
    return character


def save(table: Table, character: Character) -> None:
    table.session.put(character.id, character)


def switch_to(table: Table, character: Character) -> None:
    assert character.owner is not None
    record = people.player(table, character.owner)
    table.session.put(people.player_key(table, character.owner), replace(record, active=character.id))


def rename(table: Table, character: Character, wanted: str) -> Character:
    renamed = replace(character, name=free_name(table, wanted, character.owner, character.id))
    table.session.delete(Name, people.name_key(table, character.name))
    table.session.put(people.name_key(table, renamed.name), Name(character.id))
    save(table, renamed)
    return renamed


def remove(table: Table, character: Character) -> None:
    _take_from_owner(table, character)
    table.session.delete(Name, people.name_key(table, character.name))
    table.session.delete(Character, character.id)


def _hand_to_owner(table: Table, character: Character) -> None:
    if character.owner is not None:
        record = people.player(table, character.owner)
        limits.SHEETS_A_PLAYER.check(len(record.characters) + 1)
        grown = Player((*record.characters, character.id), record.active or character.id)
        table.session.put(people.player_key(table, character.owner), grown)


def _take_from_owner(table: Table, character: Character) -> None:
    if character.owner is not None:
        record = people.player(table, character.owner)
        left = tuple(each for each in record.characters if each != character.id)
        active = record.active if record.active in left else left[-1] if left else None
        table.session.write(Player, people.player_key(table, character.owner), Player(left, active) if left else None)
