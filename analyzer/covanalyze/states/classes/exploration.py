"""The objects that calls lead to, and the calls between them. Each was evaluated concretely."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from covanalyze.base.errors import InputError
from covanalyze.ir.data import Cause, Inputs
from covanalyze.ir.program import Parameter
from covanalyze.states.classes.target import MAX_STATES, ClassUnderTest, Turn
from covanalyze.states.classes.walks import solve
from covanalyze.suite.places import scalar
from covanalyze.suite.search.guessing import Guesser
from covanalyze.suite.search.instances import CallResult, Instance
from covanalyze.suite.search.listing import every_input, likely_inputs, neighbours
from covanalyze.suite.search.vocabulary import Vocabulary, Word
from covanalyze.symbolic import terms
from covanalyze.symbolic.cells import Fields, Items
from covanalyze.symbolic.values import Bool, Int, Ref, Str, Value

_MOST_GUESSES = 150  # for one event in one object
_MOST_KEPT = 6  # inputs for one event in one state, unless each has an outcome of its own
_SURVEYED = 2  # objects in each state on which every guess is tried
_LONGEST_SOLVED = 24
_SOLVING_BUDGET = 120_000  # steps of the evaluator on unknown values
_SOLVING_OVERHEAD = 1_000
_DETOUR_OBJECTS = 60


class ExploredCall(NamedTuple):
    tail: int
    turn: Turn
    effect: CallResult
    head: int


class Exploration:
    """Objects are numbered as they are found. `starts` are those that come from a constructor."""

    def __init__(self, target: ClassUnderTest) -> None:
        self.target = target
        self.instances: list[Instance] = []
        self.states: list[str] = []
        self.starts: dict[int, Inputs] = {}
        # What was tried on each object: None where the call gave no usable result.
        self.tried: list[dict[tuple[str, Inputs], ExploredCall | None]] = []
        # The calls seen to take each turn, one for each route through the code.
        self.turns: dict[Turn, dict[Hashable, CallResult]] = {}
        self.obstacles: dict[tuple[str, str], Cause] = {}
        # The events for which some call, or some result of a call, may be missing.
        self.sampled: set[str] = set()
        self.expanded: set[int] = set()
        self._numbers: dict[Hashable, int] = {}
        self._arrivals: list[ExploredCall | None] = []
        self._by_state: dict[str, list[int]] = {}
        # For each cell, the inputs worth trying, each with the object that it was chosen for.
        self._kept: dict[tuple[str, str], dict[Inputs, int]] = {}
        self._surveyed: set[tuple[int, str]] = set()
        self._novel: set[Hashable] = set()
        self._solved: set[tuple[Turn, ...]] = set()
        self._solving = 0
        vocabulary = Vocabulary()
        cls = target.receiver.type.cls
        for function in (*target.methods.values(), *(cls.factories if cls else ())):
            vocabulary.read(function)
        self._words: list[Word] = [*vocabulary.integers, *vocabulary.floats, *vocabulary.words]

    def guesser(self, parameters: Sequence[Parameter], held: Iterable[Value] = ()) -> Guesser:
        """Arguments are often compared with what the object holds."""
        own: list[Word] = [it.term for it in held if isinstance(it, Int) and type(it.term) is int]
        states = [datum.value for datum in self.target.states.values() if datum.type.kind == "str"]
        return Guesser(parameters, Vocabulary([*own, *self._words, *states]))

    def _number(self, effect: CallResult, arrival: ExploredCall | None) -> int:
        state = self.target.named(effect.state)
        if effect.after.key not in self._numbers:
            self._numbers[effect.after.key] = len(self.instances)
            self._by_state.setdefault(state, []).append(len(self.instances))
            self.instances.append(effect.after)
            self.states.append(state)
            self.tried.append({})
            self._arrivals.append(arrival)
        if len(self._by_state) > MAX_STATES:
            raise InputError(
                f"{self.target.name}.{self.target.field} takes more than {MAX_STATES} values: "
                "name the state field with --field, or the events with --function"
            )
        return self._numbers[effect.after.key]

    def start(self, effect: CallResult) -> int:
        number = self._number(effect, None)
        self.starts.setdefault(number, effect.inputs)
        self._arrivals[number] = None
        return number

    def in_state(self, state: str) -> Sequence[int]:
        return self._by_state.get(state, ())

    def way_to(self, number: int) -> list[ExploredCall]:
        edges = []
        while (edge := self._arrivals[number]) is not None:
            edges.append(edge)
            number = edge.tail
        return edges[::-1]

    def call(
        self, tail: int, event: str, inputs: Inputs, keep: bool = False
    ) -> ExploredCall | None:
        """`keep` has the inputs tried on other objects in this state too."""
        if (event, inputs) not in self.tried[tail]:
            self.tried[tail][event, inputs] = self._call(tail, event, inputs)
        edge = self.tried[tail][event, inputs]
        if edge and keep:
            self._kept.setdefault(edge.turn[:2], {}).setdefault(inputs, tail)
        return edge

    def _call(self, tail: int, event: str, inputs: Inputs) -> ExploredCall | None:
        target, state = self.target, self.states[tail]
        effect = target.evaluator.call(self.instances[tail], target.methods[event], inputs)
        if isinstance(effect, Cause) or effect.inputs.given:
            self.sampled.add(event)
        if isinstance(effect, Cause):
            if effect.code != "inputs":
                self.obstacles.setdefault((state, event), effect)
            return None
        if effect.implicit and effect.wrote:  # a crash half-way leaves nothing to go on with
            self.sampled.add(event)
            return None
        turn = Turn(state, event, target.named(effect.state), effect.raised)
        self.turns.setdefault(turn, {}).setdefault((effect.route, effect.wrote), effect)
        edge = ExploredCall(tail, turn, effect, len(self.instances))
        return edge._replace(head=self._number(effect, edge))

    def calls(self, tail: int, event: str, thoroughly: bool = False) -> list[ExploredCall]:
        state = self.states[tail]
        thoroughly = thoroughly or tail in self._by_state[state][:_SURVEYED]
        if thoroughly and (tail, event) not in self._surveyed:
            self._surveyed.add((tail, event))
            self._survey(tail, event)
        edges = []
        for inputs, first in list(self._kept.get((state, event), {}).items()):
            edge, model = self.call(tail, event, inputs), self.call(first, event, inputs)
            edges += [edge] if edge else []
            if model and not (edge and edge.turn == model.turn):
                shifted = _shifted(inputs, self.instances[first], self.instances[tail])
                others = (self.call(tail, event, each) for each in shifted)
                edges += islice((it for it in others if it and it.turn == model.turn), 1)
        return edges

    def _survey(self, tail: int, event: str) -> None:
        """Try many inputs on one object, and keep those that do something new."""
        target, state = self.target, self.states[tail]
        method, kept = target.methods[event], self._kept.setdefault((state, event), {})
        guesser = self.guesser(method.parameters[1:], self.instances[tail].fields.values())
        every = every_input(guesser.parameters)
        if every is None:
            self.sampled.add(event)
        kept |= dict.fromkeys(every or (), tail)
        guesses, routes, outcomes = (
            [*kept, *(() if every else likely_inputs(guesser))],
            set(),
            set(),
        )
        for inputs in _distinct(guesses):  # which grows meanwhile
            effect = target.evaluator.call(self.instances[tail], method, inputs)
            if isinstance(effect, Cause):
                outcome: Hashable = None
                route: Hashable = None
            else:
                outcome = effect.state, effect.error, effect.implicit
                route = outcome, effect.route
            if route not in routes:
                if outcome not in outcomes or len(kept) < _MOST_KEPT:
                    kept.setdefault(inputs, tail)
                routes.add(route)
                outcomes.add(outcome)
                if isinstance(effect, CallResult) and len(guesses) < _MOST_GUESSES:
                    guesses += neighbours(guesser, effect.inputs, effect.hints)
        if not kept:
            self.obstacles[state, event] = Cause("inputs", "", self.target.line_of(method) or 0)

    def spread(self, steps: int, only_novel: bool = False) -> None:
        """Go on breadth first for about so many steps, and at least into each state found.

        `only_novel` goes on only from objects with a field's value that is new to their state,
        which is how a long count is reached when other fields multiply the objects.
        """
        until = self.target.evaluator.steps + steps
        for number, instance in enumerate(self.instances):  # which grows meanwhile
            state = self.states[number]
            spent = self.target.evaluator.steps > until
            if number in self.expanded or (spent and number != self._by_state[state][0]):
                continue
            facts = {(state, name, _measure(instance, it)) for name, it in instance.fields.items()}
            if only_novel and facts <= self._novel:
                continue
            self._novel |= facts
            self.expanded.add(number)
            for event in self.target.methods:
                self.calls(number, event)

    def follow(self, tail: int, turns: Sequence[Turn]) -> list[ExploredCall] | None:
        """These turns from the object on, with inputs that are known. Backtracks a little."""
        pending: list[list[ExploredCall]] = [[]]
        for _ in range(3 * len(turns) + 20):
            if not pending:
                break
            edges = pending.pop()
            if len(edges) == len(turns):
                return edges
            turn = turns[len(edges)]
            onward = self.calls(edges[-1].head if edges else tail, turn.event)
            pending += [[*edges, edge] for edge in reversed(onward) if edge.turn == turn]
        return None

    def follow_loosely(self, tail: int, turns: Sequence[Turn]) -> list[ExploredCall] | None:
        """With a detour wherever the next turn cannot be taken yet."""
        edges: list[ExploredCall] = []
        for turn in turns:
            way = self._nearest(edges[-1].head if edges else tail, turn)
            if way is None:
                return None
            edges += way
        return edges

    def _nearest(self, start: int, turn: Turn) -> list[ExploredCall] | None:
        ways: dict[int, list[ExploredCall]] = {start: []}
        queue = [start]
        for number in queue:  # which grows meanwhile
            if self.states[number] == turn.source and (last := self.follow(number, [turn])):
                return ways[number] + last
            for event in self.target.methods if len(queue) < _DETOUR_OBJECTS else ():
                for edge in self.calls(number, event):
                    if edge.head not in ways:
                        ways[edge.head] = [*ways[number], edge]
                        queue.append(edge.head)
        return None

    def solve(self, turns: Sequence[Turn]) -> list[ExploredCall] | None:
        """These turns from a constructor on, with inputs that the solver finds."""
        spent = self._solving > _SOLVING_BUDGET or len(turns) > _LONGEST_SOLVED
        if spent or tuple(turns) in self._solved:
            return None
        self._solved.add(tuple(turns))
        plan, steps = solve(self.target, self.states[0], turns)
        self._solving += steps + _SOLVING_OVERHEAD
        made = plan and self.target.evaluator.construct(plan.start)
        if not plan or not isinstance(made, CallResult):
            return None
        # The usual object is preferred, so that tests can be joined.
        for number in (0, None):
            edges = self._carry_out(self.start(made) if number is None else 0, turns, plan.calls)
            if edges is not None:
                return edges
        return None

    def _carry_out(
        self, number: int, turns: Sequence[Turn], calls: Sequence[Inputs]
    ) -> list[ExploredCall] | None:
        edges = []
        for turn, inputs in zip(turns, calls, strict=True):
            edge = self.call(
                number, turn.event, inputs, keep=len(self._kept.get(turn[:2], ())) < 2 * _MOST_KEPT
            )
            if edge is None or edge.turn != turn:
                return None
            edges.append(edge)
            number = edge.head
        return edges

    def seek(self, turns: Sequence[Turn], attempts: int) -> bool:
        """Look for these turns in a row, after the solver's choice of data on a few ways there."""
        seen: set[tuple[Turn, ...]] = set()
        for number in list(self.in_state(turns[0].source))[: 20 * attempts]:
            way = tuple(edge.turn for edge in self.way_to(number))
            if way not in seen and len(seen) < attempts:
                seen.add(way)
                if self.solve([*way, *turns]):
                    return True
        return False


