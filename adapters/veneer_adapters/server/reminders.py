"""Sends the reminders that fall due on the networks that this process serves."""

from veneer_adapters.server.outbox import Outbox
from veneer_adapters.server.writer import StoreWriter
from veneer_macros.service import Service


async def send_reminders(service: Service, writer: StoreWriter, outbox: Outbox) -> None:
    while True:
        await outbox.has_reminders.wait()
        outbox.has_reminders.clear()
        for network in outbox.served():
            for due in await writer.call_unless_damaged(service.due_reminders, network) or ():
                if reminded := await writer.call_unless_damaged(service.remind, due):
                    await outbox.send(reminded[1].outbound)
