"""What every object can do: identity, equality, hashing, order, text and iteration."""

from covanalyze.ir.data import Cause
from covanalyze.ir.program import Class
from covanalyze.ir.types import Type
from covanalyze.languages.java.library import kinds
from covanalyze.languages.java.library.catalog import find_class, jdk, named
from covanalyze.languages.java.library.dispatch import (
    class_of,
    each_option,
    send,
    unknown_text_or_null,
)
from covanalyze.languages.java.library.kinds import (
    BOOLEAN,
    INT,
    STRING,
    Held,
    is_null,
    number,
    string,
    truth,
)
from covanalyze.symbolic import terms, text
from covanalyze.symbolic.cells import Fields
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import BoolTerm, IntTerm
from covanalyze.symbolic.text import editing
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
)

_NULL_TEXT = string("null")
# Small boxes of these classes are shared, unless a deprecated constructor made them. No row uses
# one, but a proof must allow for it.
_CACHED = ("Integer", "Long", "Short", "Byte", "Character")
# The types of what `List.of` and its like give.
VALUE_BASED = ("List", "Set", "Map")


def exception(m: Machine, name: str, message: Str | str | None) -> Value:
    cls = named(name) or find_class(name)
    known: dict[str, Value] = {}
    if message is not None:
        known["$message"] = string(message) if isinstance(message, str) else message
    return m.allocate(cls.type if cls else Type("object", name), Fields(known))


class ClassObject(Held):
    __slots__ = ("cls",)
    cls: Class | None


def class_literal(name: str, cls: Class | None = None) -> Value:
    """`name` is the class as `Type.name` has it. `cls` is that class, or an array's element."""
    literal = ClassObject(jdk("Class").type, name)
    literal.cls = cls
    return literal


def identical(m: Machine, a: Value, b: Value) -> BoolTerm:
    """`==` between references."""
    if a is NULL or b is NULL:
        return is_null(m, b if a is NULL else a)
    if isinstance(a, Union) or isinstance(b, Union):
        many, other = (a, b) if isinstance(a, Union) else (b, a)
        return each_option(many, lambda one: identical(m, one, other))
    if a is not b and (_may_be_reused(a, b) or _may_be_reused(b, a)):
        return m.unknown_truth(frozenset((a, b)), Cause("unmodelled", "object identity", m.line))
    if isinstance(a, Ref) and isinstance(b, Ref):
        return m.same_object(a, b)
    if isinstance(a, Opaque) or isinstance(b, Opaque):
        opaque = a if isinstance(a, Opaque) else b
        assert isinstance(opaque, Opaque)
        return a is b or m.unknown_truth(frozenset((a, b)), opaque.name)
    a, b = kinds.box(a), kinds.box(b)
    if type(a) is not type(b) or a.type.name != b.type.name:
        if not any(isinstance(each, Ref) and each.external for each in (a, b)):
            return False
    elif isinstance(a, Bool) and isinstance(b, Bool) and not m.proving:
        return terms.iff(a.term, b.term)
    elif isinstance(a, ClassObject) and isinstance(b, ClassObject):
        if a.payload != b.payload or not (a.cls is None) ^ (b.cls is None):
            return bool(a.payload == b.payload) and _qualified(a) == _qualified(b)
    elif not isinstance(a, Held | Str | Int | Float | Bool) or (a is b and isinstance(a, Held)):
        return a is b
    # Equal texts and boxes may or may not be one object, depending on how each was made.
    shared = m.unknown_truth(m.unknowns.number(), Cause("unmodelled", "object identity", m.line))
    if isinstance(a, Int) and isinstance(b, Int):
        small = a.type.name in _CACHED and not m.proving and terms.between(-128, a.term, 127)
        return terms.and_(terms.eq(a.term, b.term), terms.or_(small, shared))
    if isinstance(a, Str | Float | Bool) and type(a) is type(b):
        return terms.and_(equals(m, a, b), shared)
    return shared


def _qualified(value: ClassObject) -> object:
    return getattr(value.cls, "qualified", None)


