"""What a run shows that a row's inputs lack: a property, a key, or a value of another class.

A row starts with each object as its constructor leaves it. Where the code then reads a field that a
setter could have filled in, the search is offered the same row with that setter called.
"""

from dataclasses import replace
from difflib import get_close_matches
from functools import partial

from covanalyze.ir.data import Datum
from covanalyze.ir.types import Type
from covanalyze.languages.java.library import JdkClass
from covanalyze.languages.java.library.kinds import Held
from covanalyze.languages.java.library.protocols import ClassObject
from covanalyze.languages.java.program import class_literals, ir_types, types
from covanalyze.languages.java.program.classes import UserClass, UserField
from covanalyze.languages.java.program.hooks import FieldSetting
from covanalyze.languages.java.program.types import StaticType
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.modes.simplest import NoValue, plausible, simplest
from covanalyze.symbolic.modes.snapshot import snapshot
from covanalyze.symbolic.refinement import Opening, Replacement, Source
from covanalyze.symbolic.values import NULL, Bool, Int, Mock, Ref, Str, Unmodelled, Value

# The methods of a collection or map that look for their first argument.
LOOKUPS = ("get", "getOrDefault", "getProperty", "containsKey", "contains", "remove")
_MOST_ORIGINS = 2


def _value_of(type: Type) -> Datum | None:
    """The simplest that is neither null nor what a field holds by default."""
    try:
        datum = plausible(type, 1)
    except NoValue:
        return None
    if datum.type.kind == "bool" and len(type.candidates) == 1:
        return Datum(datum.type, True)
    return None if datum.type.kind == "none" else datum


def _filled(source: Source, setting: FieldSetting, value: Datum) -> Replacement:
    made, at = source.datum, setting.at
    items = (*made.items[:at], value, *made.items[at:])
    return Replacement(source, replace(made, items=items, factory=setting.factory))


def _offer_item(
    m: Machine, holder: Ref, field: UserField, setting: FieldSetting, held: Value
) -> None:
    source, cell = m.findings.sources[holder], m.state.cell(held) if isinstance(held, Ref) else None
    m.explored.add((field, bool(cell and list(cell.parts())) and "filled"))
    added = [_value_of(each.type) for each in setting.factory.parameters[setting.at :]]
    if all(added):
        items = (*source.datum.items, *filter(None, added))
        change = Replacement(source, replace(source.datum, items=items, factory=setting.factory))
        m.findings.alternatives.append(change)
        m.findings.for_fields[holder, field.key] = change


def _note_copy(m: Machine, source: Source, field: UserField, held: Value) -> None:
    """A factory may keep a copy of the collection that it is given."""
    factory = source.datum.factory
    if factory and held.type.kind in ("dict", "set", "list") and held not in m.findings.sources:
        names = [each.name for each in factory.parameters]
        for name in get_close_matches(field.name, names, 1, 0.5):
            at = names.index(name)
            m.findings.copies[held] = source.inner(
                at, f"{source.path}.{name}", factory.parameters[at].type
            )


def read_field(m: Machine, holder: Ref, field: UserField, held: Value) -> None:
    """The run reads a field of an input, for the first time."""
    findings, source = m.findings, m.findings.sources[holder]
    setting = field.owner.unit.hooks.factories.with_field(source.datum, field)
    m.explored.add((field, setting is None))
    if setting and setting.is_added_to:
        return _offer_item(m, holder, field, setting, held)
    if setting is None:
        _note_copy(m, source, field, held)
        return
    opening = Opening(
        setting.factory.parameters[setting.at].type, partial(_filled, source, setting)
    )
    if not isinstance(held, Bool | Int | Str) and held is not NULL:
        findings.openings[held] = opening
    if setting.is_last_resort and held is not NULL:
        return
    if (value := _value_of(opening.declared)) is None:
        return
    if isinstance(held, Bool) and value.type.kind == "bool":
        value = Datum(value.type, not held.term)
    change = opening.fill(value)
    findings.for_fields[holder, field.key] = change
    findings.extended.append(setting.factory)
    findings.alternatives.append(change)
    if setting.is_required:
        findings.repairs.append(change)
        findings.is_ill_typed = True
    elif held is NULL:
        findings.nulls.append((change, True))


def rewrote_field(m: Machine, holder: Ref, field: UserField, held: Value) -> None:
    """The run stores in a field of an input what that holds anyway, so no row shows the write."""
    source = m.findings.sources[holder]
    setting = field.owner.unit.hooks.factories.with_field(source.datum, field)
    if setting is None or setting.is_added_to:
        return
    if value := _value_of(setting.factory.parameters[setting.at].type):
        if isinstance(held, Bool) and value.type.kind == "bool":
            value = Datum(value.type, not held.term)
        elif isinstance(held, Int) and held.term == value.value:
            value = Datum(value.type, 0)
        m.findings.for_writes.append(_filled(source, setting, value))


def examined(m: Machine, value: Value) -> None:
    """The code looks into the value. If a stub threw it, a row could choose what it finds."""
    m.findings.alternatives += m.findings.for_errors.pop(value, ())


