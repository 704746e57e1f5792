"""What the user's tests make of a change: the results of `audit --diff -- COMMAND`."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from covanalyze.suite.results import Case, Difference, FunctionReport, Report

# Why it is not known whether a test notices a change.
# The old code cannot be put back alone:
#   signature: the parameters or the name have changed, here or in what it calls. gone: it needs a
#   file that is gone. entangled: it needs other changes undone. misfit: with it the tests do not
#   compile, load or find a name, or they fail only while the rest of the function is new.
#   unplaced: no change in the project's sources is known to cause the difference.
# The tests give no verdict:
#   failing: they fail on the working tree. late: they do not end. flaky: it does not repeat.
# mixed: they notice some of the changes that may cause the difference, and miss others.
Doubt = Literal[
    "signature", "gone", "entangled", "misfit", "unplaced", "failing", "late", "flaky", "mixed"
]


class Finding(NamedTuple):
    """`tests` notice the change, or are those that a `doubt` is about. A command that does not name
    its tests has none.

    Where tests notice only a part of it, `missed` has the file and line of each other part.
    """

    verdict: Literal["noticed", "not noticed", "unknown"]
    tests: tuple[str, ...] = ()
    doubt: Doubt | None = None
    missed: tuple[tuple[str, int], ...] = ()


class JudgedDifference(NamedTuple):
    function: FunctionReport
    difference: Difference
    finding: Finding

    @property
    def case_to_add(self) -> Case | None:
        """Unless a test is known to notice it: the row whose test does, if one can be written."""
        if self.finding.verdict == "noticed" or not self.difference.cases:
            return None
        case = self.difference.cases[1]
        return case if case.script and not case.skipped else None


@dataclass(frozen=True)
class Review:
    """`report` is that of `--diff`. `declarations` go by their indexes in its `code_changes`.

    `unchecked` has, by their indexes, the edited functions for which neither a difference nor a
    proof was found. There, "noticed" only says that tests fail on the old version as a whole.
    """

    report: Report
    differences: tuple[JudgedDifference, ...] = ()
    declarations: Mapping[int, Finding] = field(default_factory=dict)
    unchecked: Mapping[int, Finding] = field(default_factory=dict)


@dataclass(frozen=True)
class ReviewedAudit(Report):
    """An audit of a test command under `--diff`."""

    review: Review | None = None

    @staticmethod
    def of(audit: Report, review: Review) -> "ReviewedAudit":
        """The audit's own analysis need not have compared the versions."""
        known = {(it.file, it.span): it.change for it in review.report.functions}
        functions = (
            replace(it, change=known.get((it.file, it.span), it.change)) for it in audit.functions
        )
        errors = {str(error): error for error in (*audit.errors, *review.report.errors)}
        whole = replace(audit, functions=tuple(functions), errors=tuple(errors.values()))
        return ReviewedAudit(**vars(whole), review=review)


def review_of(report: Report) -> Review | None:
    return report.review if isinstance(report, ReviewedAudit) else None
