"""attrs: `@define`, `@frozen` and `@attr.s`, with converters and validators."""

import ast
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from covanalyze.languages.python import library
from covanalyze.languages.python.library.comparing import is_true
from covanalyze.languages.python.program import data_classes, functions, names
from covanalyze.languages.python.program.classes import UserClass
from covanalyze.languages.python.program.functions import Def
from covanalyze.languages.python.program.names import definition
from covanalyze.languages.python.semantics import calls, objects
from covanalyze.languages.python.semantics.data_models import shapes
from covanalyze.languages.python.semantics.data_models.base import (
    OMITTED,
    Keywords,
    ModelField,
    given_or,
    namespace,
    store,
)
from covanalyze.languages.python.semantics.data_models.declarations import (
    arguments_of,
    constant,
    flag,
    generic_name,
    keywords_of,
    name_in,
)
from covanalyze.languages.python.semantics.data_models.generated_classes import GeneratedClass
from covanalyze.languages.python.semantics.data_models.limits import (
    BOUNDS,
    give_up,
    holds,
    limits_in,
    matches,
)
from covanalyze.symbolic import terms
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import BoolTerm
from covanalyze.symbolic.values import NULL, Ref, Unmodelled, Value

ATTRS = "attrs.define"
_MODERN, _CLASSIC = ("define", "frozen", "mutable"), ("s", "attrs", "attributes", "dataclass")
_FIELD_CALLS = ("field", "ib", "attrib", "attr")
_CLASS_OPTIONS = {
    *("auto_attribs", "eq", "frozen", "hash", "init", "kw_only", "match_args", "order", "repr"),
    *("slots", "str", "unsafe_hash", "weakref_slot"),
}
_FIELD_OPTIONS = {
    *("alias", "converter", "default", "eq", "factory", "hash", "init", "kw_only", "metadata"),
    *("order", "repr", "type", "validator"),
}
_LENGTHS = {"min_len": "min_length", "max_len": "max_length"}


def is_decorator(node: ast.expr) -> bool:
    return name_in("attrs", node) in (*_MODERN, *_CLASSIC)


def _is_field_call(node: ast.expr | None) -> bool:
    return isinstance(node, ast.Call) and name_in("attrs", node) in _FIELD_CALLS


def _listed(node: ast.expr | None) -> list[ast.expr]:
    """The validators or converters in one option."""
    node = node and definition(node)
    if isinstance(node, ast.List | ast.Tuple):
        return [it for each in node.elts for it in _listed(each)]
    if name_in("attrs", node) in ("and_", "pipe"):
        return [it for each in arguments_of(node) for it in _listed(each)]
    return [] if node is None or isinstance(node, ast.Constant) else [node]


@dataclass(eq=False)
class _Field(ModelField):
    """`made_by` is the method that has `@name.default`. `checks` have `@name.validator`."""

    made_by: Def | None = None
    checks: Sequence[Def] = ()

    @property
    def has_default(self) -> bool:
        return self.made_by is not None or super().has_default


def _is_checked(each: ModelField) -> bool:
    return bool(each.options.keys() & {"converter", "validator"} or getattr(each, "checks", ()))


