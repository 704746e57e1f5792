"""The fenced blocks and the tables of a Markdown document."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import groupby

from markdown_it import MarkdownIt
from markdown_it.token import Token

from covanalyze.tables import Row, SizeCheck, Table

MARKDOWN_SUFFIXES = (".md", ".markdown", ".mdx")


def read_markdown(text: str, check_size: SizeCheck | None = None) -> tuple[list[str], list[Table]]:
    """A block's text comes after as many empty lines as keep the document's line numbers."""
    for is_table, lines in groupby(text.split("\n"), lambda line: "|" in line):
        if check_size and is_table:
            counts = [sum(map(bool, map(str.strip, line.split("|")))) for line in lines]
            check_size(counts[:1] + counts[2:])  # the second line only rules off the header
    blocks: list[str] = []
    tables: list[Table] = []
    # The text inside paragraphs is not needed, and that of a cell is parsed below.
    reader = MarkdownIt("commonmark").enable("table").disable("inline")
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
            tables[-1].rows[-1].cells.append(_cell_text(token.content))
    return blocks, [Table("", [row for row in table.rows if row.filled]) for table in tables]


@cache
def _inline_reader() -> MarkdownIt:
    return MarkdownIt("commonmark").disable("emphasis")  # `a*b*c` is arithmetic


def _cell_text(source: str) -> str:
    if re.search(r"[\\`<&\[]", source):
        source = "".join(_text(_inline_reader().parseInline(source)[0].children or []))
    return re.sub(r"\*\*(\S.*?)\*\*", r"\1", source)  # a bold name is still the name


def _text(inlines: list[Token]) -> Iterator[str]:
    for inline in inlines:
        breaks = inline.type == "html_inline" and re.fullmatch(r"<br\s*/?>", inline.content, re.I)
        yield "\n" if breaks else inline.content
