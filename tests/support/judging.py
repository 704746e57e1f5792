"""Comparing the reports on a random project with what a runtime did, in either language.

Both sides speak in marks. `12` is the statement at that byte offset of the function's file; `40T`
and `40F` are the outcomes of the decision at that offset.
"""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from covanalyze.criteria.options import Options
from covanalyze.project.analysis import analyze
from covanalyze.project.common.scope import AnalysisScope

# What must have been compared for a run to count.
EVIDENCE = ("rows", "proofs", "proofs on constants", "outcomes that need a sequence")


class Replay(NamedTuple):
    """One run of a row's test: `alone` on fresh state, or `together` with the project's others."""

    function: str
    row: int
    company: str
    failure: str | None
    marks: set[str]


@dataclass
class Observed:
    """What the runtime did with one project. The keys are names of functions.

    `watched` has the marks that have a probe. `reached` has those that some sequence of calls took,
    each with the shortest such sequence seen.
    """

    watched: dict[str, set[str]] = field(default_factory=dict)
    reached: dict[str, dict[str, list[str]]] = field(default_factory=dict)
    replays: list[Replay] = field(default_factory=list)

    def note(self, function, mark, calls):
        known = self.reached.setdefault(function, {})
        known[mark] = min(known.get(mark, calls), calls, key=len)


@dataclass
class Judgement:
    faults: list[str] = field(default_factory=list)
    counts: Counter = field(default_factory=Counter)

    def __add__(self, other):
        return Judgement(self.faults + other.faults, self.counts + other.counts)

    @property
    def complaints(self):
        """Empty only if all was right, and something of each sort was compared."""
        return self.faults + [f"compared no {each}" for each in EVIDENCE if not self.counts[each]]


def analyse(project, folder, timeout):
    """Writes the project's files, and gives the `branch` report on those that it names."""
    for name, text in project.files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")
    scope = AnalysisScope(tuple(folder / name for name in project.analysed), jobs=1)
    return analyze(scope, Options("branch", timeout=timeout, scripts=True))


def runnable_rows(function):
    """Those with a known result, whose test is not skipped."""
    cases = function.tables[0].cases
    return [case for case in cases if case.expected.kind != "unknown" and not case.script.skipped]


def _statement_mark(function, index):
    return str(function.statements[index].span.start)


def _outcome_mark(function, step):
    decision = function.decisions[step.decision]
    if decision.conditions and decision.kind != "value" and step.outcome is not None:
        return f"{decision.span.start}{'TF'[step.outcome]}"
    return None


def _mark(function, goal):
    if goal.kind == "statement":
        return _statement_mark(function, goal.statement)
    return _outcome_mark(function, goal.steps[0])


def _judge_proofs(function, observed):
    watched, reached = observed.watched[function.name], observed.reached.get(function.name, {})
    (table,) = function.tables
    judgement = Judgement(counts=Counter(goal.status for goal in table.goals))
    for goal in table.goals:
        if goal.kind == "outcome" and len(reached.get(_mark(function, goal), ())) > 1:
            judgement.counts["outcomes that need a sequence"] += 1
    for goal in table.dead if reached else ():
        if (mark := _mark(function, goal)) not in watched:
            continue
        judgement.counts["proofs"] += 1
        if any(fact.kind == "constant" for fact in goal.proof.facts):
            judgement.counts["proofs on constants"] += 1
        if mark in reached:
            where = f"{Path(function.file).name}:{goal.line}"
            witness = " then ".join(reached[mark])
            judgement.faults.append(f"false proof: {where}: {goal.label}, taken by {witness}")
    return judgement


def _row_fault(function, replay, watched):
    case = next(case for case in function.tables[0].cases if case.id == replay.row)
    row = f"{function.name} {case.inputs | case.given}, run {replay.company}"
    if replay.failure:
        return f"wrong result: {row}: {replay.failure}"
    claimed = {_statement_mark(function, index) for index in case.statements}
    claimed |= {_outcome_mark(function, step) for step in case.steps}
    # A statement of a nested function has a probe, and may be no goal.
    goals = {_statement_mark(function, index) for index in range(len(function.statements))}
    goals |= {f"{each.span.start}{way}" for each in function.decisions for way in "TF"}
    if not claimed & watched:
        return f"nothing compared: {row}: no probe is on its route"
    if differing := (claimed ^ replay.marks) & watched & goals:
        return f"wrong route: {row}: differs at {sorted(differing)}"
    return None


def judge(report, observed):
    """A goal that any sequence took must not be infeasible, and each row must do as it says."""
    judgement = Judgement([f"error: {error}" for error in report.errors], Counter(projects=1))
    for function in (each for each in report.functions if each.name in observed.watched):
        judgement += _judge_proofs(function, observed)
        for case in runnable_rows(function):
            replays = [each for each in observed.replays if each[:2] == (function.name, case.id)]
            faults = (
                _row_fault(function, each, observed.watched[function.name]) for each in replays
            )
            judgement.faults += [fault for fault in faults if fault][:1]
            judgement.counts["rows"] += bool(replays)
    return judgement
