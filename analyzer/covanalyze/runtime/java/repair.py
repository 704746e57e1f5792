"""Getting a copy of some Java source to compile without a library that it uses.

An import, annotation, member or class that does not compile is dropped. A method body that does not
compile throws instead, so it costs only the rows that come to it.
"""

import re
from collections.abc import Iterable, Iterator

from covanalyze.languages.java.syntax.tree import CLASSES, METHODS, Syntax, SyntaxTree

_ANNOTATIONS = ("annotation", "marker_annotation")
_FIELDS = ("field_declaration", "constant_declaration")
# Without one of these annotations of Lombok's, code is the same or does not compile.
_ONLY_ADDS = re.compile(r"[GS]etter|SneakyThrows|Generated|\w*Log(4j2?)?|X?Slf4j|Flogger")
_THROW = 'throw covanalyze.Runner.missing("%s");'


def _around(root: Syntax, offset: int) -> list[Syntax]:
    """The nodes that hold the offset, the outermost first."""
    found = [root]
    while inner := next((it for it in found[-1].children if it.start <= offset < it.end), None):
        found.append(inner)
    return found


def _member(nodes: list[Syntax], offset: int) -> tuple[Syntax, str] | None:
    """The part to give up, and what to put in its place."""
    for node in nodes:
        if node.kind in (*METHODS, *_FIELDS):
            body = node.get("body")
            if body and body.start <= offset:
                # A constructor that delegates must still do so.
                call = body.child("explicit_constructor_invocation")
                kept = call.shown if call and not call.start <= offset < call.end else ""
                return body, f"{{{kept} {_THROW % node['name'].text} }}"
            return node, ""
    # Without a supertype or an initializer it would be another class, so none of it may stay.
    return next(((node, "") for node in reversed(nodes) if node.kind in CLASSES), None)


class Repair:
    """For one file and the compiler's positions of its errors, which count UTF-16 units."""

    def __init__(self, text: str, positions: Iterable[int]) -> None:
        self._text = text
        self._source = SyntaxTree(text)
        units = text.encode("utf-16-le", "surrogatepass")
        self._errors = []
        for position in sorted({each for each in positions if each >= 0}):
            offset = position
            if not text.isascii():
                before = units[: 2 * position].decode("utf-16-le", "surrogatepass")
                offset = len(before.encode("utf-8", "surrogatepass"))
            self._errors.append((_around(self._source.root, offset), offset))

    def _labels(self) -> Iterator[Syntax]:
        lost = set()
        for nodes, _ in self._errors:
            for node in nodes:
                if node.kind in ("import_declaration", *_ANNOTATIONS):
                    yield node
                if node.kind == "import_declaration":
                    lost.add(node.text.rstrip("; ").rpartition(".")[2])
        # The compiler would tell of those in method bodies only in a later round.
        annotations = self._source.root.descendants(*_ANNOTATIONS) if lost else ()
        yield from (each for each in annotations if each["name"].text in lost)

    def _may_be_lomboks(self, name: str) -> bool:
        if "." in name:
            return name.startswith("lombok.")
        imported = re.search(rf"\bimport\s+([\w.]+)\.{re.escape(name)}\s*;", self._text)
        if imported:
            return imported[1].partition(".")[0] == "lombok"
        return bool(re.search(r"\bimport\s+lombok[\w.]*\*", self._text))

    @property
    def misleads_lombok(self) -> bool:
        """Whether Lombok would write other code, such as another `equals`, for what is left."""
        names = [each["name"].text for each in self._labels() if each.kind in _ANNOTATIONS]
        loses_a_field = any(
            node.kind in _FIELDS
            and "static" not in node.modifiers
            and not any(each.kind in _ANNOTATIONS for each in nodes)
            for nodes, _ in self._errors
            for node in nodes
        )
        return loses_a_field or any(
            self._may_be_lomboks(name) and not _ONLY_ADDS.fullmatch(name.rpartition(".")[2])
            for name in names
        )

    def without_labels(self) -> str:
        """Without the imports and annotations that fail. That costs no row."""
        return self._edited((node, "") for node in self._labels())

    def without_code(self) -> str:
        return self._edited(filter(None, (_member(*each) for each in self._errors)))

    def _edited(self, parts: Iterable[tuple[Syntax, str]]) -> str:
        """No line moves."""
        source, edits = self._source, {(node.start, -node.end): new for node, new in parts}
        pieces, done = [], 0
        for (start, minus_end), new in sorted(edits.items()):
            if start >= done:
                lines = source.text(start, -minus_end).count("\n") - new.count("\n")
                pieces += [source.text(done, start), new or " ", "\n" * lines]
                done = -minus_end
        return "".join([*pieces, source.text(done, len(source.data))])
