"""A `GregorianCalendar` in UTC, as `GregorianCalendar.from` gives it, and `SimpleDateFormat`.

A calendar keeps its fields as they were set, and brings them into range only when it is read.
A date format depends on the default zone and locale, so only its not failing is known.
"""

import re
from collections.abc import Sequence

from covanalyze.languages.java.library import dates, zones
from covanalyze.languages.java.library.catalog import jdk
from covanalyze.languages.java.library.dates import DAY_MILLIS, epoch_day
from covanalyze.languages.java.library.dispatch import class_of, send, state_of
from covanalyze.languages.java.library.formatting import unknown_text
from covanalyze.languages.java.library.kinds import (
    INT,
    LONG,
    expect,
    number,
    plain_int,
    plain_text,
    wrapped,
)
from covanalyze.languages.java.library.registry import model
from covanalyze.symbolic import terms
from covanalyze.symbolic.cells import Fields
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import BoolTerm, IntTerm
from covanalyze.symbolic.terms import add, floor_div, floor_mod, mul, sub
from covanalyze.symbolic.values import Int, Ref, Str, Unmodelled, Value

# The fields by their constants in `Calendar`. Months count from 0.
_YEAR, _MONTH, _DAY, _DAY_OF_YEAR, _DAY_OF_WEEK = 1, 2, 5, 6, 7
# Those of the time of day, each with its milliseconds and the number of its values.
_CLOCK = {11: (3_600_000, 24), 12: (60_000, 60), 13: (1000, 60), 14: (1, 1000)}
_KEPT = (_YEAR, _MONTH, _DAY, *_CLOCK)
# What `add` adds for each field that is of fixed length. 10 is `HOUR`, and 3 and 4 are weeks.
_STEPS = {
    **{field: size for field, (size, _) in _CLOCK.items()},
    **dict.fromkeys((_DAY, _DAY_OF_YEAR, _DAY_OF_WEEK), DAY_MILLIS),
    **dict.fromkeys((3, 4), 7 * DAY_MILLIS),
    10: 3_600_000,
}


def _field(m: Machine, this: Value, field: int) -> IntTerm:
    return number(state_of(m, this, f"$field{field}"))


def _store(m: Machine, this: Value, millis: IntTerm) -> IntTerm:
    _field(m, this, _YEAR)
    days = floor_div(millis, DAY_MILLIS)
    m.require(terms.between(epoch_day(1, 1, 1), days, epoch_day(9999, 12, 31)), "a distant year")
    year, month, day = dates.civil(m, days)
    clock = [floor_mod(floor_div(millis, size), count) for size, count in _CLOCK.values()]
    m.write(expect(this, Ref), _cell([year, sub(month, 1), day, *clock]))
    return millis


def _cell(values: Sequence[IntTerm]) -> Fields:
    return Fields({f"$field{at}": Int(it, INT) for at, it in zip(_KEPT, values, strict=True)})


@model("Calendar", "getTimeInMillis")
def _millis(m: Machine, this: Value) -> IntTerm:
    year, month, day, *clock = (_field(m, this, field) for field in _KEPT)
    days = epoch_day(add(year, floor_div(month, 12)), add(floor_mod(month, 12), 1), day)
    time = (mul(value, size) for value, (size, _) in zip(clock, _CLOCK.values(), strict=True))
    return _store(m, this, terms.total([mul(days, DAY_MILLIS), *time]))


@model("GregorianCalendar", "from")
def _from(m: Machine, moment: Value) -> Value:
    m.require(terms.eq(zones.offset_of(moment), 0), "a calendar in another zone")
    made = m.allocate(jdk("GregorianCalendar").type, _cell([0] * len(_KEPT)))
    _store(m, made, number(send(m, "Instant.toEpochMilli()", zones.instant_of(m, moment))))
    return made


