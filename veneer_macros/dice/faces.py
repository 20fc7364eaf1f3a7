"""Writes the faces of a roll in brackets, and reads them back from a reply in the order in which they were drawn.

Every reply shows its dice through `faces_text`, so a log can be replayed by `read_faces`. What an earlier release
wrote must stay readable.
"""

import re
from collections.abc import Sequence
from functools import lru_cache, partial
from typing import cast

from msgspec import Struct

from veneer_macros import limits
from veneer_macros.dice.draw_order import ShownDie, draw_order
from veneer_macros.dice.expression import Dice, Modifier, ModifierKind
from veneer_macros.dice.planning import evaluate
from veneer_macros.dice.rolling import Die
from veneer_macros.dice.source import Roller, ScriptedDice
from veneer_macros.errors import Refusal, SetupError
from veneer_macros.replies import Span, styled

ADDED_SHOWN = 4
LONGEST_TERM = 200  # characters
_D6 = range(1, 7)
_FATE = {-1: "-", 0: "0", 1: "+"}
_FATE_VALUES = {sign: value for value, sign in _FATE.items()}

_NUMBER = r"-?\d{1,18}"
_DIE = rf"~?({_NUMBER}|[-+])((?:![-+]\d{{1,18}})*)…?(?:→{_NUMBER})?(!?)(?: ?fails)?~?"
_ONE_DIE = re.compile(_DIE)
_BRACKETS = re.compile(r"“[^“”]*”|\[(?<= .)([-+~\d][^\[\]]*)\]")  # a user's quoted words hold no dice
_TERM = re.compile(r"(?:(?:(\d{1,9})|(?<![^\W\d]))d(F|\d{1,18})|(?<=\)))([a-z!<>=\d-]*)$")
_CHECK = re.compile(r" [-+]\d")  # what follows a check's d20, which is shown without its sides
_MODIFIER = re.compile(rf"(![!p]?|r[or]?|[a-z]{{2}})([<>]=?)?({_NUMBER})?")


def format_faces(dice: Sequence[int] | Sequence[Die], before: str = "") -> list[Span]:
    """Show dice in brackets, after a text."""
    line = styled(faces_text(dice))
    line[0] = ("plain", before + line[0][1])
    return line


def faces_text(dice: Sequence[int] | Sequence[Die], fate: bool = False, most: int = limits.DICE.maximum) -> str:
    """Dice in brackets, as plain text. Those past `most` are only counted."""
    if len(dice) > most:
        return f"{faces_text(dice[:most], fate)[:-1]}, … {len(dice) - most:,} more]"
    shown = []
    for die in dice:
        if isinstance(die, int):
            shown.append(_FATE[die] if fate else f"{die}")
            continue
        text = _FATE[die.face] if fate else f"{die.face}"
        if die.added:
            text += "".join([f"!{more:+}" for more in die.added[:ADDED_SHOWN]])
            text += "…" if die.added[ADDED_SHOWN:] else ""
        if die.face != die.total:
            text += f"→{die.total}"
        if die.exploded:
            text += "!"
        if die.failed:
            text += " fails"
        shown.append(text if die.kept else f"~{text}~")
    return f"[{', '.join(shown)}]"


class Shown(Struct):
    """The dice in one pair of brackets."""

    place: int  # in the text
    faces: list[int]  # as a `DiceSource` gives them, in the order drawn
    sides: int  # 0 if the reply does not say
    whole: bool = True


def read_faces(text: str) -> list[Shown]:
    """Find the dice in a reply's text. The marks around dropped dice are not needed."""
    found = []
    for brackets in _BRACKETS.finditer(text):
        if inside := brackets[1]:
            start = brackets.start()
            word = text[text.rfind(" ", 0, start - 1) + 1 : start - 1][-LONGEST_TERM:]
            if term := _read_term(word, inside, _CHECK.match(text, brackets.end()) is not None):
                found.append(Shown(start, *term))
    return found


@lru_cache(maxsize=256)
def _read_term(word: str, inside: str, before_a_modifier: bool) -> tuple[list[int], int, bool] | None:
    """Return the faces, sides and wholeness of the dice in brackets after a word such as `2d6`."""
    number, size, notation = found.groups("") if (found := _TERM.search(word)) else ("", "", "")
    if not size and before_a_modifier and not word.endswith("])"):
        size = "20"
    listed, cut, _ = inside.replace(" ", "").partition(",…")
    dice, faces = [], []
    for each in listed.split(","):
        if not (die := _ONE_DIE.fullmatch(each)):
            return None
        dice.append(die)
        faces.append(_FATE_VALUES[die[1]] if die[1] in _FATE_VALUES else int(die[1]))
    fate, d66 = size == "F", size == "66" and all(face // 10 in _D6 and face % 10 in _D6 for face in faces)
    sides, whole = 3 if fate else int(size or 0), not cut and "…" not in listed
    if "r" in notation or "!" in notation:
        modifiers = tuple(
            Modifier(cast("ModifierKind", kind), int(amount) if amount else None, comparison or "=")
            for kind, comparison, amount in _MODIFIER.findall(notation)
        )
        shown = [
            ShownDie(face, list(map(int, die[2].split("!")[1:])), bool(die[3]))
            for face, die in zip(faces, dice, strict=True)
        ]
        term = Dice(int(number), sides, modifiers, fate, d66) if number and sides and whole else None
        faces = draw_order(shown, modifiers, 1 if fate else sides, partial(_fits, term, faces))
    return _as_given(faces, fate, d66), 6 if d66 else sides, whole


def _as_given(faces: list[int], fate: bool, d66: bool) -> list[int]:
    if d66:
        return [digit for face in faces for digit in divmod(face, 10)]
    return [face + 2 for face in faces] if fate else faces


def _fits(term: Dice | None, shown: list[int], order: list[int]) -> bool:
    """Whether rolling a term with faces in this order shows these dice. Any order fits a term that is not known."""
    if term is None:
        return True
    source = ScriptedDice(_as_given(order, term.fate, term.d66))
    try:
        rolled = evaluate(term, Roller(source))
    except (SetupError, Refusal):
        return False
    return not source.left and [cast("Die", die).face for die in rolled.dice] == shown
