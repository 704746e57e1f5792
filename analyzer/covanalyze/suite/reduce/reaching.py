"""The states that calls on a new object lead to, those most like a row's assigned fields first."""

import heapq
import re
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from covanalyze.ir import nodes as ir
from covanalyze.ir.data import Cause, Datum, Given, Inputs
from covanalyze.ir.program import Function
from covanalyze.ir.set_up import SetUpCall
from covanalyze.ir.types import ANY
from covanalyze.languages.language import Language
from covanalyze.suite.reduce.guidance import Guide, parts
from covanalyze.suite.search.instances import CallResult, Contents, Evaluator, Instance
from covanalyze.symbolic.machine import Limits, Machine
from covanalyze.symbolic.modes import concrete
from covanalyze.symbolic.modes.snapshot import snapshot
from covanalyze.symbolic.outside import STUB_RESULTS
from covanalyze.symbolic.values import Ref, Value

MOST_CALLS = 12
_ONE_CALL = Limits(steps=4_000)
_MOST_STUB_VALUES = 4
_MOST_PARTS = 200
# Of so many states that the search goes on from, one is the earliest found, however far it seems.
_BREADTH_EVERY = 4


class Attempt(NamedTuple):
    """A call, with what its stubs give."""

    method: Function
    inputs: Inputs


class Reached(NamedTuple):
    """An object, and how it came about. `results` has its constructor's, then one for each call."""

    attempts: tuple[Attempt, ...]
    results: tuple[CallResult, ...]

    @property
    def instance(self) -> Instance:
        return self.results[-1].after

    @property
    def calls(self) -> list[SetUpCall]:
        return [SetUpCall(method, inputs.arguments) for method, inputs in self.attempts]

    def givens(self, last: Sequence[tuple[Given, Datum]]) -> tuple[tuple[Given, Datum], ...]:
        """Those of a row that makes these calls, and then one that has the givens `last`.

        Each call was run alone, but a row numbers a stub's results over the whole test.
        """
        found = {given: datum for each in self.results for given, datum in each.inputs.given}
        found |= last
        in_turn: dict[str, list[tuple[Given, Datum]]] = {}
        answers = [pair for each in self.results for pair in each.answers]
        for given, datum in [*answers, *sorted(last, key=lambda pair: pair[0].call)]:
            if given.kind == "stub" and (call := re.fullmatch(r"(.*\(\))( #\d+)?", given.name)):
                in_turn.setdefault(call[1], []).append((given, datum))
        for name, results in in_turn.items():
            kept = [*results[:-1][: STUB_RESULTS - 1], results[-1]]
            for at, (given, datum) in enumerate(kept):
                found[replace(given, name=f"{name} #{at + 1}" if at else name, call=at)] = datum
        return tuple(found.items())


class Resumed(Function):
    """A factory that gives an object as earlier calls have left it, without making them again."""

    def __init__(self, instance: Instance) -> None:
        self.name = instance.ref.type.name
        self._instance = instance

    def _resume(self, m: Machine) -> Value:
        m.state.heap.update(self._instance.heap)
        return self._instance.ref

    @cached_property
    def body(self) -> ir.Body:
        return (ir.Return(ir.Op(self._resume, (), 0), 0),)


