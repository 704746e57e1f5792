"""The rows of every Java fixture, written as JUnit tests, compile and pass."""

import pytest

from covanalyze.criteria.options import Options
from support.junit import files_of, needs_junit, run_junit
from support.verdicts import FIXTURES, all_checks

pytestmark = needs_junit


@pytest.fixture(scope="module")
def replayed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("junit")
    (folder / "precious.txt").touch()
    checks = {check.function: check for check in reversed(all_checks("java"))}
    reports = [check.report(scripts=True, timeout=2) for check in reversed(checks.values())]
    files = files_of(reports, Options())
    sources = sorted((FIXTURES / "verdicts/java").rglob("[A-Z]*.java"))
    return folder, reports, files, run_junit(files, sources, folder)


def test_every_row_passes_or_says_why_it_cannot_run(replayed):
    _, reports, _, results = replayed
    assert results["failed"] == []
    rows = sum(len(report.tables[0].cases) for report in reports)
    assert len(results["passed"]) + len(results["disabled"]) == rows
    assert len(results["passed"]) > rows / 2
    disabled = {line.partition(":")[0] for line in results["disabled"]}
    assert disabled == {"clean", "purge", "truncate"}


def test_no_outside_effect_happens(replayed):
    assert (replayed[0] / "precious.txt").exists()


def test_files_stand_in_their_packages_and_need_mockito_only_for_stubs(replayed):
    files = replayed[2]
    assert [name for name, text in files.items() if "mockito" in text] == [
        "MutantsBranchTest.java",
        "SoundnessBranchTest.java",
        "shop/service/CheckoutBranchTest.java",
    ]


def test_many_plain_rows_share_a_parameterized_test(replayed):
    assert (
        "void onText_cases(String covers, String unit, long expected)"
        in (replayed[2]["ControlFlowBranchTest.java"])
    )
