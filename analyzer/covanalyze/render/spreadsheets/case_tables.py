"""Reading test cases back: people's own tables, and our CSV, TSV, xlsx and JSON reports."""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from pathlib import Path
from typing import Any

from covanalyze.base.errors import InputError, first_few
from covanalyze.base.files import read_text
from covanalyze.base.notices import Notice
from covanalyze.render.spreadsheets.case_cells import (
    WrittenResult,
    is_effect,
    own_words,
    plain,
    read_bindings,
    read_effects,
    read_result,
    role_of,
)
from covanalyze.render.spreadsheets.case_rows import case_rows
from covanalyze.render.spreadsheets.preconditions import read_preconditions
from covanalyze.render.spreadsheets.specification import CODE_COLUMNS
from covanalyze.suite.audit.written import NO_CODE, NO_EFFECTS, WrittenCode, WrittenEffects
from covanalyze.tables import Cell, Row, Table, conventions, read_tables
from covanalyze.tables.header import find_header
from covanalyze.tables.reading import Reading, notices_of

__all__ = ["WrittenCase", "WrittenResult", "read_cases"]

_FUNCTION_LINE = re.compile(r"(?:Function|関数): (\S+?)(?:, |、)(.+):(\d+)")


@dataclass(frozen=True)
class WrittenCase:
    """A row as it was written. Values are text, for `Language.parse_value`.

    `line` is where it stands in the table. `function`, `function_line` and `file` say which
    function it is for, as far as the table does. `stored` has a workbook's own number where its
    format shows another text: by parameter, and under None for the expected result. Where
    `inputs` has a field, such as `order.total`, it has its parameter too, if only as a blank.
    """

    line: int
    id: str
    inputs: dict[str, str]
    given: dict[str, str] = field(default_factory=dict)
    expected: WrittenResult | None = None
    function: str | None = None
    function_line: int | None = None
    file: str | None = None
    stored: dict[str | None, str] = field(default_factory=dict)
    effects: WrittenEffects = NO_EFFECTS
    code: WrittenCode = NO_CODE


def read_cases(
    path: Path,
    encoding: str | None = None,
    parameters: Collection[str] = (),
    notices: list[Notice] | None = None,
) -> list[WrittenCase]:
    """`parameters` are names that a column may have. One wins over a heading such as `id`.

    What there is to say about how the table was read is added to `notices`.
    """
    if path.suffix.lower() == ".json":
        return _from_json(path, read_text(path, encoding))
    reader = _Reader(path, parameters)
    cases = [
        _with_parameters(case)
        for table in read_tables(path, encoding)
        for case in reader.cases(table)
    ]
    if not reader.found_header:
        names = f" ({first_few(list(dict.fromkeys(parameters)), 8)})" if parameters else ""
        raise InputError(
            f"no header row found: name a column after each parameter{names}, "
            "or write `name = value` pairs under Inputs",
            str(path),
        )
    if notices is not None:
        notices += notices_of(reader.readings)
    return cases


def _with_parameters(case: WrittenCase) -> WrittenCase:
    roots = [*(name.partition(".")[0] for name in case.inputs), *case.code.inputs]
    return replace(case, inputs=dict.fromkeys(roots, "") | case.inputs)


