def test_recap_covers_the_scene(room):
    assert "nothing" in room.ann("!recap")
    room.ann("!roll d20", 4)
    room.cy("!scene The Yard")
    room.gm("!fight @ann @bob in order")
    room.ann("!attack", 20)
    room.bob("!attack", 2)
    room.ann("!attack", 19)
    assert room.cy("!recap").text == (
        "cy: The scene “The Yard”: 3 rolls (ann rolled 2 and passed 2 of 2; bob rolled 1 and passed 0 of 1). "
        "A fight began: Asha vs Bjorn, in this order. Asha put Bjorn down. Asha wins the fight in round 2."
    )


def test_luck_gives_each_die_to_the_player_it_was_rolled_for(room):
    room.gm("!fight @ann @bob", 20, 1)
    room.ann("!roll d6", 1)
    assert room.cy("!luck").text.endswith(
        "ann 50% on 2 dice (d20 average 20.0, 20s: 1, 1s: 0); bob 0% on 1 die (d20 average 1.0, 20s: 0, 1s: 1)."
    )


def test_history_is_the_latest_rolls_oldest_first(room):
    for face in range(1, 8):
        room.ann("!roll d8", face)
    room.bob("!roll d4", 4)
    assert room.cy("!history 2 @ann").text.split("\n")[1:] == ["· #8 ann: 1d8 [6] = 6", "· #9 ann: 1d8 [7] = 7"]
    assert len(room.cy("!history").text.split("\n")) == 6
