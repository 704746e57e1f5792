"""The methods and constructors in the user's sources."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from covanalyze.ir import nodes as ir
from covanalyze.ir.data import Datum
from covanalyze.ir.program import Parameter, Unsupported
from covanalyze.ir.types import ANY, Type
from covanalyze.languages.java import (
    classes,
    convention,
    inputs,
    lombok,
    overloads,
    project,
    statics,
)
from covanalyze.languages.java.lowered import Lowered
from covanalyze.languages.java.statics import Static
from covanalyze.languages.java.syntax import Syntax
from covanalyze.languages.java.uses import Uses

if TYPE_CHECKING:
    from covanalyze.languages.java.classes import UserClass

THIS = "this"
# The first parameter of an inner class's constructor.
OUTER = "outer.this"


def formal_name(node: Syntax) -> str:
    return (node.children[-1] if node.kind == "spread_parameter" else node)["name"].text


def formal_type(node: Syntax, names: "project.Names") -> Static:
    if node.kind == "spread_parameter":
        written = [part for part in node.children[:-1] if "annotation" not in part.kind]
        return statics.array(project.resolve(written[-1], names))
    base = project.resolve(node["type"], names)
    return statics.array(base, project.dimensions(node.get("dimensions")))


class Initializers(Lowered):
    """A class's instance field initializers and initializer blocks, in order."""

    def __init__(self, cls: "UserClass") -> None:
        super().__init__(cls.name, cls.node.line, [THIS])
        self._cls = cls
        self.nodes = cls.declarations

    def lower(self) -> ir.Body:
        from covanalyze.languages.java import bodies

        return bodies.initializers(self._cls, self.noted)


class Method(Lowered):
    """A constructor fills in the local `this` if its caller supplies one, and else allocates it."""

    def __init__(self, node: Syntax, owner: "UserClass") -> None:
        self.node = node
        self.owner = owner
        self.unit = owner.unit
        self.simple = node["name"].text
        self.modifiers = node.modifiers
        self.constructor = node.kind != "method_declaration"
        self.compact = node.kind == "compact_constructor_declaration"
        self.generated = node.source is not owner.unit.source
        if "UtilityClass" in owner.lombok.marks and not self.constructor:
            self.modifiers |= {"static"}
        self.static = "static" in self.modifiers
        self.private = "private" in self.modifiers or (self.constructor and owner.kind == "enum")
        if owner.kind == "interface" and not self.private:
            self.modifiers |= {"public"}
        self.abstract = node.get("body") is None and "native" not in self.modifiers
        listed = owner.components if self.compact else node["parameters"].children
        kinds = ("formal_parameter", "spread_parameter")
        self.formals = [each for each in listed if each.kind in kinds and formal_name(each) != THIS]
        self.formal_names = [formal_name(each) for each in self.formals]
        if self.constructor:
            hidden = [OUTER] if owner.inner and not owner.site else []
        else:
            hidden = [THIS] if self.has_receiver else []
        super().__init__(self._title(), node.line, [*hidden, *self.formal_names])
        self.span = node.span
        self.nodes = [node]
        self.initializes = None if self.has_receiver else owner

    def _title(self) -> str:
        owner = self.owner
        if owner.base and owner.outer and not owner.site:
            constant = next(name for name, it in owner.outer.constant_bodies.items() if it is owner)
            return f"{owner.outer.name}.{constant}.{self.simple}"
        return self.simple if owner.snippet else f"{owner.name}.{self.simple}"

    @property
    def has_receiver(self) -> bool:
        """Methods pasted with no class and no fields around them have no state to receive."""
        stateless = self.owner.snippet and not self.owner.instance_fields
        return not (self.static or self.constructor or stateless)

    @property
    def locks(self) -> bool:
        marks = lombok.marks(self.node, self.unit)
        return "synchronized" in self.modifiers or any(it in marks for it in lombok.LOCKING)

    @cached_property
    def convention(self) -> str:
        return convention.of(self)

    @cached_property
    def uses(self) -> Uses:
        if self.abstract:
            return Uses()
        if not (self.generated and (self.simple, len(self.formals)) in overloads.OF_OBJECT):
            return super().uses
        # It calls the same method on each field, which it may read through a getter.
        getters = [it for it in self.owner.own_methods if it.simple.startswith(("get", "is"))]
        uses = Uses(virtual_calls=[it for it in getters if it.has_receiver and not it.formals])
        uses.hand_over(field.declared for field in self.owner.instance_fields.values())
        return uses

    @property
    def error_line(self) -> int | None:
        return self.node.source.broken.get(self.node["name"].start) or self.node.error_line

    @cached_property
    def signature(self) -> str:  # type: ignore[override]
        listed = self.node.get("parameters") or self.owner.node["parameters"]
        return f"{self.simple}{listed.shown}".replace("( ", "(").replace("final ", "")

    @cached_property
    def variables(self) -> Mapping[str, Static]:
        return project.type_variables(self.node, self)

    def find_type(self, name: str) -> Static | None:
        return self.variables.get(name) or self.owner.find_type(name)

    @cached_property
    def formal_types(self) -> tuple[Static, ...]:
        return tuple(formal_type(each, self) for each in self.formals)

    @cached_property
    def result(self) -> Static:
        if self.constructor:
            return statics.own_type(self.owner)
        base = project.resolve(self.node["type"], self)
        return statics.array(base, project.dimensions(self.node.get("dimensions")))

    @cached_property
    def throws(self) -> Sequence[Static]:
        clause = self.node.child("throws")
        return [project.resolve(each, self) for each in clause.children] if clause else ()

    @cached_property
    def called(self) -> "overloads.Signature":
        return overloads.Signature(
            self,
            self.owner,
            self.simple,
            self.formal_types,
            self.result,
            tuple(self.variables.values()),
            static=not self.has_receiver,
            abstract=self.abstract,
            varargs=bool(self.formals) and self.formals[-1].kind == "spread_parameter",
        )

    @cached_property
    def parameters(self) -> Sequence[Parameter]:
        pairs = zip(self.formal_names, self.formal_types, strict=True)
        tested = self._tested_types()
        found = [Parameter(name, inputs.tested_type(type, tested)) for name, type in pairs]
        if self.has_receiver:
            return [Parameter(THIS, inputs.receiver_type(self.owner, self), "receiver"), *found]
        if OUTER in self.locals_in and self.owner.outer:
            return [Parameter(OUTER, inputs.receiver_type(self.owner.outer)), *found]
        return found

    def _tested_types(self) -> list[Static]:
        kinds = ("instanceof_expression", "cast_expression", "type_pattern", "record_pattern")
        written = [
            node.get("right") or node.get("type") or node.children[0]
            for node in self.node.descendants(*kinds)
            if not node.get("pattern")
        ]
        own = [statics.of_class(self.owner)] if self.simple == "equals" else []
        return list(dict.fromkeys([*own, *(project.resolve(each, self) for each in written)]))

    @cached_property
    def examples(self) -> Sequence[tuple[Datum, ...]]:
        from covanalyze.languages.java import values

        offered = [{type.name for type in each.type.candidates} for each in self.parameters]
        return [
            row
            for row in values.examples(self)
            if all(datum.type.name in names for datum, names in zip(row, offered, strict=True))
        ]

    @cached_property
    def returns(self) -> Type | None:
        if self.constructor:
            return self.owner.type
        return None if self.result.kind == "void" else inputs.declared_type(self.result) or ANY

    def lower(self) -> ir.Body:
        from covanalyze.languages.java import bodies

        if line := self.error_line:
            raise Unsupported("a syntax error", line)
        if self.generated and "native" in self.modifiers:
            raise Unsupported("generated code that is not modelled", self.span.line)
        if self.node.get("body") is None:
            raise Unsupported("no body", self.span.line)
        return bodies.method_body(self)


