"""What a name in the source means: a type, a local variable, or a compile-time constant."""

import re
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

from covanalyze.languages.java import library
from covanalyze.languages.java.program import types
from covanalyze.languages.java.program.types import (
    UNKNOWN,
    Declared,
    SourceClass,
    StaticType,
    TypeVariable,
)
from covanalyze.languages.java.syntax.tree import Syntax
from covanalyze.symbolic.values import Value


class FileScope(Protocol):
    """A file, as far as it decides what a type's name means."""

    package: str
    imports: dict[str, str]
    wildcards: list[str]

    def qualified_type(self, name: str) -> StaticType: ...


class TypeScope(Protocol):
    """A place in the source, as far as it decides what a type's name means."""

    @property
    def unit(self) -> FileScope: ...

    def find_type(self, name: str) -> StaticType | None: ...


def member_class(cls: Declared, name: str) -> Declared | None:
    """A class declared in this one, or inherited by it."""
    if isinstance(cls, SourceClass) and name in cls.nested:
        return cls.nested[name]
    for each in types.ancestors(cls).values():
        if isinstance(each.cls, SourceClass):
            found = each.cls.nested.get(name)
            if found and "private" not in found.modifiers:
                return found
        elif each.cls and (known := library.find_class(f"{each.name}.{name}")):
            return known
    return None


def _shares_package(cls: library.JdkClass, unit: FileScope) -> bool:
    return cls.qualified == f"{unit.package}.{cls.name}"


def named_type(dotted: str, scope: TypeScope) -> StaticType:
    first, *rest = dotted.split(".")
    found = scope.find_type(first)
    if found is None:
        return scope.unit.qualified_type(dotted) if rest else StaticType("foreign", dotted)
    for name in rest:
        inner = found.cls and member_class(found.cls, name)
        if isinstance(found.cls, library.JdkClass) and _shares_package(found.cls, scope.unit):
            # Here a member that is not public, and so not listed, may hide an inherited one.
            inner = library.find_class(f"{found.cls.qualified}.{name}")
        found = types.of_class(inner) if inner else StaticType("foreign", f"{found.name}.{name}")
    return found


def dimensions(node: Syntax | None) -> int:
    return sum(token.kind == "[" for token in node.tokens) if node else 0


def resolve(node: Syntax, scope: TypeScope) -> StaticType:
    """The type that a type's syntax denotes. `var` is unknown."""
    match node.kind:
        case "integral_type" | "floating_point_type" | "boolean_type":
            return types.PRIMITIVES[node.text]
        case "void_type":
            return types.VOID
        case "array_type":
            return types.array(resolve(node["element"], scope), dimensions(node["dimensions"]))
        case "annotated_type":
            return resolve(node.children[-1], scope)
        case "generic_type":
            base, given = resolve(node.children[0], scope), node.children[-1].children
            args = (_argument(base, at, arg, scope) for at, arg in enumerate(given))
            return replace(base, args=tuple(args))
        case "wildcard":
            if node.child("super"):
                return TypeVariable("?", lower=resolve(node.children[-1], scope)).static
            return resolve(node.children[-1], scope) if node.child("extends") else types.OBJECT
    written = re.sub(r"<.*>|@[\w.]+(?:\(.*?\))?|\s", "", node.shown)
    return UNKNOWN if _is_inferred(written, scope.unit) else named_type(written, scope)


def _argument(base: StaticType, at: int, node: Syntax, scope: TypeScope) -> StaticType:
    """A bare `?` keeps the bound of the type variable that it stands for (JLS 5.1.10)."""
    if node.text == "?" and isinstance(base.cls, SourceClass):
        for declared in list(base.cls.variables.values())[at : at + 1]:
            if declared.variable and declared.variable.bounds[0] != types.OBJECT:
                return declared
    return resolve(node, scope)


def _is_inferred(name: str, unit: FileScope) -> bool:
    """Whether the type is `var`, or Lombok's `val`."""
    if name == "val" and "lombok" in unit.wildcards:
        return True
    return name == "var" or unit.imports.get(name, name) in ("lombok.val", "lombok.var")


def type_variables(node: Syntax, scope: TypeScope) -> dict[str, StaticType]:
    """The type parameters that a class or method declares."""

    def one(parameter: Syntax) -> StaticType:
        name, bound = parameter.child("type_identifier"), parameter.child("type_bound")
        listed = bound.children if bound else []
        return TypeVariable(
            name.text if name else "?", lambda: [resolve(each, scope) for each in listed]
        ).static

    declared = node.child("type_parameters")
    return {each.name: each for each in map(one, declared.children if declared else ())}


def formal_name(node: Syntax) -> str:
    return (node.children[-1] if node.kind == "spread_parameter" else node)["name"].text


def formal_type(node: Syntax, scope: TypeScope) -> StaticType:
    if node.kind == "spread_parameter":
        written = [part for part in node.children[:-1] if "annotation" not in part.kind]
        return types.array(resolve(written[-1], scope))
    base = resolve(node["type"], scope)
    return types.array(base, dimensions(node.get("dimensions")))


@dataclass(eq=False)
class Local:
    """A local variable. `frame` is the body that declares it, in the class `class_name`.

    `name` is unique in that body. `constant` is its value if it is a compile-time constant.
    """

    frame: TypeScope
    class_name: str
    name: str
    type: StaticType
    constant: Value | None = None
    # True also where its initializer uses a name that cannot be resolved.
    may_be_constant: bool = False


class CompileTimeValue(NamedTuple):
    """`value` is that of a compile-time constant (JLS 15.29). A field is a `possible` constant
    also where its value cannot be worked out, as in `static final int A = Unseen.B;`."""

    value: Value | None
    possible: bool
