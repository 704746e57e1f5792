"""Where a state matrix has its states and its events, and which way round it is.

The states are the column, or the row, whose entries the other cells name. This works on plain text,
and on each different text only once, so that a table past the limits is refused at once.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import chain, islice

from covanalyze.states.charts.labels import marked_kind
from covanalyze.states.charts.limits import MAX_CELLS, check_cells
from covanalyze.states.machines.machine import Kind
from covanalyze.states.machines.naming import folded
from covanalyze.states.readers.tables.headings import meaning
from covanalyze.states.readers.tables.table_names import POINTER, spellings
from covanalyze.tables import Table, conventions
from covanalyze.tables.header import MOST_TITLE_ROWS

_MOST_SIDE_COLUMNS = 4  # for numbers, IDs and groups, to the left of the states
_SAMPLE_CELLS = 3_000
_SAMPLE_COLUMNS = 200

Grid = Sequence[Sequence[str]]


@dataclass(frozen=True)
class Layout:
    """`grid` is the table's text with the states down the side, so `turned` if they were on top.

    `key` is its column of states, and `header` its row of events.
    """

    grid: Grid
    turned: bool
    key: int
    header: int
    states: set[str]
    # Read the other way round, the table makes just as much sense.
    is_ambiguous: bool = False

    def names_state(self, text: str) -> bool:
        return not self.states.isdisjoint(_targets(text))

    def is_outcome(self, text: str) -> bool:
        return self.names_state(text) or _is_mark(text) or text.lstrip()[:1] in tuple("[［/／")

    @cached_property
    def named(self) -> set[str]:
        """The states to which some cell leads."""
        rows = self.grid[self.header + 1 :]
        texts = set(chain.from_iterable((*row[: self.key], *row[self.key + 1 :]) for row in rows))
        return self.states & set(chain.from_iterable(map(_targets, texts)))

    @property
    def is_mostly_outcomes(self) -> bool:
        header, rows = self.grid[self.header], self.grid[self.header + 1 :]
        columns = [at for at, text in enumerate(header) if at != self.key and not is_aside(text)]
        columns = [at for at in columns if at > self.key] or columns
        texts = _sample([row[at] for at in columns] for row in rows)
        outcomes = sum(count for text, count in texts.items() if self.is_outcome(text))
        return 2 * outcomes > texts.total()


def is_aside(heading: str) -> bool:
    """Whether it is a heading of row numbers, remarks or totals, if it is no event."""
    return (
        meaning(heading) in ("case", "note")
        or conventions.perhaps_heads_remarks(heading)
        or conventions.names_total(heading)
    )


def corner_words(text: str) -> list[str | None]:
    """The meanings of the parts of a corner cell such as `State \\ Event`."""
    return [meaning(part) for part in re.split(r"[/／\\＼\n↓→・]", text) if part.strip()]


def find_layout(table: Table) -> Layout | None:
    width = max((len(row.cells) for row in table.rows), default=0)
    if width * len(table.rows) > MAX_CELLS:  # a spreadsheet may pad each row with empty cells
        width = max(len("\0".join(row.cells).rstrip("\0").split("\0")) for row in table.rows)
    if width * len(table.rows) > 4 * MAX_CELLS:
        check_cells(len(table.rows), width)
    grid = [row.cells[:width] + [""] * (width - len(row.cells)) for row in table.rows]
    turned = _turn(grid)
    # The same cells judge every reading, so that their scores can be compared.
    sample = _top_left(grid)
    keys = [*_keys(grid, turned, sample, False), *_keys(turned, grid, _turn(sample), True)]
    found: list[tuple[tuple[int, ...], Layout]] = []
    for key in sorted(keys, key=lambda key: key.most_named, reverse=True):
        if key.most_named >= max((score[0] for score, _ in found), default=1):
            found += filter(None, [key.scored()])
    if not found:
        return None
    found.sort(key=lambda each: (each[0], not each[1].turned), reverse=True)
    (score, best), *others = found
    rival = next((layout for own, layout in others if own == score), None)
    if rival is None or rival.turned == best.turned:
        return best
    corner = corner_words(best.grid[best.header][best.key])[:1]
    if corner in (["source"], ["event"]):  # which names what runs down the side
        return rival if corner == ["event"] else best
    more = _state_count(rival) - _state_count(best)
    return rival if more > 0 else replace(best, is_ambiguous=more == 0)


def _state_count(layout: Layout) -> int:
    return len({row[layout.key].strip() for row in layout.grid[layout.header + 1 :]} - {""})


def _turn(grid: Grid) -> Grid:
    return list(zip(*grid, strict=True))


@dataclass(frozen=True)
class _Key:
    """A column that could hold the states. `layout` has no header yet."""

    layout: Layout
    entries: Sequence[str]
    sample: Grid
    is_labelled: bool  # by a word such as `State`
    offset: int  # how many columns that hold something stand to its left
    most_named: int  # no reading by this column has more cells that name a state

    def scored(self) -> tuple[tuple[int, ...], Layout] | None:
        layout, entries = self.layout, self.entries
        anywhere = self.is_labelled and not layout.turned  # then events may stand to its left
        header = _header(layout, anywhere)
        if header is None:
            return None
        below = set(map(str.strip, entries[header + 1 :])) - {""}
        titles = spellings(set(entries[: header + 1]) - below) - spellings(
            entries[header + 1 : header + _SAMPLE_COLUMNS]
        )
        layout = replace(layout, header=header, states=layout.states - titles)
        headings = _turn(layout.grid[max(header - 1, 0) : header + 1])
        events = [
            at
            for at in range(0 if anywhere else layout.key + 1, len(self.sample[0]))
            if at != layout.key and _is_headed(headings[at])
        ]
        texts = Counter(row[at] for row in self.sample[header + 1 :] for at in events)
        named = sum(count for text, count in texts.items() if layout.names_state(text))
        # Events `a` and `b` beside states `A` and `B` differ only in how they are spelt.
        exact = sum(
            count
            for text, count in texts.items()
            if not below.isdisjoint(
                map(str.strip, [text, text.partition(" / ")[0], text.partition("/")[0]])
            )
        )
        has_corner = not entries[header].strip() or _is_corner(entries[header])
        score = named, has_corner, self.is_labelled, exact, -self.offset
        return (score, layout) if named else None


def _keys(grid: Grid, columns: Grid, sample: Grid, turned: bool) -> Iterator[_Key]:
    used = (at for at, column in enumerate(columns) if any(column))
    first = list(islice(used, MOST_TITLE_ROWS if turned else _MOST_SIDE_COLUMNS))
    top = sample[: _MOST_SIDE_COLUMNS if turned else MOST_TITLE_ROWS]
    labels = {text for text in set(chain.from_iterable(top)) if "source" in corner_words(text)}
    labelled = {at for row in top for at, text in enumerate(row) if text in labels}
    texts = Counter(chain.from_iterable(sample))
    marks = set(filter(_is_mark, texts)) | _remarks(sample, texts)
    naming: Counter[str] = Counter()
    for text, count in texts.items():
        naming.update(dict.fromkeys(_targets(text), count))
    for key in sorted({*first, *labelled}):
        # Only under a label is `Invalid` or `X` taken for a state while the layout is in doubt.
        states = spellings(set(columns[key]) - (set() if key in labelled else marks))
        most_named = sum(naming[name] for name in states.intersection(naming))
        offset = first.index(key) if key in first else key
        layout = Layout(grid, turned, key, 0, states)
        yield _Key(layout, columns[key], sample, key in labelled, offset, most_named)


def _remarks(sample: Grid, texts: Counter[str]) -> set[str]:
    """What stands only in a row or column of remarks. A repeated remark names no state."""
    headings = set(filter(conventions.perhaps_heads_remarks, texts))
    lines = (line for line in chain(sample, _turn(sample)) if not headings.isdisjoint(line))
    return {
        text
        for line in lines
        for text, count in Counter(line).items()
        if count == texts[text] > 1 and text not in headings
    }


def _is_headed(headings: Sequence[str]) -> bool:
    return any(text.strip() and meaning(text) != "source" for text in headings)


def _top_left(grid: Grid) -> Grid:
    """All of an ordinary table, and a corner of a very large one."""
    rows: list[Sequence[str]] = []
    count = 0
    for row in grid:
        rows.append(row[:_SAMPLE_COLUMNS])
        count += len(rows[-1]) - rows[-1].count("")
        if count >= _SAMPLE_CELLS and len(rows) > MOST_TITLE_ROWS:
            break
    return rows


def _sample(rows: Iterator[Sequence[str]]) -> Counter[str]:
    texts = filter(None, map(str.strip, chain.from_iterable(rows)))
    return Counter(text for text in islice(texts, _SAMPLE_CELLS) if not conventions.is_ditto(text))


def _header(layout: Layout, has_both_sides: bool) -> int | None:
    """The last row of headings above the first state."""
    key = layout.key
    above: list[int] = []
    for at, row in enumerate(layout.grid[: 2 * MOST_TITLE_ROWS]):
        others = chain(row[: key * has_both_sides], row[key + 1 :])
        texts = [text for text in islice(filter(str.strip, others), 100) if text != row[key]]
        is_state = row[key].strip() and not _is_corner(row[key])
        cells = [text for text in row[key + 1 : key + 100] if text.strip()] or texts
        if above and is_state and any(map(layout.is_outcome, cells + texts)):
            is_own = 2 * sum(map(layout.is_outcome, cells)) >= len(cells)
            if is_own or _has_corner(layout, above[-1]):
                break
        if not all(map(conventions.is_document_fact, texts)) and not conventions.is_document_fact(
            row[key]
        ):
            above.append(at)
    else:
        return None
    # A state whose cells are all mistyped looks like a header, but has no corner cell.
    return next((at for at in reversed(above) if _has_corner(layout, at, above[-1])), above[-1])


def _is_corner(text: str) -> bool:
    return bool({"source", "event"} & set(corner_words(text))) or "\\" in folded(text)


def _has_corner(layout: Layout, at: int, lower: int | None = None) -> bool:
    """Whether the row has a label or nothing above the states, and headings where `lower` has."""
    row, key = layout.grid[at][: layout.key + _SAMPLE_COLUMNS], layout.key
    below = layout.grid[at if lower is None else lower]
    pairs = zip(row[key + 1 :], below[key + 1 :], strict=False)
    is_full = all(text.strip() or not other.strip() for text, other in pairs)
    return is_full and (not row[key].strip() or _is_corner(row[key]))


@lru_cache(maxsize=1 << 16)
def _targets(text: str) -> frozenset[str]:
    """The `folded` names that a cell may give as the next state. A name may hold a slash."""
    found = {text}
    for line in re.split(r"[\n;；]", re.sub(r"[\[［][^*].*?[\]］]", "", text[:1_000])):
        line = POINTER.sub("", conventions.split_reference(line)[0])
        found |= {line, *(line[: slash.start()] for slash in re.finditer("[/／]", line))}
    return frozenset(map(folded, found))


def _is_mark(text: str) -> bool:
    return marked_kind(text.partition(" / ")[0]) is not None


def says_what_happens(layout: Layout, text: str) -> bool:
    """An outcome other than a dash, which may also fill a column of remarks."""
    return bool(text) and layout.is_outcome(text) and marked_kind(text) is not Kind.UNSPECIFIED
