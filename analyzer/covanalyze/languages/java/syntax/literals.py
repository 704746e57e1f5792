"""Java's literals, read and written. Text is a string of UTF-16 units."""

import math
import re
import unicodedata
from fractions import Fraction

from covanalyze.symbolic import floats

_ESCAPES = {"b": "\b", "t": "\t", "n": "\n", "f": "\f", "r": "\r", "s": " ", "\n": ""}
_WRITTEN = {"\b": r"\b", "\t": r"\t", "\n": r"\n", "\f": r"\f", "\r": r"\r", "\\": r"\\"}
_ESCAPE = re.compile(r"\\([0-3][0-7]{2}|[0-7]{1,2}|.)", re.DOTALL)
_UNICODE_ESCAPE = re.compile(r"\\\\|\\u+([0-9a-fA-F]{4})")


def read_integer(text: str) -> tuple[int, int]:
    """The value and the width. A literal such as `0xFFFFFFFF` has wrapped around."""
    digits = text.replace("_", "").rstrip("lL")
    bits = 64 if text[-1] in "lL" else 32
    value = int(digits, 8) if re.fullmatch(r"0\d+", digits) else int(digits, 0)
    if value >> bits:
        raise ValueError(text)
    return value - (value >> bits - 1 << bits), bits


def read_float(text: str) -> tuple[float, bool]:
    """The value, and whether it is a `float`."""
    single = text[-1] in "fF"
    digits = text.replace("_", "").lower()
    digits = digits[:-1] if digits[-1] in "fd" else digits
    hexadecimal = digits.startswith("0x")
    value = float.fromhex(digits) if hexadecimal else float(digits)
    if single and not hexadecimal and 1e-50 < value < 1e50:
        # Rounding twice goes wrong only from halfway between two floats, so step off that point.
        exact = Fraction(digits)
        near = math.nextafter(value, math.inf if exact > value else 0)
        away = math.nextafter(value, 0 if exact > value else math.inf)
        halfway = floats.to_single(near) != floats.to_single(away) and math.frexp(value)[0] * 2**26
        value = near if exact != value and halfway and halfway.is_integer() else value
    return (float(floats.to_single(value)) if single else value), single  # type: ignore[arg-type]


def read_text(literal: str) -> str:
    """The contents of a character literal, string literal or text block."""
    literal = _UNICODE_ESCAPE.sub(lambda it: chr(int(it[1], 16)) if it[1] else it[0], literal)
    if literal.startswith('"""'):
        lines = literal[3:-3].split("\n")[1:]
        counted = [line for line in lines[:-1] if line.strip(" \t\f")] + lines[-1:]
        margin = min((len(line) - len(line.lstrip(" \t\f")) for line in counted), default=0)
        body = "\n".join(line[margin:].rstrip(" \t\f") for line in lines)
    else:
        body = literal[1:-1]
    return to_units(_ESCAPE.sub(_unescape, body))


def _unescape(found: re.Match[str]) -> str:
    return chr(int(found[1], 8)) if found[1][0] in "01234567" else _ESCAPES.get(found[1], found[1])


def write_text(text: str, quote: str = '"') -> str:
    """Only what could not be seen, or told from something else, is escaped."""
    written, follows_visible = [], False
    for char in to_code_points(text):
        kind = unicodedata.category(char)[0]
        # An accent needs something to stand on, and a wide space something to stand between.
        is_spacing = char == "\u3000" and not text.isspace()
        follows_visible = kind in "LNPS" or (kind == "M" and follows_visible)
        if char in _WRITTEN or char == quote:
            written.append(_WRITTEN.get(char, "\\" + char))
        elif follows_visible or char == " " or is_spacing:
            written.append(char)
        else:
            written += (f"\\u{ord(unit):04x}" for unit in to_units(char))
    return quote + "".join(written) + quote


def readable_as(encoding: str | None, source: str) -> str:
    """Java source that will be saved as UTF-8, for a build that reads it in this encoding."""
    if (encoding or "utf-8").startswith("utf-8"):
        return source
    return re.sub(r"[^\0-\x7f]", lambda it: f"\\u{ord(it[0]):04x}", to_units(source))


def write_float(value: float, single: bool) -> str:
    owner = "Float" if single else "Double"
    if value != value:
        return f"{owner}.NaN"
    if math.isinf(value):
        return f"{owner}.{'POSITIVE' if value > 0 else 'NEGATIVE'}_INFINITY"
    if abs(value) == (3.4028234663852886e38 if single else 1.7976931348623157e308):
        return f"{'-' if value < 0 else ''}{owner}.MAX_VALUE"
    if not single:
        return repr(value).replace("e+", "e")
    shortened = (repr(float(f"{abs(value):.{digits}g}")) for digits in range(1, 10))
    text = next(each for each in shortened if read_float(each + "f")[0] == abs(value))
    return ("-" if math.copysign(1, value) < 0 else "") + text.replace("e+", "e") + "f"


def to_units(text: str) -> str:
    """With each character past U+FFFF as a surrogate pair."""
    if text.isascii() or max(text) <= "\uffff":
        return text
    return "".join(map(chr, memoryview(text.encode("utf-16", "surrogatepass")).cast("H")[1:]))


def to_code_points(units: str) -> str:
    if units.isascii():
        return units
    return units.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "surrogatepass")
