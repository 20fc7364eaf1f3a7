"""How well each person's dice have fallen."""

from collections import defaultdict

from msgspec import Struct, field

from veneer_macros.model.journal import Entry

NPCS = ""


class Luck(Struct):
    dice: int = 0
    height: float = 0.0  # each die adds from 0, for its lowest face, to 1, for its highest
    d20s: list[int] = field(default_factory=lambda: [0] * 20)  # how often each of 1 to 20 came up

    @property
    def share(self) -> float:
        return self.height / self.dice

    @property
    def d20_average(self) -> float:
        return sum(face * times for face, times in enumerate(self.d20s, 1)) / sum(self.d20s)


class LuckTally:
    def __init__(self) -> None:
        self._found: dict[str, Luck] = defaultdict(Luck)

    def add(self, entry: Entry) -> None:
        """Count an entry's dice, unless it is undone."""
        for place, (sides, faces) in enumerate(() if entry.undone else entry.throws):
            if sides > 1 and faces:
                luck = self._found[entry.thrown_for.get(place, entry.author)]
                luck.dice += len(faces)
                luck.height += (sum(faces) - len(faces)) / (sides - 1)
                for face in faces if sides == 20 else ():
                    luck.d20s[face - 1] += 1

    def by_person(self) -> dict[str, Luck]:
        """Whoever rolled most comes first."""
        return dict(sorted(self._found.items(), key=lambda item: -item[1].dice))
