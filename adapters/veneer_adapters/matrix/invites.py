"""Joining rooms. The homeserver reports an invitation once, so each is stored until it has been answered."""

import asyncio
import logging

from msgspec import Struct
from nio import InviteMemberEvent

from veneer_adapters.matrix.client import Client, Trouble, patiently
from veneer_adapters.matrix.config import MatrixConfig
from veneer_adapters.matrix.ids import matches
from veneer_adapters.matrix.notes import Note
from veneer_adapters.matrix.private_chats import PrivateChats
from veneer_adapters.matrix.rooms import Rooms

log = logging.getLogger(__name__)


class Invite(Struct):
    inviter: str
    direct: bool


class Invites:
    def __init__(
        self, config: MatrixConfig, client: Client, rooms: Rooms, chats: PrivateChats, pending: Note[dict[str, Invite]]
    ) -> None:
        self._config, self._client, self._rooms, self._chats, self._pending = config, client, rooms, chats, pending
        self._unanswered: asyncio.Queue[tuple[str, Invite]] = asyncio.Queue()
        for waiting in pending.value.items():
            self._unanswered.put_nowait(waiting)

    async def receive(self, room_id: str, state: list[object]) -> None:
        own = [
            event for event in state if isinstance(event, InviteMemberEvent) and event.state_key == self._config.user
        ]
        # The last is the invitation itself; what precedes it is the inviting server's unchecked word.
        if own and own[-1].membership == "invite":
            invite = self._pending.value[room_id] = Invite(own[-1].sender, own[-1].content.get("is_direct") is True)
            await self._pending.save()
            self._unanswered.put_nowait((room_id, invite))

    async def run(self) -> None:
        await self._rooms.current.wait()
        async with asyncio.TaskGroup() as tasks:
            for room in self._config.rooms:
                tasks.create_task(self._join(room))
            while True:
                tasks.create_task(self._answer(*await self._unanswered.get()))

    async def _answer(self, room_id: str, invite: Invite) -> None:
        await self._rooms.current.wait()
        if room_id not in self._rooms.joined:
            if self._allows(invite):
                await (self._chats.record(room_id, invite.inviter) if invite.direct else self._chats.forget(room_id))
                await self._join(room_id)
            else:
                log.warning(
                    "Declining an invitation from %s. To accept theirs, add them to invites_from.", invite.inviter
                )
                await self._request(f"decline {room_id}", "rooms", room_id, "leave")
        if self._pending.value.get(room_id) is invite:
            del self._pending.value[room_id]
            await self._pending.save()

    def _allows(self, invite: Invite) -> bool:
        if matches(invite.inviter, self._config.ignore):
            return False
        return matches(invite.inviter, self._config.invites_from) or (invite.direct and self._plays(invite.inviter))

    def _plays(self, user: str) -> bool:
        return any(room.has_joined(user) for key, room in self._rooms.joined.items() if not self._chats.peer(key))

    async def _join(self, room: str) -> None:
        if room not in self._rooms.joined and await self._request(f"join {room}", "join", room):
            log.info("%s is in %s.", self._config.user, room)

    async def _request(self, doing: str, *path: str) -> bool:
        try:
            await patiently(doing, lambda: self._client.call("POST", *path, body={}))
        except Trouble as trouble:
            if trouble.logged_out:
                raise
            log.error("Cannot %s: %s. Check the room's address, or invite %s.", doing, trouble, self._config.user)
            return False
        return True
