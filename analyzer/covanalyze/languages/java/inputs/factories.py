"""The ways in which a test gets an instance of one of the project's classes."""

import re
from collections.abc import Sequence
from functools import cached_property

from covanalyze.ir import nodes as ir
from covanalyze.ir.data import Datum
from covanalyze.ir.program import Function, Parameter
from covanalyze.ir.types import Type
from covanalyze.languages.java.globals import access
from covanalyze.languages.java.inputs import preparing, subclasses
from covanalyze.languages.java.inputs.preparing import written_fields
from covanalyze.languages.java.library import JdkClass
from covanalyze.languages.java.program import (
    ir_types,
    overloads,
    overrides,
    roles,
    signatures,
    types,
    visibility,
)
from covanalyze.languages.java.program.classes import UserClass, UserField
from covanalyze.languages.java.program.compiled import CompiledClass
from covanalyze.languages.java.program.functions import THIS, Lowered, UserMethod
from covanalyze.languages.java.program.hooks import FieldSetting
from covanalyze.languages.java.program.ir_types import Variant
from covanalyze.languages.java.program.signatures import Signature
from covanalyze.languages.java.program.types import OBJECT, STRING, StaticType
from covanalyze.languages.java.semantics import objects
from covanalyze.languages.java.semantics.objects import fixed_result
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import NULL, Value

_MOST_SUBCLASSES = 6
_MOST_FACTORIES = 8
_MOST_MUTATORS = 4
_MOST_ABSTRACT = 40
# A constructor with more parameters reads worse than a builder.
_FEW = 3


class ConstantFactory(Lowered):
    """A static constant."""

    def __init__(self, field: UserField) -> None:
        super().__init__(field.title, field.node.line)
        self.field = field

    def lower(self) -> ir.Body:
        line = self.span.line
        return (ir.Return(ir.Op(access.reader(self.field), (), line), line),)


class SubclassFactory(Lowered):
    """An anonymous subclass of an abstract type. Each of the project's `abstract` methods gives one
    fixed value, which the object holds in a hidden field. The JDK's are left unimplemented.

    It takes the arguments of the constructor `first`, and then those values.
    """

    def __init__(
        self, cls: UserClass, first: UserMethod | None, abstract: Sequence[Signature]
    ) -> None:
        self.abstract = abstract
        self.valued = [
            it for it in abstract if isinstance(it.target, UserMethod) and it.result.kind != "void"
        ]
        own = first.formal_names if first else []
        names = [*own, *(f"{each.name}{at + 1}" for at, each in enumerate(self.valued))]
        super().__init__(cls.name, cls.node.line, names)
        self.cls = cls
        self.first = first
        self.taken = len(own)

    @staticmethod
    def seen(cls: UserClass, signature: Signature, type: StaticType) -> StaticType:
        return types.substitute(type, types.bindings_for(types.own_type(cls), signature.owner))

    @cached_property
    def parameters(self) -> Sequence[Parameter]:
        results = (ir_types.input_type(self.seen(self.cls, it, it.result)) for it in self.valued)
        own = self.first.parameters[-self.taken :] if self.first and self.taken else ()
        return [*own, *map(Parameter, self.locals_in[self.taken :], results)]

    def _build(self, m: Machine, *values: Value) -> Value:
        given = dict(zip(self.valued, values[self.taken :], strict=True))
        own = [it for it in self.abstract if isinstance(it.target, UserMethod)]
        made = objects.allocate(
            m, self.cls, [(fixed_result(it), given.get(it, NULL)) for it in own]
        )
        return m.call(self.first, values[: self.taken], {THIS: made}) if self.first else made

    def lower(self) -> ir.Body:
        line = self.span.line
        return (ir.Return(ir.Op(self._build, tuple(map(ir.Load, self.locals_in)), line), line),)


def variant(cls: UserClass, found: Sequence[Function]) -> list[Type]:
    return [Type("object", cls.name, cls=Variant(cls, found))] if found else []


