"""The values of a dependency's static fields.

The class's initializer is cut into its statements, and each field is worked out from just those
that set it up. So a statement that cannot be followed costs only the fields that it touches.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from covanalyze.languages.java import library
from covanalyze.languages.java.globals import initialization
from covanalyze.languages.java.globals.immutability import is_immutable
from covanalyze.languages.java.program.classes import UserField
from covanalyze.languages.java.program.compiled import CompiledClass, CompiledStatic
from covanalyze.languages.java.semantics.bytecode import instructions, operations
from covanalyze.languages.java.semantics.bytecode.frames import Frame, method_of
from covanalyze.languages.java.source.class_files import Member, Reference
from covanalyze.symbolic import outside
from covanalyze.symbolic.cells import Fields
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.signals import Exhausted, PathEnded, Unsure
from covanalyze.symbolic.values import NULL, Int, Ref, Unmodelled, Value

_CALLS = ("invokevirtual", "invokespecial", "invokestatic")
# A statement may end with one of these, or with a call that gives nothing.
_LAST = ("putstatic", "pop", "pop2")


class _Statement(NamedTuple):
    """Instructions by index, with the class's own static fields that they assign and read.
    The fields that it `reaches` are read by the class's methods that it calls."""

    start: int
    end: int
    assigns: set[str]
    reads: set[str]
    reaches: set[str]


class ClassInitializer:
    def __init__(self, cls: CompiledClass) -> None:
        self._cls = cls
        self._member = cls.file.methods.get(("<clinit>", "()V"))
        self._kept: dict[UserField, bool] = {}

    def _own(self, method: Member, kind: str, span: slice = slice(None)) -> Iterator[Reference]:
        """The class's own members that instructions of this kind refer to."""
        file = self._cls.file
        for _, name, operand in method_of(self._cls, method).listing.instructions[span]:
            is_wanted = name.startswith(kind) and name != "invokedynamic"
            if is_wanted and (reference := file.reference(operand)).owner == file.name:
                yield reference

    def _reached(self, start: Member, span: slice) -> set[str]:
        methods = self._cls.file.methods
        waiting, seen = list(self._own(start, "invoke", span)), set[Member]()
        while waiting:
            if (method := methods.get(waiting.pop()[1:])) and method not in seen:
                seen.add(method)
                waiting += self._own(method, "invoke")
        return {each.name for method in seen for each in self._own(method, "getstatic")}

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
            span = slice(start, end)
            assigns, reads = (
                {each.name for each in self._own(member, kind, span)}
                for kind in ("putstatic", "getstatic")
            )
            found.append(_Statement(start, end, assigns, reads, self._reached(member, span)))
            start = end
        return found

    def _from_first_store(self, name: str) -> list[_Statement]:
        at = next((n for n, each in enumerate(self._statements) if name in each.assigns), None)
        return [] if at is None else self._statements[at:]

    def value(self, m: Machine, field: UserField) -> Value:
        name, statics = field.name, dict[str, Value]()
        for each in self._from_first_store(name):
            if name in each.assigns or (name in each.reads and not each.assigns):
                assert self._member is not None
                method = method_of(self._cls, self._member)
                frame = Frame(m, method, statics)
                frame.end = each.end
                frame.run(each.start, [], [NULL] * method.listing.slots)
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
                return made
        except (PathEnded, Unsure, Exhausted, Unmodelled):
            m.steps = 0
        m.trace.causes.clear()
        ordinal = Int(list(self._cls.members).index(field.name), library.INT)
        named = {"$name": library.string(field.name), "$ordinal": ordinal}
        return m.allocate(self._cls.type, Fields(named, f"?{self._cls.qualified}:{field.name}"))

    def _is_never_stored(self, field: UserField) -> bool:
        others = (it for it in self._cls.file.methods.values() if it is not self._member)
        stored = (each.name for method in others for each in self._own(method, "putstatic"))
        return field.final or ("private" in field.modifiers and field.name not in stored)

    def keeps_value(self, m: Machine, field: UserField) -> bool:
        if field not in self._kept:
            self._kept[field] = True  # what the later statements see
            self._kept[field] = self._is_never_stored(field) and self._is_left_alone(m, field)
        return self._kept[field]

    def _is_left_alone(self, m: Machine, field: UserField) -> bool:
        """A run stops where it would change a shared object. So a later statement leaves the
        field's object alone if the field that the statement assigns can be worked out."""
        value = outside.initial_value(m, field.analysis(CompiledStatic))
        if value is None or is_immutable(value):
            return value is not None
        for each in self._from_first_store(field.name)[1:]:
            if field.name in each.reaches or (field.name in each.reads and each.assigns):
                others = [self._cls.own_fields.get(name) for name in each.assigns]
                values = [
                    it and outside.initial_value(m, it.analysis(CompiledStatic)) for it in others
                ]
                if not (values and all(it and initialization.is_known(it) for it in values)):
                    return False
        return True
