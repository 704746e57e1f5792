"""Saying why a goal is still open."""

from collections.abc import Sequence

from covanalyze.criteria.goals import Goal
from covanalyze.ir.data import Cause
from covanalyze.suite.search.strategy import Search


def why_open(search: Search, goal: Goal | None, line: int) -> Cause:
    """Why the goal has neither a row nor a proof.

    The best answer is something that stopped a concrete run on the way to this line.
    """
    obstacles = search.pool.obstacles
    if search.no_inputs:
        return search.no_inputs
    if search.timed_out and not obstacles:
        return Cause("time", "", line)
    trace = search.proof_trace
    involved = trace.causes_in([goal.term(trace)]) if goal and not trace.gap else []
    met = [cause for cause in obstacles if cause.line <= line or cause in involved]
    if ranked := [cause for cause in met if cause in involved or cause.code == "stub"] or met:
        return max(ranked, key=lambda cause: cause.line)
    if search.timed_out:
        return Cause("time", "", line)
    gap = trace.gap._replace(code="size") if trace.gap and trace.gap.code == "time" else trace.gap
    return _blamed(search, involved) or _crash(search, line) or gap or Cause("search", "", line)


def _blamed(search: Search, involved: Sequence[Cause]) -> Cause | None:
    """Of the unknowns that the goal's term depends on, the one to name.

    An unmodelled call counts only if the search met it too. One that only the proof could not
    follow did not keep a row from being found.
    """
    hindering = [cause for cause in involved if cause in search.search_trace.causes.values()]
    threads = [cause for cause in involved if cause.code == "thread"]
    loops = [cause for cause in involved if cause.code == "loop"]
    variables = [cause for cause in involved if cause.code == "variable"]
    return next(reversed(hindering or threads or loops or variables), None)


def _crash(search: Search, line: int) -> Cause | None:
    """Every row so far ends in an implicit exception before this line."""
    endings = [row.outcome for row in search.pool.rows]
    if not endings or not all(each.implicit and each.line <= line for each in endings):
        return None
    last = max(endings, key=lambda each: each.line)
    return Cause("search", f"every input tried raises {last.error and last.error.name}", last.line)
