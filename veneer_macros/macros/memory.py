"""What macros remember for a character, or rules for the room, between commands: numbers, and lists of dice."""

from collections.abc import Sequence
from functools import lru_cache

from veneer_macros.engine.context import Context
from veneer_macros.errors import Refusal
from veneer_macros.macros.evaluator import UNNAMED, Evaluator
from veneer_macros.macros.values import Several, Value
from veneer_macros.model.entities import Marks, Memo
from veneer_macros.play import lookup

MOST_NUMBERS = 200


def _key(ctx: Context, for_room: bool) -> str:
    """Rules, shared macros and personal ones each have their own, so that a player cannot rig the others."""
    if for_room:
        if not ctx.mode.trusted:
            raise Refusal("Only a game's rules remember for the room. Use one of the room's counters.")
        return f"room memory {ctx.game.key}"
    whose = "rules" if ctx.mode.trusted else "shared" if ctx.mode.in_shared_macro else "own"
    return f"{(ctx.actor() or lookup.actor(ctx)).id} memory {whose}"


def _marks(ctx: Context, key: str) -> Marks:
    memo = ctx.session.get(Memo, key)
    return memo.marks if memo else {}


@lru_cache(maxsize=64)
def _list_keys(name: str, count: int) -> tuple[str, ...]:
    """The keys of a list's length, and then of its items."""
    return f"{name}.count", *(f"{name}.{place}" for place in range(min(count, MOST_NUMBERS)))


def recall(ctx: Context, name: str, for_room: bool = False) -> int | Several:
    marks = _marks(ctx, _key(ctx, for_room))
    if (count := marks.get(f"{name}.count")) is None:
        return marks.get(name, 0)
    return Several([marks[place] for place in _list_keys(name, count)[1:]], True)


def as_numbers(scope: Evaluator, value: Value) -> int | Sequence[Value]:
    """A value as it can be remembered. Any dice that it holds are rolled."""
    if type(value) is not Several:
        return scope.amount(value, UNNAMED)
    scope.budget.work -= len(value.items)
    return value.items if value.are_numbers else [scope.amount(each, UNNAMED) for each in value.items]


def remember(ctx: Context, values: dict[str, int | Sequence[int] | None], for_room: bool) -> None:
    """Keep values by name, in one write. None forgets one."""
    old = _marks(ctx, key := _key(ctx, for_room))
    ctx.budget.spend(len(old))
    marks: dict[str, int] = {}
    for name, value in values.items():
        if isinstance(value, int):
            marks[name] = value
        elif value is not None:
            marks.update(zip(_list_keys(name, len(value)), (len(value), *value)))  # noqa: B905 (too long is refused below)
    if not old.keys() <= marks.keys():
        for each in old:
            if each not in marks and each.partition(".")[0] not in values:
                marks[each] = old[each]
    if len(marks) > MOST_NUMBERS:
        raise Refusal(f"At most {MOST_NUMBERS} numbers can be remembered for a character. Forget some first.")
    if marks and marks != old:
        ctx.session.write(Memo, key, Memo(marks))
    elif old and not marks:
        ctx.session.delete(Memo, key)
