"""Asking players for a check."""

from msgspec.structs import replace

from veneer_macros import limits
from veneer_macros.dice.source import seeded_dice
from veneer_macros.engine.command import command
from veneer_macros.engine.context import Context, Mode
from veneer_macros.engine.execute import new_context, use_gm_rights
from veneer_macros.engine.outcome import Outcome
from veneer_macros.errors import Refusal
from veneer_macros.messages import Member
from veneer_macros.model.entities import Ask, Character
from veneer_macros.parser.args import Args
from veneer_macros.parser.calls import Call
from veneer_macros.play import asks, lookup, name_reading
from veneer_macros.replies import joined, name, quote, spans

NAME_WORK = 300  # any word may start a name, and each is looked up in several ways


@command(
    "ask [CHECK [@who…]|off]",
    "Shows the check that is asked for. A GM may ask the party, or those named; each answers with a bare check.",
    "ask observation dc 15",
    "ask",
    takes="skill",
    typed_only=True,
)
def ask(ctx: Context, args: Args) -> None:
    earlier = ctx.session.get(Ask, ctx.game_key)
    if not args.more():
        return _show(ctx, earlier)
    use_gm_rights(ctx, "ask for a check, or call one off")
    if len(args.tokens) == 1 and args.keyword(("off", "cancel")):
        if earlier is None:
            raise Refusal("No check has been asked for.")
        ctx.session.delete(Ask, ctx.game_key)
        return ctx.say("no longer asks for ", quote(earlier.check), ".", asks.format_answers(ctx, earlier))
    check, wanted = _read(ctx, args)
    call = Call("check", check)  # one for all, since it keeps its tokens
    refusals = {each.id: refusal for each in wanted if (refusal := _trial(ctx, call, each))}
    asked = [each for each in wanted if each.id not in refusals]
    if not asked:
        first = refusals[wanted[0].id]
        raise Refusal("No player could answer that. ", first.cause, example=first.example)
    ctx.session.put(ctx.game_key, Ask(check, ctx.now, tuple(each.id for each in asked)))
    for each in asked:
        lookup.ping(ctx, each.owner)
    unable = joined(name(each.name) for each in wanted if each.id in refusals)
    return ctx.say(
        "asks ", joined(lookup.with_player(ctx, each) for each in asked), " for ", quote(check), ".",
        spans(" ", unable, " cannot make that check.") if unable else [],
        spans(" It replaces ", quote(earlier.check), ".") if earlier else [],
        " Answer with ", ctx.typed("check"),
    )  # fmt: skip


def _show(ctx: Context, asked: Ask | None) -> None:
    if asked is None:
        return ctx.say("No check has been asked for. A GM asks with ", ctx.typed("ask CHECK"))
    awaited = joined(name(each.name) for each in asks.awaited(ctx, asked)) or spans("nobody")
    return ctx.say(quote(asked.check), " waits for ", awaited, ".", asks.format_answers(ctx, asked))


def _read(ctx: Context, args: Args) -> tuple[str, list[Character]]:
    """Part the check from the players' characters that are asked for it. An NPC stays in it, as a target."""
    pieces: list[str] = []
    named: dict[str, Character] = {}
    while args.more():
        token = args.current
        ctx.budget.spend(NAME_WORK)
        may_be_a_name = token.kind == "mention" or (
            not lookup.is_keyword(ctx, token.key) and (bool(pieces) or token.key == "party")
        )
        found = name_reading.take_characters(ctx, args) if may_be_a_name else []
        if found and all(each.owner for each in found):
            named |= {each.id: each for each in found}
        elif not (named and args.keyword(("and",))):
            args.skip(0 if found else 1)
            following = args.current if args.more() else None
            pieces.append(args.call.rest[token.start : following.start if following else None])
    check, wanted = "".join(pieces).strip(", "), list(named.values()) or lookup.party(ctx)
    if not check:
        raise Refusal("Say which check, as you would after ", ctx.typed("check"), ".", example="help ask")
    if not wanted:
        raise Refusal("No player has a character to ask yet. They can make one with ", ctx.typed("new"))
    limits.ASKED_CHECK.check(len(check))
    limits.ASKED.check(len(wanted))
    return check, wanted


def _trial(ctx: Context, call: Call, character: Character) -> Refusal | None:
    """Make the check with its player's rights and throwaway dice, keeping nothing. Returns what would refuse it."""
    player, mark = character.owner or "", ctx.session.mark
    ctx.budget.spend(call.work)
    message = replace(ctx.message, sender=Member(player, ""), origin=replace(ctx.message.origin, remote=False))
    speaker = replace(ctx.speaker, person=player, identity=player)
    request = replace(ctx.request, message=message, speaker=speaker, dice=seeded_dice(0), outcome=Outcome())
    try:
        ctx.game.check(new_context(request, Mode(ctx.mode.depth, character.id)), Args(call))
    except Refusal as refusal:
        ctx.budget.spend(0)  # a spent budget is no fault of this character's
        return refusal
    finally:
        ctx.session.roll_back(mark)
    return None
