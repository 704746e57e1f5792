"""`ByteBuffer` over an array."""

from functools import partial

from covanalyze.ir.types import Type
from covanalyze.languages.java.library.arrays import repeated
from covanalyze.languages.java.library.catalog import jdk
from covanalyze.languages.java.library.kinds import (
    BOOLEAN,
    BYTE,
    BYTES,
    CHAR,
    ILLEGAL_ARGUMENT,
    INT,
    LONG,
    SHORT,
    Held,
    array_items,
    bits_of,
    expect,
    number,
    truth,
    wrapped,
)
from covanalyze.languages.java.library.objects import check_range
from covanalyze.languages.java.library.registry import bare, constant_field, model
from covanalyze.languages.java.library.system import overwrite
from covanalyze.symbolic import terms
from covanalyze.symbolic.cells import Fields, Items
from covanalyze.symbolic.collections import lists
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import IntTerm
from covanalyze.symbolic.values import Bool, Int, Ref, Value

_BUFFER = "ByteBuffer"
for _name in ("BIG_ENDIAN", "LITTLE_ENDIAN"):
    constant_field(f"ByteOrder.{_name}", Held(jdk("ByteOrder").type, _name))


@model(_BUFFER, "wrap")
def _wrap(m: Machine, array: Value, start: Int | None = None, count: Int | None = None) -> Value:
    length = array_items(m, array).length
    at, limit = (start.term, terms.add(start.term, count.term)) if start and count else (0, length)
    check_range(m, at, limit, length)
    known = {
        "$array": array,
        "$position": Int(at, INT),
        "$limit": Int(wrapped(limit), INT),
        "$little": Bool(False, BOOLEAN),
    }
    return m.allocate(jdk(_BUFFER).type, Fields(known))


@model(_BUFFER, "allocate")
def _allocate(m: Machine, capacity: Int) -> Value:
    m.raise_if(terms.lt(capacity.term, 0), ILLEGAL_ARGUMENT)
    return _wrap(m, m.allocate(BYTES, repeated(m, Int(0, BYTE), capacity.term)))


def _state(m: Machine, this: Ref) -> tuple[Ref, IntTerm, IntTerm]:
    return (
        expect(m.field(this, "$array"), Ref),
        number(m.field(this, "$position")),
        number(m.field(this, "$limit")),
    )


def _move(m: Machine, this: Ref, position: IntTerm, limit: IntTerm) -> Value:
    m.set_field(this, "$position", Int(wrapped(position), INT))
    m.set_field(this, "$limit", Int(wrapped(limit), INT))
    return this


@model(_BUFFER, "capacity")
def _capacity(m: Machine, this: Ref) -> IntTerm:
    return array_items(m, _state(m, this)[0]).length


@model(_BUFFER, "remaining")
def _remaining(m: Machine, this: Ref) -> IntTerm:
    _, position, limit = _state(m, this)
    return terms.sub(limit, position)


model(_BUFFER, "array")(lambda m, this: _state(m, this)[0])
model(_BUFFER, "position()")(lambda m, this: _state(m, this)[1])
model(_BUFFER, "limit()")(lambda m, this: _state(m, this)[2])
model(_BUFFER, "hasRemaining")(lambda m, this: terms.gt(_remaining(m, this), 0))
model(_BUFFER, "flip")(lambda m, this: _move(m, this, 0, _state(m, this)[1]))
model(_BUFFER, "rewind")(lambda m, this: _move(m, this, 0, _state(m, this)[2]))
model(_BUFFER, "clear")(lambda m, this: _move(m, this, 0, _capacity(m, this)))


@model(_BUFFER, "position(int)")
def _set_position(m: Machine, this: Ref, position: Int) -> Value:
    limit = _state(m, this)[2]
    check_range(m, 0, position.term, limit, ILLEGAL_ARGUMENT)
    return _move(m, this, position.term, limit)


@model(_BUFFER, "limit(int)")
def _set_limit(m: Machine, this: Ref, limit: Int) -> Value:
    check_range(m, 0, limit.term, _capacity(m, this), ILLEGAL_ARGUMENT)
    return _move(m, this, terms.minimum(_state(m, this)[1], limit.term), limit.term)


@model(_BUFFER, "order(ByteOrder)", nulls=True)
def _set_order(m: Machine, this: Ref, order: Value) -> Value:
    _state(m, this)
    m.set_field(this, "$little", Bool(bare(m, order) != "BIG_ENDIAN", BOOLEAN))
    return this


def _claim(
    m: Machine, this: Ref, index: Int | None, count: IntTerm, error: str
) -> tuple[Ref, IntTerm]:
    """Where `count` bytes lie: at `index`, or else at the position, which moves past them."""
    array, position, limit = _state(m, this)
    if index is not None:
        check_range(m, index.term, terms.add(index.term, count), limit)
        return array, index.term
    m.raise_if(terms.gt(terms.add(position, count), limit), error)
    _move(m, this, terms.add(position, count), limit)
    return array, position


def _shifts(m: Machine, this: Ref, type: Type) -> list[int]:
    little = m.settle(truth(m.field(this, "$little")))
    m.require(isinstance(little, bool), "an unknown byte order")
    return list(range(0, bits_of(type), 8))[:: 1 if little else -1]


def _get(type: Type, m: Machine, this: Ref, index: Int | None = None) -> IntTerm:
    shifts = _shifts(m, this, type)
    array, at = _claim(m, this, index, len(shifts), "BufferUnderflowException")
    data = [
        number(lists.at(m, array_items(m, array), terms.add(at, step)))
        for step in range(len(shifts))
    ]
    return terms.total(
        terms.shift_left(terms.wrap(byte, 8, False), shift)
        for byte, shift in zip(data, shifts, strict=True)
    )


def _put(type: Type, m: Machine, this: Ref, *rest: Int) -> Value:
    data = [
        Int(wrapped(terms.shift_right(rest[-1].term, shift), BYTE), BYTE)
        for shift in _shifts(m, this, type)
    ]
    overwrite(
        m,
        *_claim(m, this, rest[0] if rest[1:] else None, len(data), "BufferOverflowException"),
        Items.of(data),
    )
    return this


for _type in (BYTE, SHORT, CHAR, INT, LONG):
    _suffix = "" if _type is BYTE else _type.name.title()
    model(_BUFFER, f"get{_suffix}() get{_suffix}(int)")(partial(_get, _type))
    model(_BUFFER, f"put{_suffix}({_type.name}) put{_suffix}(int,{_type.name})")(
        partial(_put, _type)
    )


def _transfer(
    reads: bool,
    m: Machine,
    this: Ref,
    other: Ref,
    start: Int | None = None,
    count: Int | None = None,
) -> Value:
    room = array_items(m, other).length
    first, size = (start.term, count.term) if start and count else (0, room)
    _state(m, this)
    check_range(m, first, terms.add(first, size), room)
    own = _claim(
        m, this, None, size, "BufferUnderflowException" if reads else "BufferOverflowException"
    )
    (source, at), target = (own, (other, first)) if reads else ((other, first), own)
    overwrite(m, *target, lists.window(m, array_items(m, source), at, terms.add(at, size)))
    return this


model(_BUFFER, "get(byte[]) get(byte[],int,int)")(partial(_transfer, True))
model(_BUFFER, "put(byte[]) put(byte[],int,int)")(partial(_transfer, False))
