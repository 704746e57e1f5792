"""One more run of a row, for what its outcome omits: how things stood at each call on a stub."""

from dataclasses import dataclass, field
from typing import NamedTuple

from covanalyze.ir.data import Datum, Inputs, StubCall
from covanalyze.languages.java.program.functions import UserMethod
from covanalyze.symbolic.control.interpreter import Interpreter
from covanalyze.symbolic.machine import Limits
from covanalyze.symbolic.modes import behaviour, concrete
from covanalyze.symbolic.modes.loading import RowSupplier
from covanalyze.symbolic.outside import MadeCall

# More than the search allows any row.
_STEPS = 200_000
# A row with more calls than this is not looked at call by call.
_MOST_CALLS = 100


class Passing(NamedTuple):
    """At the call, the argument `at` had this `value` in its `field`, or as a whole. It has another
    by the end."""

    at: int
    field: str | None
    value: Datum


class WatchedCall(NamedTuple):
    """The `call` has its arguments as they were when it was made."""

    call: StubCall
    passing: list[Passing]


@dataclass
class Replay:
    """The `calls` are those that the method made, even if the run stopped before its end."""

    run: concrete.Run
    calls: list[WatchedCall] = field(default_factory=list)


def replay(method: UserMethod, row: Inputs) -> Replay:
    supplier = RowSupplier(dict(row.given), False, None)
    m = Interpreter(method.unit.program.semantics, "concrete", Limits(_STEPS), supplier)
    seen: list[tuple[MadeCall, StubCall, list[behaviour.Parts]]] = []

    def watch(made: MadeCall) -> None:
        if not made.is_set_up and len(seen) <= _MOST_CALLS:
            held = [behaviour.parts(m, each) for each in made.args]
            seen.append((made, behaviour.stub_call(m, made), held))

    m.on_stub_call = watch
    result = Replay(concrete.run_on(m, method, row, (), supplier))
    for made, call, held in seen if result.run.outcome and len(seen) <= _MOST_CALLS else ():
        passing = []
        for at, (argument, before) in enumerate(zip(made.args, held, strict=True)):
            after = {} if result.run.stopped else behaviour.parts(m, argument)
            passing += [
                Passing(at, key, datum)
                for key, datum in before.items()
                if datum is not None and after.get(key, datum) != datum
            ]
        result.calls.append(WatchedCall(call, passing))
    return result
