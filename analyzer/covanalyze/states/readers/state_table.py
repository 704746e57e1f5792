"""State tables: states by events, either way round, or a list with a row for each transition."""

from covanalyze.states.readers.chart import Chart
from covanalyze.states.readers.matrix_layout import find_layout
from covanalyze.states.readers.state_matrix import read_matrix
from covanalyze.states.readers.transition_list import list_header, read_list
from covanalyze.tables import Table
from covanalyze.tables.reading import Reading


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
