"""The constructors and methods of dates, times and durations, and the zones that they may have."""

from collections.abc import Mapping
from datetime import datetime, tzinfo
from functools import partial, reduce
from typing import NamedTuple

from covanalyze.ir.types import Type
from covanalyze.languages.python.library import bridge, dates, numbers, quantities
from covanalyze.languages.python.library.dates import CLOCK_FIELDS, DATE_FIELDS, operand
from covanalyze.languages.python.library.kinds import (
    Native,
    boolean,
    fixed,
    integer,
    tuple_from,
    type_for,
    whole,
)
from covanalyze.languages.python.library.quantities import (
    DATE,
    DATETIME,
    DAY,
    FIXED_ZONE,
    LAST_DAY,
    NAIVE,
    SECOND,
    SECONDS,
    TIME,
    TIME_UNITS,
    TIMEDELTA,
    ZERO,
    Known,
    Quantity,
    Zone,
    may_raise,
    name_for,
)
from covanalyze.languages.python.library.registry import model
from covanalyze.symbolic import floats, gregorian, terms
from covanalyze.symbolic.cells import Items
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import IntTerm
from covanalyze.symbolic.quantities import Ticks
from covanalyze.symbolic.values import NULL, Float, Tuple, Unmodelled, Value

_EPOCH = Ticks(datetime(1970, 1, 1).toordinal(), DAY)
_SPAN_UNITS = {
    name: TIME_UNITS.get(name, 7 * DAY)
    for name in ("days", "seconds", "microseconds", "milliseconds", "minutes", "hours", "weeks")
}
_FIELDS: dict[Type, tuple[str, ...]] = {
    DATE: DATE_FIELDS,
    DATETIME: (*DATE_FIELDS, *CLOCK_FIELDS),
    TIME: (*CLOCK_FIELDS,),
}


def _require_symbolic(m: Machine) -> None:
    """A concrete run has only the real library's answers."""
    if m.concrete:
        raise Unmodelled("a date that is not known")


def _bound(
    names: tuple[str, ...], args: tuple[Value, ...], named: Mapping[str, Value]
) -> dict[str, Value]:
    given = dict(zip(names, args, strict=False))
    if len(args) > len(names) or not named.keys() <= {*names[len(args) :]}:
        raise Unmodelled("these arguments")
    return given | dict(named)


def _zone(value: Value) -> Zone:
    zone = NAIVE if value is NULL else quantities.fixed_zone(value)
    if zone is None:
        raise Unmodelled("a time zone that is not known")
    return zone


