"""Two versions of a file: all that has changed in it, but for layout and comments."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from covanalyze.ir.nodes import Span
from covanalyze.project.changes.declarations import java, python
from covanalyze.project.changes.declarations.code import fingerprint
from covanalyze.project.changes.declarations.expressions import edits
from covanalyze.project.changes.declarations.headings import heading_edits, reordered
from covanalyze.project.changes.declarations.imports import import_edits
from covanalyze.project.changes.declarations.model import Declaration, Outline
from covanalyze.project.changes.declarations.ordering import exchanges
from covanalyze.project.changes.declarations.pairing import by_keys, in_order
from covanalyze.project.common.syntax import parse, span_of_node, text_of
from covanalyze.suite.results import CodeChange, Edit

# Of something that is added or removed whole.
_LONGEST_TEXT = 400


class Source(NamedTuple):
    text: str
    span: Span
    language: str


class Found(NamedTuple):
    """`span` is that of the code that is new or edited, if functions may lie in it.

    A declaration that the file as a whole gains or loses has its `source`, since it may have
    moved. It `is_implied` if the file is itself new or gone, which says enough.
    """

    change: CodeChange
    span: Span | None = None
    source: Source | None = None
    is_implied: bool = False


class Text(NamedTuple):
    path: Path
    text: str


def file_changes(old: Text | None, new: Text | None, label: str, language: str) -> list[Found]:
    """`label` is the file's name in the report."""
    found = []
    if old and new and language == "java" and old.path.stem != new.path.stem:
        names = old.path.stem, new.path.stem  # a class is renamed with its file
        found.append(Found(CodeChange("class", label, 1, names[1], (Edit("name", *names),))))
        old = old._replace(text=java.renamed(old.text, *names))
    roots = [parse(it.text if it else "", language) for it in (old, new)]
    if any(root.has_error for root in roots):
        return [Found(CodeChange("unreadable", label, 0, ""))]
    before, after = map(java.outline if language == "java" else python.outline, roots)
    comparer = _Comparer(label)
    if old and new:
        found += comparer.file(before, after, language)
        told = {it.change.name for it in found if any(e.part == "order" for e in it.change.edits)}
        for line, owner, edit in exchanges(roots[0], roots[1]) if language == "python" else ():
            if owner not in told:
                found.append(Found(CodeChange("statement", label, line, owner, (edit,))))
    elif any(it.declarations or it.imports.names for it in (before, after)):
        whole = Edit("whole", old and label, new and label)
        found.append(Found(CodeChange("file", label, int(bool(new)), "", (whole,))))
        inside = comparer.members(before.declarations, after.declarations, "")
        found += [it._replace(is_implied=it.change.kind != "class") for it in inside]
    return sorted(found, key=lambda it: (not it.change.line, it.change.line))


def _name(each: Declaration) -> Hashable:
    return each.kind, each.name


def _overload(each: Declaration) -> Hashable:
    """Tells apart Java's overloads, and the getter and setter of a Python property."""
    return _name(each), tuple(fingerprint(it.type) for it in each.parameters)


def _qualified(owner: str, name: str) -> str:
    return ".".join(filter(None, [owner, name]))


