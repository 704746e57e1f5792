"""What a row's inputs hold when the function starts, and which of their fields it then reads.

A row says how to build an object, and a specification says what the object holds. Only building it
shows that: a constructor may rename an argument, derive a field or fill in a default.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

from covanalyze.ir.data import Datum, Given, Inputs
from covanalyze.ir.program import Function
from covanalyze.ir.types import ANY, Type
from covanalyze.symbolic.control.interpreter import Interpreter
from covanalyze.symbolic.machine import Limits, Machine, Semantics
from covanalyze.symbolic.modes.concrete import load_arguments
from covanalyze.symbolic.modes.entry import run_body, start
from covanalyze.symbolic.modes.loading import RowSupplier, load
from covanalyze.symbolic.modes.snapshot import snapshot
from covanalyze.symbolic.refinement import Findings
from covanalyze.symbolic.signals import Exhausted, PathEnded, Unsure
from covanalyze.symbolic.values import Ref, Unmodelled, Value

_STOPS = (PathEnded, Unsure, Unmodelled, Exhausted)


def holds_nothing(datum: Datum) -> bool:
    """Whether it is null, zero, false or empty."""
    plain = ("none", "bool", "int", "float", "str", "tuple", "list", "array", "set", "dict")
    return datum.type.kind in plain and not (datum.value or datum.items)


@dataclass(frozen=True)
class StartingValues:
    """By the name of a parameter or a given, each as a result would be: an object has `fields`.

    One that could not be built is missing. `read` has the `origin` of an object with the name of a
    field. It is None if the run did not end, so that any field may matter.
    """

    arguments: Mapping[str, Datum]
    given: Mapping[str, Datum]
    read: frozenset[tuple[str | None, str]] | None

    def as_read(self, datum: Datum, whole: bool = False) -> Datum:
        """The datum with just the fields that were read or, if `whole`, also all that are not
        null. Hidden fields stay."""

        def matters(name: str, held: Datum) -> bool:
            if name[0] == "$" or (self.read is not None and (datum.origin, name) in self.read):
                return True
            return (whole or self.read is None) and held.type.kind != "none"

        return replace(
            datum,
            items=tuple(self.as_read(each, whole) for each in datum.items),
            fields=tuple(
                (name, self.as_read(held, whole))
                for name, held in datum.fields
                if matters(name, held)
            ),
        )


class _Numbering(Findings):
    """Gives each object in a snapshot an origin of its own."""

    def __init__(self, plain_mock: Type | None) -> None:
        super().__init__(plain_mock)
        self._numbers: dict[Value, str] = {}

    def origin(self, value: Value) -> str:
        return self._numbers.setdefault(value, str(len(self._numbers)))


class _Supplier(RowSupplier):
    """Looks at each given as soon as it is built, before the function can change it."""

    def __init__(self, inputs: Inputs) -> None:
        super().__init__(dict(inputs.given), is_open=False)
        self.built: dict[str, Datum] = {}
        self.is_building = False

    def given(self, m: Machine, given: Given) -> Value:
        was_building, self.is_building = self.is_building, True
        try:
            value = super().given(m, given)
            if given.name not in self.built:
                self.built[given.name] = snapshot(m, value, partly=True)
            return value
        finally:
            self.is_building = was_building


class _Watcher(Interpreter):
    def __init__(self, language: Semantics, limits: Limits, supplier: _Supplier) -> None:
        super().__init__(language, "concrete", limits, supplier)
        self.findings = _Numbering(language.plain_mock)
        self._building = supplier
        self.first_read: set[tuple[str | None, str]] = set()
        self.written: set[tuple[str | None, str]] = set()

    @property
    def _is_watching(self) -> bool:
        return self.started and not self._building.is_building

    def field(self, ref: Ref, name: str) -> Value:
        if self._is_watching and (place := (self.findings.origin(ref), name)) not in self.written:
            self.first_read.add(place)
        return super().field(ref, name)

    def set_field(self, ref: Ref, name: str, value: Value) -> None:
        if self._is_watching:
            self.written.add((self.findings.origin(ref), name))
        super().set_field(ref, name, value)


def _filled(datum: Datum) -> Iterator[tuple[str | None, str]]:
    """Each field in it, however deep, that holds something."""
    yield from ((datum.origin, name) for name, held in datum.fields if not holds_nothing(held))
    for part in (*datum.items, *(held for _, held in datum.fields)):
        yield from _filled(part)


def as_built(language: Semantics, made: Datum) -> Datum | None:
    """What one input holds, if it can be built with no stubs."""
    with suppress(*_STOPS):
        m = Interpreter(language, "concrete", Limits(), RowSupplier({}, is_open=False))
        return snapshot(m, load(m, made, "value"), partly=True)
    return None


def starting_values(
    language: Semantics, function: Function, inputs: Inputs, limits: Limits
) -> StartingValues:
    supplier = _Supplier(inputs)
    m = _Watcher(language, limits, supplier)
    held: dict[str, Datum] = {}
    read = None
    with suppress(*_STOPS):
        arguments = load_arguments(m, function, inputs, supplier)
        held = {name: snapshot(m, value, partly=True) for name, value in arguments.items()}
        for given, _ in inputs.given:
            if given.kind == "field" and given.target[0] in held:
                fields = dict(held[given.target[0]].fields)
                supplier.built[given.name] = fields.get(given.target[1], Datum(ANY))
        start(m, function, arguments, ())
        run_body(m, function)
        # An input that is handed back shows all its fields in the result.
        results = [snapshot(m, way.value, partly=True) for way in m.trace.exits if not way.origin]
        handed_back = {place for result in results for place in _filled(result)}
        read = frozenset(m.first_read | (handed_back - m.written))
    return StartingValues(held, supplier.built, read)
