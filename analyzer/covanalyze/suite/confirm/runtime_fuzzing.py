"""The last resort under `--run`: mutate inputs on the real runtime, towards the open goals.

A comparison that has gone only one way has a distance from going the other. For each, the inputs
that came closest are kept and changed again; a number that moved the distance is moved along the
secant to where it would be zero. The search is seeded, and its budget is a count of runs.
"""

import math
import random
from collections.abc import Callable, Hashable, Iterator
from itertools import islice

from covanalyze.criteria.branch import outcomes
from covanalyze.criteria.statement import statements
from covanalyze.ir.data import Datum, Inputs, Outcome
from covanalyze.ir.nodes import Decision
from covanalyze.suite.confirm.confirming import Confirmer, hints_of
from covanalyze.suite.confirm.observed import FailedRun, Observation
from covanalyze.suite.places import Place, places, put, scalar
from covanalyze.suite.pool import Grade, Pool, Row, bare_row
from covanalyze.suite.search.guessing import Guesser
from covanalyze.suite.search.strategy import Search
from covanalyze.suite.subject import Subject
from covanalyze.symbolic.modes.simplest import NoValue

Condition = tuple[Decision, int]

# At the usual `--timeout`: runs in all, and runs in a row that may bring nothing new.
_RUNS, _PATIENCE = 6_000, 2_000
# The share of the time with the runtime that is left for simplifying the rows.
_PATIENCE_KEPT = 0.3
# What a guess that was made before counts for, as a share of a run.
_REPEAT_COST = 0.2
# What a run with stubs counts for. Setting its mocks up takes far longer than a plain call.
_STUBBED_COST = 10
_HINTS_PER_RUN = 40
_NUMBERS_FOLLOWED = 8
_SECANT_STEPS = 6
# Sums and slopes of numbers below this are still floats.
_HUGE = 1e300
_OPEN = (Grade.ROUTE_UNKNOWN, Grade.NO_ROW)
_LACKING_A_RESULT = (Grade.RESULT_UNKNOWN, Grade.SKIPPED_AND_POOR, *_OPEN)


def _gap(left: Datum, right: Datum) -> float | None:
    """Signed, for numbers. For texts, zero only if they are equal."""
    a, b = left.value, right.value
    if left.type.kind == right.type.kind == "str":
        apart = [abs(ord(x) - ord(y)) for x, y in zip(a, b, strict=False)]
        return 2 * abs(len(a) - len(b)) + sum(1 + step / (step + 1) for step in apart if step)
    if not {left.type.kind, right.type.kind} <= {"int", "float"}:
        return None
    try:
        return a - b if abs(a - b) < _HUGE else None
    except OverflowError:
        return None


def _gaps(seen: Observation | FailedRun) -> dict[Condition, float]:
    """For each comparison, its smallest gap in this run."""
    found: dict[Condition, float] = {}
    for decision, position, left, right in (
        () if isinstance(seen, FailedRun) else seen.sighting.comparisons
    ):
        gap = _gap(left, right)
        if gap is not None and abs(gap) < abs(found.get((decision, position), math.inf)):
            found[decision, position] = gap
    return found


