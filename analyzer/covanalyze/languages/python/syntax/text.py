"""A file's text, and the part of it that each node covers."""

import ast
import re
from itertools import accumulate
from typing import Any

from covanalyze.ir.nodes import Span


class SourceText:
    def __init__(self, text: str) -> None:
        self.text = text
        # Columns and spans count bytes of UTF-8.
        self.data = text.encode(errors="replace")
        self._starts = [0, *accumulate(len(line) + 1 for line in self.data.split(b"\n"))]

    def span(self, first: Any, last: Any = None) -> Span:
        last = last or first
        start = self._starts[first.lineno - 1] + first.col_offset
        end = self._starts[last.end_lineno - 1] + last.end_col_offset
        return Span(first.lineno, last.end_lineno, start, end)

    def source(self, first: Any, last: Any = None) -> str:
        """The text from one node to another, on one line."""
        span = self.span(first, last)
        text = self.data[span.start : span.end].decode(errors="replace")
        if "#" in text and "\n" in text and last is None and isinstance(first, ast.expr):
            return ast.unparse(first)
        return re.sub(r"\s*\\?\n\s*", " ", text)

    def first_line(self, node: Any) -> str:
        span = self.span(node)
        return self.data[span.start : span.end].partition(b"\n")[0].decode(errors="replace").strip()
