"""Whether a suite took a goal, read from coverage.py's arcs or JaCoCo's counts for each line.

Both tools know lines, not goals. So each answer is True, False, or None where lines cannot tell.
"""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from covanalyze.ir.nodes import Span
from covanalyze.suite.results import DecisionInfo, FunctionReport

_TWO_WAY = ("if", "loop", "each")


@dataclass(frozen=True)
class Coverage:
    """Of one file. `ran` has each line that holds code."""

    ran: dict[int, bool]

    def outcomes(self, decision: DecisionInfo, line: int, arm: int | None) -> list[bool | None]:
        """For true and false. The decision's statement starts on `line`, and its true arm on
        `arm`, if that is known and is a line of its own."""
        raise NotImplementedError


@dataclass(frozen=True)
class Arcs(Coverage):
    """coverage.py's: each jump that a branching line can make, and whether it was made."""

    jumps: dict[int, dict[int, bool]]

    def outcomes(self, decision: DecisionInfo, line: int, arm: int | None) -> list[bool | None]:
        jumps = self.jumps.get(line, {})
        if arm not in jumps:
            return [None, None]
        return [jumps[arm], any(made for target, made in jumps.items() if target != arm)]


@dataclass(frozen=True)
class Counts(Coverage):
    """JaCoCo's: how many of a line's branches were taken, and how many it has. Each condition has
    two, and which ones were taken is not said."""

    branches: dict[int, tuple[int, int]]

    def outcomes(self, decision: DecisionInfo, line: int, arm: int | None) -> list[bool | None]:
        lines = range(decision.span.line, decision.span.end_line + 1)
        taken, total = map(sum, zip(*(self.branches.get(n, (0, 0)) for n in lines), strict=True))
        if total != 2 * max(len(decision.conditions), 1):
            return [None, None]  # another decision shares a line, or javac folded a constant
        if taken in (0, total):
            return [bool(taken)] * 2
        if arm not in self.ran:
            return [None, None]
        if not self.ran[arm]:
            return [False, True]
        return [True, False if total == 2 else None]


def read_coverage_py(report: Path, root: Path) -> dict[Path, Coverage]:
    found: dict[Path, Coverage] = {}
    for name, file in json.loads(report.read_text("utf-8"))["files"].items():
        ran: dict[int, bool] = {}
        jumps: dict[int, dict[int, bool]] = {}
        for kind, made in (("missing", False), ("executed", True)):
            ran |= dict.fromkeys(file[f"{kind}_lines"], made)
            for line, target in file[f"{kind}_branches"]:
                jumps.setdefault(line, {})[target] = made
        found[root / name] = Arcs(ran, jumps)
    return found


def read_jacoco(report: Path, root: Path) -> dict[Path, Coverage]:
    found: dict[Path, Coverage] = {}
    for package in ElementTree.parse(report).iter("package"):
        for file in package.iter("sourcefile"):
            lines = [{key: int(n) for key, n in line.items()} for line in file.iter("line")]
            found[root / package.attrib["name"] / file.attrib["name"]] = Counts(
                {line["nr"]: line["ci"] > 0 for line in lines},
                {line["nr"]: (line["cb"], line["cb"] + line["mb"]) for line in lines},
            )
    return found


def _within(inner: Span, outer: Span) -> bool:
    return outer.start <= inner.start and inner.end <= outer.end


@dataclass(frozen=True)
class Measured:
    """One function beside its file's coverage. `source` is the file in UTF-8."""

    report: FunctionReport
    source: bytes
    coverage: Coverage

    def statement(self, index: int) -> bool | None:
        """A line that ran speaks only for the statement that begins it."""
        span = self.report.statements[index].span
        ran = self.coverage.ran.get(span.line)
        return None if ran and not self._begins_its_line(span) else ran

    def outcome(self, index: int, outcome: int) -> bool | None:
        decision = self.report.decisions[index]
        if decision.labels:
            return self._label(decision, outcome)
        owner = self._owner(decision)
        arm = self._arm(decision, owner)
        return self.coverage.outcomes(decision, owner.line, arm)[outcome]

    def _label(self, decision: DecisionInfo, outcome: int) -> bool | None:
        """A handler is taken if its first statement ran. Cases fall through, so lines cannot
        tell their labels apart; their statements are still judged."""
        handler = decision.labels[outcome].span
        statements = enumerate(self.report.statements)
        inside = [at for at, each in statements if _within(each.span, handler)]
        return self.statement(inside[0]) if decision.kind == "try" and inside else None

    def _begins_its_line(self, span: Span) -> bool:
        return not self.source[self.source.rfind(b"\n", 0, span.start) + 1 : span.start].strip()

    def _owner(self, decision: DecisionInfo) -> Span:
        spans = (each.span for each in self.report.statements)
        around = (span for span in spans if _within(decision.span, span))
        return max(around, key=lambda span: span.start, default=self.report.span)

    def _arm(self, decision: DecisionInfo, owner: Span) -> int | None:
        """The first line of what an `if` or a loop runs when its test is true."""
        others = (each for each in self.report.decisions if each.kind in _TWO_WAY)
        if [each for each in others if self._owner(each) == owner] != [decision]:
            return None  # a ternary, say, or a comprehension in the header
        spans = (each.span for each in self.report.statements if _within(each.span, owner))
        first = min((span for span in spans if span.start >= decision.span.end), default=None)
        if first is None or not self._begins_its_line(first):
            return None
        is_empty = re.search(rb"\belse\b", self.source[decision.span.end : first.start])
        return None if is_empty else first.line
