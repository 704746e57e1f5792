"""Reading and writing a static field in a run, which first initializes its class.

A proof reads what `constants.py` allows it to assume. A row reads the initial value, unless that is
not known or may depend on which tests ran before.
"""

from collections.abc import Callable
from functools import partial

from covanalyze.ir.data import Cause
from covanalyze.languages.java.globals import initialization
from covanalyze.languages.java.globals.constants import evidence_for
from covanalyze.languages.java.globals.pollution import is_unpolluted
from covanalyze.languages.java.globals.variables import (
    EnumConstant,
    StaticVariable,
    blocks_of,
    variable_of,
)
from covanalyze.languages.java.program.classes import UserField
from covanalyze.languages.java.program.compiled import CompiledClass, CompiledStatic
from covanalyze.languages.java.program.initializers import Initializer, reached_names
from covanalyze.languages.java.program.visibility import is_visible
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import Ref, Unmodelled, Value


def reader(field: UserField) -> Callable[[Machine], Value]:
    if isinstance(field.owner, CompiledClass):
        return partial(_read_compiled, field.owner, field)
    variable = variable_of(field)

    def read(m: Machine) -> Value:
        initialization.use(m, field.owner)
        if m.proving:
            return evidence_for(field).read(m)
        _check_order(m, field)
        if isinstance(variable, EnumConstant):  # its fields are judged when they are read
            return m.read_global(variable)
        if m.stack and isinstance(m.stack[0], Initializer):
            m.stack[0].inputs.append(field)
        return _read_for_row(m, variable)

    return read


def writer(field: UserField) -> Callable[[Machine, Value], Value]:
    variable = variable_of(field)

    def write(m: Machine, value: Value) -> Value:
        if field.owner.compiled:
            m.trace.reaches_outside = True
            raise Unmodelled(field.title)
        initialization.use(m, field.owner)
        m.write_global(variable, value)
        return value

    return write


def _read_compiled(cls: CompiledClass, field: UserField, m: Machine) -> Value:
    variable = field.analysis(CompiledStatic)
    initialization.use(m, cls)
    if variable.constant:
        return m.read_global(variable)
    initialization.note_dependency(m)
    cause = Cause("unmodelled", variable.name, m.line)
    if m.proving and not field.final:
        return m.unknowns.fresh(variable.type, m.unknowns.name(cause))
    if m.proving or not cls.classes.bytecode.keeps_value(m, cls, field):
        if not field.final and field.declared.reference:
            m.findings.dependency_state.add(cause)
        return m.unknowns.remembered(variable, variable.type, cause)
    value = m.read_global(variable)
    if isinstance(value, Ref) and value.shared and is_visible(field.modifiers, cls, ""):
        _name_object(value, field)
    return value


def _check_order(m: Machine, field: UserField) -> None:
    """An initializer sees only what those above it have done (JLS 12.4.2)."""
    running, cls = m.stack[0] if m.stack else None, field.owner
    if not isinstance(running, Initializer) or running.owner is not cls or field.compile_time.value:
        return
    setters, blocks = [field.node], blocks_of(cls)
    settled = field.final and not variable_of(field).holds_state
    if running is not blocks.initializer and not (settled and field.value):
        using = [each for each in blocks.blocks if field.name in reached_names(cls, [each])]
        setters += using[:1] if settled else using
    last = max(each.start for each in setters)
    earlier = [each for each in running.nodes if each.start < last]
    if len(earlier) == len(running.nodes) or field.name in reached_names(cls, earlier):
        raise Unmodelled(f"{field.title} before it is set")


def _read_for_row(m: Machine, variable: StaticVariable) -> Value:
    def unknown(cause: Cause) -> Value:
        return m.unknowns.remembered(variable, variable.type, cause)

    field, fixed = variable.field, variable.fixed_in_rows
    polluted = fixed and not initialization.is_under_way(m) and not is_unpolluted(variable)
    if polluted or not initialization.is_set_up(m, variable):
        return unknown(Cause("unmodelled", variable.name, m.line))
    if fixed and field.owner.unit.private:
        return unknown(Cause("private", variable.name, m.line))
    value = m.read_global(variable)
    if isinstance(value, Ref) and value.shared and field.final:
        _name_object(value, field)
    return value


def _name_object(value: Ref, field: UserField) -> None:
    """Of two fields that hold one object, the name chosen must not depend on what ran first."""
    names = field.owner.unit.program.named_objects
    if field.title < names.setdefault(value, field).title:
        names[value] = field
