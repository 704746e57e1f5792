"""Looking for inputs on which two versions of a function differ.

The search aims at the statements that the change touches. Each version's own rows come first, then
changes to them, and the solver last. It ends once each such statement has a witness.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import partial
from itertools import chain, islice

from covanalyze.criteria import boundary
from covanalyze.criteria.branch import outcomes
from covanalyze.criteria.condition import values
from covanalyze.criteria.goals import Goal
from covanalyze.criteria.statement import Runs
from covanalyze.ir.data import Datum, Inputs
from covanalyze.ir.mutants import Fault
from covanalyze.suite.compare.contrasts import Weight
from covanalyze.suite.compare.pairing import Edition, Pairing, Witness, has_ended
from covanalyze.suite.mutants import influences
from covanalyze.suite.mutants.exposing import enriched
from covanalyze.suite.places import places_of, put, weight
from covanalyze.suite.pool import Grade, Row
from covanalyze.suite.reduce.hunting import Hunter
from covanalyze.suite.reduce.polishing import polished
from covanalyze.suite.repairing import replaced
from covanalyze.suite.search.neighbours import variants
from covanalyze.symbolic import terms
from covanalyze.symbolic.modes.dependence import Part
from covanalyze.symbolic.modes.differences import Side, differ
from covanalyze.symbolic.modes.simplest import NoValue
from covanalyze.symbolic.refinement import Replacement

# In steps of the evaluator: for one run, and for one means of search on one version.
_MOST_STEPS = 5_000
_ROUND = 10_000
# For one means and one version.
_MOST_ROWS = 40
_MOST_POLISHED = 6
_MOST_HINTED = 12
_MOST_FAULTS = 6
_MOST_FIELDS = 40
_MOST_GUESSES = 150


def is_good(witness: Witness) -> bool:
    """Whether a better one is not worth looking for."""
    best = min(witness.old.grade, witness.new.grade)
    return witness.contrast.weight == Weight.PLAIN and best <= Grade.RESULT_UNKNOWN


class WitnessSearch:
    def __init__(self, pairing: Pairing) -> None:
        self._pairing = pairing
        self._editions = pairing.new, pairing.old
        # Each with the version whose search has found it.
        self.found: list[tuple[Edition, Witness]] = []
        self._tried: set[tuple[Edition, Inputs]] = set()
        self._round = _ROUND * pairing.new.subject.scale
        self._shared: set[Row] = set()
        self._polished: dict[Row, Row] = {}
        self._hunters: dict[Edition, Hunter] = {}

    def _unshown(self, edition: Edition) -> bool:
        """Whether some touched statement is on the route of no good witness."""
        good = [it for _, it in self.found if is_good(it)]
        routes = [(it.old if edition is self._pairing.old else it.new).route for it in good]
        return not good or any(
            all(each not in route.statements for route in routes) for each in edition.touched
        )

    def _try(self, edition: Edition, rows: Iterable[Row | None]) -> None:
        until = self._pairing.steps + self._round
        for row in rows:
            if row and (edition, row.inputs) not in self._tried:
                self._tried.add((edition, row.inputs))
                if witness := self._pairing.witness(edition, row):
                    self.found.append((edition, witness))
            if self._pairing.steps > until or edition.subject.late:
                return

    def _until_shown(self, edition: Edition, inputs: Iterable[Inputs]) -> Iterator[Row | None]:
        for each in inputs:
            if not self._unshown(edition):
                return
            yield edition.pool.repaired(each, _MOST_STEPS)

    def _best_rows(self, edition: Edition) -> list[Row]:
        """Each touched statement gets its turn."""
        rows = [row for row in edition.pool.rows if _reaches(edition, row)]
        rows.sort(key=lambda row: (row.grade, weight(row.inputs)))
        firsts = (
            next((row for row in rows if each in row.route.statements), None)
            for each in edition.touched
        )
        # The longest routes let most of what the change computes come to light.
        best = [row for row in rows if row.grade == rows[0].grade]
        longest = sorted(best, key=lambda row: -len(row.route.statements))[:2]
        return [*dict.fromkeys([*filter(None, firsts), *longest, *rows])]

    def _plausible(self, edition: Edition) -> Iterator[Row]:
        for row in self._best_rows(edition)[: max(_MOST_POLISHED, len(edition.touched))]:
            if row not in self._polished:
                self._polished[row] = polished(edition.subject, edition.pool, row, lambda _: True)
            yield self._polished[row]

    def _own_rows(self, edition: Edition) -> None:
        self._try(edition, self._plausible(edition))
        self._try(edition, [*self._best_rows(edition), *edition.pool.rows][:_MOST_ROWS])

    def _settle(self, edition: Edition, goals: list[Goal]) -> None:
        """The old version starts from the new one's rows, and so needs little of a search."""
        new = self._pairing.new
        if edition is not new:
            rows = [row for row in new.pool.rows if row not in self._shared][:_MOST_ROWS]
            self._shared.update(rows)
            for row in rows:
                if other := self._pairing.counterpart(new, row):
                    edition.pool.offer(other.inputs, 4 * row.run.steps + 2_000)
        edition.search.settle(goals)
        self._own_rows(edition)

    def _touched_goals(self, edition: Edition) -> None:
        outline = edition.search.outline
        goals: list[Goal] = [*outcomes(outline), *values(outline)]
        if edition.touched:
            near = [goal for goal in goals if goal.describe().line in edition.lines]
            goals = [*map(Runs, edition.touched), *near]
        self._settle(edition, goals)

    def _rows_in_callees(self, edition: Edition) -> None:
        """The pool keeps no row for a run that only went somewhere new in a callee."""
        runs = edition.pool.novel[::-1][:_MOST_ROWS]
        self._try(edition, self._until_shown(edition, (run.inputs for run in runs)))

    def _to_boundaries(self, edition: Edition) -> None:
        """To each value that only one version compares an input with."""
        guesser = edition.search.fuzzer.guesser

        def moved(row: Row) -> Iterator[Inputs]:
            other = self._pairing.counterpart(edition, row)
            shared = set(other.run.hints if other else ())
            own = [hint for hint in row.run.hints if hint not in shared] or row.run.hints
            return islice(guesser.hinted(row.inputs, own), _MOST_HINTED)

        inputs = (each for row in self._plausible(edition) for each in moved(row))
        self._try(edition, self._until_shown(edition, inputs))

    def _one_part_changed(self, edition: Edition) -> None:
        """To missing, empty, true or failing: first the parts that the change itself works on."""
        subject, pool = edition.subject, edition.pool

        def changed(row: Row) -> Iterator[Inputs]:
            faults = self._faults(edition)
            traced = influences.trace(subject, pool, row, faults)
            parts = [it for each in faults for it in traced.on(each) if isinstance(it, Part)]
            for place in places_of(subject.function.parameters, row.inputs, parts):
                for datum in filter(None, variants(place)):
                    yield put(subject.function.parameters, row.inputs, place.address, datum)

        walks = (islice(changed(row), _MOST_ROWS) for row in islice(self._plausible(edition), 2))
        self._try(edition, self._until_shown(edition, chain.from_iterable(walks)))

    def _with_fields_set(self, edition: Edition) -> None:
        """With a value in every field that a run has read and the row has left alone."""
        parameters = edition.subject.function.parameters

        def filled(start: Row) -> Iterator[Row]:
            row, done = start, set[Hashable]()
            for _ in range(_MOST_FIELDS):
                wishes = (it for it in row.run.findings.alternatives if _wish(it) not in done)
                if (wish := next(wishes, None)) is None or not self._unshown(edition):
                    return
                done.add(_wish(wish))
                inputs = replaced(parameters, row.inputs, wish)
                better = inputs and next(enriched(parameters, row.inputs, inputs))
                other = better and edition.pool.repaired(better, _MOST_STEPS)
                if other and _reaches(edition, other) and other.grade <= start.grade:
                    yield (row := other)

        starts = islice(self._plausible(edition), 2)
        self._try(edition, (row for start in starts for row in filled(start)))

    def _shows(self, edition: Edition, row: Row) -> bool:
        witness = self._pairing.witness(edition, row)
        return witness is not None and witness.contrast.weight == Weight.PLAIN

    def _faults(self, edition: Edition) -> list[Fault]:
        """Values that would expose a mistake where the change is are likely to expose it too."""
        faults = edition.search.judge.faults
        near = {it.mutant.span: it for it in faults if it.mutant.span.line in edition.lines}
        return sorted(near.values(), key=lambda it: it.mutant.span.start - it.mutant.span.end)

    def _hunt(self, means: Callable[[Hunter, Fault, float], bool], edition: Edition) -> None:
        if edition not in self._hunters:
            starts = [*self._plausible(edition)]
            self._hunters[edition] = Hunter(edition.search, starts, partial(self._shows, edition))
        hunter = self._hunters[edition]
        until = edition.pool.steps + self._round / 2
        for fault in self._faults(edition)[:_MOST_FAULTS]:
            if edition.pool.steps > until or not self._unshown(edition):
                return
            if not hunter.is_caught(fault) and means(hunter, fault, until):
                self._try(edition, hunter.rows[-1:])

    def _every_goal(self, edition: Edition) -> None:
        """What the change computes may show only on some of the routes that follow it."""
        if edition is self._pairing.new:
            self._settle(edition, [*outcomes(edition.search.outline)])

    def _every_boundary(self, edition: Edition) -> None:
        if not edition.pool.has_mocks:
            boundary.plan(edition.search)
            self._try(edition, edition.pool.rows[::-1])

    def _solved(self, edition: Edition) -> None:
        """The solver's terms leave out the calls on stubs."""
        old, new = self._pairing.old, self._pairing.new
        if edition is old or not (old.pool.rows and new.pool.rows):
            return
        finder, earlier = new.search.finder, old.search.finder
        if len(finder.trace.arguments) != len(earlier.trace.arguments):
            return
        unlike = differ(Side(earlier.trace), Side(finder.trace), proving=False)
        for ending in terms.and_(finder.ends_well, earlier.ends_well), True:
            if self._unshown(new) and (solved := finder.solve(terms.and_(unlike, ending), True)):
                self._try(new, [new.pool.repaired(finder.found.inputs(solved[0]), _MOST_STEPS)])

    def _guesses(self, edition: Edition) -> None:
        parameters, rows = edition.subject.function.parameters, edition.pool.rows

        def guessed() -> Iterator[Inputs]:
            for count in range(_MOST_GUESSES):
                try:
                    guess = edition.search.fuzzer.guess()
                except NoValue:
                    continue
                is_enriched = rows and count % 3 == 0
                yield next(enriched(parameters, rows[0].inputs, guess)) if is_enriched else guess

        self._try(edition, self._until_shown(edition, guessed()))

    def try_at_hand(self) -> None:
        """Only a few of the rows that the new version already has."""
        new = self._pairing.new
        self._try(new, self._best_rows(new)[:_MOST_POLISHED])

    def run(self) -> None:
        # These are worth trying for a second change, once one has its witness.
        cheap: list[Callable[[Edition], None]] = [self._touched_goals, self._to_boundaries]
        cheap += [self._rows_in_callees, partial(self._hunt, Hunter.try_a_few_changes)]
        others: list[Callable[[Edition], None]] = [self._every_goal, self._with_fields_set]
        others += [self._one_part_changed, self._solved]
        others += [partial(self._hunt, Hunter.try_more_changes), self._every_boundary]
        others += [partial(self._hunt, Hunter.try_other_states), self._guesses]
        for means in (*cheap, *others):
            for edition in self._editions:
                is_content = means in others and any(is_good(it) for _, it in self.found)
                if self._unshown(edition) and not (is_content or edition.subject.late):
                    means(edition)


def _wish(change: Replacement) -> Hashable:
    wanted = change.wanted
    return change.source.path, wanted.factory if isinstance(wanted, Datum) else wanted


def _reaches(edition: Edition, row: Row) -> bool:
    touched = edition.touched
    return has_ended(row) and not (touched and row.route.statements.isdisjoint(touched))
