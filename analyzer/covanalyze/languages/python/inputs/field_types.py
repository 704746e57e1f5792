"""The types from which rows draw the value of a field that has limits, or a shape."""

import contextlib
import math
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from decimal import Decimal
from typing import Any, NamedTuple

from covanalyze.ir.program import Parameter
from covanalyze.ir.types import BOOL, NONE, Type, guess
from covanalyze.languages.python import library
from covanalyze.languages.python.inputs import library_factories
from covanalyze.languages.python.inputs.library_factories import LibraryFactory, made_by
from covanalyze.languages.python.library import BYTES, FLOAT, INT, STR
from covanalyze.languages.python.program.classes import UserClass
from covanalyze.languages.python.semantics.data_models import shapes
from covanalyze.languages.python.semantics.data_models.limits import BOUNDS
from covanalyze.languages.python.semantics.data_models.shapes import Shape
from covanalyze.symbolic import terms
from covanalyze.symbolic.modes.simplest import simplest
from covanalyze.symbolic.regex import matching, sampling
from covanalyze.symbolic.values import Unmodelled

Limits = Mapping[str, Any]
_SCALARS = {"int": INT, "float": FLOAT, "bool": BOOL, "str": STR, "bytes": BYTES}
_SAMPLES = {
    "email": ("user@example.com", "other@example.org"),
    "url": ("https://example.com/", "http://example.org/a"),
}
_LONGEST = 300


def _keeps(number: Decimal, limits: Limits) -> bool:
    known = {key: Decimal(str(limits[key])) for key in (*BOUNDS, "multiple_of") if key in limits}
    tests: dict[str, Callable[[Decimal], bool]] = {
        "gt": number.__gt__,
        "ge": number.__ge__,
        "lt": number.__lt__,
        "le": number.__le__,
        "multiple_of": lambda step: number % step == 0,
    }
    is_short = round(number, limits.get("decimal_places", 9)) == number
    return is_short and all(tests[key](limit) for key, limit in known.items())


