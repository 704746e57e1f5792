"""Calls that a test replaces: those on a mock, and those that reach the outside world."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from covanalyze.ir.data import Given
from covanalyze.ir.types import NONE, Type
from covanalyze.languages.java import library
from covanalyze.languages.java.library import JdkMember
from covanalyze.languages.java.program import ir_types, overloads, types
from covanalyze.languages.java.program.classes import UserClass
from covanalyze.languages.java.program.functions import UserMethod
from covanalyze.languages.java.program.signatures import Signature
from covanalyze.languages.java.program.types import StaticType
from covanalyze.languages.java.semantics import boundary, errors
from covanalyze.languages.java.semantics.closures import Closure
from covanalyze.symbolic import outside
from covanalyze.symbolic.control.calls import RECORDED
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.signals import Unsure
from covanalyze.symbolic.values import NULL, Mock, Unmodelled, Value

# Mockito, JUnit and the loading of classes rely on the static methods of most other JDK classes.
_MOCKABLE_STATICS = re.compile(
    r"java\.(time\..*|nio\.file\.Files|net\.(InetAddress|NetworkInterface|http\.\w+)|sql\.\w+"
    r"|util\.(UUID|Calendar|concurrent\.(Executors|CompletableFuture)))"
)
_QUERY = re.compile(r"(get|is|has|contains|find|lookup)([A-Z]\w*)?|toString|name|size")
_NEVER_STEADY = re.compile(r"has(Next|More)\w*|getAnd\w+|getNext\w*")
# A getter of one of these makes a new one for each call.
_USED_UP = ("Stream", "Iterator", "Enumeration")


Sentinel = Literal["null", "-1", "true"]


class CallSite(NamedTuple):
    """What the code around a call says of its result.

    `key` has the arguments if all are constant texts. A call `is_polled` if a loop waits for its
    result to change, and `ends_with` the result on which a loop over it stops. If the `result`
    `is_erased`, it may be wider than what the call gives. One that `is_examined` is more than
    passed on or added to a text.
    """

    result: StaticType
    is_ignored: bool = False
    key: tuple[str, ...] = ()
    is_polled: bool = False
    is_erased: bool = False
    ends_with: Sentinel | None = None
    is_examined: bool = False


class Callback(NamedTuple):
    """The argument `at` is a lambda for this `method`. A call may give what the lambda gives."""

    at: int
    method: Signature
    passes_on: bool


@dataclass(frozen=True)
class Stub:
    """What a test must replace. `mock` is the collaborator's path, or None for a call that no
    object of the row receives. `signature` is None on a class that is out of sight.

    With the name `STATICS` or `CONSTRUCTION`, it stands for all the static methods of its
    signature's class, or for all the constructors.
    """

    mock: str | None
    name: str
    signature: Signature | None
    # In the givens that say that it calls back, and with what.
    callback: Callback | None = None
    # Whether this call only asks for something, and whether the code drops what it gives.
    is_query: bool = field(default=False, compare=False)
    is_command: bool = field(default=False, compare=False)
    # See `CallSite`.
    is_erased: bool = field(default=False, compare=False)

    @property
    def replaceable(self) -> bool:
        """Whether Mockito can do it."""
        called = self.signature
        if self.mock is not None or called is None or self.name in (STATICS, CONSTRUCTION):
            return True
        if called.owner.qualified == "java.lang.System":
            return called.name == "getProperty"
        if called.owner.qualified == "java.util.Locale":
            return called.name == "getDefault" and not called.parameters
        is_own = isinstance(called.owner, UserClass)
        is_safe = is_own or bool(_MOCKABLE_STATICS.fullmatch(called.owner.qualified))
        return called.static and called.name != "new" and is_safe


STATICS, CONSTRUCTION = "$statics", "$construction"
# The name in a call that interrupts the test's own thread. It is made for real.
INTERRUPT = "$interrupt"
# The name in a given which says that a stub leaves its lambda alone, since that cannot be followed.
NO_CALLBACK = "$no callback"
_YES = replace(library.BOOLEAN, only=(True,))


def _ending_first(type: Type, sentinel: Sentinel) -> Type:
    """A stub repeats its last result, so a row must start from one that ends the loop."""
    if sentinel == "null" and NONE in type.candidates and type.kind in ("union", "any"):
        return replace(type, args=(NONE, *(it for it in type.candidates if it != NONE)))
    if sentinel == "-1" and type.kind == "int" and (type.low or 0) < 0:
        return replace(type, example=-1)
    return replace(type, example=True) if sentinel == "true" and type.kind == "bool" else type


def result_type(target: Stub, site: CallSite) -> Type | None:
    result = site.result
    if result.kind == "void" or (site.is_ignored and target.name != "new"):
        return None
    declared = target.signature.result if target.signature else result
    is_bounded = declared.kind == "variable" and declared.erased != types.OBJECT
    if is_bounded and (
        result.kind == "unknown" or types.is_subtype(result.erased, declared.erased) is False
    ):
        result = declared.erased  # the code around the call asks for less than the bound
    returns = ir_types.input_type(result)
    if target.name != "new":
        return _ending_first(returns, site.ends_with) if site.ends_with else returns
    made = [each for each in returns.candidates if each.kind != "none"]  # never null
    return ir_types.guessed(result, made or [Type("mock", result.simple, cls=result.cls)], None)


def _callback(called: Signature | None, arguments: Sequence[Value]) -> Callback | None:
    """The lambda worth calling among the arguments: it has goals, or the call gives its result."""
    for at, each in enumerate(arguments if called and not called.varargs else ()):
        assert called is not None
        declared = called.parameters[at]
        if isinstance(each, Closure) and (method := overloads.functional_method(declared)):
            gives = types.substitute(method.result, types.bindings_for(declared, method.owner))
            passes_on = called.result in called.variables and gives == called.result
            if passes_on or RECORDED in each.captured:
                return Callback(at, method, passes_on)
    return None


def stub(m: Machine, title: str, target: Stub, arguments: Sequence[Value], site: CallSite) -> Value:
    """A stub that is given a lambda calls it once, as a template or an executor would."""
    if m.proving or m.supplier is None or (target.mock is None and _is_of_jdk(target)):
        return _answered(m, title, target, arguments, site)
    callback = _callback(target.signature, arguments)
    if m.concrete and m.findings.callbacks.setdefault(title, callback) != callback:
        raise Unmodelled(f"{title}()")  # a test treats all its calls alike
    if callback is None:
        return _answered(m, title, target, arguments, site)
    name, refusal = f"{title}() calls back", f"{title}() does not call back"
    if m.supplier.stubs(refusal):
        m.supplier.given(m, Given(refusal, "stub", _YES, Stub(None, NO_CALLBACK, None)))
        return _answered(m, title, target, arguments, site)
    marked, closure = replace(target, callback=callback), arguments[callback.at]
    assert isinstance(closure, Closure)
    m.supplier.given(m, Given(name, "stub", _YES, marked))
    result = _answered(
        m, title, target, arguments, site._replace(is_ignored=site.is_ignored or callback.passes_on)
    )
    passed = [
        m.supplier.given(
            m, Given(f"{name} with #{at + 1}", "stub", _never_null(type), marked, at + 1)
        )
        for at, type in enumerate(closure.takes)
    ]
    try:
        own = closure.call(m, passed)
    except Unsure as stop:
        if not (m.findings.to_stub or m.findings.repairs or stop.cause in m.findings.unknowable):
            m.findings.to_stub, m.findings.is_settled = [refusal], True
        raise
    return library.box(own) if callback.passes_on else result


def _is_of_jdk(target: Stub) -> bool:
    return target.signature is not None and isinstance(target.signature.target, JdkMember)


def _never_null(static: StaticType) -> Type:
    type = ir_types.input_type(static)
    present = [each for each in type.candidates if each.kind != "none"]
    return ir_types.guessed(static, present, None) if present and static.reference else type


def _answered(
    m: Machine, title: str, target: Stub, arguments: Sequence[Value], site: CallSite
) -> Value:
    """Of the exceptions that handlers name, the stub may throw those that the real call could."""
    returns = result_type(target, site)
    target = replace(target, is_erased=site.is_erased)
    is_own = target.mock is not None or isinstance(
        target.signature and target.signature.owner, UserClass
    )
    is_query = bool(returns and _QUERY.fullmatch(target.name))
    is_steady = is_own and is_query and not (site.is_polled or _NEVER_STEADY.fullmatch(target.name))
    is_steady = is_steady and site.result.erased.simple not in _USED_UP
    is_steady = is_steady and not outside.answers_in_turn(m, title, site.key)
    key, is_steady = site.key if is_steady else (), is_steady and not arguments
    if m.concrete and m.supplier:
        is_query |= returns is not None and boundary.is_in_dependency(m)
        made = replace(target, is_query=is_query, is_command=returns is None)
        answer = outside.next_answer(m, title, key, is_steady)
        outside.expect_call(m, title, made, arguments, {}, answer)
    catching = m.catching
    if catching:
        m.catching = [errors.thrown_for(target.signature, names) for names in catching]
    try:
        result = m.stub(title, target, arguments, returns, key, is_steady)
    finally:
        m.catching = catching
    if result is NULL and returns and site.result.kind == "primitive":
        raise Unmodelled(f"{title}()")  # an earlier call has dropped the same result
    return result


def title_of(holder: str, called: Signature) -> str:
    title = f"{holder}.{called.name}"
    if len(overloads.methods_of(types.own_type(called.owner), called.name)) > 1:
        title += f"[{', '.join(each.erased.simple for each in called.parameters)}]"
    return title


def is_builder(cls: object) -> bool:
    """A mock of such a class gives itself wherever it can, as the real one does."""
    return isinstance(cls, UserClass) and cls.simple.endswith("Builder")


def on_mock(
    m: Machine, mock: Mock, called: Signature, arguments: Sequence[Value], site: CallSite
) -> Value:
    target, declared = Stub(mock.path, called.name, called), called.result.erased
    if mock.path.startswith("new ") and mock.path.endswith(")") and not _is_public(called):
        raise Unmodelled(f"{mock.path}.{called.name}()")  # see `emit/mocks.py`
    title = title_of(mock.path, called)
    is_fluent = is_builder(mock.type.cls) and declared.reference and declared != types.OBJECT
    is_fluent = is_fluent and not (m.supplier and m.supplier.stubs(f"{title}()"))
    if is_fluent and types.is_subtype(ir_types.static_of(mock.type), declared):
        m.effect()
        outside.expect_call(m, title, replace(target, is_command=True), arguments, {})
        return mock
    return stub(m, title, target, arguments, site)


def _is_public(called: Signature) -> bool:
    return not isinstance(called.target, UserMethod) or "public" in called.target.modifiers


def is_replaced(m: Machine, name: str, is_asked_for: bool) -> bool:
    """Whether the row stubs this, or the user has asked for that with `--mock`."""
    if m.proving or m.supplier is None:
        return False
    return m.supplier.stubs(name) or (is_asked_for and m.supplier.is_open)


def replace_class(m: Machine, name: str, kind: str, called: Signature) -> None:
    """Has the row say that it replaces the class's `STATICS`, or its `CONSTRUCTION`."""
    assert m.supplier is not None
    type, target = Type("mock", kind, cls=called.owner), Stub(None, kind, called)
    m.effect()
    m.trace.reaches_outside = True
    m.supplier.given(m, Given(name, "stub", type, target, is_marker=True))


def constructed(m: Machine, name: str, called: Signature) -> Mock:
    """All the objects of one class share their stubs."""
    replace_class(m, name, CONSTRUCTION, called)
    return Mock(f"{name}()", Type("mock", called.owner.name, cls=called.owner))
