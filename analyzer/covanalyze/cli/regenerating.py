"""Saying which expectations have changed, once test files have been written anew."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TypeAlias

import click

from covanalyze.cli.destination import Replaced
from covanalyze.project.replaying import Answer, EarlierCall
from covanalyze.render.common.escape import one_line
from covanalyze.render.common.phrases import Phrasebook, shorten
from covanalyze.render.test_code.reading.differences import Comparison, Difference, compare
from covanalyze.render.test_code.reading.expectations import OUTCOME, RAISES, RETURNS, CheckedCall
from covanalyze.tables.source_text import bracketed

Replay: TypeAlias = Callable[[Sequence[EarlierCall]], Mapping[EarlierCall, Answer]]

_MOST_MOVED = 10
_LONGEST_CALL = 120


def print_changes(
    files: Sequence[Replaced], format_name: str, lang: str, replay: Replay | None = None
) -> None:
    """An edit may also move a row to other inputs. The old inputs are then `replay`ed if they can
    be, and otherwise only listed: a result for other inputs is no change of an expectation."""
    say = Phrasebook(lang, "regenerating")
    compared = {each.path: _compared(each, format_name) for each in files}
    asked = {id(it): _as_earlier(it) for each in compared.values() for it in each.moved}
    calls = [*dict.fromkeys(filter(None, asked.values()))]
    answers = replay(calls) if replay and calls else {}
    for path, (differences, moved) in compared.items():
        replayed, unknown = [], []
        for each in moved:
            answer = answers.get(call) if (call := asked[id(each)]) else None
            if answer and (difference := _replayed(each, answer)):
                replayed.append(difference)
            elif not answer or each.expectations[1:]:
                unknown.append(each)
        lists = {
            "changed": [_line(each, say) for each in differences],
            "changed_and_moved": [_line(each, say) for each in replayed],
            "moved": [*_moved_lines(unknown, say)],
        }
        for key, lines in lists.items():
            if lines:
                heading = f"covanalyze: {path}: {say.text(key)}"
                click.echo("\n".join(map(one_line, [heading, *lines])), err=True)


def _compared(file: Replaced, format_name: str) -> Comparison:
    if format_name == "junit":
        from covanalyze.render.test_code.reading.junit_reader import read
    else:
        from covanalyze.render.test_code.reading.pytest_reader import read
    try:
        return compare(read(file.old.decode("utf-8-sig")), read(file.new.decode()))
    except (SyntaxError, ValueError, IndexError, RecursionError):  # edited beyond recognition
        return Comparison([], [])


def _last_call(text: str) -> tuple[str, list[str]] | None:
    """What the expression ends by calling, and with which arguments."""
    found = bracketed(text)
    return (found[0][:-1], found[1]) if found and text.endswith(")") else None


def _as_earlier(checked: CheckedCall) -> EarlierCall | None:
    """For `fee(1)`, `Rates.fee(1)` and `Rates(2).fee(1)`, with no other set-up."""
    found, outcome = _last_call(checked.call), checked.outcome
    if checked.has_set_up or found is None or outcome in (None, RETURNS):
        return None
    name, arguments = found
    receiver, _, method = name.rpartition(".")
    if made := _last_call(receiver):
        name, arguments = f"{made[0].removeprefix('new ')}.{method}", [receiver, *arguments]
    returned = None if str(outcome).startswith(RAISES) else outcome
    return EarlierCall(checked.origin, name, tuple(arguments), made is not None, returned)


def _replayed(checked: CheckedCall, answer: Answer) -> Difference | None:
    now = RAISES + answer.raises.rpartition(".")[2] if answer.raises else answer.returns
    was = re.sub(rf"(?<=^{RAISES}).*\.", "", str(checked.outcome))
    return None if now in (None, was) else Difference(checked, OUTCOME, checked.outcome, now)


def _value(subject: str, value: str | None, say: Phrasebook) -> str:
    if value is None or value == RETURNS:
        return say.text("returns" if value else "unchecked")
    if value.startswith(RAISES):
        return say.text("raises", error=value.removeprefix(RAISES))
    if subject.endswith("()") and value.startswith(("[(", "[]")):
        return say.text("called", calls=value[1:-1]) if value[2:] else say.text("not_called")
    return value


def _call(checked: CheckedCall) -> str:
    return shorten(checked.call, _LONGEST_CALL)


def _line(difference: Difference, say: Phrasebook) -> str:
    checked, subject, *values = difference
    old, new = (_value(subject, each, say) for each in values)
    about = "" if subject == OUTCOME else f"{subject}: "
    where = f"  [{checked.test}]" if checked.has_set_up else ""
    return f"{_call(checked)}: {about}{old} → {new}{where}"


def _moved_lines(moved: Sequence[CheckedCall], say: Phrasebook) -> Iterator[str]:
    for each in moved[:_MOST_MOVED]:
        yield _call(each) + f"  [{each.test}]" * each.has_set_up
    if rest := len(moved[_MOST_MOVED:]):
        yield say.text("and_more", count=rest)
