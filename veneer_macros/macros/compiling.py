"""Compiles stored definitions out of a message's budget, and keeps them in a cache that is bounded in bytes."""

from threading import Lock

from cachetools import FIFOCache

from veneer_macros import limits
from veneer_macros.engine.context import Context
from veneer_macros.parser.estimates import definition_work, new_definition_work
from veneer_macros.parser.macro_parser import parse_with_errors
from veneer_macros.parser.macro_tree import Definition, DefinitionKind

CACHE_BYTES = 24_000_000
MOST_WORK = limits.WORK.maximum * 3 // 4  # for one definition, so that some is left to run it


def _bytes_held(compiled: tuple[Definition, int]) -> int:
    """A generous estimate, which allows for the arguments that are parsed when they are first run."""
    definition, work = compiled
    return 2000 + 4 * len(definition.source) + 60 * min(work, MOST_WORK)


CACHE: FIFOCache[tuple[str, tuple[str, ...]], tuple[Definition, int]] = FIFOCache(CACHE_BYTES, _bytes_held)
_lock = Lock()


def compiled(ctx: Context, source: str, kind: DefinitionKind, name: str) -> Definition:
    """A stored definition. One that is too big, or has a mistake that a later release finds, can still be replaced."""
    key, budget = (source, ctx.registry.dice_commands), ctx.budget
    try:
        definition, work = CACHE[key]
    except KeyError:
        definition, work = None, definition_work(source)
    if source not in budget.parsed:
        budget.spend(work if work <= MOST_WORK else len(source) // 4)
        budget.parsed.add(source)
    if definition is None:
        if work <= MOST_WORK:
            definition = parse_with_errors(*key, 1, stored=True)[0].definitions[0]
        else:
            definition = Definition(kind, name, "", source, 0, error=f"{limits.WORK.refusal()} Split it up.")
        with _lock:
            CACHE[key] = definition, work
    return definition


def pay_to_define(ctx: Context, source: str) -> None:
    """Charge for parsing and checking a new definition."""
    ctx.budget.spend(new_definition_work(source) * 3 // 2)


def keep(ctx: Context, definition: Definition) -> None:
    """Take note of a definition that this message has paid to parse."""
    ctx.budget.parsed.add(definition.source)
    with _lock:
        CACHE[definition.source, ctx.registry.dice_commands] = definition, definition_work(definition.source)
