"""Reading and assigning the attributes of the values that the library does not own."""

from collections.abc import Sequence
from functools import partial

from covanalyze.ir.data import Cause, Given
from covanalyze.ir.types import ANY
from covanalyze.languages.python import library
from covanalyze.languages.python.globals import constants, enum_state, writers
from covanalyze.languages.python.globals.variables import GlobalVariable
from covanalyze.languages.python.program import classes, data_classes, names
from covanalyze.languages.python.program.classes import ClassMember, ClassValue, Super, UserClass
from covanalyze.languages.python.program.modules import ModuleValue
from covanalyze.languages.python.program.names import Meaning
from covanalyze.languages.python.program.routines import Bound, Closure
from covanalyze.languages.python.program.types import Unbuilt
from covanalyze.languages.python.program.values import Foreign, Readable
from covanalyze.languages.python.semantics import calls, data_objects, enums, mocks
from covanalyze.languages.python.semantics.instances import class_of, may_be_subclass
from covanalyze.languages.python.syntax.scopes import opened_by
from covanalyze.symbolic import terms
from covanalyze.symbolic.cells import Fields, Items
from covanalyze.symbolic.collections import lists
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import NULL, UNBOUND, Mock, Ref, Tuple, Union, Unmodelled, Value


def value_of(m: Machine, meaning: Meaning, what: str) -> Value:
    if isinstance(meaning, Value):
        return meaning
    if isinstance(meaning, Readable):
        return meaning.read(m)
    if isinstance(meaning, Foreign):
        if meaning.is_private and not m.proving:
            cause = Cause("private", meaning.dotted.lstrip("."), m.line)
            return m.unknowns.remembered(meaning, ANY, cause)
        return m.unknown(meaning.dotted, raises=(), pure=True)
    raise Unmodelled(what)


def _is_descriptor(value: Value) -> bool:
    cls = class_of(value)
    return library.kinds.is_opaque(value) or bool(
        cls and (cls.method("__get__") or not cls.is_understood)
    )


def bound_member(
    m: Machine, member: ClassMember, instance: Value | None, cls: Value, name: str
) -> Value:
    """The member, as reached through an instance or (None) through the class."""

    def bind(held: Value) -> Value:
        if member.kind in ("property", "cached"):
            if instance is None:
                raise Unmodelled(f"the property {name}")
            result = calls.call(m, held, [instance], {})
            if member.kind == "cached" and isinstance(instance, Ref):
                m.set_field(instance, name, result)
            return result
        if member.kind == "class":
            return Bound(held, cls)
        if member.kind != "static" and isinstance(held, Closure) and instance is not None:
            return Bound(held, instance)
        if member.kind != "static" and _is_descriptor(held):
            raise Unmodelled(f"{member.owner.name}.{name}")
        return held

    inherited = isinstance(cls, ClassValue) and cls.cls is not member.owner
    stored = member.meaning
    if m.proving and inherited and isinstance(stored, GlobalVariable) and not stored.constant:
        raise Unmodelled(f"{member.owner.name}.{name}")  # the subclass may have been given its own
    return m.split(value_of(m, member.meaning, f"{member.owner.name}.{name}"), bind)


def _may_be_added(m: Machine, cls: UserClass, name: str) -> bool:
    """Whether the class may get this attribute from outside its body."""
    bodies = [opened_by(each.node) for each in cls.lineage if each.is_statement]
    stores = [each for each in cls.module.stores_to(name) if each.target != "self"]
    if m.proving:
        is_open = any(map(constants.is_open_to_computed_names, bodies))
        return bool(stores or cls.module.index.gap) or is_open
    owners = {"cls", *(each.simple_name for each in cls.lineage)}
    return any(each.owner in owners for each in stores) or any(
        writers.through_class(body, name) or writers.is_set_by_name(body, name) for body in bodies
    )


def _missing(m: Machine, instance: Value, cls: UserClass, name: str) -> Value:
    if isinstance(instance, Tuple):
        return _of_tuple(m, instance, cls, name)
    assert isinstance(instance, Ref)
    if cls.is_enum and name.strip("_") in ("name", "value"):
        return m.field(instance, f"${name.strip('_')}")
    if name == "__class__":
        return cls.value
    if (
        cls.container
        and hasattr(dict if cls.container == "dict" else list, name)
        and name != "fromkeys"
    ):
        return Bound(library.calls.LibraryClosure(partial(calls.inherited, cls, name)), instance)
    inherited = any(hasattr(base, name) for base in (object, *cls.exception_bases))
    if inherited or name[:2] == "__" or cls.is_enum or isinstance(instance.type, Unbuilt):
        raise Unmodelled(f"{cls.name}.{name}")
    if _may_be_added(m, cls, name):
        raise Unmodelled(f"{cls.name}.{name}")
    if cls.lookup("__getattr__"):
        return calls.call_method(m, instance, "__getattr__", [library.constant(name)], {})
    m.fail("AttributeError")


