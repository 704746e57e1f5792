"""The evaluator's state, and all that an operator or library model may do with it.

One machine does one run, in one of three modes:

- `concrete`: every input is a constant. The run gives a row's route and result, or stops unsure.
- `find`: inputs are variables of bounded size, and paths that are too long are cut off. Whatever
  it proposes is checked by a concrete run, so a poor guess here costs only time.
- `prove`: inputs are unbounded and no real execution is left out.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NoReturn, Protocol, TypeVar

from covanalyze.base import clock
from covanalyze.ir.data import Cause, Datum, Given
from covanalyze.ir.mutants import Swaps
from covanalyze.ir.program import Class, Function, Global
from covanalyze.ir.types import ANY, BOOL, Type
from covanalyze.ir.validity import Edge
from covanalyze.symbolic import nodes, outside, terms
from covanalyze.symbolic.cells import Cell, Entries, Fields, Items
from covanalyze.symbolic.merge import Arrival, join
from covanalyze.symbolic.nodes import BoolTerm, Node
from covanalyze.symbolic.refinement import Findings
from covanalyze.symbolic.signals import Exhausted, PathEnded, Unsure
from covanalyze.symbolic.state import Access, PathCondition, State
from covanalyze.symbolic.trace import Context, Origin, Trace
from covanalyze.symbolic.unknowns import Unknowns
from covanalyze.symbolic.values import (
    NULL,
    Bool,
    Float,
    Int,
    Nothing,
    Opaque,
    Ref,
    Str,
    Union,
    Unmodelled,
    Value,
)

Mode = Literal["concrete", "find", "prove"]
_Cell = TypeVar("_Cell", Items, Entries, Fields)

# No model builds a text or collection longer than this, or an integer with more bits.
MAX_LENGTH = 100_000
MAX_BITS = 20_000


class Validator(Protocol):
    """Knows the constraints that the source declares on one function's inputs."""

    def judge_arguments(self, m: "Machine", arguments: Mapping[str, Value]) -> None:
        """Once a concrete run has built them: fill in its trace's `breaches` and `edges`."""

    def judge_stubs(self, m: "Machine") -> None:
        """Once it has ended: add the breaches in what its stubs gave."""

    def wishes_for_arguments(self, m: "Machine", arguments: Mapping[str, Value]) -> list[BoolTerm]:
        """Terms that steer the solver towards valid arguments."""

    def wishes_for_object(self, m: "Machine", made: Value, path: str) -> list[BoolTerm]:
        """The same for an input object that has just been made."""

    def edges(self, three_value: bool) -> list[Edge]: ...


class Semantics(Protocol):
    """The little that the evaluator needs to be told about a language."""

    # What reading an unassigned local raises. None if the compiler rules that out.
    unbound_error: str | None
    # The greatest length of any text or collection.
    longest: int
    # Whether a test can leave a part of a result unchecked.
    has_wildcard: bool
    # A mock that can stand for a value of any type, if the language has one.
    plain_mock: Type | None

    def exception(self, m: "Machine", name: str, message: Str | str | None) -> Value:
        """A new exception: an object whose field `$message` holds the text, if that is known."""

    def describe(self, m: "Machine", value: Value) -> Datum | None:
        """A concrete value of the front end's own as a datum, or None to use the general rules.

        Raise `Unmodelled` for a result that a test must not assert, such as a hash order.
        """

    def unstubbed_result(self, declared: Type) -> Datum | None:
        """What a test's mock gives if it has been told nothing. None for the simplest value."""

    def validator(self, function: Function) -> Validator | None:
        """None if no declared constraints apply to the function's rows."""


class Supplier(Protocol):
    def given(self, m: "Machine", given: Given) -> Value:
        """The value that the row gives to something outside the arguments."""

    def stubs(self, name: str) -> bool:
        """Whether the row stubs this, although other rows may use the real thing."""

    @property
    def is_open(self) -> bool:
        """Whether the row may take on givens that it does not have yet."""


