"""A report's cases as JUnit 5 tests: one test class for each top-level class."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from covanalyze.languages.java.emit.scripts import JavaScript
from covanalyze.languages.java.source.snippets import as_classes, snippet_class
from covanalyze.languages.java.syntax.literals import readable_as, to_units, write_text
from covanalyze.render.common.phrases import shorten
from covanalyze.render.content.wording import Wording, heading
from covanalyze.render.test_code.naming import TestNames, title
from covanalyze.suite.results import Case, FunctionReport, Report

_JUPITER = "org.junit.jupiter"
# From this many rows of plain values, a table reads better than a test for each.
_ROWS_FOR_A_TABLE = 6
# A method's bytecode is limited to 64 KB, which a table this long never reaches.
_LONGEST_TABLE = 300


def render(report: Report) -> dict[str, str]:
    """The text of each file, by its path under a source root."""
    grouped: dict[tuple[str, str, str], list[FunctionReport]] = {}
    for function in report.functions:
        outer, dot, _ = function.name.partition(".")
        owner = outer if dot else snippet_class(Path(function.file))
        grouped.setdefault((function.module, owner, function.file), []).append(function)
    files: dict[str, str] = {}
    for (package, owner, file), functions in grouped.items():
        stem = f"{owner}{report.options.criterion.capitalize()}{'Audit' * report.is_audit}"
        folder = "".join(f"{part}/" for part in package.split(".") if part)
        names = (f"{stem}{number if number > 1 else ''}Test" for number in range(1, len(files) + 2))
        name = next(each for each in names if f"{folder}{each}.java" not in files)
        text = _TestClass(report, file, functions).text(package, name)
        files[f"{folder}{name}.java"] = readable_as(report.encoding, text)
    return files


def _literal(text: str) -> str:
    return write_text(to_units(text))


def _comment(text: str) -> str:
    """The compiler reads Unicode escapes even in comments."""
    return "// " + shorten(text, 300).replace("\\u", "\\ u")


def _indented(lines: Iterable[str]) -> list[str]:
    return [textwrap.indent(line, "    ") for line in lines]


class _TestClass:
    def __init__(self, report: Report, file: str, functions: Sequence[FunctionReport]) -> None:
        self.report = report
        self.file = file
        self.functions = functions
        self.source = report.sources.get(file, "")
        scripts = [case.script for each in functions for case in each.tables[0].cases]
        written = [(it.call, *it.arrange, *it.checks) for it in scripts if it]
        # All the text in which one of the project's classes may be named.
        self.code = "\n".join([self.source, *(line for lines in written for line in lines)])
        self.imports: set[str] = set()
        self.helpers: dict[str, None] = {}
        self.names = TestNames(functions)

    def text(self, package: str, name: str) -> str:
        members = [member for function in self.functions for member in self._tests(function)]
        pasted = as_classes(self.source, Path(self.file)) if self.source else None
        if pasted:  # methods with no class around them exist nowhere else
            self.imports.update(pasted[0])
            members += pasted[1]
        body = "\n\n".join(textwrap.indent(each, "    ") for each in (*members, *self.helpers))
        statics = sorted(each for each in self.imports if each.startswith("import static "))
        criterion = self.report.options.criterion
        parts = [
            _comment(f"Tests of {Path(self.file).name} for {criterion} coverage, by covanalyze.")
            + "\n// They assert what the code does today: review each expected result.",
            f"package {package};" if package else "",
            "\n".join(statics),
            "\n".join(sorted(self.imports.difference(statics))),
            f'@SuppressWarnings({{"rawtypes", "unchecked"}})\nclass {name} {{\n{body}\n}}',
        ]
        return "\n\n".join(filter(None, parts)) + "\n"

    def _junit(self, name: str) -> str:
        """The class by its simple name, unless the project may have a class of that name."""
        simple = name.rpartition(".")[2]
        if re.search(rf"(?<![\w@]){simple}\b(?=[.<\[(]|\s+\w+\s*[=;,)(]|\s*\{{)", self.code):
            return f"{_JUPITER}.{name}"
        self.imports.add(f"import {_JUPITER}.{name};")
        return simple

    def _assertion(self, name: str) -> str:
        self.imports.add(f"import static {_JUPITER}.api.Assertions.{name};")
        return name

    def _tests(self, function: FunctionReport) -> Iterator[str]:
        table, wording = function.tables[0], Wording(function, "en", self.report.options)
        notes = [f"{heading(function)}, line {function.span.line}"]
        notes += [
            f"  {goal.status}: {wording.goal(goal, named=False).plain}"
            for goal in table.goals
            if goal.status != "covered"
        ][:10]
        yield "\n".join(_comment(note) for note in notes)
        rows = [(case, case.script) for case in table.cases if isinstance(case.script, JavaScript)]
        shared = [(case, script) for case, script in rows if script.callee]
        if not _ROWS_FOR_A_TABLE <= len(shared) <= _LONGEST_TABLE:
            shared = []
        if shared:
            yield from self._table(function, wording, shared)
        for case, script in rows:
            if not (shared and script.callee):
                yield self._test(function, wording, case, script)

    def _title(self, function: FunctionReport, wording: Wording, case: Case) -> str:
        breaches = (each.plain for each in wording.breaches(case))
        return "; ".join([f"No. {case.id}: {title(function, case, 'en')}", *breaches])

    def _use(self, script: JavaScript) -> None:
        self.imports.update(script.imports)
        self.helpers |= dict.fromkeys(script.helpers)

    def _table(
        self, function: FunctionReport, wording: Wording, rows: Sequence[tuple[Case, JavaScript]]
    ) -> Iterator[str]:
        name, first = self.names.junit(function), rows[0][1]
        arguments = self._junit("params.provider.Arguments")
        lines = []
        for case, script in rows:
            self.imports.update(each for each in script.imports if "org.junit" not in each)
            label = _literal(self._title(function, wording, case))
            cells = ", ".join((label, *script.arguments, script.expected or ""))
            lines.append(f"{arguments}.of({cells}),")
        *passed, expected = (each.rpartition(" ")[2] for each in first.parameters)
        label = "covers" if "covers" not in passed else "covers$"
        call = f"{first.callee}({', '.join(passed)})"
        test, source = map(
            self._junit, ("params.ParameterizedTest", "params.provider.MethodSource")
        )
        parameters = ", ".join((f"String {label}", *first.parameters))
        yield "\n".join(
            [
                f'@{test}(name = "{{0}}")',
                f'@{source}("{name}Table")',
                f"void {name}({parameters}) throws Throwable {{",
                f"    {self._assertion('assertEquals')}({expected}, {call});",
                "}",
            ]
        )
        table = [f"return new {arguments}[] {{", *_indented(lines), "};"]
        yield "\n".join([f"static {arguments}[] {name}Table() {{", *_indented(table), "}"])

    def _test(
        self, function: FunctionReport, wording: Wording, case: Case, script: JavaScript
    ) -> str:
        shown = f"{function.name} {self._title(function, wording, case)}"
        head = [
            f"@{self._junit('api.Test')}",
            f"@{self._junit('api.DisplayName')}({_literal(shown)})",
        ]
        if script.blocked or case.skipped != script.skipped:  # its statements would not compile
            values = wording.bindings(case.inputs | case.given).plain
            body = [_comment(values), _comment(wording.expected(case).plain)]
        else:
            self._use(script)
            body = self._body(wording, case, script)
        if case.skipped:
            head.append(f"@{self._junit('api.Disabled')}({_literal(case.skipped)})")
        name = self.names.junit(function, case)
        return "\n".join([*head, f"void {name}() throws Throwable {{", *_indented(body), "}"])

    def _body(self, wording: Wording, case: Case, script: JavaScript) -> list[str]:
        call, checks = script.call, list(script.checks)
        # A cast is no statement.
        statement = f"{call};" if script.void or call[0] != "(" else f"Object result = {call};"
        if case.expected.kind == "unknown" and checks:
            reason = wording.cause(case.expected.cause).plain
            made = statement if script.void else f"{script.result_type} result = {call};"
            lines = [_comment(f"The result is not known: {reason}"), made, *checks]
        elif case.expected.kind == "unknown":
            reason = wording.cause(case.expected.cause).plain
            ignored = "} catch (Throwable error) {", "    // It may well throw.", "}"
            lines = [_comment(f"The result is not known, so none is asserted: {reason}")]
            lines += ["try {", f"    {statement}", *ignored]
        elif script.raises:
            used = any(re.search(r"\berror\b", each) for each in checks)
            action = call if statement == f"{call};" else f"{{ {statement} }}"
            asserted = f"{self._assertion('assertThrows')}({script.raises}.class, () -> {action});"
            lines = [f"{script.raises} error = {asserted}" if used else asserted, *checks]
        elif script.inline:
            lines = [script.inline]
        elif script.void:
            quiet = (
                f"{self._assertion('assertDoesNotThrow')}(() -> {{ {call}; }});"
                if not checks
                else ""
            )
            lines = [quiet or f"{call};", *checks]
        else:
            lines = [f"{script.result_type} result = {call};", *checks]
        if script.restore:
            lines = ["try {", *_indented(lines), "} finally {", *_indented(script.restore), "}"]
        lines = [*script.arrange, *lines]
        if script.contexts:
            resources = ";\n        ".join(script.contexts)
            lines = [f"try ({resources}) {{", *_indented(lines), "}"]
        return [*script.prelude, *lines]
