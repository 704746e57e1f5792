"""What a concrete run finds out about its own inputs.

Where the source declares no type, a row starts from a guess: a mock, a number, an empty dictionary.
The run then shows what the code wants. It adds text to the mock, or asks the dictionary for a key.
`suite/repairing.py` changes the inputs to suit, and runs them again.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from covanalyze.ir.data import Cause, Datum, Given
from covanalyze.ir.program import Function
from covanalyze.ir.types import Type
from covanalyze.symbolic.cells import Fields
from covanalyze.symbolic.state import State
from covanalyze.symbolic.values import Mock, Ref, Value

# A mock of no class, which stays one whatever the code does with it.
PLAIN_MOCK = Type("mock", "Mock", fixed=True)


class Source(NamedTuple):
    """Where in a row a value came from.

    `root` is an argument's index or a given, and `steps` are indexes into nested `items`. `path` is
    the expression that reaches the value, and `declared` the type of the place that holds it.
    """

    root: int | Given
    steps: tuple[int, ...]
    path: str
    datum: Datum
    declared: Type
    is_receiver: bool = False

    @property
    def is_guess(self) -> bool:
        return self.declared.is_guess

    def inner(self, index: int, path: str, declared: Type) -> "Source":
        steps = (*self.steps, index)
        return Source(self.root, steps, path, self.datum.items[index], declared)


class Replacement(NamedTuple):
    """Put another datum in the source's place: `wanted` itself, or the simplest of that type."""

    source: Source
    wanted: Type | Datum


class Opening(NamedTuple):
    """A part of an input that a row could set, such as a property that it has left alone."""

    declared: Type
    fill: Callable[[Datum], Replacement]


class Extensible(Function):
    """A factory with optional steps, such as calls of setters, after its `base`.

    An object may have dozens. A row takes on only those for what its run has read.
    """

    base: Function

    @property
    def numbered(self) -> Sequence[str]:
        """The names of its parameters in older tables: see `suite/audit/numbered_paths.py`."""
        raise NotImplementedError

    def added_to(self, factory: Function) -> "Extensible":
        """The factory, which has the same base, with this one's optional steps too."""
        raise NotImplementedError

    def shorter(self, datum: Datum) -> Iterator[Datum]:
        """The datum without some of its steps."""
        raise NotImplementedError


@dataclass
class Lessons:
    """What earlier runs of one function have shown. Later ones start from it."""

    # By a given's name, or the path of a part of an argument: the type that suited the code there.
    types: dict[str, Type] = field(default_factory=dict)
    # The names of the calls that could not be followed, and that rows stub instead.
    stubbed: set[str] = field(default_factory=set)
    # For a factory: the same with a step for all that runs have read of its objects.
    extended: dict[Function, Extensible] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.types) + len(self.stubbed)

    def extend(self, factory: Extensible) -> None:
        self.extended[factory.base] = factory.added_to(
            self.extended.get(factory.base, factory.base)
        )

    def with_steps(self, factory: Function) -> Function:
        known = self.extended.get(factory.base if isinstance(factory, Extensible) else factory)
        return known.added_to(factory) if known else factory

    def candidates(self, path: str, usual: tuple[Type, ...]) -> tuple[Type, ...]:
        """The types to try at this path. What was learnt takes the place of the first guess."""
        learnt = self.types.get(path)
        if learnt is None:
            return usual
        kept = [each for each in usual[1:] if each.kind != learnt.kind]
        left_out = [each for each in usual[:1] if each.kind in ("default", "none")]
        return (*left_out, learnt, *kept)


