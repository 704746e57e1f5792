"""Putting items in order: `min`, `max`, `sorted` and `list.sort`."""

from functools import cmp_to_key, partial

from covanalyze.ir.types import ANY
from covanalyze.languages.python.library import (
    bridge,
    calls,
    comparing,
    functions,
    iteration,
    protocols,
    sequences,
)
from covanalyze.languages.python.library.kinds import (
    TUPLE,
    Made,
    integer,
    scalar,
)
from covanalyze.languages.python.library.registry import model
from covanalyze.symbolic import terms
from covanalyze.symbolic.cells import Items
from covanalyze.symbolic.collections import lists
from covanalyze.symbolic.collections.sorting import insertion_sort
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.merge import select
from covanalyze.symbolic.nodes import BoolTerm, Node
from covanalyze.symbolic.quantities import MeasuredType
from covanalyze.symbolic.values import (
    FALSE,
    NULL,
    Bool,
    Int,
    Ref,
    Tuple,
    Unmodelled,
    Value,
)

_ZERO = integer(0)


def _keyed(m: Machine, items: Items, key: Value) -> list[Value]:
    if key is NULL:
        return list(items.slots)
    return [
        iteration.step_if(m, exists, lambda: (True, calls.call(m, key, [item], {})))[1]  # noqa: B023
        for exists, item in lists.present(items)
    ]


def _extreme(
    symbol: str, m: Machine, /, *args: Value, key: Value = NULL, default: Value | None = None
) -> Value:
    if not args or (len(args) > 1 and default):
        m.fail("TypeError")
    if len(args) > 1:
        items = Items.of(args)
    else:
        items = functions.in_any_order(m, args[0], {int, str} if key is NULL else set())

    def best() -> Value:
        if items.rest and key is NULL and items.rest.type.kind in ("int", "float", "str"):
            return m.unknowns.remembered(
                (symbol, items.rest.name), items.rest.type, items.rest.name
            )
        if items.rest and key is NULL and isinstance(of := items.rest.type.bound, MeasuredType):
            return protocols.unknown_pure(m, f"the extreme by {symbol}", args, of)
        ranks = _keyed(m, items, key)
        winner, rank = lists.at(m, items, 0), ranks[0]
        for (exists, item), other in list(zip(lists.present(items), ranks, strict=True))[1:]:
            m.spend(1)
            wins = protocols.provided(m, exists, partial(comparing.holds, m, symbol, other, rank))
            wins = m.settle(wins)
            winner, rank = select(wins, item, winner), select(wins, other, rank)
        return winner

    return m.branch(terms.gt(items.length, 0), best, lambda: default or m.fail("ValueError"))


model("min")(partial(_extreme, "<"))
model("max")(partial(_extreme, ">"))


def _sorted_items(m: Machine, items: Items, key: Value, reverse: Value) -> Items:
    if items.rest and key is NULL and items.rest.type.kind in ("int", "float", "str"):
        return sequences.opened(m, items.length, items)
    if not isinstance(reverse, Bool | Int):
        raise Unmodelled("sorting")
    backwards = comparing.is_true(m, reverse)
    if isinstance(key, _Comparator):
        if not m.concrete or isinstance(items.length, Node) or isinstance(backwards, Node):
            raise Unmodelled("sorting")
        return _sorted_by_comparing(m, items, key, backwards)
    ranks = _keyed(m, items, key)
    if not isinstance(items.length, Node) and not isinstance(backwards, Node):
        try:
            return _really_sorted(m, items, ranks, backwards)
        except Unmodelled:
            if m.concrete:
                raise
    classes = functions.classes_among(Items.of(ranks))
    if m.mode != "find" and not classes <= {int, bool} and classes != {str}:
        raise Unmodelled("sorting")  # which comparisons are made may matter
    m.spend(len(ranks) ** 2)

    def less(x: Value, y: Value, where: BoolTerm) -> BoolTerm:
        return protocols.provided(m, where, partial(comparing.holds, m, "<", x, y))

    def out_of_order(x: Value, y: Value, exists: BoolTerm) -> BoolTerm:
        falls = less(y, x, terms.and_(exists, terms.not_(backwards)))
        return terms.or_(falls, less(x, y, terms.and_(exists, backwards)))

    return insertion_sort(items, out_of_order, ranks)


class _Comparator(Made):
    """What `functools.cmp_to_key` gives. Only sorting can use it."""

    type = ANY

    def __init__(self, function: Value) -> None:
        self.function = function

    def parts(self) -> list[Value]:
        return [self.function]


@model("functools.cmp_to_key")
def _cmp_to_key(m: Machine, mycmp: Value) -> Value:
    return _Comparator(mycmp)


def _sorted_by_comparing(m: Machine, items: Items, key: _Comparator, backwards: bool) -> Items:
    def compare(a: Value, b: Value) -> int:
        verdict = calls.call(m, key.function, [a, b], {})
        return -1 if m.settle(comparing.holds(m, "<", verdict, _ZERO)) else 0

    return Items.of(sorted(items.slots, key=cmp_to_key(compare), reverse=backwards))


def _really_sorted(m: Machine, items: Items, ranks: list[Value], backwards: bool) -> Items:
    def order(reals: tuple[object, ...]) -> tuple[int, ...]:
        return tuple(sorted(range(len(reals)), key=reals.__getitem__, reverse=backwards))  # type: ignore[arg-type]

    positions = bridge.call(m, "sorted", order, [Tuple(Items.of(ranks), TUPLE)], duck_typed=True)
    assert isinstance(positions, Tuple)
    return Items.of([items.slots[scalar(at)] for at in positions.items.slots])


@model("sorted")
def _sorted(m: Machine, source: Value, /, *, key: Value = NULL, reverse: Value = FALSE) -> Value:
    items = functions.in_any_order(m, source, {int, str, bytes} if key is NULL else set())
    return sequences.list_from(m, _sorted_items(m, items, key, reverse))


@model("list.sort")
def _sort(m: Machine, target: Ref, /, *, key: Value = NULL, reverse: Value = FALSE) -> None:
    items, thrown = m.read(target, Items), len(m.throws)
    try:
        m.write(target, _sorted_items(m, items, key, reverse))
    finally:
        for state, _ in m.throws[thrown:]:  # a sort that fails leaves the list in any order
            if target in state.heap or target.initial:
                state.heap[target] = sequences.opened(m, items.length, items)
