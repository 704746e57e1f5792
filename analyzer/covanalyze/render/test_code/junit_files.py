"""A report's cases as JUnit 5 tests: one test class for each top-level class."""

import re
import textwrap
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from covanalyze.languages.java.emit.scripts import JavaScript
from covanalyze.languages.java.source.snippets import as_classes, snippet_class
from covanalyze.languages.java.syntax.literals import readable_as
from covanalyze.render.common.phrases import Phrase
from covanalyze.render.content.wording import Wording, heading
from covanalyze.render.test_code.junit_class import (
    INDENT,
    JUPITER,
    Comment,
    JUnitClass,
    Statement,
    Try,
    comment,
    literal,
    paragraphs,
)
from covanalyze.render.test_code.junit_wrapping import WIDTH, wrapped
from covanalyze.render.test_code.naming import TestNames, title
from covanalyze.suite.results import Case, FunctionReport, Report

# From this many rows of plain values, a table reads better than a test for each.
_ROWS_FOR_A_TABLE = 6
# A method's bytecode is limited to 64 KB, which a table this long never reaches.
_LONGEST_TABLE = 300
_MOST_OPEN_GOALS = 10
_LONGEST_DECLARATION = WIDTH - len(f"{INDENT}// ")
# More checks than this are set in paragraphs, one for each object.
_LONGEST_PARAGRAPH = 12
_ANNOTATION = re.compile(r"""@[\w.]+(\((?:"(?:\\.|[^"\\])*"|[^()"]|\([^()]*\))*\))? ?""")
_DECLARATION = re.compile(r"[\w$.<>?, \[\]]+ [\w$]+ = ")


def render(report: Report, lang: str = "en") -> dict[str, str]:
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
        text = _TestClass(report, file, functions, lang).text(package, name)
        files[f"{folder}{name}.java"] = readable_as(report.encoding, text)
    return files


class _WithoutLines(Wording):
    """A line number would change with every edit further up."""

    def at(self, line: int, phrase: Phrase) -> Phrase:
        return phrase


def _declaration(function: FunctionReport) -> str:
    """With as many of its parameters as fit on one line."""
    text = _ANNOTATION.sub("", heading(function))
    if len(text) <= _LONGEST_DECLARATION:
        return text
    kept, comma, _ = text[: _LONGEST_DECLARATION - len("...)")].rpartition(", ")
    return f"{kept}, ...)" if comma else text


def _in_paragraphs(checks: Sequence[str]) -> list[str]:
    if len(checks) <= _LONGEST_PARAGRAPH:
        return list(checks)
    lines = list(checks[:1])
    for before, line in pairwise(checks):
        starts = _DECLARATION.match(line) or line.startswith("verify")
        is_apart = starts and before.startswith("assert") and ".getClass());" not in before
        lines += ["", line] if is_apart else [line]
    return lines


