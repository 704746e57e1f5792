"""Bad source gets a clear error or an `unknown`: never a crash, and never a false verdict."""

import os
import random
import re

import pytest

from covanalyze.base.errors import InputError
from covanalyze.criteria.options import Options
from covanalyze.languages.language import language_name, open_language
from covanalyze.suite.design.pipeline import design
from support.command import run_json
from support.verdicts import FIXTURES

NEIGHBOUR = "def fine(a: int):\n    return 1 if a else 2\n\n"
SOURCES = sorted(path for path in (FIXTURES / "verdicts").glob("*/*.*") if path.is_file())
# Raise this for a longer search.
MUTANTS = int(os.environ.get("COVANALYZE_MUTANTS", "3"))


@pytest.mark.parametrize(
    "body",
    [
        "if 9 ** 9 ** 9 > n:\n        return 1",
        "if len('a' * 10 ** 12) > n:\n        return 1",
        "if len([0] * 10 ** 12) > n:\n        return 1",
        "if 1 << 10 ** 12 > n:\n        return 1",
        "if sum(range(10 ** 12)) > n:\n        return 1",
        "import re\n    if re.match('(a*)*b', 'a' * 60) or n:\n        return 1",
        "if f(n) > 0:\n        return 1",
    ],
)
def test_work_without_end_is_no_error_and_no_proof(tmp_path, body):
    path = tmp_path / "heavy.py"
    path.write_text(f"{NEIGHBOUR}def f(n: int):\n    {body}\n    return 0\n")
    fine, heavy = run_json("branch", path, "--timeout", "2")["functions"]
    assert [goal["status"] for goal in fine["goals"]] == ["covered"] * 2
    assert {goal["status"] for goal in heavy["goals"]} <= {"covered", "unknown"}


@pytest.mark.parametrize(
    "broken",
    [
        'def f():\n    print "x"\n',
        "def f(a):\n        a = 1\n    return a\n",
        "def f(a):\n    if a >",
        f"def f(a):\n    return {'(' * 5000}a{')' * 5000}\n",
        f"def f(a):\n    return {'[' * 5000}a{']' * 5000}\n",
    ],
    ids=["python 2", "indentation", "truncated", "parentheses", "brackets"],
)
def test_a_broken_function_is_an_error_with_its_line(tmp_path, broken):
    path = tmp_path / "broken.py"
    path.write_text(NEIGHBOUR + broken)
    report = run_json("branch", path, status=2)
    assert [function["name"] for function in report["functions"]] == ["fine"]
    (error,) = report["errors"]
    assert error["line"] >= 4
    assert "internal error" not in error["message"]


def mutant(text, rng):
    """The text with one token or line dropped, doubled or replaced, and the line of the change."""
    pattern = rng.choice((r"\w+|[^\w\s]+", r"\w+", r"\w+", r"(?m)^.+\n"))
    code = re.sub(r"(?m)(#|//).*$", lambda comment: " " * len(comment[0]), text)
    pieces = list(re.finditer(pattern, code))
    piece = rng.choice(pieces)
    new = rng.choice(("", piece[0] * 2, rng.choice(pieces)[0], rng.choice(pieces)[0]))
    return code[: piece.start()] + new + code[piece.end() :], code.count("\n", 0, piece.start()) + 1


@pytest.mark.parametrize("path", SOURCES, ids=lambda path: path.name)
def test_a_mutated_fixture_never_crashes(path, tmp_path):
    rng = random.Random(path.name)
    for number in range(MUTANTS):
        text, line = mutant(path.read_text("utf-8"), rng)
        language = open_language(language_name(path))
        try:
            source = language.read(tmp_path / path.name, text)
        except InputError as error:
            assert error.line or error.file, number
            continue
        assert source.functions or source.errors, number
        for function in source.functions:
            if function.span.line <= line <= function.span.end_line:
                options = Options("cdc", timeout=0.3, scripts=True)
                (table,) = design(language, source, function, options, path.name).tables
                assert table.cases or table.count("unknown"), number
