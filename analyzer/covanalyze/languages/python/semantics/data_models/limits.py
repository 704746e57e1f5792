"""Limits on a value, under the names of pydantic's keywords, and whether a value keeps them."""

import ast
import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any, NoReturn

from covanalyze.languages.python import library
from covanalyze.languages.python.library.comparing import is_true
from covanalyze.languages.python.library.kinds import MISSING, class_of
from covanalyze.languages.python.semantics.data_models.declarations import constant
from covanalyze.symbolic import terms
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import BoolTerm, IntTerm
from covanalyze.symbolic.signals import PathEnded
from covanalyze.symbolic.text import char_classes
from covanalyze.symbolic.values import NULL, Str, Unmodelled, Value

BOUNDS = {"gt": ">", "ge": ">=", "lt": "<", "le": "<="}
_LENGTHS = {"min_length": ">=", "max_length": "<="}
_SWITCHES = ("allow_inf_nan", "strict", "strip_whitespace", "to_lower", "to_upper")
_KNOWN = (*BOUNDS, *_LENGTHS, *_SWITCHES, "decimal_places", "max_digits", "multiple_of", "pattern")
_OLDER_NAMES = {"min_items": "min_length", "max_items": "max_length", "regex": "pattern"}
# pydantic matches with Rust's engine, which reads these otherwise than Python's.
_NOT_PORTABLE = re.compile(r"\[:|\\[pPzZ<>]|&&|--|~~|\[[^]]*\[|\{,")


def is_building_a_row(m: Machine) -> bool:
    return m.supplier is not None and not m.started


def give_up(m: Machine, what: str) -> NoReturn:
    """This path is not modelled. The search goes on with the others."""
    if m.mode == "find":
        raise PathEnded
    raise Unmodelled(what)


def insist(m: Machine, condition: BoolTerm, what: str) -> None:
    """The model is exact only where the condition holds."""
    if condition is False:
        give_up(m, what)
    m.require(condition, what)


def insist_on_plain(m: Machine, condition: BoolTerm, what: str) -> None:
    """As `insist`, for a value that rows need not try: leaving it out is worth no report."""
    if is_building_a_row(m):
        m.assume(condition)
    insist(m, condition, what)


def holds(m: Machine, symbol: str, a: Value, b: Value) -> BoolTerm:
    """The truth of a comparison, which may also be `is` or `in`."""
    return is_true(m, library.comparison(symbol)(m, a, b))


def _is_printable(char: IntTerm) -> BoolTerm:
    return terms.between(ord(" "), char, ord("~"))


def insist_on_printable(m: Machine, value: Value) -> None:
    if not isinstance(value, Str):
        give_up(m, "a value that is no text")
    insist_on_plain(
        m, char_classes.every(m, value, _is_printable), "text that is not printable ASCII"
    )


def limits_in(keywords: Mapping[str, ast.expr]) -> dict[str, Any] | None:
    """None if one of them is no limit, or its value is not known."""
    found = {_OLDER_NAMES.get(name, name): constant(node) for name, node in keywords.items()}
    if any(name not in _KNOWN or value is MISSING for name, value in found.items()):
        return None
    pattern = found.get("pattern")
    if pattern is not None and (not isinstance(pattern, str) or _NOT_PORTABLE.search(pattern)):
        return None
    return {name: value for name, value in found.items() if value is not None}


def call_library(
    m: Machine, dotted: str, args: Sequence[Value], keywords: Mapping[str, Value] | None = None
) -> Value:
    module, _, name = dotted.rpartition(".")
    owner = library.module(module) if module else None
    callee = library.member(owner, name) if owner else library.builtin(name)
    return library.call(m, callee or NULL, args, keywords or {})


def matches(m: Machine, how: str, pattern: str, text: Value) -> BoolTerm:
    """`how` is `search`, `match` or `fullmatch`."""
    return is_true(m, call_library(m, f"re.{how}", [library.constant(pattern), text]))


def _like(m: Machine, value: Value, limit: Any) -> Value:
    """A limit as pydantic takes it: 0.1 is `Decimal("0.1")` to a decimal."""
    as_decimal = class_of(value) is Decimal and isinstance(limit, float)
    return library.bridge.lift(m, Decimal(str(limit)) if as_decimal else limit)


def _has_few_digits(m: Machine, value: Value, limits: Mapping[str, Any]) -> BoolTerm:
    """Enough for `max_digits` and `decimal_places` to be kept, though not the only way."""
    places = limits.get("decimal_places", 0)
    whole = min(limits.get("max_digits", places + 15) - places, 15)
    size = call_library(m, "abs", [value])
    if whole < 1 or places > 12:
        return False

    def is_rounded() -> Value:
        rounded = call_library(m, "round", [value, library.constant(places)])
        return library.comparison("==")(m, rounded, value) or NULL

    small = holds(m, "<", size, library.constant(10**whole))
    return is_true(m, m.branch(small, is_rounded, lambda: library.constant(False)))


def is_within(m: Machine, value: Value, limits: Mapping[str, Any]) -> BoolTerm:
    """Whether the value, which is no union, keeps the limits. Gives up where that is not sure."""
    cls, found = class_of(value), []
    if cls is Decimal and m.concrete:
        insist_on_plain(m, is_true(m, library.call_method(m, value, "is_finite", (), {})), "NaN")
    if cls is float and limits:
        size = call_library(m, "abs", [value])
        insist_on_plain(
            m, holds(m, "<", size, library.constant(float("inf"))), "an infinite number"
        )
    for name, limit in limits.items():
        if name in BOUNDS:
            found.append(holds(m, BOUNDS[name], value, _like(m, value, limit)))
        elif name in _LENGTHS:
            found.append(holds(m, _LENGTHS[name], library.length(m, value), _like(m, NULL, limit)))
        elif name == "multiple_of":
            rest = library.binary("%")(m, value, _like(m, value, limit))
            found.append(holds(m, "==", rest, library.constant(0)))
            insist_on_plain(m, cls is int or found[-1], "multiple_of")  # a float has a tolerance
        elif name == "pattern":
            insist_on_printable(m, value)
            found.append(matches(m, "search", limit, value))
        elif name == "aware":
            zone = library.get_attribute(m, value, "tzinfo")
            found.append(holds(m, "is not" if limit else "is", zone, NULL))
        elif name == "version":
            version = library.get_attribute(m, value, "version")
            found.append(holds(m, "==", version, library.constant(limit)))
    if m.concrete and cls is Decimal and limits.keys() & {"decimal_places", "max_digits"}:
        insist_on_plain(m, _has_few_digits(m, value, limits), "the digits of a Decimal")
    return terms.all_of(found)
