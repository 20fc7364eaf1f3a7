"""From starting a process to its first answer: `veneer serve` on IRC and `veneer play`, beside Sopel."""

import re
import subprocess
import time

from tests.benchmarks.irc_bots import Sopel, Veneer, installed
from tests.benchmarks.irc_driver import CHANNELS, PLAYERS, said
from tests.benchmarks.measure import ROUNDS, show


def on_irc(bot):
    channel = CHANNELS[0]
    with bot.connected([channel]) as driver:
        driver.ask(channel, said(PLAYERS[channel][0], channel, bot.roll), bot.rolled)
        return time.perf_counter() - bot.started


def in_terminal(bot):
    start = time.perf_counter()
    with bot.launch(["-m", "veneer_adapters", "play"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(f"{bot.roll}\n".encode())
        process.stdin.close()
        assert any(re.search(bot.rolled, line) for line in process.stdout)
        return time.perf_counter() - start


def main():
    with installed(Sopel) as peer, installed(Veneer) as veneer:
        rounds = [(on_irc(peer), on_irc(veneer), in_terminal(veneer)) for _ in range(ROUNDS + 1)]
    sopel, *ours = zip(*rounds, strict=True)
    for name, (first, *later) in zip(("serve on IRC", "play"), ours, strict=True):
        detail = f"{min(later):.2f} s beside Sopel's {min(sopel):.2f} s; {first:.2f} s when it makes its store"
        show(f"Start to first answer, {name}", min(later) / min(sopel), "2.5 or less", detail)
