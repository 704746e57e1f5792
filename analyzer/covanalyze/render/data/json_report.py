"""The JSON report. Its fields are a promise to scripts: docs/reports.md lists them."""

import json
from typing import Any

from covanalyze.render.common import notices
from covanalyze.render.common.phrases import Phrasebook
from covanalyze.render.common.style import Style
from covanalyze.render.content.code_changes import describe_change
from covanalyze.render.content.differences import DifferenceWording
from covanalyze.render.content.findings import dead_code, describe
from covanalyze.render.content.wording import Wording
from covanalyze.suite.results import (
    Case,
    CodeChange,
    Expected,
    FunctionChange,
    FunctionReport,
    GoalResult,
    Report,
    Table,
)

SCHEMA = 1


def render(report: Report, style: Style) -> str:
    return json.dumps(report_json(report, style.lang), indent=2, ensure_ascii=False) + "\n"


def report_json(report: Report, lang: str) -> dict[str, Any]:
    entry = {
        "schema": SCHEMA,
        "criterion": report.options.criterion,
        "conditions": report.options.conditions,
        "functions": [_function(function, report, lang) for function in report.functions],
        "errors": [
            {"file": error.file, "line": error.line, "message": error.message}
            for error in report.errors
        ],
    }
    if report.notices:
        entry["notices"] = notices.as_json(report.notices, lang)
    if report.revision is None:
        return entry
    removed = [{"file": file, "name": name} for file, name in report.removed]
    changes = report.code_changes
    diff = {
        "revision": report.revision,
        "removed": removed,
        "declarations": [_code_change(one, lang) for one in changes if one.is_declaration],
        "other_code": [_code_change(one, lang) for one in changes if not one.is_declaration],
        "skipped_callers": [
            one._asdict() | {"uses": list(one.uses)} for one in report.skipped_callers
        ],
    }
    return entry | {"diff": diff}


def _code_change(change: CodeChange, lang: str) -> dict[str, Any]:
    return {
        "file": change.file,
        "line": change.line or None,
        "name": change.name,
        "kind": change.kind,
        "summary": describe_change(change, Phrasebook(lang, "review"), whole=True).plain,
        "edits": [edit._asdict() for edit in change.edits],
    }


def _function(function: FunctionReport, report: Report, lang: str) -> dict[str, Any]:
    wording = Wording(function, lang, report.options)
    entry: dict[str, Any] = {
        "file": function.file,
        "name": function.name,
        "line": function.span.line,
        "signature": function.signature,
    }
    if report.options.criterion == "summary":
        entry |= {"cases": [], "goals": [], "summary": list(map(_summary, function.tables))}
    else:
        entry |= _table(function.tables[0], wording)
    entry["assumptions"] = [one._asdict() for one in function.assumptions]
    entry |= _present(cut_short=function.cut_short and wording.cause(function.cut_short).plain)
    entry |= _present(only_compared=function.only_compared)
    entry["dead"] = [
        {
            "line": dead.span.line,
            "message": describe(dead, wording).plain,
            "accepted": dead.accepted is not None,
        }
        | _present(guard=dead.guard)
        | ({"new": dead.is_new} if function.change else {})
        for dead in dead_code(function, report.sources.get(function.file, ""))
    ]
    return entry | ({"change": _change(function.change, wording)} if function.change else {})


def _change(change: FunctionChange, wording: Wording) -> dict[str, Any]:
    function, comparison = wording.function, change.comparison
    return {
        "kind": change.kind,
        "uses": list(change.uses),
        "behaviour": comparison and comparison.verdict,
        "summary": comparison and wording.comparison(comparison).plain,
        "differences": [
            {
                "inputs": one.inputs,
                "given": one.given,
                "omitted": list(one.omitted),
                "old": expected_json(one.old),
                "new": expected_json(one.new),
                "summary": DifferenceWording(function, one, wording.say.lang).in_full().plain,
            }
            for one in (comparison.differences if comparison else ())
        ],
    } | _present(
        differences_left_out=comparison and comparison.left_out,
        through=list(change.through),
        private=change.is_private,
        same_body=change.same_body,
        old_name=change.old_name,
        old_file=change.old_file,
        redecorated=comparison and list(comparison.redecorated),
    )


def _minimum(table: Table) -> dict[str, Any]:
    return {"proved": table.minimal, "lower_bound": table.lower_bound}


def _summary(table: Table) -> dict[str, Any]:
    return {
        "criterion": table.criterion,
        "rows": len(table.cases),
        "minimum": _minimum(table),
        "covered": table.count("covered"),
        "infeasible": table.count("infeasible"),
        "unknown": table.count("unknown"),
        "unchecked": table.total("unchecked"),
    } | _left_out(table)


def _left_out(table: Table) -> dict[str, Any]:
    return _present(
        paths_left_out=table.paths_left_out,
        can_also_raise_left_out=table.raises_left_out,
        passed_over=[
            {"kind": one.kind, "line": one.span.line, "text": one.text} for one in table.passed_over
        ],
    )


def _table(table: Table, wording: Wording) -> dict[str, Any]:
    entry = {
        "cases": [case_json(case, wording) for case in table.cases],
        "goals": [goal_json(goal, table, wording) for goal in table.goals],
        "minimum": _minimum(table),
        "can_also_raise": [
            {
                "inputs": case.inputs,
                "given": case.given,
                "raises": case.expected.value,
                "line": case.expected.line,
            }
            for case in table.can_also_raise
        ],
    }
    return entry | _left_out(table) | _present(cyclomatic=table.cyclomatic)


def case_json(case: Case, wording: Wording) -> dict[str, Any]:
    entry = {
        "id": case.id,
        "inputs": case.inputs,
        "given": case.given,
        "expected": expected_json(case.expected),
        "confirmed": case.confirmed,
    } | ({} if case.checked else {"checked": False})
    return entry | _present(
        unchecked=wording.why_unchecked(case).plain,
        region=case.region,
        formula=case.formula,
        disagreement=case.disagreement,
        unconfirmed=case.unconfirmed,
        breaks=[each._asdict() for each in case.broken],
    )


def expected_json(expected: Expected) -> dict[str, Any]:
    return {"kind": expected.kind, "value": expected.value} | effects_json(expected)


def effects_json(expected: Expected) -> dict[str, Any]:
    return _present(
        message=expected.message,
        fields=dict(expected.error_fields),
        changes=dict(expected.changes),
        printed=expected.printed,
        calls=list(expected.calls),
        not_called=list(expected.not_called),
    )


def goal_json(goal: GoalResult, table: Table, wording: Wording) -> dict[str, Any]:
    return (
        {
            "label": goal.label,
            "line": goal.line,
            "status": goal.status,
            "cases": list(goal.cases),
            "reason": wording.reason(goal, table).plain or None,
        }
        | ({"checked": False} if goal.unchecked else {})
        | _present(operator=goal.mutant and goal.mutant.operator)
    )


def _present(**fields: object) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}
