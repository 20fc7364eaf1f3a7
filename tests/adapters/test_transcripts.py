import pytest
from click.testing import CliRunner

from veneer_adapters.cli import app

RIGHT = """\
# Two dice.
<ann> !pair
  dice 3, 4
<veneer> #1 ann: 2d6 [3, 4] = 7

* ann shrugs
<ann> !game dunia
<veneer> ann: Only a GM or a room operator may change the game.
"""


@pytest.fixture
def check(tmp_path):
    def check(transcript, *options, given=""):
        (tmp_path / "house.macros").write_text("macro pair { roll 2d6 }")
        (tmp_path / "house.transcript").write_text(transcript)
        result = CliRunner().invoke(app, ["macros", "check", str(tmp_path / given), *options], catch_exceptions=False)
        return result.exit_code, result.output.replace(f"{tmp_path}/", "")

    return check


@pytest.mark.parametrize("given", ["", "house.macros", "house.transcript"])
def test_a_transcript_is_played_with_the_file_beside_it(check, given):
    assert check(RIGHT, given=given) == (0, "No mistakes in 1 definition and 1 transcript.\n")


def test_a_different_reply_is_shown_with_its_line(check):
    assert check(RIGHT.replace("= 7", "= 8")) == (
        1,
        "house.transcript:4:1: The reply to !pair differs.\n"
        "  expected: #1 ann: 2d6 [3, 4] = 8\n  actual:   #1 ann: 2d6 [3, 4] = 7\n",
    )


def test_update_writes_the_replies_and_keeps_the_rest(check, tmp_path):
    stale = RIGHT.replace("= 7", "= 8\n<veneer> more").rpartition("<veneer>")[0]
    assert check(stale, "--update")[0] == 0
    assert (tmp_path / "house.transcript").read_text() == RIGHT


def test_private_and_long_replies_are_read_as_they_were_written(check, tmp_path):
    check("<gm> !gm add @gm\n<ann> !secret pair\ndice 1 2\n<ann> !macro show pair\n", "--update")
    written = (tmp_path / "house.transcript").read_text()
    assert "<veneer> (privately to gm) " in written
    assert "<veneer> │ macro pair" in written
    assert check(written)[0] == 0


@pytest.mark.parametrize("options", [(), ("--update",)])
@pytest.mark.parametrize(
    ("transcript", "reported"),
    [
        ("<ann> !pair\n dice 3", "2:1: The scripted dice ran out"),
        ("<ann> !pair\n dice 3 7", "2:1: The scripted face 7"),
        ("<ann> !pair\n dice 3 4 5", "2:1: That leaves 1 face unrolled"),
        ("<ann> !pair\n dice three", "2:1: I expected <nick>"),
        ("<veneer> hello", "1:1: I expected <nick>"),
        ("# nothing", "1:1: Nobody says anything"),
    ],
)
def test_a_transcript_that_cannot_be_played_is_left_as_it_is(check, tmp_path, transcript, reported, options):
    status, output = check(transcript, *options)
    assert (status, output.startswith(f"house.transcript:{reported}")) == (1, True), output
    assert (tmp_path / "house.transcript").read_text() == transcript


def test_a_game_file_is_checked_and_played(tmp_path):
    (tmp_path / "g.macros").write_text('game g "Guesses" { number luck }')
    (tmp_path / "g.first.transcript").write_text("<gm> !game g")
    result = CliRunner().invoke(app, ["macros", "check", str(tmp_path / "g.macros"), "--update"])
    assert result.output == "No mistakes in 1 game and 1 transcript.\n"
    assert "now plays Guesses" in (tmp_path / "g.first.transcript").read_text()
