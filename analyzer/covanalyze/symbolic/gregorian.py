"""The Gregorian calendar on terms. Days are numbered from 1, which is 1 January of the year 1."""

from covanalyze.symbolic import terms
from covanalyze.symbolic.nodes import BoolTerm, IntTerm
from covanalyze.symbolic.terms import add, floor_div, floor_mod, ite, mul, sub

# The formulas count years from March, which puts the leap day last. This many days lie between
# 1 March of the year 0 and day 0.
_MARCH = 305
_DAYS_SINCE_MARCH = (0, 306, 337, 0, 31, 61, 92, 122, 153, 184, 214, 245, 275)
_DAYS_IN_400_YEARS, _DAYS_IN_4_YEARS, _DAYS_IN_5_MONTHS = 146_097, 1461, 153


def is_leap(year: IntTerm) -> BoolTerm:
    by_4, by_100, by_400 = (terms.eq(floor_mod(year, n), 0) for n in (4, 100, 400))
    return terms.and_(by_4, terms.or_(terms.not_(by_100), by_400))


def month_length(year: IntTerm, month: IntTerm) -> IntTerm:
    february = ite(is_leap(year), 29, 28)
    return terms.lookup(month, (31, 31, february, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31), 31)


def day_number(year: IntTerm, month: IntTerm, day: IntTerm) -> IntTerm:
    year = sub(year, ite(terms.le(month, 2), 1, 0))
    leaps = add(sub(floor_div(year, 4), floor_div(year, 100)), floor_div(year, 400))
    before = terms.lookup(month, _DAYS_SINCE_MARCH)
    return terms.total([mul(year, 365), leaps, before, day, -_MARCH - 1])


def _cycles(days: IntTerm, length_of_four: int) -> tuple[IntTerm, IntTerm]:
    """Whole centuries or years, of which every fourth is a day longer, and the days left over."""
    quarters = add(mul(days, 4), 3)
    return floor_div(quarters, length_of_four), floor_div(floor_mod(quarters, length_of_four), 4)


def year_month_day(number: IntTerm) -> tuple[IntTerm, IntTerm, IntTerm]:
    centuries, days = _cycles(add(number, _MARCH), _DAYS_IN_400_YEARS)
    years, days = _cycles(days, _DAYS_IN_4_YEARS)
    fifths = add(mul(days, 5), 2)
    since_march = floor_div(fifths, _DAYS_IN_5_MONTHS)
    next_year = terms.ge(days, _DAYS_SINCE_MARCH[1])
    return (
        terms.total([mul(centuries, 100), years, ite(next_year, 1, 0)]),
        terms.clamp(add(since_march, ite(next_year, -9, 3)), 1, 12),
        add(floor_div(floor_mod(fifths, _DAYS_IN_5_MONTHS), 5), 1),
    )
