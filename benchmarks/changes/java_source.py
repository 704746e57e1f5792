"""A Java file's methods, by tree-sitter."""

import re
from collections.abc import Iterator

import tree_sitter_java
from edits import LOG_LEVELS, Edit
from tree_sitter import Language, Node, Parser

_PARSER = Parser(Language(tree_sitter_java.language()))
METHODS = ("method_declaration", "constructor_declaration")
ANNOTATIONS = ("annotation", "marker_annotation")
COMMENTS = ("line_comment", "block_comment")
TYPES = ("class_declaration", "enum_declaration", "interface_declaration", "record_declaration")
_LOGGING = re.compile(
    rf"(?i)(this\.)?\w*log(ger)?(\(\))?\s*\.({'|'.join(LOG_LEVELS)}|is\w+Enabled)\("
)


def text(node: Node) -> str:
    return node.text.decode()


def field(node: Node, name: str) -> Node | None:
    return node.child_by_field_name(name)


def parts(node: Node) -> list[Node]:
    return [it for it in node.named_children if it.type not in COMMENTS]


def replace(node: Node, replacement: str) -> Edit:
    return Edit(node.start_byte, node.end_byte, replacement)


def walk(node: Node) -> Iterator[Node]:
    for child in parts(node):
        yield child
        yield from walk(child)


def ancestors(node: Node) -> Iterator[Node]:
    while node := node.parent:
        yield node


def modifiers(member: Node) -> list[Node]:
    """Its keywords and annotations."""
    return [it for each in member.children if each.type == "modifiers" for it in each.children]


def condition(statement: Node) -> Node:
    """Of an `if`, without the parentheses."""
    return parts(field(statement, "condition"))[0]


def is_logging(node: Node) -> bool:
    if node.type == "if_statement":
        return is_logging(condition(node))
    return node.type in ("expression_statement", "method_invocation") and bool(
        _LOGGING.match(text(node))
    )


def working_code(node: Node) -> Iterator[Node]:
    """What lies under a node, but for logging and annotations."""
    for child in parts(node):
        if child.type not in ANNOTATIONS and not is_logging(child):
            yield child
            yield from working_code(child)


class JavaSource:
    def __init__(self, source: str) -> None:
        self.text, self.root = source, _PARSER.parse(source.encode()).root_node
        # Each member of a named class, after the name of that class.
        self.members = list(self._members(self.root, ""))
        self.methods = [
            (f"{owner}.{text(field(it, 'name'))}", it)
            for owner, it in self.members
            if it.type in METHODS and field(it, "body")
        ]

    def _members(self, node: Node, owner: str) -> Iterator[tuple[str, Node]]:
        for child in parts(node):
            if child.type in TYPES:
                name = f"{owner}.{text(field(child, 'name'))}".lstrip(".")
                yield from self._members(field(child, "body"), name)
            elif child.type == "enum_body_declarations":
                yield from self._members(child, owner)
            elif owner:
                yield owner, child

    def indentation(self, node: Node) -> str:
        line = self.text.split("\n")[node.start_point.row]
        return line[: len(line) - len(line.lstrip())]

    def insert_before(self, node: Node, line: str) -> Edit:
        return Edit(node.start_byte, node.start_byte, f"{line}\n{self.indentation(node)}")
