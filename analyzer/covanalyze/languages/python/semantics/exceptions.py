"""Making an exception by its name, as the evaluator and stubs do."""

import ast

from covanalyze.languages.python import library
from covanalyze.languages.python.program import names
from covanalyze.languages.python.program.classes import ClassValue, UserClass
from covanalyze.languages.python.semantics import instances
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import Str, Value


class Exceptions:
    """The library's classes have their dotted names. One of the user's is `Class@module`."""

    def __init__(self) -> None:
        self.user_classes: dict[str, UserClass] = {}

    def name(self, cls: UserClass) -> str:
        """The name by which `new` makes an instance of this class from now on."""
        name = f"{cls.name}@{cls.module.name}"
        self.user_classes[name] = cls
        return name

    def caught_by(self, node: ast.expr | None) -> list[str]:
        """The exceptions that a stub can raise for a handler; "?" for one that is not known."""
        if isinstance(node, ast.Tuple):
            return [name for each in node.elts for name in self.caught_by(each)]
        found = names.static(node)
        if isinstance(found, ClassValue) and found.cls.exception_bases and found.cls.is_understood:
            return [self.name(found.cls)]
        name = names.dotted(node) if node else "Exception"
        return [name if name and library.exception_class(name) else "?"]

    def new(self, m: Machine, name: str, message: Str | str | None) -> Value:
        if name in self.user_classes:
            return instances.unbuilt(m, self.user_classes[name])
        return library.exception(m, name, message)
