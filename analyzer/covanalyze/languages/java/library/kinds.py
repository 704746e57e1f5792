"""The types of Java's primitives, boxes, strings and arrays, and values of them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, TypeVar

from covanalyze.ir.types import NONE, Type, union
from covanalyze.languages.java.syntax.literals import to_units
from covanalyze.symbolic import floats, terms
from covanalyze.symbolic.cells import Items
from covanalyze.symbolic.machine import MAX_LENGTH, Machine
from covanalyze.symbolic.nodes import BoolTerm, IntTerm, Node
from covanalyze.symbolic.values import (
    NULL,
    Bool,
    Float,
    Int,
    Opaque,
    Ref,
    Str,
    Union,
    Unmodelled,
    Value,
    options,
)

_V = TypeVar("_V", bound=Value)


def _signed(name: str, bits: int) -> Type:
    return Type("int", name, low=-(1 << bits - 1), high=(1 << bits - 1) - 1)


BOOLEAN = Type("bool", "boolean")
BYTE = _signed("byte", 8)
SHORT = _signed("short", 16)
INT = _signed("int", 32)
LONG = _signed("long", 64)
CHAR = Type("int", "char", low=0, high=0xFFFF)
FLOAT = Type("float", "float", single=True)
DOUBLE = Type("float", "double")
STRING = Type("str", "String", low=0, high=0xFFFF)
# Held as an integer without bounds, so that its values merge as a primitive's do.
BIG_INTEGER = Type("int", "BigInteger")

PRIMITIVES = {each.name: each for each in (BOOLEAN, BYTE, SHORT, CHAR, INT, LONG, FLOAT, DOUBLE)}
# By the primitive's name, and the other way by the box's simple name.
BOXES = {
    name: replace(each, name={"int": "Integer", "char": "Character"}.get(name, name.capitalize()))
    for name, each in PRIMITIVES.items()
}
UNBOXED = {boxed.name: PRIMITIVES[name] for name, boxed in BOXES.items()}
_BOXES_BY_NAME = {**BOXES, "bool": BOXES["boolean"]}

NULL_POINTER = "NullPointerException"
ILLEGAL_ARGUMENT = "IllegalArgumentException"
# The field in which an object of the user's keeps the JDK collection that its class extends, if
# that collection's own methods are all that it has.
CONTENTS = "$contents"


def array_of(element: Type, name: str | None = None) -> Type:
    """`element` is what a slot may hold, null included. `name` replaces the element's name."""
    return Type("array", f"{name or element.name}[]", (element,))


STRINGS = array_of(union(STRING, NONE), "String")
OBJECTS = array_of(Type("any", "Object"))
CHARS = array_of(CHAR)
BYTES = array_of(BYTE)


def string(text: str) -> Str:
    if len(text) > MAX_LENGTH:
        raise Unmodelled("very long text")
    return Str.of(to_units(text), STRING)


class Held(Value):
    """An immutable library object. It holds `values`; `payload` is private to its models."""

    __slots__ = ("payload", "type", "values")

    def __init__(self, type: Type, payload: Any = None, values: Sequence[Value] = ()) -> None:
        self.type = type
        self.payload = payload
        self.values = values

    def parts(self) -> Iterable[Value]:
        return self.values


class Native(Held):
    """A function that the library made. `payload` is a model of its one abstract method."""

    __slots__ = ()


class Forwarder(Held):
    """Passes every call on to the one value that it holds."""

    __slots__ = ()


def retype(value: Value, type: Type) -> Value:
    assert isinstance(value, Bool | Int | Float)
    term: Any = value.term
    return value if value.type is type else value.__class__(term, type)


def box(value: Value) -> Value:
    """A primitive as its box. Anything else is left as it is."""
    if isinstance(value, Union):
        return Union([(guard, box(option)) for guard, option in value.options])
    if isinstance(value, Bool | Int | Float):
        return retype(value, _BOXES_BY_NAME.get(value.type.name, value.type))
    return value


def is_null(m: Machine, value: Value) -> BoolTerm:
    if isinstance(value, Union):
        return terms.any_of(terms.and_(guard, is_null(m, one)) for guard, one in value.options)
    if isinstance(value, Opaque):
        return m.unknown_truth(("null", value.name), value.name)
    return value is NULL


