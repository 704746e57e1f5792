"""Mermaid's stateDiagram-v2.

An identifier means one state in the whole diagram. That state is drawn in the last composite
state that names it, and at the top level only if none does.
"""

import re

from covanalyze.base.errors import InputError
from covanalyze.states.charts.chart import HISTORIES, ChartNode, Role
from covanalyze.states.charts.limits import check_depth
from covanalyze.states.readers.diagrams.drawing import (
    WITH_HISTORY,
    Drawing,
    DrawnArrow,
    StateDescription,
    history_role,
    stereotype_role,
)
from covanalyze.states.readers.diagrams.markup import mermaid_text
from covanalyze.states.readers.diagrams.statements import (
    DiagramStatement,
    DiagramSyntax,
    unclosed,
    unopened,
)

_ID = r"""(?:[^\s:：;{}"%<\#-]++ | \#\w+; | (?<=\S)\# | %(?!%) | <(?!<) | (?<=\w)-(?=\w))++"""
_CLASS = r"(?:~*+:::~*+[\w-]*\w)?"
# A semicolon parts actions, unless it ends the line or another arrow follows it.
_LABEL = r"""(?:~*+(?P<colon>[:：])
    (?P<label>(?:[^\n;%\#&]++ | [\#&](?:\#?\w+;)? | %(?!%) | ;(?!~*+(?:$|[^\s;]+~*+-->)))*+))?"""
_END = r"~*+(?P<end>$ | ; | (?=%%|\#|\}))"
# Mermaid needs no separator between two arrows on a line.
_NEXT_ARROW = rf"~++(?={_ID}{_CLASS}~*+-->)"

_SYNTAX = DiagramSyntax(
    {
        "arrow": rf"""(?P<left>{_ID}){_CLASS} ~*+-->~*+ (?P<right>{_ID}){_CLASS}
            {_LABEL} (?:{_END}|{_NEXT_ARROW})""",
        "decoration": r"""%%\{[\s\S]*?\}%% | (?:%%|\#).* | ;
            | ---~*\n[\s\S]*?^~*---~*$
            | note~+"[^"]*".*
            | (?:classDef|class|style|click|scale)~+\w.*
            | direction~+(?:TB|TD|BT|LR|RL)\b | hide~empty~description
            | acc(?:Title|Descr)~*(?::.*|\{[^}]*\})""",
        "header": r"stateDiagram(?:-v2)?(?![^\s;%])",
        "note": r"""note~+(?:left|right)~of~+(?P<id>[^\s:]+)
            ~*+(?::.* | [\s\S]*?^~*end~note\b)""",
        "state": rf"""state~++(?:"(?P<title>[^"]*)"~*+as~++)? (?P<id>{_ID}){_CLASS}
            ~*+(?:<<(?P<stereotype>[^<>\n]+)>> | \[\[(?P<bracketed>\w+)\]\])?
            (?:(?P<open>\s*+\{{) | {_LABEL}{_END})""",
        "close": r"\}",
        "separator": r"(?:--)+(?![->])",
        "description": rf"(?P<id>{_ID}){_CLASS}{_LABEL}{_END}",
    },
    {
        r"^note\b": "the note {} needs `left of` or `right of`, and then `:` or `end note`",
        r"^mermaid~.*\{$": "an embedded diagram ({}) is not supported",
        r"^title\b": "a title ({}) belongs in the front matter: here Mermaid draws it as states",
        r"^[^:]*-->[^:]*-->": "a chain of arrows ({}) is not supported: write one to a line",
        r"^[^:]*-->~*\|": "a flowchart's label ({}) is not supported: write `A --> B : label`",
        r"^[^:]*(<-|[^-]->|--->|==>|\.>|→)": "the arrow in {} is not Mermaid's: write `-->`",
        r"^[^:]*-->~*(:|$) | ^-->": "the arrow in {} lacks a state at one end",
        r"""^[^:]*("|\w~+\w)""": "a state's name in {} has spaces or quotes, or a `:` is missing "
        'before a label: declare such a name with `state "Long name" as id`',
    },
)
_ENTITY = re.compile(r"[#&]\w+;")


def read_mermaid(text: str) -> Drawing:
    reader = _Reader()
    for statement in _SYNTAX.read(text):
        reader.read(statement)
    return reader.finish()


