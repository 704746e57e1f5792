"""Pairwise coverage: every combination of values of any two conditions, or of `order` of them."""

from collections.abc import Iterator
from itertools import combinations

from covanalyze.arrays.oracle import Cells
from covanalyze.base.errors import InputError
from covanalyze.criteria.combining import Factors
from covanalyze.criteria.goals import Status
from covanalyze.criteria.plan import Oracle, Plan
from covanalyze.criteria.proposing import fewest_rows, propose_rows

MOST_COMBINATIONS = 10_000


def _parts(cells: Cells) -> Iterator[Cells]:
    return combinations(cells, len(cells) - 1)


def _extended(factors: Factors, possible: dict[Cells, None]) -> Iterator[Cells]:
    """The combinations that are one value longer, and all of whose parts are among these."""
    for cells in possible:
        for column in range(cells[-1][0] + 1 if cells else 0, len(factors.sizes)):
            for value in range(factors.sizes[column]):
                longer = (*cells, (column, value))
                if all(part in possible for part in _parts(longer)):
                    yield longer


def plan(oracle: Oracle) -> Plan:
    """An infeasible combination stands for all that hold it. A short one is a goal of its own
    where no longer one is covered with it, as when a condition leads to an early return."""
    factors = Factors(oracle)
    order = min(oracle.options.order, len(factors.sizes))
    verdicts: dict[Cells, Status] = {}
    possible: dict[Cells, None] = {(): None}
    for _ in range(order):
        wanted = []
        for cells in _extended(factors, possible):
            wanted.append(cells)
            if len(verdicts) + len(wanted) > MOST_COMBINATIONS:
                raise InputError(
                    f"its conditions have more than the limit of {MOST_COMBINATIONS:,} "
                    "combinations: lower --order, or use --conditions ignore"
                )
        goals = [factors.goal(cells) for cells in wanted]
        oracle.settle(goals)
        verdicts |= zip(wanted, map(oracle.status, goals), strict=True)
        possible = {cells: None for cells in wanted if verdicts[cells] != "infeasible"}

    implied = {part for cells in verdicts if verdicts[cells] == "covered" for part in _parts(cells)}
    listed = {cells: status for cells, status in verdicts.items() if cells not in implied}
    in_order = sorted(listed, key=lambda cells: tuple(zip(*cells, strict=True)))
    goals = [factors.goal(cells) for cells in in_order]
    if "covered" not in listed.values():
        return Plan(goals)
    proposed = [] if oracle.late else propose_rows(oracle, factors, listed)
    return Plan(goals, least=fewest_rows(oracle, factors, listed), proposed=proposed)
