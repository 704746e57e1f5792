"""Static types: what the compiler knows of an expression.

Part of a program may be out of sight, so a question about types has three answers: True, False and
None for "cannot tell". `? extends X` stands as `X`.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Literal, TypeAlias

from covanalyze.ir.program import Class
from covanalyze.ir.types import Type
from covanalyze.languages.java import library
from covanalyze.languages.java.library import JdkClass, TypeName


class SourceClass(Class):
    """What the type system needs of a class in the user's sources. `UserClass` implements it.

    `kind` is class, interface, enum or record. `name` has no package (`Outer.Inner`).
    """

    kind: str
    package: str
    qualified: str

    @cached_property
    def modifiers(self) -> frozenset[str]:
        raise NotImplementedError

    @cached_property
    def type(self) -> Type:
        raise NotImplementedError

    @cached_property
    def variables(self) -> Mapping[str, "StaticType"]:
        """Its type parameters by name."""
        raise NotImplementedError

    @cached_property
    def closed(self) -> bool:
        """Whether an object declared of this class is of exactly this class, or an enum's."""
        raise NotImplementedError

    @cached_property
    def concrete_types(self) -> Sequence[Type]:
        """The types that rows try for an input that is declared of this class."""
        raise NotImplementedError

    @property
    def abstract(self) -> bool:
        return self.kind == "interface" or "abstract" in self.modifiers

    @property
    def ancestors(self) -> Mapping[str, "StaticType"]:
        """Itself and all its supertypes, by qualified name."""
        raise NotImplementedError

    @cached_property
    def nested(self) -> Mapping[str, "SourceClass"]:
        raise NotImplementedError


Declared: TypeAlias = SourceClass | JdkClass
Kind = Literal[
    "primitive",
    "void",
    "null",
    "class",
    "array",  # `args[0]` is the element type
    "variable",
    "foreign",  # a class that is neither in the sources nor in the JDK
    "unknown",  # anything, a primitive too
]


@dataclass(frozen=True)
class StaticType:
    """A class's `name` is qualified. One with no `args` may be a raw type."""

    kind: Kind
    name: str
    cls: Declared | None = None
    args: tuple["StaticType", ...] = ()
    variable: "TypeVariable | None" = None

    @property
    def reference(self) -> bool:
        return self.kind not in ("primitive", "void", "unknown")

    @property
    def element(self) -> "StaticType":
        return self.args[0] if self.kind == "array" else UNKNOWN

    @cached_property
    def upper(self) -> "StaticType":
        """A variable's first bound; any other type itself."""
        return self.variable.bounds[0].upper if self.variable else self

    @cached_property
    def erased(self) -> "StaticType":
        if self.kind == "array":
            return array(self.element.erased)
        return replace(self.upper, args=()) if self.upper.kind != "array" else self.upper.erased

    @cached_property
    def primitive(self) -> Type | None:
        """The primitive type that it is, or unboxes to."""
        if self.kind == "primitive":
            return library.PRIMITIVES[self.name]
        package, _, simple = self.upper.name.rpartition(".")
        return library.UNBOXED.get(simple) if package == "java.lang" else None

    @property
    def boxed(self) -> "StaticType":
        if self.kind != "primitive":
            return self
        return jdk(f"java.lang.{library.BOXES[self.name].name}")

    @property
    def simple(self) -> str:
        """Its erasure without a package."""
        if self.kind == "array":
            return f"{self.element.simple}[]"
        upper = self.upper
        return upper.cls.name if upper.cls else upper.name.rpartition(".")[2]


class TypeVariable:
    """A type parameter, or `? super lower`. Bounds are found late, since they may name it."""

    def __init__(
        self,
        name: str,
        find: Callable[[], Sequence[StaticType]] = tuple,
        lower: StaticType | None = None,
    ) -> None:
        self._find = find
        self.lower = lower
        self.static = StaticType("variable", name, variable=self)

    @cached_property
    def bounds(self) -> Sequence[StaticType]:
        self.bounds = (OBJECT,)  # what a bound that leads back here sees
        found = [bound for bound in self._find() if bound.upper.kind != "variable"]
        with suppress(AttributeError):
            del self.static.upper  # it may have been cached from the provisional bound
        return [bound for bound in found if bound != self.static] or (OBJECT,)


