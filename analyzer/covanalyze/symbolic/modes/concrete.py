"""Running a function on one row's inputs. This run alone decides its route and its result."""

from collections.abc import Sequence, Set
from dataclasses import dataclass, replace

from covanalyze.ir.data import Cause, Change, Datum, Given, Inputs, Outcome
from covanalyze.ir.program import Class, Function, Global, Parameter
from covanalyze.ir.types import Type
from covanalyze.symbolic import outside
from covanalyze.symbolic.cells import Entries, Entry, Fields, Items
from covanalyze.symbolic.control import running
from covanalyze.symbolic.control.interpreter import Interpreter
from covanalyze.symbolic.machine import Limits, Machine, Semantics
from covanalyze.symbolic.modes.entry import Precondition, run_body, start
from covanalyze.symbolic.modes.simplest import NoValue, made_by, simplest
from covanalyze.symbolic.modes.snapshot import snapshot
from covanalyze.symbolic.signals import Exhausted, PathEnded, Unsure
from covanalyze.symbolic.trace import Trace
from covanalyze.symbolic.unknowns import constant
from covanalyze.symbolic.values import (
    NULL,
    Bool,
    Float,
    Host,
    Int,
    Mock,
    Ref,
    Str,
    Tuple,
    Unmodelled,
    Value,
)


@dataclass
class Run:
    """`inputs` has just the givens that the run used. `outcome` is None if it makes no row: the
    arguments could not be built, a precondition failed, or the run did not end in its budget."""

    inputs: Inputs
    outcome: Outcome | None
    trace: Trace
    steps: int
    hints: Sequence[tuple[object, object]]
    # Fields of the arguments that it read, by parameter and name, with the value that each had.
    fields_read: dict[tuple[str, str], Datum | None]
    # Whether it ended before the function did, on something unknown.
    stopped: bool = False
    called: Sequence[Function] = ()
    explored: Set[tuple[object, object]] = frozenset()
    # Whether it stopped at a global that the row may not set. A real run can read that as it is.
    wants_global: bool = False
    initialized: Sequence[Class] = ()


def load(m: Machine, datum: Datum, path: str, parameter: Parameter | None = None) -> Value:
    """Build the datum in the heap. `path` is the expression that reaches it."""
    type, kind = datum.type.plain, datum.type.kind
    if kind in ("bool", "int", "float", "str"):
        return constant(type, datum.value)
    if kind == "none":
        return NULL
    if kind == "default":
        assert parameter is not None and parameter.default is not None
        return running.evaluate(m, parameter.default)
    if kind == "enum":
        assert type.cls is not None
        return m.read_global(type.cls.members[datum.value])
    if kind == "mock":
        return Mock(path, type)
    if kind == "raise":
        return Host(None, type)
    if kind == "object" and datum.factory:
        pairs = zip(datum.items, datum.factory.parameters, strict=True)
        made = [load(m, item, f"{path}.{each.name}", each) for item, each in pairs]
        try:
            instance = m.call(datum.factory, made)
        except (PathEnded, Unsure, Unmodelled, Exhausted) as stop:
            if not (made and isinstance(stop, PathEnded)):  # it may accept other arguments
                m.trace.factories.setdefault(datum.factory, False)
            raise
        m.trace.factories[datum.factory] = True
        return instance
    if kind in ("object", "code"):
        raise Unmodelled(type.name)
    items = [load(m, item, f"{path}[{index}]") for index, item in enumerate(datum.items)]
    if kind == "tuple":
        return Tuple(Items.of(items), type)
    if kind in ("list", "array"):
        return m.allocate(type, Items.of(items))
    keys = datum.items[:: 2 if kind == "dict" else 1]
    if len({_as_key(key) for key in keys}) < len(keys) or any(k.value != k.value for k in keys):
        raise PathEnded
    values = items[1::2] if kind == "dict" else [NULL] * len(items)
    held = zip(items[:: 2 if kind == "dict" else 1], values, strict=True)
    return m.allocate(type, Entries([Entry(True, key, value) for key, value in held]))


def _as_key(datum: Datum) -> object:
    """Equal for keys that either language could take as one, such as 1 and 1.0."""
    return tuple(map(_as_key, datum.items)) if datum.items else datum.value


def keep_for_all_paths(m: Machine, before: set[Ref]) -> None:
    """What was just allocated belongs to the row's setting, not to the path that first used it."""
    for ref in [ref for ref in m.state.heap if ref not in before]:
        ref.initial, ref.serial = m.state.heap.pop(ref), -1


class RowSupplier:
    def __init__(self, given: dict[Given, Datum], add_more: bool) -> None:
        self.offered = given
        self.used: dict[Given, Datum] = {}
        self._values: dict[Given, Value] = {}
        self._add_more = add_more
        self.wants_global = False

    def given(self, m: Machine, given: Given) -> Value:
        if given not in self._values:
            if given not in self.offered and not self._add_more:
                self.wants_global = given.kind == "global"
                raise Unsure(Cause("stub", given.name, m.line))
            try:
                datum = self.offered.get(given) or self._default(m, given)
            except NoValue:
                raise Unsure(Cause("stub", given.name, m.line)) from None
            self.used[given] = datum
            before = set(m.state.heap)
            try:
                self._values[given] = load(m, datum, given.name)
            except PathEnded:  # its factory raised, which the function must not seem to have done
                raise Exhausted from None
            keep_for_all_paths(m, before)
        return self._values[given]

    def _default(self, m: Machine, given: Given) -> Datum:
        initial = outside.initial_value(m, given.target) if given.kind == "global" else None
        if initial is NULL or isinstance(initial, Bool | Int | Float | Str):
            return snapshot(m, initial)
        return simplest(given.type)


