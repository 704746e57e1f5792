"""The factories of decimals, dates, times and durations.

Each takes integers, which the solver can choose, and is written as the call that a person would
write: the arguments `4999, 2` are `Decimal("49.99")`.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta, timezone
from functools import cache, reduce
from typing import Any

from covanalyze.ir.data import Datum
from covanalyze.ir.program import Parameter
from covanalyze.ir.types import Type
from covanalyze.languages.python import library
from covanalyze.languages.python.inputs.factories import Factory
from covanalyze.languages.python.library import bridge, namespace, quantities
from covanalyze.languages.python.library.kinds import scalar, whole
from covanalyze.languages.python.library.quantities import (
    DATE,
    DATETIME,
    DAY,
    DECIMAL,
    HOUR,
    MINUTE,
    NAIVE,
    ONE,
    SCALES,
    SECOND,
    TIME,
    TIMEDELTA,
    Quantity,
    Zone,
)
from covanalyze.symbolic import terms
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.quantities import AMOUNTS, Measure, MeasuredFactory, Ticks
from covanalyze.symbolic.values import Value

_PLACES = (0, 1, 2, 3, 4, 6)
# Each further choice slows the solver down.
_SOLVED_PLACES = (0, 2, 6)
_ORIGIN = datetime(2024, 1, 1)
# Guesses and the solver keep this far from the ends of the calendar, so that little overflows.
_DAYS = (date(100, 1, 1) - _ORIGIN.date()).days, (date(9900, 1, 1) - _ORIGIN.date()).days
_LONGEST_SPAN = 36_500


def _in_hours_and_minutes(found: re.Match[str]) -> str:
    parts = re.findall(r"(\w+)=(-?\d+)", found[0])
    return quantities.write_span(sum(quantities.TIME_UNITS[unit] * int(n) for unit, n in parts))


def tidied(source: str) -> str:
    """The `repr` of such a value, as a person would write it."""
    source = re.sub(r"timedelta\([-\w=, ]*=\d+\)", _in_hours_and_minutes, source)
    source = re.sub(r"(datetime\(\d+, \d+, \d+), 0, 0(?=\)|, [ft])", r"\1", source)
    source = source.replace("ZoneInfo(key=", "ZoneInfo(")
    return source if '"' in source else source.replace("'", '"')


class SourceFactory(Factory):
    """A factory whose data are not written as a call with its arguments."""

    def source(self, datum: Datum) -> str:
        """An expression, with each class by its dotted name."""
        raise NotImplementedError


class Written(SourceFactory):
    """A value that no other factory gives, such as `Decimal("1E+3")`."""

    def __init__(self, real: Any) -> None:
        self._value = library.constant(real)
        self.callee = self.name = self._value.type.name
        self._text = repr(real).replace("Decimal(", "decimal.Decimal(")

    def make(self, m: Machine, args: Sequence[Value], keywords: Mapping[str, Value]) -> Value:
        return self._value

    def source(self, datum: Datum) -> str:
        return self._text


class CountedFactory(SourceFactory, MeasuredFactory):
    of: Type
    scale = 0, 1

    def real(self, numbers: Sequence[int]) -> Any:
        """May raise `OverflowError`."""
        raise NotImplementedError

    def _symbolic(self, m: Machine, args: Sequence[Value]) -> Value:
        raise NotImplementedError

    def _ticks(self, datum: Datum) -> int:
        """As a comparison sees them."""
        raise NotImplementedError

    def _numbers(self, ticks: int, step: int) -> Sequence[int]:
        raise NotImplementedError

    def make(self, m: Machine, args: Sequence[Value], keywords: Mapping[str, Value]) -> Value:
        if not m.concrete:
            return self._symbolic(m, args)
        return bridge.lift(m, self.real([scalar(each) for each in args]))

    def source(self, datum: Datum) -> str:
        real = self.real([each.value for each in datum.items])
        return f"{self.name}('{real:f}')" if self.of is DECIMAL else repr(real)

    def datum(self, of: Type, numbers: Sequence[int]) -> Datum:
        pairs = zip(self.parameters, numbers, strict=True)
        return Datum(of, items=tuple(Datum(each.type, n) for each, n in pairs), factory=self)

    def _at(self, datum: Datum, ticks: int, step: int) -> Iterator[Datum]:
        numbers = self._numbers(ticks, step)
        try:
            self.real(numbers)
        except OverflowError:
            return
        yield self.datum(datum.type, numbers)

    def moved(self, datum: Datum, distance: int) -> Iterator[Datum]:
        return self._at(datum, self._ticks(datum) + distance, ONE)

    def toward(self, datum: Datum, seen: Measure, wanted: Measure) -> Iterator[Datum]:
        start, end, own = seen.ticks.constant, wanted.ticks.constant, self._ticks(datum)
        alike = (seen.scale is SCALES[DECIMAL]) == (self.of is DECIMAL)
        if start is None or end is None or not alike:
            return
        if wanted.finite is False:
            yield from [Datum(datum.type, factory=_not_finite(end > 0))] * (start == own)
            return
        is_seen = start == own and seen.scale is SCALES[self.of]
        step = min(wanted.step or ONE, ONE if is_seen else seen.step or ONE)
        if self.of is not DECIMAL:
            step = DAY if self.of is DATE else min(step, SECOND)
        # What was seen may also be a sum or a difference that this value is a part of.
        distances = [end - start] if is_seen else [end - start, start - end]
        if not is_seen and self.of in (DATE, DATETIME):  # of two dates, move the later one
            distances = [abs(end - start)]
        for distance in distances:
            for beyond in (0, step, -step):
                yield from self._at(datum, own + distance + beyond, step)


class DecimalFactory(CountedFactory):
    of = DECIMAL
    callee = name = DECIMAL.name
    scale = AMOUNTS
    parameters = (
        Parameter("digits", library.INT),
        Parameter("places", replace(library.INT, only=_PLACES)),
    )

    def real(self, numbers: Sequence[int]) -> Any:
        digits, places = numbers
        if digits.bit_length() > 1000:
            raise OverflowError
        return namespace.real_object(self.name)(f"{digits}E-{places}")

    def _symbolic(self, m: Machine, args: Sequence[Value]) -> Value:
        digits, places = map(whole, args)
        finest = _SOLVED_PLACES[-1]
        m.assume(terms.any_of(terms.eq(places, each) for each in _SOLVED_PLACES))
        count = digits
        for each in _SOLVED_PLACES[:-1]:
            scaled = terms.mul(digits, 10 ** (finest - each))
            count = terms.ite(terms.eq(places, each), scaled, count)
        return Quantity(m.unknowns.name(), DECIMAL, Ticks(count, ONE // 10**finest))

    def _ticks(self, datum: Datum) -> int:
        digits, places = (int(each.value) for each in datum.items)
        return int(digits * ONE // 10**places)

    def _numbers(self, ticks: int, step: int) -> Sequence[int]:
        while ticks % step:
            step //= 10
        return ticks // step, len(str(ONE // step)) - 1

    def simpler(self, datum: Datum) -> Iterator[Datum]:
        digits, places = (each.value for each in datum.items)
        for fewer in range(min(places, _PLACES[-1] + 1)):
            below, rest = divmod(digits, 10 ** (places - fewer))
            # Cents are left as they are, so that 50.00 stands beside 49.99.
            for kept in [below, below + 1] if rest else [below] * (places != 2):
                if places != 2 or kept * 10 ** (places - fewer) != digits:
                    yield self.datum(datum.type, (kept, fewer))


class TimeFactory(CountedFactory):
    """Its arguments are days from 1 January 2024, or from nothing, then hours and so on.

    `offset` is the seconds ahead of UTC of an aware datetime.
    """

    def __init__(self, of: Type, offset: int | None, fine: bool, rivalled: bool) -> None:
        self.of = of
        self.callee = self.name = of.name
        self.rivalled = rivalled
        self._zone = NAIVE
        if offset is not None:
            ahead = timedelta(seconds=offset)
            self._zone = Zone.of(timezone(ahead) if offset else UTC, ahead)
        self._origin = _ORIGIN.toordinal() * DAY if of in (DATE, DATETIME) else 0
        ranges = {DAY: _DAYS if self._origin else (-_LONGEST_SPAN, _LONGEST_SPAN)}
        ranges |= {HOUR: (0, 23), MINUTE: (0, 59), SECOND: (0, 59), 1: (0, SECOND - 1)}
        self._units = [DAY] if of is DATE else [*ranges][of is TIME : 4 + fine]
        names = {unit: name for name, unit in quantities.TIME_UNITS.items()}
        self.parameters = [
            Parameter(names[unit], replace(library.INT, low=ranges[unit][0], high=ranges[unit][1]))
            for unit in self._units
        ]

    def _total(self, numbers: Sequence[int]) -> int:
        return sum(n * unit for n, unit in zip(numbers, self._units, strict=True))

    def real(self, numbers: Sequence[int]) -> Any:
        span = timedelta(microseconds=self._total(numbers))
        if self.of is TIMEDELTA:
            return span
        moment = (_ORIGIN + span).replace(tzinfo=self._zone.real)
        return (
            moment if self.of is DATETIME else moment.date() if self.of is DATE else moment.time()
        )

    def _symbolic(self, m: Machine, args: Sequence[Value]) -> Value:
        parts = [Ticks(whole(arg), unit) for arg, unit in zip(args, self._units, strict=True)]
        ticks = reduce(Ticks.plus, parts).plus(Ticks.of(self._origin, DAY))
        return Quantity(m.unknowns.name(), self.of, ticks, self._zone)

    @property
    def _start(self) -> int:
        return self._origin - (self._zone.offset.constant or 0)

    def _ticks(self, datum: Datum) -> int:
        return self._start + self._total([each.value for each in datum.items])

    def _numbers(self, ticks: int, step: int) -> Sequence[int]:
        rest = ticks % DAY if self.of is TIME else ticks - self._start
        numbers = []
        for unit in self._units:
            number, rest = divmod(rest, unit)
            numbers.append(number)
        return numbers

    def simpler(self, datum: Datum) -> Iterator[Datum]:
        total = self._total([each.value for each in datum.items])
        for unit in self._units:
            if rest := total % unit:
                for ticks in sorted((total - rest, total - rest + unit), key=abs):
                    yield from self._at(datum, self._start + ticks, unit)

    def shifts(self, datum: Datum) -> Sequence[int] | None:
        total = self._total([each.value for each in datum.items])
        return [-rest for rest in (total, total % DAY) if rest] if self._origin else None


DECIMALS = DecimalFactory()


@cache
def _not_finite(infinite: bool) -> Written:
    return Written(namespace.real_object(DECIMAL.name)("Infinity" if infinite else "NaN"))


@cache
def times(
    of: Type, offset: int | None = None, fine: bool = False, rivalled: bool = False
) -> TimeFactory:
    """`fine` ones have microseconds."""
    return TimeFactory(of, offset, fine, rivalled)


def arguments_for(real: Any) -> tuple[CountedFactory, Sequence[int]] | None:
    """A factory and its arguments that give just this value, if there are any."""
    value = library.constant(real)
    measure = value.measure() if isinstance(value, quantities.Known) else None
    if measure is None or (ticks := measure.ticks.constant) is None:
        return None
    factory: CountedFactory = DECIMALS
    if (of := quantities.TYPES[value.type.name]) is not DECIMAL:
        offset = real.utcoffset() if of is DATETIME else None
        factory = times(
            of, None if offset is None else int(offset.total_seconds()), ticks % SECOND != 0
        )
    numbers = factory._numbers(ticks, measure.step or ONE)
    return (factory, numbers) if repr(factory.real(numbers)) == repr(real) else None
