"""Looking for a row that catches a mutant, on any route.

The rows at hand come first, then changes to them, and the solver last.
"""

from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import islice

from covanalyze.criteria.branch import Takes
from covanalyze.criteria.route import Step
from covanalyze.criteria.statement import Runs
from covanalyze.ir.data import Datum, Inputs
from covanalyze.ir.mutants import Fault, Mutant
from covanalyze.suite.mutants import influences
from covanalyze.suite.mutants.equivalence import boundaries
from covanalyze.suite.mutants.exposing import enriched, exposing
from covanalyze.suite.places import places_of, put, weight
from covanalyze.suite.pool import Grade, Row
from covanalyze.suite.reduce.polishing import polished
from covanalyze.suite.reduce.set_up import by_real_calls
from covanalyze.suite.reduce.shrinking import shrink
from covanalyze.suite.search import overrides
from covanalyze.suite.search.strategy import Search
from covanalyze.symbolic import terms
from covanalyze.symbolic.modes.dependence import Part
from covanalyze.symbolic.modes.differences import Side, differ
from covanalyze.symbolic.modes.simplest import NoValue, buildable, simplest

# For one mutant: how many of the pool's rows are tried, how many rows are changed, in how many ways
# each, and how many guesses are made.
_MOST_OF_THE_POOL = 16
_MOST_CHANGED = 4
_MOST_CHANGES = 24
_MOST_GUESSES = 40
# So many changes to one row are tried before the next row has its turn.
_TURN = 4
# In steps of the evaluator, for one run, and for simplifying a row that was found.
_MOST_STEPS = 5_000
_SHRINKING = 2_500


