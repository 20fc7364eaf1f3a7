"""Follows the channel modes that bear on speaking: a flood limit, and moderation that refuses nothing.

Under Solanum's +z, a line that +m, a quiet or a ban would block goes to the operators instead. The modes show +m.
Only a line's echo shows that a quiet or ban applies (`Session` reads it), since the list of exemptions is hidden.
"""

import logging
import re

from veneer_adapters.irc.connection import Handlers
from veneer_adapters.irc.outbox import Outbox
from veneer_adapters.irc.state import NetworkState
from veneer_macros.text import one_line

log = logging.getLogger(__name__)

FLOOD_MARGIN_SECONDS = 1.5  # the server counts in whole seconds, and lines may bunch on their way
_FLOOD_RULE = re.compile(r"(?:\*|[a-z]+:)?(\d{1,6}):(\d{1,6})s?")  # InspIRCd's +f, which acts on reaching that count


class ChannelModes:
    def __init__(self, network: str, state: NetworkState, outbox: Outbox) -> None:
        self._network = network
        self._state = state
        self._outbox = outbox
        self.handlers: Handlers = {
            "MODE": lambda line: self._change(*line.params),
            "324": lambda line: self._change(*line.params[1:]),
        }

    def _change(self, name: str, modestring: str = "", *arguments: str) -> None:
        if not (channel := self._state.channel(name)):
            return
        was_moderated = channel.op_moderated
        for adding, mode, argument in self._state.isupport.mode_changes(modestring, arguments):
            if adding:
                channel.modes[mode] = argument
            else:
                channel.modes.pop(mode, None)
        rule = _FLOOD_RULE.fullmatch(channel.modes.get("f", ""))
        limit = (max(int(rule[1]) - 1, 1), int(rule[2]) + FLOOD_MARGIN_SECONDS) if rule else None
        self._outbox.set_line_limit(channel.name, limit)
        self._outbox.retry(channel.name.__eq__)
        if channel.op_moderated and not was_moderated:
            log.warning(
                "%s: %s is +mz, so replies there wait unless the bot has a voice. Ask its operators for one.",
                self._network,
                one_line(channel.name),
            )
