"""The set-up that a class's tests share: a `@Mock` for each collaborator, and the receiver.

It follows from the class's fields and constructors alone, and never from its rows. So an edit to
one method leaves the tests of the others as they are.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, TypeAlias

from covanalyze.ir.data import Datum, Inputs, Outcome
from covanalyze.ir.types import Type
from covanalyze.languages.java.emit import injecting, safety
from covanalyze.languages.java.emit.injecting import Slot
from covanalyze.languages.java.emit.mocks import MockingWriter, is_final, is_setting, mockito_has
from covanalyze.languages.java.emit.throwing import Throws
from covanalyze.languages.java.emit.type_names import Blocked, Initialized
from covanalyze.languages.java.emit.writer import short_name
from covanalyze.languages.java.inputs import preparing
from covanalyze.languages.java.inputs.preparing import PreparedFactory, Step
from covanalyze.languages.java.program import ir_types, missing, roles, types
from covanalyze.languages.java.program.classes import UserClass, UserField
from covanalyze.languages.java.program.functions import THIS, UserMethod
from covanalyze.languages.java.program.initializers import reached_names
from covanalyze.languages.java.program.reachability import ReachableCode
from covanalyze.languages.java.program.types import StaticType
from covanalyze.languages.java.program.units import JavaProgram
from covanalyze.languages.java.semantics.stubs import is_builder
from covanalyze.languages.java.syntax.tree import Syntax
from covanalyze.symbolic.machine import Limits
from covanalyze.symbolic.modes import concrete

Opener: TypeAlias = Literal["extension", "openMocks", "initMocks"]
# From this many mocks on, a method that passes them reads better than a call of the constructor.
_MOCKS_FOR_A_MAKER = 3


@dataclass(frozen=True)
class Fixture:
    """`mocks` and `receiver` declare fields, each as a type and a name. The statements of `set_up`
    make the receiver. If there are none, `@InjectMocks` does."""

    opener: Opener
    mocks: tuple[str, ...]
    # Those of the `mocks` whose type is raw.
    raw: frozenset[str]
    imports: tuple[str, ...]
    initialized: frozenset[Initialized]
    receiver: str | None = None
    set_up: tuple[str, ...] = ()
    helpers: tuple[str, ...] = ()
    throws: Throws = ""


def _opener(program: JavaProgram) -> Opener:
    """`openMocks` came with Mockito 3.4. Only `initMocks` is in every version."""
    if mockito_has(program, "junit/jupiter/MockitoExtension"):
        return "extension"
    return "openMocks" if mockito_has(program, "MockitoAnnotations", "openMocks") else "initMocks"


def _steps_of(made: Datum) -> list[tuple[Step, slice]]:
    return list(made.factory.slices()) if isinstance(made.factory, PreparedFactory) else []


class SharedSetUp:
    """What the tests of one top-level class can share. Get it from `of`."""

    def __init__(self, cls: UserClass) -> None:
        self.cls = cls
        first = next(iter(cls.factories), None)
        is_constructor = isinstance(first, UserMethod) and first.constructor
        self._constructor = first if isinstance(first, UserMethod) and is_constructor else None
        self._out = MockingWriter(cls.unit, ())
        self._mock_types: dict[str, Type] = {}
        self.slots = {slot.path: slot for slot in self._find_slots()}
        self.receiver = self._out.variable(short_name(types.of_class(cls)))

    def _find_slots(self) -> Iterator[Slot]:
        cls, constructor = self.cls, self._constructor
        if constructor is None:
            return
        declared = zip(constructor.formal_types, constructor.formals, strict=True)
        for parameter, (type, node) in zip(constructor.parameters, declared, strict=True):
            yield from self._slot(parameter.name, parameter.type, type, node.get("type"))
        # `clone` copies fields that no code reads.
        for field in () if "java.lang.Cloneable" in cls.ancestors else cls.instance_fields.values():
            if field.owner.compiled or field.key != field.name or not roles.is_injected(field):
                continue
            step = preparing.injecting_step(cls, field)
            if isinstance(step, UserField) or injecting.only_assigns(step, field):
                added = preparing.after(cls, constructor, [step]).parameters[-1]
                slots = self._slot(added.name, added.type, field.declared, field.type_node, field)
                yield from (each._replace(step=step) for each in slots)

    def _slot(
        self,
        name: str,
        tried: Type,
        declared: StaticType,
        written: Syntax | None,
        field: UserField | None = None,
    ) -> Iterator[Slot]:
        """One, if rows try a mock for it first, and every test can afford to make that."""
        mock, path = tried.candidates[0], f"{THIS}.{name}"
        if mock.kind != "mock" or path in self._mock_types:
            return
        type = ir_types.static_of(mock)
        if is_builder(type.cls) or (type.cls and is_final(type.cls)):
            return
        own = [type.cls] if isinstance(type.cls, UserClass) and not type.cls.compiled else []
        if safety.harm_of_initializing(own) or missing.needed_to_load(own):
            return
        with suppress(Blocked):
            self._out.new_mock(type, ())
            is_spelled_out = written is not None and "?" not in written.text
            if (
                declared.erased == type
                and is_spelled_out
                and self._out.has_plain_arguments(declared)
            ):
                type = declared
            self._mock_types[path] = mock
            yield Slot(path, self._out.variable(field.name if field else name), type, field)

    @property
    def names(self) -> list[str]:
        return [slot.name for slot in self.slots.values()]

    def by_path(self, method: UserMethod) -> dict[str, Slot]:
        """To a constructor's own rows, the collaborators are its arguments."""
        if not method.constructor:
            return self.slots
        return {path.removeprefix(f"{THIS}."): slot for path, slot in self.slots.items()}

    @property
    def makers(self) -> dict[UserMethod, dict[int, str]]:
        """See `MockingWriter.makers`."""
        constructor = self._constructor
        if constructor is None or constructor.variables or constructor.called.varargs:
            return {}
        slots = (self.slots.get(f"{THIS}.{name}") for name in constructor.formal_names)
        fixed = {at: slot.name for at, slot in enumerate(slots) if slot and not slot.field}
        return {constructor: fixed} if len(fixed) >= _MOCKS_FOR_A_MAKER else {}

    @property
    def expects_mockito(self) -> bool:
        """Whether even a test that needs no Mockito may take it to be there."""
        program = self.cls.unit.program
        if not program.dependencies.class_path:
            return roles.is_component(self.cls)
        return mockito_has(program, "Mockito")

    def is_raw(self, slot: Slot) -> bool:
        return self._out.has_raw_type([f"{self._out.declared_name(slot.type)} it"])

    @cached_property
    def mocks_alone(self) -> Fixture:
        out = self._out
        declared = {f"{out.declared_name(it.type)} {it.name}": it for it in self.slots.values()}
        raw = frozenset(text for text, slot in declared.items() if self.is_raw(slot))
        opener = _opener(self.cls.unit.program)
        return Fixture(opener, tuple(declared), raw, out.imports(), frozenset(out.initialized))

    @cached_property
    def _arguments(self) -> tuple[Datum, ...] | None:
        """The constructor's, if they are all mocks and it does nothing that a row could tell."""
        constructor = self._constructor
        assert constructor is not None
        paths = [f"{THIS}.{name}" for name in constructor.formal_names]
        if not all(path in self.slots and not self.slots[path].field for path in paths):
            return None
        mocks = tuple(Datum(self._mock_types[path]) for path in paths)
        run = concrete.run(self.cls.unit.program.semantics, constructor, Inputs(mocks), Limits())
        outcome = run.outcome
        if outcome is None or run.stopped or outcome.kind == "raises":
            return None
        return None if run.inputs.given or outcome.calls or outcome.printed else mocks

    @cached_property
    def with_receiver(self) -> Fixture | None:
        cls, constructor, mocks = self.cls, self._constructor, self.mocks_alone
        if constructor is None or self._arguments is None:
            return None
        out, slots = MockingWriter(cls.unit, ()), list(self.slots.values())
        try:
            declared = f"{out.type_name(types.of_class(cls))} {self.receiver}"
            if not injecting.is_exact(cls, constructor, slots):
                passed = [slot.name for slot in slots if not slot.field]
                made = out.call(constructor, passed, self._arguments)
                out.statements.append(f"{self.receiver} = {made};")
                for slot in (each for each in slots if each.step):
                    assert slot.step is not None
                    mock = Datum(self._mock_types[slot.path])
                    out.take_step(cls, self.receiver, slot.step, [slot.name], [mock])
        except Blocked:
            return None
        helpers = out.helpers()
        return replace(
            mocks,
            receiver=declared,
            set_up=tuple(out.statements),
            helpers=helpers,
            throws=out.throws,
            imports=(*mocks.imports, *out.imports()),
            initialized=mocks.initialized | out.initialized,
        )

    def is_receiver_of(self, row: Inputs, outcome: Outcome, footprint: safety.Footprint) -> bool:
        """Whether the shared object will do for the row's, once the row's other steps are taken."""
        made = row.arguments[0]
        factory = made.factory
        base = factory.base if isinstance(factory, PreparedFactory) else factory
        if self.with_receiver is None or base is not self._constructor or outcome.printed:
            return False
        assert self._arguments is not None
        pairs = zip(self._arguments, made.items, strict=False)
        if any(ours.type.name != it.type.name or it.type.kind != "mock" for ours, it in pairs):
            return False
        return self._can_be_made_early(row, outcome) and self._takes_all_mocks(
            made, outcome, footprint
        )

    def _can_be_made_early(self, row: Inputs, outcome: Outcome) -> bool:
        """It is made before the test sets a static field or replaces a class."""
        givens = [given for given, _ in row.given]
        reach = self._reach
        if any(it.kind == "global" and it.target.field in reach.fields for it in givens):
            return False
        is_replacing = any(it.kind == "stub" and it.target.mock is None for it in givens)
        owners = {each.owner for each in reach.functions if isinstance(each, UserMethod)}
        calls_out = reach.library or reach.dependencies or owners - {*self.cls.superclasses}
        is_apart = outcome.is_set_up_stubbed is False and not any(map(is_setting, givens))
        return is_apart or not (is_replacing and calls_out)

    @cached_property
    def _reach(self) -> ReachableCode:
        assert self._constructor is not None
        return ReachableCode([self._constructor], [self.cls], initializes=False)

    def _takes_all_mocks(self, made: Datum, outcome: Outcome, footprint: safety.Footprint) -> bool:
        """It has every injected field from the start. The row may have left one null, or set it
        only after some other method had run."""
        steps = [step for step, _ in _steps_of(made)]
        for slot in (each for each in self.slots.values() if each.field):
            assert slot.field is not None
            is_set = slot.step in steps
            before = steps[: steps.index(slot.step)] if slot.step and is_set else steps
            nodes = [each.node for each in before if isinstance(each, UserMethod)]
            if any(slot.field.name in reached_names(it, nodes) for it in self.cls.superclasses):
                return False
            if not is_set and footprint.may_read(slot.field, outcome):
                return False
        return True

    def finish_receiver(self, out: MockingWriter, made: Datum) -> str:
        """Writes the steps that are the row's own. Gives the receiver's name."""
        texts = out.parts(made, THIS)
        paths = [f"{THIS}.{name}" for name in made.factory.locals_in] if made.factory else []
        count = len(self._arguments or ())
        if texts[:count] != self.names[:count]:
            raise Blocked("the row needs a mock of its own for the constructor")
        for step, where in _steps_of(made):
            slot = self.slots.get(paths[where.start]) if texts[where] else None
            if not (slot and slot.step is step and texts[where] == [slot.name]):
                out.take_step(self.cls, self.receiver, step, texts[where], made.items[where])
        return self.receiver

    def within_reach(self, method: UserMethod, paths: Sequence[str]) -> list[str]:
        """The names of those mocks that the method might come to call, if its code were wrong."""
        chain = [each for each in self.cls.superclasses if not each.compiled]
        reached = {name for each in chain for name in reached_names(each, [method.node])}
        slots, fields = self.by_path(method), self.cls.instance_fields
        own = ((slots[path].name, path.removeprefix(f"{THIS}.")) for path in paths)
        return [mock for mock, name in own if name in reached or name not in fields]


def of(method: UserMethod, row: Inputs) -> SharedSetUp | None:
    """None unless the row is about an object of a top-level class that has collaborators."""
    cls = method.owner
    if cls.outer or cls.snippet or cls.variables or method.static:
        return None
    if method.has_receiver and ir_types.class_of(row.arguments[0].type) is not cls:
        return None
    shared = cls.analysis(SharedSetUp)
    return shared if shared.slots else None
