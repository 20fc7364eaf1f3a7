import pytest
from hypothesis import settings

pytest.register_assert_rewrite("tests.playing")
pytest_plugins = ["tests.servers.bot", "tests.servers.irc", "tests.servers.matrix", "tests.servers.postgres"]

from tests.playing import ASHA, BJORN, Room  # noqa: E402

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=150)
settings.load_profile("seeded")


@pytest.fixture
def empty_room():
    room = Room()
    yield room
    room.service.close()


@pytest.fixture
def room(empty_room):
    empty_room.ann(ASHA)
    empty_room.bob(BJORN)
    return empty_room
