"""`!ask` and `!catchup`."""

import pytest
from freezegun import freeze_time

from tests.playing import Room
from veneer_macros.dice.source import seeded_dice


def test_each_answers_once_and_the_last_sums_up(room):
    assert room.gm("!ask observation dc 15").outcome.replies[0].pings == ("local:ann", "local:bob")
    room.refuses("ann", "!check adv dc 2")
    first = room.ann("!check adv +2", 3, 14)
    assert (first.facts("total", "dc", "success"), "All have" in first) == ((15, 15, True), False)
    assert "already answered" in room.refuses("ann", "!check")
    assert "waits for Bjorn" in room.cy("!ask")
    assert "1 of 2 succeeded: Asha 15 (success), Bjorn" in room.bob("!check", 3)
    room.refuses("bob", "!check")
    room.gm("!undo")
    assert "2 of 2" in room.gm("!as Bjorn check", 19)


@pytest.mark.parametrize("typed", ["lore dc 10 @bob", "@bob lore dc 10", "lore Bjorn dc 10", "lore, dc 10, bob"])
def test_only_those_named_are_asked(room, typed):
    room.gm(f"!ask {typed}")
    assert "not asked" in room.refuses("ann", "!check")
    assert room.bob("!check", 9)["dc"] == 10


@pytest.mark.parametrize(
    ("game", "sheet", "asked", "typed", "answers"),
    [
        ("thin-veneer", "", "observation dc 15", "observation", True),
        ("thin-veneer", "", "observation dc 15", "check obs adv +1", True),
        ("thin-veneer", "", "obs dc 15", "check observation dc 15", True),
        ("thin-veneer", "", "stealth vs Guard", "stealth", True),
        ("thin-veneer", "", "observation dc 15", "check observation dc 5", False),
        ("thin-veneer", "", "observation dc 15", "check lore", False),
        ("thin-veneer", "", "stealth dc 15", "check stealth Guard", False),
        ("thin-veneer", "", "observation dc 15", "spot", True),
        ("thin-veneer", "", "observation dc 15", "spot adv +2", True),
        ("thin-veneer", "", "observation dc 15", "spot dc 5", False),
        ("dunia", "", "athletics brick wall", "athletics", True),
        ("5e", "", "intimidation dc 12", "check int", False),
        ("5e", "", "dex save dc 12", "check dex", False),
        ("5e", "", "dex save dc 12", "check dex save", True),
        ("freeform", "spot 1, spot hidden 2", "spot hidden dc 9", "spot hidden", True),
        ("freeform", "spot 1, spot hidden 2", "spot hidden dc 9", "spot", False),
        ("fate", "", "fight Guard", "check fight", True),
        ("v5", "brawl 2", "strength + brawl dc 2", "check strength + brawl", True),
        ("v5", "brawl 2", "strength + brawl dc 2", "check strength", False),
    ],
)
def test_a_check_that_repeats_the_skill_answers(game, sheet, asked, typed, answers):
    room = Room(faces=seeded_dice(1))
    room.gm(f"!game {game}\n!npc Guard")
    room.ann(f"!new Vex, {sheet}")
    room.gm(f"!ask {asked}")
    assert ("All have answered" in room.ann(f"!{typed}")) == answers


def test_a_named_answer_has_the_dc_and_later_checks_are_ordinary(room):
    room.gm("!gm add @gm\n!ask observation dc 15")
    room.ann("!secret check observation", 20)
    assert room.ann("!observation +2", 14).facts("total", "dc") == (15, 15)
    assert room.ann("!observation", 14).facts("total", "dc") == (13, None)
    assert "waits for Bjorn. 1 of 1" in room.gm("!ask")


def test_a_macro_answers_with_its_modifiers(room):
    room.gm("!ask observation dc 15")
    assert room.ann("!spot adv +2", 3, 14).facts("total", "dc") == (15, 15)


def test_an_npc_is_the_target(room):
    room.gm("!npc Guard awareness 3")
    room.gm("!ask persuade vs insight Guard @ann")
    assert "Guard" in room.ann("!check", 9)
    room.refuses("gm", "!ask persuade Guard dc 10")  # no player could answer it


@pytest.mark.parametrize("typed", ["xyzzy dc 10", "lore dc", "@ann", "lore @nobody", "off", "lore" + " +1" * 80])
def test_a_bad_ask_is_refused_at_once(room, typed):
    room.refuses("gm", f"!ask {typed}")


def test_only_a_gm_asks_replaces_and_calls_off(room):
    room.refuses("ann", "!ask lore")
    room.gm("!ask lore dc 5")
    assert "replaces" in room.gm("!ask lore dc 12")
    room.refuses("ann", "!ask off")
    room.refuses("ann", "!undo")
    assert room.ann("!check", 9)["dc"] == 12
    assert "Asha" in room.gm("!ask off")
    room.refuses("bob", "!check")


def test_odds_and_hidden_rolls_answer_nothing(room):
    room.gm("!gm add @gm")
    room.gm("!ask lore dc 10")
    assert "%" in room.ann("!odds check")
    room.refuses("ann", "!secret check")
    room.ann("!check", 9)


@pytest.mark.parametrize(
    ("game", "check"),
    [("dunia", "listen dc 12"), ("5e", "perception dc 12"), ("savage", "agility"), ("freeform", "luck dc 12")],
)
def test_other_games_can_ask(game, check):
    room = Room(faces=seeded_dice(1))
    room.gm(f"!game {game}")
    room.ann("!new Asha" + " luck 2" * (game == "freeform"))
    assert room.gm(f"!ask {check}").outcome.faces == []
    assert "All have answered" in room.ann("!check +1")


def test_catching_up_shows_what_was_missed_and_nothing_hidden(room):
    room.gm("!gm add @gm")
    room.gm("!log start")
    room.bob("!roll d1000", 555)
    room.send("ann", "Good night.")
    room.bob("!roll d1000", 731)
    room.send("bob", "The door creaks.")
    room.bob("!secret roll d1000", 947)
    room.gm("!ask lore dc 10")
    said = room.ann("!catchup")
    told = said.private["ann"]
    assert (said.text, "555" in told, "947" in told) == ("", False, False)
    assert told.index("731") < told.index("creaks") < told.index("For you: A GM asked")
    assert "947" in room.gm("!catchup 1h").private["gm"]


def test_catching_up_is_bounded_and_can_go_by_time(room):
    with freeze_time() as clock:
        for face in range(901, 931):
            clock.tick(60)
            room.bob("!roll d1000", face)
        told = room.ann("!catchup").private["ann"]
        assert ("The latest" in told, "910" in told, "911" in told) == (True, False, True)
        assert "Nothing has happened" in room.bob("!catchup").private["bob"]
        told = room.bob("!catchup 90s").private["bob"]
        assert ("928" in told, "929" in told) == (False, True)


def test_a_gm_answers_for_those_of_the_party_who_have_not(room):
    room.gm("!ask observation dc 15")
    room.ann("!check", 3)
    assert "1 of 2 succeeded: Asha 2 (failure), Bjorn" in room.gm("!as party check", 19)
    room.gm("!ask lore dc 10 @bob")
    assert "All have answered" in room.gm("!as party check adv", 3, 4)
    room.gm("!ask lore dc 10")
    assert "All have answered" in room.gm("!as party check", 3, 4)


def test_catchup_shows_the_start_of_a_long_speech(room):
    room.ann("!say Hear me. " + "word " * 150)
    line = room.bob("!catchup").private["bob"].splitlines()[1]
    assert "says “Hear me. word" in line
    assert (line[-2:], len(line) < 310) == ("…”", True)
