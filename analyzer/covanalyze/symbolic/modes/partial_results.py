"""What a generator under test has yielded by the time that it raises."""

from covanalyze.ir.data import Change
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.modes.snapshot import snapshot
from covanalyze.symbolic.values import Unmodelled

# The key, among the machine's `variables`, of the list of items; and the name of the change.
YIELDED = "(yielded)"


def yielded_before_raising(m: Machine) -> list[Change]:
    if YIELDED not in m.variables or not any(way.origin for way in m.trace.exits):
        return []
    try:
        items = snapshot(m, m.variables[YIELDED])
    except Unmodelled:
        return []
    return [Change(YIELDED, None, items)] if items.items else []
