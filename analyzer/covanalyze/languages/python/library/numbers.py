"""Arithmetic on ints, bools and floats of which at least one is symbolic."""

import math
from collections.abc import Callable

from covanalyze.languages.python.library import classes
from covanalyze.languages.python.library.kinds import FLOAT, INT, boolean, integer, whole
from covanalyze.symbolic import floats, nodes, terms
from covanalyze.symbolic.machine import MAX_BITS, Machine
from covanalyze.symbolic.nodes import BoolTerm, FloatTerm, IntTerm, Node
from covanalyze.symbolic.values import Bool, Float, Int, Unmodelled, Value

Number = Int | Bool | Float
_EXACT = floats.EXACT_INTEGERS
# Powers are multiplied out up to this exponent, and a search tries no greater one.
_GREATEST_POWER = 16
_GREATEST_SEARCHED_SHIFT = 64


def floating(term: FloatTerm) -> Float:
    return Float(term, FLOAT)


def _may_overflow(m: Machine, number: IntTerm) -> None:
    """Where exactly a conversion overflows would burden the solver with 1,024-bit constants."""
    if m.proving and (small := terms.between(-_EXACT, number, _EXACT)) is not True:
        overflows = m.unknown_truth(("overflows", number))
        m.raise_if(terms.and_(terms.not_(small), overflows), "OverflowError")


def to_float(m: Machine, value: Value) -> FloatTerm:
    if isinstance(value, Float):
        return value.term
    number = whole(value)
    if isinstance(number, Node):
        _may_overflow(m, number)
    else:
        m.raise_if(math.isinf(floats.from_int(number)), "OverflowError")  # type: ignore[arg-type]
    return floats.from_int(number)


def to_whole(m: Machine, value: FloatTerm, mode: floats.Rounding) -> Value:
    m.raise_if(floats.is_nan(value), "ValueError")
    m.raise_if(floats.is_infinite(value), "OverflowError")
    return integer(floats.to_int(value if mode == "trunc" else floats.round_to_whole(value, mode)))


def is_zero(value: Value) -> BoolTerm:
    if isinstance(value, Bool):
        return terms.not_(value.term)
    return floats.eq(value.term, 0.0) if isinstance(value, Float) else terms.eq(whole(value), 0)


def less(a: Value, b: Value, or_equal: bool = False) -> BoolTerm:
    if isinstance(a, Float) and isinstance(b, Float):
        return (floats.le if or_equal else floats.lt)(a.term, b.term)
    if not isinstance(a, Float) and not isinstance(b, Float):
        return (terms.le if or_equal else terms.lt)(whole(a), whole(b))
    real, other = (a, b) if isinstance(a, Float) else (b, a)
    assert isinstance(real, Float)
    if terms.between(-_EXACT, whole(other), _EXACT) is True:
        exact = floating(floats.from_int(whole(other)))
        return less(a, exact, or_equal) if real is a else less(exact, b, or_equal)
    below, same, above = floats.compare_with_int(real.term, whole(other))
    return terms.or_(below if real is a else above, or_equal and same)


def equal(a: Value, b: Value) -> BoolTerm:
    if isinstance(a, Float):
        if isinstance(b, Float):
            return floats.eq(a.term, b.term)
        return floats.compare_with_int(a.term, whole(b))[1]
    if isinstance(a, Bool) and isinstance(b, Bool):
        return terms.iff(a.term, b.term)
    return equal(b, a) if isinstance(b, Float) else terms.eq(whole(a), whole(b))


def _true_divide(m: Machine, a: IntTerm, b: IntTerm) -> Value:
    """Python divides the integers themselves, not their nearest doubles."""
    quotient = floats.div(floats.from_int(a), floats.from_int(b))
    exact = terms.and_(terms.between(-_EXACT, a, _EXACT), terms.between(-_EXACT, b, _EXACT))
    if m.mode == "find" or exact is True:
        return floating(quotient)
    _may_overflow(m, a)
    rounded = m.unknown("/ on very large integers", [integer(a), integer(b)], FLOAT, (), pure=True)
    assert isinstance(rounded, Float)
    size = floats.absolute(rounded.term)
    size = floats.ite(floats.is_finite(size), size, 0.0)
    negative = terms.not_(terms.iff(terms.lt(a, 0), terms.lt(b, 0)))
    return floating(floats.ite(exact, quotient, floats.ite(negative, floats.neg(size), size)))


def _shift(m: Machine, symbol: str, a: IntTerm, count: IntTerm) -> Value:
    m.raise_if(terms.lt(count, 0), "ValueError")
    most = terms.MAX_SHIFT
    if m.mode == "find" and isinstance(count, Node):
        m.assume(terms.le(count, most := _GREATEST_SEARCHED_SHIFT))
    elif terms.le(count, most) is not True:
        failures = ("OverflowError", "MemoryError") if symbol == "<<" else ()
        return m.unknown(symbol, [integer(a), integer(count)], INT, failures, pure=True)
    shift = terms.shift_left if symbol == "<<" else terms.shift_right
    return integer(shift(a, terms.clamp(count, 0, most)))


