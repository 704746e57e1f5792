"""Dead code and constant conditions as SARIF 2.1.0, for code scanning."""

import json
import os
import re
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from covanalyze.base.errors import InputError
from covanalyze.base.gitignore import repository_of
from covanalyze.ir.nodes import Span
from covanalyze.render.common import notices
from covanalyze.render.common.phrases import Phrase, Phrasebook
from covanalyze.render.common.style import Style
from covanalyze.render.content.findings import (
    constant_conditions,
    dead_code,
    describe,
    doubts,
    pragma,
)
from covanalyze.render.content.totals import caveats, count_states
from covanalyze.render.content.wording import Wording
from covanalyze.suite.results import FunctionReport, Report

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_RULES = {"dead-code": "DeadCode", "constant-condition": "ConstantCondition"}


class _Finding(NamedTuple):
    """`accepted` is why it may stay, perhaps in no words. It is None for an open finding."""

    result: dict[str, Any]
    accepted: str | None


def render(report: Report, style: Style) -> str:
    say = Phrasebook(style.lang)
    rules = [
        {
            "id": rule,
            "name": name,
            "shortDescription": {"text": say.text(f"sarif_{rule}")},
            "fullDescription": {"text": say.text(f"sarif_{rule}_help")},
            "help": {"text": say.text(f"sarif_{rule}_help")},
            "defaultConfiguration": {"level": "warning"},
        }
        for rule, name in _RULES.items()
    ]
    findings = [one for each in report.functions for one in _findings(each, report, style.lang)]
    run = {
        "tool": {
            "driver": {"name": "covanalyze", "version": version("covanalyze"), "rules": rules}
        },
        "invocations": [
            {
                "executionSuccessful": not report.errors,
                "toolExecutionNotifications": [
                    *map(_notification, report.errors),
                    *(
                        {"level": "note", "message": message_of(line)}
                        for line in notices.lines(report.notices, style.lang)
                    ),
                    *(_accepted(one) for one in findings if one.accepted is not None),
                    *(
                        one
                        for each in report.functions
                        for one in _doubts(each, report, style.lang)
                    ),
                ],
            }
        ],
        "properties": {"goals": count_states(report.functions)},
        "columnKind": "unicodeCodePoints",
        "results": [one.result for one in findings if one.accepted is None],
    }
    log = {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}
    return json.dumps(log, indent=2, ensure_ascii=False) + "\n"


def _findings(function: FunctionReport, report: Report, lang: str) -> Iterator[_Finding]:
    wording, source = Wording(function, lang, report.options), report.sources.get(function.file, "")

    def location(span: Span) -> dict[str, Any]:
        return {"physicalLocation": place_of(function.file) | {"region": region_of(source, span)}}

    def result(rule: str, span: Span, message: Phrase) -> dict[str, Any]:
        logical = {"logicalLocations": [{"fullyQualifiedName": function.name, "kind": "function"}]}
        return {
            "ruleId": rule,
            "ruleIndex": list(_RULES).index(rule),
            "level": "warning",
            "message": message_of(message.plain),
            "locations": [location(span) | logical],
            "suppressions": [],
        }

    for dead in dead_code(function, source):
        rule = "dead-code" if dead.statements else "constant-condition"
        related = [location(span) | {"id": at} for at, span in enumerate(dead.statements[:1])]
        accepted = None if dead.accepted is None else dead.justification(wording.say).plain
        found = result(rule, dead.span, describe(dead, wording))
        found |= {"relatedLocations": related} if dead.root.kind == "outcome" and related else {}
        yield _Finding(found, accepted)
    for goal, message in constant_conditions(wording):
        span = function.span_of(goal)
        accepted = pragma(function, source, [span])
        if not accepted and function.decisions[goal.decision or 0].kind == "assert":
            accepted = wording.say.text("guard_assert")
        yield _Finding(result("constant-condition", span, message), accepted)


def _accepted(finding: _Finding) -> dict[str, Any]:
    """GitHub ignores a result's `suppressions` and would raise an alert, so it is no result."""
    result = finding.result
    return {
        "level": "note",
        "associatedRule": {"id": result["ruleId"], "index": result["ruleIndex"]},
        "message": {"text": f"accepted: {result['message']['text']}"},
        "locations": result["locations"],
        "properties": {"justification": finding.accepted},
    }


def _doubts(function: FunctionReport, report: Report, lang: str) -> Iterator[dict[str, Any]]:
    """These are limits of the analysis, not faults in the code, so they raise no alert."""
    wording = Wording(function, lang, report.options)
    found = doubts(wording)
    if function.cut_short or any(table.paths_left_out for table in function.tables):
        lacking = wording.say.clauses(caveats([function], (), wording.say))
        found.append(("incomplete", function.span.line, lacking))
    for kind, line, text in found:
        said = InputError(f"{kind}: {function.name}: {text.plain}", function.file, line)
        yield _notification(said) | {"level": "warning"}


def message_of(text: str) -> dict[str, str]:
    """In SARIF, braces mark an argument and square brackets a link."""
    return {"text": re.sub(r"[\[\]]", r"\\\g<0>", re.sub(r"[{}]", r"\g<0>\g<0>", text))}


def place_of(file: str) -> dict[str, Any]:
    """Code scanning reads a path from the repository's root.

    That is the repository in which the command runs, if it holds the file, as it does one of a
    submodule. Outside any repository, paths start at the working directory.
    """
    path, here = Path(file), Path.cwd().resolve()
    whole = Path(os.path.realpath(path.parent), path.name)
    roots = (repository_of(here), repository_of(whole.parent), here)
    if root := next((each for each in roots if each and whole.is_relative_to(each)), None):
        path = whole.relative_to(root)
    uri = path.as_uri() if path.is_absolute() else quote(path.as_posix(), errors="surrogateescape")
    return {"artifactLocation": {"uri": uri}}


def region_of(source: str, span: Span) -> dict[str, int]:
    data = source.encode()

    def column(offset: int) -> int:
        return len(data[data.rfind(b"\n", 0, offset) + 1 : offset].decode(errors="ignore")) + 1

    return {
        "startLine": span.line,
        "startColumn": column(span.start),
        "endLine": data.count(b"\n", 0, span.end) + 1,
        "endColumn": column(span.end),
    }


def _notification(error: InputError) -> dict[str, Any]:
    notification: dict[str, Any] = {"level": "error", "message": message_of(error.message)}
    if error.file:
        region = {"region": {"startLine": error.line}} if error.line else {}
        notification["locations"] = [{"physicalLocation": place_of(error.file) | region}]
    return notification
