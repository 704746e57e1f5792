"""A pairwise design in each output format."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from pathlib import PurePath

from covanalyze.pairwise.result import Combination, Design, Exclusion
from covanalyze.pairwise.seeds import ROW_NUMBER_HEADING
from covanalyze.render.common import notices
from covanalyze.render.common.sheets import Cell, Sheet, csv_bytes, workbook
from covanalyze.render.common.templating import Messages, fill, messages
from covanalyze.render.pairwise import pict

MAX_LISTED = 200  # lines of one list in Markdown; the other formats hold them all


@dataclass(frozen=True, slots=True)
class _Listing:
    """A table that follows the rows."""

    title: str
    note: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]


def render_design(design: Design, format_name: str, lang: str = "en") -> str | bytes:
    say = messages("pairwise", lang)
    if format_name == "json":
        return json.dumps(_as_json(design, lang), ensure_ascii=False, indent=2) + "\n"
    if format_name == "csv":
        return csv_bytes(_plain_table(design))
    if format_name == "tsv":
        return pict.as_text(_plain_table(design))
    title = say("measure_title" if design.measured else "title", name=PurePath(design.source).name)
    header = [ROW_NUMBER_HEADING, *(factor.name for factor in design.factors)]
    cases: list[list[Cell]] = [[n, *case.levels] for n, case in enumerate(design.cases, 1)]
    summary, listings = _summary(design, say), _listings(design, say)
    if format_name == "xlsx":
        others = [Sheet(each.title, each.header, each.rows, [each.note]) for each in listings]
        others += notices.sheets(design.notices, lang)
        facts = Sheet(say("summary"), [say("item"), say("finding")], summary, [title])
        return workbook([Sheet(say("cases"), header, cases), facts, *others])
    return fill(
        "pairwise.md.j2",
        say=say,
        title=title,
        summary=summary,
        header=header,
        cases=cases,
        notices_heading=notices.heading(lang),
        notices=notices.lines(design.notices, lang),
        listings=listings,
        limit=MAX_LISTED,
    )


def statistics(design: Design) -> str:
    counts = {
        "Combinations": design.possible,
        "Generated tests": len(design.cases),
        "Lower bound": design.lower_bound,
        "Covered": design.covered,
        "Impossible": design.impossible,
    }
    return "".join(f"{name}:\t{count}\n" for name, count in counts.items())


def _plain_table(design: Design) -> list[Sequence[str]]:
    """The rows or, of a measured suite, the missing tuples as partial rows."""
    names = [factor.name for factor in design.factors]
    if design.measured and design.suite:
        missing = map(dict, design.suite.missing)
        return [names, *([levels.get(name, "") for name in names] for levels in missing)]
    return [names, *(case.levels for case in design.cases)]


def _percent(share: float | Fraction, places: int = 1) -> str:
    """Rounded down, so that 100% means all."""
    steps = int(Fraction(share).limit_denominator(10**12) * 100 * 10**places)
    steps = min(steps, 100 * 10**places - 1) if share < 1 else steps
    return f"{Decimal(steps).scaleb(-places).normalize():f}%"


def _tuples(order: int | None, say: Messages) -> str:
    return say(f"tuples_{order}") if order in (1, 2, 3) else say("tuples_n", order=order)


def _summary(design: Design, say: Messages) -> list[tuple[str, str]]:
    count, suite = len(design.cases), design.suite
    tuples = say("tuples_mixed") if design.mixed_orders else _tuples(design.order, say)
    lines = {}
    if design.measured and suite:
        lines["rows"] = say("rows_measured", count=count, added=suite.rows_to_add)
    else:
        size = "rows_minimal" if design.minimal else "rows_bounded"
        lines["rows"] = say(size, count=count, bound=design.lower_bound)
    if negative := sum(case.negative for case in design.cases):
        lines["negative"] = say("negative_rows", count=negative)
    if suite and not design.measured:
        share = _percent(Fraction(suite.covered, design.possible or 1))
        lines["suite"] = say("suite_rows", count=suite.rows, share=share, added=suite.rows_to_add)
    lines["coverage"] = say(
        "covered_all" if design.covered == design.possible else "covered_some",
        tuples=tuples,
        covered=design.covered,
        possible=design.possible,
        share=_percent(Fraction(design.covered, design.possible or 1)),
    )
    if design.impossible:
        lines["impossible"] = say("impossible_count", count=design.impossible)
    if design.undecided:
        lines["undecided"] = say("undecided_count", count=len(design.undecided))
    total = design.combinations
    if count < total and not design.measured:
        written = f"{total:,}" if total < 10**15 else f"{Decimal(total):.1e}"
        lines["saving"] = say("saved", share=_percent(1 - Fraction(count, total)), total=written)
    if reach := design.next_order:
        key = (
            "reach_sampled" if reach.sampled else "reach_all" if reach.share == 1 else "reach_some"
        )
        share = _percent(reach.share, 0 if reach.sampled else 1)
        lines["reach"] = say(key, share=share, tuples=_tuples(reach.order, say), order=reach.order)
    return [(say(name), line) for name, line in lines.items()]


def _as_text(combination: Combination) -> str:
    return ", ".join(f"{factor} = {level}" for factor, level in combination)


def _listings(design: Design, say: Messages) -> list[_Listing]:
    def blamed(exclusion: Exclusion) -> list[str]:
        causes = [say("line", line=reason.line) for reason in exclusion.reasons]
        causes += [say("negative_limit")] * exclusion.negative_limit
        return [_as_text(exclusion.levels), ", ".join(causes)]

    unusable = [blamed(each) for each in design.exclusions if len(each.levels) == 1]
    impossible = [blamed(each) for each in design.exclusions if len(each.levels) > 1]
    reasons = sorted({(r.line, r.text) for each in design.exclusions for r in each.reasons})
    missing = design.suite.missing if design.suite and design.measured else ()
    tables: list[tuple[str, list[str], Sequence[Sequence[Cell]]]] = [
        ("missing", ["combination"], [[_as_text(each)] for each in missing]),
        ("unusable", ["value", "because"], unusable),
        ("excluded", ["combination", "because"], impossible),
        ("open", ["combination"], [[_as_text(each)] for each in design.undecided]),
        ("rules", ["line_heading", "rule"], reasons),
    ]
    return [
        _Listing(say(f"{name}_title"), say(f"{name}_note"), [say(key) for key in header], rows)
        for name, header, rows in tables
        if rows
    ]


def _as_json(design: Design, lang: str) -> dict[str, object]:
    names = [factor.name for factor in design.factors]
    reach, suite = design.next_order, design.suite
    return {
        "schema": 1,
        "criterion": "pairwise",
        "file": design.source,
        "order": design.order,
        "parameters": [{"name": each.name, "values": each.levels} for each in design.factors],
        "cases": [
            {
                "id": number,
                "inputs": dict(zip(names, case.levels, strict=True)),
                "negative": case.negative,
                "seeded": case.seeded,
            }
            for number, case in enumerate(design.cases, 1)
        ],
        "minimum": {"proved": design.minimal, "lower_bound": design.lower_bound},
        "tuples": {
            "possible": design.possible,
            "covered": design.covered,
            "impossible": design.impossible,
        },
        "all_combinations": str(design.combinations),  # often too large for a JSON reader's number
        "next_order": reach
        and {"order": reach.order, "share": round(reach.share, 6), "sampled": reach.sampled},
        "impossible": [
            {
                "values": dict(each.levels),
                "rules": [{"line": reason.line, "text": reason.text} for reason in each.reasons],
                "negative_limit": each.negative_limit,
            }
            for each in design.exclusions
        ],
        "undecided": [dict(each) for each in design.undecided],
        "suite": suite
        and {
            "rows": suite.rows,
            "covered": suite.covered,
            "rows_to_add": suite.rows_to_add,
            "missing": [dict(each) for each in suite.missing],
        },
        "warnings": design.warnings,
        "notices": notices.as_json(design.notices, lang),
    }
