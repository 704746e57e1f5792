"""Reading and assigning the attributes of the values that the library does not own."""

import ast
import re
from collections.abc import Sequence
from functools import partial

from covanalyze.ir.data import Cause, Given
from covanalyze.ir.types import ANY, guess
from covanalyze.languages.python import library
from covanalyze.languages.python.globals import constants, enum_state, writers
from covanalyze.languages.python.globals.variables import GlobalVariable
from covanalyze.languages.python.program import classes, data_classes, names, outside_classes
from covanalyze.languages.python.program.classes import (
    ClassMember,
    ClassValue,
    FromOutside,
    Super,
    UserClass,
)
from covanalyze.languages.python.program.modules import ModuleValue
from covanalyze.languages.python.program.names import Meaning
from covanalyze.languages.python.program.routines import Bound, Closure, Selected, dict_of_names
from covanalyze.languages.python.program.types import COLLABORATOR, MOCK, Unbuilt
from covanalyze.languages.python.program.values import Foreign, Readable, Unfollowed
from covanalyze.languages.python.semantics import (
    calls,
    data_objects,
    enums,
    following,
    foreign,
    mocks,
    outside_bases,
    overriding,
    patches,
    stubs,
)
from covanalyze.languages.python.semantics.hooks import stub_types_of
from covanalyze.languages.python.semantics.instances import class_of, may_be_subclass
from covanalyze.languages.python.semantics.outside_bases import PARTLY_BUILT
from covanalyze.languages.python.syntax.scopes import opened_by, parent
from covanalyze.symbolic import terms
from covanalyze.symbolic.cells import Fields, Items
from covanalyze.symbolic.collections import lists
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.modes.simplest import buildable
from covanalyze.symbolic.values import (
    NULL,
    TRUE,
    UNBOUND,
    Mock,
    Ref,
    Tuple,
    Union,
    Unmodelled,
    Value,
)

# The methods of `__dict__` that a copy of it serves.
_READING = ("copy", "get", "items", "keys", "values")


def value_of(m: Machine, meaning: Meaning, what: str) -> Value:
    if isinstance(meaning, Value):
        return meaning
    if isinstance(meaning, Readable):
        return meaning.read(m)
    if isinstance(meaning, Foreign):
        if meaning.is_private and not m.proving:
            cause = Cause("private", meaning.dotted.lstrip("."), m.line)
            return m.unknowns.remembered(meaning, ANY, cause)
        if m.proving:
            return m.unknown(meaning.dotted, raises=(), pure=True)
        return Unfollowed(meaning.dotted)
    raise Unmodelled(what)


def _is_descriptor(value: Value) -> bool:
    cls = class_of(value)
    return library.kinds.is_opaque(value) or bool(
        cls and (cls.method("__get__") or not cls.is_understood)
    )


def _read_property(
    m: Machine, member: ClassMember, name: str, getter: Value, instance: Value
) -> Value:
    read = partial(calls.call, m, getter, [instance], {})
    if patches.may_add_stub(m) and member.owner.module is not stubs.file_under_test(m):
        return patches.follow_or_stub(m, patches.member_label(member.owner, name), getter, (), read)
    return read()


def bound_member(
    m: Machine, member: ClassMember, instance: Value | None, cls: Value, name: str
) -> Value:
    """The member, as reached through an instance or (None) through the class."""

    def bind(held: Value) -> Value:
        if member.kind in ("property", "cached"):
            if instance is None:
                raise Unmodelled(f"the property {name}")
            result = _read_property(m, member, name, held, instance)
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


