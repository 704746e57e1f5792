"""Which sets of parameters a design must cover in every combination."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, combinations
from math import comb

from covanalyze.arrays.oracle import Group
from covanalyze.arrays.tuples import MAX_GROUPS, refuse_past
from covanalyze.pairwise.model import Model, SubModel


def required_groups(model: Model, order: int) -> list[Group]:
    """Every `order` parameters, except that within a sub-model its own order holds instead."""
    limits = [(set(sub.columns), submodel_order(sub, order)) for sub in model.submodels]

    def allowed(group: Group) -> Iterator[Group]:
        for members, limit in limits:
            inside = [column for column in group if column in members]
            if len(inside) > limit:
                for dropped in combinations(inside, len(inside) - limit):
                    yield from allowed(tuple(c for c in group if c not in dropped))
                return
        yield group

    groups = mixed_groups(model.orders(order), model.dialect.strict)
    if not model.submodels:
        return groups
    groups = [part for group in groups for part in allowed(group)]
    for submodel in model.submodels:
        groups += submodel_groups(submodel, order)
    return largest_only(groups)


def submodel_order(submodel: SubModel, order: int) -> int:
    return min(submodel.order or order, len(submodel.columns))


def submodel_groups(submodel: SubModel, order: int) -> list[Group]:
    return list(combinations(submodel.columns, submodel_order(submodel, order)))


def mixed_groups(orders: Sequence[int], lowest_decides: bool = False) -> list[Group]:
    """A column of order n, with any n - 1 columns whose order is no higher, but not 0.

    With `lowest_decides`, as in PICT, it is with any whose order is no lower.
    """
    groups = [
        tuple(sorted((column, *rest)))
        for column, later, count in partners(orders, lowest_decides)
        for rest in combinations(later, count)
    ]
    return largest_only(groups)


def partners(orders: Sequence[int], lowest_decides: bool) -> list[tuple[int, list[int], int]]:
    """For each column: the columns that it is combined with, and with how many at a time."""
    ranked = [column for column, order in enumerate(orders) if order]
    ranked.sort(key=orders.__getitem__, reverse=not lowest_decides)
    found = [
        (column, later, min(orders[column] - 1, len(later)))
        for place, column in enumerate(ranked, 1)
        for later in [ranked[place:]]
    ]
    for total in accumulate(comb(len(later), count) for _, later, count in found):
        refuse_past(MAX_GROUPS, total, "sets of parameters")
    return found


def largest_only(groups: list[Group]) -> list[Group]:
    """Without those that lie within another, and so are covered with it."""
    by_length = sorted(set(groups), key=len, reverse=True)
    holders: dict[int, list[Group]] = {}
    kept = []
    for group in by_length:
        members = set(group)
        larger = len(group) < len(by_length[0]) and min(
            (holders.get(column, []) for column in group), key=len
        )
        if not any(members.issubset(other) for other in larger or ()):
            kept.append(group)
            for column in group:
                holders.setdefault(column, []).append(group)
    return sorted(kept)
