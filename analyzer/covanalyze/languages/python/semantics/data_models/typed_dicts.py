"""`TypedDict`: its keys, and calling the class, which gives a plain dictionary."""

import ast
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from covanalyze.languages.python.program.bases import TYPED_DICT
from covanalyze.languages.python.program.classes import UserClass
from covanalyze.languages.python.program.data_model import AddedMember
from covanalyze.languages.python.semantics.data_models.base import (
    Argument,
    FrameworkModel,
    Keywords,
    ModelField,
)
from covanalyze.languages.python.semantics.data_models.declarations import (
    arguments_of,
    constant,
    generic_name,
    unquoted,
)
from covanalyze.languages.python.semantics.data_models.limits import call_library
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import Ref, Unmodelled, Value

_QUALIFIERS = ("Annotated", "NotRequired", "ReadOnly", "Required")


def _own_keys(cls: UserClass) -> Iterator[tuple[str, ast.expr]]:
    if cls.is_statement:
        yield from ((name, each) for name, each, _ in cls.declarations() if each)
    else:
        listed = cls.node.args[1]
        yield from zip((each.value for each in listed.keys), listed.values, strict=True)


def _qualified(annotation: ast.expr) -> tuple[ast.expr, list[str]]:
    """The type inside `NotRequired[...]` and the like, and the names of those."""
    name, inner = generic_name(annotation), arguments_of(unquoted(annotation))
    if name not in _QUALIFIERS or not inner:
        return annotation, []
    bare, qualifiers = _qualified(inner[0])
    return bare, [name, *qualifiers]


class TypedDictClass(FrameworkModel):
    bases = (TYPED_DICT,)

    def read_fields(self) -> Mapping[str, ModelField]:
        keys = (it for each in self.cls.lineage[::-1] for it in _own_keys(each))
        return {name: ModelField(name, _qualified(annotation)[0]) for name, annotation in keys}

    @cached_property
    def required(self) -> list[str]:
        found = {}
        for each in self.cls.lineage[::-1]:
            is_total = constant(each.keywords.get("total"), True) is not False
            for name, annotation in _own_keys(each):
                marks = _qualified(annotation)[1]
                found[name] = "Required" in marks or (is_total and "NotRequired" not in marks)
        return [name for name, is_required in found.items() if is_required]

    def arguments(self) -> Sequence[Argument]:
        raise Unmodelled("rows write it as a dictionary")

    def _new(self, m: Machine, cls: Value, args: Sequence[Value], keywords: Keywords) -> Value:
        return call_library(m, "dict", args, keywords)

    def added_by_base(self, name: str) -> AddedMember | None:
        return self.member(name, self._new, "static") if name == "__new__" else None

    def set(self, m: Machine, instance: Ref, name: str, new: Value, forced: bool) -> bool:
        return False
