"""How few rows could do: lower bounds, and the formula for "k rows suffice"."""

from collections.abc import Callable, Sequence
from itertools import groupby, product

from covanalyze.criteria.goals import Goal
from covanalyze.criteria.independence import Pair, fewest_evaluations
from covanalyze.suite.search.exclusion import Literals, at_least_two
from covanalyze.suite.search.pairs import copied, vectors
from covanalyze.suite.search.strategy import Search
from covanalyze.symbolic import terms
from covanalyze.symbolic.nodes import BoolTerm, bottom_up
from covanalyze.symbolic.rewrite import renamed
from covanalyze.symbolic.trace import Trace

# In term nodes. A larger formula would not be solved in time.
_LARGEST = 12_000
_RETRIES = 4
_FEW = 40


def by_pairs(search: Search, pairs: Sequence[Pair]) -> int:
    """A decision that runs at most once in a row needs a row for each evaluation."""
    trace, least = search.proof_trace, 0
    for decision, group in groupby(pairs, lambda pair: pair.decision):
        evaluations = trace.by_decision.get(decision, ())
        if trace.gap is None and len(evaluations) == 1 and evaluations[0].summary is None:
            least = max(least, fewest_evaluations(list(group)))
    return least


def by_exclusion(search: Search, goals: Sequence[Goal], hoped: int) -> int:
    """Goals of which no run meets two need a row each. The likeliest such goals are those of one
    decision, and those that the fewest rows meet. No more than `hoped` are looked for."""
    groups: dict[object, list[Goal]] = {}
    for goal in goals:
        groups.setdefault(goal.describe().decision or goal, []).append(goal)
    position = {goal: at for at, goal in enumerate(goals)}
    least = _apart(search, max(groups.values(), key=len), position) if goals else 0
    return least if least >= hoped else max(least, _apart(search, goals, position))


def _apart(search: Search, goals: Sequence[Goal], position: dict[Goal, int]) -> int:
    pool, trace = search.pool, search.proof_trace
    candidates = sorted(goals, key=lambda goal: pool.meeting(goal).bit_count())
    for _ in range(_RETRIES if trace.gap is None else 0):
        apart, taken = [], 0
        for goal in candidates:
            if not pool.meeting(goal) & taken:
                apart.append(goal)
                taken |= pool.meeting(goal)
        apart.sort(key=position.__getitem__)
        options = [goal.joint_term(trace) for goal in apart]
        if len(options) <= _FEW and _plainly_apart(options):
            return len(apart)
        answer = search.prover.check([at_least_two(options)], 0.9)
        if answer.unsat:
            return len(apart)
        if answer.guess is None:
            break
        both = [goal for goal, term in zip(apart, options, strict=True) if answer.guess.value(term)]
        candidates = [goal for goal in candidates if goal not in both[1:]]
    return 1


def _plainly_apart(options: Sequence[BoolTerm]) -> bool:
    facts = [Literals(term) for term in options]
    return all(not a.denied.isdisjoint(b.held) for at, a in enumerate(facts) for b in facts[:at])


def suffixes(rows: int) -> list[str]:
    return [f"#{index}" for index in range(rows)]


def enough(
    rows: int,
    trace: Trace,
    wanted: Sequence[BoolTerm],
    pairs: Sequence[Pair],
    allowed: Callable[[Pair], BoolTerm],
    each: BoolTerm = True,
) -> list[BoolTerm] | None:
    """Terms that hold where this many runs, all satisfying `each`, meet all that is wanted.

    `allowed` is what a run must satisfy to take part in a pair. None if the formula is too large.
    """
    evaluations = {pair: vectors(trace, pair) for pair in pairs}
    roots = [*wanted, each, *(v.reached for found in evaluations.values() for v in found)]
    size = rows * sum(1 for _ in bottom_up(roots))
    size += sum((rows * len(found)) ** 2 * pair.size for pair, found in evaluations.items())
    if size > _LARGEST:
        return None
    copies = [renamed(suffix) for suffix in suffixes(rows)]
    formula = [rename(each) for rename in copies]
    formula += [terms.any_of(rename(term) for rename in copies) for term in wanted]
    for pair, found in evaluations.items():
        limited = [v._replace(reached=terms.and_(v.reached, allowed(pair))) for v in found]
        runs = [copied(vector, rename) for rename in copies for vector in limited]
        first, second = ([(v, pair.half(v, value)) for v in runs] for value in (True, False))
        formula.append(
            terms.any_of(
                terms.all_of([x, y, pair.agree(a, b)])
                for (a, x), (b, y) in product(first, second)
                if a is not b
            )
        )
    return formula
