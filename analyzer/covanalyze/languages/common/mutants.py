"""Planting faults in a lowered body. A front end says which, from its own syntax."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from covanalyze.ir import nodes as ir
from covanalyze.ir.mutants import Fault, Mutant, Operator, Swaps
from covanalyze.ir.walk import walk
from covanalyze.symbolic.values import FALSE, NULL, TRUE

_Node = TypeVar("_Node", bound=ir.Stmt)

# In characters, on each side of a mutant.
_CONTEXT = 30
_LINE_END = re.compile(r"\s*[{:;]?\s*(?:(?:\s#|\s//)[^\"']*)?$")
_CHOICES = ("if", "ternary", "filter")
NOTHING = ir.Const(NULL)
# An ordering gets the one that differs on the boundary, and the one that differs everywhere.
COMPARISONS = {
    **{"<": ("<=", ">="), "<=": ("<", ">"), ">": (">=", "<="), ">=": (">", "<")},
    **{"==": ("!=",), "!=": ("==",)},
    **{"is": ("is not",), "is not": ("is",), "in": ("not in",), "not in": ("in",)},
}


def twin(node: _Node) -> _Node:
    """The same node with another identity, for a replacement that holds what it replaces."""
    return replace(node)


def logic_within(logic: ir.Logic) -> Iterator[ir.Logic]:
    yield logic
    if isinstance(logic, ir.Not):
        yield from logic_within(logic.operand)
    elif isinstance(logic, ir.Junction):
        for operand in logic.operands:
            yield from logic_within(operand)


def _with_logic(logic: ir.Logic, old: ir.Logic, new: ir.Logic) -> ir.Logic:
    if logic is old:
        return new
    if isinstance(logic, ir.Not):
        return replace(logic, operand=_with_logic(logic.operand, old, new))
    if isinstance(logic, ir.Junction):
        return replace(logic, operands=tuple(_with_logic(it, old, new) for it in logic.operands))
    return logic


def other_junction(junction: ir.Junction) -> ir.Junction:
    return replace(junction, operator="or" if junction.operator == "and" else "and")


class Planter:
    """Collects the faults of one function.

    Lowering may drop a node that it has made, or fold it into a constant. `unfolded` has, for such
    a constant, the expression that it came from. A fault counts only if its nodes are in the
    `bodies`: one that was never run would seem to change nothing.
    """

    def __init__(
        self,
        source: bytes,
        bodies: Iterable[ir.Body],
        unfolded: Mapping[ir.Stmt, ir.Stmt] | None = None,
    ) -> None:
        self._data = source
        self._unfolded = unfolded or {}
        # Each node, with the swaps that must be made before a run can meet it.
        self._present: dict[ir.Stmt, Swaps] = {}
        self._decisions: dict[ir.Logic, ir.Decide] = {}
        self._faults: dict[Mutant, Fault | None] = {}
        for body in bodies:
            self._read(body, {})

    def _read(self, body: ir.Body, around: Swaps) -> None:
        for node, _ in walk(body, nested=True):
            self._present[node] = around
            if isinstance(node, ir.Decide) and node.decision.logic:
                self._decisions |= dict.fromkeys(logic_within(node.decision.logic), node)
            elif node in self._unfolded:
                self._read((self._unfolded[node],), {**around, node: self._unfolded[node]})

    def has(self, node: ir.Stmt | ir.Logic) -> bool:
        return node in self._present or node in self._decisions

    def text(self, start: int, end: int) -> str:
        return self._data[start:end].decode(errors="replace")

    def edited(self, span: ir.Span, edits: Sequence[tuple[int, int, str]]) -> str:
        """The span's text, with each stretch from one offset to another replaced."""
        parts, at = [], span.start
        for start, end, new in sorted(edits):
            parts += [self.text(at, start), new]
            at = end
        return "".join([*parts, self.text(at, span.end)])

    def _context(self, span: ir.Span) -> tuple[str, str]:
        """A few words of the line on each side, but not the braces or the colon of a block."""
        start = self._data.rfind(b"\n", 0, span.start) + 1
        end = self._data.find(b"\n", span.end)
        before = self.text(start, span.start).lstrip().removeprefix("} ")
        after = _LINE_END.sub("", self.text(span.end, end if end >= 0 else len(self._data)))
        if len(before) > _CONTEXT:
            before = "…" + before[-_CONTEXT:].partition(" ")[2]
        if len(after) > _CONTEXT:
            after = after[:_CONTEXT].rpartition(" ")[0] + "…"
        return before, after

    def plant(
        self,
        operator: Operator,
        span: ir.Span,
        replacement: str,
        swaps: Swaps,
        is_statement: bool = False,
    ) -> None:
        if not swaps or not all(map(self.has, swaps)):
            return
        if any(isinstance(node, ir.Yield) for node, _ in walk(tuple(swaps))):
            return  # `suspension.py` runs such a node by rules of its own
        original = self.text(span.start, span.end)
        mutant = Mutant(operator, span, original, replacement, is_statement)
        if operator in ("constant", "result") and span.line == span.end_line:
            mutant = mutant._replace(context=self._context(span))
        around = {old: new for node in swaps for old, new in self._present[node].items()}
        # Source that was lowered twice would get its fault in only one of the two places.
        self._faults[mutant] = (
            None if mutant in self._faults else Fault(mutant, {**around, **swaps})
        )

    def plant_logic(
        self, operator: Operator, span: ir.Span, replacement: str, old: ir.Logic, new: ir.Logic
    ) -> None:
        if (node := self._decisions.get(old)) and node.decision.logic:
            decision = replace(node.decision, logic=_with_logic(node.decision.logic, old, new))
            self.plant(operator, span, replacement, {node: ir.Decide(decision)})

    def plant_outcomes(self, test: ir.Logic, span: ir.Span, endings: tuple[str, str]) -> None:
        """If this is the whole test of a choice. `endings` make it true and false: `or True`."""
        node = self._decisions.get(test)
        if node and node.decision.logic is test and node.decision.kind in _CHOICES:
            for ending, value in zip(endings, (TRUE, FALSE), strict=True):
                text = f"({self.text(span.start, span.end)}) {ending}"
                self.plant("decision", span, text, {node: ir.Do((twin(node),), ir.Const(value))})

    def faults(self) -> list[Fault]:
        """In source order."""
        found = filter(None, self._faults.values())
        return sorted(found, key=lambda it: (it.mutant.span.start, -it.mutant.span.end))
