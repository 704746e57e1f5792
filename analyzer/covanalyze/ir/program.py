"""Functions, classes and globals. Front ends subclass these, and fill them in on first use."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from covanalyze.ir.nodes import Body, Expr, Span
from covanalyze.ir.types import ANY, Type

if TYPE_CHECKING:
    from covanalyze.ir.data import Datum


@dataclass(frozen=True, eq=False)
class Parameter:
    """`name` is also the local that holds it. `annotated` types are named as assumptions.

    A row may leave out a parameter that has a `default`, which must not read any local.
    """

    name: str
    type: Type = ANY
    role: Literal["receiver", "positional", "keyword", "star", "double_star"] = "positional"
    default: Expr | None = None
    default_text: str = ""
    annotated: bool = True


class Function:
    """Something with a body. A constructor allocates its object and returns it.

    `name` is `function` or `Class.method`. `signature` tells overloads apart in a report.
    """

    name: str
    span: Span = Span(0, 0, 0, 0)
    signature: str = ""
    # Whether the language keeps other classes from calling it.
    private: bool = False
    # For a closure that is reported on its own: the names of the functions around it.
    holders: Sequence[str] = ()
    # If its body calls a function through that function's decorators: the function. Its goals are
    # then that function's.
    decorated: "Function | None" = None
    # Whether a compiler or a framework wrote it. Its spans are then all that of what asks for it.
    generated: bool = False
    # For a factory: whether it refers to nothing of the project, so that any version can use it.
    is_portable: bool = False
    # For the factory of an amount or a moment, whose first argument counts something: the origin
    # and the unit of plausible values. `new Date(2)` is none.
    scale: tuple[int, int] | None = None

    @cached_property
    def parameters(self) -> Sequence[Parameter]:
        """With the guesses that rows need, which may be slow to infer. Calls do not read this."""
        return ()

    @cached_property
    def locals_in(self) -> Sequence[str]:
        """The locals that receive a call's arguments, in order."""
        return [parameter.name for parameter in self.parameters]

    @cached_property
    def returns(self) -> Type | None:
        """What a call gives when it is not followed. None for `void`."""
        return ANY

    @cached_property
    def examples(self) -> Sequence[tuple["Datum", ...]]:
        """Arguments worth trying first: those in its documentation, or that its callers pass."""
        return ()

    @cached_property
    def unconstructed(self) -> Type | None:
        """A receiver on which no constructor runs, for when they refuse all that rows try."""
        return None

    @property
    def markers(self) -> str:
        """Defaults such as `Depends(admin)`. A framework acts on them, whatever the body gets."""
        return ""

    @cached_property
    def convention(self) -> str:
        """What decides a call's behaviour besides the parameters and the body: decorators, say."""
        return ""

    def is_redecorated(self, old: "Function") -> bool:
        """Given that their conventions differ: whether that is more than using other code."""
        return True

    @property
    def stub_name(self) -> str | None:
        """For a factory: the name of the stub that would keep a test from calling it."""
        return None

    @property
    def is_external(self) -> bool:
        """Whether it belongs to a dependency, and not to the project."""
        return False

    @property
    def is_decorated(self) -> bool:
        """Whether a framework could act on it in a way that a caller's `convention` leaves out."""
        return False

    @property
    def is_measured(self) -> bool:
        """For one that is `generated`: whether a coverage tool counts its branches."""
        return False

    @property
    def as_callee(self) -> "Function":
        """The function with the same goals that runs when other code, and not a test, calls it."""
        return self

    @cached_property
    def as_called(self) -> "Function":
        """What its name denotes: the function itself, unless a decorator has wrapped it."""
        return self

    @cached_property
    def through_decorators(self) -> "Function | None":
        """If rows call it without its decorators: the same with them, where that may work too."""
        return None

    @cached_property
    def harmless(self) -> bool:
        """Whether its syntax alone shows that no row's call has an outside effect."""
        return False

    @cached_property
    def body(self) -> Body:
        """May raise `Unsupported`."""
        raise NotImplementedError


class Unsupported(Exception):
    """A body has control flow that cannot be lowered. Nothing is claimed about it."""

    def __init__(self, what: str, line: int) -> None:
        super().__init__(what, line)
        self.what = what
        self.line = line


class Field(NamedTuple):
    """A `final` field never changes. A test can assign a `settable` one from outside."""

    type: Type = ANY
    final: bool = False
    settable: bool = True


class Class:
    name: str

    @cached_property
    def fields(self) -> Mapping[str, Field]:
        """Instance fields, inherited ones included."""
        return {}

    @cached_property
    def hidden_fields(self) -> Set[str]:
        """Those that are a library's own business. No row expects anything of them."""
        return frozenset()

    @property
    def lasting_name(self) -> str | None:
        """Equal for two versions of one class. None if two instances may differ although their
        fields are equal: its code is a part of a function's, or its model leaves some state out."""
        return self.name

    @property
    def callable_names(self) -> Set[str]:
        """The simple names of the project's code that whoever holds an instance can run."""
        return frozenset()

    @property
    def equals_no_literal(self) -> bool:
        """Whether its instances surely equal no text, number, truth value or collection."""
        return False

    @cached_property
    def factories(self) -> Sequence[Function]:
        """Constructors or factories through which a test gets an instance, the simplest first."""
        return ()

    @cached_property
    def stand_in(self) -> Type | None:
        """The mock that a row may pass where a real instance cannot be built or followed."""
        return None

    @cached_property
    def members(self) -> Mapping[str, "Global"]:
        """An enum's constants. Each is an object whose field `$name` holds its name."""
        return {}


class Global:
    """A module variable or static field. One object stands for it throughout a project.

    In a proof, a `constant` has the value that `initializer` returns, or an unknown one without,
    and any other global may hold anything of its `type`. Rows take that value if it is
    `fixed_in_rows`. Otherwise a row that reads it must set it, which needs it to be `settable`.
    """

    name: str
    settable: bool = True
    # The evaluator keeps a constant's value here.
    evaluated: Any = None

    @cached_property
    def constant(self) -> bool:
        return False

    @cached_property
    def label(self) -> str:
        """What a row calls it. No other global of the same row has this label."""
        return self.name

    @cached_property
    def doubt(self) -> str:
        """For a goal that only its change could reach: its name, perhaps with why it may change."""
        return self.name

    @cached_property
    def fixed_in_rows(self) -> bool:
        return self.constant

    @cached_property
    def type(self) -> Type:
        return ANY

    @cached_property
    def initializer(self) -> Function | None:
        return None
