"""What a survey finds, as plain data that can leave its worker."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from covanalyze.ir.nodes import Span
from covanalyze.project.changes.affected import Influence
from covanalyze.suite.results import FunctionChange, SkippedCaller


class Place(NamedTuple):
    """Where a function is defined."""

    path: Path
    name: str
    ranges: tuple[range, ...]

    def holds(self, span: Span) -> bool:
        """Whether that is the function, or a closure in it."""
        return any(span.end - 1 in each for each in self.ranges)


class Planned(NamedTuple):
    """A function to report. `number` is its own in the `Influence`. `declared` are the changes that
    it uses outside its body."""

    place: Place
    old: Place | None
    change: FunctionChange
    lines: int
    number: int | None
    declared: tuple[str, ...]
    # Whether all that it uses are changed functions, and no constant, field or the like.
    uses_only_functions: bool


class Caller(NamedTuple):
    """An unchanged function, and how it is listed if it is not compared."""

    planned: Planned
    skipped: SkippedCaller


class Change(NamedTuple):
    """`function` is set if it is a changed function that is reported. If that `is_public`, it can
    show the change itself. `callers` index the plan's, the nearest first."""

    function: Place | None
    is_public: bool
    callers: Sequence[int]


@dataclass
class Plan:
    """For one language. `edited` are the new and changed functions, and `skipped` the users that
    cannot be compared. A file is `garbled` if the definitions of either version are in doubt."""

    influence: Influence = field(default_factory=Influence)
    edited: list[Planned] = field(default_factory=list)
    callers: list[Caller] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)
    skipped: list[SkippedCaller] = field(default_factory=list)
    removed: list[tuple[str, str]] = field(default_factory=list)
    garbled: set[Path] = field(default_factory=set)
    # The private fields that may have been renamed, in any file.
    renamed: set[str] = field(default_factory=set)
