"""What a file declares, in the same terms for either language."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from tree_sitter import Node

from covanalyze.project.changes.declarations.code import fingerprint


@dataclass(eq=False)
class Declaration:
    """`name` is its own, without its class's. A statement has none, and a call has its callee's.

    `text` is how it is shown when it is added or removed. A function's `type` is its result's.
    `members` are a class's, or what is declared inside a function.
    """

    language: Literal["python", "java"]
    kind: Literal[
        "class", "function", "field", "variable", "member", "parameter", "call", "statement"
    ]
    name: str
    node: Node
    text: str
    line: int
    decorators: Sequence[Node] = ()
    modifiers: Sequence[str] = ()
    type: Node | None = None
    type_parameters: Node | None = None
    value: Node | None = None
    parameters: "Sequence[Declaration]" = ()
    throws: Sequence[Node] = ()
    bases: Sequence[Node] = ()
    members: "Sequence[Declaration]" = ()
    body: Node | None = None
    # What stands inside the body or statement, and is compared as a declaration of its own.
    skipped: frozenset[Node] = frozenset()
    # Whether it matters in which order its fields or members stand.
    is_ordered: bool = False
    # Of a Java field or initializer block: whether it matters when it is run.
    runs_in_turn: bool = False

    @cached_property
    def fingerprint(self) -> bytes:
        return fingerprint(self.node, self.skipped if self.kind == "statement" else frozenset())


@dataclass
class Imports:
    """`names` has what each imported name stands for, and `lines` where that is said."""

    names: dict[str, str] = field(default_factory=dict)
    lines: dict[str, int] = field(default_factory=dict)

    def add(self, name: str, target: str, node: Node) -> None:
        self.names[name], self.lines[name] = target, line_of(node)


@dataclass
class Outline:
    """One version of a file. `used` has the names that stand in it outside its imports."""

    declarations: Sequence[Declaration] = ()
    imports: Imports = field(default_factory=Imports)
    used: frozenset[str] = frozenset()
    package: str = ""


def line_of(node: Node) -> int:
    return node.start_point[0] + 1
