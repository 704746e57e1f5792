"""The implicit exceptions that can leave a function, each with an input."""

from collections.abc import Sequence
from functools import partial

from covanalyze.ir.program import Function
from covanalyze.ir.types import DEFAULT
from covanalyze.suite.places import places, weight
from covanalyze.suite.pool import Row
from covanalyze.suite.reduce.shrinking import shrink
from covanalyze.suite.search.strategy import Search
from covanalyze.symbolic import terms
from covanalyze.symbolic.nodes import BoolTerm
from covanalyze.symbolic.quantities import MeasuredFactory

_MOST_SEARCHED = _MOST_LISTED = 8
_SHRINKING = 3_000


def _site(row: Row) -> tuple[int, str] | None:
    error = row.outcome.error
    return (row.outcome.line, error.name) if error and row.outcome.implicit else None


def _is_at(site: tuple[int, str], row: Row) -> bool:
    return _site(row) == site


def _nulls(row: Row) -> tuple[object, ...]:
    """The exception and the null arguments of a row, or nothing if it has no null argument.

    Rows that agree in these are one finding, however many lines trip over the null.
    """
    nulls = [at for at, datum in enumerate(row.inputs.arguments) if datum.type.kind == "none"]
    return (row.outcome.error, *nulls) if nulls else ()


def _is_fair(function: Function, row: Row) -> bool:
    """Whether a caller could cause this crash.

    Assigning fields, or passing an unlikely type, can break any function, so neither counts.
    """
    made = (place.datum.factory for place in places(function.parameters, row.inputs))
    rivalled = any(isinstance(each, MeasuredFactory) and each.rivalled for each in made)
    if rivalled and row.outcome.error and row.outcome.error.name == "TypeError":
        return False
    return all(given.kind != "field" for given, _ in row.inputs.given) and all(
        each.type.kind != "any" or datum.type in (DEFAULT, *each.type.candidates[:1])
        for each, datum in zip(function.parameters, row.inputs.arguments, strict=True)
    )


def can_also_raise(search: Search, shown: Sequence[Row]) -> tuple[list[Row], int]:
    """One row for each line and exception that the rows `shown` lack, and how many more there may
    be: those that the list has no room for, and those that were not looked into."""
    pool, subject = search.pool, search.subject
    unsearched: list[tuple[int, str]] = []
    if any(row.route.whole for row in pool.rows) and not subject.late:
        finder, known = search.quick_finder, set(map(_site, pool.rows))
        guards: dict[tuple[int, str], BoolTerm] = {}
        for guard, error, origin in finder.trace.exits:
            if (
                origin
                and origin.implicit
                and (place := (origin.line, error.type.name)) not in known
            ):
                guards[place] = terms.or_(guards.get(place, False), guard)
        for guard in list(guards.values())[:_MOST_SEARCHED]:
            if model := finder.check([guard, finder.modest], 0.3).guess:
                finder.offer(model)
        unsearched = list(guards)[_MOST_SEARCHED:]
    found: dict[tuple[int, str], Row] = {}
    for row in sorted(pool.rows, key=lambda row: weight(row.inputs)):
        if (site := _site(row)) and _is_fair(subject.function, row):
            found.setdefault(site, row)
    blamed = {_nulls(row): None for row in shown if _site(row)}
    rows: list[Row] = []
    left_out = len(set(unsearched) - set(map(_site, pool.rows)))
    for site in sorted(found.keys() - set(map(_site, shown))):
        row = found[site]
        if _nulls(row) and _nulls(row) in blamed:
            continue
        if len(rows) < _MOST_LISTED:
            budget = 0 if subject.overdue else _SHRINKING
            row = shrink(subject.function, pool, row, partial(_is_at, site), budget)
            rows += [] if _nulls(row) and _nulls(row) in blamed else [row]
        else:
            left_out += 1
        blamed[_nulls(row)] = None
    return rows, left_out