def _of_tuple(m: Machine, instance: Tuple, cls: UserClass, name: str) -> Value:
    fields = data_classes.fields_of(cls)
    if name in fields:
        return lists.at(m, instance.items, fields.index(name))
    if name == "_fields":
        return library.constant(tuple(fields))
    if name == "_replace":
        return library.calls.LibraryClosure(
            lambda m, _, named: data_objects.replaced(m, instance, named), instance
        )
    if name == "_asdict":
        return library.calls.LibraryClosure(
            lambda m, *_: data_objects.as_dict(m, instance, cls), instance
        )
    if name in ("_make", "_field_defaults") or name[:2] == "__":
        raise Unmodelled(f"{cls.name}.{name}")
    return library.get_attribute(m, Tuple(instance.items, library.TUPLE), name)


def _may_lack(m: Machine, instance: Ref, cls: UserClass, name: str) -> None:
    """An object that is not wholly in sight need not have the field."""
    cell = m.read(instance, Fields)
    unseen = cell.rest is not None and name not in cell.known
    if unseen and m.catching and name not in data_classes.fields_of(cls, "init"):
        m.raise_if(m.unknown_truth((cell.rest, name, "missing")), "AttributeError")


def _of_any_subclass(m: Machine, instance: Ref, cls: UserClass, name: str) -> Value:
    """In a proof, methods and class attributes may have been overridden."""
    guarded = cls.method("__getattribute__") or cls.method("__setattr__")
    if name not in cls.field_uses or guarded or not cls.is_exact:
        return m.unknown(f".{name}", [instance])
    if any(each.method(name) for each in cls.subclasses):
        return m.unknown(f".{name}", [instance])
    _may_lack(m, instance, cls, name)
    return m.split(
        m.field(instance, name),
        lambda held: m.unknown(f".{name}", [instance]) if held is UNBOUND else held,
    )


def _of_instance(m: Machine, instance: Value, cls: UserClass, name: str) -> Value:
    if may_be_subclass(instance):
        assert isinstance(instance, Ref)
        return _of_any_subclass(m, instance, cls, name)
    if cls.method("__getattribute__"):
        raise Unmodelled(f"{cls.name}.__getattribute__")
    if cls.is_enum and enum_state.may_have_changed(m, cls, name):
        raise Unmodelled(f"{cls.name}.{name}")

    def choose(held: Value) -> Value:
        if held is not UNBOUND:
            return held
        holder = instance.type.parameter if isinstance(instance.type, Unbuilt) else ""
        shared = any(
            each.variables[name].bindings for each in cls.lineage if name in each.variables
        )
        if holder and m.supplier and name in cls.field_uses and not shared:
            field = cls.fields[name]
            if field.settable:
                return m.supplier.given(
                    m, Given(f"{holder}.{name}", "field", field.type, (holder, name))
                )
        if cls.data_model and isinstance(instance, Ref):
            return m.split(cls.data_model.read(m, instance, name), inherit)
        return inherit(UNBOUND)

    def inherit(held: Value) -> Value:
        if held is not UNBOUND:
            return held
        member = cls.lookup(name)
        if member is None:
            return _missing(m, instance, cls, name)
        return bound_member(m, member, instance, cls.value, name)

    method = cls.method(name)
    if not isinstance(instance, Ref) or cls.has_property(name):
        return choose(UNBOUND)
    if (
        method
        and name not in m.read(instance, Fields).known
        and m.read(instance, Fields).rest is None
    ):
        return choose(UNBOUND)
    if m.proving and not method:
        _may_lack(m, instance, cls, name)
    return m.split(m.field(instance, name), choose)


def _of_class(m: Machine, cls: UserClass, name: str) -> Value:
    if name in ("__name__", "__qualname__") and cls.is_statement:
        return library.constant(cls.simple_name if name == "__name__" else cls.name)
    if member := cls.lookup(name):
        return bound_member(m, member, None, cls.value, name)
    if cls.is_enum and name == "__members__":
        return enums.by_name(m, cls)
    if cls.is_tuple and name == "_fields":
        return library.constant(tuple(data_classes.fields_of(cls)))
    if cls.is_tuple and name == "_make":
        return library.calls.LibraryClosure(partial(_from_items, cls))
    if name in ("__init__", "__new__"):
        return library.calls.LibraryClosure(partial(calls.inherited, cls, name))
    raise Unmodelled(f"{cls.name}.{name}")


