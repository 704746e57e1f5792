"""Decimals, dates and durations: a proof must allow for whatever CPython does with them.

Seeded expressions are run as a proof runs them. The real result for awkward inputs, in an awkward
decimal context, must then be one of the results that the proof's terms admit.
"""

import calendar
import decimal
import os
import re
import runpy
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from decimal import Decimal
from fractions import Fraction
from random import Random

import pytest

from covanalyze.base.errors import InputError
from covanalyze.languages.python import library
from covanalyze.languages.python.inputs.library_factories import promised
from covanalyze.languages.python.library import quantities
from covanalyze.solver.session import Solver
from covanalyze.symbolic import gregorian, terms
from covanalyze.symbolic.nodes import Node
from covanalyze.symbolic.quantities import Ticks
from covanalyze.symbolic.rewrite import Rewriter
from support.python_library import admits, concretely, evaluate, machine, really
from support.verdicts import FIXTURES, read

# Raise it for a longer hunt.
SCALE = int(os.environ.get("COVANALYZE_SAMPLES", "1"))
ROUNDINGS = [name for name in dir(decimal) if name.startswith("ROUND_")]


class Shifting(tzinfo):
    """Its offset jumps at noon, and one hour comes twice."""

    def utcoffset(self, at):
        return timedelta(hours=-20 if at.hour < 12 or (at.hour == 12 and at.fold) else 20)


class Unsure(tzinfo):
    """It makes some times naive, and fails on others."""

    def utcoffset(self, at):
        if at.hour == 23:
            raise KeyError
        return None if at.hour < 12 else timedelta(minutes=1)


class Birthday(date):
    pass


ZONES = [None, None, UTC, timezone(timedelta(hours=9)), Shifting(), Shifting(), Unsure()]
DECIMALS = (
    "0 -0 1 -1 0.5 -0.5 1.5 2.5 -2.5 0.005 0.015 49.99 50.00 55 -55 99.995 1E+40 1E-25 -1E-25"
)
DECIMALS += " 50.0000000000000000000001 0.4999999999999999999999 NaN sNaN Infinity -Infinity"
DAYS = [(2024, 2, 29), (2024, 3, 1), (2024, 1, 31), (2023, 12, 31), (1, 1, 1), (9999, 12, 31)]
CLOCKS = [(0, 0), (11, 59, 59, 999_999), (12, 0), (12, 30), (23, 30), (9, 0, 1)]
SPANS = [timedelta(n) for n in (0, 1, -1, 30, 0.5, -0.25)]
SPANS += [timedelta.max, timedelta.min, timedelta.resolution, -3 * timedelta.resolution]

