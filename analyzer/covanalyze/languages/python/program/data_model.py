"""What a framework makes of a class that holds data. See `semantics/data_models/`."""

import ast
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

from covanalyze.ir.program import Class
from covanalyze.languages.python.program.routines import Routine
from covanalyze.languages.python.source.project import Module
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import Ref, Value


class AddedMember(NamedTuple):
    """`kind` is that of a `ClassMember`."""

    kind: str
    routine: Routine


class DataModel(ABC):
    """Rows rely on it, and proofs never do: each framework has ways past its own rules."""

    # The outside bases, and the decorators, whose effect it knows.
    bases: tuple[str, ...] = ()

    @property
    @abstractmethod
    def annotations(self) -> Mapping[str, ast.expr | None]:
        """Of each field that an instance holds."""

    @property
    def is_abstract(self) -> bool:
        """Whether calling the class raises `TypeError` whatever the arguments."""
        return False

    @property
    def is_rebuilt_by_its_fields(self) -> bool:
        """Whether `cls(**fields)` surely gives an equal instance, whatever the fields hold."""
        return False

    @property
    def needed_modules(self) -> Sequence[Module]:
        """Those that a test must import besides the class's own, before it makes an instance."""
        return ()

    @abstractmethod
    def takes_over(self, name: str) -> bool:
        """Whether the framework removes or replaces what a class body binds to the name."""

    def added_by_decorator(self, name: str) -> AddedMember | None:
        """To this very class."""
        return None

    def added_by_base(self, name: str) -> AddedMember | None:
        return None

    def is_column(self, name: str) -> bool:
        """Whether queries are built of this attribute of the class, as in `User.id == 7`."""
        return False

    def base_has(self, name: str) -> bool:
        """Whether the framework's base class has an attribute of this name that is not modelled."""
        return False

    def may_add(self, name: str) -> bool:
        """Whether the framework may give the class this attribute, which no body has."""
        return False

    @abstractmethod
    def is_settable(self, name: str) -> bool:
        """Whether a test may assign the attribute any value of its type, with no other effect."""

    @abstractmethod
    def read(self, m: Machine, instance: Ref, name: str) -> Value:
        """One that is not among the instance's fields. `UNBOUND` leaves it to the class."""

    @abstractmethod
    def assign(self, m: Machine, instance: Ref, name: str, new: Value, forced: bool) -> bool:
        """False leaves it to Python's own rules. `forced` is by `object.__setattr__`."""


class DataModels(Protocol):
    """Recognising such classes. See `semantics/data_models/provider.py`."""

    def of(self, cls: Class) -> DataModel | None: ...

    def base(self, node: ast.expr) -> Class | str | None:
        """What a base is that a framework has made on import, such as `db.Model`."""

    def applied_by(self, node: ast.expr) -> str | None:
        """For a decorator or a metaclass that makes a data class: a name among `bases`."""
