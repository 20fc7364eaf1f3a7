"""Scenes, and summaries of the public rolls. Each reads a bounded stretch of the journal."""

from collections.abc import Iterator

from msgspec import Struct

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


def _recent(ctx: Context, most: int) -> Iterator[Entry]:
    """The latest entries, newest first: fewer if they are large. Keep none, or collecting garbage doubles the cost."""
    for read, entry in enumerate(ctx.session.journal(min(most, SUMMARISED)), 1):
        yield entry
        if ctx.budget.work < WORK_KEPT and read >= PLAYERS_SHOWN:
            break


class _Record(Struct):
    """One person's rolls in a scene."""

    name: str
    first_number: int = 0
    rolls: int = 0
    verdicts: list[bool] = []

    def add_earlier(self, entry: Entry) -> None:
        self.first_number, self.rolls = entry.number, self.rolls + 1
        self.verdicts += [bool(facts["success"]) for facts in entry.results if "success" in facts]

    def format(self) -> list[Span]:
        made = f" and passed {sum(self.verdicts)} of {len(self.verdicts)}" if self.verdicts else ""
        return spans(name(self.name), f" rolled {self.rolls}{made}")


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
    read, news, by_author = 0, list[str](), dict[str, _Record]()
    for entry in _recent(ctx, length):
        read += 1
        if entry.public and not entry.undone:
            news += reversed(entry.news)
            if entry.throws:
                by_author.setdefault(entry.author, _Record(entry.author_name)).add_earlier(entry)
    opening = spans("The scene ", quote(current.title)) if current else spans("So far")
    opening += spans(f" (the last {read:,} entries)" if length > read else "", ": ")
    rolls = sum(each.rolls for each in by_author.values())
    if not (rolls or news):
        return ctx.say(opening, "nothing has been rolled yet.")
    in_order = sorted(by_author.values(), key=lambda each: each.first_number)
    records = joined((each.format() for each in in_order[:PLAYERS_SHOWN]), "; ")
    story = "".join(f" {item}." for item in reversed(news[:NEWS_SHOWN]))
    earlier = f" {counted(len(news) - NEWS_SHOWN, 'earlier event')} left out." if len(news) > NEWS_SHOWN else ""
    by_player = spans(" (", records, ")") if rolls else []
    return ctx.say(opening, counted(rolls, "roll"), by_player, ".", earlier, story)


@command("luck [@player]", "Compares each player's recent public dice with the average.", "luck")
def luck(ctx: Context, args: Args) -> None:
    only = name_reading.require_person(ctx, args).person if args.more() else None
    args.finish()
    read, tally = 0, LuckTally()
    for entry in _recent(ctx, SUMMARISED):
        read += 1
        if entry.public:
            tally.add(entry)
    shown = [each for each in tally.by_person().items() if only in (None, each[0])][:PLAYERS_SHOWN]
    lines = [
        spans("NPCs" if person == NPCS else lookup.person_name(ctx, person), f" {_format_luck(theirs)}")
        for person, theirs in shown
    ]
    if not lines:
        return ctx.say("There are no public dice to weigh yet.")
    recent = f" over the last {read:,} entries" if ctx.session.last_number > read else ""
    return ctx.say(f"Luck{recent}, where 50% is average: ", joined(lines, "; "), ".")


def _format_luck(theirs: Luck) -> str:
    said = f"{theirs.share:.0%} on {counted(theirs.dice, 'die', 'dice')}"
    if any(d20s := theirs.d20s):
        said += f" (d20 average {theirs.d20_average:.1f}, 20s: {d20s[-1]}, 1s: {d20s[0]})"
    return said
