"""What a proof may assume of a static field: nothing, unless there is evidence.

A field keeps its initial value if it is final or nothing in the project can store to it, and that
value was computed from constants alone. Code that may run before the field is set is denied this.
The value is a constant if it is deeply immutable. Of any other object a proof knows only that it is
there, and how long it is if it is an array.
"""

import re
from functools import cached_property

from covanalyze.ir.data import Cause
from covanalyze.ir.types import ANY, Type
from covanalyze.languages.java.globals.immutability import is_fixed_field, is_immutable
from covanalyze.languages.java.globals.initialization import initialization_of
from covanalyze.languages.java.globals.variables import StaticVariable, blocks_of, variable_of
from covanalyze.languages.java.library import JdkClass
from covanalyze.languages.java.library.kinds import NULL_POINTER, is_null
from covanalyze.languages.java.program import ir_types
from covanalyze.languages.java.program.classes import UserClass, UserField
from covanalyze.languages.java.program.initializers import Initializer
from covanalyze.languages.java.program.reachability import ReachableCode
from covanalyze.languages.java.program.types import StaticType
from covanalyze.symbolic import outside, terms
from covanalyze.symbolic.cells import Fields, Items, Rest
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import NULL, Ref, Str, Value


class Evidence:
    """The grounds on which a proof may take one static field's initial value for its value."""

    def __init__(self, field: UserField) -> None:
        self._variable = variable_of(field)
        self._field = field
        self._steady: bool | None = None

    @cached_property
    def _is_never_stored(self) -> bool:
        field, unit = self._field, self._field.owner.unit
        if self._variable.assignable or field.owner.lombok.unmodelled:
            return False
        if field.final:
            return True
        native = re.search(r"\bnative\s+[\w.<>\[\]]+\s+\w+\s*\(", unit.text)
        return not (native or unit.index.may_reflect_on(field.name, unit.root))

    @cached_property
    def _before_it_is_set(self) -> ReachableCode:
        field, cls = self._field, self._field.owner
        setters = [field.node]
        if not (field.final and field.value) and field.node.kind != "enum_constant":
            setters += blocks_of(cls).blocks
        return initialization_of(cls).until(max(node.start for node in setters))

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

    def _rests_on(self, m: Machine, other: UserField | None) -> bool:
        """Whether its initializer reads the same from the other field whenever it runs."""
        if other is None:
            return False
        evidence, own = evidence_for(other), self._field.owner
        value = outside.initial_value(m, variable_of(other))
        if not (value and evidence.is_steady(m) and is_immutable(value)):
            return False
        before = evidence._before_it_is_set
        return other.owner is own or not (before.is_open or own in before.initialized)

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
        if field.final:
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


def evidence_for(field: UserField) -> Evidence:
    return field.analysis(Evidence)


def _note_shared(m: Machine, initial: Value | None) -> None:
    """Rows start from this value. If it is mutable, a call that is not followed to its end might
    change it, and so pollute the other tests."""
    m.trace.reaches_outside |= initial is not None and not is_immutable(initial)


def _any_value_of(type: StaticType) -> Type:
    if isinstance(type.cls, JdkClass):
        return ir_types.input_type(type)
    return ir_types.declared_type(type) or ANY


def _as_far_as_fixed(m: Machine, value: Value, declared: StaticType, name: str) -> Value:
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


def holder_of(constant: Ref) -> StaticVariable | None:
    """The static field that an enum constant was declared as."""
    cls, cell = constant.type.cls, constant.initial
    if not (isinstance(cls, UserClass) and cls.enum and isinstance(cell, Fields)) or cls.compiled:
        return None
    name = cell.known["$name"]
    assert isinstance(name, Str) and name.text is not None
    return variable_of(cls.enum.own_fields[name.text])


def note_field_read(m: Machine, shared: Ref, owner: UserClass, key: str, held: Value) -> None:
    """An initializer has read a field of an object that another static field holds."""
    if m.stack and isinstance(initializer := m.stack[0], Initializer):
        if not (is_fixed_field(owner, key) and is_immutable(held)):
            initializer.inputs.append(None)
        if holder := holder_of(shared):
            initializer.inputs.append(holder.field)


def field_of_constant(m: Machine, shared: Ref, field: UserField) -> Value:
    """What a proof knows of a field of an enum constant, or of an immutable object."""
    holder, name = holder_of(shared), f"{field.owner.name}.{field.name}"
    cause = Cause("unmodelled", name, m.line)
    if field.owner.compiled or not field.is_fixed:
        return m.unknowns.fresh(_any_value_of(field.declared), m.unknowns.name(cause))
    cell = shared.initial
    held = cell.known.get(field.key) if isinstance(cell, Fields) else None
    _note_shared(m, held)
    evidence = holder and evidence_for(holder.field)
    if held is None or (evidence and (evidence.is_early(m) or not evidence.is_steady(m))):
        return m.unknowns.remembered((shared, field), _any_value_of(field.declared), cause)
    if holder:
        m.trace.constants.append(name)
    return _as_far_as_fixed(m, held, field.declared, name)
