"""Getting a copy of some Java source to compile without a library that it uses.

An import, annotation or member that does not compile is dropped. A method body that does not
compile throws a `LinkageError` instead, so it costs only the rows that come to it.
"""

from collections.abc import Iterable

from covanalyze.languages.java.syntax.tree import METHODS, Syntax, SyntaxTree

_DROPPED = ("import_declaration", "annotation", "marker_annotation")
_THROW = '{ throw new java.lang.LinkageError("%s does not compile without its libraries"); }'


def _part_at(root: Syntax, offset: int) -> tuple[Syntax, str] | None:
    """The part to give up, and what to put in its place."""
    node: Syntax | None = root
    while node is not None:
        if node.kind in _DROPPED:
            return node, ""
        if node.kind in (*METHODS, "field_declaration"):
            modifiers, body = node.child("modifiers"), node.get("body")
            if body and body.start <= offset:
                # A constructor that delegates must still do so.
                call = body.child("explicit_constructor_invocation")
                kept = call.shown if call and not call.start <= offset < call.end else ""
                return body, "{" + kept + (_THROW % node["name"].text)[1:]
            if not (modifiers and modifiers.start <= offset < modifiers.end):
                return node, ""
        node = next((each for each in node.children if each.start <= offset < each.end), None)
    return None


def repaired(text: str, positions: Iterable[int]) -> str:
    """`positions` are the compiler's, in UTF-16 units. No line moves."""
    source, units = SyntaxTree(text), text.encode("utf-16-le", "surrogatepass")
    edits = {}
    for position in positions:
        before = units[: 2 * max(position, 0)].decode("utf-16-le", "surrogatepass")
        if found := _part_at(source.root, len(before.encode("utf-8", "surrogatepass"))):
            edits[found[0].start, -found[0].end] = found[1]
    pieces, done = [], 0
    for (start, minus_end), new in sorted(edits.items()):
        if start >= done:
            lines = source.text(start, -minus_end).count("\n")
            pieces += [source.text(done, start), new, "\n" * lines]
            done = -minus_end
    return "".join([*pieces, source.text(done, len(source.data))])
