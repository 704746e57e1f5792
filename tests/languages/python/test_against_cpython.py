"""Rows take their route to their result on CPython, and no input reaches what is infeasible."""

from collections import Counter

import pytest

from covanalyze.suite.design.pipeline import design
from support import python_programs
from support.python_replay import loaded, refute, replay
from support.verdicts import FIXTURES, options_from, read, report_of

PATHS = sorted((FIXTURES / "verdicts" / "python").glob("*.py"))


@pytest.mark.parametrize("path", PATHS, ids=lambda path: path.stem)
def test_fixture_rows(path):
    language, source = read(path)
    rows = replayed = 0
    for function in source.functions:
        report = design(
            language, source, function, options_from("cdc", scripts=True, timeout=1), str(path)
        )
        with loaded(source.text, report) as module:
            replayed += replay(module, report)
        rows += len(report.tables[0].cases)
    assert replayed > rows / 3


@pytest.mark.filterwarnings("ignore::SyntaxWarning")
@pytest.mark.parametrize("collections", [False, True], ids=["scalars", "collections"])
def test_random_programs(collections):
    counts = Counter()
    for seed in range(6):
        counts += python_programs.check(seed, collections, timeout=0.7)
    assert counts["rows"] > 6
    assert counts["proofs"] > 6


@pytest.mark.parametrize(("old", "new"), [("x < 0", "x < -50"), ('"negative"', '"minus"')])
def test_the_replay_notices_another_program(old, new):
    language, source = read(FIXTURES / "verdicts" / "python" / "scalars.py")
    function = next(each for each in source.functions if each.name == "sign_of_int")
    report = design(language, source, function, options_from("branch", scripts=True), "scalars.py")
    with loaded(source.text.replace(old, new), report) as module, pytest.raises(AssertionError):
        replay(module, report)


@pytest.mark.parametrize(
    ("arguments", "complaint"), [([7], "false infeasible"), ([7, 7], "no call entered")]
)
def test_the_refutation_notices_another_program_and_calls_that_fail(tmp_path, arguments, complaint):
    text = "def f(x: int):\n    if x > 5 and x < 3:\n        return 1\n"
    (tmp_path / "dead.py").write_text(text)
    report = report_of(tmp_path / "dead.py", "f")
    with (
        loaded(text.replace("3", "9"), report) as module,
        pytest.raises(AssertionError, match=complaint),
    ):
        refute(module, report, [arguments])
