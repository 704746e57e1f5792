"""A workbook's numbers as a spreadsheet shows them: 7 under `000` is `007`, 0.08 under `0%` `8%`.

A format code has up to four sections, parted by `;`: for positive numbers, negative ones, zero
and text. A section may bring its own condition, as in `[<100]0;0.0`.
"""

import datetime
import operator
import re
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from functools import lru_cache

from covanalyze.tables.date_formats import DATE_TOKEN, LOCAL_FORMATS, shown_date

_LITERAL = r'"[^"]*"|\\.|[_*].|\[[^\]]*\]'
_NUMBER_TOKEN = re.compile(rf"{_LITERAL}|General|G/標準|E[+-]|.", re.I | re.S)
_SECTION = re.compile(rf"((?:{_LITERAL}|[^;])*+);", re.S)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)\s*(-?\d+\.?\d*)\]")
_COMPARISONS = {
    **{"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge},
    **{"=": operator.eq, "<>": operator.ne},
}
_DIGITS = ("0", "#", "?")
# Half rounds away from zero, and the largest float has 309 digits.
_ARITHMETIC = Context(prec=1_000, rounding=ROUND_HALF_UP)


def plain(value: object) -> str:
    """The value with no format: all of a number's digits, and a date as ISO 8601 writes it."""
    match value:
        case None:
            return ""
        case bool():
            return str(value).upper()
        case float():
            return f"{value:.15g}"
        case datetime.datetime() if value.time() == datetime.time():
            return value.date().isoformat()
    return str(value)


def shown(value: object, code: str) -> tuple[str, bool]:
    """The text without its padding, and whether the format hides some of a number's digits."""
    if code == "General" or code in LOCAL_FORMATS or isinstance(value, bool):
        return plain(value), False
    if isinstance(value, datetime.date | datetime.time | datetime.timedelta):
        tokens = re.findall(rf"{DATE_TOKEN}|{_LITERAL}|.", _sections(code)[0], re.I | re.S)
        return shown_date(value, tokens, _literal).strip() or plain(value), False
    if not isinstance(value, int | float) or not (number := Decimal(plain(value))).is_finite():
        return plain(value), False
    section, signed = _section_for(number, _sections(code))
    text, read = _shown_number(abs(number), _NUMBER_TOKEN.findall(section))
    if not any(map(str.isalnum, text)):  # `;;;` hides a number, and accountants write 0 as a dash
        return plain(value), False
    return "-" * (signed and number < 0 and read != 0) + text.strip(), read != abs(number)


@lru_cache(maxsize=256)
def _sections(code: str) -> list[str]:
    return _SECTION.findall(f"{code};") or [code]


def _section_for(number: Decimal, sections: list[str]) -> tuple[str, bool]:
    """The section, and whether a minus sign goes before it."""
    sections = [each for each in sections[:3] if "@" not in _NUMBER_TOKEN.findall(each)]
    if any(map(_CONDITION.search, sections)):
        for section in sections:
            found = _CONDITION.search(section)
            if not found or _COMPARISONS[found[1]](number, Decimal(found[2])):
                return section, not (found and found[1][0] == "<" and Decimal(found[2]) <= 0)
        return "General", True
    if number < 0 and len(sections) > 1:
        return sections[1], False
    return (sections or ["General"])[2 if number == 0 and len(sections) > 2 else 0], True


def _literal(token: str) -> str:
    """What a token shows that stands for no part of the value. Colours and padding show nothing."""
    if token.startswith("[$"):  # a currency and its locale, as in `[$€-407]`
        return token[2:-1].partition("-")[0]
    if len(token) == 1:
        return token
    return {'"': token[1:-1], "\\": token[1:]}.get(token[0], "")


def _shown_number(number: Decimal, tokens: list[str]) -> tuple[str, Decimal]:
    """The text for a number that is not negative, and the number that this text stands for."""
    if not set(tokens) & set(_DIGITS):
        general = ("general", "g/標準")
        texts = (plain(float(number)) if t.lower() in general else _literal(t) for t in tokens)
        return "".join(texts), number
    if "/" in tokens[1:-1] and tokens[tokens.index("/") - 1] in _DIGITS:
        return _fraction(number, tokens)
    mark = next((at for at, token in enumerate(tokens) if token.upper() in ("E+", "E-")), None)
    if mark is None:
        return _fixed(number, tokens)
    mantissa = tokens[:mark]
    step = sum(token in _DIGITS for token in _at_the_point(mantissa)[0]) or 1
    power = number.adjusted() // step * step if number else 0
    if _fixed(number.scaleb(-power), mantissa)[1] >= 10**step:  # 9.99 was rounded up to 10.0
        power += step
    text, read = _fixed(number.scaleb(-power), mantissa)
    sign = "-" if power < 0 else "+" * tokens[mark].endswith("+")
    exponent = _whole_part(str(abs(power)), tokens[mark + 1 :], grouped=False)
    return f"{text}{tokens[mark][0]}{sign}{exponent}", read.scaleb(power)


def _at_the_point(tokens: list[str]) -> tuple[list[str], list[str]]:
    point = tokens.index(".") if "." in tokens else len(tokens)
    return tokens[:point], tokens[point:]


def _fixed(number: Decimal, tokens: list[str]) -> tuple[str, Decimal]:
    places = [at for at, token in enumerate(tokens) if token in _DIGITS] or [0]
    # A comma between digits parts thousands. Each one after the last digit divides by 1,000.
    grouped = "," in tokens[places[0] : places[-1]]
    after = "".join(token[0] for token in tokens[places[-1] + 1 :])
    thousands = len(after) - len(after.lstrip(","))
    scale = 2 * tokens.count("%") - 3 * thousands
    end = places[-1] + thousands
    kept = [token for at, token in enumerate(tokens) if token != "," or not places[0] < at <= end]
    whole, decimals = _at_the_point(kept)
    count = sum(token in _DIGITS for token in decimals)
    rounded = _ARITHMETIC.quantize(number.scaleb(scale), Decimal(1).scaleb(-count))
    before, _, behind = f"{rounded:f}".partition(".")
    digits = iter(behind.rstrip("0"))
    text = _whole_part(before.lstrip("0"), whole, grouped) + "".join(
        next(digits, "0" * (token == "0")) if token in _DIGITS else _literal(token)
        for token in decimals
    )
    return text, rounded.scaleb(-scale)


def _whole_part(digits: str, tokens: list[str], grouped: bool) -> str:
    """Digits fill their places from the right, and the first place takes all that are left."""
    if not set(tokens) & set(_DIGITS):
        return "".join(map(_literal, tokens)) + digits
    first = next(at for at, token in enumerate(tokens) if token in _DIGITS)
    backwards, left, written = [], list(digits), 0
    for at, token in reversed(list(enumerate(tokens))):
        if token not in _DIGITS:
            backwards.append(_literal(token))
            continue
        taken, left = (left, []) if at == first else (left[-1:], left[:-1])
        for digit in reversed(taken or ["0"] * (token == "0")):
            backwards.append(digit + "," * (grouped and written > 0 and written % 3 == 0))
            written += 1
    return "".join(reversed(backwards))


def _fraction(number: Decimal, tokens: list[str]) -> tuple[str, Decimal]:
    """`# ?/?` shows 1.5 as `1 1/2`, and `?/8` as `12/8`."""
    shape = "".join(token if len(token) == 1 else " " for token in tokens)
    found = re.search(r"([0#?][0#?,]* +)?[0#?]+/([1-9]\d*|[0#?]+)", shape)
    if not found:
        return plain(float(number)), number
    if found[2][0] in _DIGITS:
        nearest = Fraction(number).limit_denominator(10 ** len(found[2]) - 1)
        top, bottom = nearest.numerator, nearest.denominator
    else:
        bottom = int(found[2])
        top = int(_ARITHMETIC.to_integral_value(number * bottom))
    whole, rest = divmod(top, bottom) if found[1] else (0, top)
    text = f"{whole or ''} {f'{rest}/{bottom}' if rest else ''}".strip() or "0"
    before, after = tokens[: found.start()], tokens[found.end() :]
    text = "".join([*map(_literal, before), text, *map(_literal, after)])
    return text, Decimal(plain(top / bottom))
