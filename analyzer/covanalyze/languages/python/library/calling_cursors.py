"""The lazy sequences that call a function for each item: `map`, `filter` and `iter(f, end)`."""

from collections.abc import Sequence
from functools import partial

from covanalyze.languages.python.library import calls, comparing, iteration
from covanalyze.languages.python.library.cursors import END, Cursor, Step
from covanalyze.languages.python.library.draining import Filtered
from covanalyze.languages.python.library.kinds import term_of, tuple_from
from covanalyze.symbolic import terms
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import BoolTerm, IntTerm
from covanalyze.symbolic.values import NULL, Value


class Zipped(Cursor):
    """Tuples of the sources' items or, with a `function`, what it gives for each."""

    def __init__(
        self, sources: Sequence[Value], function: Value | None = None, strict: bool = False
    ) -> None:
        self._sources, self._function, self._strict = sources, function, strict
        self.held = [*sources, function or NULL]

    def step(self, m: Machine, position: IntTerm) -> Step:
        if not self._sources:
            return END
        exists, item = iteration.advance(m, self._sources[0], position)
        row = [item]
        for source in self._sources[1:]:
            also, item = iteration.advance_if(m, self._strict or exists, source, position)
            if self._strict:
                m.raise_if(terms.not_(terms.iff(exists, also)), "ValueError")
            exists = terms.and_(exists, also)
            row.append(item)
        if (function := self._function) is None:
            return exists, tuple_from(*row)
        apply = partial(calls.call, m, function, row, {})
        return iteration.step_if(m, exists, partial(iteration.step_until, m, apply))


class Calling(Cursor):
    """`iter(function, sentinel)`."""

    def __init__(self, function: Value, sentinel: Value) -> None:
        self.held = [function, sentinel]

    def step(self, m: Machine, position: IntTerm) -> Step:
        exists, item = iteration.step_until(m, partial(calls.call, m, self.held[0], (), {}))
        is_last = comparing.equal_where(m, exists, item, self.held[1])
        return terms.and_(exists, terms.not_(is_last)), item


class FilteredBy(Filtered):
    """`test` is a function, or None for truthiness."""

    def __init__(self, source: Value, test: Value) -> None:
        self.source, self._test = source, test
        self.held = [source, test]

    def keeps(self, m: Machine, item: Value) -> BoolTerm:
        verdict = item
        if self._test is not NULL:
            answered, verdict = iteration.step_until(
                m, partial(calls.call, m, self._test, [item], {})
            )
            m.require(answered, "a filter that stops the iteration")
        return term_of(comparing.truth(m, verdict))
