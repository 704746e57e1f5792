"""`Decimal`, where an operand is symbolic or the context is not known.

A search takes arithmetic for exact. A proof allows for any context: any precision, rounding and
traps. Of a sum or a product it then knows only the sign, and that it may raise.
"""

from functools import partial, reduce
from math import gcd
from typing import cast

from covanalyze.languages.python.library import quantities
from covanalyze.languages.python.library.kinds import (
    FLOAT,
    boolean,
    fixed,
    integer,
    whole,
)
from covanalyze.languages.python.library.quantities import (
    DECIMAL,
    EXACT_PLACES,
    NAIVE,
    ONE,
    Known,
    Quantity,
    may_raise,
    name_for,
)
from covanalyze.languages.python.library.registry import model
from covanalyze.symbolic import floats, terms
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import BoolTerm, IntTerm, Node
from covanalyze.symbolic.quantities import Rounding, Ticks
from covanalyze.symbolic.values import NULL, Bool, Float, Int, Unmodelled, Value

_INVALID = "decimal.InvalidOperation"
_ZERO = Quantity("", DECIMAL, Ticks(0, ONE))
# A search cuts a quotient or a float off at this unit.
_FINE = ONE // 10**8
_GREATEST_POWER = 4
_ROUNDINGS = ("floor", "ceiling", "down", "up", "half_up", "half_down", "half_even")


def is_decimal(value: Value) -> bool:
    return isinstance(value, Quantity | Known) and value.type.name == DECIMAL.name


def _operand(value: Value) -> Quantity:
    if isinstance(value, Int | Bool):
        return Quantity("", DECIMAL, Ticks(whole(value), ONE))
    found = quantities.quantity(value)
    if found is None or found.type is not DECIMAL:
        raise Unmodelled(f"{value.type.name} as a Decimal")
    return found


