"""Markdown as a terminal shows it."""

from rich.console import Console, ConsoleOptions, RenderResult
from rich.markdown import Markdown, TableElement
from rich.table import Table
from rich.theme import Theme


class _WholeTable(TableElement):
    """A value that is too wide wraps. Cut short, it would be another value."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for table in super().__rich_console__(console, options):
            for column in table.columns if isinstance(table, Table) else ():
                column.overflow = "fold"
            yield table


class _Report(Markdown):
    elements = Markdown.elements | {"table_open": _WholeTable}


def show_markdown(text: str) -> None:
    # Rich's own style for code has a black background, which is hard on a light terminal.
    Console(theme=Theme({"markdown.code": "cyan"})).print(_Report(text))
