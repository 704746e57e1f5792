"""`Character`.

Each JDK and each Python has its own version of Unicode. A character's properties count as known
only if they have not changed since Unicode 3.2.
"""

import unicodedata
from collections.abc import Callable
from functools import cache

from covanalyze.languages.java.library.kinds import (
    CHAR,
    CHARS,
    ILLEGAL_ARGUMENT,
    STRING,
    plain_int,
)
from covanalyze.languages.java.library.registry import model
from covanalyze.symbolic import terms
from covanalyze.symbolic.cells import Items
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import BoolTerm, IntTerm, Node
from covanalyze.symbolic.text import char_classes, integer_text
from covanalyze.symbolic.text.char_classes import CharClass
from covanalyze.symbolic.values import Int, Str, Unmodelled, Value

LAST = 0x10FFFF
# In the order of `Character.getType`, which skips 17.
_CATEGORIES = (
    "Cn Lu Ll Lt Lm Lo Mn Me Mc Nd Nl No Zs Zl Zp Cc Cf - Co Cs Pd Ps Pe Pc Po Sm Sc Sk So Pi Pf"
)


def category(point: int) -> str:
    return unicodedata.category(chr(point)) if 0 <= point <= LAST else "Cn"


@cache
def _is_stable(point: int) -> bool:
    if not 0x100 <= point <= LAST or point & 0xFFFE == 0xFFFE:
        return True
    char = chr(point)
    related = char + char.upper() + char.lower()
    return all(
        unicodedata.ucd_3_2_0.category(each) == unicodedata.category(each) != "Cn"
        for each in related
    )


def stable(point: IntTerm) -> IntTerm:
    if not isinstance(point, Node) and not _is_stable(point):
        raise Unmodelled("a character that depends on the version of Unicode")
    return point


def _is_ignorable(point: int) -> bool:
    return (
        0 <= point <= 8 or 0xE <= point <= 0x1B or 0x7F <= point <= 0x9F or category(point) == "Cf"
    )


def _is_whitespace(point: int) -> bool:
    breaking = category(point)[0] == "Z" and point not in (0xA0, 0x2007, 0x202F)
    return breaking or 9 <= point <= 13 or 0x1C <= point <= 0x1F


def _in(categories: str) -> Callable[[int], bool]:
    return lambda point: category(point) in categories


_LETTERS = "Lu Ll Lt Lm Lo"
WHITESPACE = CharClass(_is_whitespace)
_CLASSES = {
    "isDigit": CharClass(_in("Nd")),
    "isLetter": CharClass(_in(_LETTERS)),
    "isLetterOrDigit": CharClass(_in(f"{_LETTERS} Nd")),
    "isTitleCase": CharClass(_in("Lt")),
    "isSpaceChar": CharClass(_in("Zs Zl Zp")),
    "isWhitespace": WHITESPACE,
    "isDefined": CharClass(lambda point: category(point) != "Cn"),
    "isUpperCase": CharClass(lambda point: 0 <= point <= LAST and chr(point).isupper()),
    "isLowerCase": CharClass(lambda point: 0 <= point <= LAST and chr(point).islower()),
    "isIdentifierIgnorable": CharClass(_is_ignorable),
    "isJavaIdentifierStart": CharClass(_in(f"{_LETTERS} Nl Sc Pc")),
    "isJavaIdentifierPart": CharClass(
        lambda point: category(point) in f"{_LETTERS} Nl Sc Pc Nd Mc Mn" or _is_ignorable(point)
    ),
}
for _name, _class in _CLASSES.items():
    model("Character", _name, raises=())(lambda m, char, test=_class: test(stable(char.term)))

_ALPHABETIC = CharClass(_in(f"{_LETTERS} Nl"))


@model("Character", "isAlphabetic", raises=())
def _is_alphabetic(m: Machine, char: Int) -> BoolTerm:
    """Some marks and circled letters are alphabetic too, and Python cannot say which."""
    if isinstance(char.term, Node):
        m.require(char_classes.is_ascii(char.term), "text beyond ASCII")
    elif category(char.term) in "Mn Mc So":
        raise Unmodelled("isAlphabetic")
    return _ALPHABETIC(stable(char.term))


def is_high(char: IntTerm) -> BoolTerm:
    return terms.between(0xD800, char, 0xDBFF)


def is_low(char: IntTerm) -> BoolTerm:
    return terms.between(0xDC00, char, 0xDFFF)


def paired(high: IntTerm, low: IntTerm) -> IntTerm:
    return terms.add(terms.mul(terms.sub(high, 0xD800), 0x400), terms.add(low, 0x10000 - 0xDC00))


def _high_of(point: IntTerm) -> IntTerm:
    return terms.wrap(terms.add(terms.shift_right(point, 10), 0xD800 - 0x40), 16, signed=False)


def _low_of(point: IntTerm) -> IntTerm:
    return terms.add(terms.floor_mod(point, 0x400), 0xDC00)


