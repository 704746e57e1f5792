"""From a resolved JDK call to the model, user method or typed unknown that stands for it."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple, Protocol, cast

from covanalyze.ir.data import Cause
from covanalyze.ir.program import Class, Function
from covanalyze.ir.types import ANY, NONE, Type, union
from covanalyze.languages.java.library import catalog, effects, kinds
from covanalyze.languages.java.library.kinds import NULL_POINTER, STRING, Forwarder, Held, Native
from covanalyze.languages.java.library.registry import FIELDS, MODELS, MethodModel, Thrown
from covanalyze.symbolic import terms
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.merge import select
from covanalyze.symbolic.nodes import BoolTerm
from covanalyze.symbolic.values import (
    NULL,
    Bool,
    Float,
    Int,
    Mock,
    Opaque,
    Ref,
    Str,
    Union,
    Unmodelled,
    Value,
    options,
)

_TIME = "dates durations adjusters zones clocks date_formats"
# The modules that model each package. They are imported when one of its classes is first called.
# `objects.py` serves every package, and is imported with the library.
MODULES = {
    "java.lang": "maths boxes numerals characters strings formatting builders system threads",
    "java.util": "arrays optionals functions containers removals iterators sequences mappings "
    "collection_tools skeletons legacy bit_sets tokens encodings randoms epoch_dates uuids",
    "java.lang.ref": "threads",
    "java.lang.reflect": "reflection",
    "java.lang.invoke": "var_handles",
    "java.util.function": "functions",
    "java.util.concurrent": "durations containers collection_tools queues synchronizers futures",
    "java.util.concurrent.atomic": "atomics",
    "java.util.concurrent.locks": "locks",
    "java.util.regex": "patterns",
    "java.util.stream": "streams collectors",
    "java.io": "system buffers readers paths",
    "java.net": "uris",
    "java.nio.file": "paths",
    "java.sql": "epoch_dates",
    "java.nio": "byte_buffers",
    "java.security": "encodings randoms",
    "java.text": "tokens messages calendars",
    "java.math": "big_integers big_decimals",
    "java.nio.charset": "charsets",
    "java.time": _TIME,
    "java.time.format": _TIME,
    "java.time.temporal": _TIME,
}
# Classes and methods that are modelled with a package other than their class's.
_ELSEWHERE = {
    **dict.fromkeys(
        ("stream", "parallelStream", "chars", "codePoints", "lines"), "java.util.stream"
    ),
    **dict.fromkeys(("matches", "split", "replaceAll", "replaceFirst"), "java.util.regex"),
    **dict.fromkeys(("Class", "EnumSet", "Enum", "identityHashCode"), "java.lang.reflect"),
    **dict.fromkeys(("Calendar", "GregorianCalendar"), "java.text"),
    **dict.fromkeys(("getBytes", "new"), "java.nio.charset"),
}
# These may throw for another reason before they notice a null argument.
_CHECKS_LATE = (
    "addAll",
    "until",
    "between",
    "appendReplacement",
    "matches",
    "getChars",
    "codePointAt",
    "setScale",
    "divide",
    "modPow",
    "read",
    "tryAcquire",
    "update",
    "write",
    "group",
    "start",
    "end",
)
_NARROWED = {each.name: each for each in (STRING, kinds.BIG_INTEGER, *kinds.BOXES.values())}
_Family = Callable[["catalog.JdkMember"], MethodModel | None]
_STATIC_FAMILIES: list[_Family] = []
_Inherited = Callable[["catalog.JdkClass", "catalog.JdkMember"], MethodModel | None]
_INHERITED_FAMILIES: list[_Inherited] = []


class FieldAccess(NamedTuple):
    """An instance field of a user's class. `type` is written as in a class literal."""

    type: str
    is_in: Callable[[Machine, Value], BoolTerm]
    may_hold: Callable[[Machine, Value], BoolTerm]
    read: Callable[..., Value]
    write: Callable[..., Value]


