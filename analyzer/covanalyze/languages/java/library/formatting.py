"""`String.format` and locales.

The default locale is taken to write ASCII digits. Its decimal and grouping separators are unknown,
and so is the line separator.
"""

import math
import re
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import partial

from covanalyze.languages.java.library import protocols
from covanalyze.languages.java.library.catalog import jdk
from covanalyze.languages.java.library.characters import checked_units
from covanalyze.languages.java.library.data import RECIPES
from covanalyze.languages.java.library.dispatch import (
    class_of,
    is_instance,
    send,
    unknown_text_or_null,
    user_code,
)
from covanalyze.languages.java.library.kinds import (
    STRING,
    Held,
    array_items,
    bits_of,
    box,
    expect,
    plain_float,
    plain_int,
    plain_slots,
    plain_text,
    string,
)
from covanalyze.languages.java.library.numerals import shortest
from covanalyze.languages.java.library.registry import constant_field, model
from covanalyze.symbolic import terms, text
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.text import editing, integer_text
from covanalyze.symbolic.values import (
    NULL,
    Bool,
    Float,
    Int,
    Mock,
    Opaque,
    Ref,
    Str,
    Unmodelled,
    Value,
)

_SPECIFIER = re.compile(
    r"%(?:([1-9][0-9]{0,3})\$)?([-#+ 0,(<]*)([1-9][0-9]{0,3})?(?:\.([0-9]{1,3}))?(.?)", re.DOTALL
)
# The flags that are modelled for each conversion, and whether it takes a precision.
_CONVERSIONS = {
    "s": ("-", True),
    "b": ("-", True),
    "c": ("-", False),
    "d": ("-+ 0,(", False),
    "x": ("-0", False),
    "o": ("-0", False),
    "f": ("-+ 0,(", True),
    "e": ("-+ 0(", True),
}
# These all write 1,234.5.
_LOCALES = {
    "ROOT": "",
    "ENGLISH": "en",
    "US": "en_US",
    "UK": "en_GB",
    "JAPAN": "ja_JP",
    "JAPANESE": "ja",
    "KOREA": "ko_KR",
    "CHINA": "zh_CN",
}
_LOCALE_VALUES = {name: Held(jdk("Locale").type, name) for name in _LOCALES}
for _name, _value in _LOCALE_VALUES.items():
    constant_field(f"Locale.{_name}", _value)
RECIPES["Locale"] = lambda m, this: (f"Locale.{expect(this, Held).payload}", [])
model("Locale", "toString")(lambda m, this: _LOCALES[expect(this, Held).payload])
model("Locale", "getLanguage")(lambda m, this: _LOCALES[expect(this, Held).payload][:2])
model("Locale", "getCountry")(lambda m, this: _LOCALES[expect(this, Held).payload][3:])
model("Locale", "toLanguageTag")(
    lambda m, this: _LOCALES[expect(this, Held).payload].replace("_", "-") or "und"
)
model("Locale", "equals")(protocols.equal_payloads)


def unknown_text(m: Machine, what: str) -> Str:
    return expect(m.unknown(what, [Int(m.unknowns.number(), STRING)], STRING, (), pure=True), Str)


@model("Locale", "getDisplayName() getDisplayLanguage() getDisplayCountry()")
def _display_name(m: Machine, this: Value) -> Str:
    return unknown_text(m, "the default locale")


def _signed(negative: bool, digits: str, flags: str, width: int) -> str:
    before = (
        ("(" if "(" in flags else "-")
        if negative
        else "+"
        if "+" in flags
        else " " * (" " in flags)
    )
    after = ")" * (before == "(")
    return before + digits.rjust(width - len(before + after) if "0" in flags else 0, "0") + after


def _integer(m: Machine, value: Int, conversion: str, flags: str, width: int) -> Str:
    if conversion != "d":
        if value.type.name == "BigInteger":
            raise Unmodelled("a large number in this format")
        unsigned = terms.wrap(value.term, bits_of(value.type), signed=False)
        digits = integer_text.from_int(m, unsigned, STRING, 16 if conversion == "x" else 8)
        return editing.pad(m, digits, width if "0" in flags else 0, string("0"), left=True)
    if not flags.strip("-"):
        return integer_text.from_int(m, value.term, STRING)
    if flags == "0" and not isinstance(value.term, int):
        negative = terms.lt(value.term, 0)
        digits = integer_text.from_int(m, terms.absolute(value.term), STRING)
        digits = editing.pad(m, digits, terms.ite(negative, width - 1, width), string("0"), True)
        return editing.either(m, negative, text.concat(m, string("-"), digits), digits)
    whole = plain_int(value)
    return string(
        _signed(whole < 0, format(Decimal(abs(whole)), ",f" if "," in flags else "f"), flags, width)
    )


def _fraction(value: Value, conversion: str, flags: str, width: int, precision: int) -> str:
    if isinstance(value, Float):
        real = plain_float(value)
        if not math.isfinite(real):
            return (
                "NaN" if real != real else _signed(real < 0, "Infinity", flags.replace("0", ""), 0)
            )
        exact = shortest(real)
    elif conversion == "f":
        unscaled, scale = expect(value, Held).payload
        exact = Decimal(f"{plain_int(unscaled)}E{-scale}")
    else:
        raise Unmodelled("a large number in this format")
    size = exact.copy_abs()
    if conversion == "f":
        rounded = size.quantize(Decimal(f"1E{-precision}"), ROUND_HALF_UP, Context(prec=20_000))
        digits = format(rounded, ",f" if "," in flags else "f")
    else:
        rounded = Context(precision + 1, ROUND_HALF_UP).plus(size)
        exponent = rounded.adjusted() if rounded else 0
        digits = f"{rounded.scaleb(-exponent):.{precision}f}e{exponent:+03d}"
    return _signed(exact.is_signed(), digits, flags, width)


