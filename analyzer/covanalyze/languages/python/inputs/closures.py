"""A closure that is handed out, as a test calls it: it first calls the function around it."""

import ast
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property, partial

from covanalyze.ir import nodes as ir
from covanalyze.ir.data import Datum, Given
from covanalyze.ir.program import Function, Parameter
from covanalyze.ir.types import guess
from covanalyze.languages.python import library
from covanalyze.languages.python.inputs import library_factories, markers, receivers
from covanalyze.languages.python.inputs.entry_points import EntryPoint, is_literal, required
from covanalyze.languages.python.program import names
from covanalyze.languages.python.program.classes import UserClass
from covanalyze.languages.python.program.closures import Way, handed_out_by
from covanalyze.languages.python.program.functions import Def
from covanalyze.languages.python.program.routines import Closure
from covanalyze.languages.python.program.types import CELL, CONTENT, MOCK
from covanalyze.languages.python.semantics import registering, stubs
from covanalyze.languages.python.syntax.scopes import is_called, parent, scope_of
from covanalyze.symbolic import terms
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.signals import PathEnded
from covanalyze.symbolic.values import Int, Mock, Opaque, Ref, Tuple, Value

_WRAPS = "functools.wraps"
_ANY_EXCEPTION = library_factories.made_by(
    "type", library_factories.LibraryFactory("Exception", None)
)
# One more input of a closure with a state: how often the test first makes the same call.
EARLIER = "earlier_calls"
_MOST_EARLIER = 3
_CONTAINERS = re.compile(r"dict|list|set|collections\.\w+")


def _has_state(closure: Def) -> bool:
    """Whether it assigns a captured variable, or has captured a collection that starts empty."""
    for variable in closure.scope.captured:
        for binding in variable.bindings:
            value = getattr(parent(binding), "value", None)
            made = names.dotted(value.func) if isinstance(value, ast.Call) else ""
            empty = value is not None and ast.unparse(value) in ("[]", "{}")
            if scope_of(binding) is closure.scope or empty or _CONTAINERS.fullmatch(made):
                return True
    return False


def _is_wrapped(function: Def, parameter: Parameter) -> bool:
    """Whether it is a function that a closure calls, as what a decorator is applied to is."""
    variable = function.scope.variables.get(parameter.name)
    if variable is None or parameter.role not in ("positional", "keyword"):
        return False
    if any(isinstance(each.cls, UserClass) for each in parameter.type.candidates):
        return False
    return any(
        (is_called(use) and scope_of(use).function is not function.scope)
        or names.dotted(getattr(parent(use), "func", None)) == _WRAPS
        for use in variable.uses
    )


def _is_caught(function: Def, parameter: Parameter) -> bool:
    """Whether it says what a handler catches, as `errors` does in `except errors:`."""
    variable = function.scope.variables.get(parameter.name)
    handled = (
        isinstance(parent(use), ast.ExceptHandler) for use in (variable.uses if variable else ())
    )
    return parameter.role in ("positional", "keyword") and any(handled)


def _without_raising(
    m: Machine, function: Function, values: Sequence[Value], captured: dict[str, Value]
) -> Value:
    """A call that only prepares the row. The paths on which it raises are dropped."""
    thrown, m.throws = m.throws, []
    try:
        return m.call(function, values, captured)
    finally:
        m.throws = thrown


