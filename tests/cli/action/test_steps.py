"""The steps of action.yml, run by bash as the runner would."""

from pathlib import Path

import pytest

from support.command import write
from support.github import TOKEN, run_action, runner_variables


@pytest.fixture
def action(origin, check_out, api, tmp_path):
    checkout, folder = check_out(origin.merge), tmp_path / "runner"
    variables = runner_variables(folder, "pull_request", {"pull_request": origin.pull_request})
    variables["GITHUB_API_URL"] = api.url

    def run(matrix=None, **inputs):
        named = {name.replace("_", "-"): value for name, value in inputs.items()}
        outcome = run_action(checkout, folder, variables, {"paths": "my src\n"} | named, matrix)
        assert TOKEN not in outcome.log + outcome.summary and "Traceback" not in outcome.log
        return outcome

    return run


def test_the_summary_has_the_pull_requests_changes_and_not_mains(action, api):
    write(Path.cwd(), {"json.py": "raise SystemExit('the checkout was imported')\n"})
    outcome = action(arguments="--assume=n > 0\n--jobs=1")
    assert (outcome.failed, outcome.log, api.requests) == (False, "", [])
    assert "`ours" in outcome.summary and "theirs" not in outcome.summary
    assert Path(outcome.outputs["report"]).read_text("utf-8") == outcome.summary


def test_a_failed_check_is_in_the_comment_and_in_the_summary(action, api):
    dead = "def dead(n: int):\n    if n > 1 and n < 0:\n        return 1\n"
    write(Path.cwd(), {"my src/@team #1.py": dead})
    outcome = action(comment="true", fail_on="dead")
    [comment] = api.comments
    assert outcome.failed and "`dead`" in comment["body"] and "`dead`" in outcome.summary
    assert "(\\@&#8203;team \\#&#8203;1.py:2)" in comment["body"]


def test_each_use_keeps_its_own_comment_also_when_it_makes_no_report(action, api):
    write(Path.cwd(), {"covanalyze.toml": 'lang = "ja"\n'})
    assert action(comment="true", diff="1" * 40).failed
    assert "作成できませんでした" in api.comments[0]["body"]
    action(comment="true", diff="2" * 40)
    assert len(api.comments) == 1
    action(comment="true", diff="2" * 40, criterion="mcdc")
    action(comment="true", diff="2" * 40, matrix={"service": "billing"})
    assert len(api.comments) == 3


def test_an_input_that_is_not_understood_is_an_error(action):
    outcome = action(comment="yes")
    assert outcome.failed and "comment is true or false" in outcome.log
