"""A class as the subject of a design."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from covanalyze.base.errors import InputError
from covanalyze.ir.data import Change, Datum, Given, Inputs, Outcome
from covanalyze.ir.program import Parameter
from covanalyze.ir.types import NONE
from covanalyze.languages.language import Call, Script
from covanalyze.states.charts.labels import split_outside_brackets
from covanalyze.states.classes.exploration import ExploredCall
from covanalyze.states.classes.extraction import UNKNOWN, Extraction
from covanalyze.states.classes.target import Turn
from covanalyze.states.design.product import build_product
from covanalyze.states.design.results import (
    Case,
    ExtractedClass,
    Goal,
    Link,
    Move,
    Remark,
    Status,
    Step,
    Written,
)
from covanalyze.states.design.subject import Reachability
from covanalyze.states.machines.machine import Run, Transition
from covanalyze.states.machines.naming import Names
from covanalyze.states.readers.cases import fitting, unclear
from covanalyze.suite.search.instances import CallResult, is_clock

_OBJECTS_TRIED = 12
_WAYS_TRIED = 3
_WIDER_LOOK = 40_000
_BUDGET = 1_500_000  # steps of the evaluator, for each of two searches


@dataclass(frozen=True, slots=True)
class _Call(Move):
    """`start` is the constructor's inputs, on a test's first move."""

    inputs: Inputs = Inputs(())  # noqa: RUF009
    start: Inputs | None = None


class ClassSubject:
    def __init__(self, extraction: Extraction) -> None:
        self.machine = extraction.machine
        self._extraction = extraction
        self._exploration = extraction.exploration
        self._target = extraction.target

    def reach(self, goals: Mapping[int, Goal]) -> Reachability:
        return _ClassReach(self._extraction, goals)

    def _evaluate(self, moves: Sequence[Move]) -> tuple[CallResult, list[CallResult]]:
        """What the constructor and each call do, evaluated afresh.

        The clock is left real if the test comes out the same whatever the time is.
        """
        evaluator, effects = self._target.evaluator, self._effects(moves)
        assert effects is not None, "a planned test does not take its transitions"
        answers = [answer for effect in effects for answer in effect.answers]
        clocks = [datum for given, datum in answers if is_clock(given)]
        if clocks and all(datum.type.kind != "raise" for datum in clocks):
            evaluator.real_clock = True
            try:
                effects = self._effects(moves) or effects
            finally:
                evaluator.real_clock = False
        return effects[0], effects[1:]

    def _effects(self, moves: Sequence[Move]) -> list[CallResult] | None:
        target, calls = self._target, [move for move in moves if isinstance(move, _Call)]
        start = calls[0].start if calls else None
        made = target.evaluator.construct(start or self._exploration.starts[0])
        if not isinstance(made, CallResult) or target.named(made.state) != self.machine.initial:
            return None
        effects = [made]
        for call in calls:
            turn = self._extraction.turns[call.transition]
            before = effects[-1]
            effect = target.evaluator.call(before.after, target.methods[turn.event], call.inputs)
            if not isinstance(effect, CallResult):
                return None
            source, reached = target.named(before.state), target.named(effect.state)
            if Turn(source, turn.event, reached, effect.raised) != turn:
                return None
            effects.append(effect)
        return effects

    def replay(self, number: int, moves: Sequence[Move]) -> Case:
        made, effects = self._evaluate(moves)
        unparse = self._target.language.unparse
        steps = [
            Step(
                move.transition,
                self._data(self._target.methods[move.transition.event].parameters[1:], effect),
                {},
                ambiguous=False,
                returns=unparse(value) if (value := _checked(effect)) else None,
            )
            for move, effect in zip(moves, effects, strict=True)
        ]
        given = [f"{name}={text}" for name, text in self._data((), made).items()]
        return Case(
            number, tuple(steps), start=", ".join([unparse(made.inputs.arguments[0]), *given])
        )

    def _data(self, parameters: Sequence[Parameter], effect: CallResult) -> dict[str, str]:
        arguments = zip(parameters, effect.inputs.arguments, strict=False)
        data = {each.name: datum for each, datum in arguments if datum.type.kind != "default"}
        data |= {given.name: datum for given, datum in effect.inputs.given if given.type != NONE}
        return {name: self._target.language.unparse(datum) for name, datum in data.items()}

    def origin(self, walks: Sequence[Sequence[Move]]) -> ExtractedClass:
        target, scripts = self._target, [self._script(moves) for moves in walks]
        return ExtractedClass(target.language.name, target.source, target.field, scripts)

    def _script(self, moves: Sequence[Move]) -> Script:
        target, (made, effects) = self._target, self._evaluate(moves)

        def outcome(effect: CallResult) -> Outcome:
            return Outcome(
                "raises" if effect.error else "returns",
                _checked(effect),
                effect.error,
                changes=(Change(target.receiver.name, target.field, effect.state),),
            )

        methods = [None, *(target.methods[move.transition.event] for move in moves)]
        calls = [
            Call(method, effect.inputs, outcome(effect))
            for method, effect in zip(methods, [made, *effects], strict=True)
        ]
        answers = [answer for effect in (made, *effects) for answer in effect.answers]
        return target.language.sequence(
            next(iter(target.methods.values())), calls, _in_order(answers)
        )

    def follow(self, steps: Sequence[Written]) -> list[Move]:
        edges: list[ExploredCall] = []
        for step in steps:
            tail = edges[-1].head if edges else 0
            fits = fitting(self.machine, self._exploration.states[tail], step)
            turns = [self._extraction.turns[each] for each in fits]
            options = {e.turn: e for e in reversed(self._options(tail, step)) if e.turn in turns}
            # A step that names no data is meant to succeed.
            meant = [edge for turn, edge in options.items() if not turn.error] or [
                *options.values()
            ]
            if len(meant) > 1 and len({edge.turn.target for edge in meant}) > 1:
                raise unclear(step)
            if meant:
                edges.append(meant[0])
                continue
            unspecified = not any(each.data for each in steps[: len(edges) + 1])
            way = [edge.turn for edge in edges]
            solved = (self._exploration.solve([*way, turn]) for turn in turns if unspecified)
            edges = next(filter(None, solved), [])
            if not edges:
                message = f"no call of {step.event!r} was found that does this here"
                raise InputError(message, line=step.line)
        return _moves(self._extraction, edges)

    def _options(self, tail: int, step: Written) -> list[ExploredCall]:
        """The known calls, with the arguments that the step gives in place of their own."""
        known = self._exploration.calls(tail, step.event, thoroughly=True)
        method, language = self._target.methods[step.event], self._target.language
        parameters = [each.name for each in method.parameters[1:]]
        names, written = Names(parameters), {}
        pieces = filter(None, map(str.strip, split_outside_brackets(step.data, ",")))
        for position, piece in enumerate(pieces):
            name, sign, text = piece.partition("=")
            if sign and "(" in name:  # what a stub gives follows from the next state
                continue
            if not (sign and name.strip().isidentifier()):
                name, text = (*parameters[position:], piece)[0], piece
            if (parameter := names.find(name.strip())) is None:
                what = f"parameter of {step.event!r} named"
                raise InputError(names.miss(what, name.strip()), line=step.line)
            try:
                written[parameter] = language.parse_value(method, parameter, text.strip())
            except InputError as error:
                raise InputError(error.message, line=step.line) from None
        calls = []
        for edge in known:
            inputs = edge.effect.inputs
            arguments = tuple(map(written.get, parameters, inputs.arguments))
            calls.append(
                self._exploration.call(tail, step.event, inputs._replace(arguments=arguments))
            )
        return [edge for edge in calls if edge]


def _in_order(answers: Sequence[tuple[Given, Datum]]) -> list[tuple[Given, Datum]]:
    """Each stub's results, numbered over the whole test. One alone is given every time."""
    results: dict[object, list[tuple[Given, Datum]]] = {}
    for given, datum in answers:
        own = results.setdefault(given.target, [])
        own.append((replace(given, call=len(own)), datum))
    for own in results.values():
        if len({(_sort_of(given, it), it) for given, it in own}) == 1:
            del own[1:]
    return [answer for own in results.values() for answer in own]