def _from_items(cls: UserClass, m: Machine, args: Sequence[Value], keywords: object) -> Value:
    if len(args) != 1 or keywords:
        raise Unmodelled(f"{cls.name}._make")
    items = library.draining.drain(m, args[0])
    m.raise_if(terms.ne(items.length, len(data_classes.fields_of(cls))), "TypeError")
    slots = [lists.at(m, items, at) for at in range(len(data_classes.fields_of(cls)))]
    return Tuple(Items.of(slots), cls.type)


def _of_super(m: Machine, proxy: Super, name: str) -> Value:
    receiver = proxy.receiver
    cls = receiver.cls if isinstance(receiver, ClassValue) else class_of(receiver)
    if cls is None or may_be_subclass(receiver) or proxy.after not in cls.lineage:
        raise Unmodelled(f"super().{name}")
    instance = None if isinstance(receiver, ClassValue) else receiver
    if member := cls.lookup(name, proxy.after):
        return bound_member(m, member, instance, cls.value, name)
    inherited = library.calls.LibraryClosure(partial(calls.inherited, cls, name))
    return inherited if name == "__new__" else Bound(inherited, receiver)


def get_attribute(m: Machine, value: Value, name: str) -> Value:
    if isinstance(value, Union):
        return m.split(value, lambda one: get_attribute(m, one, name))
    if cls := class_of(value):
        return _of_instance(m, value, cls, name)
    if library.owns(value):
        return library.get_attribute(m, value, name)
    if isinstance(value, ClassValue):
        return _of_class(m, value.cls, name)
    if isinstance(value, ModuleValue):
        found = names.member(value, name)
        if isinstance(found, GlobalVariable):
            return found.read_copy(m, value.module)
        return value_of(m, found, f"{value.module.name}.{name}")
    if isinstance(value, Super):
        return _of_super(m, value, name)
    if isinstance(value, Ref) and value.type.cls:  # a namespace, which has just the fields given
        held = m.field(value, name)
        if held is not UNBOUND and not isinstance(held, Union):
            return held
    raise Unmodelled(f"{value.type.name}.{name}")


def _variable(owner: Value, name: str) -> GlobalVariable:
    found: Meaning = None
    if isinstance(owner, ModuleValue):
        found = names.member(owner, name)
        is_copy = isinstance(found, GlobalVariable) and found.module is not owner.module
        found = None if is_copy else found
    elif isinstance(owner, ClassValue) and name in owner.cls.variables:
        found = names.meaning(owner.cls.variables[name])
    if not isinstance(found, GlobalVariable):
        raise Unmodelled(f"an assignment to .{name}")
    return found


def set_attribute(
    m: Machine, value: Value, name: str, new: Value, frozen_too: bool = False
) -> Value:
    """With `frozen_too` this is `object.__setattr__`. `new` is `UNBOUND` for `del`."""
    if isinstance(value, Union):
        return m.split(value, lambda one: set_attribute(m, one, name, new, frozen_too))
    if name in classes.SWAPPABLE:
        raise Unmodelled(f"an assignment to .{name}")
    cls = class_of(value)
    if library.owns(value) and new is not UNBOUND:
        return library.set_attribute(m, value, name, new)
    if isinstance(value, Mock):
        return mocks.assign(m, value, name, new)
    if not isinstance(value, Ref) or library.owns(value):
        return _variable(value, name).write(m, new)
    if cls is not None:
        if cls.method("__setattr__") and not frozen_too and new is not UNBOUND:
            return calls.call_method(m, value, "__setattr__", [library.constant(name), new], {})
        if cls.data_model and cls.data_model.assign(m, value, name, new, frozen_too):
            return NULL
        if cls.is_frozen and not frozen_too and not cls.is_enum:
            if data_classes.option(cls, "frozen") and not value.external:
                m.fail("dataclasses.FrozenInstanceError")
            raise Unmodelled(f"an assignment to .{name}")
        if any(name in each.variables for each in cls.lineage) and (member := cls.lookup(name)):
            if value.external and member.kind != "data":
                raise Unmodelled(f"an assignment to .{name}")
            if member.kind == "property" and member.meaning and new is not UNBOUND:
                setter = (
                    member.setter if isinstance(member.setter, Value) else m.fail("AttributeError")
                )
                return calls.call(m, setter, [value, new], {})
            held = member.meaning
            first = held.imported_value if isinstance(held, Readable) else held
            if not isinstance(first, Value) or _is_descriptor(first) or member.kind == "property":
                raise Unmodelled(f"an assignment to .{name}")
        if not cls.has_room_for(name):
            raise Unmodelled(f"an assignment to .{name}")
    if new is UNBOUND:
        if value.external or (cls and cls.method("__delattr__")):
            raise Unmodelled(f"del .{name}")
        m.split(
            m.field(value, name), lambda held: m.fail("AttributeError") if held is UNBOUND else None
        )
    m.set_field(value, name, new)
    return NULL
