"""Noticing goals as a walk goes by: an Aho-Corasick automaton over transitions."""

from collections.abc import Iterable, Mapping

from covanalyze.states.design.results import Goal
from covanalyze.states.machines.machine import Transition

FRESH = 0


class Matcher:
    """A position stands for as much of the walk's past as any goal still cares about."""

    def __init__(self, goals: Mapping[int, Goal]) -> None:
        self._next: list[dict[Transition, int]] = [{}]
        self._met: dict[int, tuple[int, ...]] = {}
        for number, goal in goals.items():
            for run in goal.runs:
                position = FRESH
                for transition in run:
                    position = self._next[position].setdefault(transition, len(self._next))
                    if position == len(self._next):
                        self._next.append({})
                self._met[position] = (*self._met.get(position, ()), number)
        self._from_the_start = self._met.pop(FRESH, ())
        self._shorter = [FRESH] * len(self._next)
        queue = list(self._next[FRESH].values())
        for position in queue:
            for transition, longer in self._next[position].items():
                self._shorter[longer] = self._follow(self._shorter[position], transition)
                if also := self._met.get(self._shorter[longer]):
                    self._met[longer] = (*self._met.get(longer, ()), *also)
                queue.append(longer)

    def _follow(self, position: int, transition: Transition) -> int:
        while position != FRESH and transition not in self._next[position]:
            position = self._shorter[position]
        return self._next[position].get(transition, FRESH)

    def advance(self, position: int, transition: Transition) -> tuple[int, tuple[int, ...]]:
        """The next position, and the goals that this transition completes."""
        position = self._follow(position, transition)
        met = self._met.get(position, ())
        while position != FRESH and not self._next[position]:
            position = self._shorter[position]
        return position, met

    def met_by(self, walk: Iterable[Transition]) -> set[int]:
        position, found = FRESH, set(self._from_the_start)
        for transition in walk:
            position, met = self.advance(position, transition)
            found.update(met)
        return found
