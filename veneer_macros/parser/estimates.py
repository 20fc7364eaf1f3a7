"""What a text costs of a message's budget, estimated without parsing it."""

import re
import unicodedata

LONG_STATEMENT = 400  # past which each word costs more to parse
FEW_AMOUNTS = 5  # as many as an everyday command has, which the cost of a command covers
_AMOUNT = re.compile(r"(?i)\$|[\s=:,;][^\w\s]?(?:\d|d[\d%f(])|(?<=\d)d\b")
"""A variable, an argument that starts as dice do, or dice without sides, which are tried as every other kind."""
_STATEMENT_END = re.compile(r"[;\n]")
_TOKEN = re.compile(r"\w+|[^\w\s]")
_INLINE = r"\[\[(?:(?!\[\[|\]\]).)*+"
_SAID = re.compile(r"(?i)(?:^|(?<=[;{\n])) *+say [^;\n{}$\[\"“”„]*+")
_CODE_IN_A_TABLE = re.compile(rf"{_INLINE}|[$;\n]")
_TABLE = re.compile(r"(?i)(?:#.*\n)?table ")


def arguments_work(text: str) -> int:
    """For reading a command's arguments and acting on each. Dice, numbers and variables cost more than words."""
    folded = len(text) if text.isascii() else len(unicodedata.normalize("NFKC", text))  # one letter can become 18
    amounts = max(len(_AMOUNT.findall(text)) - FEW_AMOUNTS, 0)
    return folded // 2 + 20 * len(_TOKEN.findall(text)) + 40 * amounts + 30 * text.count("(")


def definition_work(source: str) -> int:
    """For compiling a macro or table. Its prose costs little, and brackets cost most."""
    code, statements = _code(source), sum(map(source.count, ";\n{"))
    long_statements = sum(len(each) for each in _STATEMENT_END.split(code) if len(each) > LONG_STATEMENT)
    return (
        len(source) // 2 + 6 * long_statements + 5 * len(_TOKEN.findall(code)) + 60 * code.count("(") + 14 * statements
    )


def new_definition_work(source: str) -> int:
    """For compiling a macro or table that is being defined or uploaded.

    Only here do its amounts count, so that one which is already stored never becomes too large to run.
    """
    return definition_work(source) + 25 * len(_AMOUNT.findall(_code(source)))


def _code(source: str) -> str:
    """A definition without its prose."""
    return " ".join(_CODE_IN_A_TABLE.findall(source)) if _TABLE.match(source) else _SAID.sub("say", source)
