"""Reading the names of a sheet's fields and stats, where a game may have an open list beside those that it declares."""

import re
from collections.abc import Callable, Collection
from functools import lru_cache

from veneer_macros import limits
from veneer_macros.engine.context import Context
from veneer_macros.engine.game import Field
from veneer_macros.errors import Refusal
from veneer_macros.model.entities import Character, Value
from veneer_macros.parser.args import Args
from veneer_macros.parser.grammar import CHECK_WORDS
from veneer_macros.parser.macro_tree import DeclaredCounter, DeclaredField
from veneer_macros.parser.vocabulary import SMALL_WORDS, Vocabulary, spelling
from veneer_macros.play.check_parts import at_a_character
from veneer_macros.play.sheets import ABSENT, bonus_key, fact_key, number_field
from veneer_macros.replies import name, quote
from veneer_macros.rulesets.fields import MOST
from veneer_macros.rulesets.sheet import RESERVED, Sheet

SHORTEST_TYPO = 5  # on an open list, "hard" is a stat of its own and no typo of "harm"


class Stats:
    def __init__(self, sheet: Sheet, options: Collection[str]) -> None:
        self._sheet = sheet
        self._keywords = CHECK_WORDS | set(options)
        declared = {typed: each.key for typed, each in sheet.names.items() if _is_stat(sheet.declared[each.key])}

        @lru_cache(maxsize=64)
        def vocabulary(own: tuple[str, ...]) -> Vocabulary[str]:
            names = {key: key for key in own} | declared
            return Vocabulary("stat", names, self._keywords, help_topic="sheet" if sheet.open else "rules sheets")

        @lru_cache(maxsize=64)
        def of_stored(*stored: tuple[str, Value]) -> Vocabulary[str]:
            return vocabulary(sheet.open_stats(sheet.current(Character("", "", "", None, dict(stored)))))

        self._declared, self._of_stored = vocabulary(()), of_stored

    def of(self, character: Character | None) -> Vocabulary[str]:
        return self._of_stored(*character.sheet.items()) if character and self._sheet.open else self._declared

    def read_stat(self, ctx: Context, args: Args, known: Vocabulary[str]) -> str:
        """Read the stat of a check. Where unset stats have a default, any name that is not known is one of those."""
        if exact := known.take(args, exact=True):
            return exact
        if self._sheet.unset is None or not args.more():
            return known.require(args, typos=True, example="rules")
        while args.current.key in SMALL_WORDS and (after := args.peek(1)) and after.kind == "word":
            args.skip(1)
        length = self.name_length(ctx, args, at_least=1)
        if not length or (args.current.kind == "word" and (known.look(args).values or _is_typo(known, args, length))):
            return known.require(args, typos=True)
        return _new_name(args, length)

    def require_checkable(self, stat: str) -> None:
        declared = self._sheet.declared.get(stat)
        if isinstance(declared, DeclaredCounter) and not declared.checkable:
            raise Refusal(name(stat), " is a counter, not a stat to check.", example="rules sheets")

    def name_length(self, ctx: Context, args: Args, at_least: int = 0) -> int:
        """Count the words that come before any other part of a check."""

        def is_part(ahead: Args) -> bool:
            key = ahead.current.key
            is_late = len(args.remaining()) - len(ahead.remaining()) >= at_least
            return key in self._keywords or key in ("to", "+") or (is_late and at_a_character(ctx, ahead))

        length = _words_before(args, is_part)
        while length > 1 and args.remaining()[length - 1].key in SMALL_WORDS:
            length -= 1
        return length

    def read_field(self, args: Args, character: Character) -> Field:
        sheet = self._sheet
        if args.keyword(("bonus",)):
            stat = self.of(character).require(args)
            return number_field(bonus_key(stat), f"{stat} bonus", 0, -MOST, MOST, gm_only=True)
        found = sheet.fields.look(args)
        if sheet.open is None or (found.exact and not _needs_a_number(sheet.declared[found.values[0].key])):
            return sheet.fields.require(args)
        ends = {"off", "to", *sheet.open.words}
        length = _words_before(args, lambda ahead: ahead.current.key in ends)
        if not length:
            raise Refusal("Each value needs a name before it.", example="rules sheets")
        known, is_word = self.of(character), args.current.kind == "word"
        own = known.look(args)
        if found.length == length and (found.exact or (is_word and not own.exact)):
            return sheet.fields.require(args)
        if is_word and not own.values and _is_typo(self._declared, args, length):
            meant = self._declared.look_for_typo(args).values[0]
            raise Refusal("Did you mean ", name(meant), "? If ", quote(args.phrase(length)), " is new, quote it.")
        key = known.require(args) if is_word and own.length == length else _new_name(args, length)
        if fact_key(key) in character.counters:
            raise Refusal(quote(key), " is a counter of ", name(character.name), "'s.", example=f"adjust {key} +1")
        kind = sheet.kinds[""]

        def read(args: Args) -> Value:
            return ABSENT if args.keyword(("off",)) else kind.read(key, args)

        return Field(key, key, ABSENT, read)


def _is_stat(declared: DeclaredField | DeclaredCounter) -> bool:
    if isinstance(declared, DeclaredCounter):
        return True
    return declared.kind not in ("text", "flag") and None not in declared.words.values()


def _needs_a_number(declared: DeclaredField | DeclaredCounter) -> bool:
    return isinstance(declared, DeclaredCounter) or declared.kind in ("number", "die", "derived")


def _words_before(args: Args, ends: Callable[[Args], bool]) -> int:
    if (first := args.peek()) and first.kind == "quoted":
        return 1
    length = 0
    while (token := args.peek(length)) and token.kind == "word" and not ends(args.ahead(length)):
        limits.NAME.check(length := length + 1)
    return length


def _is_typo(known: Vocabulary[str], args: Args, length: int) -> bool:
    """Whether a name is so like a known one that it will hardly be a new stat. "stealth" is not like "health"."""
    typed = args.phrase(length).lower()
    close = known.look_for_typo(args) if len(typed) >= SHORTEST_TYPO else None
    return bool(close and close.length == length and any(each[:2] == typed[:2] for each in close.values))


def _new_name(args: Args, length: int) -> str:
    key = " ".join(spelling(args.take_phrase(length)))
    limits.NAME.check(len(key))
    if key in RESERVED or key.startswith(bonus_key("")) or not re.fullmatch(r"[^\W\d][\w ]*", key):
        raise Refusal(quote(key), " cannot name a stat. Use letters and digits, and no word that commands use.")
    return key
