import pytest

from covanalyze.base.gitignore import PrivateFiles


@pytest.fixture
def project(tmp_path):
    (tmp_path / ".git/info").mkdir(parents=True)
    (tmp_path / ".git/info/exclude").write_text("mine.py\n")
    (tmp_path / ".gitignore").write_text("local_*.py\n!local_shared.py\nvendor/\n")
    for folder in ("app", "vendor/lib"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "app/.gitignore").write_text("keys.py\n")
    return tmp_path


@pytest.mark.parametrize(
    ("file", "named", "private"),
    [
        ("app/settings.py", "app/views.py", False),
        ("app/local_settings.py", "app/views.py", True),
        ("app/local_shared.py", "app/views.py", False),
        ("app/keys.py", "app/views.py", True),
        ("keys.py", "app/views.py", False),
        ("mine.py", "app/views.py", True),
        ("vendor/lib/core.py", "app/views.py", True),
        ("vendor/lib/core.py", "vendor/lib/api.py", False),
        ("app/keys.py", "app/keys.py", False),
        ("app/keys.py", "vendor/lib/api.py", True),
    ],
)
def test_what_is_private(project, file, named, private):
    assert PrivateFiles().is_private(project / file, project / named) is private


def test_a_gitignore_counts_with_no_repository(tmp_path):
    (tmp_path / ".gitignore").write_text("keys.py\n")
    assert PrivateFiles().is_private(tmp_path / "keys.py", tmp_path / "app.py")
