"""`veneer serve` under kills, a lost homeserver and the rate limit. VENEER_TEST_COMMANDS=1000 is the full size."""

import os
import random
import re
import time

from tests.adapters.matrix.table import Table
from tests.servers.waiting import eventually

COMMANDS = int(os.environ.get("VENEER_TEST_COMMANDS", "300"))
KILLS = COMMANDS // 50


def test_each_command_takes_effect_once_and_is_answered_once_in_order(own_synapse, bot):
    server = own_synapse()
    table, chance = Table(server, bot), random.Random(6)
    running = table.running
    table.ask(table.ann, "!new Asha")
    table.ask(table.ann, f"!counter hp {2 * COMMANDS}")
    kills = set(chance.sample(range(COMMANDS), KILLS))
    outage, starts = chance.randrange(COMMANDS), 1
    for number in range(COMMANDS):
        if number in kills:  # of a bot that is at work, not one that is still loading
            eventually(lambda starts=starts: running.log().count("Connected to") >= starts)
        table.ann.say(table.room, f"!adjust hp -1 # n{number}n")
        if number in kills:
            time.sleep(chance.uniform(0, 0.06))  # somewhere between the sync and the answer
            running.kill()
            starts = running.log().count("Connected to") + 1
            running.start()
        if number == outage:
            eventually(lambda starts=starts: running.log().count("Connected to") >= starts)
            server.stop()
            eventually(lambda: "Cannot sync" in running.log())
            server.start()
    assert table.answered(COMMANDS - 1) == list(range(COMMANDS))
    left = re.findall(r"→ (\d+) of", "\n".join(table.ann.lines_from(table.room, table.veneer)))
    assert list(map(int, left)) == list(range(2 * COMMANDS - 1, COMMANDS - 1, -1))
    assert f"hp {COMMANDS}/" in table.ask(table.ann, "!sheet")
    assert "Traceback" not in running.log()


def test_a_burst_is_merged_under_the_default_rate_limit(own_synapse, bot):
    server = own_synapse(rate_limits=True)
    table = Table(server, bot)
    exemption = f"/_synapse/admin/v1/users/{table.ann.id}/override_ratelimit"
    server.request("POST", exemption, {"messages_per_second": 0}, server.user("admin", admin=True).token)
    table.roll(range(30))
    assert table.answered(29) == list(range(30))
    assert len(table.ann.events_from(table.room, table.veneer)) <= 15  # ten go at once, then one in five seconds
