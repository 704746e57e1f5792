"""Dates and times without a zone, in the ISO calendar. Each is a `Held` of integer terms."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from covanalyze.languages.java.library import protocols
from covanalyze.languages.java.library.catalog import jdk
from covanalyze.languages.java.library.data import RECIPES
from covanalyze.languages.java.library.kinds import (
    INT,
    Held,
    expect,
    non_null,
    plain_int,
)
from covanalyze.languages.java.library.objects import ordinal
from covanalyze.languages.java.library.registry import constant_field, model
from covanalyze.symbolic import nodes, terms
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.merge import select
from covanalyze.symbolic.nodes import BoolTerm, IntTerm
from covanalyze.symbolic.terms import add, floor_div, floor_mod, ite, mul, sub
from covanalyze.symbolic.values import Int, Ref, Unmodelled, Value

INVALID = "DateTimeException"
FAILS = (INVALID, "ArithmeticException")
SECOND = 10**9
DAY = 86_400 * SECOND
DAY_MILLIS = 86_400_000
NANOS = {
    "Nanos": 1,
    "Micros": 10**3,
    "Millis": 10**6,
    "Seconds": SECOND,
    "Minutes": 60 * SECOND,
    "Hours": 3600 * SECOND,
    "Days": DAY,
}
_LAST_YEAR = 999_999_999
_DAYS_BEFORE_1970, _DAYS_IN_400_YEARS = 719_468, 146_097
_DATED, _TIMED = "LocalDate LocalDateTime", "LocalTime LocalDateTime"
_MONTHLY = f"{_DATED} YearMonth"
_ALL = f"{_MONTHLY} LocalTime"
# Year, month, day and nanosecond of the day. What a class lacks stands at its first value.
Parts = tuple[IntTerm, IntTerm, IntTerm, IntTerm]


def parts(value: Value) -> Parts:
    found: Parts = expect(value, Held).payload
    if value.type.name not in _ALL.split():
        raise Unmodelled(f"this use of {value.type.name}")
    return found


def make(name: str, year: IntTerm, month: IntTerm, day: IntTerm, time: IntTerm) -> Value:
    date = (1970, 1, 1) if name == "LocalTime" else (year, month, 1 if name == "YearMonth" else day)
    return Held(jdk(name).type, (*date, time if "Time" in name else 0))


def within(m: Machine, low: int, value: IntTerm, high: int) -> IntTerm:
    m.raise_if(terms.not_(terms.between(low, value, high)), INVALID)
    return terms.clamp(value, low, high)


def is_leap(year: IntTerm) -> BoolTerm:
    by_4, by_100, by_400 = (terms.eq(floor_mod(year, n), 0) for n in (4, 100, 400))
    return terms.and_(by_4, terms.or_(terms.not_(by_100), by_400))


def month_length(leap: BoolTerm, month: IntTerm) -> IntTerm:
    return terms.lookup(
        month, (31, 31, ite(leap, 29, 28), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31), 31
    )


def epoch_day(year: IntTerm, month: IntTerm, day: IntTerm, time: IntTerm = 0) -> IntTerm:
    """Years are counted from March, which puts the leap day last."""
    if (days := _days_behind(year, month, day)) is not None:
        return days
    year = sub(year, ite(terms.le(month, 2), 1, 0))
    leaps = add(sub(floor_div(year, 4), floor_div(year, 100)), floor_div(year, 400))
    before = terms.lookup(month, (0, 306, 337, 0, 31, 61, 92, 122, 153, 184, 214, 245, 275))
    return terms.total([mul(year, 365), leaps, before, day, -719_469])


def civil(m: Machine, days: IntTerm) -> tuple[IntTerm, IntTerm, IntTerm]:
    year, month, day = _split(add(days, _DAYS_BEFORE_1970))
    return within(m, -_LAST_YEAR, year, _LAST_YEAR), month, day


def _days_behind(year: IntTerm, month: IntTerm, day: IntTerm) -> IntTerm | None:
    """The days that `civil` made this date of, if it did. A solver is slow to undo that."""
    for node in nodes.bottom_up([month]):
        if node.op == "floor_mod" and nodes.same(node.args[1], _DAYS_IN_400_YEARS):
            whole_year, *rest = _split(node.args[0])
            made = terms.clamp(whole_year, -_LAST_YEAR, _LAST_YEAR), *rest
            if all(map(nodes.same, made, (year, month, day))):
                return sub(node.args[0], _DAYS_BEFORE_1970)
    return None


def _split(days: IntTerm) -> tuple[IntTerm, IntTerm, IntTerm]:
    """The date that is so many days after 1 March of the year 0."""
    era, day = floor_div(days, _DAYS_IN_400_YEARS), floor_mod(days, _DAYS_IN_400_YEARS)
    year = floor_div(
        sub(add(sub(day, floor_div(day, 1460)), floor_div(day, 36_524)), floor_div(day, 146_096)),
        365,
    )
    day = terms.clamp(
        sub(day, sub(add(mul(year, 365), floor_div(year, 4)), floor_div(year, 100))), 0, 365
    )
    from_march = floor_div(add(mul(day, 5), 2), 153)
    year = terms.total([year, mul(era, 400), ite(terms.ge(from_march, 10), 1, 0)])
    day = add(sub(day, floor_div(add(mul(from_march, 153), 2), 5)), 1)
    return year, add(floor_mod(add(from_march, 2), 12), 1), terms.clamp(day, 1, 31)


def number_of(m: Machine, value: Value) -> IntTerm:
    """A month or a day of the week may come as its constant."""
    return add(ordinal(m, value), 1) if isinstance(value, Ref) else expect(value, Int).term


def _checked_date(
    m: Machine, year: IntTerm, month: IntTerm, day: IntTerm = 1
) -> tuple[IntTerm, IntTerm, IntTerm]:
    year, month, day = (
        within(m, -_LAST_YEAR, year, _LAST_YEAR),
        within(m, 1, month, 12),
        within(m, 1, day, 31),
    )
    m.raise_if(terms.gt(day, month_length(is_leap(year), month)), INVALID)
    return year, month, day


_CLOCK = {
    "Hour": (3600 * SECOND, 24),
    "Minute": (60 * SECOND, 60),
    "Second": (SECOND, 60),
    "Nano": (1, SECOND),
}


def _checked_time(m: Machine, *fields: IntTerm) -> IntTerm:
    return terms.total(
        mul(within(m, 0, field, count - 1), unit)
        for field, (unit, count) in zip(fields, _CLOCK.values(), strict=False)
    )


def _of(name: str, m: Machine, *values: Value) -> Value:
    if isinstance(values[0], Held):
        return make(name, *parts(values[0])[:3], parts(values[1])[3])
    fields = [1970, 1, 1] * (name == "LocalTime") + [number_of(m, value) for value in values]
    return make(name, *_checked_date(m, *fields[:3]), _checked_time(m, *fields[3:]))


def _recipe(m: Machine, this: Value) -> tuple[str, Sequence[Value]]:
    name, (*date, time) = this.type.name, parts(this)
    clock = (
        [plain_int(time) // unit % count for unit, count in _CLOCK.values()]
        if "Time" in name
        else []
    )
    while len(clock) > 2 and not clock[-1]:
        clock.pop()
    fields = [*date[: {"LocalTime": 0, "YearMonth": 2}.get(name, 3)], *clock]
    return f"{name}.of({','.join(['int'] * len(fields))})", [Int(field, INT) for field in fields]


for _name in _ALL.split():
    model(_name, "of", FAILS)(partial(_of, _name))
    model("LocalDateTime", f"to{_name}", ())(lambda m, this, name=_name: make(name, *parts(this)))
    RECIPES[_name] = _recipe
for _name, _time in {"MIN": 0, "MIDNIGHT": 0, "NOON": DAY // 2, "MAX": DAY - 1}.items():
    constant_field(f"LocalTime.{_name}", make("LocalTime", 0, 0, 0, _time))
for _name, _date in {
    "MIN": (-_LAST_YEAR, 1, 1),
    "MAX": (_LAST_YEAR, 12, 31),
    "EPOCH": (1970, 1, 1),
}.items():
    constant_field(f"LocalDate.{_name}", make("LocalDate", _date[0], _date[1], _date[2], 0))


def constant_at(m: Machine, name: str, index: IntTerm) -> Value:
    constants = [m.read_global(each) for each in jdk(name).members.values()]
    chosen = constants[-1]
    for at, constant in enumerate(constants[:-1]):
        chosen = select(terms.eq(index, at), constant, chosen)
    return chosen


def _getter(owners: str, names: str, get: Callable[[Machine, Parts], Any]) -> None:
    model(owners, names, ())(lambda m, this: get(m, parts(this)))


_getter(_MONTHLY, "getYear", lambda m, p: p[0])
_getter(_MONTHLY, "getMonthValue", lambda m, p: p[1])
_getter(_MONTHLY, "getMonth", lambda m, p: constant_at(m, "Month", sub(p[1], 1)))
_getter(_DATED, "getDayOfMonth", lambda m, p: p[2])
_getter(
    _DATED,
    "getDayOfYear",
    lambda m, p: terms.clamp(sub(epoch_day(*p), epoch_day(p[0], 1, 0)), 1, 366),
)
_getter(
    _DATED,
    "getDayOfWeek",
    lambda m, p: constant_at(m, "DayOfWeek", floor_mod(add(epoch_day(*p), 3), 7)),
)
_getter(_MONTHLY, "isLeapYear", lambda m, p: is_leap(p[0]))
_getter(_MONTHLY, "lengthOfMonth", lambda m, p: month_length(is_leap(p[0]), p[1]))
_getter(_MONTHLY, "lengthOfYear", lambda m, p: ite(is_leap(p[0]), 366, 365))
_getter("LocalDate", "toEpochDay", lambda m, p: epoch_day(*p))
_getter("LocalDate", "atStartOfDay()", lambda m, p: make("LocalDateTime", *p))
_getter(
    "YearMonth",
    "atEndOfMonth",
    lambda m, p: make("LocalDate", p[0], p[1], month_length(is_leap(p[0]), p[1]), 0),
)
_getter("LocalTime", "toSecondOfDay", lambda m, p: floor_div(p[3], SECOND))
_getter("LocalTime", "toNanoOfDay", lambda m, p: p[3])
model("Year", "isLeap(long)")(lambda m, year: is_leap(year.term))
model("LocalDate", "ofEpochDay", FAILS)(lambda m, days: make("LocalDate", *civil(m, days.term), 0))
model("LocalTime", "ofSecondOfDay", FAILS)(
    lambda m, seconds: make("LocalTime", 0, 0, 0, mul(within(m, 0, seconds.term, 86_399), SECOND))
)
model("YearMonth", "atDay", FAILS)(
    lambda m, this, day: make("LocalDate", *_checked_date(m, *parts(this)[:2], day.term), 0)
)
model("LocalTime", "atDate", ())(lambda m, this, date: _of("LocalDateTime", m, date, this))


@model(_DATED, "withDayOfYear", FAILS)
def _with_day_of_year(m: Machine, this: Value, day: Int) -> Value:
    year, _, _, time = parts(this)
    number = within(m, 1, day.term, 366)
    m.raise_if(terms.gt(number, ite(is_leap(year), 366, 365)), INVALID)
    return make(this.type.name, *civil(m, epoch_day(year, 1, number)), time)


model("LocalDate", "ofYearDay", FAILS)(
    lambda m, year, day: _with_day_of_year(
        m, make("LocalDate", *_checked_date(m, year.term, 1), 0), day
    )
)


@model("LocalDate", "atTime", FAILS)
def _at_time(m: Machine, this: Value, *clock: Value) -> Value:
    time = (
        _checked_time(m, *[number_of(m, each) for each in clock])
        if clock[1:]
        else parts(clock[0])[3]
    )
    return make("LocalDateTime", *parts(this)[:3], time)


def _with_date(index: int, m: Machine, this: Value, value: Int) -> Value:
    """A day that the new month lacks becomes its last."""
    fields = list(parts(this))
    fields[index] = value.term
    if index < 2:
        year, month, _ = _checked_date(m, *fields[:2])
        fields[2] = terms.minimum(fields[2], month_length(is_leap(year), month))
    return make(this.type.name, *_checked_date(m, *fields[:3]), fields[3])


def _with_time(unit: int, count: int, m: Machine, this: Value, value: Int) -> Value:
    *date, time = parts(this)
    change = sub(within(m, 0, value.term, count - 1), floor_mod(floor_div(time, unit), count))
    return make(
        this.type.name,
        date[0],
        date[1],
        date[2],
        terms.clamp(add(time, mul(change, unit)), 0, DAY - 1),
    )


for _index, _name in enumerate(("Year", "Month", "DayOfMonth")):
    model(_MONTHLY, f"with{_name}", FAILS)(partial(_with_date, _index))
for _name, (_unit, _count) in _CLOCK.items():
    model(_TIMED, f"get{_name}", ())(
        lambda m, this, unit=_unit, count=_count: floor_mod(floor_div(parts(this)[3], unit), count)
    )
    model(_TIMED, f"with{_name}", FAILS)(partial(_with_time, _unit, _count))


def moved(m: Machine, this: Value, unit: str, amount: IntTerm) -> Value:
    """A step so long that the JDK's own arithmetic overflows is not modelled."""
    year, month, day, time = parts(this)
    name = this.type.name
    m.require(
        terms.between(-(1 << 58), amount, 1 << 58) if name != "LocalTime" else True,
        "a very long time",
    )
    if unit in ("Months", "Years"):
        months = terms.total([mul(year, 12), month, -1, mul(amount, 12 if unit == "Years" else 1)])
        year, month, _ = _checked_date(m, floor_div(months, 12), add(floor_mod(months, 12), 1))
        return make(name, year, month, terms.minimum(day, month_length(is_leap(year), month)), time)
    if unit in ("Days", "Weeks"):
        days = mul(amount, 7 if unit == "Weeks" else 1)
    else:
        time = add(time, mul(amount, NANOS[unit]))
        days, time = floor_div(time, DAY), floor_mod(time, DAY)
    if name != "LocalTime":
        year, month, day = civil(m, add(epoch_day(year, month, day), days))
    return make(name, year, month, day, time)


