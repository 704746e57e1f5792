"""A function as control flow around operations whose meaning is not known.

`--diff` proves with this form that two versions make the same calls. An `Op` of `nodes.py` has a
model and no identity. An `Operation` here has an identity and no model: equal operations do the
same to equal operands, and nothing else is assumed of them beyond what their fields say.

Operands run left to right. Syntax that a front end cannot translate exactly is `Unsupported`.
"""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, fields
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple, Protocol, TypeAlias

from covanalyze.ir.program import Function


class Effect(Enum):
    """How an operation relates to the *world*: all state but the function's locals."""

    PURE = auto()
    READS = auto()
    ACTS = auto()


class Sort(Enum):
    """What is known of a value."""

    BOOL = auto()
    INT = auto()
    FLOAT = auto()
    TEXT = auto()
    # Anything else that cannot change.
    FIXED = auto()
    # Certainly not null.
    OBJECT = auto()
    # Taken to have the methods that are called on it, although a test for null may succeed.
    PRESENT = auto()

    @property
    def is_immutable(self) -> bool:
        return self not in (Sort.OBJECT, Sort.PRESENT)


class Integers(NamedTuple):
    """A type in which sums and products are exact, or wrap around at `bits`."""

    type: str
    bits: int | None = None


# An exception that tells which operation has failed, and on what.
OWN_ERROR = "its own error"


class Operation(NamedTuple):
    """`key` must hold all that the source says of it: names, keywords, types."""

    key: Hashable
    effect: Effect = Effect.PURE
    # What it may raise. Any other than `OWN_ERROR` names a class of errors that the language raises
    # by itself. Those of one class are not told apart, so operations may fail in either order.
    fails: str | None = None
    # What it raises if its first operand is null.
    null_error: str | None = None
    sort: Sort | None = None
    # Whether each evaluation gives a new object.
    allocates: bool = False
    # Whether it looks only at its operands' contents, and not at which objects they are.
    by_value: bool = False
    commutes: bool = False
    # Whether it gives null exactly when its one operand is null.
    keeps_null: bool = False
    # With this, `key` is one of + - * < <= ==, and has its usual meaning.
    integers: Integers | None = None


def action(*key: Hashable) -> Operation:
    """One that may do anything, as a call does."""
    return Operation(key, Effect.ACTS, OWN_ERROR)


@dataclass(frozen=True, slots=True)
class Literal:
    """Equal `value`s of one `type` must be the same value, so a float is given as text."""

    type: str
    value: Hashable = None
    sort: Sort = Sort.FIXED


TRUE, FALSE = Literal("bool", True, Sort.BOOL), Literal("bool", False, Sort.BOOL)
NULL = Literal("null")
# What a local holds before it is assigned. Loading it fails.
UNBOUND = Literal("unbound")


@dataclass(frozen=True, slots=True)
class Load:
    name: Hashable


@dataclass(frozen=True, slots=True)
class Store:
    """Assign a local, and give the value assigned."""

    name: Hashable
    value: "Expr"


@dataclass(frozen=True, slots=True)
class Apply:
    """The operation may depend on the operands' sorts. With `reverse` it gets them last first."""

    operation: Operation | Callable[[Sequence[Sort | None]], Operation]
    operands: tuple["Expr", ...] = ()
    reverse: bool = False


@dataclass(frozen=True, slots=True)
class Truth:
    """`TRUE` or `FALSE`. It `reads` the world where a collection counts as false while empty."""

    value: "Expr"
    reads: bool = False


@dataclass(frozen=True, slots=True)
class Not:
    """A value of the opposite truth. Of `TRUE` and `FALSE`, the other one."""

    value: "Expr"


@dataclass(frozen=True, slots=True)
class IsNull:
    value: "Expr"


@dataclass(frozen=True, slots=True)
class NonNull:
    """Gives the value, or raises `error` if it is null."""

    value: "Expr"
    error: str


@dataclass(frozen=True, slots=True)
class Choose:
    """`test` gives `TRUE` or `FALSE`. It serves as the `if` statement too."""

    test: "Expr"
    if_true: "Expr"
    if_false: "Expr" = NULL


@dataclass(frozen=True, slots=True)
class Do:
    """Gives the value of its last step."""

    steps: tuple["Expr", ...]


