"""`BigDecimal`: a `Held` whose payload is the unscaled integer term and a constant scale."""

import math
import re
from decimal import Decimal
from fractions import Fraction
from functools import partial

from covanalyze.languages.java.library import protocols
from covanalyze.languages.java.library.big_integers import exactly, hashed, limited, power
from covanalyze.languages.java.library.boxes import sign_of
from covanalyze.languages.java.library.catalog import jdk
from covanalyze.languages.java.library.data import RECIPES
from covanalyze.languages.java.library.kinds import (
    BYTE,
    ILLEGAL_ARGUMENT,
    INT,
    LONG,
    SHORT,
    Held,
    expect,
    plain_float,
    plain_int,
    plain_text,
    string,
)
from covanalyze.languages.java.library.maths import ARITHMETIC
from covanalyze.languages.java.library.numerals import (
    NUMBER_FORMAT,
    float_text,
    nearest,
    searched_number,
)
from covanalyze.languages.java.library.registry import bare, constant_field, model
from covanalyze.symbolic import floats, terms
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import FloatTerm, IntTerm, Node
from covanalyze.symbolic.text import integer_text
from covanalyze.symbolic.values import Float, Int, Str, Unmodelled, Value

_BIG = "BigDecimal"
_FAILS = (ARITHMETIC, ILLEGAL_ARGUMENT)
_MODES = ("UP", "DOWN", "CEILING", "FLOOR", "HALF_UP", "HALF_DOWN", "HALF_EVEN", "UNNECESSARY")
_LARGEST_SCALE = 2000
_SYNTAX = re.compile(r"([+-]?)([0-9]*)(?:\.([0-9]*))?(?:[eE]([+-]?[0-9]+))?")


def decimal(unscaled: IntTerm, scale: int) -> Value:
    if abs(scale) > _LARGEST_SCALE:
        raise Unmodelled("a very large scale")
    return Held(jdk(_BIG).type, (limited(unscaled), scale))


def _parts(value: Value) -> tuple[IntTerm, int]:
    parts: tuple[IntTerm, int] = expect(value, Held).payload
    return parts


def _digits(unscaled: IntTerm) -> str:
    return integer_text.written(abs(plain_int(unscaled)))


for _name, _value in {"ZERO": 0, "ONE": 1, "TEN": 10}.items():
    constant_field(f"BigDecimal.{_name}", decimal(_value, 0))
for _name, _value in {"UNLIMITED": 0, "DECIMAL32": 7, "DECIMAL64": 16, "DECIMAL128": 34}.items():
    constant_field(
        f"MathContext.{_name}",
        Held(jdk("MathContext").type, (_value, "HALF_EVEN" if _value else "HALF_UP")),
    )
RECIPES[_BIG] = lambda m, this: ("BigDecimal.new(String)", [string(str(_exact(this)))])


@model("MathContext", "new(int) new(int,RoundingMode)")
def _context(m: Machine, digits: Int, mode: Value | None = None) -> Value:
    m.raise_if(terms.lt(digits.term, 0), ILLEGAL_ARGUMENT)
    return Held(jdk("MathContext").type, (plain_int(digits), bare(m, mode) if mode else "HALF_UP"))


@model(_BIG, "new(String)", (NUMBER_FORMAT,))
def _parse(m: Machine, source: Str) -> Value:
    if source.text is None and m.mode == "find":
        return decimal(searched_number(m, source), 0)
    m.require(plain_text(source).isascii() and len(plain_text(source)) < 4000, "these digits")
    parts = _SYNTAX.fullmatch(plain_text(source))
    if parts is None or not (parts[2] or parts[3]):
        for sample in ("1", "1.5", "-1", "0"):
            m.suggest(source.text or None, sample)
        m.fail(NUMBER_FORMAT)
    sign, whole, fraction, exponent = parts.groups("")
    return decimal(int(sign + whole + fraction), len(fraction) - int(exponent or 0))


