"""`BigInteger`."""

import math
from collections.abc import Callable

from covanalyze.ir.types import Type
from covanalyze.languages.java.library import protocols
from covanalyze.languages.java.library.boxes import sign_of
from covanalyze.languages.java.library.data import RECIPES, Recipe
from covanalyze.languages.java.library.dispatch import each_option
from covanalyze.languages.java.library.encodings import from_bytes
from covanalyze.languages.java.library.kinds import (
    BIG_INTEGER,
    BYTE,
    INT,
    LONG,
    SHORT,
    array_of,
    new_array,
    number,
    plain_int,
    string,
)
from covanalyze.languages.java.library.maths import ARITHMETIC
from covanalyze.languages.java.library.numerals import NUMBER_FORMAT, scalar_text, whole_number
from covanalyze.languages.java.library.registry import Thrown, constant_field, model, plain
from covanalyze.symbolic import terms
from covanalyze.symbolic.machine import MAX_BITS, Machine
from covanalyze.symbolic.nodes import BoolTerm, IntTerm, Node
from covanalyze.symbolic.text import integer_text
from covanalyze.symbolic.values import Int, Opaque, Str, Unmodelled, Value

_BIG = "BigInteger"
for _name, _value in {"ZERO": 0, "ONE": 1, "TWO": 2, "TEN": 10}.items():
    constant_field(f"BigInteger.{_name}", Int(_value, BIG_INTEGER))


def limited(term: IntTerm) -> IntTerm:
    if not isinstance(term, Node) and term.bit_length() > MAX_BITS:
        raise Unmodelled("a very large number")
    return term


def _recipe(m: Machine, this: Value) -> Recipe:
    value = plain_int(this)
    if value.bit_length() < 63:
        return "BigInteger.valueOf(long)", [Int(value, LONG)]
    return "BigInteger.new(String)", [string(integer_text.written(value))]


RECIPES[_BIG] = _recipe


@model(_BIG, "new(String) new(String,int)", raises=(NUMBER_FORMAT,))
def _parse(m: Machine, source: Str, radix: Int | None = None) -> IntTerm:
    base = plain_int(radix) if radix else 10
    m.raise_if(not 2 <= base <= 36, NUMBER_FORMAT)
    valid, value = whole_number(m, source, base)
    m.raise_if(terms.not_(valid), NUMBER_FORMAT)
    return value


