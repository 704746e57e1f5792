"""Searching for inputs of a caller on which a function that it calls meets its goals."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

from covanalyze.criteria.goals import Description, Goal, Way
from covanalyze.criteria.route import Route, Step
from covanalyze.ir.data import Cause, Given, Inputs
from covanalyze.ir.mutants import Fault
from covanalyze.ir.program import Function, Parameter
from covanalyze.ir.types import DEFAULT
from covanalyze.suite.pool import Grade, Row
from covanalyze.suite.search.strategy import Search
from covanalyze.suite.subject import Subject
from covanalyze.symbolic.control.calls import CALLEE
from covanalyze.symbolic.refinement import Lessons
from covanalyze.symbolic.trace import Evaluation, Trace

_Placed = TypeVar("_Placed", Step, Evaluation)


def _by_call(steps: Sequence[_Placed]) -> list[list[_Placed]]:
    """From the start of each call of the callee to that of the next, placed as if it were the only
    call. The caller's own steps in between are outside the scope of the callee's paths."""
    calls: list[list[_Placed]] = []
    current = None
    for each in steps:
        if each.context and each.context[0][0] == CALLEE:
            if each.context[0] != current:
                current = each.context[0]
                calls.append([])
            calls[-1].append(each._replace(context=each.context[1:]))
        elif calls:
            calls[-1].append(each)
    return calls


@dataclass(frozen=True)
class InOneCall(Goal):
    """One of a row's calls of the callee takes this path from its start."""

    path: Goal

    def met(self, route: Route) -> bool:
        return any(self.path.met(replace(route, steps=tuple(it))) for it in _by_call(route.steps))

    def ways(self, trace: Trace) -> list[Way]:
        calls = _by_call(trace.evaluations)
        return [way for each in calls for way in self.path.ways(Trace(evaluations=each))]

    def describe(self) -> Description:
        return self.path.describe()


def _counterpart(parameter: Parameter, others: Sequence[Parameter]) -> int | None:
    """Which of the callee's parameters the caller most likely passes its own on as."""
    alike = [at for at, each in enumerate(others) if _manner(each) == _manner(parameter)]
    named = [at for at in alike if others[at].name == parameter.name]
    typed = [at for at in alike if others[at].type == parameter.type]
    return named[0] if named else typed[0] if len(typed) == 1 else None


def _manner(parameter: Parameter) -> str:
    return "positional" if parameter.role == "keyword" else parameter.role


def passed_on(caller: Function, start: Inputs, callee: Function, wanted: Inputs) -> Inputs:
    """A guess at inputs of the caller that give the callee the `wanted` ones. It is `start` with
    the callee's stubs, and with its arguments wherever the caller takes their like."""
    arguments, shared = list(start.arguments), set()
    for index, each in enumerate(caller.parameters):
        if (at := _counterpart(each, callee.parameters)) is None:
            continue
        datum = wanted.arguments[at]
        if datum.type in each.type.candidates or (each.type.is_guess and datum.type != DEFAULT):
            arguments[index] = datum
            shared |= {each.name} & {callee.parameters[at].name}
    # A given is named by its path, which may start at a parameter that the two do not share.
    apart = {each.name for each in (*caller.parameters, *callee.parameters)} - shared
    changed = {
        each.name
        for each, old, new in zip(caller.parameters, start.arguments, arguments, strict=True)
        if old.type != new.type
    }
    kept = [pair for pair in start.given if _root(pair[0]) not in changed]
    taken = [pair for pair in wanted.given if _root(pair[0]) not in apart]
    given = dict(pair for pair in (*kept, *taken) if pair[0].kind != "alias")
    return Inputs(tuple(arguments), tuple(given.items()))


def _root(given: Given) -> str:
    return str(given.target[0]) if given.kind == "field" else re.split(r"[.(\[]", given.name)[0]


def _with_discarded_result_marked(row: Row) -> Row:
    """The callee returns, something else fails, and the caller's handler raises in turn. That
    shows no more of the callee than if the exception had not been caught."""
    returned = row.run.trace.callee_returned
    if returned is None or row.grade != Grade.CLEAN or row.outcome.kind != "raises":
        return row
    later = (step for step in row.route.steps[returned:] if step.decision.kind == "try")
    is_handled = any(step.outcome in range(len(step.decision.labels)) for step in later)
    return replace(row, grade=Grade.CALLEE_RAISES) if is_handled else row


class CallerSearch(Search):
    """A short search, for a subject with a `callee`. It proves nothing: a goal that this caller
    cannot reach is still feasible for the callee.

    It starts from what the caller's own search has learnt. `suffices` says whether a row of some
    grade is good enough for a goal. Rows get values that catch the callee's `faults`.
    """

    def __init__(
        self,
        subject: Subject,
        lessons: Lessons,
        suffices: Callable[[Goal, Grade], bool],
        faults: Sequence[Fault],
    ) -> None:
        self._lessons = lessons
        self._suffices = suffices
        super().__init__(subject, _with_discarded_result_marked)
        self.prover.trace = Trace(gap=Cause("unmodelled", "the callee's other callers"))
        self.judge.faults = faults

    @contextmanager
    def briefly(self, share: float) -> Iterator[None]:
        """Within it, the budgets in steps are this share of the usual ones."""
        usual = self.subject.scale
        self._start_budgets(usual * share)
        try:
            yield
        finally:
            self.subject.scale = usual

    def _offer_examples(self) -> None:
        """The caller's own search has tried them, and has left better rows to start from."""
        known = self._lessons
        self.pool.lessons = Lessons({**known.types}, {*known.stubbed}, {**known.extended})

    def meets(self, goal: Goal) -> bool:
        return bool(self.pool.meeting(goal)) and self._suffices(goal, self.pool.grade(goal))

    def _wanted(self, goal: Goal, any_grade: bool) -> bool:
        return not self.meets(goal)

    def _stages(self) -> Iterator[tuple[bool, Callable[[list[Goal]], None]]]:
        yield True, self._find
        yield True, self._walk
        yield True, partial(self._guess, 25)
        yield True, self._walk
        yield True, self._assign_fields
