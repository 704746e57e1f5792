"""The number that PICT's statistics call "Combinations"."""

from collections.abc import Iterable, Sequence
from random import Random

from covanalyze.arrays.oracle import Group, Row
from covanalyze.arrays.survey import survey
from covanalyze.arrays.tuples import TupleIndex
from covanalyze.arrays.validity import Validity
from covanalyze.pairwise.constraints import Constraints
from covanalyze.pairwise.groups import mixed_groups, submodel_groups
from covanalyze.pairwise.model import Model
from covanalyze.pairwise.planner import positive_space
from covanalyze.pairwise.space import Space, Unit


def combinations_as_in_pict(model: Model, order: int, rows: Sequence[Row]) -> int:
    """The combinations that a row without negative values can hold, and each value of a result.

    With sub-models PICT adds up two levels: the combinations within each sub-model, where any
    other parameter is one of its own, and those between the sub-models' rows in this design.
    """
    space = positive_space(Constraints(model))
    if 0 in space.sizes:
        return 0
    bundled = model.bundled
    if not bundled:
        results = [(column,) for column, each in enumerate(model.parameters) if each.result]
        return _possible(space, mixed_groups(model.orders(order), lowest_decides=True) + results)

    negatives = set(model.negatives)
    positive = [row for row in rows if negatives.isdisjoint(enumerate(row))]
    alone = [unit for unit in space.units if unit.columns[0] not in bundled]
    units = alone + [
        Unit(each.columns, sorted({tuple(row[c] for c in each.columns) for row in positive}))
        for each in model.submodels
    ]
    within = [group for each in model.submodels for group in submodel_groups(each, order)]
    within += [unit.columns for unit in alone]
    between = mixed_groups([order] * len(units)) if positive else []
    return _possible(space, within) + _possible(Space(space.constraints, units), between)


def _possible(space: Space, groups: Iterable[Group]) -> int:
    index = TupleIndex(space.sizes, groups)
    if not index.total:
        return 0
    validity = Validity(space.sizes, space, Random(0))
    return int(survey(index, validity, index.everything()).possible.sum())
