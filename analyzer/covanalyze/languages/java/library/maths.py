"""`Math` and `StrictMath`.

A transcendental function may be off by an ulp or two, differently on each platform. Where the
specification does not fix its result, that is one of a few doubles.
"""

import math
import struct
from collections.abc import Callable
from fractions import Fraction
from itertools import product

from covanalyze.languages.java.library.kinds import INT, LONG, plain_float, plain_int
from covanalyze.languages.java.library.registry import model, plain
from covanalyze.symbolic import floats, inexact, terms
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import FloatTerm, IntTerm
from covanalyze.symbolic.values import Float, Int, Unmodelled, Value

MATH = "Math StrictMath"
ARITHMETIC = "ArithmeticException"


@model(MATH, "abs")
def _abs(m: Machine, a: Int | Float) -> IntTerm | FloatTerm:
    return terms.absolute(a.term) if isinstance(a, Int) else floats.absolute(a.term)


def extreme(a: Value, b: Value, largest: bool) -> Value:
    """NaN wins, and -0.0 is below 0.0."""
    if isinstance(a, Int) and isinstance(b, Int):
        return Int((terms.maximum if largest else terms.minimum)(a.term, b.term), a.type)
    assert isinstance(a, Float) and isinstance(b, Float)
    x, y = a.term, b.term
    negative = floats.is_negative(x)
    tie = terms.and_(floats.eq(x, y), terms.not_(negative) if largest else negative)
    beats = floats.lt(y, x) if largest else floats.lt(x, y)
    return Float(floats.ite(terms.any_of([floats.is_nan(x), beats, tie]), x, y), a.type)


model(f"{MATH} Integer Long Float Double", "max")(lambda m, a, b: extreme(a, b, True))
model(f"{MATH} Integer Long Float Double", "min")(lambda m, a, b: extreme(a, b, False))


def _exact(name: str, operation: Callable[..., IntTerm]) -> None:
    def run(m: Machine, *operands: Int) -> IntTerm:
        type = INT if name == "toIntExact" else operands[0].type
        result = operation(*[each.term for each in operands])
        assert type.low is not None and type.high is not None
        message = (
            None if name == "absExact" else "long overflow" if type is LONG else "integer overflow"
        )
        m.raise_if(terms.not_(terms.between(type.low, result, type.high)), ARITHMETIC, message)
        return terms.clamp(result, type.low, type.high)

    model(MATH, name)(run)


_exact("addExact", terms.add)
_exact("subtractExact", terms.sub)
_exact("multiplyExact", terms.mul)
_exact("negateExact", terms.neg)
_exact("absExact", terms.absolute)
_exact("incrementExact", lambda a: terms.add(a, 1))
_exact("decrementExact", lambda a: terms.sub(a, 1))
_exact("toIntExact", lambda a: a)


def divisor(m: Machine, b: Int) -> IntTerm:
    m.raise_if(terms.eq(b.term, 0), ARITHMETIC)
    return b.term


model(MATH, "floorDiv")(lambda m, a, b: terms.floor_div(a.term, divisor(m, b)))
model(MATH, "floorMod")(lambda m, a, b: terms.floor_mod(a.term, divisor(m, b)))
model(MATH, "multiplyFull")(lambda m, a, b: terms.mul(a.term, b.term))
model(MATH, "multiplyHigh")(lambda m, a, b: terms.shift_right(terms.mul(a.term, b.term), 64))
model(MATH, "sqrt")(lambda m, a: floats.sqrt(a.term))
model(MATH, "floor")(lambda m, a: floats.round_to_whole(a.term, "floor"))
model(MATH, "ceil")(lambda m, a: floats.round_to_whole(a.term, "ceil"))
model(MATH, "rint")(lambda m, a: floats.round_to_whole(a.term, "even"))
model(MATH, "toRadians")(lambda m, a: floats.mul(a.term, math.pi / 180))
model(MATH, "toDegrees")(lambda m, a: floats.mul(a.term, 180 / math.pi))


@model(MATH, "round")
def _round(m: Machine, a: Float) -> IntTerm:
    """Ties go up. Adding a half first would round a second time."""
    type = INT if a.type.single else LONG
    below = floats.round_to_whole(a.term, "floor")
    up = floats.le(floats.add(below, 0.5), a.term)
    whole = floats.ite(up, floats.round_to_whole(a.term, "ceil"), below)
    return floats.to_int(whole, type.low, type.high)


