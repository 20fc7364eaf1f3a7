import subprocess
import sys

import msgspec
import pytest

from veneer_adapters.irc.config import IrcConfig

URL = "ircs://irc.example.org"


@pytest.mark.parametrize(
    ("url", "address"),
    [
        ("ircs://irc.example.org/#tavern", ("irc.example.org", 6697, True, ["#tavern"])),
        ("IRC://Irc.Example.org#tavern", ("irc.example.org", 6667, False, ["#tavern"])),
        ("ircs://example.org:7000/tavern,%23inn", ("example.org", 7000, True, ["#tavern", "#inn"])),
        ("irc://[::1]:6668/##a,#b", ("::1", 6668, False, ["##a", "#b"])),
    ],
)
def test_a_url_alone_is_a_config(url, address):
    config = IrcConfig.from_url(url)
    assert config.address == address
    assert config.channels == address[3]
    assert ":" not in config.name


def test_a_url_alone_needs_a_channel():
    with pytest.raises(ValueError, match="names no channel"):
        IrcConfig.from_url(URL)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"url": "irc.example.org"}, "ircs://"),
        ({"url": "ircs://example.org:port"}, "bad host or port"),
        ({"url": "ircs://example..org"}, "bad host or port"),
        ({"url": "ircs://me:hunter2@example.org"}, "cannot hold a login"),
        ({"name": "a:b"}, "one word"),
        ({"name": "local"}, "cannot name"),
        ({"nick": "two words"}, "not an IRC nick"),
        ({"channels": ["tavern hunter2"]}, '"#tavern"'),
        ({"channels": ["#a\r\nQUIT"]}, "not an IRC channel"),
        ({"lines_per_second": -1}, "from 0 up"),
        ({"lines_per_second": float("nan")}, "from 0 up"),
        ({"account": "veneer"}, "password_env"),
        ({"password_env": "SECRET"}, "Add account"),
        ({"url": "irc://example.org", "account": "veneer", "password_env": "SECRET"}, "plain text"),
        ({"chanels": []}, "unknown field"),
    ],
)
def test_a_mistake_gets_one_line_that_keeps_secrets(settings, cause):
    with pytest.raises(msgspec.ValidationError, match=cause) as raised:
        msgspec.convert({"url": URL, **settings}, IrcConfig)
    assert "\n" not in str(raised.value)
    assert "hunter2" not in str(raised.value)


def test_reading_a_config_does_not_load_the_irc_package():
    check = "import sys, veneer_adapters.irc.config; sys.exit('irc' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0
