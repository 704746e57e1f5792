"""IEEE 754 double-precision terms. No operation raises.

A single-precision value is a double that `to_single` has rounded: for + - * / and square root,
rounding the double result gives exactly the single-precision result.
"""

import math
import operator
import struct
from collections.abc import Callable
from typing import Literal, cast

from covanalyze.symbolic import terms
from covanalyze.symbolic.nodes import (
    BOOL,
    FLOAT,
    HAS_ROUNDING,
    INT,
    BoolTerm,
    FloatTerm,
    IntTerm,
    Node,
    make,
    same,
)

Rounding = Literal["floor", "ceil", "trunc", "even"]

EXACT_INTEGERS = 1 << 53
_ROUND: dict[str, Callable[[float], int]] = {
    "floor": math.floor,
    "ceil": math.ceil,
    "trunc": math.trunc,
    "even": round,
}


def var(name: str) -> Node:
    return make("var", FLOAT, (name,))


def ite(test: BoolTerm, a: FloatTerm, b: FloatTerm) -> FloatTerm:
    if not isinstance(test, Node):
        return a if test else b
    if test.op == "not":
        test, a, b = test.args[0], b, a
    return a if same(a, b) else make("float_ite", FLOAT, (test, a, b))


def _binary(
    op: str, sort: str, a: FloatTerm, b: FloatTerm, apply: Callable[[float, float], float]
) -> FloatTerm:
    if isinstance(a, Node) or isinstance(b, Node):
        a, b = (a if isinstance(a, Node) else float(a)), (b if isinstance(b, Node) else float(b))
        return make(op, sort, (a, b), features=HAS_ROUNDING if sort == FLOAT else 0)
    return apply(float(a), float(b))


def _divide(a: float, b: float) -> float:
    if b:
        return a / b
    return math.nan if a == 0 or a != a else math.copysign(math.inf, a) * math.copysign(1, b)


def _remainder(a: float, b: float) -> float:
    return math.nan if b == 0 or math.isinf(a) else math.fmod(a, b)


def add(a: FloatTerm, b: FloatTerm) -> FloatTerm:
    return _binary("float_add", FLOAT, a, b, operator.add)


def sub(a: FloatTerm, b: FloatTerm) -> FloatTerm:
    return _binary("float_sub", FLOAT, a, b, operator.sub)


def mul(a: FloatTerm, b: FloatTerm) -> FloatTerm:
    return _binary("float_mul", FLOAT, a, b, operator.mul)


def div(a: FloatTerm, b: FloatTerm) -> FloatTerm:
    return _binary("float_div", FLOAT, a, b, _divide)


def remainder(a: FloatTerm, b: FloatTerm) -> FloatTerm:
    """C's `fmod`, which is Java's `%`: the result has the sign of `a`."""
    return _binary("float_remainder", FLOAT, a, b, _remainder)


def eq(a: FloatTerm, b: FloatTerm) -> BoolTerm:
    return cast(BoolTerm, _binary("float_eq", BOOL, a, b, operator.eq))


def lt(a: FloatTerm, b: FloatTerm) -> BoolTerm:
    return cast(BoolTerm, _binary("float_lt", BOOL, a, b, operator.lt))


def le(a: FloatTerm, b: FloatTerm) -> BoolTerm:
    return cast(BoolTerm, _binary("float_le", BOOL, a, b, operator.le))


def is_nan(a: FloatTerm) -> BoolTerm:
    if not isinstance(a, Node):
        return a != a
    return False if a.op == "from_int" else make("is_nan", BOOL, (a,))


def is_infinite(a: FloatTerm) -> BoolTerm:
    return eq(absolute(a), math.inf)


def is_finite(a: FloatTerm) -> BoolTerm:
    return lt(absolute(a), math.inf)


def is_negative(a: FloatTerm) -> BoolTerm:
    """Below zero, or -0.0. False for NaN."""
    if not isinstance(a, Node):
        return a == a and math.copysign(1, a) < 0
    return make("is_negative", BOOL, (a,), features=HAS_ROUNDING)


def neg(a: FloatTerm) -> FloatTerm:
    return make("float_neg", FLOAT, (a,)) if isinstance(a, Node) else -a


def absolute(a: FloatTerm) -> FloatTerm:
    return make("float_abs", FLOAT, (a,)) if isinstance(a, Node) else abs(a)


def sqrt(a: FloatTerm) -> FloatTerm:
    if isinstance(a, Node):
        return make("float_sqrt", FLOAT, (a,), features=HAS_ROUNDING)
    return math.nan if a < 0 else math.sqrt(a)


def round_to_whole(a: FloatTerm, mode: Rounding) -> FloatTerm:
    if isinstance(a, Node):
        return make("round_to_whole", FLOAT, (a, mode))
    return math.copysign(_ROUND[mode](a), a) if math.isfinite(a) else a


def to_single(a: FloatTerm) -> FloatTerm:
    if isinstance(a, Node):
        return a if a.op == "to_single" else make("to_single", FLOAT, (a,), features=HAS_ROUNDING)
    try:
        return cast(float, struct.unpack("<f", struct.pack("<f", a))[0])
    except OverflowError:
        return math.copysign(math.inf, a)


def from_int(a: IntTerm, single: bool = False) -> FloatTerm:
    """The nearest double or single; an infinity when out of range."""
    precision = 24 if single else 53
    if isinstance(a, Node):
        exact = terms.between(-(1 << precision), a, 1 << precision) is True
        return make("from_int", FLOAT, (a, single), features=0 if exact else HAS_ROUNDING)
    # Rounding a long to a double first and to a single after can differ from rounding once.
    excess = abs(a).bit_length() - 53
    if single and excess > 0:
        kept = abs(a) >> excess | bool(abs(a) & (1 << excess) - 1)
        a = (kept if a > 0 else -kept) << excess
    try:
        return to_single(float(a)) if single else float(a)
    except OverflowError:
        return math.inf if a > 0 else -math.inf


def to_int(a: FloatTerm, low: int | None = None, high: int | None = None) -> IntTerm:
    """Truncate. With both bounds it saturates; without, an infinity gives 0. NaN gives 0."""
    if isinstance(a, Node):
        return make("to_int", INT, (a, low, high), low, high)
    if math.isfinite(a):
        return terms.clamp(int(a), low, high)
    return 0 if a != a else (high if a > 0 else low) or 0


def compare_with_int(a: FloatTerm, b: IntTerm) -> tuple[BoolTerm, BoolTerm, BoolTerm]:
    """`a < b`, `a == b` and `a > b`, exactly: `b` is not rounded to a double first."""
    if not isinstance(a, Node) and not isinstance(b, Node):
        return a < b, a == b, a > b
    if terms.between(-EXACT_INTEGERS, b, EXACT_INTEGERS) is True:
        exact = from_int(b)
        return lt(a, exact), eq(a, exact), lt(exact, a)
    finite = is_finite(a)
    below = terms.choose(finite, terms.lt(to_int(round_to_whole(a, "floor")), b), lt(a, 0.0))
    above = terms.choose(finite, terms.gt(to_int(round_to_whole(a, "ceil")), b), lt(0.0, a))
    return below, terms.and_(finite, terms.not_(terms.or_(below, above))), above