# For each kind of expression, its forms. The first few are leaves.
GRAMMAR = {
    "X": [
        *("x", "x2", "x", "decimal.Decimal('50.00')", "decimal.Decimal('-55')"),
        *("(X + X)", "(X - X)", "(X * X)", "(X / X)", "(X % X)", "(X // X)", "(X * N)", "(N - X)"),
        *("(-X)", "(+X)", "abs(X)", "max(X, X)", "min(X, X)", "sum([X, X])", "round(X, 2)"),
        *("X.quantize(decimal.Decimal('0.01'))", "X.quantize(decimal.Decimal('1E+1'), R)"),
        *("X.quantize(decimal.Decimal('0.01'), rounding=R)", "X.to_integral_value(R)"),
        *("X.copy_abs()", "X.copy_negate()", "decimal.Decimal(N)", "X.normalize()"),
    ],
    "N": [
        *("n", "n", "0", "2", "-1", "int(X)", "round(X)", "math.floor(X)", "math.ceil(X)"),
        *("D.year", "D.month", "D.day", "D.weekday()", "D.isoweekday()", "D.toordinal()"),
        *("T.hour", "T.minute", "T.second", "T.microsecond", "T.day", "d.hour"),
        *("S.days", "S.seconds", "S.microseconds", "(S // S)"),
    ],
    "D": [
        *("d", "d2", "d", "d2", "datetime.date(2024, 2, 29)", "(D + S)", "(D - S)", "(S + D)"),
        *("T.date()", "D.replace(day=N)", "D.replace(year=2023)", "datetime.date(2024, N, 30)"),
        "max(D, D)",
    ],
    "T": [
        *("t", "t2", "t", "datetime.datetime(2024, 3, 1)"),
        "datetime.datetime(2024, 2, 29, 12, tzinfo=Z)",
        *("(T + S)", "(T - S)", "T.replace(tzinfo=Z)", "T.replace(tzinfo=None)", "min(T, T)"),
        *("T.replace(hour=N, microsecond=0)", "T.replace(month=N)", "T.astimezone(Z)"),
        *("datetime.datetime.combine(D, T.time())", "datetime.datetime(2024, 2, N, N)"),
    ],
    "S": [
        *("s", "s2", "s", "datetime.timedelta(days=1)", "datetime.timedelta(hours=-6)"),
        *("(D - D)", "(T - T)", "(S + S)", "(S - S)", "(-S)", "abs(S)", "(S * N)", "(N * S)"),
        *("(S / 2)", "(S // N)", "(S % S)", "datetime.timedelta(N, hours=N)", "T.utcoffset()"),
    ],
    "B": [
        *("X C X", "X C X", "X C X", "X C N", "N C X", "D C D", "T C T", "T C T", "S C S", "D C T"),
        *("not X", "not S", "not D", "N", "N", "X.is_nan()", "X.is_finite()", "X.is_zero()"),
        *("X.is_infinite()", "X C 0.5", "X C None", "S C N", "T.time() C T.time()", "X in [X, X]"),
        *("T.tzinfo is None", "isinstance(D, datetime.datetime)", "isinstance(X, int)", "X is X"),
        *("S.total_seconds() C 0", "T in (T,)", "type(D) is datetime.date", "S / S C 1"),
    ],
    "C": ["<", "<=", "==", "!=", ">", ">="],
    "R": [f"decimal.{name}" for name in ROUNDINGS],
    "Z": ["datetime.timezone.utc", "datetime.timezone(datetime.timedelta(hours=-5))"],
}
DECLARED = {"x": "decimal.Decimal", "d": "datetime.date", "t": "datetime.datetime"}
DECLARED["s"] = "datetime.timedelta"
NAMES = [*DECLARED, *(f"{name}2" for name in DECLARED), "n"]


def expression(random, kind="B", depth=3):
    forms = GRAMMAR[kind]
    is_leaf = kind in "XNDTS" and (depth <= 0 or random.random() < 0.35)
    form = random.choice(forms[:5] if is_leaf else forms)
    parts = re.split(r"\b([XNDTSCRZ])\b", form)
    parts[1::2] = [expression(random, each, depth - 1) for each in parts[1::2]]
    return "".join(parts)


def sample(name, random):
    letter = random.choice("ddt") if name[0] == "d" else name[0]
    if letter == "t":
        parts = *random.choice(DAYS), *random.choice(CLOCKS)
        return datetime(*parts, tzinfo=random.choice(ZONES), fold=random.randint(0, 1))
    if letter == "d":
        return random.choice([date, date, Birthday])(*random.choice(DAYS))
    if letter == "x":
        return Decimal(random.choice(DECIMALS.split()))
    return random.choice(SPANS if letter == "s" else [0, 1, 2, -1, 12, 29, 31, 55, 2**40])


def context(random):
    traps = random.choice([[], decimal.DefaultContext.traps, [decimal.Inexact, decimal.Overflow]])
    largest = random.choice([999_999, 999_999, 1])
    precision, rounding = random.choice([1, 3, 28, 60]), random.choice(ROUNDINGS)
    return decimal.Context(precision, rounding, -largest, largest, traps=traps)


def ticks(span):
    return span // timedelta.resolution


