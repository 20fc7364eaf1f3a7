"""Hands a call's tokens to a macro's parameters."""

from msgspec.structs import replace

from veneer_macros.errors import Refusal
from veneer_macros.language.calls import Token
from veneer_macros.language.macro_tree import Definition
from veneer_macros.language.words import Words
from veneer_macros.replies import Span, code, quote
from veneer_macros.scripting.scope import Phrase, Several, Value
from veneer_macros.table import people
from veneer_macros.table.table import Table
from veneer_macros.text import fold


def bind(table: Table, macro: Definition, words: Words) -> dict[str, Value]:
    values: dict[str, Value] = {}
    for parameter in macro.parameters:
        if parameter.rest:
            values[parameter.name] = _rest(table, words)
        elif words.more():
            taken = [_next_argument(table, words)]
            # "1d8 + 3" is one argument if nothing follows that could take the "+ 3".
            while parameter is macro.parameters[-1] and taken[0].expression and (more := words.peek()) and more.signed:
                taken.append(words.take())
            values[parameter.name] = tuple(taken)
        elif parameter.default is not None:
            values[parameter.name] = parameter.default
        else:
            raise Refusal(
                code(macro.name), " needs a value for ", code(parameter.name), ". Type ", _usage(table, macro)
            )
    if words.more():
        raise Refusal(quote(words.phrase(1), 60), " is one argument too many. Type ", _usage(table, macro))
    return values


def _usage(table: Table, macro: Definition) -> Span:
    return table.typed(" ".join((macro.name, *macro.usage())))


def _rest(table: Table, words: Words) -> Several:
    """One item a word, or, if commas are used, one item between each two."""
    if not any(token.kind == "comma" and token.text != "." for token in words.tokens[words.at :]):
        items: list[Phrase] = []
        while words.more():
            items.append((_next_argument(table, words),))
        return Several(tuple(items), " ")
    items = []
    while words.more():
        phrase = []
        while (token := words.peek()) and token.kind != "comma":
            phrase.append(_next_argument(table, words))
        items.append(tuple(phrase))
    return Several(tuple(items), ", ")


def _next_argument(table: Table, words: Words) -> Token:
    """A name of several words is one argument, if someone here has it."""
    first = words.tokens[words.at]
    if first.kind in ("word", "mention"):
        for length in range(words.run_length(people.LONGEST_NAME_IN_WORDS), 1, -1):
            phrase = words.phrase(length)
            if people.character_called(table, phrase) or people.people_called(table, fold(phrase)):
                words.at += length
                return replace(first, kind="mention", text=phrase, key=fold(phrase))
    return words.take()
