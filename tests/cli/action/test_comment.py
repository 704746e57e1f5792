"""The step that comments, against a mock of GitHub's API."""

import pytest

from covanalyze.cli.action.__main__ import main
from support.github import BOT, TOKEN, runner_variables, serving


@pytest.fixture
def comment(api, tmp_path, monkeypatch, capsys):
    """Runs the step, and returns its log."""

    def run(report="# Changes\n", source="team/shop", **variables):
        (tmp_path / "report.md").write_text(report, "utf-8")
        head = {"sha": "a" * 40, "repo": {"full_name": source}}
        event = {"number": 7, "head": head, "base": {"repo": {"full_name": "team/shop"}}}
        given = runner_variables(tmp_path / "runner", "pull_request", {"pull_request": event})
        given |= {"GITHUB_API_URL": api.url, "TOKEN": TOKEN, "COMMENT_AUTHOR": BOT}
        given |= {"COMMENT_KEY": "k", "REPORT": str(tmp_path / "report.md"), "REPORT_LANG": "en"}
        for name, value in (given | variables).items():
            monkeypatch.setenv(name, value)
        assert main("comment") == 0
        log = "".join(capsys.readouterr())
        assert TOKEN not in log
        return log

    return run


def test_the_comment_is_found_on_any_page_and_nobody_elses_is_edited(api, comment):
    assert comment("# First\n") == ""
    ours = api.comments.pop()
    api.add("guest", ours["body"])
    api.add("other-app[bot]", ours["body"])
    api.add(None, ours["body"])
    api.add(BOT, f"Another action quotes it:\n{ours['body']}")
    for _ in range(230):
        api.add("reviewer", "Looks good")
    others = [dict(each) for each in api.comments]
    api.comments.append(ours)
    assert comment("# Second\n") == ""
    assert api.comments[:-1] == others
    assert "# Second" in ours["body"] and "# First" not in ours["body"]


def test_a_persons_token_edits_that_persons_comment(api, comment):
    comment("# By the workflow\n")
    api.account = "maintainer"
    assert comment("# First\n") == comment("# Second\n") == ""
    assert ["# Second" in each["body"] for each in api.comments] == [False, True]


def test_an_apps_token_is_told_to_name_its_account(api, comment):
    api.account = "my-app[bot]"
    assert "comment-author: my-app[bot]" in comment()
    assert comment(COMMENT_AUTHOR="my-app[bot]") == ""
    assert len(api.comments) == 1


def test_a_comment_that_is_deleted_meanwhile_is_written_anew(api, comment):
    comment()
    api.interfere = lambda method, path: api.comments.clear() if method == "PATCH" else None
    assert comment("# Second\n") == ""
    assert ["# Second" in each["body"] for each in api.comments] == [True]


def test_a_report_past_the_size_limit_is_accepted(api, comment):
    assert comment("# Changes\n" + "\n## 料金\n\nSome words.\n" * 5000) == ""
    assert "The rest does not fit" in api.comments[0]["body"]


def test_a_token_that_cannot_write_leaves_the_step_summary(api, comment):
    api.may_write = False
    assert comment(source="guest/shop").startswith("::notice title=covanalyze::The report is in")
    assert "::warning" in (log := comment()) and "pull-requests: write" in log


@pytest.mark.parametrize(
    "answer",
    [
        (500, {"message": f"echo {TOKEN}\n::error::injected"}, {}),
        (429, b"", {}),
        (200, b"<html>", {}),
        (200, {"not": "a list"}, {}),
        (301, {}, {"Location": "comments"}),
    ],
)
def test_a_list_that_cannot_be_read_is_one_warning_and_adds_no_comment(api, comment, answer):
    api.interfere = lambda method, path: answer if path.endswith("/comments") else None
    [line] = comment().splitlines()
    assert line.startswith("::warning") and not api.comments


def test_a_redirect_is_followed_only_within_the_api(api, comment):
    def moved_to(url):
        old = "/repos/team/shop"
        return lambda method, path: (
            path.startswith(old) and (307, {}, {"Location": path.replace(old, url)})
        )

    api.interfere = moved_to(f"{api.url}/repositories/1")
    assert comment() == "" and len(api.comments) == 1
    with serving() as other:
        api.interfere = moved_to(other.url)
        assert "another host" in comment()
        page = 200, [], {"Link": f'<{other.url}/more>; rel="next"'}
        api.interfere = lambda method, path: path.endswith("/comments") and page
        assert "another host" in comment()
    assert other.requests == [] and len(api.comments) == 1


@pytest.mark.parametrize(
    "variables", [{"GITHUB_API_URL": ""}, {"TOKEN": ""}, {"TOKEN": f"{TOKEN}\nmore"}]
)
def test_nothing_is_sent_without_an_address_and_a_token(api, comment, variables):
    assert comment(**variables).startswith("::warning")
    assert api.requests == []
