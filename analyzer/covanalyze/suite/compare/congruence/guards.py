"""Formulas over boolean unknowns, as binary decision diagrams: equal formulas are equal numbers."""

import sys
from collections.abc import Hashable, Iterable
from typing import TypeAlias

Guard: TypeAlias = int
NEVER, ALWAYS = 1, 0
# In conjunctions worked out. This many take about a quarter of a second.
_BUDGET = 120_000


class TooLarge(Exception):
    """The proof is given up."""


def not_(guard: Guard) -> Guard:
    return guard ^ 1


class Guards:
    """A guard is twice the index of a node, plus one if it is negated.

    The oldest unknown is tested first, so a diagram has the shape of the control flow.
    """

    def __init__(self) -> None:
        # For each node: its unknown's rank, and the guards for when that is false and true.
        self._nodes = [(sys.maxsize, ALWAYS, ALWAYS)]
        self._numbers: dict[tuple[int, Guard, Guard], Guard] = {}
        self._unknowns: dict[Hashable, Guard] = {}
        self._conjunctions: dict[tuple[Guard, Guard], Guard] = {}

    def unknown(self, *name: Hashable) -> Guard:
        if name not in self._unknowns:
            self._unknowns[name] = self._node(len(self._unknowns), NEVER, ALWAYS)
        return self._unknowns[name]

    def _node(self, rank: int, if_false: Guard, if_true: Guard) -> Guard:
        if if_false == if_true:
            return if_true
        negated = if_true & 1
        node = rank, if_false ^ negated, if_true ^ negated
        if node not in self._numbers:
            self._numbers[node] = 2 * len(self._nodes)
            self._nodes.append(node)
        return self._numbers[node] ^ negated

    def and_(self, a: Guard, b: Guard) -> Guard:
        if a > b:
            a, b = b, a
        if a in (ALWAYS, b):
            return b
        if a in (NEVER, b ^ 1):
            return NEVER
        found = self._conjunctions.get((a, b))
        if found is None:
            if len(self._conjunctions) > _BUDGET:
                raise TooLarge
            a_rank, a_false, a_true = self._nodes[a >> 1]
            b_rank, b_false, b_true = self._nodes[b >> 1]
            a_false, a_true = (a, a) if a_rank > b_rank else (a_false ^ a & 1, a_true ^ a & 1)
            b_false, b_true = (b, b) if b_rank > a_rank else (b_false ^ b & 1, b_true ^ b & 1)
            halves = self.and_(a_false, b_false), self.and_(a_true, b_true)
            found = self._conjunctions[a, b] = self._node(min(a_rank, b_rank), *halves)
        return found

    def or_(self, a: Guard, b: Guard) -> Guard:
        return self.and_(a ^ 1, b ^ 1) ^ 1

    def any_of(self, guards: Iterable[Guard]) -> Guard:
        found = NEVER
        for each in guards:
            found = self.or_(found, each)
        return found
