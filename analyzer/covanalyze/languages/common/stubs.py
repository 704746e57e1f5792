"""A row's stubs, as a test sets them up."""

from collections.abc import Iterable
from typing import Any, TypeAlias

from covanalyze.ir.data import Datum, Given

# What one stub gives, call after call.
StubResults: TypeAlias = list[tuple[Given, Datum]]


def results_by_stub(givens: Iterable[tuple[Given, Datum]]) -> dict[Any, StubResults]:
    """A row has a given for each call of a stub, and a test sets each stub up once.

    The keys are the givens' targets: the front end's own `Stub`s.
    """
    results: dict[Any, StubResults] = {}
    for given, datum in sorted(givens, key=lambda pair: pair[0].call):
        if given.kind == "stub":
            results.setdefault(given.target, []).append((given, datum))
    return results
