"""SQLModel's classes with `table=True`, whose constructor does not validate their fields."""

from collections.abc import Mapping, Sequence
from functools import partial

from covanalyze.languages.python.program.data_model import AddedMember
from covanalyze.languages.python.semantics.data_models import mappers, pydantic_models
from covanalyze.languages.python.semantics.data_models.base import (
    OMITTED,
    Argument,
    Keywords,
    ModelField,
    given_or,
    store,
)
from covanalyze.languages.python.semantics.data_models.limits import insist
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import NULL, Ref, Unmodelled, Value

_SPECIAL_METHODS = (
    "__copy__",
    "__eq__",
    "__hash__",
    "__iter__",
    "__repr__",
    "__setattr__",
    "__str__",
)


class Table(mappers.MappedClass):
    bases = ("sqlmodel.SQLModel",)

    def __init__(self, declared: pydantic_models.Model) -> None:
        super().__init__(declared.cls)
        self._declared = declared

    def read_fields(self) -> Mapping[str, ModelField]:
        fields = self._declared.fields.items()
        return {name: each for name, each in fields if not mappers.is_relationship(each.default)}

    def is_column(self, name: str) -> bool:
        return name in self.fields

    def takes_over(self, name: str) -> bool:
        return self._declared.takes_over(name)

    def _check(self) -> None:
        config, keys = self._declared.config, self._declared.keys
        is_plain = not (config.get("frozen") or config.get("validate_assignment"))
        is_plain &= all(keys[name] == [name] for name in self.fields)
        is_plain &= not self._declared.private and not self.cls.method("model_post_init")
        if not is_plain or mappers.missing_modules(self.cls.module) is None:
            raise Unmodelled(f"{self.cls.name}()")

    def arguments(self) -> Sequence[Argument]:
        self._check()
        return [
            Argument(name, name, self._declared.shapes[name], not self.has_known_default(each))
            for name, each in self.fields.items()
        ]

    def _initialize(self, m: Machine, made: Ref, args: Sequence[Value], given: Keywords) -> Value:
        self._check()
        self.insist_on_imports(m)
        insist(m, not args and given.keys() <= self.fields.keys(), f"{self.cls.name}()")
        for name, each in self.fields.items():
            default = partial(self._declared.default, m, each) if each.has_default else lambda: NULL
            store(m, made, name, given_or(m, given.get(name, OMITTED), default))
        return NULL

    def added_by_base(self, name: str) -> AddedMember | None:
        if name == "__init__":
            return self.member(name, self._initialize)
        return self.unmodelled(name) if name in _SPECIAL_METHODS else None

    def set(self, m: Machine, instance: Ref, name: str, new: Value, forced: bool) -> bool:
        insist(m, name in self.fields and not forced, f"an assignment to .{name}")
        store(m, instance, name, new)
        return True
