"""Who may do what. Every such decision is made here."""

from typing import TYPE_CHECKING

from veneer_macros.errors import Refusal
from veneer_macros.replies import name
from veneer_macros.session.entities import Character
from veneer_macros.table.game import Field

if TYPE_CHECKING:
    from veneer_macros.table.table import Table


def is_gm(table: "Table") -> bool:
    return table.message.sender.operator


def require_gm(table: "Table", to_do: str) -> None:
    if not is_gm(table):
        raise Refusal(f"Only a GM or a room operator may {to_do}.")


def require_control(table: "Table", character: Character) -> None:
    if character.owner != table.person and not is_gm(table):
        raise Refusal(name(character.name), " is not yours. Only a character's player or a GM may do that.")


def require_field(table: "Table", character: Character, field: Field) -> None:
    if field.gm_only:
        require_gm(table, f"set {field.label}")
    elif character.ready and not field.after_creation and not is_gm(table):
        raise Refusal(name(character.name), f" is past creation, so only a GM may set {field.label}.")


def bound_by_budgets(table: "Table", character: Character) -> bool:
    return character.owner is not None and not is_gm(table)
