import pytest
from parsimonious.exceptions import BadGrammar
from parsimonious.expressions import Regex

from veneer_macros.parser.grammar import RULES
from veneer_macros.parser.peg import read_rules


def test_every_regex_of_the_grammar_compiles():
    found, waiting = {}, list(RULES.values())
    while waiting:
        if id(expression := waiting.pop()) not in found:
            found[id(expression)] = expression
            waiting += getattr(expression, "members", ())
    regexes = [each for each in found.values() if isinstance(each, Regex)]
    assert len(regexes) > 50
    for each in regexes:
        each.re.match("", 0)
        assert type(each.re) is type(Regex("").re)


def test_a_regex_is_compiled_only_when_it_is_tried():
    rules = read_rules("either = ~r'a+' / ~r'(unclosed'")
    assert rules["either"].match("aab").text == "aa"


def test_flags_after_a_regex_are_refused():
    with pytest.raises(BadGrammar, match=r"\(\?i\)"):
        read_rules("letter = ~r'a'i")
