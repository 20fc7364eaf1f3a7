"""`veneer serve` against Synapse."""

import re

from tests.servers.matrix import PASSWORD
from tests.servers.waiting import eventually


class Table:
    def __init__(self, server, bot):
        self.veneer, self.ann = server.user("veneer"), server.user("ann")
        self.bob = server.user("bob", "Bob the Bold")
        config = f"""
            [[matrix]]
            homeserver = "{server.url}"
            user = "{self.veneer.id}"
            password_env = "MATRIX_PASSWORD"
            invites_from = ["{self.ann.id}"]
        """
        self.running = bot(config, env={"MATRIX_PASSWORD": PASSWORD})
        self.room = self.ann.create_room(self.veneer, self.bob)
        self.bob.join(self.room)
        eventually(lambda: self.ann.membership(self.room, self.veneer) == "join")

    def ask(self, player, text, **more):
        return player.ask(self.room, self.veneer, text, **more)

    def roll(self, numbers):
        for number in numbers:
            self.ann.say(self.room, f"!roll d6 # n{number}n")

    def answered(self, last):
        """The rolls that were answered, once the last is."""

        def numbers():
            return [int(n) for n in re.findall(r"n(\d+)n", " ".join(self.ann.lines_from(self.room, self.veneer)))]

        eventually(lambda: last in numbers())
        return numbers()


def test_the_headline_check_before_and_after_a_kill(synapse, bot):
    table = Table(synapse, bot)
    assert "Asha" in table.ask(table.ann, "!new Asha personality 3, persuade 2")
    assert "Bjorn" in table.ask(table.bob, "!new Bjorn awareness 2, insight 2")
    for _ in range(2):
        [line] = table.ask(table.ann, "!check persuade vs insight", pill=table.bob).splitlines()
        assert re.search(r"Asha.*\+5.*Bjorn.*passive Insight 14", line)
        table.running.kill()
        table.running.start()
    assert PASSWORD not in table.running.log()
    assert "Traceback" not in table.running.log()


def test_only_an_operator_changes_the_prefix(synapse, bot):
    table = Table(synapse, bot)
    table.ask(table.bob, "!config prefix ?")
    assert "unchanged" in table.ask(table.bob, "!roll d6 # unchanged")
    table.ask(table.ann, "!config prefix ?")
    assert "changed" in table.ask(table.bob, "?roll d6 # changed")


def test_each_command_is_answered_once_across_kills_and_a_lost_homeserver(own_synapse, bot):
    server = own_synapse()
    table = Table(server, bot)
    for first in (0, 8):
        table.roll(range(first, first + 4))
        table.running.kill()
        table.roll(range(first + 4, first + 8))
        table.running.start()
        table.answered(first + 4)
    table.roll([16])
    server.stop()
    eventually(lambda: "Cannot sync" in table.running.log())
    server.start()
    table.roll([17])
    assert table.answered(17) == list(range(18))
    assert "Traceback" not in table.running.log()


def test_a_backlog_is_merged_under_the_default_rate_limit(own_synapse, bot):
    server = own_synapse(rate_limits=True)
    table = Table(server, bot)
    exemption = f"/_synapse/admin/v1/users/{table.ann.id}/override_ratelimit"
    server.request("POST", exemption, {"messages_per_second": 0}, server.user("admin", admin=True).token)
    for number in range(11):  # one by one, to use up the bot's allowance
        table.roll([number])
        table.answered(number)
    table.roll(range(11, 25))
    assert table.answered(24) == list(range(25))
    assert len(table.ann.events_from(table.room, table.veneer)) < 20


def test_a_wrong_password_ends_with_one_line(synapse, bot):
    config = f'[[matrix]]\nhomeserver = "{synapse.url}"\nuser = "{synapse.user("veneer").id}"\npassword_env = "P"'
    running = bot(config, env={"P": "wrong"})
    assert running.wait() != 0
    assert "Check the user and the password" in running.log()
    assert "Traceback" not in running.log()


def test_a_gm_uploads_a_macro_file(synapse, bot):
    table = Table(synapse, bot)
    good = "macro greet { say Hej, Björn }".encode("utf-16")
    table.bob.upload(table.room, "house.macros", good)
    table.ann.upload(table.room, "holiday.jpg", good)
    table.ann.upload(table.room, "huge.macros", b"#" * 262_145)
    table.ann.upload(table.room, "broken.macros", b"macro one { roll d6 }\nmacro two { say $nobody }")
    table.ann.upload(table.room, "house.macros", good, encrypted=True)
    table.bob.say(table.room, "!one")
    table.bob.say(table.room, "!greet")
    eventually(lambda: "Hej, Björn" in "".join(table.ann.lines_from(table.room, table.veneer)))
    expected = ["Only a GM", "262,144 bytes", "line 2, column 17", "1 macro and 0 tables", "greet says"]
    for line, words in zip(table.ann.lines_from(table.room, table.veneer), expected, strict=True):
        assert words in line
