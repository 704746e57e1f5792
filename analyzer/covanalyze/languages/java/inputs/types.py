"""The types that rows try for a method's receiver and parameters."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from covanalyze.ir.program import Parameter
from covanalyze.ir.types import Type
from covanalyze.languages.java.inputs import factories, injection, preparing, unconstructed
from covanalyze.languages.java.program import roles, types
from covanalyze.languages.java.program.classes import UserClass
from covanalyze.languages.java.program.functions import OUTER, THIS, UserMethod
from covanalyze.languages.java.program.ir_types import guessed, input_type
from covanalyze.languages.java.program.names import resolve
from covanalyze.languages.java.program.types import StaticType


def parameters(method: UserMethod) -> list[Parameter]:
    pairs = zip(method.formal_names, method.formal_types, strict=True)
    tested = _tested_types(method)
    found = [Parameter(name, _with_subtypes(type, tested)) for name, type in pairs]
    if method.constructor and roles.is_injecting(method):
        found = list(_injected(method))
    elif method.owner.compiled:
        found = [replace(each, type=_not_empty(each.type)) for each in found]
    if method.has_receiver:
        return [Parameter(THIS, receiver_type(method.owner, method), "receiver"), *found]
    if OUTER in method.locals_in and method.owner.outer:
        return [Parameter(OUTER, receiver_type(method.owner.outer)), *found]
    return found


def _injected(constructor: UserMethod) -> Iterator[Parameter]:
    """Lombok's constructor leaves the annotations on the fields."""
    owner, names = constructor.owner, constructor.formal_names
    for node, name, type in zip(constructor.formals, names, constructor.formal_types, strict=True):
        field = owner.own_fields.get(name) if constructor.generated else None
        yield Parameter(
            name, injection.slot_type(type, field.declaration if field else node, name, owner)
        )


def _not_empty(type: Type) -> Type:
    """A library's factory often refuses the empty text."""
    if type.kind != "union" or type.args[0].kind != "str":
        return type
    return replace(type, args=(replace(type.args[0], example="a"), *type.args[1:]))


def _tested_types(method: UserMethod) -> list[StaticType]:
    """Those that the method tests for, or casts to."""
    kinds = ("instanceof_expression", "cast_expression", "type_pattern", "record_pattern")
    written = [
        node.get("right") or node.get("type") or node.children[0]
        for node in method.node.descendants(*kinds)
        if not node.get("pattern")
    ]
    own = [types.of_class(method.owner)] if method.simple == "equals" else []
    return list(dict.fromkeys([*own, *(resolve(each, method) for each in written)]))


def _narrows(receiver: Type, cls: UserClass) -> bool:
    """Whether it is a subclass that fixes one of the class's type variables."""
    if not isinstance(receiver.cls, UserClass) or receiver.cls is cls:
        return False
    bound = types.bindings_for(types.own_type(receiver.cls), cls).values()
    return any(not each.variable and each != types.OBJECT for each in bound)


def receiver_type(cls: UserClass, method: UserMethod | None = None) -> Type:
    if cls.enum:
        return cls.enum.type
    own = factories.concrete_types(cls) if cls.abstract else [cls.type]
    variants = factories.extended(cls) if cls.abstract else factories.prepared(cls, method)
    if cls.abstract and variants:  # rows choose the values of a type variable freely
        own = [each for each in own if not _narrows(each, cls)]
    injected = preparing.as_injected(cls, method) if method and not cls.abstract else None
    if injected:
        others = [it for each in variants if each.cls for it in each.cls.factories]
        own_steps = [injected.added_to(each) for each in others]
        options = [*factories.variant(cls, [injected]), *factories.variant(cls, own_steps)]
    else:
        options = [*own, *variants]
    if bare := unconstructed.receivers(own, method) if method else []:
        options = [*options, *bare] if unconstructed.stubs_may_help(own) else [*bare, *own[:1]]
    return guessed(types.of_class(cls), options, None if cls.kind == "interface" else cls.type)


def unconstructed_receiver(method: UserMethod) -> Type | None:
    is_possible = method.has_receiver and unconstructed.is_possible(method.owner)
    return unconstructed.receiver(method.owner, method) if is_possible else None


def _with_subtypes(declared: StaticType, tested: Sequence[StaticType]) -> Type:
    """For a parameter: rows also try the subtypes that the method tests for, or casts to."""
    type = input_type(declared)
    fitting = [it for it in tested if it.reference and types.is_subtype(it, declared)]
    if type.kind != "any" or declared.kind != "class" or declared.args:
        return type
    more = [each for it in fitting if not it.variable for each in input_type(it).candidates]
    known = {(each.kind, each.name) for each in type.candidates}
    extra = [each for each in more if (each.kind, each.name) not in known or each.kind == "object"]
    return replace(type, args=tuple(dict.fromkeys((*type.candidates, *extra))))
