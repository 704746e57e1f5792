"""Looking for inputs on which two versions of a function differ.

The search aims at the statements that the change touches. Each version's own rows come first, then
changes to them, and the solver last. It ends once each such statement has a witness.
"""

from collections.abc import Callable, Iterable, Iterator, Set
from functools import partial
from itertools import islice, product, takewhile

from covanalyze.criteria import boundary
from covanalyze.criteria.branch import outcomes
from covanalyze.criteria.condition import values
from covanalyze.criteria.goals import Goal
from covanalyze.criteria.statement import Runs
from covanalyze.ir.data import Inputs
from covanalyze.ir.mutants import Fault
from covanalyze.ir.nodes import Statement
from covanalyze.suite.compare import variations
from covanalyze.suite.compare.callees import covering
from covanalyze.suite.compare.contrasts import Weight
from covanalyze.suite.compare.pairing import MOST_STEPS, Edition, Pairing, Witness
from covanalyze.suite.places import weight
from covanalyze.suite.pool import Grade, Row
from covanalyze.suite.reduce.hunting import Hunter
from covanalyze.suite.reduce.polishing import polished
from covanalyze.symbolic import terms
from covanalyze.symbolic.modes.differences import Side, differ

# In steps of the evaluator, for one means of search on one version.
_ROUND = 8_000
# A list of means gets as much as so many rounds.
_ROUNDS = 3
# The budgets of a second search in a review, as a share of the usual ones.
_SECOND_SHARE = 0.7
# For one means and one version.
_MOST_ROWS = 40
_MOST_SHARED = 12
_MOST_POLISHED = 6
_MOST_HINTED = 12
_MOST_CALLEES = 2
_MOST_FAULTS = 6


def _is_good(witness: Witness) -> bool:
    """Whether a better one is not worth looking for."""
    best = min(witness.old.grade, witness.new.grade)
    return witness.contrast.weight == Weight.PLAIN and best <= Grade.RESULT_UNKNOWN


