"""Resident memory of `veneer serve` after a million commands on IRC, with an encrypted Matrix room open too."""

import subprocess
from itertools import count

from tests.benchmarks.irc_bots import Veneer, installed
from tests.benchmarks.irc_driver import CHANNELS, PLAYERS, said
from tests.benchmarks.irc_speed import checks
from tests.benchmarks.matrix import room_with
from tests.benchmarks.measure import show
from tests.servers.matrix import PASSWORD, Synapse


class OnBothNetworks(Veneer):
    def configure(self, port, channels):
        arguments = super().configure(port, channels)
        (self.folder / "password").write_text(PASSWORD)
        with (self.folder / "veneer.toml").open("a") as config:
            config.write(f'[[matrix]]\nhomeserver = "{self.homeserver}"\nuser = "{self.matrix_id}"\n')
            config.write('password_file = "password"\ninvites_from = ["*"]\n')
        return arguments


def mixed(channel, checking, numbers):
    """Checks, and rolls whose text never repeats, so that every cache fills."""
    while True:
        yield next(checking)
        yield said(PLAYERS[channel][0], channel, f"!roll 2d6+{next(numbers)}")


def megabytes(process):
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(process.pid)])) * 1024 / 1e6


def main():
    with installed(OnBothNetworks) as bot:
        server = Synapse(bot.folder / "synapse")
        try:
            account = server.user("veneer")
            bot.homeserver, bot.matrix_id = server.url, account.id
            with bot.connected(CHANNELS) as driver:
                room_with(server.user("ann"), account, encrypted=True)
                numbers, sizes = count(), []
                lines = {channel: mixed(channel, each, numbers) for channel, each in checks(driver).items()}
                for goal in (100_000, 1_000_000):
                    while next(numbers) * 2 < goal:
                        driver.load(lines, rb"#\d+ ", 0.5)
                    sizes.append(megabytes(bot.process))
        finally:
            server.stop()
    detail = f"{sizes[1]:.0f} MB beside {sizes[0]:.0f}"
    show("Memory after a million commands, beside 100,000", sizes[1] / sizes[0], "within 1.1, under 150 MB", detail)
