"""The values of `Decimal`, `date`, `datetime`, `time` and `timedelta`.

A concrete one is `Known`, and the real library runs on it. A symbolic one is a `Quantity`: an
opaque value of which the place on its scale is known. Whatever has no model treats it as it treats
any opaque value, which also allows for a subclass.

A `Decimal` in a proof may have any number of digits, so no tick is small enough to count it. Its
ticks are exact only if it has at most 18 places. Any other value has some count between those of
its two neighbours with 18 places. A run holds far fewer values than there are counts between two
such neighbours, so counts can be chosen that keep every comparison, negation and rounding to
fewer places. They do not keep sums or products, and `decimals.py` builds none in a proof.
"""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta, timezone, tzinfo
from importlib import import_module
from itertools import count
from typing import Any

from covanalyze.ir.data import Cause
from covanalyze.ir.types import ANY, Type
from covanalyze.languages.python.library.kinds import MISSING, Native, name_of, scalar
from covanalyze.symbolic import terms
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import BoolTerm, IntTerm, Node
from covanalyze.symbolic.quantities import CountType, Measure, Measured, MeasuredType, Scale, Ticks
from covanalyze.symbolic.values import Bool, Int, Opaque, Value

PLACES, EXACT_PLACES = 27, 18
ONE = 10**PLACES
# Time is counted in microseconds.
SECOND = 10**6
MINUTE, HOUR, DAY = 60 * SECOND, 3600 * SECOND, 86_400 * SECOND
TIME_UNITS = {
    "days": DAY,
    "hours": HOUR,
    "minutes": MINUTE,
    "seconds": SECOND,
    "milliseconds": 1000,
    "microseconds": 1,
}
LAST_DAY, LONGEST_DAYS = date.max.toordinal(), timedelta.max.days
ZERO = Ticks(0, DAY)
# A zone's number, unless it is some other `tzinfo`. Then the number tells it from further ones.
NO_ZONE, FIXED_ZONE = 0, 1
_blends = count()


@dataclass(frozen=True)
class Zone:
    """What a `datetime` has from its `tzinfo`. `real` is that object, where it is known."""

    number: IntTerm = NO_ZONE
    aware: BoolTerm = False
    offset: Ticks = ZERO
    real: tzinfo | None = None

    @staticmethod
    def of(real: tzinfo, offset: timedelta) -> "Zone":
        return Zone(FIXED_ZONE, True, _span(offset), real)

    @property
    def is_custom(self) -> BoolTerm:
        """Whether its offset may vary, and asking for it may raise."""
        return terms.gt(self.number, FIXED_ZONE)

    def elsewhen(self, name: str) -> "Zone":
        """The same `tzinfo` at another time."""
        custom = self.is_custom
        aware = terms.choose(custom, terms.bool_var(f"{name}.aware"), self.aware)
        offset = Ticks(terms.int_var(f"{name}.offset", 1 - DAY, DAY - 1), 1)
        return Zone(
            self.number, aware, offset.where(aware, ZERO).where(custom, self.offset), self.real
        )


NAIVE = Zone()


class Quantity(Opaque, Measured):
    """Two with one `name` are equal in every respect.

    A `datetime` has the ticks that its clock shows, and a `zone`. A `Decimal` may be `nan`, or else
    `infinite`, which is the sign of that infinity or 0. Its ticks then mean nothing.
    """

    __slots__ = ("infinite", "nan", "ticks", "zone")

    def __init__(
        self,
        name: str,
        type: Type,
        ticks: Ticks,
        zone: Zone = NAIVE,
        nan: BoolTerm = False,
        infinite: IntTerm = 0,
    ) -> None:
        super().__init__(name, type)
        self.ticks = ticks
        self.zone = zone
        self.nan = nan
        self.infinite = infinite

    @property
    def finite(self) -> BoolTerm:
        return terms.and_(terms.not_(self.nan), terms.eq(self.infinite, 0))

    @property
    def instant(self) -> Ticks:
        """The ticks in UTC."""
        return self.ticks if self.zone is NAIVE else self.ticks.minus(self.zone.offset)

    def measure(self) -> Measure:
        step = None if self.type is DECIMAL else max(_time_step(self.ticks.unit), SECOND)
        return Measure(SCALES[self.type], self.instant, step, self.finite)

    def blend(self, test: BoolTerm, other: Measured, crowded: bool) -> Value | None:
        return _blend(test, self, quantity(other))

    def general_type(self) -> Type:
        return self.type

    def is_instance(self, m: Machine, cls: type) -> bool | None:
        """None if a subclass could decide otherwise."""
        own = real_class(self)
        try:
            if own is None or issubclass(own, cls):
                return None if own is None else True
        except TypeError:  # a protocol that cannot be tested
            return None
        unrelated = cls.__module__ in ("builtins", "datetime", "decimal")
        return False if unrelated or not m.proving else None


