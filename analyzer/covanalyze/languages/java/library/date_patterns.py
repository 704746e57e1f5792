"""The patterns of `DateTimeFormatter`: how each field is written and read, on plain numbers."""

import re
from calendar import monthrange
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from covanalyze.symbolic.values import Unmodelled


class Token(NamedTuple):
    """A pattern letter and how often it is repeated. With a `width` of 0, `letter` is a literal.

    The ISO formats have letters of their own: `:` for the seconds with their fraction, `?` for an
    offset that may be left out, and `[` for a zone's id in brackets, which may be too.
    """

    letter: str
    width: int = 0


# The field behind each letter that stands for a number.
_NUMBERS = {
    **dict.fromkeys("yu", "year"),
    **dict.fromkeys("Hh", "hour"),
    **{"M": "month", "d": "day", "m": "minute", "s": "second", "S": "nano"},
}
# The most repetitions that are modelled, if not two. More than two of `M` make a name.
_LONGEST = {"y": 4, "u": 4, "M": 4, "S": 9, "E": 4, "a": 1, "X": 3, "x": 3, "Z": 3}
# What must be there for a token to be written.
NEEDS = {**_NUMBERS, "E": "day", "a": "hour", ":": "second", **dict.fromkeys("XxZ", "offset")}
_LIMITS = {"month": (1, 12), "day": (1, 31), "hour": (0, 23), "minute": (0, 59), "second": (0, 59)}


@cache
def tokens(pattern: str) -> tuple[Token, ...]:
    found = []
    for piece in re.finditer(r"'((?:[^']|'')*)'(?!')|([A-Za-z])\2*|.", pattern, re.DOTALL):
        whole, quoted, letter = piece[0], piece[1], piece[2]
        if letter in NEEDS and len(whole) <= _LONGEST.get(letter, 2):
            found.append(Token(letter, len(whole)))
        elif letter or whole in "[]{}#'":
            raise Unmodelled("this date pattern")
        else:
            found.append(Token(whole if quoted is None else quoted.replace("''", "'") or "'"))
    return tuple(found)


def is_name(token: Token) -> bool:
    """Whether it is written in the words of a locale."""
    return token.width > 0 and (token.letter in "Ea" or (token.letter == "M" and token.width > 2))


