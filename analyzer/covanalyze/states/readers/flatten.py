"""From a chart to a flat machine, by UML's rules.

An arrow out of a composite state leaves each state inside it, unless an inner arrow takes the
event first. An arrow into one goes on to its initial state. A choice reads the variables as the
actions before it have left them.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from covanalyze.errors import InputError
from covanalyze.states.expressions import Expression, conjunction, negation, show, substitute
from covanalyze.states.machine import END, NO_EVENT, START, Machine, Transition, unlabelled
from covanalyze.states.naming import Names
from covanalyze.states.readers.chart import Arrow, Chart, Node, Role
from covanalyze.states.readers.labels import Label, read_guard
from covanalyze.states.readers.variables import Vocabulary

MAX_TRANSITIONS = 100_000
MAX_CELLS = 1_000_000


@dataclass(frozen=True, slots=True)
class _Path:
    """What has happened so far on the way from one state to the next."""

    condition: Expression = True
    guards: tuple[str, ...] = ()
    actions: tuple[str, ...] = ()
    updates: Mapping[str, Expression] = field(default_factory=dict)
    passed: tuple[Node, ...] = ()


def flatten(chart: Chart, name: str, file: str, initial: str | None = None) -> Machine:
    """`initial` names the state to start in, in place of the chart's own."""
    flattener = _Flattener(chart)
    names, vocabulary = flattener.names, flattener.vocabulary
    if not names:
        raise InputError("the model has no states")
    aliases = {node.identifier: names[node] for node in names if node.role is Role.STATE}
    transitions = flattener.transitions()
    start, updates = flattener.start(transitions, required=initial is None)
    ends = [END] if any(transition.target == END for transition in transitions) else []
    states = (*([START] if start == START else []), *names.values(), *ends)
    if initial is not None:
        start = Names(states, aliases).get(initial, "--initial")
    transitions.sort(key=lambda transition: transition.line or 0)
    events = [*map(vocabulary.event, chart.events), *(each.event for each in transitions)]
    if len(states) * len(set(events)) > MAX_CELLS:
        raise InputError(f"the state table would pass the limit of {MAX_CELLS:,} cells")
    variables, constants, typed = vocabulary.settle(transitions, updates, flattener.start_line)
    return Machine(
        name=name,
        states=states,
        events=tuple(dict.fromkeys(events)),
        initial=start,
        transitions=typed,
        finals=frozenset([*flattener.finals, *ends]),
        variables=variables,
        constants=constants,
        aliases=aliases,
        file=file,
        lines={state: node.line for node, state in names.items()},
        notices=tuple(notice.in_file(file) for notice in chart.notices),
    )


