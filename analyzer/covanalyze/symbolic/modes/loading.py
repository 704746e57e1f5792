"""Building a row's arguments and givens in the heap."""

from dataclasses import replace

from covanalyze.ir.data import Cause, Datum, Given
from covanalyze.ir.program import Parameter
from covanalyze.ir.types import ANY, NONE, guess
from covanalyze.symbolic import outside
from covanalyze.symbolic.cells import Entries, Entry, Items
from covanalyze.symbolic.control import running
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.modes.simplest import NoValue, simplest
from covanalyze.symbolic.modes.snapshot import snapshot
from covanalyze.symbolic.refinement import Lessons, Replacement, Source, stand_in
from covanalyze.symbolic.signals import Exhausted, PathEnded, Unsure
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


def load(
    m: Machine,
    datum: Datum,
    path: str,
    parameter: Parameter | None = None,
    source: Source | None = None,
) -> Value:
    """Build the datum in the heap. `path` is the expression that reaches it.

    With a `source`, the run's findings know where in the row each part came from.
    """
    value = _built(m, datum, path, parameter, source)
    if datum.type.kind == "none" and source:  # what a command gives was not chosen
        m.findings.has_null |= source.declared.candidates[:1] != (NONE,)
    if source and datum.type.kind != "enum" and (value is not NULL or source.is_guess):
        m.findings.sources[value] = source
    return value


def _item(
    m: Machine, datum: Datum, index: int, path: str, taken: Parameter | None, source: Source | None
) -> Value:
    args = datum.type.args
    declared = taken.type if taken else args[index % len(args)] if args else ANY
    return load(m, datum.items[index], path, taken, source and source.inner(index, path, declared))


def _built(
    m: Machine, datum: Datum, path: str, parameter: Parameter | None, source: Source | None
) -> Value:
    type, kind = datum.type.plain, datum.type.kind
    if kind in ("bool", "int", "float", "str"):
        return constant(type, datum.value)
    if kind == "none":
        return NULL
    if kind == "default":
        assert parameter is not None and parameter.default is not None
        try:
            return running.evaluate(m, parameter.default)
        except (Unsure, Unmodelled):
            others = parameter.type.candidates
            m.findings.unbuilt += [Replacement(source, each) for each in others[:2] if source]
            raise
    if kind == "enum":
        assert type.cls is not None
        return m.read_global(type.cls.members[datum.value])
    if kind == "mock":
        return Mock(path, type)
    if kind == "raise":
        return Host(datum if datum.factory else None, type)
    if kind == "object" and datum.factory:
        taken = enumerate(datum.factory.parameters)
        made = [_item(m, datum, at, f"{path}.{each.name}", each, source) for at, each in taken]
        try:
            if (name := datum.factory.stub_name) and m.supplier and m.supplier.stubs(name):
                raise Unsure(Cause("stub", name, m.line))
            instance = m.call(datum.factory, made)
        except (PathEnded, Unsure, Unmodelled, Exhausted) as stop:
            if not (made and isinstance(stop, PathEnded)):  # it may accept other arguments
                m.trace.factories.setdefault(datum.factory, False)
            if mocked := source and stand_in(source):
                m.findings.not_built(mocked)
                if isinstance(stop, PathEnded | Exhausted):
                    m.findings.refused(mocked, datum.factory)
            raise
        m.trace.factories[datum.factory] = True
        return instance
    if kind in ("object", "code"):
        raise Unmodelled(type.name)
    items = [_item(m, datum, at, f"{path}[{at}]", None, source) for at in range(len(datum.items))]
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
    """With `is_open`, a given that the row lacks gets its simplest value."""

    def __init__(
        self, given: dict[Given, Datum], is_open: bool, lessons: Lessons | None = None
    ) -> None:
        self.offered = given
        self._lessons = Lessons() if lessons is None else lessons
        self._stubbed = {each.name for each in given if each.kind == "stub"}
        self.used: dict[Given, Datum] = {}
        # In order, and as often as the run asks.
        self.asked: list[Given] = []
        self._values: dict[Given, Value] = {}
        self.is_open = is_open
        self.wants_global = False
        self.set_up_stubs: set[str] = set()

    def stubs(self, name: str) -> bool:
        return name in self._stubbed or (self.is_open and name in self._lessons.stubbed)

    def given(self, m: Machine, given: Given) -> Value:
        if given.kind == "stub" and not m.started:
            self.set_up_stubs.add(given.name)
        self.asked.append(given)
        if given not in self._values:
            is_guess = given.type.is_guess
            if given.name in self._lessons.types and is_guess:
                options = self._lessons.candidates(given.name, given.type.candidates)
                given = replace(given, type=guess(*options))
            if given not in self.offered and not self.is_open:
                self.wants_global = given.kind == "global"
                raise Unsure(Cause("stub", given.name, m.line))
            try:
                datum = self.offered.get(given) or self.default(m, given)
            except NoValue:
                raise Unsure(Cause("stub", given.name, m.line)) from None
            self.used[given] = datum
            self._stubbed |= {given.name} if given.kind == "stub" else set()
            before, calls, operands = set(m.state.heap), len(m.stub_calls), m.operands
            source = Source(given, (), given.name, datum, given.type)
            try:
                self._values[given] = load(m, datum, given.name, None, source)
            except PathEnded:  # its factory raised, which the function must not seem to have done
                raise Exhausted from None
            if len(m.stub_calls) > calls:  # a test builds it earlier, and out of turn
                plain = m.findings.plain_mock if is_guess else None
                mocked = Replacement(source, plain) if plain else stand_in(source)
                m.findings.repairs += [mocked] if mocked else []
                raise Exhausted
            m.operands = operands
            self.used[given] = self.used.pop(given)  # after those that building it has used
            keep_for_all_paths(m, before)
        return self._values[given]

    def default(self, m: Machine, given: Given) -> Datum:
        initial = outside.initial_value(m, given.target) if given.kind == "global" else None
        if initial is NULL or isinstance(initial, Bool | Int | Float | Str):
            return snapshot(m, initial)
        return simplest(given.type)