class Hunter:
    """`rows` grows by one for each mutant that none of them caught and another row does.

    With `shows`, a mutant only marks a place to aim at, and that says which rows are wanted.
    """

    def __init__(
        self, search: Search, rows: Sequence[Row], shows: Callable[[Row], bool] | None = None
    ) -> None:
        self._search = search
        self._shows = shows
        self._subject, self._pool, self._judge = search.subject, search.pool, search.judge
        self.rows = list(rows)
        self._polished: dict[Row, Row] = {}
        self._influences: dict[Row, influences.Influences] = {}
        self._evaluated: dict[Inputs, Row | None] = {}
        self._changes: dict[Mutant, Iterator[Row | None]] = {}

    def is_fit(self, row: Row, fault: Fault) -> bool:
        """Whether it makes as good a test as the mutant's place allows. A crash is no behaviour
        that a test should pin down, unless nothing else gets there."""
        statement = self._judge.statement_of(fault)
        best = self._pool.grade(Runs(statement)) if statement else Grade.CLEAN
        return row.grade <= max(best, Grade.CALLEE_RAISES) and not row.disagreement

    def _catches(self, row: Row, fault: Fault) -> bool:
        if not self.is_fit(row, fault):
            return False
        if self._shows:
            return self._judge.reaches(row, fault) and self._shows(row)
        return self._judge.catches(row, fault) is not None

    def is_caught(self, fault: Fault) -> bool:
        return any(self._catches(row, fault) for row in self.rows)

    def _take(self, candidates: Iterator[Row | None], fault: Fault, until: float) -> bool:
        subject, pool = self._subject, self._pool

        def keeps(row: Row) -> bool:
            return self._catches(row, fault)

        for row in candidates:
            if row and keeps(row) and keeps(row := pool.regraded(row)):
                row = shrink(subject.function, pool, row, keeps, _SHRINKING)
                self.rows.append(polished(subject, pool, self._by_real_calls(row, keeps), keeps))
                return True
            if pool.steps > until or subject.late:
                break
        return False

    def _of_the_pool(self, fault: Fault) -> list[Row]:
        reaching = (it for it in self._pool.rows if self._judge.reaches(it, fault))
        fit = (row for row in reaching if self.is_fit(row, fault))
        return sorted(fit, key=lambda row: (row.grade, weight(row.inputs)))[:_MOST_OF_THE_POOL]

    def _with_plausible_values(self, row: Row) -> Row:
        if row not in self._polished:
            self._polished[row] = polished(self._subject, self._pool, row, lambda _: True)
        return self._polished[row]

    def _evaluate(self, inputs: Inputs, steps: int) -> Row | None:
        if inputs not in self._evaluated:
            self._evaluated[inputs] = self._pool.repaired(inputs, steps)
        return self._evaluated[inputs]

    def _traced(self, row: Row) -> influences.Influences:
        if row not in self._influences:
            faults = self._judge.faults
            self._influences[row] = influences.trace(self._subject, self._pool, row, faults)
        return self._influences[row]

    def _changes_to(self, starts: Iterable[Row], fault: Fault) -> Iterator[Row | None]:
        """Each row's changes in turn. One that goes somewhere new is then changed itself: an item
        that has been put in a list has fields, too."""
        parameters, seen = self._subject.function.parameters, set[Hashable]()
        walks: deque[Iterator[Row | None]] = deque()

        def walk(row: Row) -> Iterator[Row | None]:
            if self._traced(row).runs(fault):
                changes = exposing(parameters, row.inputs, self._traced(row), fault)
                for inputs in islice(changes, _MOST_CHANGES):
                    yield self._evaluate(inputs, 3 * row.run.steps + 300)

        for row in islice(starts, _MOST_CHANGED):
            seen |= row.run.explored
            walks.append(walk(row))
        further = _MOST_CHANGED
        while walks:
            turn = list(islice(current := walks.popleft(), _TURN))
            yield from turn
            walks += [current] if len(turn) == _TURN else []
            for other in filter(None, turn):
                is_usable = self.is_fit(other, fault) and self._judge.reaches(other, fault)
                if further and is_usable and not other.run.explored <= seen:
                    further -= 1
                    seen |= other.run.explored
                    walks.append(walk(other))

    def _starts(self, fault: Fault) -> Iterator[Row]:
        own = [row for row in self.rows if self._judge.reaches(row, fault)]
        yield from own
        polished = map(self._with_plausible_values, self._of_the_pool(fault)[:2])
        yield from (row for row in polished if row.inputs not in {it.inputs for it in own})

    def _with_mocks(self, row: Row, fault: Fault) -> Iterator[Inputs]:
        """A mock in the place of an object that flows into the mutant, or of a null."""
        parameters = self._subject.function.parameters
        parts = [each for each in self._traced(row).on(fault) if isinstance(each, Part)]
        found = places_of(parameters, row.inputs, [each._replace(is_whole=True) for each in parts])
        for place in found:
            is_receiver = (
                place.address == (0,) and parameters[:1] and parameters[0].role == "receiver"
            )
            is_free = place.datum.factory or place.datum.type.kind == "none"
            classes = [it.cls for it in place.types if it.cls and it.kind == "object"]
            if is_free and not is_receiver and classes and (mock := classes[0].stand_in):
                yield put(parameters, row.inputs, place.address, Datum(mock))

    def _with_fields(self, row: Row) -> Iterator[Inputs]:
        """A value in each field that the row reads: in all at once, and then in one at a time."""
        function = self._subject.function
        givens = overrides.field_givens(function, [row])
        fields = [(each, simplest(each.type, 1)) for each in givens if buildable(each.type, 1)]
        single = list(overrides.assigning([row.run], fields))
        every = dict(each.given[-1] for each in reversed(single))
        together = row.inputs._replace(given=(*row.inputs.given, *every.items()))
        for inputs in [together, *single] if single else ():
            yield next(enriched(function.parameters, row.inputs, inputs))

    def _in_other_states(self, fault: Fault) -> Iterator[Row | None]:
        """Those that no constructor gives, for a mutant that no other state shows."""
        own = [row for row in self.rows if self._judge.reaches(row, fault)][:2]
        mocked = (inputs for row in own for inputs in self._with_mocks(row, fault))
        assigned = (inputs for row in own for inputs in self._with_fields(row))
        found = []
        for inputs in (*islice(mocked, _MOST_CHANGED), *islice(assigned, _MOST_CHANGED)):
            if (row := self._evaluate(inputs, _MOST_STEPS)) and self.is_fit(row, fault):
                found.append(self._with_plausible_values(row))
                yield found[-1]
        yield from self._changes_to((row for row in found if not row.run.stopped), fault)

    def _by_real_calls(self, row: Row, keeps: Callable[[Row], bool]) -> Row:
        if not any(given.kind == "field" for given, _ in row.inputs.given):
            return row
        goals = [Takes(Step(*step[:2])) for step in row.route.steps if step.outcome is not None]
        others = by_real_calls(self._subject, self._pool, [*dict.fromkeys(goals)], [row])
        return next(filter(keeps, others), row)

    def _on_boundaries(self, fault: Fault) -> Iterator[Row]:
        search = self._search
        is_near = fault.mutant.operator in ("comparison", "constant") and not self._pool.has_mocks
        for goal in boundaries(search, fault.mutant) if is_near else ():
            if search.status(goal) == "covered":
                yield from self._pool.listed(self._pool.best(goal))[:2]

    def _solved(self, fault: Fault) -> Iterator[Row | None]:
        """The solver's terms leave out the calls on stubs."""
        if self._pool.has_mocks or not (finder := self._search.finder).found.complete:
            return
        unlike = differ(Side(finder.trace), Side(finder.trace_of(fault.swaps)), proving=False)
        if solved := finder.solve(terms.and_(unlike, finder.ends_well), may_crash=False):
            yield self._evaluate(finder.found.inputs(solved[0]), _MOST_STEPS)

    def _guessed(self) -> Iterator[Row | None]:
        for _ in range(_MOST_GUESSES):
            try:
                yield self._evaluate(self._search.fuzzer.guess(), _MOST_STEPS)
            except NoValue:
                continue

    def try_at_hand(self, fault: Fault, until: float) -> bool:
        rows = self._of_the_pool(fault)
        return self._take(iter(rows), fault, until) or self._take(
            map(self._with_plausible_values, rows), fault, until
        )

    def try_a_few_changes(self, fault: Fault, until: float) -> bool:
        """Every mutant gets these before any gets more."""
        self._changes[fault.mutant] = self._changes_to(self._starts(fault), fault)
        return self._take(islice(self._changes[fault.mutant], 2 * _TURN), fault, until)

    def try_more_changes(self, fault: Fault, until: float) -> bool:
        rest = self._changes.get(fault.mutant) or self._changes_to(self._starts(fault), fault)
        return self._take(rest, fault, until)

    def try_the_solver(self, fault: Fault, until: float) -> bool:
        ways = self._on_boundaries(fault), self._solved(fault), self._guessed()
        return any(self._take(each, fault, until) for each in ways)

    def try_other_states(self, fault: Fault, until: float) -> bool:
        return self._subject.options.stubs and self._take(
            self._in_other_states(fault), fault, until
        )