def _is_left_to_others(m: Machine, instance: Ref, cls: UserClass, name: str) -> bool:
    """Whether a real instance would have the attribute, although this one has not.

    Either a constructor has not run, or the class leaves it to its subclasses to set.
    """
    if isinstance(instance.type, Unbuilt) or PARTLY_BUILT in m.read(instance, Fields).known:
        return True
    uses = [each for each in cls.accesses() if each.attr == name]
    is_declared = any(name == it for each in cls.lineage for it, _, _ in each.declarations())
    is_declared |= any(  # as under `if TYPE_CHECKING`
        isinstance(statement, ast.AnnAssign) and statement.value is None
        for each in cls.lineage
        for inner in getattr(each.node, "body", ())
        for statement in (inner.body if isinstance(inner, ast.If) else ())
        if getattr(getattr(statement, "target", None), "id", "") == name
    )
    is_expected = bool(uses) or is_declared
    is_probed = any("AttributeError" in caught for caught in m.catching) or not m.operands
    is_set = any(isinstance(each.ctx, ast.Store) for each in uses)
    is_base = is_declared or re.search("Mixin|Base|Abstract", cls.name) is not None
    return (
        is_expected and is_base and not is_set and not is_probed and not cls.method("__getattr__")
    )


def _given_attribute(
    m: Machine, instance: Ref, cls: UserClass, name: str, node: ast.AST | None
) -> Value:
    """The test assigns it to the object if that is an argument, and else patches the class."""
    source = m.findings.sources.get(instance)
    holder = source.path if source and isinstance(source.root, int) and not source.steps else ""
    holder = instance.type.parameter or holder if isinstance(instance.type, Unbuilt) else holder
    is_shared = any(each.variables[name].bindings for each in cls.lineage if name in each.variables)
    is_plain = not is_shared and not cls.is_frozen and not cls.method("__setattr__")
    is_plain &= cls.data_model is None  # what a framework adds to its class may refuse assignment
    if (
        holder
        and m.supplier
        and is_plain
        and m.started
        and outside_bases.is_assignable(cls, name)
        and cls.has_room_for(name)
    ):
        of = stub_types_of(m).of_member(cls, name, node) if node else COLLABORATOR
        return m.supplier.given(m, Given(f"{holder}.{name}", "field", of, (holder, name)))
    return patches.patched_member(m, cls, name, node)


def _missing(m: Machine, instance: Value, cls: UserClass, name: str, node: ast.AST | None) -> Value:
    if isinstance(instance, Tuple):
        return _of_tuple(m, instance, cls, name)
    assert isinstance(instance, Ref)
    if cls.is_enum and name in ("name", "value", "_name_", "_value_"):
        return m.field(instance, f"${name.strip('_')}")
    if name == "__class__":
        return cls.value
    if name == "__dict__" and getattr(node and parent(node), "attr", "") in _READING:
        fields = m.read(instance, Fields)
        is_whole = not (isinstance(instance.type, Unbuilt) or PARTLY_BUILT in fields.known)
        is_plain = cls.is_understood and not (cls.data_model or cls.is_enum or cls.exception_bases)
        # Branches that were merged may have set them in another order.
        if is_whole and is_plain and m.concrete and fields.rest is None and cls.has_room_for(""):
            known = fields.known.items()
            if all(held is not UNBOUND for _, held in known):
                return dict_of_names(m, {key: held for key, held in known if key[0] != "$"})
    if (
        cls.container
        and hasattr(dict if cls.container == "dict" else list, name)
        and name != "fromkeys"
    ):
        return Bound(library.calls.LibraryClosure(partial(calls.inherited, cls, name)), instance)
    inherited = any(hasattr(base, name) for base in (object, *cls.exception_bases))
    if inherited or name[:2] == "__" or cls.is_enum:
        raise Unmodelled(f"{cls.name}.{name}")
    if patches.is_for_a_row(m) and _is_left_to_others(m, instance, cls, name):
        return _given_attribute(m, instance, cls, name, node)
    if isinstance(instance.type, Unbuilt):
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
    if not hasattr(tuple, name) and cls.lookup("__getattr__"):
        return calls.call_method(m, instance, "__getattr__", [library.constant(name)], {})
    return library.get_attribute(m, Tuple(instance.items, library.TUPLE), name)


