"""A workbook's dates and times as a spreadsheet shows them, in English or Japanese."""

import datetime
from collections.abc import Callable

DATE_TOKEN = r"AM/PM|A/P|\[(?:h+|m+|s+)\]|y+|m+|d+|h+|s+|e+|g+|a{3,4}|\.0+"
# What the first two show depends on the computer's language, and the last is what programs write
# when they are given no format. Dates in these are read as ISO 8601 writes them.
LOCAL_FORMATS = ("mm-dd-yy", "m/d/yy h:mm", "yyyy-mm-dd h:mm:ss")
# Built-in formats that a workbook names only by number, as Japanese Excel shows them.
EAST_ASIAN_FORMATS = {
    **dict.fromkeys((27, 36, 50, 57), "ge.m.d"),
    **dict.fromkeys((28, 29, 51, 54, 58), "ggge年m月d日"),
    **dict.fromkeys((34, 52, 55), "yyyy年m月"),
    **dict.fromkeys((35, 53, 56), "m月d日"),
    **{30: "m/d/yy", 31: "yyyy年m月d日", 32: "h時mm分", 33: "h時mm分ss秒"},
}

_MONTHS = "January February March April May June July August September October November December"
_DAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"
_ERAS = [
    (datetime.datetime(2019, 5, 1), "R", "令和"),
    (datetime.datetime(1989, 1, 8), "H", "平成"),
    (datetime.datetime(1926, 12, 25), "S", "昭和"),
    (datetime.datetime(1912, 7, 30), "T", "大正"),
    (datetime.datetime(1868, 1, 1), "M", "明治"),
]
_DAY_ZERO = datetime.datetime(1899, 12, 30)
_SECONDS = {"h": 3600, "m": 60, "s": 1}

_Value = datetime.date | datetime.time | datetime.timedelta


def shown_date(value: _Value, tokens: list[str], literal: Callable[[str], str]) -> str:
    """`literal` gives the text of a token that stands for no part of the date."""
    moment = _moment(value)
    lowered = [token.lower() for token in tokens]
    if "[$-f800]" in lowered or "[$-x-sysdate]" in lowered:  # the computer's own long date
        return ""
    parts = _parts(moment, twelve_hours="am/pm" in lowered or "a/p" in lowered)
    units = [(at, token.strip("[")[:1]) for at, token in enumerate(lowered) if token in parts]
    texts = [parts.get(token.lower()) or literal(token) for token in tokens]
    for turn, (at, _) in enumerate(units):
        # `m` is the month, except after hours or before seconds.
        before = units[turn - 1][1] if turn else ""
        after = units[turn + 1][1] if turn + 1 < len(units) else ""
        if lowered[at] in ("m", "mm") and (before == "h" or after == "s"):
            texts[at] = str(moment.minute).zfill(len(lowered[at]))
    if any("gannen" in token for token in lowered) and parts["e"] == "1":
        texts = ["元" if token == "e" else text for token, text in zip(lowered, texts, strict=True)]
    return "".join(texts)


def _moment(value: _Value) -> datetime.datetime:
    match value:
        case datetime.datetime():
            return value
        case datetime.date():
            return datetime.datetime.combine(value, datetime.time())
        case datetime.time():
            return datetime.datetime.combine(_DAY_ZERO, value)
    return _DAY_ZERO + value


def _parts(moment: datetime.datetime, twelve_hours: bool) -> dict[str, str]:
    """The text for each token."""
    start, letter, era = next((each for each in _ERAS if moment >= each[0]), _ERAS[-1])
    month, day = _MONTHS.split()[moment.month - 1], _DAYS.split()[moment.weekday()]
    weekday, elapsed = "月火水木金土日"[moment.weekday()], (moment - _DAY_ZERO).total_seconds()
    numbers = {
        "m": moment.month,
        "d": moment.day,
        "h": (moment.hour % 12 or 12) if twelve_hours else moment.hour,
        "s": moment.second,
        "e": moment.year - start.year + 1,
    }
    parts = {
        **dict.fromkeys(("y", "yy"), f"{moment.year % 100:02}"),
        **dict.fromkeys(("yyy", "yyyy"), str(moment.year)),
        **{"mmm": month[:3], "mmmm": month, "mmmmm": month[0], "ddd": day[:3], "dddd": day},
        **{"aaa": weekday, "aaaa": f"{weekday}曜日", "g": letter, "gg": era[0], "ggg": era},
        **{"am/pm": "AM" if moment.hour < 12 else "PM", "a/p": "AP"[moment.hour >= 12]},
        **{"." + "0" * count: f".{moment.microsecond:06}"[: count + 1] for count in (1, 2, 3)},
    }
    for width in (1, 2):
        parts |= {unit * width: str(number).zfill(width) for unit, number in numbers.items()}
        parts |= {
            f"[{unit * width}]": str(int(elapsed // seconds)).zfill(width)
            for unit, seconds in _SECONDS.items()
        }
    return parts