class Findings:
    """Only a concrete run has `sources`, so in any other mode nothing is found."""

    def __init__(self, plain_mock: Type | None = None) -> None:
        # See `Semantics.plain_mock`.
        self.plain_mock = plain_mock
        self.sources: dict[Value, Source] = {}
        # Changes without which the run cannot go on, or goes on only to a crash.
        self.repairs: list[Replacement] = []
        # Whether a wrongly guessed type made the code raise. Such a run makes no row.
        self.is_ill_typed = False
        # Whether it was stopped in a loop that would never end.
        self.is_endless = False
        # Changes that would turn a test the other way.
        self.alternatives: list[Replacement] = []
        # Changes after which a write would show that now stores what its field already holds.
        self.for_writes: list[Replacement] = []
        # For an exception that a stub threw: the changes that let the row choose what it holds.
        self.for_errors: dict[Value, list[Replacement]] = {}
        # Names to add to `Lessons.stubbed`.
        self.to_stub: list[str] = []
        # The names under which a row could stub the empty methods that the run has called.
        self.hooks: set[str] = set()
        # For a value that the function got by a name that a test could patch: that name.
        self.patchable: dict[Value, str] = {}
        # When the run stopped: what each operation that was under way had been applied to, and the
        # inputs that were being built. The innermost comes first.
        self.unwound: list[Value] = []
        self.unbuilt: list[Replacement] = []
        # Whether a call in the file under test has found what to do about the stop.
        self.is_settled = False
        # Values that the run could not know, each with the given that a row could set instead.
        self.unknowable: dict[Cause, tuple[Given, Datum]] = {}
        # The unknown values that are a dependency's state, which an application may have to set up.
        self.dependency_state: set[Cause] = set()
        self.to_give: list[tuple[Given, Datum]] = []
        # For what a method of an input gave: a mock in that input's place.
        self.holders: dict[Value, Replacement] = {}
        # For what an input holds although the row did not put it there: how a row could.
        self.openings: dict[Value, Opening] = {}
        # For each null that the run got from such a place and has not tested: a repair, and whether
        # it was only left out, so that a crash on it says nothing of the code.
        self.nulls: list[tuple[Replacement, bool]] = []
        # Whether the row has a null of its own, and whether the code has tested any null.
        self.has_null = self.has_tested_null = False
        # Whether it ended on a null that the code never tested for.
        self.has_tripped = False
        # For a collection that a factory has copied: the source of the original.
        self.copies: dict[Value, Source] = {}
        # For a field of an input that the row has left alone: the change that sets it.
        self.for_fields: dict[tuple[Ref, str], Replacement] = {}
        # For each stub called so far: how it calls back, in the front end's own terms.
        self.callbacks: dict[str, object] = {}
        self.extended: list[Extensible] = []
        # Mocks in the place of real objects, to try once nothing else gets further.
        self.last_resorts: list[Replacement] = []

    def origin(self, value: Value) -> str | None:
        """See `Datum.origin`. Only for an object whose changes a row expects apart."""
        source = self.sources.get(value)
        if source is None:
            return None
        root = source.root
        is_watched = not source.steps if isinstance(root, int) else root.kind == "stub"
        return source.path if is_watched else None

    def mocking(self, value: Value) -> Replacement | None:
        """A mock in the place of an input, of what an input holds, or of the input that gave it."""
        if source := self.sources.get(value):
            return stand_in(source)
        opening = self.openings.get(value)
        if opening and (first := opening.declared.candidates[0]).kind == "mock":
            return opening.fill(Datum(first))
        return self.holders.get(value)

    def not_built(self, mocked: Replacement) -> None:
        """Its factory did not finish. One mock is plainer than stubs for what the factory calls."""
        self.unbuilt.append(mocked)
        if self.plain_mock is None and self.to_stub:
            self.repairs, self.to_stub = [mocked], []

    def refused(self, mocked: Replacement, factory: Function) -> None:
        """The factory has raised, or taken too long. Other arguments may suit it."""
        if self.plain_mock is None:
            (self.repairs if factory.is_external else self.last_resorts).append(mocked)

    def guessed(self, value: Value) -> Source | None:
        """Its source, if it is an input whose type is only a guess."""
        source = self.sources.get(value)
        return source if source and source.is_guess else None

    def needs(self, value: Value, wanted: Type | Datum) -> bool:
        """The code cannot use this value, and could use `wanted`. False if it is no guess."""
        source = self.guessed(value)
        self.repairs += [Replacement(source, wanted)] if source else []
        return source is not None

    def could_be(self, value: Value, wanted: Type | Datum) -> None:
        """The code tests whether this value is `wanted`."""
        if source := self.guessed(value):
            self.alternatives.append(Replacement(source, wanted))

    def blame_unknown(
        self, operands: Sequence[Value], state: State, cause: Cause | None = None
    ) -> None:
        """An operation on these has stopped the run. Find what might get the next one further."""
        if cause in self.unknowable:
            self.to_give.append(self.unknowable[cause])
        if self.repairs or self.to_stub or self.to_give:
            return
        for value in with_contents(operands, state):
            if isinstance(value, Mock) and value.type.args:
                self.needs(value, value.type.args[0])
        # The first is what was called or read. A method holds its receiver as its first part.
        applied_to = [*reversed(self.unwound), *operands[:1]]
        used = [it for each in applied_to for it in (each, *islice(each.parts(), 1))]
        self.to_stub += [self.patchable[each] for each in used if each in self.patchable][:1]
        if not self.to_stub:
            mocked = filter(None, map(self.mocking, [*used, *operands[1:]]))
            self.repairs += [*mocked, *self.unbuilt]


def stand_in(source: Source) -> Replacement | None:
    """A mock in the place of a real object. A mock receiver would not run the code under test."""
    cls = source.datum.type.cls if source.datum.factory and not source.is_receiver else None
    return Replacement(source, cls.stand_in) if cls and cls.stand_in else None


def with_contents(values: Sequence[Value], state: State) -> list[Value]:
    """The values, then the items of those that are collections."""
    found = list(values)
    for value in values:
        cell = state.cell(value) if isinstance(value, Ref) else None
        found += () if isinstance(cell, Fields) else (cell or value).parts()
    return found
