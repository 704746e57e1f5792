"""Which of a function's dead code its old version had too."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import replace

from covanalyze.criteria.options import Options
from covanalyze.ir.program import Function
from covanalyze.languages.language import Language, SourceFile
from covanalyze.suite.design.pipeline import design
from covanalyze.suite.results import FunctionReport, GoalResult, Table


def with_old_dead_code(
    report: FunctionReport, language: Language, source: SourceFile, old: Function, options: Options
) -> FunctionReport:
    """Sets `was_dead` on each dead goal whose like is proved dead in the `old` function.

    `language` and `source` are the old version's. Whatever is not proved there counts as new.
    """
    options = replace(options, criterion="branch", scripts=False)
    before = design(language, source, old, options, report.file)
    known = Counter(_written(before, goal) for goal in before.tables[0].dead)

    def marked(table: Table) -> Table:
        left, dead = known.copy(), []
        for goal in table.dead:
            left[_written(report, goal)] -= 1
            dead.append(replace(goal, was_dead=left[_written(report, goal)] >= 0))
        return replace(table, dead=tuple(dead))

    return replace(report, tables=tuple(map(marked, report.tables)))


def _written(function: FunctionReport, goal: GoalResult) -> Hashable:
    """What is dead, wherever it stands and however it is laid out."""
    text, outcome = goal.label, None
    if goal.statement is not None:
        text = function.statements[goal.statement].text
    elif goal.steps:
        decision, outcome = function.decisions[goal.steps[0].decision], goal.steps[0].outcome
        text = decision.text
        if outcome is not None and outcome < len(decision.labels):
            text, outcome = f"{text}:{decision.labels[outcome].text}", None
    return goal.kind, "".join(text.replace("'", '"').split()), outcome
