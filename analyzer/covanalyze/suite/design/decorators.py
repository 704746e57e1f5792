"""Testing a decorated function through its decorators, wherever that loses nothing."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from covanalyze.criteria.goals import Description, Goal, Way
from covanalyze.criteria.options import Options
from covanalyze.criteria.plan import Plan
from covanalyze.criteria.route import Route
from covanalyze.ir.nodes import Statement
from covanalyze.ir.program import Function
from covanalyze.suite.design.designs import Design
from covanalyze.suite.results import FunctionReport, Table
from covanalyze.suite.search.strategy import Search
from covanalyze.symbolic import terms
from covanalyze.symbolic.trace import Trace

# The share of the time that the attempt through the decorators gets.
_SHARE = 0.25


@dataclass(frozen=True)
class TurnedAway(Goal):
    """The decorators answer or refuse a call. The body, which starts with `first`, never runs."""

    first: Statement

    def met(self, route: Route) -> bool:
        return route.whole and not route.crashed and not route.statements

    def ways(self, trace: Trace) -> list[Way]:
        entered = terms.any_of(visit.reached for visit in trace.visits.get(self.first, ()))
        return [Way(terms.not_(entered))]

    def describe(self) -> Description:
        return Description("statement", "a decorator turns the call away", self.first.span.line)


def with_refusal(search: Search, plan: Plan) -> Plan:
    """A decorator's own goals are met with a mock. One more row shows that it guards this one."""
    if not (search.subject.function.decorated and search.outline.statements):
        return plan
    goal = TurnedAway(search.outline.statements[0])
    return replace(plan, also=[*plan.also, goal]) if search.status(goal) == "covered" else plan


def _worth(table: Table, refusals: bool = False) -> tuple[int, int]:
    """How many statements and goals it tests. Crashes do not count, nor usually `refusals`."""
    sound = [case for case in table.cases if case.checked and not case.expected.implicit]
    numbers = {case.id for case in sound if case.statements or refusals}
    covered = (goal for goal in table.goals if goal.status == "covered")
    met = sum(not numbers.isdisjoint(goal.cases) for goal in covered)
    return len({at for case in sound for at in case.statements}), met


def _is_complete(report: FunctionReport) -> bool:
    for table in report.tables:
        dead = sum(goal.kind == "statement" for goal in table.dead)
        possible = sum(goal.status != "infeasible" for goal in table.goals)
        statements, goals = _worth(table, refusals=True)
        if statements < len(report.statements) - dead or goals < possible:
            return False
    return True


def best_design(
    design: Callable[[Function, Options], Design], function: Function, options: Options
) -> Design:
    if (decorated := function.through_decorators) is None:
        return design(function, options)
    through = design(decorated, replace(options, timeout=_SHARE * options.timeout))
    if _is_complete(through.report):
        return through
    bare = design(function, replace(options, timeout=(1 - _SHARE) * options.timeout))
    pairs = zip(map(_worth, through.report.tables), map(_worth, bare.report.tables), strict=True)
    return through if all(any(a) and a[0] >= b[0] and a[1] >= b[1] for a, b in pairs) else bare
