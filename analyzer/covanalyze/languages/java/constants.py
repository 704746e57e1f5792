"""What a proof may assume of a static field: nothing, unless there is evidence.

A field keeps its initial value if it is final or nothing in the project can store to it, and that
value was computed from constants alone. Code that may run before the field is set is denied this.
The value is a constant if it is deeply immutable. Of any other object a proof knows only that it is
there, and how long it is if it is an array.
"""

import re
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING

from covanalyze.ir.data import Cause
from covanalyze.ir.types import ANY, Type
from covanalyze.languages.java import classes, inputs, library
from covanalyze.languages.java.library import JdkClass
from covanalyze.languages.java.library.effects import LOGGERS
from covanalyze.languages.java.library.kinds import NULL_POINTER, Held, is_null
from covanalyze.languages.java.lowered import Initializer
from covanalyze.languages.java.statics import Static
from covanalyze.symbolic import outside, terms
from covanalyze.symbolic.cells import Fields, Items, Rest
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import NULL, Ref, Value

if TYPE_CHECKING:
    from covanalyze.languages.java.classes import UserClass, UserField
    from covanalyze.languages.java.reach import Reach
    from covanalyze.languages.java.static_fields import StaticVariable

_IMMUTABLE_TYPES = re.compile(
    r"java\.(lang\.(String|Class|invoke\.VarHandle)|math\.\w+"
    r"|time\.(format\.DateTimeFormatter|[A-Z]\w*)"
    r"|util\.(Locale|UUID|Currency|regex\.Pattern)|nio\.charset\.Charset)"
)


def is_immutable_type(type: Static) -> bool:
    """Whether it has no state that code could change and read back. An enum constant's fields are
    judged one by one, when they are read."""
    type = type.upper
    if type.primitive or _IMMUTABLE_TYPES.fullmatch(type.name) or LOGGERS.fullmatch(type.name):
        return True
    return type.cls is not None and type.cls.kind == "enum"


def is_immutable(value: Value) -> bool:
    """Whether no code can change this initial value, or anything that it holds."""
    waiting, seen = [value], set()
    while waiting:
        value = waiting.pop()
        if value in seen or value.type.kind == "enum":
            continue
        seen.add(value)
        parts = _parts_if_immutable(value)
        if parts is None:
            return False
        waiting += parts
    return True


def _parts_if_immutable(value: Value) -> Iterable[Value] | None:
    if isinstance(value, Held) and value.payload == "fixed":  # it alone refers to its collection
        held = value.values[0]
        return held.initial.parts() if isinstance(held, Ref) and held.initial else None
    if not isinstance(value, Ref):
        return value.parts()
    cls, cell = value.type.cls, value.initial
    if cell is None or cell.rest is not None or value.type.kind == "array":
        return None
    if isinstance(cls, classes.UserClass):
        above = cls.superclasses[-1].supertypes[0].name
        stateless = above in ("java.lang.Object", "java.lang.Record")
        return (
            cell.parts()
            if stateless and all(_is_final(cls, key) for key in cls.instance_fields)
            else None
        )
    return cell.parts() if value.type.name in (*library.VALUE_BASED, "Object") else None


