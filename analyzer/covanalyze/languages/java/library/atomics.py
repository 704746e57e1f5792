"""The atomic holders of one value. They are plain cells: `threads.py` allows for other threads."""

from covanalyze.ir.types import Type
from covanalyze.languages.java.library import protocols
from covanalyze.languages.java.library.catalog import jdk
from covanalyze.languages.java.library.data import RECIPES
from covanalyze.languages.java.library.dispatch import class_of
from covanalyze.languages.java.library.kinds import BOOLEAN, INT, LONG, expect, number, wrapped
from covanalyze.languages.java.library.registry import model
from covanalyze.symbolic import terms
from covanalyze.symbolic.cells import Fields
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import BoolTerm, IntTerm
from covanalyze.symbolic.unknowns import constant
from covanalyze.symbolic.values import NULL, Int, Ref, Unmodelled, Value

_NUMBERS = "AtomicInteger AtomicLong"
_ALL = f"{_NUMBERS} AtomicBoolean AtomicReference"


@model(_ALL, "get intValue longValue doubleValue")
def _get(m: Machine, this: Value) -> Value:
    if class_of(this) is None:
        raise Unmodelled("a subclass of an atomic")
    return m.field(expect(this, Ref), "$value")


@model(_ALL, "set lazySet getAndSet")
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
model(_ALL, "toString")(lambda m, this: protocols.to_text(m, _get(m, this)))


def _register(name: str, type: Type | None) -> None:
    zero = constant(type, 0) if type else NULL
    model(name, "new")(lambda m, value=zero: m.allocate(jdk(name).type, Fields({"$value": value})))
    if type:
        RECIPES[name] = lambda m, this: (f"{name}.new({type.name})", [_get(m, this)])


for _name, _type in zip(_ALL.split(), (INT, LONG, BOOLEAN, None), strict=True):
    _register(_name, _type)
