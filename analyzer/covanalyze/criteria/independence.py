"""MC/DC's independence pairs: two evaluations which show that one condition flips a decision."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import NamedTuple

from covanalyze.criteria.goals import Description
from covanalyze.criteria.logic import has_value
from covanalyze.criteria.route import Step
from covanalyze.ir import nodes as ir
from covanalyze.ir.walk import conditions
from covanalyze.symbolic import terms
from covanalyze.symbolic.nodes import BoolTerm
from covanalyze.symbolic.trace import Evaluation


class Vector(NamedTuple):
    """An evaluation as terms: its result, and where each condition is true and is false."""

    reached: BoolTerm
    result: BoolTerm
    true: Sequence[BoolTerm]
    false: Sequence[BoolTerm]

    @staticmethod
    def of(evaluation: Evaluation) -> "Vector":
        true, false = (
            [has_value(reading, value) for reading in evaluation.readings]
            for value in (True, False)
        )
        return Vector(evaluation.reached, evaluation.outcomes[0], true, false)

    @staticmethod
    def marked(step: Step) -> "Vector":
        """A value that is not known might be either, so it stands in the way of any pair."""
        true, false = ([mark in side for mark in step.marks] for side in ("Tt?", "Ff?"))
        return Vector(True, step.outcome == 0, true, false)


def _masked(logic: ir.Logic, vector: Vector, condition: int) -> BoolTerm:
    """Some other operand on the way up from the condition settles its junction."""
    blockers: list[BoolTerm] = []

    def visit(part: ir.Logic, positions: Iterator[int]) -> tuple[BoolTerm, BoolTerm, bool]:
        """Where the part is true, where it is false, and whether it holds the condition."""
        if isinstance(part, ir.Condition):
            index = next(positions)
            return vector.true[index], vector.false[index], index == condition
        if isinstance(part, ir.Not):
            true, false, inside = visit(part.operand, positions)
            return false, true, inside
        operands = [visit(operand, positions) for operand in part.operands]
        settling = int(part.operator == "and")
        inside = any(operand[2] for operand in operands)
        blockers.extend(operand[settling] for operand in operands if inside and not operand[2])
        settled = terms.any_of(operand[settling] for operand in operands)
        passed = terms.all_of(operand[1 - settling] for operand in operands)
        return (passed, settled, inside) if settling else (settled, passed, inside)

    visit(logic, count())
    return terms.any_of(blockers)


@dataclass(frozen=True)
class Pair:
    """The one goal that takes two evaluations, in one row or in two."""

    decision: ir.Decision
    condition: int
    masking: bool

    @cached_property
    def size(self) -> int:
        return len(conditions(self.decision.logic))

    def half(self, vector: Vector, value: bool) -> BoolTerm:
        """The evaluation could be the one in which the condition has this value."""
        assert self.decision.logic is not None
        held = (vector.true if value else vector.false)[self.condition]
        if held is False:
            return False
        masked = _masked(self.decision.logic, vector, self.condition)
        return terms.all_of([vector.reached, held, terms.not_(masked)])

    def agree(self, a: Vector, b: Vector) -> BoolTerm:
        """What two halves need besides, to be a pair."""
        others = [] if self.masking else [i for i in range(self.size) if i != self.condition]
        differences = [
            terms.and_(x.true[index], y.false[index])
            for index in others
            for x, y in ((a, b), (b, a))
        ]
        return terms.not_(terms.any_of([terms.iff(a.result, b.result), *differences]))

    def among(self, steps: Sequence[Step]) -> list[tuple[Step, Step]]:
        """The pairs in these evaluations, the one with the condition true first."""
        vectors = {
            step: Vector.marked(step) for step in steps if step.marks[self.condition] in "TF"
        }
        first, second = (
            [step for step, vector in vectors.items() if self.half(vector, value)]
            for value in (True, False)
        )
        return [(a, b) for a in first for b in second if self.agree(vectors[a], vectors[b])]

    def describe(self) -> Description:
        leaf = conditions(self.decision.logic)[self.condition]
        return Description("pair", leaf.text, leaf.span.line, None, self.decision, self.condition)


def fewest_evaluations(pairs: Sequence[Pair]) -> int:
    """No fewer evaluations of one decision hold all these pairs.

    A unique-cause pair parts at its own condition, and k evaluations part at k - 1 places at most.
    One true and one false evaluation are a masking pair for one condition at most.
    """
    return math.ceil(2 * math.sqrt(len(pairs))) if pairs[0].masking else len(pairs) + 1
