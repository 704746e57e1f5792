"""Two versions of a function: inputs on which they differ, or a proof that there are none."""

from collections.abc import Hashable, Set
from dataclasses import replace
from functools import partial

from covanalyze.base.errors import InputError
from covanalyze.criteria import boundary
from covanalyze.criteria.branch import outcomes
from covanalyze.criteria.condition import values
from covanalyze.criteria.options import Options
from covanalyze.ir.data import Cause, Datum, Inputs, Outcome, StubCall
from covanalyze.ir.program import Function, Unsupported
from covanalyze.ir.types import ANY, Type
from covanalyze.languages.language import Language
from covanalyze.suite.compare.proofs import attempt_proof
from covanalyze.suite.design.expectations import result_text
from covanalyze.suite.design.tabulating import Tabulator
from covanalyze.suite.explain.causes import why_open
from covanalyze.suite.places import weight
from covanalyze.suite.pool import Row
from covanalyze.suite.reduce.shrinking import shrink
from covanalyze.suite.results import Case, Comparison, Difference, Expected
from covanalyze.suite.search.pairs import Pairs
from covanalyze.suite.search.strategy import Search
from covanalyze.suite.subject import Subject
from covanalyze.symbolic import terms
from covanalyze.symbolic.modes.differences import Side, differ
from covanalyze.symbolic.modes.simplest import NoValue

MOST_DIFFERENCES = 5
_GUESSES = 300
_MOST_STUBS_ADDED = 5
# In steps of the evaluator.
_GUESSING = 30_000
_SHRINKING = 10_000


def _portable(datum: Datum) -> bool:
    """Whether it refers to nothing of the version that it was made for."""

    def plain(type: Type) -> bool:
        return type.cls is None and all(map(plain, type.args))

    return plain(datum.type) and all(map(_portable, datum.items))


def _behaviour(expected: Expected) -> Hashable:
    return expected.kind, expected.value, frozenset(expected.changes), expected.printed


def _may_be_same(language: Language, old: Datum, new: Datum) -> bool:
    """Whether they are equal, but for the parts that one of them does not know."""
    if ANY in (old.type, new.type) or result_text(language, old) == result_text(language, new):
        return True
    ours, theirs = ([*it.items, *(held for _, held in it.fields)] for it in (old, new))
    shapes = {(it.type.name, len(it.items), *dict(it.fields)) for it in (old, new)}
    is_same = partial(_may_be_same, language)
    return bool(ours) and len(shapes) == 1 and all(map(is_same, ours, theirs))


def _calls_differ(language: Language, old: StubCall, new: StubCall) -> bool:
    """The order of keyword arguments is no part of a call."""
    shapes = {(it.name, len(it.arguments), frozenset(dict(it.keywords))) for it in (old, new)}
    ours, theirs = (
        [*it.arguments, *(dict(it.keywords)[name] for name in sorted(dict(it.keywords)))]
        for it in (old, new)
    )
    return len(shapes) > 1 or not all(map(partial(_may_be_same, language), ours, theirs))


def _effects_differ(language: Language, old: Outcome, new: Outcome) -> bool:
    """In their calls or their exceptions' fields. A field that is not known is not listed."""
    fields = dict(old.error_fields)
    return (
        len(old.calls) != len(new.calls)
        or any(map(partial(_calls_differ, language), old.calls, new.calls))
        or not all(
            _may_be_same(language, fields.get(name, it), it) for name, it in new.error_fields
        )
    )


def _called_only_by(one: Outcome, other: Outcome) -> tuple[str, ...]:
    others = {call.name for call in other.calls}
    return tuple(dict.fromkeys(call.name for call in one.calls if call.name not in others))


