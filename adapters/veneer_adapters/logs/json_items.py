"""Streams the items of a list in a JSON document, so that only one block's worth is in memory."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import accumulate, repeat
from operator import itemgetter
from typing import Any

import ijson

from veneer_macros.errors import SetupError

DEEPEST = 200
_DEPTH = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}
_BROKEN = (ijson.JSONError, ValueError, ArithmeticError)
# Half of an emoji, which a browser can write and ijson cannot read.
_LONE_SURROGATE = re.compile(r"\\ud[c-f]\w\w(?<=[^\\].{6})(?<=.{12})(?<!\\ud[89ab].{8})", re.IGNORECASE | re.DOTALL)


def stream_items(blocks: Iterable[str], path: str) -> Iterator[Any]:
    """Yield the values at an ijson path, such as `messages.item`."""
    tokens, items = ijson.sendable_list(), ijson.sendable_list()
    # The checker goes first, since the builder's memory grows with the square of the depth.
    # Without `use_float`, a number of thousands of digits crashes the process; with it, one past 64 bits is an error.
    checker, builder = ijson.basic_parse_coro(tokens, use_float=True), ijson.items_coro(items, path, use_float=True)
    depth, place = 0, (1, 0)
    for block in filter(None, blocks):
        text, error = _LONE_SURROGATE.sub(r"\\ufffd", block), None
        try:
            checker.send(encoded := text.encode())
        except _BROKEN as broken:
            error = broken
        depths = list(accumulate(map(_DEPTH.get, map(itemgetter(0), tokens), repeat(0)), initial=depth))
        if max(depths) > DEEPEST:
            raise SetupError("The JSON is nested too deeply to be a chat export.")
        if error:
            line, column = _after(place, _up_to_the_error(builder, text))
            cause = str(error).partition("\n")[0][:100].rstrip(".")
            raise SetupError(f"The JSON is broken at line {line}, column {column}: {cause}.")
        builder.send(encoded)
        yield from items
        depth, place = depths[-1], _after(place, text)
        tokens.clear()
        items.clear()
    try:
        checker.close()
    except _BROKEN:
        raise SetupError("The JSON is cut off before its end. Export the chat again.") from None


def _up_to_the_error(parser: Any, text: str) -> str:
    read = 0
    with suppress(*_BROKEN):
        for character in text:
            read += 1
            parser.send(character.encode())
    return text[:read]


def _after(place: tuple[int, int], text: str) -> tuple[int, int]:
    """Return the line and column of the text's last character, if it follows `place`."""
    lines = text.count("\n")
    return place[0] + lines, len(text) - text.rfind("\n") - 1 + (0 if lines else place[1])
