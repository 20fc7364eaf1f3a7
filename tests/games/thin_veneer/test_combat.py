import pytest

# Asha: Melee +2, Ranged -1, defences 8 and 11. Bjorn: Melee -1, Ranged +1, defences 13 and 8.


@pytest.fixture
def duel(room):
    room.gm("!fight @ann @bob in order")
    return room


def at(room, apart):
    room.gm(f"!fight @ann @bob in order at {apart}")
    return room


@pytest.mark.parametrize(("face", "hits"), [(1, 0), (10, 0), (11, 1), (19, 1), (20, 2)])
def test_hits(duel, face, hits):
    said = duel.ann("!attack", face)
    assert said.facts("hits", "critical", "dc") == (hits, face == 20, 13)
    assert said.text.endswith("Next: Bjorn (bob).")
    assert duel.ann("!sheet @bob")["hits"] == hits


def test_the_third_hit_wins_and_hits_clear(duel):
    for _ in range(2):
        assert duel.ann("!shoot", 9).facts("down", "won") == (False, False)
        duel.bob("!next")
    assert duel.ann("!attack @bob", 11).text.endswith("13: hit. Bjorn is down. Asha wins the fight.")
    assert duel.ann("!sheet @bob")["hits"] == 0


def test_outside_a_fight_an_attack_is_a_plain_check(room):
    assert "hits" not in room.ann("!attack @bob", 20).results[0]
    for typed in ("dash", "act", "move 1", "hinder @bob"):
        assert "not in a fight" in room.refuses("ann", f"!{typed}")


def test_an_outsider_cannot_hurt_a_combatant(duel):
    duel.cy("!new Cato")
    duel.cy("!attack @bob", 20)
    assert duel.ann("!sheet @bob")["hits"] == 0


@pytest.mark.parametrize(
    "typed",
    [
        "attack @ann",
        "attack vs lore @bob",
        "attack dc 1",
        "hinder @ann",
        "assist @ann",
        "hinder dc 1",
        "hinder with healing",
        "act healing",
    ],
)
def test_a_refused_action_spends_nothing(duel, typed):
    duel.refuses("ann", f"!{typed}")
    duel.ann("!attack", 2)


def test_hindering_takes_the_best_usable_skill_and_needs_ten(duel):
    duel.gm("!set @ann intelligence 4\n!set @ann bonus healing 9")
    assert "Persuade [4] +5 = 9 vs DC 10: failure. Bjorn is not hindered" in duel.ann("!hinder", 4)
    duel.bob("!attack", 2)
    duel.ann("!hinder @bob with stealth", 7)
    assert duel.bob("!attack", 20, 9).facts("natural", "critical") == (9, False)
    duel.ann("!next")
    duel.bob("!attack", 2)


@pytest.mark.parametrize("action", ["dash", "act"])
def test_hindrance_falls_on_an_action_that_does_not_roll(duel, action):
    duel.ann("!hinder", 15)
    duel.bob("!check lore", 5)
    duel.bob(f"!{action}")
    duel.ann("!next")
    duel.bob("!attack", 2)


def test_help_gives_advantage_and_cancels_hindrance(room):
    room.cy("!new Cato")
    room.gm("!fight @ann @cy vs @bob in order")
    room.ann("!assist @cy", 15)
    assert room.cy("!attack", 3, 20)["critical"]
    room.bob("!hinder @cy", 15)
    room.ann("!assist @cy", 15)
    assert room.cy("!act lore easy", 11)["success"]


@pytest.mark.parametrize(("action", "what", "reach"), [("attack", "melee", 1), ("shoot", "a shot", 10)])
def test_reach(room, action, what, reach):
    at(room, reach + 1)
    assert f"foundations away, and {what} reaches only {reach}." in room.refuses("ann", f"!{action}")
    room.ann("!move 1")
    room.ann(f"!{action}", 2)
    assert "already acted" in room.refuses("ann", f"!{action}")
    assert room.ann("!status")["turn"] == "Asha"


def test_movement_and_dash(room):
    at(room, 12).ann("!move 3")
    room.refuses("ann", "!move 3")
    room.refuses("bob", "!move 1")
    room.ann("!dash")
    assert "now 2 apart" in room.ann("!move 7 toward @bob")
    room.refuses("ann", "!move 1")
    room.ann("!next")
    assert "moves 2 toward Asha, now 0 apart; may move 3 more" in room.bob("!move 5")
    room.bob("!move 3 away")
    assert room.bob("!status").text.endswith("Ground: Asha ‹·3·› Bjorn")


