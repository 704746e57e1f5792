"""Objects that a test finishes after it has made them: by setters, by a builder, by injection."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from covanalyze.ir import nodes as ir
from covanalyze.ir.data import Datum
from covanalyze.ir.program import Function, Parameter
from covanalyze.ir.types import Type
from covanalyze.languages.java.inputs import injection
from covanalyze.languages.java.library import JdkClass
from covanalyze.languages.java.program import (
    ir_types,
    overloads,
    overrides,
    roles,
    types,
    visibility,
)
from covanalyze.languages.java.program.classes import UserClass, UserField
from covanalyze.languages.java.program.functions import Lowered, UserMethod
from covanalyze.languages.java.program.hooks import FieldSetting
from covanalyze.languages.java.program.initializers import reached_names
from covanalyze.languages.java.program.types import StaticType
from covanalyze.languages.java.semantics import calls, fields
from covanalyze.languages.java.semantics.stubs import CallSite
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.refinement import Extensible
from covanalyze.symbolic.values import Value

# A method to call, or a field to assign.
Step = UserMethod | UserField

# How a report writes fields that a test assigns, and calls on an object of a class that allows no
# `new C() {{ ... }}`.
INJECT, PREPARE = "inject", "prepare"

_MOST_BUILDER_STEPS = 12
_MOST_ADDED = 2
_WRITES = r"(?:\[[^;]*\])*\s*(?:[-+*/%&|^]?=(?!=)|\+\+|--|\.(?:add|put|push|offer|append|set))"


def written_fields(method: UserMethod, cls: UserClass) -> set[str]:
    """The fields that it seems to change, judged by its text."""
    text = re.sub(r'"(\\.|[^"\\\n])*"', "", method.node.text)
    names = [field.name for field in cls.instance_fields.values()]
    return {
        name
        for name in names
        if name in text
        and re.search(
            rf"(?:\+\+|--)(?:this\.)?{re.escape(name)}\b|\b{re.escape(name)}{_WRITES}", text
        )
    }


def is_setter(method: UserMethod) -> bool:
    return len(method.formals) == 1 and bool(re.match(r"set[A-Z]", method.simple))


def _is_last(step: Step) -> bool:
    return isinstance(step, UserMethod) and roles.finishes_set_up(step)


def _property(method: UserMethod) -> str:
    """A class file need not name a parameter."""
    stem = method.simple.removeprefix("set") if is_setter(method) else method.simple
    return stem[0].lower() + stem[1:] if method.owner.compiled else method.formal_names[0]


class PreparedFactory(Lowered, Extensible):
    """An object from the factory `base`, to which `steps` have then been applied.

    With a `finish`, the steps go to a builder, and that method then gives the object. Get one from
    `after`, so that equal ones are the same.
    """

    def __init__(
        self, cls: UserClass, base: Function, steps: Sequence[Step], finish: UserMethod | None
    ) -> None:
        self.cls = cls
        self.base = base
        self.steps = steps
        self.finish = finish
        self.taken = len(base.locals_in)
        names, count = list(base.locals_in), 0
        for step in steps:
            if isinstance(step, UserField):
                own = [step.name]
            elif self.is_setting(step):
                own = [_property(step)]
            else:
                own = [f"{name}{(count := count + 1)}" for name in step.formal_names]
            # A mock's path has the name, which must not change as other steps come and go.
            label = step.name if isinstance(step, UserField) else step.simple
            names += [f"{label}.{each}" if each in names else each for each in own]
        super().__init__(cls.name, cls.node.line, names)

    @property
    def stub_name(self) -> str | None:
        return self.base.stub_name

    @property
    def is_external(self) -> bool:
        return self.cls.compiled

    @property
    def numbered(self) -> Sequence[str]:
        own = ([it.name] if isinstance(it, UserField) else it.formal_names for it in self.steps)
        names = enumerate((name for each in own for name in each), 1)
        return [*self.base.locals_in, *(f"{name}{number}" for number, name in names)]

    def is_setting(self, step: Step) -> bool:
        """Whether it only gives one field its value."""
        if isinstance(step, UserField):
            return True
        is_fluent = self.finish is not None or step.simple in self.cls.instance_fields
        return is_setter(step) or (is_fluent and len(step.formals) == 1)

    def slices(self) -> Iterator[tuple[Step, slice]]:
        """Each step, and where its arguments stand among all."""
        start = self.taken
        for step in self.steps:
            count = 1 if isinstance(step, UserField) else len(step.formals)
            yield step, slice(start, start := start + count)

    def _injected(self, step: Step) -> UserField | None:
        """The field that the step fills in as a framework would."""
        named = isinstance(step, UserMethod) and is_setter(step)
        field = (
            self.cls.find_field(_stem(step), private=True)
            if isinstance(step, UserMethod) and named
            else step
        )
        return field if isinstance(field, UserField) and roles.is_always_set(field) else None

    def _types_of(self, step: Step) -> list[Type]:
        bindings = types.bindings_for(types.own_type(self.cls), step.owner)
        declared = [step.declared] if isinstance(step, UserField) else step.formal_types
        seen = [types.substitute(each, bindings) for each in declared]
        if field := self._injected(step):
            return [injection.slot_type(seen[0], field.declaration, field.name, field.owner)]
        return [ir_types.input_type(each) for each in seen]

    @cached_property
    def parameters(self) -> Sequence[Parameter]:
        added = [type for step in self.steps for type in self._types_of(step)]
        return [*self.base.parameters, *map(Parameter, self.locals_in[self.taken :], added)]

    def _build(self, m: Machine, *values: Value) -> Value:
        made = m.call(self.base, values[: self.taken])
        for step, where in self.slices():
            if isinstance(step, UserField):
                fields.write_field(step.owner, step.key)(m, made, *values[where])
            elif self.finish:
                made = calls.virtual(step, CallSite(step.result))(m, made, *values[where])
            else:
                m.call(step, (made, *values[where]))
        return (
            calls.virtual(self.finish, CallSite(self.finish.result))(m, made)
            if self.finish
            else made
        )

    def lower(self) -> ir.Body:
        line = self.span.line
        return (ir.Return(ir.Op(self._build, tuple(map(ir.Load, self.locals_in)), line), line),)

    def with_settings(self, added: Sequence[Step]) -> "PreparedFactory":
        """They come before any step that may read their fields."""
        at = next(
            (n for n, it in enumerate(self.steps) if not self.is_setting(it)), len(self.steps)
        )
        new = [each for each in added if each not in self.steps]
        return after(self.cls, self.base, [*self.steps[:at], *new, *self.steps[at:]], self.finish)

    def added_to(self, factory: Function) -> "PreparedFactory":
        other = (
            factory
            if isinstance(factory, PreparedFactory)
            else after(self.cls, factory, (), self.finish)
        )
        return other.with_settings([each for each in self.steps if self.is_setting(each)])

    def shorter(self, datum: Datum) -> Iterator[Datum]:
        slices = list(self.slices())
        optional = [it for it in slices if not (self._injected(it[0]) or _is_last(it[0]))]
        for dropped in [optional] * (len(optional) > 2) + [[pair] for pair in optional]:
            kept = [pair for pair in slices if pair not in dropped]
            items = [*datum.items[: self.taken], *(it for _, at in kept for it in datum.items[at])]
            factory = after(self.cls, self.base, [step for step, _ in kept], self.finish)
            yield replace(
                datum, items=tuple(items), factory=factory if kept or self.finish else self.base
            )


class _Known:
    """What has been worked out for one class."""

    def __init__(self, cls: UserClass) -> None:
        self.factories: dict[tuple[object, ...], PreparedFactory] = {}
        self.settings: dict[tuple[Function, UserField], FieldSetting | None] = {}


def after(
    cls: UserClass, base: Function, steps: Sequence[Step], finish: UserMethod | None = None
) -> PreparedFactory:
    known, key = cls.analysis(_Known).factories, (base, finish, *steps)
    if key not in known:
        known[key] = PreparedFactory(cls, base, steps, finish)
    return known[key]


def _stem(setter: UserMethod) -> str:
    return setter.simple[3].lower() + setter.simple[4:]


def _is_visible(member: Step) -> bool:
    """A public method of a hidden superclass is called through the class that inherits it."""
    package = roles.tested_package(member.owner)
    return "public" in member.modifiers or visibility.is_visible(
        member.modifiers, member.owner, package
    )


def _methods(holder: StaticType, name: str) -> list[UserMethod]:
    found = (each.target for each in overloads.methods_of(holder, name) if not each.static)
    return [
        it for it in found if isinstance(it, UserMethod) and _is_visible(it) and not it.error_line
    ]


def _setter(holder: StaticType, field: UserField, verbs: Sequence[str]) -> UserMethod | None:
    name = re.sub(r"^(_|m(?=[A-Z]))", "", field.name)
    stems = dict.fromkeys([name, re.sub(r"^is(?=[A-Z])", "", name)])
    names = [f"{verb}{it[:1].upper()}{it[1:]}" if verb else it for verb in verbs for it in stems]
    found = [it for each in names for it in _methods(holder, each) if len(it.formals) == 1]
    found.sort(key=lambda it: it.formal_types[0].erased != field.declared.erased)
    return next(iter(found), None)


def _own_step(cls: UserClass, field: UserField) -> Step | None:
    """How the class's public interface sets the field."""
    if field.final:
        return None
    setter = _setter(types.own_type(cls), field, ("set", ""))
    if setter and (
        is_setter(setter) or setter.result.kind == "void" or setter.result.cls is setter.owner
    ):
        return overrides.implementation(cls, setter.called)
    others = (
        it
        for it in field.owner.own_methods
        if is_setter(it) and it.has_receiver and _is_visible(it)
    )
    for each in others if not field.owner.compiled else ():
        if (
            field.name in written_fields(each, cls)
            and overrides.implementation(cls, each.called) is each
        ):
            return each
    return field if _is_visible(field) else None


