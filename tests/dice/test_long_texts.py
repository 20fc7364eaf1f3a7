"""Long runs of one thing, which must not cost the parser much more than their length."""

import pytest
from parsimonious.expressions import Expression

from veneer_macros import Refusal, roll
from veneer_macros.parser.calls import parse_tokens
from veneer_macros.parser.macro_parser import parse_file


@pytest.fixture
def rules_tried(monkeypatch):
    tried, match_core = [], Expression.match_core
    monkeypatch.setattr(Expression, "match_core", lambda rule, *rest: tried.append(rule) or match_core(rule, *rest))
    return tried


@pytest.mark.parametrize("word", ["class", "Dwarf", "count", "@", "$", "+", "-"])
def test_a_word_is_not_tried_as_every_kind_of_dice(rules_tried, word):
    assert len(parse_tokens(f"{word} " * 100)) == 100
    assert len(rules_tried) < 1000


def test_a_run_of_plain_terms_is_one_node(rules_tried):
    assert roll("d1kh1[a] + 2 * " * 100 + "1").total == 201
    assert len(rules_tried) < 10


@pytest.mark.parametrize(("count", "cause"), [(2000, "32 modifiers"), (7000, "cannot read")])
def test_thousands_of_modifiers_are_refused(count, cause):
    with pytest.raises(Refusal, match=cause):
        roll("1d6" + "d1" * count)


@pytest.mark.parametrize("line", ["Roll" + "!" * 15_000, "|" * 15_000 + "x"], ids=["header", "rule"])
def test_a_table_may_have_a_heading_of_punctuation(line):
    (table,) = parse_file(f"table t {{\nThings\n{line}\n1. a\n2. b\n3. c\n}}", ()).definitions
    assert len(table.rows) == 3