def bindings(name, real):
    """The value of each variable that a proof has for this input, by its name."""
    if isinstance(real, Decimal):
        finite = int(Fraction(real) * quantities.ONE) if real.is_finite() else 0
        infinite = (-1 if real.is_signed() else 1) * real.is_infinite()
        found = {"ticks": finite, "nan": real.is_nan(), "infinite": infinite}
    elif isinstance(real, timedelta):
        found = {"ticks": ticks(real)}
    elif isinstance(real, datetime):
        zone, wall = real.tzinfo, real.replace(tzinfo=None) - datetime.min + timedelta(1)
        number = 0 if zone is None else 1 if type(zone) is timezone else ZONES.index(zone)
        offset = None if isinstance(zone, Unsure) and real.hour == 23 else real.utcoffset()
        found = dict.fromkeys(("fixed", "offset"), ticks(offset or timedelta()))
        found |= {"ticks": ticks(wall), "zone": number, "aware": offset is not None}
        if name[0] == "d":
            found = {f"1.{part}": value for part, value in found.items()} | {"is0": False}
    elif isinstance(real, date):
        found = {"0.days": real.toordinal(), "is0": True}
    else:
        return {name: real}
    return {f"{name}.{part}": value for part, value in found.items()}


def verdicts(source, random, count):
    """For each sample: True if the proof's terms give the real result, None if they admit it."""
    m = machine("prove")
    types = {name: promised(DECLARED[name[0]]) if name != "n" else library.INT for name in NAMES}
    endings = evaluate(m, source, {name: m.unknowns.fresh(types[name], name) for name in NAMES})
    for _ in range(count):
        arguments = {name: sample(name, random) for name in NAMES}
        values = {k: v for name in NAMES for k, v in bindings(name, arguments[name]).items()}
        known = Rewriter(lambda variable: values.get(variable.args[0], variable))  # noqa: B023
        with decimal.localcontext(context(random)) as used:
            real = really(source, arguments)
        raised, right = isinstance(real, Exception), False
        for state, value, throws in endings:
            if throws == raised and (guard := known(state.path.guard)) is not False:
                m.state = state
                result = (value, real) if raised else (value.items.slots[0], real[0])
                right = terms.or_(right, terms.and_(guard, admits(m, *result, known)))
        possible = right if not isinstance(right, Node) else not Solver().check([right]).unsat
        assert possible, f"{source} is {real!r} for {arguments} in {used}"
        yield True if right is True else None


@pytest.mark.parametrize("seed", range(4 * SCALE))
def test_a_proof_leaves_no_real_result_out(seed):
    random, found = Random(seed), []
    for _ in range(60):
        source = ", ".join(expression(random) for _ in range(random.choice([1, 1, 2])))
        found += verdicts(source, random, 6)
    assert found.count(True) > len(found) / 6


@pytest.mark.parametrize(
    "source",
    [
        "x < 50, x >= 50",
        "x == x, x <= x2, x2 <= x",
        "x + 1 > x, -(-x) == x",
        "x / x2 < 0, x * x2 >= 0",
        "decimal.Decimal('55') + 0 == 55",
        "-decimal.Decimal('55') < -54",
        "round(decimal.Decimal('0.015'), 2) > decimal.Decimal('0.01')",
        "decimal.Decimal('a').is_nan()",
        "x > decimal.Decimal('50.00000000000000000000005')",
        "t < t2, t.replace(tzinfo=None) < t2.replace(tzinfo=None)",
        "t == t2, t - t2 == datetime.timedelta(0)",
        "t == t.replace(tzinfo=datetime.timezone.utc) - t.utcoffset()",
        "(t + datetime.timedelta(hours=12)).utcoffset() == t.utcoffset()",
        "round(x.copy_abs(), 0) > x.copy_abs().to_integral_value(decimal.ROUND_HALF_EVEN)",
        "t + s > t2, t.utcoffset() is None",
        "d < d2",
        "d == t, t == d",
        "(d - d2).seconds",
    ],
)
def test_a_proof_allows_for_contexts_zones_and_subclasses(source):
    assert len(list(verdicts(source, Random(source), 60 * SCALE))) == 60 * SCALE


