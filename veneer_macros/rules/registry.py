"""Adding a game is one folder and one line here. The first is a room's default."""

from veneer_macros.rules import freeform, thin_veneer

GAMES = (thin_veneer.GAME, freeform.GAME)