for _name in ("Years", "Months", "Weeks", "Days", "Hours", "Minutes", "Seconds", "Nanos"):
    model(_ALL, f"plus{_name}", FAILS)(
        lambda m, this, amount, unit=_name: moved(m, this, unit, amount.term)
    )
    model(_ALL, f"minus{_name}", FAILS)(
        lambda m, this, amount, unit=_name: moved(m, this, unit, terms.neg(amount.term))
    )


def _order(m: Machine, this: Value, other: Value) -> IntTerm:
    """The first difference among the fields; of a time of day, only its sign is specified."""
    ours, theirs = parts(this), parts(other)
    if this.type.name != other.type.name:
        raise Unmodelled("a comparison between classes")
    result = ite(terms.lt(ours[3], theirs[3]), -1, ite(terms.gt(ours[3], theirs[3]), 1, 0))
    for a, b in reversed(list(zip(ours[:3], theirs[:3], strict=True))):
        result = ite(terms.eq(a, b), result, sub(a, b))
    return result


model(_ALL, "isBefore", ())(lambda m, a, b: terms.lt(_order(m, a, b), 0))
model(_ALL, "isAfter", ())(lambda m, a, b: terms.gt(_order(m, a, b), 0))
model(_ALL, "isEqual", ())(lambda m, a, b: terms.eq(_order(m, a, b), 0))
model(_ALL, "equals", ())(protocols.equal_payloads)
model(_ALL, "compareTo", ("NullPointerException", "ClassCastException"))(
    lambda m, this, other: m.split(other, lambda one: Int(_order(m, this, non_null(m, one)), INT))
)


