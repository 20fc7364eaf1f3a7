"""The subcommands of someone who runs the bot."""

from pathlib import Path
from typing import Annotated

import typer

from veneer_adapters.cli.options import Macros
from veneer_macros.errors import SetupError


def serve(
    config: Annotated[Path | None, typer.Option(metavar="FILE", help="Default: veneer.toml.")] = None,
    irc: Annotated[str | None, typer.Option(metavar="URL", help="ircs://host/#channel, with no file.")] = None,
    macros: Macros = None,
) -> None:
    """Run the bot on every configured network."""
    from veneer_adapters import serve as serving
    from veneer_adapters.config import Config, load_config
    from veneer_adapters.irc.config import IrcConfig

    if irc is None:
        path = config or Path("veneer.toml")
        if config is None and not path.exists():
            raise SetupError("There is no veneer.toml here. Give --config FILE, or --irc ircs://host/#channel.")
        return serving.serve(load_config(path), macros or [])
    if config is not None:
        raise SetupError("Give --config or --irc, not both.")
    try:
        network = IrcConfig.from_url(irc)
    except ValueError as error:
        raise SetupError(f"--irc: {error}") from None
    return serving.serve(Config(irc=[network]), macros or [])
