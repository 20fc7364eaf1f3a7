import pytest


@pytest.fixture
def table(room):
    room.gm("!gm add @cy")
    return room


def test_hidden_rolls_need_a_named_gm(room):
    assert "named GM" in room.refuses("gm", "!secret roll d6")


@pytest.mark.parametrize(("how", "audience"), [("secret", {"ann", "cy"}), ("blind", {"cy"})])
def test_who_gets_a_hidden_roll(table, how, audience):
    said = table.ann(f"!{how} roll d1000 # psst", 613)
    assert said.private == dict.fromkeys(audience, "#4 ann: 1d1000 [613] = 613 “psst”")
    assert said.text.startswith("#4 ann: rolled")
    assert "613" not in said


def test_no_other_command_shows_it_until_it_is_revealed(table):
    table.ann("!blind d1000", 613)
    table.gm("!gm add @bob")
    for nick in ("ann", "bob", "gm"):
        for typed in ("!why", "!why 4", "!history", "!recap", "!luck"):
            assert "613" not in repr(table.accepts(nick, typed))
    assert "no public dice" in table.ann("!luck")
    said = table.cy("!why 4")
    assert ("613" in said.private["cy"], said.text) == (True, "")
    assert "613" in table.cy("!reveal")
    assert "613" in table.bob("!history")
    table.refuses("cy", "!reveal 4")


def test_the_room_cannot_tell_a_hidden_failure_from_a_success(table):
    fine = table.ann("!blind roll 6/(d2-1)\n!roll 7", 2)
    failed = table.refuses("ann", "!blind roll 6/(d2-1)\n!roll 7", 1)
    assert failed.text.replace("#5", "#4") == fine.text
    assert list(failed.private) == ["cy"]


def test_what_is_left_of_the_budget_tells_nothing(table):
    for count in (1, 20):
        assert "10,000 dice" in table.refuses("ann", "!blind roll (d20)d1\n!roll 9700d1", count, *[1] * count)


def test_a_mistake_before_any_die_goes_to_the_roller_in_private(table):
    said = table.refuses("ann", "!blind check juggling")
    assert "juggling" in said.private["ann"]
    assert "juggling" not in said


@pytest.mark.parametrize("typed", ["set lore 3", "attack @bob", "act lore", "next", "secret roll d6", "sheet"])
def test_a_hidden_command_changes_nothing(table, typed):
    table.gm("!fight @ann @bob in order")
    table.refuses("ann", f"!blind {typed}")


def test_undoing_a_hidden_roll_keeps_it_hidden(table):
    table.ann("!secret check stealth @bob +d1000", 5, 613)
    assert "only a GM" in table.refuses("bob", "!undo")
    said = table.gm("!undo")
    assert said.text == "#5 gm: undid #4, ann's hidden roll."
    assert set(said.private) == {"ann", "cy"}