def months_between(a: Parts, b: Parts) -> IntTerm:
    """Whole months, for dates."""
    packed = [add(mul(add(mul(each[0], 12), each[1]), 32), each[2]) for each in (a, b)]
    return terms.trunc_div(sub(packed[1], packed[0]), 32)


def iso_text(m: Machine, this: Value) -> str:
    year, month, day, time = map(plain_int, parts(this))
    hour, minute, second, nano = (time // unit % count for unit, count in _CLOCK.values())
    fraction = re.sub("(000)+$", "", f".{nano:09d}") if nano else ""
    clock = f"{hour:02d}:{minute:02d}" + (f":{second:02d}{fraction}" if second or nano else "")
    monthly = f"{'-' * (year < 0)}{abs(year):04d}-{month:02d}"
    date = f"{'+' * (year > 9999)}{monthly}-{day:02d}"
    return {"LocalDate": date, "LocalTime": clock, "YearMonth": monthly}.get(
        this.type.name, f"{date}T{clock}"
    )


model(_ALL, "toString", ())(iso_text)


def _year(m: Machine, year: IntTerm) -> Value:
    return Held(jdk("Year").type, (within(m, -_LAST_YEAR, year, _LAST_YEAR),))


def _year_of(this: Value) -> IntTerm:
    year: IntTerm = expect(this, Held).payload[0]
    return year


RECIPES["Year"] = lambda m, this: ("Year.of(int)", [Int(_year_of(this), INT)])
model("Year", "of", FAILS)(lambda m, year: _year(m, year.term))
model("Year", "getValue", ())(lambda m, this: _year_of(this))
model("Year", "isLeap()", ())(lambda m, this: is_leap(_year_of(this)))
model("Year", "length", ())(lambda m, this: ite(is_leap(_year_of(this)), 366, 365))
model("Year", "plusYears", FAILS)(lambda m, this, n: _year(m, add(_year_of(this), n.term)))
model("Year", "minusYears", FAILS)(lambda m, this, n: _year(m, sub(_year_of(this), n.term)))
model("Year", "isBefore", ())(lambda m, a, b: terms.lt(_year_of(a), _year_of(b)))
model("Year", "isAfter", ())(lambda m, a, b: terms.gt(_year_of(a), _year_of(b)))
model("Year", "equals", ())(protocols.equal_payloads)
model("Year", "toString", ())(lambda m, this: str(plain_int(_year_of(this))))
model("Year", "atMonth", FAILS)(
    lambda m, this, month: _of("YearMonth", m, Int(_year_of(this), INT), month)
)
model("Year", "atDay", FAILS)(
    lambda m, this, day: _with_day_of_year(m, make("LocalDate", _year_of(this), 1, 1, 0), day)
)
for _name, _count in (("Month", 12), ("DayOfWeek", 7)):
    model(_name, "getValue")(number_of)
    model(_name, "of")(
        lambda m, value, name=_name, count=_count: constant_at(
            m, name, sub(within(m, 1, value.term, count), 1)
        )
    )
    for _verb, _sign in (("plus", 1), ("minus", -1)):
        model(_name, _verb)(
            lambda m, this, amount, count=_count, sign=_sign: constant_at(
                m, this.type.name, floor_mod(add(ordinal(m, this), mul(amount.term, sign)), count)
            )
        )
model("Month", "length")(lambda m, this, leap: month_length(leap.term, number_of(m, this)))
model("Month", "minLength")(lambda m, this: month_length(False, number_of(m, this)))
model("Month", "maxLength")(lambda m, this: month_length(True, number_of(m, this)))
