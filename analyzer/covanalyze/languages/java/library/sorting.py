"""Sorting, and finding the least of several values, by a comparator or by natural order."""

from functools import cmp_to_key

from covanalyze.languages.java.library.kinds import INT, number_where, plain_int
from covanalyze.languages.java.library.protocols import compare
from covanalyze.symbolic import terms
from covanalyze.symbolic.cells import Items
from covanalyze.symbolic.collections import lists
from covanalyze.symbolic.collections.sorting import insertion_sort
from covanalyze.symbolic.control.calls import unrecorded
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.merge import select
from covanalyze.symbolic.nodes import BoolTerm, IntTerm
from covanalyze.symbolic.values import NULL, Bool, Float, Int, Str, Unmodelled, Value, options

# Below this length the JDK sorts by binary insertion.
_SHORT = 32


def precedes(m: Machine, a: Value, b: Value, order: Value, where: BoolTerm = True) -> BoolTerm:
    """False, with nothing compared, outside `where`."""
    if order is NULL and isinstance(a, Int) and isinstance(b, Int) and a.type is b.type:
        m.spend(1)
        return terms.and_(where, terms.lt(a.term, b.term))
    return terms.lt(number_where(m, where, compare, m, a, b, order), 0)


def sort(m: Machine, items: Items, order: Value = NULL) -> Items:
    """A stable sort."""
    slots = list(items.slots)
    if m.concrete:
        plain_int(items.length)
        return Items.of(_sorted(m, slots, order))
    scalars = all(
        isinstance(one, Bool | Int | Float | Str) for slot in slots for _, one in options(slot)
    )
    if m.proving and not (scalars and order is NULL):
        raise Unmodelled("sorting by an order that may be inconsistent")
    return insertion_sort(items, lambda a, b, exists: precedes(m, b, a, order, exists))


def _sorted(m: Machine, slots: list[Value], order: Value) -> list[Value]:
    """For a short list, with the JDK's own comparisons: a comparator may be inconsistent."""

    def below(a: Value, b: Value) -> bool:
        return m.settle(precedes(m, a, b, order)) is True

    if len(slots) >= _SHORT:
        with unrecorded(m):
            return sorted(slots, key=cmp_to_key(lambda a, b: -1 if below(a, b) else 0))  # type: ignore[arg-type]
    if len(slots) < 2:
        return slots
    descending, run = below(slots[1], slots[0]), 2
    while run < len(slots) and below(slots[run], slots[run - 1]) == descending:
        run += 1
    done = slots[:run][:: -1 if descending else 1]
    for item in slots[run:]:
        low, high = 0, len(done)
        while low < high:
            middle = (low + high) // 2
            low, high = (low, middle) if below(item, done[middle]) else (middle + 1, high)
        done.insert(low, item)
    return done


def extreme(m: Machine, items: Items, order: Value, largest: bool) -> tuple[Value, Value]:
    """The index and value of the first least (or greatest) item. There is at least one."""
    index: Value = Int(0, INT)
    best = lists.at(m, items, 0)
    for at, (there, item) in list(enumerate(lists.present(items)))[1:]:
        pair = (best, item) if largest else (item, best)
        with unrecorded(m):
            better = precedes(m, *pair, order, there)
        better = m.settle(better)
        index, best = select(better, Int(at, INT), index), select(better, item, best)
    return index, best


def binary_search(
    m: Machine, items: Items, start: IntTerm, stop: IntTerm, key: Value, order: Value
) -> IntTerm:
    """Halving as the JDK does, so that unsorted items give its answer too."""

    def compare_at(index: IntTerm) -> IntTerm:
        return compare(m, lists.at(m, items, index), key, order)

    low, high = start, terms.sub(stop, 1)
    found: IntTerm = -1
    for _ in range(len(items.slots).bit_length()):
        going = m.settle(terms.and_(terms.lt(found, 0), terms.le(low, high)))
        middle = terms.floor_div(terms.add(low, high), 2)
        sign = number_where(m, going, compare_at, middle)
        found = terms.ite(terms.and_(going, terms.eq(sign, 0)), middle, found)
        low = terms.ite(terms.lt(sign, 0), terms.add(middle, 1), low)
        high = terms.ite(terms.gt(sign, 0), terms.sub(middle, 1), high)
    return terms.ite(terms.ge(found, 0), found, terms.sub(-1, low))
