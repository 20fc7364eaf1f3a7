import pytest


@pytest.fixture
def brawl(room):
    """Asha, Bjorn and Cato, each for themselves and in that order, with an NPC standing by."""
    room.cy("!new Cato")
    room.gm("!npc Guard awareness 3")
    room.gm("!fight @ann @bob @cy in order")
    return room
