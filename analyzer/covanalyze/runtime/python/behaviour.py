"""What a real run did besides returning: its calls on stubs, its writes, its exception's fields."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from covanalyze.ir.data import Change, Inputs, Outcome, StubCall
from covanalyze.languages.python.semantics.stubs import Stub
from covanalyze.runtime.common.values import Reader, assertable, with_wildcards


def _place(stub: Stub) -> str:
    """Its mock's path among a script's `places`."""
    return stub.path + stub.member * (stub.kind == "patch")


def watched(inputs: Inputs, said: Outcome) -> dict[str, StubCall]:
    """One call for each stub whose calls a test should check, by the path of its mock.

    Where the analysis has listed no calls, those are all that the row gives a result for.
    """
    calls = [*said.calls, *said.not_called]
    for given, _ in inputs.given if said.is_set_up_stubbed is None else ():
        stub = given.target
        is_call = isinstance(stub, Stub) and stub.kind == "call" and not given.key
        if is_call and not stub.member.startswith("__"):
            calls.append(StubCall(re.sub(r"\(\)( #\d+)?$", "", given.name), stub, ()))
    return {_place(each.target): each for each in calls}


def _calls(call: StubCall, made: list[Any], reader: Reader) -> Iterator[StubCall]:
    for placed, named in made:
        yield call._replace(
            arguments=tuple(with_wildcards(reader.datum(each)) for each in placed),
            keywords=tuple((key, with_wildcards(reader.datum(it))) for key, it in named.items()),
        )


def with_behaviour(
    seen: Outcome, reply: dict[str, Any], inputs: Inputs, said: Outcome, reader: Reader
) -> Outcome:
    """`said` is the outcome for which the script was written. A change of its that the run could
    not look at is kept."""
    calls: list[StubCall] = []
    earlier: list[StubCall] = []
    for path, call in watched(inputs, said).items():
        if recorded := reply["calls"].get(path):
            # The function that hands out a closure makes its calls in the same expression.
            prepared = sum(_place(each.target) == path for each in said.set_up_calls)
            own = recorded["made"][max(prepared - recorded["earlier"], 0) :]
            calls += _calls(call, own, reader)
            earlier += [call] * recorded["earlier"]
    changes = {(each.name, each.field): each for each in (*said.changes, *seen.changes)}
    for path, name, tree in reply["written"]:
        changes[path, name] = Change(path, name, with_wildcards(reader.datum(tree)))
    fields = [(name, reader.datum(tree)) for name, tree in reply["fields"].items()]
    return replace(
        seen,
        calls=tuple(calls),
        set_up_calls=tuple(earlier) if said.is_set_up_stubbed is None else said.set_up_calls,
        is_set_up_stubbed=said.is_set_up_stubbed,
        late_imports=said.late_imports,
        changes=tuple(changes.values()),
        # A library may rename the fields of an exception that the user's code did not raise.
        error_fields=tuple(it for it in fields if assertable(it[1]) and not seen.implicit),
    )
