"""Keeps `People` true to what the server reports, and asks it for what it does not report unasked."""

from collections.abc import Callable

from veneer_adapters.irc.lines import Handlers, Line
from veneer_adapters.irc.people import People, User

_WHO_TOKEN = "73"


class Tracker:
    def __init__(self, people: People, ask: Callable[[str], None]) -> None:
        self._people = people
        self._features = people.features
        self._ask = ask
        self._looking_up: dict[str, tuple[str, str | None]] = {}  # nick -> user@host and account, as answered so far
        self.handlers: Handlers = {
            "JOIN": self._join,
            "PART": lambda line: self._leave(line.nick, line.params[0]),
            "KICK": lambda line: self._leave(line.params[1], line.params[0]),
            "QUIT": lambda line: self._forget(line.nick),
            "NICK": self._nick,
            "CHGHOST": self._host,
            "ACCOUNT": lambda line: self._meet(line.nick, line.userhost, line.params[0]),
            "MODE": self._mode,
            "311": self._whois_user,
            "318": self._whois_end,
            "330": self._whois_account,
            "352": self._who,
            "353": self._names,
            "354": self._whox,
            "401": lambda line: self._forget(line.params[1]),
        }

    def speaker(self, line: Line) -> User:
        return self._meet(line.nick, line.userhost, line.tags.get("account"))

    def who_query(self, channel: str) -> str:
        return f"WHO {channel} %tuhna,{_WHO_TOKEN}" if "WHOX" in self._features.tokens else f"WHO {channel}"

    def look_up(self, nick: str) -> None:
        if (key := self._features.fold(nick)) not in self._looking_up:
            self._looking_up[key] = ("", None)
            self._ask(f"WHOIS {nick}")

    def _meet(self, nick: str, userhost: str, account: str | None) -> User:
        # Without the tag on each message, one person would be an account at one moment and a guest at the next.
        known = account not in ("*", "") and "account-tag" in self._features.capabilities
        return self._people.meet(nick, userhost, account if known else None)

    def _join(self, line: Line) -> None:
        if channel := self._people.channel(line.params[0]):
            account = line.params[1] if len(line.params) > 2 else line.tags.get("account")
            self._people.enter(self._meet(line.nick, line.userhost, account), channel, set())

    def _leave(self, nick: str, name: str) -> None:
        if (channel := self._people.channel(name)) and (user := self._people.user(nick)):
            self._people.leave(user, channel)

    def _forget(self, nick: str) -> None:
        if user := self._people.user(nick):
            self._people.forget(user)

    def _nick(self, line: Line) -> None:
        if user := self._people.user(line.nick):
            self._people.change(user, line.params[0], line.userhost or user.userhost, user.account)

    def _host(self, line: Line) -> None:
        if user := self._people.user(line.nick):
            self._people.change(user, user.nick, f"{line.params[0]}@{line.params[1]}", user.account)

    def _mode(self, line: Line) -> None:
        name, modes, *arguments = line.params
        if not (channel := self._people.channel(name)):
            return
        lost_rank = False
        for adding, rank, nick in self._features.rank_changes(modes, arguments):
            if (user := self._people.user(nick)) and user in channel.ranks:
                channel.ranks[user] = channel.ranks[user] | {rank} if adding else channel.ranks[user] - {rank}
                lost_rank |= not adding and rank in self._features.operator_ranks
        if lost_rank and "multi-prefix" not in self._features.capabilities:
            self._ask(f"NAMES {name}")  # only the highest rank was listed, and another may have been under it

    def _names(self, line: Line) -> None:
        if channel := self._people.channel(line.params[-2]):
            for entry in filter(None, line.params[-1].split(" ")):
                ranks, nick = self._features.split_ranks(entry)
                known = self._people.user(nick)
                user = known if known and known.channels else self._people.meet(nick, "", None)
                self._people.enter(user, channel, ranks)

    def _who(self, line: Line) -> None:
        username, host, _server, nick = line.params[2:6]
        if user := self._people.user(nick):
            self._meet(nick, f"{username}@{host}", user.account)

    def _whox(self, line: Line) -> None:
        if line.params[1] == _WHO_TOKEN:
            username, host, nick, account = line.params[2:6]
            self._meet(nick, f"{username}@{host}", None if account == "0" else account)

    def _whois_user(self, line: Line) -> None:
        nick, username, host = line.params[1:4]
        self._looking_up[self._features.fold(nick)] = (f"{username}@{host}", None)

    def _whois_account(self, line: Line) -> None:
        key = self._features.fold(line.params[1])
        self._looking_up[key] = (self._looking_up[key][0], line.params[2])

    def _whois_end(self, line: Line) -> None:
        nick = line.params[1]
        userhost, account = self._looking_up.pop(self._features.fold(nick), ("", None))
        if userhost:
            self._meet(nick, userhost, account)
        else:
            self._forget(nick)
