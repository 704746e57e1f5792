"""Marking where a statement begins, so that it can be a goal."""

from covanalyze.ir import nodes as ir
from covanalyze.languages.java.syntax.tree import Syntax


def mark(node: Syntax, body: Syntax | None = None) -> ir.Mark:
    """With a `body`, the statement is shown by what stands before that."""
    text = node.shown_until(body.start) if body else node.text.partition("\n")[0].strip()
    return ir.Mark(ir.Statement(node.span, text))