def _operation(names: str, operate: Callable[..., IntTerm | BoolTerm]) -> None:
    def run(m: Machine, *operands: Int) -> IntTerm | BoolTerm:
        result = operate(*[each.term for each in operands])
        m.spend(0 if isinstance(result, Node) else result.bit_length() // 500)
        return limited(result)

    model(_BIG, names, raises=())(run)


_OPERATIONS: dict[str, Callable[..., IntTerm]] = {
    "valueOf": lambda a: a,
    "add": terms.add,
    "subtract": terms.sub,
    "multiply": terms.mul,
    "negate": terms.neg,
    "abs": terms.absolute,
    "min": terms.minimum,
    "max": terms.maximum,
    "and": terms.bit_and,
    "or": terms.bit_or,
    "xor": terms.bit_xor,
    "not": terms.bit_not,
    "andNot": lambda a, b: terms.bit_and(a, terms.bit_not(b)),
    "signum": lambda a: sign_of(terms.lt(a, 0), terms.gt(a, 0)),
}
for _names, _operate in _OPERATIONS.items():
    _operation(_names, _operate)
model(_BIG, "intValue longValue floatValue doubleValue byteValue shortValue")(lambda m, this: this)
model(_BIG, "toString", raises=())(scalar_text)


def _divisor(m: Machine, by: Int) -> IntTerm:
    m.raise_if(terms.eq(by.term, 0), ARITHMETIC)
    return by.term


model(_BIG, "divide")(lambda m, this, by: terms.trunc_div(this.term, _divisor(m, by)))
model(_BIG, "remainder")(lambda m, this, by: terms.trunc_mod(this.term, _divisor(m, by)))


@model(_BIG, "divideAndRemainder")
def _both(m: Machine, this: Int, by: Int) -> Value:
    parts = [divide(this.term, _divisor(m, by)) for divide in (terms.trunc_div, terms.trunc_mod)]
    return new_array(m, array_of(BIG_INTEGER), [Int(part, BIG_INTEGER) for part in parts])


@model(_BIG, "mod")
def _mod(m: Machine, this: Int, by: Int) -> IntTerm:
    m.raise_if(terms.le(by.term, 0), ARITHMETIC)
    return terms.floor_mod(this.term, by.term)


def power(base: IntTerm, exponent: int) -> IntTerm:
    if not isinstance(base, Node):
        if abs(base) > 1 and base.bit_length() * exponent > MAX_BITS:
            raise Unmodelled("a very large number")
        return int(base**exponent)
    if exponent > 4:
        raise Unmodelled("a power of an unknown number")
    return terms.mul(base, power(base, exponent - 1)) if exponent else 1


@model(_BIG, "pow", raises=(ARITHMETIC,))
def _pow(m: Machine, this: Int, exponent: Int) -> IntTerm:
    m.raise_if(terms.lt(exponent.term, 0), ARITHMETIC)
    return power(this.term, plain_int(exponent))


def _shift(value: IntTerm, left: int) -> IntTerm:
    factor = power(2, abs(left))
    return limited(terms.mul(value, factor)) if left > 0 else terms.floor_div(value, factor)


def _bit(m: Machine, index: Int) -> IntTerm:
    m.raise_if(terms.lt(index.term, 0), ARITHMETIC)
    return power(2, plain_int(index))


_FAILS = (ARITHMETIC,)
model(_BIG, "shiftLeft", _FAILS)(lambda m, this, by: _shift(this.term, plain_int(by)))
model(_BIG, "shiftRight", _FAILS)(lambda m, this, by: _shift(this.term, -plain_int(by)))
model(_BIG, "testBit", _FAILS)(
    lambda m, this, at: terms.eq(terms.floor_mod(terms.floor_div(this.term, _bit(m, at)), 2), 1)
)
model(_BIG, "setBit", _FAILS)(lambda m, this, at: terms.bit_or(this.term, _bit(m, at)))
model(_BIG, "flipBit", _FAILS)(lambda m, this, at: terms.bit_xor(this.term, _bit(m, at)))
model(_BIG, "clearBit", _FAILS)(
    lambda m, this, at: terms.bit_and(this.term, terms.bit_not(_bit(m, at)))
)
plain(_BIG, "gcd", ())(math.gcd)
plain(_BIG, "bitLength", ())(lambda a: max(a, ~a).bit_length())
plain(_BIG, "bitCount", ())(lambda a: max(a, ~a).bit_count())
plain(_BIG, "getLowestSetBit", ())(lambda a: (a & -a).bit_length() - 1)


@plain(_BIG, "sqrt", _FAILS)
def _sqrt(value: int) -> int:
    if value < 0:
        raise Thrown(ARITHMETIC)
    return math.isqrt(value)


@plain(_BIG, "modPow", _FAILS)
def _mod_pow(base: int, exponent: int, modulus: int) -> int:
    if max(exponent.bit_length(), modulus.bit_length()) > 2048:
        raise Unmodelled("a very large number")
    if modulus <= 0 or (exponent < 0 and math.gcd(base, modulus) != 1):
        raise Thrown(ARITHMETIC)
    return pow(base, exponent, modulus)


plain(_BIG, "modInverse", _FAILS)(lambda base, modulus: _mod_pow(base, -1, modulus))


@plain(_BIG, "hashCode", ())
def hashed(value: int) -> int:
    result = 0
    for word in range((abs(value).bit_length() + 31) // 32 - 1, -1, -1):
        result = (result * 31 + (abs(value) >> 32 * word)) & 0xFFFFFFFF
    return result if value > 0 else -result


@plain(_BIG, "new(byte[])", (NUMBER_FORMAT,))
def _from_bytes(data: list[int]) -> IntTerm:
    if not data:
        raise Thrown(NUMBER_FORMAT)
    return limited(int.from_bytes(bytes(byte & 255 for byte in data), signed=True))


@plain(_BIG, "new(int,byte[])", (NUMBER_FORMAT,))
def _from_magnitude(sign: int, data: list[int]) -> IntTerm:
    size = int.from_bytes(bytes(byte & 255 for byte in data))
    if abs(sign) > 1 or (size and not sign):
        raise Thrown(NUMBER_FORMAT)
    return limited(sign * size)


@model(_BIG, "toByteArray", ())
def _to_bytes(m: Machine, this: Int) -> Value:
    value = plain_int(this)
    return from_bytes(m, value.to_bytes(max(value, ~value).bit_length() // 8 + 1, signed=True))


def exactly(m: Machine, value: IntTerm, type: Type) -> IntTerm:
    m.raise_if(terms.not_(terms.between(type.low or 0, value, type.high or 0)), ARITHMETIC)
    return value


for _type in (BYTE, SHORT, INT, LONG):
    model(_BIG, f"{_type.name}ValueExact")(lambda m, this, type=_type: exactly(m, this.term, type))


@model(_BIG, "compareTo")
def _compare(m: Machine, this: Int, other: Value) -> Value:
    def compare(one: Value) -> Value:
        theirs = number(protocols.same_class(m, this, one))
        return Int(sign_of(terms.lt(this.term, theirs), terms.gt(this.term, theirs)), INT)

    return m.split(other, compare)


@model(_BIG, "equals", raises=())
def _equals(m: Machine, this: Int, other: Value) -> BoolTerm:
    def equal(one: Value) -> BoolTerm:
        if isinstance(one, Opaque):
            raise Unmodelled("a comparison with an unknown object")
        return isinstance(one, Int) and protocols.equals(m, this, one)

    return each_option(other, equal)
