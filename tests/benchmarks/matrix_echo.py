"""The least that a matrix-nio bot can do: `python -m tests.benchmarks.matrix_echo URL USER DEVICE TOKEN FOLDER`."""

import asyncio
import sys

import nio


async def echo(homeserver, user, device, token, folder):
    client = nio.AsyncClient(homeserver, store_path=folder)
    client.restore_login(user, device, token)

    async def join(room, _event):
        await client.join(room.room_id)

    async def answer(room, event):
        content = {"msgtype": "m.notice", "body": event.body}
        await client.room_send(room.room_id, "m.room.message", content, ignore_unverified_devices=True)

    client.add_event_callback(join, nio.InviteMemberEvent)
    client.add_event_callback(answer, nio.RoomMessageText)
    await client.sync_forever(30_000)


if __name__ == "__main__":
    asyncio.run(echo(*sys.argv[1:]))
