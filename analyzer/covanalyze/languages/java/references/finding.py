"""The methods, fields, classes and imports that some code refers to, as lowering resolves them."""

import re
from collections.abc import Container, Iterator, Sequence

from covanalyze.languages.java.lowering import bodies
from covanalyze.languages.java.program import conventions, overloads, signatures, types
from covanalyze.languages.java.program.classes import UserClass, UserField
from covanalyze.languages.java.program.functions import (
    InstanceInitializers,
    Invocation,
    Lowered,
    UserMethod,
    Uses,
)
from covanalyze.languages.java.program.initializers import initializers_of
from covanalyze.languages.java.program.names import formal_name, named_type
from covanalyze.languages.java.program.signatures import Signature
from covanalyze.languages.java.program.units import CompilationUnit
from covanalyze.languages.java.references.receivers import is_mocked
from covanalyze.languages.java.source import annotations
from covanalyze.languages.java.syntax.tree import CLASSES, Syntax
from covanalyze.languages.language import Certainty, Reference

_ANNOTATIONS = ("annotation", "marker_annotation")
_TYPE_TESTS = ("catch_type", "instanceof_expression")
_CONSTANTS = ("values", "valueOf")


def references(unit: CompilationUnit, parts: Sequence[range]) -> Iterator[Reference]:
    def overlaps(node: Syntax) -> bool:
        return any(each.start < node.end and node.start < each.stop for each in parts)

    for cls in unit.every_class():
        walk = _Walk(cls)
        heading = cls.node.children[:-1] if cls.node.kind in CLASSES else []
        if any(map(overlaps, heading)):
            yield from (it for each in cls.supertypes for it in _heading(each.cls, "declared"))
        for node in filter(overlaps, [*heading, *cls.declarations]):
            if node.kind not in CLASSES:
                yield from _written_in(node, cls)
        for method in cls.own_methods:
            if not method.generated and overlaps(method.node):
                yield from _promised(method)
                yield from walk.function(method)
        for field in cls.written_fields:
            if field.value and not field.static and overlaps(field.node):
                yield from walk.uses(bodies.uses_of_value(field))
        for step in initializers_of(cls).steps:
            if overlaps(step.nodes[0]):
                yield from walk.function(step)
        if any(node.kind == "block" and overlaps(node) for node in cls.declarations):
            yield from walk.function(cls.initializers)


def overridden(unit: CompilationUnit, offset: int) -> Iterator[Reference]:
    for method in (each for cls in unit.every_class() for each in cls.own_methods):
        if not method.generated and method.node.start <= offset < method.node.end:
            yield from (_virtual(cls, each, "sure") for cls, each in _inherited(method))


def _own(cls: object) -> list[UserClass]:
    """The class, if it is the project's."""
    return [cls] if isinstance(cls, UserClass) and not cls.is_library else []


def _inherited(method: UserMethod) -> Iterator[tuple[UserClass, Signature]]:
    """Each supertype in the project, with the method of it that this one overrides."""
    if method.has_receiver and not method.private:
        own = types.own_type(method.owner)
        for above in list(method.owner.ancestors.values())[1:]:
            for cls in _own(above.cls):
                for each in overloads.methods_of(types.own_type(cls), method.simple):
                    if signatures.same_parameters(own, method.called, each):
                        yield cls, each


def _virtual(cls: UserClass, called: Signature, certainty: Certainty) -> Reference:
    offset = called.target.node.start if isinstance(called.target, UserMethod) else None
    return Reference(cls.unit.path, f"{cls.name}.{called.name}", certainty, offset, True)


def _heading(cls: object, certainty: Certainty = "sure") -> Iterator[Reference]:
    return (Reference(each.unit.path, each.name, certainty) for each in _own(cls))


def _field(field: UserField, certainty: Certainty = "sure") -> Reference:
    return Reference(field.owner.unit.path, field.title, certainty, field.node.start)


def _method(method: UserMethod, certainty: Certainty) -> Reference:
    return Reference(method.unit.path, method.name, certainty, method.node["name"].start)


def _promised(method: UserMethod) -> Iterator[Reference]:
    """A framework reads the annotations of the abstract methods that it implements, and those of a
    `@Valid` parameter's fields."""
    for _, each in _inherited(method):
        if isinstance(each.target, UserMethod) and each.target.abstract:
            yield _method(each.target, "declared")
    for node, type in zip(method.formals, method.formal_types, strict=True):
        for cls in _own(type.cls) if annotations.on(node, method.unit) else ():
            yield from (_field(each, "declared") for each in cls.instance_fields.values())