class UserCode(Protocol):
    """A user value is a lambda, or an object of a class that the front end has read."""

    def invoke(
        self, m: Machine, receiver: Value, name: str, arguments: Sequence[Value]
    ) -> Value | None:
        """Run the user's own method, or the lambda if `name` is its functional method.

        Gives None, with nothing run, if the method is inherited from the JDK.
        """

    def jdk_supertypes(self, value: Value) -> Sequence[catalog.JdkClass] | None:
        """The JDK class and interfaces that a user value inherits. None if not all are known."""

    def own_methods(self, value: Value) -> Collection[tuple[str, int]]:
        """The name and arity of each instance method that a user value has from outside the JDK."""

    def binary_name(self, cls: Class) -> str | None:
        """What `getName()` gives for a class of the user's. None if the compiler chooses it."""

    def is_subclass(self, cls: Class, ancestor: Class) -> bool | None:
        """Either may be the user's or the JDK's. None if not all supertypes are known."""

    def is_element(self, m: Machine, value: Value, array: Type) -> bool:
        """Whether it is surely an instance of the element class of an array of the user's."""

    def is_initializing(self, m: Machine) -> bool:
        """Whether the run is that of a static initializer."""

    def field_access(self, caller: Function, cls: Class | None, name: str) -> FieldAccess | None:
        """None unless `cls` declares this field, and `caller` is sure to be allowed to write it."""


def user_code(m: Machine) -> UserCode:
    return cast(UserCode, m.language)


def class_of(value: Value) -> catalog.JdkClass | None:
    """The class of a value that the library made. None for a user's, or an opaque one."""
    if isinstance(value, Ref | Held):
        cls = value.type.cls
        return (
            cls
            if isinstance(cls, catalog.JdkClass)
            else catalog.jdk("Object")
            if _is_array(value)
            else None
        )
    if isinstance(value, Str | Int | Bool | Float):
        return catalog.named(kinds.box(value).type.name)
    return None


def _is_array(value: Value) -> bool:
    return value.type.kind == "array"


def unknown_text_or_null(m: Machine, value: Value) -> Str | None:
    """The text, if a concrete run knows neither it nor whether it is null.

    So it is with the message of an exception that the JVM throws. Asking which of the two it is
    would stop the run, although most code only passes it on.
    """
    if not (m.concrete and isinstance(value, Union)):
        return None
    held = [one for _, one in value.options if one is not NULL]
    return held[0] if len(held) == 1 and isinstance(held[0], Str) and held[0].name else None


def state_of(m: Machine, this: Value, field: str) -> Value:
    """A field of a library object of which proofs know nothing, since other threads may use it."""
    if m.proving or class_of(this) is None:
        raise Unmodelled(f"this use of {this.type.name}")
    return m.field(kinds.expect(this, Ref), field)


def is_instance(m: Machine, value: Value, cls: catalog.JdkClass) -> BoolTerm:
    if isinstance(value, Union):
        each = (terms.and_(guard, is_instance(m, one, cls)) for guard, one in value.options)
        return terms.any_of(each)
    if value is NULL or cls.name == "Object":
        return terms.not_(kinds.is_null(m, value))
    if isinstance(value, Opaque):
        belongs = m.unknown_truth((value.name, "is", cls.name), value.name)
        return terms.and_(terms.not_(kinds.is_null(m, value)), belongs)
    if _is_array(value):
        return cls.name in ("Cloneable", "Serializable")
    own = class_of(value)
    classes = (
        [own] if own else None if isinstance(value, Mock) else user_code(m).jdk_supertypes(value)
    )
    if any(cls.name in each.ancestors for each in classes or ()):
        return True
    # Which other interfaces stand behind `List.of` or a view is up to the runtime.
    hidden = own is not None and own.kind in ("interface", "abstract")
    if (
        classes is None
        or (isinstance(value, Ref) and value.external and not (own and own.kind == "final"))
        or (hidden and cls.name in _INCIDENTAL)
    ):
        return m.unknown_truth((value, "is", cls.name), Cause("unmodelled", cls.name, m.line))
    return False