def _numbers(limits: Limits) -> list[Decimal]:
    """A few that keep the limits, the simplest first."""
    ends = [Decimal(str(limits[key])) for key in BOUNDS if key in limits]
    step = Decimal(str(limits.get("multiple_of", 1)))
    near = [(end // step + more) * step for end in ends for more in (0, 1, -1, 2)]
    found = [*map(Decimal, (0, 1, -1)), *near, *ends, *(step * n for n in (1, 2, 10, 100))]
    found += [sum(ends, Decimal()) / 2, *(end + Decimal("0.01") for end in ends)]
    return [each + 0 for each in dict.fromkeys(found) if _keeps(each, limits)]


def _integers(of: Type, limits: Limits) -> list[Type]:
    lows = [math.floor(limits["gt"]) + 1 if "gt" in limits else None, limits.get("ge")]
    highs = [math.ceil(limits["lt"]) - 1 if "lt" in limits else None, limits.get("le")]
    low = max((math.ceil(each) for each in lows if each is not None), default=None)
    high = min((math.floor(each) for each in highs if each is not None), default=None)
    if "multiple_of" not in limits:
        return [replace(of, low=low, high=high, example=terms.clamp(0, low, high) or None)]
    listed = tuple(int(each) for each in _numbers(limits) if each % 1 == 0)
    return [replace(of, only=listed)] if listed else []


def _texts(of: Type, limits: Limits) -> list[Type]:
    least, most = limits.get("min_length", 0), limits.get("max_length", _LONGEST)
    if "pattern" not in limits or of.name != "str":
        lengths = range(least, min(most, least + 8) + 1) if least <= _LONGEST else ()
        return [replace(of, length=each) for each in dict.fromkeys([*lengths, most])][
            : 10 * bool(lengths)
        ]
    found = sampling.samples(matching.compiled(limits["pattern"], 0)).matching
    padded = (
        it
        for each in found
        for it in (each, each.ljust(least, each[-1:] or "a"), each.rjust(least, each[:1] or "a"))
    )
    valid = (
        each
        for each in padded
        if least <= len(each) <= most and each.isascii() and each.isprintable()
    )
    listed = tuple(each for each in dict.fromkeys(valid) if re.search(limits["pattern"], each))
    return [replace(of, only=listed)] if listed else []


def _valid(of: Type, limits: Limits) -> list[Type] | None:
    """Types all of whose values keep the limits. None if the limits say nothing of this type."""
    is_bounded = bool(limits.keys() & {*BOUNDS, "multiple_of"})
    is_sized = bool(limits.keys() & {"min_length", "max_length", "pattern"})
    if of.only:
        return None
    if of.kind == "int" and is_bounded:
        return _integers(of, limits)
    if of.kind == "float" and (is_bounded or limits.get("allow_inf_nan") is False):
        numbers = tuple(map(float, _numbers(limits)))
        return [replace(of, only=numbers)] if numbers else []
    if of.name == shapes.DECIMAL and (is_bounded or "decimal_places" in limits):
        texts = Parameter("value", replace(STR, only=tuple(f"{it:f}" for it in _numbers(limits))))
        return [made_by(of.name, LibraryFactory(of.name, [texts]))] if texts.type.only else []
    if of.kind == "str" and is_sized:
        return _texts(of, limits)
    if of.kind in ("list", "tuple") and is_sized and not of.fixed:
        least = limits.get("min_length", 0)
        most = min(limits.get("max_length", least + 3), least + 3)
        return [replace(of, length=each) for each in range(least, most + 1)]
    return None


def _starts_valid(of: Type, limits: Limits) -> bool:
    """Whether the simplest value of the type, which is zero or empty, keeps the limits."""
    if of.kind == "float" or of.name == shapes.DECIMAL:
        return _keeps(Decimal(), limits)
    return of.kind != "int" and not limits.get("min_length") and "pattern" not in limits


def _narrowed(of: Type, limits: Limits, is_checked: bool) -> Iterator[Type]:
    valid = None
    # A limit may be of any type, and a pattern may not compile.
    with contextlib.suppress(ArithmeticError, TypeError, ValueError, re.error, Unmodelled):
        valid = _valid(of, limits)
    if valid is None or (is_checked and _starts_valid(of, limits)):
        yield of
    elif not is_checked or (of.kind == "int" and "multiple_of" not in limits):
        yield from valid
    elif valid and of.kind in ("float", "str") and not limits.keys() & {"multiple_of", "pattern"}:
        yield replace(of, example=simplest(valid[0]).value)
    else:
        yield from (*valid[:1], of)


def narrowed(of: Type, limits: Limits, is_checked: bool = False) -> Type:
    """The values of the type that keep limits such as `{"gt": 0, "max_length": 5}`.

    `data_models.limits.limits_in` reads those off a call's keywords. If whatever takes the value
    `is_checked` by them, invalid values are left in where a type cannot exclude just those.
    A proof assumes only what it did of `of`.
    """
    found = [it for each in of.candidates for it in _narrowed(each, limits, is_checked)]
    return replace(guess(*found, bound=of.bound if of.kind == "any" else of), name=of.name)


class ShapeTypes(NamedTuple):
    """`anything` is what to try where a shape leaves that open. With `zoned`, datetimes may be
    aware. `of_class` gives the type for one of the user's classes."""

    anything: Callable[[], Type]
    zoned: bool
    of_class: Callable[[UserClass], Type]

    def _literal(self, shape: Shape) -> Type:
        found: dict[Type, list[Any]] = {}
        for each in shape.values:
            found.setdefault(each.type, []).append(library.kinds.scalar(each))
        plain = ("bool", "int", "float", "str")
        return guess(
            *(replace(of, only=tuple(it)) if of.name in plain else of for of, it in found.items())
        )

    def _instance(self, shape: Shape) -> Type:
        if shape.limits.get("aware"):
            return library_factories.moment(0)
        if shape.limits.get("zoned"):  # whether they are depends on a setting, and most are
            return guess(library_factories.moment(0), library_factories.moment(None))
        zoned = "aware" not in shape.limits and self.zoned
        return (
            _SCALARS.get(shape.name) or library_factories.library_type(shape.name, zoned) or guess()
        )

    def _unlimited(self, shape: Shape) -> Type:
        inner = self if shape.kind == "union" else self._replace(anything=lambda: guess(STR, INT))
        args = [inner.of(each) for each in shape.args]
        match shape.kind:
            case "any" | "declared":
                return self.anything()
            case "none":
                return NONE
            case "instance":
                return self._instance(shape)
            case "class" if shape.cls:
                return self.of_class(shape.cls)
            case "literal":
                return self._literal(shape)
            case "union":
                return guess(*sorted(args, key=lambda each: each.candidates == (NONE,)))
            case "list":
                return library.list_of(*args)
            case "set":
                return library.set_of(*args)
            case "dict":
                return library.dict_of(*args)
            case "tuple" if shape.limits.get("fixed"):
                return library.tuple_of(*args)
            case "tuple":
                return library.tuple_of_any_length(*args)
            case "email":
                return guess(replace(STR, only=_SAMPLES["email"]), STR)
            case "url":
                return replace(STR, only=_SAMPLES["url"])
            case "secret":
                return STR
        return guess()

    def of(self, shape: Shape) -> Type:
        """It has no candidates if no value is sure to fit."""
        found = self._unlimited(shape)
        return guess(*narrowed(found, shape.limits, is_checked=True).candidates)