class RuntimeFuzzer:
    def __init__(
        self, subject: Subject, pool: Pool, confirmer: Confirmer, guesser: Guesser
    ) -> None:
        self._subject = subject
        self._pool = pool
        self._confirmer = confirmer
        self._guesser = guesser
        self._random = random.Random(2)
        self._runs = int(_RUNS * subject.scale)
        self._idle = 0.0
        self._tried: set[Inputs] = set()
        self._features: set[Hashable] = set()
        self._parents: list[Inputs] = []
        self._closest: dict[Condition, tuple[float, Inputs]] = {}
        self._values: dict[Condition, set[str]] = {}
        self._leads: list[Iterator[Inputs]] = []

    def run(self, done: Callable[[], bool]) -> None:
        subject, pool = self._subject, self._pool
        subject.restart_clock()
        seeds = [*(run.inputs for run in pool.novel), *(row.inputs for row in pool.rows)]
        self._confirmer.prepare(seeds)
        for inputs in seeds:
            self._try(inputs, is_seed=True)
        self._idle = 0 if self._idle < self._patience else self._idle // 2
        is_done = done()
        while not is_done and self._runs > 0 and self._idle < self._patience:
            if subject.late or self._confirmer.patience < _PATIENCE_KEPT:
                break
            rows = len(pool.rows)
            try:
                self._try(self._guess())
            except NoValue:
                self._idle += 1
            is_done = len(pool.rows) > rows and done()
        subject.restart_clock()

    @property
    def _patience(self) -> float:
        is_steered = any(map(self._is_open, self._closest))
        return _PATIENCE * self._subject.scale * (is_steered or self._confirmer.unsteered_share)

    def _guess(self) -> Inputs:
        rng = self._random
        while self._leads and rng.random() < 0.7:
            if (inputs := next(self._leads[-1], None)) is not None:
                return inputs
            self._leads.pop()
        near = [found[1] for key, found in self._closest.items() if self._is_open(key)]
        kind = rng.random()
        if kind < 0.1 or not self._parents:
            return self._guesser.fresh()
        if near and kind < 0.35:
            return self._scattered(rng.choice(near))
        if near and kind < 0.65:
            return self._guesser.mutate(rng.choice(near))
        return self._guesser.mutate(self._parents[-1 - int(len(self._parents) * rng.random() ** 2)])

    def _scattered(self, inputs: Inputs) -> Inputs:
        """One number moved by any amount. After `%` or `//`, a distance says little of how far."""
        function, rng = self._subject.function, self._random
        numbers = [
            p for p in places(function.parameters, inputs) if p.datum.type.kind in ("int", "float")
        ]
        if numbers:
            place, reach = rng.choice(numbers), 10 ** rng.randint(2, 6)
            if datum := scalar(place.datum.type, place.datum.value + rng.randint(-reach, reach)):
                return put(function.parameters, inputs, place.address, datum)
        return self._guesser.mutate(inputs)

    def _is_open(self, condition: Condition) -> bool:
        return len(self._values.get(condition, ())) < 2

    @property
    def _direct(self) -> bool:
        """Whether inputs can run with no need for the analysis to vet them or supply givens."""
        pool = self._pool
        stubbed = any(cause.code in ("stub", "varies") for cause in pool.obstacles)
        given = any(run.inputs.given for run in pool.novel)
        return not (self._subject.preconditions or stubbed or given)

    def _try(self, inputs: Inputs, is_seed: bool = False) -> None:
        self._idle += _REPEAT_COST if inputs in self._tried else 1
        if inputs in self._tried:
            return
        self._tried.add(inputs)
        self._runs -= 1
        if not self._direct:
            row = self._pool.evaluate(inputs)
            if row is None:
                return
            inputs = row.inputs
            is_followed = not row.run.stopped and not self._confirmer.wary
            if is_followed and not is_seed and not self._pool.offer(inputs, guess=True):
                return  # the analysis knows its route, and that is nothing new
            if inputs.given:
                self._idle += _STUBBED_COST - 1
                self._runs -= _STUBBED_COST - 1
        seen = self._confirmer.attempt(inputs)
        if isinstance(seen, FailedRun):
            return
        if self._is_new(seen):
            self._idle = 0
            self._parents.append(inputs)
            self._leads.append(islice(self._guesser.hinted(inputs, hints_of(seen)), _HINTS_PER_RUN))
            self._adopt(inputs, seen)
        for condition, gap in _gaps(seen).items():
            best = self._closest.get(condition, (math.inf,))[0]
            if self._is_open(condition) and abs(gap) <= best:  # an equal one lets the search drift
                self._closest[condition] = abs(gap), inputs
                if abs(gap) < 0.9 * best:
                    self._leads.append(self._secants(inputs, condition, gap))

    def _is_new(self, seen: Observation) -> bool:
        route, outcome, known = seen.sighting.route, seen.outcome, len(self._features)
        ending = outcome.kind, outcome.implicit
        self._features.update((ending, statement) for statement in route.statements)
        for decision, ways in self._confirmer.route(seen).seen.items():
            self._features.update((ending, decision, *way) for way in ways)
            for position, mark in (pair for _, marks in ways for pair in enumerate(marks)):
                if mark in "TF":
                    self._values.setdefault((decision, position), set()).add(mark)
        # How a callee rejected the inputs is all that can be seen of how far they got in it.
        self._features.add(
            (seen.error, outcome.line, (seen.message or "")[:8].strip("-0123456789"))
        )
        criterion = self._subject.options.criterion
        if criterion in ("path", "basis") and len(route.steps) <= 30:
            self._features.add(route.steps)
        self._features.update(route.near if criterion == "boundary" else ())
        return len(self._features) > known and len(self._parents) < 500

    def _adopt(self, inputs: Inputs, seen: Observation) -> None:
        """Add inputs that the runtime has run to the pool.

        The analysis may run out of steps on them. The row then rests on the real run alone.
        """
        pool = self._pool
        row = pool.evaluate(inputs)
        if row is None and self._direct:
            row = bare_row(inputs, Outcome("unknown"), seen.sighting.route, Grade.ROUTE_UNKNOWN)
        if row is not None:
            pool.add(self._confirmer.merged(row, seen))

    def _secants(self, inputs: Inputs, condition: Condition, gap: float) -> Iterator[Inputs]:
        found = places(self._subject.function.parameters, inputs)
        numbers = [place for place in found if place.datum.type.kind in ("int", "float")]
        for place in numbers[:_NUMBERS_FOLLOWED]:
            if self._is_open(condition) and abs(place.datum.value) < _HUGE:
                yield from self._secant(inputs, place, condition, gap)

    def _secant(
        self, inputs: Inputs, place: Place, condition: Condition, gap: float
    ) -> Iterator[Inputs]:
        """Guesses that move one number towards where a comparison's two sides are equal.

        Each step uses the gap that the last guess gave, so the caller must run a guess before it
        asks for the next.
        """
        function, type = self._subject.function, place.datum.type
        x, step = place.datum.value, 1.0
        for _ in range(_SECANT_STEPS):
            move = math.copysign(max(abs(step), 1), step)
            datum = scalar(type, x + round(move) if type.kind == "int" else x + step)
            if datum is None or not self._is_open(condition):
                return
            moved = put(function.parameters, inputs, place.address, datum)
            yield moved
            new = _gaps(self._confirmer.known(moved)).get(condition)
            if new is None:
                return
            if new == gap:  # a plateau
                step *= 16
                continue
            slope = (new - gap) / (datum.value - x) if datum.value != x else math.inf
            x, gap = datum.value, new
            step = -gap / slope if gap and slope else -step
            if not math.isfinite(step):
                return


def search_with_runs(subject: Subject, confirmer: Confirmer) -> Search:
    """The branches are first searched for just as without `--run`, so real runs can only add rows.

    That is not so once the analysis has been wrong about a route: every row is then run.
    """

    def observe(row: Row) -> Row | None:
        return confirmer.observe(row) if confirmer.wary or row.run.wants_global else row

    search = Search(subject, observe)
    pool, goals = search.pool, outcomes(search.outline) + statements(search.outline)
    search.settle(goals)
    confirmer.static_rows = list(pool.rows)
    pool.observer = confirmer.observe
    search.last_resort = RuntimeFuzzer(subject, pool, confirmer, search.fuzzer.guesser).run
    possible = [goal for goal in goals if not search.prover.has_refuted(goal)]
    if not search.no_inputs and any(pool.grade(goal) in _LACKING_A_RESULT for goal in possible):
        search.last_resort(lambda: all(pool.grade(goal) not in _OPEN for goal in possible))
    return search
