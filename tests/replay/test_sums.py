"""A reply whose sum is wrong shows as forged even where the game before it is not in the log."""

import pytest

from tests.replay.evenings import GAMES, Replay, exchanges, played
from tests.replay.test_faces import notations
from tests.replay.test_verdicts import RELEASES
from veneer_macros.bot import Bot
from veneer_macros.dice.source import seeded_dice
from veneer_macros.replay.sums import wrong_sum


@pytest.mark.parametrize(
    ("roll", "total"),
    [
        ("Persuade [19] +5 -1 (“dazed”)", 23),
        ("Lore with advantage [14, ~2~] +3", 17),
        ("Lore with disadvantage [4, 10] +0 +1d4 [3]", 7),
        ("Attack 1d20 [19] - 1 “dazed” + 2", 20),
        ("Attack 1d20 [9] = 9: hit, damage 2d8 [5, 1] - 1d4 [2]", 4),
        ("Persuasion 2d20kl1 [~17~, 16] - 1", 15),
        ("Lore 4dF [0, -, +, -] + 4", 3),
    ],
)
def test_a_wrong_sum_differs_after_a_gap(roll, total):
    replay = Replay()
    assert replay.verdict_on("ann", "!check lore", f"#40 ann as Asha: {roll} = {total}").kind == "unknown"
    verdict = replay.verdict_on("ann", "!check lore", f"#40 ann as Asha: {roll} = {total + 1}")
    assert (verdict.kind, verdict.detail) == ("differs", f"a total of {total}, not {total + 1}")


def test_a_die_too_many_differs():
    assert wrong_sum("#4 ann: Hard 2d6 [4, 3, 1] + 1 = 9") == "2d6 with as many faces"


@pytest.mark.parametrize("game", GAMES)
def test_no_true_reply_is_accused(game):
    said = [each.text for _, _, each in played(game, 5)[1]]
    assert [text for text in said if wrong_sum(text) or wrong_sum(text.replace("~", ""))] == []


def test_nor_any_notation_or_release():
    forms = ["{}", "2 * {}", "-{}", "9 - {} + d4", "max(d4, {})", "{} / 2", "{} # 1d6 [1] = 2", "{} [fire] + 1"]
    with Bot(dice=seeded_dice(1)) as bot:
        commands = [f"!roll {forms[place % 8].format(each)}" for place, each in enumerate(notations() * 3)]
        said = [bot.handle("den", "ann", command).replies[0].text for command in commands]
    said += [reply for log in RELEASES.iterdir() for _, _, reply in exchanges(log.read_text("utf-8"))]
    assert [text for text in said if wrong_sum(text)] == []
