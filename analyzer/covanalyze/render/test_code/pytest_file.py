"""A report's rows as pytest files."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from covanalyze.ir.data import Cause
from covanalyze.languages.python.emit.python_script import Fixture, PythonScript
from covanalyze.languages.python.emit.unparsing import quoted
from covanalyze.render.common.phrases import Phrasebook
from covanalyze.render.content.wording import Wording
from covanalyze.render.test_code import pytest_bodies, pytest_fixtures
from covanalyze.render.test_code.naming import TestNames, title
from covanalyze.render.test_code.pytest_imports import Imports, Source, binding
from covanalyze.render.test_code.pytest_paths import TestFolder
from covanalyze.render.test_code.pytest_text import docstring, indented, paragraphs, printable
from covanalyze.render.test_code.pytest_tidying import tidied
from covanalyze.suite.results import Case, FunctionReport, Report


class _Row(NamedTuple):
    case: Case
    script: PythonScript


def render(report: Report, lang: str = "en", folder: Path | None = None) -> str:
    """`folder` is the one that gets the file, if that is known."""
    return render_each({"": report}, lang, folder)[""]


def render_each(reports: Mapping[str, Report], lang: str, folder: Path | None) -> dict[str, str]:
    """Files that may run together."""
    tests = {name: _tests(each) for name, each in reports.items()}
    apart = Imports.kept_apart([test for each in tests.values() for test in each])
    say, place = Phrasebook(lang, "pytest"), TestFolder(folder)
    texts = [
        _File(report, Imports(tests[name], say, place, apart), say).text()
        for name, report in reports.items()
    ]
    return dict(zip(reports, tidied(texts), strict=True))


def module_text(heading: str, imports: Imports, members: Sequence[str], say: Phrasebook) -> str:
    """Before it is `tidied`."""
    members = [*imports.helpers(), *members]
    opening = f'"""{heading}\n\n{say.text("review")}\n"""'
    return "\n\n".join([opening, *imports.paragraphs("\n".join(members)), *members]) + "\n"


def _rows(function: FunctionReport) -> Iterator[_Row]:
    cases = (case for table in function.tables for case in table.cases)
    return (_Row(case, case.script) for case in cases if isinstance(case.script, PythonScript))


def _source(function: FunctionReport) -> Source:
    return Source(function.file, function.module)


def _tests(report: Report) -> list[tuple[Source, PythonScript]]:
    return [(_source(each), row.script) for each in report.functions for row in _rows(each)]


class _File:
    def __init__(self, report: Report, imports: Imports, say: Phrasebook) -> None:
        self._report, self._imports, self._say = report, imports, say
        self._names = TestNames(report.functions)
        self._fixtures = pytest_fixtures.Fixtures(imports.bound)
        self._modules = sorted({each.module for each in report.functions})

    def text(self) -> str:
        tests = [test for function in self._report.functions for test in self._tests(function)]
        criterion = self._report.options.criterion
        named = Phrasebook(self._say.lang).entries.get(f"criterion_{criterion}", criterion)
        heading = self._say.text("heading", criterion=criterion, name=named)
        members = [*self._fixtures.definitions(), *tests]
        return module_text(heading, self._imports, members, self._say)

    def _tests(self, function: FunctionReport) -> Iterator[str]:
        rows, groups = [*_rows(function)], dict[object, list[int]]()
        # A fixture cannot use what only a test's own body imports.
        at_top = [self._imports.are_all_at_top(_source(function), row.script) for row in rows]
        for index, (case, script) in enumerate(rows):
            named = re.fullmatch(r"[\w.]+", script.callee or "") and "self" not in case.inputs
            is_plain = named and script.arguments and at_top[index]
            key = (script.callee, len(script.arguments)) if is_plain else index
            groups.setdefault(key, []).append(index)
        scripts = [
            row.script if is_at_top else replace(row.script, fixtures=())
            for row, is_at_top in zip(rows, at_top, strict=True)
        ]
        suffix = re.sub(r"\W", "_", f"_in_{function.module}").lower() * (len(self._modules) > 1)
        fixtures = [*self._fixtures.choose(scripts, suffix)]
        for first, *others in groups.values():
            if others:
                yield self._parametrized(function, [rows[at] for at in (first, *others)])
            else:
                yield self._single(function, rows[first], fixtures[first])

    def _single(self, function: FunctionReport, row: _Row, fixtures: Sequence[Fixture]) -> str:
        say, expected = self._say, row.case.expected
        head, imports = self._imports.place(_source(function), row.script)
        why = ""
        if expected.kind == "unknown":
            cause = (expected.cause or Cause("search"))._replace(line=0)
            why = Wording(function, say.lang).cause(cause).plain
            if not expected.harmless and not row.script.skipped:
                reason = printable(say.text("skip_effects", reason=why))
                head.insert(0, f"@pytest.mark.skip(reason={quoted(reason)})")
        script = pytest_fixtures.without(row.script, fixtures)
        body = pytest_bodies.body(script, expected, why, say)
        parameters, body = pytest_fixtures.using(fixtures, body)
        said = title(function, row.case, say.lang)
        sentence = say.text(
            "sentence", text=said[:1].upper() + said[1:] if say.lang == "en" else said
        )
        lines = [docstring(sentence), *paragraphs(imports, body)]
        name = self._names.pytest(function, row.case)
        return "\n".join([*head, f"def {name}({', '.join(parameters)}):", *indented(lines)])

    def _parametrized(self, function: FunctionReport, rows: Sequence[_Row]) -> str:
        """Rows that differ only in their values."""
        first = rows[0].script
        used = {binding(line)[0] for row in rows for line in row.script.imports}
        taken = {*used, "expected", "request", "pytest", "self"}
        inputs = [*rows[0].case.inputs][: len(first.arguments)]
        names = [name + "_" * (name in taken) for name in inputs]
        listed = []
        for case, script in rows:
            self._imports.place(_source(function), script)
            label = quoted(printable(title(function, case, self._say.lang)))
            values = ", ".join([*script.arguments, str(script.expected)])
            listed.append(f"pytest.param({values}, id={label}),")
        same = all(row.script.expected in ("True", "False", "None") for row in rows)
        parameters = [*names, "expected"]
        lines = [
            f"@pytest.mark.parametrize(({', '.join(map(quoted, parameters))}), [",
            *listed,
            "])",
            f"def {self._names.pytest(function)}({', '.join(parameters)}):",
            f"    assert {first.callee}({', '.join(names)}) {'is' if same else '=='} expected",
        ]
        return "\n".join(lines)
