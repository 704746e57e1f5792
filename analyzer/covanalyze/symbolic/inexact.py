"""Results that are known but for their last digits, such as a logarithm's.

Such a result is a choice among a few doubles. Whatever comes out the same for every choice, as a
comparison or a rounding mostly does, is known after all.
"""

from collections.abc import Sequence
from itertools import product
from math import prod
from typing import Any

from covanalyze.ir.data import Cause
from covanalyze.symbolic import floats, terms
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import FloatTerm, Node, Term, bottom_up
from covanalyze.symbolic.rewrite import Rewriter
from covanalyze.symbolic.trace import INEXACT_PREFIX
from covanalyze.symbolic.values import Bool, Float, Int, Value

MOST_VALUES = 100
_MOST_WORK = 5_000
_rebuild = Rewriter(lambda variable: variable).rebuild


def one_of(m: Machine, what: str, key: str, values: Sequence[float]) -> FloatTerm:
    """Any of these. `what` names the operation for the user, and `key` the very call."""
    name = f"{INEXACT_PREFIX}{key}".replace(".", ",")
    m.trace.causes[name] = Cause("unmodelled", f"the last digits of {what}", m.line)
    choice = terms.int_var(name, 0, len(values) - 1)
    result: FloatTerm = values[-1]
    for index, value in enumerate(values[:-1]):
        result = floats.ite(terms.eq(choice, index), value, result)
    return result


def possible(m: Machine, term: Term) -> list[Any] | None:
    """Every value that the term could have, and perhaps more. None unless they are few."""
    if not isinstance(term, Node):
        return [term]
    found: dict[Node, list[Any]] = {}
    work = 0
    for node in bottom_up([term]):
        if node.op == "var":
            if not node.args[0].startswith(INEXACT_PREFIX):
                return None
            found[node] = list(range((node.high or 0) + 1))
            continue
        choices = [found[arg] if type(arg) is Node else [arg] for arg in node.args]
        count = prod(map(len, choices))
        work += count
        if work > _MOST_WORK:
            return None
        m.spend(count // 4)
        results = (_rebuild(node, list(args)) for args in product(*choices))
        found[node] = list({repr(result): result for result in results}.values())
        if len(found[node]) > MOST_VALUES:
            return None
    return found[term]


def sharpened(m: Machine, value: Bool | Int | Float) -> Value:
    """The value, as a constant if it has only one possibility."""
    values = possible(m, value.term)
    return type(value)(values[0], value.type) if values and len(values) == 1 else value
