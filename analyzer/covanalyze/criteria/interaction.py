"""Which decisions can affect one another."""

from covanalyze.criteria.plan import Oracle
from covanalyze.ir.nodes import Decision
from covanalyze.ir.walk import Arm
from covanalyze.symbolic.nodes import Node, variables


def groups(oracle: Oracle, scope: frozenset[Decision]) -> list[frozenset[Decision]]:
    """Decisions are in one group if one encloses the other, or if an input that bears on reaching
    or deciding one bears on the other. What is not modelled may link any of them."""
    trace = oracle.search_trace
    ordered = [decision for decision in oracle.outline.decisions if decision in scope]
    found: list[set[Node | Decision]] = []
    for decision in ordered:
        roots = [
            term
            for each in trace.by_decision.get(decision, ())
            for term in (each.reached, *each.outcomes, *(one.value for one in each.readings))
        ]
        if not roots or trace.causes_in(roots):
            return [scope]
        group: set[Node | Decision] = {decision, *variables(roots)}
        if isinstance(arm := oracle.outline.enclosing[decision], Arm):
            group.add(arm.decision)
        linked = [other for other in found if not other.isdisjoint(group)]
        found = [other for other in found if other.isdisjoint(group)] + [group.union(*linked)]
    members = [[decision for decision in ordered if decision in group] for group in found]
    members.sort(key=lambda group: group[0].span.start)
    return [frozenset(group) for group in members] or [scope]
