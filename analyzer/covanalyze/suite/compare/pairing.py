"""Running both versions of a function on one row's inputs, with the same stubs."""

import re
from collections.abc import Mapping, Set
from dataclasses import replace
from functools import cached_property
from itertools import zip_longest
from typing import NamedTuple

from covanalyze.ir.data import Inputs, Outcome
from covanalyze.ir.mutants import Fault
from covanalyze.ir.nodes import Statement
from covanalyze.suite.compare.carrying import Carrier, SameAnswers
from covanalyze.suite.compare.contrasts import Contrast, contrast
from covanalyze.suite.compare.renaming import (
    Renaming,
    called_through,
    comparable,
    is_among,
    without_fields,
)
from covanalyze.suite.pool import Grade, Row
from covanalyze.suite.search.strategy import Search
from covanalyze.symbolic.modes.simplest import NoValue
from covanalyze.symbolic.refinement import Lessons

# In steps of the evaluator, for one run of new inputs.
MOST_STEPS = 5_000
_MOST_STUBS_ADDED = 5
_WITH = re.compile(r"\s*(async )?with\b")
# A `with` statement may make these calls, which a stub does not show.
_MANAGING = re.compile(r"\.(a?close|acquire|release)$")


class Edition:
    """One version, with the search for its rows. `lines` are those that the change touches, by
    their numbers."""

    def __init__(self, search: Search, lines: Mapping[int, str]) -> None:
        self.search = search
        self.subject, self.pool = search.subject, search.pool
        self.lines = lines

    @cached_property
    def touched(self) -> list[Statement]:
        """The statements that start on the lines, and for each line the innermost around it."""
        every = self.search.outline.statements
        holders = (
            next((it for it in reversed(every) if it.span.line <= line <= it.span.end_line), None)
            for line in sorted(self.lines)
        )
        starting = (it for it in every if it.span.line in self.lines)
        return [*dict.fromkeys([*starting, *filter(None, holders)])]

    @cached_property
    def faults(self) -> list[Fault]:
        """The mutants on the lines, one for each place and the widest first. Values that would
        expose a mistake where the change is are likely to expose the change too."""
        every = self.search.judge.faults
        near = {it.mutant.span: it for it in every if it.mutant.span.line in self.lines}
        return sorted(near.values(), key=lambda it: it.mutant.span.start - it.mutant.span.end)

    @cached_property
    def steering(self) -> set[Statement]:
        """Those of the touched statements that only choose where control goes."""
        decisions = self.search.outline.decisions
        starts = {it.span.line: it.span.start for it in decisions if it.kind in ("if", "loop")}
        return {it for it in self.touched if it.span.start <= starts.get(it.span.line, -1)}

    def is_reached_by(self, row: Row) -> bool:
        is_touched = not (self.touched and row.route.statements.isdisjoint(self.touched))
        return is_touched and has_ended(row)

    def unreached(self) -> list[Statement]:
        """Of the touched statements, or else of all, those that no run got through to its end."""
        run = {it for row in self.pool.rows if has_ended(row) for it in row.route.statements}
        return [it for it in self.touched or self.search.outline.statements if it not in run]


class Witness(NamedTuple):
    """Rows of the two versions on the same inputs. `before` is the old row's outcome under the new
    version's names."""

    old: Row
    new: Row
    before: Outcome
    contrast: Contrast


def has_ended(row: Row) -> bool:
    """Whether all that it did on the way is known, even if its result is not."""
    if row.run.outcome is None or row.run.stopped:
        return False
    return row.outcome.kind != "unknown" or row.run.trace.exits[0].origin is None


def _stubs(row: Row) -> set[str]:
    return {given.name for given, _ in row.inputs.given if given.kind == "stub"}


def _overrules(row: Row, other: Row) -> bool:
    """Whether the row replaces something of which the other has used the real thing."""
    variables = (given.target.name for given, _ in row.inputs.given if given.kind == "global")
    is_stubbed = not _stubs(row).isdisjoint(other.run.followed)
    return is_stubbed or not set(variables).isdisjoint(other.run.trace.constants)


