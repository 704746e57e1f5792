"""The fenced blocks and the tables of a Markdown document."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.token import Token

from covanalyze.tables import Row, Table

MARKDOWN_SUFFIXES = (".md", ".markdown", ".mdx")


def read_markdown(text: str) -> tuple[list[str], list[Table]]:
    """A block's text comes after as many empty lines as keep the document's line numbers."""
    blocks: list[str] = []
    tables: list[Table] = []
    reader = MarkdownIt("commonmark").enable("table").disable("emphasis")
    in_row = False
    for token in reader.parse(text):
        line = token.map[0] + 1 if token.map else 0
        if token.type == "fence":
            blocks.append("\n" * line + token.content)
        elif token.type == "table_open":
            tables.append(Table("", []))
        elif token.type in ("tr_open", "tr_close"):
            in_row = token.type == "tr_open"
            tables[-1].rows.extend([Row(line, [])] if in_row else [])
        elif token.type == "inline" and in_row:
            cell = "".join(_text(token.children or []))
            # Emphasis is off because `a*b*c` is arithmetic; a bold name is still the name.
            tables[-1].rows[-1].cells.append(re.sub(r"\*\*(\S.*?)\*\*", r"\1", cell))
    return blocks, [Table("", [row for row in table.rows if row.filled]) for table in tables]


def _text(inlines: list[Token]) -> Iterator[str]:
    for inline in inlines:
        breaks = inline.type == "html_inline" and re.fullmatch(r"<br\s*/?>", inline.content, re.I)
        yield "\n" if breaks else inline.content
