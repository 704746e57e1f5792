"""A table as it stands in its file: rows of text, and what a workbook knows about a cell."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

# Given the number of filled cells in each row that has any, it refuses a table that is too large.
# Readers ask it first, since counting is far quicker than reading.
SizeCheck = Callable[[Sequence[int]], None]


@dataclass(frozen=True, slots=True)
class Cell:
    """`text` is what a spreadsheet shows, with its spaces. Columns count from 0."""

    text: str
    line: int
    column: int
    # In a merged range, for all but its first cell: the line and column of that one.
    merged_with: tuple[int, int] | None = None
    # The number or date itself, where its format shows it otherwise: `0.08` for `8%`.
    stored: str | None = None
    rounded: bool = False  # the format hides some of its digits
    formula: bool = False
    # Why the cell has no usable value. It matters only if the cell is read.
    fault: str | None = None
    hidden: bool = False
    struck: bool = False

    @property
    def value(self) -> str:
        return self.text.strip()

    @property
    def address(self) -> str:
        return f"{column_letters(self.column)}{self.line}"

    @property
    def origin(self) -> tuple[int, int]:
        """The same for all the cells of a merged range."""
        return self.merged_with or (self.line, self.column)


@dataclass(frozen=True)
class Row:
    """A row with something in it. Rows may differ in length.

    A merged cell's text stands in each cell of its range.
    """

    line: int
    cells: list[str]
    after_gap: bool = False  # an empty row stands above it
    # By column, the cells about which more is known than their text.
    details: Mapping[int, Cell] = field(default_factory=dict)

    def text(self, column: int) -> str:
        return self.cells[column].strip() if column < len(self.cells) else ""

    def cell(self, column: int) -> Cell:
        text = self.cells[column] if column < len(self.cells) else ""
        return self.details.get(column) or Cell(text, self.line, column)

    def is_own(self, column: int) -> bool:
        """Whether the cell was written here, and is not the rest of a merged range."""
        return column not in self.details or not self.details[column].merged_with

    @cached_property
    def used(self) -> list[int]:
        """The columns that are not blank. A cell merged across several counts for the first."""
        filled = [column for column, text in enumerate(self.cells) if text and not text.isspace()]
        if not self.details:
            return filled
        return [column for column in filled if self.cell(column).origin[1] == column]

    @cached_property
    def filled(self) -> list[str]:
        """The text in the `used` columns, stripped."""
        return [self.cells[column].strip() for column in self.used]

    def with_cell(self, cell: Cell) -> "Row":
        cells = self.cells + [""] * (cell.column + 1 - len(self.cells))
        cells[cell.column] = cell.text
        return replace(self, cells=cells, details={**self.details, cell.column: cell})


@dataclass(frozen=True, slots=True)
class Table:
    """A sheet of a workbook, or a whole text file under the file's stem."""

    name: str
    rows: list[Row]
    # The workbook's other sheets that hold something, the hidden ones too.
    other_sheets: tuple[str, ...] = ()
    # The first line from which spaces around the separators were dropped.
    unpadded: int | None = None


def column_letters(column: int) -> str:
    """As a spreadsheet names it: A for 0, AA for 26."""
    rest, last = divmod(column, 26)
    return (column_letters(rest - 1) if rest else "") + chr(ord("A") + last)