@model(
    _BIG,
    "new(int) new(long) new(BigInteger) new(BigInteger,int) valueOf(long) valueOf(long,int)",
    (),
)
def _from_integer(m: Machine, unscaled: Int, scale: Int | None = None) -> Value:
    return decimal(unscaled.term, plain_int(scale) if scale else 0)


model(_BIG, "valueOf(double)", (NUMBER_FORMAT,))(
    lambda m, value: _parse(m, string(float_text(plain_float(value))))
)


@model(_BIG, "new(double)", (NUMBER_FORMAT,))
def _from_double(m: Machine, value: Float) -> Value:
    m.raise_if(terms.not_(floats.is_finite(value.term)), NUMBER_FORMAT)
    return _parse(m, string(f"{Decimal(plain_float(value)):f}"))


def _aligned(a: Value, b: Value) -> tuple[IntTerm, IntTerm, int]:
    (x, x_scale), (y, y_scale) = _parts(a), _parts(b)
    scale = max(x_scale, y_scale)
    return terms.mul(x, 10 ** (scale - x_scale)), terms.mul(y, 10 ** (scale - y_scale)), scale


def _rounded(m: Machine, top: IntTerm, bottom: IntTerm, mode: str) -> IntTerm:
    m.raise_if(terms.eq(bottom, 0), ARITHMETIC)
    size, step = terms.absolute(top), terms.absolute(bottom)
    quotient, rest = terms.floor_div(size, step), terms.floor_mod(size, step)
    negative = terms.not_(terms.iff(terms.lt(top, 0), terms.lt(bottom, 0)))
    inexact, twice = terms.ne(rest, 0), terms.mul(rest, 2)
    m.raise_if(mode == "UNNECESSARY" and inexact, ARITHMETIC)
    odd_tie = terms.and_(terms.eq(twice, step), terms.eq(terms.floor_mod(quotient, 2), 1))
    away = {
        "UP": inexact,
        "CEILING": terms.and_(inexact, terms.not_(negative)),
        "FLOOR": terms.and_(inexact, negative),
        "HALF_UP": terms.ge(twice, step),
        "HALF_DOWN": terms.gt(twice, step),
        "HALF_EVEN": terms.or_(terms.gt(twice, step), odd_tie),
    }.get(mode, False)
    result = terms.add(quotient, terms.ite(away, 1, 0))
    return terms.ite(negative, terms.neg(result), result)


def _mode(m: Machine, mode: Value) -> str:
    if not isinstance(mode, Int):
        return str(bare(m, mode))
    m.raise_if(terms.not_(terms.between(0, mode.term, 7)), ILLEGAL_ARGUMENT)
    return _MODES[plain_int(mode)]


def _quotient(m: Machine, a: Value, b: Value, scale: int, mode: str) -> Value:
    decimal(0, scale)
    top, bottom, _ = _aligned(a, b)
    top, bottom = terms.mul(top, 10 ** max(scale, 0)), terms.mul(bottom, 10 ** max(-scale, 0))
    return decimal(_rounded(m, top, bottom, mode), scale)


@model(_BIG, "setScale", _FAILS)
def _set_scale(m: Machine, this: Value, scale: Int, mode: Value | None = None) -> Value:
    return _quotient(
        m, this, decimal(1, 0), plain_int(scale), _mode(m, mode) if mode else "UNNECESSARY"
    )


@model(_BIG, "round plus(MathContext)", _FAILS)
def _round(m: Machine, this: Value, context: Value) -> Value:
    digits, mode = expect(context, Held).payload
    while digits and (excess := len(_digits(_parts(this)[0])) - digits) > 0:
        this = _quotient(m, this, decimal(1, 0), _parts(this)[1] - excess, mode)
    return this


def _stripped(unscaled: int, scale: int, least: float = -math.inf) -> Value:
    while unscaled and unscaled % 10 == 0 and scale > least:
        unscaled, scale = unscaled // 10, scale - 1
    return decimal(unscaled, scale)


