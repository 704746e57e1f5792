"""Settling goals: each ends covered by a row, proved infeasible, or open with a cause.

Cheap means come first. The order is the same for every function, and budgets are counted in steps,
so the same source gives the same rows.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

from covanalyze.criteria.declared_limits import AtEdge
from covanalyze.criteria.goals import Goal, Status
from covanalyze.criteria.route import Route
from covanalyze.ir.data import Cause, Given, Inputs
from covanalyze.ir.nodes import Decision
from covanalyze.suite.judging import Judge
from covanalyze.suite.pool import Grade, Pool, Row
from covanalyze.suite.search import overrides
from covanalyze.suite.search.aiming import Aimer
from covanalyze.suite.search.edges import reach_edges
from covanalyze.suite.search.finder import Depth, Finder
from covanalyze.suite.search.fuzzing import Fuzzer
from covanalyze.suite.search.prover import Prover
from covanalyze.suite.subject import Subject
from covanalyze.symbolic.modes.concrete import Run
from covanalyze.symbolic.modes.finding import Sizes
from covanalyze.symbolic.modes.simplest import NoValue, buildable, choices, first_possible, simplest
from covanalyze.symbolic.trace import Trace

_SMALLEST = Depth(Sizes(2, 1, fractions=False), 1, 20_000)
_FIRST = Depth(Sizes(4, 3, fractions=False), 4, 25_000)
_DEEPER = (Depth(Sizes(10, 5), 11, 35_000), Depth(Sizes(20, 9), 45, 50_000))
# A function whose concrete runs take more steps is costly to run symbolically.
_LIGHT = 40
# The budget of a finder for side questions, such as what else a function can raise.
_QUICK_STEPS = 3_000
_MOST_EXAMPLES = 40
_MOST_BLOCKERS = 5
# A row of these grades may give way to a better one for the same goal.
_IMPROVABLE = (Grade.CALLEE_RAISES, Grade.INVALID, Grade.CRASHES, Grade.TRIPS_OVER_NULL)

_Stage = Callable[[list[Goal]], None]


def _decision_of(goal: Goal) -> Decision | None:
    described = goal.describe()
    return described.steps[-1].decision if described.steps else described.decision


class Search:
    def __init__(
        self,
        subject: Subject,
        observer: Callable[[Row], Row | None] | None = None,
        asks_if_skipped: bool = True,
    ) -> None:
        self.subject = subject
        self.body = subject.function.body
        self.outline = subject.outline
        self.options = subject.options
        self.pool = Pool(subject, asks_if_skipped)
        self.pool.observer = observer
        # Under `--run`: fuzzes on the real runtime until the function passed to it gives true.
        self.last_resort: Callable[[Callable[[], bool]], None] | None = None
        self.prover = Prover(subject)
        self.fuzzer = Fuzzer(subject, self.pool)
        self.judge = Judge(subject, self.pool)
        self._aimer = Aimer(subject, self.pool)
        self.timed_out = False
        self.existing: Sequence[Route] = ()
        self._tested: dict[Goal, bool] = {}
        self._finders: dict[tuple[Depth, tuple[Given, ...]], Finder] = {}
        self._fields: tuple[Given, ...] = ()
        self._variety = True
        self._tried: set[Goal] = set()
        self._thorough: set[Goal] = set()
        self._unimprovable: set[Goal] = set()
        self._hindered: set[Goal] = set()
        self.no_inputs: Cause | None = None
        try:
            self._offer_examples()
        except NoValue as error:
            self.no_inputs = Cause("inputs", str(error), subject.function.span.line)

    def _offer_examples(self) -> None:
        """Those of a generated function are made to cover it, and so all are tried."""
        function = self.subject.function
        data = tuple(first_possible(choices(each)) for each in function.parameters)
        most = None if function.generated else _MOST_EXAMPLES
        for arguments in [data, *function.examples[:most]]:
            self.pool.offer(Inputs(arguments))
        if function.generated:
            self._alias([])

    # What a criterion sees

    @property
    def proof_trace(self) -> Trace:
        return self.prover.trace

    @property
    def search_trace(self) -> Trace:
        return self.finder.trace

    @property
    def late(self) -> bool:
        self.timed_out |= self.subject.late
        return self.subject.late

    def settle(self, goals: Iterable[Goal]) -> None:
        new = [goal for goal in dict.fromkeys(goals) if goal not in self._thorough]
        self._thorough.update(new)
        self._tried.update(new)
        for first, stage in self._stages():
            wanted = [goal for goal in new if self._wanted(goal, first)]
            if not wanted or self.late:
                break
            stage(wanted)
        self._prove_plainly(new)
        self._avoid_skips(new)
        if self.last_resort and not self.no_inputs and not self._all_settled(new):
            self.last_resort(partial(self._all_settled, new))

    def _start_budgets(self, scale: float) -> None:
        self.subject.scale = scale
        self.fuzzer, self._aimer = Fuzzer(self.subject, self.pool), Aimer(self.subject, self.pool)

    def renew(self, goals: Iterable[Goal], share: float) -> None:
        """Lets these goals be settled once more, with this share of the usual budgets."""
        self._start_budgets(self.subject.usual_scale * share)
        self.pool.restart_idling()
        self._thorough.difference_update(goals)

    def reach_edges(self) -> Sequence[AtEdge]:
        goals = reach_edges(self.subject, self.pool)
        self._tried.update(goals)
        return goals

    def _all_settled(self, goals: list[Goal]) -> bool:
        lacking = self._hindered.intersection(goals)
        return all(map(self.pool.meeting, lacking)) and not any(
            self._wanted(goal, False) for goal in goals
        )

    def status(self, goal: Goal) -> Status:
        if goal not in self._tried:
            self._tried.add(goal)
            stages: list[_Stage] = [self._prove_plainly, self._find, self._prove]
            stages += [partial(self._guess, 12), self._give_up_on_hindered, self._find_deeper]
            stages += [partial(self._prove, effort=1)]
            for stage in stages:
                if not self._wanted(goal, False) or self.late:
                    break
                stage([goal])
        if self.pool.meeting(goal) or self._is_tested(goal):
            return "covered"
        return "infeasible" if self.prover.has_refuted(goal) else "unknown"

    def routes(self, goal: Goal | None = None) -> list[Route]:
        mask = self.pool.everything if goal is None else self.pool.meeting(goal)
        tested = [route for route in self.existing if goal is None or goal.met(route)]
        return tested + [row.route for row in self.pool.listed(mask)]

    def _is_tested(self, goal: Goal) -> bool:
        if self.existing and goal not in self._tested:
            self._tested[goal] = any(map(goal.met, self.existing))
        return bool(self.existing) and self._tested[goal]

    # The stages

    def _wanted(self, goal: Goal, any_grade: bool) -> bool:
        if self._is_tested(goal):
            return False
        grade = self.pool.grade(goal)
        if grade == Grade.NO_ROW:
            return not (self.prover.has_refuted(goal) or goal in self._hindered)
        improvable = grade in _IMPROVABLE and goal not in self._unimprovable
        return improvable or (any_grade and grade != Grade.CLEAN)

    def _stages(self) -> Iterator[tuple[bool, _Stage]]:
        """The means of search in order, the cheapest first.

        Each comes with a flag: true if it also works on goals that so far have only a poor row,
        such as one whose result is unknown.
        """
        if self.no_inputs:
            yield False, partial(self._prove, effort=1)
            return
        yield True, self._walk
        yield True, partial(self._guess, 8)
        yield True, self._walk
        heavy = self._heavy
        if self._stuck:
            yield True, partial(self._guess, 20)
            yield False, self._stub_blockers
        if self._stuck:
            yield False, self._prove
            self._hindered.update(goal for goal in self._thorough if not self.pool.meeting(goal))
            return
        if heavy or self.pool.obstacles:
            yield True, partial(self._guess, 80 if heavy else 25)
        yield not heavy, self._prove_plainly
        yield not heavy, self._find
        yield False, self._prove
        yield False, self._walk
        yield False, partial(self._guess, 60)
        yield False, self._walk
        yield False, self._stub_blockers
        yield False, self._alias
        yield False, self._assign_fields
        yield False, self._give_up_on_hindered
        for depth in _DEEPER:
            if not self.pool.has_mocks:  # with them, larger inputs cost much and seldom help
                yield False, partial(self._find_at, depth)
            self._unimprovable.update(goal for goal in self._thorough if self.pool.meeting(goal))
            yield False, partial(self._guess, 150)
            yield False, self._walk
        yield False, partial(self._prove, effort=1)
        yield False, self._insist
        if self.last_resort and any(run.stopped for run in self.pool.novel):
            # Every guess now costs a real run, so fuzz by branch distance before guessing blindly.
            fuzz = self.last_resort
            yield False, lambda goals: fuzz(partial(self._all_settled, goals))
        if not self.pool.has_mocks:
            yield False, partial(self._guess, int(900 * self.subject.scale))

    @property
    def _heavy(self) -> bool:
        return self.pool.longest_run > _LIGHT

    @property
    def _stuck(self) -> bool:
        """Whether every run stopped at something unmodelled, and all by the same route."""
        pool = self.pool
        stopped = bool(pool.obstacles) and all(not row.route.whole for row in pool.rows)
        tested = {test for run in pool.novel for test, _ in run.explored}
        return stopped and len(pool.novel) <= 1 and not (tested and pool.rows)

    def _guess(self, patience: int, goals: list[Goal]) -> None:
        self.fuzzer.run(patience, lambda: not any(self._wanted(goal, False) for goal in goals))

    def _walk(self, goals: list[Goal]) -> None:
        """See `aiming.py` and `neighbours.py`."""
        pool = self.pool
        if not pool.is_open_world:
            return
        decisions = {goal: _decision_of(goal) for goal in goals}
        lacking: dict[int, set[Decision | None]] = {}

        def wanted_decisions() -> set[Decision | None]:
            if len(pool.rows) not in lacking:
                lacking[len(pool.rows)] = {decisions[it] for it in goals if self._wanted(it, True)}
            return lacking[len(pool.rows)]

        def is_promising(run: Run) -> bool:
            ended_early = run.stopped or run.outcome is None or run.outcome.kind != "returns"
            near = wanted_decisions()
            return ended_early or any(each.decision in near for each in run.trace.evaluations)

        self._aimer.run(wanted_decisions)
        if wanted_decisions():
            self.fuzzer.walk(is_promising, lambda: not wanted_decisions())
            self._aimer.run(wanted_decisions)

    def _stub_blockers(self, goals: list[Goal]) -> None:
        """A callee in another file may accept only what no search finds, such as a signed token."""
        for _ in range(_MOST_BLOCKERS):
            goals = [goal for goal in goals if self._wanted(goal, False)]
            if not goals or self.late or not (self.pool.stub_blockers() or self._mock_objects()):
                return
            self._walk(goals)

    def _mock_objects(self) -> bool:
        return self.options.stubs and (self.pool.mock_objects() or self.pool.skip_constructors())

    def _avoid_skips(self, goals: list[Goal]) -> None:
        """Guess briefly for rows whose tests run, where a goal has only rows that are skipped.

        More is not worth it: where one test of a function is skipped, most often all are.
        """

        def done() -> bool:
            return all(self.pool.grade(goal) != Grade.SKIPPED for goal in goals)

        if not done():
            self.fuzzer.run(20, done)

    def _prove_plainly(self, goals: list[Goal]) -> None:
        """Record the proofs that need no solver, because the goal's term folded to false."""
        for goal in goals:
            if not self.pool.meeting(goal) and goal.term(self.proof_trace) is False:
                self.prover.refutes(goal)

    def _give_up_on_hindered(self, goals: list[Goal]) -> None:
        """Larger inputs will not get past what is not modelled."""
        if self.pool.obstacles and not self.no_inputs:
            lacking = [goal for goal in goals if not self.pool.meeting(goal)]
            self._hindered.update(filter(self.finder.hindered, lacking))

    def _insist(self, goals: list[Goal]) -> None:
        self.finder.insist(goals)

    def _prove(self, goals: list[Goal], effort: float = 0.5) -> None:
        for goal in goals:
            grade = self.pool.grade(goal)
            if grade == Grade.NO_ROW:
                self.prover.refutes(goal, effort)
            elif grade in _IMPROVABLE and effort < 1:
                trace = self.proof_trace
                if self.prover.check([goal.joint_term(trace), trace.ends_well], 0.3).unsat:
                    self._unimprovable.add(goal)

    def _finder_at(self, depth: Depth) -> Finder:
        if (depth, self._fields) not in self._finders:
            finder = self._new_finder(depth)
            if (
                self._variety
                and not finder.built
                and finder.trace.gap
                and depth.steps > _QUICK_STEPS
            ):
                self._variety = False  # the ways to make the arguments used up every step
                finder = self._new_finder(depth)
            self._finders[depth, self._fields] = finder
        return self._finders[depth, self._fields]

    def _new_finder(self, depth: Depth) -> Finder:
        # Trying every way to build the arguments could use up all of a quick finder's steps.
        sparing = depth.steps <= _QUICK_STEPS and self._heavy
        sizes = depth.sizes._replace(variety=self._variety and not sparing)
        depth = Depth(sizes, max(depth.unroll, self.options.loop_bound), depth.steps)
        return Finder(self.subject, self.pool, depth, self._fields)

    @property
    def finder(self) -> Finder:
        """The quickest one that gets through the function."""
        first = self._finder_at(_FIRST)
        return first if first.found.complete else self._finder_at(_SMALLEST)

    @property
    def quick_finder(self) -> Finder:
        """A finder for side questions: the usual one if it exists, else a cheap one."""
        built = any(depth.steps > _QUICK_STEPS for depth, _ in self._finders)
        return self.finder if built else self._finder_at(_FIRST._replace(steps=_QUICK_STEPS))

    @property
    def finders(self) -> Sequence[Finder]:
        """The usual finder, and those on larger inputs that some goal has needed."""
        deeper = [finder for (depth, _), finder in self._finders.items() if depth in _DEEPER]
        return [self.finder, *(finder for finder in deeper if finder.found.complete)]

    def _find(self, goals: list[Goal]) -> None:
        if goals and not self.no_inputs:
            self.finder.reach(goals)
            self._finder_at(_FIRST).reach(goals)

    def _find_at(self, depth: Depth, goals: list[Goal]) -> None:
        for smaller in (_FIRST, *_DEEPER[: _DEEPER.index(depth)]):
            before = self._finder_at(smaller)
            limited = before.found.sized or before.trace.gap is not None
            if not (limited and before.found.complete):
                return
        if not before.hopeless:
            self._finder_at(depth).reach(goals)

    def _find_deeper(self, goals: list[Goal]) -> None:
        for depth in _DEEPER[: 0 if self.no_inputs else len(self.finders)]:
            self._find_at(depth, [goal for goal in goals if not self.pool.meeting(goal)])

    def _alias(self, goals: list[Goal]) -> None:
        for run in self.pool.novel[:20] if self.options.stubs else ():
            for inputs in overrides.aliased(self.subject.function, run.inputs):
                self.pool.offer(inputs, guess=True)

    def _assign_fields(self, goals: list[Goal]) -> None:
        """Assigning one field may bring the reading of another within reach."""
        for _ in range(3 if self.options.stubs else 0):
            goals = [goal for goal in goals if not self.pool.meeting(goal)]
            found = overrides.field_givens(self.subject.function, self.pool.rows) if goals else []
            new = [given for given in found if given not in self._fields]
            if not new or self.late:
                return
            self._fields += tuple(new)
            assigned = [(g, simplest(g.type, 1)) for g in self._fields if buildable(g.type, 1)]
            self.fuzzer.extra_givens = assigned
            if self.pool.is_open_world:
                self.pool.restart_idling()
                for inputs in overrides.assigning(self.pool.novel, assigned):
                    self.pool.offer(inputs, guess=True)
                self._walk(goals)
            self._find([goal for goal in goals if not self.pool.meeting(goal)])
            self._guess(40, goals)
            self._walk(goals)
