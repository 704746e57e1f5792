"""A `VarHandle` on an instance field, in a test's only thread. A proof knows nothing of one."""

from collections.abc import Callable

from covanalyze.languages.java.library import kinds, protocols
from covanalyze.languages.java.library.catalog import jdk
from covanalyze.languages.java.library.dispatch import FieldAccess, user_code
from covanalyze.languages.java.library.kinds import BOXES, INT, LONG, Held, expect, number
from covanalyze.languages.java.library.registry import model
from covanalyze.symbolic import terms
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import BoolTerm
from covanalyze.symbolic.values import NULL, Int, Ref, Str, Unmodelled, Value

_WHAT = "this use of a VarHandle"


def _in_any_order(name: str) -> str:
    return f"{name} {name}Acquire {name}Release"


model("VarHandle", "fullFence acquireFence releaseFence loadLoadFence storeStoreFence", raises=())(
    lambda m: None
)
model("MethodHandles", "lookup")(lambda m: Held(jdk("MethodHandles.Lookup").type, m.stack[-1]))


@model("MethodHandles.Lookup", "findVarHandle")
def _find(m: Machine, this: Value, owner: Value, name: Str, type: Value) -> Value:
    cls, caller = expect(owner, protocols.ClassObject).cls, expect(this, Held).payload
    field = user_code(m).field_access(caller, cls, kinds.plain_text(name))
    if field is None or field.type != expect(type, Held).payload:
        raise Unmodelled("a handle on this field")
    return Held(jdk("VarHandle").type, field)


def _stored(m: Machine, field: FieldAccess, value: Value) -> Value:
    primitive = kinds.PRIMITIVES.get(field.type)

    def one(held: Value) -> Value:
        if primitive is None:
            m.require(field.may_hold(m, held), _WHAT)
            return held
        widened = primitive is LONG and held.type is BOXES["int"]
        m.require(widened or held.type is BOXES[field.type], _WHAT)
        return kinds.retype(held, primitive)

    return m.split(value, one)


def _access(names: str, count: int) -> Callable[[Callable[..., object]], None]:
    """The model gets the field, its object, and `count` values that the field can hold."""

    def register(run: Callable[..., object]) -> None:
        @model("VarHandle", names)
        def call(m: Machine, this: Value, packed: Value) -> object:
            field, given = expect(this, Held).payload, kinds.array_items(m, packed)
            arguments = kinds.plain_slots(given)
            if m.proving or len(arguments) != 1 + count:
                raise Unmodelled(_WHAT)
            m.require(field.is_in(m, arguments[0]), _WHAT)
            return run(m, field, arguments[0], *[_stored(m, field, it) for it in arguments[1:]])

    return register


@_access("get getVolatile getAcquire getOpaque", 0)
def _get(m: Machine, field: FieldAccess, target: Ref) -> Value:
    return field.read(m, target)


@_access(f"set setVolatile setRelease setOpaque {_in_any_order('getAndSet')}", 1)
def _swap(m: Machine, field: FieldAccess, target: Ref, value: Value) -> Value:
    old = field.read(m, target)
    field.write(m, target, value)
    return old


def _replace(m: Machine, field: FieldAccess, target: Ref, wanted: Value, new: Value) -> BoolTerm:
    old = field.read(m, target)
    if field.type in kinds.PRIMITIVES:
        same = protocols.equals(m, kinds.box(old), kinds.box(wanted))
    else:
        same = protocols.identical(m, old, wanted)
    m.branch(same, lambda: field.write(m, target, new), lambda: NULL)
    return same


# The weak forms may fail for no reason, so they have no model.
_access("compareAndSet", 2)(_replace)


@_access(_in_any_order("compareAndExchange"), 2)
def _exchange(m: Machine, field: FieldAccess, target: Ref, wanted: Value, new: Value) -> Value:
    old = field.read(m, target)
    _replace(m, field, target, wanted, new)
    return old


@_access(_in_any_order("getAndAdd"), 1)
def _add(m: Machine, field: FieldAccess, target: Ref, amount: Value) -> Value:
    m.require(amount.type in (INT, LONG), _WHAT)
    old = field.read(m, target)
    total = kinds.wrapped(terms.add(number(old), number(amount)), amount.type)
    field.write(m, target, Int(total, amount.type))
    return old
