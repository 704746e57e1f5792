"""What the real runtime shows, and what `runtime/` must offer in order to show it.

A datum that was observed may have parts of kind `any`, of which nothing is known.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from covanalyze.criteria.options import Options
from covanalyze.criteria.route import Route
from covanalyze.ir import nodes as ir
from covanalyze.ir.data import Datum, Inputs, Outcome
from covanalyze.ir.program import Function
from covanalyze.ir.walk import walk
from covanalyze.languages.language import Language, SourceFile

CLASSPATH_ADVICE = "If it needs a library, give that with --classpath"


class Operands(NamedTuple):
    """The operands with which a condition ran."""

    decision: ir.Decision
    position: int
    left: Datum
    right: Datum


class Skip(NamedTuple):
    """In `route.steps[step]`, the conditions after `position` were skipped with these variables."""

    step: int
    position: int
    variables: Mapping[str, Datum]


@dataclass(frozen=True)
class ObservedCall:
    """One real call. The route marks each skipped condition `?`, and lacks whatever is `blind`.

    `arguments` are as they were on entry, or empty if they were not kept. `line` is that of the
    last statement to start.
    """

    route: Route
    blind: frozenset[ir.Statement | ir.Decision]
    comparisons: tuple[Operands, ...]
    skips: tuple[Skip, ...]
    arguments: tuple[Datum, ...]
    line: int


@dataclass(frozen=True)
class Observation:
    """One run of a row. `outcome` has only what a test can assert; the rest is for comparing.

    `result` is what it returned, `error` the name of what it raised, and `message` that
    exception's text. `reference` is the result
    that the analysis expects, as the runtime builds it. `volatile` names a call that it made to a
    clock or the like. Unless `fresh`, it ran after other rows, in the state that they left.
    """

    sighting: ObservedCall
    outcome: Outcome
    result: Datum | None
    error: str | None
    message: str | None
    after: tuple[Datum, ...] = ()
    reference: Datum | None = None
    volatile: str | None = None
    fresh: bool = True
    # Whether the runtime runs the assertions of the row's test, and the first of them to fail.
    is_checked: bool = False
    failed_check: str | None = None
    # Whether it asked the system for anything, such as a file.
    touched: bool = False


class FailedRun(NamedTuple):
    """A run that showed nothing. `reason` is an English clause; `slow` if it cost a time limit."""

    reason: str
    slow: bool = False
    # Whether it was given up with no sign of an outside effect or a hang.
    harmless: bool = False
    # Whether its test would raise before it came to the function.
    fails: bool = False


class LoadedFunction(Protocol):
    """One function, instrumented and ready to run."""

    # The share of its usual patience that a search gets while no comparison steers it.
    unsteered_share: float

    def prepare(self, guesses: Iterable[Inputs]) -> None:
        """These are about to be attempted. It may be quicker to get them ready all at once."""

    def attempt(self, inputs: Inputs) -> Observation | FailedRun:
        """A quick run for the search, which may share static state with earlier ones."""

    def confirm(
        self, rows: Sequence[tuple[Inputs, Outcome]], afresh: bool = False
    ) -> list[list[Observation | FailedRun]]:
        """Each row as its test would run it, from a fresh state. One whose outcome is not known
        runs several times, with whatever can differ between runs made to differ.

        Unless `afresh`, a row that ends as predicted may have run in the state that others left.
        """

    def library_stubs(self, inputs: Inputs) -> Sequence[str]:
        """The names of the row's stubs that stand for library code with no known effect."""


class Runtime(Protocol):
    def load(
        self, language: Language, source: SourceFile, function: Function, options: Options
    ) -> LoadedFunction:
        """Raises `InputError` if the function cannot be run. Ends the use of any earlier bench."""


def variables_read(condition: ir.Condition) -> dict[str, str]:
    """The locals that a condition reads, each with its name in the source."""
    loaded = [node.name for node, _ in walk((condition.test,)) if isinstance(node, ir.Load)]
    return {name: re.split(r"[^\w$]", name)[0] for name in loaded if name[0] != "$"}
