"""Renders a log that has been run as a Markdown or HTML story."""

from collections.abc import Iterator

from veneer_macros.admin.rooms import reading
from veneer_macros.bot import Bot
from veneer_macros.messages import LOCAL
from veneer_macros.model.entities import Address
from veneer_macros.story.build import build_story
from veneer_macros.story.formats import RENDERERS
from veneer_macros.story.source import Stretch
from veneer_macros.story.spool import LineSpool


class LogStory:
    """The story of what a run adds to a room. Make it before the run, which must fill `prose`."""

    def __init__(self, bot: Bot, room: str) -> None:
        self.prose = LineSpool()
        self._store, self._registry, self._room = bot.service.store, bot.registry, Address(LOCAL, room)
        with reading(self._store, self._room) as (_, session):
            self._before = session.last_number

    def render(self, form: str, title: str, rolled_anew: bool, with_asides: bool) -> Iterator[str]:
        with reading(self._store, self._room) as (_, session):
            entries, games = (
                Stretch(session, self._before + 1, session.last_number),
                self._registry.for_room(session).games,
            )
            story = build_story(entries, self.prose, games, title, rolled_anew=rolled_anew, with_asides=with_asides)
            yield from RENDERERS[form](story)
