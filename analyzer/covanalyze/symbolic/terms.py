"""Boolean and integer terms.

Integers are mathematical: a language with fixed widths applies `wrap`. Given constants, every
function here returns a constant, so one evaluator serves symbolic and concrete runs. Dividing by
zero gives 0; callers raise their language's exception first.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from typing import Any, cast

from covanalyze.symbolic.nodes import (
    BOOL,
    FLOAT,
    HAS_BITS,
    HAS_COMPUTED,
    INT,
    BoolTerm,
    IntTerm,
    Node,
    Term,
    make,
    same,
)

Bounds = tuple[int | None, int | None]

# Past this size a bound helps no solver, and squaring it in a loop would exhaust memory.
_LARGEST_BOUND = 1 << 1100
MAX_SHIFT = 1024


def bool_var(name: str) -> Node:
    return make("var", BOOL, (name,))


def int_var(name: str, low: int | None = None, high: int | None = None) -> IntTerm:
    return _integer("var", (name,), low, high)


def bounds(a: IntTerm) -> Bounds:
    return (a.low, a.high) if isinstance(a, Node) else (a, a)


def _integer(
    op: str, args: tuple[Any, ...], low: int | None, high: int | None, features: int = 0
) -> IntTerm:
    if low is not None and low == high:
        return low
    if low is not None and abs(low) > _LARGEST_BOUND:
        low = 0 if low > 0 else None
    if high is not None and abs(high) > _LARGEST_BOUND:
        high = 0 if high < 0 else None
    return make(op, INT, args, low, high, features)


def _both(combine: Callable[[int, int], int], a: int | None, b: int | None) -> int | None:
    return None if a is None or b is None else combine(a, b)


def _at_least(a: IntTerm, floor: int) -> bool:
    low = bounds(a)[0]
    return low is not None and low >= floor


def _magnitude(a: IntTerm) -> int | None:
    return _both(lambda low, high: max(-low, high), *bounds(a))


def not_(a: BoolTerm) -> BoolTerm:
    if not isinstance(a, Node):
        return not a
    return cast(Node, a.args[0]) if a.op == "not" else make("not", BOOL, (a,))


def _opposite(a: Node, b: Node) -> bool:
    return (a.op == "not" and a.args[0] is b) or (b.op == "not" and b.args[0] is a)


def and_(a: BoolTerm, b: BoolTerm) -> BoolTerm:
    if not isinstance(a, Node):
        return b if a else False
    if not isinstance(b, Node):
        return a if b else False
    if a is b:
        return a
    return False if _opposite(a, b) else make("and", BOOL, (a, b))


def or_(a: BoolTerm, b: BoolTerm) -> BoolTerm:
    if not isinstance(a, Node):
        return True if a else b
    if not isinstance(b, Node):
        return True if b else a
    if a is b:
        return a
    if _opposite(a, b):
        return True
    if a.op == b.op == "and" and a.args[0] is b.args[0] and _opposite(a.args[1], b.args[1]):
        return cast(Node, a.args[0])
    return make("or", BOOL, (a, b))


def implies(a: BoolTerm, b: BoolTerm) -> BoolTerm:
    return or_(not_(a), b)


def iff(a: BoolTerm, b: BoolTerm) -> BoolTerm:
    return True if a is b else choose(a, b, not_(b))


def all_of(terms: Iterable[BoolTerm]) -> BoolTerm:
    return reduce(and_, terms, cast(BoolTerm, True))


def any_of(terms: Iterable[BoolTerm]) -> BoolTerm:
    return reduce(or_, terms, cast(BoolTerm, False))


def choose(test: BoolTerm, a: BoolTerm, b: BoolTerm) -> BoolTerm:
    """`ite` for Booleans."""
    if not isinstance(test, Node):
        return a if test else b
    if a is b:
        return a
    if a is True or a is test:
        return or_(test, b)
    if b is False or b is test:
        return and_(test, a)
    if b is True:
        return or_(not_(test), a)
    return or_(and_(test, a), and_(not_(test), b))


def ite(test: BoolTerm, a: IntTerm, b: IntTerm) -> IntTerm:
    """The integer `a` where `test` holds, else `b`."""
    if not isinstance(test, Node):
        return a if test else b
    if test.op == "not":
        test, a, b = test.args[0], b, a
    if isinstance(a, Node) and a.op == "ite" and a.args[0] is test:
        a = a.args[1]
    if isinstance(b, Node) and b.op == "ite" and b.args[0] is test:
        b = b.args[2]
    if same(a, b):
        return a
    (a_low, a_high), (b_low, b_high) = bounds(a), bounds(b)
    return _integer("ite", (test, a, b), _both(min, a_low, b_low), _both(max, a_high, b_high))


def _offset(a: Node) -> tuple[Node, int]:
    """`a` as a node plus a constant."""
    if a.op == "add" and not isinstance(a.args[1], Node):
        return a.args[0], a.args[1]
    return a, 0


def _is_choice_of_constants(a: Node) -> bool:
    return a.op == "ite" and type(a.args[1]) is int and type(a.args[2]) is int


def eq(a: IntTerm, b: IntTerm) -> BoolTerm:
    if not isinstance(a, Node):
        return eq(b, a) if isinstance(b, Node) else a == b
    (a_low, a_high), (b_low, b_high) = bounds(a), bounds(b)
    if _both(int.__lt__, a_high, b_low) or _both(int.__lt__, b_high, a_low):
        return False
    base, shift = _offset(a)
    if isinstance(b, Node):
        other, other_shift = _offset(b)
        return shift == other_shift if base is other else make("eq", BOOL, (a, b))
    if _is_choice_of_constants(base):
        return choose(base.args[0], base.args[1] == b - shift, base.args[2] == b - shift)
    return make("eq", BOOL, (base, b - shift))


def ne(a: IntTerm, b: IntTerm) -> BoolTerm:
    return not_(eq(a, b))


def lt(a: IntTerm, b: IntTerm) -> BoolTerm:
    if not isinstance(a, Node):
        return not_(lt(b, a + 1)) if isinstance(b, Node) else a < b
    (a_low, a_high), (b_low, b_high) = bounds(a), bounds(b)
    if _both(int.__lt__, a_high, b_low):
        return True
    if _both(int.__le__, b_high, a_low):
        return False
    base, shift = _offset(a)
    if isinstance(b, Node):
        other, other_shift = _offset(b)
        return shift < other_shift if base is other else make("lt", BOOL, (a, b))
    if _is_choice_of_constants(base):
        return choose(base.args[0], base.args[1] < b - shift, base.args[2] < b - shift)
    return make("lt", BOOL, (base, b - shift))


def le(a: IntTerm, b: IntTerm) -> BoolTerm:
    return not_(lt(b, a))


def gt(a: IntTerm, b: IntTerm) -> BoolTerm:
    return lt(b, a)


def ge(a: IntTerm, b: IntTerm) -> BoolTerm:
    return not_(lt(a, b))


def between(low: IntTerm, a: IntTerm, high: IntTerm) -> BoolTerm:
    """`low <= a <= high`."""
    return and_(le(low, a), le(a, high))


def add(a: IntTerm, b: IntTerm) -> IntTerm:
    if not isinstance(a, Node):
        return add(b, a) if isinstance(b, Node) else a + b
    if not isinstance(b, Node):
        a, shift = _offset(a)
        b += shift
        if b == 0:
            return a
    b_low, b_high = bounds(b)
    return _integer(
        "add", (a, b), _both(int.__add__, a.low, b_low), _both(int.__add__, a.high, b_high)
    )


def sub(a: IntTerm, b: IntTerm) -> IntTerm:
    if not isinstance(b, Node):
        return add(a, -b)
    if isinstance(a, Node) and _offset(a)[0] is _offset(b)[0]:
        return _offset(a)[1] - _offset(b)[1]
    a_low, a_high = bounds(a)
    return _integer(
        "sub", (a, b), _both(int.__sub__, a_low, b.high), _both(int.__sub__, a_high, b.low)
    )


def neg(a: IntTerm) -> IntTerm:
    return sub(0, a)


def total(terms: Iterable[IntTerm]) -> IntTerm:
    return reduce(add, terms, cast(IntTerm, 0))


def mul(a: IntTerm, b: IntTerm) -> IntTerm:
    if not isinstance(a, Node):
        return mul(b, a) if isinstance(b, Node) else a * b
    if not isinstance(b, Node) and b in (0, 1):
        return a if b else 0
    corners = [_both(int.__mul__, x, y) for x in bounds(a) for y in bounds(b)]
    known = [corner for corner in corners if corner is not None]
    if len(known) == len(corners):
        return _integer("mul", (a, b), 0 if a is b and min(known) < 0 else min(known), max(known))
    positive = a is b or (_at_least(a, 0) and _at_least(b, 0))
    return _integer("mul", (a, b), 0 if positive else None, None)


def _quotient(op: str, a: IntTerm, b: IntTerm, divide: Callable[[int, int], int]) -> IntTerm:
    if not isinstance(b, Node):
        if not isinstance(a, Node):
            return divide(a, b) if b else 0
        if b in (0, 1):
            return a if b else 0
        ends = [_both(divide, end, b) for end in bounds(a)]
        return _integer(op, (a, b), *(ends if b > 0 else ends[::-1]))  # type: ignore[arg-type]
    size = _magnitude(a)
    positive = _at_least(a, 0) and _at_least(b, 0)
    return _integer(op, (a, b), 0 if positive else size and -size, size)


def _truncating(a: int, b: int) -> int:
    return a // b if (a < 0) == (b < 0) else -(-a // b)


def floor_div(a: IntTerm, b: IntTerm) -> IntTerm:
    return _quotient("floor_div", a, b, int.__floordiv__)


def trunc_div(a: IntTerm, b: IntTerm) -> IntTerm:
    if _at_least(a, 0) and _at_least(b, 0):
        return floor_div(a, b)
    return _quotient("trunc_div", a, b, _truncating)


def floor_mod(a: IntTerm, b: IntTerm) -> IntTerm:
    """The remainder that has the sign of `b`."""
    if not isinstance(b, Node) and (b == 0 or not isinstance(a, Node)):
        return cast(int, a) % b if b else 0
    if and_(le(0, a), lt(a, b)) is True:
        return a
    low, high = bounds(b)
    low, high = (None if low is None else min(0, low + 1)), high and max(0, high - 1)
    return _integer("floor_mod", (a, b), low, high)


def trunc_mod(a: IntTerm, b: IntTerm) -> IntTerm:
    """The remainder that has the sign of `a`."""
    if not isinstance(b, Node) and (b == 0 or not isinstance(a, Node)):
        return cast(int, a) - b * _truncating(cast(int, a), b) if b else 0
    if _at_least(a, 0) and _at_least(b, 0):
        return floor_mod(a, b)
    size = _both(int.__sub__, _magnitude(b), 1)
    return _integer("trunc_mod", (a, b), 0 if _at_least(a, 0) else size and -size, size)


def wrap(a: IntTerm, bits: int, signed: bool = True) -> IntTerm:
    """`a` reduced to a two's complement or unsigned integer of this width."""
    low = -(1 << bits - 1) if signed else 0
    if not isinstance(a, Node):
        return (a - low) % (1 << bits) + low
    high = low + (1 << bits) - 1
    if _at_least(a, low) and a.high is not None and a.high <= high:
        return a
    base, shift = _offset(a)
    if base.op == "wrap" and base.args[1] >= bits:
        return wrap(add(base.args[0], shift), bits, signed)
    return _integer("wrap", (a, bits, signed), low, high)


