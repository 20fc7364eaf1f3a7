"""Making, changing and showing characters."""

import re
from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace

from veneer_macros import limits
from veneer_macros.commands import links
from veneer_macros.commands.counters import show_room_sheet
from veneer_macros.commands.rebuilding import EXPORT_LINE_BYTES, format_rebuilding
from veneer_macros.engine import permissions
from veneer_macros.engine.command import command
from veneer_macros.engine.context import Context
from veneer_macros.engine.execute import keep
from veneer_macros.engine.hints import with_real_names
from veneer_macros.errors import Refusal
from veneer_macros.model.entities import Character, Player
from veneer_macros.parser.args import Args
from veneer_macros.play import (
    characters,
    effects,
    encounters,
    field_phrases,
    holdings,
    lookup,
    name_reading,
    names,
    several,
    sheet_counters,
    sheets,
)
from veneer_macros.replies import Span, joined, name, spans
from veneer_macros.text import counted

CHARACTERS_LISTED = 100
WORK_KEPT = limits.WORK.maximum * 2 // 5


@command(
    "new NAME [FIELD VALUE…]",
    "Makes a character and switches to it. Quote a name that could be misread.",
    "new Mira agility 3, stealth 2, caste outcast",
    'new "Old Ka\'el"',
    elsewhere=("create", "newchar", "chargen"),
    prepares=True,
)
def new(ctx: Context, args: Args) -> None:
    if not args.more():
        sample = ctx.typed(with_real_names(ctx, f"new {ctx.game.sample_sheet}"))
        return ctx.say("Fill this in: ", sample, " (", ctx.typed("rules sheets"), " lists the fields)")
    character = characters.create(ctx, names.read_new_name(ctx, args, "new Asha"), ctx.person)
    assignments = sheets.read_assignments(ctx, args, character)
    characters.switch_to(ctx, character)
    remark = ctx.game.remark(ctx, character, sheets.assign(ctx, character, assignments))
    ctx.entry.results.append({"name": character.name})
    if not ctx.mode.in_macro:  # a later step could fail, and the code would be spent unseen
        links.offer_claim_code(ctx)
    given = spans(": ", sheets.format_assignments(ctx, assignments)) if assignments else []
    return ctx.say("now playing ", name(character.name), given, ".", remark)


@command(
    "set [@who] FIELD VALUE, …",
    "Changes a sheet: every field named, or none. A GM may also give bonus SKILL N, outside caps and budgets.",
    "set lore 2, armour medium",
    "set @bob bonus parry 1",
    prepares=True,
)
def set_fields(ctx: Context, args: Args) -> None:
    group = _whose_sheets(ctx, args)
    for each in group:
        permissions.require_control(ctx, each)
    several.for_each(ctx, group, args, partial(_set_fields, ctx))


def _set_fields(ctx: Context, character: Character, args: Args) -> None:
    assignments = sheets.read_assignments(ctx, args, character, changing=True)
    if not assignments:
        raise Refusal("Say what to set.", example=f"set {ctx.game.sample_sheet.partition(' ')[2]}")
    changed = sheets.assign(ctx, character, assignments)
    ctx.entry.results.append({"name": character.name})
    old = character if character.owner else None  # an NPC's earlier numbers are not the room's to read
    remark = ctx.game.remark(ctx, old, changed) if old else []
    aftermath = encounters.settle(ctx, character.id)
    is_secret = old is None and ctx.message.origin.remote  # the room gets this reply too, if it changes a fight
    told = "sheet is changed" if is_secret else sheets.format_assignments(ctx, assignments, old)
    ctx.say(name(character.name), "'s ", told, ".", remark, aftermath)


def _whose_sheets(ctx: Context, args: Args) -> list[Character]:
    """Take the characters named, or the speaker's. A first word with a number after it is a field, not a name."""
    field_phrases.read_percents(args)
    args.more()
    first, found = args.peek(), ctx.game.fields.look(args)
    value, after = args.peek(found.length or 1), args.peek((found.length or 1) + 1)
    is_field = found.exact or (value is not None and value.kind == "amount" and (found.values or after is None))
    if (
        first
        and first.kind == "word"
        and (is_field or first.key == "bonus" or field_phrases.look(ctx.game.fields, args).length > 1)
    ):
        return [lookup.actor(ctx)]
    # Where fields may be any words, "set iron will 3" is not about Iron Mike.
    whole = bool(ctx.game.open_list and first and first.text.islower() and not permissions.is_gm(ctx))
    return several.take(ctx, args, whole=whole) or [name_reading.actor_unless_misnamed(ctx, args)]


@command("ready [@who]", "Ends creation: from then on only a GM may set attributes and skills.", "ready", prepares=True)
def ready(ctx: Context, args: Args) -> None:
    several.for_each(ctx, several.named_or_own(ctx, args), args, lambda each, _: _make_ready(ctx, each))


