"""Rows take their route to their result on CPython, and no input reaches what is infeasible."""

import pytest

from covanalyze.suite.design import design
from support import python_programs
from support.python_replay import loaded, replay
from support.verdicts import FIXTURES, options_from, read

PATHS = sorted((FIXTURES / "verdicts" / "python").glob("*.py"))


@pytest.mark.parametrize("path", PATHS, ids=lambda path: path.stem)
def test_fixture_rows(path):
    language, source = read(path)
    for function in source.functions:
        report = design(
            language, source, function, options_from("cdc", scripts=True, timeout=1), str(path)
        )
        with loaded(source.text, report) as module:
            replay(module, report)


@pytest.mark.filterwarnings("ignore::SyntaxWarning")
@pytest.mark.parametrize("collections", [False, True], ids=["scalars", "collections"])
@pytest.mark.parametrize("seed", range(6))
def test_random_program(seed, collections):
    python_programs.check(seed, collections, timeout=0.7)


@pytest.mark.parametrize(("old", "new"), [("x < 0", "x < -50"), ('"negative"', '"minus"')])
def test_the_replay_notices_another_program(old, new):
    language, source = read(FIXTURES / "verdicts" / "python" / "scalars.py")
    function = next(each for each in source.functions if each.name == "sign_of_int")
    report = design(language, source, function, options_from("branch", scripts=True), "scalars.py")
    with loaded(source.text.replace(old, new), report) as module, pytest.raises(AssertionError):
        replay(module, report)
