"""From a room's events to the hub's messages."""

from msgspec.structs import replace

from veneer_adapters.hub import Hub
from veneer_adapters.matrix import uploads
from veneer_adapters.matrix.client import Client, Json, mapping, string
from veneer_adapters.matrix.config import MatrixConfig
from veneer_adapters.matrix.ids import matches
from veneer_adapters.matrix.private_chats import PrivateChats
from veneer_adapters.matrix.reading import read, related_event
from veneer_adapters.matrix.rendering import context_for
from veneer_adapters.matrix.rooms import Room
from veneer_macros.errors import Refusal
from veneer_macros.messages import Message
from veneer_macros.replies import name, spans


class Inbox:
    def __init__(self, config: MatrixConfig, hub: Hub, client: Client, chats: PrivateChats) -> None:
        self._config, self._hub, self._client, self._chats = config, hub, client, chats

    async def take(self, room_id: str, room: Room, event: Json) -> None:
        kind, sender, content = event.get("type"), string(event.get("sender")), mapping(event.get("content"))
        if kind not in ("m.room.message", "m.room.encrypted") or "state_key" in event:
            return
        if not sender or sender == self._config.user or matches(sender, self._config.ignore):
            return
        peer = self._chats.peer(room_id)
        if peer and not (sender == peer and room.is_closed_to_all_but(peer)):
            return  # or a direct chat would be a way round invites_from
        member = room.member(sender)
        message = Message(
            self._config.name,
            room_id,
            replace(member, operator=False) if peer else member,
            "",
            event["event_id"],
            private=bool(peer),
            roster=room.roster,
            context=context_for(related_event(content, "m.thread"), event["event_id"]),
        )
        if kind == "m.room.message":
            if typed := read(content):
                self._hub.submit(replace(message, text=typed.text, action=typed.action, edits=typed.edits))
            elif file := uploads.macro_file_name(content):
                await self._take_file(replace(message, file=file), content)
        elif "ciphertext" in content:
            await self._admit_unreadable(message, string(content.get("session_id")))

    async def _take_file(self, message: Message, content: Json) -> None:
        try:
            self._hub.submit(replace(message, text=await uploads.download(self._client, content)))
        except Refusal as refusal:
            await self._hub.announce(message, spans(name(message.sender.name), ": ", refusal.cause))

    async def _admit_unreadable(self, message: Message, key: str) -> None:
        """Once for each missing key, which may lock a hundred messages."""
        notice = spans(
            "I could not decrypt a message from ",
            name(message.sender.name),
            ". If it was a command, type /discardsession in Element, or restart your client, and send it again.",
        )
        await self._hub.announce(replace(message, id=f"unreadable {message.sender.identity} {key[:64]}"), notice)