def injecting_step(cls: UserClass, field: UserField) -> Step:
    """How a test fills in a field that a container would."""
    return _own_step(cls, field) or field


def _adder(cls: UserClass, field: UserField) -> UserMethod | None:
    """The public method that puts something into a collection."""
    holder = field.declared.cls
    if not isinstance(holder, JdkClass) or holder.ancestors.keys().isdisjoint(
        {"Collection", "Map"}
    ):
        return None
    adds = re.compile(rf"\b{re.escape(field.name)}\.(add|put|push|offer)(Last|IfAbsent)?\(")
    found = (
        it for it in field.owner.own_methods if it.formals and it.has_receiver and _is_visible(it)
    )
    usable = [
        it
        for it in found
        if adds.search(it.node.text) and overrides.implementation(cls, it.called) is it
    ]
    return min(usable, key=lambda it: (len(it.formals), len(it.node.text)), default=None)


def _holds_collaborator(field: UserField) -> bool:
    first = ir_types.input_type(field.declared).candidates[0]
    return first.kind == "mock" and field.owner.kind == "class"


def _setting(cls: UserClass, factory: Function, field: UserField) -> FieldSetting | None:
    made = factory if isinstance(factory, PreparedFactory) else after(cls, factory, ())
    if field.name in made.base.locals_in or field.name.startswith(("$", "this$")):
        return None
    is_injected, is_last_resort = roles.is_injected(field), False
    if not made.finish and not _own_step(cls, field) and (adder := _adder(cls, field)):
        if made.steps.count(adder) >= _MOST_ADDED:
            return None
        longer = after(cls, made.base, [*made.steps, adder])
        return FieldSetting(longer, len(made.locals_in), is_added_to=True)
    step: Step | None
    if made.finish:
        assert isinstance(made.base, UserMethod)
        step = _setter(made.base.result, field, ("", "with", "set"))
    elif (step := _own_step(cls, field)) is None and not field.owner.compiled:
        is_stored = roles.is_stored(cls) and not field.final
        is_last_resort = not (is_injected or is_stored)
        step = None if is_last_resort and not _holds_collaborator(field) else field
    if (
        step is None
        or step in made.steps
        or (isinstance(step, UserMethod) and step.abstract and not made.finish)
    ):
        return None
    longer = made.with_settings([step])
    at = next(where.start for each, where in longer.slices() if each is step)
    return FieldSetting(longer, at, is_injected and not field.value, is_last_resort)


