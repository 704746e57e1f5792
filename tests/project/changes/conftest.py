import pytest

from support.planning import Review, commit, edit


@pytest.fixture
def repo(tmp_path, monkeypatch):
    (tmp_path / "repo").mkdir()
    monkeypatch.chdir(tmp_path / "repo")
    return tmp_path / "repo"


@pytest.fixture
def review(repo, tmp_path_factory):
    """Commits the files, if there are any, and makes the edits."""

    def reviewed(files, *edits, **scope):
        if files:
            commit(repo, files)
        edit(repo, *edits)
        return Review(repo, tmp_path_factory.mktemp("old"), **scope)

    return reviewed