def clamp(a: IntTerm, low: int | None, high: int | None) -> IntTerm:
    """The value nearest to `a` within the bounds. Use it to record a range already checked."""

    def nearest(value: int) -> int:
        value = value if low is None else max(value, low)
        return value if high is None else min(value, high)

    if not isinstance(a, Node):
        return nearest(a)
    ends = (low if a.low is None else nearest(a.low), high if a.high is None else nearest(a.high))
    return a if ends == bounds(a) else _integer("clamp", (a, low, high), *ends)


def minimum(a: IntTerm, b: IntTerm) -> IntTerm:
    if not isinstance(b, Node):
        return clamp(a, None, b)
    if not isinstance(a, Node):
        return clamp(b, None, a)
    return clamp(clamp(ite(lt(b, a), b, a), None, a.high), None, b.high)


def maximum(a: IntTerm, b: IntTerm) -> IntTerm:
    if not isinstance(b, Node):
        return clamp(a, b, None)
    if not isinstance(a, Node):
        return clamp(b, a, None)
    return clamp(clamp(ite(lt(a, b), b, a), a.low, None), b.low, None)


def absolute(a: IntTerm) -> IntTerm:
    return clamp(ite(lt(a, 0), neg(a), a), 0, None)


def _bitwise(op: str, a: IntTerm, b: IntTerm, apply: Callable[[int, int], int]) -> IntTerm:
    if not isinstance(a, Node):
        return _bitwise(op, b, a, apply) if isinstance(b, Node) else apply(a, b)
    if same(b, 0):
        return 0 if op == "bit_and" else a
    features = HAS_BITS if isinstance(b, Node) else 0
    positive = [term for term in (a, b) if _at_least(term, 0)]
    if op == "bit_and" and positive:
        highs = [high for term in positive if (high := bounds(term)[1]) is not None]
        return _integer(op, (a, b), 0, min(highs, default=None), features)
    ends = [*bounds(a), *bounds(b)]
    if None in ends:
        return _integer(op, (a, b), 0 if len(positive) == 2 else None, None, features)
    size = 1 << max((~end if end < 0 else end).bit_length() for end in ends if end is not None)
    return _integer(op, (a, b), 0 if len(positive) == 2 else -size, size - 1, features)


