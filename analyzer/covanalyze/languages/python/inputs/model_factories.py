"""How a test builds an instance of a framework's data class: by keyword, with valid values."""

import keyword
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial

from covanalyze.ir import nodes as ir
from covanalyze.ir.program import Class, Field, Function, Parameter
from covanalyze.ir.types import Type, guess
from covanalyze.languages.python import library
from covanalyze.languages.python.inputs import (
    annotations,
    factories,
    library_factories,
)
from covanalyze.languages.python.inputs.field_types import ShapeTypes
from covanalyze.languages.python.program.classes import UserClass
from covanalyze.languages.python.program.functions import Def
from covanalyze.languages.python.program.routines import GeneratedRoutine
from covanalyze.languages.python.program.types import CELL
from covanalyze.languages.python.semantics import calls
from covanalyze.languages.python.semantics.data_models import limits
from covanalyze.languages.python.semantics.data_models.base import (
    OMITTED,
    Argument,
    FrameworkModel,
    model_of_class,
)
from covanalyze.languages.python.semantics.data_models.shapes import Shape
from covanalyze.symbolic.cells import Fields
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import Ref, Unmodelled, Value

_LEFT_OUT = ir.Const(OMITTED)
_DECLARED = ("class", "instance", "literal", "none")


class _Variant(Class):
    """A class, as rows build it in one place."""

    def __init__(
        self, cls: UserClass, ways: Sequence[Function], fields: Mapping[str, Field]
    ) -> None:
        self.name, self.factories, self.fields = cls.name, ways, fields


def _is_keyword(name: str) -> bool:
    return name.isidentifier() and not keyword.iskeyword(name)


def _own_initializer(cls: UserClass) -> Def | None:
    """The user's `__init__`, unless a generated one comes before it."""
    routine = getattr(getattr(cls.lookup("__init__"), "meaning", None), "function", None)
    return None if isinstance(routine, GeneratedRoutine) else cls.method("__init__")


def _can_be_given(shape: Shape) -> bool:
    cls = shape.cls
    if cls and not (cls.is_enum or library_factories.is_typed_dict(cls)):
        return bool(cls.factories)
    return any(map(_can_be_given, shape.args)) if shape.kind == "union" else shape.kind != "unknown"


def _assume_valid(m: Machine, shape: Shape, value: Value) -> None:
    for each in shape.options if value is not OMITTED else ():
        real = library.kinds.class_of(value)
        if each.limits and real and library.kinds.name_of(real) == each.name:
            m.assume(limits.is_within(m, value, each.limits))


class ModelConstructor(factories.Factory):
    """The field `without` is never given."""

    def __init__(
        self, model: FrameworkModel, arguments: Sequence[Argument], without: str = ""
    ) -> None:
        self.callee = self.cls = model.cls
        self.name = model.cls.name
        self.model = model
        self.arguments = [it for it in arguments if it.name != without or it.is_required]
        self._variants: dict[str, ModelConstructor] = {"": self}

    def without(self, name: str) -> "ModelConstructor":
        if name not in self._variants:
            self._variants[name] = ModelConstructor(self.model, self.arguments, name)
        return self._variants[name]

    def _of_class(self, opposite: str, cls: UserClass) -> Type:
        """A mock is left out: no framework takes one for an instance."""
        found = [each for each in annotations.of_class(cls).candidates if each.kind != "mock"]
        for index, of in enumerate(found if opposite else ()):
            if isinstance(of.cls, UserClass):
                ways = [
                    it.without(opposite) if isinstance(it, ModelConstructor) else it
                    for it in of.cls.factories
                ]
                found[index] = replace(of, cls=_Variant(of.cls, ways, {}))
        return guess(*found)

    def type_of(self, argument: Argument) -> Type:
        zoned = library_factories.speaks_of_zones(self.cls.module.text)
        anything = partial(self.cls.field_type, argument.name)
        types = ShapeTypes(anything, zoned, partial(self._of_class, argument.opposite))
        # An ORM takes any value, so nothing else would keep a run from asking for another type.
        is_declared = all(it.kind in _DECLARED for it in argument.shape.options)
        return replace(types.of(argument.shape), fixed=is_declared and not self.model.validates)

    @cached_property
    def parameters(self) -> Sequence[Parameter]:
        own = _own_initializer(self.cls)
        named = [it for it in own.parameters[1:] if "star" not in it.role] if own else []
        found = [replace(each, role="keyword") for each in named]
        odd: dict[str, Type] = {}
        for each in self.arguments:
            if not _is_keyword(each.keyword):
                odd[each.keyword] = self.type_of(each)
            elif all(it.name != each.keyword for it in named):
                default = None if each.is_required else _LEFT_OUT
                found.append(Parameter(each.keyword, self.type_of(each), "keyword", default))
        aliases = Parameter(
            "$aliases", library_factories.dict_with_keys("dict", odd), "double_star"
        )
        return [*found, aliases] if odd else found

    def make(self, m: Machine, args: Sequence[Value], keywords: Mapping[str, Value]) -> Value:
        given = {name: value for name, value in keywords.items() if value is not OMITTED}
        for module in self.model.needed_modules:  # notes that the test imports it
            m.variables[module] = Ref(CELL, -1, Fields({}))
        for each in () if self.model.validates else self.arguments:
            m.split(given.get(each.keyword, OMITTED), partial(_assume_valid, m, each.shape))
        return calls.instantiate(m, self.cls, args, given)


def of(cls: UserClass) -> list[Function]:
    model = model_of_class(cls)
    if model is None:
        return factories.of(cls)
    try:
        arguments = model.arguments()
    except Unmodelled:
        return factories.of_subclasses(cls)
    cls.factories = []  # the answer for a class that needs an instance of itself
    if cls.is_abstract or not all(_can_be_given(it.shape) for it in arguments if it.is_required):
        return factories.of_subclasses(cls)
    own = _own_initializer(cls)
    passes_on = own is None or (
        any(it.role == "double_star" for it in own.plain) and own.positional_only < 2
    )
    return [ModelConstructor(model, arguments) if passes_on else factories.Constructor(cls)]


def not_yet_validated(method: Def) -> Type | None:
    """The receiver of a method that validates a whole instance, if it is one.

    The constructor runs that method, so only assigning fields afterwards gets to its errors.
    """
    cls = method.owner
    way = cls.factories[0] if cls and cls.factories else None
    if cls is None or not isinstance(way, ModelConstructor) or way.cls is not cls:
        return None
    free = way.model.validated_later(method)
    open_to_all = [
        it
        for it in way.arguments
        if it.name in free and not any(one.limits for one in it.shape.options)
    ]
    fields = {**cls.fields, **{each.name: Field(way.type_of(each)) for each in open_to_all}}
    return (
        guess(replace(cls.type, cls=_Variant(cls, [way], fields)), bound=cls.type) if free else None
    )
