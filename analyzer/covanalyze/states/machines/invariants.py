"""Proofs about a machine with too many configurations to list.

Facts that hold in every configuration seen are guessed for each state, and those that some
transition can break are dropped until none can (the Houdini algorithm). What is left holds after
any number of steps, so a run that contradicts it is infeasible.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

from covanalyze.solver.session import Solver
from covanalyze.states.machines.expressions import (
    Expression,
    Name,
    Operation,
    Symbolic,
    Value,
    evaluate,
    integers,
    names,
    negation,
)
from covanalyze.symbolic import terms

_MOST_CHECKS = 2_000
_MOST_SAMPLES = 40
_MOST_PAIRED = 5


Scope = Mapping[str, Symbolic]
Values = Mapping[str, Value]


@dataclass(frozen=True, eq=False)
class SymbolicTransition:
    """A way from one state to another. Without a `source`, it is a way to begin.

    `apply(variables, suffix)` gives where it can be taken, and the variables after it. Its own
    unknowns are unique to the suffix.
    """

    source: str | None
    target: str
    apply: Callable[[Scope, str], tuple[Symbolic, Scope]]


class Invariants:
    def __init__(
        self,
        variables: Scope,
        samples: Mapping[str, Sequence[Values]],
        changes: Sequence[SymbolicTransition],
        tests: Sequence[Expression],
    ) -> None:
        """`samples` has every state, and begins with the start unless `changes` has the ways to
        begin. `tests` are conditions that matter, from which facts are guessed."""
        self.variables = variables
        self._tests = list(dict.fromkeys(tests))
        self._solver = Solver()
        everywhere = [each for seen in samples.values() for each in seen[:_MOST_SAMPLES]]
        self._facts = {
            state: [*([] if seen else [False]), *self._guess(seen[:_MOST_SAMPLES] or everywhere)]
            for state, seen in samples.items()
        }
        if not self._weaken(changes):
            self._facts = {state: [] for state in samples}

    def at(self, state: str | None) -> Symbolic:
        """What is known of `variables` whenever the machine is in this state."""
        facts = [] if state is None else self._facts[state]
        return terms.all_of(evaluate(fact, self.variables) for fact in facts)

    def refute(self, run: Sequence[SymbolicTransition]) -> bool:
        facts, values = [self.at(run[0].source)], self.variables
        for position, change in enumerate(run):
            enabled, values = change.apply(values, str(position))
            facts.append(enabled)
        return self._solver.check(facts, want="proof").unsat

    def _guess(self, samples: Sequence[Values]) -> list[Expression]:
        guesses = dict.fromkeys(self._candidates(samples))
        return [guess for guess in guesses if all(evaluate(guess, each) for each in samples)]

    def _candidates(self, samples: Sequence[Values]) -> Iterator[Expression]:
        tests = self._tests
        numbers = [name for name, value in samples[0].items() if not isinstance(value, bool)]
        flags = [Name(name) for name in samples[0] if name not in numbers]
        literals = [
            literal
            for atom in [*flags, *tests]
            if names(atom) <= self.variables.keys()
            for literal in (atom, negation(atom))
        ]
        yield from literals
        for flag in flags[:_MOST_PAIRED]:
            for premise in (flag, negation(flag)):
                yield from (Operation("or", (premise, literal)) for literal in literals)
        pairs = combinations(map(Name, numbers[:_MOST_PAIRED]), 2)
        sums = [Operation(operator, pair) for pair in pairs for operator in "+-"]
        measures: list[Expression] = [*map(Name, numbers), *sums]
        for measure in measures:
            seen = [evaluate(measure, sample) for sample in samples]
            near = integers(*(test for test in tests if names(test) & names(measure)))
            for limit in sorted(
                {min(seen), max(seen), 0, *(n + d for n in near for d in (-1, 0, 1))}
            ):
                yield from (Operation(operator, (measure, limit)) for operator in ("<=", ">="))
            period = math.gcd(*(value - seen[0] for value in seen))
            for modulus in sorted({period, 2} - {0, 1}):
                yield Operation("==", (Operation("%", (measure, modulus)), seen[0] % modulus))

    def _weaken(self, changes: Sequence[SymbolicTransition]) -> bool:
        """Whether the facts became inductive within the budget."""
        pending = dict.fromkeys(changes)
        for _ in range(_MOST_CHECKS + len(pending)):
            if not pending:
                break
            change = next(iter(pending))
            if self._drop_broken(change):
                pending |= dict.fromkeys(each for each in changes if each.source == change.target)
            else:
                del pending[change]
        return not pending

    def _drop_broken(self, change: SymbolicTransition) -> bool:
        enabled, after = change.apply(self.variables, "step")
        facts = self._facts[change.target]
        claims = [evaluate(fact, after) for fact in facts]
        broken = terms.not_(terms.all_of(claims))
        answer = self._solver.check([self.at(change.source), enabled, broken])
        if answer.unsat:
            return False
        pairs = zip(facts, claims, strict=True)
        kept = [fact for fact, claim in pairs if answer.sat and answer.model.value(claim)]
        self._facts[change.target] = kept
        return True
