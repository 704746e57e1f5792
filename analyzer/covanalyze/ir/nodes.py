"""A function's control flow, in nested form.

Lowering has removed everything particular to a language: scoping (a local has one name in its
function), truthiness, conversions, iteration protocols, patterns, `with`, `assert`, compound
assignment and overloading. What is left is control flow around `Op`s, whose meaning the front end
supplies. Operands run left to right.

A local whose name starts with `$` is a temporary: writing it is no side effect.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Protocol, TypeAlias


class Span(NamedTuple):
    """`start` and `end` are byte offsets into the file's text (as `read_text` gives it)
    encoded as UTF-8. Lines count from 1."""

    line: int
    end_line: int
    start: int
    end: int


@dataclass(frozen=True, slots=True, eq=False)
class Statement:
    """A statement that the user wrote. `text` is its first line, or its header if it has a body."""

    span: Span
    text: str


@dataclass(frozen=True, slots=True, eq=False)
class Condition:
    """A leaf under and/or/not. `test` gives a `Bool`, with truthiness already applied.

    For an ordering comparison, `sides` names the temporaries in which `test` leaves its two
    operands and `operator` is one of `<`, `<=`, `>`, `>=`.
    """

    span: Span
    text: str
    test: "Expr"
    operator: str | None = None
    sides: tuple[str, str] | None = None


@dataclass(frozen=True, slots=True, eq=False)
class Not:
    """`keep` names a temporary that receives the result, for `x or not y` used as a value."""

    operand: "Logic"
    keep: str | None = None


@dataclass(frozen=True, slots=True, eq=False)
class Junction:
    """Short-circuit `and` or `or`."""

    operator: Literal["and", "or"]
    operands: tuple["Logic", ...]


Logic: TypeAlias = Condition | Not | Junction

DecisionKind = Literal[
    "if",
    "loop",
    "each",  # a for-each loop or comprehension clause: is there another item?
    "ternary",
    "filter",
    "optional",  # does an `Optional` hold a value? The text is `….isPresent()`
    "assert",
    "guard",
    "value",  # a comparison, negation or and/or used as a value: only its conditions are goals
    "switch",  # no logic; `labels` has one entry for each outcome
    "try",  # no logic; `labels` has one entry for each handler, and one more outcome is "none"
]


class Label(NamedTuple):
    """One outcome of a switch or try. `text` is empty for "no label matched"."""

    text: str
    span: Span


@dataclass(frozen=True, slots=True, eq=False)
class Decision:
    """With `logic`, outcome 0 is true and outcome 1 is false."""

    kind: DecisionKind
    span: Span
    text: str
    logic: Logic | None = None
    labels: tuple[Label, ...] = ()


@dataclass(frozen=True, slots=True, eq=False)
class Const:
    value: Any  # an immutable `symbolic.values.Value`


@dataclass(frozen=True, slots=True, eq=False)
class Load:
    name: str


@dataclass(frozen=True, slots=True, eq=False)
class Store:
    """Assign a local, and give the value assigned."""

    name: str
    value: "Expr"


@dataclass(frozen=True, slots=True, eq=False)
class Op:
    """Evaluate `args`, then give `model(machine, *values)`.

    A model that raises `Unmodelled` is taken as a call that could do anything to its arguments.
    """

    model: Callable[..., Any]
    args: tuple["Expr", ...]
    line: int


@dataclass(frozen=True, slots=True, eq=False)
class Decide:
    """Evaluate a decision's logic, and give a `Bool`."""

    decision: Decision


@dataclass(frozen=True, slots=True, eq=False)
class Choose:
    """A `test` gives a `Bool`. It is a goal only if it is a `Decide`; so too in statements."""

    test: "Expr"
    if_true: "Expr"
    if_false: "Expr"


@dataclass(frozen=True, slots=True, eq=False)
class Do:
    """Run statements inside an expression, then give `result`."""

    body: "Body"
    result: "Expr"


