"""A date or time by its fields: `get`, `with` and `TemporalAdjusters`."""

from collections.abc import Callable
from functools import partial

from covanalyze.languages.java.library import dates
from covanalyze.languages.java.library.catalog import jdk
from covanalyze.languages.java.library.dates import epoch_day, is_leap, month_length, parts
from covanalyze.languages.java.library.dispatch import class_of, send
from covanalyze.languages.java.library.functions import apply, native
from covanalyze.languages.java.library.kinds import INT
from covanalyze.languages.java.library.registry import bare, model
from covanalyze.symbolic import terms
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import IntTerm
from covanalyze.symbolic.terms import add, floor_mod, sub
from covanalyze.symbolic.values import Int, Unmodelled, Value

_DATED = ("LocalDate", "LocalDateTime")
_LOCAL = "LocalDate LocalDateTime LocalTime YearMonth"
# The fields that have a getter and a `with` method of their own, by the ending of those.
_FIELDS = {
    "YEAR": "Year",
    "MONTH_OF_YEAR": "Month",
    "DAY_OF_MONTH": "DayOfMonth",
    "DAY_OF_YEAR": "DayOfYear",
    "DAY_OF_WEEK": "DayOfWeek",
    "HOUR_OF_DAY": "Hour",
    "MINUTE_OF_HOUR": "Minute",
    "SECOND_OF_MINUTE": "Second",
    "NANO_OF_SECOND": "Nano",
}


def _accessor(m: Machine, verb: str, this: Value, field: Value) -> str:
    ending = _FIELDS.get(bare(m, field), "?") if field.type.name == "ChronoField" else "?"
    found = jdk(this.type.name).declared(verb + ending)
    if not found:
        raise Unmodelled("this field")
    return f"{this.type.name}.{found[0].key}"


@model(_LOCAL, "get getLong")
def _get(m: Machine, this: Value, field: Value) -> Value:
    value = send(m, _accessor(m, "get", this, field), this)
    return m.split(value, lambda one: Int(dates.number_of(m, one), INT))


@model(_LOCAL, "with(TemporalField,long)")
def _with_field(m: Machine, this: Value, field: Value, value: Int) -> Value:
    setter = _accessor(m, "with", this, field)
    return send(m, setter, this, Int(dates.within(m, -(10**9), value.term, 10**9), INT))


def _weekday(day: IntTerm) -> IntTerm:
    """From 1 for Monday, of a day counted from 1970."""
    return add(floor_mod(add(day, 3), 7), 1)


def _adjusted(find: Callable[..., IntTerm], m: Machine, this: Value) -> Value:
    """`find(year, month, day)` gives the new day, counted from 1970."""
    m.require(this.type.name in _DATED, "an adjustment of this class")
    *date, time = parts(this)
    m.require(terms.between(-(10**8), date[0], 10**8), "a very long time")
    return dates.make(this.type.name, *dates.civil(m, find(*date)), time)


def _adjuster(find: Callable[..., IntTerm]) -> Value:
    return native("TemporalAdjuster", partial(_adjusted, find))


def _in_year(choose: Callable[[IntTerm, IntTerm], tuple[IntTerm, IntTerm]]) -> Value:
    """As `_adjuster`, but far easier to solve. `choose(year, month)` gives a month and a day."""

    def adjust(m: Machine, this: Value) -> Value:
        m.require(this.type.name in _DATED, "an adjustment of this class")
        year, month, _, time = parts(this)
        return dates.make(this.type.name, year, *choose(year, month), time)

    return native("TemporalAdjuster", adjust)


def _last_day(year: IntTerm, month: IntTerm) -> IntTerm:
    return month_length(is_leap(year), month)


for _name, _made in {
    "firstDayOfMonth": _in_year(lambda year, month: (month, 1)),
    "lastDayOfMonth": _in_year(lambda year, month: (month, _last_day(year, month))),
    "firstDayOfYear": _in_year(lambda year, month: (1, 1)),
    "lastDayOfYear": _in_year(lambda year, month: (12, 31)),
    "firstDayOfNextMonth": _adjuster(lambda y, mo, _: add(epoch_day(y, mo, _last_day(y, mo)), 1)),
    "firstDayOfNextYear": _adjuster(lambda year, *_: epoch_day(add(year, 1), 1, 1)),
}.items():
    model("TemporalAdjusters", _name)(lambda m, made=_made: made)


def _by_weekday(earliest: Callable[..., IntTerm], m: Machine, weekday: Value) -> Value:
    """Goes to the first such weekday on or after the day that `earliest` gives."""
    wanted = dates.number_of(m, weekday)

    def find(*date: IntTerm) -> IntTerm:
        day = earliest(*date)
        return add(day, floor_mod(sub(wanted, _weekday(day)), 7))

    return _adjuster(find)


for _name, _offset in {"next": 1, "nextOrSame": 0, "previous": -7, "previousOrSame": -6}.items():
    model("TemporalAdjusters", _name)(
        partial(_by_weekday, lambda *date, offset=_offset: add(epoch_day(*date), offset))
    )


@model("TemporalAdjusters", "dayOfWeekInMonth")
def _nth_in_month(m: Machine, nth: Int, weekday: Value) -> Value:
    def earliest(year: IntTerm, month: IntTerm, day: IntTerm) -> IntTerm:
        start = terms.ite(terms.ge(nth.term, 0), -6, add(_last_day(year, month), 1))
        return add(epoch_day(year, month, start), terms.mul(nth.term, 7))

    return _by_weekday(earliest, m, weekday)


model("TemporalAdjusters", "firstInMonth")(lambda m, day: _nth_in_month(m, Int(1, INT), day))
model("TemporalAdjusters", "lastInMonth")(lambda m, day: _nth_in_month(m, Int(-1, INT), day))


@model(_LOCAL, "with(TemporalAdjuster)")
def _with(m: Machine, this: Value, adjuster: Value) -> Value:
    name, other = this.type.name, adjuster.type.name
    if class_of(adjuster) is None or other == "TemporalAdjuster":
        made = apply(m, "TemporalAdjuster", adjuster, this)
        m.require(made.type.name == name, "an adjuster that gives another class")
        return made
    if other == name:
        return adjuster
    if other == "DayOfWeek":
        wanted = dates.number_of(m, adjuster)
        return _adjusted(
            lambda *date: add(epoch_day(*date), sub(wanted, _weekday(epoch_day(*date)))), m, this
        )
    if other == "Month" and name != "LocalTime":
        return send(m, f"{name}.withMonth(int)", this, Int(dates.number_of(m, adjuster), INT))
    if name != "LocalDateTime" or other not in ("LocalDate", "LocalTime"):
        raise Unmodelled("this adjustment")
    date, time = (adjuster, this) if other == "LocalDate" else (this, adjuster)
    return dates.make(name, *parts(date)[:3], parts(time)[3])