def _written_in(node: Syntax, cls: UserClass) -> Iterator[Reference]:
    """What lowering takes no note of: imports, annotations and tests of a type."""
    unit = cls.unit
    for name in {each.text for each in node.descendants("identifier", "type_identifier")}:
        if name in unit.imports or name in unit.static_imports:
            yield Reference(unit.path, name)
        elif "*" in unit.static_imports or (
            unit.wildcards and name[0].isupper() and not unit.may_declare(name)
        ):
            yield Reference(unit.path, "*", "possible")
    for test in node.descendants(*_TYPE_TESTS):
        for name_node in test.descendants("type_identifier"):
            yield from _heading(named_type(name_node.text, cls).cls)
    for mark in node.descendants(*_ANNOTATIONS):
        yield from _heading(named_type(mark["name"].text, cls).cls, "declared")
        for name_node in mark.descendants("identifier"):
            if field := conventions.field_named(name_node, cls):
                yield _field(field, "declared")


def _only_assigned(nodes: Sequence[Syntax]) -> set[str]:
    """The names that stand nowhere but before `=`, or as a parameter that is assigned to them."""
    names = [it for node in nodes for it in node.descendants("identifier")]
    plain = [
        each
        for node in nodes
        for each in node.descendants("assignment_expression")
        if each["operator"].text == "="
    ]
    targets = {each["left"].end for each in plain}
    formals = {formal_name(it) for node in nodes for it in node.descendants("formal_parameter")}
    read = (each for each in names if each.end not in targets)
    return {each.text for each in names if each.end in targets} - {
        each.text for each in read if each.text not in formals or conventions.qualifier(each)
    }


class _Walk:
    """Goes through lambdas, anonymous classes and generated members, which have no definition of
    their own in the text."""

    def __init__(self, cls: UserClass) -> None:
        self._cls = cls
        self._seen: set[Lowered] = set()

    def function(self, function: Lowered, certainty: Certainty = "sure") -> Iterator[Reference]:
        if function in self._seen:
            return
        self._seen.add(function)
        unread = set() if function.generated else _only_assigned(function.nodes)
        for found in self.uses(function.uses, unread):
            yield found._replace(certainty=certainty) if found.certainty == "sure" else found
        if function.uses is not function.noted:  # it cannot be lowered
            words = {it for node in function.nodes for it in re.findall(r"[\w$]+", node.text)}
            yield from (it for name in sorted(words) for it in self._by_name(name))

    def _by_name(self, name: str) -> Iterator[Reference]:
        yield Reference(None, name, "unresolved")
        for cls in self._cls.enclosing():
            yield Reference(cls.unit.path, f"{cls.name}.{name}", "possible")

    def uses(self, uses: Uses, unread: Container[str] = ()) -> Iterator[Reference]:
        for call in uses.invocations:
            yield from self._invoked(call)
        for callee in uses.calls:
            if isinstance(callee, UserMethod) and callee.constructor:
                yield from self._called(callee, "sure")
            elif isinstance(callee, InstanceInitializers):
                fields = callee.cls.written_fields
                yield from (_field(each) for each in fields if each.value and not each.static)
        for field in (each for each in uses.fields if each.name not in unread):
            yield _field(field)
            if not field.static:  # each constant gives it a value
                yield from _constants(field.owner)
        for function, _ in uses.lambdas:
            yield from self.function(function)
        for cls in uses.created:
            yield from _heading(cls)
            if cls.site:
                yield from (it for each in cls.supertypes for it in _heading(each.cls))
                inner = [*cls.own_methods, cls.initializers]
                yield from (it for each in inner for it in self.function(each))

    def _called(self, method: UserMethod, certainty: Certainty) -> Iterator[Reference]:
        if method.owner.is_library:
            return
        if not method.generated:
            yield _method(method, certainty)
            return
        yield from _heading(method.owner, certainty)
        yield from self.function(method, certainty)
        if method.static and method.simple in _CONSTANTS:
            yield from _constants(method.owner)

    def _invoked(self, call: Invocation) -> Iterator[Reference]:
        receiver = call.receiver.upper
        if call.signature is None and receiver.kind == "unknown":
            yield Reference(None, call.name, "unresolved")
        for cls in _own(receiver.cls):
            mocked = call.is_virtual and is_mocked(call, cls, self._cls)
            meant = (
                [call.signature] if call.signature else overloads.methods_of(receiver, call.name)
            )
            certainty: Certainty = "mocked" if mocked else "sure" if call.signature else "possible"
            for each in meant:
                if isinstance(each.target, UserMethod):
                    yield from self._called(each.target, certainty)
                if each.owner is not cls:  # its heading says where the method comes from
                    yield from _heading(cls, certainty)
                if call.is_virtual and not each.static:
                    yield _virtual(cls, each, "mocked" if mocked else "possible")
        imported = call.signature and call.signature.target
        if isinstance(imported, UserMethod) and not _own(receiver.cls):
            yield from self._called(imported, "sure")


def _constants(cls: UserClass) -> Iterator[Reference]:
    fields = cls.written_fields if cls.kind == "enum" else ()
    return (_field(each) for each in fields if each.node.kind == "enum_constant")
