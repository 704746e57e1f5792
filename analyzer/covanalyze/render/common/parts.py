"""The building blocks that Markdown and HTML both show."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from covanalyze.render.common.phrases import Phrase

Align = Literal["left", "centre", "right"]


class Heading(NamedTuple):
    """A column's heading. `detail` stands under the title."""

    title: Phrase
    align: Align = "left"
    detail: Phrase = Phrase()


@dataclass(frozen=True)
class Grid:
    headings: Sequence[Heading]
    rows: Sequence[Sequence[Phrase]]

    @classmethod
    def of_columns(cls, columns: Sequence[tuple[Heading, Sequence[Phrase]]]) -> "Grid":
        """Columns with nothing in them are left out."""
        kept = [(heading, cells) for heading, cells in columns if any(cells)]
        rows = list(zip(*(cells for _, cells in kept), strict=True))
        return cls([heading for heading, _ in kept], rows)

    def first(self, count: int | None) -> "Grid":
        return replace(self, rows=self.rows[:count])


class Item(NamedTuple):
    """`function` is the index of the function that `place` links to."""

    text: Phrase
    place: Phrase = Phrase()
    function: int | None = None
    line: int = 0


class Listing(NamedTuple):
    """`kind` is the catalogue's key for the title, and its class in HTML."""

    kind: str
    title: Phrase
    items: Sequence[Item] = ()
    grid: Grid | None = None

    @property
    def leads(self) -> bool:
        """Whether it stands above a function's cases."""
        return self.kind in ("disagreements", "behaviour")
