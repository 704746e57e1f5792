"""The `math` module, for symbolic arguments."""

import math
from collections.abc import Callable
from functools import partial

from covanalyze.languages.python.library import (
    decimals,
    draining,
    functions,
    numbers,
    operators,
    protocols,
)
from covanalyze.languages.python.library.kinds import FLOAT, INT, boolean, class_of, integer, whole
from covanalyze.languages.python.library.numbers import floating
from covanalyze.languages.python.library.registry import model
from covanalyze.symbolic import floats, nodes, terms
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import BoolTerm, FloatTerm, IntTerm
from covanalyze.symbolic.quantities import Rounding
from covanalyze.symbolic.values import Bool, Float, Int, Unmodelled, Value

_LARGEST_FACTORIAL = 20
_ONE = integer(1)
_RELATIVE, _ABSOLUTE = Float(1e-9, FLOAT), Float(0.0, FLOAT)


def _real(m: Machine, value: Value) -> FloatTerm:
    if class_of(value) in (type(None), str, bytes, list, tuple, dict, set):
        m.fail("TypeError")
    return numbers.to_float(m, value)


def _rounded(mode: floats.Rounding, m: Machine, value: Value, /) -> Value:
    if isinstance(value, Int | Bool):
        return integer(whole(value))
    if decimals.is_decimal(value):
        toward: Rounding = "floor" if mode == "floor" else "ceiling" if mode == "ceil" else "down"
        return decimals.to_whole(m, value, toward)
    if result := protocols.special(m, value, f"__{mode}__"):
        return result
    return numbers.to_whole(m, _real(m, value), mode)


model("math.floor")(partial(_rounded, "floor"))
model("math.ceil")(partial(_rounded, "ceil"))
model("math.trunc")(partial(_rounded, "trunc"))


def _tested(test: Callable[[FloatTerm], BoolTerm], m: Machine, value: Value, /) -> Value:
    return boolean(test(_real(m, value)))


model("math.isnan")(partial(_tested, floats.is_nan))
model("math.isinf")(partial(_tested, floats.is_infinite))
model("math.isfinite")(partial(_tested, floats.is_finite))


@model("math.fabs")
def _fabs(m: Machine, value: Value, /) -> Value:
    return floating(floats.absolute(_real(m, value)))


@model("math.sqrt")
def _sqrt(m: Machine, value: Value, /) -> Value:
    m.raise_if(floats.lt(number := _real(m, value), 0.0), "ValueError")
    return floating(floats.sqrt(number))


@model("math.copysign")
def _copysign(m: Machine, value: Value, sign: Value, /) -> Value:
    size, model_of_sign = floats.absolute(_real(m, value)), _real(m, sign)
    unseen = terms.and_(floats.is_nan(model_of_sign), m.proving and m.unknown_truth(("sign", sign)))
    negative = terms.or_(floats.is_negative(model_of_sign), unseen)
    return floating(floats.ite(negative, floats.neg(size), size))


@model("math.fmod")
def _fmod(m: Machine, a: Value, b: Value, /) -> Value:
    x, y = _real(m, a), _real(m, b)
    no_nan = terms.not_(terms.or_(floats.is_nan(x), floats.is_nan(y)))
    m.raise_if(
        terms.and_(no_nan, terms.or_(floats.is_infinite(x), floats.eq(y, 0.0))), "ValueError"
    )
    return floating(floats.remainder(x, y))


@model("math.radians")
def _radians(m: Machine, value: Value, /) -> Value:
    return floating(floats.mul(_real(m, value), math.pi / 180))


@model("math.degrees")
def _degrees(m: Machine, value: Value, /) -> Value:
    return floating(floats.mul(_real(m, value), 180 / math.pi))


@model("math.pow")
def _pow(m: Machine, base: Value, exponent: Value, /) -> Value:
    if m.mode != "find":
        raise Unmodelled("math.pow()")
    return numbers.float_power(m, _real(m, base), _real(m, exponent))


