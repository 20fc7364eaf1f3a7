import pytest

from tests.playing import Room
from veneer_macros import limits
from veneer_macros.commands.registry import macro_files


def test_room_then_file_then_personal_then_bundled(tmp_path):
    files = macro_files([tmp_path])
    room = Room(macros=files)
    assert "heads" in room.ann("!coin", 1)
    room.ann("!macro coin { say personal }")
    assert "personal" in room.ann("!coin")
    assert "tails" in room.bob("!coin", 2)
    (tmp_path / "a.macros").write_text("macro coin { say file }")
    files.refresh()
    assert "file" in room.ann("!coin")
    assert "wins over yours" in room.bob("!macro coin { say room }")
    room.refuses("bob", "!macro share coin")
    room.gm("!macro share coin from @bob")
    assert "room" in room.ann("!coin")
    room.refuses("cy", "!macro delete coin")
    room.gm("!macro delete coin")
    assert "comes from a file" in room.refuses("gm", "!macro delete coin")


def test_a_players_macro_cannot_stand_in_for_part_of_a_shared_one(room):
    room.gm("!macro toss { coin }\n!macro share toss")
    room.ann("!macro coin { say heads }")
    assert "tails" in room.ann("!toss", 2)


def test_a_definition_that_closes_a_circle_leaves_the_old_one(room):
    assert "no command or macro called “pong”" in room.ann("!macro ping { pong }")
    room.ann("!macro pong { say old }")
    assert "pong → ping → pong" in room.refuses("ann", "!macro pong { ping }")
    assert "old" in room.ann("!ping")


def test_another_games_command_is_a_free_name_only_here(room):
    room.gm("!game freeform")
    assert "belongs to The Thin Veneer" in room.refuses("ann", "!attack")
    room.ann("!macro attack { say swish }")
    assert "swish" in room.ann("!attack")
    room.gm("!game thin-veneer")
    assert "Melee" in room.ann("!attack", 3)


def test_a_stored_macro_keeps_its_name_when_a_command_takes_it(room, monkeypatch):
    from veneer_macros.commands.registry import BUILT_IN

    room.ann("!macro newer { say mine }")
    monkeypatch.setitem(BUILT_IN["thin-veneer"], "newer", BUILT_IN["thin-veneer"]["chars"])
    assert "mine" in room.ann("!newer")
    assert "Characters" in room.bob("!newer")


def test_list_show_and_help(room):
    room.ann("!macro zap(n = 1) {\n  roll ($n)d4\n} # Sparks.")
    assert "yours: zap" in room.ann("!help")
    assert "zap" not in room.bob("!macro list")
    assert room.ann("!macro show zap").text.split("\n")[1:] == [
        "│ # Sparks.",
        "│ macro zap(n = 1) {",
        "│   roll ($n)d4",
        "│ }",
    ]
    assert "!zap" in room.refuses("ann", "!zapp")


def test_a_players_quota(room):
    for number in range(limits.SCRIPTS_A_PLAYER.most):
        room.ann(f"!table t{number} {{ x }}")
    assert "200 macros" in room.refuses("ann", "!macro more { stop }")
    room.ann("!table t0 { y }")


@pytest.mark.parametrize(("face", "entry"), [(1, "a"), (2, "a"), (3, "at 10:30"), (4, "c"), (6, "c")])
def test_weights(room, face, entry):
    room.ann("!table t { 2: a; 0: never; at 10:30; 3: c }")
    assert room.ann("!draw t", face)["entry"] == entry


def test_a_table_that_always_draws_itself_is_stopped(room):
    room.ann("!table t { [[draw t]] }")
    assert "32 levels" in room.refuses("ann", "!draw t", *[1] * 33)


@pytest.mark.parametrize(
    ("prose", "faces"),
    [
        ("[[d6]] and [[ 2d4[fire] ]]", [1, 2, 3]),
        ("so [[2d4[fire]]]", [1, 2]),
        ("[[Check Stealth]]", [1]),
        ("!!! [[coin]]", [1]),
        ("a\n[[(1+1)d6]]", [1, 2]),
    ],
)
def test_inline_rolls(room, prose, faces):
    assert room.ann(prose, *faces).outcome.faces == faces


@pytest.mark.parametrize(
    "prose",
    ["[[Roll Call]]", "[[1984]]", "[[2027-01-04]]", "[[Coin]]", "[[set lore 3]]", "> [[d6]]", "[[dragons]]", "[[]]"],
)
def test_other_brackets_are_silence(room, prose):
    assert room.send("ann", prose) is None


def test_prose_around_an_inline_roll_is_not_kept(room):
    room.ann("a private thought [[d6]]", 1)
    assert room.read(lambda session: session.entry(3).text) == "[[d6]]"
