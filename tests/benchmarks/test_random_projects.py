"""A quick share of benchmarks/random_projects.py, and faults planted to test its judge."""

from dataclasses import replace

import pytest

from covanalyze.suite.results import Proof
from support import java_projects, java_sequences, python_projects, python_sequences
from support.judging import EVIDENCE, Judgement, analyse, judge
from support.junit import needs_junit

LANGUAGES = {
    "python": (python_projects.Project, python_sequences.observe),
    "java": (java_projects.Project, java_sequences.observe),
}
SEEDS = range(10)


def complaints(reports, observations):
    return sum(map(judge, reports, observations), Judgement()).complaints


def with_tables(reports, change):
    return [
        replace(
            report,
            functions=[replace(f, tables=(change(f.tables[0]),)) for f in report.functions],
        )
        for report in reports
    ]


def designed(language, seeds, folder):
    write, observe = LANGUAGES[language]
    projects = [write(seed) for seed in seeds]
    reports = [analyse(project, folder / str(project.seed), timeout=2) for project in projects]
    return reports, lambda reports: list(observe(projects, reports, folder / "run"))


EACH_LANGUAGE = pytest.mark.parametrize(
    "language", ["python", pytest.param("java", marks=needs_junit)]
)


@EACH_LANGUAGE
def test_the_judge_notices_planted_faults_and_an_empty_comparison(language, tmp_path):
    reports, observe = designed(language, SEEDS[:3], tmp_path)
    observations = observe(reports)

    def after(change):
        return complaints(with_tables(reports, change), observations)

    def call_all_dead(table):
        goals = [goal for goal in table.goals if goal.kind == "outcome"]
        dead = [replace(goal, status="infeasible", proof=Proof("conflict")) for goal in goals]
        return replace(table, dead=dead)

    refuted = [each for each in after(call_all_dead) if each.startswith("false proof")]
    assert len(refuted) > 10
    assert any(" then " in each for each in refuted), "no witness is a sequence of calls"

    def drop_a_statement(table):
        rows = [replace(case, statements=case.statements - {0}) for case in table.cases]
        return replace(table, cases=rows)

    assert any(each.startswith("wrong route") for each in after(drop_a_statement))

    def empty(table):
        return replace(table, cases=(), goals=(), dead=())

    assert after(empty) == [f"compared no {each}" for each in EVIDENCE]
    idle = [replace(each, reached={}, replays=[]) for each in observations]
    assert complaints(reports, idle) == after(empty)

    def change_the_result(table):
        rows = [replace(c, script=replace(c.script, **wrong(c.script))) for c in table.cases]
        return replace(table, cases=rows)

    def wrong(script):
        if language == "python":
            return {"checks": ("assert result == 12345",)}
        return {"inline": None, "checks": ("org.junit.jupiter.api.Assertions.fail();",)}

    changed = with_tables(reports, change_the_result)
    assert any(each.startswith("wrong result") for each in complaints(changed, observe(changed)))
