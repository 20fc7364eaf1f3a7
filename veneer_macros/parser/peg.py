"""Reads a grammar in Parsimonious's notation, leaving each regex to be compiled when it is first tried.

Compiling them is most of the cost of loading a grammar, and most runs need few of them.
"""

from typing import Any

from parsimonious.exceptions import BadGrammar
from parsimonious.expressions import Expression, Regex
from parsimonious.grammar import RuleVisitor, rule_grammar
from parsimonious.nodes import Node


class _Uncompiled:
    """Stands in for an expression's regex until the first match, so that later ones cost nothing extra."""

    flags = 0

    def __init__(self, expression: Regex, pattern: str) -> None:
        self.expression = expression
        self.pattern = pattern

    def match(self, text: str, start: int) -> object:
        self.expression.re = Regex(self.pattern).re
        return self.expression.re.match(text, start)


class _RuleReader(RuleVisitor):
    unwrapped_exceptions = (BadGrammar,)

    def visit_regex(self, node: Node, children: Any) -> Any:
        _tilde, pattern, flags, _space = children
        if flags.text:
            raise BadGrammar(f"Put the flags inside the pattern, as (?{flags.text}): {node.text}")
        expression: Any = Regex("")
        expression.re = _Uncompiled(expression, pattern.literal)
        expression.identity_tuple = (pattern.literal,)  # what expressions are compared by
        return expression


def read_rules(source: str) -> dict[str, Expression]:
    rules, _first = _RuleReader().visit(rule_grammar.parse(source))
    return dict(rules)
