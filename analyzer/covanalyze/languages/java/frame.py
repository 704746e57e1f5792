"""What lowering knows at one point of a body: its locals, jump targets and enclosing classes."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from covanalyze.ir import nodes as ir
from covanalyze.languages.java import project, statics
from covanalyze.languages.java.statics import UNKNOWN, Static
from covanalyze.languages.java.syntax import Syntax
from covanalyze.languages.java.uses import Uses
from covanalyze.symbolic.values import Value

if TYPE_CHECKING:
    from covanalyze.languages.java.classes import UserClass, UserField


class Typed(NamedTuple):
    """A lowered expression. `constant` is its value if the compiler can compute that.

    For a library's builder whose type is not known, `builder` names it in the effect table.
    """

    expr: ir.Expr
    type: Static
    constant: Value | None = None
    builder: str | None = None


@dataclass(eq=False)
class Local:
    """`name` is unique in its frame."""

    frame: "Frame"
    name: str
    type: Static
    constant: Value | None = None


@dataclass
class Target:
    """A statement that a jump can name. `yields` collects a switch expression's results."""

    label: str
    kind: str
    names: tuple[str, ...] = ()
    wanted: Static = UNKNOWN
    yields: list[Typed] = field(default_factory=list)


@dataclass(frozen=True)
class Site:
    """Where a local or anonymous class is declared."""

    around: "project.Names"
    static: bool
    names: Mapping[str, Local]
    types: Mapping[str, "UserClass"]

    def find_type(self, name: str) -> Static | None:
        cls = self.types.get(name)
        return statics.of_class(cls) if cls else self.around.find_type(name)


class Frame:
    """A lambda's body shares the frame of the method around it."""

    def __init__(
        self, cls: "UserClass", around: "project.Names", static: bool, uses: Uses | None = None
    ) -> None:
        self.uses = uses or Uses()
        self.cls = cls
        self.around = around
        self.static = static
        self.unit = cls.unit
        self.names: dict[str, Local] = {}
        self.types: dict[str, UserClass] = {}
        self.targets: list[Target] = []
        # What `return` converts to, and the types that it has been given.
        self.result: Static = statics.VOID
        self.returned: list[Static] = []
        # Static fields that stand as locals while their class is initialized.
        self.staged: dict[UserField, Local] = {}
        self._taken = {"this"}

    def find_type(self, name: str) -> Static | None:
        cls = self.types.get(name)
        return statics.of_class(cls) if cls else self.around.find_type(name)

    def resolve(self, node: Syntax) -> Static:
        return project.resolve(node, self)

    def site(self) -> Site:
        return Site(self.around, self.static, dict(self.names), dict(self.types))

    def unique(self, name: str) -> str:
        chosen = name if name not in self._taken else f"{name}#{len(self._taken)}"
        self._taken.add(chosen)
        return chosen

    def temporary(self, purpose: str = "") -> str:
        return self.unique(f"${purpose}")

    def declare(self, name: str, type: Static) -> Local:
        self.names[name] = Local(self, self.unique(name), type)
        return self.names[name]

    @property
    def taken(self) -> frozenset[str]:
        return frozenset(self._taken)

    @contextmanager
    def scope(self, bindings: Mapping[str, Local] | None = None) -> Iterator[None]:
        names, types = self.names, self.types
        self.names, self.types = {**names, **(bindings or {})}, dict(types)
        try:
            yield
        finally:
            self.names, self.types = names, types

    @contextmanager
    def target(self, kind: str, names: tuple[str, ...] = ()) -> Iterator[Target]:
        self.targets.append(Target(self.unique(f"${kind}"), kind, names))
        try:
            yield self.targets[-1]
        finally:
            self.targets.pop()

    def enclosing(self) -> Iterator["UserClass"]:
        cls: UserClass | None = self.cls
        while cls is not None:
            yield cls
            cls = cls.outer
