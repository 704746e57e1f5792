"""The arguments of the calls that a test command made, as inputs to start an audit's search from.

A test may have read an argument from the environment or from a git-ignored file, and a seed can
end up in a row. So only values that are written out in the project's own sources are used.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from covanalyze.base.errors import InputError
from covanalyze.base.files import read_bytes
from covanalyze.ir.data import Datum, Inputs
from covanalyze.ir.program import Function
from covanalyze.project.discovery import find_sources

_MOST_SEEDS, _MOST_CANDIDATES = 30, 300


def public_text(project: Path, encoding: str | None) -> str:
    """All the project's sources that git does not ignore, its tests included."""
    texts = []
    for path in find_sources([project])[0]:
        with suppress(InputError):
            texts.append(read_bytes(path).decode(encoding or "utf-8", "replace"))
    return "\n".join(texts)


def seeds(function: Function, calls: Iterable[Sequence[Datum]], public: str) -> list[Inputs]:
    """`calls` has the arguments of each call, and `public` is the `public_text`."""
    candidates = dict.fromkeys(filter(None, (_seed(function, each) for each in calls)))
    allowed = (
        inputs
        for inputs in islice(candidates, _MOST_CANDIDATES)
        if all(_is_written_in(public, each) for each in inputs.arguments)
    )
    return list(islice(allowed, _MOST_SEEDS))


def _is_written_in(text: str, datum: Datum) -> bool:
    if datum.type.kind in ("str", "int", "float"):
        return str(datum.value).removeprefix("-") in text
    return all(_is_written_in(text, each) for each in datum.items)


def _is_plain(datum: Datum) -> bool:
    kinds = ("none", "bool", "int", "float", "str", "tuple", "list", "array")
    return datum.type.kind in kinds and all(map(_is_plain, datum.items))


def _seed(function: Function, arguments: Sequence[Datum]) -> Inputs | None:
    """The arguments of a real call, if they are plain values of the types that rows use."""
    if len(arguments) != len(function.parameters):
        return None
    typed = []
    for parameter, datum in zip(function.parameters, arguments, strict=True):
        own = next((t for t in parameter.type.candidates if t.kind == datum.type.kind), None)
        if (
            own is None
            or not _is_plain(datum)
            or own.only
            or (datum.items and not _holds(own, datum))
        ):
            return None
        typed.append(replace(datum, type=own))
    return Inputs(tuple(typed))


def _holds(type: Any, datum: Datum) -> bool:
    allowed = {(each.kind, each.name) for arg in type.args for each in arg.candidates}
    return not type.fixed and all((it.type.kind, it.type.name) in allowed for it in datum.items)
