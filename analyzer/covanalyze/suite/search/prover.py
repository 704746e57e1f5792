"""Proving that no input meets a goal."""

from collections.abc import Sequence
from functools import cached_property

from covanalyze.criteria.goals import Goal
from covanalyze.solver.session import Answer, Solver
from covanalyze.suite.subject import Subject
from covanalyze.symbolic.control.interpreter import Interpreter
from covanalyze.symbolic.machine import Limits
from covanalyze.symbolic.modes import proving
from covanalyze.symbolic.nodes import BoolTerm
from covanalyze.symbolic.rewrite import Assignment
from covanalyze.symbolic.trace import Trace

_STEPS = 25_000
_CALL_DEPTHS = (8, 1, 0)
# After this many queries with no answer the solver gets less time.
_PATIENCE = 4


class Prover:
    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self._failures = 0.0
        self._verdicts: dict[Goal, bool] = {}
        self._efforts: dict[Goal, float] = {}
        self._model: Assignment | None = None

    @cached_property
    def trace(self) -> Trace:
        """Callees that take too long to follow are left opaque, which proves less."""
        subject, options = self._subject, self._subject.options
        unrolls = options.criterion in ("path", "summary")
        for depth in _CALL_DEPTHS:
            limits = Limits(
                steps=subject.steps(_STEPS, is_proof=True),
                unroll=options.loop_bound if unrolls else 1,
                depth=depth,
                deadline=subject.search_deadline,
                speculate=options.speculates,
            )
            m = Interpreter(subject.language, "prove", limits)
            trace = proving.run_on(m, subject.function, subject.preconditions)
            if trace.gap is None or trace.gap.code != "time" or not m.called:
                break
        return trace

    @cached_property
    def _solver(self) -> Solver:
        return Solver(self._subject.deadline)

    def check(self, wanted: Sequence[BoolTerm], effort: float = 1) -> Answer:
        """`unsat` is a proof about the real function."""
        if self.trace.gap is not None:
            return Answer("unknown")
        if self._failures >= _PATIENCE * max(self._subject.scale, 1):
            effort = min(effort, 0.4 * _PATIENCE / self._failures)
        answer = self._solver.check(wanted, effort, want="proof")
        if not (answer.sat or answer.unsat):
            self._failures += 2 if effort >= 1 else 0.1 if answer.guess else 0.5
        return answer

    def refutes(self, goal: Goal, effort: float = 0.5) -> bool:
        """A goal that got no answer is tried again only with more effort."""
        if goal not in self._verdicts and self._efforts.get(goal, 0) < effort:
            self._efforts[goal] = effort
            term = goal.term(self.trace)
            if self._model is not None and self._model.value(term):
                self._verdicts[goal] = False
            elif (answer := self.check([term], effort)).sat or answer.unsat:
                self._verdicts[goal] = answer.unsat
                self._model = answer.guess or self._model
        return self.has_refuted(goal)

    def has_refuted(self, goal: Goal) -> bool:
        return self._verdicts.get(goal, False)
