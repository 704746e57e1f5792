"""What the models of SQLAlchemy and Django have in common."""

import ast
from collections.abc import Iterator
from functools import cached_property

from covanalyze.languages.python.program import names
from covanalyze.languages.python.program.classes import UserClass
from covanalyze.languages.python.program.values import Foreign
from covanalyze.languages.python.semantics.data_models.base import FrameworkModel
from covanalyze.languages.python.semantics.data_models.declarations import (
    flask_database,
    library_name,
)

Declaration = tuple[UserClass, ast.expr | None, ast.expr | None]


def _is_made_outside(value: ast.expr | None) -> bool:
    """Whether it is the result of a library's call, such as a manager or an unknown field."""
    while isinstance(value, ast.Call):
        value = value.func
        cls = names.class_named(value) or names.class_named(getattr(value, "value", None))
        if cls and not cls.is_understood:
            return True
        is_text = library_name(value)[1].startswith(("gettext", "pgettext"))
        if not is_text and (isinstance(names.static(value), Foreign) or flask_database(value)):
            return True
    return False


class OrmModel(FrameworkModel):
    """A field is also an attribute of the class, of which queries are built. And any other class
    may add an attribute to this one, as the other end of a relation."""

    @cached_property
    def declarations(self) -> dict[str, Declaration]:
        """The class, annotation and value of each assignment that is in force."""
        found = {
            name: (each, annotation, value)
            for each in reversed(self.cls.lineage)
            for name, annotation, value in each.declarations()
        }
        return {name: each for name, each in found.items() if not self.cls.method(name)}

    def unseen(self) -> Iterator[str]:
        """The attributes that a class body declares, and that are not modelled."""
        for name, (_, _, value) in self.declarations.items():
            if name not in self.fields and _is_made_outside(value):
                yield name

    @cached_property
    def left_outside(self) -> frozenset[str]:
        return frozenset(self.unseen())

    def takes_over(self, name: str) -> bool:
        return name in self.fields or name in self.left_outside

    def may_add(self, name: str) -> bool:
        return name[:2] != "__" or name in ("__table__", "__tablename__", "__mapper__")

    def is_settable(self, name: str) -> bool:
        return False
