"""Deciding the many queries that only compare single variables with constants, without z3."""

from collections.abc import Sequence
from itertools import count

from covanalyze.symbolic import terms
from covanalyze.symbolic.nodes import Node, Term
from covanalyze.symbolic.rewrite import Assignment
from covanalyze.symbolic.state import conjuncts


class _Range:
    def __init__(self, variable: Node) -> None:
        self.low, self.high = variable.low, variable.high
        self.excluded: set[int] = set()

    def narrow(self, low: int | None, high: int | None) -> None:
        if low is not None and (self.low is None or low > self.low):
            self.low = low
        if high is not None and (self.high is None or high < self.high):
            self.high = high

    def nearest_zero(self) -> int | None:
        if self.low is not None and self.high is not None and self.low > self.high:
            return None
        start = terms.clamp(0, self.low, self.high)
        assert isinstance(start, int)
        for distance in count():
            near = [start + distance, start - distance]
            near = [value for value in near if terms.clamp(value, self.low, self.high) == value]
            if not near or not self.excluded.issuperset(near):
                return next((value for value in near if value not in self.excluded), None)
        raise AssertionError


def pinned(assumptions: Sequence[Node]) -> dict[Node, Term]:
    """The variables that the terms set equal to a constant."""
    parts = (part for term in assumptions for part in conjuncts(term) if isinstance(part, Node))
    equalities = (part.args for part in parts if part.op == "eq")
    return {a: b for a, b in equalities if a.op == "var" and not isinstance(b, Node)}


def propose(assumptions: Sequence[Node]) -> tuple[Assignment | None, bool]:
    """Values that satisfy every such comparison, or None if they conflict; and whether they
    satisfy the other terms too."""
    values: dict[Node, Term] = {}
    ranges: dict[Node, _Range] = {}
    others = []
    for part in (part for term in assumptions for part in conjuncts(term)):
        assert isinstance(part, Node)
        holds = part.op != "not"
        atom: Node = part if holds else part.args[0]
        if atom.op == "var":
            if values.setdefault(atom, holds) != holds:
                return None, False
        elif atom.op in ("lt", "eq") and atom.args[0].op == "var" and type(atom.args[1]) is int:
            variable, bound = atom.args
            known = ranges.get(variable) or ranges.setdefault(variable, _Range(variable))
            if atom.op == "lt":
                known.narrow(*((None, bound - 1) if holds else (bound, None)))
            elif holds:
                known.narrow(bound, bound)
            else:
                known.excluded.add(bound)
        else:
            others.append(part)
    for variable, known in ranges.items():
        if (value := known.nearest_zero()) is None:
            return None, False
        values[variable] = value
    model = Assignment(values)
    return model, all(map(model.value, reversed(others)))
