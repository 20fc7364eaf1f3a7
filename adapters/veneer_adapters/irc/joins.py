"""Joins the configured channels, and handles invitations, kicks and refused joins."""

import logging
import time

from veneer_adapters.irc.config import IrcConfig
from veneer_adapters.irc.connection import Handlers, Line
from veneer_adapters.irc.inbox import Inbox
from veneer_adapters.irc.login import Login
from veneer_adapters.irc.notes import Notes
from veneer_adapters.irc.sender import Sender
from veneer_adapters.irc.state import Channel, NetworkState
from veneer_macros.text import one_line

log = logging.getLogger(__name__)

JOIN_BYTES = 400
MAX_INVITED = 500
FORWARD_RETRY_SECONDS = 900  # each try is a join and a part in somebody else's channel
_JOIN_REFUSALS = [
    "403", "405", "437", "439", "448", "470", "471", "473", "474", "475", "476", "477", "479", "480", "485", "489",
    "495", "500", "519", "520", "926",
]  # fmt: skip


class ChannelJoiner:
    def __init__(
        self, config: IrcConfig, notes: Notes, state: NetworkState, login: Login, inbox: Inbox, sender: Sender
    ) -> None:
        self._config = config
        self._notes = notes
        self._state = state
        self._login = login
        self._inbox = inbox
        self._sender = sender
        self._kicked_from: set[str] = set()
        self._reported: dict[str, str] = {}  # the numeric of each channel's last refusal
        self._forwarded_until: dict[str, float] = {}
        self.handlers: Handlers = {
            "JOIN": self._joined,
            "PART": lambda line: self._removed(line.nick, line.params[0], line.params[1:]),
            "KICK": lambda line: self._removed(line.params[1], line.params[0], line.params[2:]),
            "INVITE": self._invited,
            "315": self._end_of_who,
            **dict.fromkeys(_JOIN_REFUSALS, self._refused),
        }

    def join_missing(self) -> None:
        """Join the wanted channels that the bot is not in, many to a line, since servers charge extra for a JOIN."""
        absent = self._wanted().keys() - self._state.channels.keys() - self._kicked_from
        absent -= {name for name, until in self._forwarded_until.items() if until > time.monotonic()}
        entries = [entry for name, entry in self._wanted().items() if name in absent]
        groups: list[list[str]] = []
        for entry in sorted(entries, key=lambda entry: " " not in entry):  # keys go to the first channels named
            if not groups or len(" ".join([*groups[-1], entry]).encode()) > JOIN_BYTES:
                groups.append([])
            groups[-1].append(entry)
        for group in groups:
            names, _, keys = zip(*(entry.partition(" ") for entry in group), strict=True)
            self._sender.command(f"JOIN {','.join(names)} {','.join(filter(None, keys))}".rstrip(" "))

    def _fold(self, name: str) -> str:
        return self._state.isupport.fold(name)

    def _wanted(self) -> dict[str, str]:
        return {self._fold(entry.partition(" ")[0]): entry for entry in self._notes.invited + self._config.channels}

    def _joined(self, line: Line) -> None:
        name = self._fold(line.params[0])
        if not self._login.is_me(line.nick) or name in self._state.channels:
            return
        if name not in self._wanted():
            self._sender.command(f"PART {line.params[0]}")
            log.warning("%s: leaving %s, which the bot did not ask to join.", self._config.name, one_line(name))
        else:
            channel = self._state.channels[name] = Channel(name, self._state, line.tags.get("time", ""), held=[])
            self._inbox.request_members(channel)
            self._reported.pop(name, None)
            log.info("%s: joined %s as %s.", self._config.name, one_line(name), self._login.nick)

    def _end_of_who(self, line: Line) -> None:
        if channel := self._state.channel(line.params[1]):
            self._inbox.release(channel)

    def _removed(self, nick: str, name: str, reason: list[str]) -> None:
        if self._login.is_me(nick) and (channel := self._state.channel(name)):
            self._state.remove_channel(channel)
            self._kicked_from.add(channel.name)
            self._notes.set_invited([other for other in self._notes.invited if self._fold(other) != channel.name])
            where = one_line(name + "".join(f" ({each})" for each in reason))
            log.warning("%s: removed from %s. Invite the bot to bring it back.", self._config.name, where)

    def _invited(self, line: Line) -> None:
        nick, channel = line.params[:2]
        isupport = self._state.isupport
        if not self._login.is_me(nick) or not channel.startswith(isupport.channel_types) or {" ", ","} & set(channel):
            return
        name = self._fold(channel)
        if name not in self._wanted():
            if not self._may_invite(line):
                inviter = one_line(f"{line.nick}!{line.userhost}")
                log.info("%s: ignored an invitation from %s, who is not in invites_from.", self._config.name, inviter)
                return
            invited = self._notes.invited
            if len(invited) >= MAX_INVITED:  # make room by forgetting those that never let the bot in
                invited = [each for each in invited if self._state.channel(each)]
            if len(invited) >= MAX_INVITED:
                log.warning("%s: ignored an invitation: the limit is %d channels.", self._config.name, MAX_INVITED)
                return
            self._notes.set_invited([*invited, channel])
        self._kicked_from.discard(name)
        if name not in self._state.channels:
            self._sender.command(f"JOIN {self._wanted()[name]}")

    def _may_invite(self, line: Line) -> bool:
        """Whether the sender is in `invites_from`. A bare name there means an account, since anyone can take a nick."""
        mask, account = (
            f"{line.nick}!{line.userhost}",
            line.tags.get("account") or self._state.tracked_account(line.nick) or "",
        )
        matches = self._state.isupport.matches
        return any(matches(allowed, mask if "@" in allowed else account) for allowed in self._config.invites_from)

    def _refused(self, line: Line) -> None:
        name = self._fold(line.params[1])
        if name not in self._wanted() or name in self._state.channels:
            return
        if line.command == "470":
            self._forwarded_until[name] = time.monotonic() + FORWARD_RETRY_SECONDS
        if self._reported.get(name) != line.command:
            self._reported[name] = line.command
            cause = one_line(line.params[-1]).rstrip(".")
            log.warning("%s: cannot join %s: %s. Ask its operators.", self._config.name, one_line(name), cause)