@pytest.mark.parametrize(
    "rounding", ["floor", "ceiling", "down", "up", "half_up", "half_down", "half_even"]
)
def test_rounding_is_that_of_the_decimal_module(rounding):
    for count in range(-45, 46):
        real = Decimal(count).scaleb(-1).to_integral_value(f"ROUND_{rounding.upper()}")
        assert Ticks(count, 3).whole(30, rounding) == real


def test_the_calendar_is_that_of_the_datetime_module():
    last = date.max.toordinal()
    for number in [*range(1, last, 97), *range(693_500, 696_000), *range(729_900, 730_900), last]:
        day = date.fromordinal(number)
        parts = day.year, day.month, day.day
        assert gregorian.year_month_day(number) == parts
        assert gregorian.day_number(*parts) == number
        assert gregorian.month_length(*parts[:2]) == calendar.monthrange(*parts[:2])[1]


@pytest.mark.parametrize(
    "source",
    [
        "datetime.datetime.max, datetime.date.min, datetime.timedelta.max",
        "datetime.datetime.combine(datetime.date(2024, 2, 29), datetime.time.max)",
        "datetime.datetime.utcfromtimestamp(86400.5)",
        "datetime.datetime.fromtimestamp(1, tz=zoneinfo.ZoneInfo('UTC')).timestamp()",
        "datetime.date(2024, 2, 29).strftime('%A %a %d %B %b %Y')",
        "x = datetime.date(2024, 12, 30).isocalendar(); x.week, x[0], tuple(x)",
        "x = datetime.datetime(2024, 3, 1, 9).timetuple(); x.tm_yday, x[:3], calendar.timegm(x)",
    ],
)
def test_a_concrete_run_gives_the_real_result(source):
    assert concretely(source, {}) is True


def read_back(text, parameter):
    language, source = read(FIXTURES / "verdicts" / "python" / "quantities.py")
    function = next(each for each in source.functions if each.name == "shipping")
    return language.unparse(language.parse_value(function, parameter, text))


@pytest.mark.parametrize("parameter", ["subtotal", None], ids=["input", "result"])
@pytest.mark.parametrize(
    "text",
    [
        "Decimal(0)",
        'Decimal("0.5")',
        'decimal.Decimal("-49.990")',
        'Decimal("0.000000012")',
        'Decimal("1E+3")',
        'Decimal("-0")',
        'Decimal("-Infinity")',
        "Decimal(0.1)",
        "CENT",
        "datetime.date(2024, 1, 1)",
        "date(year=1, month=1, day=1)",
        "date.max",
        "datetime(2024, 1, 1, 0, 0, tzinfo=datetime.timezone.utc)",
        "datetime.datetime(2024, 1, 1, 0, 0, 0, 7, TOKYO)",
        "datetime(2024, 1, 1, fold=1)",
        "datetime(2024, 1, 1, 9, 30, tzinfo=timezone(timedelta(minutes=-210), 'NST'))",
        "timedelta(days=0, seconds=-1)",
        "timedelta(weeks=1.5)",
        "time(9, 30)",
    ],
)
def test_a_value_that_a_user_wrote_reads_back_the_same(text, parameter):
    def real(source):
        names = runpy.run_path(str(FIXTURES / "verdicts" / "python" / "quantities.py"))
        return eval(re.sub(r"\b(datetime|decimal)\.(?=[dtD])", "", source), names)

    assert repr(real(read_back(text, parameter))) == repr(real(text))


def test_a_plain_number_is_a_decimal_where_only_that_fits():
    for text in ("49.99", "-3"):
        assert read_back(text, "subtotal").endswith(f'Decimal("{text}")')


@pytest.mark.parametrize(
    "text", ['Decimal("a")', "date(2024, 2, 30)", "timedelta(open('a'))", 'Decimal("1E+99999")']
)
def test_a_value_that_cannot_be_is_refused(text):
    with pytest.raises(InputError, match="cannot read"):
        read_back(text, "subtotal")
