"""What a change adds, removes, renames or moves as a whole: functions, classes and files."""

from collections.abc import Mapping
from typing import NamedTuple

from covanalyze.suite.results import CodeChange, Report


class Named(NamedTuple):
    """`function` is its index in the report, if it is there."""

    file: str
    line: int
    name: str
    function: int | None = None


class _Move(NamedTuple):
    old_file: str
    old_name: str
    to: Named


def encloses(outer: str, inner: str) -> bool:
    """Of two qualified names. Each encloses itself."""
    return f"{inner}.".startswith(f"{outer}.")


def is_whole(change: CodeChange) -> bool:
    """Whether it is a class or file that is new or gone."""
    return change.kind in ("class", "file") and (change.is_added or change.is_removed)


def inventory(report: Report, files: Mapping[str, str]) -> dict[str, list[Named]]:
    """What is "new", "removed" and "moved". `files` has the short name of each file."""
    moves = _moves(report)
    new = [
        Named(one.file, one.span.line, one.name, at)
        for at, one in enumerate(report.functions)
        if one.change and one.change.kind == "new"
    ]
    removed = [
        Named(file, 0, name) for file, name in report.removed if not _has_moved(file, name, moves)
    ]
    # A class or file is named only if nothing in it is.
    for change in sorted(filter(is_whole, report.code_changes), key=lambda it: not it.name):
        own = new if change.is_added else removed
        inside = (it for it in own if it.file == change.file)
        if not any(not change.name or encloses(change.name, it.name) for it in inside):
            own.append(Named(change.file, change.line, change.name or files[change.file]))
    return {"new": new, "removed": removed, "moved": [_both_names(it, files) for it in moves]}


def _has_moved(file: str, name: str, moves: list[_Move]) -> bool:
    return any(it.old_file == file and encloses(it.old_name, name) for it in moves)


def _moves(report: Report) -> list[_Move]:
    """A class that has moved stands for its methods."""
    moves = [
        _Move(it.edits[0].old or "", it.name, Named(it.file, it.line, it.name))
        for it in report.code_changes
        if it.is_moved
    ]
    for at, one in enumerate(report.functions):
        if one.change and (one.change.old_name or one.change.old_file):
            file, name = one.change.old_file or one.file, one.change.old_name or one.name
            if not _has_moved(file, name, moves):
                moves.append(_Move(file, name, Named(one.file, one.span.line, one.name, at)))
    return moves


def _both_names(move: _Move, files: Mapping[str, str]) -> Named:
    old, new = move.old_name, move.to.name
    if move.old_file != move.to.file:
        old = f"{files.get(move.old_file, move.old_file)}:{old}"
        new = f"{files[move.to.file]}:{new}"
    return move.to._replace(name=f"{old} → {new}")
