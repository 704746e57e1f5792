"""Other inputs to try, where a row runs the change and does not show it."""

from collections.abc import Hashable, Iterator
from functools import partial

from covanalyze.ir.data import Datum, Inputs
from covanalyze.suite.compare.pairing import MOST_STEPS, Edition
from covanalyze.suite.mutants import influences
from covanalyze.suite.mutants.exposing import enriched
from covanalyze.suite.places import places_of, put
from covanalyze.suite.pool import Row
from covanalyze.suite.repairing import replaced
from covanalyze.suite.search.neighbours import variants
from covanalyze.symbolic.modes.dependence import Part
from covanalyze.symbolic.modes.simplest import NoValue
from covanalyze.symbolic.refinement import Replacement

_MOST_FIELDS = 40
_MOST_GUESSES = 150


def one_part(edition: Edition, row: Row) -> Iterator[Inputs]:
    """Each part that the change works on, made missing, empty, true or failing."""
    parameters = edition.subject.function.parameters
    traced = influences.trace(edition.subject, edition.pool, row, edition.faults)
    parts = [it for each in edition.faults for it in traced.on(each) if isinstance(it, Part)]
    for place in places_of(parameters, row.inputs, parts):
        for datum in filter(None, variants(place)):
            yield put(parameters, row.inputs, place.address, datum)


def _wish(change: Replacement) -> Hashable:
    wanted = change.wanted
    return change.source.path, wanted.factory if isinstance(wanted, Datum) else wanted


def _is_named_in(text: str, change: Replacement) -> bool:
    """Whether the text, in lower case, names a field that the change sets."""
    before, after = change.source.datum.factory, getattr(change.wanted, "factory", None)
    added = {*after.locals_in} - {*before.locals_in} if before and after else ()
    return any(name.lower() in text for name in added)


def with_fields_set(edition: Edition, start: Row) -> Iterator[Row]:
    """One after another, each field that the run has used and the row has left alone. Those
    that the change names come first."""
    parameters = edition.subject.function.parameters
    row, done = start, set[Hashable]()
    text = " ".join(edition.lines.values()).lower()
    for _ in range(_MOST_FIELDS):
        offered = *row.run.findings.for_writes, *row.run.findings.alternatives
        wishes = [it for it in offered if _wish(it) not in done]
        if (wish := max(wishes, key=partial(_is_named_in, text), default=None)) is None:
            return
        done.add(_wish(wish))
        inputs = replaced(parameters, row.inputs, wish)
        better = inputs and next(enriched(parameters, row.inputs, inputs))
        other = better and edition.pool.repaired(better, MOST_STEPS)
        if other and edition.is_reached_by(other) and other.grade <= start.grade:
            yield (row := other)


def guesses(edition: Edition) -> Iterator[Inputs]:
    """Every third has plausible values in place of zeros and empty texts."""
    parameters, rows = edition.subject.function.parameters, edition.pool.rows
    for count in range(_MOST_GUESSES):
        try:
            guess = edition.search.fuzzer.guess()
        except NoValue:
            continue
        is_enriched = rows and count % 3 == 0
        yield next(enriched(parameters, rows[0].inputs, guess)) if is_enriched else guess