@model(MATH, "signum")
def _signum(m: Machine, a: Float) -> FloatTerm:
    return floats.ite(floats.lt(0.0, a.term), 1.0, floats.ite(floats.lt(a.term, 0.0), -1.0, a.term))


@model(MATH, "copySign", raises=())
def _copy_sign(m: Machine, a: Float, sign: Float) -> FloatTerm:
    m.require(terms.not_(floats.is_nan(sign.term)), "the sign of NaN")
    size = floats.absolute(a.term)
    return floats.ite(floats.is_negative(sign.term), floats.neg(size), size)


def _next(value: float, towards: float, single: bool) -> float:
    if not single or value != value or towards != towards or value == towards:
        return math.nextafter(value, towards)
    if value == 0:
        return math.copysign(2.0**-149, towards)
    bits = struct.unpack("<I", struct.pack("<f", value))[0]
    return float(
        struct.unpack(
            "<f", struct.pack("<I", bits + (1 if (towards > value) == (value > 0) else -1))
        )[0]
    )


model(MATH, "nextUp", raises=())(lambda m, a: _next(plain_float(a), math.inf, a.type.single))
model(MATH, "nextDown", raises=())(lambda m, a: _next(plain_float(a), -math.inf, a.type.single))
model(MATH, "nextAfter", raises=())(
    lambda m, a, b: _next(plain_float(a), plain_float(b), a.type.single)
)


@model(MATH, "getExponent", raises=())
def _exponent(m: Machine, a: Float) -> int:
    value, largest = plain_float(a), 127 if a.type.single else 1023
    if not math.isfinite(value):
        return largest + 1
    return max(math.frexp(value)[1] - 1, -largest) if value else -largest


@model(MATH, "ulp", raises=())
def _ulp(m: Machine, a: Float) -> float:
    value = plain_float(a)
    return (
        max(math.ulp(value) * 2**29, 2.0**-149)
        if a.type.single and value == value
        else math.ulp(value)
    )


@model(MATH, "scalb", raises=())
def _scale(m: Machine, a: Float, exponent: Int) -> FloatTerm:
    value = plain_float(a)
    try:
        result = math.ldexp(value, plain_int(exponent))
    except OverflowError:
        return math.copysign(math.inf, value)
    return floats.to_single(result) if a.type.single else result


@plain(MATH, "IEEEremainder", raises=())
def _ieee_remainder(a: float, b: float) -> float:
    return math.nan if b == 0 or math.isinf(a) else math.remainder(a, b)


@plain(MATH, "fma(double,double,double)", raises=())
def _fused(a: float, b: float, c: float) -> float:
    if not all(map(math.isfinite, (a, b, c, a * b + c))) or a * b + c == 0:
        raise Unmodelled("fma")
    return float(Fraction(a) * Fraction(b) + Fraction(c))


def _fixed_power(base: float, exponent: float) -> float | None:
    """The special cases, and whole powers of whole numbers that a double can hold."""
    if exponent == 0 or exponent == 1:
        return base if exponent else 1.0
    if exponent != exponent or base != base or (abs(base) == 1 and math.isinf(exponent)):
        return math.nan
    if base == 0:
        size = 0.0 if exponent > 0 else math.inf
        return math.copysign(size, base) if math.isfinite(exponent) and exponent % 2 == 1 else size
    if math.isinf(base) or math.isinf(exponent):
        return math.pow(base, exponent)
    if not exponent.is_integer():
        return math.nan if base < 0 else None
    if base.is_integer() and abs(exponent * math.log2(abs(base))) < 1000:
        exact = Fraction(int(base)) ** int(exponent if abs(base) > 1 else exponent % 2)
        return float(exact) if Fraction(float(exact)) == exact else None
    return None