class _Versions:
    def __init__(self, old: Search, new: Search) -> None:
        self.old, self.new = old, new
        self._tabulators = {search: Tabulator(search, Pairs(search)) for search in (old, new)}

    def _carried(self, inputs: Inputs, source: Search, target: Search) -> Inputs | None:
        language, function = target.subject.language, target.subject.function
        arguments = []
        for each, datum in zip(function.parameters, inputs.arguments, strict=True):
            if datum.type.kind == "default" and each.default is None:
                return None
            try:
                text = "" if _portable(datum) else source.subject.language.unparse(datum)
                arguments.append(language.parse_value(function, each.name, text) if text else datum)
            except InputError:
                return None
        given = []
        for name, datum in inputs.given:
            try:
                is_portable = name.is_marker or _portable(datum)
                text = "" if is_portable else source.subject.language.unparse(datum)
                given.append((name, language.parse_typed(function, ANY, text) if text else datum))
            except InputError:
                return None
        return Inputs(tuple(arguments), tuple(given))

    def _before(self, row: Row) -> Row | None:
        """The old version's row for the same inputs. It may need stubs of its own."""
        inputs, pool = self._carried(row.inputs, self.new, self.old), self.old.pool
        if inputs is None:
            return None
        steps = 4 * row.run.steps + 1_000
        before = pool.evaluate(inputs, steps)
        for _ in range(_MOST_STUBS_ADDED):
            wanted = before.run.findings.to_stub if before and before.run.stopped else ()
            patches = (
                it for other in pool.rows for it in other.inputs.given if it[0].name in wanted
            )
            if (patch := next(patches, None)) is None or patch[0].name in row.run.followed:
                break
            inputs = inputs._replace(given=(*inputs.given, patch))
            before = pool.evaluate(inputs, steps)
        return before

    def difference(self, row: Row) -> tuple[Difference, Row] | None:
        """How the old version fares on a row of the new one, if both are known and unlike."""
        before = self._before(row)
        if before is None or "unknown" in (before.outcome.kind, row.outcome.kind):
            return None
        old = self._tabulators[self.old].case(0, before)
        new = self._tabulators[self.new].case(0, row)
        messages = {old.expected.message, new.expected.message} - {None}
        is_alike = _behaviour(old.expected) == _behaviour(new.expected) and len(messages) < 2
        if is_alike and not _effects_differ(self.new.subject.language, before.outcome, row.outcome):
            return None
        dropped = _called_only_by(before.outcome, row.outcome)
        added = _called_only_by(row.outcome, before.outcome)

        def between(old: Case, new: Case) -> Difference:
            was, now = (
                replace(old.expected, not_called=added),
                replace(new.expected, not_called=dropped),
            )
            inputs, evident = new.inputs | old.inputs, old.evident | new.evident
            return Difference(inputs, old.given | new.given, was, now, evident)

        exact, plain = (
            between(old, new)._replace(inputs=new.inputs),
            between(old.as_plain, new.as_plain),
        )
        # Plain values do not show that a number or a collection has changed its class.
        return exact._replace(
            plain=plain if _behaviour(plain.old) != _behaviour(plain.new) else None
        ), before

    def explore(self) -> None:
        """Fill the new version's pool with inputs on which a change would show."""
        old, new = self.old, self.new
        for search in old, new:
            search.settle(outcomes(search.outline) + values(search.outline))
            boundary.plan(search)
        for row in old.pool.rows:
            if inputs := self._carried(row.inputs, old, new):
                self._add(inputs)
        if old.pool.rows and new.pool.rows:
            finder = new.finder
            unlike = differ(Side(old.finder.trace), Side(finder.trace), proving=False)
            for ending in terms.and_(finder.ends_well, old.finder.ends_well), True:
                if solved := finder.solve(terms.and_(unlike, ending), may_crash=True):
                    self._add(finder.found.inputs(solved[0]))
        until = new.pool.steps + _GUESSING
        for _ in range(_GUESSES):
            if new.pool.steps > until:
                break
            try:
                self._add(new.fuzzer.guess())
            except NoValue:
                continue

    def _add(self, inputs: Inputs) -> None:
        if not self.new.subject.late and (row := self.new.pool.evaluate(inputs, 5_000)):
            self.new.pool.add(row)

    def differences(self) -> tuple[list[Difference], int]:
        """One for each pair of places where the two versions end, and how many more were seen."""
        subject, pool = self.new.subject, self.new.pool
        found: dict[Hashable, Difference] = {}
        left_out: set[Hashable] = set()

        def kind(row: Row) -> Hashable:
            unlike = self.difference(row)
            return unlike and (unlike[1].route.statements, row.route.statements, row.outcome.kind)

        for row in sorted(pool.rows, key=lambda row: (row.grade, weight(row.inputs))):
            if subject.overdue:
                break
            if not (own := kind(row)) or own in found:
                continue
            if len(found) == MOST_DIFFERENCES:
                left_out.add(own)
                continue
            row = shrink(subject.function, pool, row, lambda r: kind(r) == own, _SHRINKING)
            if unlike := self.difference(row):
                found[own] = unlike[0]
        return list(found.values()), len(left_out)


def compare(
    old_language: Language,
    old_function: Function,
    new_language: Language,
    new_function: Function,
    options: Options,
    affected: Set[str],
) -> Comparison:
    """`affected` has the simple names of all that has changed, or that leads to a change."""
    options = replace(options, criterion="boundary", scripts=False)
    old = Subject(old_language, old_function, options)
    new = Subject(new_language, new_function, options)
    line = new_function.span.line
    if len(old_function.parameters) != len(new_function.parameters):
        return Comparison("unknown", cause=Cause("inputs", "the parameters have changed", line))
    try:
        versions = _Versions(Search(old), Search(new))
    except Unsupported as error:
        return Comparison("unknown", cause=Cause("unsupported", error.what, error.line))
    proved, redecorated = attempt_proof(old, new, affected)
    if proved:
        return Comparison("same")
    if [t.name for t in _declared(old_function)] != [t.name for t in _declared(new_function)]:
        return Comparison("unknown", cause=Cause("inputs", "the parameters have changed", line))
    versions.explore()
    differences, left_out = versions.differences()
    if differences:
        return Comparison("differs", tuple(differences), None, redecorated, left_out)
    cause = why_open(versions.new, None, new_function.span.end_line)
    return Comparison("unknown", (), cause, redecorated)


def _declared(function: Function) -> list[Type]:
    """The types that a compiler enforces. A value of one is no argument for another."""
    return [each.type for each in function.parameters if each.type.low or each.type.single]
