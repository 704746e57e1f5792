"""Where a run has got to: the conditions taken, the locals and the heap."""

from typing import NamedTuple

from covanalyze.symbolic import terms
from covanalyze.symbolic.cells import Cell
from covanalyze.symbolic.nodes import BoolTerm, Node
from covanalyze.symbolic.values import Ref, Value

# Looking further back for a repeated condition costs more than it saves the solver.
_RECALL = 120


class PathCondition:
    """A chain of conditions. Forks share their beginning, so a join can cancel the difference."""

    __slots__ = ("depth", "guard", "last", "parent")

    def __init__(self, parent: "PathCondition | None" = None, last: BoolTerm = True) -> None:
        self.parent = parent
        self.last = last
        self.depth: int = parent.depth + 1 if parent else 0
        self.guard: BoolTerm = terms.and_(parent.guard, last) if parent else last

    def then(self, condition: BoolTerm) -> "PathCondition":
        path = self
        for part in conjuncts(condition, most=8):
            path = PathCondition(path, part)
        return path

    def decide(self, condition: BoolTerm) -> BoolTerm:
        """The condition, or a constant if the path has already settled it."""
        if not isinstance(condition, Node):
            return condition
        opposite = terms.not_(condition)
        path: PathCondition | None = self
        for _ in range(_RECALL):
            if path is None:
                break
            if path.last is condition or path.last is opposite:
                return path.last is condition
            path = path.parent
        return condition

    def since(self, ancestor: "PathCondition") -> BoolTerm:
        """What has been assumed since `ancestor`."""
        steps, path = [], self
        while path is not ancestor and path.parent is not None:
            steps.append(path.last)
            path = path.parent
        return terms.all_of(reversed(steps))

    def common(self, other: "PathCondition") -> "PathCondition":
        a: PathCondition | None = self
        b: PathCondition | None = other
        while a is not b and a is not None and b is not None:
            a, b = (a.parent, b) if a.depth >= b.depth else (a, b.parent)
        assert a is not None
        return a


def conjuncts(term: BoolTerm, most: int | None = None) -> list[BoolTerm]:
    """Terms that hold together exactly when `term` does, in the order that they were joined."""
    found: list[BoolTerm] = []
    stack = [term]
    while stack:
        part = stack.pop()
        room = most is None or len(found) + len(stack) + 2 <= most
        if room and isinstance(part, Node) and part.op == "and":
            stack += part.args[::-1]
        elif room and isinstance(part, Node) and part.op == "not" and part.args[0].op == "or":
            stack += map(terms.not_, part.args[0].args[::-1])
        elif part is not True:
            found.append(part)
    return found


class State:
    """`heap` holds the cells written or allocated; any other `Ref` still has its `initial` cell.

    `epoch` changes whenever something that an opaque value could observe may have changed.
    """

    __slots__ = ("epoch", "heap", "locals", "path")

    def __init__(
        self, path: PathCondition, locals: dict[str, Value], heap: dict[Ref, Cell], epoch: int = 0
    ) -> None:
        self.path = path
        self.locals = locals
        self.heap = heap
        self.epoch = epoch

    def fork(self, condition: BoolTerm = True) -> "State":
        return State(self.path.then(condition), self.locals.copy(), self.heap.copy(), self.epoch)

    def cell(self, ref: Ref) -> Cell | None:
        return self.heap.get(ref) or ref.initial


class Access(NamedTuple):
    """A use of one `field` of an object or, with None, of a collection's contents.

    `written_on` is the path of a write, and None for a read.
    """

    ref: Ref
    field: str | None
    written_on: PathCondition | None = None
