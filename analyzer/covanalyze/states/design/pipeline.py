"""From a machine and a criterion to tests."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from covanalyze.base.errors import InputError
from covanalyze.states.design.findings import findings, left_out
from covanalyze.states.design.goals import goals_for, route_goals, run_goal
from covanalyze.states.design.matching import Matcher
from covanalyze.states.design.product import Product, build_product
from covanalyze.states.design.relaxation import relaxed_links
from covanalyze.states.design.results import (
    Case,
    Design,
    Goal,
    Link,
    Minimum,
    Move,
    Remark,
    RouteQuery,
    Verdict,
)
from covanalyze.states.design.subject import MachineSubject, Reachability
from covanalyze.states.machines.machine import Run, StateMachine
from covanalyze.states.machines.naming import Names
from covanalyze.states.tours.cover import shortest_cover
from covanalyze.states.tours.graph import Cost, cost

MAX_SPLIT_STEPS = 1_000_000
_ALWAYS_SCORED = ("event", "state", "0-switch")


@dataclass(frozen=True, slots=True)
class Options:
    max_steps: int | None = None
    split: bool = False
    # The user's own tests by name. With None, nothing is scored.
    existing: Mapping[str, Sequence[Move]] | None = None


def design(subject: MachineSubject, criterion: str, options: Options) -> Design:
    return _design(subject, criterion, goals_for(subject.machine, criterion), options)


def design_routes(
    subject: MachineSubject, source: str, target: str, most: int, options: Options
) -> Design:
    """The loop-free routes between two states, each with a test that takes it."""
    machine, options = subject.machine, replace(options, split=True)
    states = Names(machine.states, machine.aliases)
    source, target = (
        states.get(text, flag) for flag, text in (("--from", source), ("--to", target))
    )
    goals = route_goals(machine, source, target, most + 1)
    query = RouteQuery(source, target, len(goals[:most]), len(goals) > most)
    result = _design(subject, "routes", goals[:most], options)
    blocked = goals and all(verdict.status == "infeasible" for verdict in result.verdicts)
    if blocked and (detour := _with_loops(subject, source, target)):
        result = _design(subject, "routes", [*goals[:most], run_goal(detour)], options)
    return replace(result, routes=query)


def _with_loops(subject: MachineSubject, source: str, target: str) -> Run | None:
    """The shortest real run found between the states, for where a guard needs some repetition."""
    entering = tuple((each,) for each in subject.machine.valid if each.target == target)
    links = subject.reach({0: Goal(target, entering)}).links
    runs: dict[int, Run] = {
        tail: ()
        for tail, leaving in enumerate(links)
        if leaving and leaving[0].move.transition.source == source
    }
    queue = list(runs)
    for tail in queue:
        for link in links[tail]:
            run = (*runs[tail], link.move.transition)
            if run[-1].valid and run[-1].target == target:
                return run
            if runs.setdefault(link.head, run) is run:
                queue.append(link.head)
    return None


def _design(subject: MachineSubject, criterion: str, goals: list[Goal], options: Options) -> Design:
    machine = subject.machine
    existing = [
        replace(subject.replay(number, moves), existing=name)
        for number, (name, moves) in enumerate((options.existing or {}).items(), 1)
    ]
    done = _met(goals, existing)
    wanted = {n: goal for n, goal in enumerate(goals) if n not in done and () not in goal.runs}
    reach = subject.reach(wanted)
    reachable = build_product(reach.links, wanted)
    excuses = {
        n: reach.explain(goal) for n, goal in wanted.items() if n not in reachable.graph.meeting
    }
    if criterion == "state" and excuses.get(0, ("",))[0] == "infeasible":
        goals[0] = replace(goals[0], runs=((),))  # the initial state, which nothing can enter
        del wanted[0], excuses[0]

    if options.split:
        product, _ = _usable(reach, wanted, options.max_steps)
        walks, minimum = _one_each(machine, product), None
    else:
        walks, minimum = _shortest(reach, wanted, reachable, options.max_steps)
    if any(() in goal.runs for goal in goals) and not existing and (options.split or not walks):
        walks.insert(0, [])
    cases = existing + [
        subject.replay(number, moves) for number, moves in enumerate(walks, len(existing) + 1)
    ]
    origin = subject.origin([*(options.existing or {}).values(), *walks])
    for at, script in enumerate(origin.scripts if origin else ()):
        if cases[at].existing is None:  # the user runs their own in their own way
            cases[at] = replace(cases[at], skipped=script.skipped)

    verdicts, met = [], _met(goals, cases)
    for number, goal in enumerate(goals):
        if number in met:
            verdicts.append(_covered(goal, [cases[each - 1] for each in met[number]]))
        elif number in excuses:
            verdicts.append(Verdict(goal, excuses[number][0], reason=excuses[number][1]))
        else:
            needs = reachable.graph.reach(reachable.graph.meeting[number][0])
            assert options.max_steps and needs > options.max_steps, f"no test meets {goal.label}"
            verdicts.append(Verdict(goal, "unknown", reason=Remark("too_long", {"steps": needs})))
    scores = {}
    if options.existing is not None:
        scored = {name: goals_for(machine, name) for name in _ALWAYS_SCORED} | {criterion: goals}
        scores = {name: (len(_met(each, existing)), len(each)) for name, each in scored.items()}
    remarks = findings(reach)
    if criterion.endswith("-switch"):
        remarks += left_out(reach, goals, criterion)
    return Design(
        machine,
        criterion,
        tuple(cases),
        tuple(verdicts),
        minimum,
        tuple(remarks),
        scores,
        max_steps=options.max_steps,
        origin=origin,
    )


def _covered(goal: Goal, cases: list[Case]) -> Verdict:
    numbers, why = tuple(case.id for case in cases), cases[0].skipped
    if why and all(case.skipped for case in cases):
        return Verdict(goal, "covered", numbers, Remark("skipped", {"why": why}), unchecked=True)
    return Verdict(goal, "covered", numbers)


def _met(goals: list[Goal], cases: list[Case]) -> dict[int, list[int]]:
    """The cases that meet each goal, for the goals that any does."""
    met: dict[int, list[int]] = {}
    matcher = Matcher(dict(enumerate(goals)) if cases else {})
    for case in cases:
        for number in matcher.met_by(step.transition for step in case.steps):
            met.setdefault(number, []).append(case.id)
    return met


def _usable(
    reach: Reachability, goals: Mapping[int, Goal], max_steps: int | None
) -> tuple[Product, bool]:
    """The graph to tour, and whether it has every link.

    Where guards overlap, a step has no single expected result. Such steps are left out if the
    transition can be taken clearly elsewhere and no goal is lost by that.
    """
    links = reach.links
    whole = build_product(links, goals, max_steps)
    clear = {link.move.transition for each in links for link in each if not link.ambiguous}

    def usable(link: Link) -> bool:
        return not link.ambiguous or link.move.transition not in clear

    if not all(usable(link) for each in links for link in each):
        fewer = build_product(links, goals, max_steps, usable)
        if fewer.graph.meeting.keys() == whole.graph.meeting.keys():
            return fewer, False
    return whole, True


def _one_each(machine: StateMachine, product: Product) -> list[list[Move]]:
    graph = product.graph
    if sum(graph.reach(edges[0]) for edges in graph.meeting.values()) > MAX_SPLIT_STEPS:
        message = f"a test for each goal would pass the limit of {MAX_SPLIT_STEPS:,} steps"
        raise InputError(message, machine.file)
    return [product.shortest(number) for number in sorted(graph.meeting)]


def _shortest(
    reach: Reachability, wanted: Mapping[int, Goal], reachable: Product, max_steps: int | None
) -> tuple[list[list[Move]], Minimum]:
    graph = reachable.graph
    goals = {
        number: wanted[number]
        for number, edges in graph.meeting.items()
        if not max_steps or graph.reach(edges[0]) <= max_steps
    }
    bound, walks = ((0, 0), None) if reach.plain else _relaxed(reach, goals, max_steps)
    if walks is None or cost(walks) > bound:
        product, whole = _usable(reach, goals, max_steps)
        cover = shortest_cover(product.graph, max_steps)
        # The graph's own bound holds for the machine if no walk short enough to beat it is missing.
        if whole and min(cover.bound[0], max_steps or cover.bound[0]) <= reach.horizon:
            bound = max(bound, cover.bound)
        elif whole:
            bound = max(bound, (int(reach.horizon) + 1, 1))
        elif reach.plain:
            bound = _relaxed(reach, goals, max_steps)[0]
        if walks is None or cost(cover.walks) <= cost(walks):
            walks = [product.unparse(walk) for walk in cover.walks]
    return walks, Minimum(cost(walks) == bound, bound[0])


def _relaxed(
    reach: Reachability, goals: Mapping[int, Goal], max_steps: int | None
) -> tuple[Cost, list[list[Move]] | None]:
    """A lower bound: the cost if most guards held. Also those tests, if they can be made real."""
    product = build_product(relaxed_links(reach), goals, max_steps)
    cover = shortest_cover(product.graph, max_steps)
    runs = [tuple(move.transition for move in product.unparse(walk)) for walk in cover.walks]
    walks = [walk for walk in map(reach.realise, runs) if walk]
    matcher = Matcher(goals)
    met = set().union(*(matcher.met_by(move.transition for move in walk) for walk in walks))
    fits = all(len(walk) <= (max_steps or len(walk)) for walk in walks)
    return cover.bound, walks if fits and met == goals.keys() else None
