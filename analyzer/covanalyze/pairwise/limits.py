"""Refusing a model that is too large by arithmetic alone, before any combination is listed.

Each count here is at most the true one. The array builder checks the true counts later.
"""

from collections import Counter
from collections.abc import Sequence
from heapq import nlargest
from math import prod

from covanalyze.arrays.tuples import MAX_ROWS, MAX_TUPLES, refuse_past
from covanalyze.pairwise.groups import partners, submodel_order
from covanalyze.pairwise.model import Model


def refuse_too_large(model: Model, order: int, bundle_submodels: bool) -> None:
    sizes, orders = model.sizes, model.orders(order)
    for submodel in model.submodels:
        own = submodel_order(submodel, order)
        _refuse([sizes[column] for column in submodel.columns], [own] * len(submodel.columns))

    # A sub-model may lower the order among its parameters, so only its largest is counted.
    memberships = Counter(column for each in model.submodels for column in each.columns)
    outside = [column for column in range(len(sizes)) if column not in memberships]
    largest = [max(each.columns, key=sizes.__getitem__) for each in model.submodels]
    counted = outside + [column for column in largest if memberships[column] == 1]
    _refuse([sizes[c] for c in counted], [orders[c] for c in counted], model.dialect.strict)

    if bundle_submodels and set(memberships.values()) == {1} and not model.rules:
        # The rows of a sub-model become the values of one parameter.
        positive = [sum(not value.negative for value in p.values) for p in model.parameters]
        rows = [
            prod(nlargest(submodel_order(each, order), (positive[c] for c in each.columns)))
            for each in model.submodels
        ]
        _refuse(
            rows + [positive[column] for column in outside],
            [order] * len(rows) + [orders[column] for column in outside],
        )


def _refuse(sizes: Sequence[int], orders: Sequence[int], lowest_decides: bool = False) -> None:
    combined = partners(orders, lowest_decides)
    most = max((count for _, _, count in combined), default=0)
    # Only the longest groups are counted, since a shorter one may lie within one of them.
    for column, later, count in combined:
        if count == most:
            rows = sizes[column] * prod(nlargest(count, map(sizes.__getitem__, later)))
            refuse_past(MAX_ROWS, rows, "rows")
    total = 0
    tuples = [1] + [0] * most  # how many of each length the later columns have
    for column, _, count in reversed(combined):
        total += sizes[column] * tuples[most] if count == most else 0
        tuples = [1, *(tuples[n + 1] + tuples[n] * sizes[column] for n in range(most))]
    refuse_past(MAX_TUPLES, total, "combinations")
