"""Where Veneer keeps things when it is not told."""

from pathlib import Path

import platformdirs

from veneer_macros.errors import SetupError


def data_folder() -> Path:
    folder = platformdirs.user_data_path("veneer", appauthor=False)
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise SetupError(f"Cannot make the data folder {folder}: {error.strerror}. Name a database instead.") from None
    return folder


def default_database() -> str:
    return str(data_folder() / "veneer.db")
