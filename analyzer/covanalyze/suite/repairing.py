"""Changing a row's inputs to what its run showed that the code wants.

See `symbolic/refinement.py` for what a run finds.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from covanalyze.ir.data import Datum, Given, Inputs
from covanalyze.ir.program import Parameter
from covanalyze.ir.types import Type, guess
from covanalyze.suite.places import put
from covanalyze.symbolic.modes.concrete import Run
from covanalyze.symbolic.modes.simplest import NoValue, buildable, plausible
from covanalyze.symbolic.refinement import Findings, Lessons, Replacement

# Collections of these kinds cannot be keys.
_CHANGING = ("dict", "list", "set")


def replaced(parameters: Sequence[Parameter], inputs: Inputs, change: Replacement) -> Inputs | None:
    """None if no such value can be built. `inputs` are those of the run that asked for it."""
    root, steps, *_ = change.source
    try:
        datum = change.wanted
        datum = plausible(datum, min(len(steps), 2)) if isinstance(datum, Type) else datum
    except NoValue:
        return None
    givens = [given for given, _ in inputs.given]
    if isinstance(root, Given) and root not in givens:
        return None
    index = len(parameters) + givens.index(root) if isinstance(root, Given) else root
    if datum.type.kind in _CHANGING and _is_in_a_key(inputs, index, steps):
        return None
    inputs = put(parameters, inputs, (index, *steps), datum)
    return _admitting(inputs, root, datum) if isinstance(root, Given) and not steps else inputs


def _is_in_a_key(inputs: Inputs, index: int, steps: Sequence[int]) -> bool:
    holder = [*inputs.arguments, *(datum for _, datum in inputs.given)][index]
    for step in steps:
        if holder.type.kind == "set" or (holder.type.kind == "dict" and step % 2 == 0):
            return True
        holder = holder.items[step]
    return False


def _admitting(inputs: Inputs, root: Given, datum: Datum) -> Inputs:
    """The inputs with the datum's type among those that the given may have."""

    def widened(given: Given) -> Given:
        options = given.type.candidates
        if given != root or datum.type in options:
            return given
        return replace(given, type=guess(datum.type, *options))

    return inputs._replace(given=tuple((widened(given), held) for given, held in inputs.given))


class Repairer:
    """Repairs one guess, step by step, until its run asks for nothing more."""

    def __init__(self, parameters: Sequence[Parameter], lessons: Lessons) -> None:
        self._parameters = parameters
        self._lessons = lessons
        self._tried: set[tuple[str, Type]] = set()

    def _untried(self, findings: Findings) -> Iterator[Replacement]:
        repairs, plain = findings.repairs, findings.plain_mock
        self._tried.update((each.source.path, each.source.datum.type) for each in repairs)
        # A value that has been given several types in turn, none of which suited, stays a mock.
        retyped = [each.source for each in repairs if isinstance(each.wanted, Type)]
        for source, wanted in [*repairs, *(Replacement(it, plain) for it in retyped if plain)]:
            if isinstance(wanted, Datum):
                yield Replacement(source, wanted)
            elif (source.path, wanted) not in self._tried and buildable(wanted, 2):
                self._tried.add((source.path, wanted))
                self._lessons.types[source.path] = wanted
                yield Replacement(source, wanted)

    def next(self, run: Run, offered: Inputs) -> Inputs | None:
        """The inputs to try next, or None. The run was of `offered`."""
        # Givens that this run did not come to may be needed once it gets further.
        used = dict(run.inputs.given)
        kept = [pair for pair in offered.given if pair[0] not in used]
        inputs = run.inputs._replace(given=(*run.inputs.given, *kept))
        for change in self._untried(run.findings):
            if repaired := replaced(self._parameters, inputs, change):
                return repaired
        if run.findings.to_give:
            return inputs._replace(given=(*inputs.given, *run.findings.to_give))
        new = [name for name in run.findings.to_stub if name not in self._lessons.stubbed]
        self._lessons.stubbed.update(new[:1])
        return inputs if new else None
