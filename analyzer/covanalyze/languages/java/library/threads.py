"""What a test's only thread sees: itself, thread-local variables, and weak and soft references."""

from functools import partial

from covanalyze.languages.java.library import protocols
from covanalyze.languages.java.library.catalog import jdk
from covanalyze.languages.java.library.dispatch import send, state_of, user_code
from covanalyze.languages.java.library.formatting import unknown_text
from covanalyze.languages.java.library.kinds import LONG, Held, box, expect
from covanalyze.languages.java.library.registry import model
from covanalyze.symbolic.cells import Fields
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import NULL, UNBOUND, Ref, Str, Value, options


@model("Thread", "currentThread", raises=())
def _current(m: Machine) -> Value:
    """Outside a test it may be of any class, and a static field would keep it for a proof."""
    m.require(not (m.proving or user_code(m).is_initializing(m)), "the current thread")
    return Held(jdk("Thread").type)


@model("Thread", "getName toString")
def _thread_name(m: Machine, this: Value) -> Value:
    expect(this, Held)
    return unknown_text(m, "the thread's name")


model("Thread", "getId")(
    lambda m, this: m.unknown("the thread's id", [expect(this, Held)], LONG, (), pure=True)
)


def _new_local(name: str, m: Machine, supplier: Value = NULL) -> Value:
    return m.allocate(jdk(name).type, Fields({"$initial": supplier}))


model("ThreadLocal", "new withInitial")(partial(_new_local, "ThreadLocal"))
model("InheritableThreadLocal", "new")(partial(_new_local, "InheritableThreadLocal"))


def _local(m: Machine, this: Value) -> Ref:
    """It may be of a subclass. One in a static field holds whatever an earlier test left there."""
    ref = expect(this, Ref)
    m.require(not (m.proving or ref.shared), "a thread-local variable that tests share")
    return ref


@model("ThreadLocal", "set")
def _set(m: Machine, this: Value, value: Value) -> Value:
    m.set_field(_local(m, this), "$held", box(value))
    return box(value)


model("ThreadLocal", "remove")(lambda m, this: m.set_field(_local(m, this), "$held", UNBOUND))
model("ThreadLocal", "initialValue")(lambda m, this: NULL)


@model("ThreadLocal", "get")
def _get(m: Machine, this: Value) -> Value:
    """It always stores, so that a parallel stream sees that the thread matters."""

    def initial() -> Value:
        supplier = m.field(_local(m, this), "$initial")
        if supplier is NULL or supplier is UNBOUND:
            return send(m, "ThreadLocal.initialValue()", this)
        return send(m, "Supplier.get()", supplier)

    held = m.field(_local(m, this), "$held")
    return _set(m, this, m.split(held, lambda one: initial() if one is UNBOUND else one))


for _name in ("WeakReference", "SoftReference"):
    model(_name, "new(Object)")(
        lambda m, held, name=_name: m.allocate(jdk(name).type, Fields({"$held": box(held)}))
    )


def _outlives_the_test(m: Machine, value: Value) -> bool:
    """Whether something else is sure to hold it. A text of the row is a literal of the test."""
    if isinstance(value, Ref):
        return value.shared
    literal = isinstance(value, Str) and (value in m.findings.sources or not m.concrete)
    return literal or value is NULL or isinstance(value, protocols.ClassObject)


@model("Reference", "get")
def _referent(m: Machine, this: Value) -> Value:
    """The collector may clear a weak reference at any time, and a soft one that is long unused."""
    held = state_of(m, this, "$held")
    fresh = this.type.name == "SoftReference" and not expect(this, Ref).shared
    kept = fresh or all(_outlives_the_test(m, one) for _, one in options(held))
    m.require(kept, "a reference that may have been cleared")
    return held


@model("Reference", "clear")
def _clear(m: Machine, this: Value) -> None:
    state_of(m, this, "$held")
    m.set_field(expect(this, Ref), "$held", NULL)
