"""The names that a piece of syntax binds and mentions, as far as the syntax alone shows."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from tree_sitter import Node

from covanalyze.project.common.syntax import descendants, text_of

FUNCTIONS = (
    "function_definition",
    "method_declaration",
    "constructor_declaration",
    "compact_constructor_declaration",
)
CLASSES = (
    "class_definition",
    "class_declaration",
    "interface_declaration",
    "enum_declaration",
    "record_declaration",
    "annotation_type_declaration",
)
IMPORTS = ("import_statement", "import_from_statement", "import_declaration")
# The field of each kind of node that holds what it binds.
_BINDS = {
    **dict.fromkeys((*FUNCTIONS, *CLASSES, "named_expression", "enum_constant"), "name"),
    **dict.fromkeys(("default_parameter", "typed_default_parameter", "resource"), "name"),
    **dict.fromkeys(("variable_declarator", "formal_parameter", "instanceof_expression"), "name"),
    **dict.fromkeys(("catch_formal_parameter", "enhanced_for_statement"), "name"),
    **dict.fromkeys(("assignment", "for_statement", "for_in_clause"), "left"),
    "aliased_import": "alias",
}
_BINDS_ALL = ("parameters", "lambda_parameters", "as_pattern_target", "typed_parameter")
_PATTERNS = ("pattern_list", "tuple_pattern", "list_pattern", "list_splat_pattern")
# The field that holds a member's name, in the nodes that have an object before it.
_MEMBERS = {"attribute": "attribute", "field_access": "field", "method_invocation": "name"}


class Name(NamedTuple):
    """`scope` tells a function's local names from all others, which have None."""

    word: str
    scope: int | None = None


class Names(NamedTuple):
    bound: Counter[Name]
    mentioned: frozenset[Name]


def _is_field(node: Node, parent: Node, field: str | None) -> bool:
    return field is not None and node == parent.child_by_field_name(field)


def _is_member(node: Node) -> bool:
    return bool(node.parent and _is_field(node, node.parent, _MEMBERS.get(node.parent.type)))


def _is_imported(node: Node, parent: Node) -> bool:
    statement = parent.parent
    if statement is None or statement.type not in IMPORTS:
        return False
    if statement.type == "import_declaration":
        return _is_field(node, parent, "name")
    is_named = parent in statement.children_by_field_name("name") and parent.type == "dotted_name"
    return is_named and node == parent.children[0]


def _binds(node: Node) -> bool:
    parent = node.parent
    if parent is None:
        return False
    if parent.type in (*_PATTERNS, "dictionary_splat_pattern") or _is_member(node):
        return _binds(parent)
    is_target = _is_field(node, parent, _BINDS.get(parent.type))
    return is_target or parent.type in _BINDS_ALL or _is_imported(node, parent)


def function_around(node: Node) -> Node | None:
    """The outermost. A function's own name is outside it."""
    found, at = None, node
    while parent := at.parent:
        if parent.type in FUNCTIONS and not _is_field(at, parent, "name"):
            found = parent
        at = parent
    return found


def _identifiers(nodes: Iterable[Node]) -> list[Node]:
    every = (it for node in nodes for it in descendants(node))
    return [
        it
        for it in every
        if it.type in ("identifier", "type_identifier")
        and not (it.parent and it.parent.type == "keyword_argument" and not it.prev_sibling)
    ]


class NameReader:
    """For one version of a file. A function's scope is the byte at which it starts, unless `scopes`
    has another number for that: the two versions of a function must share one."""

    def __init__(self, scopes: Mapping[int, int] = {}) -> None:
        self._scopes = scopes
        self._locals: dict[int, set[str]] = {}

    def _name(self, node: Node) -> Name:
        word, function = text_of(node), function_around(node)
        if function is None or _is_member(node):
            return Name(word)
        start = function.start_byte
        if start not in self._locals:
            inside = (it for it in _identifiers([function]) if not _is_field(it, function, "name"))
            self._locals[start] = {
                text_of(it) for it in inside if _binds(it) and not _is_member(it)
            }
        return Name(word, self._scopes.get(start, start) if word in self._locals[start] else None)

    def names(self, nodes: Iterable[Node]) -> Names:
        found = [(self._name(it), _binds(it)) for it in _identifiers(nodes)]
        bound = Counter(name for name, binds in found if binds)
        return Names(bound, frozenset(name for name, _ in found))