class HandedOut(EntryPoint):
    """Its parameters are those of the `holder`, renamed where need be, and then its own.

    A row that does not get the closure from the holder is no row. A proof leaves the holder out,
    and lets each captured variable hold anything.
    """

    def __init__(self, holder: EntryPoint, target: Def, way: Way) -> None:
        super().__init__(holder.function, holder.direct)
        self.holder, self.target, self.way = holder, target, way
        self.name, self.span = f"{holder.name}.{target.simple_name}", target.span
        self.holders = [*holder.holders, holder.name]
        self.signature, self.implied, self.is_async = "", None, target.is_async
        # The name of the given whose target has the path of the mock that it is registered with.
        self.registrar = f"@{self.module.source(way.registrar)}" if way.registrar else ""
        inner = target.wrappers
        self.is_wrapped = bool(inner) and inner[-1] is not way.registrar

    def _inherited(self, each: Parameter, taken: set[str]) -> Parameter:
        name, owner = each.name, self.function.owner
        if each.role == "receiver" and owner:
            name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", owner.simple_name).lower()
        while name in taken:
            name += "_"
        taken.add(name)
        if each.role == "receiver" and owner:  # this is no method of that class
            of = receivers.receiver_type(owner, name)
            return replace(each, name=name, role="positional", type=of)
        if _is_wrapped(self.holder.target, each):
            return replace(each, name=name, type=guess(MOCK), annotated=False)
        if _is_caught(self.holder.target, each):
            return replace(each, name=name, type=guess(_ANY_EXCEPTION), annotated=False)
        return replace(each, name=name)

    def _own(self, each: Parameter) -> Parameter:
        target = self.target
        is_computed = each.default and not is_literal(target.default_nodes[each.name])
        if is_computed and not markers.has_marker_as_default(target, each.name):
            each = required(each)
        return markers.applied(target, each)

    @cached_property
    def parameters(self) -> Sequence[Parameter]:
        own = [self._own(each) for each in self.target.parameters]
        taken = {each.name for each in own}
        return [
            *(self._inherited(each, taken) for each in self.holder.parameters),
            *own,
            *self._block,
            *self._earlier,
        ]

    @cached_property
    def _earlier(self) -> Sequence[Parameter]:
        target = self.target
        if (
            target.is_async
            or target.is_generator
            or target.returns_lazily
            or not _has_state(target)
        ):
            return []
        counts = replace(library.INT, only=tuple(range(_MOST_EARLIER + 1)))
        return [Parameter(EARLIER, guess(counts), "keyword", annotated=False)]

    @cached_property
    def examples(self) -> Sequence[tuple[Datum, ...]]:
        return ()

    @cached_property
    def convention(self) -> str:
        return self.holder.convention + self.target.convention

    @property
    def markers(self) -> str:
        return self.target.markers

    @cached_property
    def as_called(self) -> Function:
        return self

    @cached_property
    def through_decorators(self) -> Function | None:
        return None

    def _begin(self, m: Machine) -> None:
        held = m.state.locals
        outer = [held.pop(each.name) for each in self.parameters[: len(self.holder.parameters)]]
        if m.proving:
            super()._begin(m)
            for each in self.target.scope.captured:
                held[each.local] = Opaque(m.unknowns.name())
            return
        self._check_arguments(m)
        noted = registering.watch(m, self.target)
        result = _without_raising(m, self.holder, outer, {})
        m.stub_calls[:] = [each._replace(is_set_up=True) for each in m.stub_calls]
        m.split(m.field(noted, CONTENT) if self.way.registrar else result, partial(self._enter, m))

    def _enter(self, m: Machine, found: Value) -> None:
        """Take the closure from what the holder has handed out, and make its variables local."""
        if self.way.registrar or self.way.position is not None:
            slots = found.items.slots if isinstance(found, Tuple) else ()
            index = 1 if self.way.position is None else self.way.position
            if index >= len(slots):
                raise PathEnded
            if self.way.registrar and m.supplier and isinstance(slots[0], Mock):
                stub = stubs.Stub("decorator", slots[0].path)
                m.supplier.given(m, Given(self.registrar, "stub", MOCK, stub))
            found = slots[index]
        m.split(found, partial(self._prepare, m))

    def _prepare(self, m: Machine, found: Value) -> None:
        captured = self._closure(m, found).captured
        count = m.state.locals[EARLIER] if self._earlier else None
        for made in range(_MOST_EARLIER):
            if isinstance(count, Int):
                m.branch(terms.gt(count.term, made), partial(self._call_earlier, m, captured))
        m.state.locals.update(captured)

    def _call_earlier(self, m: Machine, captured: dict[str, Value]) -> None:
        values = [m.state.locals[each.name] for each in self.target.plain]
        if self.target.plain and self.target.plain[-1].role == "double_star":
            values[-1] = library.call_method(m, values[-1], "copy", (), {})
        _without_raising(m, self.target, values, captured)

    def _closure(self, m: Machine, value: Value) -> Closure:
        """The target in the value, as `undecorated` finds it under the project's own decorators."""
        found = [value]
        for each in found:
            if isinstance(each, Closure) and each.function is self.target:
                return each
            if isinstance(each, Closure) and each.function.name == self.target.name:
                break  # the test would take it for the target
            if isinstance(each, Ref) and each.type is CELL:
                found.append(m.field(each, CONTENT))
            elif self.is_wrapped and isinstance(each, Closure):
                renamed = isinstance(each.function, Def) and each.function.has_decorator(_WRAPS)
                if renamed or not self.way.registrar:  # `registered` looks for the name
                    found += [one for one in each.captured.values() if one not in found]
        raise PathEnded

    @cached_property
    def body(self) -> ir.Body:
        return ir.Op(self._begin, (), self.span.line), *self._consumed()


def with_closures(entries: Iterable[EntryPoint]) -> list[EntryPoint]:
    """Each entry, followed by those of the closures that it hands out."""
    listed: list[EntryPoint] = []
    for entry in entries:
        inner = [HandedOut(entry, *each) for each in handed_out_by(entry.target)]
        spelt = [each.name for each in inner]
        for index, each in enumerate(inner):  # two lambdas, or a `def` on each side of an `if`
            if earlier := spelt[:index].count(each.name):
                each.name += f"_{earlier + 1}"
        listed += [entry, *with_closures(inner)]
    return listed
