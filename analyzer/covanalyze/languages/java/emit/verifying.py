"""Checking the calls that the method made on its mocks, and the calls that it did not make."""

import re
from collections.abc import Sequence

from covanalyze.ir.data import Datum, StubCall
from covanalyze.languages.java.emit.checks import Checks
from covanalyze.languages.java.emit.matchers import UNKNOWN, Callee, Matcher, is_stable
from covanalyze.languages.java.emit.mocks import (
    MockingWriter,
    StubbedMethod,
    holder_of,
    mockito_has,
)
from covanalyze.languages.java.emit.writer import SIMPLE, short_name
from covanalyze.languages.java.library import JdkClass
from covanalyze.languages.java.program import ir_types, types
from covanalyze.languages.java.program.types import StaticType
from covanalyze.languages.java.semantics.stubs import Stub

# Of more calls of one method, only the number is checked.
_MOST_CALLS = 8
_CHANGES = re.compile(r"save|insert|update|delete|remove|create|add|put|send|publish|store")


class Verifier:
    def __init__(self, out: MockingWriter, checks: Checks) -> None:
        self._out = out
        self._checks = checks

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

    def _verify(self, stub: Stub, holder: tuple[str, StaticType], listed: str, count: int) -> None:
        out, (name, type) = self._out, holder
        times = (
            ""
            if count == 1
            else f", {out.mockito('times')}({count})"
            if count
            else f", {out.mockito('never')}()"
        )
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
        for method in sorted(methods, key=lambda it: order[id(it.calls[0])]):
            is_query = all(call.target.is_query for call in method.calls)
            if is_query and (method.is_exact or not method.calls[0].arguments):
                continue
            if (holder := self._holder(method.stub)) is None:
                continue
            if method.stub.signature is None:
                self._of_unseen(method, holder)
            elif self._out.can_name_call(holder[1], method):
                self._of_known(method, holder, Callee(self._out, holder[1], method.stub.signature))

    def _of_unseen(self, method: StubbedMethod, holder: tuple[str, StaticType]) -> None:
        """With no signature, only plain values are sure to select the method that was called."""
        data = [each for call in method.calls for each in call.arguments]
        if all(it.type.kind in SIMPLE and it.type.kind != "none" for it in data):
            listed = [", ".join(map(self._out.value, call.arguments)) for call in method.calls]
            for each in dict.fromkeys(listed):
                self._verify(method.stub, holder, each, listed.count(each))

    def _of_known(
        self, method: StubbedMethod, holder: tuple[str, StaticType], callee: Callee
    ) -> None:
        rows = [callee.spread(call) for call in method.calls]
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


def is_worth_denying(call: StubCall) -> bool:
    """Whether it changes something, so that a test should check that it is not made."""
    stub: Stub = call.target
    return stub.is_command or bool(_CHANGES.match(stub.name))
