"""The commit that the Action compares with, for each event and each kind of checkout."""

from pathlib import Path

import pytest

from covanalyze.base.errors import InputError
from covanalyze.cli.action.base import choose_base
from covanalyze.cli.action.workflow import Event
from support.command import git
from support.github import runner_variables
from support.repositories import commit, fee, submodule, verdicts

ZEROS = "0" * 40


@pytest.fixture
def base(tmp_path, monkeypatch):
    def choose(wanted="pull-request", event="pull_request", sha="", paths=".", **payload):
        variables = runner_variables(tmp_path / "runner", event, payload) | {"GITHUB_SHA": sha}
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        found = choose_base(wanted, Event(), [Path(paths)])
        return found if found in (None, ZEROS) else git(paths, "rev-parse", f"{found}^{{commit}}")

    return choose


def is_shallow(folder):
    return git(folder, "rev-parse", "--is-shallow-repository") == "true"


@pytest.mark.parametrize("full", [False, True])
def test_a_pull_request_starts_at_the_merge_commits_first_parent(origin, check_out, base, full):
    folder = check_out(origin.merge, full)
    assert base(pull_request=origin.pull_request) == origin.tested
    assert base(origin.recorded, pull_request=origin.pull_request) == origin.tested
    assert base("", pull_request=origin.pull_request) is None
    assert is_shallow(folder) != full


@pytest.mark.parametrize("event", ["pull_request", "pull_request_target"])
def test_a_checkout_of_the_head_starts_where_that_left_the_base(origin, check_out, base, event):
    check_out(origin.head)
    assert base(event=event, sha=origin.latest, pull_request=origin.pull_request) == origin.taken


def test_a_merge_commit_with_the_workflows_own_commit_on_top(origin, check_out, base):
    commit(check_out(origin.merge))
    assert base(pull_request=origin.pull_request) == origin.tested


def test_a_checkout_of_a_fork_asks_the_base_repository(origin, check_out, base, tmp_path):
    fork = tmp_path / "guest" / "shop"
    git(tmp_path, "clone", "--bare", origin.folder, fork)
    git(fork, "branch", "--force", "main", origin.recorded)
    check_out(origin.head, full=True, remote=fork)
    head = {"sha": origin.head, "repo": {"full_name": "guest/shop"}}
    assert base(pull_request=origin.pull_request | {"head": head}) == origin.taken


@pytest.mark.parametrize("event", ["pull_request", "pull_request_target"])
def test_a_checkout_without_the_pull_request_is_an_error(origin, check_out, base, event):
    check_out(origin.latest)
    with pytest.raises(InputError, match="does not hold the pull request"):
        base(event=event, sha=origin.latest, pull_request=origin.pull_request)


def test_a_pull_request_that_is_merged_already(origin, check_out, base):
    check_out(origin.taken)
    merged = origin.pull_request | {"merged": True, "head": {"sha": origin.taken}}
    assert base(pull_request=merged) == origin.recorded


def test_a_merge_queue_and_a_checkout_in_a_folder(origin, check_out, base, monkeypatch):
    monkeypatch.chdir(check_out(origin.merge).parent)
    group = {"base_sha": origin.tested}
    assert base(event="merge_group", paths="checkout/my src", merge_group=group) == origin.tested


def test_a_push(origin, check_out, base):
    def push(wanted, before, branch="topic", **more):
        more |= {"ref": f"refs/heads/{branch}", "repository": {"default_branch": "main"}}
        return base(wanted, "push", before=before, **more)

    check_out(origin.head)
    assert push("pull-request", origin.first) is None
    assert push("event", origin.first) == push(origin.first, origin.first) == origin.first
    assert push("event", "1" * 40, forced=True) == origin.taken
    assert push("event", ZEROS) == push(ZEROS, ZEROS) == origin.taken
    assert push(ZEROS, ZEROS, "main") == ZEROS
    assert base("event", "schedule") is None


@pytest.mark.parametrize(
    ("wanted", "expected"),
    [
        ("main...", "taken"),
        ("origin/main...HEAD", "taken"),
        ("origin/main", "latest"),
        ("main~1", "tested"),
        ("HEAD^", "first"),
        ("v1", "recorded"),
        ("{at.tested}", "tested"),
        ("{at.first:.9}", "first"),
    ],
)
@pytest.mark.parametrize("full", [False, True])
def test_a_named_revision(origin, check_out, base, wanted, expected, full):
    folder = check_out(origin.head, full)
    refs = git(folder, "for-each-ref")
    assert base(wanted.format(at=origin), "workflow_dispatch") == getattr(origin, expected)
    assert git(folder, "for-each-ref") == refs
    assert not (full and is_shallow(folder))


def test_a_full_clone_stays_full_when_it_lacks_the_commit(origin, check_out, base):
    folder = check_out(origin.head, full=True)
    assert base(origin.merge, "workflow_dispatch") == origin.merge
    assert not is_shallow(folder)


def test_what_cannot_be_fetched_is_an_error_with_advice(origin, check_out, base, tmp_path):
    folder = check_out(origin.merge)
    for wanted in ("mian", "--upload-pack=x", "1" * 40):
        with pytest.raises(InputError, match="fetch-depth: 0"):
            base(wanted, "workflow_dispatch")
    git(folder, "remote", "set-url", "origin", tmp_path / "nowhere")
    with pytest.raises(InputError, match=f"cannot fetch {origin.tested}"):
        base(pull_request=origin.pull_request)


def test_a_shallow_submodules_old_commit_is_fetched(check_out, base, tmp_path):
    upstream, outer = tmp_path / "upstream", tmp_path / "outer"
    commit(upstream, {"fees.py": fee()})
    commit(outer, {"README": ""})
    submodule(outer, "add", upstream.as_uri(), "lib")
    before = commit(outer)
    commit(upstream, {"fees.py": fee(">=")})
    submodule(outer, "update", "--remote")
    submodule(check_out(commit(outer), remote=outer), "update", "--init", "--depth=1")
    assert verdicts(revision=base("event", "push", before=before)) == {"fee": "differs"}
