"""Choosing the witnesses to report, and giving them the values and tests that a person would."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace

from covanalyze.ir.data import Outcome
from covanalyze.ir.nodes import Statement
from covanalyze.suite.compare.checks import telling_checks
from covanalyze.suite.compare.pairing import Edition, Pairing, Witness
from covanalyze.suite.compare.renaming import comparable
from covanalyze.suite.design.tabulating import Tabulator
from covanalyze.suite.places import weight
from covanalyze.suite.pool import Grade, Row
from covanalyze.suite.reduce.polishing import polished
from covanalyze.suite.reduce.shrinking import shrink
from covanalyze.suite.results import Case, Difference, Expected
from covanalyze.suite.search.pairs import Pairs

MOST_DIFFERENCES = 5
_LIKELIEST = 6
# In steps of the evaluator, for one witness.
_SHRINKING = 2_500


def _rank(witness: Witness) -> tuple[object, ...]:
    grades = sorted((witness.old.grade, witness.new.grade))
    return witness.contrast.weight, grades, len(witness.contrast.parts), weight(witness.new.inputs)


def _called_only_by(one: Outcome, other: Outcome) -> tuple[str, ...]:
    others = {call.name for call in other.calls}
    return tuple(dict.fromkeys(call.name for call in one.calls if call.name not in others))


def _look(expected: Expected) -> Hashable:
    return replace(expected, line=0, not_called=())


class Presenter:
    def __init__(self, pairing: Pairing) -> None:
        self._pairing = pairing
        editions = pairing.old, pairing.new
        self._tabulators = {it: Tabulator(it.search, Pairs(it.search)) for it in editions}

    def _is_skipped(self, witness: Witness) -> bool:
        sides = (self._pairing.old.subject, witness.old), (self._pairing.new.subject, witness.new)
        return any(
            it.language.is_skipped(it.function, row.inputs, row.outcome) for it, row in sides
        )

    def _chosen(
        self, found: Sequence[tuple[Edition, Witness]]
    ) -> Iterator[tuple[Edition, Witness]]:
        ranked = sorted(found, key=lambda it: _rank(it[1]))
        # Only writing a test shows that it is skipped, so that is asked of the likeliest alone.
        best = (
            it
            for it in ranked[:_LIKELIEST]
            if it[1].contrast.weight == ranked[0][1].contrast.weight
        )
        if runnable := next((it for it in best if not self._is_skipped(it[1])), None):
            ranked.sort(key=lambda it: it is not runnable)
        seen: set[Statement] = set()
        parts: set[tuple[str, ...]] = set()
        # One statement's change may show in many ways, of which one is enough.
        room = max(len(self._pairing.old.touched), len(self._pairing.new.touched), 1)
        for edition, witness in ranked:
            own, touched = witness.contrast, self._pairing.shown(witness)
            # A crash on values of our own choosing is no second kind of change.
            is_sound = max(witness.old.grade, witness.new.grade) <= Grade.RESULT_UNKNOWN
            is_other = not parts or (is_sound and room > 0 and not own.parts <= parts)
            if own.weight == ranked[0][1].contrast.weight and (is_other or not touched <= seen):
                room -= 1
                seen |= touched
                parts |= own.parts
                yield edition, witness

    def _simplest(self, edition: Edition, witness: Witness) -> Witness:
        pairing, subject = self._pairing, edition.subject
        shown = witness.contrast, self._pairing.shown(witness)

        def keeps(row: Row) -> bool:
            other = pairing.witness(edition, row)
            return (
                other is not None
                and (other.contrast, self._pairing.shown(other)) == shown
                and _rank(other)[:2] <= _rank(witness)[:2]
            )

        row = witness.old if edition is pairing.old else witness.new
        if subject.overdue or not keeps(row):
            return witness
        row = shrink(subject.function, edition.pool, row, keeps, _SHRINKING)
        return pairing.witness(edition, polished(subject, edition.pool, row, keeps)) or witness

    def _case(self, edition: Edition, row: Row, theirs: Outcome) -> Case:
        """With the checks that make its test fail on the other version."""
        row = replace(row, checks=telling_checks(edition.subject.language, row, theirs))
        tabulator = self._tabulators[edition]
        return tabulator.test(1, row) if edition.subject.options.scripts else tabulator.case(1, row)

    def _difference(self, witness: Witness) -> Difference:
        pairing, (old, new, before, _) = self._pairing, witness
        earlier = comparable(pairing.old.subject.language, before)
        later = comparable(pairing.new.subject.language, pairing.renamed(pairing.new, new, old))
        cases = self._case(pairing.old, old, later), self._case(pairing.new, new, earlier)
        was = cases[0]
        if before is not old.outcome:
            was = self._tabulators[pairing.old].case(1, replace(old, outcome=before))
        rename = pairing.renaming(pairing.old, old, new).name
        dropped, added = _called_only_by(before, new.outcome), _called_only_by(new.outcome, before)
        arguments = zip(pairing.new.subject.function.parameters, new.inputs.arguments, strict=True)
        omitted = tuple(each.name for each, datum in arguments if datum.type.kind == "default")

        def between(old: Case, new: Case) -> Difference:
            earlier = {rename(name): text for name, text in old.inputs.items()}
            # A field that the constructors set differently is a part of the change, and no input.
            inputs = {
                name: text
                for name, text in (earlier | new.inputs).items()
                if "." not in name or "{" in text or earlier.get(name, text) == text
            }
            given = {rename(name): text for name, text in old.given.items()} | new.given
            evident = {*map(rename, old.evident)} - new.telling_given.keys()
            evident |= new.evident - {*map(rename, old.telling_given)}
            return Difference(
                inputs,
                given,
                replace(old.expected, not_called=added),
                replace(new.expected, not_called=dropped),
                frozenset(evident),
                omitted=omitted,
            )

        plain = between(was.as_plain, cases[1].as_plain)
        # Plain values do not show that a number or a collection has changed its class.
        is_telling = _look(plain.old) != _look(plain.new)
        exact = between(was, cases[1])
        return exact._replace(
            inputs=cases[1].inputs, plain=plain if is_telling else None, cases=cases
        )

    def differences(self, found: Sequence[tuple[Edition, Witness]]) -> tuple[list[Difference], int]:
        """Those to list, and how many more there are."""
        chosen = list(self._chosen(found))
        listed = [self._difference(self._simplest(*it)) for it in chosen[:MOST_DIFFERENCES]]
        distinct = {(_look(it.old), _look(it.new)): it for it in reversed(listed)}
        told = [it for (old, new), it in distinct.items() if old != new]
        return told[::-1], len(chosen) - len(listed)
