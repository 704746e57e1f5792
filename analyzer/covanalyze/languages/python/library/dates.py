"""The operators and attributes of dates, times and durations, where an operand is symbolic."""

from covanalyze.languages.python.library import numbers, quantities
from covanalyze.languages.python.library.kinds import Native, integer, whole
from covanalyze.languages.python.library.quantities import (
    DATE,
    DATETIME,
    DAY,
    DECIMAL,
    HOUR,
    LAST_DAY,
    LONGEST_DAYS,
    MINUTE,
    NAIVE,
    NO_ZONE,
    SECOND,
    TIME,
    TIMEDELTA,
    Known,
    Quantity,
    Zone,
    may_raise,
    name_for,
    refuse,
)
from covanalyze.symbolic import floats, gregorian, terms
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import BoolTerm, IntTerm, Node
from covanalyze.symbolic.quantities import Ticks
from covanalyze.symbolic.values import NULL, Bool, Float, Int, Opaque, Unmodelled, Value

DATE_FIELDS = ("year", "month", "day")
# The unit of each field, and the unit that it is a part of.
CLOCK_FIELDS = {
    "hour": (HOUR, DAY),
    "minute": (MINUTE, HOUR),
    "second": (SECOND, MINUTE),
    "microsecond": (1, SECOND),
}
_SPAN_FIELDS = {"seconds": (SECOND, DAY), "microseconds": (1, SECOND)}


def operand(value: Value) -> Quantity:
    found = quantities.quantity(value)
    if found is None or found.type is DECIMAL:
        raise Unmodelled(f"{value.type.name} as a date or a duration")
    return found


