"""What a drawing means as a state machine: its labels as events, its descriptions as behaviour."""

import re
import unicodedata
from collections import Counter
from dataclasses import replace

from covanalyze.base.errors import InputError, first_few
from covanalyze.base.notices import Notice
from covanalyze.states.charts.chart import Arrow, Chart, ChartNode, Role
from covanalyze.states.charts.label_parts import LabelReading, read_diagram_label
from covanalyze.states.charts.labels import (
    TransitionLabel,
    marked_kind,
    read_assignment,
    read_label,
)
from covanalyze.states.machines.naming import folded, tidy
from covanalyze.states.readers.diagrams.drawing import Drawing, DrawnArrow, StateDescription
from covanalyze.states.readers.diagrams.mermaid import read_mermaid
from covanalyze.states.readers.diagrams.plantuml import read_plantuml

_KEYWORD = r"(?:on ?)?(entry|exit|do)\s*[/／]"
_STATE_ACTION = re.compile(_KEYWORD, re.I)
# Among a state's descriptions, `tick [n < 3] / beep` may be behaviour. `read/write mode` is not.
_HANDLER = re.compile(r"[^\s/\[(]+(\(.*\))?\s*(\[.*\]\s*/|\s/\s|／)")
_SHORTEST_MARK = 2  # an action called `x` is an action
# In a table's cell these mean `cannot happen`. After an event, they are as likely what it does.
_DOUBTFUL_MARKS = ("invalid", "illegal", "無効")
_MOST_NOTICES = 20  # of one kind


def read_diagram(text: str, dialect: str) -> Chart:
    """`dialect` is `mermaid` or `plantuml`. Lines count from the start of `text`."""
    text = unicodedata.normalize("NFC", text)
    for invisible in "\ufeff\u200b\x1a":  # left by joining files, by web pages and by MS-DOS
        text = text.replace(invisible, "")
    if control := re.search("[\0\x1b]", text):
        message = f"a control character (U+{ord(control[0]):04X}) cannot be part of a diagram"
        raise InputError(message, line=text.count("\n", 0, control.start()) + 1)
    drawing = read_mermaid(text) if dialect == "mermaid" else read_plantuml(text)
    return _Interpreter(drawing).chart()


