"""Amounts of time and instants: `Duration`, `Instant`, `Period`, `ChronoUnit` and `TimeUnit`.

A duration or an instant is a `Held` of one term, its nanoseconds. A period holds its three fields.
"""

import operator
import re
from functools import partial

from covanalyze.languages.java.library import dates, protocols
from covanalyze.languages.java.library.big_integers import exactly
from covanalyze.languages.java.library.catalog import jdk
from covanalyze.languages.java.library.data import RECIPES, Recipe
from covanalyze.languages.java.library.dates import DAY, FAILS, NANOS, SECOND, epoch_day, parts
from covanalyze.languages.java.library.kinds import INT, LONG, Held, expect, plain_int, plain_text
from covanalyze.languages.java.library.registry import FIELDS, bare, model
from covanalyze.symbolic import terms
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import IntTerm
from covanalyze.symbolic.terms import add, floor_div, floor_mod, ite, mul, sub, trunc_div, trunc_mod
from covanalyze.symbolic.values import Int, Unmodelled, Value

_BOTH = "Duration Instant"
_LOCAL = "LocalDate LocalTime LocalDateTime YearMonth"
# Beyond this the JDK throws, one way or another.
_LONGEST = 31_556_889_864_403_199 * SECOND
_WITH_UNIT = (*FAILS, "UnsupportedTemporalTypeException")
_DURATION = re.compile("P(?:#D)?(?:T(?=.)(?:#H)?(?:#M)?(?:#S)?)?".replace("#", "([0-9]{1,9})"))
_SUPPORTED = {
    "LocalDate": ("Days", "Weeks", "Months", "Years"),
    "YearMonth": ("Months", "Years"),
    "LocalTime": tuple(NANOS)[:-1],
    "LocalDateTime": (*NANOS, "Weeks", "Months", "Years"),
    "Instant": tuple(NANOS),
    "Duration": tuple(NANOS),
}


def nanos_of(value: Value) -> IntTerm:
    if value.type.name not in _BOTH.split():
        raise Unmodelled(f"this use of {value.type.name}")
    nanos: IntTerm = expect(value, Held).payload[0]
    return nanos


def make(name: str, m: Machine, nanos: IntTerm) -> Value:
    m.require(terms.between(-_LONGEST, nanos, _LONGEST), "a very long time")
    return Held(jdk(name).type, (nanos,))


def _unit(m: Machine, unit: Value, name: str) -> str:
    title = str(bare(m, unit)).title()
    if unit.type.name != "ChronoUnit" or title not in _SUPPORTED.get(name, ()):
        raise Unmodelled("this unit of time")
    return title


def suggest_order(m: Machine, a: IntTerm, b: IntTerm) -> None:
    """Either time may be the clock's, of which only the bounds are known."""
    for seen, other in ((a, b), (b, a)):
        for wanted in dict.fromkeys(terms.bounds(other)):
            if isinstance(seen, int) and wanted is not None:
                m.suggest(seen, wanted)


def _compared(m: Machine, a: Value, b: Value) -> tuple[IntTerm, IntTerm]:
    pair = nanos_of(a), nanos_of(b)
    if m.concrete:
        suggest_order(m, *(floor_div(each, SECOND) for each in pair))
    return pair


def _recipe(m: Machine, this: Value) -> Recipe:
    seconds, nanos = divmod(plain_int(nanos_of(this)), SECOND)
    factory = "Duration.ofSeconds" if this.type.name == "Duration" else "Instant.ofEpochSecond"
    fields = [Int(seconds, LONG), Int(nanos, LONG)][: 1 + bool(nanos)]
    return f"{factory}({','.join(['long'] * len(fields))})", fields


RECIPES["Duration"] = RECIPES["Instant"] = _recipe
FIELDS["Duration.ZERO"] = lambda m: make("Duration", m, 0)
FIELDS["Instant.EPOCH"] = lambda m: make("Instant", m, 0)


def _of(name: str, unit: int, m: Machine, amount: Int, nanos: Int | None = None) -> Value:
    return make(name, m, add(mul(amount.term, unit), nanos.term if nanos else 0))


def _moved(m: Machine, this: Value, unit: str, amount: IntTerm) -> Value:
    if this.type.name in _BOTH.split():
        return make(this.type.name, m, add(nanos_of(this), mul(amount, NANOS[unit])))
    return dates.moved(m, this, unit, amount)


