"""Finding the classes that SQLAlchemy's relationships name.

SQLAlchemy resolves them all when the first instance is made, and fails if one is not yet defined.
"""

import ast
from collections.abc import Iterator, Sequence

from covanalyze.base.errors import InputError
from covanalyze.languages.python.program import classes, names
from covanalyze.languages.python.program.classes import UserClass
from covanalyze.languages.python.semantics.data_models.declarations import (
    arguments_of,
    keywords_of,
    library_name,
    unquoted,
)
from covanalyze.languages.python.semantics.data_models.orm import OrmModel
from covanalyze.languages.python.source.project import Module, per_module
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import Unmodelled

_CALLS = (("sqlalchemy", "relationship"), ("sqlmodel", "Relationship"))


def is_relationship(value: ast.expr | None) -> bool:
    return library_name(value) in _CALLS


def _loaded_classes(home: Module, mark: str) -> Iterator[UserClass]:
    """Those that importing `home` defines, in the files whose text has the mark."""
    for path in home.import_plan.loaded:
        if path.is_file() and mark in home.project.text(path):
            found = map(classes.defined_by, home.project.read(path).scope.all(ast.ClassDef))
            yield from filter(None, found)


def _class_named(home: Module, node: ast.expr | None) -> UserClass | None:
    node = node.body if isinstance(node, ast.Lambda) else node and unquoted(node)
    if isinstance(node, ast.BinOp):  # `Team | None`
        return _class_named(home, node.left)
    if isinstance(node, ast.Subscript):  # `Mapped[list[Team]]`
        return _class_named(home, arguments_of(node)[-1])
    if cls := names.class_named(node):
        return cls
    name = getattr(node, "id", None) or getattr(node, "attr", "")
    found = (each for each in _loaded_classes(home, f"class {name}") if each.name == name)
    return next((each for each in found if "pydantic.BaseModel" not in each.outside_bases), None)


def targets(cls: UserClass, home: Module) -> dict[str, UserClass]:
    """For each relationship. A bare name is looked for among all that `home` imports."""
    found = {}
    for each in reversed(cls.lineage):
        for name, annotation, value in each.declarations():
            if is_relationship(value):
                given = next(iter(arguments_of(value)), keywords_of(value).get("argument"))
                if (target := _class_named(home, given or annotation)) is None:
                    raise Unmodelled(f"{cls.name}.{name}, whose class is not in sight")
                found[name] = target
    return found


@per_module
def missing_modules(home: Module) -> list[Module] | None:
    """What must be imported besides `home` before a mapped class can be called. A class that is
    imported only under `TYPE_CHECKING` makes that necessary. None if one cannot be found."""
    found = [home]
    try:
        for module in found:
            for cls in _loaded_classes(module, "elationship("):
                for target in targets(cls, module).values():
                    if not any(target.module.path in each.import_plan.loaded for each in found):
                        found.append(target.module)
    except (InputError, Unmodelled):
        return None
    return None if any(each.import_plan.refused for each in found[1:]) else found[1:]


class MappedClass(OrmModel):
    @property
    def needed_modules(self) -> Sequence[Module]:
        return missing_modules(self.cls.module) or ()

    def insist_on_imports(self, m: Machine) -> None:
        """Only a test that itself names the class imports the `needed_modules`."""
        loaded = (self.cls.module.project.analysed or self.cls.module).import_plan.loaded
        for each in self.needed_modules:
            if each.path not in loaded and each not in m.variables:
                raise Unmodelled(f"{self.cls.name}(), which needs {each.name} to be imported")