def _effort(method: UserMethod) -> tuple[int, ...]:
    """How much trouble its arguments are."""
    static_types = method.formal_types
    hard = sum(not (each.primitive or each.name == STRING.name) for each in static_types)
    recursive = any(each.name in method.owner.ancestors and each != OBJECT for each in static_types)
    return recursive, "public" not in method.modifiers, hard, len(static_types)


def _is_visible(member: UserMethod | UserField) -> bool:
    owner = member.owner
    return visibility.is_visible(member.modifiers, owner, roles.tested_package(owner))


def has_visible_factory(cls: UserClass) -> bool:
    return any(not isinstance(it, UserMethod) or _is_visible(it) for it in cls.factories)


def own_factories(cls: UserClass) -> Sequence[Function]:
    """Constructors and builders, then static factories, then constants. One that a test could
    call only by reflection comes in for want of any other, and never a dependency's."""
    if cls.enum or cls.site or cls.base:
        return ()
    usable = [each for each in cls.own_methods if not each.error_line]
    if isinstance(cls, CompiledClass) and cls.takes_outer:
        usable = [each for each in usable if not each.constructor]
    built = sorted((each for each in usable if each.constructor and not cls.abstract), key=_effort)
    built.sort(key=lambda each: not roles.is_injecting(each))
    found: list[Function] = [each for each in built if _is_visible(each)]
    public = [each for each in built if "public" in each.modifiers]
    is_handy = any(
        len(it.formals) <= _FEW if it.formals else roles.has_setters(cls) for it in public
    )
    builders = preparing.builders(cls)
    found = [*found, *builders] if is_handy else [*builders, *found]
    if not public:
        factories = [it for it in usable if it.static and it.result.cls is cls and _is_visible(it)]
        fields = [it for it in cls.own_fields.values() if it.static and it.final]
        constants = [it for it in fields if it.declared.cls is cls and _is_visible(it)]
        found = [*found, *sorted(factories, key=_effort)][:_MOST_FACTORIES]
        found += map(constant, constants[:_MOST_FACTORIES])
    return found[: 2 * _MOST_FACTORIES] or ([] if cls.compiled else built[:_MOST_FACTORIES])


def constant(field: UserField) -> Function:
    return field.analysis(ConstantFactory)


def _effort_of_class(cls: UserClass) -> tuple[int, ...]:
    easiest = next(iter(cls.factories), None)
    effort = _effort(easiest) if isinstance(easiest, UserMethod) else (0, 0, 0, 1)
    return *effort, not visibility.can_name(cls, "")


def concrete_types(cls: UserClass) -> list[Type]:
    """The classes that rows instantiate for this one: itself, and subclasses near it."""
    if isinstance(cls, CompiledClass):
        permitted = (cls.classes.type_named(it).cls for it in cls.file.permitted_subclasses)
        if enums := [it.type for it in permitted if it and it.kind == "enum"]:
            return enums  # as `HttpStatus` stands for `HttpStatusCode`
    found = [cls] if not cls.abstract or cls.factories else []
    if not (cls.closed or cls.compiled):
        usable = (it for it in subclasses.near(cls) if it.members or has_visible_factory(it))
        ranked = sorted(usable, key=_effort_of_class)
        named = [it for it in ranked if visibility.can_name(it, it.package)]
        found += (named or ranked)[:_MOST_SUBCLASSES]
    return [each.type for each in found]


def instance_types(cls: UserClass) -> list[Type]:
    """What rows try for an input of this class: `concrete_types`, variants of it, and a mock."""
    mock = Type("mock", cls.name, cls=cls)
    if roles.is_collaborator(cls):
        return [mock]
    found = concrete_types(cls)
    if not cls.abstract:
        found = [*found[:1], *prepared(cls), *found[1:]]
    elif not found and cls.kind == "class" and not cls.compiled:
        found = extended(cls)
    if "sealed" in cls.modifiers or roles.is_kept_real(cls):
        return found
    is_hidden = not (cls.abstract or has_visible_factory(cls))
    if roles.is_likely_collaborator(cls) or (is_hidden and cls.stand_in):
        return [mock, *found]
    return [*found, mock] if cls.abstract or (is_hidden and not cls.closed) else found