def _in_units(unit: str, m: Machine, this: Value) -> IntTerm:
    """JDKs differ on how a negative duration with a fraction is cut to milliseconds."""
    nanos = nanos_of(this)
    if unit == "Millis" and this.type.name == "Duration":
        m.require(
            terms.or_(terms.ge(nanos, 0), terms.eq(floor_mod(nanos, NANOS[unit]), 0)), "rounding"
        )
    if NANOS[unit] < SECOND:
        return exactly(m, floor_div(nanos, NANOS[unit]), LONG)
    return trunc_div(floor_div(nanos, SECOND), NANOS[unit] // SECOND)


for _name, _size in NANOS.items():
    model("Duration", f"of{_name}", FAILS)(partial(_of, "Duration", _size))
    model("Duration", f"to{_name}", FAILS)(partial(_in_units, _name))
    model(_BOTH, f"plus{_name}", FAILS)(
        lambda m, this, amount, unit=_name: _moved(m, this, unit, amount.term)
    )
    model(_BOTH, f"minus{_name}", FAILS)(
        lambda m, this, amount, unit=_name: _moved(m, this, unit, terms.neg(amount.term))
    )
for _name, _count in (("Hours", 24), ("Minutes", 60), ("Seconds", 60)):
    model("Duration", f"to{_name}Part", ())(
        lambda m, this, unit=_name, count=_count: trunc_mod(_in_units(unit, m, this), count)
    )
model("Instant", "ofEpochSecond", FAILS)(partial(_of, "Instant", SECOND))
model("Instant", "ofEpochMilli", FAILS)(partial(_of, "Instant", NANOS["Millis"]))
model("Instant", "toEpochMilli", FAILS)(partial(_in_units, "Millis"))
model(_BOTH, "getSeconds getEpochSecond", ())(partial(_in_units, "Seconds"))
model(_BOTH, "getNano", ())(lambda m, this: floor_mod(nanos_of(this), SECOND))
model(f"{_BOTH} Period", "equals", ())(protocols.equal_payloads)
model("Instant", "isBefore", ())(lambda m, a, b: terms.lt(*_compared(m, a, b)))
model("Instant", "isAfter", ())(lambda m, a, b: terms.gt(*_compared(m, a, b)))
model("Duration", "of", _WITH_UNIT)(
    lambda m, amount, unit: _of("Duration", NANOS[_unit(m, unit, "Duration")], m, amount)
)
model("Duration", "isZero", ())(lambda m, this: terms.eq(nanos_of(this), 0))
model("Duration", "isNegative", ())(lambda m, this: terms.lt(nanos_of(this), 0))
model("Duration", "negated", FAILS)(lambda m, this: make("Duration", m, terms.neg(nanos_of(this))))
model("Duration", "abs", FAILS)(lambda m, this: make("Duration", m, terms.absolute(nanos_of(this))))
model("Duration", "multipliedBy", FAILS)(
    lambda m, this, by: make("Duration", m, mul(nanos_of(this), by.term))
)


@model("Duration", "dividedBy(long)", FAILS)
def _divided(m: Machine, this: Value, by: Int) -> Value:
    m.raise_if(terms.eq(by.term, 0), "ArithmeticException")
    return make("Duration", m, trunc_div(nanos_of(this), by.term))


@model(_BOTH, "compareTo", ("NullPointerException", "ClassCastException"))
def _compare(m: Machine, this: Value, other: Value) -> Value:
    def compare(one: Value) -> Value:
        a, b = _compared(m, this, protocols.same_class(m, this, one))
        fine = sub(floor_mod(a, SECOND), floor_mod(b, SECOND))
        same_second = terms.eq(floor_div(a, SECOND), floor_div(b, SECOND))
        return Int(ite(same_second, fine, ite(terms.lt(a, b), -1, 1)), INT)

    return m.split(other, compare)


def _shift(sign: int, m: Machine, this: Value, amount: Value, unit: Value | None = None) -> Value:
    name = this.type.name
    if unit is not None:
        return _moved(m, this, _unit(m, unit, name), mul(expect(amount, Int).term, sign))
    if amount.type.name == "Period" and name in ("LocalDate", "LocalDateTime"):
        years, months, days = expect(amount, Held).payload
        this = dates.moved(m, this, "Months", mul(add(mul(years, 12), months), sign))
        return dates.moved(m, this, "Days", mul(days, sign))
    m.require(amount.type.name == "Duration" and "Nanos" in _SUPPORTED[name], "this amount of time")
    return _moved(m, this, "Nanos", mul(nanos_of(amount), sign))


model(f"{_BOTH} {_LOCAL}", "plus", _WITH_UNIT)(partial(_shift, 1))
model(f"{_BOTH} {_LOCAL}", "minus", _WITH_UNIT)(partial(_shift, -1))


def _elapsed(a: Value, b: Value) -> IntTerm:
    if a.type.name != b.type.name:
        raise Unmodelled("the time between values of two classes")
    ends = [
        nanos_of(each)
        if each.type.name == "Instant"
        else add(mul(epoch_day(*parts(each)), DAY), parts(each)[3])
        for each in (a, b)
    ]
    return sub(ends[1], ends[0])


def between(m: Machine, a: Value, b: Value) -> Value:
    m.require("Nanos" in _SUPPORTED.get(a.type.name, ()), "the time between dates")
    return make("Duration", m, _elapsed(a, b))


def units_between(m: Machine, unit: Value, a: Value, b: Value) -> IntTerm:
    name, nanos = _unit(m, unit, a.type.name), _elapsed(a, b)
    if name in ("Months", "Years"):
        m.require(a.type.name != "LocalDateTime", "the months between times")
        return trunc_div(dates.months_between(parts(a), parts(b)), 12 if name == "Years" else 1)
    if a.type.name != "LocalDate":
        m.require(terms.between(-(1 << 62), nanos, 1 << 62), "a very long time")
    size = NANOS.get(name, 7 * DAY)
    if a.type.name == "Instant" and name in ("Millis", "Micros"):  # cut differently before JDK 18
        m.require(
            terms.and_(*[terms.eq(floor_mod(nanos_of(each), size), 0) for each in (a, b)]),
            "rounding",
        )
    if a.type.name == "LocalDate":
        return trunc_div(sub(epoch_day(*parts(b)), epoch_day(*parts(a))), size // DAY)
    return trunc_div(nanos, size)


model(f"Instant {_LOCAL}", "until(Temporal,TemporalUnit)")(
    lambda m, a, b, unit: units_between(m, unit, a, b)
)


@model("Instant LocalTime LocalDateTime", "truncatedTo", _WITH_UNIT)
def _truncated(m: Machine, this: Value, unit: Value) -> Value:
    size = NANOS[_unit(m, unit, "Instant")]
    if this.type.name == "Instant":
        return make("Instant", m, mul(floor_div(nanos_of(this), size), size))
    year, month, day, time = parts(this)
    return dates.make(this.type.name, year, month, day, mul(floor_div(time, size), size))


@model("Duration", "toString", ())
def _duration_text(m: Machine, this: Value) -> str:
    nanos = plain_int(nanos_of(this))
    m.require(nanos >= 0, "a negative duration as text")
    minutes, rest = divmod(nanos, 60 * SECOND)
    seconds = f"{rest // SECOND}.{rest % SECOND:09d}".rstrip("0").rstrip(".")
    fields = zip((*map(str, divmod(minutes, 60)), seconds), "HMS", strict=True)
    return "PT" + ("".join(n + unit for n, unit in fields if n != "0") or "0S")


@model("Duration", "parse", ("DateTimeParseException",))
def _parse_duration(m: Machine, source: Value) -> Value:
    written = plain_text(source)
    found = _DURATION.fullmatch(written)
    m.suggest(written or None, "PT30S")
    m.raise_if("P" not in written[:2].upper(), "DateTimeParseException")
    if found is None or not any(found.groups()):
        raise Unmodelled("this duration")
    sizes = (NANOS[unit] for unit in ("Days", "Hours", "Minutes", "Seconds"))
    return make("Duration", m, sum(map(operator.mul, map(int, found.groups("0")), sizes)))


def _period(*fields: IntTerm) -> Value:
    return Held(jdk("Period").type, fields)


RECIPES["Period"] = lambda m, this: (
    "Period.of(int,int,int)",
    [Int(field, INT) for field in expect(this, Held).payload],
)
FIELDS["Period.ZERO"] = lambda m: _period(0, 0, 0)
model("Period", "of")(lambda m, *fields: _period(*[field.term for field in fields]))
model("Period", "ofWeeks")(lambda m, weeks: _period(0, 0, exactly(m, mul(weeks.term, 7), INT)))
for _index, _name in enumerate(("Years", "Months", "Days")):
    model("Period", f"of{_name}")(
        lambda m, count, at=_index: _period(*[count.term if n == at else 0 for n in range(3)])
    )
    model("Period", f"get{_name}", ())(lambda m, this, at=_index: expect(this, Held).payload[at])
model("Period", "isZero", ())(
    lambda m, this: terms.all_of(terms.eq(each, 0) for each in expect(this, Held).payload)
)
model("Period", "isNegative", ())(
    lambda m, this: terms.any_of(terms.lt(each, 0) for each in expect(this, Held).payload)
)
model("Period", "toTotalMonths", ())(
    lambda m, this: add(mul(expect(this, Held).payload[0], 12), this.payload[1])
)


@model("Period", "between", FAILS)
@model("LocalDate", "until(ChronoLocalDate)", FAILS)
def _period_between(m: Machine, a: Value, b: Value) -> Value:
    start, end = parts(a), parts(b)
    months, days = dates.months_between(start, end), sub(end[2], start[2])
    forward = terms.ge(_elapsed(a, b), 0)
    ahead = sub(epoch_day(*end), epoch_day(*parts(dates.moved(m, a, "Months", months))))
    behind = sub(days, ite(terms.gt(days, 0), dates.month_length(dates.is_leap(end[0]), end[1]), 0))
    days = ite(forward, ite(terms.lt(days, 0), ahead, days), behind)
    return _period(
        exactly(m, trunc_div(months, 12), INT), trunc_mod(months, 12), terms.clamp(days, -31, 31)
    )


_TIME_UNITS = dict(zip(jdk("TimeUnit").members, NANOS.values(), strict=True))


def _convert(m: Machine, amount: Int, source: int, target: int) -> IntTerm:
    return terms.clamp(trunc_div(mul(amount.term, source), target), LONG.low, LONG.high)


for _name, _size in NANOS.items():
    model("TimeUnit", f"to{_name}")(
        lambda m, this, amount, size=_size: _convert(m, amount, _TIME_UNITS[bare(m, this)], size)
    )
model("TimeUnit", "convert(long,TimeUnit)")(
    lambda m, this, amount, unit: _convert(
        m, amount, _TIME_UNITS[bare(m, unit)], _TIME_UNITS[bare(m, this)]
    )
)
