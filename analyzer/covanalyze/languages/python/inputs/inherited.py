"""The classes of a module, each with the methods that it inherits."""

import ast
from collections.abc import Iterator

from covanalyze.base.errors import InputError
from covanalyze.languages.language import Inheritance
from covanalyze.languages.python.inputs import entry_points, receivers
from covanalyze.languages.python.program import classes
from covanalyze.languages.python.program.classes import UserClass
from covanalyze.languages.python.source.project import Module
from covanalyze.languages.python.syntax.scopes import opened_by

_WITHOUT_EVENTS = ("?", "abc.", "object", "typing.")


def inheritances(module: Module) -> Iterator[Inheritance]:
    for node in _importable(module.scope.node):
        cls = classes.defined_by(node)
        if cls is None or cls.is_enum or cls.is_tuple:
            continue
        bases = [base for base in cls.lineage[1:] if base.is_statement]
        for base in bases:
            for broken in (it for it in base.module.broken if f"{base.name}." in (it.name or "")):
                message = f"syntax error in {broken.name}: {broken.message}"
                raise InputError(message, str(base.module.path), broken.line)
        methods = [
            entry
            for base in bases
            for entry in entry_points.listed_in(opened_by(base.node))
            if entry.function.owner is base
            and _first_to_bind(cls, entry.function.simple_name) is base
        ]
        unseen = [it for it in cls.outside_bases if not it.startswith(_WITHOUT_EVENTS)]
        yield Inheritance(
            cls.name,
            receivers.receiver_type(cls, "self") if bases else cls.type,
            [base.name for base in bases],
            methods,
            {entry for entry in methods if entry.module is not module},
            unseen=[] if cls.is_understood else unseen,
        )


def _importable(node: ast.AST) -> Iterator[ast.ClassDef]:
    """The classes that stand in no function."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.ClassDef):
            yield child
        if not isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef | ast.expr):
            yield from _importable(child)


def _first_to_bind(cls: UserClass, name: str) -> UserClass | None:
    return next((each for each in cls.lineage if name in each.variables), None)
