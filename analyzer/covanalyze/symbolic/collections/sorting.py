"""Sorting items whose order depends on the inputs."""

from collections.abc import Callable, Sequence

from covanalyze.symbolic import terms
from covanalyze.symbolic.cells import Items
from covanalyze.symbolic.merge import select
from covanalyze.symbolic.nodes import BoolTerm
from covanalyze.symbolic.values import Value

# Given two neighbouring keys and where the second exists: where the two must change places.
OutOfOrder = Callable[[Value, Value, BoolTerm], BoolTerm]


def insertion_sort(
    items: Items, out_of_order: OutOfOrder, keys: Sequence[Value] | None = None
) -> Items:
    """A stable sort, by the items themselves or by a key for each slot.

    It makes other comparisons than any real runtime does, so the caller must know that the order
    is consistent and that comparing has no effect.
    """
    slots = list(items.slots)
    columns = [slots] if keys is None else [list(keys), slots]
    compared = columns[0]
    for end in range(1, len(slots)):
        exists = terms.lt(end, items.length)
        for at in range(end, 0, -1):
            swap = out_of_order(compared[at - 1], compared[at], exists)
            if swap is False:  # what lies before is in order already
                break
            for column in columns:
                a, b = column[at - 1], column[at]
                column[at - 1], column[at] = select(swap, b, a), select(swap, a, b)
    return Items(items.length, slots)
