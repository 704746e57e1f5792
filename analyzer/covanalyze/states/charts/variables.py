"""What the names in guards and actions stand for.

A name that an action assigns is a variable, and starts as 0 or false. One that only the initial
arrow assigns is a constant. Any other name is data that comes with the event.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace

from networkx.utils import UnionFind

from covanalyze.base.errors import InputError
from covanalyze.states.charts.chart import Arrow, ChartNode
from covanalyze.states.charts.labels import read_assignment, read_guard, read_signature
from covanalyze.states.machines import expressions
from covanalyze.states.machines.expressions import (
    Expression,
    Name,
    Operation,
    Value,
    evaluate,
    names,
)
from covanalyze.states.machines.machine import EventParameter, Transition
from covanalyze.states.machines.naming import WORD, in_words

_ASSIGNMENT = re.compile(r"([^\W\d][\w.]*)\s*(\+\+|--|[-+*/%:|&^]?=(?!=))")


class ChartNames:
    def __init__(self, arrows: list[Arrow], nodes: list[ChartNode], events: list[str]) -> None:
        actions = [(text, arrow.line) for arrow in arrows for text in arrow.label.actions]
        actions += [(text, node.line) for node in nodes for text in (*node.entry, *node.exit)]
        parsed = {text: found for text, _ in actions if (found := read_assignment(text))}
        read = names(*(read_guard(arrow.label.guard) for arrow in arrows))
        used = read | names(*(value for _, value in parsed.values()))

        self._events: dict[str, str] = {}
        self._declared: dict[str, dict[str, EventParameter]] = {}
        for text in [*events, *(arrow.label.event for arrow in arrows)]:
            event, data = read_signature(text) or (text, [])
            # `press(A)` and `press(B)` are two events, unless something reads A or B.
            if not data or any(datum.name in used for datum in data):
                self._events[text] = event
                known = self._declared.setdefault(event, {})
                for datum in data:
                    if datum != EventParameter(datum.name) or datum.name not in known:
                        known[datum.name] = datum

        self._variables = self._tracked(read, list(parsed.values()))
        self._assignments = {
            text: found for text, found in parsed.items() if found[0] in self._variables
        }
        for text, line in actions:
            attempt = _ASSIGNMENT.match(text)
            if attempt and attempt[1] in read | self._variables and text not in self._assignments:
                message = f"cannot compute {text!r}: a variable holds an integer or a Boolean"
                raise InputError(message, line=line)

    def _tracked(self, read: set[str], assignments: list[tuple[str, Expression]]) -> set[str]:
        """The variables that guards depend on, and any others that can be computed.

        So `status = OK`, which nothing reads, stays an action in words.
        """
        assigned = {name for name, _ in assignments}
        needed = set(read)
        while more := names(*(value for name, value in assignments if name in needed)) - needed:
            needed |= more
        declared = {name for data in self._declared.values() for name in data}
        tracked = set(assigned)
        while vague := {
            name
            for name, value in assignments
            if name in tracked - needed and names(value) - tracked - declared
        }:
            tracked -= vague
        return tracked

    def event(self, text: str) -> str:
        return self._events.get(text, text)

    def assigns(self, action: str) -> tuple[str, Expression] | None:
        return self._assignments.get(action)

    def settle(
        self, transitions: list[Transition], first: Mapping[str, Expression], line: int | None
    ) -> tuple[dict[str, Value], dict[str, Value], tuple[Transition, ...]]:
        """The variables' first values, the constants, and the transitions with their data."""
        types = _Types()
        types.assignments(first, line)
        for transition in transitions:
            self._check_names(transition)
            types.expect(transition.condition, _BOOLEAN, transition.line)
            types.assignments(transition.updates, transition.line)
            for datum in self._declared.get(transition.event, {}).values():
                if datum.boolean or datum.low is not None:
                    kind = _BOOLEAN if datum.boolean else _INTEGER
                    types.expect(Name(datum.name), kind, transition.line)
        values: dict[str, Value] = {
            name: False if types.boolean(name) else 0 for name in sorted(self._variables)
        }
        if unknown := names(*first.values()) - values.keys():
            raise InputError(f"{min(unknown)} has no value at the start", line=line)
        values |= {name: evaluate(_fixed(value, {}, line), values) for name, value in first.items()}
        changed = {name for transition in transitions for name in transition.updates}
        constants = {name: value for name, value in values.items() if name not in changed}
        variables = {name: value for name, value in values.items() if name in changed}
        typed = tuple(self._typed(each, constants, types) for each in transitions)
        return variables, constants, typed

    def _check_names(self, transition: Transition) -> None:
        declared = self._declared.get(transition.event, {})
        if both := declared.keys() & self._variables:
            message = f"{min(both)} is both data of {transition.event!r} and a variable: rename one"
            raise InputError(message, line=transition.line)
        beside_variables = names(*transition.updates.values())
        for part in expressions.parts(transition.condition):
            compares = isinstance(part, Operation) and part.operator in expressions.COMPARISONS
            if compares and names(part) & self._variables:
                beside_variables |= names(part)
        for name in sorted(names(transition.condition) | beside_variables):
            if name in self._variables or name in declared:
                continue
            computes = re.search(r"[<>=≤≥≦≧≠&|]", name) or name in beside_variables
            if in_words(name) and computes and self._variables & set(WORD.findall(name)):
                message = f"cannot compute {name!r}: guards work on integers and Booleans"
                raise InputError(message, line=transition.line)
            if name.isupper() and name.isascii() and name in beside_variables:
                raise InputError(
                    f"{name} has no value: set it on the initial arrow (`/ {name} = 3`), "
                    f"or declare it as the event's data (`{transition.event}({name})`)",
                    line=transition.line,
                )

    def _typed(
        self, transition: Transition, constants: Mapping[str, Value], types: "_Types"
    ) -> Transition:
        line = transition.line
        condition = _fixed(transition.condition, constants, line)
        updates = {
            name: _fixed(value, constants, line) for name, value in transition.updates.items()
        }
        declared = self._declared.get(transition.event, {})
        data = tuple(
            replace(declared.get(name, EventParameter(name)), boolean=types.boolean(name))
            for name in sorted({*declared, *names(condition, *updates.values())} - self._variables)
        )
        for datum in data:
            if datum.low is not None and datum.high is not None and datum.low > datum.high:
                raise InputError(f"the range of {datum.name} is empty", line=line)
        return replace(transition, condition=condition, updates=updates, data=data)


