"""The game's facts, loaded from facts.toml."""

import tomllib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from veneer_macros.games.api import spelling

FIRST_SCORE, FLUENT, MASTERY = 10, 2, 5


class Meaning(Struct, eq=False, forbid_unknown_fields=True):
    """What some of a check's words can stand for: a task or a situation."""

    name: str = ""
    also: list[str] = []
    words: str = ""

    def __str__(self) -> str:
        return self.name


class Task(Meaning, rename={"easier": "with"}):
    dc: int | None = None
    number: str = ""
    times: int = 1
    range: tuple[int, int] | None = None
    easier: dict[str, dict[str, int]] = {}
    needs_dc: bool = False
    target: bool = False
    bonus_action: bool = False
    only: str = ""
    verb: str = ""
    step: int = 1
    by_number: bool = False
    hint: str = ""
    won: str = ""
    lost: str = ""


class Situation(Meaning):
    adds: int = 0
    group: str = ""


class Family(Struct, eq=False, forbid_unknown_fields=True):
    """One of the 25 skills, with all of its specialisations."""

    score: str
    about: str
    name: str = ""
    also: list[str] = []
    starred: bool = False
    sized: bool = False
    patient: bool = False  # someone named is cared for, not opposed
    words: str = ""
    defence: str = ""
    specialisations: list[str] = []
    other_scores: dict[str, str] = {}
    tasks: dict[str, Task] = {}
    situations: dict[str, Situation] = {}

    def __str__(self) -> str:
        return self.name


class Skill(Struct, frozen=True, eq=False):
    """A skill or one specialisation of it, which takes points of its own."""

    key: str
    label: str
    score: str
    family: Family
    names: tuple[str, ...]
    specialisation: str = ""

    def __str__(self) -> str:
        return self.label


_FACTS = tomllib.loads(Path(__file__).with_name("facts.toml").read_text(encoding="utf-8"))


def _family(name: str, facts: dict[str, Any]) -> Family:
    tasks = {key: {"dc": task} if isinstance(task, int) else task for key, task in facts.get("tasks", {}).items()}
    named = {
        "tasks": {key: task | {"name": key} for key, task in tasks.items()},
        "situations": {key: each | {"name": key} for key, each in facts.get("situations", {}).items()},
    }
    return msgspec.convert(facts | named | {"name": name}, Family)


def _skills_of(family: Family) -> Iterator[Skill]:
    if not family.specialisations:
        yield Skill(family.name.lower(), family.name, family.score, family, (family.name, *family.also))
    for each in family.specialisations:
        score = family.other_scores.get(each, family.score)
        own = (each, f"play {each}") if family.name == "Perform" and score == "dex" else (each,)
        names = (*(f"{family.name} {name}" for name in own), *own, f"{each} {family.name}")
        yield Skill(names[0].lower(), f"{family.name} ({each})", score, family, names, each)


def by_name(skills: Iterable[Skill]) -> dict[str, Skill]:
    return {each: skill for skill in skills for each in skill.names}


def _language(language: str) -> Skill:
    own = (language, *_FACTS["other_language_names"].get(language, ()))
    names = tuple(f"{before}{name}" for before in ("language ", "speak language ", "speak ", "") for name in own)
    return Skill(" ".join(spelling(names[0])), language, SPEAK_LANGUAGE.score, SPEAK_LANGUAGE, names, language)


SCORES: dict[str, str] = _FACTS["scores"]
SIZES: dict[str, int] = _FACTS["sizes"]
RACES = {each: race for race in SIZES for each in (race, f"{race}s", *_FACTS["other_race_names"].get(race, ()))}
VAGUE_SIZES: list[str] = _FACTS["vague_sizes"]
JOINING_WORDS: str = _FACTS["joining_words"]
MEALS: dict[str, int] = _FACTS["meals"]
REWARDS: dict[str, int] = _FACTS["rewards"]
FAMILIES = {name: _family(name, facts) for name, facts in _FACTS["skills"].items()}
SPEAK_LANGUAGE = FAMILIES["Speak Language"]
LANGUAGES = [_language(each) for each in _FACTS["languages"]]
COMMON = LANGUAGES[0]
ROLLED = {skill.key: skill for each in FAMILIES.values() if each is not SPEAK_LANGUAGE for skill in _skills_of(each)}
SKILLS = [*ROLLED.values(), *LANGUAGES]
