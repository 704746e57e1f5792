"""The ways in which a test gets an instance of one of the project's classes."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from covanalyze.ir import nodes as ir
from covanalyze.ir.program import Function, Parameter
from covanalyze.ir.types import Type
from covanalyze.languages.java.globals import access
from covanalyze.languages.java.inputs import subclasses
from covanalyze.languages.java.library import JdkClass
from covanalyze.languages.java.program import (
    ir_types,
    overloads,
    overrides,
    signatures,
    types,
    visibility,
)
from covanalyze.languages.java.program.classes import UserClass, UserField
from covanalyze.languages.java.program.functions import THIS, Lowered, UserMethod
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
_MOST_SETTERS = 10
_MOST_ABSTRACT = 16
_NO_ABSTRACT_METHODS = ("Object", "Serializable", "Cloneable", "RandomAccess")
_WRITES = r"(?:\[[^;]*\])*\s*(?:[-+*/%&|^]?=(?!=)|\+\+|--|\.(?:add|put|push|offer|append|set))"


class ConstantFactory(Lowered):
    """A static constant."""

    def __init__(self, field: UserField) -> None:
        super().__init__(field.title, field.node.line)
        self.field = field

    def lower(self) -> ir.Body:
        line = self.span.line
        return (ir.Return(ir.Op(access.reader(self.field), (), line), line),)


class _Composite(Lowered):
    """A constructor, and then `extra` values for whatever follows it."""

    def __init__(
        self, cls: UserClass, first: UserMethod | None, extra: Sequence[tuple[str, StaticType]]
    ) -> None:
        own = first.formal_names if first else []
        names = [*own, *(f"{name}{at + 1}" for at, (name, _) in enumerate(extra))]
        super().__init__(cls.name, cls.node.line, names)
        self.cls = cls
        self.first = first
        self.taken = len(own)
        self._types = [*(first.formal_types if first else ()), *(type for _, type in extra)]

    @cached_property
    def parameters(self) -> Sequence[Parameter]:
        pairs = zip(self.locals_in, self._types, strict=True)
        return [Parameter(name, ir_types.input_type(type)) for name, type in pairs]

    def build(self, m: Machine, *values: Value) -> Value:
        raise NotImplementedError

    def lower(self) -> ir.Body:
        line = self.span.line
        return (ir.Return(ir.Op(self.build, tuple(map(ir.Load, self.locals_in)), line), line),)


class PreparedFactory(_Composite):
    """A new object on which `steps` have then been called."""

    def __init__(self, first: UserMethod, steps: Sequence[UserMethod]) -> None:
        formals = [
            it for step in steps for it in zip(step.formal_names, step.formal_types, strict=True)
        ]
        super().__init__(first.owner, first, formals)
        self.constructor = first
        self.steps = steps

    def slices(self) -> Iterator[tuple[UserMethod, slice]]:
        """Each step, and where its arguments stand among all."""
        start = self.taken
        for step in self.steps:
            yield step, slice(start, start := start + len(step.formals))

    def build(self, m: Machine, *values: Value) -> Value:
        made = m.call(self.constructor, values[: self.taken])
        for step, where in self.slices():
            m.call(step, (made, *values[where]))
        return made


class SubclassFactory(_Composite):
    """An anonymous subclass of an abstract type. Each of the project's `abstract` methods gives one
    fixed value, which the object holds in a hidden field. The JDK's are left unimplemented."""

    def __init__(
        self, cls: UserClass, first: UserMethod | None, abstract: Sequence[Signature]
    ) -> None:
        self.abstract = abstract
        self.valued = [
            it for it in abstract if isinstance(it.target, UserMethod) and it.result.kind != "void"
        ]
        super().__init__(
            cls, first, [(it.name, self.seen(cls, it, it.result)) for it in self.valued]
        )

    @staticmethod
    def seen(cls: UserClass, signature: Signature, type: StaticType) -> StaticType:
        return types.substitute(type, types.bindings_for(types.own_type(cls), signature.owner))

    def build(self, m: Machine, *values: Value) -> Value:
        given = dict(zip(self.valued, values[self.taken :], strict=True))
        own = [it for it in self.abstract if isinstance(it.target, UserMethod)]
        made = objects.allocate(
            m, self.cls, [(fixed_result(it), given.get(it, NULL)) for it in own]
        )
        return m.call(self.first, values[: self.taken], {THIS: made}) if self.first else made


def variant(cls: UserClass, found: Sequence[Function]) -> list[Type]:
    return [Type("object", cls.name, cls=Variant(cls, found))] if found else []


def _effort(method: UserMethod) -> tuple[int, ...]:
    """How much trouble its arguments are."""
    static_types = method.formal_types
    hard = sum(not (each.primitive or each.name == STRING.name) for each in static_types)
    recursive = any(each.name in method.owner.ancestors and each != OBJECT for each in static_types)
    return recursive, "public" not in method.modifiers, hard, len(static_types)


def own_factories(cls: UserClass) -> Sequence[Function]:
    """Constructors, then static factories, then constants. Private ones only for want of any."""
    if cls.enum or cls.site or cls.base:
        return ()
    usable = [each for each in cls.own_methods if not each.error_line]
    built = sorted((each for each in usable if each.constructor and not cls.abstract), key=_effort)
    found: list[Function] = [each for each in built if not each.private]
    if not any("public" in each.modifiers for each in built):
        factories = [it for it in usable if it.static and it.result.cls is cls and not it.private]
        fields = [it for it in cls.own_fields.values() if it.static and it.final]
        constants = [
            it for it in fields if it.declared.cls is cls and "private" not in it.modifiers
        ]
        found = [*found, *sorted(factories, key=_effort)][:_MOST_FACTORIES]
        found += map(ConstantFactory, constants[:_MOST_FACTORIES])
    return found[: 2 * _MOST_FACTORIES] or built[:_MOST_FACTORIES]


