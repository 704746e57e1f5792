"""The output of `covanalyze cfg`."""

from covanalyze.render.common.phrases import code
from covanalyze.render.content.drawing import draw
from covanalyze.render.content.wording import Wording, heading
from covanalyze.render.documents import diagrams
from covanalyze.suite.results import Report


def render_graphs(report: Report, format_name: str, lang: str) -> tuple[str, bool]:
    """The text, and whether it holds a diagram that is past Mermaid's limits."""
    drawings = [drawing for one in report.functions if (drawing := draw(Wording(one, lang)))]
    if format_name == "dot":
        return diagrams.dot(drawings), False
    if format_name == "svg":
        return diagrams.svg(drawings), False
    if format_name == "mermaid":
        text = diagrams.mermaid(drawings)
        return text, not diagrams.fits_mermaid(drawings, text)
    blocks, too_large = [], False
    for drawing in drawings:
        text = diagrams.mermaid([drawing])
        too_large |= not diagrams.fits_mermaid([drawing], text)
        blocks.append(f"## {code(heading(drawing.function)).markdown}\n\n```mermaid\n{text}```\n")
    return "\n".join(blocks), too_large