def _multiplied_out(base: IntTerm, exponent: int) -> IntTerm:
    if exponent < 2:
        return base if exponent else 1
    half = _multiplied_out(base, exponent // 2)
    return terms.mul(terms.mul(half, half), base if exponent % 2 else 1)


def _int_power(m: Machine, base: IntTerm, exponent: IntTerm) -> Value:
    if not isinstance(exponent, Node) and 0 <= exponent <= _GREATEST_POWER:
        return integer(_multiplied_out(base, exponent))
    m.raise_if(terms.and_(terms.eq(base, 0), terms.lt(exponent, 0)), "ZeroDivisionError")
    args = [integer(base), integer(exponent)]
    if m.mode != "find":
        return m.branch(
            terms.lt(exponent, 0),
            lambda: m.unknown("**", args, FLOAT, ["OverflowError"], pure=True),
            lambda: m.unknown("**", args, INT, ["MemoryError"], pure=True),
        )
    if not isinstance(exponent, Node):
        return float_power(m, floats.from_int(base), floats.from_int(exponent))
    most = 3 if isinstance(base, Node) else min(40, MAX_BITS // (abs(base).bit_length() + 1))
    m.assume(terms.between(0, exponent, most))
    return integer(terms.lookup(exponent, [_multiplied_out(base, n) for n in range(most + 1)]))


def _real_power(base: float, exponent: float) -> float:
    try:
        return math.pow(base, exponent)
    except (OverflowError, ValueError):
        return math.nan


def float_power(m: Machine, base: FloatTerm, exponent: FloatTerm) -> Value:
    """The C library's `pow` need not round as multiplying does, so only a search multiplies."""
    whole_power = not isinstance(exponent, Node) and float(exponent).is_integer()
    if m.mode != "find":
        # A negative base and a fractional exponent give a complex number.
        if whole_power or floats.le(0.0, base) is True:
            failures = ["OverflowError", "ZeroDivisionError"]
            return m.unknown("**", [floating(base), floating(exponent)], FLOAT, failures, pure=True)
        raise Unmodelled("**")
    m.raise_if(terms.and_(floats.eq(base, 0.0), floats.lt(exponent, 0.0)), "ZeroDivisionError")
    if whole_power and not isinstance(exponent, Node) and 0 < abs(exponent) <= 4:
        product = base
        for _ in range(int(abs(exponent)) - 1):
            product = floats.mul(product, base)
        return floating(product if exponent > 0 else floats.div(1.0, product))
    m.assume(whole_power or floats.le(0.0, base))
    if nodes.same(exponent, 0.5):
        return floating(floats.sqrt(base))
    return floating(terms.computed(_real_power, nodes.FLOAT, [base, exponent]))


def _float_modulo(a: FloatTerm, b: FloatTerm) -> FloatTerm:
    rest = floats.remainder(a, b)
    negative = floats.lt(b, 0.0)
    agrees = terms.iff(negative, floats.lt(rest, 0.0))
    nonzero = floats.ite(agrees, rest, floats.add(rest, b))
    return floats.ite(floats.eq(rest, 0.0), floats.ite(negative, -0.0, 0.0), nonzero)


def _floor_quotient(a: float, b: float) -> float:
    return a // b if b else 0.0


def _on_floats(m: Machine, symbol: str, a: FloatTerm, b: FloatTerm) -> Value:
    if symbol in _FLOAT_OPERATORS:
        return floating(_FLOAT_OPERATORS[symbol](a, b))
    if symbol == "**":
        return float_power(m, a, b)
    m.raise_if(floats.eq(b, 0.0), "ZeroDivisionError")
    if symbol == "/":
        return floating(floats.div(a, b))
    if symbol == "%":
        return floating(_float_modulo(a, b))
    if m.mode == "find":
        return floating(floats.round_to_whole(floats.div(a, b), "floor"))
    return floating(terms.computed(_floor_quotient, nodes.FLOAT, [a, b]))


_FLOAT_OPERATORS = {"+": floats.add, "-": floats.sub, "*": floats.mul}
_INT_OPERATORS: dict[str, Callable[[IntTerm, IntTerm], IntTerm]] = {
    "+": terms.add,
    "-": terms.sub,
    "*": terms.mul,
    "//": terms.floor_div,
    "%": terms.floor_mod,
    "&": terms.bit_and,
    "|": terms.bit_or,
    "^": terms.bit_xor,
}
_BOOL_OPERATORS: dict[str, Callable[[BoolTerm, BoolTerm], BoolTerm]] = {
    "&": terms.and_,
    "|": terms.or_,
    "^": lambda a, b: terms.not_(terms.iff(a, b)),
}


def arithmetic(m: Machine, symbol: str, a: Value, b: Value) -> Value:
    if isinstance(a, Float) or isinstance(b, Float):
        if symbol in ("&", "|", "^", "<<", ">>", "@"):
            m.fail("TypeError")
        return _on_floats(m, symbol, to_float(m, a), to_float(m, b))
    if isinstance(a, Bool) and isinstance(b, Bool) and symbol in _BOOL_OPERATORS:
        return boolean(_BOOL_OPERATORS[symbol](a.term, b.term))
    x, y = whole(a), whole(b)
    if m.proving and symbol in _BOOL_OPERATORS:
        return m.branch(
            terms.all_of(not isinstance(v, Int) or classes.may_be_bool(m, v) for v in (a, b)),
            lambda: boolean(_BOOL_OPERATORS[symbol](terms.eq(x, 1), terms.eq(y, 1))),
            lambda: integer(_INT_OPERATORS[symbol](x, y)),
        )
    if symbol in ("/", "//", "%"):
        m.raise_if(terms.eq(y, 0), "ZeroDivisionError")
    if symbol in _INT_OPERATORS:
        return integer(_INT_OPERATORS[symbol](x, y))
    if symbol == "@":
        m.fail("TypeError")
    if symbol in ("<<", ">>"):
        return _shift(m, symbol, x, y)
    return _true_divide(m, x, y) if symbol == "/" else _int_power(m, x, y)


def negate(m: Machine, symbol: str, value: Value) -> Value:
    """Any of the unary operators."""
    if isinstance(value, Float):
        if symbol == "~":
            m.fail("TypeError")
        return floating(floats.neg(value.term)) if symbol == "-" else value
    number = whole(value)
    return integer({"-": terms.neg, "+": lambda same: same, "~": terms.bit_not}[symbol](number))