def bit_and(a: IntTerm, b: IntTerm) -> IntTerm:
    return _bitwise("bit_and", a, b, int.__and__)


def bit_or(a: IntTerm, b: IntTerm) -> IntTerm:
    return _bitwise("bit_or", a, b, int.__or__)


def bit_xor(a: IntTerm, b: IntTerm) -> IntTerm:
    return _bitwise("bit_xor", a, b, int.__xor__)


def bit_not(a: IntTerm) -> IntTerm:
    return sub(-1, a)


def power_of_two(count: IntTerm) -> IntTerm:
    """`2 ** count`, with `count` first clamped to `0..MAX_SHIFT`."""
    count = clamp(count, 0, MAX_SHIFT)
    if not isinstance(count, Node):
        return 1 << count
    low, high = count.low or 0, count.high or 0
    return _integer("power_of_two", (count,), 1 << low, 1 << high, HAS_BITS)


def shift_left(a: IntTerm, count: IntTerm) -> IntTerm:
    """For `count` in `0..MAX_SHIFT`."""
    return mul(a, power_of_two(count))


def shift_right(a: IntTerm, count: IntTerm) -> IntTerm:
    """An arithmetic shift, for `count` in `0..MAX_SHIFT`."""
    return floor_div(a, power_of_two(count))


def lookup(index: IntTerm, table: Sequence[IntTerm], default: IntTerm = 0) -> IntTerm:
    """`table[index]`, or `default` outside the table."""
    low, high = bounds(index)
    last = len(table) - 1 if high is None else min(high, len(table) - 1)
    result = table[last] if 0 <= last == high and _at_least(index, 0) else default
    for position in range(last, max(low or 0, 0) - 1, -1):
        result = ite(eq(index, position), table[position], result)
    return result


def computed(
    function: Callable[..., Any],
    sort: str,
    args: Sequence[Term],
    low: int | None = None,
    high: int | None = None,
) -> Any:
    """A total, pure function that we can run and the solver cannot reason about.

    The solver takes the result as any value of `sort` within the bounds, and a model counts only
    once the real function agrees with it. Pass a module-level function, so that equal calls are
    one term.
    """
    if not any(isinstance(arg, Node) for arg in args):
        return function(*args)
    assert sort in (BOOL, INT, FLOAT)
    return make("computed", sort, (function, *args), low, high, HAS_COMPUTED)
