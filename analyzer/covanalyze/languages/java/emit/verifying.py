"""Checking the calls that the method made on its mocks, and the calls that it did not make."""

import re
from collections.abc import Sequence
from dataclasses import replace

from covanalyze.ir.data import Datum, StubCall
from covanalyze.languages.java.emit.checks import Checks
from covanalyze.languages.java.emit.matchers import UNKNOWN, Callee, Matcher, is_stable
from covanalyze.languages.java.emit.mocks import (
    MockingWriter,
    StubbedMethod,
    holder_of,
    mockito_has,
)
from covanalyze.languages.java.emit.replaying import WatchedCall
from covanalyze.languages.java.emit.writer import SIMPLE, short_name
from covanalyze.languages.java.library import JdkClass
from covanalyze.languages.java.program import ir_types, types
from covanalyze.languages.java.program.classes import UserClass
from covanalyze.languages.java.program.signatures import OF_OBJECT
from covanalyze.languages.java.program.types import OBJECT, StaticType
from covanalyze.languages.java.semantics.stubs import Stub, is_builder

# Of more calls of one method, only the number is checked.
_MOST_CALLS = 8
_CHANGES = re.compile(r"save|insert|update|delete|remove|create|add|put|send|publish|store")


class Verifier:
    def __init__(self, out: MockingWriter, checks: Checks) -> None:
        self._out = out
        self._checks = checks
        # By the call's name and the argument's place: the collections checked as they are passed.
        self._checked_in_passing: set[tuple[str, int]] = set()

    def _holder(self, stub: Stub) -> tuple[str, StaticType] | None:
        """The variable to verify, with the mocked type. The JDK's static methods are left out."""
        out, holder = self._out, holder_of(stub)
        if isinstance(holder, str):
            return out.delegates.get(holder) or (
                out.places[holder] if holder in out.mocks else None
            )
        if holder in out.statics and not isinstance(holder, JdkClass):
            return out.statics[holder], types.of_class(holder)
        return None

    def _verify(
        self, stub: Stub, holder: tuple[str, StaticType], listed: str, count: int | None
    ) -> None:
        """With no `count`, there is at least one such call."""
        out, (name, type) = self._out, holder
        mode = {None: "atLeastOnce", 0: "never"}.get(count, "times")
        times = "" if count == 1 else f", {out.mockito(mode)}({count or ''})"
        call = f"{stub.name}({listed})"
        if stub.mock is not None:
            out.names_method(type, stub)
        self._checks.lines.append(
            f"{name}.verify(() -> {out.type_name(type)}.{call}{times});"
            if stub.mock is None
            else f"{out.mockito('verify')}({name}{times}).{call};"
        )

    def made(self, calls: Sequence[StubCall]) -> None:
        """A query needs no check where its stub answers only the right arguments."""
        every = (it for own in self._out.methods.values() for it in own.values())
        methods = [it for it in every if it.calls and not it.is_set_up]
        order = {id(call): at for at, call in enumerate(calls)}
        counted = set()
        for method in sorted(methods, key=lambda it: order[id(it.calls[0])]):
            is_query = all(call.target.is_query and not call.is_watched for call in method.calls)
            if is_query and (method.is_exact or not method.calls[0].arguments):
                continue
            if (holder := self._holder(method.stub)) is None:
                continue
            called = method.stub.signature
            if called and self._out.can_name_call(holder[1], method):
                self._of_known(method, holder, Callee(self._out, holder[1], called))
            elif not called and _has_plain_arguments(method):
                self._of_unseen(method, holder)
            elif method.stub.mock is not None and (holder[0], method.stub.name) not in counted:
                counted.add((holder[0], method.stub.name))
                self._by_name(method.stub, holder[0], calls)

    def _of_unseen(self, method: StubbedMethod, holder: tuple[str, StaticType]) -> None:
        listed = [", ".join(map(self._out.value, call.arguments)) for call in method.calls]
        for each in dict.fromkeys(listed):
            self._verify(method.stub, holder, each, listed.count(each))

    def _by_name(self, stub: Stub, mock: str, every: Sequence[StubCall]) -> None:
        """A method that no test can write a call of is looked up among those that the mock got."""
        out = self._out
        alike = (it for it in out.methods[holder_of(stub)].values() if it.stub.name == stub.name)
        if any(each.is_set_up for each in alike) or any(it == stub.name for it, _ in OF_OBJECT):
            return
        calls = [it for it in every if (it.target.mock, it.target.name) == (stub.mock, stub.name)]
        out.need("calls")
        name, listed = out.variable(f"{stub.name} calls"), out.jdk_name("java.util.List")
        made = f'calls({mock}, "{stub.name}")'
        self._checks.lines.append(f"{listed}<{out.lang('Object')}[]> {name} = {made};")
        self._checks.count(f"{name}.size()", len(calls))
        for number, call in enumerate(calls if len(calls) <= _MOST_CALLS else ()):
            for at, datum in enumerate(_as_received(call)):
                self._checks.holds(f"{name}.get({number})[{at}]", OBJECT, datum)

    def made_first(self, calls: Sequence[StubCall]) -> None:
        """For a row whose end is not known: the calls before that. More may follow them."""
        verified: set[tuple[str, str]] = set()
        for call in (each for each in calls if not each.target.is_query):
            holder, called = self._holder(call.target), call.target.signature
            if holder is None or called is None or call.target.name[0] == "$":
                continue
            callee = Callee(self._out, holder[1], called)
            if not callee.can_be_named([call]):
                continue
            row = callee.spread(call)
            matchers = [
                (is_stable(datum) and callee.equal_to(datum, True)) or callee.anything(declared)
                for datum, declared in zip(row, callee.parameters(len(row)), strict=True)
            ]
            listed = callee.listed(matchers, row)
            if (call.name, listed) not in verified and len(verified) < _MOST_CALLS:
                verified.add((call.name, listed))
                self._verify(call.target, holder, listed, None)

    def in_passing(self, calls: Sequence[StubCall], watched: Sequence[WatchedCall]) -> None:
        """Mockito keeps no copy of an argument. What the method changes in one after the call is
        therefore checked by the stub itself."""
        out = self._out
        if [each.name for each in calls] != [each.call.name for each in watched]:
            return
        seen = {id(call): each for call, each in zip(calls, watched, strict=True)}
        for method in (it for own in out.methods.values() for it in own.values()):
            holder, called = self._holder(method.stub), method.stub.signature
            if method.is_set_up or method.needs_stubbing or len(method.calls) > _MOST_CALLS:
                continue
            own = [seen[id(call)] for call in method.calls]
            if not (holder and called and any(each.passing for each in own)):
                continue
            if called.static or called.varargs or is_builder(holder[1].cls):
                continue
            if not out.can_name_call(holder[1], method):
                continue
            call, callee = out.variable("call"), Callee(out, holder[1], called)
            is_primitive = called.result.kind == "primitive"
            result = f"{out.mockito('RETURNS_DEFAULTS')}.answer({call})" if is_primitive else "null"
            bodies = [self._as_passed(each, call) for each in own]
            if not any(bodies):
                continue
            steps = (f"doAnswer({call} -> {{ {body}return {result}; }})" for body in bodies)
            declared = callee.parameters(len(called.parameters))
            listed = callee.listed([*map(callee.anything, declared)], [UNKNOWN] * len(declared))
            out.mockito("doAnswer")
            out.names_method(holder[1], method.stub)
            out.statements.append(f"{'.'.join(steps)}.when({holder[0]}).{called.name}({listed});")
            whole = [{it.at for it in each.passing if it.field is None} for each in own]
            self._checked_in_passing |= {(own[0].call.name, at) for at in set.intersection(*whole)}

    def _as_passed(self, watched: WatchedCall, call: str) -> str:
        out, checks = self._out, Checks(self._out)
        for at, key, datum in watched.passing:
            argument = watched.call.arguments[at]
            place = out.places.get(argument.value) if argument.type.kind == "input" else None
            actual, type = place or (f"{call}.getArguments()[{at}]", OBJECT)
            if key is None:
                checks.holds(actual, type, replace(datum, origin=None))
                continue
            if not place and argument.type.kind == "object":
                type = out.nameable(ir_types.static_of(argument.type))
                actual = out.cast(actual, OBJECT, type, to_read=True)
            if isinstance(type.cls, UserClass) and key in type.cls.instance_fields:
                checks.field(type.cls.instance_fields[key], (actual, type), datum)
        return "".join(f"{line} " for line in checks.lines)

    def _of_known(
        self, method: StubbedMethod, holder: tuple[str, StaticType], callee: Callee
    ) -> None:
        rows = [
            [
                UNKNOWN if (call.name, at) in self._checked_in_passing and not is_stable(it) else it
                for at, it in enumerate(callee.spread(call))
            ]
            for call in method.calls
        ]
        differ = any(row != rows[0] for row in rows)

        def exactly(datum: Datum) -> Matcher | None:
            # Two collections that are written differently may be equal.
            is_usable = is_stable(datum) or (not differ and self._checks.is_comparable(datum))
            return callee.equal_to(datum, differ) if is_usable else None

        exact = [[exactly(each) for each in row] for row in rows]
        if all(map(all, exact)) and len(rows) <= _MOST_CALLS:
            listed = [
                callee.listed([*filter(None, it)], row) for it, row in zip(exact, rows, strict=True)
            ]
            for each in dict.fromkeys(listed):
                self._verify(method.stub, holder, each, listed.count(each))
            return
        matchers, later = [], Checks(self._out, self._checks)
        for at, declared in enumerate(callee.parameters(len(rows[0]))):
            first, column = exact[0][at], [row[at] for row in rows]
            if first and all(each[at] == first for each in exact):
                matchers.append(first)
            elif len(rows) <= _MOST_CALLS and not (
                callee.is_spread(at) and declared.kind == "array"
            ):
                matchers.append(self._captor(column, declared, later) or callee.anything(declared))
            else:
                matchers.append(callee.anything(declared))
        self._verify(method.stub, holder, callee.listed(matchers, rows[0]), len(rows))
        self._checks.lines += later.lines

    def _captor(
        self, column: Sequence[Datum], declared: StaticType, later: Checks
    ) -> Matcher | None:
        """Declares one, and adds to `later` the checks of what it gets. None if there are none."""
        out, type = self._out, declared.boxed
        classes = {each.type.cls for each in column}
        if len(classes) == 1 and column[0].type.kind == "object":
            own = out.nameable(ir_types.static_of(column[0].type))
            type = own if types.is_subtype(own, type) else type
        if all(each.type is UNKNOWN.type and not each.is_not_null for each in column):
            return None
        name = out.variable(f"{short_name(type)} captor")
        count = len(later.lines)
        for at, datum in enumerate(column):
            got = f"{name}.getValue()" if len(column) == 1 else f"{name}.getAllValues().get({at})"
            later.holds(got, type, datum)
        if len(later.lines) == count:
            return None
        captor = out.mockito_class("ArgumentCaptor")
        self._checks.lines.append(
            f"{captor}<{out.type_name(type)}> {name} = "
            f"{captor}.forClass({out.class_literal(type)});"
        )
        return Matcher(f"{name}.capture()")

    def in_order(self, calls: Sequence[StubCall]) -> None:
        """Their arguments are checked apart. Static methods are left out."""
        out, found = self._out, []
        for call in calls:
            holder, called = self._holder(call.target), call.target.signature
            if holder is None or called is None or call.target.mock is None:
                return
            if not (callee := Callee(out, holder[1], called)).can_be_named([call]):
                return
            found.append((holder[0], callee, call))
        if not found:
            return
        order, mocks = out.variable("order"), ", ".join(dict.fromkeys(it[0] for it in found))
        lines = self._checks.lines
        lines.append(f"{out.mockito_class('InOrder')} {order} = {out.mockito('inOrder')}({mocks});")
        # Unlike the default, `calls(1)` leaves a stub's later calls for a later line.
        is_repeated = len(calls) > len({call.name for call in calls})
        mode = f", {out.mockito_class('Mockito')}.calls(1)" if is_repeated else ""
        for mock, callee, call in found:
            declared = callee.parameters(len(callee.spread(call)))
            listed = callee.listed([*map(callee.anything, declared)], [UNKNOWN] * len(declared))
            lines.append(f"{order}.verify({mock}{mode}).{call.target.name}({listed});")

    def not_made(self, calls: Sequence[StubCall]) -> None:
        for call in filter(is_worth_denying, calls):
            stub, out = call.target, self._out
            holder, called = self._holder(stub), stub.signature
            own = out.methods.get(holder_of(stub), {}).values()
            if holder is None or called is None or any(it.stub.name == stub.name for it in own):
                continue
            callee = Callee(out, holder[1], called)
            if types.view(holder[1], called.owner.qualified) and callee.can_be_named([call]):
                declared = callee.parameters(len(callee.spread(call)))
                listed = callee.listed([*map(callee.anything, declared)], [UNKNOWN] * len(declared))
                self._verify(stub, holder, listed, 0)

    def left_alone(self, names: Sequence[str]) -> None:
        """Mockito before 3.0.1 has no `verifyNoInteractions`."""
        if names:
            is_known = mockito_has(self._out.unit.program, "Mockito", "verifyNoInteractions")
            check = self._out.mockito(f"verifyNo{'' if is_known else 'More'}Interactions")
            self._checks.lines.append(f"{check}({', '.join(names)});")


def _has_plain_arguments(method: StubbedMethod) -> bool:
    """With no signature, only plain values are sure to select the method that was called."""
    kinds = {each.type.kind for call in method.calls for each in call.arguments}
    return kinds <= {*SIMPLE} - {"none"}


def _as_received(call: StubCall) -> Sequence[Datum]:
    """The arguments as Mockito lists them, as far as that is known: it spreads the variable ones,
    and a method that is out of sight may have widened a number."""
    called, data = call.target.signature, list(call.arguments)
    if called:
        return data[:-1] + list(data[-1].items) if called.varargs else data
    if data and data[-1].type.kind in ("array", "none", "any"):
        data.pop()
    return [UNKNOWN if each.type.kind in ("int", "float") else each for each in data]


def is_worth_denying(call: StubCall) -> bool:
    """Whether it changes something, so that a test should check that it is not made."""
    stub: Stub = call.target
    return call.is_watched or stub.is_command or bool(_CHANGES.match(stub.name))
