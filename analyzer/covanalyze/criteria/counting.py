"""How many paths a body's structure allows, feasible or not."""

from collections import Counter
from collections.abc import Iterable

from covanalyze.criteria.plan import Oracle
from covanalyze.ir import nodes as ir
from covanalyze.ir.walk import conditions, decision_of, parts

# Paths by how they end: at the end of the code, by leaving the function, or by a jump.
_Counts = Counter[tuple[str, str]]
_END = ("end", "")
_LEAVE = ("leave", "")


def _times(counts: _Counts, factor: int) -> _Counts:
    return Counter({ending: count * factor for ending, count in counts.items()})


def _combinations(logic: ir.Logic, skipped_count: bool) -> tuple[int, int]:
    """The combinations of conditions that make it true, and false."""
    if isinstance(logic, ir.Condition):
        return 1, 1
    if isinstance(logic, ir.Not):
        return _combinations(logic.operand, skipped_count)[::-1]
    order = 1 if logic.operator == "and" else -1
    passing, settled = 1, 0
    for operand in logic.operands:
        passes, settles = _combinations(operand, skipped_count)[::order]
        free = 2 ** len(conditions(operand)) if skipped_count else 1
        passing, settled = passing * passes, settled * free + passing * settles
    return (passing, settled) if order > 0 else (settled, passing)


class _Counter:
    def __init__(self, oracle: Oracle, scope: frozenset[ir.Decision]) -> None:
        self._options = oracle.options
        self._scope = scope
        self._rounds: dict[str, int] = {}
        for context in oracle.proof_trace.iterations:
            label, iteration = context[-1]
            self._rounds[label] = max(self._rounds.get(label, 0), iteration + 1)

    def sequence(self, nodes: Iterable[ir.Stmt]) -> _Counts:
        counts = Counter({_END: 1})
        for node in nodes:
            arriving = counts.pop(_END, 0)
            counts += _times(self._node(node), arriving)
        return counts

    def _ways(self, test: ir.Expr | None) -> tuple[int, int]:
        decision = decision_of(test)
        if decision is None or decision.logic is None or self._options.conditions == "ignore":
            return 1, int(test is not None)
        return _combinations(decision.logic, self._options.speculates)

    def _either(self, decision: ir.Decision | None, arms: list[_Counts]) -> _Counts:
        """Outside the scope, a decision's arms are one path."""
        total: _Counts = Counter()
        for arm in arms:
            total = total + arm if decision in self._scope else total | arm
        return total

    def _node(self, node: ir.Stmt) -> _Counts:
        match node:
            case ir.Choose(test, a, b):
                return self._node(ir.If(test, (a,), (b,)))
            case ir.If(test, if_true, if_false):
                decision = decision_of(test)
                weights = self._ways(test) if decision in self._scope else (1, 1)
                sides = map(self.sequence, (if_true, if_false))
                return self._either(decision, [*map(_times, sides, weights)])
            case ir.Decide(decision):
                return Counter({_END: sum(self._ways(node)) if decision in self._scope else 1})
            case ir.Jump(kind, label):
                return Counter({(kind, label): 1})
            case ir.Loop():
                return self._loop(node)
            case ir.Switch():
                last = len(node.arms) if node.falls_through else 0
                runs = [node.arms[arm : max(last, arm + 1)] for _, arm in node.cases]
                runs += [()] * (len(node.decision.labels) - len(node.cases))
                return self._either(node.decision, [self.sequence(sum(run, ())) for run in runs])
            case ir.Try():
                bodies = [node.orelse, *(handler.body for handler in node.handlers)]
                arms = [self.sequence((*node.body, *body, *node.cleanup)) for body in bodies]
                return self._either(node.decision, arms)
        counts = self.sequence(inner for inner, _ in parts(node))
        if isinstance(node, ir.Labelled):
            counts[_END] += counts.pop(("break", node.label), 0)
        elif isinstance(node, ir.Return | ir.Throw):
            counts[_LEAVE] += counts.pop(_END, 0)
        return counts

    def _loop(self, node: ir.Loop) -> _Counts:
        decision = decision_of(node.test)
        stays, leaves = self._ways(node.test) if decision in self._scope else (1, 1)
        body, after = self.sequence(node.body + node.step), self.sequence(node.orelse)
        again = body.pop(_END, 0) + body.pop(("continue", node.label), 0)
        body[_END] = body.pop(("break", node.label), 0)
        rounds = self._rounds.get(node.label, self._options.loop_bound)
        counts = _times(after, leaves)
        for _ in range(rounds):
            staying = _times(body + _times(counts, again), stays)
            fixed = rounds > self._options.loop_bound
            counts = staying if fixed else self._either(decision, [staying, _times(after, leaves)])
        return counts


def count_paths(oracle: Oracle, scope: frozenset[ir.Decision]) -> int:
    return _Counter(oracle, scope).sequence(oracle.body).total()
