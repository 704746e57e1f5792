"""From a chart to a flat machine, with a state for each configuration."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping

from covanalyze.base.errors import InputError
from covanalyze.states.charts.chart import Arrow, Chart, ChartNode, Role
from covanalyze.states.charts.execution import CompoundTransition, Executor
from covanalyze.states.charts.explanations import explanations
from covanalyze.states.charts.hierarchy import Configuration, Hierarchy, shown
from covanalyze.states.charts.history import HistoryStep, Memory, possible_steps, with_variables
from covanalyze.states.charts.limits import check_cells, check_transitions
from covanalyze.states.charts.selection import Selector, guarded
from covanalyze.states.charts.size import count_plain_arrows, count_transitions
from covanalyze.states.charts.variables import ChartNames
from covanalyze.states.machines.expressions import Expression
from covanalyze.states.machines.machine import (
    END,
    NO_EVENT,
    START,
    Kind,
    StateMachine,
    Transition,
    unlabelled,
)
from covanalyze.states.machines.naming import Names

_AND = " + "  # between the names of concurrent states


def flatten(
    chart: Chart, name: str, file: str, initial: str | None, check_size: Callable[[int], None]
) -> StateMachine:
    """`initial` names the state to start in, in place of the chart's own.

    `check_size` is given lower bounds on the valid transitions, before any is made.
    """
    check_size(count_plain_arrows(chart))
    flattener = _Flattener(chart, check_size)
    vocabulary, named = flattener.vocabulary, flattener.configurations
    aliases = {
        _AND.join(node.identifier for node in active): state
        for state, active in named.items()
        if all(node.role is Role.STATE for node in active)
    }
    steps = flattener.steps()
    start, updates = flattener.start(steps, required=initial is None)
    if initial is not None:
        start = Names([*named, END], aliases).get(initial, "--initial")
    steps = flattener.prune(steps, start)
    steps.sort(key=lambda step: step.transition.line or 0)
    transitions = [step.transition for step in steps]
    ends = [END] if start == END or any(each.target == END for each in transitions) else []
    states = (*([START] if start == START else []), *named, *ends)
    events = [*map(vocabulary.event, chart.events), *(each.event for each in transitions)]
    check_cells(len(states), len(set(events)))
    variables, constants, typed = vocabulary.settle(transitions, updates, flattener.start_line)
    typed, memories = with_variables(
        HistoryStep(transition, *step[1:]) for transition, step in zip(typed, steps, strict=True)
    )
    notices = [*chart.notices, *explanations(flattener.hierarchy, named)]
    return StateMachine(
        name=name,
        states=states,
        events=tuple(dict.fromkeys(events)),
        initial=start,
        transitions=typed,
        finals=frozenset([*(flattener.finals & named.keys()), *ends]),
        variables=variables | dict.fromkeys(memories, 0),
        constants=constants,
        aliases={alias: state for alias, state in aliases.items() if state in named},
        file=file,
        lines={state: active[0].line for state, active in named.items()},
        notices=tuple(each.in_file(file) for each in notices),
        combinations={
            state: tuple(flattener.names[node] for node in active)
            for state, active in named.items()
            if len(active) > 1
        },
        memories=frozenset(memories),
    )


class _Flattener:
    def __init__(self, chart: Chart, check_size: Callable[[int], None]) -> None:
        self.hierarchy = hierarchy = Hierarchy(chart)
        if not hierarchy.sizes[None]:
            raise InputError("the model has no states")
        groups = (hierarchy.leaving, hierarchy.completions, hierarchy.starts)
        arrows = [arrow for group in groups for each in group.values() for arrow in each]
        self.vocabulary = vocabulary = ChartNames(arrows, hierarchy.nodes, chart.events)
        sent = (arrow.label.event for each in hierarchy.leaving.values() for arrow in each)
        if not hierarchy.concurrent:  # or else most combinations may turn out not to be reached
            check_cells(hierarchy.sizes[None], len({*map(vocabulary.event, sent)} - {""}))
        count = count_transitions(hierarchy, vocabulary.event)
        check_transitions(count)
        if not (hierarchy.concurrent or hierarchy.histories):  # or else some may be dropped
            idle = (hierarchy.sizes[it.source] for it in arrows if it.kind is not Kind.VALID)
            check_size(count - sum(idle))
        self.executor = Executor(hierarchy, vocabulary)
        self.names = _names(list(filter(hierarchy.rests, hierarchy.nodes)))
        position = {node: number for number, node in enumerate(hierarchy.nodes)}
        ordered = sorted(hierarchy.configurations(), key=lambda it: [position[n] for n in it])
        self.configurations: dict[str, Configuration] = {}
        for active in ordered:
            if self.configurations.setdefault(self._name(active), active) != active:
                message = f"two states are both called {self._name(active)!r}: rename one"
                raise InputError(message, line=active[0].line)
        self.start_line = hierarchy.starts[None][0].line if None in hierarchy.starts else None
        self.finals: set[str] = set()
        self.count = 0

    def _name(self, active: Configuration) -> str:
        return _AND.join([self.names.get(node, END) for node in active])

    def start(
        self, steps: list[HistoryStep], required: bool
    ) -> tuple[str, Mapping[str, Expression]]:
        """The initial state and the variables' first values. May add to `steps`."""
        arrows = guarded(self.hierarchy.starts.get(None, []))
        if not arrows and required:
            raise InputError("no initial state: draw `[*] --> State`, or name it with --initial")
        if len(arrows) == 1 and not arrows[0].arrow.label.guard:
            ways = self.executor.start(arrows[0])
            way = next(ways)
            if next(ways, None) is None:
                return self._name(way.active), way.updates
        if not required:
            return "", {}
        for each in arrows:
            event = self.vocabulary.event(each.arrow.label.event)
            steps += self._steps(START, (), event, [each.arrow], self.executor.start(each))
        return START, {}

    def steps(self) -> list[HistoryStep]:
        selector = Selector(self.hierarchy, self.vocabulary.event)
        made: list[HistoryStep] = []
        for state, active in self.configurations.items():
            for event, firing in selector.firings(active):
                arrows = [each.arrow for each in firing.arrows]
                made += self._steps(
                    state, active, event, arrows, self.executor.fire(active, firing)
                )
        return made

    def _steps(
        self,
        state: str,
        active: Configuration,
        event: str,
        arrows: list[Arrow],
        ways: Iterator[CompoundTransition],
    ) -> Iterator[HistoryStep]:
        hierarchy = self.hierarchy
        for way in ways:
            target = self._name(way.active)
            if target == END and not event and not way.guards:
                self.finals.add(state)  # `State --> [*]` says that the machine may end here
                continue
            self.count += 1
            check_transitions(self.count)
            guards = [*dict.fromkeys(way.guards), *map(self._recalling, way.recalled.values())]
            if len(guards) > 1:
                guards = [f"({it})" if " or " in it or "||" in it else it for it in guards]
            combines = len(active) > 1 or way.recalled
            transition = Transition(
                source=state,
                event=event or (NO_EVENT if guards else self._unlabelled(active, arrows[0], way)),
                target=target,
                kind=arrows[0].kind,
                guard=" and ".join(guards),
                actions=way.actions,
                condition=way.condition,
                updates=way.updates,
                outputs=tuple(text for text in way.actions if not self.vocabulary.assigns(text)),
                line=arrows[0].line,
                combines=frozenset(way.lines if combines else ()),
            )
            yield HistoryStep(
                transition, way.recalled, self._stored(active, way) if hierarchy.histories else {}
            )

    def _stored(self, active: Configuration, way: CompoundTransition) -> dict[ChartNode, Memory]:
        """A memory is of no use while its composite state is active, so it is kept empty then."""
        stored: dict[ChartNode, Memory] = {}
        for history in self.hierarchy.histories:
            if not self.hierarchy.inside(history.parent, way.active):
                stored |= {history: way.stored[history]} if history in way.stored else {}
            elif not self.hierarchy.inside(history.parent, active):
                stored[history] = ()
        return stored

    def _recalling(self, memory: Memory) -> str:
        names = (self.names.get(node) or shown(node) for node in memory)
        return f"history: {_AND.join(names)}" if memory else "no history"

    def _unlabelled(self, active: Configuration, arrow: Arrow, way: CompoundTransition) -> str:
        """It is named by where it leads, whatever the other regions are doing."""
        others = set(active) - set(self.hierarchy.inside(arrow.source, active))
        reached = tuple(node for node in way.active if node not in others)
        return unlabelled(self._name(reached or way.active))

    def prune(self, steps: list[HistoryStep], start: str) -> list[HistoryStep]:
        """Drop the combinations of states, and the memories, that no arrows lead to.

        A state that is in no combination stays, by itself, to be reported as unreachable.
        """
        if not (self.hierarchy.concurrent or self.hierarchy.histories):
            return steps
        steps, reached = possible_steps(steps, start)
        named = self.configurations
        dropped = {state for state, active in named.items() if len(active) > 1} - reached
        # An unreachable state outside the regions keeps its arrows into them.
        entered = {it.transition.target for it in steps if it.transition.source not in dropped}
        for state in dropped - entered:
            del named[state]
        kept = {node for active in named.values() for node in active}
        named |= {
            name: (node,)
            for node, name in self.names.items()
            if node not in kept and node.role is Role.STATE
        }
        return [step for step in steps if step.transition.source not in dropped]


def _names(leaves: list[ChartNode]) -> dict[ChartNode, str]:
    """What the diagram shows for each state, or its identifier where that is not unique."""
    uses = Counter([*map(shown, leaves), *(node.identifier for node in leaves if node.title)])
    return {
        node: shown(node) if uses[shown(node)] == 1 or not node.title else node.identifier
        for node in leaves
    }