@dataclass(frozen=True)
class Limits:
    steps: int = 20_000
    # How often a loop that is not fixed-count is unrolled: in the function, and in its callees.
    unroll: int = 0
    callee_unroll: int = 0
    depth: int = 40
    deadline: float | None = None
    # Whether skipped conditions are evaluated too, for the logical reading.
    speculate: bool = False
    # A search goes no further than these, because no concrete run does.
    dead_ends: frozenset[Cause] = frozenset()
    # A function whose route is recorded too, whenever the function under analysis leads to it.
    callee: Function | None = None
    # If set, it is a mutant that runs.
    swaps: Swaps | None = None


class Machine(ABC):
    """`control.interpreter.Interpreter` adds the one thing that it lacks: running a body."""

    # How each kind of node in the intermediate form is run.
    rules: Mapping[type, Callable[["Machine", Any], Value]]

    def __init__(
        self, language: Semantics, mode: Mode, limits: Limits, supplier: Supplier | None = None
    ) -> None:
        self.language = language
        self.mode = mode
        self.concrete = mode == "concrete"
        self.proving = mode == "prove"
        self.limits = limits
        self.supplier = supplier
        self.state = State(PathCondition(), {}, {})
        self.trace = Trace()
        self.unknowns = Unknowns(self)
        self.steps = 0
        self.next_check = 0
        self._requests = next(nodes.requests)
        # The line being run in the function under analysis, however deep the calls go.
        self.line = 0
        self.stack: list[Function] = []
        # Those of the operation that began last, which a crash or an unknown is blamed on.
        self.operands: Sequence[Value] = ()
        # Whether the running code is that function's own, and really runs.
        self.recording = False
        # Whether a model is making calls that the real library would not. See `calls.unrecorded`.
        self.unfaithful = False
        # Whether that function has been entered, so that its arguments have all been built.
        self.started = False
        # The objects that have a finalizer. With any, a proof allows for one to run at any time.
        self.finalizable: list[Value] = []
        self.context: Context = ()
        self.summary: BoolTerm | None = None
        # Paths that have left for somewhere else, waiting to be joined there.
        self.jumps: dict[tuple[str, str], list[Arrival]] = {}
        self.throws: list[Arrival] = []
        self.origins: dict[Value, Origin] = {}
        # For each enclosing `try`, the exceptions that its handlers name.
        self.catching: list[tuple[str, ...]] = []
        # In a proof, the stack's depth at the innermost `try` that catches interrupts; else 0.
        self.interruptible = 0
        # While a skipped condition is tried: the serial from which objects are its own.
        self.speculating: int | None = None
        self.variables: dict[Hashable, Ref] = {}
        # In a proof, every read and write of the heap so far.
        self.accesses: list[Access] = []
        # In a concrete run, the classes that it has used, where that runs their initializers.
        self.initialized: dict[Class, None] = {}
        self.printed: list[Str] = []
        self.stub_calls: list[outside.MadeCall] = []
        # Told of each of those as it is made, while its arguments are as the stub gets them.
        self.on_stub_call: Callable[[outside.MadeCall], None] | None = None
        self.findings = Findings(language.plain_mock)
        # How many of the running calls could be stubbed as a whole. While there is one, nothing
        # further in is stubbed.
        self.stubbable = 0
        # The names of such calls that this run has made for real, and whether the last returned.
        self.followed: dict[str, bool] = {}
        # See `Outcome.late_imports`.
        self.late_imports: list[object] = []
        # The objects that stand for what has been assigned to each mock, by the mock's path.
        self.mock_fields: dict[str, Ref] = {}
        self.fields_used: dict[tuple[Ref, str], None] = {}
        self.hints: dict[tuple[object, object], None] = {}
        # What steers the search: the functions called, and how any condition or case came out.
        self.called: dict[Function, None] = {}
        self.explored: set[tuple[object, object]] = set()

    # Control

    def spend(self, steps: int) -> None:
        """Charge for work. A model that loops over data should charge about a step an item."""
        self.steps += steps
        if self.steps > self.next_check:
            if not self.concrete:
                before, self._requests = self._requests, next(nodes.requests)
                self.steps += self._requests - before
            deadline = self.limits.deadline
            if self.steps > self.limits.steps or (deadline and clock.now() > deadline):
                raise Exhausted
            self.next_check = min(self.steps + 50, self.limits.steps)

    def settle(self, condition: BoolTerm) -> BoolTerm:
        """The condition, as a constant if the path decides it. A concrete run needs it to be."""
        if not isinstance(condition, Node):
            return condition
        if self.concrete:
            causes = self.trace.causes_in([condition])
            raise Unsure(causes[0] if causes else Cause("unmodelled", "", self.line))
        return self.state.path.decide(condition)

    def assume(self, condition: BoolTerm) -> None:
        """Drop the paths on which the condition fails. In a proof they must be impossible."""
        condition = self.settle(condition)
        if condition is False:
            raise PathEnded
        self.state.path = self.state.path.then(condition)

    def require(self, condition: BoolTerm, what: str) -> None:
        """The model is exact only where the condition holds. `what` names the rest."""
        if self.state.path.decide(condition) is True:
            return
        if self.mode != "find" or condition is False:
            raise Unmodelled(what)
        self.assume(condition)

    def arrive(self, action: Callable[[], Value | None], arrivals: list[Arrival]) -> None:
        """Run `action`, and add the path to `arrivals` if it comes out at the end."""
        try:
            value = action()
        except PathEnded:
            return
        arrivals.append((self.state, value or NULL))

    def resume(self, arrivals: Sequence[Arrival]) -> Value:
        """Go on from where all these paths meet."""
        if not arrivals:
            raise PathEnded
        self.state, value = join(self, arrivals)
        return value

    def branch(
        self,
        test: BoolTerm,
        if_true: Callable[[], Value | None],
        if_false: Callable[[], Value | None] = lambda: None,
    ) -> Value:
        """Run each side on the paths where it applies, and merge them."""
        test = self.settle(test)
        if not isinstance(test, Node):
            return (if_true() if test else if_false()) or NULL
        waiting = [(self.state.fork(terms.not_(test)), NULL)]
        self.state.path = self.state.path.then(test)
        arrivals: list[Arrival] = []
        try:
            self.arrive(if_true, arrivals)
            self.state = waiting.pop()[0]
            self.arrive(if_false, arrivals)
        except Unmodelled:  # whoever handles this must get every path back
            self.resume([*arrivals, (self.state, NULL), *waiting])
            raise
        return self.resume(arrivals)

    def split(self, value: Value, action: Callable[[Value], Value | None]) -> Value:
        """Run `action` on each value that a union could be."""
        if not isinstance(value, Union):
            return action(value) or NULL
        live = [pair for pair in value.options if self.state.path.decide(pair[0]) is not False]
        if not live:
            raise PathEnded

        def from_option(index: int) -> Value | None:
            self.spend(1)
            guard, option = live[index]
            if index == len(live) - 1:
                return action(option)
            return self.branch(guard, lambda: action(option), lambda: from_option(index + 1))

        return from_option(0) or NULL

    def split_all(self, values: Sequence[Value], action: Callable[..., Value | None]) -> Value:
        """Run `action(*values)` on each combination of what the unions among them could be."""
        for index, value in enumerate(values):
            if isinstance(value, Union):
                before, after = values[:index], values[index + 1 :]
                return self.split(value, lambda one: self.split_all([*before, one, *after], action))  # noqa: B023
        return action(*values) or NULL

    @abstractmethod
    def call(
        self,
        function: Function,
        arguments: Sequence[Value],
        captured: dict[str, Value] | None = None,
    ) -> Value:
        """Follow a call. `captured` gives a closure its other locals."""

    # Exceptions

    def throw(self, error: Value, implicit: bool = True) -> NoReturn:
        origin = Origin(self.line, implicit, len(self.stack) > 1 and not self.recording)
        for each in error.parts() if isinstance(error, Union) else [error]:
            self.origins.setdefault(each, origin)
        self.throws.append((self.state, error))
        raise PathEnded

    def fail(self, name: str, message: Str | str | None = None) -> NoReturn:
        """Raise one of the language's exceptions. Give a message only if it is the same in every
        version of the runtime."""
        self.throw(self.language.exception(self, name, message))

    def raise_if(self, condition: BoolTerm, name: str, message: Str | str | None = None) -> None:
        if condition is not False:
            self.branch(condition, lambda: self.fail(name, message))

    # The heap

    def allocate(self, type: Type, cell: Cell) -> Ref:
        ref = Ref(type, self.unknowns.number())
        self.state.heap[ref] = cell
        return ref

    def read(self, ref: Ref, kind: type[_Cell]) -> _Cell:
        cell = self.state.cell(ref)
        if cell is None:  # allocated only on other paths, so this one cannot happen
            raise PathEnded
        if not isinstance(cell, kind):
            raise Unmodelled(f"this use of {ref.type.name}")
        if self.proving and kind is not Fields:
            self.accesses.append(Access(ref, None))
        return cell

    def write(self, ref: Ref, cell: Cell, field: str | None = None) -> None:
        if self.speculating is not None and ref.serial < self.speculating:
            raise PathEnded
        if ref.shared:
            outside.constant_changed(self)
        self.state.heap[ref] = cell
        if self.proving:
            self.accesses.append(Access(ref, field, self.state.path))
            self.unknowns.havoc_aliases(ref, field)

    def field(self, ref: Ref, name: str) -> Value:
        """A field's value: `UNBOUND`, perhaps inside a union, where the object has none."""
        if self.concrete:
            self.fields_used[ref, name] = None
        elif self.proving:
            self.accesses.append(Access(ref, name))
        return self.unknowns.field(ref, self.read(ref, Fields), name)

    def set_field(self, ref: Ref, name: str, value: Value) -> None:
        cell = self.read(ref, Fields)
        self.write(ref, Fields({**cell.known, name: value}, cell.rest), name)

    def same_object(self, a: Ref, b: Ref) -> BoolTerm:
        if a is b or not self.unknowns.may_alias(a, b):
            return a is b
        return self.unknown_truth(frozenset((a, b)))

    # What lies outside the function

    def read_global(self, variable: Global) -> Value:
        return outside.read_global(self, variable)

    def write_global(self, variable: Global, value: Value) -> None:
        outside.write_global(self, variable, value)

    def stub(
        self,
        name: str,
        target: object,
        args: Sequence[Value],
        returns: Type | None,
        key: tuple[str, ...] = (),
        is_steady: bool = False,
    ) -> Value:
        """A call with an outside effect, or on a collaborator. The row says what it gives.

        `name` is its source text without arguments. `target` and `key` go into the row's `Given`.
        A call that `is_steady` gives the same result each time, as one with a `key` does.
        """
        return outside.stub(self, name, target, args, returns, key, is_steady)

    def interfere(self, other: str = "") -> None:
        """Another thread or task may run here: at a volatile read, a lock, a wait or a yield.

        A proof then havocs every global, and every object that other code can reach. `other`
        names what may run, if it is no thread.
        """
        if self.proving:
            cause = Cause("unmodelled" if other else "thread", other, self.line)
            self.unknowns.havoc_escaped(cause)
            self.trace.has_effects = True

    def print(self, text: Str) -> None:
        """Write to standard output."""
        self.effect()
        if self.concrete:
            self.printed.append(text)

    def effect(self) -> None:
        """A side effect happens here, so a skipped condition that gets here has no value."""
        if self.speculating is not None:
            raise PathEnded
        self.trace.has_effects = True

    def suggest(self, seen: object, wanted: object) -> None:
        """Tell the search that a test would have gone otherwise had `seen` been `wanted`.

        Both are plain texts or numbers. `seen` may be None. Against a number that is known only
        by its bounds, as the time is, the search is told to go just past each bound.
        """
        if not self.concrete or len(self.hints) >= 400:
            return
        if isinstance(seen, Node):
            seen, wanted = wanted, seen
        if not isinstance(wanted, Node):
            self.hints[seen, wanted] = None
        elif not isinstance(seen, Node) and wanted.low is not None and wanted.high is not None:
            self.hints |= {(seen, wanted.low - 1): None, (seen, wanted.high + 1): None}

    # What is not modelled

    def unknown_truth(self, key: Hashable, origin: str | Cause | None = None) -> BoolTerm:
        """A Boolean that could be either, and is the same each time for one key."""
        value = self.unknowns.remembered(("truth", key), BOOL, origin)
        assert isinstance(value, Bool)
        return value.term

    def unknown(
        self,
        what: str,
        args: Sequence[Value] = (),
        returns: Type = ANY,
        raises: Sequence[str] | None = None,
        pure: bool = False,
    ) -> Value:
        """An operation that is not modelled. `what` names it for the user, and identifies it.

        It gives any value of `returns`, or raises one of `raises` (None: anything). If `pure`, it
        changes nothing, and equal arguments give an equal, immutable outcome. A concrete run goes
        on past it only if it is pure and cannot raise.
        """
        cause = Cause("unmodelled", what, self.line)
        for arg in args:  # blame what was unknown first
            if isinstance(arg, Opaque):
                cause = self.trace.cause_of(arg.name) or cause
        if not self.proving and not (pure and raises is not None and not raises):
            if self.concrete:
                raise Unsure(cause)
            if self.speculating is None:
                self.trace.passed.setdefault(cause, []).append(self.state.path.guard)
                if cause in self.limits.dead_ends:
                    self.trace.stops.append(self.state.path.guard)
                    raise PathEnded
        identities = [_identity(arg) for arg in args]
        key: Hashable = (what, returns, self.state.epoch, *identities)
        if not pure or None in identities:
            key = self.unknowns.number()
        if self.proving:
            if not pure or returns.kind not in ("bool", "int", "float", "str"):
                self.unknowns.escape(args)
            if not pure:
                self.branch(
                    self.unknown_truth((key, "effect")) if self.speculating else False, self.effect
                )
                self.unknowns.havoc_escaped(cause)
                self.trace.has_effects = True
            self.may_raise(key, cause, raises)
        return self.unknowns.remembered(key, returns, cause)

    def may_raise(self, key: Hashable, cause: Cause, names: Sequence[str] | None = None) -> None:
        """In a proof: one of these exceptions (None: any at all) may be raised here."""
        for name in names or ():
            self.raise_if(self.unknown_truth((key, name), cause), name)
        if names is None:
            error = Opaque(self.unknowns.name(cause))
            self.branch(self.unknown_truth((key, "raises"), cause), lambda: self.throw(error))

    def apply(
        self,
        what: str,
        model: Callable[..., Value | None],
        args: Sequence[Value],
        returns: Type = ANY,
        raises: Sequence[str] | None = None,
        pure: bool = False,
    ) -> Value:
        """Run `model(machine, *args)` with the unions split, and `unknown` wherever it gives up.

        `returns`, `raises` and `pure` are trusted only if no argument is opaque.
        """

        def attempt(*values: Value) -> Value | None:
            try:
                return model(self, *values)
            except Unmodelled:
                if any(isinstance(value, Opaque) for value in values):
                    return self.unknown(what, values)
                return self.unknown(what, values, returns, raises, pure)

        return self.split_all(args, attempt)


def _identity(value: Value) -> Hashable:
    """Equal for values that are surely equal and that only an epoch can change; else None."""
    if isinstance(value, Bool | Int | Float):
        term = value.term
        return value.type.name, term if isinstance(term, Node) else repr(term) if isinstance(
            term, float
        ) else term
    if isinstance(value, Str):
        return (value.type.name, value.text, value.name) if value.is_named else value
    if isinstance(value, Opaque):
        return value.name
    return value if isinstance(value, Nothing) else None
