"""What the loop over a text log asks of each format."""

import re
from functools import lru_cache
from typing import Protocol

from veneer_adapters.logs.lines import Entry
from veneer_macros.text import clean

# Text that is surely no command, inline roll or result. Whatever this misses is only read more slowly.
_PROSE = r"""[\w"“„«‘'(*:>@-][^\[]*+\Z"""

# irssi's own codes. `clean` drops those of IRC, and the terminal's, which WeeChat can log.
_COLOUR = re.compile(r"\x04(?![0-9a-fA-F]{6})(?:[`a-i]|[/-?]{2})")
_ZEROES = str.maketrans("123456789", "0" * 9)


class Dialect(Protocol):
    speaker: str
    """A pattern for what stands between the stamp and the text of a message. The group that matches is the name."""

    continues: bool
    """Whether a message can run over several lines."""

    def read(self, number: int, text: str) -> Entry | None:
        """None for a line that does not start as this format's do."""


def prose_after(stamp: str, speaker: str) -> re.Pattern[str]:
    """Matches only ordinary chat, under a stamp that differs from this one in its digits alone."""
    return _prose(stamp.translate(_ZEROES), speaker)


@lru_cache(maxsize=256)
def _prose(stamp: str, speaker: str) -> re.Pattern[str]:
    colour = r"(?:\x03\d\d|)"  # mIRC logs each line's
    return re.compile(colour + re.escape(stamp).replace("0", "[0-9]") + speaker + _PROSE)


def visible(raw: str) -> str:
    """Tabs stay, since some formats are told by them."""
    if raw.isprintable():
        return raw.rstrip()
    return "\t".join(map(clean, _COLOUR.sub("", raw).split("\t"))).rstrip(" ")
