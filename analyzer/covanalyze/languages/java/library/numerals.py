"""Primitives to and from text."""

import math
import re
from decimal import Decimal
from fractions import Fraction
from functools import partial

from covanalyze.ir.types import Type
from covanalyze.languages.java.library.characters import digit
from covanalyze.languages.java.library.kinds import (
    BOXES,
    BYTE,
    DOUBLE,
    FLOAT,
    INT,
    LONG,
    SHORT,
    STRING,
    bits_of,
    box,
    expect,
    plain_float,
    plain_int,
    plain_text,
    string,
)
from covanalyze.languages.java.library.registry import model
from covanalyze.symbolic import floats, terms, text
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.merge import select
from covanalyze.symbolic.nodes import BoolTerm, IntTerm
from covanalyze.symbolic.text import char_classes, integer_text
from covanalyze.symbolic.values import NULL, Bool, Float, Int, Str, Unmodelled, Value

NUMBER_FORMAT = "NumberFormatException"
CONTROLS = "".join(map(chr, range(33)))
_TRUE, _FALSE = string("true"), string("false")
_DECIMAL = re.compile(r"([+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)[fFdD]?")
_HEXADECIMAL = re.compile(
    r"[+-]?0[xX](?:[0-9a-fA-F]+\.?[0-9a-fA-F]*|\.[0-9a-fA-F]+)[pP][+-]?[0-9]+[fFdD]?"
)


def shortest(value: float, single: bool = False) -> Decimal:
    """The digits that `toString` gives a finite number.

    Before JDK 19 it gave some numbers more digits than they need. Those are large, tiny, or powers
    of two with many digits, and have no one answer.
    """
    digits = Decimal(repr(value))
    if single:
        candidates = (f"{value:.{count}e}" for count in range(9))
        digits = Decimal(
            next(each for each in candidates if floats.to_single(float(each)) == value)
        )
    exact = digits == Decimal(value)
    smallest, largest = (1e-5, 2.0**23) if single else (1e-9, 2.0**53)
    usual = smallest <= abs(value) < largest and abs(math.frexp(value)[0]) != 0.5
    if not (
        usual
        or (
            exact
            and abs(value) < 1e18
            and (
                not single or abs(value) < 2.0**24 or len(digits.normalize().as_tuple().digits) < 3
            )
        )
    ):
        raise Unmodelled("digits that differ between JDK versions")
    return digits


def float_text(value: float, single: bool = False) -> str:
    if not math.isfinite(value):
        return "NaN" if value != value else "Infinity" if value > 0 else "-Infinity"
    digits = shortest(value, single).normalize()
    if value == 0 or 1e-3 <= abs(value) < 1e7:
        mantissa, exponent = f"{digits:f}", ""
    else:
        mantissa, exponent = f"{digits.scaleb(-digits.adjusted()):f}", f"E{digits.adjusted()}"
    return mantissa + ("" if "." in mantissa else ".0") + exponent


@model("Boolean Byte Short Integer Long Character Float Double", "toString", raises=())
def scalar_text(m: Machine, value: Value, radix: Int | None = None) -> Value:
    if isinstance(value, Bool):
        return select(value.term, _TRUE, _FALSE)
    if isinstance(value, Float):
        return string(float_text(plain_float(value), value.type.single))
    term = expect(value, Int).term
    if box(value).type.name == "Character":
        return Str.closed(1, [term], STRING)
    return integer_text.from_int(m, term, STRING, _radix_or_ten(radix))


def _radix_or_ten(radix: Int | None) -> int:
    return plain_int(radix) if radix and 2 <= plain_int(radix) <= 36 else 10


def _unsigned_text(m: Machine, value: Int, radix: int) -> Str:
    unsigned = terms.wrap(value.term, bits_of(value.type), signed=False)
    return integer_text.from_int(m, unsigned, STRING, radix)


model("Integer Long", "toBinaryString", raises=())(partial(_unsigned_text, radix=2))
model("Integer Long", "toOctalString", raises=())(partial(_unsigned_text, radix=8))
model("Integer Long", "toHexString", raises=())(partial(_unsigned_text, radix=16))
model("Integer Long", "toUnsignedString", raises=())(
    lambda m, value, radix=None: _unsigned_text(m, value, _radix_or_ten(radix))
)


def whole_number(m: Machine, source: Str, radix: int) -> tuple[BoolTerm, IntTerm]:
    """Whether the text is a sign and digits, which may be those of any script, and its value."""
    if source.text is None:
        char_classes.require_ascii(m, source)
        return integer_text.to_int(m, source, radix)
    if len(source.text) > 4000:
        raise Unmodelled("a very large number")
    body = source.text[1:] if source.text[:1] in ("+", "-") else source.text
    digits = [digit(ord(char), radix) for char in body]
    if not digits or min(digits) < 0:
        for sample in ("1", "0", "-1", "12"):
            m.suggest(source.text or None, sample)
        return False, 0
    value = int("".join(integer_text.DIGITS[each] for each in digits), radix)
    m.suggest(source.text, "a")
    return True, -value if source.text[0] == "-" else value


