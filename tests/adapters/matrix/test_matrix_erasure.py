"""`veneer erase` beside a running bot, in an encrypted room on Synapse."""

from contextlib import closing

from tests.adapters.matrix.game_room import GameRoom
from tests.servers.matrix_adapter import BlockingPlayer
from tests.servers.waiting import eventually


def test_an_erased_players_devices_leave_the_key_store_and_both_players_can_play_on(synapse, bot, veneer):
    game = GameRoom(synapse, bot, encrypted=True)
    with closing(BlockingPlayer(game.bob, game.room)) as bob, closing(BlockingPlayer(game.ann, game.room)) as ann:

        def ask(player, command, answer):
            player.text_from(game.veneer)
            player.say(command)
            eventually(lambda: answer in player.text_from(game.veneer))

        ask(ann, "!new Asha", "Asha")
        ask(bob, "!new Bjorn", "Bjorn")
        [store] = game.running.folder.glob("matrix/*/keys-*.db")
        [device] = game.ann.call("POST", "keys", "query", body={"device_keys": {game.bob.id: []}})["device_keys"][
            game.bob.id
        ].values()
        traces = [game.bob.id, game.bob.device, *device["keys"].values()]
        assert all(each.encode() in store.read_bytes() for each in traces)

        assert veneer("erase", game.bob.id, "--yes", "--config", game.running.folder / "veneer.toml").returncode == 0
        eventually(lambda: game.running.log().count("Connected to") == 2)
        assert not [each for each in traces if each.encode() in store.read_bytes()]

        ask(ann, "!roll d6 # still here", "still here")
        ask(bob, "!roll d6 # under the erased key", "/discardsession")
        bob.discard_session()
        ask(bob, "!roll d6 # back again", "back again")
