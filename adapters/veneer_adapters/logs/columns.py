"""Splits a block of a text log into columns, so that its ordinary chat need not be parsed line by line."""

import re
from functools import lru_cache
from typing import Any

from msgspec import Struct

# How a text starts that is surely no command or result. Whatever this misses is only read more slowly.
_PROSE = r"""[\w"“„«‘'(*:>@-]"""
_MAYBE_AN_INLINE_ROLL = re.compile(r"\[[^ -Z\\-~\w]")  # a colour code may stand between its brackets
_COLOUR = r"(?:\x03\d\d(?!,)|)"  # mIRC logs each line's

_STAMP_PART = re.compile(r"(?P<year>[0-9]{3,})|(?P<number>[0-9]+)|(?P<word>[^\W0-9]+)|(?P<space> +)|.")
_ANY = {"year": "[0-9]{3,10}+", "number": "[0-9][0-9]?+", "word": r"[^\W0-9]{1,16}+", "space": "  ?+"}


@lru_cache(maxsize=256)
def shape_of(stamp: str) -> str:
    """Return a pattern for the stamps that differ from this one in their numbers and words alone."""
    return _STAMP_PART.sub(lambda part: _ANY.get(part.lastgroup or "") or re.escape(part[0]), stamp)


class Columns(Struct):
    """Each line's parts. Its head is what stands between stamp and text, such as ` <@ann> `."""

    stamps: list[Any]  # None where a line has none of the shape
    heads: list[Any]  # None where a line may be more than ordinary chat
    texts: list[str]

    @classmethod
    def of(cls, block: str, shape: str, separator: str, head: str) -> "Columns":
        """Split whole lines by these patterns, none of which may have a group or take a new line."""
        after_stamp = f"(?={separator})" if separator else ""
        cells = re.split(rf"(?:{_COLOUR}({shape}){after_stamp}(?:({head})(?={_PROSE})|)|)(.*+)\n", block)
        columns = cls(cells[1::4], cells[2::4], cells[3::4])
        index = place = 0
        for found in _MAYBE_AN_INLINE_ROLL.finditer(block):
            index, place = index + block.count("\n", place, found.start()), found.start()
            columns.drop_head(index)
        return columns

    def drop_head(self, index: int) -> None:
        """Mark a line as one that may be more than ordinary chat."""
        if head := self.heads[index]:
            self.heads[index], self.texts[index] = None, head + self.texts[index]

    def line(self, index: int) -> str:
        return f"{self.stamps[index] or ''}{self.heads[index] or ''}{self.texts[index]}"