class _Reader:
    def __init__(self, path: Path, parameters: Collection[str]) -> None:
        self.path = path
        self.parameters = parameters
        spellings = Counter(plain(name) for name in set(parameters))
        self.loosely = {plain(name): name for name in parameters if spellings[plain(name)] == 1}
        self.found_header = False
        self.readings: list[Reading] = []

    def fault(self, message: str, row: Row) -> InputError:
        return InputError(message, str(self.path), row.line)

    def parameter(self, heading: str) -> str | None:
        """The parameter that a column is for, or the path of one of its fields."""
        heading = heading.strip()
        is_path = all(map(str.isidentifier, heading.split(".")))
        root = heading.partition(".")[0] if is_path else heading
        return heading if root in self.parameters else self.loosely.get(plain(heading))

    def is_header(self, row: Row) -> bool:
        roles = {role_of(cell) for cell in row.filled}
        named = any(self.parameter(cell) for cell in row.filled)
        return "expected" in roles or {"inputs", "id"} <= roles or (named and "part" not in roles)

    def meaning(self, heading: str) -> str | None:
        name = self.parameter(heading)
        return f"parameter {name}" if name else role_of(heading)

    def cases(self, table: Table) -> list[WrittenCase]:
        reading = Reading(table, str(self.path))
        if any(map(_heads_rules, table.rows)):
            self.found_header = True
            self.readings.append(reading)
            reading.tell("cases_by_rule")
            return list(self.from_rules(reading))
        if _is_our_overview(table):
            self.found_header = True
            return []
        header = find_header(table, self.meaning, self.is_header)
        if header is None:
            return []
        self.found_header = True
        self.readings.append(reading)
        file = _file_in_title(table.rows[0])
        roles = self.roles(header.row)
        rows = case_rows(reading, header, roles)
        cases = (self.from_row(row, header.row, roles, n) for n, row in enumerate(rows, 1))
        return [replace(case, file=case.file or file) for case in cases]

    def roles(self, header: Row) -> list[str]:
        """What each column is for. "argument" is a column of one parameter's values."""
        own = [role_of(cell) for cell in header.cells]
        # Beside one column for all inputs, a heading such as Line is never a parameter.
        gathered = any(
            role == "inputs" and not self.parameter(cell)
            for role, cell in zip(own, header.cells, strict=True)
        ) or {"inputs", "function", "expected"} <= set(own)
        exact = {cell.strip() for cell in header.cells} & set(self.parameters)
        roles = []
        for at, (role, cell) in enumerate(zip(own, header.cells, strict=True)):
            name = self.parameter(cell)
            claimed = name and not gathered and (name == cell.strip() or name not in exact)
            if at not in header.used:
                roles.append("unnamed")
            else:
                roles.append("argument" if claimed or role is None else role)
        names = [
            self.parameter(cell) or cell.strip() if role == "argument" else f" {role}"
            for role, cell in zip(roles, header.cells, strict=True)
            if role in ("argument", "inputs", "expected")
        ]
        for name, count in Counter(names).items():
            if count > 1:
                raise self.fault(f"two columns are for {name.strip()}", header)
        return ["remark" if gathered and role == "argument" else role for role in roles]

    def from_row(self, row: Row, header: Row, roles: list[str], number: int) -> WrittenCase:
        inputs: dict[str, str] = {}
        cells: dict[str, str] = {}
        stored: dict[str | None, str] = {}
        columns = zip_longest(roles, header.cells, row.cells, fillvalue="")
        for at, (role, heading, cell) in enumerate(columns):
            name = self.parameter(heading) or heading.strip() if role == "argument" else None
            if (value := row.cell(at).stored) and role in ("argument", "expected"):
                stored[name] = value
            if name:
                inputs[name] = cell
            elif not role and cell.strip():
                raise self.fault(
                    "this row has more cells than the header: put a value with a comma in quotes",
                    row,
                )
            else:
                cells.setdefault(role, cell)
        listed = read_bindings(cells.get("inputs", ""))
        if listed is None and len(set(self.parameters)) == 1:
            listed = dict.fromkeys(self.parameters, cells["inputs"])
            if value := row.cell(roles.index("inputs")).stored:
                stored |= dict.fromkeys(listed, value)
        if listed is None:
            raise self.fault(
                "write the inputs as `name = value`, parted by `;` or line breaks", row
            )
        raises, line = cells.get("raises", "").strip(), cells.get("line", "").strip()
        return WrittenCase(
            row.line,
            cells.get("id", "").strip() or str(number),
            inputs | listed,
            read_preconditions(cells.get("given", "")),
            WrittenResult("raises", raises) if raises else read_result(cells.get("expected", "")),
            cells.get("function", "").partition("(")[0].strip() or None,
            int(line) if line.isdecimal() else None,
            cells.get("file", "").strip() or None,
            stored,
            read_effects(cells.get("expected", "")),
            WrittenCode(*(read_bindings(cells.get(role, "")) or {} for role in CODE_COLUMNS)),
        )

    def from_rules(self, reading: Reading) -> Iterator[WrittenCase]:
        """Decision tables, one after another, each under a line that names its function."""
        blank = WrittenCase(0, "", {})
        rules: dict[int, WrittenCase] = {}
        item, part = 0, ""
        for row in reading.table.rows:
            if named := _FUNCTION_LINE.fullmatch(row.filled[0]):
                blank = replace(
                    blank, function=named[1], file=named[2], function_line=int(named[3])
                )
            elif _heads_rules(row):
                yield from rules.values()
                item = list(map(role_of, row.cells)).index("item")
                rules = {
                    at: replace(blank, line=row.line, id=cell.strip(), inputs={}, given={})
                    for at, cell in enumerate(row.cells)
                    if at > item and cell.strip()
                }
            elif columns := [at for at in rules if row.text(at)]:
                # The part is written once beside several rows, or with ditto marks.
                if row.used[0] < item and not conventions.is_ditto(row.filled[0]):
                    part = part if row.filled[0].isdecimal() else plain(row.filled[0])
                (row,) = [row] if role_of(part) in CODE_COLUMNS else reading.values([row], columns)
                for at in columns:
                    rules[at] = self.with_entry(rules[at], part, row.text(item), row.cell(at))
        yield from rules.values()

    def with_entry(self, rule: WrittenCase, part: str, item: str, entry: Cell) -> WrittenCase:
        cell = entry.text
        if part in map(plain, own_words("part_input")):
            stored = rule.stored | ({item: entry.stored} if entry.stored else {})
            return replace(rule, inputs=rule.inputs | {item: cell}, stored=stored)
        if part in map(plain, own_words("part_given")):
            return replace(rule, given=rule.given | {item: cell})
        if (role := role_of(part)) in CODE_COLUMNS:
            inputs, given = (
                {**own, item: cell} if role == key else own
                for key, own in zip(CODE_COLUMNS, rule.code, strict=True)
            )
            return replace(rule, code=WrittenCode(inputs, given))
        is_action = part in map(plain, own_words("part_action"))
        if not is_action or plain(cell) not in ("x", "×", "○", "〇"):
            return rule
        if is_effect(item):
            return replace(rule, effects=read_effects(item, rule.effects))
        if rule.expected:
            raise InputError(f"rule {rule.id} has two results", str(self.path), entry.line)
        return replace(rule, expected=read_result(item))


