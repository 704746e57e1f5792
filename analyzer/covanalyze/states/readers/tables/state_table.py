"""State tables: states by events, either way round, or a list with a row for each transition."""

from collections.abc import Sequence

from covanalyze.states.charts.chart import Chart
from covanalyze.states.charts.limits import check_cells, check_transitions
from covanalyze.states.machines.naming import folded
from covanalyze.states.readers.tables.headings import columns
from covanalyze.states.readers.tables.matrix_layout import Layout, find_layout
from covanalyze.states.readers.tables.state_matrix import read_matrix
from covanalyze.states.readers.tables.transition_list import list_header, read_list
from covanalyze.tables import Table
from covanalyze.tables.reading import Reading

_WIDEST_LIST = 30  # filled cells in a row; a wider table is a matrix


def check_table_size(counts: Sequence[int]) -> None:
    """From the filled cells of each row. A row is a transition, or in a wide table each cell is."""
    rows, widest = len(counts) - 1, max(counts, default=0)
    check_transitions(rows)
    if widest > _WIDEST_LIST:
        check_cells(rows, widest - 1)
    if counts and sorted(counts)[rows // 2] > _WIDEST_LIST:
        check_transitions(sum(counts) - widest - rows)  # less the header and the column of states


def looks_like_machine(table: Table) -> bool:
    """Whether a sheet, or one table of a document, is worth reading as the model."""
    if list_header(table):
        return True
    layout = find_layout(table)
    return layout is not None and layout.is_mostly_outcomes


def read_state_table(table: Table) -> Chart:
    reading = Reading(table)
    reading.tell_sheet()
    if header := list_header(table):
        chart = read_list(reading, header)
    elif layout := find_layout(table):
        _check_no_list(reading, layout)
        chart = read_matrix(reading, layout)
    else:
        reading.check([cell for row in table.rows for cell in row.details.values()])
        raise reading.refusal(
            "no state table found: write states down the side, events along the top and the next "
            "state in each cell, or use the columns from, event and to",
            table.rows[0].line if table.rows else None,
        )
    chart.notices += reading.notices
    return chart


def _check_no_list(reading: Reading, layout: Layout) -> None:
    """A list whose Event column is missing would pass for a matrix with an event called `To`."""
    for row in reading.table.rows[: 1 + (layout.key if layout.turned else layout.header)]:
        where = columns(row)
        target = row.text(where["target"]) if {"source", "target"} <= where.keys() else ""
        if target and "event" not in where and folded(target) not in ("next", "target"):
            message = f"a list of transitions, as {target!r} suggests, needs a column headed Event"
            raise reading.refusal(message, row.line)
