"""The cells of a state matrix: `[guard] Next / action`, `ignore` or `cannot happen`."""

import re

from covanalyze.base.errors import InputError
from covanalyze.states.charts.chart import Arrow, Chart, ChartNode, Role
from covanalyze.states.charts.labels import TransitionLabel, marked_kind
from covanalyze.states.machines.machine import END, Kind
from covanalyze.states.machines.naming import tidy
from covanalyze.states.readers.tables.table_names import POINTER, names_with_ids, read_actions
from covanalyze.tables import Cell, conventions

# The alternatives of a cell stand on lines of their own, or each has its guard.
_NEXT_ALTERNATIVE = re.compile(r"\n(?!\s*[/／])|[;；](?=[^;/]*[\[［])")


class Outcomes:
    """For a chart that has all its states. `ids` are further names for them."""

    def __init__(self, chart: Chart, ids: dict[str, str]) -> None:
        self.chart = chart
        names = (name for name, node in chart.nodes.items() if node.role is Role.STATE)
        self.states = names_with_ids(names, ids)

    def arrows(self, source: ChartNode, trigger: TransitionLabel, cell: Cell) -> list[Arrow]:
        texts = filter(None, map(tidy, self._alternatives(cell.value)))
        return [self._arrow(source, trigger, text, cell) for text in texts]

    def _alternatives(self, text: str) -> list[str]:
        """A line that names no state and has no guard goes on with the line before it."""
        if self.states.find(tidy(text)):
            return [text]
        found: list[str] = []
        for piece in _NEXT_ALTERNATIVE.split(text):
            guard_only = bool(found) and re.fullmatch(r"\s*[\[［][^\]］*]*[\]］]\s*", found[-1])
            if guard_only:
                found[-1] += f" {piece}"
            elif not found or self._begins(piece):
                found.append(piece)
            else:
                found[-1] += f"; {piece}" if re.search("[/／]", found[-1]) else f" / {piece}"
        return found

    def _begins(self, piece: str) -> bool:
        target = POINTER.sub("", re.split("[/／]", piece)[0]).strip()
        names_state = self.states.find(piece) or self.states.find(target)
        return bool(re.search(r"[\[［]", piece) or names_state or marked_kind(piece))

    def _arrow(self, source: ChartNode, trigger: TransitionLabel, text: str, cell: Cell) -> Arrow:
        chart, states, line, guard = self.chart, self.states, cell.line, ""
        if not states.find(text) and not states.find(text.partition(" / ")[0]):
            if found := re.fullmatch(r"([^/]*?|N/A\s*)[\[［](?!\*\])(.*?)[\]］](.*)", text):
                text, guard = f"{found[1]} {found[3]}".strip(), found[2].strip()
            text = POINTER.sub("", text)
        if guard and trigger.guard:
            guard = f"({trigger.guard}) and ({guard})"
        guard = guard or trigger.guard
        kind = Kind.UNSPECIFIED if conventions.is_dash(text) else marked_kind(text)
        if kind and not states.find(text):
            return Arrow(source, None, TransitionLabel(trigger.event, guard), line, kind)
        name, actions = text, ""
        for slash in reversed([*re.finditer("[/／]", text)]):  # a state's name may hold one too
            if not states.find(name) and marked_kind(name) is not Kind.REFUSED:
                name, actions = text[: slash.start()].strip(), text[slash.end() :]
        actions = "" if conventions.is_dash(actions) else actions
        label = TransitionLabel(trigger.event, guard, read_actions(actions, line))
        if not name and source.role is Role.STATE:
            return Arrow(source, None, label, line)
        if state := states.find(name):
            return Arrow(source, chart.nodes[state], label, line)
        if marked_kind(name) is Kind.REFUSED:  # what follows says how, such as the error
            return Arrow(source, None, TransitionLabel(trigger.event, guard), line, Kind.REFUSED)
        if name == END:
            return Arrow(source, chart.terminal(Role.END, line), label, line)
        raise InputError(
            f"{states.miss('state', name)}: the cell {cell.address} must hold a state that the "
            "table lists, `ignore` or `cannot happen`",
            line=line,
        )