def _within(m: Machine, ticks: Ticks, first_day: int, last_day: int) -> Ticks:
    low, high = -(-first_day * DAY // ticks.unit), ((last_day + 1) * DAY - 1) // ticks.unit
    refuse(m, terms.not_(terms.between(low, ticks.term, high)), "OverflowError")
    # The bounds fold a proof's comparisons. They would only burden a search.
    return Ticks(terms.clamp(ticks.term, low, high), ticks.unit) if m.proving else ticks


def span(m: Machine, name: str, ticks: Ticks) -> Quantity:
    return Quantity(name, TIMEDELTA, _within(m, ticks, -LONGEST_DAYS, LONGEST_DAYS))


def moment(m: Machine, name: str, ticks: Ticks, zone: Zone) -> Quantity:
    """The datetime whose clock shows these ticks, with the `tzinfo` of that zone."""
    zone = zone if zone.is_custom is False else zone.elsewhen(name)
    return Quantity(name, DATETIME, _within(m, ticks, 1, LAST_DAY), zone)


def _share_a_zone(m: Machine, name: str, a: Zone, b: Zone) -> BoolTerm:
    """Whether both have one custom `tzinfo`. Python then goes by their clocks, and otherwise asks
    each for its offset."""
    shared = terms.and_(a.is_custom, terms.eq(a.number, b.number))
    may_raise(m, terms.and_(terms.not_(shared), terms.or_(a.is_custom, b.is_custom)), name)
    return shared


def _mixed(shared: BoolTerm, a: Zone, b: Zone) -> BoolTerm:
    return terms.and_(terms.not_(shared), terms.not_(terms.iff(a.aware, b.aware)))


def _compare_datetimes(m: Machine, name: str, symbol: str, a: Quantity, b: Quantity) -> BoolTerm:
    shared = _share_a_zone(m, name, a.zone, b.zone)
    mixed, in_utc = _mixed(shared, a.zone, b.zone), a.instant.compare(symbol, b.instant)
    if symbol == "==":
        # An hour that a zone repeats or skips equals no time of another zone.
        custom = terms.or_(a.zone.is_custom, b.zone.is_custom)
        repeated = terms.and_(custom, terms.bool_var(f"{name}.repeated"))
        in_utc = terms.and_(in_utc, terms.not_(terms.or_(mixed, repeated)))
    else:
        refuse(m, mixed, "TypeError")
    return terms.choose(shared, a.ticks.compare(symbol, b.ticks), in_utc)


def compare(m: Machine, symbol: str, left: Value, right: Value) -> BoolTerm:
    """`symbol` is one of `==`, `<` and `<=`."""
    a, b, name = operand(left), operand(right), name_for(m, symbol, left, right)
    if a.type is b.type is DATETIME:
        return _compare_datetimes(m, name, symbol, a, b)
    if a.type is b.type:
        return a.ticks.compare(symbol, b.ticks)
    by_day: BoolTerm = False
    if {a.type, b.type} == {DATE, DATETIME} and m.proving:
        # Before Python 3.13, a subclass of `date` compares itself with a datetime's day.
        derived = not isinstance(left if a.type is DATE else right, Known)
        by_day = derived and terms.bool_var(m.unknowns.name())
    m.raise_if(symbol != "==" and terms.not_(by_day), "TypeError")
    days = [Ticks(each.ticks.whole(DAY), DAY) for each in (a, b)]
    return terms.and_(by_day, days[0].compare(symbol, days[1]))


def searched_ticks(m: Machine, amount: Value, unit: int) -> Ticks:
    """So many of the unit. A search takes a float to the nearest second."""
    if not isinstance(amount, Float):
        return Ticks(whole(amount), unit)
    if m.mode != "find":
        raise Unmodelled("a float as a duration")
    finer = min(unit, SECOND if isinstance(amount.term, Node) else 1)
    scaled = floats.round_to_whole(floats.mul(amount.term, unit / finer), "even")
    count = floats.to_int(scaled)
    return Ticks(count, finer) if isinstance(count, Node) else Ticks.of(count * finer, DAY)


def _scaled(m: Machine, name: str, symbol: str, a: Ticks, by: Value) -> Value:
    if isinstance(by, Float):
        if symbol != "*" or a.constant is None or a.constant <= 0 or a.constant % SECOND:
            raise Unmodelled(symbol)
        return span(m, name, searched_ticks(m, by, a.constant))
    factor = whole(by)
    if symbol == "*":
        return span(m, name, a.times(factor))
    if symbol == "//":
        m.raise_if(terms.eq(factor, 0), "ZeroDivisionError")
        return span(m, name, Ticks(terms.floor_div(a.whole(1), factor), 1))
    if symbol != "/" or isinstance(factor, Node) or factor <= 0:
        raise Unmodelled(symbol)
    return span(m, name, Ticks(a.whole(factor, "half_even"), 1))


def _between_spans(m: Machine, name: str, symbol: str, a: Ticks, b: Ticks) -> Value:
    if symbol in ("+", "-"):
        return span(m, name, a.plus(b) if symbol == "+" else a.minus(b))
    top, bottom, unit = a.aligned(b)
    if symbol == "%":
        m.raise_if(terms.eq(bottom, 0), "ZeroDivisionError")
        return span(m, name, Ticks(terms.floor_mod(top, bottom), unit))
    if symbol not in ("/", "//"):
        raise Unmodelled(symbol)
    return numbers.arithmetic(m, symbol, integer(top), integer(bottom))


def _difference(m: Machine, name: str, a: Quantity, b: Quantity) -> Value:
    shared = _share_a_zone(m, name, a.zone, b.zone)
    refuse(m, _mixed(shared, a.zone, b.zone), "TypeError")
    return Quantity(
        name, TIMEDELTA, a.ticks.minus(b.ticks).where(shared, a.instant.minus(b.instant))
    )


def arithmetic(m: Machine, symbol: str, left: Value, right: Value) -> Value:
    name = name_for(m, symbol, left, right)
    if symbol == "*" and isinstance(left, Int | Bool | Float):
        left, right = right, left
    a = operand(left)
    if a.type is TIMEDELTA and isinstance(right, Int | Bool | Float):
        return _scaled(m, name, symbol, a.ticks, right)
    b = operand(right)
    if a.type is b.type is TIMEDELTA:
        return _between_spans(m, name, symbol, a.ticks, b.ticks)
    if symbol == "+" and a.type is TIMEDELTA:
        a, b = b, a
    if symbol not in ("+", "-") or a.type not in (DATE, DATETIME):
        raise Unmodelled(symbol)
    if b.type is not TIMEDELTA:
        m.raise_if(symbol == "+" or a.type is not b.type, "TypeError")
        return _difference(m, name, a, b)
    # A date ignores all but the duration's `days`.
    by = Ticks(b.ticks.whole(DAY), DAY) if a.type is DATE else b.ticks
    moved = a.ticks.plus(by) if symbol == "+" else a.ticks.minus(by)
    if a.type is DATE:
        return Quantity(name, DATE, _within(m, moved, 1, LAST_DAY))
    return moment(m, name, moved, a.zone)


def unary(m: Machine, symbol: str, value: Value) -> Value:
    """`-`, `+` and `abs`."""
    a = operand(value)
    if a.type is not TIMEDELTA:
        raise Unmodelled(symbol)
    term = {"-": terms.neg, "+": lambda same: same, "abs": terms.absolute}[symbol](a.ticks.term)
    return span(m, name_for(m, f"unary {symbol}", value), Ticks(term, a.ticks.unit))


def fields(a: Quantity) -> dict[str, IntTerm]:
    """Its attributes that are numbers."""
    found: dict[str, IntTerm] = {}
    if a.type is TIMEDELTA:
        found["days"] = a.ticks.whole(DAY)
    elif a.type is not TIME:
        year, month, day = gregorian.year_month_day(a.ticks.whole(DAY))
        found |= {"year": terms.clamp(year, 1, 9999), "month": month, "day": day}
    parts = _SPAN_FIELDS if a.type is TIMEDELTA else {} if a.type is DATE else CLOCK_FIELDS
    return found | {name: a.ticks.beyond(of).whole(unit) for name, (unit, of) in parts.items()}


def attribute(m: Machine, value: Quantity, name: str) -> Value | None:
    if name == "tzinfo" and value.type in (DATETIME, TIME):
        if value.zone is NAIVE or value.zone.real is not None:
            return NULL if value.zone is NAIVE else Native(value.zone.real)
        some = Opaque(name_for(m, ".tzinfo", value))
        return m.branch(terms.eq(value.zone.number, NO_ZONE), lambda: NULL, lambda: some)
    number = fields(value).get(name)
    return None if number is None else integer(number)
