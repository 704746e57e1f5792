"""Values that are no integers but lie on a line as integers do: decimals, dates, durations.

Each is a whole number of ticks. A front end defines the values and their arithmetic; this is what
merging, the search and the `boundary` criterion need to know of them.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from math import gcd
from typing import Literal, NamedTuple

from covanalyze.ir.data import Datum
from covanalyze.ir.types import Type
from covanalyze.symbolic import terms
from covanalyze.symbolic.nodes import BoolTerm, IntTerm, Node
from covanalyze.symbolic.values import Int, Value

Rounding = Literal["floor", "ceiling", "down", "up", "half_up", "half_down", "half_even"]
# A `Function.scale` for decimals: large and uneven enough for a rate or a rounding to show.
AMOUNTS = 0, 1234


class Ticks(NamedTuple):
    """`term * unit` ticks. A large unit keeps the solver's numbers small."""

    term: IntTerm
    unit: int

    @staticmethod
    def of(count: int, largest_unit: int) -> "Ticks":
        unit = gcd(count, largest_unit)
        return Ticks(count // unit, unit)

    @property
    def constant(self) -> int | None:
        return None if isinstance(self.term, Node) else self.term * self.unit

    def aligned(self, other: "Ticks") -> tuple[IntTerm, IntTerm, int]:
        """Both as multiples of one unit, and that unit."""
        unit = gcd(self.unit, other.unit)
        return self.whole(unit), other.whole(unit), unit

    def plus(self, other: "Ticks") -> "Ticks":
        a, b, unit = self.aligned(other)
        return Ticks(terms.add(a, b), unit)

    def minus(self, other: "Ticks") -> "Ticks":
        a, b, unit = self.aligned(other)
        return Ticks(terms.sub(a, b), unit)

    def times(self, factor: IntTerm) -> "Ticks":
        return Ticks(terms.mul(self.term, factor), self.unit)

    def compare(self, symbol: str, other: "Ticks") -> BoolTerm:
        """`symbol` is one of `==`, `<` and `<=`."""
        a, b, _ = self.aligned(other)
        return {"==": terms.eq, "<": terms.lt, "<=": terms.le}[symbol](a, b)

    def where(self, test: BoolTerm, otherwise: "Ticks") -> "Ticks":
        if not isinstance(test, Node):
            return self if test else otherwise
        a, b, unit = self.aligned(otherwise)
        return Ticks(terms.ite(test, a, b), unit)

    def whole(self, unit: int, rounding: Rounding = "floor") -> IntTerm:
        """How many of that unit it is."""
        common = gcd(self.unit, unit)
        return _quotient(terms.mul(self.term, self.unit // common), unit // common, rounding)

    def beyond(self, unit: int) -> "Ticks":
        """What is left over after the whole ones of that unit."""
        common = gcd(self.unit, unit)
        return Ticks(terms.floor_mod(self.whole(common), unit // common), common)


def _quotient(top: IntTerm, bottom: int, rounding: Rounding) -> IntTerm:
    if bottom == 1 or rounding == "floor":
        return terms.floor_div(top, bottom)
    if rounding == "ceiling":
        return terms.floor_div(terms.add(top, bottom - 1), bottom)
    if rounding in ("down", "up"):
        rises = terms.iff(terms.lt(top, 0), rounding == "down")
        return terms.floor_div(terms.add(top, terms.ite(rises, bottom - 1, 0)), bottom)
    shifted = terms.add(terms.mul(top, 2), bottom)
    if rounding == "half_even":  # a tie that would go up to an odd number goes down
        falls = terms.eq(terms.floor_mod(shifted, 4 * bottom), 2 * bottom)
    else:
        falls = terms.iff(terms.lt(top, 0), rounding == "half_up")
    return terms.floor_div(terms.sub(shifted, terms.ite(falls, 1, 0)), 2 * bottom)


@dataclass(frozen=True, eq=False)
class Scale:
    """What the ticks count. Only values on one scale can be compared.

    `steps` are the distances at which two values may count as neighbours, the largest first.
    `usual_step` is for values that suggest none. `one` is the integer 1, if integers are on the
    scale. `write_distance` gives source text.
    """

    steps: tuple[int, ...]
    usual_step: int
    write_distance: Callable[[int], str]
    one: int | None = None


class Measure(NamedTuple):
    """Where a value lies, if it is `finite`. `step` is the distance to its natural neighbour: the
    last digit of a decimal constant, or a day for a date."""

    scale: Scale
    ticks: Ticks
    step: int | None = None
    finite: BoolTerm = True


class Measured(Value):
    __slots__ = ()

    def measure(self) -> Measure | None:
        raise NotImplementedError

    def write_moved(self, distance: int) -> str | None:
        """Source text for the value at this distance from a constant one."""
        return None

    def blend(self, test: BoolTerm, other: "Measured", crowded: bool) -> Value | None:
        """One value that is this where `test` holds, and else the other, if there can be one.

        Constants stay apart unless they are `crowded`, so that real functions can run on each.
        """
        raise NotImplementedError

    def general_type(self) -> Type:
        """A type whose fresh value in a proof includes this one."""
        raise NotImplementedError


def measures(a: Value, b: Value) -> tuple[Measure, Measure] | None:
    """Two values on one scale. Either may be an integer, but not both."""
    ours, theirs = (side.measure() if isinstance(side, Measured) else None for side in (a, b))
    ours, theirs = ours or _as_integer(a, theirs), theirs or _as_integer(b, ours)
    return (ours, theirs) if ours and theirs and ours.scale is theirs.scale else None


def _as_integer(value: Value, beside: Measure | None) -> Measure | None:
    if not (isinstance(value, Int) and beside and (one := beside.scale.one)):
        return None
    step = None if isinstance(value.term, Node) else one
    return Measure(beside.scale, Ticks(value.term, one), step)


@dataclass(frozen=True, eq=False)
class MeasuredType(Type):
    """In a proof, `any_value` gives any value of the type, from the name for its variables."""

    any_value: Callable[[str], Value] | None = None


class CountType(Type):
    """The type of a float that counts something, such as seconds. Its neighbour at a boundary is
    one further, since no input gives the next float."""


class MeasuredFactory:
    """A factory of such values. Its arguments say little one by one, so it proposes the changes.

    It is `rivalled` if rows also try another whose values cannot be compared with its own, as naive
    and aware times cannot. A crash from mixing the two is of our own making.
    """

    rivalled = False

    def simpler(self, datum: Datum) -> Iterator[Datum]:
        """Rounder values nearby, the roundest first."""
        raise NotImplementedError

    def toward(self, datum: Datum, seen: Measure, wanted: Measure) -> Iterator[Datum]:
        """Values with which a run might see what it wanted, or a neighbour of that."""
        raise NotImplementedError

    def shifts(self, datum: Datum) -> Sequence[int] | None:
        """For a date: the distances to simpler ones, the simplest first."""
        return None

    def moved(self, datum: Datum, distance: int) -> Iterator[Datum]:
        """The value at that distance, if there is one."""
        raise NotImplementedError