@dataclass(frozen=True, slots=True)
class Closure:
    """It captures the values of the locals that it loads and does not store."""

    key: Hashable
    parameters: tuple[Hashable, ...]
    body: "Expr"


@dataclass(frozen=True, slots=True)
class Block:
    """Gives the value of the `Leave` that ends it, or null if its body runs to the end."""

    label: Hashable
    body: "Expr"


@dataclass(frozen=True, slots=True)
class Leave:
    """Break, continue and return. The label `RETURN` leaves the routine or the closure."""

    label: Hashable
    value: "Expr" = NULL


RETURN, THROW = "return", "throw"


def throw(error: "Expr") -> Leave:
    return Leave(THROW, error)


@dataclass(frozen=True, slots=True)
class Repeat:
    """Runs its body until that is left."""

    body: "Expr"


@dataclass(frozen=True, slots=True)
class Catch:
    """`handler` gets any exception of `body` in the local `caught`. Otherwise `orelse` runs."""

    body: "Expr"
    caught: Hashable
    handler: "Expr"
    orelse: "Expr" = NULL


@dataclass(frozen=True, slots=True)
class Finally:
    body: "Expr"
    cleanup: "Expr"


_Operand: TypeAlias = Literal | Load | Store | Apply | Truth | Not | IsNull | NonNull | Closure
Expr: TypeAlias = _Operand | Choose | Do | Block | Leave | Repeat | Catch | Finally


def do(*steps: Expr) -> Do:
    return Do(steps)


def apply(operation: Operation, *operands: Expr) -> Apply:
    return Apply(operation, operands)


def walk(root: Expr) -> Iterator[Expr]:
    """The node and all below it, in source order."""
    waiting = [root]
    while waiting:
        yield (node := waiting.pop())
        if isinstance(node, Apply | Do):
            waiting += reversed(node.operands if isinstance(node, Apply) else node.steps)
        elif not isinstance(node, Literal | Load):
            parts = (getattr(node, each.name) for each in reversed(fields(node)))
            waiting += (each for each in parts if isinstance(each, Expr))


# Among a routine's `mentions`: it finds code by a computed name, which may be any.
ANY_NAME = "*"
# Among those, and among a definition's `names`: the value of a member of whichever enum.
ENUM_VALUES = "the values of enums"


class Routine(NamedTuple):
    """A translated function.

    `signature` is all that its callers and the runtime see of it besides its body. `mentions` are
    the simple names of whatever its operations may stand for in the project. `uses` counts, by
    name, the calls and constants that were left as operations and that might be inlined.
    """

    signature: Hashable
    parameters: Mapping[Hashable, Sort | None]
    body: Expr
    mentions: Set[str]
    uses: Mapping[str, int]


class Definition(NamedTuple):
    """A part of a file that gives meaning to `names`. `place` is its key in both versions.

    `text` is equal for two versions if it reads the same and its imports are the same. `words` are
    the names that it uses. One that is `optional` does no harm if only one version has it. One
    with an `only_name` has no effect but on code that uses that name, as a private helper.
    """

    names: Set[str]
    place: Hashable
    text: Callable[[], Hashable]
    words: Callable[[], Set[str]]
    function: Callable[[], Function | None] | None = None
    optional: bool = False
    only_name: str | None = None


# Among a definition's `names`: it bears on what any name means, as the bases of a class do.
STRUCTURE = ""


class Sources(Hashable, Protocol):
    """One version of a project. `path` is the file that is being compared, under `folder`."""

    path: Path
    folder: Path

    @property
    def texts(self) -> Mapping[Path, str]:
        """The source files by their paths from `folder`, without tests that `path` cannot use."""

    def translate(self, function: Function, inline: Set[str], other: "Sources") -> Routine:
        """With the helpers and constants of these names inlined, where that is exact.

        `other` is the other version. May raise `Unsupported`.
        """

    def is_implicit(self, name: str) -> bool:
        """Whether the language or its library calls a method of this name without naming it."""

    def may_define(self, name: str, text: str) -> bool:
        """A quick look at a file."""

    def definitions(self, path: Path) -> Sequence[Definition]:
        """Of one of `texts`. May raise `Unsupported`."""