def run(
    language: Semantics,
    function: Function,
    inputs: Inputs,
    limits: Limits,
    preconditions: Sequence[Precondition] = (),
    add_givens: bool = True,
) -> Run:
    """With `add_givens`, whatever else the run turns out to need gets its simplest value."""
    supplier = RowSupplier(dict(inputs.given), add_givens)
    m = Interpreter(language, "concrete", limits, supplier)
    result = Run(inputs, None, m.trace, 0, (), {})
    try:
        arguments = _arguments(m, function, inputs, supplier)
        start(m, function, arguments, preconditions)
        before = {name: _parts(m, value) for name, value in arguments.items()}
        m.fields_used.clear()
        m.printed.clear()
        try:
            run_body(m, function)
            result.outcome = _outcome(m, function, arguments, before, supplier)
        except Unsure as unsure:
            result.outcome = Outcome("unknown", cause=unsure.cause, harmless=False)
            result.stopped = True
        if dropped := _dropped(m, arguments):
            result.outcome, result.stopped = None, False
            raise Unsure(Cause("unmodelled", f"the finalizer of {dropped.type.name}", m.line))
        for name, value in arguments.items():
            used = [field for ref, field in m.fields_used if ref is value]
            result.fields_read |= {(name, field): before[name].get(field) for field in used}
    except (PathEnded, Unsure, Unmodelled, Exhausted) as stop:
        m.trace.gap = stop.cause if isinstance(stop, Unsure) else None
    result.inputs = Inputs(inputs.arguments, tuple(supplier.used.items()))
    result.wants_global = supplier.wants_global and result.stopped
    result.steps, result.hints = m.steps, list(m.hints)
    result.called, result.explored = list(m.called), m.explored
    result.initialized = list(m.initialized)
    return result


def trial(language: Semantics, type: Type, factory: Function) -> Run:
    """A run of the factory on its simplest arguments."""
    try:
        inputs = Inputs(made_by(type, factory, 0).items)
    except NoValue:
        return Run(Inputs(()), None, Trace(), 0, (), {})
    return run(language, factory, inputs, Limits())


def _arguments(
    m: Machine, function: Function, inputs: Inputs, supplier: RowSupplier
) -> dict[str, Value]:
    pairs = zip(function.parameters, inputs.arguments, strict=True)
    arguments = {each.name: load(m, datum, each.name, each) for each, datum in pairs}
    for given, datum in inputs.given:
        if given.kind == "alias" and isinstance(arguments[given.target[1]], Ref):
            arguments[given.target[0]] = arguments[given.target[1]]
            supplier.used[given] = datum
        elif given.kind == "field" and isinstance(owner := arguments[given.target[0]], Ref):
            m.set_field(owner, given.target[1], load(m, datum, given.name))
            supplier.used[given] = datum
    return arguments


def _dropped(m: Machine, arguments: dict[str, Value]) -> Value | None:
    """An object with a finalizer that the test no longer holds. That may have run in the middle of
    the call, so not even the route is known."""
    if not m.finalizable:
        return None
    m.unknowns.escape([*arguments.values(), *m.variables.values()])
    m.unknowns.escape(way.value for way in m.trace.exits)
    return next((each for each in m.finalizable if each not in m.unknowns.escaped), None)


def _known(m: Machine, value: Value) -> Datum | None:
    try:
        return snapshot(m, value)
    except Unmodelled:
        return None


def _parts(m: Machine, value: Value) -> dict[str | None, Datum | None]:
    """What a test could check afterwards: each field of an object, or a collection whole."""
    cell = m.state.cell(value) if isinstance(value, Ref) and not value.shared else None
    if isinstance(cell, Fields) and not any(name.startswith("$") for name in cell.known):
        return {name: _known(m, held) for name, held in cell.known.items()}
    return {} if cell is None else {None: _known(m, value)}


def _outcome(
    m: Machine,
    function: Function,
    arguments: dict[str, Value],
    before: dict[str, dict[str | None, Datum | None]],
    supplier: RowSupplier,
) -> Outcome | None:
    if len(m.trace.exits) != 1:
        return None
    _, value, origin = m.trace.exits[0]
    changes = [
        Change(name, field, after)
        for name, argument in arguments.items()
        for field, after in _parts(m, argument).items()
        if after is not None and after != before[name].get(field)
    ]
    for given, datum in supplier.used.items():
        if isinstance(given.target, Global) and given.target in m.variables:
            after = _known(m, m.field(m.variables[given.target], given.target.name))
            comparable = not datum.factory and datum.type.kind != "mock"
            if after is not None and after != datum and comparable:
                changes.append(Change(given.name, None, after, given.target))
    texts = [part.text for part in m.printed if part.text is not None]
    printed = "".join(texts) if len(texts) == len(m.printed) else ""
    ending = Outcome("returns", changes=tuple(changes), printed=printed)
    if origin is not None and isinstance(value, Ref):
        cell = m.state.cell(value)
        message = cell.known.get("$message") if isinstance(cell, Fields) else None
        text = message.text if isinstance(message, Str) else None
        raised = replace(ending, kind="raises", error=value.type, message=text)
        return replace(raised, implicit=origin.implicit, line=origin.line)
    if origin is None and function.returns is None:
        return ending
    if origin is None and (result := _known(m, value)) is not None:
        return replace(ending, value=result)
    causes = list(m.trace.causes.values())
    cause = causes[-1] if causes else Cause("unmodelled", value.type.name, m.line)
    return Outcome("unknown", cause=cause)