def _distinct(growing: list[Inputs]) -> Iterator[Inputs]:
    seen = set()
    for inputs in growing:
        if inputs not in seen:
            seen.add(inputs)
            yield inputs


def _shifted(inputs: Inputs, old: Instance, new: Instance) -> Iterator[Inputs]:
    """The inputs with a number moved as far as a field has, which `amount == balance` needs."""
    for name, before in old.fields.items():
        after = new.fields.get(name)
        if isinstance(before, Int) and isinstance(after, Int):
            distance = terms.sub(after.term, before.term)
            for at, datum in enumerate(inputs.arguments):
                numbers = datum.type.kind == "int" and isinstance(distance, int) and distance != 0
                if numbers and (moved := scalar(datum.type, datum.value + distance)):
                    arguments = (*inputs.arguments[:at], moved, *inputs.arguments[at + 1 :])
                    yield inputs._replace(arguments=arguments)


def _measure(instance: Instance, value: Value) -> Hashable:
    """A number, Boolean or constant itself; the size of a collection; the numbers in an object."""
    if isinstance(value, Bool | Int):
        return value.term
    if isinstance(value, Str):
        return value.length
    cell = instance.heap.get(value) if isinstance(value, Ref) else None
    if isinstance(cell, Fields):
        return tuple(each.term for each in cell.parts() if isinstance(each, Bool | Int))
    if cell is not None:
        return cell.length if isinstance(cell, Items) else cell.size
    return value if isinstance(value, Ref) else value.type.name
