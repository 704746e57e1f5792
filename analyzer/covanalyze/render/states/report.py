"""A state-transition design in each output format."""

import json
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from covanalyze.render.common import notices
from covanalyze.render.common.escape import markdown_text
from covanalyze.render.common.sheets import Sheet, csv_bytes, tsv_text, workbook
from covanalyze.render.common.templating import Messages, fill, messages
from covanalyze.render.states import tables
from covanalyze.render.states.diagram import mermaid
from covanalyze.states.design.results import Design, Step


def render(
    design: Design, format_name: str, lang: str = "en", folder: Path | None = None
) -> str | bytes | dict[str, str]:
    """JUnit comes as the text of each file, by its path under a source root. `folder` is the one
    that gets a pytest file."""
    if format_name == "pytest":
        from covanalyze.render.states.pytest_code import pytest_file

        return pytest_file(design, lang, folder)
    if format_name == "junit":
        from covanalyze.render.states.junit_code import junit_files

        return junit_files(design, lang)
    return _FORMATS[format_name](design, messages("states", lang))


def _has(design: Design, kind: str) -> bool:
    return any(finding.kind == kind for finding in design.findings)


def _summary(design: Design, say: Messages) -> list[str]:
    machine, routes, minimum = design.machine, design.routes, design.minimum
    new = [case for case in design.cases if case.existing is None]
    statuses = Counter(verdict.state for verdict in design.verdicts)
    counts = {status: statuses[status] for status in ("covered", "infeasible", "unknown")}
    if routes and not design.verdicts:
        reached = machine.reachable_from(routes.source)[1:]
        return [
            say("no_route", source=routes.source, target=routes.target),
            say("leads_to" if reached else "leads_nowhere", states=", ".join(reached)),
        ]
    if routes:
        key = "routes_truncated" if routes.truncated else "routes"
        lines = [say(key, source=routes.source, target=routes.target, count=routes.count)]
        lines += [say("needs_loop")] * (statuses.total() > routes.count)
    elif design.criterion.endswith("-switch"):
        count = int(design.criterion.removesuffix("-switch")) + 1
        lines = [say("criterion_switch", name=design.criterion, count=count)]
    else:
        lines = [say(f"criterion_{design.criterion}")]
    unchecked = say("goals_unchecked", count=statuses["unchecked"]) * bool(statuses["unchecked"])
    lines.append(say("goal_counts", count=statuses.total(), unchecked=unchecked, **counts))
    if design.scores:
        scores = [
            f"{say(f'score_{name}') if f'score_{name}' in say.entries else name} {met}/{total}"
            for name, (met, total) in design.scores.items()
        ]
        lines.append(say("scores", scores=say("comma").join(scores)))
    steps = sum(len(case.steps) for case in new)
    size = say(
        "size_added" if design.scores else "size",
        tests=say("tests", count=len(new)),
        steps=say("steps", count=steps),
    )
    if minimum is None:
        lines.append(size + say("one_each"))
    elif new:
        claim = "steps_proved" if minimum.lower_bound == steps else "bound"
        lines.append(size + say("proved" if minimum.proved else claim, count=minimum.lower_bound))
    else:
        lines.append(size)
    if design.max_steps:
        lines.append(say("max_steps", count=design.max_steps))
    if design.origin:
        events = say("comma").join(machine.events)
        lines.append(say("extracted", field=f"{machine.name}.{design.origin.field}", events=events))
        lines += [say("assumed")] * bool(statuses["infeasible"] or _has(design, "unreachable"))
    if values := machine.first_values:
        lines.append(say("variables", values=tables.assignments(values, " = ")))
    if data := sorted({datum.name for each in machine.transitions for datum in each.data}):
        lines.append(say("event_data", names=", ".join(data)))
    return lines


def _prose(text: str) -> str:
    """Past the start of a line `>` means nothing, and guards read better with it bare."""
    escaped = markdown_text(text)
    return escaped[:2] + escaped[2:].replace("\\>", ">")


