import subprocess
import sys

import pytest

import covanalyze
from support.command import REVIEW, ROOT, run_json


def test_importing_the_package_loads_nothing_else():
    code = "import sys, covanalyze; print([m for m in sys.modules if m.startswith('covanalyze.')])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"


def test_analyze_gives_what_the_command_does():
    path = REVIEW / "shipping.py"
    found = covanalyze.analyze(path, "c1", functions="parcels", assume="per_box > 1")
    options = ("--function", "parcels", "--assume", "per_box > 1")
    assert found.to_dict() == run_json("branch", path, *options)
    assert found.errors == ()
    assert "def test_" in found.render("pytest")


@pytest.mark.parametrize(
    "options", [{"criterion": "line"}, {"conditions": "x"}, {"timeout": 0}, {"functions": "nil"}]
)
def test_a_bad_argument_raises(options):
    with pytest.raises(covanalyze.InputError):
        covanalyze.analyze(REVIEW / "shipping.py", **options)


def test_the_model_based_entry_points():
    assert len(covanalyze.pairwise_rows({"a": [1, 2], "b": [3, 4], "c": [5, 6]})) == 4
    report = covanalyze.design_states(ROOT / "fixtures/states/player.mmd")
    assert {goal["status"] for goal in report["goals"]} == {"covered"}
