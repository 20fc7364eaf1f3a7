"""What the loop over a text log asks of each format."""

import re
from typing import Protocol

from veneer_adapters.logs.lines import Entry
from veneer_macros.text import clean

# Text that is surely no command, inline roll or result. Whatever this misses is only read more slowly.
PROSE = r"""[\w"“„«‘'(*:>@-][^\[]*+\Z"""

# Terminal escapes, which WeeChat can log, and irssi's own codes. `clean` drops those of IRC.
_COLOUR = re.compile(r"\x1b\[[\d;]{0,40}m|\x04(?![0-9a-fA-F]{6})(?:[`a-i]|[/-?]{2})")


class Dialect(Protocol):
    prose: re.Pattern[str]
    """Matches only lines of ordinary chat. The one group that matches is the speaker."""

    continues: bool
    """Whether a message can run over several lines."""

    def read(self, number: int, text: str) -> Entry | None:
        """None for a line that does not start as this format's do."""


def visible(raw: str) -> str:
    """Tabs stay, since some formats are told by them."""
    if raw.isprintable():
        return raw.rstrip()
    return "\t".join(map(clean, _COLOUR.sub("", raw).split("\t"))).rstrip(" ")
