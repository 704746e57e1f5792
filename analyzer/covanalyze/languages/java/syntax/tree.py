"""Parsing with tree-sitter, and mending what its grammar gets wrong.

The parser may be shown a patched copy of the source. A patch never changes a length, and all text
is read from the original, so the rest of the front end sees what the user wrote.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache

import tree_sitter
import tree_sitter_java

from covanalyze.ir.nodes import Span

COMMENTS = ("line_comment", "block_comment")
METHODS = ("method_declaration", "constructor_declaration", "compact_constructor_declaration")
CLASSES = tuple(
    f"{kind}_declaration" for kind in ("class", "interface", "enum", "record", "annotation_type")
)

_BLANKS = {
    "string_literal": '""',
    "character_literal": "' '",
    **{f"{base}_integer_literal": "0" for base in ("decimal", "hex", "octal", "binary")},
    **{f"{base}_floating_point_literal": "0.0" for base in ("decimal", "hex")},
}
_SUFFIXES = {"integer_literal": "lL", "floating_point_literal": "fF"}

_MODULE_IMPORT = rb"\b(import\s+module\s+([\w.]+)\s*;)"
# Valid Java that the grammar rejects. Group 1 of each is overwritten, as the second item says.
_HOLES = [
    (re.compile(pattern), fill)
    for pattern, fill in (
        (_MODULE_IMPORT, b" "),
        (rb"(?:\bcase\s|[(,])\s*(final)\s", b" "),
        (rb"(?:\bcase\s|\binstanceof\s|[(,])\s*((?:\w+\.)+)[A-Z]\w*\s*(?=\()", b"x"),
        (rb"\bcase\s+((?:[\w.]+\s+_\s*,\s*)+[\w.]+)\s+_\b", b"x"),
        (rb"[;}.]\s*(super|this)\s*\(", b"x"),
        (rb"\b\d\w*?(__+)", b"0"),
    )
]
_HEADER = re.compile(
    rb"(?m)^([ \t]*)(?![ \t]|(?:new|else|return|record|throw|case)\b)[\w@<][^\n(){};=]*?"
    rb"(?<=[\s>\]])(?!(?:if|for|while|switch|catch|try|synchronized)\b)"
    rb"([\w$\x80-\xff]+)\s*\([^;{}]{0,2000}\{"
)
# A cast to a class is never followed by a sign, so this is `(name) - x` taken for one.
_SIGNED_CAST = """(cast_expression type: [(type_identifier) (scoped_type_identifier)]
    value: (unary_expression operator: ["+" "-"])) @cast"""


@cache
def _grammar() -> tree_sitter.Language:
    return tree_sitter.Language(tree_sitter_java.language())


@cache
def _signed_casts() -> tree_sitter.Query:
    return tree_sitter.Query(_grammar(), _SIGNED_CAST)


def _parse(data: bytes | bytearray) -> tree_sitter.Node:
    return tree_sitter.Parser(_grammar()).parse(bytes(data)).root_node


def _overwrite(data: bytearray, start: int, end: int, fill: bytes) -> None:
    data[start:end] = fill * (end - start)


def _first_error(node: tree_sitter.Node) -> int:
    while inner := next((child for child in node.children if child.has_error), None):
        node = inner
    return node.start_byte


class SyntaxTree:
    """One file's text and tree. `broken` maps the offset of a method's name to its first error."""

    def __init__(self, text: str) -> None:
        self.data = text.encode("utf-8", "surrogatepass")
        self.broken: dict[int, int] = {}
        # The modules that it imports, which the tree does not show.
        self.modules: list[str] = []
        self._line_starts = [0, *(found.end() for found in re.finditer(b"\n", self.data))]
        # Where text starts or ends that stood in parentheses which the parser was not shown.
        self._hidden: dict[int, tuple[int, int]] = {}
        self._emptied: list[bytes] = []
        shown = bytearray(self.data)
        root = _parse(shown)
        if root.has_error:
            root = self._fill_holes(shown, root)
        if root.has_error:
            root = self._empty_broken_methods(shown, root)
        if re.search(rb"\(\s*[^\s()]+(?:\s*&\s*[^\s()]+)*\s*\)\s*[-+/]", self.data):
            root = self._undo_false_casts(shown, root)
        self._tree = root
        self.root = Syntax(root, self)

    def line(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset)

    def extent(self, start: int, end: int) -> tuple[int, int]:
        """With any parentheses that the parser was not shown."""
        if self._hidden:
            first, last = self._hidden.get(start, (start, end)), self._hidden.get(end, (start, end))
            start = first[0] if first[1] < end else start
            end = last[1] if last[0] >= start else end
        return start, end

    def span(self, start: int, end: int) -> Span:
        start, end = self.extent(start, end)
        return Span(self.line(start), self.line(max(start, end - 1)), start, end)

    def text(self, start: int, end: int) -> str:
        return self.data[start:end].decode("utf-8", "surrogatepass")

    def occurrences(self, name: str) -> Iterator["Syntax"]:
        """The identifiers with this name."""
        for found in re.finditer(re.escape(name.encode("utf-8", "surrogatepass")), self.data):
            node = self._tree.descendant_for_byte_range(*found.span())
            if node and node.type == "identifier" and node.byte_range == found.span():
                yield Syntax(node, self)

    def may_hide(self, name: str) -> bool:
        """Whether code that did not parse may use this name."""
        unread = [each.decode(errors="replace") for each in self._emptied]
        lines = (self.line(offset) for offset in self.error_offsets())
        bounds = [*self._line_starts, len(self.data)]
        unread += (self.text(bounds[line - 1], bounds[line]) for line in lines)
        return any(re.search(rf"(?<![\w$]){re.escape(name)}(?![\w$])|\\u", each) for each in unread)

    def error_offsets(self) -> Iterator[int]:
        stack = [self._tree]
        while stack:
            node = stack.pop()
            inner = [child for child in node.children if child.has_error]
            if node.has_error and not inner:
                yield node.start_byte
            stack += inner[::-1]

    def _fill_holes(self, shown: bytearray, root: tree_sitter.Node) -> tree_sitter.Node:
        for pattern, fill in _HOLES:
            for found in pattern.finditer(self.data):
                if _may_be_hole(root, found):
                    _overwrite(shown, *found.span(1), fill)
                    if pattern.pattern == _MODULE_IMPORT:
                        self.modules.append(found[2].decode())
        return _parse(shown)

    def _empty_broken_methods(self, shown: bytearray, root: tree_sitter.Node) -> tree_sitter.Node:
        """A missing brace makes the parser swallow the methods that follow. Indentation says where
        the broken one was meant to end."""
        done = 0
        for header in _HEADER.finditer(bytes(shown)):
            name = root.descendant_for_byte_range(*header.span(2))
            method = name.parent if name else None
            if header.start() < done or (name and name.type in COMMENTS):
                continue
            if method and method.type in METHODS and not method.has_error:
                done = method.end_byte
                continue
            indent = len(header[1])
            after = re.compile(rb"\n(?:[ \t]{%d}(\})|[ \t]{0,%d}[^\s/])" % (indent, indent))
            last = after.search(shown, header.end())
            done = len(shown) if last is None else last.end() if last[1] else last.start()
            alone = _parse(b"class C{" + shown[header.start() : done] + b"\n}")
            if alone.has_error and done > header.end():
                offset = header.start() + _first_error(alone) - len(b"class C{")
                self.broken[header.start(2)] = self.line(max(min(offset, done - 1), header.start()))
                self._emptied.append(self.data[header.end() : done])
                _overwrite(shown, header.end(), done - 1, b" ")
                opening = shown.index(b"(", header.end(2)) + 1
                if opening < header.end() - 1 and _parse(header[0] + b"}").has_error:
                    shown[opening : header.end() - 1] = b")".ljust(header.end() - 1 - opening)
                shown[done - 1 : done] = b"}"
        return _parse(shown) if self.broken else root

    def _undo_false_casts(self, shown: bytearray, root: tree_sitter.Node) -> tree_sitter.Node:
        while casts := tree_sitter.QueryCursor(_signed_casts()).captures(root).get("cast"):
            for cast in casts:
                marks = {child.type: child for child in cast.children}
                if "&" in marks:
                    _overwrite(shown, *marks["&"].byte_range, b"|")
                    continue
                for mark in "()":
                    _overwrite(shown, *marks[mark].byte_range, b" ")
                for edge in cast.children_by_field_name("type")[0].byte_range:
                    self._hidden[edge] = marks["("].start_byte, marks[")"].end_byte
            root = _parse(shown)
        return root


def without_literals(text: str) -> str:
    """The source with each text, character and number replaced by an empty one or by zero."""
    source = SyntaxTree(text)
    pieces, done = [], 0
    for node in source.root.descendants(*_BLANKS, "ERROR"):
        if node.start >= done:
            suffix = node.text[-1] * (
                node.text[-1:] in _SUFFIXES.get(node.kind.partition("_")[2], "")
            )
            blank = _BLANKS.get(node.kind, "#") + suffix + "\n" * node.text.count("\n")
            pieces += [source.text(done, node.start), blank]
            done = node.end
    return "".join([*pieces, source.text(done, len(source.data))])


def _may_be_hole(root: tree_sitter.Node, found: re.Match[bytes]) -> bool:
    """Whether the statement around the match has an error, so that patching it harms nothing."""
    node = root.descendant_for_byte_range(*found.span(1))
    if node is not None and node.type in (*COMMENTS, "string_fragment"):
        return False
    while node is not None and not node.has_error:
        if node.type.endswith(("_statement", "_declaration", "_invocation")):
            return node.type != "method_invocation" and bool(node.parent and node.parent.is_error)
        node = node.parent
    return True


class Syntax:
    """A node of the tree. `children` leaves out punctuation and comments."""

    __slots__ = ("_node", "kind", "source")

    def __init__(self, node: tree_sitter.Node, source: SyntaxTree) -> None:
        self._node = node
        self.source = source
        self.kind = node.type

    @property
    def start(self) -> int:
        return self._node.start_byte

    @property
    def end(self) -> int:
        return self._node.end_byte

    @property
    def line(self) -> int:
        return self.source.line(self.start)

    @property
    def span(self) -> Span:
        return self.source.span(self.start, self.end)

    @property
    def text(self) -> str:
        return self.source.text(self.start, self.end)

    @property
    def shown(self) -> str:
        """The text on one line, for a report."""
        return self.shown_until(self.end)

    def shown_until(self, end: int) -> str:
        text = self.source.text(*self.source.extent(self.start, end))
        if "\n" in text:
            for part in self.descendants(*COMMENTS):
                text = text.replace(part.text, "", 1)
        return re.sub(r"\s*\n\s*", " ", text).strip()

    @property
    def error_line(self) -> int | None:
        return self.source.line(_first_error(self._node)) if self._node.has_error else None

    @property
    def tokens(self) -> list["Syntax"]:
        """Every child, punctuation and comments too."""
        return [Syntax(child, self.source) for child in self._node.children]

    @property
    def children(self) -> list["Syntax"]:
        named = self._node.named_children
        return [Syntax(child, self.source) for child in named if child.type not in COMMENTS]

    @property
    def parent(self) -> "Syntax | None":
        parent = self._node.parent
        return parent and Syntax(parent, self.source)

    @property
    def comment_above(self) -> str:
        """A block comment, or the `///` lines of a Markdown one."""
        lines: list[str] = []
        before = self._node.prev_sibling
        while before and (text := Syntax(before, self.source).text).startswith("///"):
            lines.insert(0, text)
            before = before.prev_sibling
        if not lines and before and before.type == "block_comment":
            return Syntax(before, self.source).text
        return "\n".join(lines)

    @property
    def bare(self) -> "Syntax":
        """The expression inside any parentheses."""
        node = self
        while node.kind == "parenthesized_expression":
            node = node.children[0]
        return node

    def get(self, field: str) -> "Syntax | None":
        child = self._node.child_by_field_name(field)
        return child and Syntax(child, self.source)

    def __getitem__(self, field: str) -> "Syntax":
        child = self.get(field)
        assert child is not None, f"{self.kind} has no {field}"
        return child

    def all(self, field: str) -> list["Syntax"]:
        found = self._node.children_by_field_name(field)
        return [Syntax(child, self.source) for child in found if child.is_named]

    def child(self, *kinds: str) -> "Syntax | None":
        found = next((child for child in self._node.children if child.type in kinds), None)
        return found and Syntax(found, self.source)

    @property
    def modifiers(self) -> frozenset[str]:
        """Keywords, and annotations as `@SimpleName`."""
        listed = self.child("modifiers")
        return frozenset(
            "@" + each["name"].text.rpartition(".")[2] if "annotation" in each.kind else each.kind
            for each in (listed.tokens if listed else ())
        )

    def descendants(self, *kinds: str) -> Iterator["Syntax"]:
        """The nodes of these kinds at or below this one, in source order."""
        stack = [self._node]
        while stack:
            node = stack.pop()
            if node.type in kinds:
                yield Syntax(node, self.source)
            stack += node.named_children[::-1]