def _may_lack(m: Machine, instance: Ref, cls: UserClass, name: str) -> None:
    """An object that is not wholly in sight need not have the field."""
    cell = m.read(instance, Fields)
    unseen = cell.rest is not None and name not in cell.known
    if unseen and m.catching and name not in data_classes.fields_of(cls, "init"):
        m.raise_if(m.unknown_truth((cell.rest, name, "missing")), "AttributeError")


def _is_not_known(m: Machine, member: ClassMember) -> bool:
    """Whether rows patch it, since only a real import could tell what it holds."""
    if not patches.is_for_a_row(m):
        return False
    stored = member.meaning
    is_unknown = stored is None or isinstance(stored, Foreign)
    if isinstance(stored, GlobalVariable) and not stored.is_given:
        is_unknown = stored.imported_value is None or patches.is_unknown(stored.imported_value)
    is_own_code = member.kind != "data" and member.owner.module is stubs.file_under_test(m)
    return is_unknown and not is_own_code


def initializer(m: Machine, instance: Value, cls: UserClass) -> Value:
    """`__init__` of an instance whose class extends one from outside, bound."""
    try:
        return _of_instance(m, instance, cls, "__init__", None)
    except FromOutside as error:
        return outside_bases.of_base(m, error, instance, None)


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


def _of_instance(
    m: Machine, instance: Value, cls: UserClass, name: str, node: ast.AST | None
) -> Value:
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
                of = field.type if buildable(field.type) else guess(MOCK)
                return m.supplier.given(m, Given(f"{holder}.{name}", "field", of, (holder, name)))
        if cls.data_model and isinstance(instance, Ref):
            return m.split(cls.data_model.read(m, instance, name), inherit)
        return inherit(UNBOUND)

    def inherit(held: Value) -> Value:
        if held is not UNBOUND:
            return held
        if patched := patches.member_if_patched(m, cls.lineage, name, node):
            if name == "__init__" and isinstance(instance, Ref):
                m.set_field(instance, PARTLY_BUILT, TRUE)
            return patched
        try:
            member = outside_bases.lookup(m, cls, name)
        except FromOutside:
            if name == "__class__" and not m.proving:
                return cls.value
            if (
                name.startswith("__")
                or not patches.is_for_a_row(m)
                or not isinstance(instance, Ref)
            ):
                raise
            return _given_attribute(m, instance, cls, name, node)
        if member is None:
            return _missing(m, instance, cls, name, node)
        if _is_not_known(m, member):
            return patches.patched_member(m, cls, name, node)
        overriding.before_use(m, cls, name)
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


def _of_class(m: Machine, cls: UserClass, name: str, node: ast.AST | None) -> Value:
    if name in ("__name__", "__qualname__") and cls.is_statement:
        return library.constant(cls.simple_name if name == "__name__" else cls.name)
    if not m.proving and (nested := outside_classes.nested_exception(cls, name)):
        return nested.value
    if cls.data_model and cls.data_model.is_column(name) and patches.is_for_a_row(m):
        return foreign.EXPRESSION
    if patched := patches.member_if_patched(m, cls.lineage, name, node):
        return patched
    try:
        member = outside_bases.lookup(m, cls, name)
    except FromOutside:
        if name.startswith("__") or not patches.is_for_a_row(m):
            raise
        return patches.patched_member(m, cls, name, node)
    if member and _is_not_known(m, member):
        return patches.patched_member(m, cls, name, node)
    if member:
        if member.kind in ("class", "static"):
            overriding.before_use(m, cls, name)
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


def _of_super(m: Machine, proxy: Super, name: str, node: ast.AST | None) -> Value:
    receiver = proxy.receiver
    cls = receiver.cls if isinstance(receiver, ClassValue) else class_of(receiver)
    if cls is None or may_be_subclass(receiver) or proxy.after not in cls.lineage:
        raise Unmodelled(f"super().{name}")
    instance = None if isinstance(receiver, ClassValue) else receiver
    later = cls.lineage[cls.lineage.index(proxy.after) + 1 :]
    if stand_in := outside_bases.of_missing_base(m, proxy.after, cls, name):
        return Selected(stand_in, name)
    if patched := patches.member_if_patched(m, later, name, node):
        if name == "__init__" and isinstance(instance, Ref):
            m.set_field(instance, PARTLY_BUILT, TRUE)
        return patched
    try:
        member = outside_bases.lookup(m, cls, name, proxy.after)
    except FromOutside as error:
        return outside_bases.of_base(m, error, instance, node)
    if member:
        return bound_member(m, member, instance, cls.value, name)
    inherited = library.calls.LibraryClosure(partial(calls.inherited, cls, name))
    return inherited if name == "__new__" else Bound(inherited, receiver)


