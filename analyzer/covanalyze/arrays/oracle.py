"""What the array builder needs to know about which rows are valid."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass

Row = list[int]
Group = tuple[int, ...]  # columns, ascending
Cells = tuple[tuple[int, int], ...]  # (column, value), by ascending column


@dataclass(frozen=True, slots=True)
class Conflict:
    """No valid row holds all of `cells`. Unless `proved`, the oracle only failed to find one."""

    cells: Cells
    proved: bool = True


@dataclass(frozen=True, slots=True)
class Check:
    """A cheap test that the values in `columns` of every valid row pass."""

    columns: Group
    allows: Callable[[tuple[int, ...]], bool]


class ValidityOracle(ABC):
    """Decides which rows are valid.

    An oracle that can list `checks`, which a row passes exactly when it is valid, is seldom asked
    anything else. Without them the builder learns from conflicts, and has the oracle confirm
    every row that it returns.
    """

    checks: Sequence[Check] | None = None

    @abstractmethod
    def complete(self, cells: Cells) -> Row | Conflict:
        """A valid row that holds `cells`, or a conflict among them: the smaller, the faster."""