Bindings: TypeAlias = dict[TypeVariable, StaticType]


def of_class(cls: Declared, args: Iterable[StaticType] = ()) -> StaticType:
    return StaticType("class", cls.qualified, cls, tuple(args))


@cache
def jdk(qualified: str) -> StaticType:
    cls = library.find_class(qualified)
    return of_class(cls) if cls else StaticType("foreign", qualified)


def array(element: StaticType, dimensions: int = 1) -> StaticType:
    for _ in range(dimensions):
        element = StaticType("array", f"{element.name}[]", args=(element,))
    return element


PRIMITIVES = {name: StaticType("primitive", name) for name in library.PRIMITIVES}
BOOLEAN, INT = PRIMITIVES["boolean"], PRIMITIVES["int"]
VOID = StaticType("void", "void")
NULL_TYPE = StaticType("null", "null")
UNKNOWN = StaticType("unknown", "?")
OBJECT = jdk("java.lang.Object")
STRING = jdk("java.lang.String")
_NUMERIC = ["byte", "short", "int", "long", "float", "double"]
# Interfaces that say too little to be the common type of two classes.
_MARKERS = ("Object", "Serializable", "Cloneable", "RandomAccess", "Constable", "ConstantDesc")


def from_name(name: TypeName, variables: Mapping[str, StaticType]) -> StaticType:
    if name.name in variables or name.name in PRIMITIVES:
        base = variables.get(name.name) or PRIMITIVES[name.name]
    elif name.name == "void":
        base = VOID
    elif "." not in name.name:  # a variable of an enclosing class
        base = OBJECT
    else:
        base = replace(jdk(name.name), args=tuple(from_name(arg, variables) for arg in name.args))
    return array(base, name.dimensions)


@cache
def _jdk_variables(cls: JdkClass) -> dict[str, StaticType]:
    return {name: TypeVariable(name).static for name in cls.type_parameters}


def variables_of(cls: Declared) -> Mapping[str, StaticType]:
    return _jdk_variables(cls) if isinstance(cls, JdkClass) else cls.variables


def own_type(cls: Declared) -> StaticType:
    """The type of `this`."""
    return of_class(cls, variables_of(cls).values())


def lineage(cls: Declared, supertypes: Iterable[StaticType]) -> dict[str, StaticType]:
    """The class and all its supertypes by name, superclasses first, in its own variables."""
    found = {cls.qualified: own_type(cls)}
    for parent in supertypes:
        if parent.cls is None:
            found.setdefault(parent.name, parent)
            continue
        given = _arguments(parent)
        for name, each in ancestors(parent.cls).items():
            found.setdefault(name, substitute(each, given))
    return found


@cache
def _jdk_ancestors(cls: JdkClass) -> dict[str, StaticType]:
    return lineage(cls, [from_name(each, _jdk_variables(cls)) for each in cls.supertypes])


def ancestors(cls: Declared) -> Mapping[str, StaticType]:
    return _jdk_ancestors(cls) if isinstance(cls, JdkClass) else cls.ancestors


def in_sight(cls: Declared) -> bool:
    """Whether every supertype is known."""
    return all(each.cls for each in ancestors(cls).values())


def binary_name(cls: Declared) -> str:
    """As `Class.getName()` gives it: `a.b.Outer$Inner`."""
    name = cls.name.removeprefix(f"{cls.package}.") if isinstance(cls, JdkClass) else cls.name
    return f"{cls.package}.{name.replace('.', '$')}".lstrip(".")


def is_final(cls: Declared) -> bool:
    """Whether no class that we cannot see extends it."""
    return cls.kind in ("final", "enum") if isinstance(cls, JdkClass) else cls.closed


