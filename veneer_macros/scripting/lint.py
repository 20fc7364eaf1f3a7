"""What can be found wrong with definitions without running them."""

from collections.abc import Callable, Collection, Iterator

from veneer_macros.language.calls import Call, parse_call
from veneer_macros.language.macro_parser import Fault
from veneer_macros.language.macro_tree import Definition, Sort
from veneer_macros.language.vocabulary import closest
from veneer_macros.replies import code, quote

RESERVED = frozenset({"let", "if", "else", "repeat", "for", "say", "stop", "list", "show", "delete", "share"})
_WRAPPERS = ("secret", "blind", "odds", "as")

Resolver = Callable[[Definition, Sort, str], Definition | None]
"""Finds what a name means when the first definition uses it."""


def require_free_name(definition: Definition, commands: Collection[str]) -> None:
    if definition.name in RESERVED or (definition.sort == "macro" and definition.name in commands):
        raise Fault(definition.at, quote(definition.name), " is built in. Choose another name.")


def uses(definition: Definition) -> Iterator[tuple[Sort, str, int]]:
    """Each command, macro and table that it names, with the place."""
    for site in definition.calls:
        call: Call | None = site.call
        while call is not None:
            yield "macro", call.name, site.at
            if call.name == "draw" and call.tokens and call.tokens[0].kind == "word":
                yield "table", call.tokens[0].key, site.at
            call = _wrapped(call)


def _wrapped(call: Call) -> Call | None:
    """The command after `secret` or `as WHO`. After `as`, a bare word may be more of the name, so it is left."""
    skipped = call.name == "as"
    if call.name not in _WRAPPERS or len(call.tokens) <= skipped or call.tokens[skipped].kind != "word":
        return None
    if skipped and call.tokens[0].kind == "word" and call.tokens[1].text[:1].isupper():
        return None
    return parse_call(call.rest[call.tokens[skipped].start :].removeprefix("!"))


def require_no_cycle(start: Definition, resolve: Resolver, cleared: set[Definition] | None = None) -> None:
    """Macros only: a table that draws from itself can end, and the limits stop one that does not.

    `cleared` gathers the macros known to lead to no cycle, so that checking a whole file stays linear.
    """
    cleared = set() if cleared is None else cleared
    path, first_place = {start: uses(start)}, start.at
    while path:
        caller, names = next(reversed(path.items()))
        sort, callee_name, at = next(names, (None, "", 0))
        if sort is None:
            cleared.add(path.popitem()[0])
            continue
        first_place = at if caller is start else first_place
        callee = resolve(caller, sort, callee_name) if sort == "macro" else None
        if callee in path:
            circle = " → ".join(each.name for each in (*list(path)[-8:], callee))
            raise Fault(first_place, "Macros cannot call each other in a circle: ", code(circle), ".")
        if callee is not None and callee not in cleared:
            path[callee] = uses(callee)


def unknown_names(
    definition: Definition, is_known: Callable[[Sort, str], bool], hints: Collection[str]
) -> Iterator[Fault]:
    for sort, name, at in uses(definition):
        if not is_known(sort, name):
            close = closest(name, [*hints, *RESERVED]) if sort == "macro" else []
            what = "command or macro" if sort == "macro" else "table"
            yield Fault(
                at, f"There is no {what} called ", quote(name, 40), f". Did you mean {close[0]}?" if close else "."
            )
