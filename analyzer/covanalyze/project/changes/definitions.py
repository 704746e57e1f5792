"""What a file defines, with layout and comments set aside. No name is resolved here."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib import import_module
from pathlib import Path
from typing import Literal, NamedTuple

from tree_sitter import Language, Node, Query, QueryCursor

from covanalyze.ir.nodes import Span
from covanalyze.project.common.syntax import needs_comma, span_of_node, text_of

# A class is only its heading. A statement is one at a module's level that binds no name.
Kind = Literal["function", "variable", "class", "import", "statement"]
# What is `internal` may be used by other files, but is no entry to its package.
Visibility = Literal["public", "internal", "private"]

WORD = re.compile(r"[\w$]+")
PYTHON_CONSTRUCTORS = ("__init__", "__new__", "__post_init__")
# The children of these leave some of the text out.
_TEXTS = {"string_content", "string_literal", "format_specifier"}
_NO_MEANING = {"comment", "line_comment", "block_comment", "line_continuation", "string_end"}
_MENTIONS = {
    "python": """(identifier) @name (attribute attribute: (identifier) @member)
        (string_content) @text""",
    "java": """[(identifier) (type_identifier)] @name (string_fragment) @text
        (method_invocation name: (identifier) @member) (field_access field: (identifier) @member)
        (method_reference (identifier) @member .)""",
}
_DOTTED = re.compile(r"[\w.:$]+")


class Origin(NamedTuple):
    """One version of a file. It is read at `path`, and stands at `file` in the working tree."""

    path: Path
    file: Path
    language: str


class Mentions(NamedTuple):
    """`members` are those of the `names` that follow a dot, stand alone in quotes, or that
    Java code calls."""

    names: frozenset[str]
    members: frozenset[str]


@cache
def _mentions_query(language: str) -> Query:
    return Query(Language(import_module(f"tree_sitter_{language}").language()), _MENTIONS[language])


@dataclass(eq=False)
class Definition:
    """All that a file says of one name, such as each assignment to a variable.

    `overload` tells apart Java's overloads, and a property's setter from its getter. `context` has
    the conditions under which the `parts` run, and `facts` what else its meaning depends on.
    """

    origin: Origin
    owner: str
    simple: str
    kind: Kind
    overload: str = ""
    visibility: Visibility = "public"
    parts: list[Node] = field(default_factory=list)
    context: list[Node] = field(default_factory=list)
    facts: list[str] = field(default_factory=list)
    # Whether a test can call it.
    is_callable: bool = False
    # Whether it is a part of its class's objects: an instance field, or an enum's constant.
    is_field: bool = False
    # Whether its place among the fields matters, as in a dataclass.
    is_ordered: bool = False
    # Whether it may override a library's method, which that library then calls.
    may_override: bool = False

    @property
    def name(self) -> str:
        """As in a report."""
        return f"{self.owner}.{self.simple}" if self.owner else self.simple

    @property
    def class_name(self) -> str:
        return self.owner.rpartition(".")[2]

    @property
    def is_constructor(self) -> bool:
        names = PYTHON_CONSTRUCTORS if self.origin.language == "python" else (self.class_name,)
        return self.kind == "function" and bool(self.owner) and self.simple in names

    @property
    def used_as(self) -> str:
        """What other code writes to use it."""
        return self.class_name if self.is_constructor else self.simple

    @property
    def ranges(self) -> tuple[range, ...]:
        return tuple(range(*each.byte_range) for each in self.parts)

    @property
    def span(self) -> Span:
        """That of a variable is where it first stands."""
        first = span_of_node(self.parts[0])
        last = first if self.kind == "variable" else span_of_node(self.parts[-1])
        return first._replace(end_line=last.end_line, end=last.end)

    @property
    def lines(self) -> int:
        return self.span.end_line - self.span.line + 1

    @property
    def has_import(self) -> bool:
        """Whether it may import a name for itself."""
        return any(b"import " in (each.text or b"") for each in self.parts)

    def holds(self, offset: int) -> bool:
        return any(offset in each for each in self.ranges)

    def is_member_of(self, cls: "Definition") -> bool:
        return self.origin == cls.origin and f"{self.owner}.".startswith(f"{cls.name}.")

    @cached_property
    def _own_names(self) -> list[Node | None]:
        named = (each.child_by_field_name("definition") or each for each in self.parts)
        return [each.child_by_field_name("name") for each in named if self.kind == "function"]

    @cached_property
    def tokens(self) -> Sequence[tuple[int, str, bytes | None]]:
        """Each node's depth, type and text. A function's own name is left out."""
        own = () if self.kind == "import" else self.parts
        found = [it for each in (*self.context, *own) for it in _tokens(each, self._own_names)]
        return [*found, *((0, each, None) for each in sorted(set(self.facts)))]

    @cached_property
    def mentions(self) -> Mentions:
        names: set[str] = set()
        members: set[str] = set()
        own = () if self.is_constructor else self._own_names
        cursor = QueryCursor(_mentions_query(self.origin.language))
        for found in map(cursor.captures, (*self.context, *self.parts)):
            names.update(text_of(it) for it in found.get("name", ()) if it not in own)
            members.update(map(text_of, found.get("member", ())))
            for text in filter(_DOTTED.fullmatch, map(text_of, found.get("text", ()))):
                members.update(WORD.findall(text))
        return Mentions(frozenset(names | members), frozenset(members))


def _is_docstring(node: Node) -> bool:
    """Or any other plain text that stands as a statement."""
    if node.type != "expression_statement" or node.child_count != 1:
        return False
    text = node.children[0]
    return text.type == "string" and all(each.type != "interpolation" for each in text.children)


def _tokens(root: Node, skipped: Sequence[Node | None]) -> list[tuple[int, str, bytes | None]]:
    """What a formatter would change is left out: quotes, spare parentheses and commas."""
    found, stack = [], [(root, 0)]
    while stack:
        node, depth = stack.pop()
        kind, inner = node.type, node.children
        if kind in _NO_MEANING or node in skipped or _is_docstring(node):
            continue
        if kind == "parenthesized_expression":
            stack += [(each, depth) for each in reversed(node.named_children)]
            continue
        # `f"{x = }"` prints its own layout.
        is_text = kind in _TEXTS or (kind == "interpolation" and "=" in (it.type for it in inner))
        text = node.text if is_text or not inner else None
        if text and kind == "string_start":
            text = text.rstrip(b"\"'").lower()
        found.append((depth, kind, text))
        if not needs_comma(node):
            inner = [each for each in inner if each.type != ","]
        stack += [(each, depth + 1) for each in reversed(inner)]
    return found


class Definitions:
    """Those of one version of a file, in source order. It `is_garbled` if the grammar did not take
    all of it, so that some may be missing."""

    def __init__(self, origin: Origin, text: str, is_garbled: bool) -> None:
        self.origin = origin
        self.text = text
        self.is_garbled = is_garbled
        self._by_key: dict[tuple[str, str, Kind, str], Definition] = {}

    @property
    def all(self) -> list[Definition]:
        return list(self._by_key.values())

    def find(self, owner: str, simple: str, kind: Kind, overload: str = "") -> Definition | None:
        return self._by_key.get((owner, simple, kind, overload))

    def add(
        self, owner: str, simple: str, kind: Kind, parts: Sequence[Node], overload: str = ""
    ) -> Definition:
        """The parts go to the definition of this name, if there is one already."""
        made = Definition(self.origin, owner, simple, kind, overload)
        found = self._by_key.setdefault((owner, simple, kind, overload), made)
        found.parts += parts
        return found
