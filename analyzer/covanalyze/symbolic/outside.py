"""Globals and stubbed calls: what a function depends on besides its arguments."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from covanalyze.ir.data import Cause, Given
from covanalyze.ir.program import Global
from covanalyze.ir.types import ANY, NONE, Type, union
from covanalyze.symbolic import terms, trace
from covanalyze.symbolic.cells import Fields
from covanalyze.symbolic.signals import Exhausted, PathEnded, Unsure
from covanalyze.symbolic.values import Host, Int, Opaque, Ref, Unmodelled, Value

if TYPE_CHECKING:
    from covanalyze.symbolic.machine import Machine

# A row gives a stub this many results. Later calls repeat the last.
STUB_RESULTS = 3
_INITIALIZER_STEPS = 300_000
_COUNT = Type("int", "count")
_GLOBAL = Type("code", "global")
_NOT_KNOWN = object()


def initial_value(m: "Machine", variable: Global) -> Value | None:
    """What the initializer gives, if a concrete run can tell. Its objects become shared."""
    if variable.evaluated is None:
        variable.evaluated = _NOT_KNOWN  # also the answer to an initializer that needs itself
        variable.evaluated = _initialize(m, variable) or _NOT_KNOWN
    return variable.evaluated if isinstance(variable.evaluated, Value) else None


def _initialize(m: "Machine", variable: Global) -> Value | None:
    if variable.initializer is None:
        return None
    own = type(m)(m.language, "concrete", type(m.limits)(steps=_INITIALIZER_STEPS))
    try:
        value = own.call(variable.initializer, ())
    except (PathEnded, Unsure, Exhausted, Unmodelled):
        return None
    # An unknown's name means nothing to another run.
    if any(not name.startswith(trace.INEXACT_PREFIX) for name in own.trace.causes):
        return None
    for ref, cell in own.state.heap.items():
        ref.initial, ref.shared, ref.serial = cell, True, -1
    return value


# The detail of the cause that `constant_changed` gives.
SHARED_CHANGE = "a change to shared data"


def constant_changed(m: "Machine") -> None:
    """The front end took for a constant something that this function changes."""
    cause = Cause("unmodelled", SHARED_CHANGE, m.line)
    if m.concrete:
        raise Unsure(cause)
    m.trace.gap = cause


def _holder(m: "Machine", variable: Global) -> Ref:
    """The object whose one field is the variable."""
    if variable not in m.variables:
        if m.proving:
            cause = Cause("variable", variable.doubt, m.line)
            value = m.unknowns.fresh(variable.type, m.unknowns.name(cause))
            m.variables[variable] = m.unknowns.external(_GLOBAL, Fields({variable.name: value}))
        elif m.supplier is None or not variable.settable:
            raise Unmodelled(variable.name)
        else:
            value = m.supplier.given(m, Given(variable.label, "global", variable.type, variable))
            m.variables[variable] = Ref(_GLOBAL, -1, Fields({variable.name: value}))
    return m.variables[variable]


def read_global(m: "Machine", variable: Global) -> Value:
    cause = Cause("unmodelled", variable.name, m.line)
    if variable.constant if m.proving else variable.fixed_in_rows:
        value = initial_value(m, variable)
        if value is None:
            return m.unknowns.remembered(variable, variable.type, cause)
        if not isinstance(value, Host) and value.type.kind != "enum":
            m.trace.constants.append(variable.name)
        return value
    if not m.proving and (m.supplier is None or not variable.settable):
        return m.unknowns.fresh(variable.type, m.unknowns.name(cause))
    value = m.field(_holder(m, variable), variable.name)
    if isinstance(value, Opaque) and variable.type.kind != "any":  # havocked, but still typed
        return m.unknowns.remembered((value, variable), variable.type, value.name)
    return value


def write_global(m: "Machine", variable: Global, value: Value) -> None:
    m.set_field(_holder(m, variable), variable.name, value)


class MadeCall(NamedTuple):
    """A call on a stub, which the row then expects. See `ir.data.StubCall`."""

    name: str
    target: object
    args: Sequence[Value]
    keywords: Mapping[str, Value]
    is_set_up: bool
    answer: str


def expect_call(
    m: "Machine",
    name: str,
    target: object,
    args: Sequence[Value],
    keywords: Mapping[str, Value],
    answer: str = "",
) -> None:
    if m.concrete and m.speculating is None:
        m.stub_calls.append(MadeCall(name, target, args, keywords, not m.started, answer))
        if m.on_stub_call:
            m.on_stub_call(m.stub_calls[-1])


def _label(name: str, key: Sequence[str] = (), call: int = 0) -> str:
    listed = ", ".join(json.dumps(each, ensure_ascii=False) for each in key)
    return f"{name}({listed})" + (f" #{call + 1}" if call else "")


def stub_called(given: Given) -> str | None:
    """For the result of a call: the name of what is called."""
    ending = _label("", given.key, 0 if given.key else given.call)
    is_call = given.kind == "stub" and given.name.endswith(ending)
    return given.name.removesuffix(ending) if is_call else None


def nth_call(first: Given, call: int) -> Given:
    """The result of a later call of the stub whose first result this is."""
    return replace(first, name=_label(stub_called(first) or "", (), call), call=call)


def answers_in_turn(m: "Machine", name: str, key: tuple[str, ...]) -> bool:
    """Whether the row lists this stub's results call by call, as a table of cases may for any."""
    row = m.supplier
    if row is None:
        return False
    if key:
        return not row.is_open and row.stubs(_label(name)) and not row.stubs(_label(name, key))
    return row.stubs(_label(name, (), 1))


def next_answer(m: "Machine", name: str, key: tuple[str, ...], is_steady: bool) -> str:
    """In a concrete run: the name of the given from which this stub's next call gets its result."""
    if key or is_steady or name not in m.variables:
        return _label(name, key)
    calls = m.field(m.variables[name], "calls")
    assert isinstance(calls, Int) and isinstance(calls.term, int)
    return _label(name, (), calls.term)


def stub(
    m: "Machine",
    name: str,
    target: object,
    args: Sequence[Value],
    returns: Type | None,
    key: tuple[str, ...],
    is_steady: bool,
) -> Value:
    m.effect()
    m.trace.reaches_outside = True
    supplier = m.supplier
    if m.proving or supplier is None:
        # A guess at the result, or its declared type, is no promise by the real callee.
        return m.unknown(f"{name}()", args, ANY if returns is None else returns)
    failures = [Type("raise", error) for names in m.catching for error in names]
    results = union(returns or NONE, *failures)

    def act(value: Value) -> Value:
        if value.type.kind == "raise":
            m.operands = [value]
            m.throw(m.language.exception(m, value.type.name, None), implicit=False)
        return value

    if key or is_steady:
        given = Given(_label(name, key), "stub", results, target, key=key)
        return m.split(supplier.given(m, given), act)
    counter = m.variables.setdefault(name, Ref(_GLOBAL, -1, Fields({"calls": Int(0, _COUNT)})))
    calls = m.field(counter, "calls")
    assert isinstance(calls, Int)
    made = calls.term
    varies = returns is not None or bool(failures)
    m.set_field(
        counter, "calls", Int(terms.clamp(terms.add(made, varies), 0, STUB_RESULTS - 1), _COUNT)
    )

    def result(call: int) -> Value:
        def deliver() -> Value:
            label = _label(name, (), call)
            return m.split(supplier.given(m, Given(label, "stub", results, target, call)), act)

        if call == STUB_RESULTS - 1:
            return deliver()
        return m.branch(terms.eq(made, call), deliver, lambda: result(call + 1))

    return result(0)
