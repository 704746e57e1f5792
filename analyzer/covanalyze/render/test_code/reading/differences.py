"""How the expectations of two versions of a test file differ."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from covanalyze.render.test_code.reading.expectations import (
    OUTCOME,
    RAISES,
    RETURNS,
    CheckedCall,
    Expectation,
)

_OF_THE_OUTCOME = re.compile(r"\b(result|raised|error)\b")


class Difference(NamedTuple):
    """After one `call` on the same inputs. A value is None where that version has no such check."""

    call: CheckedCall
    subject: str
    old: str | None
    new: str | None


class Comparison(NamedTuple):
    """`moved` are the old tests whose inputs, or whose set-up, no new test has."""

    differences: list[Difference]
    moved: list[CheckedCall]


def compare(old: Sequence[CheckedCall], new: Sequence[CheckedCall]) -> Comparison:
    """Only a call with the same situation is compared. Test names and their order play no part."""
    earlier, now = _by_situation(old), _by_situation(new)
    differences = [
        each
        for situation, calls in now.items()
        if situation in earlier
        for each in _differences(earlier[situation], calls)
    ]
    gone = (calls[-1] for situation, calls in earlier.items() if situation not in now)
    return Comparison(differences, [each for each in gone if each.is_last and each.expectations])


def _by_situation(calls: Sequence[CheckedCall]) -> dict[tuple[str, ...], list[CheckedCall]]:
    """The test of a call comes after those in which the same call is only a step on the way."""
    found = defaultdict[tuple[str, ...], list[CheckedCall]](list)
    for each in sorted(calls, key=lambda call: call.is_last):
        found[each.situation].append(each)
    return {each.situation: found[each.situation] for each in calls}


def _by_subject(calls: Sequence[CheckedCall]) -> dict[str, list[Expectation]]:
    found = defaultdict[str, list[Expectation]](list)
    for each in (it for call in calls for it in call.expectations):
        found[each.same_subject].append(each)
    for own in found.values():
        own[:] = [each for each in own if each.value != RETURNS] or own
    return found


def _differences(old: Sequence[CheckedCall], new: Sequence[CheckedCall]) -> Iterator[Difference]:
    before, now = _by_subject(old), _by_subject(new)
    endings = {
        it.value.startswith(RAISES) for side in (before, now) for it in side.get(OUTCOME, ())
    }
    # A set-up call has no checks, and says nothing against a test that has some.
    is_tested = all(any(it.is_last or it.expectations[1:] for it in side) for side in (old, new))
    for subject in dict.fromkeys([*before, *now]):
        first, second = before.get(subject, []), now.get(subject, [])
        if first and second:
            yield from _changed(new[-1], first, second, is_tested)
            continue
        only = (first or second)[0]
        goes_with_the_outcome = len(endings) > 1 and _OF_THE_OUTCOME.search(only.subject)
        # That a call is not made is checked only while another test makes it.
        if is_tested and not goes_with_the_outcome and only.value != "[]":
            values = (only.value, None) if first else (None, only.value)
            yield Difference(new[-1], only.subject, *values)


def _changed(
    call: CheckedCall, old: Sequence[Expectation], new: Sequence[Expectation], is_tested: bool
) -> Iterator[Difference]:
    for after in dict.fromkeys(each.after for each in new):
        first, second = (
            {it.same_value: it for it in side if it.after == after} for side in (old, new)
        )
        if len(first) != 1 or len(second) != 1 or first.keys() == second.keys():
            continue
        (was,), (now,) = first.values(), second.values()
        values = {was.value, now.value}
        if RETURNS not in values or any(each.startswith(RAISES) for each in values):
            yield Difference(call, now.subject, was.value, now.value)
        elif is_tested and "None" not in values:
            shown = (None if each == RETURNS else each for each in (was.value, now.value))
            yield Difference(call, now.subject, *shown)