def _sort_of(given: Given, datum: Datum) -> str:
    """The same for the successive results of one call, unless they are mocks: each is its own."""
    return given.name if datum.type.kind == "mock" else re.sub(r"\) #\d+$", ")", given.name)


def _checked(effect: CallResult) -> Datum | None:
    """A result is checked if it is a plain value. Objects are not the point here."""
    plain = effect.value and effect.value.type.kind in ("bool", "int", "float", "str", "enum")
    return effect.value if plain else None


def _moves(extraction: Extraction, edges: Sequence[ExploredCall]) -> list[Move]:
    starts = extraction.exploration.starts
    return [
        _Call(extraction.transitions[e.turn], {}, e.effect.inputs, None if at else starts[e.tail])
        for at, e in enumerate(edges)
    ]


class _ClassReach(Reachability):
    def __init__(self, extraction: Extraction, goals: Mapping[int, Goal]) -> None:
        super().__init__(extraction.machine, goals)
        self._extraction = extraction
        self._exploration = found = extraction.exploration
        self._links: tuple[int, list[list[Link]]] = (-1, [])
        self._widened = False
        self._until = found.target.evaluator.steps + _BUDGET
        met = build_product(self.links, goals).graph.meeting
        for number, goal in goals.items():
            if number not in met and not extraction.complete:
                any(self._pursue(run) for run in goal.runs)
        self._until = found.target.evaluator.steps + _BUDGET

    @property
    def _spent(self) -> bool:
        return self._exploration.target.evaluator.steps > self._until

    def _turns(self, run: Run) -> list[Turn]:
        return [self._extraction.turns[each] for each in run]

    def _pursue(self, run: Run) -> bool:
        found, turns = self._exploration, self._turns(run)
        if self._spent or not all(turn in found.turns for turn in turns):
            return False
        tails = found.in_state(run[0].source)[:_OBJECTS_TRIED]
        if any(found.follow(tail, turns) for tail in tails):
            return True
        if self.never_takes(run):
            return False
        later = found.in_state(run[0].source)[_OBJECTS_TRIED:]
        followed = (found.follow(tail, turns) for tail in later if not self._spent)
        return found.seek(turns, _WAYS_TRIED) or any(followed)

    @property
    def links(self) -> Sequence[Sequence[Link]]:
        found = self._exploration
        size = sum(map(len, found.tried)) + len(found.starts)
        if self._links[0] != size:
            self._links = size, self._listed()
        return self._links[1]

    def _listed(self) -> list[list[Link]]:
        """With several constructions, configuration 0 stands before them all."""
        found, transitions = self._exploration, self._extraction.transitions
        shift, extra = int(len(found.starts) > 1), set(self.extra)
        links: list[list[Link]] = [[] for _ in range(shift)]
        for tail, tried in enumerate(found.tried):
            edges: dict[tuple[Turn, int], ExploredCall] = {}
            for edge in filter(None, tried.values()):
                transition = transitions.get(edge.turn)
                if transition and (transition.valid or transition in extra or edge.head != tail):
                    edges.setdefault((edge.turn, edge.head), edge)
            start = found.starts.get(tail)
            links.append(
                [
                    Link(_Call(transitions[turn], {}, edge.effect.inputs, start), head + shift)
                    for (turn, head), edge in edges.items()
                ]
            )
            if shift and start:
                links[0] += links[-1]
        return links

    @property
    def horizon(self) -> float:
        return math.inf if self._extraction.complete else 0

    @property
    def plain(self) -> bool:
        found = self._exploration
        return self._extraction.complete and len(set(found.states)) == len(found.states)

    def never_in(self, state: str) -> bool:
        return state != UNKNOWN and self._extraction.never_in(state)

    def never_takes(self, run: Run) -> bool:
        return self._extraction.never_takes(self._turns(run))

    def never_first(self, transition: Transition) -> bool:
        return self._extraction.never_takes(self._turns((transition,)), first=True)

    def explain(self, goal: Goal) -> tuple[Status, Remark]:
        if not goal.runs and not self.never_in(goal.label):
            return "unknown", Remark("not_found")
        status, remark = super().explain(goal)
        steps = (each for run in goal.runs for each in run if each not in self.taken)
        cause = next(filter(None, map(self._extraction.cause, steps)), None)
        if status == "unknown" and cause:
            kind = f"cause_{cause.code}" if cause.code in ("inputs", "size") else "cause_other"
            remark = Remark(kind, {"detail": cause.detail}, cause.line or goal.line)
        return status, remark

    def realise(self, run: Run) -> list[Move] | None:
        found, turns = self._exploration, self._turns(run)
        if self._spent or not all(turn in found.turns for turn in turns):
            return None
        followed = (found.follow(start, turns) for start in list(found.starts))
        edges = next(filter(None, followed), None) or found.solve(turns)
        if not edges and not self._widened:  # then the best tests must come from the links
            self._widened = True
            found.spread(_WIDER_LOOK)
        edges = edges or found.follow_loosely(0, turns)
        if not edges or not all(edge.turn in self._extraction.transitions for edge in edges):
            return None
        return _moves(self._extraction, edges)

    def remarks(self) -> list[Remark]:
        target = self._extraction.target
        remarks = [Remark("setter", {"method": name}) for name in target.setters]
        return remarks + [
            Remark("computed", {"method": name}, target.line_of(method))
            for name, method in self._extraction.open_ended().items()
        ]