def _may_format_itself(m: Machine, value: Value) -> bool:
    if isinstance(value, Mock) and not m.proving:  # a test's mock has just its class's supertypes
        above = user_code(m).jdk_supertypes(value)
        return above is None or any("Formattable" in each.ancestors for each in above)
    return is_instance(m, value, jdk("Formattable")) is not False


def _converted(
    m: Machine,
    value: Value,
    conversion: str,
    flags: str,
    width: int,
    precision: int | None,
    localized: bool,
) -> Value:
    name = box(value).type.name
    if isinstance(value, Opaque):
        raise Unmodelled("an unknown object in a format")
    if conversion == "b":
        return protocols.to_text(m, value if isinstance(value, Bool) else Bool(value is not NULL))
    if value is NULL or conversion == "s":
        if _may_format_itself(m, value):
            raise Unmodelled("Formattable")
        return protocols.to_text(m, value)
    numeric = {
        "f": "Float Double BigDecimal",
        "e": "Float Double BigDecimal",
        "c": "Character Byte Short Integer",
    }
    if (
        not class_of(value)
        or name not in numeric.get(conversion, "Byte Short Integer Long BigInteger").split()
    ):
        m.fail("IllegalFormatConversionException")
    if conversion == "c":
        point = expect(value, Int)
        m.raise_if(
            terms.not_(terms.between(0, point.term, 0x10FFFF)), "IllegalFormatCodePointException"
        )
        return checked_units(m, point)
    if not localized and ("," in flags or (conversion in "fe" and precision != 0)):
        return unknown_text(m, "the default locale")
    try:
        if isinstance(value, Int):
            return _integer(m, value, conversion, flags, width)
        return string(
            _fraction(value, conversion, flags, width, 6 if precision is None else precision)
        )
    except Unmodelled as reason:
        return unknown_text(m, str(reason))


def _check(specifier: re.Match[str]) -> None:
    """A format is parsed whole before anything is converted. Its errors are not modelled."""
    _, flags, width, precision, letter = specifier.groups()
    if specifier[0] in ("%%", "%n"):
        return
    allowed, precise = _CONVERSIONS.get(letter.lower(), ("", False))
    conflicts = any(set(pair) <= set(flags) for pair in ("-0", "+ ")) or len(set(flags)) < len(
        flags
    )
    needs_width = width is None and ("-" in flags or "0" in flags)
    if (
        not allowed
        or letter in "DOF"
        or set(flags) - set(f"{allowed}<")
        or conflicts
        or needs_width
        or (precision and not precise)
    ):
        raise Unmodelled("this format")


def formatted(m: Machine, pattern: Value, arguments: Value, locale: Value | None = None) -> Str:
    source = plain_text(pattern)
    localized = locale is NULL or (locale is not None and bool(expect(locale, Held)))
    values = plain_slots(array_items(m, expect(arguments, Ref)))
    specifiers = list(_SPECIFIER.finditer(source))
    for specifier in specifiers:
        _check(specifier)
    result, done, ordinary, index = string(""), 0, 0, -1
    for specifier in specifiers:
        m.spend(2)
        result = text.concat(m, result, string(source[done : specifier.start()]))
        done = specifier.end()
        position, flags, width, precision, letter = specifier.groups()
        if letter in "%n":
            result = text.concat(m, result, string("%") if letter == "%" else line_separator(m))
            continue
        if "<" not in flags:
            index = int(position) - 1 if position else ordinary
            ordinary += not position
        if not 0 <= index < len(values):
            m.fail("MissingFormatArgumentException")
        convert = partial(
            _converted,
            m,
            conversion=letter.lower(),
            flags=flags.replace("<", ""),
            width=int(width or 0),
            precision=int(precision) if precision else None,
            localized=localized,
        )
        if letter == "s" and unknown_text_or_null(m, values[index]):
            piece = protocols.text_of(m, values[index])
        else:
            piece = editing.flattened(m, m.split(values[index], convert))
        if precision and (letter in "sSbB" or values[index] is NULL):
            piece = text.window(m, piece, 0, terms.minimum(piece.length, int(precision)))
        if letter.isupper():
            piece = editing.flattened(m, send(m, "String.toUpperCase()", piece))
        result = text.concat(
            m, result, editing.pad(m, piece, int(width or 0), string(" "), "-" not in flags)
        )
    return text.concat(m, result, string(source[done:]))


@model("System", "lineSeparator")
def line_separator(m: Machine) -> Str:
    return expect(m.unknown("the platform's line separator", [], STRING, (), pure=True), Str)


model("String", "format(String,Object[]) formatted", nulls=True)(formatted)
model("String", "format(Locale,String,Object[])", nulls=True)(
    lambda m, locale, pattern, arguments: formatted(m, pattern, arguments, locale)
)
