import os
import subprocess
import sys

import pytest


@pytest.fixture
def veneer(tmp_path):
    """Runs the command in a scratch folder, with a data folder of its own."""

    def run(*arguments, typed=""):
        return subprocess.run(
            [sys.executable, "-m", "veneer_adapters", *map(str, arguments)],
            input=typed,
            cwd=tmp_path,
            env={**os.environ, "XDG_DATA_HOME": str(tmp_path / "data")},
            capture_output=True,
            encoding="utf-8",
        )

    return run
