"""Which store a subcommand means: `--db`, else `--config`, else veneer.toml here, else the data folder's."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from veneer_macros.errors import SetupError

if TYPE_CHECKING:
    from veneer_adapters.config import Config
    from veneer_macros.store.store import Store

DEFAULT_CONFIG = Path("veneer.toml")

ConfigFile = Annotated[Path | None, typer.Option("--config", metavar="FILE", help="Default: veneer.toml.")]
StoredRoom = Annotated[
    str | None, typer.Option("--room", metavar="NAME", help="As veneer rooms lists it. Needless if there is one.")
]
Replace = Annotated[bool, typer.Option("--replace", help="Overwrite what is there.")]


def required_config(file: Path | None) -> "Config":
    from veneer_adapters.config import load_config

    if file is None and not DEFAULT_CONFIG.exists():
        raise SetupError("There is no veneer.toml here. Write one with veneer init, or give --config FILE.")
    return load_config(file or DEFAULT_CONFIG)


def chosen_config(db: str | None, file: Path | None, must_exist: bool, for_keys: bool = False) -> "Config":
    """With a config, `--db` takes the place of its database alone. A PostgreSQL one keeps its Matrix keys."""
    from veneer_adapters.config import Config
    from veneer_macros.store.database import sqlite_path

    config = required_config(file) if file or ((db is None or for_keys) and DEFAULT_CONFIG.exists()) else Config()
    if db and config.matrix and not sqlite_path(db):
        config.keys = config.keys_folder
    config.database = db or config.database
    if must_exist and (path := sqlite_path(config.address)) and not path.exists():
        raise SetupError(f"There is no store at {path}. Check --db or --config.")
    return config


@contextmanager
def chosen_store(db: str | None, file: Path | None, must_exist: bool = True) -> Iterator["Store"]:
    from veneer_macros.store.store import Store

    with closing(Store(chosen_config(db, file, must_exist).address)) as store:
        yield store
