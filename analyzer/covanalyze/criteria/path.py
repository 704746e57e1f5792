"""Path coverage: every combination across decisions, with loops bounded.

The paths form a tree, which is walked from its root. A row that takes a beginning shows which
decision comes next; each way to go on from there is then found, proved impossible or left open.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from covanalyze.criteria import mcc
from covanalyze.criteria.branch import Takes, outcomes
from covanalyze.criteria.condition import values
from covanalyze.criteria.counting import count_paths
from covanalyze.criteria.goals import Claim, Description, Goal, Way
from covanalyze.criteria.interaction import groups
from covanalyze.criteria.logic import claims, matches, step_label
from covanalyze.criteria.plan import Oracle, Plan
from covanalyze.criteria.route import Route, Step
from covanalyze.criteria.statement import statements
from covanalyze.ir.nodes import Decide, Decision, Switch
from covanalyze.ir.walk import outcome_count, walk
from covanalyze.symbolic import terms
from covanalyze.symbolic.control.calls import is_nested
from covanalyze.symbolic.nodes import BoolTerm
from covanalyze.symbolic.trace import Context, Evaluation, Trace

Place = tuple[Decision, Context]

# The walk also ends once it has listed this many goals for each path allowed.
_GOALS_PER_PATH = 4
_LONGEST_LABEL = 60


@dataclass(frozen=True)
class Path(Goal):
    """The goal that a route's steps at the decisions in `scope` begin with `steps`.

    The last step may leave some conditions free. With `whole`, the route has no further step. With
    `onward`, it has one, at a decision and iteration that is not among those listed.
    """

    steps: tuple[Step, ...]
    scope: frozenset[Decision]
    marks: bool
    line: int
    whole: bool = False
    onward: frozenset[Place] | None = None

    @cached_property
    def _hash(self) -> int:
        return hash((self.steps, self.whole, self.onward))

    def __hash__(self) -> int:
        return self._hash

    def then(self, step: Step) -> "Path":
        return Path((*self.steps, step), self.scope, self.marks, step.decision.span.line)

    def next_in(self, route: Route) -> Place | None:
        rest = route.through(self.scope, self.marks)[len(self.steps) : len(self.steps) + 1]
        return (rest[0].decision, rest[0].context) if rest else None

    def met(self, route: Route) -> bool:
        taken, size = route.through(self.scope, self.marks), len(self.steps)
        if len(taken) < size:
            return False
        if size:
            last, wanted = taken[size - 1], self.steps[-1]
            placed = last.decision is wanted.decision and last.context == wanted.context
            if not (placed and matches(wanted, last.outcome, last.marks)):
                return False
            if taken[: size - 1] != self.steps[:-1]:
                return False
        if self.onward is not None:
            return len(taken) > size and self.next_in(route) not in self.onward
        return not self.whole or (route.whole and len(taken) == size)

    def ways(self, trace: Trace) -> list[Way]:
        if any(is_nested(each.context) and each.summary is None for each in trace.evaluations):
            return [Way(self._in_sequence(trace))]
        found = [trace.positions.get((step.decision, step.context)) for step in self.steps]
        taken = {at: step for at, step in zip(found, self.steps, strict=True) if at is not None}
        made: list[Claim] = []
        for at, step in taken.items():
            made += claims(trace.evaluations[at], step)
        guard = terms.all_of(trace.evaluations[at].reached for at in taken)
        if None in found and is_nested(self.steps[-1].context):
            # A proof's arbitrary call of the closure stands for this one too.
            calls = Takes(self.steps[-1]).ways(trace)
            return [Way(guard, (*made, *it.claims), it.summary, False, (it.guard,)) for it in calls]
        if None in found:  # past what the trace unrolls
            return [Way(guard, tuple(made), exact=False)]
        end = max(taken, default=-1) + 1
        if self.onward is not None:
            guard = terms.and_(guard, self._goes_on(trace, end))
        others = [
            each.reached
            for at, each in enumerate(trace.evaluations[: None if self.whole else end])
            if at not in taken and each.decision in self.scope
        ]
        alone = terms.not_(terms.any_of(others))
        if any(step.decision.kind == "try" for step in self.steps):  # it may have cut some short
            guard = terms.and_(guard, alone)
        return [Way(guard, tuple(made), exact=alone)]

    def _in_sequence(self, trace: Trace) -> BoolTerm:
        """For a search that has called closures. Which call is the first or second to reach a
        decision depends on the inputs, so steps are matched by their order alone."""
        # For each number of steps: where the evaluations so far were just those steps.
        matched: list[BoolTerm] = [True, *(False for _ in self.steps)]
        goes_on: BoolTerm = False
        for each in (each for each in trace.evaluations if each.decision in self.scope):
            if not any(_is_at(each, *place) for place in self.onward or ()):
                goes_on = terms.or_(goes_on, terms.and_(matched[-1], each.reached))
            before, matched = matched, [terms.and_(it, terms.not_(each.reached)) for it in matched]
            for at, step in enumerate(self.steps):
                if before[at] is not False and _is_at(each, step.decision, step.context):
                    taken = Way(terms.and_(before[at], each.reached), claims(each, step))
                    matched[at + 1] = terms.or_(matched[at + 1], taken.term)
        if self.onward is not None:
            return goes_on
        return matched[-1] if self.whole else terms.or_(matched[-1], goes_on)

    def _goes_on(self, trace: Trace, start: int) -> BoolTerm:
        term: BoolTerm = False
        for each in reversed(trace.evaluations[start:]):
            if (each.decision, each.context) in (self.onward or ()):
                term = terms.and_(terms.not_(each.reached), term)
            elif each.decision in self.scope:
                term = terms.or_(each.reached, term)
        # A proof's arbitrary call of a closure may come at any point.
        anywhere = (e for e in trace.evaluations if is_nested(e.context) and e.summary is not None)
        return terms.any_of([term, *(each.reached for each in anywhere)])

    def describe(self) -> Description:
        labels = [step_label(step) for step in self.steps[:_LONGEST_LABEL]]
        more = self.onward is not None or len(self.steps) > _LONGEST_LABEL
        label = ", ".join(labels + ["…"] * more) or "no decision"
        return Description("path", label, self.line, steps=self.steps)


def _is_at(evaluation: Evaluation, decision: Decision, context: Context) -> bool:
    return evaluation.decision is decision and (is_nested(context) or evaluation.context == context)


def scope_of(oracle: Oracle) -> frozenset[Decision]:
    ignores = oracle.options.conditions == "ignore"
    return frozenset(d for d in oracle.outline.decisions if not (ignores and d.kind == "value"))


def path_of(route: Route, root: Path) -> Path:
    steps = route.through(root.scope, root.marks)
    line = steps[-1].decision.span.line if steps else root.line
    return replace(root, steps=steps, line=line, whole=route.whole)


def root_of(oracle: Oracle, scope: frozenset[Decision]) -> Path:
    line = oracle.outline.statements[0].span.line if oracle.outline.statements else 0
    return Path((), scope, oracle.options.conditions != "ignore", line)


class _Walk:
    def __init__(self, oracle: Oracle) -> None:
        self._oracle = oracle
        self._has_handlers = any(each.kind == "try" for each in oracle.outline.decisions)
        own = {it.decision for it, _ in walk(oracle.body) if isinstance(it, Decide | Switch)}
        self._has_closures = any(
            each not in own and each.kind != "try" for each in oracle.outline.decisions
        )

    def paths(self, root: Path) -> Iterator[Path]:
        """Whole paths that a row takes, and the shortest beginnings that none does."""
        waiting = [root]
        while waiting:
            path = waiting.pop()
            if path.whole or path.onward is not None or self._oracle.status(path) != "covered":
                yield path
            elif children := self._children(path):
                waiting += children[::-1]
            elif children is None:
                yield path

    def _places(self, path: Path) -> dict[Place | None, None]:
        routes = self._oracle.routes(path)
        return {
            place: None
            for route in routes
            if (place := path.next_in(route)) or (route.whole and not route.crashed)
        }

    def _children(self, path: Path) -> list[Path] | None:
        """The paths that are one step longer.

        None if there are no further steps although no row shows the function ending well here.
        """
        oracle = self._oracle
        if self._has_closures:  # no decision says whether one is called again, so look for an end
            oracle.status(replace(path, whole=True))
        places = self._places(path)
        unseen: list[Path] = []
        # An exception or a closure can lead to a decision that no row so far has come to.
        while not places or self._has_handlers or self._has_closures:
            onward = replace(path, onward=frozenset(filter(None, places)))
            status = oracle.status(onward)
            if status != "covered":
                unseen = [onward] if status == "unknown" and not places else []
                break
            places = self._places(path)
        if not places:
            return unseen or None
        children = []
        for place in places:
            children += self._choices(path, *place) if place else [replace(path, whole=True)]
        return children

    def _choices(self, path: Path, decision: Decision, context: Context) -> list[Path]:
        oracle, trace = self._oracle, self._oracle.proof_trace
        shallow = all(count <= oracle.options.loop_bound for _, count in context)
        unplaced = trace.gap or is_nested(context)
        if (decision, context) not in trace.positions and not (shallow and unplaced):
            return []

        def going(step: Step) -> Path:
            return path.then(step._replace(context=context))

        steps = [Step(decision, outcome) for outcome in range(outcome_count(decision))]
        if decision.logic and path.marks:
            steps = mcc.combinations(oracle, decision, going, oracle.options.max_paths + 1)
        if decision.kind in ("loop", "each") and (decision, context) in trace.positions:
            leaves = trace.evaluations[trace.positions[decision, context]].outcomes[1]
            # A loop of fixed count has one way to go. The other is not worth calling infeasible.
            allowed = {0: context in trace.iterations, 1: leaves is not False, None: True}
            steps = [step for step in steps if allowed[step.outcome]]
        if decision.kind == "try":  # likewise for a handler of a body that cannot raise here
            steps = [step for step in steps if oracle.status(going(step)) != "infeasible"]
        return [going(step) for step in steps]


def _group_goals(oracle: Oracle, root: Path) -> tuple[list[Path], bool]:
    """The goals, and whether they are all that there are."""
    most = oracle.options.max_paths
    goals: list[Path] = []
    covered = 0
    for path in _Walk(oracle).paths(root):
        covered += oracle.status(path) == "covered"
        if covered > most or len(goals) >= _GOALS_PER_PATH * max(most, 25):
            return goals, False
        goals.append(path)
    return goals, True


def _with_every_branch(oracle: Oracle, root: Path, goals: list[Path]) -> list[Path]:
    """Add paths for the branches that lie past a bound, and make room for them."""
    taken = {goal: oracle.routes(goal)[0] for goal in goals if oracle.status(goal) == "covered"}
    needed: dict[Path, Route] = {}
    branches = [each for each in outcomes(oracle.outline) if each.describe().decision in root.scope]
    for branch in branches:
        if oracle.status(branch) == "covered" and not any(map(branch.met, needed.values())):
            listed = next((goal for goal, route in taken.items() if branch.met(route)), None)
            others = [] if listed else oracle.routes(branch)
            lacking = [each for each in branches if not any(map(each.met, taken.values()))]
            route = taken[listed] if listed else max(others, key=lambda r: _gain(r, lacking))
            if listed or route.whole:
                taken[listed or path_of(route, root)] = needed[listed or path_of(route, root)] = (
                    route
                )
    spare = [goal for goal in taken if goal not in needed]
    dropped = set(spare[max(oracle.options.max_paths - len(needed), 0) :])
    return [goal for goal in dict.fromkeys([*goals, *needed]) if goal not in dropped]


def _gain(route: Route, goals: list[Goal]) -> tuple[bool, int, int]:
    return (
        route.whole and not route.crashed,
        sum(goal.met(route) for goal in goals),
        -len(route.steps),
    )


def plan(oracle: Oracle) -> Plan:
    options, scope = oracle.options, scope_of(oracle)
    if options.conditions != "ignore":
        oracle.settle(values(oracle.outline))
    goals: list[Path] = []
    left_out = least = 0
    for group in groups(oracle, scope) if options.interacting else [scope]:
        root = root_of(oracle, group)
        found, complete = _group_goals(oracle, root)
        found = _with_every_branch(oracle, root, found)
        goals += found
        least = max(least, sum(oracle.status(goal) == "covered" for goal in found))
        if not complete:
            left_out += max(count_paths(oracle, group) - len(found), 1)
    also = statements(oracle.outline) + outcomes(oracle.outline)
    return Plan(goals, also, least, left_out)