def _inexact(name: str, ulps: int, fixed: Callable[..., float | None]) -> Callable[..., FloatTerm]:
    """`fixed` gives the results that the specification lists. Any other is within `ulps` of the
    true one, and so within one more of what Python computes."""

    def around(*arguments: float) -> list[float]:
        known = fixed(*arguments)
        if known is not None:
            return [known]
        try:
            near = [getattr(math, name)(*arguments)]
        except (OverflowError, ValueError):
            return []
        for _ in range(ulps + 1):
            near += [math.nextafter(min(near), -math.inf), math.nextafter(max(near), math.inf)]
        return near if 1e-300 < abs(near[0]) < 1e300 else []

    def likely(*arguments: float) -> float:
        return next(iter(around(*arguments)), math.inf)

    def run(m: Machine, *arguments: Float) -> FloatTerm:
        given = [each.term for each in arguments]
        if m.mode == "find":
            guess: FloatTerm = terms.computed(likely, "float", given)
            return guess
        cases = [around(*each) for each in product(*[inexact.possible(m, x) or [] for x in given])]
        values = list({value.hex(): value for case in cases for value in case}.values())
        if not (cases and all(cases)) or len(values) > inexact.MOST_VALUES:
            raise Unmodelled(name)
        if len(values) == 1:
            return values[0]
        # Arguments that are inexact themselves may differ though they look alike.
        key = f"{name}{given}{values[0]}{m.unknowns.number() if cases[1:] else ''}"
        return inexact.one_of(m, f"Math.{name}()", key, values)

    return run


_general_power = _inexact("pow", 1, _fixed_power)


@model(MATH, "pow", raises=())
def _power(m: Machine, base: Float, exponent: Float) -> FloatTerm:
    """The reference algorithm, like HotSpot's, squares by multiplying."""
    if exponent.term == 2:
        return floats.mul(base.term, base.term)
    return _general_power(m, base, exponent)


def _transcendental(name: str, ulps: int, fixed: Callable[[float], float | None]) -> None:
    model(MATH, name, raises=())(_inexact(name, ulps, lambda x: x if x != x else fixed(x)))


def _logarithm(x: float) -> float | None:
    return math.nan if x < 0 else {0.0: -math.inf, 1.0: 0.0, math.inf: math.inf}.get(x)


_POWERS_OF_TEN = {float(10**n): float(n) for n in range(1, 23)}
_transcendental("log", 1, _logarithm)
_transcendental("log10", 2, lambda x: _POWERS_OF_TEN.get(x) or _logarithm(x))
_transcendental(
    "log1p", 1, lambda x: x if x == 0 else None if -1 < x < math.inf else _logarithm(x + 1)
)
_transcendental("exp", 1, {0.0: 1.0, math.inf: math.inf, -math.inf: 0.0}.get)
_transcendental("expm1", 1, lambda x: x if x in (0, math.inf) else {-math.inf: -1.0}.get(x))
_transcendental("sin", 1, lambda x: x if x == 0 else math.nan if math.isinf(x) else None)
_transcendental("tan", 2, lambda x: x if x == 0 else math.nan if math.isinf(x) else None)
_transcendental("cos", 1, {0.0: 1.0, math.inf: math.nan, -math.inf: math.nan}.get)
_transcendental("asin", 1, lambda x: x if x == 0 else math.nan if abs(x) > 1 else None)
_transcendental("acos", 1, lambda x: 0.0 if x == 1 else math.nan if abs(x) > 1 else None)
_transcendental("atan", 1, lambda x: x if x == 0 else None)
_transcendental("cbrt", 4, lambda x: x if x == 0 or math.isinf(x) else None)
_transcendental("sinh", 4, lambda x: x if x == 0 or math.isinf(x) else None)
_transcendental("cosh", 4, {0.0: 1.0, math.inf: math.inf, -math.inf: math.inf}.get)
_transcendental("tanh", 4, lambda x: x if x == 0 else {math.inf: 1.0, -math.inf: -1.0}.get(x))


def _fixed_hypot(x: float, y: float) -> float | None:
    return None if math.isfinite(x) and math.isfinite(y) and (x or y) else math.hypot(x, y)


def _fixed_atan2(y: float, x: float) -> float | None:
    return None if math.isfinite(x) and math.isfinite(y) and x and y else math.atan2(y, x)


model(MATH, "hypot", raises=())(_inexact("hypot", 1, _fixed_hypot))
model(MATH, "atan2", raises=())(_inexact("atan2", 2, _fixed_atan2))
