"""A diagram's labels, where a slash or a bracket may be UML's or a part of the event's name."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from covanalyze.base.errors import InputError
from covanalyze.states.charts.labels import (
    TransitionLabel,
    read_assignment,
    read_label,
    split_outside_brackets,
)
from covanalyze.states.charts.limits import check_label
from covanalyze.states.machines.naming import tidy

_BRACKETS = str.maketrans("［］", "[]")
_PLAIN = re.compile(r"[^/／\[［,]*")
_VERB = r"\b(?:GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS)"
# Slashes that are surely part of a name: `POST /jobs`, `GET /`, an address, `open /a/b`.
_PATH = re.compile(
    rf"{_VERB}(?: /[^\s/]\S*| /(?=$| [/\[]))|\w+://\S+|(?<![^\s])/[\w.-]+/[\w{{:]\S*"
)
_OPERATOR = re.compile(r"[<>=!≤≥≦≧≠&|]")
# `press [OK]` may name a button.
_BUTTON = re.compile(r"(?i:press|click|tap|push|hit|select|choose|type)\w*( \w+)? ?\[[^a-z\W]")


class LabelReading(NamedTuple):
    label: TransitionLabel
    # The kinds of notice that say where the text could be read another way.
    doubts: tuple[str, ...] = ()


def read_diagram_label(text: str, line: int, whole: bool = False) -> LabelReading:
    """With `whole`, a slash that could be part of the event's name is taken to be."""
    check_label(text, line)
    text = tidy(text)
    if _PLAIN.fullmatch(text):
        return LabelReading(TransitionLabel(text))
    text = text.translate(_BRACKETS)
    slash, doubts = _separator(text, whole)
    actions = read_label(text[slash:], line).actions
    event, guard, bracket_doubts = _trigger(text[:slash].strip(), line)
    doubts += bracket_doubts
    if actions and re.search(r"\s\[.*\]$", actions[-1]):
        doubts.append("late_guard")
    if re.search(r"\D,|,\D", event) and len(split_outside_brackets(event, ",")) > 1:
        doubts.append("event_list")
    return LabelReading(TransitionLabel(event, guard, actions), tuple(doubts))


def _separator(text: str, whole: bool) -> tuple[int, list[str]]:
    """Where the actions start, which is the end of the text if there are none."""
    paths = [range(*path.span()) for path in _PATH.finditer(text)]
    slashes = [at for at in _slashes(text) if not any(at in path for path in paths)]
    for at in slashes:
        before, after = text[:at], text[at + 1 :]
        first_action = split_outside_brackets(after, ";,、")[0]
        if (
            text[at] == "／"
            or after[:1] in ("", " ")
            or before.rstrip()[-1:] in ("]", ")")
            or ("?" not in first_action and read_assignment(first_action))
        ):
            return at, []
    if not slashes:
        return len(text), []
    # UML writes `coin/unlock`, but a space on the left alone is how a path is written.
    at = slashes[0]
    guarded = text.endswith("]") and " [" in text[at:]
    if whole or guarded or text[at - 1 : at] in ("", " "):
        return len(text), ["slash_in_event"]
    return at, ["slash_before_action"]


def _slashes(text: str) -> Iterator[int]:
    at = -1
    for piece in split_outside_brackets(text, "/／")[:-1]:
        at += len(piece) + 1
        yield at


def _trigger(text: str, line: int) -> tuple[str, str, list[str]]:
    """The event, the guard, and any doubts about them."""
    groups = _bracketed(text, line)
    if not groups:
        return text, "", []
    start, end = groups[-1]
    if end == len(text) and text[start - 1 : start] != "/":
        event, guard = text[:start].strip(), text[start + 1 : -1].strip()
        doubtful = len(groups) > 1 or (_BUTTON.match(text) and not _OPERATOR.search(guard))
        return event, guard, ["bracket_as_guard"] if doubtful else []
    # `[ready] go` has its guard first. In `[保存]を押す` and `items[0] set`, brackets are text.
    guard = text[start + 1 : end - 1].strip()
    if _OPERATOR.search(guard) or (start == 0 and text[end] == " "):
        return tidy(f"{text[:start]} {text[end:]}"), guard, ["bracket_as_guard"]
    return text, "", [] if text[start - 1 : start] == "/" else ["bracket_in_event"]


def _bracketed(text: str, line: int) -> list[tuple[int, int]]:
    """Where each outermost pair of square brackets starts and ends."""
    groups, opened = [], []
    for sign in re.finditer(r'"[^"]*"|「[^」]*」|\[\*\]|[\[\]]', text):
        if sign[0] == "[":
            opened.append(sign.start())
        elif sign[0] == "]" and opened:
            start = opened.pop()
            groups += [] if opened else [(start, sign.end())]
    if opened:
        message = f"the guard in {text!r} has no `]`: write a label as `event [guard] / action`"
        raise InputError(message, line=line)
    return groups