def extensible(cls: UserClass) -> list[UserMethod]:
    """The constructors that an anonymous subclass can call."""
    if cls.closed or cls.inner or cls.site or cls.modifiers & {"private", "sealed"}:
        return []
    return sorted((it for it in cls.constructors if not (it.private or it.error_line)), key=_effort)


def initializable(cls: UserClass) -> list[UserMethod]:
    """Those that a report can write as `new C() {{ step(); }}`, which the class cannot tell."""
    is_exact = any("getClass()" in each.node.text for each in cls.superclasses)
    return [] if is_exact or cls.abstract else extensible(cls)


def is_inherited(cls: UserClass, method: UserMethod) -> bool:
    return (
        method.has_receiver
        and not method.private
        and overrides.implementation(cls, method.called) is method
    )


def prepared(cls: UserClass, reader: UserMethod | None = None) -> list[Type]:
    """Instances whose state their own methods have changed, first the state that `reader` names.

    Setters are left out: a row takes on each as its run reads the field.
    """
    constructors = [] if cls.compiled else initializable(cls)
    if not constructors:
        return []
    every = [it for owner in cls.superclasses for it in owner.own_methods if not it.constructor]
    public = [it for it in every if "public" in it.modifiers or it.owner is cls]
    writes = {it: names for it in public if not it.static and (names := written_fields(it, cls))}
    mutators = [it for it in writes if is_inherited(cls, it) and "protected" not in it.modifiers]
    named = set(re.findall(r"\w+", reader.node.text)) if reader else set()
    mutators.sort(
        key=lambda it: (not writes[it] & named, it is not reader, not it.formals, _effort(it))
    )
    others = {it.simple: it for it in mutators[::-1] if not preparing.is_setter(it)}
    chosen = sorted(others.values(), key=mutators.index)[:_MOST_MUTATORS]
    plans = [*([it] for it in chosen), *([it, it] for it in chosen[:2] if it.formals)]
    firsts = constructors[:1] + [it for it in constructors[1:] if it.formals][:1]
    return variant(cls, [preparing.after(cls, first, steps) for first in firsts for steps in plans])


def abstract_methods(cls: UserClass) -> list[Signature] | None:
    """Those that a subclass must implement. None if a test cannot write one."""
    names: dict[str, None] = {}
    for ancestor in cls.ancestors.values():
        if not isinstance(ancestor.cls, JdkClass):
            names |= dict.fromkeys(
                ancestor.cls.by_name if isinstance(ancestor.cls, UserClass) else ()
            )
        else:
            names |= dict.fromkeys(ancestor.cls.abstract_names)
    own = types.own_type(cls)
    abstract = [
        it for name in names for it in overloads.methods_of(own, name) if _is_missing(cls, it)
    ]
    if not types.in_sight(cls) or len(abstract) > _MOST_ABSTRACT or "sealed" in cls.modifiers:
        return None
    return abstract


def extended(cls: UserClass) -> list[Type]:
    """Instances of an abstract class or interface that a test defines on the spot."""
    if (abstract := abstract_methods(cls)) is None:
        return []
    firsts: Sequence[UserMethod | None] = [None] if cls.kind == "interface" else extensible(cls)[:3]
    return variant(cls, [SubclassFactory(cls, first, abstract) for first in firsts])


def _is_missing(cls: UserClass, signature: Signature) -> bool:
    found = overrides.implementation(cls, signature) if signature.abstract else None
    of_object = (signature.name, len(signature.parameters)) in signatures.OF_OBJECT
    return signature.abstract and (found.abstract if found else not of_object)


def stand_in(cls: UserClass) -> Type | None:
    can_mock = roles.can_be_mocked(cls) and not roles.is_tested(cls)
    return Type("mock", cls.name, cls=cls) if can_mock else None


def with_field(made: Datum, field: UserField) -> FieldSetting | None:
    cls = ir_types.class_of(made.type)
    if not (made.factory and isinstance(cls, UserClass)) or isinstance(
        made.factory, ConstantFactory
    ):
        return None
    return preparing.setting(cls, made.factory, field)
