"""State tables: states by events, either way round, or a list with a row for each transition."""

import re
from dataclasses import dataclass

from covanalyze.errors import InputError
from covanalyze.states.machine import END, Kind
from covanalyze.states.naming import Names, folded, tidy
from covanalyze.states.readers.chart import Arrow, Chart, Node, Role
from covanalyze.states.readers.headings import cell_at, columns, meaning
from covanalyze.states.readers.labels import Label, marked_kind, read_label
from covanalyze.tables import Row, Table

_POINTER = re.compile(r"\A\s*(→|⇒|-+>|=>)\s*")
_INITIAL = re.compile(r"\s*[(（](initial|start|初期|初期状態|開始)[)）]", re.I)
_FINAL = re.compile(r"\s*[(（](final|end|終了|終了状態|最終)[)）]", re.I)
# The alternatives of a cell stand on lines of their own, or each has its guard.
_NEXT_ALTERNATIVE = re.compile(r"\n(?!\s*[/／])|[;；](?=[^;/]*[\[［])")


@dataclass(frozen=True, slots=True)
class _Cell:
    text: str
    line: int


def looks_like_machine(table: Table) -> bool:
    """Whether a sheet, or one table of a document, is worth reading as the model."""
    if table.from_header(_heads_list).rows:
        return True
    rows = (_best_grid(table) or [])[1:]
    states = _row_names(rows)
    cells = [cell.text for row in rows for cell in row[1:] if cell.text]
    return 2 * sum(_is_outcome(text, states) for text in cells) > len(cells)


def read_state_table(table: Table) -> Chart:
    if rows := table.from_header(_heads_list).rows:
        return _read_list(rows)
    grid = _best_grid(table)
    if grid is None:
        raise InputError(
            "no state table found: write states down the side, events along the top and the next "
            "state in each cell, or use the columns from, event and to",
            line=table.rows[0].line if table.rows else None,
        )
    return _read_grid(grid)


def _heads_list(row: Row) -> bool:
    found = columns(row).keys()
    return found >= {"source", "event", "target"} and "step" not in found


def _read_list(rows: list[Row]) -> Chart:
    chart, where = Chart(), columns(rows[0])
    initial: list[Node] = []
    source, sources = "", {_bare(cell_at(row, where["source"])) for row in rows[1:]}
    for row in rows[1:]:
        cells = {name: tidy(cell_at(row, index)) for name, index in where.items()}
        source = cells["source"] or source  # a merged cell is blank below its first row
        if not source or not cells["target"]:
            raise InputError("a transition needs the state before and after it", line=row.line)
        guard, action = cells.get("guard", ""), cells.get("action", "")
        text = cells["event"]
        if guard and marked_kind(guard) is not Kind.UNSPECIFIED:
            text += f" [{guard.removeprefix('[').removesuffix(']')}]"
        if action and marked_kind(action) is not Kind.UNSPECIFIED:
            text += f" / {action}"
        label = read_label(text, row.line)
        origin = _state(chart, _Cell(source, row.line), initial)
        if (kind := marked_kind(cells["target"])) and cells["target"] not in sources:
            chart.arrows.append(
                Arrow(origin, None, Label(label.event, label.guard), row.line, kind)
            )
        else:
            target = _state(chart, _Cell(cells["target"], row.line), initial, Role.END)
            chart.arrows.append(Arrow(origin, target, label, row.line))
    return _started(chart, initial)


def _best_grid(table: Table) -> list[list[_Cell]] | None:
    """The table with its states down the side: the way round in which its cells name them."""
    best, most = None, 0
    headers = [index for index, row in enumerate(table.rows) if any(map(str.strip, row.cells[1:]))]
    for top in headers[:5]:  # titles and a row of grouped headings may stand above the header
        rows = table.rows[top:]
        width = max(len(row.cells) for row in rows)
        used = [index for index in range(width) if any(cell_at(row, index) for row in rows)]
        grid = [[_Cell(cell_at(row, index), row.line) for index in used] for row in rows]
        for candidate in map(_without_asides, (grid, _transposed(grid))):
            states = _row_names(candidate[1:])
            named = sum(
                _names_state(cell.text, states) * (1 if heading.text else -1)
                for row in candidate[1:]
                for heading, cell in zip(candidate[0][1:], row[1:], strict=True)
            )
            # Of two readings that name as many states, the one with fewer gaps in its header.
            score = named * 10_000 - sum(not heading.text for heading in candidate[0][1:])
            if named > 0 and score > most:
                best, most = candidate, score
    return best


def _transposed(grid: list[list[_Cell]]) -> list[list[_Cell]]:
    return [list(column) for column in zip(*grid, strict=True)]


def _without_asides(grid: list[list[_Cell]]) -> list[list[_Cell]]:
    """The grid with its column of states first, and with no column of row numbers or notes."""
    every = _transposed(grid)
    corners = [re.split(r"[/／\\＼]", column[0].text)[0] for column in every]  # `State / event`
    key = every[next((at for at, text in enumerate(corners) if meaning(text) == "source"), 0)]
    states = _row_names([[cell] for cell in key[1:]])

    def aside(column: list[_Cell]) -> bool:  # `comment` may as well be an event
        titled = meaning(column[0].text) in ("case", "note")
        texts = [cell.text for cell in column[1:] if cell.text]
        return titled and not any(_names_state(text, states) for text in texts)

    return _transposed([key, *(each for each in every if each is not key and not aside(each))])


def _row_names(rows: list[list[_Cell]]) -> Names:
    return Names(_bare(row[0].text) for row in rows if row[0].text)


