"""Expectations written as comments (`#` or `//`) in the sources under fixtures/verdicts/.

Above a function:

    # criterion: path --conditions evaluated    starts a check; without one, the check is `branch`
    # rows: 9                                   the number of rows, which must be a proved minimum
    # rows at most: 9
    # covered: 9                                also `infeasible` and `unknown`: a number of goals
    # shows: 0 < a <= 5                         the text stands in some row, proof or assumption
    # never shows: nan

At the end of a line, about the `branch` criterion:

    if a > 0:  # true: infeasible; false: covered or unknown
    else:
        return 1  # here: infeasible            the statement, case label or handler on this line
"""

import re
import shlex
import sys
from dataclasses import dataclass, field, fields
from functools import cache
from pathlib import Path

from covanalyze.criteria.options import Options
from covanalyze.languages.language import language_name, open_language
from covanalyze.suite.design.pipeline import design

FIXTURES = Path(__file__).parents[2] / "fixtures"
STATUSES = ("covered", "infeasible", "unknown")

_KEYS = "|".join(("criterion", "rows at most", "rows", "shows", "never shows", *STATUSES))
_ABOVE = re.compile(rf"\s*(?:#|//) ({_KEYS}): (.*)")
_INLINE = re.compile(r"(?:#|//|;) (true|false|here): (\w+(?: or \w+)*)")

sys.setrecursionlimit(max(sys.getrecursionlimit(), 5000))


def options_from(command, **more):
    """`Options` from words such as `path --conditions evaluated --interacting`."""
    criterion, *words = shlex.split(command)
    kinds = {each.name: type(each.default) for each in fields(Options)}
    values = {"timeout": 30, **more}
    while words:
        name = words.pop(0).removeprefix("--").replace("-", "_")
        if name == "assume":
            values[name] = (*values.get(name, ()), words.pop(0))
        elif kinds.get(name, bool) is bool:
            values[name.removeprefix("no_")] = not name.startswith("no_")
        else:
            values[name] = kinds[name](words.pop(0))
    return Options(criterion, **values)


@cache
def read(path):
    language = open_language(language_name(path))
    return language, language.read(path)


def report_of(path, name, command="branch", **more):
    """The `FunctionReport` of the first function of this name."""
    language, source = read(Path(path))
    function = next(f for f in source.functions if name in (f.name, f.name.rpartition(".")[2]))
    return design(language, source, function, options_from(command, **more), str(path))


@dataclass
class Check:
    path: Path
    function: object
    command: str = "branch"
    expected: list = field(default_factory=list)
    inline: list = field(default_factory=list)

    def __str__(self):
        return f"{self.path.name}:{self.function.name}:{self.command.replace(' ', '_')}"

    def report(self, **more):
        language, source = read(self.path)
        options = options_from(self.command, **more)
        return design(language, source, self.function, options, str(self.path))

    def verify(self, report):
        (table,) = report.tables
        text = shown(report)
        assert self.expected or self.inline, "this check expects nothing"
        assert table.cases or table.goals, text
        for key, value in self.expected:
            if key in STATUSES:
                assert table.count(key) == int(value), text
            elif key == "rows":
                assert (len(table.cases), table.minimal) == (int(value), True), text
            elif key == "rows at most":
                assert len(table.cases) <= int(value), text
            else:
                assert (value in text) == (key == "shows"), text
        for line, what, allowed in self.inline:
            assert _status(report, line, what) in allowed.split(" or "), f"line {line}\n{text}"


def _status(report, line, what):
    (table,) = report.tables
    for goal in (goal for goal in table.goals if goal.line == line):
        is_label = not report.decisions[goal.decision].conditions
        if what == ("here" if is_label else ("true", "false")[goal.steps[0].outcome]):
            return goal.status
    assert what == "here", f"no decision on line {line}"
    index = next(at for at, each in enumerate(report.statements) if each.span.line == line)
    if any(index in case.statements for case in table.cases):
        return "covered"
    return "infeasible" if any(goal.statement == index for goal in table.dead) else "unknown"


def shown(report):
    """The report as plain lines: `a=1 -> returns 2`, `infeasible a > 0: T because …`."""
    (table,) = report.tables
    lines = []
    for case in table.cases + table.can_also_raise:
        expected = case.expected
        values = ", ".join(f"{name}={value}" for name, value in (case.inputs | case.given).items())
        changes = [f"then {name}={value}" for name, value in expected.changes]
        rest = [expected.message, *changes, expected.printed, case.region, case.formula]
        ending = " | ".join(filter(None, [f"{expected.kind} {expected.value}", *rest]))
        lines.append(f"{'' if case.id else 'also '}{values} -> {ending}")
    for goal in (goal for goal in table.goals if goal.status != "covered"):
        facts = goal.proof.facts if goal.proof else ()
        why = [f"{'' if fact.value else 'not '}{fact.text}" for fact in facts] or goal.cause
        kind = goal.proof.kind if goal.proof else ""
        masking = f" masking {goal.masking}" if goal.masking else ""
        lines.append(f"{goal.status} {goal.label} {kind}{masking} because {why}")
    lines += [f"{kind} {text}" for kind, text in report.assumptions]
    lines.append(f"at least {table.lower_bound} rows, {table.paths_left_out} paths left out")
    return "\n".join(lines)


def checks_in(path):
    _, source = read(path)
    assert not source.errors, source.errors
    lines = source.text.splitlines()
    found, after = [], 0
    for function in source.functions:
        own = []
        for match in filter(None, map(_ABOVE.fullmatch, lines[after : function.span.line])):
            if match[1] == "criterion" or not own:
                own.append(Check(path, function))
            if match[1] == "criterion":
                own[-1].command = match[2]
            else:
                own[-1].expected.append((match[1], match[2]))
        after = function.span.end_line
        numbers = range(function.span.line, after + 1)
        inline = [(n, *mark) for n in numbers for mark in _INLINE.findall(lines[n - 1])]
        if inline:
            if not any(check.command.startswith("branch") for check in own):
                own.append(Check(path, function))
            next(check for check in own if check.command.startswith("branch")).inline = inline
        found += own
    return found


def all_checks(language):
    """Those of every file under fixtures/verdicts/<language>/."""
    paths = sorted(
        (FIXTURES / "verdicts" / language).rglob("*.py" if language == "python" else "*.java")
    )
    return [check for path in paths for check in checks_in(path)]
