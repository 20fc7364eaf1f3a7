"""Reads which of a room's fights a command means."""

from veneer_macros.engine.context import Context
from veneer_macros.errors import Refusal
from veneer_macros.model.entities import Character
from veneer_macros.parser.args import Args
from veneer_macros.play import encounters, lookup, name_reading
from veneer_macros.replies import joined, name


def fight_meant(ctx: Context, args: Args) -> str | None:
    """The fight of a character that is named, or the speaker's, or the only one. None if none is running."""
    if args.more():
        return encounters.combatant(require_combatant(ctx, args)).encounter
    if (actor := ctx.actor()) and actor.fight:
        return actor.fight.encounter
    fights = encounters.running(ctx)
    if len(fights) > 1:
        own = [each for each in fights if any(one.owner == ctx.person for one in encounters.members(ctx, each))]
        if len(own) != 1:
            holders = (lookup.character(ctx, encounters.turn_of(ctx, each).slot) for each in fights[:10])
            names = joined((name(each.name) for each in holders), " or ")
            raise Refusal("Several fights are running. Name someone in one, such as ", names, ".")
        return own[0]
    return fights[0] if fights else None


def require_fight(ctx: Context, args: Args) -> str:
    fight = fight_meant(ctx, args)
    args.finish()
    if fight is None:
        raise Refusal("No fight is running.", example="fight @bob")
    return fight


def require_combatant(ctx: Context, args: Args) -> Character:
    character = name_reading.require_character(ctx, args)
    if character.fight is None:
        raise Refusal(name(character.name), " is not in a fight.")
    return character