def _make_ready(ctx: Context, character: Character) -> None:
    permissions.require_control(ctx, character)
    characters.save(ctx, replace(character, ready=True))
    ctx.entry.restrict_undo("while latest")
    ctx.say(name(character.name), " is ready. From now on only a GM may set attributes and skills.")


@command("use NAME", "Switches to another of your characters.", "use Asha", prepares=True)
def use(ctx: Context, args: Args) -> None:
    character = name_reading.require_character(ctx, args, "chars", by_name_first=True)
    args.finish()
    if character.owner != ctx.person or character.master:
        raise Refusal(name(character.name), " is not one of your own characters.", example="chars")
    characters.switch_to(ctx, character)
    ctx.say("now playing ", name(character.name), ".")


@command(
    "chars [@player|all]",
    "Lists a player's characters, or every player's.",
    "chars",
    "chars all",
    elsewhere=("characters",),
    prepares=True,
)
def chars(ctx: Context, args: Args) -> None:
    if args.keyword(("all",)):
        players = ctx.session.scan(Player, lookup.player_key(ctx, "")).values()
        ids = [each for record in players for each in record.characters]
        ids.sort(key=int)
        shown = [lookup.with_player(ctx, lookup.character(ctx, each)) for each in ids[:CHARACTERS_LISTED]]
    else:
        record = lookup.player(ctx, name_reading.require_person(ctx, args).person if args.more() else ctx.person)
        ids = list(record.characters)
        shown = [
            spans(name(lookup.character(ctx, each).name), " (playing)" if each == record.active else "") for each in ids
        ]
    args.finish()
    if not ids:
        return ctx.say("No characters yet. ", ctx.typed("new"), " makes one.")
    more = f", and {len(ids) - len(shown):,} more" if len(ids) > len(shown) else ""
    return ctx.say("Characters: ", joined(shown), more, ".")


@command("rename [@who] NAME", "Renames your character.", "rename Asha the Bold", "rename Asha to Ash", prepares=True)
def rename(ctx: Context, args: Args) -> None:
    character = _whom_to_rename(ctx, args)
    permissions.require_control(ctx, character)
    if not args.more():
        raise Refusal("Give the new name.", example="rename Asha the Bold")
    permissions.require_unfrozen(ctx, character)
    permissions.require_letting_go(ctx, character, "rename")
    renamed = characters.rename(ctx, character, args.rest())
    ctx.say(name(character.name), " is now called ", name(renamed.name), ".")


def _whom_to_rename(ctx: Context, args: Args) -> Character:
    """Take the character from `@who NEW`, `"OLD" NEW` or `OLD to NEW`; otherwise it is the speaker's."""
    first = args.peek()
    marked = first and (first.kind == "mention" or (first.kind == "quoted" and args.peek(1)))
    if marked:
        named = name_reading.require_character(ctx, args, by_name_first=True)
        args.keyword(("to",))
        return named
    ahead = args.ahead()
    if any(token.key == "to" for token in args.tokens[1:]):
        old = name_reading.take_character(ctx, ahead, by_name_first=True)
        if ahead.keyword(("to",)):
            args.skip(len(args.remaining()) - len(ahead.remaining()))
            return old or lookup.actor(ctx)
    args.keyword(("to",))
    return lookup.actor(ctx)


@command(
    "retire NAME, …|all @player",
    "Removes a character and frees its name. A GM may retire all of a player's.",
    "retire Asha",
    "retire all @bob",
    prepares=True,
)
def retire(ctx: Context, args: Args) -> None:
    if (
        (who := args.peek(1))
        and (who.kind == "mention" or lookup.people_called(ctx, who.key))
        and args.keyword(("all",))
    ):
        return _retire_all(ctx, args)
    if not args.more():
        raise Refusal("Name a character.", example="retire NAME")
    group = several.named_or_own(ctx, args, by_name_first=True)
    return several.for_each(ctx, group, args, lambda each, _: _retire(ctx, each))


def _retire(ctx: Context, character: Character) -> None:
    permissions.require_control(ctx, character)
    permissions.require_unfrozen(ctx, character)
    permissions.require_letting_go(ctx, character, "retire")
    aftermath = remove_for_good(ctx, character.id)
    if character.owner == ctx.person and (playing := ctx.character_of(ctx.person)):
        aftermath += spans(" You are playing ", name(playing.name), ".")
    undo = ctx.typed("undo")
    ctx.say(name(character.name), " retires, and the sheet is gone (", undo, " brings it back).", aftermath)


