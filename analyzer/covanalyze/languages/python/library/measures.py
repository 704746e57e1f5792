"""Choosing the model for an operator on a `Decimal`, a date or a duration.

Each function gives None where the real library, or the rules for an opaque value, should apply.
"""

import inspect
from contextlib import suppress
from datetime import date

from covanalyze.languages.python.library import dates, decimals
from covanalyze.languages.python.library.kinds import MISSING, Method, is_opaque, scalar
from covanalyze.languages.python.library.quantities import (
    DECIMAL,
    ONE,
    TIMEDELTA,
    Known,
    Quantity,
    real_class,
    write_decimal,
)
from covanalyze.symbolic import terms
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import BoolTerm
from covanalyze.symbolic.quantities import Measure, measures
from covanalyze.symbolic.values import NULL, Bool, Float, Int, Str, Unmodelled, Value

# A loop compares many values, which must not crowd out other hints.
_ROOM_FOR_HINTS = 150
_MOST_DIGITS = 16


def is_wholly_opaque(value: Value) -> bool:
    """Whether not even its class is known."""
    return is_opaque(value) and not isinstance(value, Quantity)


def _is_symbolic(m: Machine, *values: Value) -> bool:
    constants = (isinstance(each, Known) or scalar(each) is not MISSING for each in values)
    return not m.concrete and not all(constants)


def _suggest_sources(m: Machine, seen: Value, wanted: Value, measure: Measure) -> None:
    """A text or a plain number, from which the value that was seen may have been made."""
    if (
        not isinstance(seen, Known)
        or (ticks := measure.ticks.constant) is None
        or ticks.bit_length() > 400
    ):
        return
    step = measure.step or ONE
    for distance in (-step, step, 0):
        if measure.scale.one:
            text = write_decimal(ticks + distance, step)
            m.suggest(str(seen.payload), text)
            if len(text) < _MOST_DIGITS:
                m.suggest(float(seen.payload), float(text) if "." in text else int(text))
        elif isinstance(wanted, Known) and isinstance(seen.payload, date):
            m.suggest(
                seen.payload.isoformat(), (wanted.write_moved(distance) or "").replace(" ", "T")
            )


def _suggest(m: Machine, a: Value, b: Value) -> None:
    if len(m.hints) >= _ROOM_FOR_HINTS or (pair := measures(a, b)) is None:
        return
    if not any(each.name == DECIMAL.name for each in m.trace.factories):
        _suggest_sources(m, a, b, pair[1])
        _suggest_sources(m, b, a, pair[0])
    m.suggest(*pair[::-1])
    m.suggest(*pair)


def compare(m: Machine, symbol: str, a: Value, b: Value) -> BoolTerm | None:
    """`symbol` is one of `==`, `<` and `<=`."""
    if m.concrete:
        _suggest(m, a, b)
    if not _is_symbolic(m, a, b):
        return None
    decimal = decimals.is_decimal(a) or decimals.is_decimal(b)
    unlike = (Str,) if decimal else (Str, Int, Bool, Float)
    if any(each is NULL or isinstance(each, unlike) for each in (a, b)):
        return False if symbol == "==" else m.fail("TypeError")
    with suppress(Unmodelled):
        return (decimals.compare if decimal else dates.compare)(m, symbol, a, b)
    return None


def arithmetic(m: Machine, symbol: str, a: Value, b: Value) -> Value | None:
    decimal = decimals.is_decimal(a) or decimals.is_decimal(b)
    if not (_is_symbolic(m, a, b) or (decimal and m.proving)):
        return None
    if a is NULL or b is NULL:
        m.fail("TypeError")
    with suppress(Unmodelled):
        return (decimals.arithmetic if decimal else dates.arithmetic)(m, symbol, a, b)
    return None


def unary(m: Machine, symbol: str, value: Value) -> Value | None:
    """`-`, `+` and `abs`."""
    decimal = decimals.is_decimal(value)
    if symbol != "~" and (isinstance(value, Quantity) or (decimal and m.proving)):
        with suppress(Unmodelled):
            return (decimals.unary if decimal else dates.unary)(m, symbol, value)
    return None


def attribute(m: Machine, value: Value, name: str) -> Value | None:
    if not isinstance(value, Quantity):
        return None
    if name[0] != "_" and inspect.isroutine(getattr(real_class(value), name, None)):
        return Method(value, name)
    return None if value.type is DECIMAL else dates.attribute(m, value, name)


def is_true(value: Quantity) -> BoolTerm:
    if value.type is DECIMAL:
        return decimals.is_true(value)
    return value.type is not TIMEDELTA or terms.ne(value.ticks.term, 0)