def _effort_of_class(cls: UserClass) -> tuple[int, ...]:
    easiest = next(iter(cls.factories), None)
    effort = _effort(easiest) if isinstance(easiest, UserMethod) else (0, 0, 0, 1)
    return *effort, not visibility.can_name(cls, "")


def concrete_types(cls: UserClass) -> list[Type]:
    """The classes that rows instantiate for this one: itself, and subclasses near it."""
    found = [cls] if not cls.abstract or cls.factories else []
    if not cls.closed:
        usable = (
            it for it in subclasses.near(cls) if it.members or ir_types.has_visible_factory(it)
        )
        ranked = sorted(usable, key=_effort_of_class)
        named = [it for it in ranked if visibility.can_name(it, it.package)]
        found += (named or ranked)[:_MOST_SUBCLASSES]
    return [each.type for each in found]


def instance_types(cls: UserClass) -> list[Type]:
    """What rows try for an input of this class: `concrete_types`, and variants of the class."""
    found = concrete_types(cls)
    if not cls.abstract:
        return [*found[:1], *prepared(cls), *found[1:]]
    return found or (extended(cls) if cls.kind == "class" else [])


def extensible(cls: UserClass) -> list[UserMethod]:
    """The constructors that an anonymous subclass can call."""
    if cls.closed or cls.inner or cls.site or cls.modifiers & {"private", "sealed"}:
        return []
    return sorted((it for it in cls.constructors if not (it.private or it.error_line)), key=_effort)


def is_inherited(cls: UserClass, method: UserMethod) -> bool:
    return (
        method.has_receiver
        and not method.private
        and overrides.implementation(cls, method.called) is method
    )


def written_fields(method: UserMethod, cls: UserClass) -> set[str]:
    """The fields that it seems to change, judged by its text."""
    text, names = method.node.text, [field.name for field in cls.instance_fields.values()]
    return {
        name
        for name in names
        if name in text
        and re.search(
            rf"(?:\+\+|--)(?:this\.)?{re.escape(name)}\b|\b{re.escape(name)}{_WRITES}", text
        )
    }


def prepared(cls: UserClass, reader: UserMethod | None = None) -> list[Type]:
    """Instances whose state their own methods have changed, first the state that `reader` names.

    A report writes one as `new C() {{ step(); }}`, so its class must not be able to tell.
    """
    constructors = [] if cls.abstract else extensible(cls)
    if not constructors or any("getClass()" in each.node.text for each in cls.superclasses):
        return []
    every = [it for owner in cls.superclasses for it in owner.own_methods if not it.constructor]
    public = [it for it in every if "public" in it.modifiers or it.owner is cls]
    writes = {it: names for it in public if not it.static and (names := written_fields(it, cls))}
    mutators = [it for it in writes if is_inherited(cls, it) and "protected" not in it.modifiers]
    named = set(re.findall(r"\w+", reader.node.text)) if reader else set()
    mutators.sort(
        key=lambda it: (not writes[it] & named, it is not reader, not it.formals, _effort(it))
    )
    setters = [it for it in mutators if it.simple.startswith("set") and len(it.formals) == 1]
    setters = list({it.simple: it for it in setters[::-1]}.values())[::-1][:_MOST_SETTERS]
    others = {it.simple: it for it in mutators[::-1] if it not in setters}
    chosen = sorted(others.values(), key=mutators.index)[:_MOST_MUTATORS]
    plans = [*([it] for it in chosen), *([it, it] for it in chosen[:2] if it.formals)]
    plans = [setters, *plans] if setters else plans
    firsts = constructors[:1] + [it for it in constructors[1:] if it.formals][:1]
    return variant(cls, [PreparedFactory(first, steps) for first in firsts for steps in plans])


def extended(cls: UserClass) -> list[Type]:
    """Instances of an abstract class or interface that a test defines on the spot."""
    names: dict[str, None] = {}
    for ancestor in cls.ancestors.values():
        if not isinstance(ancestor.cls, JdkClass):
            names |= dict.fromkeys(
                ancestor.cls.by_name if isinstance(ancestor.cls, UserClass) else ()
            )
        elif ancestor.cls.functional:
            names[ancestor.cls.functional.name] = None
        elif ancestor.cls.name not in _NO_ABSTRACT_METHODS:
            return []
    own = types.own_type(cls)
    abstract = [
        it for name in names for it in overloads.methods_of(own, name) if _is_missing(cls, it)
    ]
    if not types.in_sight(cls) or len(abstract) > _MOST_ABSTRACT or "sealed" in cls.modifiers:
        return []
    firsts: Sequence[UserMethod | None] = [None] if cls.kind == "interface" else extensible(cls)[:3]
    return variant(cls, [SubclassFactory(cls, first, abstract) for first in firsts])


def _is_missing(cls: UserClass, signature: Signature) -> bool:
    found = overrides.implementation(cls, signature) if signature.abstract else None
    of_object = (signature.name, len(signature.parameters)) in signatures.OF_OBJECT
    return signature.abstract and (found.abstract if found else not of_object)


def stand_in(cls: UserClass) -> Type | None:
    return None