def _retire_all(ctx: Context, args: Args) -> None:
    permissions.require_gm(ctx, "retire all of a player's characters")
    player = name_reading.require_person(ctx, args)
    args.finish()
    ids = lookup.player(ctx, player.person).characters
    if not ids:
        raise Refusal(name(player.name), " has no characters here.")
    aftermath: list[Span] = []
    left = list(ids)
    while left and ctx.budget.work > WORK_KEPT and ctx.budget.storage >= 0:
        keep(ctx)
        storage, throws = ctx.budget.storage, len(ctx.roller.throws)
        told = remove_for_good(ctx, left[-1])
        if ctx.budget.storage < 0 and len(left) < len(ids) and len(ctx.roller.throws) == throws:
            ctx.session.roll_back(ctx.entry.checkpoint)  # this one would put them all past undoing
            ctx.reply.retract(ctx.entry)
            ctx.budget.storage = storage
            break
        aftermath += told
        left.pop()
    ctx.entry.restrict_undo("by a GM")
    more = f" Say it again for the other {len(left)}." if left else ""
    ctx.say("retires ", counted(len(ids) - len(left), "character"), " of ", name(player.name), "'s.", more, aftermath)


def remove_for_good(ctx: Context, character_id: str) -> list[Span]:
    """Remove a character and its followers, from any fight too. Returns the text of what that did to the fight."""
    aftermath = []
    for each in (character_id, *lookup.character(ctx, character_id).followers):
        if (leaving := lookup.character(ctx, each)).fight:
            aftermath += encounters.leave(ctx, leaving)
    characters.remove(ctx, lookup.character(ctx, character_id))
    return aftermath


@command(
    "sheet [export] [@who|room]",
    "Shows a sheet. With export, gives the commands that rebuild it.",
    "sheet",
    "sheet @bob",
    "sheet export",
    elsewhere=("hp", "char", "character"),
    aliases=("stats",),
    prepares=True,
)
def sheet(ctx: Context, args: Args) -> None:
    export = args.keyword(("export",))
    if not export and args.tokens and args.tokens[-1].key == "export":
        export, args = "export", Args.of(args.tokens[:-1])
    if len(args.remaining()) == 1 and args.keyword(("room",)):
        return show_room_sheet(ctx, bool(export))
    character = name_reading.named_or_own(ctx, args)
    facts = {key: value for key, value in sheets.facts(ctx, character).items() if "." not in key}
    ctx.entry.results.append(facts)
    ctx.budget.work -= 2 * len(facts)
    tell = ctx.say if character.owner else ctx.reply.whisper
    if export:
        lines, household = (
            list(_rebuilding_commands(ctx, character)),
            [character, *characters.followers(ctx, character)],
        )
        return tell("To rebuild ", name(character.name), ":", format_rebuilding(ctx, lines, household))
    description = ctx.game.describe(character, ctx.settings)
    return tell(
        lookup.with_player(ctx, character),
        ": ",
        description,
        _extras(ctx, character),
        holdings.format_summary(ctx.session, character),
    )


def _extras(ctx: Context, character: Character) -> list[Span]:
    extras = effects.format_conditions(sheet_counters.in_use(ctx.game, character), with_counters=True)
    if character.master:
        extras.append(spans("follows ", name(lookup.character(ctx, character.master).name)))
    if character.followers:
        followers = (name(each.name) for each in characters.followers(ctx, character))
        extras.append(spans("followed by ", joined(followers, " and ")))
    return spans(" | ", joined(extras)) if extras else []


def _rebuilding_commands(ctx: Context, character: Character) -> Iterator[str]:
    if character.master:
        yield from ctx.game.rebuild_follower(character)
        return
    quoted = f'"{character.name}"'
    current = ctx.game.current_sheet(character)
    own = {key: value for key, value in current.items() if not key.startswith(sheets.bonus_key(""))}
    bonuses = {key: value for key, value in current.items() if key not in own}
    # In the game's order, which has scores before the points that they allow.
    ordered = {field.key: own[field.key] for field in ctx.game.fields.values if field.key in own} | own
    yield from _packed(f"{'new' if character.owner else 'npc'} {quoted}", f"set {quoted}", ordered)
    fresh = ctx.game.counters(character) if ctx.game.counters else {}
    for counter, held in character.counters.items():
        if held != fresh.get(counter):
            yield f"counter {quoted} {counter} {held.typed}"
    for follower in characters.followers(ctx, character):
        yield from (f"as {quoted} {line}" for line in ctx.game.rebuild_follower(follower))
    if character.ready:
        yield f"ready {quoted}"
    if bonuses:  # last, since only a GM may give them
        yield from _packed(f"set {quoted}", f"set {quoted}", bonuses)


def _packed(first: str, later: str, fields: dict[str, int | str]) -> Iterator[str]:
    line, separator = first, " "
    for key, value in fields.items():
        label = f'"{key}"' if sheets.may_be_two_names(key) else key
        field = (
            f"{label} {value}"
            if isinstance(value, int) or re.fullmatch(r"(?!(?i:off|to)$)(?:[^\W\d_]+|d\d+)", value)
            else f'{label} "{value}"'
        )
        if len(f"{line}, {field}".encode()) > EXPORT_LINE_BYTES:
            yield line
            line, separator = later, " "
        line, separator = line + separator + field, ", "
    yield line