class Code(Protocol):
    """What the nodes need of a `program.Function`."""

    name: str

    @property
    def locals_in(self) -> Sequence[str]: ...

    @property
    def body(self) -> "Body": ...


@dataclass(frozen=True, slots=True, eq=False)
class Nested:
    """Define a closure whose statements and decisions are goals of the function that holds it.

    Gives `make(machine, locals, *args)`. `locals` has those of `captured` that are assigned, by
    name, and perhaps more. Each call of the closure must pass all of it on to `Machine.call`.

    A proof takes each parameter to hold anything. Where the language guarantees more than that,
    `any_call(machine, cause, *args)` gives the locals that do better, by name.
    """

    function: Code
    captured: tuple[Load, ...]
    make: Callable[..., Any]
    args: tuple["Expr", ...] = ()
    any_call: Callable[..., dict[str, Any]] | None = None


@dataclass(frozen=True, slots=True, eq=False)
class Yield:
    """Suspend the body with `value`, and give what it is resumed with.

    In a body that is called and not resumed, this is `Op(eager, (value,), line)`. If it is
    `guarded`, the body has more to do when it is abandoned here, such as a `finally` block.
    """

    value: "Expr"
    eager: Callable[..., Any]
    line: int
    guarded: bool = False


Expr: TypeAlias = Const | Load | Store | Op | Decide | Choose | Do | Nested | Yield


@dataclass(frozen=True, slots=True, eq=False)
class Mark:
    """The user's statement starts here."""

    statement: Statement


@dataclass(frozen=True, slots=True, eq=False)
class If:
    test: Expr
    if_true: "Body"
    if_false: "Body" = ()


@dataclass(frozen=True, slots=True, eq=False)
class Loop:
    """`test` is None for a literal true. `continue` goes to `step`; `orelse` follows a false test.

    A jump in `orelse` belongs to an enclosing statement. `label` is unique in the function.
    """

    label: str
    line: int
    test: Expr | None
    body: "Body"
    step: "Body" = ()
    orelse: "Body" = ()
    test_first: bool = True


@dataclass(frozen=True, slots=True, eq=False)
class Labelled:
    """A block that `break` can leave."""

    label: str
    body: "Body"


@dataclass(frozen=True, slots=True, eq=False)
class Jump:
    kind: Literal["break", "continue"]
    label: str


class Case(NamedTuple):
    """`test` is None for the default, which is tried last wherever it stands."""

    test: Expr | None
    arm: int


@dataclass(frozen=True, slots=True, eq=False)
class Switch:
    """The first case whose test holds enters its arm. Case `i` is outcome `i` of the decision.

    If the decision has one label more than there are cases, that is "no label matched". If it has
    not, and nothing matches, control goes on after the switch. Wrap it in `Labelled` for `break`.
    """

    decision: Decision
    cases: tuple[Case, ...]
    arms: tuple["Body", ...]
    falls_through: bool = False


@dataclass(frozen=True, slots=True, eq=False)
class Return:
    value: Expr | None
    line: int


@dataclass(frozen=True, slots=True, eq=False)
class Throw:
    value: Expr
    line: int


class Handler(NamedTuple):
    """`test` reads the exception from the try's `caught`. A stub may raise any of `names`."""

    test: Expr
    body: "Body"
    names: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True, eq=False)
class Try:
    """`decision` is None for handlers that the user never wrote, or when there are none.

    `interruptible` says that a handler catches what any statement may raise, such as running out
    of memory or stack, so that no proof may call it dead.
    """

    body: "Body"
    caught: str = "$caught"
    handlers: tuple[Handler, ...] = ()
    decision: Decision | None = None
    orelse: "Body" = ()
    cleanup: "Body" = ()
    interruptible: bool = False


Stmt: TypeAlias = Expr | Mark | If | Loop | Labelled | Jump | Switch | Return | Throw | Try
Body: TypeAlias = tuple[Stmt, ...]
