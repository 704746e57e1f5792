"""The representation of terms.

A constant is a plain Python `bool`, `int` or `float`; anything else is a `Node`. Equal nodes are
one object, so `is` compares terms and a formula is a graph, not a tree. Build nodes through
`terms` and `floats`, which fold constants.
"""

from collections.abc import Container, Iterable, Iterator
from itertools import count
from typing import Any, Final, NoReturn, TypeAlias
from weakref import WeakValueDictionary

BOOL: Final = "bool"
INT: Final = "int"
FLOAT: Final = "float"

# What a term contains anywhere below it. The solver chooses an encoding by these.
HAS_FLOAT: Final = 1
HAS_ROUNDING: Final = 2
HAS_BITS: Final = 4
HAS_UNBOUNDED: Final = 8
HAS_COMPUTED: Final = 16
HAS_PRODUCT: Final = 32

_PRODUCTS = frozenset(("mul", "floor_div", "floor_mod", "trunc_div", "trunc_mod"))


class Node:
    """An operation on terms. Every operation is total.

    An integer node lies within `low..high` (None: no bound) whatever its variables hold.
    """

    __slots__ = ("__weakref__", "args", "features", "high", "low", "op", "sort")
    op: str
    args: tuple[Any, ...]
    sort: str
    low: int | None
    high: int | None
    features: int

    def __bool__(self) -> NoReturn:
        raise TypeError("a symbolic term has no truth value; test it with `is True`")

    def __repr__(self) -> str:
        return self.args[0] if self.op == "var" else f"<{self.op} {self.sort}>"


BoolTerm: TypeAlias = Node | bool
IntTerm: TypeAlias = Node | int
FloatTerm: TypeAlias = Node | float
Term: TypeAlias = Node | bool | int | float

# Weak, so it holds nothing that the caller does not: no result depends on what was built before.
_live: WeakValueDictionary[tuple[Any, ...], Node] = WeakValueDictionary()

# Counts the requests for a node, which is how the evaluator measures symbolic work.
requests = count()


def make(
    op: str,
    sort: str,
    args: tuple[Any, ...],
    low: int | None = None,
    high: int | None = None,
    features: int = 0,
) -> Node:
    # As dictionary keys 0.0 equals -0.0 and NaN differs from itself; their texts do not.
    key = (op, sort, low, high, *[arg.hex() if type(arg) is float else arg for arg in args])
    next(requests)
    node = _live.get(key)
    if node is None:
        for arg in args:
            if type(arg) is Node:
                features |= arg.features
        if op in _PRODUCTS and type(args[1]) is Node:
            features |= HAS_PRODUCT
        if sort == FLOAT:
            features |= HAS_FLOAT
        elif sort == INT and (low is None or high is None):
            features |= HAS_UNBOUNDED
        node = _live[key] = Node()
        node.op, node.args, node.sort = op, args, sort
        node.low, node.high, node.features = low, high, features
    return node


def same(a: Term, b: Term) -> bool:
    """Whether these are one term. NaN is the same as NaN, and 0.0 is not the same as -0.0."""
    if a is b:
        return True
    if isinstance(a, float) and isinstance(b, float):
        return a.hex() == b.hex()
    return type(a) is int and type(b) is int and a == b


def bottom_up(roots: Iterable[Term], done: Container[Node] = ()) -> Iterator[Node]:
    """Each node below `roots` and not in `done`, after its operands. Uses no recursion."""
    seen: set[Node] = set()
    stack = [(root, False) for root in roots if isinstance(root, Node)][::-1]
    while stack:
        node, expanded = stack.pop()
        if expanded:
            yield node
        elif node not in seen and node not in done:
            seen.add(node)
            stack.append((node, True))
            stack += [(arg, False) for arg in reversed(node.args) if type(arg) is Node]


def variables(roots: Iterable[Term]) -> list[Node]:
    return [node for node in bottom_up(roots) if node.op == "var"]
