"""Keeping rows valid while asking the oracle as seldom as possible."""

from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import combinations
from operator import itemgetter
from random import Random
from typing import Any

from covanalyze.arrays.oracle import Cells, Check, Conflict, Group, Row, ValidityOracle

_MAX_REMEMBERED = 100_000
_MAX_CELLS_LOOKED_UP = 6  # every subset of them is looked up


class _Verdicts(dict[Any, bool]):
    """A check's answers so far, by the key that `read` takes from a row."""

    def __init__(self, check: Check) -> None:
        super().__init__()
        self.check = check
        self.read: Callable[[Row], Any] = itemgetter(*check.columns)

    def __missing__(self, key: Any) -> bool:
        if len(self) > _MAX_REMEMBERED:
            self.clear()
        self[key] = self.check.allows(key if isinstance(key, tuple) else (key,))
        return self[key]


class Validity:
    """What is known of the valid rows. With no oracle, every row is valid.

    A row is *plausible* when it passes the checks known so far, and valid once `confirm` says so.
    The two are the same where the oracle lists its checks.
    """

    def __init__(self, sizes: Sequence[int], oracle: ValidityOracle | None, random: Random) -> None:
        self.sizes = sizes
        self.random = random
        self.conflicts: dict[Cells, Conflict] = {}  # proved, and with no cell to spare
        self.questions = 0  # put to the oracle
        self._oracle = oracle
        self._checks_at: list[list[_Verdicts]] = [[] for _ in sizes]
        self._refused: dict[Group, tuple[set[tuple[int, ...]], _Verdicts]] = {}
        self._confirmed: set[tuple[int, ...]] = set()
        checks = oracle.checks if oracle else ()
        self.exact = checks is not None
        for check in checks or ():
            self._add(check)
        self.bound = [bool(found) or not self.exact for found in self._checks_at]
        self.constrained = any(self.bound)
        # Any valid row, from which others are reached by small changes. None if there is none.
        self.anchor: Row | None = [0] * len(sizes)
        if not self.exact or not self.mend(self.anchor, range(len(sizes)), ()):
            first = self._ask(())
            self.anchor = None if isinstance(first, Conflict) else first
            if first == Conflict(()):
                self.conflicts[()] = Conflict(())

    def passes(self, row: Row, column: int) -> bool:
        """Whether the row passes every check that reads the column."""
        return self._failed(row, column) is None

    def mend(self, row: Row, changed: Iterable[int], pinned: Collection[int]) -> bool:
        """Try to make the row plausible again after `changed` changed, touching nothing pinned.

        It changes few cells, each once, and leaves the row spoilt when it fails.
        """
        pending = list(changed)
        locked = set(pinned)
        while pending:
            failed = self._failed(row, pending[-1])
            if failed is None:
                pending.pop()
                continue
            remedy = self._remedy(row, failed, locked)
            if remedy is None:
                return False
            column, row[column] = remedy
            locked.add(column)
            pending.append(column)
        return True

    def confirm(self, row: Row) -> bool:
        """Whether a plausible row is valid. After a no, it is no longer plausible."""
        if self.exact or tuple(row) in self._confirmed:
            return True
        answer = self._ask(tuple(enumerate(row)))
        if isinstance(answer, Conflict):
            self._learn(answer)
        return not isinstance(answer, Conflict)

    def witness(self, cells: Cells, near: Row | None = None) -> Row | Conflict:
        """A valid row that holds the cells, if possible much like the plausible row `near`."""
        if self.anchor is None:
            return self.conflicts.get((), Conflict((), proved=False))
        row = self._guess(cells, near or self.anchor)
        if row is not None and self.confirm(row):
            return row
        answer = self._known_conflict(cells) or self._ask(cells)
        if isinstance(answer, Conflict):
            return self._learn(answer) if answer.proved else answer
        if not self.exact or near is None:
            return answer
        # What no chain of checks ties to the cells can stay as it was.
        tied = self._tied_to(column for column, _ in cells)
        return [answer[column] if column in tied else old for column, old in enumerate(near)]

    def scramble(self, row: Row, pinned: Collection[int] = ()) -> Row:
        """A random plausible row that shares the pinned cells of a plausible one."""
        row = row.copy()
        for column, size in enumerate(self.sizes):
            if column in pinned:
                continue
            value = int(self.random.random() * size)
            if not self._checks_at[column]:
                row[column] = value
            elif value != row[column]:
                trial = row.copy()
                trial[column] = value
                if self.mend(trial, [column], {column, *pinned}):
                    row = trial
        return row

    def _add(self, check: Check) -> _Verdicts:
        verdicts = _Verdicts(check)
        for column in check.columns:
            self._checks_at[column].append(verdicts)
        return verdicts

    def _failed(self, row: Row, column: int) -> _Verdicts | None:
        for verdicts in self._checks_at[column]:
            if not verdicts[verdicts.read(row)]:
                return verdicts
        return None

    def _remedy(self, row: Row, failed: _Verdicts, locked: set[int]) -> tuple[int, int] | None:
        """A random cell that satisfies the failed check, and if possible upsets no other."""
        columns = [column for column in failed.check.columns if column not in locked]
        turn = int(self.random.random() * len(columns))
        second_best = None
        for column in columns[turn:] + columns[:turn]:
            old, size = row[column], self.sizes[column]
            start = int(self.random.random() * size)
            for step in range(size):
                row[column] = (start + step) % size
                if failed[failed.read(row)]:
                    if self._failed(row, column) is None:
                        return column, row[column]
                    second_best = second_best or (column, row[column])
            row[column] = old
        return second_best

    def _guess(self, cells: Cells, near: Row) -> Row | None:
        row = near.copy()
        for column, value in cells:
            row[column] = value
        columns = [column for column, _ in cells]
        return row if self.mend(row, columns, columns) else None

    def _tied_to(self, columns: Iterable[int]) -> set[int]:
        pending = list(columns)
        tied = set(pending)
        while pending:
            for verdicts in self._checks_at[pending.pop()]:
                fresh = [column for column in verdicts.check.columns if column not in tied]
                tied.update(fresh)
                pending += fresh
        return tied

    def _ask(self, cells: Cells) -> Row | Conflict:
        assert self._oracle is not None
        self.questions += 1
        answer = self._oracle.complete(cells)
        if not self.exact and not isinstance(answer, Conflict):
            self._confirmed.add(tuple(answer))
        return answer

    def _known_conflict(self, cells: Cells) -> Conflict | None:
        if len(cells) > _MAX_CELLS_LOOKED_UP:
            return self.conflicts.get(cells)
        parts = (part for size in range(len(cells)) for part in combinations(cells, size + 1))
        return next((self.conflicts[part] for part in parts if part in self.conflicts), None)

    def _learn(self, conflict: Conflict) -> Conflict:
        """Drop the cells that the conflict does not need, and remember it."""
        if conflict.cells in self.conflicts:
            return conflict
        if conflict.proved:
            for cell in conflict.cells:
                if cell in conflict.cells and len(conflict.cells) > 1:
                    rest = tuple(other for other in conflict.cells if other != cell)
                    conflict = self._refute(rest) or conflict
            self.conflicts[conflict.cells] = conflict
        if not self.exact and conflict.cells:
            columns, values = zip(*conflict.cells, strict=True)
            if columns not in self._refused:
                refused: set[tuple[int, ...]] = set()
                check = Check(columns, lambda held: held not in refused)
                self._refused[columns] = refused, self._add(check)
            self._refused[columns][0].add(values)
            self._refused[columns][1].clear()
        return conflict

    def _refute(self, cells: Cells) -> Conflict | None:
        if self.exact and self.anchor and self._guess(cells, self.anchor):
            return None
        answer = self._known_conflict(cells) or self._ask(cells)
        return answer if isinstance(answer, Conflict) and answer.proved else None
