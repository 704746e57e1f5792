"""Settling MC/DC pairs, each of which takes two evaluations."""

from collections.abc import Sequence

from covanalyze.criteria.branch import Takes
from covanalyze.criteria.goals import Status
from covanalyze.criteria.independence import Pair, Vector
from covanalyze.criteria.route import Route, Step
from covanalyze.suite.search.strategy import Search
from covanalyze.symbolic import terms
from covanalyze.symbolic.nodes import BoolTerm
from covanalyze.symbolic.rewrite import Rewriter, renamed
from covanalyze.symbolic.trace import Trace

_SUFFIXES = ("#0", "#1")


def copied(vector: Vector, rename: Rewriter) -> Vector:
    true, false = ([rename(term) for term in side] for side in (vector.true, vector.false))
    return Vector(rename(vector.reached), rename(vector.result), true, false)


def vectors(trace: Trace, pair: Pair) -> list[Vector]:
    return [Vector.of(each) for each in trace.by_decision.get(pair.decision, ())]


def _any_evaluation(trace: Trace, pair: Pair) -> Vector:
    """One of the decision's evaluations, chosen by a new variable."""
    found = vectors(trace, pair)
    choice = terms.int_var("evaluation", 0, max(len(found) - 1, 0))

    def chosen(options: Sequence[BoolTerm]) -> BoolTerm:
        return terms.any_of(terms.and_(terms.eq(choice, at), one) for at, one in enumerate(options))

    true = [chosen([vector.true[index] for vector in found]) for index in range(pair.size)]
    false = [chosen([vector.false[index] for vector in found]) for index in range(pair.size)]
    reached, result = ([vector[part] for vector in found] for part in (0, 1))
    return Vector(chosen(reached), chosen(result), true, false)  # type: ignore[arg-type]


def _two_runs(trace: Trace, pair: Pair, each: BoolTerm = True) -> BoolTerm:
    """Two runs hold a pair. Two evaluations in one run are also those of two equal runs."""
    vector = _any_evaluation(trace, pair)
    vector = vector._replace(reached=terms.and_(vector.reached, each))
    a, b = (copied(vector, renamed(suffix)) for suffix in _SUFFIXES)
    return terms.all_of([pair.half(a, True), pair.half(b, False), pair.agree(a, b)])


def evaluations(pair: Pair, routes: Sequence[Route]) -> list[Step]:
    seen = dict.fromkeys(way for route in routes for way in route.seen.get(pair.decision, ()))
    return [Step(pair.decision, outcome, marks) for outcome, marks in seen if outcome is not None]


class Pairs:
    def __init__(self, search: Search) -> None:
        self._search = search
        self._refuted: dict[Pair, bool] = {}

    def found(self, pair: Pair, others: Sequence[Route] = ()) -> list[tuple[Takes, Takes]]:
        """The pairs in the pool, and in these other routes."""
        steps = evaluations(pair, [*others, *(row.route for row in self._search.pool.rows)])
        return [(Takes(a), Takes(b)) for a, b in pair.among(steps)]

    def status(self, pair: Pair) -> Status:
        if self.found(pair, self._search.existing):
            return "covered"
        if pair not in self._refuted:
            self._refuted[pair] = self._settle(pair)
            return self.status(pair)
        return "infeasible" if self._refuted[pair] else "unknown"

    def _settle(self, pair: Pair) -> bool:
        search = self._search
        if search.prover.check([_two_runs(search.proof_trace, pair)]).unsat:
            return True
        for finder in search.finders if search.pool.rows else ():
            pleasant = terms.and_(finder.ends_well, finder.modest)
            for each in pleasant, finder.finished:
                if self.found(pair) or search.late:
                    return False
                if model := finder.check([_two_runs(finder.trace, pair, each)]).guess:
                    finder.offer_copies(model, _SUFFIXES)
        if search.pool.rows and not self.found(pair):
            search.fuzzer.run(150, lambda: bool(self.found(pair)))
        return False