model(_BIG, "stripTrailingZeros", ())(
    lambda m, this: _stripped(
        unscaled := plain_int(_parts(this)[0]), _parts(this)[1] if unscaled else 0
    )
)
model(_BIG, "divide(BigDecimal,int,int) divide(BigDecimal,int,RoundingMode)", _FAILS)(
    lambda m, a, b, scale, mode: _quotient(m, a, b, plain_int(scale), _mode(m, mode))
)
model(_BIG, "divide(BigDecimal,int) divide(BigDecimal,RoundingMode)", _FAILS)(
    lambda m, a, b, mode: _quotient(m, a, b, _parts(a)[1], _mode(m, mode))
)


@model(_BIG, "divide(BigDecimal) divide(BigDecimal,MathContext)", _FAILS)
def _divide(m: Machine, a: Value, b: Value, context: Value | None = None) -> Value:
    digits, mode = expect(context, Held).payload if context else (0, "UNNECESSARY")
    top, bottom, _ = _aligned(a, b)
    m.raise_if(terms.eq(bottom, 0), ARITHMETIC)
    preferred = _parts(a)[1] - _parts(b)[1]
    exact = Fraction(plain_int(top), plain_int(bottom))
    if not exact:
        return decimal(0, preferred)
    if digits:
        exponent = len(_digits(top)) - len(_digits(bottom))
        scale = digits - 1 - exponent + (abs(exact) < Fraction(10) ** exponent)
    else:
        scale, mode = max(exact.denominator.bit_length(), preferred), "UNNECESSARY"
    result = _quotient(m, a, b, scale, mode)
    unscaled, scale = _parts(_round(m, result, context) if context else result)
    if plain_int(unscaled) / Fraction(10) ** scale != exact:
        return decimal(unscaled, scale)
    return _stripped(plain_int(unscaled), scale, preferred)


@model(_BIG, "remainder(BigDecimal)", _FAILS)
def _remainder(m: Machine, a: Value, b: Value) -> Value:
    top, bottom, scale = _aligned(a, b)
    m.raise_if(terms.eq(bottom, 0), ARITHMETIC)
    m.require(_parts(a)[1] >= _parts(b)[1], "the scale of this remainder")
    return decimal(terms.trunc_mod(top, bottom), scale)


def _sum(sign: int, m: Machine, a: Value, b: Value) -> Value:
    x, y, scale = _aligned(a, b)
    return decimal(terms.add(x, y) if sign > 0 else terms.sub(x, y), scale)


@model(_BIG, "multiply", _FAILS)
def _multiply(m: Machine, a: Value, b: Value, context: Value | None = None) -> Value:
    product = decimal(terms.mul(_parts(a)[0], _parts(b)[0]), _parts(a)[1] + _parts(b)[1])
    return _round(m, product, context) if context else product


@model(_BIG, "pow(int)", _FAILS)
def _pow(m: Machine, this: Value, exponent: Int) -> Value:
    m.raise_if(terms.not_(terms.between(0, exponent.term, 999_999_999)), ARITHMETIC)
    return decimal(
        power(_parts(this)[0], plain_int(exponent)), _parts(this)[1] * plain_int(exponent)
    )


def _move_point(left: int, m: Machine, this: Value, places: Int) -> Value:
    unscaled, scale = _parts(this)
    m.require(scale >= 0 or plain_int(places) != 0, "a point that does not move")
    moved = decimal(unscaled, scale + left * plain_int(places))
    return _set_scale(m, moved, Int(max(_parts(moved)[1], 0), INT))


def _sign(a: Value, b: Value) -> IntTerm:
    x, y, _ = _aligned(a, b)
    return sign_of(terms.lt(x, y), terms.gt(x, y))