class _TestClass:
    def __init__(
        self, report: Report, file: str, functions: Sequence[FunctionReport], lang: str
    ) -> None:
        self.report = report
        self.file = file
        self.functions = functions
        self.lang = lang
        self.source = report.sources.get(file, "")
        scripts = (case.script for each in functions for case in each.tables[0].cases)
        self.out = JUnitClass(
            self.source, [it for it in scripts if isinstance(it, JavaScript)], lang
        )
        self.names = TestNames(functions)

    def text(self, package: str, name: str) -> str:
        out, path = self.out, Path(self.file)
        for function in self.functions:
            self._add_tests(function)
        pasted = as_classes(self.source, path) if self.source else None
        if pasted:  # methods with no class around them exist nowhere else
            out.imports.update(pasted[0])
            for member in pasted[1]:
                out.add([textwrap.indent(member, INDENT)])
        first = out.say("heading", file=path.name, criterion=self.report.options.criterion)
        return out.text([first, out.say("review")], package, name)

    def _add_tests(self, function: FunctionReport) -> None:
        table = function.tables[0]
        wording = _WithoutLines(function, self.lang, self.report.options)
        notes = dict.fromkeys(
            self.out.say(goal.status, goal=wording.goal(goal, named=False).plain)
            for goal in table.goals
            if goal.status != "covered"
        )
        lines = comment(_declaration(function))
        for note in list(notes)[:_MOST_OPEN_GOALS]:
            lines += comment(note, hanging="  ")
        self.out.add(lines)
        rows = [(case, case.script) for case in table.cases if isinstance(case.script, JavaScript)]
        plain = [(case, script) for case, script in rows if script.callee]
        if is_table := _ROWS_FOR_A_TABLE <= len(plain) <= _LONGEST_TABLE:
            self._add_table(function, wording, plain)
        for case, script in rows:
            if not (is_table and script.callee):
                self._add_test(function, wording, case, script)

    def _title(self, function: FunctionReport, wording: Wording, case: Case) -> str:
        return wording.say.clauses(
            [title(function, case, self.lang), *wording.breaches(case)]
        ).plain

    def _add_table(
        self, function: FunctionReport, wording: Wording, rows: Sequence[tuple[Case, JavaScript]]
    ) -> None:
        out, name, first = self.out, self.names.junit(function), rows[0][1]
        arguments, test, source = (
            out.name_of(f"{JUPITER}.params.{each}")
            for each in ("provider.Arguments", "ParameterizedTest", "provider.MethodSource")
        )
        lines = [f"{INDENT}static {arguments}[] {name}Table() {{"]
        lines.append(f"{INDENT * 2}return new {arguments}[] {{")
        for case, script in rows:
            out.imports.update(script.imports)
            label = literal(self._title(function, wording, case))
            cells = ", ".join((label, *script.arguments, script.expected or ""))
            lines += wrapped(f"{arguments}.of({cells}),", INDENT * 3)
        *passed, expected = (each.rpartition(" ")[2] for each in first.parameters)
        label = "covers" if "covers" not in passed else "covers$"
        parameters = ", ".join((f"String {label}", *first.parameters))
        head = [f'@{test}(name = "{{0}}")', f'@{source}("{name}Table")']
        check = f"{out.assertion('assertEquals')}({expected}, {first.callee}({', '.join(passed)}));"
        out.add(out.method(head, f"void {name}({parameters})", [check], first.throws))
        out.add([*lines, f"{INDENT * 2}}};", f"{INDENT}}}"])

    def _add_test(
        self, function: FunctionReport, wording: Wording, case: Case, script: JavaScript
    ) -> None:
        member = function.name.partition(".")[2] or function.name
        shown = f"{member}: {self._title(function, wording, case)}"
        name = self.names.junit(function, case)
        if script.blocked or case.skipped != script.skipped:  # its statements would not compile
            notes = wording.bindings(case.inputs | case.given), wording.expected(case)
            self.out.add_test(name, shown, [Comment(it.plain) for it in notes], None, case.skipped)
            return
        if script.shared and self.report.options.stubs:
            script = script.shared
        self.out.add_test(name, shown, self._body(wording, case, script), script, case.skipped)

    def _body(self, wording: Wording, case: Case, script: JavaScript) -> list[Statement]:
        """Arrange, act and assert are a paragraph each."""
        is_alone = not (script.arrange or script.contexts)
        if script.inline and is_alone and case.expected.kind == "returns":
            rest: list[Statement] = [script.inline]
        else:
            rest = paragraphs(self._act(wording, case, script), _in_paragraphs(script.checks))
        if script.restore:
            rest = [Try(rest, ending=("finally", script.restore))]
        body = paragraphs(script.arrange, rest)
        return [*script.prelude, *([Try(body, script.contexts)] if script.contexts else body)]

    def _act(self, wording: Wording, case: Case, script: JavaScript) -> list[Statement]:
        out, call = self.out, script.call
        is_cast = not script.void and call[0] == "("  # which is no statement
        statement = f"Object ignored = {call};" if is_cast else f"{call};"
        action = f"() -> {{ {statement} }}" if is_cast else f"() -> {call}"
        if script.raises:
            asserted = f"{out.assertion('assertThrows')}({script.raises}.class, {action});"
            is_used = any(re.search(r"\berror\b", each) for each in script.checks)
            return [f"{script.raises} error = {asserted}" if is_used else asserted]
        note: list[Statement] = []
        if case.expected.kind == "unknown":
            key = "result_unknown" if script.returns else "ending_unknown"
            note = [Comment(out.say(key, reason=wording.cause(case.expected.cause).plain))]
        if not script.returns:
            ignored = "catch (Throwable error)", [Comment(out.say("may_throw"))]
            return [*note, Try([statement], ending=ignored)]
        if not script.checks:
            return [*note, f"{out.assertion('assertDoesNotThrow')}({action});"]
        is_used = not script.void and any(re.search(r"\bresult\b", it) for it in script.checks)
        return [*note, f"{script.result_type} result = {call};" if is_used else statement]
