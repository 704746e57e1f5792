"""Between static types and the intermediate form's `Type`, which says what an input may hold."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from covanalyze.ir.program import Class, Field, Function
from covanalyze.ir.types import NONE, Type, union
from covanalyze.languages.java import library
from covanalyze.languages.java.library import JdkClass
from covanalyze.languages.java.library.catalog import named
from covanalyze.languages.java.library.factories import Instances
from covanalyze.languages.java.program import class_literals, types
from covanalyze.languages.java.program.types import OBJECT, STRING, UNKNOWN, SourceClass, StaticType

CONTAINERS = (
    *("Collection", "List", "Set", "Map", "ArrayList", "HashSet", "HashMap"),
    *("ConcurrentMap", "ConcurrentHashMap", "Hashtable", "Properties"),
    *("CopyOnWriteArrayList", "CopyOnWriteArraySet"),
)


def guessed(static: StaticType, options: Sequence[Type], bound: Type | None) -> Type:
    """A type for which rows try the `options`, while proofs assume only the `bound`.

    It keeps its class, so that `static_of` can tell an array's element type.
    """
    upper = static.erased
    name = upper.name if upper.kind == "foreign" else upper.simple
    return Type("any", name, tuple(options), cls=upper.cls, bound=bound)


def array_type(static: StaticType, element: Type | None = None) -> Type:
    inner = static.erased.element
    held = element or declared_type(inner) or guessed(inner, (), None)
    if inner.kind == "primitive":
        return library.array_of(held)
    marked = held if held.cls is inner.cls else replace(held, cls=inner.cls)
    return library.array_of(marked, inner.name if inner.kind == "foreign" else inner.simple)


def static_of(type: Type) -> StaticType:
    """The class of a value of this type."""
    if type.kind == "array":
        element = type.args[0]
        if element.kind in ("bool", "int", "float") and element.name in types.PRIMITIVES:
            return types.array(types.PRIMITIVES[element.name])
        if type.name.endswith("[][]"):
            inner = next((each for each in element.candidates if each.kind == "array"), None)
            return types.array(static_of(inner) if inner else UNKNOWN)
        return types.array(static_of(replace(element, kind="any", name=type.name[:-2])))
    if type.name in types.PRIMITIVES:
        return types.PRIMITIVES[type.name].boxed
    # A class out of sight may share its simple name with one of the JDK's.
    own = type.cls.cls if isinstance(type.cls, Instances) else class_of(type)
    cls = own or (None if type.kind == "mock" else named(type.name))
    if isinstance(cls, JdkClass | SourceClass):
        return types.of_class(cls)
    return StaticType("foreign", type.name)


def declared_type(static: StaticType) -> Type | None:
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
    if isinstance(cls, SourceClass) and cls.kind != "interface":
        return union(cls.type, NONE)
    return None


def witness(static: StaticType) -> StaticType:
    """The type with each type variable replaced by the one class that rows use for it, so that
    tests compile: `List<T>` becomes `List<String>`."""
    if static.variable is None:
        if static.kind == "array":
            return types.array(witness(static.element))
        return replace(static, args=tuple(map(witness, static.args))) if static.args else static
    if static.variable.lower:
        return witness(static.variable.lower)
    bounds = [bound.erased for bound in static.variable.bounds]
    for each in (STRING, types.INT.boxed):
        if all(types.is_subtype(each, bound) for bound in bounds):
            return each
    return bounds[0]


def _class_named_by(static: StaticType) -> StaticType | None:
    """The class whose literal a test can pass for this `Class<...>`."""
    argument = static.args[0] if static.args else STRING
    named, bounds = witness(argument), argument.variable.bounds if argument.variable else ()
    cls = named.cls
    is_public = isinstance(cls, JdkClass) or (cls is not None and "public" in cls.modifiers)
    fits = all(types.is_subtype(named, each.erased) for each in bounds)
    return named if cls and is_public and fits and not types.own_type(cls).args else None


def input_type(static: StaticType) -> Type:
    """What rows try for an input of this type, and what proofs assume of it."""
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
        if cls.name == "Class" and (named := _class_named_by(static)):
            options = (class_literals.datum_of(named).type, NONE)
            offered = guessed(static, options, library.input_type(cls).bound)
            takes_any = all(each == OBJECT for each in static.args)  # as `Class<?>` is read
            return replace(offered, name=class_literals.ANY_CLASS) if takes_any else offered
        return library.input_type(cls, [input_type(each) for each in static.args])
    if cls is None:
        if static.kind == "foreign" and not static.name.endswith("&"):
            return guessed(static, (Type("mock", static.name), NONE), None)
        return declared_type(static) or input_type(OBJECT)
    if cls.kind == "enum":
        return replace(union(cls.type, NONE) if cls.members else NONE, name=cls.name)
    return guessed(static, (*cls.concrete_types, NONE), declared_type(static))


def class_of(type: Type) -> Class | None:
    return type.cls.cls if isinstance(type.cls, Variant) else type.cls


class Variant(Class):
    """More ways to an instance of `cls`, which rows try after its own factories."""

    def __init__(self, cls: SourceClass, factories: Sequence[Function]) -> None:
        self.name = cls.name
        self.cls = cls
        self.factories = factories

    @cached_property
    def fields(self) -> Mapping[str, Field]:
        return self.cls.fields

    @cached_property
    def stand_in(self) -> Type | None:
        return self.cls.stand_in
