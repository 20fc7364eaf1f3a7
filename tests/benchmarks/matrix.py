"""From a player's send to their reading the answer, on Synapse: `!roll` in `veneer serve`, beside a bare echo bot.

The bots take turns message by message, each in its own process.
"""

import asyncio
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from statistics import median, quantiles

import nio

from tests.benchmarks.measure import show
from tests.servers.bot import LIMIT_LIFTED, Bot
from tests.servers.matrix import PASSWORD, Synapse, account_config
from tests.servers.matrix_adapter import EncryptingPlayer
from tests.servers.waiting import eventually

COUNT = 200  # for each bot in each kind of room; two room keys' worth
WARM_UP = 5
LONGEST_SECONDS = 35  # for each kind of room, on a slow machine
REST_SECONDS = 0.02  # for the last bot to hear its own answer


async def round_trips(user, rooms_by_kind):
    answers = asyncio.Queue()
    async with EncryptingPlayer(user) as player:
        player.add_event_callback(lambda _room, event: answers.put_nowait(event.body), nio.RoomMessageNotice)
        listening = asyncio.create_task(player.sync_forever(30_000))
        await player.synced.wait()

        async def round_trip(room, number):
            await asyncio.sleep(REST_SECONDS)
            content = {"msgtype": "m.text", "body": f"!roll 1d20+5 # n{number}n"}
            start = time.perf_counter()
            await player.room_send(room, "m.room.message", content, ignore_unverified_devices=True)
            assert f"n{number}n" in await asyncio.wait_for(answers.get(), 30)
            return time.perf_counter() - start

        timings = {}
        for kind, rooms in rooms_by_kind.items():
            rows, deadline = [], time.monotonic() + LONGEST_SECONDS
            while len(rows) < WARM_UP + COUNT and time.monotonic() < deadline:
                rows.append([await round_trip(room, len(rows)) for room in rooms])
            timings[kind] = list(zip(*rows[WARM_UP:], strict=True))
        listening.cancel()
    return timings


def room_with(player, bot, encrypted):
    room = player.create_room(bot, encrypted=encrypted)
    eventually(lambda: player.membership(room, bot) == "join")
    return room


def spread(timings):
    return f"{median(timings) * 1000:.1f} ms (p95 {quantiles(timings, n=20)[-1] * 1000:.0f})"


def main():
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        server = Synapse(folder / "synapse")
        stack.callback(server.stop)
        player, ours, bare = server.user("ann"), server.user("veneer"), server.user("echo")
        veneer = Bot(folder / "veneer", account_config(ours, "*") + LIMIT_LIFTED, env={"PW": PASSWORD})
        stack.callback(veneer.kill)
        login = [server.url, bare.id, bare.device, bare.token, folder]
        echo = stack.enter_context(subprocess.Popen([sys.executable, "-m", "tests.benchmarks.matrix_echo", *login]))
        stack.callback(echo.kill)
        rooms = {
            kind: [room_with(player, bot, kind == "encrypted") for bot in (ours, bare)]
            for kind in ("plain", "encrypted")
        }
        for kind, (mine, theirs) in asyncio.run(round_trips(player, rooms)).items():
            detail = f"{spread(mine)} beside {spread(theirs)}, medians of {len(mine)}"
            title = f"Matrix round trip, {kind}, beside a bare echo bot"
            show(title, median(mine) / median(theirs), "1.15 or less", detail)
