"""Every example on the macros page, run as it is printed."""

import re
from pathlib import Path

import pytest

from tests.playing import Room
from veneer_adapters.logs.lines import read_line
from veneer_macros.dice.source import seeded_dice

PAGE = (Path(__file__).parents[2] / "docs/author/macros.md").read_text(encoding="utf-8")


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)


@pytest.mark.parametrize("chat", blocks("chat"), ids=lambda chat: chat[6:24])
def test_a_chat_example(chat):
    room, transcript = Room(faces=seeded_dice(7)), []
    room.ann("!new Asha personality 3, persuade 2")
    room.bob("!new Bjorn awareness 2, insight 2")
    for line in (read_line(1, raw) for raw in chat.splitlines() if not raw.startswith("<veneer>")):
        transcript += [str(line), f"<veneer> {room.send(line.nick, line.text, action=line.action).text}"]
    assert transcript == chat.splitlines()


def test_the_file_example(tmp_path):
    [source] = blocks("macros")
    (tmp_path / "heist.macros").write_text(source)
    room = Room(macros=tmp_path)
    files = room.registry
    assert files.lint() == []
    room.gm("!game freeform\n!npc Vault, firewall 5")
    room.ann("!new Vex, hacking 2")
    assert room.ann("!hack Vault 3", 11, 10).text.endswith("hack says “Vex is in.”")
    assert room.ann("!hack Vault", 11, 10, 4, 2).text.endswith("hack says “Alarm! 3 guards are coming.”")