def non_null(m: Machine, value: Value) -> Value:
    m.raise_if(is_null(m, value), NULL_POINTER)
    return value


def truth(value: Value) -> BoolTerm:
    """The term of a value that is Boolean on every path."""
    return terms.any_of(terms.and_(guard, expect(one, Bool).term) for guard, one in options(value))


def truth_where(
    m: Machine, where: BoolTerm, test: Callable[..., BoolTerm], *arguments: object
) -> BoolTerm:
    """`test(*arguments)`, run only on the paths where `where` holds. False on the others."""
    return truth(m.branch(where, lambda: Bool(test(*arguments)), lambda: Bool(False)))


@contextmanager
def unless_it_throws(m: Machine, what: str, applies: bool = True) -> Iterator[None]:
    """In a concrete run, turns an exception from the block into `Unmodelled`."""
    thrown = len(m.throws)
    try:
        yield
    finally:
        if applies and m.concrete and len(m.throws) > thrown:
            del m.throws[thrown:]
            raise Unmodelled(what)


def number_where(
    m: Machine, where: BoolTerm, give: Callable[..., IntTerm], *arguments: object
) -> IntTerm:
    """As `truth_where`, with zero on the other paths."""
    return number(m.branch(where, lambda: Int(give(*arguments), INT), lambda: Int(0, INT)))


def number(value: Value) -> IntTerm:
    """The term of a value that is an integer on every path."""
    if not isinstance(value, Union):
        return expect(value, Int).term
    term = number(value.options[-1][1])
    for guard, one in value.options[:-1]:
        term = terms.ite(guard, number(one), term)
    return term


def unbox(m: Machine, value: Value, type: Type) -> Value:
    """A box of the primitive `type` as that primitive. Null throws, and so does any other class."""

    def one(held: Value) -> Value:
        if held is NULL:
            m.fail(NULL_POINTER)
        if isinstance(held, Opaque):
            m.raise_if(is_null(m, held), NULL_POINTER)
            if m.proving and held.type.name != BOXES[type.name].name:
                other = m.unknown_truth((held.name, "not", type.name), held.name)
                m.raise_if(other, "ClassCastException")
            return m.unknowns.remembered((held.name, type.name), type, held.name)
        if box(held).type.name != BOXES[type.name].name:
            m.fail("ClassCastException")
        return retype(held, type)

    return m.split(value, one)


def bits_of(type: Type) -> int:
    assert type.high is not None and type.low is not None
    return (type.high - type.low).bit_length()


def wrapped(term: IntTerm, type: Type = INT) -> IntTerm:
    return term if type is BIG_INTEGER else terms.wrap(term, bits_of(type), type.low != 0)


def expect(value: Value, kind: type[_V]) -> _V:
    if not isinstance(value, kind):
        raise Unmodelled(f"this use of {value.type.name}")
    return value


def plain_int(value: Value | IntTerm) -> int:
    term = expect(value, Int).term if isinstance(value, Value) else value
    if isinstance(term, Node):
        raise Unmodelled("a number that depends on the inputs")
    return term


def plain_float(value: Value) -> float:
    term = expect(value, Float).term
    if isinstance(term, Node):
        raise Unmodelled("a number that depends on the inputs")
    return term


def plain_text(value: Value) -> str:
    text = expect(value, Str).text
    if text is None:
        raise Unmodelled("a text that depends on the inputs")
    return text


def plain_slots(items: Items) -> tuple[Value, ...]:
    plain_int(items.length)
    return items.slots


def new_array(m: Machine, type: Type, values: Sequence[Value]) -> Ref:
    m.spend(len(values) // 20)
    return m.allocate(type, Items.of(values))


def array_items(m: Machine, array: Value) -> Items:
    if array is NULL:
        m.fail(NULL_POINTER)
    return m.read(expect(array, Ref), Items)


def converted(value: Int | Float, type: Type) -> Value:
    """A widening or narrowing primitive conversion."""
    if isinstance(value, Int):
        if type.kind == "int":
            return Int(wrapped(value.term, type), type)
        return Float(floats.from_int(value.term, type.single), type)
    if type.kind == "float":
        return Float(floats.to_single(value.term) if type.single else value.term, type)
    wide = LONG if bits_of(type) == 64 else INT
    return Int(wrapped(floats.to_int(value.term, wide.low, wide.high), type), type)
