"""A check's arguments are read once and kept. Typing them again must still follow the room as it then is."""

import gc
import weakref

import pytest

GAME = """
any number
counter hp = 9
check {
  roll 1d6 + $check.value + $check.bonus
  if $check.advantage { say With advantage. }
  for foe in $check.targets { say Against $foe. }
}
command poke { say Pokes $check.target. }
command bleed { let before = $me.hp; adjust hp -2; result before = $before, total = $me.hp }
"""


@pytest.fixture
def room(play):
    room = play(GAME)
    room.ann("!new Vex, cool 2")
    return room


def test_it_follows_the_sheet_and_the_effects(room):
    assert room.ann("!check cool", 1)["total"] == 3
    room.ann("!set cool 4")
    assert room.ann("!check cool", 1)["total"] == 5
    room.gm("!set Vex bonus cool 2")
    assert room.ann("!check cool", 1)["total"] == 7
    room.ann("!effect blessed +1 adv")
    said = room.ann("!check cool", 1)
    assert (said["total"], "With advantage" in said) == (8, True)
    room.bob("!new Wren, cool 1")
    said = room.bob("!check cool", 1)
    assert (said["total"], "With advantage" in said) == (2, False)


def test_an_abbreviation_follows_the_stats_that_there_are(room):
    assert room.ann("!check coo", 1)["total"] == 3
    room.ann('!set "cooking" 1')
    assert "could be" in room.refuses("ann", "!check coo")


def test_a_word_that_meant_nothing_can_become_a_name(room):
    assert "Against" not in room.ann("!check cool using", 1)
    room.gm("!npc Using")
    assert "Against Using" in room.ann("!check cool using", 1)


def test_the_only_foe_is_not_kept_as_the_target(room):
    room.gm("!npc Ogre\n!npc Troll")
    room.gm("!fight Vex Ogre")
    assert "Pokes Ogre" in room.ann("!poke")
    room.gm("!fight add Troll")
    assert "Name one target" in room.refuses("ann", "!poke")


def test_it_costs_the_same_whether_or_not_it_was_kept(room):
    room.ann("!check cool", 1)
    first, again = (room.ann("!check cool +1 adv", 1).outcome.work for _ in range(2))
    assert first == again


def test_a_rule_reads_the_sheet_as_it_has_just_changed_it(room):
    assert room.ann("!bleed").facts("before", "total") == (9, 7)


def test_a_game_that_was_replaced_is_not_kept_alive(room):
    room.ann("!check cool", 1)
    replaced = weakref.ref(room.registry.games["test"].check.__self__)
    room.rewrite(GAME.replace("1d6", "1d8"))
    room.ann("!set cool 3")
    assert "1d8" in room.ann("!check cool", 1)
    gc.collect()
    assert replaced() is None


def test_the_same_words_are_read_by_each_games_own_rule(play):
    room = play("any number\ncheck(dc = 3) { result total = $check.dc }")
    assert room.ann("!check")["total"] == 3
    room.rewrite("any number\ncheck(dc = 4) { result total = $check.dc }")
    assert room.ann("!check")["total"] == 4