def _checked(m: Machine, fields: Mapping[str, IntTerm]) -> None:
    ranges: dict[str, tuple[int, IntTerm]] = {
        name: (0, of // unit - 1) for name, (unit, of) in CLOCK_FIELDS.items()
    }
    if "year" in fields:
        days = gregorian.month_length(fields["year"], fields["month"])
        ranges |= {"year": (1, 9999), "month": (1, 12), "day": (1, days)}
    if m.proving:
        fit = (terms.between(-(2**31), each, 2**31 - 1) for each in fields.values())
        m.raise_if(terms.not_(terms.all_of(fit)), "OverflowError")
    valid = (terms.between(ranges[name][0], each, ranges[name][1]) for name, each in fields.items())
    m.raise_if(terms.not_(terms.all_of(valid)), "ValueError")


def _from_fields(
    m: Machine, name: str, of: Type, given: Mapping[str, Value], old: Quantity | None = None
) -> Value:
    """What is not given comes from `old`, or is zero."""
    _require_symbolic(m)
    zone = _zone(given["tzinfo"]) if "tzinfo" in given else old.zone if old else NAIVE
    new = {field: whole(value) for field, value in given.items() if field != "tzinfo"}
    had = dates.fields(old) if old else dict.fromkeys(CLOCK_FIELDS, 0)
    dated = of is not TIME and (old is None or not new.keys().isdisjoint(DATE_FIELDS))
    fields = had | new
    if (dated and not fields.keys() >= {*DATE_FIELDS}) or (of is TIME and zone is not NAIVE):
        raise Unmodelled("these arguments")
    _checked(m, new | {field: fields[field] for field in DATE_FIELDS if dated})
    ticks = old.ticks if old else ZERO
    if dated:
        number = gregorian.day_number(*(fields[field] for field in DATE_FIELDS))
        ticks = Ticks(terms.clamp(number, 1, LAST_DAY), DAY).plus(ticks.beyond(DAY))
    if not new.keys().isdisjoint(CLOCK_FIELDS):
        clock = [Ticks(fields[field], unit) for field, (unit, _) in CLOCK_FIELDS.items()]
        parts = [Ticks(ticks.whole(DAY), DAY), *(each for each in clock if each.constant != 0)]
        ticks = reduce(Ticks.plus, parts)
    return dates.moment(m, name, ticks, zone) if of is DATETIME else Quantity(name, of, ticks)


def _build(of: Type, replacing: bool, m: Machine, /, *args: Value, **named: Value) -> Value:
    """A constructor, or `replace`."""
    names = (*_FIELDS[of], *(() if of is DATE else ("tzinfo",)))
    given = _bound(names, args[replacing:], named)
    name = name_for(m, f"{of.name}({', '.join(given)})", *args[:replacing], *given.values())
    return _from_fields(m, name, of, given, operand(args[0]) if replacing else None)


for _of in _FIELDS:
    model(_of.name)(partial(_build, _of, False))
    model(f"{_of.name}.replace")(partial(_build, _of, True))


@model("datetime.timedelta")
def _timedelta(m: Machine, /, *args: Value, **named: Value) -> Value:
    _require_symbolic(m)
    given = _bound(tuple(_SPAN_UNITS), args, named)
    parts = [dates.searched_ticks(m, each, _SPAN_UNITS[unit]) for unit, each in given.items()]
    name = name_for(m, f"timedelta({', '.join(given)})", *given.values())
    return dates.span(m, name, reduce(Ticks.plus, parts, ZERO))


def _seconds(m: Machine, ticks: Ticks) -> Value:
    if m.mode == "find" and ticks.unit % SECOND == 0:
        return Float(floats.from_int(ticks.whole(SECOND)), SECONDS)
    quotient = numbers.arithmetic(m, "/", integer(ticks.whole(1)), integer(SECOND))
    return Float(numbers.to_float(m, quotient), SECONDS)


@model("datetime.timedelta.total_seconds")
def _total_seconds(m: Machine, value: Value, /) -> Value:
    return _seconds(m, operand(value).ticks)


@model("datetime.date.toordinal")
def _toordinal(m: Machine, value: Value, /) -> Value:
    return integer(operand(value).ticks.whole(DAY))


@model("datetime.date.weekday")
def _weekday(m: Machine, value: Value, /) -> Value:
    return integer(terms.floor_mod(terms.sub(operand(value).ticks.whole(DAY), 1), 7))


@model("datetime.date.isoweekday")
def _isoweekday(m: Machine, value: Value, /) -> Value:
    return integer(terms.add(whole(_weekday(m, value)), 1))


class _IsoDate(NamedTuple):
    year: int
    week: int
    weekday: int


@model("datetime.date.isocalendar")
def _isocalendar(m: Machine, value: Value, /) -> Value:
    """A week belongs to the year of its Thursday."""
    if m.mode != "find":  # the real result is of another class
        raise Unmodelled("isocalendar()")
    weekday = whole(_isoweekday(m, value))
    thursday = terms.add(terms.sub(operand(value).ticks.whole(DAY), weekday), 4)
    year = gregorian.year_month_day(thursday)[0]
    weeks = terms.floor_div(terms.sub(thursday, gregorian.day_number(year, 1, 1)), 7)
    parts = Items.of([*map(integer, (year, terms.add(weeks, 1), weekday))])
    return Tuple(parts, type_for(_IsoDate, "tuple"))


@model("calendar.isleap")
def _isleap(m: Machine, year: Value) -> Value:
    return boolean(gregorian.is_leap(whole(year)))


@model("calendar.monthrange")
def _monthrange(m: Machine, year: Value, month: Value) -> Value:
    if m.mode != "find":  # since Python 3.12 the weekday is an enum's member
        raise Unmodelled("calendar.monthrange()")
    m.raise_if(terms.not_(terms.between(1, whole(month), 12)), "calendar.IllegalMonthError")
    first = gregorian.day_number(whole(year), whole(month), 1)
    length = gregorian.month_length(whole(year), whole(month))
    return tuple_from(integer(terms.floor_mod(terms.sub(first, 1), 7)), integer(length))


@model("datetime.datetime.date")
def _date(m: Machine, value: Value, /) -> Value:
    return Quantity(name_for(m, "date()", value), DATE, Ticks(operand(value).ticks.whole(DAY), DAY))


@model("datetime.datetime.time")
def _time(m: Machine, value: Value, /) -> Value:
    return Quantity(name_for(m, "time()", value), TIME, operand(value).ticks.beyond(DAY))


@model("datetime.datetime.combine")
def _combine(m: Machine, date: Value, time: Value, tzinfo: Value = NULL) -> Value:
    _require_symbolic(m)
    day, clock, zone = operand(date), operand(time), _zone(tzinfo)
    if day.type not in (DATE, DATETIME) or clock.type is not TIME:
        raise Unmodelled("combine()")
    ticks = Ticks(day.ticks.whole(DAY), DAY).plus(clock.ticks)
    return dates.moment(m, name_for(m, "combine()", date, time, tzinfo), ticks, zone)


@model("datetime.datetime.utcoffset")
def _utcoffset(m: Machine, value: Value, /) -> Value:
    zone, name = operand(value).zone, name_for(m, "utcoffset()", value)
    may_raise(m, zone.is_custom, name)
    return m.branch(zone.aware, lambda: Quantity(name, TIMEDELTA, zone.offset), lambda: NULL)


def _require_zone(zone: object) -> None:
    if not isinstance(zone, tzinfo):
        raise Unmodelled("the local time zone")


def _searched_timestamp(m: Machine, timestamp: Value, zone: Zone) -> Value:
    if m.mode != "find":  # the range of timestamps depends on the platform
        raise Unmodelled("fromtimestamp()")
    ticks = dates.searched_ticks(m, timestamp, SECOND).plus(_EPOCH).plus(zone.offset)
    return dates.moment(m, name_for(m, "fromtimestamp()"), ticks, zone)


@model("datetime.datetime.fromtimestamp")
def _fromtimestamp(m: Machine, timestamp: Value, tz: Value) -> Value:
    _require_zone(bridge.lower(m, tz))
    try:
        return bridge.call(m, "fromtimestamp", datetime.fromtimestamp, [timestamp, tz])
    except Unmodelled:
        return _searched_timestamp(m, timestamp, _zone(tz))


@model("datetime.datetime.utcfromtimestamp")
def _utcfromtimestamp(m: Machine, timestamp: Value, /) -> Value:
    return _searched_timestamp(m, timestamp, NAIVE)


@model("datetime.datetime.timestamp")
def _timestamp(m: Machine, moment: Value, /) -> Value:
    if isinstance(moment, Known):
        _require_zone(moment.payload.tzinfo)
        return bridge.call(m, "timestamp", datetime.timestamp, [moment])
    a = operand(moment)
    m.require(terms.eq(a.zone.number, FIXED_ZONE), "the local time zone")
    return _seconds(m, a.instant.minus(_EPOCH))


@model("datetime.datetime.astimezone")
def _astimezone(m: Machine, moment: Value, /, tz: Value) -> Value:
    _require_zone(bridge.lower(m, tz))
    if isinstance(moment, Known):
        _require_zone(moment.payload.tzinfo)
        return bridge.call(m, "astimezone", datetime.astimezone, [moment, tz])
    a, zone, name = operand(moment), _zone(tz), name_for(m, "astimezone()", moment, tz)
    instant = a.instant
    if m.proving:  # a naive time is taken for local, and the way through UTC may overflow
        may_raise(m, True, name)
        instant = instant.where(a.zone.aware, Ticks(terms.int_var(f"{name}.local"), 1))
    else:
        m.require(a.zone.aware, "the local time zone")
    return dates.moment(m, name, instant.plus(zone.offset), zone)


@model("zoneinfo.ZoneInfo")
def _zone_info(m: Machine, key: Value) -> Value:
    """Rows use this machine's database of zones. Another may lack a zone, or have one more."""
    from zoneinfo import ZoneInfo

    bridge.rely_on_platform(m, "the database of time zones")
    try:
        return Native(ZoneInfo(fixed(key, str)))
    except (LookupError, ValueError, OSError, ImportError):
        raise Unmodelled("the database of time zones") from None


def clock_reading(m: Machine, moment: Value, zone: Value) -> Value:
    """In a proof, what `datetime.now(zone)` gives: `moment`, with what is known of its zone."""
    known = NAIVE if zone is NULL else quantities.fixed_zone(zone)
    if known is None or not isinstance(moment, Quantity):
        return moment
    return Quantity(moment.name, DATETIME, moment.ticks, known)
