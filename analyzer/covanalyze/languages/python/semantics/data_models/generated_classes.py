"""Classes that get `__init__`, `__eq__` and the like from their fields, as a dataclass does."""

import ast
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import product

from covanalyze.languages.python import library
from covanalyze.languages.python.program import names
from covanalyze.languages.python.program.classes import UserClass
from covanalyze.languages.python.program.data_classes import ORDERINGS
from covanalyze.languages.python.program.data_model import AddedMember
from covanalyze.languages.python.semantics import calls, objects
from covanalyze.languages.python.semantics.data_models import shapes
from covanalyze.languages.python.semantics.data_models.base import (
    OMITTED,
    Argument,
    FrameworkModel,
    Keywords,
    ModelField,
    given_or,
    raise_library_error,
    store,
)
from covanalyze.languages.python.semantics.data_models.declarations import (
    constant,
    flag,
    generic_name,
    keywords_of,
)
from covanalyze.languages.python.semantics.data_models.limits import give_up
from covanalyze.languages.python.semantics.instances import class_of
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import NULL, Ref, Unmodelled, Value


def dataclass_field(name: str, annotation: ast.expr | None, value: ast.expr | None) -> ModelField:
    """Of `name: annotation = value`, where the value may be a call of `dataclasses.field`."""
    if not isinstance(value, ast.Call) or names.dotted(value.func) != "dataclasses.field":
        return ModelField(name, annotation, value)
    options = keywords_of(value)
    return ModelField(
        name, annotation, options.get("default"), options.get("default_factory"), options
    )


def equal_fields(m: Machine, symbol: str, a: Value, b: Value, fields: Sequence[str]) -> Value:
    """`a == b`, or another comparison, by these fields."""

    def held(instance: Value) -> Value:
        return library.new_tuple(m, *(objects.get_attribute(m, instance, it) for it in fields))

    def one(other: Value) -> Value:
        if library.kinds.is_opaque(other):
            give_up(m, f"comparing a {a.type.name}")
        if class_of(a) is not class_of(other):
            return library.kinds.NOT_IMPLEMENTED
        result: Value = library.comparison(symbol)(m, held(a), held(other))
        return result

    return m.split(b, one)


def some_hash(m: Machine, instance: Value) -> Value:
    return m.unknown("hash()", [instance], library.INT, raises=(), pure=True)


