import re

import pytest

from veneer_adapters.logs import irc_formats
from veneer_adapters.logs.pattern_table import PatternTable


def test_the_first_row_that_fits_gives_its_own_groups():
    rows = [("one", "", r"(?P<a>x)(?P<b>y)z"), ("two", "", r"(?P<b>q)?(?P<a>x.)|w"), ("three", "", "x.*")]
    table = PatternTable(rows, ending=r"\Z")
    assert table.match("xyz") == ("one", {"a": "x", "b": "y"})
    assert table.match("xy") == ("two", {"a": "xy", "b": None})
    assert table.match("xyzz") == ("three", {})
    assert table.match("y") == (None, {})


@pytest.mark.parametrize("rows", [irc_formats._LAYOUTS, irc_formats._LAYOUTS_AFTER_BRACKETS, irc_formats._EVENTS])
def test_every_group_of_a_clients_row_has_a_name(rows):
    for _, _, form in rows:
        assert re.compile(form).groups == len(re.compile(form).groupindex), form