def find_override(cls: "UserClass", called: "overloads.Signature") -> Method | None:
    """None if the implementation is not the project's. An abstract method if there is none."""
    found: list[Method] = []
    for ancestor in cls.ancestors.values():
        if isinstance(ancestor.cls, classes.UserClass):
            named = ancestor.cls.by_name.get(called.name, ())
            found += [each for each in named if _overrides(cls, each, called)]
            if ancestor.cls.lombok.hides_methods and not found:
                return None
    in_class = [each for each in found if each.owner.kind != "interface"]
    if in_class:
        return in_class[0]
    for ancestor in cls.ancestors.values():  # a superclass's method wins over a default one
        if ancestor.cls is None and ancestor == cls.superclasses[-1].supertypes[0]:
            return None
        if ancestor.cls and ancestor.cls.kind != "interface" and not ancestor.cls.members:
            inherited = overloads.declared_in(ancestor.cls, called.name)
            if any(len(each.parameters) == len(called.parameters) for each in inherited):
                return None
    hidden = {name for each in found for name in list(each.owner.ancestors)[1:]}
    nearest = [each for each in found if each.owner.qualified not in hidden]
    return min(nearest, key=lambda each: each.abstract, default=None)


def _overrides(cls: "UserClass", method: Method, called: "overloads.Signature") -> bool:
    if method is called.target:
        return True
    if method.static or method.private:
        return False
    target = called.target
    if isinstance(target, Method) and not target.modifiers & {"public", "protected"}:
        return target.owner.package == method.owner.package and _alike(cls, method, called)
    return _alike(cls, method, called)


def _alike(cls: "UserClass", method: Method, called: "overloads.Signature") -> bool:
    return overloads.same_parameters(statics.own_type(cls), method.called, called)