def test_a_shot_allows_two_foundations_even_without_distances(duel):
    duel.ann("!move 3")
    assert "allows only 2" in duel.refuses("ann", "!shoot")
    duel.ann("!next")
    duel.bob("!move 2")
    duel.bob("!shoot", 2)


def test_a_shot_caps_later_movement(room):
    at(room, 5).ann("!shoot", 2)
    room.refuses("ann", "!move 3 away")
    room.ann("!move 2 away")


@pytest.mark.parametrize(
    ("kind", "defences"), [("fighter", (9, 12, 13, 15)), ("archer", (9, 12, 13, 15)), ("craft", (6, 9, 10, 12))]
)
def test_thralls_have_the_printed_defences(room, kind, defences):
    for weight, defence in zip(("none", "light", "medium", "heavy"), defences, strict=True):
        room.ann(f"!thrall Big Grok {kind} {weight}")
        assert room.ann("!sheet Big Grok").facts("melee_defence", "ranged_defence", "lore") == (defence, defence, 0)


def test_thralls_skills(room):
    room.ann("!thrall Grok fighter heavy\n!thrall Pip acrobatics")
    assert room.ann("!sheet Grok").facts("melee", "ranged_weapons") == (3, 1)
    assert room.ann("!sheet Pip").facts("melee_defence", "ranged_defence") == (9, 12)
    for typed in ("thrall Tom parry", "thrall Tom melee", "set Grok lore 3", "use Grok", "as Grok thrall Tom pet"):
        room.refuses("ann", f"!{typed}")
    room.refuses("bob", "!thrall Grok away")


@pytest.mark.parametrize(("kind", "hits"), [("pet", 2), ("lore", 1)])
def test_when_thralls_go_down(room, kind, hits):
    room.bob(f"!thrall Grok {kind}")
    room.gm("!fight @ann @bob in order")
    for hit in range(1, hits + 1):
        assert room.ann("!attack Grok", 19)["down"] is (hit == hits)
        room.bob("!next")


def test_thralls_share_the_turn_and_leave_when_their_owner_is_down(room):
    room.bob("!thrall Grok archer\n!thrall Pip craft\n!thrall Pip away")
    assert "Fight: Bjorn + Grok vs Asha" in room.gm("!fight @bob @ann", 20, 1)
    room.refuses("bob", "!thrall Pip back")
    assert "Still to act: Bjorn" in room.bob("!as Grok shoot", 2)
    assert "Next: Asha" in room.bob("!attack", 2)
    assert "Name one target" in room.refuses("ann", "!attack")
    room.ann("!attack @bob", 20)
    room.bob("!next")
    assert room.ann("!attack @bob", 20).text.endswith("Bjorn is down. Grok leaves the fight. Asha wins the fight.")


def test_thralls_may_have_turns_of_their_own(room):
    room.ann("!thrall Grok fighter")
    room.gm("!fight @ann @bob separate", 10, 20, 10)
    assert "▶ Grok; Bjorn; Asha. Sides: Asha + Grok vs Bjorn" in room.ann("!status")
    room.refuses("ann", "!attack")
    assert "Next: Bjorn" in room.ann("!as Grok attack", 2)


@pytest.mark.parametrize(("extra", "faces"), [("1/(d2-1)", [1]), ("d2!", [2] * 9996)])
def test_a_modifier_that_fails_does_not_void_the_d20(duel, extra, faces):
    duel.gm("!config own-bonuses on")
    said = duel.refuses("ann", f"!attack +{extra}", 1, *faces)
    assert said.text.endswith("miss (natural 1). Next: Bjorn (bob).")


def test_the_turn_passes_when_the_last_to_act_leaves(room):
    room.ann("!thrall Pip craft")
    room.gm("!fight @ann @bob in order")
    room.ann("!attack", 2)
    assert "Next: Bjorn" in room.ann("!as Pip yield")


def test_whoever_has_the_turn_acts_for_a_speaker_who_is_not_fighting(room):
    room.gm("!npc Guard\n!fight Guard @ann in order")
    room.ann("!new Bystander")
    assert "gm as Guard" in room.gm("!attack", 2)
    assert "ann as Asha" in room.ann("!attack", 2)
