"""Constraints, reduced to the few kinds of test that their annotations come down to."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Literal, NamedTuple

from covanalyze.symbolic.regex.program import Pattern

Kind = Literal[
    "present",  # only that it is not null
    "null",
    "size",  # the length of a text or collection lies within the limits
    "filled",  # a text has a character that is no white space
    "range",  # a number lies within the limits
    "digits",  # a number has at most `digits` before and after its point
    "true",
    "false",
    "format",  # a text has the `format`
    "past",
    "future",
]

# The years between which a generated test is taken to run.
FIRST_YEAR, LAST_YEAR = 2020, 2100


class Limit(NamedTuple):
    value: Decimal
    is_allowed: bool = True


class Format(NamedTuple):
    """A text that matches all of `valid` has the format.

    With `possible`, only a text that does not match that either is known to lack it.
    """

    valid: Pattern
    possible: Pattern | None = None
    example: str = ""


@dataclass(frozen=True)
class Constraint:
    """`text` is the annotation as a report shows it. Null meets it, unless it is `required`."""

    kind: Kind
    text: str
    required: bool = False
    low: Limit | None = None
    high: Limit | None = None
    digits: tuple[int, int] = (0, 0)
    format: Format | None = None


@dataclass(frozen=True)
class Rules:
    """All that is declared of one parameter or property.

    `elements` has the rules on each type argument. With `cascades`, it is marked `@Valid`.
    """

    constraints: tuple[Constraint, ...] = ()
    elements: tuple["Rules", ...] = ()
    cascades: bool = False

    def __bool__(self) -> bool:
        return bool(self.constraints) or any(self.elements)

    def __add__(self, other: "Rules") -> "Rules":
        constraints = tuple(dict.fromkeys((*self.constraints, *other.constraints)))
        elements = self.elements if any(self.elements) else other.elements
        return Rules(constraints, elements, self.cascades or other.cascades)

    def element(self, index: int) -> "Rules":
        """Those for the item at this index, where a map's keys and values alternate."""
        return self.elements[index % len(self.elements)] if self.elements else Rules()

    def lengths(self) -> tuple[int | None, int | None]:
        """The least and the greatest length allowed."""
        sized = [each for each in self.constraints if each.kind in ("size", "filled")]
        lows = [int(each.low.value) for each in sized if each.low]
        highs = [int(each.high.value) for each in sized if each.high]
        return max(lows, default=None), min(highs, default=None)

    def step(self, is_whole: bool) -> Decimal:
        """The distance between neighbouring numbers: a cent, unless the constraints say more."""
        places = [each.digits[1] for each in self.constraints if each.kind == "digits"]
        limits = [it.value for each in self.constraints for it in (each.low, each.high) if it]
        written = max([2, *(-int(each.as_tuple().exponent) for each in limits)])
        return Decimal(1).scaleb(0 if is_whole else -min(places, default=written))

    def numbers(self, is_whole: bool) -> tuple[Decimal | None, Decimal | None]:
        """The least and the greatest number allowed, in whole steps."""
        step = self.step(is_whole)

        def inside(limit: Limit, way: int) -> Decimal:
            count = limit.value / step
            whole = count.to_integral_value("ROUND_CEILING" if way > 0 else "ROUND_FLOOR")
            return (int(whole) + way * (whole == count and not limit.is_allowed)) * step

        ranged = [each for each in self.constraints if each.kind in ("range", "digits")]
        lows = [inside(each.low, 1) for each in ranged if each.low]
        highs = [inside(each.high, -1) for each in ranged if each.high]
        return max(lows, default=None), min(highs, default=None)