class GeneratedClass(FrameworkModel):
    """Follows `dataclasses.dataclass`. `options` are the keywords that it got for this very class,
    or None if the class only inherits from such a one."""

    frozen_error = "dataclasses.FrozenInstanceError"
    post_init = "__post_init__"

    def __init__(self, cls: UserClass, options: Mapping[str, ast.expr] | None) -> None:
        super().__init__(cls)
        self.options = options

    @property
    def declaring(self) -> list["GeneratedClass"]:
        """The models of the classes that were given methods, the nearest first."""
        found = (each.data_model for each in self.cls.lineage)
        return [it for it in found if isinstance(it, GeneratedClass) and it.options is not None]

    def option(self, name: str) -> bool:
        return flag((self.options or {}).get(name), name in ("init", "eq", "repr"))

    def own_fields(self) -> Sequence[ModelField]:
        return [
            dataclass_field(name, annotation, value)
            for name, annotation, value in self.cls.declarations()
            if annotation and generic_name(annotation) != "ClassVar"
        ]

    def read_fields(self) -> Mapping[str, ModelField]:
        return {it.name: it for each in self.declaring[::-1] for it in each.own_fields()}

    def check(self) -> None:
        """Raises `Unmodelled` if the declarations use what is not modelled."""
        special = {generic_name(each.annotation) for each in self.fields.values()}
        if special & {"InitVar", "KW_ONLY"} or any(
            "**" in (it.options or ()) for it in self.declaring
        ):
            raise Unmodelled(f"the fields of {self.cls.name}")

    def keyword(self, each: ModelField) -> str:
        return each.name

    def is_taken(self, each: ModelField) -> bool:
        return flag(each.options.get("init"), True)

    def is_keyword_only(self, each: ModelField) -> bool:
        owner = next(it for it in self.declaring if each.name in it.cls.variables)
        return flag(each.options.get("kw_only"), owner.option("kw_only"))

    def shape(self, each: ModelField) -> shapes.Shape:
        return shapes.DECLARED

    def arguments(self) -> Sequence[Argument]:
        self.check()
        for owner, name in product(self.declaring, ("eq", "frozen", "init")):
            owner.option(name)  # raises if its value is not known
        return [
            Argument(name, self.keyword(each), self.shape(each), not self.has_known_default(each))
            for name, each in self.fields.items()
            if self.is_taken(each)
        ]

    def bind(self, m: Machine, args: Sequence[Value], keywords: Keywords) -> dict[str, Value]:
        """The arguments of `__init__`, by the names of their fields."""
        self.check()
        taken = {self.keyword(each): each for each in self.fields.values() if self.is_taken(each)}
        placed = [key for key, each in taken.items() if args and not self.is_keyword_only(each)]
        given = dict(zip(placed, args, strict=False))
        if len(given) < len(args) or given.keys() & keywords.keys():
            self.refuse_arguments(m)
        given |= keywords
        required = {key for key, each in taken.items() if not each.has_default}
        if not required <= given.keys() <= taken.keys():
            self.refuse_arguments(m)
        return {taken[key].name: value for key, value in given.items()}

    def refuse_arguments(self, m: Machine) -> None:
        m.fail("TypeError")

    def fill(self, m: Machine, instance: Ref, given: Keywords) -> None:
        for name, each in self.fields.items():
            if name in given or each.has_default:
                value = given_or(m, given.get(name, OMITTED), partial(self.default, m, each))
                store(m, instance, name, value)

    def initialize(
        self, m: Machine, instance: Ref, args: Sequence[Value], named: Keywords
    ) -> Value:
        self.fill(m, instance, self.bind(m, args, named))
        if self.cls.method(self.post_init):
            calls.call_method(m, instance, self.post_init, (), {})
        return NULL

    def compared(self, symbol: str) -> list[str]:
        return [name for name, it in self.fields.items() if flag(it.options.get("compare"), True)]

    def _compare(
        self, symbol: str, m: Machine, a: Value, args: Sequence[Value], _: object
    ) -> Value:
        return equal_fields(m, symbol, a, args[0], self.compared(symbol))

    def _hash(self, m: Machine, instance: Value, *_: object) -> Value:
        if self.cls.method("__eq__"):
            give_up(m, f"hashing a {self.cls.name}")
        if not (self.is_frozen or self.option("unsafe_hash") or self.option("hash")):
            m.fail("TypeError")
        for name in self.compared("=="):
            library.keys.check_hashable(m, objects.get_attribute(m, instance, name))
        return some_hash(m, instance)

    @property
    def is_frozen(self) -> bool:
        return any(each.option("frozen") for each in self.declaring)

    def added_by_decorator(self, name: str) -> AddedMember | None:
        if self.options is None:
            return None
        if name == "__init__" and self.option("init"):
            return self.member(name, self.initialize)
        if name == "__eq__" and self.option("eq"):
            return self.member(name, partial(self._compare, "=="))
        if name in ORDERINGS and self.option("order"):
            return self.member(name, partial(self._compare, ORDERINGS[name]))
        if name == "__hash__" and self.option("eq"):
            return self.member(name, self._hash)
        unsure = ("__repr__", "__str__", "__match_args__", "__setattr__")
        return self.unmodelled(name) if name in unsure else None

    @property
    def is_rebuilt_by_its_fields(self) -> bool:
        hooks = (self.post_init, "__init__", "__eq__", "__new__", "__setattr__")
        plain = all(
            self.keyword(each) == name
            and each.options.keys() <= {"default", "default_factory", "factory"}
            for name, each in self.fields.items()
        )
        if self.options is None or not plain or any(map(self.cls.method, hooks)):
            return False
        return all(constant(self.options.get(name), True) is True for name in ("eq", "init"))

    def is_settable(self, name: str) -> bool:
        try:
            each = self.fields.get(name)
            return each is not None and not self.is_frozen and not self.is_taken(each)
        except Unmodelled:
            return False

    def set(self, m: Machine, instance: Ref, name: str, new: Value, forced: bool) -> bool:
        if self.is_frozen and not forced:
            if self.options is None:
                give_up(m, f"an assignment to .{name}")
            raise_library_error(m, self.frozen_error, AttributeError)
        if name in self.fields:
            store(m, instance, name, new)
        elif not self.cls.has_property(name) and self.has_slots:
            give_up(m, f"an assignment to .{name}")
        return name in self.fields

    @property
    def has_slots(self) -> bool:
        return self.options is not None and all(each.option("slots") for each in self.declaring)

    def replaced(self, m: Machine, instance: Value, changes: Keywords) -> Value:
        """A new instance, as `attrs.evolve` makes it."""
        kept = {
            self.keyword(each): objects.get_attribute(m, instance, name)
            for name, each in self.fields.items()
            if self.is_taken(each) and self.keyword(each) not in changes
        }
        return calls.call(m, self.cls.value, (), {**kept, **changes})
