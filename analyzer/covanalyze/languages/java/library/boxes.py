"""The classes of the primitives: conversion, order, hashing, text and bits."""

import struct

from covanalyze.languages.java.library import protocols
from covanalyze.languages.java.library.catalog import jdk
from covanalyze.languages.java.library.dispatch import each_option, is_instance
from covanalyze.languages.java.library.kinds import (
    BOXES,
    INT,
    LONG,
    bits_of,
    box,
    expect,
    wrapped,
)
from covanalyze.languages.java.library.maths import divisor
from covanalyze.languages.java.library.registry import FIELDS, constant_field, model
from covanalyze.symbolic import floats, terms
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import BoolTerm, FloatTerm, IntTerm, Node
from covanalyze.symbolic.values import Bool, Float, Int, Opaque, Value

INTEGERS = "Byte Short Integer Long"
ALL = f"{INTEGERS} Float Double Character Boolean"
NUMBER_FORMAT = "NumberFormatException"
Scalar = Bool | Int | Float


def _same_value(m: Machine, this: Value) -> Value:
    """The declared result type does the converting."""
    return this


model(f"{INTEGERS} Float Double", "byteValue shortValue intValue longValue floatValue doubleValue")(
    _same_value
)
model("Character", "charValue")(_same_value)
model("Boolean", "booleanValue")(_same_value)
for _name, _box in BOXES.items():
    model(_box.name, f"valueOf({_name})")(_same_value)
    constant_field(f"{_box.name}.TYPE", protocols.class_literal(_name))
FIELDS["Void.TYPE"] = lambda m: protocols.class_literal("void")
FIELDS["Boolean.TRUE"] = lambda m: Bool(True, BOXES["boolean"])
FIELDS["Boolean.FALSE"] = lambda m: Bool(False, BOXES["boolean"])


def sign_of(below: BoolTerm, above: BoolTerm) -> IntTerm:
    return terms.ite(below, -1, terms.ite(above, 1, 0))


def _precedes(x: FloatTerm, y: FloatTerm) -> BoolTerm:
    """In the total order, where -0.0 is below 0.0 and NaN is above all."""
    zeros = terms.all_of(
        [floats.eq(x, y), floats.is_negative(x), terms.not_(floats.is_negative(y))]
    )
    return terms.any_of(
        [floats.lt(x, y), zeros, terms.and_(floats.is_nan(y), terms.not_(floats.is_nan(x)))]
    )


@model(ALL, "compare")
def compare(m: Machine, a: Value, b: Value) -> IntTerm:
    if isinstance(a, Float) and isinstance(b, Float):
        return sign_of(_precedes(a.term, b.term), _precedes(b.term, a.term))
    if isinstance(a, Bool) and isinstance(b, Bool):
        return terms.sub(terms.ite(a.term, 1, 0), terms.ite(b.term, 1, 0))
    x, y = expect(a, Int).term, expect(b, Int).term
    return terms.sub(x, y) if bits_of(a.type) < 32 else sign_of(terms.lt(x, y), terms.gt(x, y))


@model(ALL, "compareTo")
def _compare_to(m: Machine, this: Value, other: Value) -> Value:
    return m.split(
        other, lambda one: Int(compare(m, this, protocols.same_class(m, this, one)), INT)
    )


@model(ALL, "equals")
def _equals(m: Machine, this: Value, other: Value) -> BoolTerm:
    def equal(one: Value) -> BoolTerm:
        if isinstance(one, Opaque):
            maybe = m.unknown_truth(m.unknowns.number(), one.name)
            return terms.and_(is_instance(m, one, jdk(box(this).type.name)), maybe)
        if type(one) is not type(this) or box(one).type.name != box(this).type.name:
            return False
        if isinstance(this, Int) and isinstance(one, Int):
            m.suggest(this.term, one.term) if m.concrete else None
            return terms.eq(this.term, one.term)
        return terms.eq(compare(m, this, one), 0)

    return each_option(other, equal)


def _double_bits(value: float) -> int:
    return 0x7FF8 << 48 if value != value else int(struct.unpack("<q", struct.pack("<d", value))[0])


def _float_bits(value: float) -> int:
    return 0x7FC0 << 16 if value != value else int(struct.unpack("<i", struct.pack("<f", value))[0])


def _bits_double(bits: int) -> float:
    return float(struct.unpack("<d", struct.pack("<q", bits))[0])


def _bits_float(bits: int) -> float:
    return float(struct.unpack("<f", struct.pack("<i", bits))[0])


@model("Double Float", "doubleToLongBits floatToIntBits")
def _to_bits(m: Machine, a: Float) -> IntTerm:
    function, type = (_float_bits, INT) if a.type.single else (_double_bits, LONG)
    bits: IntTerm = terms.computed(function, "int", [a.term], type.low, type.high)
    return bits


@model("Double Float", "doubleToRawLongBits floatToRawIntBits", raises=())
def _to_raw_bits(m: Machine, a: Float) -> IntTerm:
    m.require(terms.not_(floats.is_nan(a.term)), "the bits of NaN")
    return _to_bits(m, a)


