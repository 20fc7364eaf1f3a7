"""Matrix user ids, the identities made from them, and the patterns by which a config lists them."""

import re
from collections.abc import Iterable

SERVER = r"(?:[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)*|\[[0-9A-Fa-f:.]+\])(?::\d{1,5})?"
USER_ID = re.compile(rf"@[!-9;-~]{{1,255}}:{SERVER}")
USER_PATTERN = re.compile(rf"\*|\*:{SERVER}|{USER_ID.pattern}")

_SCHEME = "matrix:"


def identity_of(user: str) -> str:
    return _SCHEME + user


def user_of(identity: str) -> str | None:
    return identity.removeprefix(_SCHEME) if identity.startswith(_SCHEME + "@") else None


def matches(user: str, patterns: Iterable[str]) -> bool:
    server = user.partition(":")[2]
    return any(pattern in (user, f"*:{server}", "*") for pattern in patterns)
