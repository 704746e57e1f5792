from types import SimpleNamespace

import pytest

from support.command import git
from support.github import serving
from support.repositories import commit, fee


@pytest.fixture
def api():
    with serving() as mock:
        yield mock


@pytest.fixture(scope="session")
def origin(tmp_path_factory):
    """A pull request that has taken `main` in once, and that GitHub has merged with a later `main`.

    recorded - taken - (20 commits) - tested - latest      main
           \\        \\                      \\
            first - head ------------------ merge          topic, refs/pull/7/merge
    """
    folder = tmp_path_factory.mktemp("github") / "team" / "shop"
    at = SimpleNamespace(folder=folder)
    at.recorded = commit(folder, {"my src/ours.py": fee(name="ours"), "my src/theirs.py": fee()})
    git(folder, "tag", "-a", "v1", "-m", "v1")
    at.taken = commit(folder, {"my src/theirs.py": fee(">=")})
    git(folder, "switch", "-c", "topic", at.recorded)
    at.first = commit(folder, {"my src/ours.py": fee(">=", "ours")})
    git(folder, "merge", "--no-edit", "main")
    at.head = git(folder, "rev-parse", "HEAD")
    git(folder, "switch", "main")
    for _ in range(20):
        git(folder, "commit", "--allow-empty", "-m", "work")
    at.tested = commit(folder, {"my src/theirs.py": fee("<")})
    git(folder, "switch", "--detach")
    git(folder, "merge", "--no-edit", "topic")
    at.merge = git(folder, "rev-parse", "HEAD")
    git(folder, "update-ref", "refs/pull/7/merge", at.merge)
    git(folder, "switch", "main")
    at.latest = commit(folder, {"my src/theirs.py": fee("<=")})
    home = {"full_name": "team/shop", "clone_url": folder.as_uri()}
    base = {"sha": at.recorded, "ref": "main", "repo": home}
    at.pull_request = {"number": 7, "base": base, "head": {"sha": at.head, "repo": home}}
    return at


@pytest.fixture
def check_out(origin, tmp_path, monkeypatch):
    """As actions/checkout does it: one commit, or with `full` all of every branch."""

    def make(sha, full=False, remote=origin.folder):
        folder = tmp_path / "checkout"
        git(tmp_path, "init", folder)
        git(folder, "remote", "add", "origin", remote.as_uri())
        wanted = ["+refs/heads/*:refs/remotes/origin/*"] if full else ["--depth=1"]
        git(folder, "fetch", "--no-tags", "origin", *wanted, sha)
        git(folder, "checkout", "--detach", sha)
        monkeypatch.chdir(folder)
        return folder

    return make
