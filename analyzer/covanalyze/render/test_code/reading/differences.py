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
    gone = {it.situation: it for it in old if it.is_last and it.situation not in now}
    return Comparison(differences, [each for each in gone.values() if each.expectations])


def _by_situation(calls: Sequence[CheckedCall]) -> dict[tuple[str, ...], list[CheckedCall]]:
    """Without the calls that are only set-up."""
    found = defaultdict[tuple[str, ...], list[CheckedCall]](list)
    for each in calls:
        if each.is_last or any(it.value != RETURNS for it in each.expectations):
            found[each.situation].append(each)
    return found


def _by_subject(calls: Sequence[CheckedCall]) -> dict[str, list[Expectation]]:
    found = defaultdict[str, list[Expectation]](list)
    for each in (it for call in calls for it in call.expectations):
        found[each.same_subject].append(each)
    return found


def _differences(old: Sequence[CheckedCall], new: Sequence[CheckedCall]) -> Iterator[Difference]:
    before, now = _by_subject(old), _by_subject(new)
    endings = (each for side in (before, now) for each in side.get(OUTCOME, ()))
    ends_otherwise = len({each.value.startswith(RAISES) for each in endings}) > 1
    for subject in dict.fromkeys([*before, *now]):
        first, second = before.get(subject, []), now.get(subject, [])
        if first and second:
            yield from _changed(new[0], first, second)
            continue
        only = (first or second)[0]
        # That a call is not made is checked only while another test makes it.
        is_implied = only.value == "[]" and only.subject.endswith("()")
        if not (is_implied or (ends_otherwise and _OF_THE_OUTCOME.search(only.subject))):
            values = (only.value, None) if first else (None, only.value)
            yield Difference(new[0], only.subject, *values)


def _changed(
    call: CheckedCall, old: Sequence[Expectation], new: Sequence[Expectation]
) -> Iterator[Difference]:
    for after in dict.fromkeys(each.after for each in new):
        first = {each.same_value: each.value for each in old if each.after == after}
        second = {each.same_value: each.value for each in new if each.after == after}
        if len(first) != 1 or len(second) != 1 or first.keys() == second.keys():
            continue
        (was,), (now,) = first.values(), second.values()
        if RETURNS not in (was, now) or was.startswith(RAISES) or now.startswith(RAISES):
            yield Difference(call, new[0].subject, was, now)
        elif "None" not in (was, now):  # a test leaves out a `None` that goes without saying
            values = (None if each == RETURNS else each for each in (was, now))
            yield Difference(call, OUTCOME, *values)
