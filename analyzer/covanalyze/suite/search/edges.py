"""Rows at the edges of declared constraints, made by changing a valid row."""

from collections.abc import Sequence
from itertools import zip_longest

from covanalyze.criteria.declared_limits import AtEdge
from covanalyze.ir.data import Inputs
from covanalyze.suite.places import put, weight
from covanalyze.suite.pool import Grade, Pool
from covanalyze.suite.subject import Subject

# The rows from which each edge is tried.
_MOST_STARTS = 4


def _moved(subject: Subject, inputs: Inputs, goals: Sequence[AtEdge]) -> Inputs:
    for edge in (goal.edge for goal in goals):
        if (datum := edge.move(inputs.arguments[edge.root])) is not None:
            inputs = put(subject.function.parameters, inputs, (edge.root,), datum)
    return inputs


def reach_edges(subject: Subject, pool: Pool) -> list[AtEdge]:
    """The function's edges as goals, each with a row if one can be made."""
    validator = subject.language.validator(subject.function)
    goals = [*map(AtEdge, validator.edges(subject.options.three_value))] if validator else []
    if not goals:
        return []
    # Of the best rows, those that run most of the function are likeliest to use the value.
    rows = sorted(
        pool.rows,
        key=lambda row: (
            len(row.broken),
            row.grade,
            row.outcome.kind != "returns",
            -len(row.route.statements),
            weight(row.inputs),
        ),
    )
    valid: dict[str, list[AtEdge]] = {}
    for goal in goals:
        if goal.edge.is_valid:
            valid.setdefault(goal.edge.subject, []).append(goal)
    # The valid edges of different inputs can share rows.
    shared = [list(filter(None, group)) for group in zip_longest(*valid.values())]
    for group in shared if rows else ():
        pool.offer(_moved(subject, rows[0].inputs, group))
    for goal in goals:
        wanted = Grade.CLEAN if goal.edge.is_valid else Grade.INVALID
        for row in rows[:_MOST_STARTS]:
            if pool.grade(goal) > wanted and not subject.overdue:
                moved = _moved(subject, row.inputs, [goal])
                pool.offer(pool.valid_but(moved, [goal.edge.subject]), mends=0)
    return goals
