"""Which arrows an event takes in a configuration, by UML's rules.

An inner state's arrow comes before an outer state's. Each concurrent region that has an arrow
for the event takes it, all in one step.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import product
from typing import NamedTuple

from covanalyze.states.charts.chart import Arrow, ChartNode
from covanalyze.states.charts.hierarchy import Configuration, Hierarchy
from covanalyze.states.charts.labels import read_guard
from covanalyze.states.charts.limits import check_transitions
from covanalyze.states.machines.expressions import (
    Expression,
    Operation,
    conjunction,
    negation,
    show,
)
from covanalyze.states.machines.machine import Kind


class Guarded(NamedTuple):
    """An arrow with its guard as a condition, which for `else` comes from the arrows beside it."""

    arrow: Arrow
    condition: Expression


@dataclass(frozen=True, slots=True)
class Firing:
    """Arrows that are taken together."""

    arrows: tuple[Guarded, ...]
    # What must hold besides their guards, so that no other arrow takes the event.
    provisos: tuple[Expression, ...] = ()

    @property
    def conditions(self) -> list[Expression]:
        return [*self.provisos, *(each.condition for each in self.arrows)]

    def unless(self, conditions: list[Expression]) -> "Firing | None":
        """The firing, but only where none of these holds. None if that is plainly nowhere."""
        free = conjunction(map(negation, dict.fromkeys(conditions)))
        if free is True or free is False:
            return self if free else None
        return replace(self, provisos=(*self.provisos, free))


@dataclass(slots=True)
class _Response:
    """What the active states inside one node do with one event."""

    firings: list[Firing] = field(default_factory=list)
    # Where any of these holds, the event is taken and goes no further out.
    taken: list[Expression] = field(default_factory=list)


def guarded(arrows: list[Arrow]) -> list[Guarded]:
    """For arrows that are alternatives to one another."""
    guards = sorted(arrow.label.guard for arrow in arrows if not arrow.label.otherwise)
    return [
        Guarded(arrow, conjunction(negation(read_guard(guard)) for guard in guards))
        if arrow.label.otherwise
        else Guarded(arrow, read_guard(arrow.label.guard))
        for arrow in arrows
    ]


class Selector:
    def __init__(self, hierarchy: Hierarchy, event_of: Callable[[str], str]) -> None:
        self._hierarchy = hierarchy
        self._own: dict[ChartNode, dict[str, list[Guarded]]] = {}
        for node, arrows in hierarchy.leaving.items():
            by_event: dict[str, list[Arrow]] = {}
            for arrow in arrows:
                by_event.setdefault(event_of(arrow.label.event), []).append(arrow)
            self._own[node] = {event: guarded(each) for event, each in by_event.items()}

    def firings(self, active: Configuration) -> Iterator[tuple[str, Firing]]:
        """With their events. Unlabelled arrows have the empty one, and never compete."""
        for event, response in self._responses(active, 1).items():
            for firing in response.firings:
                yield event, firing

    def _responses(self, active: Configuration, depth: int) -> dict[str, _Response]:
        """Those of the node that lies so deep on the way down to all of `active`."""
        lineage = self._hierarchy.lineage
        node = lineage[active[0]][-depth]
        if node in self._hierarchy.concurrent:
            regions = [
                self._responses(self._hierarchy.inside(region, active), depth + 1)
                for region in self._hierarchy.children[node]
            ]
            responses = {
                event: self._together(node, event, [it[event] for it in regions if event in it])
                for event in dict.fromkeys(event for each in regions for event in each)
            }
        else:
            responses = {} if node is active[0] else self._responses(active, depth + 1)
        for event, arrows in self._own[node].items():
            response = responses.setdefault(event, _Response())
            inner = response.taken if event else []
            response.firings += filter(None, (Firing((each,)).unless(inner) for each in arrows))
            response.taken += [each.condition for each in arrows]
            if any(each.arrow.label.otherwise for each in arrows):
                response.taken.append(True)
        return responses

    def _together(self, composite: ChartNode, event: str, regions: list[_Response]) -> _Response:
        taken = [condition for region in regions for condition in region.taken]
        if len(regions) == 1 or not event:
            return _Response([firing for each in regions for firing in each.firings], taken)
        firings: list[Firing] = []
        combined = [Firing(())]
        for index, region in enumerate(regions):
            valid = list(filter(_is_valid, region.firings))
            staying = [each for each in valid if not self._leaves(composite, each)]
            # An arrow out of the composite state conflicts with any in another region, and UML
            # does not say which wins. Both stay, for the findings to report as an overlap.
            firings += [each for each in valid if each not in staying]
            # One region's `ignore` or `cannot happen` counts only if no other takes the event.
            others = [
                conjunction(firing.conditions)
                for number, other in enumerate(regions)
                for firing in other.firings
                if number < index or (number > index and _is_valid(firing))
            ]
            idle = (each.unless(others) for each in region.firings if not _is_valid(each))
            firings += filter(None, idle)
            complete = True in region.taken and len(staying) == len(region.firings)
            still = Firing(()).unless([complete, *(conjunction(it.conditions) for it in staying)])
            joined = (
                Firing(first.arrows + second.arrows, first.provisos + second.provisos)
                for first, second in product(combined, [*staying, *filter(None, [still])])
            )
            combined = [each for each in joined if not _contradicts_itself(each)]
            check_transitions(len(combined))
        return _Response([*firings, *(each for each in combined if each.arrows)], taken)

    def _leaves(self, composite: ChartNode, firing: Firing) -> bool:
        targets = (each.arrow.target for each in firing.arrows)
        return any(it and composite not in self._hierarchy.lineage[it][1:] for it in targets)


def _is_valid(firing: Firing) -> bool:
    return firing.arrows[0].arrow.kind is Kind.VALID


def _contradicts_itself(firing: Firing) -> bool:
    """As where two regions have the same guard, and one is to take its arrow but not the other."""
    parts, pending = [], firing.conditions
    while pending:
        part = pending.pop()
        if isinstance(part, Operation) and part.operator == "and":
            pending += part.operands
        else:
            parts.append(part)
    return not {show(part) for part in parts}.isdisjoint(show(negation(part)) for part in parts)