def _is_outcome(text: str, states: Names) -> bool:
    marked = marked_kind(text.partition(" / ")[0]) is not None
    return _names_state(text, states) or marked or text[0] in "[［/／"


def _names_state(text: str, states: Names) -> bool:
    target = re.split(r"[/／\n]", re.sub(r"[\[［][^*].*?[\]］]", "", text).strip())[0]
    return bool(text) and bool(states.find(text) or states.find(_POINTER.sub("", target)))


def _read_grid(grid: list[list[_Cell]]) -> Chart:
    chart = Chart()
    initial: list[Node] = []
    header, *rows = grid
    triggers = [read_label(cell.text, cell.line) for cell in header[1:]]
    seen = set()
    for cell in header[1:]:
        if cell.text and tidy(cell.text) in seen:
            raise InputError(f"the event {cell.text!r} is listed twice", line=cell.line)
        seen.add(tidy(cell.text))
    chart.events = [trigger.event for trigger in triggers if trigger.event]
    sources: list[Node] = []
    for row in rows:
        if not row[0].text and not sources:
            raise InputError("these cells belong to no state", line=row[0].line)
        sources.append(_state(chart, row[0], initial) if row[0].text else sources[-1])
    states = Names(name for name, node in chart.nodes.items() if node.role is Role.STATE)
    for source, row in zip(sources, rows, strict=True):
        for trigger, cell in zip(triggers, row[1:], strict=True):
            if cell.text and not trigger.event:
                raise InputError(f"the cell {cell.text!r} belongs to no event", line=cell.line)
            event = Label() if source.role is Role.START else trigger
            for text in filter(str.strip, _alternatives(cell.text, states)):
                chart.arrows.append(_arrow(chart, source, event, _Cell(text, cell.line), states))
    return _started(chart, initial)


def _alternatives(text: str, states: Names) -> list[str]:
    """A line that names no state and has no guard goes on with the line before it."""
    found: list[str] = []
    for piece in _NEXT_ALTERNATIVE.split(text):
        guard_only = bool(found) and re.fullmatch(r"\s*\[[^\]*]*\]\s*", found[-1])
        begins = "[" in piece or _names_state(piece, states) or marked_kind(piece)
        if guard_only:
            found[-1] += f" {piece}"
        elif begins or not found:
            found.append(piece)
        else:
            found[-1] += f"; {piece}" if "/" in found[-1] else f" / {piece}"
    return found


def _arrow(chart: Chart, source: Node, trigger: Label, cell: _Cell, states: Names) -> Arrow:
    text, guard = tidy(cell.text), ""
    if not states.find(text):
        if found := re.fullmatch(r"([^/]*?|N/A\s*)[\[［](?!\*\])(.*?)[\]］](.*)", text):
            text, guard = f"{found[1]} {found[3]}".strip(), found[2].strip()
        text = _POINTER.sub("", text)
    if guard and trigger.guard:
        guard = f"({trigger.guard}) and ({guard})"
    guard = guard or trigger.guard
    if not states.find(text) and (kind := marked_kind(text)):
        return Arrow(source, None, Label(trigger.event, guard), cell.line, kind)
    name, actions = text, ""
    for slash in reversed([*re.finditer("[/／]", text)]):  # a state's name may hold one too
        if not states.find(name) and marked_kind(name) is not Kind.REFUSED:
            name, actions = text[: slash.start()].strip(), text[slash.end() :]
    label = Label(trigger.event, guard, read_label(f"/{actions}", cell.line).actions)
    if not name and source.role is Role.STATE:
        return Arrow(source, None, label, cell.line)
    if state := states.find(name):
        return Arrow(source, chart.nodes[state], label, cell.line)
    if marked_kind(name) is Kind.REFUSED:  # what follows says how, such as the error
        return Arrow(source, None, Label(trigger.event, guard), cell.line, Kind.REFUSED)
    if name == END:
        return Arrow(source, chart.terminal(Role.END, cell.line), label, cell.line)
    raise InputError(
        f"{states.miss('state', name)}: a cell holds a state that the table lists, "
        "`ignore` or `cannot happen`",
        line=cell.line,
    )


def _bare(heading: str) -> str:
    return _POINTER.sub("", _FINAL.sub("", _INITIAL.sub("", tidy(heading))))


def _state(chart: Chart, cell: _Cell, initial: list[Node], terminal: Role = Role.START) -> Node:
    name = _bare(cell.text) or tidy(cell.text)
    if folded(name) == END:
        return chart.terminal(terminal, cell.line)
    node = chart.node(name, cell.line)
    pointed = terminal is Role.START and _POINTER.match(cell.text)
    if name != tidy(cell.text) and (_INITIAL.search(cell.text) or pointed) and node not in initial:
        initial.append(node)
    if name != tidy(cell.text) and _FINAL.search(cell.text):
        chart.arrows.append(Arrow(node, chart.terminal(Role.END, cell.line), Label(), cell.line))
    return node


def _started(chart: Chart, initial: list[Node]) -> Chart:
    """The chart with an initial arrow: to the state marked so, or else to the first."""
    if len(initial) > 1:
        raise InputError("a second state is marked as initial", line=initial[1].line)
    states = initial or [node for node in chart.nodes.values() if node.role is Role.STATE]
    if states and not any(arrow.source.role is Role.START for arrow in chart.arrows):
        start = chart.terminal(Role.START, states[0].line)
        chart.arrows.append(Arrow(start, states[0], Label(), start.line))
    return chart
