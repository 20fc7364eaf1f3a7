"""Registration: capabilities, SASL and a nick. A login that was configured is never done without."""

import base64
import secrets
from collections.abc import Callable

from veneer_adapters.irc.config import IrcConfig
from veneer_adapters.irc.features import Features
from veneer_adapters.irc.lines import Handlers, Line
from veneer_macros.errors import SetupError
from veneer_macros.text import one_line

WANTED = {
    *("account-notify", "account-tag", "extended-join", "chghost"),  # who people are
    *("batch", "server-time"),  # what is history
    *("message-tags", "multi-prefix"),
}
SASL_CHUNK = 400
MOST_NICK_TRIES = 5


class NoSaslError(SetupError):
    """A network that has SASL withdraws it while its services are down."""


class Login:
    def __init__(self, config: IrcConfig, password: str | None, features: Features, write: Callable[..., None]) -> None:
        self.nick = config.nick
        self.account = ""
        self.welcomed = False
        self._config = config
        self._password = password
        self._features = features
        self._write = write
        self._offered: set[str] = set()
        self._nick_tries = 0
        self._owes_login = bool(password or config.certificate_file)
        self.handlers: Handlers = {
            "CAP": self._capabilities,
            "AUTHENTICATE": self._authenticate,
            "NICK": self._renamed,
            "001": self._welcome,
            "432": self._nick_refused,
            "464": self._server_password,
            "900": self._account_named,
            "903": self._logged_in,
            **dict.fromkeys(["433", "436", "437"], self._nick_taken),
            **dict.fromkeys(["902", "904", "905", "906"], self._login_refused),
        }

    def is_me(self, nick: str) -> bool:
        return self._features.fold(nick) == self._features.fold(self.nick)

    def _capabilities(self, line: Line) -> None:
        verb = line.params[1]
        names = {word.partition("=")[0] for word in line.params[-1].split()}
        if verb == "LS":
            self._offered |= names
            if line.params[2] != "*":
                self._request()
        elif verb == "NEW" and names & WANTED:
            self._write(f"CAP REQ :{' '.join(sorted(names & WANTED))}")
        elif verb == "DEL":
            self._features.capabilities -= names
        elif verb in ("ACK", "NAK"):
            if verb == "ACK":
                self._features.capabilities |= names
            if not self.welcomed:
                self._negotiated()

    def _request(self) -> None:
        if names := self._offered & (WANTED | {"sasl"} if self._owes_login else WANTED):
            self._write(f"CAP REQ :{' '.join(sorted(names))}")
        else:
            self._negotiated()

    def _negotiated(self) -> None:
        if self._owes_login and "sasl" in self._features.capabilities:
            self._write("AUTHENTICATE PLAIN" if self._password else "AUTHENTICATE EXTERNAL")
        else:
            self._require_login()
            self._write("CAP END")

    def _authenticate(self, _line: Line) -> None:
        if self._owes_login:
            proof = f"\0{self._config.account}\0{self._password}" if self._password else ""
            encoded = base64.b64encode(proof.encode(errors="surrogateescape")).decode()
            for start in range(0, len(encoded) + 1, SASL_CHUNK):
                self._write(f"AUTHENTICATE {encoded[start : start + SASL_CHUNK] or '+'}")

    def _account_named(self, line: Line) -> None:
        self.account = line.params[2]

    def _logged_in(self, _line: Line) -> None:
        self._owes_login = False
        self._write("CAP END")

    def _login_refused(self, line: Line) -> None:
        fix = "account and its password" if self._password else "that the account lists the certificate"
        raise SetupError(f"{self._config.name} refused the login ({one_line(line.params[-1])}). Check {fix}.")

    def _require_login(self) -> None:
        if self._owes_login:
            raise NoSaslError(
                f"{self._config.name} offers no SASL login. "
                "Try again when its services are up, or take the login out of the config."
            )

    def _server_password(self, _line: Line) -> None:
        raise SetupError(f"{self._config.name} wants a server password, which Veneer does not send. Use another port.")

    def _welcome(self, line: Line) -> None:
        self._require_login()
        self.nick = line.params[0]
        self.welcomed = True

    def _renamed(self, line: Line) -> None:
        if self.is_me(line.nick):
            self.nick = line.params[0]

    def _nick_refused(self, line: Line) -> None:
        if self._nick_tries:  # the stand-in was too long
            self._nick_taken(line)
        elif not self.welcomed:
            cause = one_line(line.params[-1])
            raise SetupError(f"{self._config.name} refused the nick {self.nick} ({cause}). Set another nick.")

    def _nick_taken(self, _line: Line) -> None:
        if self.welcomed:
            return
        self._nick_tries += 1
        if self._nick_tries > MOST_NICK_TRIES:
            raise ConnectionError("every nick that was tried is taken")
        wanted = self._config.nick
        self._write(f"NICK {wanted}_" if self._nick_tries == 1 else f"NICK {wanted[:6]}{secrets.randbelow(1000)}")