def get_attribute(m: Machine, value: Value, name: str, node: ast.AST | None = None) -> Value:
    """`node` is the expression that reads it. If a row gives the value, its uses tell the type."""
    if isinstance(value, Union):
        return m.split(value, lambda one: get_attribute(m, one, name, node))
    if cls := class_of(value):
        return _of_instance(m, value, cls, name, node)
    if library.owns(value):
        return library.get_attribute(m, value, name)
    if isinstance(value, ClassValue):
        return _of_class(m, value.cls, name, node)
    if isinstance(value, ModuleValue):
        found = names.member(value, name)
        if isinstance(found, GlobalVariable):
            return found.read_copy(m, value.module)
        return value_of(m, found, f"{value.module.name}.{name}")
    if isinstance(value, Closure) and not m.proving:
        return following.attribute(m, value, name)
    if isinstance(value, Super):
        return _of_super(m, value, name, node)
    if isinstance(value, Mock):
        return mocks.attribute(m, value, name, node)
    if value is foreign.EXPRESSION:
        return foreign.expression_part(name)
    if outside := outside_classes.class_denoted(value):
        return foreign.class_attribute(m, outside, name)
    if isinstance(value, Unfollowed):
        return value_of(m, Foreign(f"{value.payload}.{name}"), name)
    if isinstance(value, Ref) and value.type.cls:  # a namespace, which has just the fields given
        held = m.field(value, name)
        if held is not UNBOUND and not isinstance(held, Union):
            return held
        if outside := foreign.class_of(value):
            return foreign.attribute(m, value, outside, name, node)
        m.findings.needs(value, MOCK)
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


def _is_plain_default(m: Machine, cls: UserClass, name: str) -> bool:
    """Whether the class has at most a literal under this name, which no base takes for a field."""
    if cls.is_understood or not patches.is_for_a_row(m):
        return False
    bindings = next(each for each in cls.lineage if name in each.variables).variables[name].bindings
    return all(isinstance(getattr(parent(each), "value", None), ast.Constant) for each in bindings)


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
    if isinstance(value, Closure) and new is not UNBOUND:
        return following.assign(m, value, name, new)
    if not isinstance(value, Ref) or library.owns(value):
        return _variable(value, name).write(m, new)
    if cls is not None:
        if cls.method("__setattr__") and not frozen_too and new is not UNBOUND:
            return calls.call_method(m, value, "__setattr__", [library.constant(name), new], {})
        if patches.is_patched_field(m, cls, name):
            raise Unmodelled(f"an assignment to .{name}")
        if cls.data_model and cls.data_model.assign(m, value, name, new, frozen_too):
            return NULL
        if cls.is_frozen and not frozen_too and not cls.is_enum:
            if data_classes.option(cls, "frozen") and not value.external:
                m.fail("dataclasses.FrozenInstanceError")
            raise Unmodelled(f"an assignment to .{name}")
        shared = any(name in each.variables for each in cls.lineage)
        if (
            shared
            and not _is_plain_default(m, cls, name)
            and (member := outside_bases.lookup(m, cls, name))
        ):
            if value.external and member.kind != "data":
                raise Unmodelled(f"an assignment to .{name}")
            if member.kind == "property" and member.meaning and new is not UNBOUND:
                if patches.member_if_patched(m, cls.lineage, name, None):
                    raise Unmodelled(f"an assignment to .{name}")
                overriding.before_use(m, cls, name)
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
