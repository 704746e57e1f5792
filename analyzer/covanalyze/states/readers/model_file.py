"""Finding the machine in a file."""

import gc
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from covanalyze.base.errors import InputError
from covanalyze.base.files import read_text
from covanalyze.states.charts.chart import Chart
from covanalyze.states.charts.flatten import flatten
from covanalyze.states.charts.limits import check_transitions
from covanalyze.states.machines.machine import StateMachine
from covanalyze.states.readers.diagrams.meaning import read_diagram
from covanalyze.states.readers.markdown import read_markdown
from covanalyze.states.readers.tables.state_table import (
    check_table_size,
    looks_like_machine,
    read_state_table,
)
from covanalyze.tables import TABLE_SUFFIXES, Table, read_tables

_MERMAID = re.compile(r"^[^\S\n]*stateDiagram(-v2)?\b", re.M | re.I)
_PLANTUML = re.compile(r"^[^\S\n]*@startuml.*((?:\n(?![^\S\n]*@enduml).*)*+)", re.M | re.I)
_FENCE_OR_TABLE = re.compile(r"^[ \t>]*+(```|~~~|\|(?!\|+$))", re.M)
_STATEFUL = re.compile(r"\[\*\]|^[^\S\n]*state\s", re.M)
_SHEET_NAME = re.compile(r"state (transition )?table|状態遷移表", re.I)

# Where a machine stands in the file, and how to read it.
_Candidate = tuple[str, Callable[[], Chart]]


@contextmanager
def _without_collection() -> Iterator[None]:
    """A large model is many objects and no garbage: looking for some takes a third of the time."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


@_without_collection()
def read_machine(
    path: Path,
    encoding: str | None = None,
    initial: str | None = None,
    pick: int | None = None,
    check_size: Callable[[int], None] = check_transitions,
) -> StateMachine:
    """`pick` counts from 1, among the machines of a file that holds several.

    `check_size` is told early that there are at least so many valid transitions, and may refuse.
    """
    candidates, preferred = _candidates(path, encoding)
    if not candidates:
        raise InputError(
            "no state machine found: expected a Mermaid stateDiagram-v2, "
            "PlantUML between @startuml and @enduml, or a state table"
        )
    if (pick is None and preferred > 1) or (pick or 1) > len(candidates):
        places = ", ".join(f"{n} ({place})" for n, (place, _) in enumerate(candidates, 1))
        raise InputError(f"choose one of the file's machines with --pick: {places}")
    chart = candidates[(pick or 1) - 1][1]()
    return flatten(chart, path.stem, str(path), initial, check_size)


def _candidates(path: Path, encoding: str | None) -> tuple[list[_Candidate], int]:
    """The file's machines, and how many of the first have an equal claim to be its model."""
    if path.suffix.lower() in (*TABLE_SUFFIXES, ".xls", ".ods"):
        tables = read_tables(path, encoding, check_table_size)
        # Reading a table that is no machine says what is wrong with it.
        tables = list(filter(looks_like_machine, tables)) or tables[:1]
        titled = [table for table in tables if _SHEET_NAME.fullmatch(table.name)]
        found = _tables(titled + [table for table in tables if table not in titled])
        return found, len(titled or found)
    text = read_text(path, encoding)
    if not _FENCE_OR_TABLE.search(text) or _PLANTUML.match(text.lstrip()):
        found = _diagrams(text)
        return found, len(found)
    blocks, tables = read_markdown(text, check_table_size)
    diagrams = [diagram for block in blocks or [text] for diagram in _diagrams(block)]
    found = diagrams + _tables(list(filter(looks_like_machine, tables)))
    return found, len(diagrams or found)


def _diagrams(text: str) -> list[_Candidate]:
    if header := _MERMAID.search(text):
        line = text.count("\n", 0, header.start()) + 1
        return [(f"line {line}", partial(read_diagram, text, "mermaid"))]
    found = [(text.count("\n", 0, each.start()), each[1]) for each in _PLANTUML.finditer(text)]
    if not found and re.search(r"^[^\S\n]*\[\*\]\s*-.*>", text, re.M):  # a fence may omit @startuml
        body = text.lstrip("\n")
        found = [(len(text) - len(body), body)]
    # Sequence and class diagrams stand between the same two words.
    stateful = [each for each in found if _STATEFUL.search(each[1])]
    return [
        (f"line {above + 1}", partial(read_diagram, "\n" * above + body, "plantuml"))
        for above, body in stateful or found
    ]


def _tables(tables: list[Table]) -> list[_Candidate]:
    return [
        (table.name or f"line {table.rows[0].line}", partial(read_state_table, table))
        for table in tables
    ]
