"""A state matrix: states by events, either way round, with the outcome in each cell."""

import re
from collections.abc import Sequence
from dataclasses import replace

from covanalyze.states.charts.chart import Chart, ChartNode, Role
from covanalyze.states.charts.labels import TransitionLabel, marked_kind
from covanalyze.states.charts.limits import check_cells, check_transitions
from covanalyze.states.machines.machine import Kind
from covanalyze.states.machines.naming import tidy
from covanalyze.states.readers.tables import table_names
from covanalyze.states.readers.tables.headings import meaning
from covanalyze.states.readers.tables.matrix_cells import Outcomes
from covanalyze.states.readers.tables.matrix_layout import Layout, is_aside, says_what_happens
from covanalyze.states.readers.tables.table_names import States, bare, is_id, spellings, whole_text
from covanalyze.tables import Cell, Row, conventions
from covanalyze.tables.header import Header
from covanalyze.tables.reading import Reading

_GUARD = re.compile(r"[\[［].*[\]］]|.*\w ?[<>=!≦≧≤≥≠＜＞＝]+ ?[-\w]+|else|その他|それ以外")


def read_matrix(reading: Reading, layout: Layout) -> Chart:
    if layout.is_ambiguous:
        raise reading.refusal(
            "the states may run down the side or along the top: write `State \\ Event` in the "
            "corner for the first, or `Event \\ State` for the second",
            reading.table.rows[layout.header].line,
        )
    return _Matrix(reading, layout).chart()