class AttrsClass(GeneratedClass):
    bases = (ATTRS,)
    frozen_error = "attr.exceptions.FrozenInstanceError"
    post_init = "__attrs_post_init__"
    validates = True

    def __init__(self, cls: UserClass) -> None:
        decorator = next(filter(is_decorator, cls.decorators), None)
        super().__init__(cls, keywords_of(decorator) if decorator else None)
        self._decorator = name_in("attrs", decorator)

    def option(self, name: str) -> bool:
        modern = self._decorator in _MODERN
        is_on = name in ("init", "eq", "repr") or name == self._decorator == "frozen"
        is_on |= modern if name == "slots" else name == "order" and not modern and self.option("eq")
        return flag((self.options or {}).get(name), is_on)

    def _field(self, name: str, annotation: ast.expr | None, value: ast.expr | None) -> ModelField:
        options: dict[str, ast.expr] = {}
        if _is_field_call(value):
            options = dict(zip(("default", "validator", "**"), arguments_of(value), strict=False))
            options |= keywords_of(value)
            value = options.get("default")
        factory = options.get("factory")
        if name_in("attrs", value) == "Factory":
            named = keywords_of(value)
            factory = next(iter(arguments_of(value)), named.pop("factory", None))
            options |= {"**": named["takes_self"]} if named else {}
            value = None
        made_by, checks = next(self._hooks(name, "default"), None), self._hooks(name, "validator")
        annotation = annotation or options.get("type")
        return _Field(name, annotation, value, factory, options, made_by, [*checks])

    def _hooks(self, name: str, role: str) -> Iterator[Def]:
        """The methods of its own body that have `@name.role`, even if they share one name."""
        for node in self.cls.node.body:
            if f"{name}.{role}" in map(ast.unparse, getattr(node, "decorator_list", ())):
                yield functions.defined_by(node)

    def own_fields(self) -> Sequence[ModelField]:
        declared = [*self.cls.declarations()]
        called = [each for each in declared if _is_field_call(each[2])]
        by_annotation = constant((self.options or {}).get("auto_attribs"))
        if by_annotation is None:
            detects = self._decorator in _MODERN and all(each[1] for each in called)
            by_annotation = detects or self._decorator == "dataclass"
        annotated = [each for each in declared if each[1] and generic_name(each[1]) != "ClassVar"]
        return [self._field(*each) for each in (annotated if by_annotation else called)]

    def read_fields(self) -> Mapping[str, ModelField]:
        found: dict[str, ModelField] = {}
        for each in (it for owner in self.declaring[::-1] for it in owner.own_fields()):
            found.pop(each.name, None)  # one that is declared again moves to the end
            found[each.name] = each
        return found

    def check(self) -> None:
        hooks = ["__attrs_pre_init__", "__setattr__"]
        hooks += ["__init__", "__eq__", *data_classes.ORDERINGS] * (self._decorator in _CLASSIC)
        known = all((each.options or {}).keys() <= _CLASS_OPTIONS for each in self.declaring)
        known &= all(each.options.keys() <= _FIELD_OPTIONS for each in self.fields.values())
        if not known or any(map(self.cls.method, hooks)):
            raise Unmodelled(f"the options of {self.cls.name}")

    def keyword(self, each: ModelField) -> str:
        alias = constant(each.options.get("alias"))
        return alias if isinstance(alias, str) else each.name.lstrip("_")

    def compared(self, symbol: str) -> list[str]:
        roles = ("eq",) if symbol == "==" else ("eq", "order")
        given = {
            name: [constant(each.options.get(role), True) for role in roles]
            for name, each in self.fields.items()
        }
        if not all(isinstance(it, bool) for each in given.values() for it in each):
            raise Unmodelled(f"comparing a {self.cls.name}")
        return [name for name, each in given.items() if all(each)]

    def shape(self, each: ModelField) -> shapes.Shape:
        """What the annotation allows, narrowed by the validators that come with attrs."""
        shape = shapes.DECLARED
        limits: dict[str, Any] = {}
        for node in _listed(each.options.get("validator")):
            name, given = name_in("attrs", node), arguments_of(node)
            if name == "instance_of" and given and each.annotation is None:
                shape = shapes.ShapeReader(self.cls).read(given[0])
            elif name == "in_" and given and not names.class_named(given[0]):
                values = constant(given[0])
                if isinstance(values, list | tuple) and values:
                    shape = shapes.one_of([*map(library.constant, values)])
            elif given:
                key = "pattern" if name == "matches_re" else _LENGTHS.get(name, name)
                limits |= limits_in({key: given[0]}) or {}
        return (shapes.DECLARED if shape.kind == "unknown" else shape).limited(limits)

    def has_known_default(self, each: ModelField) -> bool:
        return bool(getattr(each, "made_by", None)) or super().has_known_default(each)

    def _converted(self, m: Machine, each: ModelField, value: Value) -> Value:
        for node in _listed(each.options.get("converter")):
            if name_in("attrs", node) == "optional" and arguments_of(node):
                inner = partial(self.call, m, arguments_of(node)[0])
                value = m.split(value, lambda one: one if one is NULL else inner([one]))  # noqa: B023
            else:
                value = self.call(m, node, [value])
        return value

    def _run(self, m: Machine, node: ast.expr, args: Sequence[Value], value: Value) -> None:
        """Run one validator. `args` are the instance and the attribute."""
        name, given = name_in("attrs", node), arguments_of(node)
        if not name:
            self.call(m, node, [*args, value])
        elif len(given) != 1 or keywords_of(node):
            give_up(m, ast.unparse(node))
        elif name == "optional":
            for inner in _listed(given[0]) if value is not NULL else ():
                self._run(m, inner, args, value)
        elif name == "instance_of":
            fits = is_true(m, library.instance_of(m, value, self.value(m, given[0])))
            m.raise_if(terms.not_(fits), "TypeError")
        else:
            m.raise_if(terms.not_(self._passes(m, name, given[0], value)), "ValueError")

    def _passes(self, m: Machine, validator: str, argument: ast.expr, value: Value) -> BoolTerm:
        limit = self.value(m, argument)
        if validator in BOUNDS:
            return holds(m, BOUNDS[validator], value, limit)
        if validator in _LENGTHS:
            symbol = ">=" if validator == "min_len" else "<="
            return holds(m, symbol, library.length(m, value), limit)
        if validator == "matches_re" and isinstance(pattern := constant(argument), str):
            return matches(m, "fullmatch", pattern, value)
        comparable = library.comparing.is_scalar(value) or value.type.kind == "enum"
        if validator == "in_" and comparable and limit.type.kind != "str":
            return holds(m, "in", value, limit)
        give_up(m, f"the validator {validator}")

    def _validate(self, m: Machine, instance: Ref, each: ModelField, value: Value) -> None:
        validators = _listed(each.options.get("validator"))
        methods = each.checks if isinstance(each, _Field) else ()
        if validators or methods:
            attribute = namespace(m, "attrs.Attribute", {"name": library.constant(each.name)})
            for node in validators:
                m.split(value, partial(self._run, m, node, [instance, attribute]))
            for method in methods:
                calls.call(m, method.value, [instance, attribute, value], {})

    def _default_of(self, m: Machine, instance: Ref, each: ModelField) -> Value:
        if isinstance(each, _Field) and each.made_by:
            return calls.call(m, each.made_by.value, [instance], {})
        return self.default(m, each)

    def fill(self, m: Machine, instance: Ref, given: Keywords) -> None:
        filled = [each for name, each in self.fields.items() if name in given or each.has_default]
        for each in filled:
            default = partial(self._default_of, m, instance, each)
            value = given_or(m, given.get(each.name, OMITTED), default)
            store(m, instance, each.name, self._converted(m, each, value))
        for each in filled:
            self._validate(m, instance, each, objects.get_attribute(m, instance, each.name))

    @property
    def is_rebuilt_by_its_fields(self) -> bool:
        return not any(map(_is_checked, self.fields.values())) and super().is_rebuilt_by_its_fields

    def is_settable(self, name: str) -> bool:
        return super().is_settable(name) and not _is_checked(self.fields[name])

    def validated_later(self, method: Def) -> Sequence[str]:
        if method.simple_name != self.post_init or self.is_frozen:
            return ()
        return [name for name, each in self.fields.items() if not _is_checked(each)]

    def set(self, m: Machine, instance: Ref, name: str, new: Value, forced: bool) -> bool:
        nearest = self.declaring[0]
        assert isinstance(nearest, AttrsClass)
        each = self.fields.get(name)
        if each and nearest._decorator in _MODERN and not (forced or self.is_frozen):
            new = self._converted(m, each, new)
            self._validate(m, instance, each, new)
        return super().set(m, instance, name, new, forced)
