"""Searching by guesses, steered by the runs that went somewhere new."""

import random
from collections.abc import Callable, Iterator, Sequence
from itertools import islice, zip_longest

from covanalyze.ir.data import Datum, Given, Inputs
from covanalyze.suite.pool import Pool
from covanalyze.suite.search.guessing import Guesser
from covanalyze.suite.search.neighbours import neighbours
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
# In steps of the evaluator, for all the guessing at one function.
_BUDGET = 160_000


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
        self._walks: list[tuple[Run, Iterator[Inputs]]] = []
        self._walking_budget = _BUDGET * subject.scale
        self._hinted: list[Iterator[Inputs]] = []

    def run(self, patience: int, done: Callable[[], bool]) -> None:
        """Guess until `done`, or until `patience` guesses in a row have found nothing new."""
        pool, idle = self._pool, 0
        limit = max(_LEAST_STEPS, 4 * min((run.steps for run in pool.novel), default=0))
        while idle < patience and self._budget > 0 and not self._subject.late:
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
        while self._walking_budget > 0 and not self._subject.late:
            for run in pool.novel[self._walked :]:
                hinted = islice(self.guesser.hinted(run.inputs, run.hints), _HINTS_PER_RUN)
                self._walks.append((run, _interleaved(neighbours(parameters, run), hinted)))
            self._walked = len(pool.novel)
            if not self._walks:
                return
            run, rest = self._walks[-1]
            inputs = next(rest, None) if is_promising(run) else None
            if inputs is None:
                self._walks.pop()
                continue
            steps, rows = pool.steps, len(pool.rows)
            pool.offer(inputs, max(_LEAST_STEPS, 4 * run.steps), guess=True)
            self._walking_budget -= pool.steps - steps
            if len(pool.rows) > rows and done():
                return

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


def _interleaved(*sources: Iterator[Inputs]) -> Iterator[Inputs]:
    return (each for group in zip_longest(*sources) for each in group if each is not None)


def _crossed(a: Inputs, b: Inputs, rng: random.Random) -> Inputs:
    pairs = zip(a.arguments, b.arguments, strict=True)
    arguments: list[Datum] = [rng.choice(pair) for pair in pairs]
    given = {given: datum for given, datum in (*b.given, *a.given) if given.kind != "alias"}
    return Inputs(tuple(arguments), tuple(given.items()))
