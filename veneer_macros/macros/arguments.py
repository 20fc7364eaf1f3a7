"""Hands a call's tokens to a macro's parameters, by name or by place."""

import re
from collections.abc import Callable

from msgspec.structs import replace

from veneer_macros.budget import READ
from veneer_macros.dice.bounds import bounds_of
from veneer_macros.dice.expression import Variable
from veneer_macros.engine.context import Context
from veneer_macros.errors import Refusal
from veneer_macros.macros.expressions import compile_total, work_of
from veneer_macros.macros.scope import Scope
from veneer_macros.macros.values import Formula, Phrase, Value, ValueList
from veneer_macros.macros.variables import Get, compile_variable, operand
from veneer_macros.parser.args import Args, Bindings
from veneer_macros.parser.calls import Call, Token
from veneer_macros.parser.estimates import arguments_work
from veneer_macros.parser.macro_tree import Arithmetic, Definition
from veneer_macros.play import lookup
from veneer_macros.replies import code, quote
from veneer_macros.text import fold

_DICE = re.compile(r"(?i)(?<![^\W\d])(?<![$.])d(?:[\d%($]|f\b)")
_NO_MORE = ValueList((), ())

IsName = Callable[[str], object]
"""Whether several words are someone's name, and so one argument."""


def bind(ctx: Context, macro: Definition, args: Args) -> dict[str, Value]:
    def is_name(phrase: str) -> object:
        ctx.budget.spend(READ)
        return lookup.is_name(ctx, phrase) and not lookup.takes_in_more(ctx, phrase)

    if bindings := args.bindings:
        args.tokens = [_with_values(token, bindings) if "$" in token.text else token for token in args.tokens]
    try:
        return match_arguments(macro, args, is_name)
    except Refusal as refusal:
        raise Refusal(refusal.cause, " Type ", ctx.typed(macro.typed)) from None


def compile_passing(helper: Definition, call: Call) -> Callable[[Scope], dict[str, Value]]:
    """Hand a rule's values to its helper whole, where there is one for each parameter. Sums are worked out once."""
    tokens = [token for token in call.tokens if token.kind != "comma"]
    parameters = helper.parameters
    by_name = "=" in call.rest and any("=" in (token.gap or "") for token in tokens)
    if len(tokens) != len(parameters) or by_name or (parameters and parameters[-1].rest):

        def match(scope: Scope) -> dict[str, Value]:
            scope.budget.spend(call.work)
            return bind(scope.ctx, helper, Args(call, scope))

        return match
    passed = [
        (parameter.name, *operand(token.expression, _argument(token)))
        for parameter, token in zip(parameters, tokens, strict=True)
    ]
    work = sum(work_of(token.expression) for token in tokens)

    def hand_over(scope: Scope) -> dict[str, Value]:
        scope.budget.work -= work
        values = {}
        for parameter, name, literal, get in passed:
            value = scope.values.get(name, literal)
            values[parameter] = get(scope) if value is None else value
        return values

    return hand_over


def _argument(token: Token) -> Get:
    expression = token.expression
    if type(expression) is Variable:
        return compile_variable(expression)
    if expression is not None and not _DICE.search(token.text):
        return compile_total(Arithmetic(expression, len(token.text)))
    work = arguments_work(token.text)

    def text_or_dice(scope: Scope) -> Value:
        scope.budget.spend(work)
        return scope.note(token.text) if expression is None else Formula(scope.bind(expression))

    return text_or_dice


def _with_values(token: Token, bindings: Bindings) -> Token:
    """Give an argument such as `($a + 1)` the text of its value, in place of its source."""
    if token.gap is None:  # it is a value already, and its $ is only text
        return token
    text = bindings.note(token.text)
    if token.expression is not None:
        low, high, dice = bounds_of(token.expression)
        if low == high and not dice:
            text = f"{low:+}" if token.text[0] == "+" else str(low)
    return replace(token, text=text, key=fold(text))


def match_arguments(macro: Definition, args: Args, is_name: IsName) -> dict[str, Value]:
    values: dict[str, Value] = {}
    unnamed = macro.parameters
    if "=" in args.call.rest or ":" in args.call.rest:
        args = _take_named(macro, args, is_name, values)
        unnamed = tuple(each for each in unnamed if each.name not in values)
    for parameter in unnamed:
        if parameter.rest:
            values[parameter.name] = _take_rest(args, is_name) if args.peek() else _NO_MORE
        elif args.more():
            values[parameter.name] = _take_one(args, is_name, with_modifiers=parameter is unnamed[-1])
        elif parameter.default is not None:
            values[parameter.name] = parameter.default
        else:
            raise Refusal(code(macro.name), " needs a value for ", code(parameter.name), ".")
    if args.more():
        raise Refusal(quote(args.phrase(1), 60), " is one argument too many.")
    return values


def _take_named(macro: Definition, args: Args, is_name: IsName, values: dict[str, Value]) -> Args:
    """Moves each `name=value` into `values`, and returns the other arguments."""
    parameters, others = {each.name: each for each in macro.parameters}, []
    has_rest = any(each.rest for each in macro.parameters)
    while args.peek():
        token = args.take()
        typed_word = token.kind == "word" and token.gap is not None
        sign = args.call.rest[token.start + len(token.text) :][:8].lstrip()[:1] if typed_word else ""
        if sign in ("=", ":") and (parameter := parameters.get(token.key)):
            if token.key in values or not args.more():
                raise Refusal("Give ", code(token.key), " one value.")
            values[token.key] = _take_rest(args, is_name) if parameter.rest else _take_one(args, is_name, not has_rest)
        elif sign == "=" and not has_rest:
            raise Refusal(code(macro.name), " has no argument called ", quote(token.text, 40), ".")
        else:
            others.append(token)
    return Args.of(others)


def _take_one(args: Args, is_name: IsName, with_modifiers: bool) -> Phrase:
    """Take one argument. `with_modifiers` makes one of `1d8 + 3`, for when nothing else could take the `+ 3`."""
    taken = [_next_argument(args, is_name)]
    while with_modifiers and taken[0].expression and (more := args.peek()) and more.signed:
        taken.append(args.take())
    return tuple(taken)


def _take_rest(args: Args, is_name: IsName) -> ValueList:
    """Take all that is left as a list, split at commas if there are any, or else at each word."""
    commas = any(token.kind == "comma" and token.text != "." for token in args.remaining())
    items, punctuation = [], []
    args.more()
    while args.peek():
        phrase, after = [_next_argument(args, is_name)], ""
        while commas and (token := args.peek()) and token.kind != "comma":
            phrase.append(_next_argument(args, is_name))
        while (token := args.peek()) and token.kind == "comma":
            after += args.take().text
        items.append(tuple(phrase))
        punctuation.append(after + ("" if token is None else " " if token.gap is None else token.gap))
    return ValueList(tuple(items), tuple(punctuation))


def _next_argument(args: Args, is_name: IsName) -> Token:
    first, start = args.current, args.position
    if first.kind in ("word", "mention") and (key := args.take_known_name(lambda key: is_name(key) and key, 2)):
        text = args.ahead(start - args.position).phrase(args.position - start)
        return replace(first, kind="mention", text=text, key=str(key))
    return args.take()
