"""Mermaid and PlantUML state diagrams."""

import html
import re

from lark import Token, Tree, UnexpectedInput

from covanalyze.errors import InputError
from covanalyze.states.machine import Kind
from covanalyze.states.naming import tidy
from covanalyze.states.readers.chart import Arrow, Chart, Node, Role
from covanalyze.states.readers.grammar import parser
from covanalyze.states.readers.labels import Label, marked_kind, read_label

_ROLES = {"choice": Role.CHOICE, "start": Role.START, "end": Role.END}
_UNSUPPORTED_STEREOTYPES = {
    "fork": "a fork",
    "join": "a join",
    "history": "a history state",
    "history*": "a history state",
    "entrypoint": "an entry point",
    "exitpoint": "an exit point",
    "inputpin": "a pin",
    "outputpin": "a pin",
    "expansioninput": "an expansion node",
    "expansionoutput": "an expansion node",
}
_UNSUPPORTED_TOKENS = {
    "REGIONS": "a concurrent region",
    "HISTORY": "a history state",
    "BAR": "a synchronisation bar",
    "DIRECTIVE": "a preprocessor directive",
}
# Among a state's descriptions, `tick [n < 3] / beep` is behaviour and `read/write mode` is not.
_BEHAVIOUR = re.compile(
    r"(entry|exit|do)\s*[/／]|[^\s/\[(]+(\(.*\))?\s*(\[.*\]\s*/|\s/\s|／)", re.I
)
_SHORTEST_MARK = 2  # an action called `x` is an action
_DEEPEST = 100


def read_diagram(text: str, dialect: str) -> Chart:
    """`dialect` is `mermaid` or `plantuml`. Lines count from the start of `text`."""
    try:
        tree = parser(dialect).parse(text)
    except UnexpectedInput as error:
        token = getattr(error, "token", None)
        if token is not None and token.type == "$END":
            raise InputError("the diagram ends early: is a `}` missing?", line=error.line) from None
        statement = text.split("\n")[error.line - 1].strip()[:80]
        message = f"cannot read {statement!r} as part of a state diagram"
        raise InputError(message, line=error.line, column=error.column) from None
    reader = _Reader(dialect)
    reader.body(tree, None)
    return reader.chart


class _Reader:
    def __init__(self, dialect: str) -> None:
        self.chart = Chart()
        self.mermaid = dialect == "mermaid"
        self.declared: set[Node] = set()

    def body(self, tree: Tree[Token], parent: Node | None) -> None:
        for statement in tree.children:
            items = statement.children if isinstance(statement, Tree) else [statement]
            tokens = [item for item in items if isinstance(item, Token)]
            for token in tokens:
                _refuse_unsupported(token)
            assert isinstance(statement, Tree)
            line = tokens[0].line or 1
            label = "".join(self._text(token[1:]) for token in tokens if token.type == "LABEL")
            tokens = [token for token in tokens if token.type != "LABEL"]
            if statement.data == "arrow":
                self._arrow(tokens, label, line, parent)
                continue
            node = self._node(tokens, line, parent, Role.START)
            if statement.data == "declaration":
                self._place(node, parent, declared=True)
            self._describe(node, label, line)
            if isinstance(items[-1], Tree):
                if len(node.lineage) > _DEEPEST:
                    raise InputError(f"states are nested more than {_DEEPEST} deep", line=line)
                self.body(items[-1], node)

    def _arrow(self, tokens: list[Token], text: str, line: int, parent: Node | None) -> None:
        middle = next(index for index, token in enumerate(tokens) if token.type == "ARROW")
        ends = [tokens[:middle], tokens[middle + 1 :]]
        if tokens[middle].startswith("<"):
            ends.reverse()
        source = self._node(ends[0], line, parent, Role.START)
        target = self._node(ends[1], line, parent, Role.END)
        if "hidden" not in tokens[middle].lower():  # a hidden arrow only steers the layout
            self._add(source, target, read_label(text, line), line)

    def _add(self, source: Node, target: Node | None, label: Label, line: int) -> None:
        action = ";".join(label.actions)
        if action.lower() == "defer":
            raise InputError("a deferred event is not supported", line=line)
        kind = marked_kind(action) if len(action) >= _SHORTEST_MARK else None
        if kind and target in (None, source):
            arrow = Arrow(source, None, Label(label.event, label.guard), line, kind)
        else:
            arrow = Arrow(source, target, label, line, Kind.VALID)
        self.chart.arrows.append(arrow)

    def _node(self, tokens: list[Token], line: int, parent: Node | None, terminal: Role) -> Node:
        found = {token.type: str(token) for token in tokens}
        if "TERMINAL" in found:
            return self.chart.terminal(terminal, line, parent)
        title = self._text(found.get("TITLE", "")[1:-1])
        identifier = tidy(found.get("ID", title))
        if not identifier:
            raise InputError("a state has no name", line=line)
        owner, _, member = identifier.rpartition(".")
        if not self.mermaid and owner in self.chart.nodes and member:  # PlantUML's `Outer.Inner`
            identifier, parent = member, self.chart.nodes[owner]
        node = self.chart.node(identifier, line, parent)
        self._place(node, parent, declared=False)
        node.title = title or node.title
        node.role = _ROLES.get(_stereotype(found.get("STEREOTYPE", "")), node.role)
        return node

    def _place(self, node: Node, parent: Node | None, declared: bool) -> None:
        """Put a state that was named before into the composite state that names it now.

        Mermaid does so at any mention, PlantUML only where the state is declared.
        """
        movable = (node.parent is None and self.mermaid) or (declared and node not in self.declared)
        if parent and movable and node not in parent.lineage:
            node.parent = parent
        if declared and parent:
            self.declared.add(node)

    def _describe(self, node: Node, text: str, line: int) -> None:
        if not _BEHAVIOUR.match(text):
            if self.mermaid:  # which draws the description in place of the identifier
                node.title = node.title or text
            return
        for behaviour in re.split(r"\s(?=(?:entry|exit|do)\s*/)", text, flags=re.I):
            label = read_label(behaviour, line)
            match label.event.lower():
                case "entry":
                    node.entry += label.actions
                case "exit":
                    node.exit += label.actions
                case "do":
                    pass  # goes on while the state lasts, so it belongs to no step
                case _:
                    self._add(node, None, label, line)

    def _text(self, text: str) -> str:
        if self.mermaid:
            text = re.sub(r"<br\s*/?>", " ", text, flags=re.I)
            text = re.sub(r"#(\d{1,7});|[#&]([a-z]+);", _entity, text)
        return tidy(re.sub(r"\\[nlr]", " ", text) if not self.mermaid else text.replace("\\n", " "))


def _entity(found: re.Match[str]) -> str:
    return html.unescape(f"&#{found[1]};" if found[1] else f"&{found[2]};")


def _stereotype(text: str) -> str:
    return text[2:-2].strip().lower()


def _refuse_unsupported(token: Token) -> None:
    construct = _UNSUPPORTED_TOKENS.get(token.type)
    if token.type == "STEREOTYPE":
        construct = _UNSUPPORTED_STEREOTYPES.get(_stereotype(token))
    elif token.type == "ID" and token in ("[H]", "[H*]"):
        construct = _UNSUPPORTED_TOKENS["HISTORY"]
    if construct:
        raise InputError(f"{construct} ({token.strip()[:40]}) is not supported", line=token.line)
