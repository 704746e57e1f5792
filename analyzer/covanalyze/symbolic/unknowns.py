"""Values that could be anything, and havoc: making unknown all that unseen code could change.

An object has escaped once code or data that we cannot see may hold it. Only escaped objects can be
changed by an unknown call, or be what an opaque value or an external `Ref` really is.
"""

from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING

from covanalyze.ir.data import Cause
from covanalyze.ir.program import Field
from covanalyze.ir.types import ANY, Type
from covanalyze.symbolic import floats, terms
from covanalyze.symbolic.cells import Cell, Entries, Fields, Items, Rest
from covanalyze.symbolic.merge import select
from covanalyze.symbolic.nodes import IntTerm
from covanalyze.symbolic.quantities import MeasuredType
from covanalyze.symbolic.values import (
    NULL,
    UNBOUND,
    Bool,
    Float,
    Int,
    Opaque,
    Ref,
    Str,
    Tuple,
    Value,
)

if TYPE_CHECKING:
    from covanalyze.symbolic.machine import Machine


def constant(type: Type, value: bool | int | float | str) -> Value:
    if isinstance(value, str):
        return Str.of(value, type.plain)
    if type.kind == "float":
        return Float(float(value), type.plain)
    return Bool(bool(value), type.plain) if type.kind == "bool" else Int(int(value), type.plain)


def declared_field(ref: Ref, name: str) -> Field:
    return ref.type.cls.fields.get(name, Field()) if ref.type.cls else Field()


def _holds_objects(ref: Ref) -> bool:
    """Whether it is an array that a list from outside could be a view of."""
    return ref.type.kind == "array" and ref.type.args[0].kind not in ("bool", "int", "float")


