"""What a concrete run finds out about its own inputs.

Where the source declares no type, a row starts from a guess: a mock, a number, an empty dictionary.
The run then shows what the code wants. It adds text to the mock, or asks the dictionary for a key.
`suite/repairing.py` changes the inputs to suit, and runs them again.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from covanalyze.ir.data import Datum, Given
from covanalyze.ir.types import Type
from covanalyze.symbolic.cells import Fields
from covanalyze.symbolic.state import State
from covanalyze.symbolic.values import Mock, Ref, Value

# A mock of no class, which stays one whatever the code does with it.
PLAIN_MOCK = Type("mock", "Mock", fixed=True)


class Source(NamedTuple):
    """Where in a row a value came from.

    `root` is an argument's index or a given, and `steps` are indexes into nested `items`. `path` is
    the expression that reaches the value. Unless `is_guess`, the source code declares its type.
    """

    root: int | Given
    steps: tuple[int, ...]
    path: str
    datum: Datum
    is_guess: bool

    def inner(self, index: int, path: str, declared: Type) -> "Source":
        steps = (*self.steps, index)
        return Source(self.root, steps, path, self.datum.items[index], declared.is_guess)


class Replacement(NamedTuple):
    """Put another datum in the source's place: `wanted` itself, or the simplest of that type."""

    source: Source
    wanted: Type | Datum


@dataclass
class Lessons:
    """What earlier runs of one function have shown. Later ones start from it."""

    # By a given's name, or the path of a part of an argument: the type that suited the code there.
    types: dict[str, Type] = field(default_factory=dict)
    # The names of the calls that could not be followed, and that rows stub instead.
    stubbed: set[str] = field(default_factory=set)

    def __len__(self) -> int:
        return len(self.types) + len(self.stubbed)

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

    def __init__(self) -> None:
        self.sources: dict[Value, Source] = {}
        # Changes without which the run cannot go on, or goes on only to a crash.
        self.repairs: list[Replacement] = []
        # Whether a wrongly guessed type made the code raise. Such a run makes no row.
        self.is_ill_typed = False
        # Changes that would turn a test the other way.
        self.alternatives: list[Replacement] = []
        # Names to add to `Lessons.stubbed`.
        self.to_stub: list[str] = []
        # For a value that the function got by a name that a test could patch: that name.
        self.patchable: dict[Value, str] = {}
        # When the run stopped: what each operation that was under way had been applied to, and the
        # inputs that were being built. The innermost comes first.
        self.unwound: list[Value] = []
        self.unbuilt: list[Replacement] = []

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

    def blame_unknown(self, operands: Sequence[Value], state: State) -> None:
        """An operation on these has stopped the run. Find what might get the next one further."""
        if self.repairs or self.to_stub:
            return
        for value in with_contents(operands, state):
            if isinstance(value, Mock) and value.type.args:
                self.needs(value, value.type.args[0])
        # The first is what was called or read. A method holds its receiver as its first part.
        applied_to = [*reversed(self.unwound), *operands[:1]]
        used = [it for each in applied_to for it in (each, *islice(each.parts(), 1))]
        self.to_stub += [self.patchable[each] for each in used if each in self.patchable][:1]
        if not self.to_stub:
            sources = filter(None, map(self.sources.get, [*used, *operands[1:]]))
            self.repairs += [*filter(None, map(stand_in, sources)), *self.unbuilt]


def stand_in(source: Source) -> Replacement | None:
    """A mock in the place of a real object."""
    cls = source.datum.type.cls if source.datum.factory else None
    return Replacement(source, cls.stand_in) if cls and cls.stand_in else None


def with_contents(values: Sequence[Value], state: State) -> list[Value]:
    """The values, then the items of those that are collections."""
    found = list(values)
    for value in values:
        cell = state.cell(value) if isinstance(value, Ref) else None
        found += () if isinstance(cell, Fields) else (cell or value).parts()
    return found
