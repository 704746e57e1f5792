"""PlantUML's state diagrams.

PlantUML reads a diagram twice: first the declarations and descriptions, then the arrows. A state
belongs where the first reading meets it, or else where the first arrow names it.
"""

import re
from collections import Counter
from collections.abc import Iterator
from fnmatch import fnmatchcase

from covanalyze.base.errors import InputError
from covanalyze.states.charts.chart import ChartNode, Role
from covanalyze.states.charts.limits import check_depth
from covanalyze.states.readers.diagrams.drawing import (
    WITH_HISTORY,
    Drawing,
    DrawnArrow,
    StateDescription,
    history_role,
    stereotype_role,
    unsupported,
)
from covanalyze.states.readers.diagrams.markup import plantuml_text
from covanalyze.states.readers.diagrams.plantuml_syntax import statements
from covanalyze.states.readers.diagrams.statements import DiagramStatement, unclosed, unopened

_STEREOTYPE = re.compile(r"<<([^<>]+)>>")
_MARK = re.compile(r"<<[^<>]+>>|\$\w+")
_QUOTES = '"“”'


def read_plantuml(text: str) -> Drawing:
    """`text` is what stands between `@startuml` and `@enduml`."""
    found, reader = statements(text), _Reader()
    for statement in reader.in_scope(found):
        reader.declare(statement)
    for statement in reader.in_scope(found):
        if statement.kind == "arrow":
            reader.link(statement)
    return reader.finish()


