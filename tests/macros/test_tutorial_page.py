"""Every file and exchange in the tutorial, run as it is printed."""

import re
from pathlib import Path

import pytest

from tests.playing import Room
from veneer_adapters.cli.transcripts import check_transcript
from veneer_macros.parser.game_builder import EXAMPLES
from veneer_macros.rulesets.check import FACTS

PAGE = (Path(__file__).parents[2] / "docs/author/tutorial.md").read_text(encoding="utf-8")
OPENING = "<gm> !game lantern\n<ann> !new Mira, nerve 3, wits 2\n"


def exchanges():
    """Each exchange, with the last file that is printed above it."""
    source = None
    for language, text in re.findall(r"```(macros|chat)\n(.*?)```", PAGE, re.DOTALL):
        if language == "macros":
            source = text
        else:
            yield pytest.param(source, text, id=text.splitlines()[0])


@pytest.mark.parametrize(("source", "chat"), list(exchanges()))
def test_an_exchange(tmp_path, source, chat):
    file, transcript = tmp_path / "lantern.macros", tmp_path / "lantern.transcript"
    file.write_text(source, encoding="utf-8")
    assert Room(macros=tmp_path).registry.lint() == []
    opening = "" if chat.startswith("<gm> !game") else OPENING
    transcript.write_text(opening + chat, encoding="utf-8")
    assert check_transcript(transcript, [file], update=True) == []
    assert transcript.read_text(encoding="utf-8").endswith(chat)


def test_every_file_has_an_exchange():
    assert len({each.values[0] for each in exchanges()}) == PAGE.count("```macros") > 0


def test_the_reference_is_complete():
    reference = PAGE.partition("\n## Reference\n")[2]
    assert [word for word in EXAMPLES if f"| `{word}" not in reference] == []
    assert [fact for fact in FACTS if f"`$check.{fact}`" not in reference] == []
