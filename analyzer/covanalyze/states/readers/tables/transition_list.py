"""A state table with a row for each transition: From, Event, To, and perhaps Guard and Action."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from covanalyze.states.charts.chart import Arrow, Chart, ChartNode, Role
from covanalyze.states.charts.label_parts import read_diagram_label
from covanalyze.states.charts.labels import TransitionLabel, marked_kind
from covanalyze.states.charts.limits import check_cells
from covanalyze.states.machines.machine import Kind
from covanalyze.states.machines.naming import folded, tidy
from covanalyze.states.readers.tables import table_names
from covanalyze.states.readers.tables.headings import columns, meaning
from covanalyze.states.readers.tables.table_names import States, bare, whole_text
from covanalyze.tables import Cell, Row, Table, conventions
from covanalyze.tables.header import Header, find_header
from covanalyze.tables.reading import Reading

_READ = ("source", "event", "guard", "action", "target")
_PERHAPS_STATES = ("invalid", "illegal", "impossible", "無効")
_NOTHING = ("なし", "無し", "特になし", "(なし)", "none", "(none)", "n/a", "/")


def list_header(table: Table) -> Header | None:
    def accepts(row: Row) -> bool:
        found = columns(row).keys()
        return found >= {"source", "event", "target"} and "step" not in found

    return find_header(table, meaning, accepts)


def read_list(reading: Reading, header: Header) -> Chart:
    where = {name: at for name, at in columns(header.row).items() if name in _READ}
    below = reading.table.rows[header.stop :]
    sources, events, targets = (
        {row.text(where[name]) for row in below} - {""} for name in ("source", "event", "target")
    )
    triggers = {re.split(r"[\[［/／(（]", event)[0].strip() for event in events}
    check_cells(max(len(sources), len(targets)), len(triggers))

    def is_transition(row: Row) -> bool:
        source, target = row.text(where["source"]), row.text(where["target"])
        is_linked = source in targets or (target in sources and bool(row.text(where["event"])))
        return bool(target) and is_linked and row.used[1:] != []

    rows = reading.body(header, is_transition)
    rows = reading.values(rows, where.values(), names=set(where.values()) - {where["event"]})
    reading.leave_out_columns(header.row, rows, where.values())
    reading.tell("transition_list", None, **{name: header.row.text(where[name]) for name in where})
    blank = [row for row in rows if not any(map(row.text, where.values()))]
    reading.leave_out_rows("no_transition", blank)
    return _List(
        reading, where, [row for row in rows if any(map(row.text, where.values()))]
    ).chart()


class _List:
    def __init__(self, reading: Reading, where: dict[str, int], rows: Sequence[Row]) -> None:
        self.reading = reading
        self.where = where
        self.rows = rows
        self.sources, self.targets = (
            {bare(text) for text in {row.text(where[end]) for row in rows}}
            for end in ("source", "target")
        )
        names = sorted(self.sources | self.targets)
        self.states = States(Chart(), names, spaced_ids=False)
        self.shared_ids = {
            short
            for short, _ in table_names.short_forms(names, spaced=False)
            if table_names.is_id(short) and short not in self.states.aliases
        }
        # Beside an event `+`, an event `-` is the other key.
        self.has_symbols = any(conventions.is_symbol(row.text(where["event"])) for row in rows)
        self.slashed = self._slashed_names()
        self.told: dict[str, list[Cell]] = defaultdict(list)

    def _slashed_names(self) -> set[str]:
        """The events whose slash is no `event/action`: `ON/OFF`, or `mode/a` beside `mode/b`."""
        alike: dict[tuple[str, str], set[str]] = defaultdict(set)
        source = ""
        for row in self.rows:
            source, event = row.text(self.where["source"]) or source, row.text(self.where["event"])
            if "/" in event:
                alike[source, event.partition("/")[0]].add(tidy(event))
        return {e for events in alike.values() for e in events if len(events) > 1 or e.isupper()}

    def chart(self) -> Chart:
        above: dict[str, Cell] = {}
        for row in self.rows:
            cells = {name: row.cell(column) for name, column in self.where.items()}
            above = self._completed(cells, above)
            self.states.chart.arrows.append(self._arrow(above, row.line))
        for kind, told in self.told.items():
            self.reading.tell_cells(kind, told)
        return self.states.started()

    def _completed(self, cells: dict[str, Cell], above: dict[str, Cell]) -> dict[str, Cell]:
        """Saved as CSV, a merged cell is blank below its first row."""
        same_source = bool(above) and cells["source"].value in ("", above["source"].value)
        is_guarded = all("guard" in each and each["guard"].value for each in (cells, above))
        repeated = ["source"] * bool(above)
        if same_source and is_guarded and above["event"].value:
            repeated.append("event")
        for name in repeated:
            if not cells[name].value:
                self.told["blank_repeats"].append(cells[name])
                cells[name] = replace(cells[name], text=above[name].text)
        return cells

    def _arrow(self, cells: dict[str, Cell], line: int) -> Arrow:
        source, target = cells["source"], cells["target"]
        if not source.value or not target.value:
            blank = (target if source.value else source).address
            message = f"a transition needs the state before and after it, but {blank} is blank"
            raise self.reading.refusal(message, line)
        if conventions.is_dash(source.text) and source.value not in self.targets:
            message = f"the dash in {source.address} may mean the state above it or the start"
            raise self.reading.refusal(f"{message}: write the state, or [*] for the start", line)
        label = self._label(cells, line)
        origin = self._state(source, Role.START)
        if (kind := marked_kind(target.value)) and bare(target.text) not in self.sources:
            if folded(target.value) in _PERHAPS_STATES:
                self.told["target_refuses"].append(target)
            return Arrow(origin, None, TransitionLabel(label.event, label.guard), line, kind)
        return Arrow(origin, self._state(target, Role.END), label, line)

    def _state(self, cell: Cell, terminal: Role) -> ChartNode:
        written = bare(cell.text) or tidy(cell.text)
        if written in self.shared_ids:
            message = f"{written!r} in {cell.address} is the ID of more than one state"
            raise self.reading.refusal(message, cell.line)
        name = self.states.full_name(written)
        if name != written:
            self.told["short_names"].append(cell)
        return self.states.add(name, cell, terminal)

    def _label(self, cells: dict[str, Cell], line: int) -> TransitionLabel:
        event = whole_text(cells["event"])
        if conventions.is_dash(event) and not self.has_symbols:
            event = ""
        if not event and folded(cells["source"].text) != "[*]":
            self.told["no_event"].append(cells["event"])
        if conventions.perhaps_repeats_above(event):
            self.told["like_ditto"].append(cells["event"])
        if cells.keys().isdisjoint(("guard", "action")):
            label = read_diagram_label(event, line, whole=event in self.slashed).label
            if label.event != event:
                self.told["split_labels"].append(cells["event"])
            return label
        if table_names.looks_like_label(event):
            self.told["whole_events"].append(cells["event"])
        guard, action = (self._optional(cells.get(name)) for name in ("guard", "action"))
        return TransitionLabel(
            event, table_names.unbracketed(guard), table_names.read_actions(action, line)
        )

    def _optional(self, cell: Cell | None) -> str:
        """A guard or an action. Each line of the cell holds an action of its own."""
        if cell is None or not (text := whole_text(cell)):
            return ""
        is_dash = conventions.is_dash(text) or marked_kind(text) is Kind.UNSPECIFIED
        if is_dash or folded(text) in _NOTHING:
            self.told["blank_dashes"].append(cell)
            return ""
        is_action = cell.column == self.where.get("action")
        return "; ".join(cell.value.splitlines()) if is_action else text
