"""Which parts of a row flow into each place where a mutant stands."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any

from covanalyze.ir import nodes as ir
from covanalyze.ir.mutants import Fault
from covanalyze.suite.pool import Pool, Row
from covanalyze.suite.subject import Subject
from covanalyze.symbolic.machine import Limits, Machine, Semantics, Supplier
from covanalyze.symbolic.modes import concrete
from covanalyze.symbolic.modes.dependence import Influence, Tracer
from covanalyze.symbolic.modes.loading import RowSupplier
from covanalyze.symbolic.refinement import Lessons
from covanalyze.symbolic.values import Ref, Value

# So many influences before and after a mutant count as near it.
_NEAR = 3


class Influences(Tracer):
    def __init__(
        self,
        language: Semantics,
        limits: Limits,
        supplier: Supplier,
        parameters: Sequence[str],
        watched: Collection[ir.Stmt],
    ) -> None:
        super().__init__(language, limits, supplier, parameters)
        self._watched = watched
        # For each node that ran: the stretches of the log that it wrote.
        self._stretches: dict[ir.Stmt, list[slice]] = {}
        kinds = {type(node) for node in watched}
        self.rules = {**self.rules, **{it: partial(self._watch, self.rules[it]) for it in kinds}}

    def _watch(self, rule: Callable[[Machine, Any], Value], m: Machine, node: ir.Stmt) -> Value:
        if node not in self._watched:
            return rule(m, node)
        start = len(self.log)
        try:
            return rule(m, node)
        finally:
            self._stretches.setdefault(node, []).append(slice(start, len(self.log)))

    def set_field(self, ref: Ref, name: str, value: Value) -> None:
        """Whether a write shows depends on what the field held."""
        if self.started and (source := self.findings.sources.get(ref)):
            self.log += self.origins_of(source, name, value)
        super().set_field(ref, name, value)

    def runs(self, fault: Fault) -> bool:
        return any(node in self._stretches for node in fault.swaps)

    def on(self, fault: Fault) -> list[Influence]:
        """Those on the mutant's own nodes, then on what ran just after them and just before."""
        own = [it for node in fault.swaps for it in self._stretches.get(node, ())[:3]]
        found = [each for stretch in own for each in reversed(self.log[stretch])]
        for stretch in own[:1]:
            after, before = self.log[stretch.stop :], self.log[: stretch.start][::-1]
            found += [*after[:_NEAR], *before[:_NEAR], *after[_NEAR:], *before[_NEAR:]]
        return list(dict.fromkeys(found))


def trace(subject: Subject, pool: Pool, row: Row, faults: Sequence[Fault]) -> Influences:
    supplier = RowSupplier(
        dict(row.inputs.given), subject.options.stubs, Lessons(pool.lessons.types)
    )
    names = [each.name for each in subject.function.parameters]
    watched = {node for fault in faults for node in fault.swaps}
    limits = Limits(2 * row.run.steps + 200, callee=subject.callee)
    tracer = Influences(subject.language, limits, supplier, names, watched)
    concrete.run_on(tracer, subject.function, row.inputs, subject.preconditions, supplier)
    pool.steps += 2 * row.run.steps
    return tracer
