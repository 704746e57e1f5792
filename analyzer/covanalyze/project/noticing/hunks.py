"""The change to a file as hunks: the smallest pieces of syntax that can be put back one by one.

A line-based diff would not do. It joins two changes that stand on one line or on neighbouring ones,
and it cuts statements in half.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from tree_sitter import Node

from covanalyze.ir.nodes import Span
from covanalyze.project.common.syntax import children, field_text, parse, span_of_node, text_of
from covanalyze.project.noticing.names import CLASSES, FUNCTIONS, IMPORTS, NameReader, Names

# The children of these can come and go one at a time.
_MEMBER_LISTS = ("module", "program", "class_body", "interface_body", "enum_body_declarations")
_LISTS = (
    *_MEMBER_LISTS,
    *("block", "constructor_body", "switch_block", "switch_block_statement_group", "enum_body"),
    *("modifiers", "try_statement"),
)
# Two changed children of these are two changes. Those of `a * b` may be the halves of one.
_SEPARABLE = re.compile(
    r"statement|clause|definition|declaration|declarator|parameter|argument|_list$|array_init"
    r"|^(boolean_operator|conditional_expression|ternary_expression|dictionary|list|tuple|set)$"
    r"|^(call|method_invocation|switch_rule|switch_expression|enum_constant|.*assignment.*)$"
)
_TEXTS = ("string", "string_literal", "concatenated_string")
_CALLS = {"call": "function", "method_invocation": "name", "object_creation_expression": "type"}
# Two statements of one kind are versions of each other if they share this much of their tokens.
_ALIKE = 0.4

# signature: the parameters, changed so that an old call may not fit. extension: optional ones that
# were added. definition, import: a whole member of a class or file that is new or gone.
Role = Literal["code", "signature", "extension", "definition", "import"]
Tokens = tuple[tuple[str, bytes], ...]


class Member(NamedTuple):
    """The function, variable, class or other statement of a class or file that a hunk is in.

    One that is gone has no `span`. In a function's body, `entry` is where that starts to run.
    """

    name: str = ""
    span: Span | None = None
    entry: int | None = None


@dataclass(frozen=True, eq=False)
class Hunk:
    """Putting it back replaces the bytes of `span`, in the working tree's text, by `old`.

    `callees` are the names of the calls that it stands in or holds.
    """

    file: Path
    span: Span
    old: str
    role: Role
    member: Member
    before: Names
    after: Names
    callees: frozenset[str]
    tokens: tuple[Tokens, Tokens]

    @property
    def is_addition(self) -> bool:
        return not self.tokens[0]

    @property
    def is_removal(self) -> bool:
        return not self.tokens[1]


def _is_docstring(node: Node) -> bool:
    return node.type == "expression_statement" and [it.type for it in children(node)] == ["string"]


def _parts(node: Node) -> list[Node]:
    """A function has the same parts with decorators and without, but for those."""
    if inner := node.child_by_field_name("definition"):
        return [*(it for it in node.children if it.type == "decorator"), *_parts(inner)]
    return [] if node.type in _TEXTS else [it for it in node.children if not it.is_extra]


def _bare(node: Node) -> Node:
    """Without its decorators, or the statement around an assignment."""
    if node.type == "expression_statement" and children(node)[0].type == "assignment":
        return children(node)[0]
    return node.child_by_field_name("definition") or node


def _own_name(node: Node) -> str:
    bare = _bare(node)
    if bare.type in (*FUNCTIONS, *CLASSES, "enum_constant"):
        return field_text(bare, "name")
    if declarator := bare.child_by_field_name("declarator"):
        return field_text(declarator, "name")
    return field_text(bare, "left") if bare.type == "assignment" else ""


def _parameter_name(node: Node) -> str:
    return field_text(node, "name") or re.split(r"\s*[:=]", text_of(node))[0]


def _callees(nodes: Sequence[Node]) -> Iterator[str]:
    calls = list(nodes)
    for node in calls:
        calls += node.named_children
    above = nodes[0].parent if nodes else None
    while above:
        calls.append(above)
        above = above.parent
    for call in calls:
        if call.type in _CALLS:
            yield field_text(call, _CALLS[call.type]).rpartition(".")[2]


def entry_of(function: Node) -> int | None:
    body = function.child_by_field_name("body")
    return next((it.start_byte for it in (children(body) if body else ())), None)


class _Differ:
    def __init__(self, file: Path, old: str, new: str, language: str) -> None:
        self._file, self._is_python = file, language == "python"
        self._old, self._new = old.encode(), new.encode()
        self.roots = parse(old, language), parse(new, language)
        self._scopes: dict[int, int] = {}
        self.readers = NameReader(self._scopes), NameReader()
        self._tokens = cache(self._tokens_of)

    def _tokens_of(self, node: Node) -> Tokens:
        """With layout and comments set aside, but for where a block ends."""
        if _is_docstring(node):
            return ()
        if not (parts := _parts(node)):
            return ((node.type, node.text or b""),)
        inner = tuple(token for part in parts for token in self._tokens(part))
        return (*inner, ("end", b"")) if node.type == "block" else inner

    def _hunk(
        self,
        old: Sequence[Node],
        new: Sequence[Node],
        member: Member,
        role: Role = "code",
        text: str | None = None,
        span: Span | None = None,
    ) -> Hunk:
        if span is None:
            first, last = span_of_node(new[0]), span_of_node(new[-1])
            span = first._replace(end_line=last.end_line, end=last.end)
        before, after = (
            tuple(it for node in own for it in self._tokens(node)) for own in (old, new)
        )
        return Hunk(
            self._file,
            span,
            self._text(old) if text is None else text,
            role,
            member,
            self.readers[0].names(old),
            self.readers[1].names(new),
            frozenset(_callees(old)),
            (before, after),
        )

    def _text(self, old: Sequence[Node]) -> str:
        return self._old[old[0].start_byte : old[-1].end_byte].decode() if old else ""

    def _indent(self, node: Node, text: bytes) -> str | None:
        """None unless it starts its line."""
        start = text[node.start_byte - node.start_point[1] : node.start_byte]
        return None if start.strip() else start.decode()

    def between(self, old: Node, new: Node, member: Member) -> Iterator[Hunk]:
        """The hunks of two nodes that stand for each other."""
        if self._tokens(old) == self._tokens(new):
            return
        kind, ours, theirs = _bare(new).type, _parts(old), _parts(new)
        if kind in FUNCTIONS:
            self._scopes[_bare(old).start_byte] = _bare(new).start_byte
        if new.type == "block" or new.type == "constructor_body":
            is_body = new.parent is not None and new.parent.type in FUNCTIONS
            if is_body and member.entry is None and new.parent:
                member = member._replace(entry=entry_of(new.parent))
        if _bare(old).type != kind or not (ours and theirs):
            yield self._hunk([old], [new], member)
        elif kind in ("parameters", "formal_parameters") and member.entry is None:
            yield from self._parameters(old, new, member)
        elif self._is_list(old, new):
            yield from self._list(old, new, member)
        elif self._is_alike(new, ours, theirs):
            for pair in zip(ours, theirs, strict=True):
                yield from self.between(*pair, member)
        else:
            yield self._hunk([old], [new], member)

    def _is_list(self, old: Node, new: Node) -> bool:
        kind = _bare(new).type
        if self._is_python and kind in ("block", "module"):
            sides = (old, self._old), (new, self._new)
            return all(self._indent(it, text) is not None for n, text in sides for it in _parts(n))
        return kind in (*_LISTS, *FUNCTIONS, *CLASSES, "field_declaration") or (
            self._is_python and kind == "if_statement"
        )

    def _is_alike(self, node: Node, ours: Sequence[Node], theirs: Sequence[Node]) -> bool:
        """Whether the parts that differ can be put back each by itself."""
        if len(ours) != len(theirs) or node.type in IMPORTS:
            return False
        tokens = [list(map(self._tokens, parts)) for parts in (ours, theirs)]
        differing = [(a, b) for a, b in zip(*tokens, strict=True) if a != b]
        if len(differing) == 1:
            return True
        is_logical = field_text(node, "operator") in ("&&", "||")
        has_moved = any(a == b for a, _ in differing for _, b in differing)
        keeps_tokens = all(
            a.type == b.type for a, b in zip(ours, theirs, strict=True) if not a.is_named
        )
        return bool(is_logical or _SEPARABLE.search(node.type)) and keeps_tokens and not has_moved

    def _parameters(self, old: Node, new: Node, member: Member) -> Iterator[Hunk]:
        ours, theirs = children(old), children(new)
        kept, added = theirs[: len(ours)], theirs[len(ours) :]
        is_optional = all(
            "default" in it.type or "splat" in it.type or not it.children for it in added
        )
        is_optional &= all(it.type != "identifier" for it in added)
        if [*map(_parameter_name, ours)] != [*map(_parameter_name, kept)] or not is_optional:
            yield self._hunk([old], [new], member, "signature")
            return
        for pair in zip(ours, kept, strict=True):
            yield from self.between(*pair, member)
        if added:
            start = kept[-1].end_byte if kept else added[0].start_byte
            span = span_of_node(added[0])._replace(start=start, end=new.end_byte - 1)
            yield self._hunk([], added, member, "extension", span=span)

    def _likeness(self, old: Node, new: Node) -> float:
        if _bare(old).type != _bare(new).type or old.type in IMPORTS:
            return 0
        if _bare(new).type in (*FUNCTIONS, *CLASSES) and _own_name(old) != _own_name(new):
            return 0
        matcher = SequenceMatcher(None, self._tokens(old), self._tokens(new), autojunk=False)
        # There is only one body, or list of parameters, that the other can stand for.
        is_single = old.type in (*_LISTS, "parameters", "formal_parameters")
        return matcher.quick_ratio() + (is_single or "" != _own_name(old) == _own_name(new))

    def _in_order(self, ours: Sequence[Node], theirs: Sequence[Node]) -> list[tuple[Node, Node]]:
        """The pairs of a list whose order matters."""
        old, new = (list(map(self._tokens, parts)) for parts in (ours, theirs))
        pairs: list[tuple[Node, Node]] = []
        for tag, a, b, c, d in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
            if tag == "equal" or (b - a == d - c == 1 and self._likeness(ours[a], theirs[c])):
                pairs += zip(ours[a:b], theirs[c:d], strict=True)
            else:
                pairs += self._most_alike(ours[a:b], theirs[c:d])
        return pairs

    def _most_alike(self, ours: Sequence[Node], theirs: Sequence[Node]) -> list[tuple[Node, Node]]:
        scores = (
            (self._likeness(old, new), -at, -to)
            for at, old in enumerate(ours)
            for to, new in enumerate(theirs)
        )
        score, at, to = max(scores, default=(0, 0, 0))
        if score < _ALIKE:
            return []
        at, to = -at, -to
        earlier = self._most_alike(ours[:at], theirs[:to])
        return [
            *earlier,
            (ours[at], theirs[to]),
            *self._most_alike(ours[at + 1 :], theirs[to + 1 :]),
        ]

    def _by_name(self, ours: Sequence[Node], theirs: Sequence[Node]) -> list[tuple[Node, Node]]:
        """The pairs among the members of a class or file, which may have moved."""
        pairs: list[tuple[Node, Node]] = []
        for name in dict.fromkeys(filter(None, map(_own_name, theirs))):
            old, new = ([it for it in own if _own_name(it) == name] for own in (ours, theirs))
            while old and new:
                pair = max(((a, b) for a in old for b in new), key=lambda it: self._likeness(*it))
                pairs.append(pair)
                old.remove(pair[0])
                new.remove(pair[1])
        unnamed = ([it for it in own if not _own_name(it)] for own in (ours, theirs))
        return pairs + self._in_order(*unnamed)

    def _list(self, old: Node, new: Node, member: Member) -> Iterator[Hunk]:
        ours, theirs = ([it for it in _parts(node) if self._tokens(it)] for node in (old, new))
        holds_members = member.entry is None and (
            new.type in (*_MEMBER_LISTS, "enum_body")
            or (new.parent is not None and new.parent.type in CLASSES and new.type == "block")
        )
        pairs = (self._by_name if holds_members else self._in_order)(ours, theirs)
        partners, paired = dict(pairs), {it for _, it in pairs}

        def member_of(node: Node, is_gone: bool = False) -> Member:
            if not holds_members or node.type == "enum_body_declarations":
                return member
            name = ".".join(filter(None, [member.name, _own_name(node)]))
            return Member(name, None if is_gone else span_of_node(node))

        for was, now in pairs:
            yield from self.between(was, now, member_of(now))
        # What only one version has, by the node of the new one that it comes after.
        gaps: dict[Node | None, tuple[list[Node], list[Node]]] = {}
        for side, own in enumerate((ours, theirs)):
            last = None
            for node in own:
                if node in (paired if side else partners):
                    last = node if side else partners[node]
                else:
                    gaps.setdefault(last, ([], []))[side].append(node)
        for last, (gone, come) in gaps.items():
            if gone and come and not holds_members:
                yield self._hunk(gone, come, member)
                continue
            # An import that is new harms no old code, and one that is gone must outrank it.
            imports = [it for it in come if self._is_python and it.type in IMPORTS]
            for node in gone:
                after = imports[-1] if imports and node.type in IMPORTS else last
                yield self._removal(node, after, new, member_of(node, True), holds_members)
            for node in come:
                if node not in imports:
                    text = "pass" if self._is_python and new.type in ("block", "module") else ""
                    yield self._hunk([], [node], member_of(node), _role(node, holds_members), text)

    def _removal(
        self, node: Node, after: Node | None, holder: Node, member: Member, is_member: bool
    ) -> Hunk:
        gap = "\n" + (self._indent(node, self._old) or "") if self._is_python else "\n"
        if self._is_python and self._indent(node, self._old) is None:
            gap = " "
        first = _parts(holder)[0]
        if after is None and _is_docstring(first):
            after = first
        line = after.end_point[0] + 1 if after else first.start_point[0] + 1
        at = after.end_byte if after else first.start_byte
        text = gap + text_of(node) if after else text_of(node) + gap
        span = Span(line, line, at, at)
        return self._hunk([node], [], member, _role(node, is_member), text, span)


def _role(node: Node, is_member: bool) -> Role:
    if node.type in IMPORTS:
        return "import"
    return "definition" if is_member and _own_name(node) else "code"


def hunks_of(file: Path, old: str, new: str, language: str) -> tuple[list[Hunk], Names]:
    """In the order of the text, and all the names of the new version."""
    differ = _Differ(file, old, new, language)
    found = sorted(differ.between(*differ.roots, Member()), key=lambda it: it.span[2:])
    return found, differ.readers[1].names(differ.roots[1:])
