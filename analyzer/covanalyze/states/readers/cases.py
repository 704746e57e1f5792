"""The tests that a user already has: a table with a row for each step, or for each test."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from covanalyze.base.errors import InputError
from covanalyze.base.files import read_text
from covanalyze.base.notices import Notice
from covanalyze.states.charts.labels import split_outside_brackets
from covanalyze.states.design.results import Move, Written
from covanalyze.states.design.subject import MachineSubject
from covanalyze.states.machines.machine import StateMachine, Transition
from covanalyze.states.machines.naming import folded, tidy
from covanalyze.states.readers.markdown import MARKDOWN_SUFFIXES, read_markdown
from covanalyze.states.readers.tables.headings import columns, meaning
from covanalyze.states.readers.tables.table_names import names_with_ids
from covanalyze.tables import Row, Table, conventions, read_tables
from covanalyze.tables.header import Header, find_header
from covanalyze.tables.reading import Reading, notices_of

_TRIGGER = re.compile(r"(.+?)\s*(?:[(（](.*)[)）])?\s*(?:\[(.*)\])?")
_READ = ("case", "step", "source", "event", "data", "guard", "target")

_Test = tuple[str, list[Written]]


def read_cases(
    path: Path, subject: MachineSubject, encoding: str | None = None
) -> tuple[dict[str, list[Move]], tuple[Notice, ...]]:
    """The tests by name, and the notices on how their table was read."""
    if path.suffix.lower() in MARKDOWN_SUFFIXES:
        tables = read_markdown(read_text(path, encoding))[1]
    else:
        tables = read_tables(path, encoding)
    reader = _Reader(subject.machine)
    headed = [(table, find_header(table, meaning, reader.is_header)) for table in tables]
    usable = [each for each in headed if each[1]]
    usable = usable or [each for each in headed if reader.has_events(each[0])] or headed
    cases: dict[str, list[Move]] = {}
    readings = [Reading(table, str(path)) for table, _ in usable]
    try:
        for reading, (_, header) in zip(readings, usable, strict=True):
            for name, steps in (
                reader.by_columns(reading, header) if header else reader.by_rows(reading)
            ):
                unique = name if name and name not in cases else f"{name} #{len(cases) + 1}".strip()
                cases[unique] = subject.follow(steps)
    except InputError as error:
        raise InputError(error.message, str(path), error.line) from None
    return cases, notices_of(readings)


class _Reader:
    def __init__(self, machine: StateMachine) -> None:
        self.machine = machine
        self.events = names_with_ids(machine.events)
        self.states = names_with_ids(machine.states, dict(machine.aliases))

    def is_header(self, row: Row) -> bool:
        return "event" in columns(row) and not self._is_event(row.text(columns(row)["event"]))

    def has_events(self, table: Table) -> bool:
        return any(map(self._has_events, table.rows))

    def _has_events(self, row: Row) -> bool:
        return any(map(self._lists_events, row.filled))

    def _is_name(self, text: str) -> bool:
        return bool(self.events.find(text) or self.states.find(text))

    def _cleaned(
        self, reading: Reading, rows: list[Row], read: Collection[int], names: Collection[int]
    ) -> list[Row]:
        """With ditto marks resolved, and with blanks for the dashes that name nothing."""
        cleaned, dashes = [], []
        for row in reading.values(rows, read, self._is_name, names):
            for cell in map(row.cell, set(row.used).intersection(read)):
                if conventions.is_dash(cell.text) and not self._is_name(cell.value):
                    dashes.append(cell)
                    row = row.with_cell(replace(cell, text=""))
            cleaned.append(row)
        reading.tell_cells("blank_dashes", dashes)
        return cleaned

    def by_columns(self, reading: Reading, header: Header) -> list[_Test]:
        headings = header.row
        where = {name: at for name, at in columns(headings).items() if name in _READ}
        if (
            "case" not in where
            and where["event"] > 0
            and meaning(headings.text(0)) in (None, "name")
        ):
            where["case"] = 0
        # A test's events may go on in the columns after the first, which have no other heading.
        width = max(len(row.cells) for row in reading.table.rows)
        sequence = list(
            takewhile(
                lambda at: at == where["event"] or not headings.is_own(at) or not headings.text(at),
                range(where["event"], width),
            )
        )
        rows = reading.body(header, lambda row: self._lists_events(row.text(where["event"])))
        read = {*where.values(), *sequence}
        reading.leave_out_columns(headings, rows, read)
        reading.tell("cases_by_heading", event=headings.text(where["event"]))
        # Under `No.` stand the numbers of steps, if each row says which state it starts in.
        numbered = "source" in where and "step" not in where
        tests: list[_Test] = []
        state = self.machine.initial
        for row in self._cleaned(reading, rows, read, read):
            cells = {name: row.text(index) for name, index in where.items()}
            name, source = tidy(cells.get("case", "")), self.states.find(cells.get("source", ""))
            renamed = bool(tests) and name not in ("", tests[-1][0])
            goes_on = numbered and source not in (None, self.machine.initial)
            restarts = not name and (
                (cells.get("step") == "1" and bool(tests and tests[-1][1]))
                or ("case" not in where and source == self.machine.initial != state)
            )
            if not tests or (renamed and not goes_on) or restarts:
                tests.append((name, []))
            texts = (row.text(at) for at in sequence if at == sequence[0] or at in row.used)
            events = [event for text in texts for event in self._split(text)]
            for position, event in enumerate(events):
                told = dict(cells) if len(events) == 1 else {}
                told["source"] = cells.get("source", "") if position == 0 else ""
                told["target"] = cells.get("target", "") if position == len(events) - 1 else ""
                tests[-1][1].append(self.written(row.line, event, told))
            state = self.states.find(cells.get("target", "")) or self.machine.initial
        return tests

    def by_rows(self, reading: Reading) -> list[_Test]:
        """A table with no Event heading: each row is a test, and each cell its name or events."""
        every = reading.table.rows
        if not every:
            return []
        # With no known event anywhere, the last row's first one is named as unknown.
        start = next((at for at, row in enumerate(every) if self._has_events(row)), len(every) - 1)
        headings = every[start - 1] if start else Row(0, [])
        rows = reading.body(Header(Row(0, []), start, start), self._has_events)
        read = {
            at
            for row in rows
            for at in row.used
            if not conventions.perhaps_heads_remarks(headings.text(at))
        }
        reading.leave_out_columns(headings, rows, read)
        reading.tell("cases_by_row")
        cleaned = self._cleaned(reading, rows, read, read)
        lists = [(row.line, [row.text(at) for at in row.used if at in read]) for row in cleaned]
        lists = [(line, texts) for line, texts in lists if texts]
        named = all(len(texts) > 1 and not self._lists_events(texts[0]) for _, texts in lists)
        return [
            (
                tidy(texts[0]) if named else "",
                [self.written(line, e, {}) for text in texts[named:] for e in self._split(text)],
            )
            for line, texts in lists
        ]

    def _is_event(self, text: str) -> bool:
        found = _TRIGGER.fullmatch(tidy(text))
        return bool(self.events.find(tidy(text)) or (found and self.events.find(found[1])))

    def _lists_events(self, cell: str) -> bool:
        return any(map(self._is_event, self._split(cell)))

    def _split(self, cell: str) -> list[str]:
        if (
            self._is_event(cell) and not re.search(r"[)\]].*[(\[]", cell, re.S)
        ) or self.events.find(cell):
            return [tidy(cell)]
        pieces = split_outside_brackets(re.sub(r"(?<=[^\s,;])\s*(-+>|→|⇒)", ",", cell), ",;、，\n")
        events = []
        for piece in filter(None, map(tidy, pieces)):
            words = list(filter(None, split_outside_brackets(piece, " ")))
            spaced = not self._is_event(piece) and all(map(self._is_event, words))
            events += words if spaced else [piece]
        return events

    def written(self, line: int, text: str, cells: Mapping[str, str]) -> Written:
        event, data, guard = self.events.find(text), cells.get("data", ""), cells.get("guard", "")
        if event is None and (found := _TRIGGER.fullmatch(text)):
            event, data, guard = self.events.find(found[1]), found[2] or data, found[3] or guard
        if event is None:
            raise InputError(self.events.miss("event", text), line=line)
        source, target = (self._state(cells.get(end, ""), line) for end in ("source", "target"))
        return Written(line, event, data, guard, source, target)

    def _state(self, text: str, line: int) -> str | None:
        state = self.states.find(tidy(text))
        if text and state is None:
            raise InputError(self.states.miss("state", tidy(text)), line=line)
        return state


def fitting(machine: StateMachine, state: str, step: Written) -> list[Transition]:
    """The transitions out of the state that fit what is written, whether or not they can fire."""
    if step.source not in (None, state):
        message = f"the model is in {state!r} here, not {step.source!r}"
        raise InputError(f"{message} (a test starts in {machine.initial!r})", line=step.line)
    cell = machine.cell(state, step.event)
    if not cell:
        raise InputError(f"{step.event!r} cannot be sent in {state!r}", line=step.line)
    options = [each for each in cell if step.target in (None, each.target)]
    if not options:
        ends = " or ".join(dict.fromkeys(repr(each.target) for each in cell))
        message = f"in the model, {step.event!r} leads from {state!r} to {ends}"
        raise InputError(f"{message}, not {step.target!r}", line=step.line)
    guard = folded(step.guard).strip("[]")
    return [
        each for each in options if guard and folded(each.guard).strip("[]") == guard
    ] or options


def unclear(step: Written) -> InputError:
    message = f"{step.event!r} can go more than one way here: give its data or the next state"
    return InputError(message, line=step.line)
