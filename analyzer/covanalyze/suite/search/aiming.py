"""Changing just the parts of a row on which a decision that is still wanted depends."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence, Set
from functools import partial
from itertools import chain, islice

from covanalyze.ir.nodes import Decision
from covanalyze.suite.places import places_of, put, scalar
from covanalyze.suite.pool import MOST_STEPS, Pool
from covanalyze.suite.repairing import replaced
from covanalyze.suite.search.hints import direct_changes, indirect_changes
from covanalyze.suite.search.neighbours import Neighbour, variants
from covanalyze.suite.subject import Subject
from covanalyze.symbolic.machine import Limits
from covanalyze.symbolic.modes import concrete
from covanalyze.symbolic.modes.dependence import Hint, Influence, Part, Tracer
from covanalyze.symbolic.modes.loading import RowSupplier
from covanalyze.symbolic.refinement import Replacement

# In steps of the evaluator, for one function.
_BUDGET = 200_000
# For one decision: how many rows a change is tried on in vain, and how many changes in all.
_CHANCES = 2
_MOST_IN_VAIN = 90
_MOST_PER_RUN = 45
# Texts that parsers accept.
_TEXTS = ("1", "true")

# A decision, or the line on which a run went wrong.
_Target = Decision | int


def _went_wrong_at(run: concrete.Run) -> int | None:
    outcome = run.outcome
    if outcome is None or run.stopped:
        return outcome.cause.line if outcome and outcome.cause else None
    origin = run.trace.exits[0].origin
    return origin.line if origin and (origin.implicit or origin.in_callee) else None


class Aimer:
    def __init__(self, subject: Subject, pool: Pool) -> None:
        self._subject = subject
        self._pool = pool
        self._parameters = subject.function.parameters
        self._budget = _BUDGET * subject.scale
        self._traces: dict[int, Tracer] = {}
        # By the index of a run among the novel ones.
        self._changes: dict[tuple[int, _Target], Iterator[Neighbour]] = {}
        self._in_vain: Counter[Hashable] = Counter()

    def run(self, wanted: Callable[[], Set[Decision | None]]) -> None:
        """Until nothing is wanted, or every change has been tried. The latest run comes first."""
        pool = self._pool
        while self._budget > 0 and not self._subject.late and (decisions := wanted()):
            if (found := next(self._untried(decisions), None)) is None:
                return
            run, target, neighbour = found
            if (inputs := neighbour.make()) is None:
                continue
            steps = pool.steps
            if pool.offer(inputs, max(MOST_STEPS // 10, 4 * run.steps), guess=True):
                self._in_vain[target] -= min(self._in_vain[target], _CHANCES)
            else:
                self._in_vain.update([target, (target, neighbour.change)])
            self._budget -= pool.steps - steps

    def _untried(
        self, wanted: Set[Decision | None]
    ) -> Iterator[tuple[concrete.Run, _Target, Neighbour]]:
        for index, run in reversed(list(enumerate(self._pool.novel))):
            met = dict.fromkeys(each.decision for each in reversed(run.trace.evaluations))
            line = _went_wrong_at(run)
            targets: list[_Target] = [] if line is None else [line]
            for target in (*targets, *(each for each in met if each in wanted)):
                if self._in_vain[target] >= _MOST_IN_VAIN:
                    continue
                if (index, target) not in self._changes:
                    self._changes[index, target] = islice(
                        self._neighbours(index, target), _MOST_PER_RUN
                    )
                for each in self._changes[index, target]:
                    if self._in_vain[target, each.change] < _CHANCES:
                        yield run, target, each

    def _trace(self, index: int) -> Tracer:
        if index not in self._traces:
            subject, run = self._subject, self._pool.novel[index]
            supplier = RowSupplier(
                dict(run.inputs.given), subject.options.stubs, self._pool.lessons
            )
            names = [each.name for each in self._parameters]
            limits = Limits(2 * run.steps + 200, callee=subject.callee)
            tracer = Tracer(subject.language, limits, supplier, names)
            concrete.run_on(tracer, subject.function, run.inputs, subject.preconditions, supplier)
            self._traces[index] = tracer
            self._budget -= run.steps
        return self._traces[index]

    def _neighbours(self, index: int, target: _Target) -> Iterator[Neighbour]:
        """What the run saw tested, what it compared, and then each part, the latest first."""
        tracer, inputs = self._trace(index), self._pool.novel[index].inputs
        found = tracer.of_ending if isinstance(target, int) else tracer.of_decisions.get(target, [])
        influences: Sequence[Influence] = found[::-1]
        for each in influences:
            if isinstance(each, Replacement):
                key = each.source.path, each.wanted
                yield Neighbour(key, partial(replaced, self._parameters, inputs, each))
        chosen = places_of(
            self._parameters, inputs, [each for each in influences if isinstance(each, Part)]
        )
        hints = [each for each in influences if isinstance(each, Hint)]
        direct, indirect = (
            [(place, it) for hint in hints for place in chosen for it in way(place.datum, *hint)]
            for way in (direct_changes, indirect_changes)
        )
        plain = ((place, each) for place in chosen for each in variants(place))
        texts = (
            (it, scalar(it.datum.type, text))
            for text in _TEXTS
            for it in chosen
            if it.datum.type.kind == "str"
        )
        roots = [*(it.name for it in self._parameters), *(given.name for given, _ in inputs.given)]
        seen: set[Hashable] = set()
        for place, datum in chain(direct[: _MOST_PER_RUN // 3], plain, texts, indirect):
            change = roots[place.address[0]], place.address[1:], datum
            if datum is not None and datum != place.datum and change not in seen:
                seen.add(change)
                yield Neighbour(
                    change, partial(put, self._parameters, inputs, place.address, datum)
                )