def _whole(m: Machine, this: Value, mode: str = "DOWN") -> IntTerm:
    return _parts(_quotient(m, this, decimal(1, 0), 0, mode))[0]


model(_BIG, "add(BigDecimal)", _FAILS)(partial(_sum, 1))
model(_BIG, "subtract(BigDecimal)", _FAILS)(partial(_sum, -1))
model(_BIG, "movePointLeft", _FAILS)(partial(_move_point, 1))
model(_BIG, "movePointRight", _FAILS)(partial(_move_point, -1))
model(_BIG, "scaleByPowerOfTen", _FAILS)(
    lambda m, this, by: decimal(_parts(this)[0], _parts(this)[1] - plain_int(by))
)
model(_BIG, "negate()", ())(lambda m, this: decimal(terms.neg(_parts(this)[0]), _parts(this)[1]))
model(_BIG, "abs()", ())(lambda m, this: decimal(terms.absolute(_parts(this)[0]), _parts(this)[1]))
model(_BIG, "signum", ())(lambda m, this: _sign(this, decimal(0, 0)))
model(_BIG, "scale", ())(lambda m, this: _parts(this)[1])
model(_BIG, "precision", ())(lambda m, this: len(_digits(_parts(this)[0])))
model(_BIG, "unscaledValue", ())(lambda m, this: _parts(this)[0])
model(_BIG, "min", ())(lambda m, a, b: m.branch(terms.le(_sign(a, b), 0), lambda: a, lambda: b))
model(_BIG, "max", ())(lambda m, a, b: m.branch(terms.ge(_sign(a, b), 0), lambda: a, lambda: b))
model(_BIG, "equals", ())(protocols.equal_payloads)
model(_BIG, "hashCode", ())(
    lambda m, this: 31 * hashed(plain_int(_parts(this)[0])) + _parts(this)[1]
)


def _compared(m: Machine, this: Value, other: Value) -> Value:
    other = protocols.same_class(m, this, other)
    (a, ours), (b, theirs) = _parts(this), _parts(other)
    if ours == theirs and isinstance(a, int) and isinstance(b, int):
        m.suggest(a, b)
        m.suggest(b, a)
    return Int(_sign(this, other), INT)


model(_BIG, "compareTo", ("NullPointerException", "ClassCastException"))(
    lambda m, this, other: m.split(other, partial(_compared, m, this))
)
model(_BIG, "toBigInteger intValue longValue shortValue byteValue", _FAILS)(_whole)
model(_BIG, "toBigIntegerExact", _FAILS)(partial(_whole, mode="UNNECESSARY"))
for _type in (BYTE, SHORT, INT, LONG):
    model(_BIG, f"{_type.name}ValueExact", _FAILS)(
        lambda m, this, type=_type: exactly(m, _whole(m, this, "UNNECESSARY"), type)
    )


def _real(single: bool, m: Machine, this: Value) -> FloatTerm:
    unscaled, scale = _parts(this)
    if not isinstance(unscaled, Node):
        return nearest(unscaled / Fraction(10) ** scale, single)
    # One operation rounds correctly only if the digits and the power of ten are both exact.
    small = terms.lt(terms.absolute(unscaled), 1 << (22 if single else 52))
    m.require(abs(scale) <= 10 and small, "the rounding of a long decimal")
    result = (floats.div if scale > 0 else floats.mul)(
        floats.from_int(unscaled), 10.0 ** abs(scale)
    )
    return floats.to_single(result) if single else result


model(_BIG, "doubleValue", ())(partial(_real, False))
model(_BIG, "floatValue", ())(partial(_real, True))


def _exact(this: Value) -> Decimal:
    unscaled, scale = _parts(this)
    return Decimal(f"{integer_text.written(plain_int(unscaled))}E{-scale}")


@model(_BIG, "toString", ())
def _text(m: Machine, this: Value) -> str:
    return str(_exact(this))


model(_BIG, "toPlainString", ())(lambda m, this: f"{_exact(this):f}")
