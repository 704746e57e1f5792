"""Goals counted by state. All is said to be well only where nothing was passed over."""

from collections import Counter
from collections.abc import Sequence

from covanalyze.base.errors import InputError
from covanalyze.render.common.phrases import Phrase, Phrasebook
from covanalyze.suite.results import STATES, FunctionReport, Report, State


def count_states(functions: Sequence[FunctionReport]) -> dict[State, int]:
    tables = (table for function in functions for table in function.tables)
    counts = Counter(goal.state for table in tables for goal in table.goals)
    return {state: counts[state] for state in STATES}


def caveats(
    functions: Sequence[FunctionReport], errors: Sequence[InputError], say: Phrasebook
) -> list[Phrase]:
    """What the goals do not account for."""
    tables = [table for function in functions for table in function.tables]
    counts = {
        "errors": len(errors),
        "cut_short": sum(function.cut_short is not None for function in functions),
        "passed_over": sum(len({p for t in f.tables for p in t.passed_over}) for f in functions),
        "paths": sum(table.paths_left_out for table in tables),
    }
    return [
        say(f"caveat_{kind}", count=count, number=f"{count:,}")
        for kind, count in counts.items()
        if count
    ]


def goal_counts(
    functions: Sequence[FunctionReport], say: Phrasebook, errors: Sequence[InputError] = ()
) -> Phrase:
    """Such as "4 goals: 3 covered, 1 infeasible"."""
    counts, lacking = count_states(functions), caveats(functions, errors, say)
    total = sum(counts.values())
    if not total:
        said = say("goals_none_found" if lacking else "goals_none")
    elif counts["covered"] == total and not lacking:
        said = say("goals_all_covered", count=total)
    elif counts["unknown"] == total:
        said = say("goals_all_unknown", count=total)
    else:
        states = [say(f"count_{state}", count=count) for state, count in counts.items() if count]
        said = say("goals_by_state", count=total, states=say.listed(states))
    return say.clauses([said, *lacking])


def warning(report: Report, lang: str) -> str:
    """The totals, if the rows alone would look more complete than they are."""
    say, counts = Phrasebook(lang), count_states(report.functions)
    lacking = counts["unchecked"] or counts["unknown"] or caveats(report.functions, (), say)
    return goal_counts(report.functions, say).plain if lacking else ""
