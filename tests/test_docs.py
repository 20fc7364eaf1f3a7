import re
from pathlib import Path

import pytest

from tests import exchanges, reference
from veneer_adapters.config import load_config
from veneer_macros.parser.game_builder import EXAMPLES
from veneer_macros.rulesets.check import FACTS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
FIGURES = ROOT / "docs/performance.md"  # no two runs give the same, so it has no exchange


def test_the_command_reference_is_fresh():
    assert reference.PAGE.read_text(encoding="utf-8") == reference.page(), "run: make reference"


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md", ROOT / "CONTRIBUTING.md"], ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}, file


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_exchange_gets_the_replies_that_it_shows(page):
    text = page.read_text(encoding="utf-8")
    assert exchanges.replayed(text) == text


@pytest.mark.parametrize("page", [each for each in PAGES if each != FIGURES], ids=lambda page: page.name)
def test_every_page_opens_with_its_purpose_and_a_tested_exchange(page):
    outline = exchanges.BLOCK.sub(r"```\g<kind>", page.read_text(encoding="utf-8")).partition("\n## ")[0]
    title, purpose, *rest = re.sub(r"(?s)<!--.*?-->\s*", "", outline).split("\n\n")
    assert title.startswith("# ")
    assert purpose.endswith((".", ":"))
    assert {each.strip() for each in rest} & {f"```{kind}" for kind in exchanges.TESTED}


@pytest.mark.parametrize(
    "wrong",
    [
        "```chat\n<ann> !roll d6+1\n<veneer> #1 ann: 1d6 [3] + 1 = 5\n```",
        "```chat\n<ann> !roll d6\n```",
        "```chat\n<ann> hello\n<veneer> hello\n```",
        "```console\n$ veneer --version\nveneer 0.0.…\n```",
    ],
)
def test_a_wrong_exchange_is_found(wrong):
    assert exchanges.replayed(wrong) != wrong


def test_the_reference_for_game_files_is_complete():
    page = (ROOT / "docs/author/game-files.md").read_text(encoding="utf-8")
    assert [word for word in EXAMPLES if f"| `{word}" not in page] == []
    assert [fact for fact in FACTS if f"`$check.{fact}`" not in page] == []


def test_the_example_config_loads_with_its_options_switched_on(tmp_path):
    example = (ROOT / "deploy" / "veneer.example.toml").read_text(encoding="utf-8")
    (tmp_path / "veneer.toml").write_text(re.sub(r"(?m)^# (?=\w+ = |\[)", "", example), encoding="utf-8")
    config = load_config(tmp_path / "veneer.toml")
    assert (config.irc[0].account, config.monitoring.host) == ("veneer", "127.0.0.1")