_INCIDENTAL = (
    "AbstractMap.SimpleImmutableEntry",
    "Serializable",
    "RandomAccess",
    "Cloneable",
    "AbstractList",
    "AbstractCollection",
    "AbstractSet",
    "AbstractMap",
    "ListIterator",
    "ConcurrentHashMap.KeySetView",
)


def value_type(name: catalog.TypeName) -> Type:
    """All that a proof may assume of a value with this declared type."""
    simple = name.name.removeprefix("java.lang.").removeprefix("java.math.")
    exact = kinds.PRIMITIVES.get(simple) or (
        union(_NARROWED[simple], NONE) if simple in _NARROWED else None
    )
    if name.dimensions == 1 and exact:
        return union(kinds.array_of(exact, simple), NONE)
    return NONE if simple == "void" else ANY if name.dimensions or not exact else exact


def _result_type(method: catalog.JdkMember, trusted: bool) -> Type:
    """What is `trusted` to be pure never gives null, but for the few that are modelled in full."""
    type = value_type(method.returns)
    return type.args[0] if trusted and type.kind == "union" else type


def _converter(method: catalog.JdkMember) -> Callable[[Machine, Any], Value]:
    """Gives what a model or a lambda returned the method's declared type."""
    name = method.returns.name.removeprefix("java.lang.").removeprefix("java.math.")
    primitive = None if method.returns.dimensions else kinds.PRIMITIVES.get(name)
    type = primitive or _NARROWED.get(name) or (catalog.jdk("Object").type)

    def convert(m: Machine, result: Any) -> Value:
        if result is None or name == "void":
            return NULL
        if isinstance(result, Value):
            if primitive is None:
                return kinds.box(result)
            if result.type is primitive:
                return result
            return m.split(result, lambda one: _primitive(m, one, primitive))
        if isinstance(result, str):
            return kinds.string(result)
        if type.kind == "int":
            return Int(kinds.wrapped(result, type), type)
        return Float(result, type) if type.kind == "float" else Bool(result, type)

    return convert


def _primitive(m: Machine, value: Value, type: Type) -> Value:
    if isinstance(value, Int | Float) and type.kind != "bool":
        return kinds.converted(value, type)
    return kinds.unbox(m, value, type)


def static_family(find: _Family) -> _Family:
    """Registers models that serve a whole kind of class, such as every exception's constructors.

    `find` is asked about each static method and constructor, and gives None for those not its own.
    """
    _STATIC_FAMILIES.append(find)
    return find


def inherited_family(find: _Inherited) -> _Inherited:
    """Registers models of what a user's class inherits. They come before all others.

    `find` is given the JDK class that the user's extends, and the method.
    """
    _INHERITED_FAMILIES.append(find)
    return find


@cache
def _inherited_model(above: catalog.JdkClass, method: catalog.JdkMember) -> MethodModel | None:
    _load(above.package)
    return next((found for find in _INHERITED_FAMILIES if (found := find(above, method))), None)


@cache
def _load(package: str) -> None:
    for module in MODULES.get(package, "").split():
        import_module(f"{__package__}.{module}")


@cache
def find_model(
    classes: tuple[catalog.JdkClass, ...], method: catalog.JdkMember
) -> MethodModel | None:
    ancestors = [
        each for cls in classes for each in cls.ancestors.values() if each.name != "Object"
    ]
    if method.static:
        for family in _STATIC_FAMILIES:
            if found := family(method):
                return found
        ancestors = [method.owner]
    elif not any(one.key == method.key for each in ancestors for one in each.declared(method.name)):
        ancestors.append(catalog.jdk("Object"))
    for each in ancestors:
        _load(each.package)
        _load(_ELSEWHERE.get(each.name) or _ELSEWHERE.get(method.name, "java.lang"))
        found = MODELS.get(f"{each.name}.{method.key}") or MODELS.get(f"{each.name}.{method.name}")
        if found:
            return found
    return None


