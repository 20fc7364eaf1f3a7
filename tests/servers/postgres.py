"""A real PostgreSQL on a free loopback port."""

import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import psycopg
import pytest

from tests.servers.programs import UNPRIVILEGED, program
from tests.servers.waiting import eventually, free_port

PASSWORD = "hunter2-secret"
_DEBIAN_FOLDERS = ":".join(map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)))


class Postgres:
    def __init__(self, folder):
        self._folder, self._numbers, self.port = folder, count(), free_port()
        (folder / "password").write_text(PASSWORD)
        options = "-D data -U veneer --pwfile password -A scram-sha-256 -E UTF8 --no-locale --no-sync"
        command = [program("initdb", "postgresql", _DEBIAN_FOLDERS), *options.split()]
        subprocess.run(command, cwd=folder, check=True, capture_output=True, **UNPRIVILEGED)
        self.start()

    def url(self, database):
        return f"postgresql://veneer:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def start(self):
        options = ["-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        command = [program("postgres", "postgresql", _DEBIAN_FOLDERS), *options]
        self._process = subprocess.Popen(command, cwd=self._folder, stderr=subprocess.DEVNULL, **UNPRIVILEGED)
        eventually(self._answers)

    def stop(self):
        self._process.send_signal(signal.SIGQUIT)  # at once, with no checkpoint
        self._process.wait(60)

    def run(self, statement, database="postgres"):
        with psycopg.connect(self.url(database), autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def new_database(self, options=""):
        name = f"store{next(self._numbers)}"
        self.run(f"CREATE DATABASE {name} TEMPLATE template0 {options}")
        return self.url(name)

    def _answers(self):
        assert self._process.poll() is None, "PostgreSQL has stopped"
        try:
            return self.run("SELECT 1")
        except psycopg.OperationalError:
            return False


@contextmanager
def running_postgres():
    with tempfile.TemporaryDirectory() as folder:
        if UNPRIVILEGED:
            shutil.chown(folder, UNPRIVILEGED["user"], UNPRIVILEGED["group"])
        server = Postgres(Path(folder))
        try:
            yield server
        finally:
            server.stop()


@pytest.fixture(scope="session")
def postgres():
    with running_postgres() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request, tmp_path):
    """The address of an empty store, of each kind."""
    if request.param == "sqlite":
        return str(tmp_path / "store.db")
    # A collation that orders keys otherwise than by code point, as most servers' default does.
    return request.getfixturevalue("postgres").new_database("LOCALE_PROVIDER icu ICU_LOCALE 'en'")
