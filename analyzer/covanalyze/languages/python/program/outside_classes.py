"""Classes from outside the project that tests use for real, without following their code."""

import ast
import re
from collections.abc import Sequence
from functools import cached_property
from typing import TypeAlias

from covanalyze.ir.program import Class
from covanalyze.ir.types import Type
from covanalyze.languages.python import library
from covanalyze.languages.python.library.frameworks import facts
from covanalyze.languages.python.program import dependencies, names
from covanalyze.languages.python.program.classes import ClassValue, UserClass
from covanalyze.languages.python.program.modules import ModuleValue
from covanalyze.languages.python.source.project import Module, per_module
from covanalyze.symbolic.values import Host, Value

# A class as it stands in a hierarchy: one with source, a real one, or else its dotted name.
Ancestor: TypeAlias = UserClass | type | str
_EXCEPTION = re.compile(r"([Ee]rror|Exception|Timeout|Denied|NotFound|Failed|Warning)$|[.]Invalid")


class OutsideClass(Class):
    """`home` is a user's module that names it. `bases` are those known without its source."""

    def __init__(self, home: Module, dotted: str, bases: tuple[str, ...] = ()) -> None:
        self.home, self.dotted = home, dotted
        self.facts = facts.CLASSES.get(dotted)
        self._bases = tuple(self.facts.bases) if self.facts else bases
        self.type = Type("object", self.name, cls=self)
        self.value = Host(self, Type("code", "class"))

    @cached_property
    def declared(self) -> UserClass | None:
        """Its source, where it is installed. That of a class with known bases is not read."""
        found = None if self._bases else dependencies.declaration(self.home, self.dotted)
        return found.cls if isinstance(found, ClassValue) else None

    @cached_property
    def location(self) -> tuple[str, str]:
        """The module to import it from, and its name there."""
        parts = self.dotted.split(".")
        count = next((at for at, it in enumerate(parts) if at and it[0].isupper()), len(parts) - 1)
        while count > 1 and not self._bases and self._is_only_an_attribute(".".join(parts[:count])):
            count -= 1
        return ".".join(parts[:count]), ".".join(parts[count:])

    def _is_only_an_attribute(self, dotted: str) -> bool:
        found = dependencies.declaration(self.home, dotted)
        return isinstance(found, ModuleValue) and found.module.name != dotted

    @property
    def name(self) -> str:  # type: ignore[override]
        parts = self.dotted.split(".")
        return ".".join(parts[next((n for n, it in enumerate(parts) if it[0].isupper()), -1) :])

    @property
    def identity(self) -> Ancestor:
        return self.declared or (self.facts.name if self.facts else self.dotted)

    @cached_property
    def ancestors(self) -> list[Ancestor]:
        """Itself and all that it extends. "?" stands for those that are not known."""
        self.ancestors = ["?"]  # the answer for a class that extends itself
        if isinstance(real := library.namespace.real_object(self.dotted), type):
            return [*real.__mro__]
        if self.declared:
            return ancestors(self.declared)
        above = (each for base in self._bases or ["?"] for each in _named(self.home, base))
        return [self.identity, *above]


@per_module
def _known(module: Module) -> dict[str, OutsideClass]:
    return {}


def outside_class(home: Module, dotted: str) -> OutsideClass:
    known = _known(home)
    if dotted not in known:
        known[dotted] = OutsideClass(home, dotted)
    return known[dotted]


def nested_exception(cls: UserClass, name: str) -> OutsideClass | None:
    """Such as `Order.DoesNotExist`, which Django adds to each model."""
    base = facts.NESTED_EXCEPTIONS.get(name)
    if base is None or name in cls.attribute_names() or not cls.outside_bases:
        return None
    dotted = f"{cls.module.name}.{cls.name}.{name}"
    return _known(cls.module).setdefault(dotted, OutsideClass(cls.module, dotted, (base,)))


def _named(home: Module, dotted: str) -> list[Ancestor]:
    return ["?"] if dotted == "?" else outside_class(home, dotted).ancestors


def _outside_bases(cls: UserClass) -> list[str]:
    """Those that its own statement lists. A metaclass or a decorator is taken to add none."""
    listed = (
        getattr(it, "value", it) if isinstance(it, ast.Subscript) else it
        for it in getattr(cls.node, "bases", ())
    )
    others = (each for each in listed if not isinstance(names.settled(each), ClassValue))
    return [names.dotted(each) or "?" for each in others]


def ancestors(cls: UserClass | OutsideClass) -> list[Ancestor]:
    if isinstance(cls, OutsideClass):
        return cls.ancestors
    above = (
        it
        for each in cls.lineage
        for base in _outside_bases(each)
        for it in _named(each.module, base)
    )
    return [*cls.lineage, *above]


def has_member(known: Sequence[Ancestor], name: str) -> bool:
    """Whether one of these classes surely has the attribute."""
    return any(
        name in (each.variables if isinstance(each, UserClass) else vars(each))
        for each in known
        if not isinstance(each, str) and each is not object
    )


def extends(cls: UserClass | OutsideClass, base: UserClass | OutsideClass | type) -> bool | None:
    """None if that is not known."""
    known = ancestors(cls)
    if (base.identity if isinstance(base, OutsideClass) else base) in known or base is object:
        return True
    if (
        isinstance(base, OutsideClass)
        and base.facts
        and any(isinstance(each, UserClass) and each.module.is_dependency for each in known)
    ):
        # The facts name the base as its package exports it. Its source tells for sure.
        found = dependencies.declaration(base.home, base.dotted)
        return isinstance(found, ClassValue) and found.cls in known
    is_users = isinstance(base, UserClass) and not base.module.is_dependency
    return None if "?" in known and not is_users else False


def class_denoted(value: Value) -> OutsideClass | None:
    held = getattr(value, "payload", None)
    return held if isinstance(held, OutsideClass) else None


def is_exception(cls: UserClass | OutsideClass) -> bool:
    """Of a class whose bases are not all known, its name must tell."""
    known = ancestors(cls)
    unseen = [each for each in known if isinstance(each, str)]
    return BaseException in known or any(map(_EXCEPTION.search, unseen))
