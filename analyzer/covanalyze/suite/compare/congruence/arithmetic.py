"""Sums, products and comparisons of integers, in a normal form.

`100 * euros` is then the node of `euros * 100`, and `n >= 11` the guard of `n > 10`.
"""

from collections import Counter
from collections.abc import Hashable
from typing import NamedTuple, TypeAlias

from covanalyze.ir import uninterpreted as u
from covanalyze.suite.compare.congruence.graph import Graph, Node, Value
from covanalyze.suite.compare.congruence.guards import ALWAYS, NEVER, Guard, not_

# The coefficient of each product of nodes, which are given by their numbers, in order.
Terms: TypeAlias = dict[tuple[int, ...], int]
_MOST_PAIRS = 16
_MOST_TERMS = 64
_HIGHEST_DEGREE = 16


class _Polynomial(NamedTuple):
    integers: u.Integers
    terms: frozenset[tuple[tuple[int, ...], int]]


def _terms(node: Node, integers: u.Integers) -> Terms:
    if isinstance(node.key, u.Literal) and type(node.key.value) is int:
        return {(): node.key.value}
    if isinstance(node.key, _Polynomial) and node.key.integers == integers:
        terms = dict(node.key.terms)
        if len(terms) <= _MOST_TERMS and max(map(len, terms)) <= _HIGHEST_DEGREE:
            return terms
    return {(node.number,): 1}


def _combined(operator: Hashable, a: Terms, b: Terms, bits: int | None) -> Terms:
    """Any operator but `*` and `+` gives the difference."""
    found: Counter[tuple[int, ...]] = Counter()
    if operator == "*":
        for ours, x in a.items():
            found.update({tuple(sorted(ours + theirs)): x * y for theirs, y in b.items()})
    else:
        found.update(a)
        (found.update if operator == "+" else found.subtract)(b)
    if bits:
        half = 1 << (bits - 1)
        found = Counter({term: (n + half) % (2 * half) - half for term, n in found.items()})
    return {term: n for term, n in found.items() if n}


def _compared(graph: Graph, operator: Hashable, difference: Terms) -> Guard:
    """Whether the difference is below zero, at most zero, or zero."""
    constant = difference.pop((), 0) - (operator == "<=")
    if not difference:
        return ALWAYS if (constant == 0 if operator == "==" else constant < 0) else NEVER
    sign = 1 if difference[min(difference)] > 0 else -1
    terms = frozenset((term, sign * n) for term, n in difference.items())
    if operator == "==":
        return graph.guards.unknown("zero", terms, sign * constant)
    if sign > 0:
        return graph.guards.unknown("negative", terms, constant)
    return not_(graph.guards.unknown("negative", terms, -constant - 1))


def _result(graph: Graph, operator: Hashable, integers: u.Integers, a: Node, b: Node) -> Value:
    terms = _combined(operator, _terms(a, integers), _terms(b, integers), integers.bits)
    if operator not in ("+", "-", "*"):
        assert integers.bits is None, "a comparison does not wrap around"
        return graph.boolean(_compared(graph, operator, terms))
    key: Hashable = _Polynomial(integers, frozenset(terms.items()))
    if terms.keys() <= {()}:
        key = u.Literal(integers.type, terms.get((), 0), u.Sort.INT)
    return {graph.leaf(key, u.Sort.INT): ALWAYS}


def computed(graph: Graph, operation: u.Operation, a: Value, b: Value) -> Value | None:
    """None if the operands may be too many different nodes."""
    if operation.integers is None or len(a) * len(b) > _MOST_PAIRS:
        return None
    return graph.either(
        (graph.guards.and_(g, h), _result(graph, operation.key, operation.integers, x, y))
        for x, g in a.items()
        for y, h in b.items()
    )