class _Reader:
    def __init__(self) -> None:
        self.drawing = Drawing()
        self.scope: ChartNode | None = None
        self.separator: str | None = "."
        # By the scope and the name. `[*]` and `[H]` are filed under their roles.
        self.members: dict[tuple[ChartNode | None, str | Role], ChartNode] = {}
        self.named: dict[str, list[ChartNode]] = {}
        # The composite state, frame or region that each line opens.
        self.opened: dict[int, ChartNode] = {}
        self.declared: dict[ChartNode, int] = {}
        self.frames: set[ChartNode] = set()
        self.notes: set[ChartNode] = set()  # and boxes of data, which are no states either
        self.marks: dict[ChartNode, list[str]] = {}  # stereotypes and tags
        self.edge_marks: dict[int, list[str]] = {}
        self.switches: list[tuple[str, str, int]] = []  # `remove` and its like, on what, the line

    def in_scope(self, found: list[DiagramStatement]) -> Iterator[DiagramStatement]:
        """Each statement, with `scope` and `separator` as they are when PlantUML reads it."""
        self.scope = None
        outer: list[tuple[ChartNode | None, int]] = []
        for statement in found:
            yield statement
            kind, parts, line = statement
            if kind == "close":
                if not outer:
                    raise unopened(line)
                self.scope = outer.pop()[0]
            elif kind == "set_separator":
                self.separator = None if parts[1].lower() in ("none", "null") else parts[1]
            elif line in self.opened:
                if kind != "separator":
                    outer.append((self.scope, line))
                    check_depth(len(outer), line)
                self.scope = self.opened[line]
        if outer:
            raise unclosed(outer[-1][1])

    def declare(self, statement: DiagramStatement) -> None:
        kind, parts, line = statement
        match kind:
            case "state":
                self._declare_state(parts, line)
            case "description":
                node = self._own_or_state(parts["id"], line)
                self.declared.setdefault(node, line)
                self._describe(node, parts, line)
            case "separator":
                self.opened[line] = self.drawing.add_region(line, self.scope)
            case "floating_note" | "data":
                self.notes.add(self._state(parts["id"], line))
            case "switch":
                what = parts["what"]
                if self.scope and self.separator:  # a name counts from the present scope
                    what = f"{_path(self.scope)}.{what}"
                self.switches.append((parts["verb"].lower(), what, line))

    def _declare_state(self, parts: re.Match[str], line: int) -> None:
        node = self._state(parts["id"], line)
        self.declared.setdefault(node, line)
        if title := parts["title"] or parts["title_after"]:
            self.drawing.descriptions.append(
                StateDescription(node, plantuml_text(title, line), line, True)
            )
        tags = [mark for mark in self.marks.get(node, []) if mark[0] == "$"]
        self.marks[node] = tags + _MARK.findall(parts["trimmings"])  # earlier stereotypes are lost
        self._stereotype(node, parts["trimmings"], line, drawn=self.declared[node] == line)
        self._describe(node, parts, line)
        if parts["keyword"].lower() == "frame":
            self.frames.add(node)
        if parts["open"]:
            self.opened[line] = node

    def _stereotype(self, node: ChartNode, trimmings: str, line: int, drawn: bool) -> None:
        """PlantUML heeds a stereotype such as `<<choice>>` only where it first declares a state."""
        for stereotype in _STEREOTYPE.findall(trimmings):
            if (role := stereotype_role(stereotype, line)) not in (Role.STATE, node.role):
                node.role = role
                if not drawn:
                    details = {"state": node.identifier, "stereotype": stereotype}
                    self.drawing.note("plain_box", line, **details)

    def _describe(self, node: ChartNode, parts: re.Match[str], line: int) -> None:
        if text := self._label(parts, line):
            self.drawing.descriptions.append(StateDescription(node, text, line))

    def _label(self, parts: re.Match[str], line: int) -> str:
        if parts["colon"] == "：":
            self.drawing.note("wide_colon", line)
        return plantuml_text(parts["label"] or "", line)

    def link(self, statement: DiagramStatement) -> None:
        _, parts, line = statement
        sides = ("right", "left") if parts["back"] else ("left", "right")
        source = self._end(parts[sides[0]], line, Role.START)
        target = self._end(parts[sides[1]], line, Role.END)
        for side, node in zip(sides, (source, target), strict=True):
            if trimmings := parts[f"{side}_trimmings"]:
                self._stereotype(node, trimmings, line, drawn=False)
                self.edge_marks[line] = _MARK.findall(trimmings)
        if parts.end("right") == parts.start("colon") and re.fullmatch(r":[\w.:]+", parts["tail"]):
            self.drawing.note("tight_colon", line, text=parts["right"] + parts["tail"])
        if "hidden" not in parts["shaft"].lower():  # a hidden arrow only steers the layout
            self.drawing.edges.append(DrawnArrow(source, target, self._label(parts, line), line))

    def _end(self, written: str, line: int, terminal: Role) -> ChartNode:
        if written == "[*]":
            return self._pseudo_state(self.scope, terminal, written, line)
        if written[-1] == "]" and (history := WITH_HISTORY.fullmatch(written)):
            owner = self._own_or_state(history[1], line) if history[1] else self.scope
            return self._pseudo_state(owner, history_role(history[2]), history[2].upper(), line)
        if written[0] == "=":
            raise unsupported("a synchronisation bar", written, line)
        node = self._own_or_state(written, line)
        if self.scope and self.declared.get(node, 0) > line and self.scope not in node.lineage:
            self.drawing.note("declared_later", line, state=node.identifier, at=self.declared[node])
        node.line = min(node.line, line)
        return node

    def _pseudo_state(
        self, scope: ChartNode | None, role: Role, written: str, line: int
    ) -> ChartNode:
        if (scope, role) not in self.members:
            self.members[scope, role] = self.drawing.add(written, line, scope, role)
        return self.members[scope, role]

    def _own_or_state(self, name: str, line: int) -> ChartNode:
        """Inside a composite state, its own name means that state."""
        if self.scope and self.scope.identifier == name:
            return self.scope
        return self._state(name, line)

    def _state(self, name: str, line: int) -> ChartNode:
        """The only state of this name, wherever it is, or else one in the present scope."""
        quoted = name[0] in _QUOTES
        name = name[1:-1].strip() if quoted else name
        if self.separator and self.separator in name and not (quoted and " " in name):
            return self._qualified(name, self.separator, line)
        known = self.named.get(name, [])
        if known and (not self.separator or (len(known) == 1 and known[0] is not self.scope)):
            return known[0]
        return self._member(self.scope, name, line)

    def _qualified(self, name: str, separator: str, line: int) -> ChartNode:
        """`Outer.Inner` starts at the top level if `Outer` is there, and else in this scope."""
        first, *rest = path = name.split(separator)
        node = None if not first or (None, first) in self.members else self.scope
        if first and (node, first) not in self.members and first in self.named:
            # PlantUML finds a nested `Outer` only by its whole path, but there is no other meaning.
            node, path = self.named[first][0], rest
        elif first and (node, first) not in self.members:
            self.drawing.note("dotted_name", line, text=name, outer=first)
        check_depth(len(path), line)
        for part in path[not first : -1]:
            node = self._member(node, part, line)
        return self._member(node, path[-1], line)

    def _member(self, scope: ChartNode | None, name: str, line: int) -> ChartNode:
        if not name:
            raise InputError("a state has no name", line=line)
        if (scope, name) not in self.members:
            self.members[scope, name] = node = self.drawing.add(name, line, scope)
            self.named.setdefault(name, []).append(node)
        return self.members[scope, name]

    def finish(self) -> Drawing:
        drawing = self.drawing
        for edge in drawing.edges if self.notes or self.frames else ():
            for node in {edge.source, edge.target} & self.frames:
                raise unsupported("an arrow to or from a frame", node.identifier, edge.line)
            for node in {edge.source, edge.target} & self.notes:
                drawing.note("not_a_state", edge.line, text=node.identifier)
        self._switched("hide", "show", "hidden")
        gone = self._switched("remove", "restore", "removed") | self.notes
        if self.switches or gone:
            self._remove(gone)
        for namesakes in self.named.values():
            if len(namesakes) > 1:
                paths = [_path(node) for node in namesakes]
                for node, path in zip(namesakes, paths, strict=True):
                    node.identifier = path
        self._dissolve_frames()
        drawing.nodes.sort(key=lambda node: node.line)
        drawing.complete_regions()
        return drawing

    def _switched(self, off: str, on: str, notice: str) -> set[ChartNode]:
        """The states that `remove` or `hide` applies to, after any `restore` or `show`."""
        lines: dict[ChartNode, int] = {}
        for verb, what, line in self.switches:
            for node in self._matching(what) if verb in (off, on) else ():
                if verb == off:
                    lines[node] = line
                else:
                    lines.pop(node, None)
        for line in sorted(set(lines.values())):
            states = [node.identifier for node in lines if lines[node] == line]
            self.drawing.note(notice, line, states=", ".join(states))
        return set(lines)

    def _matching(self, what: str) -> list[ChartNode]:
        nodes = [node for node in self.drawing.nodes if node.role is not Role.REGION]
        if what.lower() == "@unlinked":
            ends = {end for edge in self.drawing.edges for end in (edge.source, edge.target)}
            linked = {node for end in ends for node in end.lineage}
            return [node for node in nodes if node not in linked]
        if what[0] in "$<":
            return [node for node in nodes if _fits(self.marks.get(node, []), what)]
        return [it for it in nodes if _fits([_path(it) if self.separator else it.identifier], what)]

    def _remove(self, gone: set[ChartNode]) -> None:
        drawing = self.drawing
        drawing.nodes = [node for node in drawing.nodes if gone.isdisjoint(node.lineage)]
        kept = set(drawing.nodes)
        drawing.descriptions = [each for each in drawing.descriptions if each.node in kept]
        edges = [edge for edge in drawing.edges if edge.source in kept and edge.target in kept]
        drawing.edges = []
        for edge in edges:
            marks = self.edge_marks.get(edge.line, [])
            verbs = [verb for verb, what, _ in self.switches if _fits(marks, what)]
            if [verb for verb in verbs if verb in ("remove", "restore")][-1:] == ["remove"]:
                drawing.note("arrow_removed", edge.line)
            else:
                drawing.edges.append(edge)

    def _dissolve_frames(self) -> None:
        """A frame is only a line around some states, which belong to what holds the frame."""
        if not self.frames:
            return
        nodes = self.drawing.nodes = [it for it in self.drawing.nodes if it not in self.frames]
        starts: Counter[ChartNode | None] = Counter()
        for node in nodes:
            if node.role is Role.REGION and node.parent in self.frames:
                raise unsupported("a concurrent region in a frame", "--", node.line)
            while node.parent in self.frames and node.parent:
                node.parent = node.parent.parent
            starts[node.parent] += node.role is Role.START and node.identifier == "[*]"
            if starts[node.parent] > 1:
                raise unsupported("a frame with an initial state of its own", "[*]", node.line)


def _fits(names: list[str], pattern: str) -> bool:
    return any(fnmatchcase(name, pattern) for name in names)


def _path(node: ChartNode) -> str:
    return ".".join(each.identifier for each in reversed(node.lineage) if each.identifier)
