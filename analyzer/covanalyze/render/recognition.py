"""Telling our JSON, SARIF, CSV and TSV, which carry no digest, from anything else.

A file is ours if it has the shape that we write and nothing more: no field, column, result or case
that a person has added. This goes for the files of earlier releases too.
"""

import json
import re
from collections.abc import Mapping, Sequence
from itertools import groupby, pairwise
from pathlib import Path

from covanalyze.base.errors import InputError
from covanalyze.render.common.style import LANGUAGES
from covanalyze.render.common.templating import messages
from covanalyze.render.content.sections import STATE_COLUMNS
from covanalyze.render.spreadsheets.specification import CODE_COLUMNS, COLUMNS
from covanalyze.tables import read_tables

_EXPECTED = "kind value message fields changes printed calls not_called"
_NOTICE = "kind file sheet line message"
_LEFT_OUT = "paths_left_out can_also_raise_left_out passed_over"
# The fields that an object may have, by the name that it stands under. The keys of any other
# object are the user's names, such as those of `inputs`.
_SOURCE = {
    "": "schema criterion conditions functions errors diff coverage notices",
    "functions": "file name line signature cases goals minimum can_also_raise assumptions dead "
    f"cyclomatic change summary cut_short coverage existing called unprobed not_built "
    f"only_compared {_LEFT_OUT}",
    "cases": "id inputs given expected confirmed checked region formula disagreement unconfirmed "
    "unchecked breaks",
    "breaks": "subject constraint certain",
    "goals": "label line status cases reason checked tested operator fate caught_by",
    "not_built": "label line",
    **dict.fromkeys(("expected", "actual", "unmet", "old", "new"), _EXPECTED),
    "minimum": "proved lower_bound",
    "can_also_raise": "inputs given raises line",
    "passed_over": "kind line text",
    "assumptions": "kind text",
    "dead": "line message accepted guard new",
    "errors": "file line message",
    "notices": _NOTICE,
    "summary": f"criterion rows minimum covered infeasible unknown unchecked {_LEFT_OUT}",
    "diff": "revision removed declarations other_code skipped_callers",
    **dict.fromkeys(("declarations", "other_code"), "file line name kind summary edits"),
    "edits": "part old new within",
    "skipped_callers": "file name line uses reason",
    "removed": "file name",
    "change": "kind uses behaviour summary differences differences_left_out redecorated "
    "through private same_body old_name old_file",
    "differences": "inputs given omitted old new summary",
    "coverage": "goals tested infeasible raw adjusted",
    "existing": "id line inputs given written actual verdict redundant confirmed disagreement "
    "unmet",
}
_STATES = {
    "": "schema criterion file initial cases goals minimum existing findings truncated class field "
    "notices",
    "notices": _NOTICE,
    "cases": "id existing start steps checked",
    "steps": "from event to kind guard data actions variables ambiguous returns raises",
    "goals": "label line status cases reason checked",
    "minimum": "proved lower_bound",
    "findings": "kind line message",
}
_PAIRWISE = {
    "": "schema criterion file order parameters cases minimum tuples all_combinations next_order "
    "impossible undecided suite warnings notices",
    "notices": _NOTICE,
    "parameters": "name values",
    "cases": "id inputs negative seeded",
    "minimum": "proved lower_bound",
    "tuples": "possible covered impossible",
    "impossible": "values rules negative_limit",
    "suite": "rows covered rows_to_add missing",
}
_SARIF = {
    "": "$schema version runs",
    "runs": "tool invocations properties columnKind results",
    "properties": "goals",
    "results": "ruleId ruleIndex level message locations suppressions relatedLocations",
    "message": "text",
    "suppressions": "kind justification",
}
_STATISTICS = re.compile(
    rb"Combinations:\t\d+\s+Generated tests:\t\d+\s+([A-Z][a-z ]+:\t\d+\s*){3}"
)
_STEP_COLUMNS = (
    "test step state event guard data expected_action expected_result expected_state "
    "variables_after origin unchecked_heading"
)
_RESULTS = ("returns", "void", "raises_python", "raises_java", "unknown")


