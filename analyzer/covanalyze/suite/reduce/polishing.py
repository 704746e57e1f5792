"""Giving a row plausible values, and moving it to the boundaries that its route passes."""

from collections.abc import Callable, Hashable, Sequence

from covanalyze.ir.data import Datum, Inputs, Outcome
from covanalyze.ir.walk import conditions
from covanalyze.suite.mutants import influences
from covanalyze.suite.mutants.plausible import Palette, with_two_items
from covanalyze.suite.places import Place, places_of, put, scalar
from covanalyze.suite.pool import Pool, Row
from covanalyze.suite.search.hints import direct_changes
from covanalyze.suite.subject import Subject
from covanalyze.symbolic.modes.dependence import Part

# For each of the steps below.
_MOST_RUNS = 12

_Changes = Sequence[tuple[Place, Datum]]


def _unknown_parts(datum: Datum) -> int:
    inner = [*datum.items, *(held for _, held in datum.fields)]
    return (datum.type.kind == "any") + sum(map(_unknown_parts, inner))


def _vagueness(outcome: Outcome) -> int:
    """How much of it a test cannot check."""
    data = [outcome.value, *(each for call in outcome.calls for each in call.arguments)]
    return sum(map(_unknown_parts, filter(None, data))) + (outcome.message is None)


def _way(row: Row) -> Hashable:
    """The route, apart from how often each loop runs."""
    steps = frozenset(step[:3] for step in row.route.steps)
    calls = frozenset(call.name for call in row.outcome.calls)
    return row.route.statements, steps, calls, row.outcome.kind, row.outcome.error


def _boundaries(row: Row) -> set[Hashable]:
    """The comparisons whose sides could be no closer, with the outcomes that they have."""
    found: set[Hashable] = set()
    for near in row.route.near:
        operator = conditions(near.decision.logic)[near.condition].operator
        if near.gap in ((0, -1) if operator in ("<", ">=") else (0, 1)):
            found.add((near.decision, near.condition))
    return found


class _Polisher:
    def __init__(
        self, subject: Subject, pool: Pool, row: Row, keeps: Callable[[Row], bool]
    ) -> None:
        self._subject = subject
        self._parameters = subject.function.parameters
        self._pool = pool
        self.row = row
        self._keeps = keeps
        self._way = _way(row)
        self._runs_left = _MOST_RUNS

    def _evaluate(self, changes: _Changes, may_grow: bool = False) -> Row | None:
        """The changed row, if it is as good as this one."""
        row, inputs = self.row, self.row.inputs
        self._runs_left -= 1
        for place, datum in changes:
            inputs = put(self._parameters, inputs, place.address, datum)
        other = self._pool.evaluate(inputs, 3 * row.run.steps + 300)
        if other is None or other.run.stopped or _way(other) != self._way:
            return None
        if _layout(other.inputs) != _layout(row.inputs) and not may_grow:
            return None
        is_as_good = other.grade <= row.grade and len(other.broken) <= len(row.broken)
        is_as_good &= may_grow or _vagueness(other.outcome) <= _vagueness(row.outcome)
        return other if is_as_good and self._keeps(other) else None

    def _as_many_as_work(self, groups: Sequence[_Changes]) -> list[tuple[Place, Datum]]:
        """Make each group's changes at once, or else those of each half. Gives those that fail."""
        waiting, failed = [each for each in groups if each], list[tuple[Place, Datum]]()
        self._runs_left = _MOST_RUNS + len(waiting)
        while waiting and self._runs_left > 0 and not self._subject.overdue:
            group = waiting.pop(0)
            if other := self._evaluate(group):
                self.row = other
            elif len(group) > 1:
                waiting += [group[: len(group) // 2], group[len(group) // 2 :]]
            else:
                failed += group
        return failed

    def _parts(self, found: Sequence[object]) -> list[Place]:
        parts = [each for each in found if isinstance(each, Part)]
        return places_of(self._parameters, self.row.inputs, parts)

    def _grow(self, used: Sequence[object]) -> None:
        """A second item may bring stubs of its own, which moves the places of later ones."""
        done: set[tuple[int, ...]] = set()
        while self._runs_left > _MOST_RUNS // 2:
            growing = (
                (it, with_two_items(it)) for it in self._parts(used) if it.address not in done
            )
            place, datum = next(((it, new) for it, new in growing if new), (None, None))
            if place is None or datum is None:
                return
            done.add(place.address)
            self.row = self._evaluate([(place, datum)], may_grow=True) or self.row

    def _fill(self, deciding: Sequence[object]) -> None:
        palette = Palette(self._parameters, self.row.inputs)
        tested = {each.address for each in self._parts(deciding)}
        changes = palette.improvements(palette.places)
        free = [each for each in changes if each[0].address not in tested]
        failed = self._as_many_as_work([[it for it in changes if it not in free], free])
        # Numbers may have to stay as far apart as they are, and other values equal.
        numbers = [(place, new) for place, new in failed if new.type.kind == "int"]
        if len(numbers) > 1:
            distance = numbers[0][1].value - numbers[0][0].datum.value
            moved = [(it, scalar(it.datum.type, it.datum.value + distance)) for it, _ in numbers]
            if other := self._evaluate([(place, new) for place, new in moved if new]):
                self.row, failed = other, [each for each in failed if each not in numbers]
        twins: dict[Datum, list[tuple[Place, Datum]]] = {}
        for place, datum in failed:
            group = twins.setdefault(place.datum, [])
            group.append((place, group[0][1] if group else datum))
        for group in twins.values():
            if len(group) > 1 and (other := self._evaluate(group)):
                self.row = other

    def _to_boundaries(self, deciding: Sequence[object]) -> None:
        """Each number moves up to what it was first compared with, as far as the route allows.

        Zero and one are left to the mutants: they hide more mistakes than they show.
        """
        self._runs_left = _MOST_RUNS
        steps = self.row.route.steps
        if not any(leaf.operator for step in steps for leaf in conditions(step.decision.logic)):
            return
        waiting = [
            it for it in self._parts(deciding) if it.datum.type.kind == "int" or it.datum.factory
        ]
        for seen, wanted in self.row.run.hints:
            for place in [*waiting] if not isinstance(wanted, str) else ():
                if not (nearest := [*filter(None, direct_changes(place.datum, seen, wanted))]):
                    continue
                waiting.remove(place)
                for datum in nearest if place.datum not in nearest else ():
                    if self._runs_left <= 0 or datum.value in (-1, 0, 1):
                        break
                    other = self._evaluate([(place, datum)])
                    if other and _boundaries(other) >= _boundaries(self.row):
                        self.row = other
                        break

    def run(self) -> None:
        tracer = influences.trace(self._subject, self._pool, self.row, ())
        deciding = [each for found in tracer.of_decisions.values() for each in found]
        self._grow(tracer.log)
        self._fill(deciding)
        self._to_boundaries(deciding)


def _layout(inputs: Inputs) -> list[object]:
    return [given for given, _ in inputs.given]


def polished(subject: Subject, pool: Pool, row: Row, keeps: Callable[[Row], bool]) -> Row:
    if row.run.stopped or row.run.outcome is None:
        return row
    polisher = _Polisher(subject, pool, row, keeps)
    polisher.run()
    if polisher.row is row:
        return row
    better = pool.regraded(polisher.row)
    return better if better.grade <= row.grade else row
