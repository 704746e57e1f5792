"""Sorting the tuples into those that a valid row can hold and those that none can."""

from dataclasses import dataclass

import numpy as np

from covanalyze.arrays.oracle import Cells, Conflict
from covanalyze.arrays.tuples import Mask, TupleIndex
from covanalyze.arrays.validity import Validity


@dataclass(frozen=True, slots=True)
class Survey:
    """Each wanted tuple is `possible`, holds one of `impossible`, or is `undecided`."""

    possible: Mask
    impossible: list[Cells]  # none has a cell to spare
    undecided: list[Cells]


def survey(index: TupleIndex, validity: Validity, wanted: Mask) -> Survey:
    if not validity.constrained:
        return Survey(wanted, [], [])
    possible, unseen = wanted.copy(), wanted.copy()
    for number, group in enumerate(index.groups if validity.anchor else ()):
        if not any(validity.bound[column] for column in group):
            unseen[index.offsets[number] : index.offsets[number + 1]] = False
    impossible: list[Cells] = []
    undecided: list[Cells] = []

    def settle(cells: Cells) -> Conflict | None:
        answer = validity.witness(cells)
        if not isinstance(answer, Conflict):
            unseen[index.in_row(answer)] = False
            if len(index.groups) > 1:  # a random witness settles many other tuples on the way
                other = validity.scramble(answer, [column for column, _ in cells])
                if validity.confirm(other):
                    unseen[index.in_row(other)] = False
            return None
        if answer.proved and answer.cells not in impossible[-1:]:
            impossible.append(answer.cells)
            index.clear(possible, answer.cells)
            index.clear(unseen, answer.cells)
        return answer

    # Single values first, so that one which can never be used is named as such.
    for column, size in enumerate(index.sizes):
        for value in range(size if validity.bound[column] else 0):
            settle(((column, value),))
    for start in range(0, index.total, 4096):
        for number in (start + np.flatnonzero(unseen[start : start + 4096])).tolist():
            conflict = settle(index.cells(number)) if unseen[number] else None
            if conflict and not conflict.proved:
                undecided.append(index.cells(number))
                possible[number] = False
    return Survey(possible, sorted(impossible, key=lambda cells: (len(cells), cells)), undecided)
