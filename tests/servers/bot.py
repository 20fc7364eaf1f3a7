"""`veneer serve` in a process of its own."""

import os
import subprocess
import sys

import pytest

LIMIT_LIFTED = "[limits]\ncommands_per_minute = 0\n"


class Bot:
    def __init__(self, folder, config, env=None, database="veneer.db"):
        self.folder = folder
        self.env = {**os.environ, "XDG_DATA_HOME": str(folder / "data"), **(env or {})}
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "veneer.toml").write_text(f'database = "{database}"\n{config}', encoding="utf-8")
        self.start()

    def start(self):
        command = [sys.executable, "-m", "veneer_adapters", "serve", "--config", str(self.folder / "veneer.toml")]
        with (self.folder / "bot.log").open("ab") as log:
            self.process = subprocess.Popen(command, env=self.env, stdin=subprocess.DEVNULL, stdout=log, stderr=log)

    def wait(self):
        return self.process.wait(60)

    def stop(self):
        self.process.terminate()
        return self.wait()

    def kill(self):
        self.process.kill()
        self.wait()

    def log(self):
        return (self.folder / "bot.log").read_text(encoding="utf-8")


@pytest.fixture
def bot(tmp_path):
    started = []

    def start(config, env=None, **options):
        started.append(Bot(tmp_path / f"bot{len(started)}", config, env, **options))
        return started[-1]

    yield start
    for running in started:
        running.kill()
        print(running.log())
