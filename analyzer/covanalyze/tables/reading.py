"""The steps that every reader of a table takes, each with a notice of what it did."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace

from covanalyze.base.errors import InputError
from covanalyze.base.notices import Notice
from covanalyze.tables import conventions
from covanalyze.tables.cells import Cell, Row, Table, column_letters
from covanalyze.tables.header import Header
from covanalyze.tables.margins import parts

_MOST_LISTED = 12
_LONGEST_QUOTE = 60


def listed(texts: Iterable[str]) -> str:
    """The first few, in a way that needs no translation."""
    every = list(dict.fromkeys(texts))
    more = len(every) - _MOST_LISTED
    return ", ".join(every[:_MOST_LISTED]) + (f", … (+{more})" if more > 0 else "")


def excerpt(texts: Iterable[str]) -> str:
    text = " ".join(", ".join(texts).split())
    return text if len(text) <= _LONGEST_QUOTE else f"{text[: _LONGEST_QUOTE - 1]}…"


class Reading:
    """One table as it is being read. `notices` gathers what the report will say about that."""

    def __init__(self, table: Table, file: str | None = None) -> None:
        self.table = table
        self.file = file
        self._notices: list[Notice] = []
        self._footnote_marks: set[str] = set()

    @property
    def notices(self) -> list[Notice]:
        """Those about the whole table first, then down its rows."""
        return sorted(self._notices, key=lambda notice: notice.line or 0)

    def tell(self, kind: str, line: int | None = None, **details: str | int) -> None:
        sheet = self.table.name if self.table.other_sheets else None
        self._notices.append(Notice("tables", kind, details, line, self.file, sheet))

    def tell_warning(self, kind: str, line: int | None = None, **details: str | int) -> None:
        """For the report, what the reader has also given as a warning."""
        self.tell(kind, line, **details)
        self._notices[-1] = replace(self._notices[-1], is_warning=True)

    def tell_cells(self, kind: str, cells: Sequence[Cell], **details: str | int) -> None:
        """One notice for all the cells, if there are any."""
        if cells:
            places = listed(cell.address for cell in cells)
            texts = listed(excerpt([cell.text]) for cell in cells)
            self.tell(kind, cells[0].line, cells=places, texts=texts, count=len(cells), **details)

    def tell_sheet(self) -> None:
        """For a reader that takes only this sheet."""
        if self.table.other_sheets:
            self.tell("only_sheet", others=listed(self.table.other_sheets))

    def refusal(self, message: str, line: int | None) -> InputError:
        sheet = f" (in the sheet {self.table.name!r})" if self.table.other_sheets else ""
        return InputError(message + sheet, self.file, line)

    def leave_out_rows(self, kind: str, rows: Sequence[Row]) -> None:
        for row in rows[:_MOST_LISTED]:
            self.tell(kind, row.line, text=excerpt(row.filled))
        if more := rows[_MOST_LISTED:]:
            lines = listed(str(row.line) for row in more)
            self.tell("more_rows", more[0].line, count=len(more), lines=lines)
        marks = (conventions.footnote_mark(text) for row in rows for text in row.filled[:1])
        self._footnote_marks.update(filter(None, marks))

    def leave_out_columns(
        self, header: Row, rows: Sequence[Row], read: Collection[int], kind: str = "columns"
    ) -> None:
        """All that hold something, other than those that are `read`."""
        others = sorted({column for row in rows for column in row.used}.difference(read))
        if others:
            names = listed(_column_name(header, column) for column in others)
            self.tell(kind, header.line, columns=names, count=len(others))

    def body(
        self,
        header: Header,
        is_data: Callable[[Row], bool] = lambda _: False,
        is_total: Callable[[Row], bool] = lambda _: False,
    ) -> list[Row]:
        """The rows of data. `is_data` vouches for one that may look like a total or a footnote.

        `is_total` is asked about one that starts with a word such as Total but does not add up.
        """
        rows = self.table.rows
        self.leave_out_rows("title", rows[: header.start])
        headers = [*rows[header.start : header.stop], header.row]
        if header.stop - header.start > 1:
            self.tell("two_row_header", headers[0].line, last=headers[-2].line)
        kept: list[Row] = []
        others: dict[str, list[Row]] = {}
        for row, part in parts(headers, rows[header.stop :], is_data):
            if part == "like_total" and is_total(row):
                part = "total"
            if part in ("data", "like_total"):
                kept.append(row)
            if part != "data":
                others.setdefault(part, []).append(row)
        for kind, left_out in others.items():
            self.leave_out_rows(kind, left_out)
        return kept

    def values(
        self,
        rows: Sequence[Row],
        columns: Collection[int],
        is_value: Callable[[str], bool] = lambda _: False,
        names: Collection[int] = (),
    ) -> list[Row]:
        """The rows with ditto marks resolved and references to footnotes dropped, in `columns`.

        What `is_value` accepts is taken as it stands. In the columns of `names`, where no such
        value is likely, a mark such as `↑` is a ditto mark too.
        """
        resolved: list[Row] = []
        dittos: list[Cell] = []
        references: list[Cell] = []
        columns = set(columns)
        texts = {text for row in rows for text in row.cells}
        marked = {text for text in texts if self._is_marked(text) and not is_value(text.strip())}
        for row in rows:
            for column in () if marked.isdisjoint(row.cells) else sorted(columns):
                cell = row.cell(column)
                if cell.text not in marked:
                    continue
                value, mark = conventions.split_reference(cell.text)
                if mark in self._footnote_marks:
                    references.append(cell)
                    row = row.with_cell(replace(cell, text=value))
                elif column in names or not conventions.perhaps_repeats_above(cell.text):
                    dittos.append(cell)
                    row = row.with_cell(self._repeated(cell, row, resolved))
            resolved.append(row)
        self.tell_cells("ditto", dittos)
        self.tell_cells("references", references)
        self.check([c for row in rows for c in row.details.values() if c.column in columns])
        return resolved

    def check(self, cells: Sequence[Cell]) -> None:
        """Refuse a cell that has no value, and tell of those that the user may not expect read."""
        for cell in cells:
            if cell.fault:
                raise self.refusal(f"the cell {cell.address} {cell.fault}", cell.line)
        own = [cell for cell in cells if not cell.merged_with]
        self.tell_cells("hidden", [cell for cell in own if cell.hidden])
        self.tell_cells("struck", [cell for cell in own if cell.struck])

    def without_reference(self, text: str) -> str:
        """A heading without the mark of a footnote that the table has."""
        value, mark = conventions.split_reference(text)
        return value.strip() if mark in self._footnote_marks else text

    def _is_marked(self, text: str) -> bool:
        return (
            conventions.is_ditto(text)
            or conventions.perhaps_repeats_above(text)
            or (bool(self._footnote_marks) and self.without_reference(text) != text)
        )

    def _repeated(self, mark: Cell, row: Row, above: Sequence[Row]) -> Cell:
        if conventions.repeats_left(mark.text):
            source, side = row.cell(mark.column - 1) if mark.column else None, "to its left"
        else:
            source, side = above[-1].cell(mark.column) if above else None, "above it"
        if source is None or not source.value:
            message = (
                f"{mark.value!r} in {mark.address} repeats the cell {side}, which has no value"
            )
            raise self.refusal(message, mark.line)
        return replace(source, line=mark.line, column=mark.column, merged_with=source.origin)


def notices_of(readings: Sequence[Reading]) -> tuple[Notice, ...]:
    """For a reader that takes several tables of a file. What they share is said once."""
    notices: dict[object, Notice] = {}
    for notice in (notice for reading in readings for notice in reading.notices):
        shared = notice.kind == "columns" or notice.line is None
        notices.setdefault((notice.kind, *notice.details.items()) if shared else id(notice), notice)
    read = {reading.table.name for reading in readings}
    others = [name for each in readings[:1] for name in each.table.other_sheets if name not in read]
    details: dict[str, str | int] = {"others": listed(others), "count": len(others)}
    unread = [Notice("tables", "other_sheets", details, file=readings[0].file)] if others else []
    return (*unread, *notices.values())


def _column_name(header: Row, column: int) -> str:
    heading = excerpt([header.text(column)])
    return f"{column_letters(column)} ({heading})" if heading else column_letters(column)