class _Flattener:
    def __init__(self, chart: Chart) -> None:
        nodes = list(chart.nodes.values())
        self.composites = {node.parent for node in nodes if node.parent}
        self.leaving: dict[Node, list[Arrow]] = {node: [] for node in nodes}
        self.starts: dict[Node | None, list[Arrow]] = {}
        for arrow in map(_as_meant, chart.arrows):
            if arrow.source.role is Role.START:
                self.starts.setdefault(arrow.source.parent, []).append(arrow)
            else:
                self.leaving[arrow.source].append(arrow)
        self.start_line = self.starts[None][0].line if None in self.starts else None
        self.ending = {node.parent for node in nodes if node.role is Role.END and node.parent}
        self.vocabulary = Vocabulary(
            [arrow for each in (*self.leaving.values(), *self.starts.values()) for arrow in each],
            nodes,
            chart.events,
        )
        self.finals: set[str] = set()
        self.count = 0
        self.names = _names([node for node in nodes if self._rests(node)])

    def _rests(self, node: Node) -> bool:
        """Whether the machine can stay here between two events."""
        if node.role is Role.END and node.parent:
            return not self._completions(node.parent)
        return node.role is Role.STATE and node not in self.composites

    def _completions(self, composite: Node) -> list[Arrow]:
        """The arrows taken as soon as the inside of a composite state has ended."""
        arrows = self.leaving[composite] if composite in self.ending else []
        return [arrow for arrow in arrows if not arrow.label.event]

    def start(
        self, transitions: list[Transition], required: bool
    ) -> tuple[str, Mapping[str, Expression]]:
        """The initial state and the variables' first values. May add to `transitions`."""
        arrows = self.starts.get(None, [])
        if not arrows and required:
            raise InputError("no initial state: draw `[*] --> State`, or name it with --initial")
        if len(arrows) == 1 and not arrows[0].label.guard:
            ways = list(self._follow(arrows[0], arrows, arrows[0].source, _Path()))
            if len(ways) == 1:
                return ways[0][0], ways[0][1].updates
        if not required:
            return "", {}
        for arrow in arrows:
            transitions += self._made(START, arrow.source, arrow, arrows, _Path())
        return START, {}

    def transitions(self) -> list[Transition]:
        made: list[Transition] = []
        for leaf, state in self.names.items():
            inner: dict[str, list[Expression]] = {}
            for owner in leaf.lineage:
                completions = self._completions(owner)
                by_event: dict[str, list[Arrow]] = {}
                for arrow in self.leaving[owner]:
                    if arrow not in completions:
                        event = self.vocabulary.event(arrow.label.event)
                        by_event.setdefault(event, []).append(arrow)
                for event, arrows in by_event.items():
                    taken = inner.setdefault(event, []) if event else []
                    free = conjunction(map(negation, taken))
                    if free is not False:
                        path = _Path(free, () if free is True else (show(free),))
                        for arrow in arrows:
                            made += self._made(state, leaf, arrow, arrows, path)
                    taken += [_condition(arrow, arrows) for arrow in arrows]
                    if any(arrow.label.otherwise for arrow in arrows):
                        taken.append(True)
        return made

    def _made(
        self, state: str, leaf: Node, arrow: Arrow, siblings: list[Arrow], path: _Path
    ) -> Iterator[Transition]:
        for target, way in self._follow(arrow, siblings, leaf, path):
            if target == END and not arrow.label.event and not way.guards:
                self.finals.add(state)  # `State --> [*]` says that the machine may end here
                continue
            self.count += 1
            if self.count > MAX_TRANSITIONS:
                raise InputError(f"more transitions than the limit of {MAX_TRANSITIONS:,}")
            guards = [
                f"({guard})"
                if len(way.guards) > 1 and (" or " in guard or "||" in guard)
                else guard
                for guard in way.guards
            ]
            unnamed = NO_EVENT if guards else unlabelled(target)
            yield Transition(
                source=state,
                event=self.vocabulary.event(arrow.label.event) or unnamed,
                target=target,
                kind=arrow.kind,
                guard=" and ".join(guards),
                actions=way.actions,
                condition=way.condition,
                updates=way.updates,
                outputs=tuple(text for text in way.actions if not self.vocabulary.assigns(text)),
                line=arrow.line,
            )

    def _follow(
        self, arrow: Arrow, siblings: list[Arrow], at: Node, path: _Path
    ) -> Iterator[tuple[str, _Path]]:
        """Every state in which the machine can come to rest after taking the arrow from `at`."""
        condition = _condition(arrow, siblings)
        now = substitute(condition, path.updates)
        # `else` means something only by itself, beside the guards that it was written with.
        combined = path.passed or path.guards or (arrow.target and arrow.target.role is Role.CHOICE)
        reworded = now != condition or (arrow.label.otherwise and combined)
        guard = show(now) if reworded else arrow.label.guard
        path = replace(
            path,
            condition=conjunction([path.condition, now]),
            guards=(*path.guards, guard) if guard else path.guards,
        )
        if arrow.target is None:
            yield self.names[at], self._act(path, arrow.label.actions)
            return
        kept = set(arrow.source.lineage[1:]) & set(arrow.target.lineage[1:])
        actions = [
            *(text for node in at.lineage if node not in kept for text in node.exit),
            *arrow.label.actions,
            *(
                text
                for node in arrow.target.lineage[::-1]
                if node not in kept
                for text in node.entry
            ),
        ]
        yield from self._arrive(arrow.target, self._act(path, tuple(actions)), arrow.line)

    def _arrive(self, node: Node, path: _Path, line: int) -> Iterator[tuple[str, _Path]]:
        if node in self.names or (node.role is Role.END and not node.parent):
            yield self.names.get(node, END), path
            return
        if node in path.passed:
            raise InputError("these arrows go round without reaching a state", line=line)
        if node.role is Role.END and node.parent:
            arrows = self._completions(node.parent)
        else:
            arrows = self.starts.get(node, []) if node in self.composites else self.leaving[node]
        if not arrows:
            message = (
                f"an arrow enters the composite state {node.identifier!r}, which has no initial "
                "state: draw `[*] --> State` inside it"
                if node in self.composites
                else f"no arrow leaves {node.identifier!r}, where the machine cannot stay"
            )
            raise InputError(message, line=line)
        if len(arrows) > 1:
            arrows = [_as_branch(arrow) for arrow in arrows]
        for arrow in arrows:
            at = arrow.source if node in self.composites else node
            yield from self._follow(arrow, arrows, at, replace(path, passed=(*path.passed, node)))

    def _act(self, path: _Path, actions: tuple[str, ...]) -> _Path:
        updates = dict(path.updates)
        for text in actions:
            if assignment := self.vocabulary.assigns(text):
                updates[assignment[0]] = substitute(assignment[1], updates)
        return replace(path, actions=path.actions + actions, updates=updates)


def _as_meant(arrow: Arrow) -> Arrow:
    """No event leaves a choice, so its label is a guard even without brackets."""
    label = arrow.label
    if arrow.source.role is not Role.CHOICE or label.guard:
        return arrow
    return replace(arrow, label=Label("", label.event.removeprefix("if "), label.actions))


def _as_branch(arrow: Arrow) -> Arrow:
    """One of several ways on from a point. Without a guard, it is named by where it goes."""
    if arrow.label.guard or arrow.target is None:
        return arrow
    name = END if arrow.target.role is Role.END else arrow.target.title or arrow.target.identifier
    return replace(arrow, label=Label("", arrow.label.event or f"→ {name}", arrow.label.actions))


def _condition(arrow: Arrow, siblings: list[Arrow]) -> Expression:
    if not arrow.label.otherwise:
        return read_guard(arrow.label.guard)
    others = [other.label.guard for other in siblings if not other.label.otherwise]
    return conjunction(negation(read_guard(guard)) for guard in sorted(others))


def _names(leaves: list[Node]) -> dict[Node, str]:
    """What the diagram shows for each state, or its identifier where that is not unique."""

    def shown(node: Node) -> str:
        if node.role is Role.END and node.parent:
            return f"{shown(node.parent)} {END}"
        return node.title or node.identifier

    uses = Counter([*map(shown, leaves), *(node.identifier for node in leaves if node.title)])
    return {
        node: shown(node) if uses[shown(node)] == 1 or not node.title else node.identifier
        for node in leaves
    }