def _fixed(expression: Expression, constants: Mapping[str, Value], line: int | None) -> Expression:
    """The expression with its constants put in, which must leave no way to divide by zero."""
    result = expressions.substitute(expression, constants)
    for part in reversed(list(expressions.parts(result))):  # inner divisions first
        divides = isinstance(part, Operation) and part.operator in "/%"
        divisor = part.operands[1] if isinstance(part, Operation) and divides else 1
        if names(divisor) or evaluate(divisor, {}) == 0:
            message = f"in {expressions.show(part)!r}, the divisor must be a constant other than 0"
            raise InputError(message, line=line)
    return result


# No name holds a line break.
_INTEGER, _BOOLEAN = "\ninteger", "\nBoolean"


class _Types:
    """Sorts names into integers and Booleans by their use. An undecided one is an integer."""

    def __init__(self) -> None:
        self._alike = UnionFind()

    def boolean(self, name: str) -> bool:
        return bool(self._alike[name] == self._alike[_BOOLEAN])

    def assignments(self, updates: Mapping[str, Expression], line: int | None) -> None:
        for name, value in updates.items():
            self.expect(Operation("==", (Name(name), value)), _BOOLEAN, line)

    def expect(self, expression: Expression, kind: str, line: int | None) -> None:
        self._alike.union(self._of(expression, line), kind)
        if self.boolean(_INTEGER):
            text = expressions.show(expression)
            raise InputError(f"{text!r} is used both as a number and as true or false", line=line)

    def _of(self, expression: Expression, line: int | None) -> str:
        if isinstance(expression, Name):
            return expression.text
        if not isinstance(expression, Operation):
            return _BOOLEAN if isinstance(expression, bool) else _INTEGER
        operator = expression.operator
        operands: Iterable[Expression] = expression.operands
        wanted = _BOOLEAN if operator in expressions.CONNECTIVES else _INTEGER
        if operator in ("==", "!="):
            wanted, operands = self._of(expression.operands[1], line), expression.operands[:1]
        for operand in operands:
            self.expect(operand, wanted, line)
        logical = operator in (*expressions.CONNECTIVES, *expressions.COMPARISONS)
        return _BOOLEAN if logical else _INTEGER
