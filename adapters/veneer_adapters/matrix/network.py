"""One Matrix account as a network of the hub."""

import asyncio
import logging
from pathlib import Path

from veneer_adapters.hub import Hub
from veneer_adapters.matrix.client import Client, Trouble, pauses
from veneer_adapters.matrix.config import MatrixConfig
from veneer_adapters.matrix.courier import Courier
from veneer_adapters.matrix.invites import Invite, Invites
from veneer_adapters.matrix.keys import set_up_keys
from veneer_adapters.matrix.login import Vault, forget_login, log_in
from veneer_adapters.matrix.notes import Note
from veneer_adapters.matrix.outbox import Outbox
from veneer_adapters.matrix.private_chats import PrivateChats
from veneer_adapters.matrix.rooms import Rooms
from veneer_adapters.matrix.syncing import Syncing
from veneer_macros.messages import Letter

log = logging.getLogger(__name__)


class MatrixNetwork:
    def __init__(self, config: MatrixConfig, hub: Hub, folder: Path) -> None:
        self.name = config.name
        self._config, self._hub, self._folder = config, hub, folder
        self._outbox = Outbox(hub)

    def deliver(self, letter: Letter) -> None:
        self._outbox.add(letter)

    async def run(self) -> None:
        vault = Vault(self._folder)
        for pause in pauses():
            client = await log_in(self._config, vault)
            try:
                await set_up_keys(client, vault)
                await self._serve(client)
            except* Trouble:  # all other trouble is waited out where it arises
                log.warning("The homeserver ended the login of %s. Logging in again.", self._config.user)
                forget_login(vault)
            finally:
                await client.close()
            await asyncio.sleep(pause)

    async def _serve(self, client: Client) -> None:
        config, hub, rooms = self._config, self._hub, Rooms()
        since = Note(hub, config, "sync token", str, "")
        peers = Note(hub, config, "private chats", dict[str, str], {})
        pending = Note(hub, config, "invitations", dict[str, Invite], {})
        await asyncio.gather(since.load(), peers.load(), pending.load())
        chats = PrivateChats(config, client, rooms, peers)
        invites = Invites(config, client, rooms, chats, pending)
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(Syncing(config, hub, client, rooms, chats, invites, since).run())
            tasks.create_task(invites.run())
            tasks.create_task(self._outbox.run(Courier(client, rooms, chats)))