def _offset_text(token: Token, seconds: int) -> str:
    if seconds % 60:
        raise Unmodelled("an offset with seconds")
    if token.letter in "X?" and not seconds:
        return "Z"
    hours, minutes = divmod(abs(seconds) // 60, 60)
    style = 2 if token.letter == "Z" else token.width
    rest = "" if style == 1 and not minutes else f"{':' * (style == 3)}{minutes:02d}"
    return f"{'-' if seconds < 0 else '+'}{hours:02d}{rest}"


def write(token: Token, fields: Mapping[str, int], region: str) -> str:
    """The year must be from 1 to 9999."""
    letter, count = token
    if not count:
        return letter
    if letter == "[":
        return region
    if letter in "XxZ?":
        return _offset_text(token, fields["offset"]) if "offset" in fields else ""
    if letter == ":":
        return f":{fields['second']:02d}" + f".{fields['nano']:09d}".rstrip("0").rstrip(".")
    value = fields[_NUMBERS[letter]]
    if letter == "S":
        return f"{value:09d}"[:count]
    value = value % 100 if letter in "yu" and count == 2 else value
    return f"{(value - 1) % 12 + 1 if letter == 'h' else value:0{count}d}"


def _expressions(token: Token) -> tuple[str, str]:
    """What the JDK is sure to read as this token, and all that it might."""
    letter, count = token
    if not count:
        return re.escape(letter), re.escape(letter)
    if letter == ":":
        return r"(?::(?P<second>\d\d)(?:\.(?P<nano>\d{1,9}))?)?", r"[\d:.]*"
    if letter == "[":
        return r"(?:\[(?P<region>UTC|Asia/Tokyo)\])?", r"(?:\[.*)?"
    if letter in "XxZ?":
        colon, zero = ":" * (count == 3 and letter != "Z"), "Z|" * (letter in "X?")
        optional = "?" * (letter == "?")
        sure = rf"(?P<offset>{zero}[+-](?:0\d|1[0-7]){colon}[0-5]\d)"
        return sure + optional, r"(?:Z|[+-][\d:]*)" + optional
    if is_name(token) or letter == "h":
        raise Unmodelled("reading this date pattern")
    if count == 2 or letter == "S":
        return rf"(?P<{_NUMBERS[letter]}>\d{{{count}}})", rf"\d{{{count}}}"
    digits = "4" if letter in "yu" else "1,2"
    # A year of more digits than its pattern needs a sign.
    possible = r"(?:\d{4}|[+-]\d+)" if count == 4 else r"[+-]?\d+"
    return rf"(?P<{_NUMBERS[letter]}>\d{{{digits}}})", possible


@cache
def _readers(pattern: tuple[Token, ...]) -> tuple[re.Pattern[str], re.Pattern[str]]:
    """A number of no fixed width takes all the digits that later ones of fixed width leave."""
    fields = [NEEDS.get(each.letter) for each in pattern if each.width and each.letter != "["]
    if not pattern or len(set(fields)) < len(fields):
        raise Unmodelled("a field that is read twice")
    for pair in pairwise(pattern):
        numbers = [each for each in pair if each.width and each.letter in _NUMBERS]
        digit = any(not each.width and re.search(r"\d", each.letter) for each in pair)
        fixed = pair[0].width != 1 and (pair[1].width == 2 or pair[1].letter == "S")
        if (numbers and digit) or (len(numbers) == 2 and not fixed):
            raise Unmodelled("numbers that run together")
    sure, possible = ("".join(each) for each in zip(*map(_expressions, pattern), strict=True))
    flags = re.ASCII | re.DOTALL
    return re.compile(sure, flags), re.compile(possible, flags | re.IGNORECASE)


def read(pattern: tuple[Token, ...], text: str, strict: bool) -> tuple[dict[str, int], str] | None:
    """The fields in the text, and the zone's id if it has one. None if the JDK refuses it."""
    sure, possible = _readers(pattern)
    found = sure.fullmatch(text)
    if found is None:
        if possible.fullmatch(text):
            raise Unmodelled("this date")
        return None
    written = {name: value for name, value in found.groupdict().items() if value}
    region = written.pop("region", "")
    fields = {name: _number(name, value) for name, value in written.items()}
    if any(each in (("y", 2), ("u", 2)) for each in pattern):
        fields["year"] += 2000
    by_era = any(each.letter == "y" and each.width for each in pattern)
    rare = {("hour", 24), ("second", 60), ("year", 0)}
    if not rare.isdisjoint(fields.items()) or (by_era and strict):
        raise Unmodelled("a date that some formats allow")
    return (fields, region) if _resolve(fields, strict) else None


def _number(name: str, written: str) -> int:
    if name == "offset":
        seconds = 0 if written == "Z" else int(written[1:3]) * 3600 + int(written[-2:]) * 60
        return -seconds if written[0] == "-" else seconds
    return int(written.ljust(9, "0") if name == "nano" else written)


def _resolve(fields: dict[str, int], strict: bool) -> bool:
    """Unless `strict`, a day that the month lacks becomes its last."""
    date, time = ("year", "month", "day"), ("hour", "minute", "second", "nano")
    for group, least in ((date, 3), (time, 2)):
        present = tuple(name for name in group if name in fields)
        alone = present == date[:2] and "hour" not in fields
        if present != group[: len(present)] or (0 < len(present) < least and not alone):
            raise Unmodelled("a part of a date")
    if any(not low <= fields.get(name, low) <= high for name, (low, high) in _LIMITS.items()):
        return False
    if "day" in fields:
        last = monthrange(fields["year"], fields["month"])[1]
        if strict and fields["day"] > last:
            return False
        fields["day"] = min(fields["day"], last)
    return True


def samples(pattern: Sequence[Token]) -> list[str]:
    """Texts for the search to try. The digits of each field stand out in the first."""
    time = {"hour": 13, "minute": 45, "second": 56, "nano": 0, "offset": 0}
    written = [token for token in pattern if token.letter != "?" or not token.width]
    days = ((10, 17), (1, 1), (12, 31), (6, 29), (6, 30))
    dated = ({**time, "year": 2024, "month": month, "day": day} for month, day in days)
    return ["".join(write(token, fields, "") for token in written) for fields in dated]