@model("Calendar", "get")
def _get(m: Machine, this: Value, field: Int) -> IntTerm:
    days, which = floor_div(_millis(m, this), DAY_MILLIS), plain_int(field)
    if which == _DAY_OF_WEEK:
        return add(floor_mod(add(days, 4), 7), 1)
    if which == _DAY_OF_YEAR:
        return sub(days, epoch_day(_field(m, this, _YEAR), 1, 0))
    return _field(m, this, which)


@model("Calendar", "set")
def _set(m: Machine, this: Value, *values: Int) -> None:
    """It takes a field and its value, or else the year, the month, the day and so on."""
    pairs = (
        [(plain_int(values[0]), values[1])]
        if len(values) == 2
        else zip(_KEPT, values, strict=False)
    )
    for field, value in pairs:
        _field(m, this, field)
        m.set_field(expect(this, Ref), f"$field{field}", value)


@model("Calendar", "add")
def _add(m: Machine, this: Value, field: Int, amount: Int) -> None:
    which = plain_int(field)
    m.require(terms.ne(amount.term, 0) if m.concrete else True, "a step that reads no field")
    millis = _millis(m, this)
    if which in _STEPS:
        _store(m, this, add(millis, mul(amount.term, _STEPS[which])))
        return
    m.require(
        terms.and_(which in (_YEAR, _MONTH), terms.between(-9999, amount.term, 9999)), "a field"
    )
    year, month, day = (_field(m, this, each) for each in _KEPT[:3])
    start = dates.make("LocalDate", year, add(month, 1), day, 0)
    end = dates.moved(m, start, "Years" if which == _YEAR else "Months", amount.term)
    _store(
        m, this, add(mul(epoch_day(*dates.parts(end)), DAY_MILLIS), floor_mod(millis, DAY_MILLIS))
    )


model("Calendar", "setTimeInMillis")(lambda m, this, millis: _store(m, this, millis.term))
model("Calendar", "setTime")(
    lambda m, this, date: _store(m, this, number(send(m, "Date.getTime()", date)))
)
model("Calendar", "getTime")(
    lambda m, this: send(m, "Date.new(long)", Int(wrapped(_millis(m, this), LONG), LONG))
)


@model("Calendar", "clone")
def _clone(m: Machine, this: Value) -> Value:
    _field(m, this, _YEAR)
    return m.allocate(this.type, m.read(expect(this, Ref), Fields))


def _is_before(m: Machine, a: Value, b: Value) -> BoolTerm:
    """Comparing brings the fields of neither into range."""
    return terms.lt(*(_millis(m, _clone(m, each)) for each in (a, b)))


model("Calendar", "before")(_is_before)
model("Calendar", "after")(lambda m, a, b: _is_before(m, b, a))


@model("SimpleDateFormat", "new(String) new(String,Locale)")
def _new_format(m: Machine, pattern: Str, *locale: Value) -> Value:
    unquoted = re.sub("'[^']*'", " ", plain_text(pattern))
    m.require(
        not re.search("[^\\W\\d_GyMdkHmsSEDFwWahKzZYuXL]|XXXX|'", unquoted, re.ASCII), "a pattern"
    )
    return m.allocate(jdk("SimpleDateFormat").type, Fields({"$pattern": pattern}))


def _pattern(m: Machine, this: Value) -> str:
    return plain_text(state_of(m, this, "$pattern"))


model("SimpleDateFormat", "toPattern setLenient")(lambda m, this, *lenient: _pattern(m, this))


@model("SimpleDateFormat", "format(Date) format(Object)")
def _format(m: Machine, this: Value, date: Value) -> Value:
    _pattern(m, this)
    cls = class_of(date)
    m.require(cls is not None and "Date" in cls.ancestors, "formatting this value")
    return unknown_text(m, "a date in the default time zone")


@model("SimpleDateFormat", "parse(String)")
def _parse(m: Machine, this: Value, source: Str) -> Value:
    """Only a text with no number, where the pattern begins with one, is sure to fail."""
    numeric = re.match("[ydHms]|MM?(?!M)", _pattern(m, this))
    m.raise_if(bool(numeric and re.fullmatch("[a-z]?", plain_text(source))), "ParseException")
    raise Unmodelled("a date in the default time zone")