class Pairing:
    """`renamed` are private variables that may have other names in the other version. What they
    hold is no difference, and a row that sets one gives the versions unlike inputs."""

    def __init__(self, old: Edition, new: Edition, renamed: Set[str]) -> None:
        self.old, self.new, self._renamed = old, new, renamed
        self._other = {old: new, new: old}
        self._carriers = {it: Carrier(it.subject, self._other[it].subject) for it in (old, new)}
        self._witnesses: dict[tuple[Edition, Inputs], Witness | None] = {}
        # Whether any row has been run on both versions to its end.
        self.has_compared = False

    @property
    def steps(self) -> int:
        return self.old.pool.steps + self.new.pool.steps

    def carried(self, edition: Edition, inputs: Inputs) -> Inputs | None:
        try:
            return self._carriers[edition].inputs(inputs)
        except NoValue:
            return None

    def counterpart(self, edition: Edition, row: Row, own: Row | None = None) -> Row | None:
        """The other version's run on the row's inputs. It may need further stubs, which it takes
        from its `own` earlier row if it can."""
        if (inputs := self.carried(edition, row.inputs)) is None:
            return None
        kept = [it for it in own.inputs.given if it[0].kind in ("stub", "global")] if own else []
        inputs = inputs._replace(given=(*inputs.given, *kept))
        pool = self._other[edition].pool
        lessons = Lessons(pool.lessons.types)
        for _ in range(_MOST_STUBS_ADDED):
            supplier = SameAnswers(self._carriers[edition], row, inputs, lessons)
            found = pool.supplied(inputs, 4 * row.run.steps + 2_000, supplier)
            findings = found.run.findings
            wanted = [name for name in findings.to_stub if name not in lessons.stubbed]
            if has_ended(found) or not (wanted or findings.to_give):
                break
            lessons.stubbed.update(wanted[:1])
            inputs = inputs._replace(given=(*inputs.given, *findings.to_give))
        return found

    def _compared_part(self, outcome: Outcome) -> Outcome:
        if any(_WITH.match(line) for it in (self.old, self.new) for line in it.lines.values()):
            calls = tuple(it for it in outcome.calls if not _MANAGING.search(it.name))
            outcome = replace(outcome, calls=calls)
        return without_fields(outcome, self._renamed)

    def _contrasted(self, edition: Edition, row: Row, other: Row) -> Witness | None:
        old, new = (row, other) if edition is self.old else (other, row)
        assigned = (it for it, _ in (*row.inputs.given, *other.inputs.given) if it.kind != "stub")
        if any(is_among(each.name.rpartition(".")[2], self._renamed) for each in assigned):
            return None
        before = self.renamed(self.old, old, new)
        if called_through(before, self._renamed) != called_through(new.outcome, self._renamed):
            return None
        language = self.new.subject.language
        found = contrast(
            language,
            comparable(self.old.subject.language, self._compared_part(before)),
            comparable(language, self._compared_part(new.outcome)),
        )
        return found and Witness(old, new, before, found)

    def renaming(self, edition: Edition, row: Row, other: Row) -> Renaming:
        return self._carriers[edition].renaming(row.inputs, other.inputs)

    def renamed(self, edition: Edition, row: Row, other: Row) -> Outcome:
        """The row's outcome under the names of the other version's."""
        return self.renaming(edition, row, other).outcome(row.outcome)

    def _witness(self, edition: Edition, row: Row, may_repair: bool) -> Witness | None:
        if not has_ended(row) or (other := self.counterpart(edition, row)) is None:
            return None
        opposite, findings = self._other[edition], other.run.findings
        if not has_ended(other) or findings.is_ill_typed or other.grade == Grade.TRIPS_OVER_NULL:
            # The other version wants more of the inputs than this one does.
            is_repairable = may_repair and findings.repairs
            repaired = (
                opposite.pool.repaired(other.inputs, 4 * row.run.steps + 2_000)
                if is_repairable
                else None
            )
            if repaired and (found := self._witness(opposite, repaired, False)):
                return found
            if not has_ended(other):
                return None
        self.has_compared = True
        if self._contrasted(edition, row, other) is None:
            return None
        # The row must hold with the other version's stubs too.
        again = self.counterpart(opposite, other, row)
        if not (again and has_ended(again)) or _overrules(again, other) or _overrules(other, again):
            return None
        return self._contrasted(edition, again, other)

    def shown(self, witness: Witness) -> set[Statement]:
        """The touched statements of both versions that may have made the difference. One that only
        steers has not, unless the routes part there."""
        routes = witness.old.route, witness.new.route
        both = zip_longest(*(route.steps for route in routes))
        parting = next((it for it in both if None in it or it[0].outcome != it[1].outcome), ())
        found: set[Statement] = set()
        for at, (edition, route) in enumerate(zip((self.old, self.new), routes, strict=True)):
            line = parting[at].decision.span.line if parting and parting[at] else None
            idle = {it for it in edition.steering if it.span.line != line}
            found |= route.statements.intersection(edition.touched) - idle
        return found

    def witness(self, edition: Edition, row: Row) -> Witness | None:
        """If the other version behaves otherwise on a row of this one."""
        if (edition, row.inputs) not in self._witnesses:
            self._witnesses[edition, row.inputs] = self._witness(edition, row, True)
        return self._witnesses[edition, row.inputs]
