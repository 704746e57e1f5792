"""The values that two versions compute, numbered so that equal computations get equal nodes."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import TypeAlias

from covanalyze.ir import uninterpreted as u
from covanalyze.suite.compare.congruence.guards import ALWAYS, NEVER, Guard, Guards, not_

# Which node it is, under guards that exclude one another. It says nothing outside the guard of the
# path on which it was computed.
Value: TypeAlias = Mapping["Node", Guard]


@dataclass(eq=False, slots=True)
class Node:
    """Wherever `guard` holds, it is the result of `key` on `operands`."""

    number: int
    key: Hashable
    operands: Sequence[Value]
    guard: Guard
    sort: u.Sort | None


class Graph:
    def __init__(self) -> None:
        self.guards = Guards()
        self._count = 0
        self._leaves: dict[Hashable, Node] = {}
        # By their key and by a node that their last operand may be.
        self._applications: dict[tuple[Hashable, Node], list[Node]] = {}
        self.true, self.false = (self.leaf(each, each.sort) for each in (u.TRUE, u.FALSE))

    def _new(
        self, key: Hashable, operands: Sequence[Value], guard: Guard, sort: u.Sort | None
    ) -> Node:
        self._count += 1
        return Node(self._count, key, operands, guard, sort)

    def leaf(self, key: Hashable, sort: u.Sort | None = None) -> Node:
        if key not in self._leaves:
            self._leaves[key] = self._new(key, (), ALWAYS, sort)
        return self._leaves[key]

    def boolean(self, holds: Guard) -> Value:
        both = (self.true, holds), (self.false, not_(holds))
        return {node: guard for node, guard in both if guard != NEVER}

    def under(self, guard: Guard, value: Value) -> Value:
        """Without the nodes that the guard rules out."""
        if len(value) == 1:
            return value
        left = {node: g for node, g in value.items() if self.guards.and_(guard, g) != NEVER}
        return dict.fromkeys(left, ALWAYS) if len(left) == 1 else left

    def either(self, options: Iterable[tuple[Guard, Value]]) -> Value:
        """The guards exclude one another."""
        possible = [(guard, value) for guard, value in options if guard != NEVER]
        if possible and all(value == possible[0][1] for _, value in possible):
            return possible[0][1]
        found: dict[Node, Guard] = {}
        for guard, value in possible:
            for node, own in value.items():
                if (both := self.guards.and_(guard, own)) != NEVER:
                    found[node] = self.guards.or_(found.get(node, NEVER), both)
        return dict.fromkeys(found, ALWAYS) if len(found) == 1 else found

    def equal(self, a: Value, b: Value) -> Guard:
        """Where they are the same node. Elsewhere they may or may not be equal."""
        return self.guards.any_of(self.guards.and_(g, b[n]) for n, g in a.items() if n in b)

    def _all_equal(self, ours: Sequence[Value], theirs: Sequence[Value]) -> Guard:
        if len(ours) != len(theirs):
            return NEVER
        found = ALWAYS
        for a, b in zip(ours, theirs, strict=True):
            if (found := self.guards.and_(found, self.equal(a, b))) == NEVER:
                break
        return found

    def apply(
        self,
        key: Hashable,
        operands: Sequence[Value],
        guard: Guard,
        sort: u.Sort | None = None,
        commutes: bool = False,
    ) -> Value:
        """An earlier result wherever the operands were the same then, and a new node elsewhere.

        If it `commutes`, the first two operands may have been the other way round.
        """
        if not operands:
            return {self.leaf(key, sort): ALWAYS}
        if guard == NEVER:
            return {}
        guards, operands = self.guards, [self.under(guard, each) for each in operands]
        orders = [operands, [operands[1], operands[0], *operands[2:]]] if commutes else [operands]
        lasts = [(key, node) for order in orders for node in order[-1]]
        earlier = {each for last in lasts for each in self._applications.get(last, ())}
        found, left = {}, guard
        for node in sorted(earlier, key=attrgetter("number")):
            same = guards.any_of(self._all_equal(order, node.operands) for order in orders)
            if (covered := guards.and_(left, guards.and_(same, node.guard))) != NEVER:
                found[node] = covered
                if (left := guards.and_(left, not_(covered))) == NEVER:
                    break
        else:
            is_general = all(len(each) == 1 for each in operands)
            node = self._new(key, operands, ALWAYS if is_general else left, sort)
            found[node] = left
            for last in operands[-1]:
                self._applications.setdefault((key, last), []).append(node)
        return dict.fromkeys(found, ALWAYS) if len(found) == 1 else found