model("Double", "longBitsToDouble")(lambda m, a: terms.computed(_bits_double, "float", [a.term]))
model("Float", "intBitsToFloat")(
    lambda m, a: floats.to_single(terms.computed(_bits_float, "float", [a.term]))
)
model("Double Float", "isNaN")(lambda m, a: floats.is_nan(a.term))
model("Double Float", "isInfinite")(lambda m, a: floats.is_infinite(a.term))
model("Double Float", "isFinite")(lambda m, a: floats.is_finite(a.term))
model("Double", "sum")(lambda m, a, b: floats.add(a.term, b.term))
model("Float", "sum")(lambda m, a, b: floats.to_single(floats.add(a.term, b.term)))
model("Integer Long", "sum")(lambda m, a, b: terms.add(a.term, b.term))
model("Integer Long", "signum")(lambda m, a: sign_of(terms.lt(a.term, 0), terms.gt(a.term, 0)))
model("Boolean", "logicalAnd")(lambda m, a, b: terms.and_(a.term, b.term))
model("Boolean", "logicalOr")(lambda m, a, b: terms.or_(a.term, b.term))
model("Boolean", "logicalXor")(lambda m, a, b: terms.not_(terms.iff(a.term, b.term)))


@model(ALL, "hashCode")
def _hash(m: Machine, a: Scalar) -> IntTerm:
    if isinstance(a, Bool):
        return terms.ite(a.term, 1231, 1237)
    bits = _to_bits(m, a) if isinstance(a, Float) else a.term
    wide = not a.type.single if isinstance(a, Float) else bits_of(a.type) == 64
    return terms.bit_xor(bits, terms.shift_right(bits, 32)) if wide else bits


def _unsigned(a: Int) -> IntTerm:
    return terms.wrap(a.term, bits_of(a.type), signed=False)


model("Byte Short Integer", "toUnsignedInt toUnsignedLong")(lambda m, a: _unsigned(a))
model("Integer Long", "divideUnsigned")(
    lambda m, a, b: terms.floor_div(_unsigned(a), _unsigned(Int(divisor(m, b), b.type)))
)
model("Integer Long", "remainderUnsigned")(
    lambda m, a, b: terms.floor_mod(_unsigned(a), _unsigned(Int(divisor(m, b), b.type)))
)


@model(INTEGERS, "compareUnsigned")
def _compare_unsigned(m: Machine, a: Int, b: Int) -> IntTerm:
    return compare(m, Int(_unsigned(a), a.type), Int(_unsigned(b), b.type))


def _bit_length(a: Int) -> IntTerm:
    value = _unsigned(a)
    if not isinstance(value, Node):
        return value.bit_length()
    length: IntTerm = bits_of(a.type)
    for count in range(bits_of(a.type) - 1, -1, -1):
        length = terms.ite(terms.lt(value, 1 << count), count, length)
    return length


def _lowest_bit(a: Int) -> IntTerm:
    return terms.bit_and(a.term, wrapped(terms.neg(a.term), a.type))


def _pieces(a: Int, width: int) -> list[IntTerm]:
    shifts = range(0, bits_of(a.type), width)
    return [terms.bit_and(terms.shift_right(a.term, by), (1 << width) - 1) for by in shifts]


def _reversed(a: Int, width: int) -> IntTerm:
    return terms.total(
        terms.shift_left(piece, at * width) for at, piece in enumerate(_pieces(a, width)[::-1])
    )


def _rotated(a: Int, distance: IntTerm) -> IntTerm:
    width = bits_of(a.type)
    left = terms.floor_mod(distance, width)
    return terms.add(
        terms.shift_left(a.term, left), terms.shift_right(_unsigned(a), terms.sub(width, left))
    )


@model("Integer Long", "numberOfTrailingZeros")
def _trailing_zeros(m: Machine, a: Int) -> IntTerm:
    index = terms.sub(_bit_length(Int(_lowest_bit(a), a.type)), 1)
    return terms.ite(terms.eq(a.term, 0), bits_of(a.type), terms.clamp(index, 0, None))


model("Integer Long", "bitCount")(lambda m, a: terms.total(_pieces(a, 1)))
model("Integer Long", "numberOfLeadingZeros")(
    lambda m, a: terms.sub(bits_of(a.type), _bit_length(a))
)
model("Integer Long", "highestOneBit")(
    lambda m, a: terms.shift_right(terms.power_of_two(_bit_length(a)), 1)
)
model("Integer Long", "lowestOneBit")(lambda m, a: _lowest_bit(a))
model("Integer Long", "reverse")(lambda m, a: _reversed(a, 1))
model("Short Character Integer Long", "reverseBytes")(lambda m, a: _reversed(a, 8))
model("Integer Long", "rotateLeft")(lambda m, a, by: _rotated(a, by.term))
model("Integer Long", "rotateRight")(lambda m, a, by: _rotated(a, terms.neg(by.term)))
