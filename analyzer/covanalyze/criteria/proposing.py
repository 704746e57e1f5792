"""A covering array as a guide to a function's rows.

The array knows only the combinations found to be out of reach so far. The search is asked for an
input for each of its rows, and a row that has none yields one more such combination.
"""

from bisect import bisect_left
from collections.abc import Mapping, Sequence

from covanalyze.arrays import oracle as arrays
from covanalyze.arrays.bounds import lower_bound
from covanalyze.arrays.builder import build_array
from covanalyze.arrays.oracle import Cells, Check, Conflict, Group, Row
from covanalyze.arrays.tuples import TupleIndex
from covanalyze.criteria.combining import Factors
from covanalyze.criteria.goals import Goal, Status
from covanalyze.criteria.plan import Oracle

_EFFORT = 0.08
_ROUNDS = 4
_MOST_QUESTIONS = 150  # spent on finding why rows have no input


class _Known(arrays.ValidityOracle):
    """Rows that hold none of the conflicts. A factor in a conflict has one more value, last, which
    asks nothing of it: a row need not reach every condition."""

    def __init__(self, sizes: Sequence[int], conflicts: Sequence[Cells]) -> None:
        refused: dict[Group, set[tuple[int, ...]]] = {}
        for cells in conflicts:
            columns, values = zip(*cells, strict=True)
            refused.setdefault(columns, set()).add(values)
        bound = {column for columns in refused for column in columns}
        self.sizes = [size + (column in bound) for column, size in enumerate(sizes)]
        self._conflicts = conflicts
        self.checks = [_check(columns, values) for columns, values in refused.items()]

    def complete(self, cells: Cells) -> Row | Conflict:
        held = dict(cells)
        for conflict in self._conflicts:
            if all(held.get(column) == value for column, value in conflict):
                return Conflict(conflict)
        return [held.get(column, size - 1) for column, size in enumerate(self.sizes)]


def _check(columns: Group, refused: set[tuple[int, ...]]) -> Check:
    return Check(columns, lambda values: values not in refused)


class _Proposer:
    def __init__(self, oracle: Oracle, factors: Factors, goals: Mapping[Cells, Status]) -> None:
        self._oracle = oracle
        self._factors = factors
        self._wanted = [cells for cells in goals if goals[cells] == "covered"]
        self._conflicts = [cells for cells in goals if goals[cells] != "covered"]
        self._questions = 0
        self.suites: list[list[Goal]] = []

    def rows(self) -> list[Row]:
        known = _Known(self._factors.sizes, self._conflicts)
        groups = _groups(self._wanted)
        return build_array(known.sizes, groups, known, only=self._wanted, effort=_EFFORT).rows

    def _fails(self, cells: Sequence[tuple[int, int]]) -> bool:
        self._questions += 1
        ordered = tuple(sorted(cells))
        return bool(cells) and self._oracle.status(self._factors.goal(ordered)) != "covered"

    def realise(self, rows: Sequence[Row]) -> bool:
        """Put an input for each row among the search's. Is another array worth trying?"""
        known = len(self._conflicts)
        self.suites.append([])
        for row in rows:
            cells = [cell for cell in enumerate(row) if cell[1] < self._factors.sizes[cell[0]]]
            if any(set(cells).issuperset(conflict) for conflict in self._conflicts[known:]):
                continue
            if self._oracle.late:
                return False
            if cells and not self._fails(cells):
                self.suites[-1].append(self._factors.goal(tuple(cells)))
            elif cells and self._questions < _MOST_QUESTIONS:
                self._learn(cells)
        return len(self._conflicts) > known and not self._oracle.late

    def _learn(self, cells: list[tuple[int, int]]) -> None:
        """The shortest beginning that fails ends in a cell of the conflict, and so on."""
        found: list[tuple[int, int]] = []
        while cells and not self._fails(found):
            ends = range(1, len(cells))
            last = bisect_left(ends, True, key=lambda end: self._fails([*found, *cells[:end]]))
            found.append(cells[last])
            cells = cells[:last]
        # Out of time, the search answers "unknown" even to what an earlier row holds.
        if not self._oracle.late and self._fails(found):
            self._conflicts.append(tuple(sorted(found)))


def propose_rows(
    oracle: Oracle, factors: Factors, goals: Mapping[Cells, Status]
) -> list[list[Goal]]:
    """Likely suites for the covered goals, as a goal for each row. The search has these rows."""
    proposer = _Proposer(oracle, factors, goals)
    for _ in range(_ROUNDS):
        if not proposer.realise(proposer.rows()):
            break
    return proposer.suites


def fewest_rows(oracle: Oracle, factors: Factors, goals: Mapping[Cells, Status]) -> int:
    """A lower bound, from the factors that have at most one value in a row, as in an array."""
    trace = oracle.proof_trace

    def once(column: int) -> bool:
        evaluations = trace.by_decision.get(factors.decision(column), ())
        return trace.gap is None and len(evaluations) == 1 and evaluations[0].summary is None

    covered = [cells for cells in goals if goals[cells] == "covered"]
    wanted = [cells for cells in covered if all(once(column) for column, _ in cells)]
    index = TupleIndex(factors.sizes, _groups(wanted))
    impossible = [cells for cells in goals if goals[cells] == "infeasible"]
    return lower_bound(index, index.mask_of(wanted), impossible) if wanted else 0


def _groups(tuples: Sequence[Cells]) -> list[Group]:
    return sorted({tuple(column for column, _ in cells) for cells in tuples})
