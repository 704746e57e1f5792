"""What lowering knows at one point of a body: its locals, jump targets and enclosing classes."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from covanalyze.ir import nodes as ir
from covanalyze.languages.java.program import types
from covanalyze.languages.java.program.classes import DeclarationSite, UserClass, UserField
from covanalyze.languages.java.program.functions import Uses
from covanalyze.languages.java.program.names import Local, TypeScope, resolve
from covanalyze.languages.java.program.types import UNKNOWN, StaticType
from covanalyze.languages.java.semantics.operators import OpModel
from covanalyze.languages.java.syntax.tree import Syntax
from covanalyze.symbolic.values import Value


class Typed(NamedTuple):
    """A lowered expression. `constant` is its value if the compiler can compute that.

    For a library's builder whose type is not known, `builder` names it in the effect table.
    `may_be_constant` marks a name that may be a constant although its value is not known.
    """

    expr: ir.Expr
    type: StaticType
    constant: Value | None = None
    builder: str | None = None
    may_be_constant: bool = False


class Note(NamedTuple):
    """What a piece of syntax was lowered to. By `role`:

    value: an expression gave `value`. operator: a binary operator gave it from `operands`, which
    the temporaries `keep` receive. result: it is returned, converted from `operands[0]`.
    logic: a part of a decision gave `logic`. statement: it gave `statements`. log: it only logs.
    """

    role: Literal["value", "operator", "result", "logic", "statement", "log"]
    frame: "Frame"
    node: Syntax
    value: Typed | None = None
    operands: Sequence[Typed] = ()
    keep: Sequence[str] = ()
    logic: ir.Logic | None = None
    statements: ir.Body = ()


@dataclass
class JumpTarget:
    """A statement that a jump can name. `yields` collects a switch expression's results."""

    label: str
    kind: str
    names: tuple[str, ...] = ()
    wanted: StaticType = UNKNOWN
    yields: list[Typed] = field(default_factory=list)


class Frame(ABC):
    """A lambda's body shares the frame of the method around it.

    Java's grammar is recursive: a call holds expressions, and a lambda statements. The file that
    lowers one construct calls the abstract methods for its parts. `bodies.py` implements them.
    """

    def __init__(
        self, cls: UserClass, around: TypeScope, static: bool, uses: Uses | None = None
    ) -> None:
        self.uses = uses or Uses()
        self.cls = cls
        self.around = around
        self.static = static
        self.unit = cls.unit
        self.names: dict[str, Local] = {}
        self.types: dict[str, UserClass] = {}
        self.targets: list[JumpTarget] = []
        # What `return` converts to, and the types that it has been given.
        self.result: StaticType = types.VOID
        self.returned: list[StaticType] = []
        # Static fields that stand as locals while their class is initialized.
        self.staged: dict[UserField, Local] = {}
        # The names lowered so far that are surely no compile-time constants.
        self.variable_names: set[ir.Span] = set()
        # Whether the decisions here are some method's goals. A field's initializer is no method's.
        self.holds_goals = False
        self._taken = {"this"}

    @abstractmethod
    def expression(self, node: Syntax, wanted: StaticType = UNKNOWN) -> Typed:
        """`wanted` is the type that the context expects, and only a hint."""

    @abstractmethod
    def closure(self, node: Syntax, wanted: StaticType) -> tuple[Typed, StaticType]:
        """A lambda or method reference, and the type of what its body gives."""

    @abstractmethod
    def block(self, node: Syntax) -> ir.Body: ...

    @abstractmethod
    def sequence(self, nodes: Sequence[Syntax]) -> ir.Body:
        """Statements in the present scope."""

    @abstractmethod
    def nested(self, node: Syntax) -> ir.Body:
        """One statement in a scope of its own."""

    def note(self, note: Note) -> None:
        self.uses.lowered.append(note)

    def find_type(self, name: str) -> StaticType | None:
        cls = self.types.get(name)
        return types.of_class(cls) if cls else self.around.find_type(name)

    def resolve(self, node: Syntax) -> StaticType:
        return resolve(node, self)

    def site(self) -> DeclarationSite:
        return DeclarationSite(self.around, self.static, dict(self.names), dict(self.types))

    def unique(self, name: str) -> str:
        chosen = name if name not in self._taken else f"{name}#{len(self._taken)}"
        self._taken.add(chosen)
        return chosen

    def temporary(self, purpose: str = "") -> str:
        return self.unique(f"${purpose}")

    def declare(self, name: str, type: StaticType) -> Local:
        self.names[name] = Local(self, self.cls.qualified, self.unique(name), type)
        return self.names[name]

    @property
    def taken(self) -> frozenset[str]:
        return frozenset(self._taken)

    @contextmanager
    def scope(self, bindings: Mapping[str, Local] | None = None) -> Iterator[None]:
        names, local_classes = self.names, self.types
        self.names, self.types = {**names, **(bindings or {})}, dict(local_classes)
        try:
            yield
        finally:
            self.names, self.types = names, local_classes

    @contextmanager
    def target(self, kind: str, names: tuple[str, ...] = ()) -> Iterator[JumpTarget]:
        self.targets.append(JumpTarget(self.unique(f"${kind}"), kind, names))
        try:
            yield self.targets[-1]
        finally:
            self.targets.pop()


def operation(model: OpModel, operands: Sequence[Typed], type: StaticType, line: int) -> Typed:
    return Typed(ir.Op(model, tuple(each.expr for each in operands), line), type)
