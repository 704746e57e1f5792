"""The values that skipped conditions would have had in a real run.

The run kept the variables that they read. The evaluator tries the conditions on those, so the
reading is the same as in a static row, and none of the user's code runs that would not have.
"""

from collections.abc import Sequence
from dataclasses import replace

from covanalyze.criteria.route import Route
from covanalyze.ir import nodes as ir
from covanalyze.ir.data import Datum
from covanalyze.ir.walk import walk
from covanalyze.suite.confirm.observed import ObservedCall, Skip, variables_read
from covanalyze.suite.subject import Subject
from covanalyze.symbolic.cells import Entries, Entry, Fields, Items
from covanalyze.symbolic.control.decisions import speculate
from covanalyze.symbolic.control.interpreter import Interpreter
from covanalyze.symbolic.machine import Limits, Machine
from covanalyze.symbolic.modes.loading import load
from covanalyze.symbolic.signals import Exhausted, PathEnded, Unsure
from covanalyze.symbolic.values import NULL, Opaque, Tuple, Unmodelled, Value

_STEPS = 5_000


def _value(m: Machine, datum: Datum) -> Value:
    type, kind = datum.type, datum.type.kind
    if isinstance(datum.value, Value):  # one of the library's, which the front end has built
        return datum.value
    if kind in ("none", "bool", "int", "float", "str") or (kind == "enum" and type.cls):
        return load(m, datum, "")
    if kind == "object" and type.cls and not datum.factory:
        return m.allocate(type, Fields({name: _value(m, held) for name, held in datum.fields}))
    items = [_value(m, item) for item in datum.items]
    if kind == "tuple":
        return Tuple(Items.of(items), type)
    if kind in ("list", "array"):
        return m.allocate(type, Items.of(items))
    if kind in ("set", "dict"):
        keys, values = (items[::2], items[1::2]) if kind == "dict" else (items, [NULL] * len(items))
        entries = [Entry(True, key, value) for key, value in zip(keys, values, strict=True)]
        return m.allocate(type, Entries(entries))
    return Opaque(m.unknowns.name())


def _temporaries_read(conditions: Sequence[ir.Condition]) -> list[str]:
    """Those that something before these conditions left, as `b` is left in `a < b < c`."""
    nodes = [node for node, _ in walk(tuple(each.test for each in conditions))]
    stored = {node.name for node in nodes if isinstance(node, ir.Store)}
    loaded = [node.name for node in nodes if isinstance(node, ir.Load)]
    return [name for name in loaded if name[0] == "$" and name not in stored]


class Skipped:
    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self._known: dict[object, str] = {}

    def route(self, sighting: ObservedCall) -> Route:
        """With the marks that the reading asks for."""
        steps = list(sighting.route.steps)
        if not self._subject.options.speculates:
            steps = [step._replace(marks=step.marks.replace("?", "-")) for step in steps]
        for skip in sighting.skips:
            step = steps[skip.step]
            rest = step.marks[skip.position + 1 :]
            count = len(rest) - len(rest.lstrip("?"))
            if count and step.outcome is not None:
                key = step.decision, skip.position, count, *skip.variables.items()
                if key not in self._known:
                    self._known[key] = self._marks(step.decision, skip, count)
                marks = step.marks[: skip.position + 1] + self._known[key] + rest[count:]
                steps[skip.step] = step._replace(marks=marks)
        return replace(sighting.route, steps=tuple(steps))

    def _marks(self, decision: ir.Decision, skip: Skip, count: int) -> str:
        subject = self._subject
        leaves = subject.outline.conditions[decision][skip.position :][: count + 1]
        m = Interpreter(subject.language, "concrete", Limits(steps=_STEPS))
        m.stack.append(subject.function)
        marks, temporaries = "", dict[str, Value]()
        try:
            held = {name: _value(m, datum) for name, datum in skip.variables.items()}
            for leaf in leaves:
                for local, name in variables_read(leaf).items():
                    m.state.locals[local] = held.get(name) or Opaque(m.unknowns.name())
            m.state.locals |= {
                name: Opaque(m.unknowns.name()) for name in _temporaries_read(leaves)
            }
            for leaf in leaves:
                # The first really ran, so if it fails here that is for want of its variables.
                if (marks[-1:] == "?" or marks == "-") and _temporaries_read([leaf]):
                    marks += "?"
                    continue
                defined, value = speculate(m, leaf, temporaries)
                known = defined is True and isinstance(value, bool)
                marks += "-" if defined is False else "?" if not known else "t" if value else "f"
        except (Exhausted, PathEnded, Unsure, Unmodelled):
            pass
        return marks[1:].ljust(count, "?")