class _Matrix:
    """Rows and columns are those of the layout's grid, so a row is a state."""

    def __init__(self, reading: Reading, layout: Layout) -> None:
        self.reading = reading
        self.layout = layout
        grid, header = layout.grid, layout.header
        self.below = list(zip(*grid[header + 1 :], strict=True))
        self.upper = header - 1 if header and self._heads_groups(header - 1) else None
        self.partner = self._partner()
        self.events = [column for column in range(len(grid[0])) if self._is_event(column)]
        events = [self.below[column] for column in self.events]
        check_transitions(sum(len(texts) - texts.count("") for texts in events))
        check_cells(
            len(set(self.below[layout.key]) - {""}), sum(map(bool, map(self._heading, self.events)))
        )
        self.rows: dict[int, Row] = {}  # the table's own rows that are read, by their place

    # Which rows and columns are read

    def _heading(self, column: int) -> str:
        grid = self.layout.grid
        upper = "" if self.upper is None else grid[self.upper][column]
        return grid[self.layout.header][column].strip() or upper.strip()

    def _heads_groups(self, at: int) -> bool:
        """Whether this row, just above the events, is the upper one of their header."""
        grid, key = self.layout.grid, self.layout.key
        texts = [text for text in grid[at][key + 1 :] if text.strip() and text != grid[at][key]]
        is_fact = conventions.labels_document(grid[at][key])
        is_apart = not self.layout.turned and self.reading.table.rows[at + 1].after_gap
        corner_goes_on = grid[at + 1][key].strip() in ("", grid[at][key].strip())
        return (
            bool(texts)
            and not (is_fact or any(map(conventions.is_document_fact, texts[:10])))
            and (not is_apart or (corner_goes_on and bool(meaning(grid[at][key]))))
        )

    def _partner(self) -> int | None:
        """The column beside the states that holds their IDs, or beside the IDs their names."""
        key, layout = self.layout.key, self.layout
        for ids, names in ((key, key + 1), (key - 1, key)):
            if ids < 0 or names >= len(self.below):
                continue
            pairs = [
                (short.strip(), name.strip())
                for short, name in zip(self.below[ids][:100], self.below[names][:100], strict=True)
                if short.strip() and name.strip() and short != name
            ]
            is_titled = self._heading(names) in ("", self._heading(ids)) or (
                meaning(self._heading(names)) in ("source", "name")
            )
            if not is_titled or 2 * sum(is_id(bare(short)) for short, _ in pairs) <= len(pairs):
                continue
            if ids != key:
                return ids
            if not any(layout.is_outcome(name) for _, name in pairs):
                return names
        return None

    def _is_event(self, column: int) -> bool:
        key, heading = self.layout.key, self._heading(column)
        if column in (key, self.partner) or conventions.heads_remarks(heading):
            return False
        if column > key and heading and not is_aside(heading):
            return not conventions.is_footnote(heading) or self._has_outcomes(column)
        if conventions.heads_numbering(heading) and column < key:
            return False
        if column > key and not heading:  # refused later, unless it is a margin with notes in it
            return not all(map(conventions.is_footnote, filter(str.strip, self.below[column])))
        return bool(heading) and meaning(heading) != "source" and self._has_outcomes(column)

    def _has_outcomes(self, column: int) -> bool:
        """Whether a column such as `comment` or `Count` is an event after all."""
        texts = {text.strip() for text in self.below[column]} - {""}
        told = [text for text in texts if says_what_happens(self.layout, text)]
        numbers = all(conventions.as_number(text) is not None for text in texts)
        return (
            bool(told) and 2 * len(told) >= len(texts) and not (numbers and len(told) < len(texts))
        )

    def _is_state(self, at: int) -> bool:
        """Not a row of remarks or totals, which a turned table has for a column."""
        row = self.layout.grid[at]
        name, texts = row[self.layout.key].strip(), [row[column].strip() for column in self.events]
        if not name:
            return not all(map(conventions.is_footnote, filter(None, texts)))
        if conventions.perhaps_heads_remarks(name) or conventions.names_total(name):
            return self._is_named(name) or any(says_what_happens(self.layout, t) for t in texts)
        return True

    def _is_named(self, name: str) -> bool:
        return not self.layout.named.isdisjoint(spellings([name]))

    def _is_data(self, row: Row) -> bool:
        """For a row of the table as it stands, which starts with a state or with an event."""
        layout = self.layout
        first = layout.header if layout.turned else layout.key
        label = row.text(first)
        if not layout.turned and marked_kind(label):
            return False  # cells that say `ignore` do not make its entry in a legend a state
        if not layout.turned and self._is_named(label):
            return True
        is_legend = conventions.heads_footnotes(label) or _is_legend(row)
        texts = (row.text(at) for at in row.used if at > first)
        return not is_legend and any(says_what_happens(layout, text) for text in texts)

    def _read_rows(self) -> list[int]:
        """Leaves out titles, totals and footnotes, and returns the grid's rows of states."""
        reading, layout = self.reading, self.layout
        rows = reading.table.rows
        if layout.turned:
            start = min(layout.key, layout.key if self.partner is None else self.partner)
            stop = max(layout.key, self.partner or 0) + 1
        else:
            start, stop = layout.header if self.upper is None else self.upper, layout.header + 1
        header = Header(rows[stop - 1], start, stop)
        # A row that starts with Total and says nothing that happens is a total, whatever it counts.
        body = reading.body(header, self._is_data, is_total=lambda _: not layout.turned)
        legend = [row for row in body if _is_legend(row) and not self._is_data(row)]
        reading.leave_out_rows("footnote", legend)
        places = {row.line: at for at, row in enumerate(rows)}
        kept = {places[row.line] for row in body} - {places[row.line] for row in legend}
        states = [at for at in range(layout.header + 1, len(layout.grid)) if self._is_state(at)]
        if layout.turned:
            self.events = [at for at in self.events if at in kept]
            read, columns = self.events, [*self._header_rows(), *states]
        else:
            states = [at for at in states if at in kept]
            read, columns = states, [*self._name_columns(), *self.events]
        reading.leave_out_rows("aside", [rows[at] for at in sorted(kept - set(read))])
        reading.leave_out_columns(header.row, [rows[at] for at in read], columns)
        names = set(columns) - set(self._header_rows() if layout.turned else ())
        values = reading.values([rows[at] for at in read], columns, self._is_own_name, names)
        self.rows = dict(enumerate(rows[:stop])) | dict(zip(read, values, strict=True))
        reading.check([row.cell(column) for row in rows[start:stop] for column in columns])
        return states

    def _is_own_name(self, text: str) -> bool:
        """Whether a state is really called `↑`, as its neighbour is called `↓`."""
        return text == "↑" and "↓" in self.layout.states

    def _header_rows(self) -> list[int]:
        return [at for at in (self.upper, self.layout.header) if at is not None]

    def _name_columns(self) -> list[int]:
        return sorted(at for at in (self.layout.key, self.partner) if at is not None)

    def _cell(self, row: int, column: int) -> Cell:
        return self.rows[column].cell(row) if self.layout.turned else self.rows[row].cell(column)

    # What they say

    def chart(self) -> Chart:
        rows, chart = self._read_rows(), Chart()
        triggers = self._triggers()
        chart.events = list(dict.fromkeys(each.event for each in triggers if each.event))
        names, ids = self._names(rows)
        states = States(chart, names, spaced_ids=True)
        key = self._name_columns()[-1]
        sources = [states.add(n, self._cell(row, key)) for n, row in zip(names, rows, strict=True)]
        outcomes = Outcomes(chart, ids)
        seen: set[tuple[ChartNode, TransitionLabel, tuple[int, int]]] = set()
        for source, row in zip(sources, rows, strict=True):
            for trigger, column in zip(triggers, self.events, strict=True):
                if not self.layout.grid[row][column].strip():
                    continue
                cell = self._cell(row, column)
                if not trigger.event:
                    message = f"the cell {cell.value!r} in {cell.address} belongs to no event"
                    raise self.reading.refusal(message, cell.line)
                if (source, trigger, cell.origin) not in seen:  # once for a whole merged range
                    seen.add((source, trigger, cell.origin))
                    event = TransitionLabel() if source.role is Role.START else trigger
                    chart.arrows += outcomes.arrows(source, event, cell)
        self.reading.tell("states_on_top" if self.layout.turned else "states_down_the_side")
        return states.started()

    def _names(self, rows: Sequence[int]) -> tuple[list[str], dict[str, str]]:
        """The state of each row, and the states by the IDs in a column of their own."""
        *id_column, key = self._name_columns()
        names: list[str] = []
        ids: dict[str, str] = {}
        first_rows: dict[str, int] = {}
        for row in rows:
            cell = self._cell(row, key)
            if not cell.value and not names:
                raise self.reading.refusal("these cells belong to no state", cell.line)
            written = self.reading.without_reference(cell.value)
            names.append(bare(written) or tidy(written) or names[-1])
            for column in id_column:
                ids.setdefault(bare(self._cell(row, column).text) or names[-1], names[-1])
            if cell.value and (first := first_rows.setdefault(names[-1], row)) != row:
                self._check_same_state(names[-1], first, row)
        return names, ids

    def _check_same_state(self, name: str, first: int, again: int) -> None:
        """A name may stand twice, but not in two groups that the column before it names."""
        grid, column = self.layout.grid, self._name_columns()[0] - 1
        if column < 0 or column in self.events or is_aside(self._heading(column)):
            return
        groups = {grid[row][column].strip() for row in range(first + 1, again + 1)}
        own = next(filter(None, (grid[row][column].strip() for row in range(first, -1, -1))), "")
        if any(group not in ("", own) and not group.isdigit() for group in groups):
            cell = self._cell(again, self._name_columns()[-1])
            message = f"the state {name!r} in {cell.address} stands in two groups"
            raise self.reading.refusal(f"{message}: give each its own name", cell.line)

    def _triggers(self) -> list[TransitionLabel]:
        """Each column's event, taken whole. Under an event, a second row may hold its guards."""
        cells = [self._cell(self.layout.header, column) for column in self.events]
        lower = [self.reading.without_reference(whole_text(cell)) for cell in cells]
        triggers, group = [], ""
        origins: dict[TransitionLabel, tuple[int, int]] = {}
        for cell, text, column in zip(cells, lower, self.events, strict=True):
            above = "" if self.upper is None else whole_text(self._cell(self.upper, column))
            group = above or group
            is_named = group not in ("", text) and meaning(group) != "event"
            if not text or (is_named and conventions.is_dash(text)):
                trigger = TransitionLabel(above)
            elif is_named and _GUARD.fullmatch(text):
                trigger = TransitionLabel(group, table_names.unbracketed(text))
            elif is_named and lower.count(text) > 1:
                trigger = TransitionLabel(f"{group} {text}")
            else:
                trigger = TransitionLabel(text)
            if trigger.event and origins.setdefault(trigger, cell.origin) != cell.origin:
                raise self.reading.refusal(f"the event {text!r} is listed twice", cell.line)
            triggers.append(trigger)
        pairs = zip(cells, triggers, strict=True)
        doubtful = [
            replace(c, text=t.event) for c, t in pairs if table_names.looks_like_label(t.event)
        ]
        self.reading.tell_cells("whole_headings", doubtful)
        return triggers


def _is_legend(row: Row) -> bool:
    """Such as `×, cannot happen` or `×: cannot happen`."""
    mark, colon, _ = conventions.key(row.filled[0]).replace("=", ":").partition(":")
    is_symbol = marked_kind(mark) in tuple(Kind) and not mark.strip().isalpha()
    return is_symbol and len(row.used) == (1 if colon else 2)