class _Interpreter:
    def __init__(self, drawing: Drawing) -> None:
        self.drawing = drawing
        self.arrows: list[Arrow] = []
        self.events: set[str] = set()  # those on arrows

    def chart(self) -> Chart:
        drawing = self.drawing
        for edge, (label, doubts) in zip(drawing.edges, self._readings(), strict=True):
            if edge.source.role is not Role.STATE and edge.text.startswith("/"):
                label, doubts = read_label(edge.text, edge.line), ()  # no event can come here
            for doubt in doubts:
                if edge.source.role is not Role.CHOICE or doubt != "event_list":
                    self._doubt(doubt, edge.text, label, edge.line)
            self._check_nesting(edge)
            self._add(edge.source, edge.target, label, edge.line)
            self.events.add(label.event)
        # A quoted name comes before any description that could serve as one.
        for description in sorted(drawing.descriptions, key=lambda each: not each.names):
            self._describe(description)
        self._wrap_top_regions()
        self.arrows.sort(key=lambda arrow: arrow.line)
        # Numbered, as regions and `[*]` have no identifiers of their own.
        nodes = {str(number): node for number, node in enumerate(drawing.nodes)}
        return Chart(nodes, self.arrows, notices=_shortened(drawing.notices))

    def _readings(self) -> list[LabelReading]:
        """`mode/on` and `mode/off` out of one state are two events, not one with two outcomes."""
        edges = self.drawing.edges
        lines = {edge.text: edge.line for edge in reversed(edges)}
        by_text = {text: read_diagram_label(text, line) for text, line in reversed(lines.items())}
        cells: dict[tuple[ChartNode, str, str], set[str]] = {}
        for edge in edges:
            label, doubts = by_text[edge.text]
            if "slash_before_action" in doubts:
                cells.setdefault((edge.source, label.event, label.guard), set()).add(edge.text)
        for text in {text for texts in cells.values() if len(texts) > 1 for text in texts}:
            by_text[text] = read_diagram_label(text, lines[text], whole=True)
        return [by_text[edge.text] for edge in edges]

    def _doubt(self, kind: str, text: str, label: TransitionLabel, line: int) -> None:
        parts = {"event": label.event, "guard": label.guard, "action": ", ".join(label.actions)}
        self.drawing.note(kind, line, text=tidy(text), **parts)

    def _check_nesting(self, edge: DrawnArrow) -> None:
        """Note the arrows that suggest a state is not drawn where its author meant it to be."""
        source, target = edge.source, edge.target
        if source.role is Role.START and source.parent and source.parent not in target.lineage[1:]:
            self.drawing.note("starts_outside", edge.line, state=target.identifier)
        elif target.parent and target.role is Role.STATE and source in target.parent.lineage:
            names = {"outer": source.identifier, "state": target.identifier}
            self.drawing.note("into_own_state", edge.line, **names)

    def _add(
        self, source: ChartNode, target: ChartNode | None, label: TransitionLabel, line: int
    ) -> None:
        action = ";".join(label.actions)
        if action.lower() == "defer":
            raise InputError("a deferred event is not supported", line=line)
        marks = len(action) >= _SHORTEST_MARK and target in (None, source)
        kind = marked_kind(action) if marks else None
        if kind and folded(action) in _DOUBTFUL_MARKS:
            self._doubt("mark_as_action", action, label, line)
            kind = None
        if kind:
            self.arrows.append(Arrow(source, None, replace(label, actions=()), line, kind))
        else:
            self.arrows.append(Arrow(source, target, label, line))

    def _describe(self, description: StateDescription) -> None:
        node, text, line, names = description
        words = []
        for number, piece in enumerate(_pieces(text)):
            if (names and number == 0) or not self._behaves(node, piece, line):
                words.append(piece)
        if names or self.drawing.descriptions_name_states:
            node.title = node.title or tidy(" ".join(words))

    def _behaves(self, node: ChartNode, text: str, line: int) -> bool:
        """Give the state the behaviour that this piece of its description states, if any."""
        if keyword := _STATE_ACTION.match(text):
            actions = read_label(f"/{text[keyword.end() :]}", line).actions
            if keyword[1].lower() == "entry":
                node.entry += actions
            elif keyword[1].lower() == "exit":
                node.exit += actions
            return True  # `do` goes on while the state lasts, so it belongs to no step
        if not _HANDLER.match(text):
            if re.match(r"(?i)(on ?)?(entry|exit)\s*[:：\[]", text):
                self.drawing.note("not_an_action", line, text=text, state=node.identifier)
                return False
            if re.search(r"\s/\s|\S／|\]\s*/|^\w+/\w+(\(|\+\+|--|\s*[-+]?=)", text):
                self.drawing.note("slash_in_description", line, text=text, state=node.identifier)
            return False
        label = read_diagram_label(text, line).label
        if not self._is_surely_behaviour(label):
            # `New / Editing` is no event in a diagram whose events are all in lower case.
            cased = [event[0] for event in self.events if event[:1].lower() != event[:1].upper()]
            if text[0].isupper() and cased and all(map(str.islower, cased)):
                self.drawing.note("slash_in_description", line, text=text, state=node.identifier)
                return False
            self._doubt("description_as_event", text, label, line)
        self._add(node, None, label, line)
        return True

    def _is_surely_behaviour(self, label: TransitionLabel) -> bool:
        computes = any(read_assignment(it) or it.endswith("()") for it in label.actions)
        return bool(label.guard) or computes or label.event in self.events

    def _wrap_top_regions(self) -> None:
        """Regions at the top level become those of a state that holds the whole diagram."""
        drawing = self.drawing
        regions = [it for it in drawing.nodes if it.role is Role.REGION and not it.parent]
        if not regions:
            return
        line = regions[0].line
        whole = drawing.add("", line, None)
        for region in regions:
            region.parent = whole
        self.arrows.append(
            Arrow(drawing.add("[*]", line, None, Role.START), whole, TransitionLabel(), line)
        )
        if {node.parent for node in drawing.nodes if node.role is Role.END} >= set(regions):
            self.arrows.append(
                Arrow(whole, drawing.add("[*]", line, None, Role.END), TransitionLabel(), line)
            )


def _pieces(text: str) -> list[str]:
    """A description cut before each behaviour. Other lines go on with the line before them."""
    pieces: list[str] = []
    for written in filter(None, map(tidy, text.split("\n"))):
        if _STATE_ACTION.match(written):
            pieces += re.split(
                r"(?<!\bon)\s(?=(?:on ?)?(?:entry|exit|do)\s*[/／])", written, flags=re.I
            )
        elif _HANDLER.match(written) or not pieces:
            pieces.append(written)
        else:
            pieces[-1] += f" {written}"
    return pieces


def _shortened(notices: list[Notice]) -> list[Notice]:
    """In the order of their lines. Where a kind is very common, the rest are given by line only."""
    kept: list[Notice] = []
    counts: Counter[str] = Counter()
    more: list[int] = []
    for notice in sorted(notices, key=lambda each: each.line or 0):
        if notice in kept[-1:]:
            continue
        counts[notice.kind] += 1
        if counts[notice.kind] <= _MOST_NOTICES:
            kept.append(notice)
        else:
            more.append(notice.line or 0)
    if more:
        lines = first_few([str(line) for line in dict.fromkeys(more)], 200)
        kept.append(Notice("diagrams", "more", {"lines": lines}))
    return kept
