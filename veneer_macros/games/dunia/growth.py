"""Levels and training."""

from msgspec.structs import replace

from veneer_macros.games import api
from veneer_macros.games.api import (
    Args,
    Context,
    Refusal,
    Vocabulary,
    characters,
    command,
    counted,
    lookup,
    name,
    name_reading,
)
from veneer_macros.games.dunia import facts, numbers, sheet
from veneer_macros.games.dunia.facts import Family, Skill

_NAMES = facts.by_name(facts.SKILLS)
_SKILLS: Vocabulary[Skill | Family] = Vocabulary("skill", {**_NAMES, **sheet.UNFINISHED}, help_topic="rules skills")


@command(
    "levelup [@who]", "Gives a character a level and its skill points, and ends creation.", "levelup @bob", gm_only=True
)
def levelup(ctx: Context, args: Args) -> None:
    api.several.for_each(ctx, api.several.named_or_own(ctx, args), args, lambda each, _: _level_up(ctx, each))


def _level_up(ctx: Context, character: api.Character) -> None:
    level = numbers.level(character) + 1
    if level > sheet.HIGHEST:
        raise Refusal(f"Levels go up to {sheet.HIGHEST}.")
    character = replace(character, sheet=character.sheet | {"level": level}, ready=True)
    characters.save(ctx, character)
    if character.owner is None:
        return ctx.say(name(character.name), " gains a level.")
    left = numbers.points_left(character)
    ctx.entry.results.append({"level": level, "points_left": left})
    ctx.entry.news.append(f"{name(character.name)[1]} reached level {level}")
    points = counted(left, "point")
    return ctx.say(name(character.name), f" is now level {level}, with {points} to ", ctx.typed("train"), ".")


@command(
    "train SKILL [N] [with teacher|manual], …",
    "Puts N more points, or one, into a skill. A starred skill's first point after creation needs a teacher or manual.",
    "train hide",
    "train open lock 2 with teacher",
    prepares=True,
)
def train(ctx: Context, args: Args) -> None:
    first = args.peek()
    character = name_reading.require_character(ctx, args) if first and first.kind == "mention" else lookup.actor(ctx)
    api.permissions.require_control(ctx, character)
    api.permissions.require_unfrozen(ctx, character)
    for item in api.several.items(args, ("with", "from", "a", "an", "teacher", "manual")):
        _train(ctx, lookup.character(ctx, character.id), item)


def _train(ctx: Context, character: api.Character, args: Args) -> None:
    skill = _SKILLS.require(args, example="train hide 2")
    if isinstance(skill, Family):
        raise sheet.which(skill)
    added = args.optional_number("Training")
    added = 1 if added is None else added
    while args.keyword(("with", "from", "a", "an")):
        pass
    taught = args.keyword(("teacher", "manual"))
    args.finish()
    if added < 1:
        raise Refusal("Training adds 1 point or more.", example="train hide 2")
    had = numbers.points(character, skill)
    if character.ready and skill.family.starred and not (had or taught):
        example = f"train {skill.key} {added} with teacher"
        raise Refusal(f"{skill} cannot be begun without a teacher or a manual.", example=example)
    trained = replace(character, sheet=character.sheet | {skill.key: had + added})
    sheet.validate(ctx, character, trained)
    characters.save(ctx, trained)
    left = numbers.points_left(trained)
    ctx.entry.results.append({"points_left": left})
    figures = f": {had} → {had + added}, with {counted(left, 'point')} left" if character.owner else ""
    ctx.say(f"trains {skill}", f" with a {taught}" if taught else "", figures, ".", by=character)