class _Reader:
    def __init__(self) -> None:
        self.drawing = Drawing(descriptions_name_states=True)
        self.named: dict[str, ChartNode] = {}
        self.terminals: dict[tuple[ChartNode | None, Role], ChartNode] = {}
        # The composite states or regions that are open, each with the line of its `{`.
        self.open: list[tuple[ChartNode, int]] = []
        self.undrawn: dict[str, int] = {}
        self.headed = False

    @property
    def scope(self) -> ChartNode | None:
        return self.open[-1][0] if self.open else None

    def read(self, statement: DiagramStatement) -> None:
        kind, parts, line = statement
        match kind:
            case "arrow":
                source = self._end(parts["left"], line, Role.START)
                target = self._end(parts["right"], line, Role.END)
                self.drawing.edges.append(
                    DrawnArrow(source, target, self._label(parts, line), line)
                )
            case "description":
                self._describe(self._end(parts["id"], line, Role.START), parts, line)
            case "state":
                self._declare(parts, line)
            case "note":
                self._state(parts["id"], line)
            case "separator":
                self._next_region(line)
            case "close":
                if not self.open:
                    raise unopened(line)
                self.open.pop()
            case "header":
                if self.headed:
                    message = "a second diagram starts here: give each a file or a fenced block"
                    raise InputError(message, line=line)
                self.headed = True

    def finish(self) -> Drawing:
        if self.open:
            raise unclosed(self.open[-1][1])
        for identifier, line in self.undrawn.items():
            if identifier not in self.named:
                self.drawing.note("not_drawn", line, state=identifier)
        self.drawing.complete_regions()
        return self.drawing

    def _declare(self, parts: re.Match[str], line: int) -> None:
        identifier, stereotype = parts["id"], parts["stereotype"] or parts["bracketed"]
        if parts["title"] is None and not (stereotype or parts["open"] or parts["colon"]):
            self.undrawn.setdefault(identifier, line)
            return
        known = identifier in self.named
        node = self._state(identifier, line)
        if parts["title"]:
            title = mermaid_text(parts["title"], line)
            self.drawing.descriptions.append(StateDescription(node, title, line, names=True))
        if stereotype and (role := stereotype_role(stereotype, line)) is not Role.STATE:
            node.role = role
            if role in HISTORIES:
                self.drawing.note("mermaid_history", line, state=identifier)
            elif known or role is not Role.CHOICE:
                self.drawing.note("plain_box", line, state=identifier, stereotype=stereotype)
        if parts["colon"]:
            self.drawing.note("description_not_drawn", line, state=identifier)
            self._describe(node, parts, line)
        if parts["open"]:
            check_depth(len(self.open) + 1, line)
            self.open.append((node, line))

    def _next_region(self, line: int) -> None:
        if not self.open:
            raise InputError("concurrent regions (`--`) need a composite state", line=line)
        scope, opened = self.open[-1]
        self.open[-1] = self.drawing.add_region(line, scope), opened

    def _end(self, identifier: str, line: int, terminal: Role) -> ChartNode:
        if identifier != "[*]":
            return self._state(identifier, line)
        key = self.scope, terminal
        if key not in self.terminals:
            self.terminals[key] = self.drawing.add(identifier, line, self.scope, terminal)
        return self.terminals[key]

    def _state(self, identifier: str, line: int) -> ChartNode:
        node, scope = self.named.get(identifier), self.scope
        if node is None:
            node = self.named[identifier] = self.drawing.add(identifier, line, scope)
            if identifier.endswith("]") and (history := WITH_HISTORY.fullmatch(identifier)):
                self.drawing.note("mermaid_history", line, state=identifier)
                node.role = history_role(history[2])
                if history[1]:
                    node.parent = self.named.get(history[1]) or self._top_state(history[1], line)
        elif scope and scope is not node.parent and node not in scope.lineage:
            self._move(node, scope, line)
        return node

    def _top_state(self, identifier: str, line: int) -> ChartNode:
        return self.named.setdefault(identifier, self.drawing.add(identifier, line, None))

    def _move(self, node: ChartNode, scope: ChartNode, line: int) -> None:
        if node.role in HISTORIES and node.identifier.find("[") > 0:
            return  # `On[H]` says where it belongs
        if node.parent and node.parent not in scope.lineage:
            first, last = (_composite(each) for each in (node.parent, scope))
            self.drawing.note("moved", line, state=node.identifier, first=first, last=last)
        node.parent = scope
        check_depth(len(node.lineage) - 1, line)

    def _describe(self, node: ChartNode, parts: re.Match[str], line: int) -> None:
        if text := self._label(parts, line):
            self.drawing.descriptions.append(StateDescription(node, text, line))

    def _label(self, parts: re.Match[str], line: int) -> str:
        """Also notes where the line is read as it was surely meant, and not as Mermaid draws it."""
        label = parts["label"] or ""
        if parts["colon"] == "：":
            self.drawing.note("wide_colon", line)
        if parts["end"] == ";" or (";" in label and ";" in _ENTITY.sub("", label)):
            self.drawing.note("semicolon", line)
        if label and parts.string.startswith("%%", parts.end()):
            self.drawing.note("comment_in_label", line)
        return mermaid_text(label, line)


def _composite(scope: ChartNode) -> str:
    return (scope.parent if scope.role is Role.REGION and scope.parent else scope).identifier
