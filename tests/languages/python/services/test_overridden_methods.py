"""Methods that a class leaves to its subclasses."""

import pytest

from covanalyze.criteria.options import Options
from covanalyze.suite.design.pipeline import designed
from support.command import run, run_json, write
from support.environments import make_environment, run_generated
from support.services import assert_has
from support.verdicts import read

SOURCE = '''
from abc import ABC, abstractmethod

class Exporter(ABC):
    def __init__(self, limit: int):
        if limit < 0:
            raise ValueError("limit")
        self.limit = limit

    @property
    @abstractmethod
    def suffix(self) -> str:
        """Such as `.csv`."""

    @abstractmethod
    def render(self, text: str) -> str | None:
        raise NotImplementedError

    @abstractmethod
    async def send(self, text: str) -> bool: ...

    @classmethod
    @abstractmethod
    def accepts(cls, name: str) -> bool: ...

    @abstractmethod
    def width(self) -> int:
        return 72

    def export(self, text: str):
        made = self.render(text)
        if made is None:
            return "nothing"
        self.on_export(made)
        return "long" if len(made) > self.limit else self.suffix

    async def publish(self):
        return "sent" if await self.send("news") else "kept"

    @classmethod
    def choose(cls, name: str):
        return name if cls.accepts(name) else None

    def margin(self):
        return 80 - self.width()

    def on_export(self, text: str):
        """For subclasses."""

class Shape:
    def area(self):
        raise NotImplementedError

    def label(self):
        return "large" if self.area() > 10 else "small"

class Square(Shape):
    def __init__(self, side: int):
        self.side = side

    def area(self):
        return self.side * self.side

class Relay(Exporter):
    def __init__(self, *args):
        super().__init__(*args)

    def is_open(self):
        return "open" if self.render("") else "shut"
'''


@pytest.fixture
def project(tmp_path, monkeypatch):
    write(tmp_path, {"pyproject.toml": "", "exporting.py": SOURCE})
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_an_abstract_class_is_tested_with_stubs_for_its_abstract_methods(project):
    make_environment(project / ".venv", {})
    text, summary = run_generated(project, "exporting.py", "--fail-on", "unknown")
    assert_has(text, "concrete(Exporter)(", '"render"', '"suffix"', '"accepts"', "Square(")
    assert_has(text, 'assert_awaited_once_with("news")', "== 8")
    assert [it for it in ('"width"', '"on_export"', '"area"') if it in text] == []
    assert " passed in " in summary


def test_its_rows_read_back_from_a_table(project):
    assert run("branch", "exporting.py", "--jobs", 1, "-o", "cases.csv").exit_code == 0
    report = run_json("audit", "branch", "exporting.py", "--jobs", 1, "--cases", "cases.csv")
    assert {it["verdict"] for each in report["functions"] for it in each["existing"]} == {"passed"}
    assert report["coverage"]["raw"] == 100


def test_an_empty_hook_is_watched_only_on_request(project):
    language, source = read(project / "exporting.py")
    export = next(each for each in source.functions if each.name == "Exporter.export")
    design = designed(language, source, export, Options(), "exporting.py")
    watched = [design.search.pool.with_hooks(row, 5_000) for row in design.rows]
    assert {bool(each) for each in watched} == {False, True}
    for before, after in zip(design.rows, watched, strict=True):
        assert [it.name for it in before.outcome.calls] == ["Exporter.render"]
        if after:
            calls = [it.name for it in after.outcome.calls]
            assert calls == ["Exporter.render", "Exporter.on_export"]
            assert after.outcome.value == before.outcome.value