def _narrowed(m: Machine, value: Opaque, declared: str) -> Value:
    """The compiler has checked that it is of its declared type. That settles a final class."""
    if declared in kinds.PRIMITIVES:
        return kinds.unbox(m, value, kinds.PRIMITIVES[declared])
    type = kinds.UNBOXED.get(declared) or _NARROWED[declared]
    held = m.unknowns.remembered((value.name, type.name), type, value.name)
    return select(kinds.is_null(m, value), NULL, kinds.box(held))


def _is_inert(value: Value) -> bool:
    """Whether no user code can run through it."""
    if isinstance(value, Union | Held):
        return not isinstance(value, Native) and all(map(_is_inert, value.parts()))
    if isinstance(value, Ref):
        if _is_array(value):
            return value.type.name.rstrip("[]") in (*kinds.PRIMITIVES, *_NARROWED)
        cls = class_of(value)
        return (
            cls is not None
            and (cls.kind in ("final", "enum") or cls.package == "java.math")
            and not cls.type_parameters
        )
    return value is NULL or isinstance(value, Bool | Int | Float | Str)


@cache
def caller(method: catalog.JdkMember, virtual: bool = True) -> Callable[..., Value]:
    """The `Op` model of a call. Unless `virtual`, it is `super.method(...)`."""
    owner, static = method.owner, method.static
    what = f"new {owner.name}()" if method.name == "new" else f"{owner.name}.{method.name}()"
    declared = method.erased if static else (owner.name, *method.erased)
    strict = [
        at for at, name in enumerate(declared) if name != "Object" or (at == 0 and not static)
    ]
    convert = _converter(method)
    passes_text_on = _passes_text_on(method)

    def unknown(m: Machine, arguments: Sequence[Value], found: MethodModel | None) -> Value:
        raises = found.raises if found and all(map(_is_inert, arguments)) else None
        pure = raises is not None
        m.trace.reaches_outside |= not method.effect.harmless
        if m.proving and effects.overwrites_final_fields(method.qualified):
            m.trace.gap = Cause("unmodelled", what, m.line)
        # Overloads share a name, so the key of a pure result must not be the name alone.
        keyed = [*arguments, Str.of(method.key, STRING)]
        return m.unknown(what, keyed, _result_type(method, pure), raises, pure)

    def call(m: Machine, *arguments: Value) -> Value:
        for at in strict:
            value = arguments[at]
            if type(value) is Opaque and (
                declared[at] in _NARROWED or declared[at] in kinds.PRIMITIVES
            ):
                value = _narrowed(m, value, declared[at])
            if passes_text_on and unknown_text_or_null(m, value):
                continue
            if type(value) is Union or value is not arguments[at]:
                before, after = arguments[:at], arguments[at + 1 :]
                return m.split(value, lambda one: call(m, *before, one, *after))  # noqa: B023
        classes: Sequence[catalog.JdkClass] | None = (owner,)
        found = None
        if not static:
            this = arguments[0]
            if this is NULL:
                m.fail(NULL_POINTER)
            if type(this) is Forwarder and _is_forwarded(this, method):
                return call(m, this.values[0], *arguments[1:])
            if isinstance(this, Mock):
                stubbed = user_code(m).invoke(m, this, method.name, arguments[1:])
                return unknown(m, arguments, None) if stubbed is None else convert(m, stubbed)
            if isinstance(this, Opaque):
                m.raise_if(kinds.is_null(m, this), NULL_POINTER)
                return unknown(m, arguments, None)
            if own := class_of(this):
                classes = (own,)
            else:
                result = (
                    user_code(m).invoke(m, this, method.name, arguments[1:]) if virtual else None
                )
                if result is not None:
                    return convert(m, result)
                classes = user_code(m).jdk_supertypes(this)
                if classes is None and method.key == "getClass()":  # nothing can override it
                    classes = (catalog.jdk("Object"),)
                if classes is None or (virtual and _may_override(this, method)):
                    return unknown(m, arguments, None)
                found = _inherited_model(classes[0], method) if classes else None
            if isinstance(this, Native) and method.abstract and method.name != "equals":
                return convert(m, this.payload(m, *arguments[1:]))
        found = found or find_model(tuple(classes or ()), method)
        if found is None or any(type(arguments[at]) is Opaque for at in strict):
            return unknown(m, arguments, found)
        if not found.nulls and any(arguments[at] is NULL for at in strict):
            if _checks_late(method) or (not static and _may_refuse(arguments[0])):
                return unknown(m, arguments, None)
            m.fail(NULL_POINTER)
        try:
            return convert(m, found.run(m, *arguments))
        except Thrown as thrown:
            m.fail(thrown.name, thrown.message)
        except Unmodelled:
            return unknown(m, arguments, found)

    return call


