"""Which sets of parameters a design must cover in every combination."""

from collections.abc import Iterator, Sequence
from itertools import combinations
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

    orders = [parameter.order_under(order) for parameter in model.parameters]
    groups = [part for group in mixed_groups(orders) for part in allowed(group)]
    for submodel in model.submodels:
        groups += submodel_groups(submodel, order)
    return largest_only(groups)


def submodel_order(submodel: SubModel, order: int) -> int:
    return min(submodel.order or order, len(submodel.columns))


def submodel_groups(submodel: SubModel, order: int) -> list[Group]:
    order = submodel_order(submodel, order)
    refuse_past(MAX_GROUPS, comb(len(submodel.columns), order), "sets of parameters")
    return list(combinations(submodel.columns, order))


def mixed_groups(orders: Sequence[int]) -> list[Group]:
    """A column of order n, with any n - 1 columns whose order is no higher, but not 0."""
    ranked = sorted((c for c, order in enumerate(orders) if order), key=lambda c: -orders[c])
    groups: list[Group] = []
    for place, column in enumerate(ranked):
        later = ranked[place + 1 :]
        partners = min(orders[column] - 1, len(later))
        refuse_past(MAX_GROUPS, len(groups) + comb(len(later), partners), "sets of parameters")
        groups += (tuple(sorted((column, *rest))) for rest in combinations(later, partners))
    return largest_only(groups)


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
