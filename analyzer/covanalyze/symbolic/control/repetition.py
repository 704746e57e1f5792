"""Telling that a loop in a concrete run will never end, since an iteration has changed nothing.

A loop that asks a stub until it gets a good answer does so on the simplest row. Each such run
would otherwise use up all of its steps.
"""

from collections.abc import Mapping

from covanalyze.symbolic.cells import Cell, Fields
from covanalyze.symbolic.state import State
from covanalyze.symbolic.values import Bool, Int, Ref, Str, Value

# The iteration that is looked at. By then every stub repeats its last result.
_WATCHED = 8


def _is_same(a: Value, b: Value) -> bool:
    if isinstance(a, Bool | Int) and isinstance(b, Bool | Int):
        return a.type == b.type and a.term == b.term
    if isinstance(a, Str) and isinstance(b, Str) and a.text is not None:
        return a.type == b.type and a.text == b.text
    return a is b


def _hold_the_same(a: Mapping[str, Value], b: Mapping[str, Value]) -> bool:
    return a.keys() == b.keys() and all(_is_same(held, b[name]) for name, held in a.items())


def _is_unchanged(a: Cell | None, b: Cell | None) -> bool:
    if isinstance(a, Fields) and isinstance(b, Fields) and a is not b:
        return a.rest is b.rest and _hold_the_same(a.known, b.known)
    return a is b


class RepetitionWatch:
    """For one execution of a loop."""

    def __init__(self) -> None:
        self._locals: Mapping[str, Value] = {}
        self._heap: Mapping[Ref, Cell] = {}

    def is_stuck(self, state: State, iteration: int) -> bool:
        """Ask at the start of each iteration. What the last one has allocated does not count: if
        nothing else has changed, nothing refers to it."""
        if iteration == _WATCHED:
            self._locals, self._heap = dict(state.locals), dict(state.heap)
        return (
            iteration == _WATCHED + 1
            and _hold_the_same(self._locals, state.locals)
            and all(
                _is_unchanged(self._heap.get(ref, ref.initial), cell)
                for ref, cell in state.heap.items()
                if ref in self._heap or ref.initial is not None
            )
        )
