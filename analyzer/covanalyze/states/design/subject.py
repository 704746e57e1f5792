"""What a design needs to know of the thing under test, be it a model or a class."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Protocol

from covanalyze.states.design.product import build_product
from covanalyze.states.design.results import (
    Case,
    ExtractedClass,
    Goal,
    Link,
    Move,
    Remark,
    Status,
    Written,
)
from covanalyze.states.machines.machine import Run, StateMachine, Transition


class Reachability(ABC):
    """Which goals a machine can reach, and why it cannot reach the others.

    `links` holds the real steps that leave each configuration found, 0 being the start. It has a
    walk for every goal for which one was found, and every walk of at most `horizon` steps.
    """

    def __init__(self, machine: StateMachine, goals: Mapping[int, Goal]) -> None:
        self.machine = machine
        wanted = (each for goal in goals.values() for run in goal.runs for each in run)
        # The cells that the goals ask for besides valid transitions.
        self.extra = list(dict.fromkeys(each for each in wanted if not each.valid))
        self.drawn = set(machine.reachable_from(machine.initial))

    @property
    @abstractmethod
    def links(self) -> Sequence[Sequence[Link]]: ...

    @property
    @abstractmethod
    def horizon(self) -> float: ...

    @property
    @abstractmethod
    def plain(self) -> bool:
        """Whether `links` is just the diagram, as no step depends on the ones before it."""

    @abstractmethod
    def never_in(self, state: str) -> bool:
        """True only with a proof."""

    @abstractmethod
    def never_takes(self, run: Run) -> bool:
        """Whether a run that is not in `links` is proved impossible."""

    @abstractmethod
    def never_first(self, transition: Transition) -> bool:
        """Whether a transition that no link takes from the start is proved impossible there."""

    @abstractmethod
    def realise(self, run: Run) -> list[Move] | None:
        """A real walk along this run from the start, perhaps with detours. It joins `links`."""

    @abstractmethod
    def remarks(self) -> list[Remark]:
        """The findings that only this kind of subject has."""

    @cached_property
    def taken(self) -> set[Transition]:
        return {link.move.transition for links in self.links for link in links}

    @cached_property
    def visited(self) -> set[str]:
        return {self.machine.initial, *(transition.target for transition in self.taken)}

    def never_fires(self, transition: Transition) -> bool:
        """Whether a transition that was looked for is proved impossible."""
        return transition not in self.taken and self.never_takes((transition,))

    def still_open(self, goals: Mapping[int, Goal]) -> dict[int, Goal]:
        met = build_product(self.links, goals).graph.meeting
        return {
            number: goal
            for number, goal in goals.items()
            if number not in met and not all(map(self.never_takes, goal.runs))
        }

    def explain(self, goal: Goal) -> tuple[Status, Remark]:
        """The status of a goal that is not in `links`."""
        if not all(map(self.never_takes, goal.runs)):
            return "unknown", Remark("not_found", {}, goal.line)
        if not goal.runs:
            return "infeasible", Remark("never_entered", {"state": goal.label}, goal.line)
        started = [run for run in goal.runs if not self.never_in(run[0].source)]
        if not started:
            state = goal.runs[0][0].source
            kind = "shut_out" if state in self.drawn else "no_way_in"
            return "infeasible", Remark(kind, {"state": state}, self.machine.lines.get(state))
        guarded = [each for run in started for each in self._culprits(run)]
        if not guarded:
            return "infeasible", Remark("fields_conflict", {}, goal.line)
        guards = ", ".join(dict.fromkeys(f"[{each.guard}]" for each in guarded))
        kind = "guards_conflict" if len(guarded) > 1 else "guard_conflicts"
        if all(map(self.never_fires, guarded)):
            kind = "guard_never_holds"
        return "infeasible", Remark(kind, {"guards": guards}, guarded[-1].line)

    def _culprits(self, run: Run) -> list[Transition]:
        guarded = [each for each in run if each.guard]
        return list(filter(self.never_fires, guarded))[:1] or guarded


class MachineSubject(Protocol):
    machine: StateMachine

    def reach(self, goals: Mapping[int, Goal]) -> Reachability: ...

    def replay(self, number: int, moves: Sequence[Move]) -> Case:
        """Run a test from the start. Every test is printed from this run, however it was found."""

    def origin(self, walks: Sequence[Sequence[Move]]) -> ExtractedClass | None:
        """For a class: where it stands, and these tests as code."""

    def follow(self, steps: Sequence[Written]) -> list[Move]:
        """The one walk that these steps describe, with simple values for any data left out."""
