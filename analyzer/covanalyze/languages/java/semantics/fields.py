"""Reading and writing instance fields at run time."""

from covanalyze.ir.program import Class, Function
from covanalyze.languages.java.globals import constants, immutability, initialization
from covanalyze.languages.java.globals.pollution import is_unpolluted, pollution_of
from covanalyze.languages.java.globals.shared_objects import Slot
from covanalyze.languages.java.globals.variables import blocks_of
from covanalyze.languages.java.library import FieldAccess
from covanalyze.languages.java.library.kinds import is_null
from covanalyze.languages.java.program import types
from covanalyze.languages.java.program.classes import UserClass, UserField
from covanalyze.languages.java.program.functions import Lowered
from covanalyze.languages.java.program.types import StaticType
from covanalyze.languages.java.semantics import findings
from covanalyze.languages.java.semantics.objects import default_value, dereference, is_instance
from covanalyze.languages.java.semantics.operators import OpModel
from covanalyze.languages.java.semantics.unknowns import unknown_value
from covanalyze.symbolic import terms
from covanalyze.symbolic.cells import Fields
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import UNBOUND, Bool, Float, Int, Ref, Union, Unmodelled, Value


def _is_unpolluted_field(m: Machine, slot: Slot) -> bool:
    """Whether no other class's initialization decides what a field of an enum constant holds. Any
    other shared object is judged as a whole, when its static field is read."""
    constant = slot.holder and constants.holder_of(slot.holder)
    if not constant or initialization.is_under_way(m):
        return True
    return is_unpolluted(constant) and pollution_of(constant.field.owner).is_field_clean(
        constant, slot
    )


def read_field(owner: UserClass, key: str, declared: StaticType) -> OpModel:
    holder = types.of_class(owner)
    default = default_value(declared)
    field = owner.instance_fields.get(key)
    changeable = (
        field
        and not owner.compiled
        and not (field.final and immutability.is_immutable_type(declared))
    )
    blocks = blocks_of(owner.enum) if owner.enum and changeable else None

    def assigned(m: Machine, ref: Ref, value: Value) -> Value:
        if value is not UNBOUND:
            return value
        cls = ref.type.cls
        if not (isinstance(cls, UserClass) and key in cls.instance_fields):
            raise Unmodelled(key)
        return default

    def is_set_up(m: Machine, field: UserField) -> bool:
        """Whether a row knows what initializers leave in this field of a constant."""
        if blocks and blocks.finished and not blocks.run(m):
            return False
        return not (owner.enum and initialization.may_have_changed(m, field))

    def read(m: Machine, value: Value) -> Value:
        if not isinstance(value, Ref):
            return m.split(value, lambda one: read(m, dereference(m, one, holder)))
        if value.shared and m.proving and field:
            return constants.field_of_constant(m, value, field)
        if value.shared and field and changeable and not is_set_up(m, field):
            return unknown_value(f"{owner.name}.{key}", declared)(m)
        is_first = m.concrete and (value, key) not in m.fields_used
        held = m.field(value, key)
        if is_first and field and value in m.findings.sources:
            findings.read_field(m, value, field, default if held is UNBOUND else held)
        if value.shared and field and not _is_unpolluted_field(m, Slot(value, field, held)):
            return unknown_value(f"{owner.name}.{key}", declared)(m)
        if value.shared:
            constants.note_field_read(m, value, owner, key, held)
        if held is UNBOUND or isinstance(held, Union):
            return m.split(held, lambda one: assigned(m, value, one))
        return held

    return read


def _is_same(a: Value, b: Value) -> bool:
    if isinstance(a, Bool | Int | Float) and isinstance(b, Bool | Int | Float):
        return bool(a.term == b.term)
    return a is b


def write_field(owner: UserClass, key: str) -> OpModel:
    holder, field = types.of_class(owner), owner.instance_fields.get(key)

    def write(m: Machine, target: Value, value: Value) -> Value:
        if field and isinstance(target, Ref) and target in m.findings.sources:
            held = m.read(target, Fields).known.get(key) or default_value(field.declared)
            if _is_same(held, value):
                findings.rewrote_field(m, target, field, held)
        m.split(target, lambda one: m.set_field(dereference(m, one, holder), key, value))
        return value

    return write


def field_access(caller: Function, cls: Class | None, name: str) -> FieldAccess | None:
    inside = caller.owner if isinstance(caller, Lowered) else None
    if not (isinstance(cls, UserClass) and inside):
        return None
    field = cls.own_fields.get(name)
    if (
        field is None
        or field.static
        or field.final
        or cls.enclosing()[-1] is not inside.enclosing()[-1]
    ):
        return None
    erased = field.declared.erased
    return FieldAccess(
        erased.simple,
        lambda m, value: is_instance(m, value, types.of_class(cls)),
        lambda m, value: terms.or_(is_null(m, value), is_instance(m, value, erased)),
        read_field(cls, field.key, field.declared),
        write_field(cls, field.key),
    )
