import msgspec
import pytest

from veneer_adapters.matrix.config import MatrixConfig
from veneer_adapters.matrix.ids import matches

GOOD = {"homeserver": "https://matrix.example.org/", "user": "@veneer:example.org", "password_env": "PASSWORD"}


def test_defaults():
    config = msgspec.convert(GOOD, MatrixConfig)
    assert (config.name, config.homeserver) == ("@veneer:example.org", "https://matrix.example.org")
    assert not matches("@ann:example.org", config.invites_from)


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"homeserver": "matrix.example.org"}, "https://matrix.example.org"),
        ({"homeserver": "https://example.org:port"}, "not a plain web address"),
        ({"homeserver": "https://me:secret@example.org"}, "^(?!.*secret).*not a plain web address"),
        ({"homeserver": "http://example.org"}, "unencrypted"),
        ({"user": "veneer"}, "not a Matrix id"),
        ({"password_env": None}, "exactly one way"),
        ({"token_env": "TOKEN"}, "exactly one way"),
        ({"invites_from": ["example.org"]}, "fits nobody"),
        ({"rooms": ["#tavern"]}, "no room"),
        ({"relays": ["bridge"]}, "fits nobody"),
    ],
)
def test_mistakes_are_named(change, complaint):
    with pytest.raises(msgspec.ValidationError, match=complaint):
        msgspec.convert(GOOD | change, MatrixConfig)


def test_a_server_pattern_fits_that_server_alone():
    users = ["@a:example.org", "@a:bad-example.org", "@a:example.org.net", "@example.org:x.net"]
    assert [user for user in users if matches(user, ["*:example.org"])] == ["@a:example.org"]


def test_a_star_in_a_name_stays_within_the_name():
    users = ["@irc_a:x.org", "@ann_irc_a:x.org", "@irc_a:evil.org:x.org", "@irc_a:xyorg"]
    assert [user for user in users if matches(user, ["@irc_*:x.org"])] == ["@irc_a:x.org"]
