"""Terms as SMT-LIB text.

An encoding pairs a way to write integers with a way to write floats. Each node is defined once
and named, so sharing survives and a query mentions only what it needs.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any

from covanalyze.symbolic.nodes import BOOL, FLOAT, INT, Node, Term, bottom_up

# A parsed S-expression.
Expression = str | list["Expression"]


class SmtScript:
    """The commands not yet sent to the solver, and the names of the nodes defined so far."""

    def __init__(self) -> None:
        self.pending: list[str] = []
        self.names: dict[Node, str] = {}
        # A query states only the axioms of its own nodes: the others would slow it down.
        self.axioms: dict[Node, list[str]] = {}
        self._stated: list[str] = []

    def declare(self, name: str, sort: str) -> None:
        self.pending.append(f"(declare-const {name} {sort})")

    def define(self, name: str, sort: str, body: str) -> None:
        self.pending.append(f"(define-fun {name} () {sort} {body})")

    def axiom(self, body: str) -> None:
        """State a fact that leaves every assignment of the term variables possible."""
        self._stated.append(f"(assert {body})")

    def finish(self, node: Node, name: str) -> None:
        """All that was written since the last node belongs to this one."""
        self.names[node] = name
        if self._stated:
            self.axioms[node], self._stated = self._stated, []

    def boolean(self, term: Term) -> str:
        return self.names[term] if isinstance(term, Node) else "true" if term else "false"


class Theory(ABC):
    """How one sort is written. It also writes the comparisons between values of that sort."""

    def __init__(self, script: SmtScript) -> None:
        self.script = script

    @abstractmethod
    def declare(self, node: Node, name: str) -> None:
        """Introduce `name` as any value that the node could have."""

    @abstractmethod
    def define(self, node: Node, name: str) -> None: ...

    def observed(self, name: str) -> list[str]:
        """What to ask the solver for, to learn a variable's value."""
        return [name]

    @abstractmethod
    def decode(self, node: Node, values: list[Expression]) -> Term: ...


class _Booleans(Theory):
    def declare(self, node: Node, name: str) -> None:
        self.script.declare(name, "Bool")

    def define(self, node: Node, name: str) -> None:
        operands = " ".join(map(self.script.boolean, node.args))
        self.script.define(name, "Bool", f"({node.op} {operands})")

    def decode(self, node: Node, values: list[Expression]) -> Term:
        return values[0] == "true"


class Encoding:
    def __init__(self, script: SmtScript, integers: Theory, floats: Theory) -> None:
        self.script = script
        self.theories = {BOOL: _Booleans(script), INT: integers, FLOAT: floats}

    def write(self, roots: Iterable[Term]) -> None:
        names = self.script.names
        for node in bottom_up(roots, names):
            name = f"n{len(names)}"
            if node.op in ("var", "computed"):
                self.theories[node.sort].declare(node, name)
            else:
                self.theories[_owner(node)].define(node, name)
            self.script.finish(node, name)


def _owner(node: Node) -> str:
    if node.op in ("not", "and", "or"):
        return BOOL
    if node.op in ("eq", "lt") or (node.sort == INT and node.op != "to_int"):
        return INT
    return FLOAT


def parse(text: str) -> list[Any]:
    stack: list[list[Any]] = [[]]
    for token in text.replace("(", " ( ").replace(")", " ) ").split():
        if token == "(":
            stack.append([])
        elif token == ")":
            finished = stack.pop()
            stack[-1].append(finished)
        else:
            stack[-1].append(token)
    return stack[0]
