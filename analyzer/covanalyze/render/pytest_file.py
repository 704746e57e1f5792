"""A report's rows as one pytest file."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import PurePath
from typing import NamedTuple

from covanalyze.languages.language import Script
from covanalyze.render.escape import one_line
from covanalyze.suite.results import Case, FunctionReport, Report

_HEADING = '''"""Tests for {} coverage, written by covanalyze.

Each expected result is what the code does today: check that it is also what it should do.
"""'''
_WIDTH = 100
_LONGEST_NAME = 56
_WORDS = {"<=": "le", ">=": "ge", "==": "eq", "!=": "ne", "<": "lt", ">": "gt", "%": "mod"}
_CAUSES = {"stub": "it needs", "loop": "a loop is too long", "time": "the time ran out"}


class _Row(NamedTuple):
    case: Case
    script: Script
    # What no other row covers, or else all that it covers.
    goals: Sequence[str]


def _quoted(text: str) -> str:
    spelled = repr(text)
    return spelled if '"' in spelled[1:-1] or spelled[0] == '"' else f'"{spelled[1:-1]}"'


def _printable(text: str) -> str:
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in one_line(text))


def _slug(text: str) -> str:
    worded = re.sub(r"[<>=!]=|[<>%]", lambda found: f" {_WORDS[found[0]]} ", text)
    kept = "".join(char if f"_{char}".isidentifier() else " " for char in worded)
    return "_".join(kept.lower().replace("_", " ").split())


def _rows(function: FunctionReport) -> Iterator[_Row]:
    for table in function.tables:
        for case in table.cases:
            covered = [goal for goal in table.goals if case.id in goal.cases]
            goals = [goal for goal in covered if len(goal.cases) == 1] or covered
            # That a loop ends says least about a row, so it never comes last.
            goals.sort(key=lambda goal: not goal.label.startswith("for "))
            if case.script:
                yield _Row(case, case.script, [goal.label for goal in goals])


def _summary(row: _Row) -> str:
    """The goal furthest into the function says most about a row."""
    goal = row.goals[-1] if row.goals else "runs"
    found = re.fullmatch(r"(.*): ([TF])", goal)
    if found is None or found[2] == "T":
        return found[1] if found else goal.removeprefix("try: ")
    if found[1].startswith("for "):
        return f"end of {found[1]}"
    if re.fullmatch(r"not [\w.]+", found[1]):
        return found[1].removeprefix("not ")
    return f"not ({found[1]})" if " " in found[1] else f"not {found[1]}"


def _indented(lines: Sequence[str]) -> list[str]:
    return [f"    {line}" if line else "" for line in lines]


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
    return f'{"r" * (escaped != message)}"^{escaped}$"' if plain else _quoted(f"^{escaped}$")


def _act(case: Case, script: Script) -> list[str]:
    checks = list(script.checks)
    if case.expected.kind == "unknown":
        note = f"# Nothing is asserted: {_why_unknown(case)}."
        return [note, "with contextlib.suppress(Exception, SystemExit):", f"    {script.call}"]
    if script.raises:
        message = case.expected.message
        match = f", match={_pattern(message)}" if message else ""
        return [f"with pytest.raises({script.raises}{match}):", f"    {script.call}", *checks]
    on_result = [line for line in checks if re.match(r"assert ([\w.]+\()*result\b", line)]
    if len(on_result) == 1 and checks[0].startswith("assert result "):
        return [checks[0].replace("result", script.call, 1), *checks[1:]]
    return [f"result = {script.call}" if on_result else script.call, *checks]


def _body(row: _Row) -> list[str]:
    script = row.script
    lines = _act(row.case, script)
    if script.contexts:
        head = [f"with {', '.join(script.contexts)}:"]
        if len(head[0]) > _WIDTH - 4:
            head = ["with (", *(f"    {each}," for each in script.contexts), "):"]
        lines = [*head, *_indented(lines)]
    if not script.restore:
        return [*script.arrange, *lines]
    # What the restoring needs is set up before the `try`.
    used = set(re.findall(r"\w+", " ".join(script.restore)))
    saves = [at for at, line in enumerate(script.arrange) if line.partition(" = ")[0] in used]
    count = max(saves, default=-1) + 1
    guarded = ["try:", *_indented([*script.arrange[count:], *lines])]
    return [*script.arrange[:count], *guarded, "finally:", *_indented(script.restore)]


class _File:
    def __init__(self, rows: Sequence[_Row]) -> None:
        self.imports: dict[str, None] = {}
        self.helpers: dict[str, None] = {}
        self.tests: list[str] = []
        self._taken: set[str] = set()
        lines = dict.fromkeys(line for row in rows for line in row.script.imports)
        bound = Counter(name for name, _ in dict.fromkeys(map(_binding, lines)))
        # Imports that bind one name to different things stand inside their tests.
        self._clashing = {line for line in lines if bound[_binding(line)[0]] > 1}

    def _name(self, *parts: str) -> str:
        base = "_".join(
            ["test", *filter(None, (_slug(part)[:_LONGEST_NAME].rstrip("_") for part in parts))]
        )
        numbered = (
            f"{base}_{count}" if count > 1 else base for count in range(1, len(self._taken) + 2)
        )
        name = next(each for each in numbered if each not in self._taken)
        self._taken.add(name)
        return name

    def _needs(self, script: Script) -> list[str]:
        self.imports |= {line: None for line in script.imports if line not in self._clashing}
        self.helpers |= dict.fromkeys(script.helpers)
        return [line for line in script.imports if line in self._clashing]

    def single(self, function: FunctionReport, row: _Row) -> None:
        head = []
        if row.case.expected.kind == "unknown":
            self.imports["import contextlib"] = None
            if not row.case.expected.harmless:
                reason = f"the call may have outside effects, and {_why_unknown(row.case)}"
                head.append(f"@pytest.mark.skip(reason={_quoted(reason)})")
        covers = [f"# Covers {_printable(goal)}"[: _WIDTH - 4] for goal in row.goals[-6:]]
        name = self._name(function.name, function.signature, _summary(row))
        body = [*covers, *self._needs(row.script), *_body(row)]
        self.tests.append("\n".join([*head, f"def {name}():", *_indented(body)]))

    def shared(self, function: FunctionReport, rows: Sequence[_Row]) -> None:
        """Rows that differ only in their values."""
        first = rows[0].script
        used = {_binding(line)[0] for row in rows for line in row.script.imports}
        taken = {*used, "expected", "request", "pytest", "self"}
        names = [
            name + "_" * (name in taken) for name in [*rows[0].case.inputs][: len(first.arguments)]
        ]
        listed = []
        for row in rows:
            self._needs(row.script)
            values = [
                *row.script.arguments,
                str(row.script.expected),
                f"id={_quoted(_printable(_summary(row))[:80])}",
            ]
            line = f"pytest.param({', '.join(values)}),"
            listed += (
                [line]
                if len(line) <= _WIDTH - 8
                else ["pytest.param(", *(f"    {each}," for each in values), "),"]
            )
        same = all(row.script.expected in ("True", "False", "None") for row in rows)
        lines = [
            "@pytest.mark.parametrize(",
            f"    {_quoted(', '.join([*names, 'expected']))},",
            *_indented(["[", *_indented(listed), "],"]),
            ")",
            f"def {self._name(function.name)}({', '.join([*names, 'expected'])}):",
            f"    assert {first.callee}({', '.join(names)}) {'is' if same else '=='} expected",
        ]
        self.tests.append("\n".join(lines))

    def add(self, function: FunctionReport, rows: Sequence[_Row]) -> None:
        groups: dict[object, list[_Row]] = {}
        for index, row in enumerate(rows):
            script = row.script
            named = re.fullmatch(r"[\w.]+", script.callee or "") and "self" not in row.case.inputs
            alone = not (named and script.arguments) or self._clashing & set(script.imports)
            groups.setdefault(
                index if alone else (script.callee, len(script.arguments)), []
            ).append(row)
        for group in groups.values():
            if len(group) > 1:
                self.shared(function, group)
            else:
                self.single(function, group[0])


def _binding(line: str) -> tuple[str, str]:
    """The name that an import binds, and to what."""
    if line.startswith("import "):
        name = line.split()[1].partition(".")[0]
        return name, name
    return line.split()[-1 if line.startswith("from ") else 0], line


def _root(file: str, module: str) -> str | None:
    """The folder that its module is imported from, unless Python looks there anyway."""
    path = PurePath(file)
    depth = module.count(".") + (path.stem == "__init__")
    root = (
        PurePath(path.parent, *[".."] * depth)
        if depth >= len(path.parents)
        else path.parents[depth]
    )
    return None if root.name in ("site-packages", "dist-packages") else root.as_posix()


def _merged(imports: Sequence[str]) -> Iterator[str]:
    """One `from` line for each module."""
    for head, lines in groupby(imports, lambda line: line.partition(" import ")[0]):
        listed = [line.partition(" import ")[2] for line in lines]
        line = f"{head} import {', '.join(listed)}" if listed[0] else head
        wrapped = [f"{head} import (", *(f"    {each}," for each in listed), ")"]
        yield from [line] if len(line) <= _WIDTH or not listed[0] else wrapped


def render(report: Report) -> str:
    rows = [(function, [*_rows(function)]) for function in report.functions]
    file = _File([row for _, own in rows for row in own])
    for function, own in rows:
        file.add(function, own)
    sources = [(function.file, function.module) for function, own in rows if own]
    members = [*file.helpers, *file.tests]
    return module_text(report.options.criterion, sources, [*file.imports], members)


def module_text(
    purpose: str, sources: Sequence[tuple[str, str]], imports: Sequence[str], members: Sequence[str]
) -> str:
    """`sources` are the file and the module of each thing that is tested."""
    roots = list(dict.fromkeys(filter(None, (_root(*source) for source in sources))))
    every = sorted({*imports, *(["import sys"] if roots else [])})
    standard = [line for line in every if line.startswith("import ")]
    standard += [line for line in every if line == "from unittest import mock"]
    parts = [
        _HEADING.format(purpose),
        "\n".join(standard),
        "import pytest" if any("pytest." in test for test in members) else "",
        "\n".join(f"sys.path.insert(0, {_quoted(root)})" for root in roots),
        "\n".join(_merged([line for line in every if line not in standard])),
    ]
    return "\n\n\n".join(["\n\n".join(filter(None, parts)), *members]) + "\n"
