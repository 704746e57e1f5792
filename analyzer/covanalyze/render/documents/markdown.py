"""The Markdown report, and making it fit a size."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from operator import attrgetter

from covanalyze.base.digests import stamped
from covanalyze.base.errors import InputError
from covanalyze.render.common.parts import Grid, Listing
from covanalyze.render.common.phrases import Phrase, code
from covanalyze.render.common.style import Style
from covanalyze.render.common.templating import fill
from covanalyze.render.content.decision_table import decision_table
from covanalyze.render.content.drawing import draw
from covanalyze.render.content.first_screen import MOST_LINES
from covanalyze.render.content.overview import Overview
from covanalyze.render.content.sections import Section
from covanalyze.render.documents.diagrams import fits_mermaid, mermaid
from covanalyze.suite.results import Report

# With more functions than this, each one's details are folded.
_MOST_UNFOLDED = 3
# A longer list at the top shows this many entries, and folds the rest.
_ENTRIES_ON_TOP = 15
_FEW_ROWS = 10
_MOST_DETAILED_COLUMNS = 9
_RULES = {"left": "---", "centre": ":-:", "right": "--:"}


@dataclass(frozen=True)
class _Detail:
    """How much a function's section holds."""

    graph: bool = True
    marks: bool = True
    rows: int | None = None


@dataclass(frozen=True)
class _Room:
    """How much the report holds. None sets no limit."""

    detail: _Detail = _Detail()
    sections: int | None = None
    index: int | None = None
    findings: int | None = None
    # Of a report on a change: whether the cases have their fold, how many entries of each group
    # the other fold has, and the first screen's height.
    cases: bool = True
    entries: int | None = None
    lines: int = MOST_LINES


def render(report: Report, style: Style, view: Callable[[Report, str], Overview] = Overview) -> str:
    writer = _Writer(view(report, style.lang), style)
    if style.max_bytes is None:
        return writer.write(_Room())
    limit = style.max_bytes

    def fits(room: _Room) -> bool:
        text = stamped(writer.write(room), "markdown")
        return len(text.encode("utf-8", "backslashreplace")) <= limit

    for stage in writer.stages():
        if fits(stage[-1]):
            return writer.write(stage[bisect_left(stage, True, key=fits)])
    raise InputError(f"--max-bytes {limit} leaves no room even for the totals")


