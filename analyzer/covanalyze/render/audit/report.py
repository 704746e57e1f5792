"""An audit in each format. Generated tests, CSV and TSV hold just the rows to add."""

import json
from collections.abc import Iterator
from dataclasses import replace
from importlib import import_module
from typing import Any

from covanalyze.ir.nodes import Span
from covanalyze.render import formats
from covanalyze.render.audit import noticing
from covanalyze.render.audit.mutants import overview_of
from covanalyze.render.audit.views import AuditOverview, AuditSection, percent
from covanalyze.render.common import notices
from covanalyze.render.common.phrases import Phrase, join
from covanalyze.render.common.style import Style
from covanalyze.render.data.json_report import effects_json, expected_json, report_json
from covanalyze.suite.audit.measuring import Audited, Coverage, Existing
from covanalyze.suite.audit.noticing import review_of
from covanalyze.suite.design.mutation import label
from covanalyze.suite.results import Report

_PAGES = {"markdown": "markdown", "html": "page"}
_RULES = {"untested-goal": "UntestedGoal", "wrong-expectation": "WrongExpectation"}


def render(report: Report, style: Style) -> str | bytes | dict[str, str]:
    if style.format in _PAGES:
        module = import_module(f"covanalyze.render.documents.{_PAGES[style.format]}")
        return str(module.render(report, style, overview_of))
    overview = overview_of(report, style.lang)
    if style.format == "xlsx":
        return _workbook(overview, style)
    if style.format in ("json", "sarif"):
        data = _json(overview, style) if style.format == "json" else _sarif(overview, style)
        return json.dumps(data, indent=2, ensure_ascii=False) + "\n"
    lacking = tuple(function for function in report.functions if function.tables[0].cases)
    if review := review_of(report):
        lacking = noticing.with_tests_to_add(lacking, review, report.options.criterion)
        report = replace(report, sources=review.report.sources | report.sources)
    return formats.render(replace(report, functions=lacking), style)


def summary(report: Report, lang: str) -> str:
    overview = overview_of(report, lang)
    figures = join(": ", [overview.criterion(), overview.totals()]).plain
    review = review_of(report)
    noticed = review and noticing.totals(review, lang)
    return figures + (f"\n{noticed.plain}" if noticed else "")


def failures(report: Report, lang: str, least: float | None, status: int) -> list[str]:
    """A line for each reason to exit with 1. `status` is that of the test command."""
    overview = overview_of(report, lang)
    found = [
        join(": ", [section.place, section.function.name, item.text]).plain
        for section in overview.audits
        for item in section.mismatches()
    ]
    if status:
        found.append(overview.tell.text("command_failed", status=status))
    if least is not None and report.functions and overview.coverage.adjusted < least:
        reached = percent(overview.coverage.adjusted)
        key = "under_score" if report.options.criterion == "mutation" else "under"
        found.append(overview.tell.text(key, reached=reached, least=f"{least:g}%"))
    return found


def _coverage_json(coverage: Coverage) -> dict[str, Any]:
    shares = {"raw": coverage.raw, "adjusted": coverage.adjusted}
    return coverage._asdict() | {name: float(percent(each)[:-1]) for name, each in shares.items()}


def _existing_json(row: Existing) -> dict[str, Any]:
    return {
        "id": row.id,
        "line": row.line or None,
        "inputs": row.case.inputs,
        "given": row.case.given,
        "written": row.expected,
        "actual": expected_json(row.case.expected),
        "verdict": row.verdict,
        "redundant": row.redundant,
        "confirmed": row.case.confirmed,
    } | (
        ({"disagreement": row.case.disagreement} if row.case.disagreement else {})
        | ({"unmet": effects_json(row.unmet.written)} if row.unmet else {})
    )


def _add_fates(entry: dict[str, Any], audit: Audited) -> None:
    for data, goal in zip(entry["goals"], audit.tables[0].goals, strict=True):
        assert goal.mutant is not None
        data |= {"fate": audit.fate(goal), "caught_by": audit.trials[goal.mutant].test}
    entry["not_built"] = [{"label": label(it), "line": it.span.line} for it in audit.not_built]


def _json(overview: AuditOverview, style: Style) -> dict[str, Any]:
    data = report_json(overview.report, style.lang)
    for entry, section in zip(data["functions"], overview.audits, strict=True):
        for goal, tested in zip(entry["goals"], section.audit.tested, strict=True):
            goal["tested"] = tested
        if section.audit.trials:
            _add_fates(entry, section.audit)
        entry["called"] = section.audit.was_called
        entry["unprobed"] = list(section.audit.unprobed)
        entry["coverage"] = _coverage_json(section.coverage)
        entry["existing"] = list(map(_existing_json, section.audit.existing))
    data["notices"] = notices.as_json(overview.report.notices, style.lang)
    if review := review_of(overview.report):
        data["noticing"] = noticing.as_json(overview.report, review, style.lang)
    head = {name: data[name] for name in ("schema", "criterion", "conditions")}
    return head | {"coverage": _coverage_json(overview.coverage)} | data


def _workbook(overview: AuditOverview, style: Style) -> bytes:
    from covanalyze.render.common.sheets import Sheet, workbook
    from covanalyze.render.spreadsheets.specification import sheets_of

    grid = overview.index()
    coverage = Sheet(
        overview.say.text("sheet_summary"),
        [heading.title.plain for heading in grid.headings],
        [[cell.plain for cell in row] for row in grid.rows],
        [overview.title().plain, overview.totals().plain],
    )
    cases = sheets_of(overview, style.layout == "decision-table")[1:]
    return workbook([coverage, *cases])


def _findings(section: AuditSection) -> Iterator[tuple[str, Span, Phrase]]:
    function, tell = section.function, section.tell
    header = function.span._replace(end=function.span.start)
    yield from (("wrong-expectation", header, item.text) for item in section.mismatches())
    for goal in section.audit.missing:
        cases = [case for case in section.table.cases if case.id in goal.cases]
        rows = tell.clauses(section.wording.bindings(case.inputs | case.given) for case in cases)
        said = section.finding(goal)
        span = function.span_of(goal)
        yield "untested-goal", span, tell.sentences([said, rows and tell("sarif_add", rows=rows)])


def _sarif(overview: AuditOverview, style: Style) -> dict[str, Any]:
    from covanalyze.render.data import sarif

    log: dict[str, Any] = json.loads(sarif.render(overview.report, style))
    run, tell = log["runs"][0], overview.tell
    rules = run["tool"]["driver"]["rules"]
    indexes = {rule: len(rules) + at for at, rule in enumerate(_RULES)}
    rules += [
        {"id": rule, "name": name, "shortDescription": {"text": tell.text(f"sarif_{rule}")}}
        for rule, name in _RULES.items()
    ]
    for section in overview.audits:
        for rule, span, text in _findings(section):
            where = sarif.place_of(section.function.file) | {
                "region": sarif.region_of(section.source, span)
            }
            run["results"].append(
                {
                    "ruleId": rule,
                    "ruleIndex": indexes[rule],
                    "level": "note" if rule == "untested-goal" else "error",
                    "message": sarif.message_of(text.plain),
                    "locations": [{"physicalLocation": where}],
                }
            )
    return log