def setting(cls: UserClass, factory: Function, field: UserField) -> FieldSetting | None:
    known = cls.analysis(_Known).settings
    if (factory, field) not in known:
        known[factory, field] = _setting(cls, factory, field)
    return known[factory, field]


def builders(cls: UserClass) -> list[Function]:
    """`builder()...build()` with as few steps as it accepts."""
    starts = (it for name in ("builder", "newBuilder") for it in cls.by_name.get(name, ()))
    start = next((it for it in starts if it.static and not it.formals and _is_visible(it)), None)
    ends = [it for it in _methods(start.result, "build") if not it.formals] if start else []
    if start is None or not ends or cls.abstract:
        return []
    steps = {
        it: _setter(start.result, it, ("", "with", "set")) for it in cls.instance_fields.values()
    }
    every = list(dict.fromkeys(filter(None, steps.values())))
    required = [
        step for it, step in steps.items() if step and it.owner.lombok.checks_null(it.declaration)
    ]
    plans = [required, every if start.generated else every[:_MOST_BUILDER_STEPS]]
    return list(dict.fromkeys(after(cls, start, plan, ends[0]) for plan in plans))


def as_injected(cls: UserClass, reader: UserMethod) -> PreparedFactory | None:
    """An instance as its container would leave it, as far as this method can tell."""
    own = [it for each in cls.superclasses[::-1] if not each.compiled for it in each.own_methods]
    last = [it for it in own if roles.finishes_set_up(it) and written_fields(it, cls)]
    last = [] if reader in last else last
    nodes = [each.node for each in (reader, *last)]
    names = {
        name for it in cls.superclasses if not it.compiled for name in reached_names(it, nodes)
    }
    needed = [
        it for it in cls.instance_fields.values() if it.name in names and roles.is_always_set(it)
    ]
    steps = [*(injecting_step(cls, each) for each in needed), *last]
    return after(cls, cls.factories[0], steps) if steps and cls.factories else None