class Evidence:
    def __init__(self, variable: "StaticVariable") -> None:
        self._variable = variable
        self._field = variable.field
        self._steady: bool | None = None

    @cached_property
    def _is_never_stored(self) -> bool:
        field, unit = self._field, self._field.owner.unit
        if self._variable.assignable or field.owner.lombok.unmodelled:
            return False
        if field.final:
            return True
        native = re.search(r"\bnative\s+[\w.<>\[\]]+\s+\w+\s*\(", unit.text)
        return not (native or unit.project.index.may_reflect_on(field.name, unit.root))

    @cached_property
    def _before_it_is_set(self) -> "Reach":
        field, cls = self._field, self._field.owner
        setters = [field.node]
        if not (field.final and field.value) and field.node.kind != "enum_constant":
            setters += cls.static_blocks.blocks
        return cls.initialization.until(max(node.start for node in setters))

    def is_early(self, m: Machine) -> bool:
        """Whether the running code may be part of the initialization that sets the field."""
        reach = self._before_it_is_set
        return reach.is_open or any(function in reach for function in m.stack)

    def is_steady(self, m: Machine) -> bool:
        """Whether it always holds, once set, the object that its initializer gives a row."""
        if self._steady is None:
            self._steady = False  # what a cycle of initializers sees
            self._steady = (
                self._is_never_stored
                and not self._field.owner.unit.private
                and outside.initial_value(m, self._variable) is not None
                and all(self._rests_on(m, each) for each in self._variable.initializer.inputs)
            )
        return self._steady

    def _rests_on(self, m: Machine, other: "StaticVariable | None") -> bool:
        """Whether its initializer reads the same from the other field whenever it runs."""
        if other is None:
            return False
        evidence, own = other.for_proofs, self._field.owner
        value = outside.initial_value(m, other)
        if not (value and evidence.is_steady(m) and is_immutable(value)):
            return False
        before = evidence._before_it_is_set
        return other.field.owner is own or not (before.is_open or own in before.initialized)

    def read(self, m: Machine) -> Value:
        variable, field = self._variable, self._field
        if field.node.kind == "enum_constant":
            return self._enum_constant(m)
        value = outside.initial_value(m, variable) if self.is_steady(m) else None
        if variable.holds_state and variable.fixed_in_rows:
            _note_shared(m, outside.initial_value(m, variable))
        elif variable.holds_state:
            m.trace.reaches_outside |= variable.leads_to_fixed
        if value is not None and not self.is_early(m):
            m.trace.constants.append(variable.name)
            return _as_far_as_fixed(m, value, field.declared, variable.name)
        if field.final and not variable.assignable:
            cause = Cause("unmodelled", variable.name, m.line)
            return m.unknowns.remembered(self, _any_value_of(field.declared), cause)
        return m.read_global(variable)

    def _enum_constant(self, m: Machine) -> Value:
        constant = m.read_global(self._variable)
        if not self.is_early(m):
            return constant
        # While the constants are made, `values()` and a switch on one of them throw.
        cause = Cause("unmodelled", f"initializing {self._field.owner.name}", m.line)
        m.may_raise(m.unknowns.number(), cause, [NULL_POINTER])
        return m.branch(m.unknown_truth((self, "unset"), cause), lambda: NULL, lambda: constant)


def _note_shared(m: Machine, initial: Value | None) -> None:
    """Rows start from this value. A test whose call is not followed to its end might change it,
    and so upset the others."""
    m.trace.reaches_outside |= initial is not None and not is_immutable(initial)


def _any_value_of(type: Static) -> Type:
    if isinstance(type.cls, JdkClass):
        return inputs.input_type(type)
    return inputs.declared_type(type) or ANY


def _as_far_as_fixed(m: Machine, value: Value, declared: Static, name: str) -> Value:
    """The initial value if it is immutable. Else an object that may hold anything."""
    if is_immutable(value):
        return value
    cause = Cause("unmodelled", name, m.line)
    if isinstance(value, Ref) and value.type.kind == "array":
        if value not in m.variables:
            rest = Rest(m.unknowns.name(cause), value.type.args[0])
            cell = Items(m.read(value, Items).length, (), rest)
            m.variables[value] = m.unknowns.external(value.type, cell)
        return m.variables[value]
    unknown = m.unknowns.remembered((value, declared), _any_value_of(declared), cause)
    m.assume(terms.not_(is_null(m, unknown)))
    return unknown


def holder_of(constant: Ref) -> "StaticVariable | None":
    """The static field that an enum constant was declared as."""
    cls, cell = constant.type.cls, constant.initial
    if not (isinstance(cls, classes.UserClass) and cls.enum and isinstance(cell, Fields)):
        return None
    return cls.enum.own_fields[getattr(cell.known["$name"], "text", "")].variable


def _is_final(owner: "UserClass", key: str) -> bool:
    return key not in owner.instance_fields or owner.instance_fields[key].is_fixed


def note_field_read(m: Machine, shared: Ref, owner: "UserClass", key: str, held: Value) -> None:
    """An initializer has read a field of an object that another static field holds."""
    if m.stack and isinstance(initializer := m.stack[0], Initializer):
        if not (_is_final(owner, key) and is_immutable(held)):
            initializer.inputs.append(None)
        if holder := holder_of(shared):
            initializer.inputs.append(holder)


def field_of_constant(m: Machine, shared: Ref, field: "UserField") -> Value:
    """What a proof knows of a field of an enum constant, or of an immutable object."""
    holder, name = holder_of(shared), f"{field.owner.name}.{field.name}"
    cause = Cause("unmodelled", name, m.line)
    if not field.is_fixed:
        return m.unknowns.fresh(_any_value_of(field.declared), m.unknowns.name(cause))
    cell = shared.initial
    held = cell.known.get(field.key) if isinstance(cell, Fields) else None
    _note_shared(m, held)
    evidence = holder and holder.for_proofs
    if held is None or (evidence and (evidence.is_early(m) or not evidence.is_steady(m))):
        return m.unknowns.remembered((shared, field), _any_value_of(field.declared), cause)
    if holder:
        m.trace.constants.append(name)
    return _as_far_as_fixed(m, held, field.declared, name)