class _Writer:
    def __init__(self, overview: Overview, style: Style) -> None:
        self.overview = overview
        self.style = style
        self.say = overview.say
        self.findings = overview.listings()
        self.index = overview.index() if len(overview.sections) > 1 else None
        self.folded = len(overview.sections) > _MOST_UNFOLDED and not style.terminal
        # The sections in the order in which they deserve room.
        self.ranked = sorted(overview.sections, key=lambda section: not section.needs_attention)
        self.section = cache(self._section)

    def stages(self) -> Iterator[list[_Room]]:
        """Ever smaller reports. Each stage drops more and more of one kind of detail."""
        room = _Room()
        yield [room]
        for detail in (_Detail(False), _Detail(False, False), _Detail(False, False, _FEW_ROWS)):
            room = _Room(detail)
            yield [room]
        count = len(self.ranked)
        yield [replace(room, sections=kept) for kept in range(count, -1, -1)]
        room = replace(room, sections=0)
        yield [replace(room, index=kept) for kept in range(count, -1, -1)]
        longest = max((len(listing.items) for listing in self.findings), default=0)
        yield [replace(room, index=0, findings=kept) for kept in range(longest, -1, -1)]
        if screen := self.overview.screen:
            room = replace(room, cases=False)
            longest = max((len(group.entries) for group in screen.groups), default=0)
            yield [replace(room, entries=kept) for kept in range(longest, -1, -1)]
            yield [replace(room, entries=0, lines=kept) for kept in range(MOST_LINES, -1, -1)]

    def write(self, room: _Room) -> str:
        overview, screen = self.overview, self.overview.screen
        if screen is None:
            return self._cases(room)
        # A terminal puts a blank line after a heading too.
        shown = screen.fitted(room.lines, 3 if self.style.terminal else 2)
        has_cases = room.cases and (overview.sections or self.findings)
        return fill(
            "review.md.j2",
            say=screen.say,
            screen=screen,
            shown=shown,
            in_full=[one.group for one in shown if one.is_cut and room.entries != 0],
            entries=room.entries,
            snippets=screen.snippets if room.entries != 0 else (),
            code=code,
            dropped=self._dropped(room),
            cases=self._cases(room) if has_cases else "",
            cases_title=screen.say(
                "fold_cases", criterion=overview.criterion(), count=len(overview.sections)
            ),
            folds=not self.style.terminal,
        )

    def _cases(self, room: _Room) -> str:
        overview, kept = self.overview, set(self.ranked[: room.sections])
        shown = [section for section in overview.sections if section in kept]
        return fill(
            "source.md.j2",
            say=self.say,
            table=self._table,
            overview=overview,
            dropped=None if overview.screen else self._dropped(room),
            findings=[one._replace(items=one.items[: room.findings]) for one in self.findings],
            on_top=None if self.style.terminal else _ENTRIES_ON_TOP,
            index=self.index.first(room.index) if self.index else None,
            fold_index=self.folded and len(overview.sections) > _ENTRIES_ON_TOP,
            sections=[self.section(section, room.detail) for section in shown],
            legend=overview.legend(self.style.layout == "decision-table") if shown else [],
            method=overview.method() if room.findings is None else [],
            folds=not self.style.terminal,
        )

    def _dropped(self, room: _Room) -> Phrase:
        say, count = self.say, len(self.ranked)
        size = f"{self.style.max_bytes or 0:,}"
        if self.overview.screen and not room.cases:
            key = "dropped_rest" if room.entries == 0 else "dropped_cases"
            return self.overview.screen.say(key, size=size, count=room.entries)
        findings = sum(len(one.items) - len(one.items[: room.findings]) for one in self.findings)
        some = room.sections != 0
        sections = count - len(self.ranked[: room.sections])
        index = count - len(self.ranked[: room.index]) if self.index else 0
        parts = [
            say("dropped_graphs") if some and not room.detail.graph else "",
            say("dropped_marks") if some and not room.detail.marks else "",
            say("dropped_rows", count=room.detail.rows) if some and room.detail.rows else "",
            say("dropped_sections", count=sections) if sections else "",
            say("dropped_index", count=index) if index else "",
            say("dropped_method") if room.findings is not None else "",
            say("dropped_findings", count=findings) if findings else "",
        ]
        listed = say.clauses(parts)
        return listed and say("dropped", size=size, parts=listed)

    def _section(self, section: Section, detail: _Detail) -> str:
        cases = section.table.cases
        grid: Grid | None
        if self.style.layout == "decision-table" and cases and not section.is_summary:
            decisions, grid = None, decision_table(section.wording, cases[: detail.rows])
        else:
            decisions, grid = (
                section.decisions() if detail.marks else None,
                section.cases(detail.marks),
            )
            grid = grid and grid.first(detail.rows)
        listings = section.listings(pairs=detail.marks)
        # A path is written in the names of its decisions, so their list must stay.
        if section.table.criterion in ("path", "basis") and listings:
            decisions = section.decisions()
        return fill(
            "function.md.j2",
            say=self.say,
            table=self._table,
            section=section,
            folded=self.folded,
            single=self.overview.is_single,
            decisions=decisions and decisions.first(detail.rows),
            cases=grid,
            listings=[_shortened(listing, detail.rows) for listing in listings],
            **self._graph(section, detail),
        )

    def _graph(self, section: Section, detail: _Detail) -> dict[str, object]:
        wanted = detail.graph and not self.style.terminal and not section.is_summary
        drawing = draw(section.wording) if wanted else None
        if drawing is None or not any(node.kind == "decision" for node in drawing.nodes.values()):
            return {"graph": None, "too_large": False}
        text = mermaid([drawing])
        fits = fits_mermaid([drawing], text)
        return {"graph": text if fits else None, "too_large": not fits}

    def _table(self, grid: Grid) -> str:
        # Where room is short, headings lose their detail, which the list of decisions also gives.
        roomy = len(grid.headings) <= _MOST_DETAILED_COLUMNS and not self.style.terminal
        titles = [
            f"{one.title.cell}<br>{one.detail.cell}" if one.detail and roomy else one.title.cell
            for one in grid.headings
        ]
        rules = [_RULES[heading.align] for heading in grid.headings]
        shown = attrgetter("cell" if self.style.terminal else "tall_cell")
        rows = [titles, rules, *(list(map(shown, row)) for row in grid.rows)]
        return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _shortened(listing: Listing, rows: int | None) -> Listing:
    return listing._replace(items=listing.items[:rows])