def _parse(
    type: Type, unsigned: bool, m: Machine, source: Value, radix: Int | None = None
) -> Value:
    base = 10 if radix is None else plain_int(radix)
    if source is NULL or not 2 <= base <= 36:
        m.fail(NUMBER_FORMAT)
    source = expect(source, Str)
    valid, value = whole_number(m, source, base)
    low, high = (0, (1 << bits_of(type)) - 1) if unsigned else (type.low or 0, type.high or 0)
    if unsigned:
        valid = terms.and_(valid, terms.ne(text.char_at(m, source, 0), ord("-")))
    usual = source.text and base == 10 and not unsigned and (valid is False or bits_of(type) >= 32)
    message = f'For input string: "{source.text}"' if usual else None
    m.raise_if(
        terms.not_(terms.and_(valid, terms.between(low, value, high))), NUMBER_FORMAT, message
    )
    return Int(terms.wrap(terms.clamp(value, low, high), bits_of(type)), type)


def _decode(type: Type, m: Machine, source: Str) -> Value:
    parts = re.fullmatch(r"([+-]?)(0[xX]|#|0(?=.)|)(.*)", plain_text(source), re.DOTALL)
    assert parts is not None
    sign, prefix, digits = parts.groups()
    valid, value = whole_number(m, string((sign or "+") + digits), {"": 10, "0": 8}.get(prefix, 16))
    m.raise_if(
        terms.not_(terms.and_(valid, terms.between(type.low or 0, value, type.high or 0))),
        NUMBER_FORMAT,
    )
    return Int(value, type)


def nearest(exact: Fraction, single: bool) -> float:
    """Rounded once, which going through a double would not be."""
    try:
        value = float(exact)
    except OverflowError:
        return math.inf if exact > 0 else -math.inf
    if not single:
        return value
    error = exact - Fraction(value)
    if error and math.frexp(value)[0] * 2**53 % 2 == 0:  # round to odd
        value = math.nextafter(value, math.inf if error > 0 else -math.inf)
    return float(floats.to_single(value))  # type: ignore[arg-type]


def searched_number(m: Machine, source: Str) -> IntTerm:
    """Where a fraction may stand, a search tries only whole numbers and lower-case words."""
    valid, value = whole_number(m, source, 10)
    lead = text.char_at(m, source, 0)
    word = terms.or_(terms.eq(source.length, 0), terms.between(ord("a"), lead, ord("z")))
    negative_zero = terms.and_(terms.eq(value, 0), terms.eq(lead, ord("-")))
    m.require(terms.or_(terms.and_(valid, terms.not_(negative_zero)), word), "a fraction")
    m.raise_if(terms.not_(valid), NUMBER_FORMAT)
    return value


def _parse_float(type: Type, m: Machine, source: Str) -> Value:
    if source.text is None and m.mode == "find":
        return Float(floats.from_int(searched_number(m, source), type.single), type)
    written = plain_text(source).strip(CONTROLS)
    if re.fullmatch(r"[+-]?(NaN|Infinity)", written):
        return Float(float(written), type)
    if _HEXADECIMAL.fullmatch(written):
        raise Unmodelled("a hexadecimal fraction")
    decimal = _DECIMAL.fullmatch(written)
    if decimal is None:
        for sample in ("1", "1.5", "-1", "0"):
            m.suggest(source.text or None, sample)
        m.fail(NUMBER_FORMAT)
    result = float(decimal[1])
    if type.single and result and math.isfinite(result):
        result = math.copysign(nearest(Fraction(Decimal(decimal[1])), True), result)
    return Float(result, type)


_FAILURE = (NUMBER_FORMAT,)
for _type, _suffix in ((BYTE, "Byte"), (SHORT, "Short"), (INT, "Int"), (LONG, "Long")):
    _owner = BOXES[_type.name].name
    _names = (
        f"parse{_suffix}(String) parse{_suffix}(String,int) valueOf(String) valueOf(String,int)"
    )
    model(_owner, _names, _FAILURE, nulls=True)(partial(_parse, _type, False))
    _names = f"parseUnsigned{_suffix}(String) parseUnsigned{_suffix}(String,int)"
    if bits_of(_type) >= 32:
        model(_owner, _names, _FAILURE, nulls=True)(partial(_parse, _type, True))
    model(_owner, "decode", _FAILURE)(partial(_decode, _type))
model("Double", "parseDouble valueOf(String)", _FAILURE)(partial(_parse_float, DOUBLE))
model("Float", "parseFloat valueOf(String)", _FAILURE)(partial(_parse_float, FLOAT))


@model("Boolean", "parseBoolean valueOf(String)", raises=(), nulls=True)
def _parse_boolean(m: Machine, source: Value) -> BoolTerm:
    if not isinstance(source, Str):
        return False
    return text.equal(m, char_classes.mapped(m, source, char_classes.ascii_lower), _TRUE)
