"""Rolling dice and checks."""

from functools import partial

from veneer_macros.dice.outcome import roll_once, survey_request, word_repeats
from veneer_macros.errors import Refusal
from veneer_macros.language.words import Words
from veneer_macros.replies import quote
from veneer_macros.table.command import command
from veneer_macros.table.table import Table


@command(
    "roll EXPR [vs N]",
    "Rolls dice. Start with 6x to repeat. A skill in place of dice makes a check.",
    "roll 2d6+3",
    "roll 1d20+5 vs 15 # jumping the gap",
    "roll 6x 4d6kh3",
    aliases=("r",),
)
def roll(table: Table, words: Words) -> None:
    try:
        request = words.roll()
    except Refusal:
        if _names_a_skill(table, words):
            return table.game.check(table, words)
        raise
    times, dice = survey_request(request)
    table.cup.require(dice)
    table.spend(times - 1)
    meets = partial(table.game.meets, table.settings)
    rolls = [roll_once(request, table.cup, meets) for _ in range(times)]
    table.results += [each.facts() for each in rolls]
    if request.comparison == "vs":
        table.reasons.append(f"A tie {'succeeds' if meets(0, 0) else 'fails'} in this room's game")
    line = word_repeats(rolls)
    if request.note:
        line += (("plain", " "), quote(request.note))
    return table.say(line)


def _names_a_skill(table: Table, words: Words) -> bool:
    first = words.peek()
    if first is None or first.kind not in ("word", "quoted"):
        return False
    return first.key[:1].isalpha() and not any(letter.isdigit() or letter == "(" for letter in first.key)


@command(
    "check SKILL [vs DEFENCE] [@who…] [dc N] [adv|dis] [±EXPR]",
    "Makes a check by this room's game. The parts after the skill come in any order.",
    "check persuade vs insight @bob",
    "check stealth dc 15 adv +1d4 # past the guards",
    aliases=("c",),
)
def check(table: Table, words: Words) -> None:
    table.game.check(table, words)


COMMANDS = (roll, check)
