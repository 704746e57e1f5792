"""What a row does besides returning: its calls on stubs, its writes, its exception's fields.

The JVM does not report these. A row keeps those of the predicted ones whose assertions pass.
"""

from collections.abc import Iterable
from dataclasses import replace

from covanalyze.ir.data import Outcome


def parts(said: Outcome) -> list[Outcome]:
    """Each has one thing that can be checked alone. The calls on one stub are counted together."""
    none = Outcome(said.kind)
    names = dict.fromkeys(call.name for call in said.calls)
    calls = [tuple(call for call in said.calls if call.name == name) for name in names]
    return [
        *(replace(none, calls=each) for each in calls),
        *(replace(none, changes=(each,)) for each in said.changes),
        *(replace(none, error_fields=(each,)) for each in said.error_fields),
    ]


def joined(real: Outcome, said: Outcome, holding: Iterable[Outcome]) -> Outcome:
    """`real` is what a run has shown. It leaves `is_set_up_stubbed` unknown, so that no test takes
    a stub that is missing from `calls` for one that is never called."""
    for part in holding:
        changes = {(each.name, each.field): each for each in (*real.changes, *part.changes)}
        real = replace(
            real,
            calls=real.calls + part.calls,
            changes=tuple(changes.values()),
            error_fields=real.error_fields + part.error_fields * (real.kind == "raises"),
        )
    in_order = tuple(call for call in said.calls if call in real.calls)
    return replace(real, calls=in_order, set_up_calls=said.set_up_calls)