class Unknowns:
    def __init__(self, machine: "Machine") -> None:
        self._m = machine
        self._count = 0
        self._remembered: dict[Hashable, Value] = {}
        self._names: dict[Hashable, str] = {}
        self.escaped: dict[Ref, None] = {}
        # The names of the fields whose values have been taken as inputs.
        self.fields_read: set[str] = set()

    def follow(self, earlier: "Unknowns") -> None:
        """Share with an earlier run what both know by one key, and nothing else. Several runs may
        follow one. They number their new unknowns alike, so they must not see one another's."""
        self._count, self._names = earlier._count, dict(earlier._names)

    def number(self) -> int:
        self._count += 1
        return self._count

    def name(self, cause: Cause | None = None) -> str:
        """A new name for an unknown. Variables derived from it add `.` and more."""
        name = f"?{self.number()}"
        if cause is not None:
            self._m.trace.causes[name] = cause
        return name

    def remembered(self, key: Hashable, type: Type, origin: str | Cause | None = None) -> Value:
        """The same unknown each time for one key. `origin` is its cause, or a name to inherit it
        from."""
        if key not in self._remembered:
            cause = self._m.trace.cause_of(origin) if isinstance(origin, str) else origin
            name = self._names.setdefault(key, self.name(cause))
            self._remembered[key] = self.fresh(type, name)
        return self._remembered[key]

    def size(self, name: str) -> IntTerm:
        return terms.int_var(f"{name}.length", 0, self._m.language.longest)

    def fresh(self, type: Type, name: str) -> Value:
        """Any value of the type."""
        kind = type.kind
        if type.bound:
            return self.fresh(type.bound, name)
        if isinstance(type, MeasuredType) and type.any_value and self._m.proving:
            return type.any_value(name)
        if type.only:
            return self._one_of([constant(type, value) for value in type.only], name)
        if kind == "bool":
            return Bool(terms.bool_var(name), type)
        if kind == "int":
            return Int(terms.int_var(name, type.low, type.high), type)
        if kind == "float":
            return Float(
                floats.to_single(floats.var(name)) if type.single else floats.var(name), type
            )
        if kind == "none":
            return NULL
        if kind == "str":
            return Str(type.plain, self.size(name), name=name)
        if kind == "union" or (kind == "tuple" and type.fixed):
            each = [self.fresh(arg, f"{name}.{index}") for index, arg in enumerate(type.args)]
            return self._one_of(each, name) if kind == "union" else Tuple(Items.of(each), type)
        if kind == "enum" and type.cls and type.cls.members:
            return self._one_of([*map(self._m.read_global, type.cls.members.values())], name)
        rest = Rest(name, type.args[-1] if type.args else ANY)
        if kind == "tuple":
            return Tuple(Items(self.size(name), (), rest), type)
        if kind in ("list", "array"):
            return self.external(type, Items(self.size(name), (), rest))
        if kind in ("set", "dict"):
            return self.external(type, Entries((), rest, self.size(name)))
        return self.external(type, Fields({}, name)) if kind == "object" else Opaque(name, type)

    def _one_of(self, values: list[Value], name: str) -> Value:
        chosen = values[-1]
        for index in range(len(values) - 2, -1, -1):
            chosen = select(terms.bool_var(f"{name}.is{index}"), values[index], chosen)
        return chosen

    def external(self, type: Type, cell: Cell) -> Ref:
        ref = Ref(type.plain, -1, cell, external=True)
        self.escaped[ref] = None
        return ref

    def field(self, ref: Ref, cell: Fields, name: str) -> Value:
        """`UNBOUND` if the object has no such field."""
        if name in cell.known or cell.rest is None:
            return cell.known.get(name, UNBOUND)
        self.fields_read.add(name)
        declared = declared_field(ref, name)
        lasting = ref.initial.rest or ref if isinstance(ref.initial, Fields) else ref
        key = (lasting if declared.final else cell.rest, name)
        return self.remembered(key, declared.type, cell.rest)

    def escape(self, values: Iterable[Value]) -> None:
        """Note that unseen code may hold these values, and so all that they reach."""
        stack, seen = list(values), set()
        while stack:
            value = stack.pop()
            if not isinstance(value, Ref):
                stack += value.parts()
            elif value not in seen and not (value.shared and value.type.kind == "enum"):
                seen.add(value)
                self.escaped[value] = None
                if cell := self._m.state.cell(value):
                    stack += cell.parts()

    def havoc(self, ref: Ref, cause: Cause | None, only: Iterable[str] | None = None) -> None:
        """Let the object hold anything. `only` limits this to some fields."""
        state = self._m.state
        cell = state.cell(ref)
        if cell is None:
            return
        name = self.name(cause)
        if isinstance(cell, Fields):
            changing = [
                field
                for field in (cell.known if only is None else only)
                if not declared_field(ref, field).final
            ]
            self.escape(cell.known[field] for field in changing if field in cell.known)
            known = {field: value for field, value in cell.known.items() if field not in changing}
            if only is not None and cell.rest is not None:
                for field in changing:
                    known[field] = self.fresh(declared_field(ref, field).type, self.name(cause))
                name = cell.rest
            state.heap[ref] = Fields(known, name)
            return
        self.escape(cell.parts())
        if isinstance(cell, Entries):
            state.heap[ref] = Entries((), Rest(name, ANY), self.size(name))
        elif ref.type.kind == "array":
            state.heap[ref] = Items(cell.length, (), Rest(name, ref.type.args[0]))
        else:
            state.heap[ref] = Items(self.size(name), (), Rest(name, ANY))

    def havoc_escaped(self, cause: Cause) -> None:
        self.escape(list(self.escaped))
        self._m.spend(len(self.escaped))
        for ref in list(self.escaped):
            self.havoc(ref, cause)
        self._m.state.epoch = self.number()

    def havoc_aliases(self, written: Ref, field: str | None) -> None:
        """After a write: whatever might be the same object has changed too."""
        if written not in self.escaped:
            return
        state = self._m.state
        self.escape(state.heap[written].parts())  # an alias may now hold them
        state.epoch = self.number()
        self._m.spend(len(self.escaped))
        for ref in list(self.escaped):
            shows = ref.external and ref.type.kind == "list" and _holds_objects(written)
            if shows or (ref is not written and self.may_alias(ref, written)):
                self.havoc(ref, None, None if field is None else [field])

    def may_alias(self, a: Ref, b: Ref) -> bool:
        seen = all(ref.shared or ref in self.escaped for ref in (a, b))  # callers see constants
        if not (a.external or b.external) or not seen:
            return False
        if a.type.kind == b.type.kind == "array":
            elements = a.type.args[0], b.type.args[0]
            if any(element.kind in ("bool", "int", "float") for element in elements):
                return elements[0].name == elements[1].name
        return a.type.kind == b.type.kind
