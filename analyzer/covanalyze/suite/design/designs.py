"""A function's report, with what it was made from."""

from collections.abc import Sequence
from typing import NamedTuple

from covanalyze.criteria.plan import Plan
from covanalyze.ir.program import Function
from covanalyze.suite.pool import Row
from covanalyze.suite.results import FunctionReport
from covanalyze.suite.search.strategy import Search


class Design(NamedTuple):
    """`function` is what the rows call. `plan` and `rows` are those of the report's last table.
    There is no `search` where the body could not be analysed."""

    report: FunctionReport
    function: Function
    search: Search | None = None
    plan: Plan = Plan(())
    rows: Sequence[Row] = ()
