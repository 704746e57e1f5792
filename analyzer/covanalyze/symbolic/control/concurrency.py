"""What another thread or task may do while the function runs. Only proofs allow for it.

It may change shared state wherever code can expect that. A front end calls `Machine.interfere` at
a volatile read, a lock, a wait, an `await` or a `yield`. This module adds the one place that has
no syntax of its own: between the iterations of a loop, as in `while self.running: pass`.
"""

from collections.abc import Sequence
from functools import lru_cache

from covanalyze.ir import nodes as ir
from covanalyze.ir import walk
from covanalyze.ir.data import Cause
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.state import Access


@lru_cache(maxsize=256)
def _waits(loop: ir.Loop) -> bool:
    """Whether the loop may be waiting for a collection to change: some condition of its test reads
    no local that the loop assigns. `while not queue` does so, and `while i < len(queue)` does not.
    """
    decision = walk.decision_of(loop.test)
    if decision is None or decision.kind == "each":
        return loop.test is None
    assigned = {node.name for node, _ in walk.walk((loop,)) if isinstance(node, ir.Store)}
    return any(
        not any(
            isinstance(node, ir.Load) and node.name in assigned and node.name[0] != "$"
            for node, _ in walk.walk((condition.test,))
        )
        for condition in walk.conditions(decision.logic)
    )


def between_iterations(m: Machine, loop: ir.Loop, accesses: Sequence[Access]) -> None:
    """Havoc the shared state that an iteration read, unless it wrote that on every path."""
    end, cause = m.state.path, Cause("thread", "", m.line)
    own = {
        (ref, field)
        for ref, field, path in accesses
        if path is not None and path.common(end) is path
    }
    for ref, field in dict.fromkeys((ref, field) for ref, field, path in accesses if path is None):
        if ref not in m.unknowns.escaped or (ref, field) in own:
            continue
        if field is not None:
            m.unknowns.havoc(ref, cause, [field])
        elif _waits(loop):
            m.unknowns.havoc(ref, cause)
    m.state.epoch = m.unknowns.number()