def _markdown_table(sheet: Sheet) -> str:
    rows = [
        ["<br>".join(map(_prose, str(cell).split("\n"))) for cell in row]
        for row in (sheet.header, *sheet.rows)
    ]
    rows.insert(1, ["---"] * len(sheet.header))
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _markdown(design: Design, say: Messages) -> str:
    return fill(
        "states.md.j2",
        say=say,
        table=_markdown_table,
        name=design.machine.name,
        summary=map(_prose, _summary(design, say)),
        findings=[_prose(tables.worded(finding, say)) for finding in design.findings],
        notices_heading=notices.heading(say.lang),
        notices=[_prose(line) for line in notices.lines(design.notices, say.lang)],
        diagram=mermaid(design.machine),
        model_tables=[tables.state_table(design.machine, say), tables.switch_table(design, say)],
        tests=tables.each_test(design, say),
        goals=tables.goal_table(design, say),
    )


def _xlsx(design: Design, say: Messages) -> bytes:
    steps = tables.step_table(design, say)
    title = [say("title", name=design.machine.name), *_summary(design, say)]
    # A clean table has one notice, on which way it was read. That needs no sheet of its own.
    brief, told = (design.notices, ()) if len(design.notices) == 1 else ((), design.notices)
    title += notices.lines(brief, say.lang)
    findings = [[tables.worded(finding, say)] for finding in design.findings]
    return workbook(
        [
            Sheet(steps.name, steps.header, steps.rows, title),
            tables.state_table(design.machine, say),
            tables.switch_table(design, say),
            tables.goal_table(design, say),
            Sheet(say("findings"), [say("findings")], findings),
            *notices.sheets(told, say.lang),
        ]
    )


def _step_rows(design: Design, say: Messages) -> list[list[str]]:
    sheet = tables.step_table(design, say)
    return [list(map(str, row)) for row in (sheet.header, *sheet.rows)]


def _json_step(step: Step) -> dict[str, object]:
    transition = step.transition
    return {
        "from": transition.source,
        "event": transition.event,
        "to": transition.target,
        "kind": transition.kind.value,
        "guard": transition.guard or None,
        "data": dict(step.data),
        "actions": list(transition.actions),
        "variables": dict(step.variables),
        "ambiguous": step.ambiguous,
        "returns": step.returns,
        "raises": transition.raises,
    }


def as_json(design: Design, lang: str) -> dict[str, Any]:
    minimum, say = design.minimum, messages("states", lang)
    report: dict[str, Any] = {
        "schema": 1,
        "criterion": design.criterion,
        "file": design.machine.file,
        "initial": design.machine.initial,
        "cases": [
            {
                "id": case.id,
                "existing": case.existing,
                "start": case.start,
                "steps": list(map(_json_step, case.steps)),
            }
            | ({"checked": False} if case.skipped else {})
            for case in design.cases
        ],
        "goals": [
            {
                "label": verdict.goal.label,
                "line": verdict.goal.line,
                "status": verdict.status,
                "cases": list(verdict.cases),
                "reason": verdict.reason and tables.worded(verdict.reason, say),
            }
            | ({"checked": False} if verdict.unchecked else {})
            for verdict in design.verdicts
        ],
        "minimum": minimum and {"proved": minimum.proved, "lower_bound": minimum.lower_bound},
        "existing": {
            name: {"covered": met, "total": total} for name, (met, total) in design.scores.items()
        }
        or None,
        "findings": [
            {"kind": each.kind, "line": each.line, "message": say(each.kind, **each.details)}
            for each in design.findings
        ],
        "notices": notices.as_json(design.notices, lang),
    }
    if design.routes:
        report["truncated"] = design.routes.truncated
    if design.origin:
        report |= {"class": design.machine.name, "field": design.origin.field}
    return report


def _json(design: Design, say: Messages) -> str:
    return json.dumps(as_json(design, say.lang), ensure_ascii=False, indent=2) + "\n"


_FORMATS: dict[str, Callable[[Design, Messages], str | bytes | dict[str, str]]] = {
    "markdown": _markdown,
    "json": _json,
    "xlsx": _xlsx,
    "csv": lambda design, say: csv_bytes(_step_rows(design, say)),
    "tsv": lambda design, say: tsv_text(_step_rows(design, say)),
}