class WitnessSearch:
    def __init__(self, pairing: Pairing, uses: Set[str]) -> None:
        """The function `uses` these changed names."""
        self._uses = uses
        self._pairing = pairing
        self._editions = pairing.new, pairing.old
        # Each with the version whose search has found it.
        self.found: list[tuple[Edition, Witness]] = []
        self._has_good = False
        self._shown: set[Statement] = set()
        self._tried: set[tuple[Edition, Inputs]] = set()
        self._round = _ROUND * pairing.new.subject.usual_scale
        self._polished: dict[Row, Row] = {}
        self._hunters: dict[Edition, Hunter] = {}

    def _unshown(self, edition: Edition) -> bool:
        """Whether some touched statement has no good witness yet."""
        return not self._has_good or not self._shown.issuperset(edition.touched)

    def _try(self, edition: Edition, rows: Iterable[Row | None]) -> None:
        until = self._pairing.steps + self._round
        for row in rows:
            if row and (edition, row.inputs) not in self._tried:
                self._tried.add((edition, row.inputs))
                if witness := self._pairing.witness(edition, row):
                    self.found.append((edition, witness))
                    self._has_good |= _is_good(witness)
                    self._shown |= self._pairing.shown(witness) if _is_good(witness) else set()
            if self._pairing.steps > until or edition.subject.late:
                return

    def _until_shown(self, edition: Edition, inputs: Iterable[Inputs]) -> Iterator[Row | None]:
        for each in inputs:
            if not self._unshown(edition):
                return
            yield edition.pool.repaired(each, MOST_STEPS)

    def _best_rows(self, edition: Edition) -> list[Row]:
        """Each touched statement gets its turn."""
        rows = [row for row in edition.pool.rows if edition.is_reached_by(row)]
        rows.sort(key=lambda row: (row.grade, weight(row.inputs)))
        firsts = (
            next((row for row in rows if each in row.route.statements), None)
            for each in edition.touched
        )
        # The longest routes let most of what the change computes come to light.
        best = [row for row in rows if row.grade == rows[0].grade]
        longest = sorted(best, key=lambda row: -len(row.route.statements))[:2]
        return [*dict.fromkeys([*filter(None, firsts), *longest, *rows])]

    def _polish(self, edition: Edition, row: Row) -> Row:
        if row not in self._polished:
            self._polished[row] = polished(edition.subject, edition.pool, row, lambda _: True)
        return self._polished[row]

    def _plausible(self, edition: Edition) -> Iterator[Row]:
        best = self._best_rows(edition)[: max(_MOST_POLISHED, len(edition.touched))]
        return (self._polish(edition, row) for row in best)

    def _own_rows(self, edition: Edition) -> None:
        self._try(edition, self._plausible(edition))
        self._try(edition, [*self._best_rows(edition), *edition.pool.rows][:_MOST_ROWS])

    def _share_rows(self) -> None:
        """The old version starts from the new one's rows, and so needs little of a search."""
        old, new = self._pairing.old, self._pairing.new
        rows = dict.fromkeys([*self._best_rows(new), *new.pool.rows[::-1]])
        for row in islice(rows, _MOST_SHARED):
            if other := self._pairing.counterpart(new, row):
                old.pool.offer(other.inputs, 4 * row.run.steps + 2_000)

    def _touched_goals(self, edition: Edition) -> None:
        outline = edition.search.outline
        goals: list[Goal] = [*outcomes(outline), *values(outline)]
        if edition.touched:
            near = [goal for goal in goals if goal.describe().line in edition.lines]
            goals = [*map(Runs, edition.touched), *near]
        edition.search.settle(goals)
        self._own_rows(edition)

    def _past_boundaries(self, edition: Edition, rows: Iterable[Row]) -> Iterator[Inputs]:
        """Each row with the values that only this version compares its inputs with."""
        for row in rows:
            other = self._pairing.counterpart(edition, row)
            shared = set(other.run.hints if other else ())
            own = [hint for hint in row.run.hints if hint not in shared] or row.run.hints
            yield from islice(edition.search.fuzzer.guesser.hinted(row.inputs, own), _MOST_HINTED)

    def _to_boundaries(self, edition: Edition) -> None:
        inputs = self._past_boundaries(edition, self._plausible(edition))
        self._try(edition, self._until_shown(edition, inputs))

    def _through_callees(self, edition: Edition) -> None:
        """The rows that cover a changed callee, where this function leads to it."""
        called = dict.fromkeys(it for run in edition.pool.novel for it in run.called)
        changed = [it for it in called if it.name.rpartition(".")[2] in self._uses]
        for callee in changed[:_MOST_CALLEES] if self._pairing.has_compared else ():
            rows = [*filter(None, self._until_shown(edition, covering(edition.search, callee)))]
            self._try(edition, rows)
            better = (self._polish(edition, row) for row in rows[::-1] if self._unshown(edition))
            self._try(edition, better)
            self._try(
                edition, self._until_shown(edition, self._past_boundaries(edition, rows[::-1]))
            )

    def _shows(self, edition: Edition, row: Row) -> bool:
        witness = self._pairing.witness(edition, row)
        return witness is not None and witness.contrast.weight == Weight.PLAIN

    def _hunt(self, means: Callable[[Hunter, Fault, float], bool], edition: Edition) -> None:
        if edition not in self._hunters:
            starts = [*self._plausible(edition)]
            self._hunters[edition] = Hunter(edition.search, starts, partial(self._shows, edition))
        hunter = self._hunters[edition]
        until = edition.pool.steps + self._round / 2
        for fault in edition.faults[:_MOST_FAULTS]:
            if edition.pool.steps > until or not self._unshown(edition):
                return
            if not hunter.is_caught(fault) and means(hunter, fault, until):
                self._try(edition, hunter.rows[-1:])

    def _every_goal(self) -> None:
        """The change may lie behind other decisions, or show only on some routes that follow it.
        In a review, the search so far has been a short one."""
        new = self._pairing.new
        goals: list[Goal] = [*outcomes(new.search.outline), *map(Runs, new.touched)]
        if new.subject.options.is_review:
            new.search.renew(goals, _SECOND_SHARE)
        new.search.settle(goals)
        self._own_rows(new)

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
                self._try(new, [new.pool.repaired(finder.found.inputs(solved[0]), MOST_STEPS)])

    def _one_part_changed(self, edition: Edition) -> None:
        starts = islice(self._plausible(edition), 2)
        inputs = (
            it for row in starts for it in islice(variations.one_part(edition, row), _MOST_ROWS)
        )
        self._try(edition, self._until_shown(edition, inputs))

    def _with_fields_set(self, edition: Edition) -> None:
        starts = islice(self._plausible(edition), 2)
        rows = (row for start in starts for row in variations.with_fields_set(edition, start))
        self._try(edition, takewhile(lambda _: self._unshown(edition), rows))

    def _with_hooks(self, edition: Edition) -> None:
        """A call of an empty method is made for the subclasses that override it."""
        rows = islice(self._plausible(edition), 2)
        self._try(edition, (edition.pool.with_hooks(row, MOST_STEPS) for row in rows))

    def _guesses(self, edition: Edition) -> None:
        self._try(edition, self._until_shown(edition, variations.guesses(edition)))

    def try_at_hand(self) -> None:
        """Only a few of the rows that the new version already has."""
        new = self._pairing.new
        self._try(new, self._best_rows(new)[:_MOST_POLISHED])

    def run(self, is_edited: bool) -> None:
        """Unless the function's own edit may be the change, the search is a shorter one."""
        new, old = self._editions
        self._touched_goals(new)
        if self._unshown(new) or self._unshown(old):
            self._share_rows()
            if is_edited:
                self._touched_goals(old)
        # These are worth trying for a second change, once one has its witness.
        cheap: list[Callable[[Edition], None]] = [self._to_boundaries, self._through_callees]
        cheap += [partial(self._hunt, Hunter.try_a_few_changes)]
        others: list[Callable[[Edition], None]] = [self._with_hooks, self._solved]
        others += [self._with_fields_set, self._one_part_changed]
        others += [self._every_boundary, partial(self._hunt, Hunter.try_more_changes)]
        others += [partial(self._hunt, Hunter.try_other_states), self._guesses]
        rounds = _ROUNDS if is_edited else 1
        self._in_turn(cheap, rounds, lambda: False)
        if is_edited and not (self._has_good or new.subject.late):
            self._every_goal()
        self._in_turn(others, rounds, lambda: self._has_good)

    def _in_turn(
        self, ways: Iterable[Callable[[Edition], None]], rounds: int, done: Callable[[], bool]
    ) -> None:
        until = self._pairing.steps + rounds * self._round
        for means, edition in product(ways, self._editions):
            if done() or self._pairing.steps > until or edition.subject.late:
                return
            if self._unshown(edition):
                means(edition)
