from pathlib import Path

import pytest

from covanalyze.project.discovery import find_sources
from support.command import git, write


@pytest.fixture
def found(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def found(*paths, exclude=()):
        files, errors = find_sources(map(Path, paths), exclude)
        assert errors == []
        return [file.as_posix() for file in files]

    return found


def test_a_folder_gives_what_git_would_track(tmp_path, found):
    sources = "a.py top.py gen_x.py build/b.py src/top.py src/gen_a.py src/gen_keep.py src/B.java"
    sources += " src/build/c.py src/deep/d.py src/deep/e.py src/local.py src/日本語.py"
    write(tmp_path, dict.fromkeys(sources.split(), ""))
    git(tmp_path, "init")
    rules = {
        ".gitignore": "\ufeff# made\r\nbuild/\r\n/top.py\r\ngen_*.py\r\n!\r\n!build/b.py\r\n",
        "src/.gitignore": "!gen_keep.py\ndeep/*\n!deep/e.py\n",
        ".git/info/exclude": "local.py\n",
    }
    write(tmp_path, rules)
    listed = git(tmp_path, "ls-files", "-z", "--others", "--exclude-standard", "*.py", "*.java")
    tracked = sorted(filter(None, listed.split("\0")))
    assert found(".") == tracked
    assert found("src") == [name for name in tracked if name.startswith("src/")]
    assert found("build", "top.py") == ["build/b.py", "top.py"]


def test_exclude_also_applies_to_files_that_are_named(tmp_path, found):
    write(tmp_path, dict.fromkeys(["a.py", "tests/t.py", "src/x_pb2.py", "src/b.py"], ""))
    exclude = ["tests/", "*_pb2.py"]
    assert found(".", exclude=exclude) == ["a.py", "src/b.py"]
    assert found("tests/t.py", "a.py", exclude=exclude) == ["a.py"]


def test_links_hidden_folders_and_environments_add_nothing(tmp_path, found):
    write(tmp_path, dict.fromkeys(["src/a.py", ".tox/t.py", "env/pyvenv.cfg", "env/e.py"], ""))
    (tmp_path / "src/up").symlink_to("..")
    (tmp_path / "src/self.py").symlink_to("self.py")
    (tmp_path / "src/twin.py").symlink_to("a.py")
    assert found(".", "src/a.py") == ["src/a.py"]
