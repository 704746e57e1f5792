"""The atomic holders of one value. They are plain cells: `threads.py` allows for other threads."""

from functools import partial

from covanalyze.ir.types import Type
from covanalyze.languages.java.library import protocols
from covanalyze.languages.java.library.arrays import repeated
from covanalyze.languages.java.library.catalog import JdkMember, jdk
from covanalyze.languages.java.library.data import RECIPES
from covanalyze.languages.java.library.dispatch import caller, class_of, state_of
from covanalyze.languages.java.library.functions import apply
from covanalyze.languages.java.library.kinds import (
    BOOLEAN,
    INT,
    LONG,
    OBJECTS,
    array_items,
    expect,
    number,
    wrapped,
)
from covanalyze.languages.java.library.registry import model
from covanalyze.symbolic import terms
from covanalyze.symbolic.cells import Fields
from covanalyze.symbolic.collections import lists
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import BoolTerm, IntTerm
from covanalyze.symbolic.unknowns import constant
from covanalyze.symbolic.values import NULL, Int, Ref, Unmodelled, Value

_NUMBERS = "AtomicInteger AtomicLong"
_ALL = f"{_NUMBERS} AtomicBoolean AtomicReference"
_ON_ELEMENTS = """get set lazySet getAndSet compareAndSet incrementAndGet decrementAndGet addAndGet
    getAndIncrement getAndDecrement getAndAdd"""


@model(f"{_ALL} LongAdder", "get getPlain getAcquire sum intValue longValue floatValue doubleValue")
def _get(m: Machine, this: Value) -> Value:
    if class_of(this) is None:
        raise Unmodelled("a subclass of an atomic")
    return m.field(expect(this, Ref), "$value")


@model(_ALL, "set lazySet setPlain setRelease getAndSet")
def _swap(m: Machine, this: Value, value: Value) -> Value:
    old = _get(m, this)
    m.set_field(expect(this, Ref), "$value", value)
    return old


@model(_ALL, "compareAndSet")
def _compare_and_set(m: Machine, this: Value, expected: Value, value: Value) -> BoolTerm:
    alike = protocols.identical if this.type.name == "AtomicReference" else protocols.equals
    same = alike(m, _get(m, this), expected)
    m.branch(same, lambda: _swap(m, this, value))
    return same


def _add(m: Machine, this: Value, amount: IntTerm, give_old: bool) -> Value:
    type = INT if this.type.name == "AtomicInteger" else LONG
    new = Int(wrapped(terms.add(number(_get(m, this)), amount), type), type)
    old = _swap(m, this, new)
    return old if give_old else new


model(_NUMBERS, "incrementAndGet")(lambda m, this: _add(m, this, 1, False))
model(_NUMBERS, "decrementAndGet")(lambda m, this: _add(m, this, -1, False))
model(_NUMBERS, "getAndIncrement")(lambda m, this: _add(m, this, 1, True))
model(_NUMBERS, "getAndDecrement")(lambda m, this: _add(m, this, -1, True))
model(_NUMBERS, "addAndGet")(lambda m, this, amount: _add(m, this, amount.term, False))
model(_NUMBERS, "getAndAdd")(lambda m, this, amount: _add(m, this, amount.term, True))
model("LongAdder", "add")(lambda m, this, amount: _add(m, this, amount.term, False))
model("LongAdder", "increment")(lambda m, this: _add(m, this, 1, False))
model("LongAdder", "decrement")(lambda m, this: _add(m, this, -1, False))
model("LongAdder", "reset sumThenReset")(lambda m, this: _swap(m, this, Int(0, LONG)))
model("LongAdder", "new")(
    lambda m: m.allocate(jdk("LongAdder").type, Fields({"$value": Int(0, LONG)}))
)


def _update(give_old: bool, m: Machine, this: Value, *rest: Value) -> Value:
    """`rest` is a function, after its second argument if it takes one."""
    m.require(not m.proving, "a function that another thread may make run again")
    kind = {"AtomicInteger": "Int", "AtomicLong": "Long"}.get(this.type.name, "")
    interface = f"{kind}{'Binary' if rest[1:] else 'Unary'}Operator"
    old = _get(m, this)
    new = apply(m, interface, rest[-1], old, *rest[:-1])
    m.require(not m.concrete or _get(m, this) is old, "a function that changes its own atomic")
    _swap(m, this, new)
    return old if give_old else new


model(_ALL, "updateAndGet accumulateAndGet")(partial(_update, False))
model(_ALL, "getAndUpdate getAndAccumulate")(partial(_update, True))
model(f"{_ALL} LongAdder", "toString")(lambda m, this: protocols.to_text(m, _get(m, this)))


def _register(name: str, type: Type | None) -> None:
    zero = constant(type, 0) if type else NULL
    model(name, "new")(lambda m, value=zero: m.allocate(jdk(name).type, Fields({"$value": value})))
    held = type.name if type else "Object"
    RECIPES[name] = lambda m, this: (f"{name}.new({held})", [_get(m, this)])


for _name, _type in zip(_ALL.split(), (INT, LONG, BOOLEAN, None), strict=True):
    _register(_name, _type)


def _new_array(name: str, zero: Value, m: Machine, length: Int) -> Value:
    m.raise_if(terms.lt(length.term, 0), "NegativeArraySizeException")
    slots = m.allocate(OBJECTS, repeated(m, zero, length.term))
    return m.allocate(jdk(name).type, Fields({"$slots": slots}))


def _on_slot(method: JdkMember, m: Machine, this: Value, index: Int, *rest: Value) -> Value:
    """Does to an element what the `method` does to a single atomic."""
    slots = expect(state_of(m, this, "$slots"), Ref)
    items = array_items(m, slots)
    m.require(terms.between(0, index.term, terms.sub(items.length, 1)), "an index out of bounds")
    single = m.allocate(method.owner.type, Fields({"$value": lists.at(m, items, index.term)}))
    result = caller(method)(m, single, *rest)
    lists.store(m, slots, index.term, _get(m, single))
    return result


for _name, _zero in (
    ("AtomicInteger", Int(0, INT)),
    ("AtomicLong", Int(0, LONG)),
    ("AtomicReference", NULL),
):
    model(f"{_name}Array", "new(int)")(partial(_new_array, f"{_name}Array", _zero))
    model(f"{_name}Array", "length")(
        lambda m, this: array_items(m, state_of(m, this, "$slots")).length
    )
    for _verb in _ON_ELEMENTS.split():
        for _method in jdk(_name).declared(_verb):
            model(f"{_name}Array", _verb)(partial(_on_slot, _method))
