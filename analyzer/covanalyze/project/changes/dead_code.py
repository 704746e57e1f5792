"""Which of a function's dead code its old version had too."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import replace

from covanalyze.criteria.branch import outcomes
from covanalyze.criteria.options import Options
from covanalyze.criteria.statement import statements
from covanalyze.ir.program import Function
from covanalyze.languages.language import Language, SourceFile
from covanalyze.suite.design.pipeline import outline_report
from covanalyze.suite.design.tabulating import Tabulator
from covanalyze.suite.results import FunctionReport, GoalResult, Table
from covanalyze.suite.search.pairs import Pairs
from covanalyze.suite.search.strategy import Search
from covanalyze.suite.subject import Subject


def with_old_dead_code(
    report: FunctionReport, language: Language, source: SourceFile, old: Function, options: Options
) -> FunctionReport:
    """Sets `was_dead` on each dead goal whose like is proved dead in the `old` function.

    `language` and `source` are the old version's. Whatever is not proved there counts as new.
    """
    options = replace(options, criterion="branch", scripts=False)
    before = outline_report(language, source, old, report.file)
    search = Search(Subject(language, old, options))
    tabulator = Tabulator(search, Pairs(search))
    # Only the goals that are written alike are searched: a whole table costs many times as much.
    wanted = {_written(report, goal) for table in report.tables for goal in table.dead}
    goals = (*outcomes(search.outline), *statements(search.outline))
    written = {goal: _written(before, tabulator.described(goal.describe())) for goal in goals}
    alike = [goal for goal in goals if written[goal] in wanted]
    search.settle(alike)
    known = Counter(written[goal] for goal in alike if search.status(goal) == "infeasible")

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