class StateSpace:
    """The objects that the parameter `name` can hold, as far as their `fields` matter.

    The rows of one table share it, so that no call is evaluated twice.
    """

    def __init__(self, language: Language, name: str, fields: Sequence[str]) -> None:
        self._language, self._fields = language, fields
        self.evaluator = Evaluator(language, name, self._state, _ONE_CALL)
        # A search ends once the evaluator has taken so many steps.
        self.until = 0.0
        self._results: dict[tuple[Hashable, Attempt], CallResult | None] = {}
        # For a call that was refused or did nothing: the fields that it read, and what they held.
        self._idle: dict[Attempt, dict[tuple[str, ...], set[Hashable]]] = {}

    def _state(self, m: Machine, ref: Ref) -> Datum:
        """An item that refers back to the object is not followed, nor is a large value."""
        until = m.steps + _MOST_PARTS

        def cut_off(part: Value) -> Datum | None:
            m.steps += 1
            return Datum(ANY) if part is ref or m.steps > until else None

        held = [(name, snapshot(m, m.field(ref, name), cut_off, True)) for name in self._fields]
        return Datum(ANY, fields=tuple(held))

    def start(self, inputs: Inputs) -> Reached | None:
        """The one argument is the new object."""
        made = self.evaluator.construct(inputs)
        return None if isinstance(made, Cause) else Reached((), (made,))

    def after(self, reached: Reached, attempt: Attempt) -> Reached | None:
        """None unless the call is followed to its end, returns, and changes the object.

        It must use no global: a row would seem to make any change that its set-up has made.
        """
        result = self._result(reached.instance, attempt)
        if result is None or result.error or result.after.key == reached.instance.key:
            return None
        if any(given.kind == "global" for given, _ in result.inputs.given):
            return None
        return Reached((*reached.attempts, attempt), (*reached.results, result))

    def _result(self, instance: Instance, attempt: Attempt) -> CallResult | None:
        if (instance.key, attempt) not in self._results:
            idle = self._idle.setdefault(attempt, {})
            self.evaluator.steps += 2
            if any(_held(instance, read) in seen for read, seen in idle.items()):
                return None
            result = self.evaluator.call(instance, *attempt)
            if isinstance(result, Cause):  # it is unlikely to be followed in another state
                idle[()] = {()}
                return None
            if result.error or not result.wrote:
                read = tuple(sorted(result.read))
                idle.setdefault(read, set()).add(_held(instance, read))
            self._results[instance.key, attempt] = result
        return self._results[instance.key, attempt]

    def _is_self_contained(self, datum: Datum) -> bool:
        """Whether building it uses no stub or global. A run builds all the arguments before the
        first call and a test builds each in its turn, so the order must not matter."""
        if datum.factory is None:
            return all(map(self._is_self_contained, datum.items))
        run = concrete.run(self._language, datum.factory, Inputs(datum.items), _ONE_CALL)
        self.evaluator.steps += run.steps + 20
        return run.outcome is not None and not run.stopped and not run.inputs.given

    def _with_other_stubs(self, reached: Reached, attempt: Attempt, guide: Guide) -> list[Attempt]:
        """The call with one stub's result changed: a payment may have to succeed."""
        result = None if attempt.inputs.given else self._result(reached.instance, attempt)
        return [
            attempt._replace(inputs=attempt.inputs._replace(given=((given, other),)))
            for given, datum in (result.inputs.given if result else ())
            if given.kind == "stub" and not any(it.factory for it in parts([datum]))
            for other in guide.values([datum.type])[:_MOST_STUB_VALUES]
            if other != datum
        ]

    def search(
        self, start: Reached, methods: Sequence[Function], guide: Guide
    ) -> Iterator[tuple[Reached, float]]:
        """Distinct objects with their distances, best first. The caller decides when to stop."""
        attempts = [
            Attempt(method, Inputs(arguments))
            for method in methods
            for arguments in guide.arguments(method)
            if all(map(self._is_self_contained, arguments))
        ]
        varied: set[Attempt] = set()
        found, seen = [start], {start.instance.key}
        distances = [guide.distance(start.results[-1].state)]
        nearest, waiting = [(distances[0], 0)], {0: None}
        while waiting:
            is_breadth = (len(found) - len(waiting) + 1) % _BREADTH_EVERY == 0
            number = next(iter(waiting)) if is_breadth else heapq.heappop(nearest)[1]
            if number not in waiting:
                continue
            del waiting[number]
            reached = found[number]
            yield reached, distances[number]
            for attempt in attempts if len(reached.attempts) < MOST_CALLS else ():  # which grows
                if attempt not in varied and (
                    others := self._with_other_stubs(reached, attempt, guide)
                ):
                    varied.add(attempt)
                    attempts += others
                onward = self.after(reached, attempt)
                if onward and onward.instance.key not in seen:
                    seen.add(onward.instance.key)
                    distances.append(guide.distance(onward.results[-1].state))
                    heapq.heappush(nearest, (distances[-1], len(found)))
                    waiting[len(found)] = None
                    found.append(onward)
                if self.is_spent:
                    return

    @property
    def is_spent(self) -> bool:
        return self.evaluator.steps > self.until

    def replay(self, start: Reached, attempts: Sequence[Attempt]) -> Reached | None:
        reached: Reached | None = start
        for attempt in attempts:
            reached = reached and self.after(reached, attempt)
        return reached


def _held(instance: Instance, names: Sequence[str]) -> Hashable:
    fields = instance.fields
    return tuple(name in fields and Contents(fields[name], instance.heap).key for name in names)
