"""Which of a row's givens a report lists. `suite/audit/givens.py` puts the others back."""

from collections.abc import Iterable, Iterator, Set

from covanalyze.ir.data import Datum, Given, Inputs, Outcome
from covanalyze.ir.types import NONE

_ENTERS = "enter__()"


def implies(names: Iterable[str], holder: str) -> bool:
    """Whether one of the names is reached through `holder`, like `db.get()` through `db`."""
    starts = f"{holder}.", f"{holder}(", f"{holder})"
    return any(name.removeprefix("str(").startswith(starts) for name in names)


def is_entered(given: Given) -> bool:
    """Whether it is what `with` gives, which is the mock itself unless the row says otherwise."""
    return given.name.endswith(_ENTERS)


def _is_plain_mock(datum: Datum) -> bool:
    return datum.type.kind == "mock" and datum.type.cls is None


def _is_marker_implied(marker: Given, inputs: Inputs) -> bool:
    """A call on `Outer.Inner` says nothing of `Outer`."""
    stubs = [given for given, _ in inputs.given if given.kind == "stub"]
    inner = [each.name for each in stubs if each.is_marker and implies([each.name], marker.name)]
    calls = [each.name for each in stubs if not each.is_marker]
    return implies(
        (name for name in calls if not any(implies([name], each) for each in inner)), marker.name
    )


def listed(inputs: Inputs, chosen: Set[str]) -> Iterator[tuple[Given, Datum]]:
    """All but a mock that another given implies, and the later results of a command.

    The `chosen` names are patched although their real values are known. `orders.api.get()` does not
    say whether that is `orders` or `orders.api`, so such a name is left out only if it is called.
    """
    telling = [
        (given, datum)
        for given, datum in inputs.given
        if not (given.call and given.type == NONE)
        and not (given.is_marker and _is_marker_implied(given, inputs))
        and not (
            is_entered(given) and datum.type == given.type.candidates[0] and _is_plain_mock(datum)
        )
    ]
    names = [given.name for given, _ in telling]
    for given, datum in telling:
        is_called = any(name.startswith(f"{given.name}(") for name in names)
        is_implied = is_called if given.name in chosen else implies(names, given.name)
        if not (is_implied and _is_plain_mock(datum)) or given.kind == "field":
            yield given, datum


def evident(inputs: Inputs, outcome: Outcome) -> frozenset[str]:
    """Those that tell a reader nothing beside the row's other givens and its calls."""
    names = [given.name for given, _ in inputs.given]
    called = {f"{call.name}()" for call in outcome.calls}
    return frozenset(
        given.name
        for given, datum in inputs.given
        if (given.is_command and datum.type == NONE and given.name.partition(" #")[0] in called)
        or (given.kind == "stub" and _is_plain_mock(datum) and implies(names, given.name))
        or (given.kind == "stub" and _is_plain_mock(datum) and given.name in called)
    )
