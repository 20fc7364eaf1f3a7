"""Finds the first of many patterns that fits a text, in one match."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Generic, TypeVar

Kind = TypeVar("Kind")

_NAMED_GROUP = re.compile(r"\(\?P<(\w+)>")


class PatternTable(Generic[Kind]):
    def __init__(self, rows: Sequence[tuple[Kind, str, str]], ending: str = "") -> None:
        """A row is a kind, a note for the reader, and a pattern whose groups all have names. `ending` follows each."""
        # Rows share names, so their groups go by number. An empty group after each row tells which has matched.
        self._source = "|".join(f"(?:{_NAMED_GROUP.sub('(', form)}){ending}()" for _, _, form in rows)
        self._rows: dict[int | None, tuple[Kind, list[tuple[str, int]]]] = {}  # by that group
        last = 0
        for kind, _, form in rows:
            groups = [(name, number) for number, name in enumerate(_NAMED_GROUP.findall(form), last + 1)]
            last += len(groups) + 1
            self._rows[last] = kind, groups

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        return re.compile(self._source)

    def match(self, text: str) -> tuple[Kind | None, dict[str, str]]:
        """Return the kind of the first row that fits the start of a text, and its groups."""
        if not (found := self._pattern.match(text)):
            return None, {}
        kind, groups = self._rows[found.lastindex]
        fields = {}
        for name, number in groups:
            fields[name] = found[number]
        return kind, fields
