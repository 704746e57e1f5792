"""From what a child says of one run to an observation."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from covanalyze.ir.data import Cause, Change, Datum, Outcome
from covanalyze.ir.program import Function
from covanalyze.runtime.common.routes import Decoder
from covanalyze.runtime.common.values import assertable, with_wildcards
from covanalyze.suite.confirm.observed import FailedRun, Observation

# CPU time for one run: of a guess, and of a row that was chosen.
GUESS_SECONDS, ROW_SECONDS = 0.25, 3.0


def wall_seconds(seconds: float) -> float:
    """A child stops a run itself. This is for when it cannot."""
    return 15 + 3 * seconds


def needs_reference(datum: Datum | None) -> bool:
    """Whether only the runtime can say what the datum holds."""
    if datum is None:
        return False
    return (
        bool(datum.factory) or datum.type.kind == "code" or any(map(needs_reference, datum.items))
    )


def _changes(
    function: Function, before: tuple[Datum, ...], after: tuple[Datum, ...]
) -> Iterator[Change]:
    for parameter, old, new in zip(function.parameters, before, after, strict=False):
        if new.type.kind == "object" and new.type.cls:
            earlier = dict(old.fields)
            for name, held in new.fields:
                if held != earlier.get(name) and assertable(held):
                    yield Change(parameter.name, name, held)
        elif new != old and assertable(new):
            yield Change(parameter.name, None, new)


def observation(
    reply: dict[str, Any], decoder: Decoder, fresh: bool = True
) -> Observation | FailedRun:
    if "lost" in reply:
        flags = (reply.get(each, False) for each in ("slow", "harmless", "fails"))
        return FailedRun(reply["lost"], *flags)
    reader, sighting = decoder.reader, decoder.sighting(reply["call"])
    function, line = reader.function, sighting.line
    after = tuple(map(reader.datum, reply.get("after", ())))
    changes = tuple(_changes(function, sighting.arguments, after))
    outcome = Outcome("returns", changes=changes, printed=reply["printed"])
    result = error = None
    if "raises" in reply:
        classes = reply["raises"]["classes"]
        error = classes[0][1]
        nameable = next(filter(None, (reader.error_type(*each) for each in classes)), None)
        implicit = sighting.route.crashed and not reply["raises"]["explicit"]
        outcome = replace(outcome, kind="raises", error=nameable, implicit=implicit, line=line)
        # Only the user's own words stay the same from one version of the runtime to the next.
        outcome = replace(outcome, message=None if implicit else reply["raises"]["message"])
    elif function.returns is not None:
        result = reader.result(reply["returns"])
        partly = reader.has_wildcard and result.type.kind == "object" and result.type.cls
        outcome = replace(outcome, value=with_wildcards(result) if partly else result)
        if not (partly or assertable(result)):
            what = reply["returns"].get("type", "a very large value")
            outcome = Outcome("unknown", cause=Cause("unmodelled", what, line))
    reference = reader.result(reply["reference"]) if "reference" in reply else None
    message = reply["raises"]["message"] if error else None
    seen = Observation(sighting, outcome, result, error, message, after, reference, fresh=fresh)
    return replace(seen, volatile=reply.get("volatile"), touched=reply.get("touched", False))
