"""What a rule says, over columns and the places of their values.

Names, types, letter case and wildcards are gone by now: the parser has turned each test of one
parameter into the set of values that pass it, and text into its rank.
"""

import operator
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

Number = int | Fraction


def plainest(number: Fraction) -> Number:
    """An int where it can be: checking rows with those is ten times as fast."""
    return number.numerator if number.denominator == 1 else number


@dataclass(frozen=True, slots=True)
class Lookup:
    """The number that the column's value stands for."""

    column: int
    numbers: tuple[Number, ...]


@dataclass(frozen=True, slots=True)
class Arithmetic:
    """`first`, then each (operator, operand) from left to right. Exact: `/` does not round."""

    first: "Quantity"
    rest: tuple[tuple[str, "Quantity"], ...]


Quantity = Number | Lookup | Arithmetic


@dataclass(frozen=True, slots=True)
class OneOf:
    column: int
    values: frozenset[int]


@dataclass(frozen=True, slots=True)
class Compare:
    """False where either side divides by zero."""

    relation: str
    left: Quantity
    right: Quantity


@dataclass(frozen=True, slots=True)
class Not:
    operand: "Formula"


@dataclass(frozen=True, slots=True)
class And:
    operands: tuple["Formula", ...]


@dataclass(frozen=True, slots=True)
class Or:
    operands: tuple["Formula", ...]


Formula = OneOf | Compare | Not | And | Or

RELATIONS: dict[str, Callable[[Any, Any], bool]] = {
    "=": operator.eq,
    "<>": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_OPERATORS: dict[str, Callable[[Any, Any], Number]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": Fraction,
    "%": operator.mod,
}


def evaluate(formula: Formula, cells: Mapping[int, int]) -> bool | None:
    """The formula's truth, or None where that may hang on a column that `cells` lacks."""
    match formula:
        case OneOf(column, values):
            return cells[column] in values if column in cells else None
        case Not(operand):
            truth = evaluate(operand, cells)
            return None if truth is None else not truth
        case Compare(relation, left, right):
            try:
                return RELATIONS[relation](_amount(left, cells), _amount(right, cells))
            except KeyError:
                return None
            except ZeroDivisionError:
                return False
    decisive = isinstance(formula, Or)
    truths = [evaluate(operand, cells) for operand in formula.operands]
    return decisive if decisive in truths else None if None in truths else not decisive


def _amount(quantity: Quantity, cells: Mapping[int, int]) -> Number:
    if isinstance(quantity, Lookup):
        return quantity.numbers[cells[quantity.column]]
    if isinstance(quantity, Arithmetic):
        total = _amount(quantity.first, cells)
        for symbol, operand in quantity.rest:
            total = _OPERATORS[symbol](total, _amount(operand, cells))
        return total
    return quantity


def columns_of(part: Formula | Quantity) -> set[int]:
    inner: tuple[Formula | Quantity, ...] = ()
    match part:
        case OneOf(column) | Lookup(column):
            return {column}
        case Not(operand):
            inner = (operand,)
        case And(operands) | Or(operands):
            inner = operands
        case Compare(_, left, right):
            inner = (left, right)
        case Arithmetic(first, rest):
            inner = (first, *(each for _, each in rest))
    return {column for each in inner for column in columns_of(each)}


def conjuncts(formula: Formula) -> Iterator[Formula]:
    """Smaller formulas that together say the same, so that a row can be mended bit by bit.

    `IF a THEN b AND c` gives `IF a THEN b` and `IF a THEN c`.
    """
    match formula:
        case And(operands):
            for operand in operands:
                yield from conjuncts(operand)
        case Not(Or(operands)):
            yield from conjuncts(And(tuple(map(Not, operands))))
        case Or((*others, last)):
            yield from (Or((*others, part)) for part in conjuncts(last))
        case _:
            yield formula
