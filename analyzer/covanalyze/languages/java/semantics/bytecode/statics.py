"""The values of a dependency's static fields.

The class's initializer is cut into its statements, and each field is worked out from just those
that set it up. So a statement that cannot be followed costs only the fields that it touches.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from covanalyze.languages.java import library
from covanalyze.languages.java.globals import initialization
from covanalyze.languages.java.globals.immutability import is_immutable, is_immutable_type
from covanalyze.languages.java.program.classes import UserClass, UserField
from covanalyze.languages.java.program.compiled import CompiledClass, CompiledStatic
from covanalyze.languages.java.semantics.bytecode import instructions, operations
from covanalyze.languages.java.semantics.bytecode.frames import Frame, method_of
from covanalyze.languages.java.semantics.bytecode.mentions import INITIALIZER, Mentions
from covanalyze.languages.java.source.class_files import Member
from covanalyze.symbolic import outside
from covanalyze.symbolic.cells import Fields
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.signals import Exhausted, PathEnded, Unsure
from covanalyze.symbolic.values import NULL, Int, Ref, Unmodelled, Value

_CALLS = ("invokevirtual", "invokespecial", "invokestatic")
# A statement may end with one of these, or with a call that gives nothing.
_LAST = ("putstatic", "pop", "pop2", "return")
# The array of an enum's constants, of which `values()` gives out only copies.
_CONSTANTS = "$VALUES"


class _Statement(NamedTuple):
    """Instructions by index, with the class's own static fields that they assign and read.
    The fields that it `reaches` are read by the methods that it calls."""

    start: int
    end: int
    assigns: set[str]
    reads: set[str]
    reaches: set[str]

    def sets_up(self, name: str) -> bool:
        return name in self.assigns or (name in self.reads and not self.assigns)


class ClassInitializer:
    def __init__(self, cls: CompiledClass) -> None:
        self._cls = cls
        self._member = cls.file.methods.get(INITIALIZER)
        self._mentions = Mentions(cls)
        self._kept: dict[UserField, bool] = {}

    def _ends(self, member: Member) -> Iterator[int]:
        """No jump, handler or local variable reaches across the end of a statement."""
        listing, file = method_of(self._cls, member).listing, self._cls.file
        index, last_use = listing.index, dict[int, int]()
        spans = [(index[it.start], index[it.target]) for it in listing.handlers]
        for at, each in enumerate(listing.instructions):
            spans += [
                (min(at, index[to]), max(at, index[to]) - 1) for to in instructions.targets(each)
            ]
            if each.name == "load":
                spans.append((last_use.get(each.operand, 0), at))
            if each.name in ("load", "store"):
                last_use[each.operand] = at
        inside = {at for first, last in spans for at in range(first, last)}
        for at, (_, name, operand) in enumerate(listing.instructions):
            called = file.reference(operand) if name in _CALLS else None
            is_command = called and called.descriptor[-1] == "V" and called.name != "<init>"
            is_joined = any(last == at for _, last in spans) and name in ("store", "goto")
            if at not in inside and (is_command or is_joined or name in _LAST):
                yield at + 1

    @cached_property
    def _statements(self) -> list[_Statement]:
        member, found, start = self._member, [], 0
        for end in self._ends(member) if member else ():
            assert member is not None
            code = method_of(self._cls, member).listing.instructions[start:end]
            assigns, reads = (
                self._mentions.fields(self._cls, code, kind) for kind in ("putstatic", "getstatic")
            )
            found.append(_Statement(start, end, assigns, reads, self._mentions.reached(code)))
            start = end
        return found

    def _from_first_store(self, name: str) -> list[_Statement]:
        at = next((n for n, each in enumerate(self._statements) if name in each.assigns), None)
        return [] if at is None else self._statements[at:]

    def _is_too_early(self, name: str, later: Sequence[_Statement]) -> bool:
        """Whether a read before these statements may differ from one after them."""
        field = self._cls.own_fields.get(name)
        if field and is_immutable_type(field.declared):
            return any(name in each.assigns for each in later)
        return any(each.sets_up(name) for each in later)

    def value(self, m: Machine, field: UserField) -> Value:
        name, statics = field.name, dict[str, Value]()
        statements = self._from_first_store(name)
        for at, each in enumerate(statements[: 1 if field.node.kind == "enum_constant" else None]):
            if each.sets_up(name):
                others = (each.reads | each.reaches) - {name}
                if any(self._is_too_early(it, statements[at + 1 :]) for it in others):
                    raise Unmodelled(field.title)
                assert self._member is not None
                method = method_of(self._cls, self._member)
                frame = Frame(m, method, statics)
                frame.end = each.end
                frame.run(each.start, [], [NULL] * method.listing.slots)
            elif not each.assigns.isdisjoint(statics):
                raise Unmodelled(field.title)
        # Each of several fields would get its own copy of objects that they share.
        if name not in statics or (len(statics) > 1 and isinstance(statics[name], Ref)):
            raise Unmodelled(field.title)
        descriptor = next(each.descriptor for each in self._cls.file.fields if each.name == name)
        return operations.from_stack(m, statics[name], descriptor)

    def enum_constant(self, m: Machine, field: UserField) -> Value:
        """One that cannot be followed still has its identity, name and ordinal."""
        try:
            made = self.value(m, field)
            if not m.trace.causes:
                return self._as_left(m, field, made)
        except (PathEnded, Unsure, Exhausted, Unmodelled):
            m.steps = 0
        m.trace.causes.clear()
        ordinal = Int(list(self._cls.members).index(field.name), library.INT)
        named = {"$name": library.string(field.name), "$ordinal": ordinal}
        return m.allocate(self._cls.type, Fields(named, f"?{self._cls.qualified}:{field.name}"))

    def _as_left(self, m: Machine, field: UserField, constant: Value) -> Value:
        """If a later statement gets hold of the constant, only what cannot change stays known."""
        later = (
            it for it in self._from_first_store(field.name)[1:] if _CONSTANTS not in it.assigns
        )
        is_held = any({field.name, _CONSTANTS} & (each.reads | each.reaches) for each in later)
        if is_held and isinstance(constant, Ref) and isinstance(constant.type.cls, UserClass):
            declared, known = constant.type.cls.instance_fields, m.read(constant, Fields).known
            kept = {
                key: value
                for key, value in known.items()
                if key not in declared or (declared[key].final and is_immutable(value))
            }
            if len(kept) < len(known):
                m.write(constant, Fields(kept, f"?{self._cls.qualified}:{field.name}"))
        return constant

    def _is_never_stored(self, field: UserField) -> bool:
        is_private = "private" in field.modifiers
        return field.final or (is_private and not self._mentions.is_assigned(field.name))

    def keeps_value(self, m: Machine, field: UserField) -> bool:
        if field not in self._kept:
            self._kept[field] = True  # what the later statements see
            is_kept = False
            try:
                is_kept = self._is_never_stored(field) and self._is_left_alone(m, field)
            finally:
                self._kept[field] = is_kept
        return self._kept[field]

    def _is_left_alone(self, m: Machine, field: UserField) -> bool:
        """A run stops where it would change a shared object. So a later statement leaves the
        field's object alone if the field that the statement assigns can be worked out and is
        left alone too, since the two may share objects."""
        value = outside.initial_value(m, field.analysis(CompiledStatic))
        if value is None or is_immutable(value) or field.name == _CONSTANTS:
            return value is not None
        if self._mentions.seems_changed(field.name):
            return False
        for each in self._from_first_store(field.name)[1:]:
            if field.name in each.reaches or (field.name in each.reads and each.assigns):
                others = [self._cls.own_fields.get(name) for name in each.assigns]
                if not (others and all(it and self._is_settled(m, it) for it in others)):
                    return False
        return True

    def _is_settled(self, m: Machine, field: UserField) -> bool:
        value = outside.initial_value(m, field.analysis(CompiledStatic))
        is_constant = field.node.kind == "enum_constant"
        return initialization.is_known(value) and (is_constant or self.keeps_value(m, field))
