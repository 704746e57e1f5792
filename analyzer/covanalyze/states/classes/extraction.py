"""From what the calls of a class were seen to do, and what they might do, to a machine."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from covanalyze.ir.data import Cause, Inputs
from covanalyze.ir.program import Function
from covanalyze.states.classes.exploration import Exploration
from covanalyze.states.classes.guards import Route, guard_text, inputs_text, route_of
from covanalyze.states.classes.proofs import ELSEWHERE, MethodPath, Proofs
from covanalyze.states.classes.target import Turn
from covanalyze.states.machines.machine import Kind, StateMachine, Transition
from covanalyze.suite.search.instances import CallResult

# Where a call leads that could not be evaluated.
UNKNOWN = "(unknown)"
# Budgets, in steps of the evaluator.
_FIRST_LOOK = 20_000
_FULL_LOOK = 100_000  # while it may yet turn out that there are few objects
_DEEP_LOOK = 60_000
_DEEP_LOOKS = 8
_WAYS_TRIED = 6


@dataclass(frozen=True)
class _ClassMachine(StateMachine):
    @cached_property
    def blanks(self) -> dict[tuple[str, str], Transition]:
        """Code says what it does in every state. A cell is empty only where none is reached."""
        return {}


class Extraction:
    """Has a transition for each turn that was seen, and for each that may exist and would matter.

    `chosen` says that the user named the events, so that none is left out as a mere query.
    """

    def __init__(self, exploration: Exploration, chosen: bool, ignore_as_valid: bool) -> None:
        self.exploration = exploration
        self.target = target = exploration.target
        self._ignored = Kind.VALID if ignore_as_valid else Kind.IGNORED
        exploration.spread(_FIRST_LOOK)
        if not exploration.sampled:
            exploration.spread(_FULL_LOOK)
        # The search and the proofs take in every method: what looks like a query may not be one.
        self._methods, self.proofs = target.methods, self._prove()
        self.complete = self._is_complete()
        self._hunt()
        self.complete = self._is_complete()
        target.methods = {n: it for n, it in self._methods.items() if chosen or self._matters(n)}
        routes = self._routes()
        self.transitions = {turn: self._transition(turn, routes) for turn in routes}
        self.turns = {transition: turn for turn, transition in self.transitions.items()}
        self.machine = self._machine()

    def _prove(self) -> Proofs:
        found = self.exploration
        samples = {
            state: [found.instances[number] for number in found.in_state(state)]
            for state in dict.fromkeys(found.states)
        }
        return Proofs(self.target, samples)

    def _is_complete(self) -> bool:
        """Whether every call on every object that there can be was evaluated."""
        found, cls = self.exploration, self.exploration.instances[0].ref.type.cls
        one_start = cls is not None and [len(each.parameters) for each in cls.factories] == [0]
        exact = one_start and not found.starts[0].given and not found.sampled
        return exact and len(found.expanded) == len(found.instances)

    @property
    def _sound(self) -> bool:
        """A turn that was seen, but that the proofs have no way for, shows their premises wrong."""
        return all(map(self.proofs.matching, self.exploration.turns))

    def never_in(self, state: str) -> bool:
        if self.exploration.in_state(state):
            return False
        return self.complete or (self._sound and self.proofs.never_in(state))

    def never_takes(self, turns: Sequence[Turn], first: bool = False) -> bool:
        """For turns that were not seen in a row, or with `first`, not right after a constructor."""
        if self.complete or any(turn.target == UNKNOWN for turn in turns):
            return self.complete
        return self._sound and self.proofs.never_takes(tuple(turns), first)

    def _seen(self, event: str, state: str | None = None) -> dict[Turn, list[CallResult]]:
        """An exception that the language raises counts only where nothing else was seen."""
        seen = {
            turn: list(effects.values())
            for turn, effects in self.exploration.turns.items()
            if turn.event == event and state in (None, turn.source)
        }
        meant = {turn: each for turn, each in seen.items() if not all(e.implicit for e in each)}
        cells = {turn.source for turn in meant}
        return {
            turn: each for turn, each in seen.items() if turn in meant or turn.source not in cells
        }

    def _writes(self, event: str) -> bool:
        return any(each.wrote for effects in self._seen(event).values() for each in effects)

    def _matters(self, event: str) -> bool:
        """Whether the method may change the object, or acts or refuses in some states only."""
        conduct: dict[str, set[object]] = {}
        for turn, effects in self._seen(event).items():
            conduct.setdefault(turn.source, set()).update(
                (turn.error, any(given.kind == "stub" for given, _ in each.inputs.given))
                for each in effects
            )
        stuck = any(cell[1] == event for cell in self.exploration.obstacles)
        ways = [way for way in self.proofs.ways if way.turn.event == event]
        return (
            self._writes(event)
            or len(set(map(frozenset, conduct.values()))) > 1
            or any(way.wrote or (stuck and way.turn.target == ELSEWHERE) for way in ways)
        )

    def _is_settled(self, turn: Turn) -> bool:
        """Whether the cell was seen to depend on nothing but the state."""
        effects = [each for seen in self._seen(turn.event, turn.source).values() for each in seen]
        others = set(self.proofs.fields) - {self.target.field}
        return bool(effects) and not any(
            each.inputs != Inputs(()) or each.read & others for each in effects
        )

    def _unseen(self) -> dict[Turn, MethodPath]:
        """The turns that were not seen, but that some values of the fields allow."""
        unseen: dict[Turn, MethodPath] = {}
        for way in self.proofs.ways:
            turn = way.turn
            new = turn.event and turn not in unseen and turn not in self.exploration.turns
            if new and way.written and not self._is_settled(turn) and way.possible:
                unseen[turn] = way
        return unseen

    def _is_suspect(self, way: MethodPath) -> bool:
        """Whether the table would say something false without this unseen way."""
        turn = way.turn
        if turn.target == ELSEWHERE:
            return turn[:2] in self.exploration.obstacles and turn.error is None
        if turn.target != turn.source:
            return True
        seen = self._seen(turn.event, turn.source)
        return not seen if turn.error else way.wrote or all(other.error for other in seen)

    def _missing(self) -> dict[Turn, bool]:
        """The unseen turns that are worth a search, and for each whether a long one."""
        found = self.exploration
        return {
            turn: self._is_suspect(way)
            for turn, way in self._unseen().items()
            if turn.target != ELSEWHERE
            and found.in_state(turn.source)
            and (turn.target != turn.source or turn[:2] not in found.obstacles)
            and not self.never_takes([turn])
        }

    def _hunt(self) -> None:
        """Ask the solver for what is missing; when that finds no more, repeat calls, and go on."""
        found, deep_looks = self.exploration, 0
        while True:
            known, missing = len(found.turns), self._missing()
            for turn in sorted(missing, key=lambda turn: not missing[turn]):
                if turn not in found.turns:
                    found.seek([turn], _WAYS_TRIED if missing[turn] else 2)
            if len(found.turns) > known:
                found.spread(_FIRST_LOOK // 4)
            elif any(missing.values()) and deep_looks < _DEEP_LOOKS:
                deep_looks += 1
                found.spread(_DEEP_LOOK, only_novel=True)
            else:
                return

    def _routes(self) -> dict[Turn, list[Route]]:
        """The machine's turns, each with some routes through the code that take it."""
        routes = {
            turn: [route_of(each.route) for each in effects]
            for event in self.target.methods
            for turn, effects in self._seen(event).items()
        }
        entered = {(turn.event, turn.target) for turn in routes if turn.target != turn.source}
        for turn, way in self._unseen().items():
            if turn.event not in self.target.methods or not self._is_suspect(way):
                continue
            # Of the impossible ones, only code that never runs at all is worth showing.
            dead_code = turn.target != turn.source and turn[1:3] not in entered
            if turn.target == ELSEWHERE:
                routes[turn._replace(target=UNKNOWN)] = []
            elif not self.never_in(turn.source) and (dead_code or not self.never_takes([turn])):
                routes[turn] = [route_of(way.route)]
        cells = {turn[:2] for turn in routes}
        stuck = (cell for cell in self.exploration.obstacles if cell[1] in self.target.methods)
        return routes | {Turn(*cell, UNKNOWN): [] for cell in stuck if cell not in cells}

    def _transition(self, turn: Turn, routes: Mapping[Turn, list[Route]]) -> Transition:
        method = self.target.methods[turn.event]
        rivals = (other for other in routes if other[:2] == turn[:2] and other != turn)
        others = [route for other in rivals for route in routes[other]]
        return Transition(
            turn.source,
            turn.event,
            turn.target,
            self._kind(turn, self._seen(turn.event, turn.source).get(turn, [])),
            guard=guard_text(method, routes[turn], others) or self._inputs_for(turn),
            line=self.target.line_of(method),
            raises=turn.error,
        )

    def _inputs_for(self, turn: Turn) -> str:
        found = self.exploration
        tried = (found.tried[number].values() for number in found.in_state(turn.source))
        edges = [it for each in tried for it in each if it and it.turn.event == turn.event]
        own = [edge.effect.inputs for edge in edges if edge.turn == turn]
        others = [edge.effect.inputs for edge in edges if edge.turn != turn]
        method = self.target.methods[turn.event]
        return inputs_text(method, own, others, self.target.language.unparse, not turn.error)

    def _kind(self, turn: Turn, effects: list[CallResult]) -> Kind:
        if turn.target != turn.source:
            return Kind.VALID
        if turn.error:
            return Kind.REFUSED
        if not effects:
            wrote = any(way.wrote for way in self.proofs.matching(turn))
            return Kind.VALID if wrote else self._ignored
        if self._writes(turn.event):
            return Kind.VALID if any(each.wrote for each in effects) else self._ignored
        # A method that changes nothing anywhere, such as `read`, works where it is not refused.
        acts = any(given.kind == "stub" for each in effects for given, _ in each.inputs.given)
        refuses = any(other.error for other in self._seen(turn.event))
        return Kind.VALID if acts or refuses else self._ignored

    def open_ended(self) -> dict[str, Function]:
        """The methods that may also lead to states or by transitions that the machine lacks."""
        ways = [] if self.complete or self.proofs.closed else self.proofs.ways
        vague = {way.turn.event for way in ways if way.turn.target == ELSEWHERE}
        shown = {turn.event for turn in self.transitions if turn.target == UNKNOWN}
        return {name: it for name, it in self._methods.items() if name in vague - shown}

    def cause(self, transition: Transition) -> Cause | None:
        """What kept a call in the transition's cell from being evaluated."""
        return self.exploration.obstacles.get((transition.source, transition.event))

    def _machine(self) -> StateMachine:
        target, transitions = self.target, list(self.transitions.values())
        initial = self.exploration.states[0]
        used = [initial, *(end for each in transitions for end in (each.source, each.target))]
        states = tuple(dict.fromkeys([*target.members, *used]))
        order = {name: index for index, name in enumerate((*states, *target.methods))}
        transitions.sort(key=lambda each: (order[each.source], order[each.event], not each.valid))
        left = {each.source for each in transitions if each.target != each.source}
        return _ClassMachine(
            name=target.name,
            states=states,
            events=tuple(target.methods),
            initial=initial,
            transitions=tuple(transitions),
            # Code has no mark for a final state, so a state that nothing leaves is taken as one.
            finals=frozenset(it for it in used if it not in left and not self.never_in(it)),
            file=str(target.source.path),
        )
