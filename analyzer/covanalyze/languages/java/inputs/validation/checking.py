"""Whether a value meets its rules. On the solver's inputs, the answer is a term."""

from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from covanalyze.languages.java.inputs.validation import measures
from covanalyze.languages.java.inputs.validation.constraints import (
    FIRST_YEAR,
    LAST_YEAR,
    Constraint,
    Format,
    Rules,
)
from covanalyze.symbolic import floats, terms
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import BoolTerm, IntTerm, Node
from covanalyze.symbolic.regex import cost, matching
from covanalyze.symbolic.regex.program import Pattern
from covanalyze.symbolic.values import NULL, Bool, Float, Str, Unmodelled, Value, options


class Check(NamedTuple):
    """Where `holds` does not, the constraint is broken; or, without `certain`, it may be."""

    subject: str
    constraint: Constraint
    holds: BoolTerm
    certain: bool


def _within(constraint: Constraint, digits: IntTerm, scale: int = 0) -> BoolTerm:
    found: list[BoolTerm] = []
    for limit, is_low in (constraint.low, True), (constraint.high, False):
        if limit:
            bound = Fraction(limit.value) * Fraction(10) ** scale
            pair = bound.numerator, terms.mul(digits, bound.denominator)
            compare = terms.le if limit.is_allowed else terms.lt
            found.append(compare(*pair) if is_low else compare(*pair[::-1]))
    return terms.all_of(found)


def _in_range(constraint: Constraint, value: Value) -> BoolTerm:
    if parts := measures.scaled(value):
        return _within(constraint, *parts)
    if isinstance(value, Float):
        found: list[BoolTerm] = []
        for limit, is_low in (constraint.low, True), (constraint.high, False):
            if limit:
                pair = float(limit.value), value.term
                compare = floats.le if limit.is_allowed else floats.lt
                found.append(compare(*pair) if is_low else compare(*pair[::-1]))
        return terms.all_of(found)
    if isinstance(value, Str) and value.text is not None:
        if (amount := measures.amount(value)) is None:
            return False
        scale = -int(amount.as_tuple().exponent)
        return _within(constraint, int(Fraction(amount) * Fraction(10) ** scale), scale)
    return True


def _has_digits(constraint: Constraint, value: Value) -> BoolTerm:
    """Zeros at the end of a `BigDecimal` count."""
    before, after = constraint.digits
    if (amount := measures.amount(value)) is None:
        parts = measures.scaled(value)
        return terms.and_(not parts or parts[1] <= after, _in_range(constraint, value))
    _, digits, exponent = amount.as_tuple()
    return len(digits) + int(exponent) <= before and -int(exponent) <= after


def _matches(pattern: Pattern, text: str) -> bool | None:
    """None if finding out would take too long."""
    if cost.steps(pattern, text, "fullmatch") is None:
        return None
    return pattern.real.fullmatch(text) is not None


def _has_format(m: Machine, format: Format, value: Str) -> tuple[BoolTerm, bool]:
    if (text := value.text) is None:
        if format.possible or format.valid.tree.getwidth()[0] > len(value.chars):
            return True, True  # it is left to mending
        return matching.find(m, format.valid, value, "fullmatch").matched, True
    if format.possible:
        is_plain = format.valid.real.fullmatch(text) is not None
        return is_plain, format.possible.real.fullmatch(text) is None
    # Java and Python disagree on some characters beyond ASCII.
    matched = _matches(format.valid, text)
    is_odd = any("\ud800" <= char <= "\udfff" for char in text)
    return bool(matched) and not is_odd, matched is not None and text.isascii()


def _meets(m: Machine, constraint: Constraint, value: Value) -> tuple[BoolTerm, bool]:
    """See `Check`. A value that cannot be looked into, such as a mock, passes."""
    kind = constraint.kind
    if value is NULL or kind == "null":
        return value is NULL and not constraint.required, True
    if kind == "size" and (length := measures.length(m, value)) is not None:
        holds = _within(constraint, length)
        # The solver's texts and lists may all be too short. Mending lengthens them.
        return (holds is False and isinstance(length, Node)) or holds, True
    if kind == "filled" and isinstance(value, Str):
        shown = (
            terms.and_(terms.lt(at, value.length), terms.gt(char, ord(" ")))
            for at, char in enumerate(value.chars)
        )
        return terms.any_of(shown), True
    if kind in ("range", "digits"):
        return (_in_range if kind == "range" else _has_digits)(constraint, value), True
    if kind in ("true", "false") and isinstance(value, Bool):
        return terms.iff(value.term, kind == "true"), True
    if constraint.format and isinstance(value, Str):
        return _has_format(m, constraint.format, value)
    if kind in ("past", "future") and (year := measures.year(m, value)) is not None:
        past, future = terms.lt(year, FIRST_YEAR), terms.gt(year, LAST_YEAR)
        return (past, future is True) if kind == "past" else (future, past is True)
    return True, True


def checks(m: Machine, rules: Rules, held: Value, subject: str) -> Iterator[Check]:
    """One for each constraint on the value or on one of its items."""
    for guard, value in options(held):
        for constraint in rules.constraints:
            try:
                holds, certain = _meets(m, constraint, value)
            except Unmodelled:
                continue
            yield Check(subject, constraint, terms.implies(guard, holds), certain)
        for at, (present, item) in enumerate(
            measures.items(m, value) if any(rules.elements) else ()
        ):
            name = f"{subject}[{at // len(rules.elements)}]"
            for each in checks(m, rules.element(at), item, name):
                yield each._replace(holds=terms.implies(terms.and_(guard, present), each.holds))


def failures(m: Machine, rules: Rules, value: Value, subject: str = "") -> list[Check]:
    """For a concrete value."""
    return [each for each in checks(m, rules, value, subject) if each.holds is False]
