"""The Game protocol: all that the rest of Veneer knows of a game."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from veneer_macros.language.vocabulary import Vocabulary
from veneer_macros.language.words import Words
from veneer_macros.replies import Span
from veneer_macros.session.entities import Character, Facts, Settings, Value
from veneer_macros.table.command import Command, Handler

if TYPE_CHECKING:
    from veneer_macros.table.table import Table


@dataclass(frozen=True, slots=True)
class Field:
    """Something that `!set` can change. `key` is its name on the stored sheet, and can be typed."""

    key: str
    label: str
    default: Value
    read: Callable[[Words], Value]
    after_creation: bool = False  # whether its player may still change it after `!ready`
    gm_only: bool = False

    def __str__(self) -> str:
        return self.label


@dataclass(frozen=True, slots=True)
class Switch:
    """Something that `!config` can change."""

    name: str
    summary: str
    default: Value
    read: Callable[[Words], Value]

    def __str__(self) -> str:
        return self.name

    def of(self, settings: Settings) -> Value:
        return settings.switches.get(self.name, self.default)


def choice_switch(name: str, summary: str, *choices: str) -> Switch:
    """The first choice is the default."""
    return Switch(name, summary, choices[0], Vocabulary(f"choice for {name}", {each: each for each in choices}).require)


@dataclass(frozen=True, slots=True)
class Game:
    key: str
    title: str
    sample_sheet: str
    """A name and fields, for a newcomer to fill in."""
    fields: Vocabulary[Field]
    read_field: Callable[[Words], Field]
    validate: Callable[["Table", Character, Character], None]
    """Given a character before and after `!set`, refuses a sheet that breaks a rule as a whole."""
    facts: Callable[[Character, Settings], Facts]
    describe: Callable[[Character, Settings], list[Span]]
    check: Handler
    """Reads, rolls and reports a check, with the pieces in `rules.checks`."""
    meets: Callable[[Settings, int, int], bool]
    """Whether a total succeeds against a fixed DC."""
    rules: Mapping[str, str]
    """Topics for `!rules`; the first is the overview."""
    details: Mapping[str, str]
    """Further topics, too many to list: one a skill."""
    switches: tuple[Switch, ...] = ()
    commands: tuple[Command, ...] = ()
