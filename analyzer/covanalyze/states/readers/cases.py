"""The tests that a user already has: a table with a row for each step, or for each test."""

import re
from collections.abc import Mapping
from pathlib import Path

from covanalyze.errors import InputError
from covanalyze.files import read_text
from covanalyze.states.machine import Machine, Transition
from covanalyze.states.naming import Names, folded, tidy
from covanalyze.states.reach import Subject
from covanalyze.states.readers.headings import cell_at, columns, meaning
from covanalyze.states.readers.labels import split_outside_brackets
from covanalyze.states.readers.markdown import MARKDOWN_SUFFIXES, read_markdown
from covanalyze.states.results import Move, Written
from covanalyze.tables import Row, Table, read_tables

_TRIGGER = re.compile(r"(.+?)\s*(?:[(（](.*)[)）])?\s*(?:\[(.*)\])?")


def read_cases(path: Path, subject: Subject, encoding: str | None = None) -> dict[str, list[Move]]:
    if path.suffix.lower() in MARKDOWN_SUFFIXES:
        tables = read_markdown(read_text(path, encoding))[1]
    else:
        tables = read_tables(path, encoding)
    reader = _Reader(subject.machine)
    cases: dict[str, list[Move]] = {}
    try:
        headed = [table.from_header(reader.is_header) for table in tables]
        usable = [table for table in headed if table.rows]
        for table in usable or [table for table in tables if reader.has_events(table)] or tables:
            tests = reader.by_columns(table.rows) if usable else reader.by_rows(table)
            for name, steps in tests:
                unique = name if name and name not in cases else f"{name} #{len(cases) + 1}".strip()
                cases[unique] = subject.follow(steps)
    except InputError as error:
        raise InputError(error.message, str(path), error.line) from None
    return cases


class _Reader:
    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.events = Names(machine.events)
        self.states = Names(machine.states, machine.aliases)

    def is_header(self, row: Row) -> bool:
        return "event" in columns(row) and not self._is_event(cell_at(row, columns(row)["event"]))

    def has_events(self, table: Table) -> bool:
        return any(self._lists_events(cell) for row in table.rows for cell in row.filled)

    def by_columns(self, rows: list[Row]) -> list[tuple[str, list[Written]]]:
        where = columns(rows[0])
        if "case" not in where and where["event"] > 0 and not meaning(rows[0].cells[0]):
            where["case"] = 0
        # Under `No.` stand the numbers of steps, if each row says which state it starts in.
        numbered = "source" in where and "step" not in where
        tests: list[tuple[str, list[Written]]] = []
        state = self.machine.initial
        for row in rows[1:]:
            cells = {name: cell_at(row, index) for name, index in where.items()}
            name, source = tidy(cells.get("case", "")), self.states.find(cells.get("source", ""))
            renamed = bool(tests) and name not in ("", tests[-1][0])
            goes_on = numbered and source not in (None, self.machine.initial)
            restarts = not name and (
                (cells.get("step") == "1" and bool(tests and tests[-1][1]))
                or ("case" not in where and source == self.machine.initial != state)
            )
            if not tests or (renamed and not goes_on) or restarts:
                tests.append((name, []))
            beyond = (
                row.cells[where["event"] + 1 :] if where["event"] == max(where.values()) else []
            )
            unheaded = beyond if len(rows[0].filled) == len(where) else []
            events = [each for cell in (cells["event"], *unheaded) for each in self._split(cell)]
            for position, event in enumerate(events):
                told = dict(cells) if len(events) == 1 else {}
                told["source"] = cells.get("source", "") if position == 0 else ""
                told["target"] = cells.get("target", "") if position == len(events) - 1 else ""
                tests[-1][1].append(self.written(row.line, event, told))
            state = self.states.find(cells.get("target", "")) or self.machine.initial
        return tests

    def by_rows(self, table: Table) -> list[tuple[str, list[Written]]]:
        rows = table.from_header(lambda row: any(map(self._lists_events, row.filled))).rows
        rows = rows or table.rows[-1:]  # whose first event is then named as unknown
        named = all(len(row.filled) > 1 and not self._lists_events(row.filled[0]) for row in rows)
        return [
            (
                tidy(row.filled[0]) if named else "",
                [
                    self.written(row.line, e, {})
                    for cell in row.filled[named:]
                    for e in self._split(cell)
                ],
            )
            for row in rows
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


def fitting(machine: Machine, state: str, step: Written) -> list[Transition]:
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
