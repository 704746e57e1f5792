"""The class to extract a machine from: its state field, and the methods that may be events."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from covanalyze.ir.data import Datum
from covanalyze.ir.program import Function
from covanalyze.ir.types import Type
from covanalyze.languages.language import Inheritance, Language, SourceFile
from covanalyze.suite.search.instances import CallResult, Evaluator
from covanalyze.symbolic import terms, text
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.modes.loading import load
from covanalyze.symbolic.modes.snapshot import snapshot
from covanalyze.symbolic.nodes import BoolTerm
from covanalyze.symbolic.unknowns import declared_field
from covanalyze.symbolic.values import Bool, Int, Ref, Str, Unmodelled, Value, options

MAX_STATES = 100


class Turn(NamedTuple):
    """One outcome of one event in one state. `error` names the exception, if there is one."""

    source: str
    event: str
    target: str
    error: str | None = None


class ClassUnderTest:
    """`states` grows as values of the field are met. `methods` are named as events are."""

    def __init__(
        self,
        language: Language,
        source: SourceFile,
        cls: Inheritance,
        methods: Sequence[Function],
        field: str,
    ) -> None:
        self.language = language
        self.source = source
        self.receiver = replace(methods[0].parameters[0], type=own_type(cls))
        self.inheritance = cls
        self.name = cls.name
        self.field = field
        self.methods = dict(_events(methods))
        self.evaluator = Evaluator(language, self.receiver.name, self._state)
        self.states: dict[str, Datum] = {}
        # An enum's constants, whether or not the field ever holds them.
        self.members: list[str] = []
        # Methods left out because they only store the state that they are given.
        self.setters: list[str] = []
        self._names: dict[tuple[str, object], str] = {}

    def _state(self, m: Machine, ref: Ref) -> Datum:
        return _state_datum(m, self.language.get_attribute(m, ref, self.field))

    def inherits(self, method: Function) -> bool:
        return method.name.rpartition(".")[0] != self.name

    def line_of(self, method: Function) -> int | None:
        """None for an inherited method that is written in another file."""
        return None if method in self.inheritance.in_other_files else method.span.line

    def learn(self, first: CallResult) -> None:
        """Take the states that there are from the field's value in a new object, or its type."""
        declared = declared_field(first.after.ref, self.field).type.candidates
        for type in (first.state.type, *declared):
            if type.kind == "enum" and type.cls and not self.members:
                self.members = [self.named(Datum(type, name)) for name in type.cls.members]

    def named(self, datum: Datum) -> str:
        key = datum.type.kind, datum.value
        if key not in self._names:
            bare = datum.type.kind in ("enum", "str") and datum.value.isprintable()
            bare = bare and datum.value.strip() and datum.value not in self.states
            self._names[key] = datum.value if bare else self.language.unparse(datum)
            self.states[self._names[key]] = datum
        return self._names[key]

    def name_of(self, m: Machine, value: Value) -> str | None:
        """The state that a value is, if it is a constant."""
        try:
            return self.named(_state_datum(m, value))
        except Unmodelled:
            return None

    def holds(self, m: Machine, ref: Ref, state: str) -> BoolTerm:
        """Where the object is known to be in the state."""
        held = options(self.language.get_attribute(m, ref, self.field))
        return terms.any_of(terms.and_(guard, self.is_state(m, it, state)) for guard, it in held)

    def is_state(self, m: Machine, value: Value, state: str) -> BoolTerm:
        wanted = load(m, self.states[state], self.field)
        if isinstance(value, Int) and isinstance(wanted, Int):
            return terms.eq(value.term, wanted.term)
        if isinstance(value, Bool) and isinstance(wanted, Bool):
            return terms.iff(value.term, wanted.term)
        if isinstance(value, Str) and isinstance(wanted, Str):
            with suppress(Unmodelled):
                return text.equal(m, value, wanted)
        return value is wanted


def _state_datum(m: Machine, value: Value) -> Datum:
    """Raises `Unmodelled` unless the value is a constant that can be a state."""
    datum = snapshot(m, value)
    if datum.type.kind not in ("enum", "str", "int", "bool", "none"):
        raise Unmodelled(f"a state of the type {datum.type.name}")
    return datum


def own_type(cls: Inheritance) -> Type:
    """The class as its constructors make it, without the shortcuts that rows take."""
    type = cls.type
    return next(iter((type.bound or type).candidates), type)


def simple_name(function: Function) -> str:
    return function.name.rpartition(".")[2]


def _events(methods: Sequence[Function]) -> Iterator[tuple[str, Function]]:
    """Overloads are told apart by their number, in the order of the source, own ones first."""
    seen: Counter[str] = Counter()
    for method in methods:
        name = simple_name(method)
        seen[name] += 1
        yield name if seen[name] == 1 else f"{name}#{seen[name]}", method