def _passes_text_on(method: catalog.JdkMember) -> bool:
    """Whether its model takes a text that may be null without asking which it is."""
    if method.name == "new":
        return "Throwable" in method.owner.ancestors
    return method.key in ("append(String)", "print(String)", "println(String)") and (
        method.owner.name in ("StringBuilder", "StringBuffer", "PrintStream", "PrintWriter")
    )


def _is_forwarded(this: Value, method: catalog.JdkMember) -> bool:
    """A wrapper that is no more than a `Collection` is equal only to itself."""
    by_identity = this.type.name == "Collection" and method.name in ("equals", "hashCode")
    return method.name != "getClass" and not by_identity


def _checks_late(method: catalog.JdkMember) -> bool:
    lazy = method.owner.package == "java.util.stream"
    return (
        lazy
        or method.name in _CHECKS_LATE
        or method.key.startswith(("new(byte[],", "new(int,", "of(int,"))
    )


def _may_refuse(value: Value) -> bool:
    """Whether it is a collection that may throw for a change before it looks at the arguments."""
    cls = class_of(value)
    collection = cls is not None and ("Collection" in cls.ancestors or "Map" in cls.ancestors)
    return collection and cls is not None and cls.kind == "interface"


def _may_override(this: Value, method: catalog.JdkMember) -> bool:
    return isinstance(this, Ref) and this.external and method.owner.name != "Enum"


def send(m: Machine, signature: str, *arguments: Value) -> Value:
    """Call a JDK method by its signature, as the JDK's own code would."""
    return caller(catalog.member(signature))(m, *arguments)


def read_field(m: Machine, field: catalog.StaticField) -> Value:
    if field.constant:
        return field.constant
    owner = field.owner
    _load(owner.package)
    if field.name in owner.members:
        return m.read_global(owner.members[field.name])
    name = f"{owner.name}.{field.name}"
    if name in FIELDS:
        return FIELDS[name](m)
    type = value_type(field.type)
    type = type.args[0] if type.kind == "union" else type
    return m.unknowns.remembered(field, type, Cause("unmodelled", name, m.line))


def each_option(value: Value, test: Callable[[Value], BoolTerm]) -> BoolTerm:
    """`test`, which must neither throw nor change anything, of whatever the value is."""
    return terms.any_of(terms.and_(guard, test(one)) for guard, one in options(value))


def can_store(m: Machine, array: Ref, value: Value) -> bool:
    """Whether storing it in this array of objects is sure to throw no `ArrayStoreException`."""
    name, element = array.type.name[:-2], array.type.args[0].cls

    def fits(one: Value) -> bool:
        if not (element is None or isinstance(element, catalog.JdkClass)):
            return user_code(m).is_element(m, one, array.type)
        cls = element or catalog.named(name)
        return one.type.name == name or (cls is not None and is_instance(m, one, cls) is True)

    own = (one for _, one in options(value) if one is not NULL and name != "Object")
    return not array.external and all(map(fits, own))
