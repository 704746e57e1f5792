"""`Date` and its subclasses in `java.sql`, as milliseconds since 1970.

Whatever shows a date or a time of day depends on the default time zone. A conversion to or from
`java.time` gives a value that is known only to within a day, and the rest is not modelled.
"""

from functools import partial

from covanalyze.ir.data import Cause
from covanalyze.languages.java.library import dates, durations
from covanalyze.languages.java.library.boxes import sign_of
from covanalyze.languages.java.library.catalog import jdk
from covanalyze.languages.java.library.containers import equal_if_instance
from covanalyze.languages.java.library.data import RECIPES
from covanalyze.languages.java.library.dates import DAY_MILLIS, NANOS
from covanalyze.languages.java.library.dispatch import class_of, send
from covanalyze.languages.java.library.formatting import unknown_text
from covanalyze.languages.java.library.kinds import INT, LONG, expect, non_null, number
from covanalyze.languages.java.library.registry import model
from covanalyze.symbolic import terms
from covanalyze.symbolic.cells import Fields
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import IntTerm
from covanalyze.symbolic.values import Int, Ref, Unmodelled, Value

_CLASSES = ("Date", "java.sql.Date", "Time", "Timestamp")


def _millis(m: Machine, date: Value) -> IntTerm:
    if class_of(date) is None or expect(date, Ref).external:
        raise Unmodelled("a subclass of Date")
    return number(m.field(expect(date, Ref), "$millis"))


def _checked(name: str, m: Machine, millis: Value) -> Value:
    if name == "Timestamp":  # it keeps whole seconds apart, rounded down
        m.require(terms.gt(number(millis), -(1 << 62)), "a very early time")
    return millis


def _new(name: str, m: Machine, millis: Value) -> Value:
    return m.allocate(jdk(name).type, Fields({"$millis": _checked(name, m, millis)}))


for _name in _CLASSES:
    model(_name, "new(long)")(partial(_new, _name))
    RECIPES[_name] = lambda m, this: (f"{this.type.name}.new(long)", [Int(_millis(m, this), LONG)])
model("Date", "getTime")(_millis)
model("Date", "clone")(lambda m, this: _new(this.type.name, m, Int(_millis(m, this), LONG)))
model("Date", "hashCode")(
    lambda m, this: send(m, "Long.hashCode(long)", Int(_millis(m, this), LONG))
)


@model("Date", "toString")
def _text(m: Machine, this: Value) -> Value:
    _millis(m, this)
    return unknown_text(m, "a date in the default time zone")


@model("Date", "setTime")
def _set_time(m: Machine, this: Ref, millis: Int) -> None:
    _millis(m, this)
    m.set_field(this, "$millis", _checked(this.type.name, m, millis))


def _pair(m: Machine, this: Value, other: Value) -> tuple[IntTerm, IntTerm]:
    pair = _millis(m, this), _millis(m, other)
    durations.suggest_order(m, *pair)
    return pair


model("Date", "before")(lambda m, a, b: terms.lt(*_pair(m, a, b)))
model("Date", "after")(lambda m, a, b: terms.gt(*_pair(m, a, b)))


@model("Date", "compareTo")
def _compare(m: Machine, this: Value, other: Value) -> Value:
    def compare(one: Value) -> Value:
        a, b = _pair(m, this, non_null(m, one))
        return Int(sign_of(terms.lt(a, b), terms.gt(a, b)), INT)

    return m.split(other, compare)


@model("Date", "equals", nulls=True)
def _equals(m: Machine, this: Value, other: Value) -> Value:
    _millis(m, this)
    kind = "Timestamp" if this.type.name == "Timestamp" else "Date"
    return equal_if_instance(m, this, other, kind, lambda one: terms.eq(*_pair(m, this, one)))


@model("Date", "toInstant")
def _to_instant(m: Machine, this: Value) -> Value:
    millis = Int(_millis(m, this), LONG)
    m.raise_if(this.type.name in ("java.sql.Date", "Time"), "UnsupportedOperationException")
    return send(m, "Instant.ofEpochMilli(long)", millis)


def _from_instant(name: str, m: Machine, instant: Value) -> Value:
    nanos, unit = durations.nanos_of(instant), NANOS["Millis"]
    millis = terms.floor_div(nanos, unit)
    m.require(terms.between(-(1 << 62), millis, 1 << 62), "a very long time")
    if name == "Timestamp":
        m.require(terms.eq(terms.floor_mod(nanos, unit), 0), "a part of a millisecond")
    return _new(name, m, Int(terms.clamp(millis, LONG.low, LONG.high), LONG))


for _name in ("Date", "Timestamp"):
    model(_name, "from")(partial(_from_instant, _name))


def _default_offset(m: Machine) -> IntTerm:
    """That of the default time zone at some moment, in milliseconds. No row knows it."""
    name = m.unknowns.name(Cause("varies", "the default time zone", m.line))
    return terms.int_var(name, -DAY_MILLIS, DAY_MILLIS)


def _require_gregorian(m: Machine, millis: IntTerm) -> None:
    """These classes count early dates in the Julian calendar, and `java.time` does not."""
    low, high = (dates.epoch_day(year, 1, 1) for year in (1600, 10_000))
    days = terms.floor_div(millis, DAY_MILLIS)
    m.require(terms.between(low, days, high), "a distant year")


def _from_local(name: str, m: Machine, local: Value) -> Value:
    *date, nanos = dates.parts(local)
    m.require(terms.eq(terms.floor_mod(nanos, NANOS["Millis"]), 0), "a part of a millisecond")
    start = terms.mul(dates.epoch_day(*date), DAY_MILLIS)
    millis = terms.add(start, terms.floor_div(nanos, NANOS["Millis"]))
    _require_gregorian(m, millis)
    return m.allocate(
        jdk(name).type, Fields({"$millis": Int(terms.sub(millis, _default_offset(m)), LONG)})
    )


def _to_local(name: str, m: Machine, this: Value) -> Value:
    _require_gregorian(m, _millis(m, this))
    millis = terms.add(_millis(m, this), _default_offset(m))
    nanos = terms.mul(terms.floor_mod(millis, DAY_MILLIS), NANOS["Millis"])
    return dates.make(name, *dates.civil(m, terms.floor_div(millis, DAY_MILLIS)), nanos)


for _name, _local in (("Timestamp", "LocalDateTime"), ("java.sql.Date", "LocalDate")):
    model(_name, f"valueOf({_local})")(partial(_from_local, _name))
    model(_name, f"to{_local}")(partial(_to_local, _local))
