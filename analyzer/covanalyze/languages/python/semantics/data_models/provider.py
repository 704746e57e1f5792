"""Recognising the data classes of frameworks. A framework's file is loaded when it is first met."""

import ast
from collections.abc import Callable, Mapping, Sequence

from covanalyze.ir.program import Class
from covanalyze.languages.python.program import data_classes, names
from covanalyze.languages.python.program.bases import EMPTY_BASES, TYPED_DICT
from covanalyze.languages.python.program.classes import UserClass, as_user_class
from covanalyze.languages.python.program.data_model import DataModel
from covanalyze.languages.python.program.names import definition
from covanalyze.languages.python.semantics.data_models import attrs_classes, transforms
from covanalyze.languages.python.semantics.data_models.base import Keywords, model_of
from covanalyze.languages.python.semantics.data_models.declarations import (
    constant,
    flask_database,
    keywords_of,
    name_in,
)
from covanalyze.languages.python.semantics.data_models.typed_dicts import TypedDictClass
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import Unmodelled, Value

_DECLARATIVE = "sqlalchemy.orm.DeclarativeBase"
_PYDANTIC_DATACLASS = "pydantic.dataclasses.dataclass"


def _candidate(cls: UserClass) -> DataModel | None:
    packages = {base.partition(".")[0] for base in cls.outside_bases}
    if TYPED_DICT in cls.outside_bases:
        return TypedDictClass(cls)
    if attrs_classes.ATTRS in cls.outside_bases:
        return attrs_classes.AttrsClass(cls)
    if packages & {"pydantic", "sqlmodel"}:
        from covanalyze.languages.python.semantics.data_models import (
            pydantic_models,
            sqlmodel_tables,
        )

        if _PYDANTIC_DATACLASS in cls.outside_bases:
            return pydantic_models.PydanticDataclass(cls)
        model = pydantic_models.Model(cls)
        return sqlmodel_tables.Table(model) if constant(cls.keywords.get("table")) else model
    if "sqlalchemy" in packages:
        from covanalyze.languages.python.semantics.data_models import sqlalchemy_models

        return sqlalchemy_models.Model(cls)
    if "django" in packages:
        from covanalyze.languages.python.semantics.data_models import django_models

        return django_models.Model(cls)
    return transforms.model(cls)


class DataModelProvider:
    """Implements `program.data_model.DataModels`."""

    def of(self, cls: Class) -> DataModel | None:
        cls = as_user_class(cls)
        if cls.is_enum or any(map(data_classes.is_dataclass, cls.lineage)):
            return None
        model = _candidate(cls)
        if model is None or not all(each.declares_plainly for each in cls.lineage):
            return None
        known = (*EMPTY_BASES, *model.bases)
        return model if all(base in known for base in cls.outside_bases) else None

    def base(self, node: ast.expr) -> Class | str | None:
        if getattr(node, "attr", "") == "Model" and (database := flask_database(node)):
            own = keywords_of(database).get("model_class")
            found = names.class_named(own)
            is_declarative = found is not None and _DECLARATIVE in found.outside_bases
            return _DECLARATIVE if own is None else found if is_declarative else None
        made = definition(node)
        is_plain = keywords_of(made).keys() <= {"metadata", "name"} and isinstance(made, ast.Call)
        return (
            _DECLARATIVE if is_plain and name_in("sqlalchemy", made) == "declarative_base" else None
        )

    def applied_by(self, node: ast.expr) -> str | None:
        if attrs_classes.is_decorator(node):
            return attrs_classes.ATTRS
        if name_in("pydantic", node) == "dataclass":
            return _PYDANTIC_DATACLASS
        return transforms.TRANSFORM if transforms.is_transform(node) else None


def _evolve(m: Machine, args: Sequence[Value], changes: Keywords) -> Value:
    def one(instance: Value) -> Value:
        model = model_of(instance)
        if m.proving or not isinstance(model, attrs_classes.AttrsClass):
            raise Unmodelled("attrs.evolve()")
        return model.replaced(m, instance, changes)

    if len(args) != 1:
        raise Unmodelled("attrs.evolve()")
    return m.split(args[0], one)


# The frameworks' functions that are modelled, by their dotted names.
FUNCTIONS: Mapping[str, Callable[[Machine, Sequence[Value], Keywords], Value]] = {
    "attr.evolve": _evolve,
    "attrs.evolve": _evolve,
}
