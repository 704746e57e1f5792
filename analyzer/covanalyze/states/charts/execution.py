"""Taking arrows, by UML's rules: exit actions, the arrow's own, entry actions, and on to rest.

An arrow into a composite state goes on to its initial state, in each of its regions. A choice
reads the variables as the actions before it have left them.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from covanalyze.base.errors import InputError
from covanalyze.states.charts.chart import HISTORIES, Arrow, ChartNode, Role
from covanalyze.states.charts.hierarchy import Configuration, Hierarchy
from covanalyze.states.charts.history import Memories, Memory, memories, remembered
from covanalyze.states.charts.labels import TransitionLabel
from covanalyze.states.charts.selection import Firing, Guarded, guarded
from covanalyze.states.charts.variables import ChartNames
from covanalyze.states.machines.expressions import Expression, conjunction, show, substitute
from covanalyze.states.machines.machine import END


@dataclass(slots=True)
class CompoundTransition:
    """What has happened so far on the way from one configuration to the next."""

    # May hold pseudo-states, and composite states or regions that have yet to start.
    active: Configuration
    condition: Expression = True
    guards: tuple[str, ...] = ()
    actions: tuple[str, ...] = ()
    updates: Mapping[str, Expression] = field(default_factory=dict)
    passed: tuple[ChartNode, ...] = ()
    lines: tuple[int, ...] = ()  # of the arrows taken
    # What each history state must hold before the step, and what it holds now.
    recalled: Memories = field(default_factory=dict)
    stored: Memories = field(default_factory=dict)


class Executor:
    """A way is changed in place, and copied wherever it branches."""

    def __init__(self, hierarchy: Hierarchy, vocabulary: ChartNames) -> None:
        self._hierarchy = hierarchy
        self._vocabulary = vocabulary
        self._memories = {each: memories(hierarchy, each) for each in hierarchy.histories}

    def start(self, arrow: Guarded) -> Iterator[CompoundTransition]:
        """The ways into the chart by one of its initial arrows."""
        way = CompoundTransition((arrow.arrow.source,), stored=dict.fromkeys(self._memories, ()))
        self._require(way, arrow)
        self._take(way, arrow.arrow)
        return self._settle(way, arrow.arrow.line)

    def fire(self, active: Configuration, firing: Firing) -> Iterator[CompoundTransition]:
        provisos = firing.provisos
        way = CompoundTransition(active, conjunction(provisos), tuple(map(show, provisos)))
        for each in firing.arrows:  # every guard is read before any action runs
            self._require(way, each, alone=len(firing.arrows) == 1)
        self._remember(way)
        return self._in_turn(way, [each.arrow for each in firing.arrows])

    def _in_turn(
        self, way: CompoundTransition, arrows: list[Arrow]
    ) -> Iterator[CompoundTransition]:
        arrow, *later = arrows
        # An earlier region's choice may have led out of the composite state.
        if self._hierarchy.inside(arrow.source, way.active):
            way.passed = ()
            self._take(way, arrow)
        for each in self._settle(way, arrow.line, completing=not later):
            yield from self._in_turn(each, later) if later else [each]

    def _require(self, way: CompoundTransition, guarded: Guarded, alone: bool = True) -> None:
        arrow, condition = guarded
        if not arrow.label.guard:
            return
        now = substitute(condition, way.updates)
        # `else` means something only by itself, beside the guards that it was written with.
        chooses = arrow.target is not None and arrow.target.role in (Role.CHOICE, *HISTORIES)
        combined = way.passed or way.guards or chooses or not alone
        reworded = now != condition or (arrow.label.otherwise and combined)
        way.condition = conjunction([way.condition, now])
        way.guards += (show(now) if reworded else arrow.label.guard,)

    def _take(self, way: CompoundTransition, arrow: Arrow) -> None:
        way.lines += (arrow.line,)
        if arrow.target is None:
            self._act(way, arrow.label.actions)
            return
        hierarchy = self._hierarchy
        domain = hierarchy.domain(arrow.source, arrow.target)
        left = hierarchy.inside(domain, way.active)
        # Innermost first, so a state that holds several regions comes after the last of them.
        exits = [node for leaf in left for node in self._below(domain, leaf)]
        for node in reversed(dict.fromkeys(reversed(exits))):
            self._act(way, node.exit)
        self._act(way, arrow.label.actions)
        self._enter(way, left, domain, (arrow.target,))

    def _enter(
        self, way: CompoundTransition, left: Configuration, scope: ChartNode | None, targets: Memory
    ) -> None:
        """Go down from the scope to the targets, which become active in place of `left`."""
        hierarchy = self._hierarchy
        entered = dict.fromkeys(it for each in targets for it in self._below(scope, each)[::-1])
        active = [*(node for node in way.active if node not in left), *targets]
        for node in entered:
            self._act(way, node.entry)
            if node in hierarchy.concurrent and node not in targets:
                active += [region for region in hierarchy.children[node] if region not in entered]
        way.active = tuple(sorted(active, key=hierarchy.order.__getitem__))

    def _below(self, scope: ChartNode | None, node: ChartNode) -> tuple[ChartNode, ...]:
        lineage = self._hierarchy.lineage[node]
        return lineage[: lineage.index(scope)] if scope else lineage

    def _settle(
        self, way: CompoundTransition, line: int, completing: bool = True
    ) -> Iterator[CompoundTransition]:
        """Every way on to a configuration in which the machine can wait for the next event."""
        hierarchy = self._hierarchy
        node = next((it for it in way.active if not self._waits(it)), None)
        if node is not None:
            self._pass_through(way, node, line)
            for each in self._go_on(way, node, line):
                yield from self._settle(each, line, completing)
        elif completing and (ended := hierarchy.completed(way.active)):
            self._remember(way)
            self._pass_through(way, hierarchy.inside(ended, way.active)[0], line)
            for each in self._branch(way, hierarchy.completions[ended]):
                yield from self._settle(each, line)
        else:
            yield way

    def _waits(self, node: ChartNode) -> bool:
        return node.role is Role.END or self._hierarchy.rests(node)

    def _pass_through(self, way: CompoundTransition, node: ChartNode, line: int) -> None:
        if node in way.passed:
            raise InputError("these arrows go round without reaching a state", line=line)
        way.passed += (node,)

    def _go_on(
        self, way: CompoundTransition, node: ChartNode, line: int
    ) -> Iterator[CompoundTransition]:
        hierarchy = self._hierarchy
        if node in hierarchy.concurrent:
            self._enter(way, (node,), node, tuple(hierarchy.children[node]))
            yield way
        elif node in hierarchy.children:
            yield from self._branch(way, self._initial_arrows(node, line))
        elif node.role in HISTORIES:
            yield from self._recall(way, node, line)
        elif hierarchy.leaving[node]:
            yield from self._branch(way, hierarchy.leaving[node])
        else:
            message = f"no arrow leaves {node.identifier!r}, where the machine cannot stay"
            raise InputError(message, line=line)

    def _initial_arrows(self, scope: ChartNode, line: int) -> list[Arrow]:
        if scope in self._hierarchy.starts:
            return self._hierarchy.starts[scope]
        if scope.role is Role.REGION:
            message = "this concurrent region has no initial state: draw `[*] --> State` in it"
            raise InputError(message, line=scope.line)
        raise InputError(
            f"an arrow enters the composite state {scope.identifier!r}, which has no initial "
            "state: draw `[*] --> State` inside it",
            line=line,
        )

    def _branch(self, way: CompoundTransition, arrows: list[Arrow]) -> Iterator[CompoundTransition]:
        for each in guarded([_as_branch(it) for it in arrows] if len(arrows) > 1 else arrows):
            branch = replace(way)
            self._require(branch, each)
            self._take(branch, each.arrow)
            yield branch

    def _recall(
        self, way: CompoundTransition, history: ChartNode, line: int
    ) -> Iterator[CompoundTransition]:
        """Enter what is remembered; failing that, take the history's arrow or the initial one."""
        known = way.stored.get(history, way.recalled.get(history))
        scope = history.parent
        assert scope is not None
        for memory in self._memories[history] if known is None else [known]:
            branch = replace(way)
            if known is None:
                branch.recalled = {**way.recalled, history: memory}
            if memory:
                self._enter(branch, (history,), scope, memory)
                yield branch
            else:
                arrows = self._hierarchy.leaving[history] or self._initial_arrows(scope, line)
                yield from self._branch(branch, arrows)

    def _remember(self, way: CompoundTransition) -> None:
        """Let each history state note what is active around it, as that may now be left."""
        for history in self._memories:
            if inside := self._hierarchy.inside(history.parent, way.active):
                way.stored = {**way.stored, history: remembered(self._hierarchy, history, inside)}

    def _act(self, way: CompoundTransition, actions: tuple[str, ...]) -> None:
        way.actions += actions
        for text in actions:
            if assignment := self._vocabulary.assigns(text):
                name, value = assignment
                way.updates = {**way.updates, name: substitute(value, way.updates)}


def _as_branch(arrow: Arrow) -> Arrow:
    """One of several ways on from a point. Without a guard, it is named by where it goes."""
    if arrow.label.guard or arrow.target is None:
        return arrow
    name = END if arrow.target.role is Role.END else arrow.target.title or arrow.target.identifier
    return replace(
        arrow, label=TransitionLabel("", arrow.label.event or f"→ {name}", arrow.label.actions)
    )
