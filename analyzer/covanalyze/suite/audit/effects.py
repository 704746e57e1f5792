"""Checking what a row of a table expects besides its result: calls, writes to stubs and fields."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from covanalyze.suite.audit.measuring import Unmet
from covanalyze.suite.audit.written import WrittenEffects
from covanalyze.suite.design.givens import implies
from covanalyze.suite.pool import Row
from covanalyze.suite.results import Expected
from covanalyze.symbolic.outside import stub_called
from covanalyze.tables.source_text import bracketed

_LOGGING = re.compile(
    r"print|.*log.*\.(trace|debug|info|warn|warning|error|exception|critical|fatal|log)", re.I
)
_Pairs = tuple[tuple[str, str], ...]


def _callee(call: str) -> str:
    found = bracketed(call)
    return found[0][:-1].strip() if found else call


def _unrecorded(row: Row, names: set[str], path: Callable[[str], str]) -> set[str]:
    """Those of which the run keeps no calls: real code, a logger, a mere read."""
    stubbed = {path(name) for given, _ in row.inputs.given if (name := stub_called(given))}
    real = {*row.run.followed, *(function.name for function in row.run.called)}
    logs = set(filter(_LOGGING.fullmatch, names))
    return (names & (stubbed | real | logs)) - {path(call.name) for call in row.outcome.calls}


def _texts(expected: Expected) -> list[str]:
    return [*expected.calls, *(value for _, value in (*expected.error_fields, *expected.changes))]


class EffectCheck:
    """`alike` says whether a value as written is the actual one, and None if that is not known.

    A value may be written as in `exact` or as in `plain`. Names are compared as `path` gives them.
    """

    def __init__(
        self,
        row: Row,
        exact: Expected,
        plain: Expected,
        alike: Callable[[str, str], bool | None],
        path: Callable[[str], str],
    ) -> None:
        self._row, self._actual, self._alike, self._path = row, plain, alike, path
        self._sources: dict[str, list[str]] = {}
        for shown, source in zip(_texts(plain), _texts(exact), strict=True):
            self._sources.setdefault(shown, []).append(path(source))
        # Not where the outcome is that of a real run alone.
        self._is_recorded = row.outcome.is_set_up_stubbed is not None
        # Whether something written could be neither confirmed nor refuted.
        self.is_unsure = False

    def _differs(self, written: str, actual: str) -> bool:
        answers = set()
        for text in dict.fromkeys((actual, *self._sources[actual])):
            answers.add(self._alike(self._path(written), text))
            if True in answers:
                return False
        self.is_unsure |= None in answers
        return None not in answers

    def _calls(self, written: WrittenEffects) -> Iterator[Unmet]:
        """A stub that the row names must get just the calls listed. Any other is left alone."""
        named = {*map(_callee, written.calls), *written.not_called}
        unseen = _unrecorded(self._row, named, self._path) if self._is_recorded else named
        self.is_unsure |= bool(unseen)
        wanted = tuple(call for call in written.calls if _callee(call) not in unseen)
        made = tuple(call for call in self._actual.calls if _callee(call) in named - unseen)
        if len(wanted) != len(made) or any(map(self._differs, wanted, made)):
            yield Unmet(self._with_calls(wanted, made), self._with_calls(made, wanted))

    def _with_calls(self, calls: tuple[str, ...], others: Sequence[str]) -> Expected:
        own = set(map(_callee, calls))
        lacking = dict.fromkeys(name for name in map(_callee, others) if name not in own)
        return Expected(self._actual.kind, calls=calls, not_called=tuple(lacking))

    def _values(
        self, written: Iterable[tuple[str, str]], actual: Iterable[tuple[str, str]]
    ) -> Iterator[tuple[_Pairs, _Pairs]]:
        """For each name whose value is not as written: the two, or just the written one."""
        held = dict(actual)
        for name, value in written:
            if name in held:
                if self._differs(value, held[name]):
                    yield ((name, value),), ((name, held[name]),)
            elif self._row.run.trace.causes or not self._is_recorded:
                self.is_unsure = True  # a value that is not known is not listed
            else:
                yield ((name, value),), ()

    def changes_met(self, written: WrittenEffects) -> dict[str, bool]:
        """For each name that is given a value and that the run writes: whether the two may agree.

        Unlike `first_unmet`, this takes in the fields of real objects.
        """
        held = dict(self._actual.changes)
        named = ((self._path(name), value) for name, value in written.changes)
        return {name: not self._differs(it, held[name]) for name, it in named if name in held}

    def first_unmet(self, written: WrittenEffects, mocks: Sequence[str]) -> Unmet | None:
        """`mocks` are the parameters that hold one."""
        actual, kind = self._actual, self._actual.kind
        given = (it for it, _ in self._row.inputs.given if it.kind == "stub")
        stubs = [*mocks, *(self._path(it.name) for it in given)]
        writes = [
            (name, value)
            for name, value in ((self._path(name), value) for name, value in written.changes)
            if any(name == stub or implies([name], stub) for stub in stubs)
        ]
        calls, not_called = (tuple(map(self._path, it)) for it in written[:2])
        for pair in self._values(written.fields, actual.error_fields):
            return Unmet(*(Expected(kind, error_fields=each) for each in pair))
        for pair in self._values(writes, actual.changes):
            return Unmet(*(Expected(kind, changes=each) for each in pair))
        return next(self._calls(WrittenEffects(calls, not_called)), None)
