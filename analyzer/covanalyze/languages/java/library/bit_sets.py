"""`BitSet`: an object whose field `$bits` holds one non-negative integer."""

import struct
from collections.abc import Callable
from functools import partial

from covanalyze.languages.java.library.builders import require_room
from covanalyze.languages.java.library.catalog import jdk
from covanalyze.languages.java.library.data import RECIPES
from covanalyze.languages.java.library.kinds import (
    BIG_INTEGER,
    LONG,
    array_of,
    expect,
    new_array,
    number,
    plain_int,
)
from covanalyze.languages.java.library.objects import OUT_OF_BOUNDS, check_range
from covanalyze.languages.java.library.registry import model
from covanalyze.symbolic import terms
from covanalyze.symbolic.cells import Fields
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import BoolTerm, IntTerm
from covanalyze.symbolic.values import Bool, Int, Ref, Value

_MOST_BITS = 1 << 17


def _make(m: Machine, bits: int) -> Value:
    return m.allocate(jdk("BitSet").type, Fields({"$bits": Int(bits, BIG_INTEGER)}))


def _bits(m: Machine, this: Value) -> int:
    bits = plain_int(number(m.field(expect(this, Ref), "$bits")))
    m.spend(bits.bit_length() // 2000)
    return bits


def _members(bits: int) -> list[int]:
    return [at for at, digit in enumerate(reversed(f"{bits:b}")) if digit == "1"]


@model("BitSet", "new")
def _new(m: Machine, capacity: Int | None = None) -> Value:
    if capacity is not None:
        m.raise_if(terms.lt(capacity.term, 0), "NegativeArraySizeException")
        require_room(m, capacity.term)
    return _make(m, 0)


@model("BitSet", "get(int)")
def _get(m: Machine, this: Value, index: Int) -> BoolTerm:
    bits = _bits(m, this)
    m.raise_if(terms.lt(index.term, 0), OUT_OF_BOUNDS)
    if isinstance(index.term, int):
        return bool(bits >> index.term & 1)
    runs = zip(_members(bits & ~(bits << 1)), _members(bits & ~(bits >> 1)), strict=True)
    return terms.any_of(terms.between(low, index.term, high) for low, high in runs)


@model("BitSet", "get(int,int)")
def _slice(m: Machine, this: Value, start: Int, stop: Int) -> Value:
    bits, low, high = _bits(m, this), plain_int(start), plain_int(stop)
    check_range(m, low, high, high)
    return _make(m, (bits & (1 << min(high, bits.bit_length())) - 1) >> low)


def _change(how: Callable[[int, int], int], m: Machine, this: Ref, *rest: Value) -> None:
    bits, bounds = _bits(m, this), [plain_int(each) for each in rest if isinstance(each, Int)]
    start, stop = (bounds[0], bounds[-1] + (len(bounds) == 1)) if bounds else (0, bits.bit_length())
    check_range(m, start, stop, stop)
    m.require(stop <= _MOST_BITS, "a very large bit set")
    mask = (1 << stop) - (1 << start)
    wanted = rest[-1].term if rest and isinstance(rest[-1], Bool) else True
    m.set_field(this, "$bits", Int(terms.ite(wanted, how(bits, mask), bits & ~mask), BIG_INTEGER))


def _combine(how: Callable[[int, int], int], m: Machine, this: Ref, other: Value) -> None:
    m.set_field(this, "$bits", Int(how(_bits(m, this), _bits(m, other)), BIG_INTEGER))


def _without(bits: int, mask: int) -> int:
    return bits & ~mask


for _single, _whole, _how in (
    ("set", "or", int.__or__),
    ("flip", "xor", int.__xor__),
    ("clear", "andNot", _without),
):
    model("BitSet", _single)(partial(_change, _how))
    model("BitSet", _whole)(partial(_combine, _how))
model("BitSet", "and")(partial(_combine, int.__and__))
model("BitSet", "intersects")(lambda m, this, other: bool(_bits(m, this) & _bits(m, other)))
model("BitSet", "cardinality")(lambda m, this: _bits(m, this).bit_count())
model("BitSet", "length")(lambda m, this: _bits(m, this).bit_length())
model("BitSet", "isEmpty")(lambda m, this: not _bits(m, this))
model("BitSet", "clone")(lambda m, this: _make(m, _bits(m, this)))
model("BitSet", "toString")(lambda m, this: f"{{{', '.join(map(str, _members(_bits(m, this))))}}}")


def _next(wanted: bool, m: Machine, this: Value, start: Int) -> IntTerm:
    bits = _bits(m, this)
    m.raise_if(terms.lt(start.term, 0), OUT_OF_BOUNDS)
    rest = (bits if wanted else ~bits) >> plain_int(start)
    return plain_int(start) + (rest & -rest).bit_length() - 1 if rest else -1


model("BitSet", "nextSetBit")(partial(_next, True))
model("BitSet", "nextClearBit")(partial(_next, False))


def _words(m: Machine, this: Value) -> Value:
    """As `toLongArray` gives them: 64 bits each, the lowest first."""
    bits = _bits(m, this)
    data = bits.to_bytes(8 * -(-bits.bit_length() // 64), "little")
    return new_array(m, array_of(LONG), [Int(it, LONG) for (it,) in struct.iter_unpack("<q", data)])


model("BitSet", "toLongArray")(_words)
RECIPES["BitSet"] = lambda m, this: ("BitSet.valueOf(long[])", [_words(m, this)])