def tested_null(m: Machine) -> None:
    """The code has asked whether a value is null, and it is."""
    m.findings.has_tested_null = True
    del m.findings.nulls[-1:]


def tripped_over_null(m: Machine) -> None:
    """The run is about to throw a NullPointerException that no statement asks for."""
    findings = m.findings
    if findings.nulls:
        repair, was_left_out = findings.nulls[-1]
        findings.repairs.append(repair)
        findings.is_ill_typed |= was_left_out
    findings.has_tripped = findings.has_null and not findings.has_tested_null


def looked_up(m: Machine, holder: Value, key: Value, gives_null: bool) -> None:
    """A collection or map has been asked for something, which it may not hold."""
    findings = m.findings
    while isinstance(holder, Held) and holder.values:  # a view
        holder = holder.values[0]
    source = findings.sources.get(holder) or findings.copies.get(holder)
    if source or holder in findings.openings:
        change = _with_key(m, source or findings.openings[holder], key)
        findings.nulls += [(change, False)] if change and gives_null else []
    elif gives_null and isinstance(key, Str) and key.text and m.started:
        # It may have been filled from one of the row's maps.
        maps = [each for each in findings.sources.values() if each.datum.type.kind == "dict"]
        for each in maps[-_MOST_ORIGINS:]:
            _with_key(m, each, key)


def _with_key(m: Machine, place: Source | Opening, key: Value) -> Replacement | None:
    """Offers the search the collection with this key in it, unless it has that."""
    fill = partial(Replacement, place) if isinstance(place, Source) else place.fill
    try:
        datum = place.datum if isinstance(place, Source) else simplest(place.declared, 1)
        known = m.findings.sources.get(key)
        wanted = known.datum if known and known.datum.factory else snapshot(m, key)
    except (NoValue, Unmodelled):
        return None
    type = datum.type
    if type.kind not in ("dict", "set", "list") or not type.args:
        return None
    is_there = wanted in datum.items[:: len(type.args)]
    m.explored.add((("lookup", m.line), is_there))
    keys = [it for it in type.args[0].candidates if it.plain == wanted.type.plain]
    held = [_not_empty(each) for each in type.args[1:]]
    if (
        is_there
        or not keys
        or None in held
        or (wanted.type.kind == "object" and not wanted.factory)
    ):
        return None
    added = (replace(wanted, type=keys[0]), *filter(None, held))
    change = fill(replace(datum, items=(*datum.items, *added)))
    m.findings.alternatives.append(change)
    return change


def _not_empty(type: Type) -> Datum | None:
    datum = _value_of(type)
    if (
        datum
        and datum.type.kind in ("list", "array", "set")
        and (item := _value_of(datum.type.args[0]))
    ):
        return replace(datum, items=(item,))
    return datum


def _may_hold(source: Source, wanted: StaticType) -> bool:
    declared = source.declared
    if declared.kind == "union":  # a stub's result, and then what it may throw
        declared = declared.args[0]
    # A test could not name the type argument that would allow it.
    is_variable = isinstance(declared.cls, JdkClass) and declared.cls.name == "Object"
    if declared.kind != "any" or (is_variable and "." not in source.path):
        return False
    return bool(types.is_subtype(wanted.erased, ir_types.static_of(declared)))


def other_class(m: Machine, value: Value, wanted: StaticType, is_cast: bool) -> None:
    """The value is not of the class that the code tests it for, or casts it to."""
    source = m.findings.sources.get(value)
    if source is None or wanted.variable or not _may_hold(source, wanted):
        return
    if datum := _value_of(ir_types.input_type(wanted)):
        m.findings.alternatives.append(change := Replacement(source, datum))
        if is_cast:
            m.findings.repairs.append(change)
            m.findings.is_ill_typed |= not m.catching


def _offer_literal(m: Machine, source: Source, literal: ClassObject) -> None:
    cls = literal.cls
    if source.declared.name != class_literals.ANY_CLASS or not isinstance(
        cls, UserClass | JdkClass
    ):
        return
    if literal.payload == cls.name and not (isinstance(cls, UserClass) and (cls.site or cls.base)):
        datum = class_literals.datum_of(types.of_class(cls))
        m.findings.alternatives.append(Replacement(source, datum))


def compared(m: Machine, a: Value, b: Value) -> None:
    """An input that is compared with a constant object could be that constant."""
    for one, other in ((a, b), (b, a)):
        if isinstance(other, ClassObject) and (source := m.findings.sources.get(one)):
            _offer_literal(m, source, other)
        cls = other.type.cls
        if (
            isinstance(one, Ref | Mock)
            and isinstance(cls, UserClass)
            and other.type.kind == "object"
        ):
            source, field = m.findings.sources.get(one), cls.unit.program.named_objects.get(other)
            if source and field and _may_hold(source, field.declared):
                constant = Datum(cls.type, factory=cls.unit.hooks.factories.constant(field))
                m.findings.alternatives.append(Replacement(source, constant))
