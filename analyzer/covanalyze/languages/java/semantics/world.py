"""Calls of the JDK that read or change the world: the clock, settings, files, the network.

Each is a stub. But Mockito cannot replace them all, and a row with such a stub has no test that
runs. So where the call only reads, a row first tries to make it for real, with its result unknown.
"""

import re
from collections.abc import Sequence

from covanalyze.ir.data import Cause, Given
from covanalyze.ir.types import union
from covanalyze.languages.java import library
from covanalyze.languages.java.library import JdkMember, catalog
from covanalyze.languages.java.library.dispatch import send
from covanalyze.languages.java.library.kinds import Held, is_null
from covanalyze.languages.java.program import ir_types, signatures, types
from covanalyze.languages.java.program.signatures import Signature
from covanalyze.languages.java.semantics import boundary, stubs
from covanalyze.languages.java.semantics.stubs import INTERRUPT, CallSite, Stub
from covanalyze.symbolic import outside, terms
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.modes.simplest import simplest
from covanalyze.symbolic.values import NULL, Bool, Int, Str, Unmodelled, Value

# Mockito itself, or the loading of classes, makes objects of most of the JDK's other classes.
_MOCKABLE_CONSTRUCTIONS = re.compile(
    r"java\.(lang\.Thread(Group)?|util\.(Timer|concurrent\.\w+(Executor|Pool))|net\.\w*Socket"
    r"|io\.File(Reader|Writer|OutputStream))"
)
# A test that reads the real clock is taken to run between 2020 and 2100.
_MILLISECONDS = 1_577_836_800_000, 4_102_444_800_000
# The calls that cannot fail, with the least and the greatest number that each may give.
_READINGS = {
    "java.lang.System.currentTimeMillis()": _MILLISECONDS,
    "java.util.Date.new()": _MILLISECONDS,
    "java.lang.System.nanoTime()": (-(2**63), 2**63 - 1),
    "java.lang.Runtime.availableProcessors()": (1, 2**16),
}
# In milliseconds. Each sleep costs steps, so that a row cannot take many.
_LONGEST_SLEEP, _STEPS_PER_SLEEP = 100, 500
_SETTINGS = re.compile(r"java\.lang\.System\.get(Property|env)\(String")


def _reading(m: Machine, called: Signature, title: str, site: CallSite) -> Value | None:
    """The real result, of which only bounds are known. None if the row stubs the call."""
    member, label = called.target, f"{title}()"
    assert isinstance(member, JdkMember) and m.supplier is not None
    if m.supplier.stubs(label) or m.supplier.stubs(title):
        return None
    if member.qualified == "java.lang.Runtime.getRuntime()":
        return Held(member.owner.type)
    if member.qualified not in _READINGS:
        return None
    low, high = _READINGS[member.qualified]
    type = library.INT if called.result == types.INT else library.LONG
    number = Int((low + high) // 2, type)
    if m.concrete:
        cause, target = Cause("varies", label, m.line), Stub(None, called.name, called)
        if returns := stubs.result_type(target, site):
            m.findings.unknowable[cause] = Given(label, "stub", returns, target), simplest(returns)
        number = Int(terms.int_var(m.unknowns.name(cause), low, high), type)
    return send(m, "Date.new(long)", number) if member.name == "new" else number


def _on_own_thread(
    m: Machine, called: Signature, title: str, values: Sequence[Value]
) -> Value | None:
    """What a test can let the code do to its thread. Checking an interrupt also clears it."""
    if (
        called.owner.qualified != "java.lang.Thread"
        or m.supplier is None
        or m.supplier.stubs(f"{title}()")
    ):
        return None
    if not (called.static or isinstance(values[0], Held)):
        return None
    is_interrupted = any(
        isinstance(it.target, Stub) and it.target.name == INTERRUPT for it in m.stub_calls
    )
    if called.name == "interrupt" and m.started:
        m.effect()
        outside.expect_call(m, title, Stub(None, INTERRUPT, called), (), {})
        return NULL
    if is_interrupted:
        raise Unmodelled(f"{title}()")
    if called.name in ("isInterrupted", "interrupted"):
        return Bool(False, library.BOOLEAN)
    if called.name == "setName" and isinstance(values[1], Str):  # no row knows a thread's name
        return NULL
    if called.name == "getContextClassLoader":
        return Held(catalog.jdk("ClassLoader").type)
    pause = values[0] if called.name == "sleep" and len(values) == 1 else None
    if isinstance(pause, Int) and m.settle(terms.between(0, pause.term, _LONGEST_SLEEP)) is True:
        m.spend(_STEPS_PER_SLEEP)
        return NULL
    return None


def _constant_name(name: Value, title: str) -> str:
    """That of a setting. A test can set only one whose name is known."""
    if not (isinstance(name, Str) and name.text):
        raise Unmodelled(f"{title}()")
    return name.text


def _setting(
    m: Machine, called: Signature, title: str, name: str, default: Sequence[Value]
) -> Value:
    """A test can set a system property, and can assume that a variable is not set."""
    target, key = Stub(None, called.name, called), (name,)
    text, missing = ir_types.input_type(types.STRING).candidates
    value = m.stub(title, target, (), union(missing, text), key)
    return m.branch(is_null(m, value), lambda: default[0], lambda: value) if default else value


def call(
    m: Machine, called: Signature, title: str, values: Sequence[Value], site: CallSite
) -> Value:
    """`title` is the call's source text without its arguments."""
    member, target = called.target, Stub(None, called.name, called)
    assert isinstance(member, JdkMember)
    if m.proving or m.supplier is None:
        return stubs.stub(m, title, target, values, site)
    if real := _on_own_thread(m, called, title, values) or _reading(m, called, title, site):
        return real
    if boundary.is_in_dependency(m):
        raise Unmodelled(f"{title}()")  # a test should stub the dependency, not what that calls
    if member.qualified == "java.util.Locale.getDefault()":
        locale = ir_types.input_type(site.result).candidates[0]
        return m.stub(title, target, (), locale, is_steady=True)
    if _SETTINGS.match(member.qualified):
        return _setting(m, called, title, _constant_name(values[0], title), values[1:])
    if member.qualified == "java.lang.Boolean.getBoolean(String)":
        reader = signatures.of_member(catalog.member("System.getProperty(String)"))
        text = _setting(m, reader, "System.getProperty", _constant_name(values[0], title), ())
        return send(m, "Boolean.parseBoolean(String)", text)
    if member.name == "new" and _MOCKABLE_CONSTRUCTIONS.fullmatch(member.owner.qualified):
        return stubs.constructed(m, title, called)
    can_stub_caller = m.stubbable and m.supplier.is_open and not m.supplier.stubs(f"{title}()")
    if can_stub_caller and not target.replaceable:
        raise Unmodelled(f"{title}()")
    return stubs.stub(m, title, target, values, site)
