"""What one server says about itself: how names compare, which modes exist, and which extensions are on."""

import re
import string
from collections.abc import Iterable, Iterator

_UPPER, _LOWER = string.ascii_uppercase, string.ascii_lowercase
_ASCII = bytes.maketrans(_UPPER.encode(), _LOWER.encode())
_STRICT = bytes.maketrans(f"{_UPPER}[]\\".encode(), f"{_LOWER}{{}}|".encode())
_RFC1459 = bytes.maketrans(f"{_UPPER}[]\\^".encode(), f"{_LOWER}{{}}|~".encode())
_CASE_MAPPINGS = {"rfc1459": _RFC1459, "rfc1459-strict": _STRICT, "strict-rfc1459": _STRICT}
_DEFAULTS = {"CASEMAPPING": "rfc1459", "PREFIX": "(ov)@+", "CHANMODES": "beI,k,l,imnpst", "CHANTYPES": "#&"}


class Features:
    def __init__(self) -> None:
        self.capabilities: set[str] = set()
        self.tokens: dict[str, str] = {}
        self.learn([])

    def learn(self, tokens: Iterable[str]) -> None:
        for token in tokens:
            key, _, value = token.partition("=")
            if key.startswith("-"):
                self.tokens.pop(key[1:], None)
            else:
                self.tokens[key] = value
        known = _DEFAULTS | self.tokens
        # An unknown mapping folds the least, so that two people are never taken for one.
        self._case = _CASE_MAPPINGS.get(known["CASEMAPPING"], _ASCII)
        self._ranks, _, symbols = known["PREFIX"].removeprefix("(").partition(")")
        self._rank_of_symbol = dict(zip(symbols, self._ranks, strict=False))
        self.operator_ranks = frozenset(self._ranks[: self._ranks.find("o") + 1])
        lists, keys, limits, *_ = [*known["CHANMODES"].split(","), "", ""]
        self._takes_argument = {False: self._ranks + lists + keys, True: self._ranks + lists + keys + limits}
        self.channel_types = tuple(known["CHANTYPES"])

    def fold(self, name: str) -> str:
        return name.encode().translate(self._case).decode()

    def split_ranks(self, entry: str) -> tuple[set[str], str]:
        """`@+ann` in a list of names is ranks o and v, and the nick."""
        rest = entry.lstrip("".join(self._rank_of_symbol))
        return {self._rank_of_symbol[symbol] for symbol in entry[: len(entry) - len(rest)]}, rest

    def rank_changes(self, modes: str, arguments: Iterable[str]) -> Iterator[tuple[bool, str, str]]:
        """Whether it is given or taken, the rank and the nick, for each such change in a channel's MODE line."""
        remaining = iter(arguments)
        adding = True
        for mode in modes:
            if mode in "+-":
                adding = mode == "+"
            elif mode in self._takes_argument[adding]:
                argument = next(remaining, "")
                if mode in self._ranks:
                    yield adding, mode, argument

    def matches(self, pattern: str, text: str) -> bool:
        """Compare with an IRC mask, in which only `*` and `?` are special."""
        expression = re.escape(self.fold(pattern)).replace(r"\*", ".*").replace(r"\?", ".")
        return re.fullmatch(expression, self.fold(text)) is not None
