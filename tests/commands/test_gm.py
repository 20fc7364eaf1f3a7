import pytest


def test_operators_name_gms_who_name_no_others(room):
    room.refuses("ann", "!gm add @ann")
    room.gm("!gm add @ann")
    room.ann("!set @bob lore 1")
    assert "operator" in room.refuses("ann", "!gm add @bob")
    assert "named GMs are ann" in room.bob("!gm")
    room.ann("!gm remove @ann")
    room.refuses("ann", "!set @bob lore 2")


@pytest.mark.parametrize(
    "typed", ["npc Guard", "ignore @bob", "game thin-veneer", "reveal", "as Bjorn check lore", "give Bjorn @ann"]
)
def test_what_players_may_not_do(room, typed):
    assert "GM" in room.refuses("ann", f"!{typed}")


def test_an_npc_is_free_of_budgets_and_can_be_copied(room):
    room.gm("!config skill-points 0\n!npc Guard 1 lore 3\n!counter Guard 1 hp 9\n!adjust Guard 1 hp -5")
    room.gm("!npc Guard 2 like Guard 1, craft 1")
    assert room.gm("!sheet Guard 2").facts("lore", "craft", "hp") == (2, 0, 9)
    assert room.gm("!as Guard 2 check lore", 5).text == "#8 gm as Guard 2: Lore [5] +2 = 7"


def test_an_npcs_numbers_never_reach_the_room(room):
    room.gm("!npc Guard awareness 4, parry 3\n!counter Guard hp 77\n!as Guard thrall Dog pet")
    for typed in ("sheet Guard", "sheet export Guard", "sheet Dog", "odds check stealth Guard", "odds attack Guard"):
        assert "NPC" in room.refuses("ann", f"!{typed}")
        said = room.gm(f"!as Asha {typed}" if "odds" in typed else f"!{typed}")
        assert (said.text, list(said.private)) == ("", ["gm"])
    room.gm("!fight @ann Guard in order")
    told = [room.ann(typed) for typed in ("!armour Guard", "!status", "!adjust Guard hp -10", "!chars all")]
    told += [room.gm("!set Guard awareness 1"), room.gm("!as Guard check lore", 9), room.ann("!why")]
    for secret in ("defence", "77", "67", "4 →", "Intelligence"):
        assert not any(secret in said for said in told)


def test_a_gift_needs_accepting_and_takes_followers_along(room):
    room.ann("!thrall Grok pet")
    room.refuses("ann", "!give Grok @bob")
    room.ann("!give Asha to @bob")
    room.refuses("bob", "!as Asha check lore")
    room.bob("!accept")
    room.bob("!as Grok check lore", 2)
    assert room.bob("!sheet")["name"] == "Bjorn"
    assert "no character" in room.refuses("ann", "!sheet")


def test_a_gm_gives_at_once(room):
    room.gm("!npc Guard\n!give Guard @cy")
    assert room.cy("!sheet")["name"] == "Guard"


def test_an_ignored_player_gets_silence(room):
    room.gm("!ignore @bob")
    assert room.send("bob", "!roll d6") is None
    room.gm("!ignore @bob off")
    room.bob("!roll d6", 1)
