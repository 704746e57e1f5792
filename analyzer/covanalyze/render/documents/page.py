"""The HTML report: one page that needs nothing else."""

import base64
import hashlib
import json
import re
from collections.abc import Callable
from typing import Any

from markupsafe import Markup

from covanalyze.render.common.phrases import code
from covanalyze.render.common.style import Style
from covanalyze.render.common.templating import TEMPLATES, fill
from covanalyze.render.content.drawing import FlowDrawing, draw
from covanalyze.render.content.marks import Column
from covanalyze.render.content.overview import Overview
from covanalyze.render.content.sections import Section
from covanalyze.render.documents import diagrams
from covanalyze.render.documents.listing import lines_run, source_lines
from covanalyze.suite.results import Case, Report, StepInfo

# Graphviz takes many seconds past this, and nobody could read the picture.
_MOST_ARROWS = 600
_MOST_UNFOLDED = 5


def render(report: Report, style: Style, view: Callable[[Report, str], Overview] = Overview) -> str:
    overview = view(report, style.lang)
    script = (TEMPLATES / "page.js").read_text("utf-8")
    can_draw = diagrams.can_draw()
    return fill(
        "page.html.j2",
        say=overview.say,
        overview=overview,
        functions=[_function(at, one, can_draw) for at, one in enumerate(overview.sections)],
        unfolded=len(overview.sections) <= _MOST_UNFOLDED and not overview.screen,
        install=None if can_draw else code(diagrams.INSTALL_DRAWING),
        css=Markup((TEMPLATES / "page.css").read_text("utf-8")),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _function(number: int, section: Section, can_draw: bool) -> dict[str, Any]:
    drawing = draw(section.wording) if can_draw else None
    too_large = drawing is not None and len(drawing.arrows) > _MOST_ARROWS
    drawing = None if too_large else drawing
    svg = diagrams.svg([drawing], f"f{number}") if drawing else ""
    width = re.search(r'width="(\d+)', svg)
    cases = () if section.is_summary else section.table.cases
    return {
        "id": f"f{number}",
        "section": section,
        "lines": source_lines(section),
        "svg": Markup(svg),
        "width": width and width[1],
        "too_large": too_large,
        "routes": [_route(section, case, drawing) for case in cases],
    }


def _route(section: Section, case: Case, drawing: FlowDrawing | None) -> str:
    """What the script lights up for a row."""
    nodes, arrows = drawing.route(case) if drawing else ([], [])
    marks = section.marks
    met: dict[int, list[StepInfo]] = {}
    for step in case.steps:
        if step.decision in marks.numbers:
            met.setdefault(step.decision, []).append(step)
    route = {
        "lines": lines_run(section, case),
        "shapes": [f"n{node}" for node in nodes] + [f"e{arrow}" for arrow in arrows],
        "marks": {
            marks.name(index): marks.cell(steps, Column("", "", index)).plain
            for index, steps in met.items()
        },
    }
    return json.dumps(route, separators=(",", ":"), ensure_ascii=False)
