"""Declarations that have gone from one file and appeared in another, compared as if in one."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from covanalyze.project.changes.declarations.files import Found, Text, file_changes
from covanalyze.suite.results import Edit


def with_moves(found: Sequence[Found]) -> list[Found]:
    """A name that is removed once and added once has moved. What is `implied` is left out."""
    namesakes: defaultdict[tuple[str, ...], list[Found]] = defaultdict(list)
    for each in found:
        if each.source:
            namesakes[each.source.language, each.change.kind, each.change.name].append(each)
    replaced: dict[Found, list[Found]] = {}
    for own in namesakes.values():
        gone, come = ([it for it in own if it.change.is_added == added] for added in (False, True))
        if len(gone) == len(come) == 1 and gone[0].change.file != come[0].change.file:
            replaced |= {gone[0]: [], come[0]: _moved(gone[0], come[0])}
    return [it for each in found for it in replaced.get(each, [each] * (not each.is_implied))]


def _moved(old: Found, new: Found) -> list[Found]:
    assert old.source and new.source
    change, span = new.change, new.source.span
    # The new text stands where it does in its file, so that lines and spans hold.
    padding = " " * (span.start - span.line + 1) + "\n" * (span.line - 1)
    texts = (Text(Path(), it) for it in (old.source.text, padding + new.source.text))
    move = change._replace(edits=(Edit("file", old.change.file, change.file),))
    return [Found(move), *file_changes(next(texts), next(texts), change.file, new.source.language)]