@model("math.hypot")
def _hypot(m: Machine, a: Value, b: Value, /) -> Value:
    if m.mode != "find":
        raise Unmodelled("math.hypot()")
    x, y = _real(m, a), _real(m, b)
    return floating(floats.sqrt(floats.add(floats.mul(x, x), floats.mul(y, y))))


@model("math.isclose")
def _isclose(
    m: Machine,
    a: Value,
    b: Value,
    *,
    rel_tol: Value = _RELATIVE,
    abs_tol: Value = _ABSOLUTE,
) -> Value:
    x, y, relative, absolute = (_real(m, each) for each in (a, b, rel_tol, abs_tol))
    m.raise_if(terms.or_(floats.lt(relative, 0.0), floats.lt(absolute, 0.0)), "ValueError")
    gap = floats.absolute(floats.sub(y, x))
    allowed = [floats.absolute(floats.mul(relative, side)) for side in (x, y)]
    near = terms.any_of(floats.le(gap, limit) for limit in (*allowed, absolute))
    finite = terms.not_(terms.or_(floats.is_infinite(x), floats.is_infinite(y)))
    return boolean(terms.or_(floats.eq(x, y), terms.and_(finite, near)))


def _register_computed(name: str, refuses: Callable[[FloatTerm], BoolTerm]) -> None:
    """The solver takes the result for any float, and the real function checks its guess."""
    real = getattr(math, name)

    def total(number: float) -> float:
        try:
            return float(real(number))
        except (ValueError, OverflowError):
            return math.nan

    @model(f"math.{name}")
    def run(m: Machine, value: Value, /) -> Value:
        if m.mode != "find" and (name == "exp" or not isinstance(value, Float)):
            raise Unmodelled(f"math.{name}()")  # it may overflow, or take a huge integer whole
        m.raise_if(refuses(number := _real(m, value)), "ValueError")
        return floating(terms.computed(total, nodes.FLOAT, [number]))


for _name in ("sin", "cos", "tan"):
    _register_computed(_name, floats.is_infinite)
for _name in ("log", "log2", "log10"):
    _register_computed(_name, lambda number: floats.le(number, 0.0))
for _name in ("asin", "acos"):
    _register_computed(_name, lambda number: floats.lt(1.0, floats.absolute(number)))
for _name in ("atan", "exp", "tanh"):
    _register_computed(_name, lambda number: False)


@model("math.isqrt")
def _isqrt(m: Machine, value: Value, /) -> Value:
    m.raise_if(terms.lt(number := whole(value), 0), "ValueError")
    root = terms.maximum(whole(m.unknowns.remembered(("isqrt", number), INT)), 0)
    if m.concrete:
        raise Unmodelled("math.isqrt()")
    following = terms.add(root, 1)
    m.assume(terms.le(terms.mul(root, root), number))
    m.assume(terms.lt(number, terms.mul(following, following)))
    return integer(root)


@model("math.gcd")
def _gcd(m: Machine, a: Value, b: Value, /) -> Value:
    x, y = whole(a), whole(b)
    divisor: IntTerm = terms.computed(math.gcd, nodes.INT, [x, y], 0)
    neither = terms.and_(terms.eq(x, 0), terms.eq(y, 0))
    divisor = terms.ite(neither, 0, terms.maximum(divisor, 1))
    if m.mode == "find":
        m.assume(terms.all_of(terms.eq(terms.floor_mod(each, divisor), 0) for each in (x, y)))
    return integer(divisor)


@model("math.factorial")
def _factorial(m: Machine, value: Value, /) -> Value:
    m.require(terms.le(number := whole(value), _LARGEST_FACTORIAL), "math.factorial()")
    m.raise_if(terms.lt(number, 0), "ValueError")
    return integer(terms.lookup(number, [*map(math.factorial, range(_LARGEST_FACTORIAL + 1))], 1))


@model("math.prod")
def _prod(m: Machine, source: Value, /, *, start: Value = _ONE) -> Value:
    return functions.folded(m, draining.drain(m, source), start, operators.binary("*"))
