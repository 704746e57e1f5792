"""A report's rows as one pytest file."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from covanalyze.languages.language import Script
from covanalyze.render.common.escape import one_line
from covanalyze.render.test_code.naming import TestNames, title
from covanalyze.render.test_code.pytest_imports import (
    WIDTH,
    Imports,
    Source,
    binding,
    indented,
    quoted,
    with_statement,
)
from covanalyze.suite.results import Case, FunctionReport, Report

_HEADING = '''"""Tests for {} coverage, written by covanalyze.

Each expected result is what the code does today: check that it is also what it should do.
"""'''
_CAUSES = {
    "stub": "it needs",
    "loop": "a loop is too long",
    "time": "the time ran out",
    "private": "it holds a private value:",
}


class _Row(NamedTuple):
    case: Case
    script: Script
    # What no other row covers, or else all that it covers.
    goals: Sequence[str]


def _printable(text: str) -> str:
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in one_line(text))


def _rows(function: FunctionReport) -> Iterator[_Row]:
    for table in function.tables:
        for case in table.cases:
            covered = [goal for goal in table.goals if case.id in goal.cases]
            goals = [goal for goal in covered if len(goal.cases) == 1] or covered
            # That a loop ends says least about a row, so it never comes last.
            goals.sort(key=lambda goal: not goal.label.startswith("for "))
            if case.script:
                yield _Row(case, case.script, [goal.label for goal in goals])


def _why_unknown(case: Case) -> str:
    cause = case.expected.cause
    if cause is None:
        return "the result is not known"
    what = f"{_CAUSES.get(cause.code, 'not modelled:')} {cause.detail}".rstrip(": ")
    return _printable(
        f"the result is not known ({what}" + (f", line {cause.line})" if cause.line else ")")
    )


def _pattern(message: str) -> str:
    escaped = re.sub(r"[.^$*+?{}\[\]\\|()]", r"\\\g<0>", message)
    plain = escaped.isprintable() and '"' not in escaped
    return f'{"r" * (escaped != message)}"^{escaped}$"' if plain else quoted(f"^{escaped}$")


def _act(case: Case, script: Script) -> list[str]:
    checks = list(script.checks)
    if case.expected.kind == "unknown":
        note = f"# Nothing is asserted: {_why_unknown(case)}."
        return [note, "with contextlib.suppress(Exception, SystemExit):", f"    {script.call}"]
    if script.raises:
        message = case.expected.message
        match = f", match={_pattern(message)}" if message else ""
        named = " as raised" if any("raised.value" in line for line in checks) else ""
        return [
            f"with pytest.raises({script.raises}{match}){named}:",
            f"    {script.call}",
            *checks,
        ]
    on_result = [line for line in checks if re.match(r"assert ([\w.]+\()*result\b", line)]
    if len(on_result) == 1 and checks[0].startswith("assert result "):
        return [checks[0].replace("result", script.call, 1), *checks[1:]]
    return [f"result = {script.call}" if on_result else script.call, *checks]


def _body(row: _Row) -> list[str]:
    script = row.script
    lines = _act(row.case, script)
    if script.contexts:
        lines = with_statement(script.contexts, lines)
    if not script.restore:
        return [*script.arrange, *lines]
    # What the restoring needs is set up before the `try`.
    used = set(re.findall(r"\w+", " ".join(script.restore)))
    saves = [at for at, line in enumerate(script.arrange) if line.partition(" = ")[0] in used]
    count = max(saves, default=-1) + 1
    guarded = ["try:", *indented([*script.arrange[count:], *lines])]
    return [*script.arrange[:count], *guarded, "finally:", *indented(script.restore)]


class _File:
    def __init__(self, imports: Imports, functions: Sequence[FunctionReport]) -> None:
        self.imports = imports
        self.tests: list[str] = []
        self._names = TestNames(functions)

    def single(self, function: FunctionReport, row: _Row) -> None:
        head, imports = self.imports.place(_source(function), row.script)
        if row.case.expected.kind == "unknown":
            self.imports.add("import contextlib")
            if not row.case.expected.harmless and not row.script.skipped:
                reason = f"the call may have outside effects, and {_why_unknown(row.case)}"
                head.insert(0, f"@pytest.mark.skip(reason={quoted(reason)})")
        covers = [f"# Covers {_printable(goal)}"[: WIDTH - 4] for goal in row.goals[-6:]]
        name = self._names.pytest(function, row.case)
        body = [*covers, *imports, *_body(row)]
        self.tests.append("\n".join([*head, f"def {name}():", *indented(body)]))

    def shared(self, function: FunctionReport, rows: Sequence[_Row]) -> None:
        """Rows that differ only in their values."""
        first = rows[0].script
        used = {binding(line)[0] for row in rows for line in row.script.imports}
        taken = {*used, "expected", "request", "pytest", "self"}
        names = [
            name + "_" * (name in taken) for name in [*rows[0].case.inputs][: len(first.arguments)]
        ]
        listed = []
        for row in rows:
            self.imports.place(_source(function), row.script)
            values = [
                *row.script.arguments,
                str(row.script.expected),
                f"id={quoted(_printable(title(function, row.case, 'en')))}",
            ]
            line = f"pytest.param({', '.join(values)}),"
            listed += (
                [line]
                if len(line) <= WIDTH - 8
                else ["pytest.param(", *(f"    {each}," for each in values), "),"]
            )
        same = all(row.script.expected in ("True", "False", "None") for row in rows)
        lines = [
            "@pytest.mark.parametrize(",
            f"    {quoted(', '.join([*names, 'expected']))},",
            *indented(["[", *indented(listed), "],"]),
            ")",
            f"def {self._names.pytest(function)}({', '.join([*names, 'expected'])}):",
            f"    assert {first.callee}({', '.join(names)}) {'is' if same else '=='} expected",
        ]
        self.tests.append("\n".join(lines))

    def add(self, function: FunctionReport, rows: Sequence[_Row]) -> None:
        groups: dict[object, list[_Row]] = {}
        for index, row in enumerate(rows):
            script = row.script
            named = re.fullmatch(r"[\w.]+", script.callee or "") and "self" not in row.case.inputs
            at_top = self.imports.are_all_at_top(_source(function), script)
            alone = not (named and script.arguments and at_top)
            groups.setdefault(
                index if alone else (script.callee, len(script.arguments)), []
            ).append(row)
        for group in groups.values():
            if len(group) > 1:
                self.shared(function, group)
            else:
                self.single(function, group[0])


def _tests(report: Report) -> list[tuple[Source, Script]]:
    return [(_source(each), row.script) for each in report.functions for row in _rows(each)]


def _source(function: FunctionReport) -> Source:
    return Source(function.file, function.module)


def render(report: Report, whole: Report | None = None) -> str:
    """`whole` is the report of which this is one file's part."""
    file = _File(Imports(_tests(whole or report)), report.functions)
    for function in report.functions:
        file.add(function, [*_rows(function)])
    return module_text(report.options.criterion, file.imports, file.tests)


def module_text(purpose: str, imports: Imports, tests: Sequence[str]) -> str:
    members = [*imports.helpers, *tests]
    parts = [_HEADING.format(purpose), *imports.paragraphs(any("pytest." in it for it in members))]
    return "\n\n\n".join(["\n\n".join(filter(None, parts)), *members]) + "\n"
