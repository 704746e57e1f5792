"""Every line of cases.txt, on seeded samples, in every form that the evaluator runs."""

import ast
import os
from pathlib import Path
from random import Random

import pytest

from support.python_library import concretely, proving, samples_for, searching, variables

# Raise it for a longer hunt.
SCALE = int(os.environ.get("COVANALYZE_SAMPLES", "1"))
LINES = Path(__file__).with_name("cases.txt").read_text(encoding="utf-8").splitlines()
CASES = [
    (line[0], line[2:]) if line[:2] in ("~ ", "? ") else ("", line)
    for line in LINES
    if line and line[0] != "#"
]


def judged(samples, verdicts, source=""):
    verdicts = list(verdicts)
    assert verdicts
    wrong = [sample for sample, verdict in zip(samples, verdicts, strict=True) if verdict is False]
    assert not wrong, f"{source} {wrong}"
    return verdicts


def share_known(source):
    samples = samples_for(source, 12 * SCALE)
    verdicts = judged(samples, (concretely(source, sample) for sample in samples), source)
    return verdicts.count(True) / len(samples)


@pytest.mark.parametrize("source", [source for mark, source in CASES if mark != "?"])
def test_a_concrete_run_gives_the_real_result(source):
    assert share_known(source) >= 0.75


def test_what_may_be_unknown_is_right_where_it_is_known():
    assert sum(share_known(source) for mark, source in CASES if mark == "?") > 1


@pytest.mark.parametrize("source", [source for mark, source in CASES if not mark])
def test_the_terms_of_a_search_give_the_real_result(source):
    samples = samples_for(source, 12 * SCALE)
    assert True in judged(samples, searching(source, samples))


@pytest.mark.parametrize("form", ["closed", "open", "opaque"])
@pytest.mark.parametrize("source", [source for _, source in CASES])
def test_a_proof_leaves_no_real_result_out(source, form):
    samples = samples_for(source, 2 * SCALE)
    judged(samples, proving(source, samples, form))


def retyped(source, random):
    """One part of the case, with some of its variables of other types."""
    tree = ast.parse(source)
    last = tree.body[-1]
    if isinstance(last.value, ast.Tuple):
        last.value = random.choice(last.value.elts)
    # A large integer in the wrong place would keep CPython itself busy.
    letters = {name: random.choice([name[0], *"nfpsblwtdeu"]) for name in variables(source)}
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and node.id in letters:
            node.id = letters[node.id].replace("i", "n") + node.id[1:]
    return ast.unparse(tree)


@pytest.mark.parametrize("source", [source for _, source in CASES if variables(source)])
def test_arguments_of_other_types_give_no_wrong_result(source):
    random = Random(source)
    for _ in range(SCALE):
        changed = retyped(source, random)
        samples = samples_for(changed, 3)
        judged(samples, (concretely(changed, sample) for sample in samples), changed)
        judged(samples, proving(changed, samples, random.choice(["closed", "open"])), changed)
        list(searching(changed, []))  # only that building the terms does not crash
