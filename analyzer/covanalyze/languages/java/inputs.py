"""From static types to the types that say what an input may hold, and how a test builds one."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from covanalyze.ir.program import Class
from covanalyze.ir.types import NONE, Type, union
from covanalyze.languages.java import classes, factories, library, statics, unconstructed
from covanalyze.languages.java.library import JdkClass
from covanalyze.languages.java.library.catalog import named
from covanalyze.languages.java.statics import OBJECT, STRING, UNKNOWN, Static

if TYPE_CHECKING:
    from covanalyze.languages.java.classes import UserClass
    from covanalyze.languages.java.methods import Method

CONTAINERS = (
    *("Collection", "List", "Set", "Map", "ArrayList", "HashSet", "HashMap"),
    *("ConcurrentMap", "ConcurrentHashMap"),
)


def guessed(static: Static, options: Sequence[Type], bound: Type | None) -> Type:
    """It keeps its class, so that `static_of` can tell an array's element type."""
    upper = static.erased
    name = upper.name if upper.kind == "foreign" else upper.simple
    return Type("any", name, tuple(options), cls=upper.cls, bound=bound)


def array_type(static: Static, element: Type | None = None) -> Type:
    inner = static.erased.element
    held = element or declared_type(inner) or guessed(inner, (), None)
    if inner.kind == "primitive":
        return library.array_of(held)
    marked = held if held.cls is inner.cls else replace(held, cls=inner.cls)
    return library.array_of(marked, inner.name if inner.kind == "foreign" else inner.simple)


def static_of(type: Type) -> Static:
    """The class of a value of this type."""
    if type.kind == "array":
        element = type.args[0]
        if element.kind in ("bool", "int", "float") and element.name in statics.PRIMITIVES:
            return statics.array(statics.PRIMITIVES[element.name])
        if type.name.endswith("[][]"):
            inner = next((each for each in element.candidates if each.kind == "array"), None)
            return statics.array(static_of(inner) if inner else UNKNOWN)
        return statics.array(static_of(replace(element, kind="any", name=type.name[:-2])))
    if type.name in statics.PRIMITIVES:
        return statics.PRIMITIVES[type.name].boxed
    # A class out of sight may share its simple name with one of the JDK's.
    cls = class_of(type) or (None if type.kind == "mock" else named(type.name))
    if isinstance(cls, JdkClass | classes.UserClass):
        return statics.of_class(cls)
    return Static("foreign", type.name)


def declared_type(static: Static) -> Type | None:
    """All that a proof may assume of a value of this type. None if that is nothing."""
    if static.kind == "primitive":
        return library.PRIMITIVES[static.name]
    upper = static.upper
    if upper.primitive:
        return union(library.BOXES[upper.primitive.name], NONE)
    if upper.name == STRING.name:
        return union(library.STRING, NONE)
    if upper.kind == "array":
        return union(array_type(upper), NONE)
    cls = upper.cls
    if isinstance(cls, classes.UserClass) and cls.kind != "interface":
        return union(cls.type, NONE)
    return None


def witness(static: Static) -> Static:
    """The type with each variable as the one class that rows use for it, so that tests compile."""
    if static.variable is None:
        if static.kind == "array":
            return statics.array(witness(static.element))
        return replace(static, args=tuple(map(witness, static.args))) if static.args else static
    if static.variable.lower:
        return witness(static.variable.lower)
    bounds = [bound.erased for bound in static.variable.bounds]
    for each in (STRING, statics.INT.boxed):
        if all(statics.is_subtype(each, bound) for bound in bounds):
            return each
    return bounds[0]


def input_type(static: Static) -> Type:
    if static.kind == "variable":
        return guessed(static, input_type(witness(static)).candidates, declared_type(static))
    if static.kind == "array":
        offered = array_type(witness(static), input_type(static.element))
        if witness(static).erased == static.erased:
            return replace(union(offered, NONE), name=offered.name)
        return guessed(static, (offered, NONE), declared_type(static))
    cls = static.cls
    if isinstance(cls, JdkClass):
        if static.primitive or static.name == STRING.name:
            return replace(declared_type(static) or NONE, name=cls.name)
        type = library.input_type(cls, [input_type(each) for each in static.args])
        if cls.kind == "interface" and type.kind == "any" and type.candidates == (NONE,):
            return replace(type, args=(Type("mock", cls.name, cls=cls), NONE))
        return type
    if cls is None:
        if static.kind == "foreign" and not static.name.endswith("&"):
            return guessed(static, (Type("mock", static.name), NONE), None)
        return declared_type(static) or input_type(OBJECT)
    if cls.kind == "enum":
        return replace(union(cls.type, NONE) if cls.members else NONE, name=cls.name)
    options = list(cls.concrete_types)
    if cls.abstract or not (cls.closed or any(map(factories.is_open, cls.factories))):
        mock = Type("mock", cls.name, cls=cls)
        options = options if "sealed" in cls.modifiers else [*options, mock]
    return guessed(static, (*options, NONE), declared_type(static))


def receiver_type(cls: "UserClass", method: "Method | None" = None) -> Type:
    if cls.enum:
        return cls.enum.type
    own = factories.concrete_types(cls) if cls.abstract else [cls.type]
    if bare := unconstructed.receivers(own, method) if method else []:
        options = [*bare, *own[:1]]
    else:
        options = [
            *own,
            *(factories.extended(cls) if cls.abstract else factories.prepared(cls, method)),
        ]
    return guessed(statics.of_class(cls), options, None if cls.kind == "interface" else cls.type)


def tested_type(declared: Static, tested: Sequence[Static]) -> Type:
    """For a parameter: rows also try the subtypes that the method tests for, or casts to."""
    type = input_type(declared)
    fitting = [it for it in tested if it.reference and statics.is_subtype(it, declared)]
    if type.kind != "any" or declared.kind != "class" or declared.args:
        return type
    more = [each for it in fitting if not it.variable for each in input_type(it).candidates]
    known = {(each.kind, each.name) for each in type.candidates}
    extra = [each for each in more if (each.kind, each.name) not in known or each.kind == "object"]
    return replace(type, args=tuple(dict.fromkeys((*type.candidates, *extra))))


def class_of(type: Type) -> "Class | None":
    return type.cls.cls if isinstance(type.cls, factories.Variant) else type.cls


def is_visible(modifiers: frozenset[str], owner: "UserClass", package: str) -> bool:
    """Whether a test in `package` may name this member of `owner`."""
    allowed = "public" in modifiers or ("private" not in modifiers and owner.package == package)
    return allowed and can_name(owner, package)


def can_name(cls: "UserClass", package: str) -> bool:
    if cls.site or cls.base:
        return False
    if cls.outer:
        return is_visible(cls.modifiers, cls.outer, package)
    return "public" in cls.modifiers or cls.package == package
