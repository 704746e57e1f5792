"""Shrinking a complete array: drop a row, then change cells until nothing is missing again.

Each step covers one missing tuple in the row where that costs least. A tuple gains weight each
time it has to be covered, which pushes the search out of the arrangements that keep losing it.
"""

from covanalyze.arrays.draft import Draft
from covanalyze.arrays.oracle import Cells, Conflict, Row
from covanalyze.arrays.validity import Validity

# Work is counted in steps on a small array, so that a result never depends on the clock.
_TUPLES_PRICED_PER_STEP = 5_000
_STEPS_PER_MEND = 0.25
_STEPS_PER_QUESTION = 20

_MAX_CELL_MOVES = 64
_MAX_ROW_MOVES = 4
_TABU_STEPS = 3


def shrink(
    draft: Draft, validity: Validity, floor: int, budget: float, patience: float
) -> list[Row]:
    """The smallest complete array found. Rows with pinned cells keep their places.

    It stops at `floor` rows, after `budget` steps, or after `patience` steps on one size.
    """
    search = _Search(draft, validity)
    best = [row.copy() for row in draft.rows]
    while len(best) > floor and search.work < budget and search.drop_row():
        if not search.repair(min(budget, search.work + patience)):
            break
        best = [row.copy() for row in draft.rows]
    return best


class _Search:
    def __init__(self, draft: Draft, validity: Validity) -> None:
        self.draft = draft
        self.validity = validity
        self.random = validity.random.random
        self.work = 0.0
        self.step = 0
        self.missing: list[int] = []  # every missing tuple, and some that no longer are
        self.changed_at: dict[tuple[int, int], int] = {}  # (row, column) -> step

    def drop_row(self) -> bool:
        draft = self.draft
        losses = draft.row_losses().tolist()
        self.work += 1 + len(losses) * (len(draft.index.groups) + 20) / _TUPLES_PRICED_PER_STEP
        free = [place for place, pinned in enumerate(draft.pinned) if not pinned]
        if free:
            self.missing = draft.remove(min(free, key=losses.__getitem__))
        return bool(free) and bool(draft.rows)

    def repair(self, limit: float) -> bool:
        draft, missing = self.draft, self.missing
        valid = [row.copy() for row in draft.rows]
        while True:
            while missing:
                pick = int(self.random() * len(missing))
                number = missing[pick]
                if not draft.gain[number]:
                    missing[pick] = missing[-1]
                    missing.pop()
                elif self.work >= limit:
                    return False
                else:
                    draft.weight[number] += 1
                    draft.gain[number] += 1
                    self._cover(draft.index.cells(number))
            if self._confirm_rows(valid):
                return True
            if self.work >= limit:
                return False

    def _confirm_rows(self, valid: list[Row]) -> bool:
        """Whether every row is valid. Any other goes back to when it last was."""
        asked, confirmed = self.validity.questions, True
        for place, row in enumerate(() if self.validity.exact else self.draft.rows):
            if self.validity.confirm(row):
                valid[place] = row.copy()
            else:
                self.missing += self.draft.replace(place, valid[place])
                confirmed = False
        self.work += (self.validity.questions - asked) * _STEPS_PER_QUESTION + (not confirmed)
        return confirmed

    def _cover(self, cells: Cells) -> None:
        draft = self.draft
        self.step += 1
        moves, blocked = self._cell_moves(cells)
        prices = draft.price_cells(moves) if moves else []
        if not moves or (self.validity.constrained and self.step % 4 == 0):
            blocked += [int(self.random() * len(draft.rows)) for _ in range(2)]
        places, rows = self._row_moves(cells, blocked, desperate=not moves)
        if rows:
            prices += draft.price_rows(places, rows)
        priced = (len(moves) + 8 + 8 * len(rows)) * draft.index.width
        self.work += 1 + bool(rows) + priced / _TUPLES_PRICED_PER_STEP + len(moves) / 40
        if not prices:
            return
        best = max(prices)
        ties = [choice for choice, price in enumerate(prices) if price == best]
        choice = ties[int(self.random() * len(ties))]
        if choice < len(moves):
            place, column, amount = moves[choice]
            self.missing += draft.set(place, column, draft.rows[place][column] + amount)
            self.changed_at[place, column] = self.step
        else:
            place = places[choice - len(moves)]
            self.missing += draft.replace(place, rows[choice - len(moves)])
            for column, _ in cells:
                self.changed_at[place, column] = self.step

    def _cell_moves(self, cells: Cells) -> tuple[list[tuple[int, int, int]], list[int]]:
        """Single changes that cover the tuple, and rows where such a change breaks a rule."""
        draft, validity = self.draft, self.validity
        moves, blocked = [], []
        recent = self.step - _TABU_STEPS
        for column, value in cells:
            near = (1 << len(draft.rows)) - 1
            for other, other_value in cells:
                if other != column:
                    near &= draft.holders[other][other_value]
            bound = validity.bound[column]
            for place in self._some_bits(near):
                if column in draft.pinned[place]:
                    continue
                if self.changed_at.get((place, column), recent) > recent:
                    continue
                row = draft.rows[place]
                old = row[column]
                if bound:
                    row[column] = value
                    passes = validity.passes(row, column)
                    row[column] = old
                    if not passes:
                        blocked.append(place)
                        continue
                moves.append((place, column, value - old))
        return moves, blocked

    def _some_bits(self, bits: int) -> list[int]:
        """The positions of the set bits: of very many, a run that starts at a random one."""
        length = bits.bit_length()
        turn = int(self.random() * length) if bits.bit_count() > _MAX_CELL_MOVES else 0
        if turn:
            bits = bits >> turn | (bits & ((1 << turn) - 1)) << (length - turn)
        positions = []
        for _ in range(min(bits.bit_count(), _MAX_CELL_MOVES)):
            lowest = bits & -bits
            bits ^= lowest
            positions.append((lowest.bit_length() - 1 + turn) % length)
        return positions

    def _row_moves(
        self, cells: Cells, candidates: list[int], desperate: bool
    ) -> tuple[list[int], list[Row]]:
        """Some of the candidate rows, with the tuple forced in and the rest made to fit."""
        draft, validity = self.draft, self.validity
        places: list[int] = []
        rows: list[Row] = []
        if len(candidates) > _MAX_ROW_MOVES:
            candidates = validity.random.sample(candidates, _MAX_ROW_MOVES)
        columns = [column for column, _ in cells] if candidates else []
        for place in candidates:
            row, pinned = draft.rows[place].copy(), draft.pinned[place]
            if any(column in pinned and row[column] != value for column, value in cells):
                continue
            for column, value in cells:
                row[column] = value
            self.work += _STEPS_PER_MEND
            if validity.mend(row, columns, pinned.union(columns)):
                places.append(place)
                rows.append(row)
        if desperate and not rows and not draft.pinned[candidates[0]]:
            asked = validity.questions
            found = validity.witness(cells, near=draft.rows[candidates[0]])
            self.work += (validity.questions - asked) * _STEPS_PER_QUESTION
            if not isinstance(found, Conflict):
                return candidates[:1], [found]
        return places, rows
