"""A flat state machine, whatever it was read from."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property

from covanalyze.base.notices import Notice
from covanalyze.states.machines.expressions import Expression, Value

START = "(start)"  # made up where several events can each begin the machine's life
END = "[*]"
NO_EVENT = "(no event)"  # of arrows that have only a guard
_UNLABELLED = "(→ "


class Kind(StrEnum):
    """What a state does with an event. Only a valid transition changes anything."""

    VALID = "valid"
    IGNORED = "ignored"
    REFUSED = "refused"  # "cannot happen"
    UNSPECIFIED = "unspecified"  # a blank cell: ignoring and refusing are both right


@dataclass(frozen=True, slots=True)
class EventParameter:
    """A value that the tester chooses each time the event is sent."""

    name: str
    boolean: bool = False
    low: int | None = None
    high: int | None = None


@dataclass(frozen=True, eq=False)
class Transition:
    """One alternative of one cell of the state table. Compared by identity.

    `condition` and `updates` are the meaning: both read the variables as they are before the
    step, and `data`. `guard` and `actions` are only the wording. Unless the kind is valid,
    `target` is `source` and nothing is updated.
    """

    source: str
    event: str
    target: str
    kind: Kind = Kind.VALID
    guard: str = ""
    actions: tuple[str, ...] = ()
    condition: Expression = True
    updates: Mapping[str, Expression] = field(default_factory=dict)
    data: tuple[EventParameter, ...] = ()
    # The actions that assign nothing, which are those that a test can observe.
    outputs: tuple[str, ...] = ()
    line: int | None = None
    # For a class: the exception with which the call ends, whether or not the state changes.
    raises: str | None = None
    # With concurrent regions or history: the lines of the arrows that it takes. Guards may rule
    # out the combination though each of those arrows can be taken.
    combines: frozenset[int] = frozenset()

    @property
    def valid(self) -> bool:
        return self.kind is Kind.VALID

    @property
    def trigger(self) -> str:
        return f"{self.event} [{self.guard}]" if self.guard else self.event

    @property
    def arrow(self) -> str:
        """The transition without its source, so that a run reads as one line."""
        return f"--{self.trigger}--> {self.target if self.valid else f'({self.kind})'}{self.aside}"

    @property
    def aside(self) -> str:
        return f" / {self.raises}" if self.raises else ""


Run = tuple[Transition, ...]


@dataclass(frozen=True)
class StateMachine:
    """`states` and `events` are in the model's own order, on which no suite depends."""

    name: str
    states: tuple[str, ...]
    events: tuple[str, ...]
    initial: str
    transitions: tuple[Transition, ...]
    finals: frozenset[str] = frozenset()
    # Each variable's value at the start, which also gives its type.
    variables: Mapping[str, Value] = field(default_factory=dict)
    # Names that guards and actions spell out, but that conditions and updates hold as values.
    constants: Mapping[str, Value] = field(default_factory=dict)
    # Other names by which the user may call a state, such as its identifier in a diagram.
    aliases: Mapping[str, str] = field(default_factory=dict)
    file: str | None = None
    lines: Mapping[str, int] = field(default_factory=dict)
    notices: tuple[Notice, ...] = ()
    # For a combination of concurrent states: the states that the diagram draws.
    combinations: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # The variables that stand for history states. The user never wrote them, and sees none.
    memories: frozenset[str] = frozenset()

    def written(self, values: Mapping[str, Value]) -> dict[str, Value]:
        """Only the values of names that the model has."""
        return {name: value for name, value in values.items() if name not in self.memories}

    @property
    def first_values(self) -> dict[str, Value]:
        return self.written({**self.variables, **self.constants})

    @cached_property
    def cells(self) -> dict[tuple[str, str], list[Transition]]:
        """The cells that are not blank, by state and event."""
        cells: dict[tuple[str, str], list[Transition]] = {}
        for transition in sorted(self.transitions, key=_wording):
            cells.setdefault((transition.source, transition.event), []).append(transition)
        return cells

    @cached_property
    def leaving(self) -> dict[str, list[Transition]]:
        """Each state's valid transitions, sorted by their wording."""
        leaving: dict[str, list[Transition]] = {state: [] for state in self.states}
        for (state, _), cell in self.cells.items():
            leaving[state] += [transition for transition in cell if transition.valid]
        return leaving

    @cached_property
    def blanks(self) -> dict[tuple[str, str], Transition]:
        """A stand-in for each blank cell.

        A machine that has ended has no cells, and an event that no arrow names cannot be sent.
        """
        named = [e for e in self.events if e != NO_EVENT and not e.startswith(_UNLABELLED)]
        return {
            (state, event): Transition(state, event, state, Kind.UNSPECIFIED)
            for state in self.states
            for event in named
            if (state, event) not in self.cells and state != END
        }

    @cached_property
    def event_data(self) -> dict[str, dict[str, EventParameter]]:
        """The data that each event carries in some state, by name."""
        data: dict[str, dict[str, EventParameter]] = {event: {} for event in self.events}
        for transition in self.transitions:
            data[transition.event] |= {datum.name: datum for datum in transition.data}
        return {event: dict(sorted(each.items())) for event, each in data.items()}

    def cell(self, state: str, event: str) -> list[Transition]:
        if (state, event) in self.cells:
            return self.cells[state, event]
        return [self.blanks[state, event]] if (state, event) in self.blanks else []

    def reachable_from(self, start: str) -> list[str]:
        """The states that arrows lead to, whatever their guards say, nearest first."""
        found, seen = [start], {start}
        for state in found:
            for transition in self.leaving[state]:
                if transition.target not in seen:
                    seen.add(transition.target)
                    found.append(transition.target)
        return found

    @cached_property
    def ordered_states(self) -> list[str]:
        """An order that depends on the machine alone, not on how its file is laid out."""
        reachable = self.reachable_from(self.initial)
        return reachable + sorted(set(self.states) - set(reachable))

    @cached_property
    def valid(self) -> list[Transition]:
        return [each for state in self.ordered_states for each in self.leaving[state]]

    def with_ignored_as_valid(self) -> "StateMachine":
        transitions = tuple(
            replace(transition, kind=Kind.VALID) if transition.kind is Kind.IGNORED else transition
            for transition in self.transitions
        )
        return replace(self, transitions=transitions)


def unlabelled(target: str) -> str:
    """What stands for the event of an arrow without a label."""
    return f"{_UNLABELLED}{target})"


def _wording(transition: Transition) -> tuple[object, ...]:
    return transition.source, transition.event, transition.arrow, transition.actions


def describe(run: Run) -> str:
    return " ".join([run[0].source, *(transition.arrow for transition in run)])