class _Comparer:
    def __init__(self, label: str) -> None:
        self.label = label

    def file(self, old: Outline, new: Outline, language: str) -> Iterator[Found]:
        if old.package != new.package:
            edit = Edit("name", old.package or None, new.package or None)
            yield Found(CodeChange("file", self.label, 1, "package", (edit,)))
        if found := list(import_edits(old, new, language)):
            line = min((line for line, _ in found if line), default=0)
            yield Found(CodeChange("import", self.label, line, "", tuple(it for _, it in found)))
        yield from self.members(old.declarations, new.declarations, "")

    def members(
        self, old: Sequence[Declaration], new: Sequence[Declaration], owner: str
    ) -> Iterator[Found]:
        ours, theirs = ([it for it in own if it.kind != "statement"] for own in (old, new))
        pairs = by_keys(ours, theirs, lambda it: (_name(it), it.fingerprint), _overload, _name)
        for was, now in pairs:
            if was and now:
                yield from self._edited(was, now, owner)
            else:
                yield from self._whole(was, now, owner)
        yield from self._statements(old, new, owner)

    def _statements(
        self, old: Sequence[Declaration], new: Sequence[Declaration], owner: str
    ) -> Iterator[Found]:
        ours, theirs = ([it for it in own if it.kind == "statement"] for own in (old, new))
        for gone, come in in_order(ours, theirs, lambda it: it.fingerprint):
            for was, now in zip_longest(gone, come):
                if was and now and was.node.type == now.node.type:
                    found = tuple(edits(was.node, now.node))
                    yield Found(CodeChange("statement", self.label, now.line, owner, found))
                else:
                    yield from self._whole(was, None, owner) if was else ()
                    yield from self._whole(None, now, owner) if now else ()
        # Statements run in order, and so do the assignments to one name.
        was, now = (_running_order(own) for own in (old, new))
        for edit in reordered(was, now):
            yield Found(CodeChange("statement", self.label, new[0].line, owner, (edit,)))

    def _whole(
        self, old: Declaration | None, new: Declaration | None, owner: str
    ) -> Iterator[Found]:
        each = new or old
        assert each is not None and each.kind != "parameter"
        text = each.text[:_LONGEST_TEXT] + "…" * (len(each.text) > _LONGEST_TEXT)
        edit = Edit("whole", text if old else None, text if new else None)
        line, name = new.line if new else 0, _qualified(owner, each.name)
        if each.kind == "call":
            yield Found(CodeChange("statement", self.label, line, owner, (edit,)))
            return
        span = span_of_node(each.node)
        is_movable = not owner and each.node.start_point[1] == 0
        source = Source(text_of(each.node), span, each.language) if is_movable else None
        yield Found(
            CodeChange(each.kind, self.label, line, name, (edit,)), span if new else None, source
        )
        if each.kind == "class" and owner and each.node.type == "class_definition":
            # An inner class such as `Meta` or `Config` configures the class around it.
            fields = [it for it in each.members if it.kind == "field"]
            yield from self.members(fields * bool(old), fields * bool(new), name)

    def _edited(self, old: Declaration, new: Declaration, owner: str) -> Iterator[Found]:
        assert new.kind != "parameter"
        name, found = _qualified(owner, new.name), heading_edits(old, new)
        if new.is_ordered:
            found += reordered(_positions(old), _positions(new))
        if found:
            span = span_of_node(new.value) if new.value else None  # which may hold a lambda
            yield Found(CodeChange(new.kind, self.label, new.line, name, tuple(found)), span)
        if new.kind != "function":
            yield from self.members(old.members, new.members, name)
            return
        if fingerprint(old.body, old.skipped) != fingerprint(new.body, new.skipped):
            change = CodeChange(
                "body", self.label, new.line, name, tuple(edits(old.body, new.body))
            )
            yield Found(change, span_of_node(new.node))
        # What a function gains, loses or does differently inside is a change to its body.
        for was, now in by_keys(old.members, new.members, _overload, _name):
            if was and now:
                yield from (it for it in self._edited(was, now, name) if it.change.is_declaration)


def _positions(holder: Declaration) -> list[str]:
    """The members of an enum, or else the fields that its constructor takes."""
    members = [it.name for it in holder.members if it.kind == "member"]
    return members or [it.name for it in holder.members if it.kind == "field" and it.type]


def _running_order(declarations: Sequence[Declaration]) -> list[str]:
    names = [it.name for it in declarations if it.kind == "variable"]
    counts = Counter(names)
    return [
        it.name if it.kind in ("call", "field") else it.text
        for it in sorted(declarations, key=lambda it: it.runs_in_turn and not java.is_static(it))
        if it.kind == "call" or it.runs_in_turn or (it.kind == "variable" and counts[it.name] > 1)
    ]
