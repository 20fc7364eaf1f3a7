"""Making, changing and showing characters."""

from collections.abc import Iterator

from msgspec.structs import replace

from veneer_macros.errors import Refusal
from veneer_macros.language.words import Words
from veneer_macros.replies import BREAK, Span, joined, name, spans
from veneer_macros.session.entities import Character, Contact, Facts, Name
from veneer_macros.table import people, rights, roster, sheets
from veneer_macros.table.command import command
from veneer_macros.table.table import Table

EXPORT_LINE_BYTES = 300  # leaves room for any server's prefix in an IRC line
CHARACTERS_LISTED = 100


@command(
    "new NAME [FIELD VALUE…]",
    "Makes a character and switches to it. Quote a name that could be misread.",
    "new Mira agility 3, stealth 2, caste outcast",
    'new "Old Ka\'el"',
)
def new(table: Table, words: Words) -> None:
    if not words.more():
        sample = table.typed(f"new {table.game.sample_sheet}")
        return table.say("Fill this in: ", sample, " (", table.typed("rules sheets"), " lists the fields)")
    character = roster.create(table, roster.read_new_name(table, words, "new Asha"), table.person)
    assignments = sheets.read_assignments(table, words)
    sheets.assign(table, character, assignments)
    roster.switch_to(table, character)
    table.results.append({"name": character.name})
    given = spans(": ", sheets.word_assignments(assignments)) if assignments else []
    return table.say("now playing ", name(character.name), given, ".")


@command(
    "set [@who] FIELD VALUE, …",
    "Changes a sheet: every field named, or none. A GM may also give bonus SKILL N, outside caps and budgets.",
    "set lore 2, armour medium",
    "set @bob bonus parry 1",
)
def set_fields(table: Table, words: Words) -> None:
    character = _whose_sheet(table, words)
    rights.require_control(table, character)
    assignments = sheets.read_assignments(table, words)
    if not assignments:
        raise Refusal("Say what to set.", example=f"set {table.game.sample_sheet.partition(' ')[2]}")
    sheets.assign(table, character, assignments)
    table.results.append({"name": character.name})
    table.say(name(character.name), "'s ", sheets.word_assignments(assignments, character), ".")


def _whose_sheet(table: Table, words: Words) -> Character:
    """A first word with a number after it is a field, even if someone goes by that name."""
    words.more()
    first, found = words.peek(), table.game.fields.look(words)
    value, after = words.peek(found.length or 1), words.peek((found.length or 1) + 1)
    is_field = found.exact or (value is not None and value.kind == "amount" and (found.values or after is None))
    if first and first.kind == "word" and (is_field or first.key == "bonus"):
        return people.actor(table)
    return people.take_character(table, words) or people.actor(table)


@command("ready [@who]", "Ends creation: from then on only a GM may set attributes and skills.", "ready")
def ready(table: Table, words: Words) -> None:
    character = people.named_or_own(table, words)
    rights.require_control(table, character)
    roster.save(table, replace(character, ready=True))
    table.say(name(character.name), " is ready. From now on only a GM may set attributes and skills.")


def character_facts(table: Table, character: Character) -> Facts:
    return table.game.facts(character, table.settings) | {"name": character.name}


@command(
    "sheet [export] [@who]",
    "Shows a sheet. With export, gives the commands that rebuild it.",
    "sheet",
    "sheet @bob",
    "sheet export",
    aliases=("stats",),
)
def sheet(table: Table, words: Words) -> None:
    export = words.keyword(("export",))
    if not export and words.tokens and words.tokens[-1].key == "export":
        export, words.tokens = "export", words.tokens[:-1]
    character = people.named_or_own(table, words)
    table.results.append(character_facts(table, character))
    if export:
        lines = [table.typed(line) for line in _rebuilding_commands(table, character)]
        table.say("To rebuild ", name(character.name), ":", BREAK, joined(lines, BREAK))
    else:
        table.say(_titled(table, character), ": ", table.game.describe(character, table.settings))


def _rebuilding_commands(table: Table, character: Character) -> Iterator[str]:
    own = {key: value for key, value in character.sheet.items() if not key.startswith(sheets.bonus_key(""))}
    bonuses = {key: value for key, value in character.sheet.items() if key not in own}
    # In the game's order, which has scores before the points that they allow.
    ordered = {field.key: own[field.key] for field in table.game.fields.values if field.key in own} | own
    yield from _packed(f'new "{character.name}"', "set", ordered)
    if bonuses:
        yield from _packed(f'set "{character.name}"', f'set "{character.name}"', bonuses)
    if character.ready:
        yield "ready"


def _packed(first: str, later: str, fields: dict[str, int | str]) -> Iterator[str]:
    line, separator = first, " "
    for key, value in fields.items():
        field = f"{key} {value}" if isinstance(value, int) or value.isalpha() else f'{key} "{value}"'
        if len(f"{line}, {field}".encode()) > EXPORT_LINE_BYTES:
            yield line
            line, separator = later, " "
        line, separator = line + separator + field, ", "
    yield line


def _titled(table: Table, character: Character) -> list[Span]:
    owner = table.session.get(Contact, character.owner or "")
    return spans(name(character.name), " (", name(owner.name) if owner else "NPC", ")")


@command("use NAME", "Switches to another of your characters.", "use Asha")
def use(table: Table, words: Words) -> None:
    character = people.require_character(table, words, "chars", by_name_first=True)
    words.finish()
    if character.owner != table.person:
        raise Refusal(name(character.name), " is not one of your characters.", example="chars")
    roster.switch_to(table, character)
    table.say("now playing ", name(character.name), ".")


@command("chars [@player|all]", "Lists a player's characters, or the whole room's.", "chars", "chars all")
def chars(table: Table, words: Words) -> None:
    if words.keyword(("all",)):
        ids = [entry.character for _, entry in sorted(table.session.scan(Name, people.name_key(table, "")).items())]
        shown = [_titled(table, people.character(table, each)) for each in ids[:CHARACTERS_LISTED]]
    else:
        record = people.player(table, people.require_person(table, words).person if words.more() else table.person)
        ids = list(record.characters)
        shown = [
            spans(name(people.character(table, each).name), " (playing)" if each == record.active else "")
            for each in ids
        ]
    words.finish()
    if not ids:
        return table.say("No characters yet. ", table.typed("new"), " makes one.")
    more = f", and {len(ids) - len(shown):,} more" if len(ids) > len(shown) else ""
    return table.say("Characters: ", joined(shown), more, ".")


@command("rename [@who] NAME", "Renames your character.", "rename Asha the Bold")
def rename(table: Table, words: Words) -> None:
    first = words.peek()
    character = people.require_character(table, words) if first and first.kind == "mention" else people.actor(table)
    rights.require_control(table, character)
    if not words.more():
        raise Refusal("Give the new name.", example="rename Asha the Bold")
    renamed = roster.rename(table, character, words.rest())
    table.say(name(character.name), " is now called ", name(renamed.name), ".")


@command("retire NAME", "Puts a character away and frees its name.", "retire Asha")
def retire(table: Table, words: Words) -> None:
    character = people.require_character(table, words, "retire NAME", by_name_first=True)
    words.finish()
    rights.require_control(table, character)
    roster.remove(table, character)
    playing = people.active_character(table, table.person) if character.owner == table.person else None
    table.say(name(character.name), " retires.", spans(" You are playing ", name(playing.name), ".") if playing else [])


COMMANDS = (new, set_fields, ready, sheet, use, chars, rename, retire)