def _heads_rules(row: Row) -> bool:
    roles = list(map(role_of, row.filled))
    return roles[0] == "part" and "item" in roles and not {"inputs", "expected"} & set(roles)


def _is_our_overview(table: Table) -> bool:
    """Our summary, findings and notes hold no cases, though a cell may name a parameter."""
    ours = [name for key in ("summary", "findings", "notes") for name in own_words(f"sheet_{key}")]
    has_results = any(role_of(cell) == "expected" for row in table.rows[:30] for cell in row.filled)
    return table.name in ours and not has_results


def _file_in_title(row: Row) -> str | None:
    for title in own_words("spec_title_of"):
        lead = title.partition("{")[0]
        if row.filled[0].startswith(lead):
            return row.filled[0].removeprefix(lead)
    return None


def _from_json(path: Path, text: str) -> list[WrittenCase]:
    try:
        functions = json.loads(text)["functions"]
        return [_json_case(case, function) for function in functions for case in function["cases"]]
    except json.JSONDecodeError as error:
        raise InputError(f"not valid JSON: {error.msg}", str(path), error.lineno) from None
    except (KeyError, TypeError, AttributeError, RecursionError):
        raise InputError("not a JSON report of covanalyze", str(path)) from None


def _json_case(case: dict[str, Any], function: dict[str, Any]) -> WrittenCase:
    def texts(values: dict[str, Any]) -> dict[str, str]:
        return {name: text(value) for name, value in values.items()}

    def text(value: object) -> str:
        return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)

    expected = case.get("expected") or {}
    kind, value = expected.get("kind", ""), expected.get("value")
    result = WrittenResult(kind, None if value is None else text(value))
    return WrittenCase(
        0,
        str(case.get("id", "")),
        texts(case["inputs"]),
        texts(case.get("given") or {}),
        result if kind in ("returns", "raises") else None,
        function.get("name"),
        function.get("line"),
        function.get("file"),
        effects=WrittenEffects(
            tuple(map(text, expected.get("calls") or ())),
            tuple(map(text, expected.get("not_called") or ())),
            tuple(texts(expected.get("fields") or {}).items()),
            tuple(texts(expected.get("changes") or {}).items()),
        ),
    )