def is_ours(path: Path, data: bytes) -> bool:
    try:
        if data.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{"):
            return _is_our_json(json.loads(data))
        rows = plain_rows(path)
    except (InputError, ValueError, LookupError, TypeError, RecursionError):
        return False
    tests = (_is_case_list, _is_summary, _is_decision_table, _is_step_table)
    is_table = rows and any(test(rows, lang) for test in tests for lang in LANGUAGES)
    return bool(is_table or _STATISTICS.fullmatch(data))


def plain_rows(path: Path) -> list[list[str]]:
    """The rows of a CSV or TSV file, without the empty cells that a spreadsheet pads them with."""
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        return []
    rows = [row.cells for row in read_tables(path)[0].rows]
    return [row[: max(at for at, cell in enumerate(row, 1) if cell.strip())] for row in rows]


def _is_our_json(report: dict[str, object]) -> bool:
    match report:
        case {"runs": [{"tool": {"driver": {"name": "covanalyze"}}, "results": list(results)}]}:
            kinds = {one["kind"] for result in results for one in result.get("suppressions", ())}
            return kinds <= {"inSource"} and _fits(report, "", _SARIF)
        case {"schema": 1, "criterion": str(), "functions": list(), "errors": list()}:
            return _fits(report, "", _SOURCE)
        case {"schema": 1, "criterion": str(), "initial": str(), "goals": list()}:
            return _fits(report, "", _STATES)
        case {"schema": 1, "criterion": "pairwise", "tuples": dict()}:
            return _fits(report, "", _PAIRWISE)
    return False


def _fits(value: object, name: str, fields: Mapping[str, str]) -> bool:
    if isinstance(value, list):
        numbered = [each.get("id") for each in value if name == "cases" and isinstance(each, dict)]
        return _counts_up(numbered) and all(_fits(each, name, fields) for each in value)
    if not isinstance(value, dict) or name not in fields:
        return True
    known = value.keys() <= set(fields[name].split())
    return known and all(_fits(inner, key, fields) for key, inner in value.items())


def _counts_up(numbers: Sequence[object]) -> bool:
    return all(str(number) == str(at) for at, number in enumerate(numbers, 1))


def _words(lang: str, prefix: str, keys: Sequence[str]) -> list[str]:
    return [messages("source", lang).entries[f"{prefix}_{key}"] for key in keys]


def _pattern(entry: str) -> str:
    """For the texts that an entry of a catalogue can become."""
    return ".*".join(map(re.escape, re.split(r"\{\w+\}", entry)))


def _is_case_list(rows: list[list[str]], lang: str) -> bool:
    header, *cases = rows
    keys = ["file", *COLUMNS]
    # The columns after the expected result are the tester's.
    width = keys.index("expected") + 1
    if header[len(keys) :] == _words(lang, "column", CODE_COLUMNS):
        if any(len(row) > len(header) for row in cases):
            return False
        header = header[: len(keys)]
        cases = [row if any(row[width : len(keys)]) else row[:width] for row in cases]
    if header != _words(lang, "column", keys) or any(len(row) != width for row in cases):
        return False
    named = [dict(zip(keys, row, strict=False)) for row in cases]
    categories = _words(lang, "category", ("normal", "error", "boundary"))
    result = f"({'|'.join(map(_pattern, _words(lang, 'result', _RESULTS)))})(; .*)?"
    functions = groupby(named, lambda case: (case["file"], case["function"], case["line"]))
    numbers = [["0", *(case["no"] for case in own)] for _, own in functions]
    return all(
        case["no"].isdecimal()
        and case["category"] in categories
        and case["viewpoint"]
        and re.fullmatch(result, case["expected"])
        for case in named
    ) and all(int(b) in (1, int(a) + 1) for own in numbers for a, b in pairwise(own))


def _is_summary(rows: list[list[str]], lang: str) -> bool:
    keys = ("file", "function", "line", "criterion", "cases", "goals", *STATE_COLUMNS)
    header = _words(lang, "column", keys)
    fits = all(len(row) == len(rows[0]) and row[-1].isdecimal() for row in rows[1:])
    return fits and rows[0] in (header, header[:-1])  # the last column is newer than the others


def _is_decision_table(rows: list[list[str]], lang: str) -> bool:
    entries = messages("source", lang).entries
    heading = _words(lang, "column", ("part", "line", "item"))
    parts = _words(lang, "part", ("condition", "input", "given", "set_up", "action"))
    parts += _words(lang, "column", ("unchecked", *CODE_COLUMNS))
    for_the_tester = _words(lang, "column", ("result", "date", "tester", "notes"))
    width = 0
    for row in rows[:-1]:
        if row[:3] == heading and _counts_up(row[3:]):
            width = len(row)
        elif len(row) == 1:
            if row[0] not in for_the_tester and not re.fullmatch(
                _pattern(entries["spec_function"]), row[0]
            ):
                return False
        elif row[0] not in parts or len(row) > width:
            return False
    return rows[-1] == [entries["legend_decision_table"]]


def _is_step_table(rows: list[list[str]], lang: str) -> bool:
    header, *steps = rows
    entries = messages("states", lang).entries
    ours = [entries[key] for key in _STEP_COLUMNS.split()]
    has_result = entries["expected_action"] in header or entries["expected_result"] in header
    return (
        header[:4] == ours[:4]
        and has_result
        and header == [title for title in dict.fromkeys(ours) if title in header]
        and all(len(row) <= len(header) for row in steps)
        and _counts_up([number for number, _ in groupby(row[0] for row in steps)])
    )
