"""Scenes, and summaries of the public rolls. Each reads a bounded stretch of the journal."""

from collections import defaultdict

from veneer_macros import limits
from veneer_macros.engine import permissions
from veneer_macros.engine.command import command
from veneer_macros.engine.context import Context
from veneer_macros.errors import Refusal
from veneer_macros.model.entities import Scene
from veneer_macros.model.journal import Entry
from veneer_macros.model.luck import NPCS, Luck, LuckTally
from veneer_macros.parser.args import Args
from veneer_macros.play import lookup, name_reading
from veneer_macros.replies import Span, joined, name, quote, spans
from veneer_macros.text import counted, one_line, shorten

SUMMARISED = 1000
NEWS_SHOWN = 12
PLAYERS_SHOWN = 12
WORK_KEPT = limits.WORK.maximum // 4


def _recent(ctx: Context, most: int) -> tuple[list[Entry], int]:
    """The public ones among the latest entries, newest first, and how many were read: fewer if they are large."""
    entries = []
    for entry in ctx.session.journal(min(most, SUMMARISED)):
        entries.append(entry)
        if ctx.budget.work < WORK_KEPT and len(entries) >= PLAYERS_SHOWN:
            break
    return [each for each in entries if each.public], len(entries)


@command("scene TITLE", "Starts a scene, which a recap then covers.", "scene The Drowned Tavern")
def scene(ctx: Context, args: Args) -> None:
    title = shorten(one_line(args.rest()), 100)
    if not title:
        current = ctx.session.get(Scene)
        if current is None:
            raise Refusal("Give the scene a title.", example="scene The Drowned Tavern")
        return ctx.say("The scene is ", quote(current.title), ".")
    permissions.require_gm_if_named(ctx, "start a scene")
    ctx.session.put("", Scene(title, ctx.session.last_number + 1))
    return ctx.say("New scene: ", quote(title), ".")


@command("recap", "Sums up the scene so far.", "recap")
def recap(ctx: Context, args: Args) -> None:
    args.finish()
    current = ctx.session.get(Scene)
    length = ctx.session.last_number + 1 - (current.first_number if current else 1)
    recent, read = _recent(ctx, length)
    entries = [each for each in recent if not each.undone][::-1]
    opening = spans("The scene ", quote(current.title)) if current else spans("So far")
    opening += spans(f" (the last {read:,} entries)" if length > read else "", ": ")
    rolls = [each for each in entries if each.throws]
    news = [item for each in entries for item in each.news]
    if not (rolls or news):
        return ctx.say(opening, "nothing has been rolled yet.")
    by_author: dict[str, list[Entry]] = defaultdict(list)
    for each in rolls:
        by_author[each.author].append(each)
    records = joined((_record(own) for own in list(by_author.values())[:PLAYERS_SHOWN]), "; ")
    story = "".join(f" {item}." for item in news[-NEWS_SHOWN:])
    earlier = f" {counted(len(news) - NEWS_SHOWN, 'earlier event')} left out." if len(news) > NEWS_SHOWN else ""
    by_player = spans(" (", records, ")") if rolls else []
    return ctx.say(opening, counted(len(rolls), "roll"), by_player, ".", earlier, story)


def _record(rolls: list[Entry]) -> list[Span]:
    verdicts = [bool(facts["success"]) for each in rolls for facts in each.results if "success" in facts]
    made = f" and passed {sum(verdicts)} of {len(verdicts)}" if verdicts else ""
    return spans(name(rolls[-1].author_name), f" rolled {len(rolls)}{made}")


@command("luck [@player]", "Compares each player's recent public dice with the average.", "luck")
def luck(ctx: Context, args: Args) -> None:
    only = name_reading.require_person(ctx, args).person if args.more() else None
    args.finish()
    entries, read = _recent(ctx, SUMMARISED)
    tally = LuckTally()
    for entry in entries:
        tally.add(entry)
    lines = [
        spans("NPCs" if person == NPCS else lookup.person_name(ctx, person), f" {_format_luck(theirs)}")
        for person, theirs in tally.by_person().items()
        if only in (None, person)
    ]
    if not lines:
        return ctx.say("There are no public dice to weigh yet.")
    recent = f" over the last {read:,} entries" if ctx.session.last_number > read else ""
    return ctx.say(f"Luck{recent}, where 50% is average: ", joined(lines[:PLAYERS_SHOWN], "; "), ".")


def _format_luck(theirs: Luck) -> str:
    said = f"{theirs.share:.0%} on {counted(theirs.dice, 'die', 'dice')}"
    if any(d20s := theirs.d20s):
        said += f" (d20 average {theirs.d20_average:.1f}, 20s: {d20s[-1]}, 1s: {d20s[0]})"
    return said
