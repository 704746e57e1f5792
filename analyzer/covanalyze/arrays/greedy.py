"""A first complete array: fill in the rows given, then add a row at a time."""

from collections.abc import Collection, Sequence

import numpy as np

from covanalyze.arrays.draft import Draft
from covanalyze.arrays.oracle import Cells, Conflict, Row
from covanalyze.arrays.validity import Validity


def add_seed(draft: Draft, validity: Validity, cells: Cells) -> None:
    """Add a row that keeps these cells for good."""
    row = validity.witness(cells)
    if isinstance(row, Conflict):
        raise ValueError(f"no valid row holds the seed {cells}")
    pinned = frozenset(column for column, _ in cells)
    _improve(draft, validity, draft.add(row, pinned), pinned)


def add_pattern(draft: Draft, validity: Validity, pattern: Sequence[Cells]) -> None:
    """Add a valid row for each row of a construction, as near to it as the rules allow."""
    assert validity.anchor is not None
    added = []
    for cells in pattern:
        row = validity.scramble(validity.anchor)
        kept: set[int] = set()
        for column, value in cells:
            trial = row.copy() if validity.bound[column] else row
            trial[column] = value
            kept.add(column)
            if not validity.bound[column] or validity.mend(trial, [column], kept):
                row = trial
            else:
                kept.remove(column)
        if validity.confirm(row):
            added.append((draft.add(row), kept))
    for place, kept in added * 2:
        _improve(draft, validity, place, kept, sweeps=1)


def cover_the_rest(draft: Draft, validity: Validity, give_up_at: int | None = None) -> bool:
    """Add rows until every wanted tuple is held. False if that takes `give_up_at` rows."""
    index = draft.index
    # The group with the most tuples left decides the size, so it goes first.
    for group in np.argsort(-index.count_by_group(draft.gain > 0), kind="stable")[:-1].tolist():
        start = index.offsets[group]
        numbers = (start + draft.gain[start : index.offsets[group + 1]].nonzero()[0]).tolist()
        validity.random.shuffle(numbers)
        for number in numbers:
            if not draft.gain[number]:
                continue
            cells = index.cells(number)
            row = validity.witness(cells)
            if isinstance(row, Conflict):
                raise RuntimeError(f"the oracle both allowed and refused {cells}")
            _improve(draft, validity, draft.add(row), [column for column, _ in cells])
            if give_up_at is not None and len(draft.rows) >= give_up_at:
                return False
    for place in reversed(range(len(draft.rows))):
        if not draft.pinned[place] and not draft.row_loss(place):
            draft.remove(place)
    return give_up_at is None or len(draft.rows) < give_up_at


def _improve(
    draft: Draft, validity: Validity, place: int, kept: Collection[int], sweeps: int = 2
) -> None:
    """Give each other cell of a valid row its most useful value. The row stays valid."""
    columns = [column for column in range(len(validity.sizes)) if column not in kept]
    columns = [column for column in columns if draft.index.degree[column]]
    valid = draft.rows[place].copy()
    for _ in range(3 if columns else 0):
        for _ in range(sweeps):
            validity.random.shuffle(columns)
            for column in columns:
                _improve_cell(draft, validity, place, column, kept)
        if validity.confirm(draft.rows[place]):
            return
        draft.replace(place, valid)  # and try again, knowing one more conflict


def _improve_cell(
    draft: Draft, validity: Validity, place: int, column: int, kept: Collection[int]
) -> None:
    prices = draft.price_values(place, column)
    best = max(prices)
    values = [value for value, price in enumerate(prices) if price == best]
    value = values[int(validity.random.random() * len(values))]
    if value == draft.rows[place][column]:
        return
    row: Row = draft.rows[place].copy()
    row[column] = value
    if validity.passes(row, column):
        draft.set(place, column, value)
    elif validity.mend(row, [column], {column, *kept}) and draft.price_rows([place], [row])[0] > 0:
        draft.replace(place, row)
