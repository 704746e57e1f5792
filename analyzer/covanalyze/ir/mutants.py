"""Mutants: small faults planted in a function, in its source and in its intermediate form."""

from collections.abc import Mapping
from typing import Literal, NamedTuple, TypeAlias

from covanalyze.ir.nodes import Span, Stmt

Operator = Literal[
    "comparison",  # `<` for `<=`, `!=` for `==`
    "arithmetic",  # `-` for `+`
    "logic",  # `or` for `and`
    "negation",  # a condition that is no comparison, or a sign, turned round
    "decision",  # a test is evaluated, and then always comes out one way
    "constant",  # a number that is off by one, or the other Boolean
    "result",  # nothing, zero or the like is returned. What stood there is still evaluated
    "call",  # a call is dropped: as a statement, or as `strip()` is from `text.strip()`
    "assignment",  # an assignment is dropped
    "jump",  # a `raise`, `throw`, `break` or `continue` is dropped
    "arguments",  # two arguments change places
]
# For nodes of a body, each compared by identity: the node that runs in its place.
Swaps: TypeAlias = Mapping[Stmt, Stmt]


class Mutant(NamedTuple):
    """The source text `replacement` stands where `original` stood, at `span`.

    Both are expressions, and the replacement may need parentheses around it; or, if the mutant
    `is_statement`, both are statements, and an empty replacement does nothing.
    """

    operator: Operator
    span: Span
    original: str
    replacement: str
    is_statement: bool = False
    # The source just before and after it, where a reader could not place it without them.
    context: tuple[str, str] = ("", "")

    @property
    def is_off_by_equality(self) -> bool:
        """Whether it has `<` for `<=`, or the like."""
        old, new = (text.replace("=", "") for text in (self.original, self.replacement))
        return self.operator == "comparison" and old == new

    @property
    def is_negation(self) -> bool:
        return self.operator in ("comparison", "negation") and not self.is_off_by_equality

    @property
    def shown(self) -> tuple[str, str]:
        """The original and the replacement, each on one line."""
        before, after = self.context
        old, new = (" ".join(f"{before}{it}{after}".split()) for it in self[2:4])
        return old, new.rpartition(" ")[2] if self.operator == "decision" else new


class Fault(NamedTuple):
    """A mutant, and how to run it. A run that meets no key of `swaps` is the original's."""

    mutant: Mutant
    swaps: Swaps
