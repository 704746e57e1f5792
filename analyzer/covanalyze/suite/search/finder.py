"""Asking the solver for rows."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, NamedTuple

from covanalyze.criteria.goals import Goal
from covanalyze.ir.data import Given
from covanalyze.ir.mutants import Swaps
from covanalyze.solver.session import Answer, Solver
from covanalyze.suite.pool import Grade, Pool
from covanalyze.suite.search.exclusion import Literals
from covanalyze.suite.subject import Subject
from covanalyze.symbolic import terms
from covanalyze.symbolic.machine import Limits
from covanalyze.symbolic.modes import finding
from covanalyze.symbolic.modes.finding import Sizes
from covanalyze.symbolic.nodes import BoolTerm, Term
from covanalyze.symbolic.rewrite import Assignment, renamed
from covanalyze.symbolic.trace import Trace

# After this many queries with no answer the solver gets less time, and after twice as many none.
_PATIENCE = 3
# The effort of an ordinary query, which tries one encoding.
_QUICK = 0.5
# The queries spent on making one row meet further goals.
_PACKING_QUERIES = 16
# All such queries, times the size of the function in steps.
_PACKING_WORK = 250_000
# In term nodes, for the queries of one round of searching.
_REACHING_WORK = 60_000
_REACHING_WORK_WITH_MOCKS = 20_000


class Depth(NamedTuple):
    sizes: Sizes
    unroll: int
    steps: int


class Finder:
    """Asks the solver for rows, from one symbolic run on inputs of one size.

    A solver's model is only a proposal. The pool runs it concretely before it counts as a row.
    """

    def __init__(
        self, subject: Subject, pool: Pool, depth: Depth, fields: Sequence[Given] = ()
    ) -> None:
        self._subject = subject
        self._pool = pool
        options = subject.options
        limits = Limits(
            steps=subject.steps(depth.steps),
            unroll=depth.unroll,
            callee_unroll=depth.unroll,
            depth=16,
            deadline=subject.search_deadline,
            speculate=options.speculates,
            dead_ends=pool.dead_ends(),
            callee=subject.callee,
        )
        self._limits = limits
        self._run = partial(
            finding.run,
            subject.language,
            subject.function,
            sizes=depth.sizes,
            preconditions=subject.preconditions,
            stubs=options.stubs,
            fields=fields,
            shunned=pool.failing_factories(1),
            lessons=pool.lessons,
        )
        self.found = self._run(limits)
        self.trace = self.found.trace
        self.modest = terms.all_of(self.found.modest)
        # A run that gave up still proposes rows, unless it never built their arguments.
        self.built = len(self.found.arguments) == len(subject.function.parameters)
        self.finished = self.trace.finished if self.found.complete else self.built
        self._ends_well = self.trace.ends_well if self.found.complete else self.built
        self._packing_left = _PACKING_WORK // (self.found.steps + 2_000)
        self._failures = 0.0
        self._idle_packs = 0
        self._terms: dict[Goal, BoolTerm] = {}
        self._literals: dict[Goal, Literals] = {}
        self._asked: set[Goal] = set()
        self._missed: set[Goal] = set()
        self._ruled_out: set[BoolTerm] = {False}

    def trace_of(self, mutant: Swaps) -> Trace:
        """That of a mutant, on the same inputs."""
        found = self._run(replace(self._limits, swaps=mutant))
        self._pool.steps += found.steps
        return found.trace

    @cached_property
    def _solver(self) -> Solver:
        return Solver(self._subject.deadline)

    @property
    def unhindered(self) -> BoolTerm:
        """Holds for inputs that avoid every obstacle: a call that has stopped a concrete run."""
        passed = self.trace.passed
        guards = (guard for cause in self._pool.obstacles for guard in passed.get(cause, ()))
        return terms.not_(terms.any_of(guards))

    @property
    def ends_well(self) -> BoolTerm:
        return terms.and_(self._ends_well, self.unhindered)

    def hindered(self, goal: Goal) -> bool:
        """Whether every way to the goal that this run saw passes an obstacle."""
        term, clear = self.term(goal), self.unhindered
        if term is False:
            return bool(self.trace.stops) and (self.trace.gap is None or not self.trace.exits)
        if term in self._ruled_out:
            return False
        if goal in self._missed and self._pool.obstacles.keys() & self.trace.causes_in([term]):
            return True
        return clear is not True and self.check([term, clear]).unsat

    @property
    def hopeless(self) -> bool:
        return self._failures >= 2 * _PATIENCE * max(self._subject.scale, 1)

    def term(self, goal: Goal) -> BoolTerm:
        if goal not in self._terms:
            self._terms[goal] = goal.exact_term(self.trace)
        return self._terms[goal]

    def check(self, wanted: Sequence[BoolTerm], effort: float = _QUICK) -> Answer:
        if self.hopeless and effort <= _QUICK:
            return Answer("unknown")
        effort = min(effort, 0.2) if self._failures >= _PATIENCE and effort <= _QUICK else effort
        answer = self._solver.check(wanted, effort, want="model")
        if not (answer.sat or answer.unsat):
            self._failures += 1 if answer.guess is None else 0.25
        return answer

    def solve(self, wanted: BoolTerm, may_crash: bool) -> tuple[Assignment, list[BoolTerm]] | None:
        """A model of `wanted`, and the terms that it satisfies.

        Small, printable inputs on which the function ends without a crash are preferred.
        """
        if wanted is False:
            return None
        pleasant = [wanted, self.ends_well, self.modest]
        answer = self.check(pleasant)
        if answer.guess is not None:
            return answer.guess, pleasant
        if not answer.unsat:
            return None
        loosest = [wanted, self.finished if may_crash else self.ends_well]
        answer = (
            answer if self.modest is True and loosest[1] is self.ends_well else self.check(loosest)
        )
        if answer.guess is None:
            self._ruled_out |= {wanted} if answer.unsat and may_crash else set()
            return None
        for query in [wanted, self.ends_well], [*loosest, self.modest]:
            if self.finished is self.ends_well or all(map(answer.guess.value, query)):
                break
            if better := self.check(query).guess:
                return better, query
        return answer.guess, loosest

    def offer(self, model: Assignment) -> None:
        self._pool.offer(self.found.inputs(model))

    def reach(self, goals: Sequence[Goal]) -> None:
        """Look for rows that meet these goals, or meet them better. Each goal is asked for once."""
        pool, has_mocks = self._pool, self._pool.has_mocks
        work = _REACHING_WORK_WITH_MOCKS if has_mocks else _REACHING_WORK
        until = self._solver.work + work * self._subject.scale
        for index, goal in enumerate(goals):
            before = pool.grade(goal)
            if self._solver.work > until:
                return
            if self._subject.late or goal in self._asked or before == Grade.CLEAN:
                continue
            self._asked.add(goal)
            clear = self.unhindered
            if solved := self.solve(self.term(goal), before > Grade.CRASHES):
                later = goals[index + 1 :] if self._idle_packs < _PATIENCE and not has_mocks else ()
                lacking = [other for other in later if not pool.meeting(other)]
                packed = self.pack(goal, *solved, lacking) if lacking else solved[0]
                self._idle_packs = self._idle_packs + 1 if packed is solved[0] else 0
                self.offer(packed)
                if packed is not solved[0] and pool.grade(goal) != Grade.CLEAN:
                    self.offer(solved[0])
                learnt = self.unhindered is not clear and pool.grade(goal) != Grade.CLEAN
                if learnt and (model := self.check([self.term(goal), self.ends_well]).guess):
                    self.offer(model)
                self._missed |= set() if pool.meeting(goal) else {goal}

    def insist(self, goals: Sequence[Goal]) -> None:
        """Try every encoding on a few of the goals that quick queries left undecided."""
        undecided = [goal for goal in goals if self.term(goal) not in self._ruled_out]
        failures = 0
        for goal in undecided:
            if failures < 2 * self._subject.scale and not self._pool.meeting(goal):
                if self._subject.late or self.trace.causes_in([self.term(goal)]):
                    continue
                answer = self.check([self.term(goal), self.finished], effort=1)
                if answer.guess:
                    self.offer(answer.guess)
                failures += not (answer.unsat or self._pool.meeting(goal))

    def _facts(self, goal: Goal) -> Literals:
        if goal not in self._literals:
            self._literals[goal] = Literals(self.term(goal))
        return self._literals[goal]

    def pack(
        self, first: Goal, model: Assignment, kept: list[BoolTerm], others: Sequence[Goal]
    ) -> Assignment:
        """A model of `kept` that meets as many of the other goals as a few queries can fit in."""
        denied = set(self._facts(first).denied)
        batches = [[goal for goal in others if self.term(goal) is not False]]
        queries = 0
        while batches and queries < _PACKING_QUERIES and self._packing_left > 0:
            batch, passed, trial = [], [], set(denied)
            for goal in batches.pop():
                facts = self._facts(goal)
                if trial.isdisjoint(facts.held):
                    batch.append(goal)
                    trial |= facts.denied
                elif denied.isdisjoint(facts.held):
                    passed.append(goal)
            wanted = [self.term(goal) for goal in batch]
            if not all(map(model.value, wanted)):
                queries += 1
                self._packing_left -= 1
                answer = self.check([*kept, *wanted], effort=0.3)
                if not (answer.sat or answer.unsat):
                    break
                if answer.unsat:
                    half = len(batch) // 2
                    batches += [batch[half:] + passed, batch[:half]] if half else [passed]
                    continue
                model = answer.model
            kept, denied = [*kept, *wanted], trial
        return model

    @property
    def can_pack(self) -> bool:
        return self._packing_left > 0

    def offer_copies(self, model: Assignment, suffixes: Sequence[str]) -> None:
        """Run each row of a model of several renamed copies."""
        for suffix in suffixes:
            self.offer(_Copy(model, suffix))


class _Copy(Assignment):
    def __init__(self, model: Assignment, suffix: str) -> None:
        super().__init__({})
        self._model = model
        self._rename = renamed(suffix)

    def value(self, term: Term) -> Any:
        return self._model.value(self._rename(term))
