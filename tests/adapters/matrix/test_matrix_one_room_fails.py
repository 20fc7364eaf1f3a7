"""A homeserver that keeps failing for one room, copied by a proxy in front of Synapse."""

import pytest

from tests.adapters.matrix.test_matrix_other_servers import Rewriting
from tests.servers.matrix_adapter import in_loop, until
from tests.servers.matrix_proxy import SWALLOW, Proxy
from veneer_adapters.matrix import catch_up, inbound, sync_loop

FOR_EVER = 1000


@pytest.fixture(autouse=True)
def short_pages(monkeypatch):
    monkeypatch.setattr(catch_up, "PAGE_SIZE", 2)
    monkeypatch.setattr(sync_loop, "FETCH_WAIT_SECONDS", 0.2)


async def rooms_with_a_backlog(adapter, ann, proxy):
    async with adapter.running(homeserver=proxy.url):
        broken, sound = await adapter.room_with(ann), await adapter.room_with(ann)
        await adapter.caught_up(ann, sound)
    for number in range(4):
        ann.say(broken, f"!{number}")
    return broken, sound


def commands(adapter):
    return [text for text in adapter.server.texts if text.startswith("!")]


def without_state(room):
    room["state"]["events"] = []
    return True


@pytest.mark.parametrize(
    ("endpoint", "fault", "restart"),
    [("messages", 500, False), ("messages", SWALLOW, True), ("state", 502, False)],
)
@in_loop
async def test_the_other_rooms_go_on_and_the_failing_one_loses_nothing(adapter, ann, synapse, endpoint, fault, restart):
    async with Rewriting(synapse) as proxy:
        broken, sound = await rooms_with_a_backlog(adapter, ann, proxy)
        proxy.rewrite, proxy.faults = without_state, {f"{broken}/{endpoint}": [fault] * FOR_EVER}
        async with adapter.running(homeserver=proxy.url):
            ann.say(broken, "!4")
            ann.say(sound, "!elsewhere")
            await until(lambda: adapter.server.done)
            assert commands(adapter) == ["!elsewhere"]
            proxy.faults = {}
            if not restart:
                await until(lambda: len(adapter.server.done) == 6)
        async with adapter.running(homeserver=proxy.url):
            await until(lambda: len(adapter.server.done) == 6)
    assert ann.lines_from(broken, adapter.user) == [f"echo !{number}" for number in range(5)]


@in_loop
async def test_a_gap_that_is_given_up_is_announced_and_the_room_plays_on(adapter, ann, synapse, monkeypatch):
    monkeypatch.setattr(catch_up, "GIVE_UP_SECONDS", 1)
    async with Proxy(synapse) as proxy:
        broken, _ = await rooms_with_a_backlog(adapter, ann, proxy)
        proxy.faults = {f"{broken}/messages": [500] * FOR_EVER}
        async with adapter.running(homeserver=proxy.url):
            await until(lambda: len(adapter.server.done) == 3)
    assert ann.lines_from(broken, adapter.user) == [inbound.GAP, "echo !2", "echo !3"]


@pytest.mark.parametrize("failures", [2, FOR_EVER])
@in_loop
async def test_an_edit_waits_for_its_original_and_holds_up_nobody_else(
    adapter, ann, bob, synapse, monkeypatch, failures
):
    monkeypatch.setattr(inbound, "KEY_WAIT_SECONDS", 600 if failures == 2 else 1)
    async with Proxy(synapse) as proxy, adapter.running(homeserver=proxy.url):
        room = await adapter.room_with(ann, bob)
        original = await adapter.heard(ann, room, "roll")
        proxy.faults = {"/event/": [500] * failures}
        ann.edit(room, original.id, "!roll")
        await adapter.heard(bob, room, "hello")
        await until(lambda: adapter.server.done)
    assert ann.lines_from(room, adapter.user) == ["echo !roll" if failures == 2 else f"ann{inbound.UNCHECKED_EDIT}"]