def _arguments(type: StaticType) -> Bindings:
    declared = variables_of(type.cls).values() if type.cls else ()
    given = type.args if len(type.args) == len(declared) else [each.erased for each in declared]
    return {each.variable: arg for each, arg in zip(declared, given, strict=True) if each.variable}


def substitute(type: StaticType, bindings: Mapping[TypeVariable, StaticType]) -> StaticType:
    if type.variable:
        lower = type.variable.lower
        if lower is None:
            return bindings.get(type.variable, type)
        return TypeVariable("?", lower=substitute(lower, bindings)).static
    if type.kind == "array":
        element = substitute(type.element, bindings)
        return array(element)
    if not type.args:
        return type
    return replace(type, args=tuple(substitute(arg, bindings) for arg in type.args))


def view(type: StaticType, name: str) -> StaticType | None:
    """The type as its supertype of this name, with that one's arguments."""
    if type.variable:
        return next((seen for each in type.variable.bounds if (seen := view(each, name))), None)
    found = ancestors(type.cls).get(name) if type.cls else None
    return found and substitute(found, _arguments(type))


def bindings_for(receiver: StaticType, owner: Declared) -> Bindings:
    """What the owner's type parameters stand for in a member of `receiver`."""
    seen = view(receiver, owner.qualified) if variables_of(owner) else None
    return _arguments(replace(seen, cls=owner)) if seen else {}


def any_answer(answers: Iterable[bool | None]) -> bool | None:
    found = set(answers)
    return True if True in found else None if None in found else False


def every_answer(answers: Iterable[bool | None]) -> bool | None:
    found = set(answers)
    return False if False in found else None if None in found else True


def is_subtype(a: StaticType, b: StaticType) -> bool | None:
    """Among primitives: whether `a` widens to `b`."""
    if "unknown" in (a.kind, b.kind):
        return None
    if not (a.reference and b.reference):
        if a.name == b.name or b.name not in _NUMERIC:
            return a.name == b.name
        start = "int" if a.name == "char" else a.name
        return start in _NUMERIC and _NUMERIC.index(start) <= _NUMERIC.index(b.name)
    if a.kind == "null" or b.name == OBJECT.name or a == b:
        return True
    if b.variable and b.variable.lower:
        return is_subtype(a, b.variable.lower)
    if a.variable:
        return any_answer(is_subtype(bound, b) for bound in a.variable.bounds)
    if a.kind == "array":
        if b.kind != "array":
            return b.name in ("java.lang.Cloneable", "java.io.Serializable")
        if "primitive" in (a.element.kind, b.element.kind):
            return a.element == b.element
        return is_subtype(a.element, b.element)
    if b.kind in ("array", "variable", "null"):
        return False
    if a.name == b.name or (a.cls and b.name in ancestors(a.cls)):
        return True
    if b.cls and is_final(b.cls):
        return False
    return False if a.cls and in_sight(a.cls) else None


def common_type(a: StaticType, b: StaticType) -> StaticType:
    """The nearest supertype of two reference types."""
    if "unknown" in (a.kind, b.kind):
        return UNKNOWN
    if is_subtype(a, b):
        return a if a.name == b.name and UNKNOWN in b.args else b
    if is_subtype(b, a):
        return a
    own = a.upper.cls
    if own and b.upper.cls and in_sight(own) and in_sight(b.upper.cls):
        shared = [view(a, name) for name in ancestors(own) if view(b, name)]
        telling = [each for each in shared if each and each.simple not in _MARKERS]
        if not telling:
            return OBJECT
        if all(is_subtype(telling[0], each) or each.simple == "Comparable" for each in telling):
            return telling[0]
    return StaticType("foreign", "java.lang.Object&")


def promoted(*static_types: Type) -> StaticType:
    """Unary or binary numeric promotion."""
    names = [type.name for type in static_types if type.name != "char"]
    return PRIMITIVES[max([*names, "int"], key=_NUMERIC.index)]
