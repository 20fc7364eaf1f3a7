import json
import re
from pathlib import Path

import pytest

from veneer_adapters import __version__

ROOT = Path(__file__).parents[2]
LOG = "<ann> !new Björn lore 2\n\n* ann thinks\n<@ann> !check lore dc 10 −1\n"


def records(done):
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_the_example_log_gives_its_transcript(veneer):
    transcript = (ROOT / "examples/tavern.txt").read_text(encoding="utf-8")
    assert veneer("run", ROOT / "examples/tavern.log", "--operator", "gm", "--seed", 7).stdout == transcript


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1252", "\r\n")]
)
def test_json_records_however_the_log_was_saved(veneer, tmp_path, encoding, newline):
    (tmp_path / "a.log").write_text(LOG.replace("−", "–"), encoding=encoding, newline=newline)
    assert records(veneer("run", "a.log", "--format", "json", "--dice", "10"))[1] == {
        "line": 4,
        "sender": "ann",
        "ok": True,
        "faces": [10],
        "results": [{"total": 10, "natural": 10, "dc": 10, "success": True, "margin": 0}],
        "replies": [{"to": "room", "text": "#2 ann as Björn: Lore [10] +1 -1 = 10 vs DC 10: success"}],
    }
    assert [path.name for path in tmp_path.iterdir()] == ["a.log"]


def test_a_log_run_again_applies_only_what_is_new(veneer):
    def lines_answered(log, room="one"):
        return [
            each["line"]
            for each in records(veneer("run", "-", "--format", "json", "--db", "a.db", "--room", room, typed=log))
        ]

    roll = "<ann> !roll d6\n"
    assert lines_answered(roll * 2) == [1, 2]
    assert lines_answered(roll * 3) == [3]
    assert lines_answered("<bob> another night\n" + roll) == [2]
    assert lines_answered(roll, room="two") == [1]


def test_run_is_told_who_is_who_and_reports_on_standard_error(veneer):
    log = "<gm> hi\n-!- You're now known as fate\n<fate> !npc Orc\n<dice> !roll d6\n???\n"
    done = veneer("run", "-", "--format", "json", "--operator", "gm", "--me", "gm", "--bot", "dice", typed=log)
    assert [(each["sender"], each["ok"]) for each in records(done)] == [("fate", True)]
    assert done.stderr.splitlines() == [
        "veneer: The dice are rolled anew, so results differ from any that the players saw.",
        "veneer: Left out 1 old line of the bot's.",
        "veneer: Skipped 1 line that did not look like chat; the first is line 5: ???",
    ]


def test_play_keeps_its_table(veneer):
    veneer("play", typed="!new Asha personality 3\n<bob> !new Bjorn awareness 2\n")
    done = veneer("play", "--dice", "9", typed="!check persuade vs insight @bob\n")
    assert done.stdout == "#3 you as Asha: Persuade [9] +3 = 12 vs Bjorn's passive Insight 12: success\n"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("run missing.log", "No such file"),
        ("run .", "Is a directory"),
        ("run notes.txt", "line 1: dear diary"),
        ("run - --dice 7", "does not fit a d6"),
        ("run - --dice x", "whole numbers"),
        ("run - --format xml", "xml"),
        ("run - --db notes.txt", "not a database"),
        ("run - --db nowhere/a.db", "folder that exists"),
        ("run - --db mysql://ann:secret@127.0.0.1/x", "mysql://"),
        ("run - --db ~nobody-here/a.db", "folder that exists"),
        ("paly", "play"),
        ("serve", "no veneer.toml"),
        ("serve --config notes.txt", "not valid TOML"),
        ("serve --irc tavern", "ircs://"),
    ],
)
def test_a_mistake_gets_one_line(veneer, tmp_path, arguments, cause):
    (tmp_path / "notes.txt").write_text("dear diary\n" * 20)
    done = veneer(*arguments.split(), typed="<ann> !roll d6\n")
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1)
    assert cause in done.stderr
    assert "secret" not in done.stderr
    assert (tmp_path / "notes.txt").read_text() == "dear diary\n" * 20


def test_macro_files_on_the_command_line(veneer, tmp_path):
    (tmp_path / "good.macros").write_text("macro one { roll 1 }")
    (tmp_path / "bad.macros").write_text("macro two {\n  rol 2\n}")
    assert "ann: 1 = 1" in veneer("run", "-", "--macros", "good.macros", typed="<ann> !one").stdout
    assert veneer("macros", "check", "good.macros").returncode == 0
    done = veneer("macros", "check", ".")
    assert (done.returncode, done.stdout.split(" There")[0]) == (1, "bad.macros:2:3:")


def test_version(veneer):
    done = veneer("--version")
    assert (done.returncode, done.stdout) == (0, f"veneer {__version__}\n")


@pytest.mark.parametrize(("command", "flag"), [("", "--version"), ("erase", "--yes"), ("sheets export", "--secrets")])
def test_help_shows_a_flag_without_a_value_and_cuts_no_summary_short(veneer, command, flag):
    shown = veneer(*command.split(), "--help").stdout
    assert flag in shown
    assert "bool" not in shown
    assert not re.search(r"\w\.\.\.$", shown, re.MULTILINE)