class Known(Native, Measured):
    __slots__ = ()

    def measure(self) -> Measure | None:
        known = _from_real(self.payload)
        if known is None or known.finite is not True:
            return None
        if known.type is DECIMAL:
            places = min(max(-self.payload.as_tuple().exponent, 0), EXACT_PLACES)
            return known.measure()._replace(step=ONE // 10**places)
        return known.measure()._replace(step=_time_step(known.ticks.unit))

    def write_moved(self, distance: int) -> str | None:
        real, measure = self.payload, self.measure()
        if measure is None or measure.ticks.constant is None:
            return None
        if measure.scale is SCALES[DECIMAL]:
            return write_decimal(measure.ticks.constant + distance, measure.step or ONE)
        try:
            if isinstance(real, time):
                today = datetime.combine(date.min, real) + timedelta(microseconds=distance)
                return today.time().isoformat() if today.day == 1 else None
            moved = real + timedelta(microseconds=distance)
        except OverflowError:
            return None
        return write_span(moved // timedelta.resolution) if type(real) is timedelta else str(moved)

    def blend(self, test: BoolTerm, other: Measured, crowded: bool) -> Value | None:
        if isinstance(other, Known) and self.payload is other.payload:
            return self
        apart = isinstance(other, Known) and not crowded
        return None if apart else _blend(test, quantity(self), quantity(other))

    def general_type(self) -> Type:
        return ANY if type(self.payload) is time else TYPES[self.type.name]


def write_decimal(ticks: int, step: int = ONE) -> str:
    """With at least the places that `step` has."""
    whole, rest = divmod(abs(ticks), ONE)
    places = f"{rest:0{PLACES}}".rstrip("0").ljust(PLACES + 1 - len(str(step)), "0")
    return f"{'-' * (ticks < 0)}{whole}{'.' * bool(places)}{places}"


def write_span(ticks: int) -> str:
    rest, parts = abs(ticks), []
    for name, unit in TIME_UNITS.items():
        size, rest = divmod(rest, unit)
        parts += [f"{name}={'-' * (ticks < 0)}{size}"] if size else []
    return f"timedelta({', '.join(parts) or 0})"


def _time_step(unit: int) -> int:
    return next(step for step in TIME_UNITS.values() if unit % step == 0)


def _any_decimal(name: str) -> Value:
    nan, infinite = terms.bool_var(f"{name}.nan"), terms.int_var(f"{name}.infinite", -1, 1)
    return Quantity(name, DECIMAL, Ticks(terms.int_var(f"{name}.ticks"), 1), NAIVE, nan, infinite)


def _any_date(name: str) -> Value:
    return Quantity(name, DATE, Ticks(terms.int_var(f"{name}.days", 1, LAST_DAY), DAY))


def _any_datetime(name: str) -> Value:
    number = terms.int_var(f"{name}.zone", NO_ZONE)
    fixed = terms.eq(number, FIXED_ZONE)
    offset = Ticks(terms.int_var(f"{name}.fixed", 1 - DAY, DAY - 1), 1).where(fixed, ZERO)
    ticks = Ticks(terms.int_var(f"{name}.ticks", DAY, (LAST_DAY + 1) * DAY - 1), 1)
    return Quantity(name, DATETIME, ticks, Zone(number, fixed, offset).elsewhen(name))


def _any_timedelta(name: str) -> Value:
    ticks = terms.int_var(f"{name}.ticks", -LONGEST_DAYS * DAY, (LONGEST_DAYS + 1) * DAY - 1)
    return Quantity(name, TIMEDELTA, Ticks(ticks, 1))


def _any_time(name: str) -> Value:
    return Quantity(name, TIME, Ticks(terms.int_var(f"{name}.ticks", 0, DAY - 1), 1))


DECIMAL = MeasuredType("code", "decimal.Decimal", any_value=_any_decimal)
# A date that is no datetime.
DATE = MeasuredType("code", "datetime.date", any_value=_any_date)
DATETIME = MeasuredType("code", "datetime.datetime", any_value=_any_datetime)
TIMEDELTA = MeasuredType("code", "datetime.timedelta", any_value=_any_timedelta)
# A time without a zone.
TIME = MeasuredType("code", "datetime.time", any_value=_any_time)
SECONDS = CountType("float", "float")
TYPES: dict[str, Type] = {of.name: of for of in (DECIMAL, DATE, DATETIME, TIMEDELTA, TIME)}
SCALES = {
    of: Scale(tuple(TIME_UNITS.values()), SECOND, write_span)
    for of in TYPES.values()
    if of is not DECIMAL
}
SCALES[DECIMAL] = Scale(
    tuple(ONE // 10**places for places in range(EXACT_PLACES + 1)), ONE // 100, write_decimal, ONE
)


def real_class(value: Value) -> type | None:
    """The class whose methods a quantity has."""
    if not isinstance(value, Quantity):
        return None
    module, _, name = value.type.name.partition(".")
    found: type = getattr(import_module(module), name)
    return found


def _span(real: timedelta) -> Ticks:
    return Ticks.of(real // timedelta.resolution, DAY)


def _from_decimal(real: Any) -> Quantity | None:
    if not real.is_finite():
        infinite = 0 if real.is_nan() else -1 if real.is_signed() else 1
        return Quantity("", DECIMAL, Ticks(0, ONE), NAIVE, real.is_nan(), infinite)
    top, bottom = real.as_integer_ratio()
    exact = 10**EXACT_PLACES % bottom == 0
    return Quantity("", DECIMAL, Ticks.of(top * ONE // bottom, ONE)) if exact else None


def _from_real(real: Any) -> Quantity | None:
    of = TYPES[name_of(type(real))]
    if of is DECIMAL:
        return _from_decimal(real)
    if of is TIMEDELTA:
        return Quantity("", of, _span(real))
    ticks = 0 if of is TIME else real.toordinal() * DAY
    if of is not DATE:
        ticks += real.hour * HOUR + real.minute * MINUTE + real.second * SECOND + real.microsecond
    if of is DATE or real.tzinfo is None:
        return Quantity("", of, Ticks.of(ticks, DAY))
    # Only rows have a zone that is no `timezone`, and a search may take its offset for fixed.
    if of is TIME:
        return None
    return Quantity("", of, Ticks.of(ticks, DAY), Zone.of(real.tzinfo, real.utcoffset()))


def quantity(value: Value) -> Quantity | None:
    """The value as terms, if it can be. That of a constant has no name, and must not be kept."""
    if isinstance(value, Known):
        return _from_real(value.payload)
    return value if isinstance(value, Quantity) else None


def fixed_zone(value: Value) -> Zone | None:
    """The zone of a `timezone`. A search takes a `ZoneInfo` for one, too."""
    real = value.payload if isinstance(value, Native) else None
    if not isinstance(real, tzinfo):
        return None
    offset = real.utcoffset(None if isinstance(real, timezone) else datetime(2024, 1, 1))
    return None if offset is None else Zone.of(real, offset)


def _blend(test: BoolTerm, a: Quantity | None, b: Quantity | None) -> Quantity | None:
    if a is None or b is None or a.type is not b.type:
        return None
    ours, theirs = a.zone, b.zone
    if ours.real is not theirs.real or ours.number is not theirs.number:
        if not (isinstance(ours.number, Node) or isinstance(theirs.number, Node)):
            return None
        ours = replace(ours, real=None)
    zone = (
        ours
        if ours is theirs
        else replace(
            ours,
            number=terms.ite(test, ours.number, theirs.number),
            aware=terms.choose(test, ours.aware, theirs.aware),
            offset=ours.offset.where(test, theirs.offset),
        )
    )
    return Quantity(
        f"{(a.name or b.name).partition('.')[0]}.blend{next(_blends)}",
        a.type,
        a.ticks.where(test, b.ticks),
        zone,
        terms.choose(test, a.nan, b.nan),
        terms.ite(test, a.infinite, b.infinite),
    )


def _identity(m: Machine, value: Value) -> Hashable:
    if isinstance(value, Opaque):
        return value.name
    if isinstance(value, Int | Bool):
        return value.type.name, value.term
    real = value.payload if isinstance(value, Native) else scalar(value)
    return m.unknowns.number() if real is MISSING else ("constant", repr(real))


def name_for(m: Machine, what: str, *operands: Value) -> str:
    """The name of an operation's result. In a proof it is the same for the same operands, until
    something happens that could change the decimal context."""
    if not m.proving:
        # A search may approximate these, so no region of inputs is read from its terms.
        m.trace.causes.setdefault("quantities", Cause("unmodelled", what, m.line))
        return m.unknowns.name()
    key = "quantity", what, m.state.epoch, *(_identity(m, each) for each in operands)
    origin = next((each.name for each in operands if isinstance(each, Opaque)), None)
    named = m.unknowns.remembered(key, ANY, origin)
    assert isinstance(named, Opaque)
    return named.name


def may_raise(m: Machine, condition: BoolTerm, name: str) -> None:
    """In a proof: where the condition holds, the operation of this name may raise anything."""
    if m.proving and condition is not False:
        raises = terms.and_(condition, terms.bool_var(f"{name}.raises"))
        m.branch(raises, lambda: m.throw(Opaque(f"{name}.error")))


def refuse(m: Machine, condition: BoolTerm, error: str) -> None:
    """Raise where the condition holds. A search looks for such inputs only if a handler is near:
    the year 9999, or a naive time beside an aware one, makes a poor test."""
    if m.mode == "find" and not any(m.catching):
        m.assume(terms.not_(condition))
    else:
        m.raise_if(condition, error)