def _from_float(m: Machine, value: Float) -> Quantity:
    if m.mode != "find":
        raise Unmodelled("a float as a Decimal")
    scaled = floats.round_to_whole(floats.mul(value.term, float(ONE // _FINE)), "even")
    return Quantity(m.unknowns.name(), DECIMAL, Ticks(floats.to_int(scaled), _FINE))


def _ordered(symbol: str, a: Quantity, b: Quantity) -> BoolTerm:
    """For values that are not NaN."""
    finite = terms.and_(terms.eq(a.infinite, 0), terms.eq(b.infinite, 0))
    by_infinity = Ticks(a.infinite, 1).compare(symbol, Ticks(b.infinite, 1))
    return terms.choose(finite, a.ticks.compare(symbol, b.ticks), by_infinity)


def compare(m: Machine, symbol: str, left: Value, right: Value) -> BoolTerm:
    """`symbol` is one of `==`, `<` and `<=`."""
    a, b = (_from_float(m, x) if isinstance(x, Float) else _operand(x) for x in (left, right))
    nan = terms.or_(a.nan, b.nan)
    if m.proving:  # without the trap a NaN gives false, and a signalling one raises even for `==`
        may_raise(m, nan, name_for(m, symbol, left, right))
    elif symbol != "==":
        m.raise_if(nan, _INVALID)
    return terms.and_(terms.not_(nan), _ordered(symbol, a, b))


def is_true(value: Quantity) -> BoolTerm:
    return terms.or_(terms.not_(value.finite), terms.ne(value.ticks.term, 0))


def _negated(name: str, a: Quantity) -> Quantity:
    return Quantity(name, DECIMAL, a.ticks.times(-1), NAIVE, a.nan, terms.neg(a.infinite))


def _in_any_context(
    m: Machine, name: str, at_least_0: BoolTerm, at_most_0: BoolTerm, nan: BoolTerm, odd: BoolTerm
) -> Value:
    """A result that has been rounded somehow, perhaps to zero or an infinity. It is NaN where
    `nan` holds, and may be where `odd` does."""
    may_raise(m, True, name)

    def signed(term: IntTerm) -> IntTerm:
        term = terms.ite(at_least_0, terms.maximum(term, 0), term)
        return terms.ite(at_most_0, terms.minimum(term, 0), term)

    ticks = Ticks(signed(terms.int_var(f"{name}.ticks")), 1)
    infinite = signed(terms.int_var(f"{name}.infinite", -1, 1))
    nan = terms.or_(nan, terms.and_(odd, terms.bool_var(f"{name}.nan")))
    return Quantity(name, DECIMAL, ticks, NAIVE, nan, infinite)


def _proved_arithmetic(m: Machine, name: str, symbol: str, a: Quantity, b: Quantity) -> Value:
    nan, odd = terms.or_(a.nan, b.nan), terms.not_(terms.and_(a.finite, b.finite))
    if symbol in ("+", "-"):
        b = _negated("", b) if symbol == "+" else b
        return _in_any_context(m, name, _ordered("<=", b, a), _ordered("<=", a, b), nan, odd)
    if symbol not in ("*", "/"):
        return _in_any_context(m, name, False, False, False, True)
    alike = terms.iff(_ordered("<", a, _ZERO), _ordered("<", b, _ZERO))
    a_zero, b_zero = _ordered("==", a, _ZERO), _ordered("==", b, _ZERO)
    # A zero has a sign of its own, which the infinity from dividing by it takes on.
    by_zero = symbol == "/" and b_zero
    signs = (
        terms.and_(terms.not_(by_zero), terms.any_of([sign, a_zero, b_zero]))
        for sign in (alike, terms.not_(alike))
    )
    return _in_any_context(m, name, next(signs), next(signs), nan, terms.or_(odd, by_zero))


def _scaled(term: IntTerm, top: int, bottom: int) -> Ticks:
    """`term * top / bottom` ticks, cut off if no unit holds that exactly."""
    if top % bottom == 0:
        return Ticks(term, top // bottom)
    common = gcd(top, bottom * _FINE)
    return Ticks(terms.floor_div(terms.mul(term, top // common), bottom * _FINE // common), _FINE)


def _product(a: Ticks, b: Ticks) -> Ticks:
    return _scaled(terms.mul(a.term, b.term), a.unit * b.unit, ONE)


def _searched_arithmetic(m: Machine, symbol: str, a: Ticks, b: Ticks) -> Ticks:
    if symbol in ("+", "-", "*"):
        return {"+": Ticks.plus, "-": Ticks.minus, "*": _product}[symbol](a, b)
    if symbol == "**":
        power, rest = divmod(b.constant or 0, ONE)
        if rest or not 0 < power <= _GREATEST_POWER:
            raise Unmodelled("**")
        return reduce(_product, [a] * power)
    top, bottom, unit = a.aligned(b)
    by_zero = terms.eq(bottom, 0)
    m.raise_if(terms.and_(by_zero, symbol == "%" or terms.eq(top, 0)), _INVALID)
    m.raise_if(by_zero, "decimal.DivisionByZero")
    if symbol == "%":
        return Ticks(terms.trunc_mod(top, bottom), unit)
    if symbol == "//":
        return Ticks(terms.trunc_div(top, bottom), ONE)
    if isinstance(bottom, Node):
        return Ticks(terms.trunc_div(terms.mul(top, ONE // _FINE), bottom), _FINE)
    return _scaled(terms.neg(top) if bottom < 0 else top, ONE, abs(bottom))


def arithmetic(m: Machine, symbol: str, left: Value, right: Value) -> Value:
    if isinstance(left, Float) or isinstance(right, Float):
        m.fail("TypeError")
    if symbol not in ("+", "-", "*", "/", "//", "%", "**"):
        raise Unmodelled(symbol)
    a, b, name = _operand(left), _operand(right), name_for(m, symbol, left, right)
    if m.proving:
        return _proved_arithmetic(m, name, symbol, a, b)
    m.require(terms.and_(a.finite, b.finite), "an infinite Decimal")
    return Quantity(name, DECIMAL, _searched_arithmetic(m, symbol, a.ticks, b.ticks))


def _without_sign(name: str, a: Quantity) -> Quantity:
    ticks = Ticks(terms.absolute(a.ticks.term), a.ticks.unit)
    return Quantity(name, DECIMAL, ticks, NAIVE, a.nan, terms.absolute(a.infinite))


def unary(m: Machine, symbol: str, value: Value) -> Value:
    """`-`, `+` and `abs`, each of which also rounds to the context's precision."""
    a, name = _operand(value), name_for(m, f"unary {symbol}", value)
    if symbol == "+":
        exact = Quantity(name, DECIMAL, a.ticks, NAIVE, a.nan, a.infinite)
    else:
        exact = (_negated if symbol == "-" else _without_sign)(name, a)
    if not m.proving:
        return exact
    signs = _ordered("<=", _ZERO, exact), _ordered("<=", exact, _ZERO)
    return _in_any_context(m, name, *signs, a.nan, False)


@model("decimal.Decimal.copy_abs")
def _copy_abs(m: Machine, value: Value, /) -> Value:
    return _without_sign(name_for(m, "copy_abs", value), _operand(value))


@model("decimal.Decimal.copy_negate")
def _copy_negate(m: Machine, value: Value, /) -> Value:
    return _negated(name_for(m, "copy_negate", value), _operand(value))


@model("decimal.Decimal.normalize")
def _normalize(m: Machine, value: Value, /) -> Value:
    if m.mode != "find":
        raise Unmodelled("normalize()")
    return value


@model("decimal.Decimal")
def _decimal(m: Machine, value: Value) -> Value:
    if m.concrete:
        raise Unmodelled("Decimal()")
    a = _from_float(m, value) if isinstance(value, Float) else _operand(value)
    return Quantity(name_for(m, "Decimal", value), DECIMAL, a.ticks, NAIVE, a.nan, a.infinite)


def to_whole(m: Machine, value: Value, rounding: Rounding) -> Value:
    """`int`, `round`, `math.floor` and the like, which ignore the context."""
    a = _operand(value)
    m.raise_if(a.nan, "ValueError")
    m.raise_if(terms.ne(a.infinite, 0), "OverflowError")
    return integer(a.ticks.whole(ONE, rounding))


def to_float(m: Machine, value: Value) -> Value:
    a = _operand(value)
    if m.mode != "find" or a.finite is False:
        raise Unmodelled("float()")
    m.assume(a.finite)
    common = gcd(a.ticks.unit, ONE)
    return Float(floats.div(floats.from_int(a.ticks.whole(common)), float(ONE // common)), FLOAT)


def rounded(m: Machine, what: str, value: Value, places: int, mode: Value = NULL) -> Value:
    """To so many places. Without a `mode`, the context says how."""
    a = _operand(value)
    rounding = "half_even" if mode is NULL else fixed(mode, str).removeprefix("ROUND_").lower()
    named = mode is NULL or fixed(mode, str) == f"ROUND_{rounding.upper()}"
    if m.concrete or not named or rounding not in _ROUNDINGS or abs(places) >= EXACT_PLACES:
        raise Unmodelled(what)
    name = name_for(m, what, value, integer(places), mode)
    unit = ONE // 10**places if places > 0 else ONE * 10**-places
    count = a.ticks.whole(unit, cast(Rounding, rounding))
    if not m.proving:
        m.require(a.finite, "an infinite Decimal")
        return Quantity(name, DECIMAL, Ticks(count, unit))
    if mode is NULL:
        rises = terms.bool_var(f"{name}.rises")
        count = terms.ite(rises, a.ticks.whole(unit, "ceiling"), a.ticks.whole(unit))
    may_raise(m, True, name)
    # A result that is too long for the precision is NaN, if that is not trapped.
    nan = terms.or_(a.nan, terms.bool_var(f"{name}.nan"))
    return Quantity(name, DECIMAL, Ticks(count, unit), NAIVE, nan, a.infinite)


@model("decimal.Decimal.quantize")
def _quantize(m: Machine, value: Value, /, exp: Value, rounding: Value = NULL) -> Value:
    if isinstance(exp, Int):
        return rounded(m, "quantize()", value, 0, rounding)
    if not (isinstance(exp, Known) and is_decimal(exp) and exp.payload.is_finite()):
        raise Unmodelled("quantize()")
    return rounded(m, "quantize()", value, -exp.payload.as_tuple().exponent, rounding)


@model("decimal.Decimal.to_integral_value", "decimal.Decimal.to_integral")
def _to_integral(m: Machine, value: Value, /, rounding: Value = NULL) -> Value:
    return rounded(m, "to_integral_value()", value, 0, rounding)


def _test(name: str, m: Machine, value: Value, /) -> Value:
    a = _operand(value)
    if name == "is_signed" and m.mode != "find":  # zero and NaN have signs too
        raise Unmodelled("is_signed()")
    answers = {
        "is_nan": a.nan,
        "is_finite": a.finite,
        "is_infinite": terms.and_(terms.not_(a.nan), terms.ne(a.infinite, 0)),
        "is_zero": terms.not_(is_true(a)),
        "is_signed": _ordered("<", a, _ZERO),
    }
    return boolean(answers[name])


for _name in ("is_nan", "is_finite", "is_infinite", "is_zero", "is_signed"):
    model(f"decimal.Decimal.{_name}")(partial(_test, _name))
