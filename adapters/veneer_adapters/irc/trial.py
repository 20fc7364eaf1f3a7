"""A login and nothing more, for `veneer doctor`."""

import asyncio
import ssl

from veneer_adapters.irc.config import IrcConfig
from veneer_adapters.irc.connection import Connection
from veneer_adapters.irc.features import Features
from veneer_adapters.irc.lines import Line
from veneer_adapters.irc.login import Login
from veneer_macros.text import one_line

TRIAL_SECONDS = 13.0


async def try_login(config: IrcConfig, password: str | None, tls: ssl.SSLContext | None) -> str:
    """Says who the server took us for. A running bot keeps its nick, since we then ask for a stand-in."""
    welcomed = asyncio.get_running_loop().create_future()

    def receive(line: Line) -> None:
        if handler := login.handlers.get(line.command):
            handler(line)
        if login.welcomed and not welcomed.done():
            welcomed.set_result(None)

    connection = Connection(receive)
    login = Login(config, password, Features(), connection.write)
    try:
        async with asyncio.timeout(TRIAL_SECONDS):
            await connection.open(config, tls)
            await asyncio.wait([welcomed, connection.ended], return_when=asyncio.FIRST_COMPLETED)
        if not welcomed.done():
            raise connection.ended.result()
    finally:
        connection.leave()
    account = f"logged in to the account {login.account}" if login.account else "with no account"
    taken = "" if login.is_me(config.nick) else f" ({config.nick} is in use, perhaps by the running bot)"
    return one_line(f"connected as {login.nick}{taken}, {account}")
