"""Searching by guesses, steered by the runs that went somewhere new."""

import random
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import islice, zip_longest

from covanalyze.ir.data import Datum, Given, Inputs
from covanalyze.suite.pool import Pool
from covanalyze.suite.search.guessing import Guesser
from covanalyze.suite.search.neighbours import Neighbour, neighbours
from covanalyze.suite.search.vocabulary import Vocabulary
from covanalyze.suite.subject import Subject
from covanalyze.symbolic.modes.concrete import Run
from covanalyze.symbolic.modes.simplest import NoValue

# A guess that runs much longer than the rows found so far is most likely endless.
_LEAST_STEPS = 2_500
# A long run uses up the patience of several.
_STEPS_PER_GUESS = 250
_HINTS_PER_RUN = 60
_FACTORY_CHANCES = 3
# A walk puts off a change that has done nothing for this many rows.
_CHANCES = 3
# In steps of the evaluator, for all the guessing at one function.
_BUDGET = 160_000
# For a function with stubs: without progress, and for each round even so.
_IDLE_PER_DECISION, _MOST_IDLE = 3_000, 12_000
_LEAST_ROUND = 600


class Fuzzer:
    def __init__(self, subject: Subject, pool: Pool) -> None:
        self._subject = subject
        self._pool = pool
        self._random = random.Random(1)
        function, vocabulary = subject.function, Vocabulary()
        vocabulary.read(function)
        for datum in (datum for arguments in function.examples for datum in arguments):
            vocabulary.add(datum.value)
        self.guesser = Guesser(function.parameters, vocabulary)
        self._budget = _BUDGET * subject.scale
        # Givens that no run asks for, which a guess may take on.
        self.extra_givens: Sequence[tuple[Given, Datum]] = ()
        self._followed = self._walked = 0
        self._walks: list[tuple[Run, Iterator[Neighbour]]] = []
        self._put_off: deque[tuple[Run, Neighbour]] = deque()
        # How often each change has led nowhere new, for rows with each obstacle.
        self._in_vain: Counter[Hashable] = Counter()
        # For each obstacle, the changes that have got a row past it.
        self._remedies: defaultdict[str | None, set[Hashable]] = defaultdict(set)
        self._walking_budget = _BUDGET * subject.scale
        self._hinted: list[Iterator[Inputs]] = []

    def _watch(self) -> Callable[[], bool]:
        """Tells when a round of searching should end for want of time or of progress.

        With stubs there is no end of things to vary, and what helps is nearly always found early.
        """
        pool, start, scale = self._pool, self._pool.steps, self._subject.scale
        is_open, decisions = pool.is_open_world, len(self._subject.outline.conditions)
        most_idle = min(_IDLE_PER_DECISION * max(decisions, 1), _MOST_IDLE) * scale

        def is_stalled() -> bool:
            has_tried = pool.steps - start > _LEAST_ROUND * scale
            return self._subject.late or (is_open and has_tried and pool.idle_steps > most_idle)

        return is_stalled

    def run(self, patience: int, done: Callable[[], bool]) -> None:
        """Guess until `done`, or until `patience` guesses in a row have found nothing new."""
        pool, idle = self._pool, 0
        limit = max(_LEAST_STEPS, 4 * min((run.steps for run in pool.novel), default=0))
        is_stalled = self._watch()
        while idle < patience and self._budget > 0 and not is_stalled():
            steps, rows = pool.steps, len(pool.rows)
            try:
                novel = pool.offer(self.guess(), limit, guess=True)
            except NoValue:
                novel = False
            self._budget -= pool.steps - steps
            idle = 0 if novel else idle + 1 + (pool.steps - steps) // _STEPS_PER_GUESS
            if len(pool.rows) > rows and done():
                return

    def walk(self, is_promising: Callable[[Run], bool], done: Callable[[], bool]) -> None:
        """Try the neighbours of each run that went somewhere new, the latest run first.

        A run is left as soon as it is no longer promising: nothing is wanted near its route.
        """
        pool, parameters = self._pool, self._subject.function.parameters
        is_stalled = self._watch()
        while self._walking_budget > 0 and not is_stalled():
            for run in pool.novel[self._walked :]:
                changes = _interleaved(neighbours(parameters, run), self._near(run))
                self._walks.append((run, self._remedies_first(run, changes)))
            self._walked = len(pool.novel)
            if (found := self._next(is_promising)) is None:
                return
            run, neighbour = found
            if (inputs := neighbour.make()) is None:
                continue
            steps, rows = pool.steps, len(pool.rows)
            is_novel = pool.offer(inputs, max(_LEAST_STEPS, 4 * run.steps), guess=True)
            self._in_vain[neighbour.change, _obstacle(run)] += -1 if is_novel else 1
            if is_novel and _obstacle(run) not in (None, _obstacle(pool.novel[-1])):
                self._remedies[_obstacle(run)].add(neighbour.change)
            self._walking_budget -= pool.steps - steps
            if len(pool.rows) > rows and done():
                return

    def _remedies_first(self, run: Run, changes: Iterator[Neighbour]) -> Iterator[Neighbour]:
        known = self._remedies.get(_obstacle(run))
        yield from sorted(changes, key=lambda it: it.change not in known) if known else changes

    def _next(self, is_promising: Callable[[Run], bool]) -> tuple[Run, Neighbour] | None:
        while self._walks:
            run, rest = self._walks[-1]
            for neighbour in rest if is_promising(run) else ():
                if self._in_vain[neighbour.change, _obstacle(run)] < _CHANCES:
                    return run, neighbour
                self._put_off.append((run, neighbour))
            self._walks.pop()
        while self._put_off:
            if is_promising((found := self._put_off.popleft())[0]):
                return found
        return None

    def _near(self, run: Run) -> Iterator[Neighbour]:
        """The run's inputs, with the values that it compared them with."""
        before = {*run.inputs.arguments, *run.inputs.given}
        for inputs in islice(self.guesser.hinted(run.inputs, run.hints), _HINTS_PER_RUN):
            change = frozenset({*inputs.arguments, *inputs.given} - before)
            yield Neighbour(change, inputs._replace)

    def guess(self) -> Inputs:
        """May raise `NoValue`."""
        novel, rng = self._pool.novel, self._random
        for run in novel[self._followed :]:
            for function in run.called:
                self.guesser.vocabulary.read(function)
            self._hinted.append(islice(self.guesser.hinted(run.inputs, run.hints), _HINTS_PER_RUN))
        self._followed = len(novel)
        self.guesser.shunned = self._pool.failing_factories(_FACTORY_CHANCES)
        while self._hinted and rng.random() < 0.6:
            if (inputs := next(self._hinted[-1], None)) is not None:
                return inputs
            self._hinted.pop()
        if not novel or rng.random() < 0.15:
            return self.guesser.fresh()
        parent = novel[-1 - int(len(novel) * rng.random() ** 2)].inputs
        if self.extra_givens and rng.random() < 0.3:
            parent = parent._replace(given=tuple(dict((*self.extra_givens, *parent.given)).items()))
        if len(parent.arguments) > 1 and rng.random() < 0.1:
            return _crossed(parent, rng.choice(novel).inputs, rng)
        return self.guesser.mutate(parent)


def _obstacle(run: Run) -> str | None:
    return run.outcome.cause.detail if run.outcome and run.outcome.cause else None


def _interleaved(*sources: Iterator[Neighbour]) -> Iterator[Neighbour]:
    return (each for group in zip_longest(*sources) for each in group if each is not None)


def _crossed(a: Inputs, b: Inputs, rng: random.Random) -> Inputs:
    pairs = zip(a.arguments, b.arguments, strict=True)
    arguments: list[Datum] = [rng.choice(pair) for pair in pairs]
    given = {given: datum for given, datum in (*b.given, *a.given) if given.kind != "alias"}
    return Inputs(tuple(arguments), tuple(given.items()))
