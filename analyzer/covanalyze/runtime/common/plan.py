"""Where the probes of one function go.

A probe reports an event, which is a short text:

- `s3`: statement 3 starts.
- `d1:TF`: decision 1 ran two conditions, with these values. Short-circuiting says which they were,
  and whether that settled it. A last `?` is a value whose truth could not be taken safely.
- `o2:0`: decision 2 had outcome 0. This is for loops over items, switches and handlers.

Where a condition makes later ones be skipped, its probe can keep the variables that they read.
The evaluator then finds the values that they would have had, so nothing more of the user's runs.

A site, `s3` or `d1`, is blind if no probe can go there without changing the program.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import Any, NamedTuple

from covanalyze.ir import nodes as ir
from covanalyze.ir.program import Function
from covanalyze.ir.walk import Outline, outcome_count
from covanalyze.suite.confirm.observed import variables_read

# The flags of a condition's probe. The probes themselves run in the user's runtime and can import
# nothing of ours, so `python/agent/probe.py` and `java/harness/Probe.java` repeat these numbers.
FIRST, ENDS_IF_TRUE, ENDS_IF_FALSE, SKIPS_IF_TRUE, SKIPS_IF_FALSE = 1, 2, 4, 8, 16
_IF_TRUE, _IF_FALSE = ENDS_IF_TRUE | SKIPS_IF_TRUE, ENDS_IF_FALSE | SKIPS_IF_FALSE
_ENDS, _SKIPS = ENDS_IF_TRUE | ENDS_IF_FALSE, SKIPS_IF_TRUE | SKIPS_IF_FALSE


class Site(NamedTuple):
    """A condition: `position` in its decision, and `number` in the whole function. `names` are
    the variables to keep if it skips others."""

    condition: ir.Condition
    decision: int
    position: int
    number: int
    flags: int
    names: tuple[str, ...]


def _flags(logic: ir.Logic, if_true: int, if_false: int) -> Iterator[int]:
    """For each condition, which values settle the decision and which skip conditions.

    `if_true` and `if_false` say that of the whole, with the flags for both values set alike.
    """
    if isinstance(logic, ir.Condition):
        yield if_true & _IF_TRUE | if_false & _IF_FALSE
    elif isinstance(logic, ir.Not):
        yield from _flags(logic.operand, if_false, if_true)
    else:
        for operand in logic.operands[:-1]:
            if logic.operator == "and":
                yield from _flags(operand, 0, if_false | _SKIPS)
            else:
                yield from _flags(operand, if_true | _SKIPS, 0)
        yield from _flags(logic.operands[-1], if_true, if_false)


@dataclass(frozen=True)
class Probes:
    """With `sides`, comparisons also report their operands. With `skips`, variables are kept."""

    id: int
    function: Function
    sides: bool
    skips: bool

    @cached_property
    def outline(self) -> Outline:
        return Outline(self.function.body)

    @cached_property
    def sites(self) -> list[list[Site]]:
        """By decision."""
        numbers, found = count(), []
        for index, decision in enumerate(self.outline.decisions):
            leaves, sites = self.outline.conditions[decision], []
            for at, flags in enumerate(
                _flags(decision.logic, _ENDS, _ENDS) if decision.logic else ()
            ):
                flags = (flags if self.skips else flags & _ENDS) | FIRST * (at == 0)
                later = leaves[at:] if flags & _SKIPS else ()
                names = dict.fromkeys(
                    name for leaf in later for name in variables_read(leaf).values()
                )
                sites.append(Site(leaves[at], index, at, next(numbers), flags, tuple(names)))
            found.append(sites)
        return found

    def as_json(self) -> dict[str, Any]:
        """For `agent/instrument.py`."""
        return {
            "id": self.id,
            "span": self.function.span[2:],
            "sides": self.sides,
            "parameters": list(self.function.locals_in),
            "statements": [statement.span[2:] for statement in self.outline.statements],
            "decisions": [
                {
                    "kind": decision.kind,
                    "span": decision.span[2:],
                    "outcomes": outcome_count(decision),
                    "labels": [label.span[2:] for label in decision.labels],
                    "conditions": [
                        [at.condition.span[2:], at.flags, at.number, at.names] for at in sites
                    ],
                }
                for decision, sites in zip(self.outline.decisions, self.sites, strict=True)
            ],
        }
