"""Flow graphs as Mermaid, DOT and SVG."""

import re
from collections.abc import Sequence
from importlib.util import find_spec
from unicodedata import east_asian_width

from covanalyze.base.errors import InputError
from covanalyze.render.common.escape import one_line
from covanalyze.render.content.drawing import FlowDrawing, FlowNode

# Mermaid's defaults, which GitHub keeps: maxTextSize and maxEdges.
MERMAID_CHARACTERS = 50_000
MERMAID_EDGES = 500
INSTALL_DRAWING = 'pip install "pygraphviz>=2"'

_MERMAID_SHAPES = {
    "entry": ('(["', '"])'),
    "exit": ('(["', '"])'),
    "statements": ('["', '"]'),
    "decision": ('{{"', '"}}'),
}
# What Mermaid reads inside quotes: entities, HTML, Markdown, maths, directives and icons.
_MERMAID_SYNTAX = re.compile(
    r"""["#`\\$~]|&(?=[\w#])|<(?![ =])|%(?=%)|:(?! |$)|(?<! )\*|\*(?! )|(?<=\])\(|^[-+>]"""
    r"|(?<![^\W_])_|_(?![^\W_])|(?<=direction) "
)
_DEAD_COLOUR = "#cf222e"
_FONT_POINTS = 11


def mermaid(drawings: Sequence[FlowDrawing]) -> str:
    lines = ["flowchart TD"]
    dead_nodes = []
    for number, drawing in enumerate(drawings):
        prefix = f"f{number}n" if len(drawings) > 1 else "n"
        for index, node in drawing.nodes.items():
            opening, closing = _MERMAID_SHAPES[node.kind]
            label = "<br>".join(map(_mermaid_text, node.lines))
            lines.append(f"    {prefix}{index}{opening}{label}{closing}")
            dead_nodes += [f"{prefix}{index}"] * node.dead
        for arrow in drawing.arrows:
            label = f'|"{_mermaid_text(arrow.label)}"|' if arrow.label else ""
            line = "-.->" if arrow.dead else "-->"
            lines.append(f"    {prefix}{arrow.source} {line}{label} {prefix}{arrow.target}")
    if dead_nodes:
        lines.append(f"    classDef dead stroke:{_DEAD_COLOUR},stroke-width:2px,stroke-dasharray:4")
        lines.append(f"    class {','.join(dead_nodes)} dead")
    return "\n".join(lines) + "\n"


def _mermaid_text(text: str) -> str:
    """Less is escaped than `escape.mermaid_text` must: a flowchart's labels stand in quotes."""
    return _MERMAID_SYNTAX.sub(lambda found: f"#{ord(found[0])};", one_line(text))


def fits_mermaid(drawings: Sequence[FlowDrawing], text: str) -> bool:
    edges = sum(len(drawing.arrows) for drawing in drawings)
    return (
        edges <= MERMAID_EDGES
        and len(text.encode("utf-16-le", "replace")) <= 2 * MERMAID_CHARACTERS
    )


def dot(drawings: Sequence[FlowDrawing], prefix: str = "") -> str:
    """Node `n3` and edge `e3` have those ids in the SVG, after the prefix."""
    font = f'fontname="monospace", fontsize={_FONT_POINTS}'
    lines = [
        "digraph flow {",
        f'    graph [id="{prefix}graph", nodesep=0.3, ranksep=0.28, pad=0.1];',
        f'    node [shape=box, margin="0.12,0.06", height=0.3, {font}];',
        f"    edge [arrowsize=0.7, {font}];",
    ]
    for number, drawing in enumerate(drawings):
        own = f"{prefix}f{number}" if len(drawings) > 1 else prefix
        for index, node in drawing.nodes.items():
            lines.append(f'    {own}n{index} [id="{own}n{index}", {_dot_node(node)}];')
        for at, arrow in enumerate(drawing.arrows):
            label = f', label=" {_dot_text(arrow.label)} "' if arrow.label else ""
            dead = f', class="dead", style=dashed, color="{_DEAD_COLOUR}"' if arrow.dead else ""
            ends = f"{own}n{arrow.source} -> {own}n{arrow.target}"
            lines.append(f'    {ends} [id="{own}e{at}"{label}{dead}];')
    return "\n".join(lines) + "\n}\n"


def _dot_node(node: FlowNode) -> str:
    ending = "\\l" if node.kind == "statements" else ""
    label = "".join(_dot_text(line) + ending for line in node.lines)
    # Graphviz measures text in the fonts that it finds, which need not be the reader's.
    cells = max(sum(1 + (east_asian_width(c) in "WF") for c in line) for line in node.lines)
    width = cells * 0.61 * _FONT_POINTS / 72 + 0.3
    styles = ["rounded"] * (node.kind != "statements") + ["dashed"] * node.dead
    attributes = [
        f'label="{label}"',
        f'class="{node.kind}{" dead" * node.dead}"',
        f"width={width:.2f}",
    ]
    if node.kind == "decision":
        styles.append("filled")
        attributes.append('fillcolor="#ddf4ff"')
    attributes += [f'style="{",".join(styles)}"'] * bool(styles)
    attributes += [f'color="{_DEAD_COLOUR}"'] * node.dead
    return ", ".join(attributes)


def _dot_text(text: str) -> str:
    """Graphviz reads backslash escapes and HTML entities in a label."""
    return re.sub(r'[\\"]', r"\\\g<0>", one_line(text)).replace("&", "&amp;")


def can_draw() -> bool:
    return find_spec("pygraphviz") is not None


def svg(drawings: Sequence[FlowDrawing], prefix: str = "") -> str:
    """The `<svg>` element alone."""
    if not can_draw():
        raise InputError(f"SVG needs the drawing extra: {INSTALL_DRAWING}, or use --format dot")
    import pygraphviz

    drawn: bytes = pygraphviz.AGraph(string=dot(drawings, prefix)).draw(format="svg", prog="dot")
    text = drawn.decode()
    return re.sub(
        r"<!--.*?-->\n?|<title>.*?</title>\n?", "", text[text.index("<svg") :], flags=re.S
    )
