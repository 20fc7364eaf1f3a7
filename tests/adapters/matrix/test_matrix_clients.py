"""`veneer serve` as an independent client sees it, with that client's strictest setting."""

import pytest

from tests.servers.matrix import PASSWORD, account_config
from tests.servers.matrix_js import StrictPlayer, require_sdk
from tests.servers.waiting import eventually


@pytest.fixture
def player(synapse, tmp_path):
    require_sdk()
    started = []

    def start(name):
        started.append(StrictPlayer(synapse.user(name), tmp_path / f"{name}.log"))
        return started[-1].start()

    yield start
    for each in started:
        each.stop()


class Table:
    def __init__(self, server, bot, gm):
        self.veneer, self.gm = server.user("veneer"), gm
        self.running = bot(account_config(self.veneer, gm.user.id), env={"PW": PASSWORD})
        self.room = gm.user.create_room(self.veneer, encrypted=True)
        gm.join(self.room, self.veneer)

    def seat(self, player):
        self.gm.user.invite(self.room, player.user)
        player.join(self.room, self.veneer)

    def roll(self, roller, bonus, *readers):
        roller.say(self.room, f"!roll d1+{bonus}")
        for reader in (roller, *readers):
            self.assert_trusted(reader, self.room, f"1d1 [1] + {bonus} = {bonus + 1}")

    def assert_trusted(self, reader, room, text):
        message = reader.read(room, self.veneer, text)
        assert (message["failure"], message["shield"]) == (None, "NONE")


@pytest.fixture
def table(player, synapse, bot):
    return Table(synapse, bot, player("gm"))


def test_replies_carry_no_shield_for_a_latecomer_or_after_a_kill(table, player):
    table.roll(table.gm, 100)
    ann = player("ann")
    table.seat(ann)
    table.roll(table.gm, 200, ann)
    table.roll(ann, 300, table.gm)

    table.running.kill()
    bob = player("bob")
    table.seat(bob)
    bob.say(table.room, "!roll d1+400")
    table.running.start()
    for reader in (table.gm, ann, bob):
        table.assert_trusted(reader, table.room, "= 401")
    assert "Traceback" not in table.running.log()


def test_a_secret_roll_is_readable_in_private_chats_joined_after_it(table, player):
    ann = player("ann")
    table.seat(ann)
    table.gm.say(table.room, f"!gm add {table.gm.user.id}")
    table.assert_trusted(table.gm, table.room, "#1 gm")
    ann.say(table.room, "!secret roll d1+4320")
    table.assert_trusted(ann, table.room, "rolled in secret")
    for reader in (ann, table.gm):
        [chat] = eventually(reader.user.invitations)
        reader.join(chat, table.veneer)
        table.assert_trusted(reader, chat, "1d1 [1] + 4320 = 4321")
        reader.say(chat, "!roll d1+76")
        table.assert_trusted(reader, chat, "1d1 [1] + 76 = 77")
