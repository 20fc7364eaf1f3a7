"""Making, changing, listing and renaming characters."""

from functools import partial

from msgspec.structs import replace

from veneer_macros.commands import links
from veneer_macros.engine import permissions
from veneer_macros.engine.command import command
from veneer_macros.engine.context import Context
from veneer_macros.engine.hints import with_real_names
from veneer_macros.errors import Refusal
from veneer_macros.model.entities import Character, Player
from veneer_macros.parser.args import Args
from veneer_macros.play import (
    characters,
    encounters,
    field_phrases,
    lookup,
    name_reading,
    names,
    several,
    sheets,
)
from veneer_macros.replies import joined, name, spans

CHARACTERS_LISTED = 100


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
            args.skip(ahead.position - args.position)
            return old or lookup.actor(ctx)
    args.keyword(("to",))
    return lookup.actor(ctx)
