"""Inputs of a caller that take a changed callee along each of its branches."""

from collections.abc import Iterator
from itertools import islice

from covanalyze.criteria.branch import outcomes
from covanalyze.ir.data import Inputs
from covanalyze.ir.program import Function, Unsupported
from covanalyze.ir.walk import Outline
from covanalyze.suite.pool import Grade
from covanalyze.suite.search.strategy import Search
from covanalyze.suite.search.through_caller import CallerSearch
from covanalyze.suite.subject import Subject

_MOST_SEEDS = 12
# The budgets of this search, as a share of those for a table.
_SHARE = 0.15


def covering(caller: Search, callee: Function) -> Iterator[Inputs]:
    own = caller.subject
    try:
        goals = outcomes(Outline(callee.body))
    except Unsupported:
        return
    if callee is own.function.as_callee:
        return
    subject = Subject(own.language, own.function, own.options, callee)
    subject.scale = own.usual_scale * _SHARE
    subject.search_deadline, subject.deadline = own.search_deadline, own.deadline
    search = CallerSearch(subject, caller.pool.lessons, lambda _, it: it <= Grade.CALLEE_RAISES, ())
    for run in islice((it for it in caller.pool.novel[::-1] if callee in it.called), _MOST_SEEDS):
        search.pool.offer(run.inputs)
    yield from (row.inputs for row in [*search.pool.rows])
    count = len(search.pool.rows)
    search.settle(goals)
    yield from (row.inputs for row in search.pool.rows[count:])
