"""Integers to and from text, in ASCII digits. Each language adds its own signs and spaces."""

from covanalyze.ir.types import Type
from covanalyze.symbolic import terms
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import BoolTerm, IntTerm, Node
from covanalyze.symbolic.text import char_at, concat, opened
from covanalyze.symbolic.text.char_classes import present
from covanalyze.symbolic.text.editing import either
from covanalyze.symbolic.text.searching import unknown_between
from covanalyze.symbolic.values import Str, Unmodelled

DIGITS = "0123456789abcdefghijklmnopqrstuvwxyz"
# A search writes no number larger than this: each digit is a division for the solver.
_LARGEST_SEARCHED = 10**10
_MOST_BITS = 14_000


def written(value: int, radix: int = 10) -> str:
    if value.bit_length() > _MOST_BITS:
        raise Unmodelled("a very large number")
    if radix in (2, 8, 10, 16):
        return format(value, {2: "b", 8: "o", 10: "d", 16: "x"}[radix])
    rest, digits = abs(value), ""
    while rest or not digits:
        rest, digit = divmod(rest, radix)
        digits = DIGITS[digit] + digits
    return "-" * (value < 0) + digits


def digit_char(digit: IntTerm) -> IntTerm:
    """The lower-case character for a digit from 0 to 35."""
    return terms.ite(terms.lt(digit, 10), terms.add(digit, 48), terms.add(digit, 87))


def digit_value(char: IntTerm, radix: int = 10) -> IntTerm:
    """What an ASCII digit or letter stands for in this radix, or -1."""
    value: IntTerm = -1
    for zero, low, high in ((48, 0, min(radix, 10) - 1), (55, 10, radix - 1), (87, 10, radix - 1)):
        if low <= high:
            inside = terms.between(zero + low, char, zero + high)
            value = terms.ite(inside, terms.clamp(terms.sub(char, zero), low, high), value)
    return value


def from_int(m: Machine, value: IntTerm, type: Type, radix: int = 10) -> Str:
    """With a minus sign if negative. A proof learns only the length."""
    if not isinstance(value, Node):
        return Str.of(written(value, radix), type)
    size = terms.absolute(value)
    largest = terms.bounds(size)[1]
    if m.mode == "find" and (largest is None or largest > _LARGEST_SEARCHED):
        m.require(terms.le(size, _LARGEST_SEARCHED), "a very large number")
        size, largest = terms.clamp(size, 0, _LARGEST_SEARCHED), _LARGEST_SEARCHED
    negative = terms.lt(value, 0)
    most = len(written(min(largest or 1 << 64, 1 << 64), radix))
    count: IntTerm = most
    if largest is None or largest > 1 << 64:
        count = unknown_between(m, ("digits", value, radix), None, most, m.language.longest)
    for digits in range(most - 1, 0, -1):
        count = terms.ite(terms.lt(size, radix**digits), digits, count)
    if m.mode != "find" and most > 3:
        origin = m.unknowns.name(
            next(iter(m.trace.causes_in([value])), None) if m.concrete else None
        )
        return opened(m, Str(type, 0, name=origin), terms.add(count, terms.ite(negative, 1, 0)))
    m.spend(most * most // 4)
    places = [terms.floor_mod(terms.floor_div(size, radix**place), radix) for place in range(most)]
    chars = [digit_char(terms.lookup(terms.sub(count, at + 1), places)) for at in range(most)]
    unsigned = Str.closed(count, chars, type)
    return either(m, negative, concat(m, Str.of("-", type), unsigned), unsigned)


def to_int(m: Machine, text: Str, radix: int = 10, signed: bool = True) -> tuple[BoolTerm, IntTerm]:
    """Whether the text is ASCII digits after an optional `+` or `-`, and its value if so.

    Both languages accept more than this, so a caller first rules the rest out with `m.require`.
    Raises `Unmodelled` for open text.
    """
    m.spend(len(text.chars))
    lead = char_at(m, text, 0)
    minus = signed and terms.eq(lead, ord("-"))
    sign = terms.or_(minus, signed and terms.eq(lead, ord("+")))
    valid = terms.gt(text.length, terms.ite(sign, 1, 0))
    value: IntTerm = 0
    for at, (there, char) in enumerate(present(text)):
        counts = terms.and_(there, at > 0 or terms.not_(sign))
        digit = digit_value(char, radix)
        valid = terms.and_(valid, terms.implies(counts, terms.ge(digit, 0)))
        value = terms.ite(
            counts, terms.add(terms.mul(value, radix), terms.maximum(digit, 0)), value
        )
    return valid, terms.ite(minus, terms.neg(value), value)