model("Character", "isHighSurrogate")(lambda m, char: is_high(char.term))
model("Character", "isLowSurrogate")(lambda m, char: is_low(char.term))
model("Character", "isSurrogate")(lambda m, char: terms.between(0xD800, char.term, 0xDFFF))
model("Character", "isSurrogatePair")(lambda m, a, b: terms.and_(is_high(a.term), is_low(b.term)))
model("Character", "toCodePoint")(lambda m, a, b: paired(a.term, b.term))
model("Character", "highSurrogate")(lambda m, point: _high_of(point.term))
model("Character", "lowSurrogate")(lambda m, point: _low_of(point.term))
model("Character", "isValidCodePoint")(lambda m, point: terms.between(0, point.term, LAST))
model("Character", "isBmpCodePoint")(lambda m, point: terms.between(0, point.term, 0xFFFF))
model("Character", "isSupplementaryCodePoint")(
    lambda m, point: terms.between(0x10000, point.term, LAST)
)
model("Character", "charCount")(lambda m, point: terms.ite(terms.ge(point.term, 0x10000), 2, 1))
model("Character", "isISOControl")(
    lambda m, char: terms.or_(
        terms.between(0, char.term, 0x1F), terms.between(0x7F, char.term, 0x9F)
    )
)


def units_of(point: IntTerm) -> Str:
    """A valid code point as text."""
    wide = terms.gt(point, 0xFFFF)
    first = terms.ite(wide, _high_of(point), terms.clamp(point, 0, 0xFFFF))
    return Str.closed(terms.ite(wide, 2, 1), [first, _low_of(point)], STRING)


@model("Character", "toString(int)")
def checked_units(m: Machine, point: Int) -> Str:
    m.raise_if(terms.not_(terms.between(0, point.term, LAST)), ILLEGAL_ARGUMENT)
    return units_of(point.term)


@model("Character", "toChars(int)")
def _to_chars(m: Machine, point: Int) -> Value:
    units = checked_units(m, point)
    return m.allocate(CHARS, Items(units.length, [Int(unit, CHAR) for unit in units.chars]))


def _upper(point: int) -> int:
    """Unicode's simple mapping. Where the full one gives several characters, it is the title
    case if that is a single one."""
    char = chr(point) if 0 <= point <= LAST else ""
    return next((ord(each) for each in (char.upper(), char.title()) if len(each) == 1), point)


def _lower(point: int) -> int:
    return ord(chr(point).lower()[0]) if 0 <= point <= LAST else point


def _title(point: int) -> int:
    titled = chr(point).title() if 0 <= point <= LAST else ""
    return ord(titled) if len(titled) == 1 else point


def _beyond_ascii(char: IntTerm, ascii: IntTerm, function: Callable[[int], int]) -> IntTerm:
    if not isinstance(char, Node):
        return function(plain_int(stable(char)))
    if char_classes.is_ascii(char) is True:
        return ascii
    high = 0xFFFF if terms.le(char, 0xFFFF) is True else max(char.high or LAST, LAST)
    return terms.ite(
        char_classes.is_ascii(char), ascii, terms.computed(function, "int", [char], 0, high)
    )


def to_upper(char: IntTerm) -> IntTerm:
    return _beyond_ascii(char, char_classes.ascii_upper(char), _upper)


def to_lower(char: IntTerm) -> IntTerm:
    return _beyond_ascii(char, char_classes.ascii_lower(char), _lower)


model("Character", "toUpperCase", raises=())(lambda m, char: to_upper(char.term))
model("Character", "toLowerCase", raises=())(lambda m, char: to_lower(char.term))
model("Character", "toTitleCase", raises=())(
    lambda m, char: _beyond_ascii(char.term, char_classes.ascii_upper(char.term), _title)
)


def _digit(point: int) -> int:
    """In radix 36. Full-width Latin letters count too."""
    if category(point) == "Nd":
        return unicodedata.decimal(chr(point))
    narrow = point - 0xFEE0 if 0xFF21 <= point <= 0xFF5A else point
    return plain_int(integer_text.digit_value(narrow, 36))


def digit(point: int, radix: int) -> int:
    value = _digit(plain_int(stable(point)))
    return value if value < radix else -1


def _digit_term(char: IntTerm) -> IntTerm:
    other = terms.computed(_digit, "int", [stable(char)], -1, 35)
    return terms.ite(char_classes.is_ascii(char), integer_text.digit_value(char, 36), other)


@model("Character", "digit", raises=())
def _digit_in(m: Machine, char: Int, radix: Int) -> IntTerm:
    value = _digit_term(char.term)
    fits = terms.and_(terms.between(2, radix.term, 36), terms.lt(value, radix.term))
    return terms.ite(fits, value, -1)


@model("Character", "getNumericValue", raises=())
def _numeric_value(m: Machine, char: Int) -> IntTerm:
    if isinstance(char.term, Node):
        m.require(char_classes.is_ascii(char.term), "text beyond ASCII")
    elif category(char.term) in "Nl No Lo":
        raise Unmodelled("getNumericValue")
    return _digit_term(char.term)


@model("Character", "forDigit")
def _for_digit(m: Machine, value: Int, radix: Int) -> IntTerm:
    fits = terms.and_(
        terms.between(2, radix.term, 36), terms.between(0, value.term, terms.sub(radix.term, 1))
    )
    return terms.ite(fits, integer_text.digit_char(terms.clamp(value.term, 0, 35)), 0)


def _type_number(point: int) -> int:
    return _CATEGORIES.split().index(category(point))


model("Character", "getType", raises=())(
    lambda m, char: terms.computed(_type_number, "int", [stable(char.term)], 0, 30)
)