def _may_be_reused(made: Value, other: Value) -> bool:
    """Whether the library may have given the other object where the model made a new one.

    It promises a new object only of a class that it names. Behind an interface it may give its
    argument, as `List.copyOf` does, or an instance that it shares, as `List.of()` does.
    """
    cls, theirs = class_of(made), class_of(other)
    if cls is None or cls.kind != "interface" or getattr(made, "external", False):
        return False
    if isinstance(other, Ref) and other.external:
        return other.type.kind != "array"
    if theirs is None or theirs.kind != "interface":
        return False
    return cls.name in theirs.ancestors or theirs.name in cls.ancestors


def equals(m: Machine, a: Value, b: Value) -> BoolTerm:
    """`Objects.equals`."""
    if isinstance(a, Str) and isinstance(b, Str):
        return text.equal(m, a, b)
    if isinstance(a, Int) and isinstance(b, Int):
        return kinds.box(a).type.name == kinds.box(b).type.name and terms.eq(a.term, b.term)
    if a is b:
        return True

    def compare(one: Value) -> Value:
        return m.branch(
            is_null(m, one),
            lambda: Bool(is_null(m, b), BOOLEAN),
            lambda: m.branch(
                isinstance(one, Ref | Opaque) and identical(m, one, b),
                lambda: Bool(True, BOOLEAN),
                lambda: send(m, "Object.equals(Object)", kinds.box(one), kinds.box(b)),
            ),
        )

    return truth(m.split(a, compare))


def hash_code(m: Machine, value: Value) -> IntTerm:
    """`Objects.hashCode`."""
    hashed = m.branch(
        is_null(m, value),
        lambda: Int(0, INT),
        lambda: send(m, "Object.hashCode()", kinds.box(value)),
    )
    return number(hashed)


def compare(m: Machine, a: Value, b: Value, comparator: Value = NULL) -> IntTerm:
    """By the comparator or, if that is null, by natural order."""

    def by(order: Value) -> Value:
        if order is NULL:
            return send(m, "Comparable.compareTo(Object)", kinds.box(a), kinds.box(b))
        return send(m, "Comparator.compare(Object,Object)", order, kinds.box(a), kinds.box(b))

    return number(m.split(comparator, by))


def to_text(m: Machine, value: Value) -> Value:
    """String conversion, as for `+`. Gives a `Str`, or a union of them."""
    if isinstance(value, Str):
        return value
    if unknown := unknown_text_or_null(m, value):
        return text.opened(m, unknown)

    def as_text(one: Value) -> Value:
        if isinstance(one, Opaque):
            return text.opened(m, Str(STRING, 0, name=one.name))
        return _NULL_TEXT if one is NULL else one

    def convert(one: Value) -> Value:
        return m.branch(
            is_null(m, one),
            lambda: _NULL_TEXT,
            lambda: m.split(send(m, "Object.toString()", kinds.box(one)), as_text),
        )

    return m.split(value, convert)


def text_of(m: Machine, value: Value) -> Str:
    """`to_text` as one text."""
    return editing.flattened(m, to_text(m, value))


def same_class(m: Machine, this: Value, other: Value) -> Value:
    """The argument of `compareTo` in a final class, which throws for null and any other class."""
    kinds.non_null(m, other)
    if class_of(other) is not class_of(this):
        if isinstance(other, Opaque) or (isinstance(other, Ref) and other.external):
            raise Unmodelled("a comparison with an unknown object")
        m.fail("ClassCastException")
    return other


def iterator(m: Machine, iterable: Value) -> Value:
    return send(m, "Iterable.iterator()", iterable)


def has_next(m: Machine, cursor: Value) -> Value:
    return send(m, "Iterator.hasNext()", cursor)


def next_item(m: Machine, cursor: Value) -> Value:
    return send(m, "Iterator.next()", cursor)


def equal_payloads(m: Machine, this: Value, other: Value) -> BoolTerm:
    """`equals` for a `Held` whose payload is a constant or a tuple of integer terms."""

    def equal(one: Value) -> BoolTerm:
        if isinstance(one, Opaque) or (isinstance(one, Ref) and one.external):
            raise Unmodelled("a comparison with an unknown object")
        if not isinstance(one, Held) or one.type.name != this.type.name:
            return False
        ours = kinds.expect(this, Held).payload
        if isinstance(ours, tuple):
            return terms.all_of(terms.eq(*pair) for pair in zip(ours, one.payload, strict=True))
        return bool(ours == one.payload)

    return each_option(other, equal)
