"""Guards and assignments: expressions over unbounded integers and Booleans."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from covanalyze.symbolic import nodes, terms

Value = bool | int
# A value, or a term of the solver in place of one.
Symbolic = Any


@dataclass(frozen=True, slots=True)
class Name:
    """A variable of the machine, or a datum that comes with the event."""

    text: str


@dataclass(frozen=True, slots=True)
class Operation:
    """`/` and `%` round toward minus infinity, and their divisor is a constant other than 0."""

    operator: str
    operands: tuple["Expression", ...]


Expression = Value | Name | Operation

COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
CONNECTIVES = ("and", "or", "not")


def equal(left: Symbolic, right: Symbolic) -> Symbolic:
    boolean = isinstance(left, bool) or getattr(left, "sort", None) == nodes.BOOL
    return terms.iff(left, right) if boolean else terms.eq(left, right)


_MEANINGS: dict[str, Callable[..., Symbolic]] = {
    "or": terms.or_,
    "and": terms.and_,
    "not": terms.not_,
    "==": equal,
    "!=": lambda left, right: terms.not_(equal(left, right)),
    "<": terms.lt,
    "<=": terms.le,
    ">": terms.gt,
    ">=": terms.ge,
    "+": terms.add,
    "-": terms.sub,
    "*": terms.mul,
    "/": terms.floor_div,
    "%": terms.floor_mod,
}
_BINDING = {"or": 1, "and": 2, "not": 3, "+": 5, "-": 5, "*": 6, "/": 6, "%": 6}
_COMPARISON_BINDING = 4
OPPOSITES = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}


def evaluate(expression: Expression, scope: Mapping[str, Symbolic]) -> Symbolic:
    """A plain value wherever the scope decides it, else a term."""
    if isinstance(expression, Name):
        return scope[expression.text]
    if isinstance(expression, Operation):
        operands = [evaluate(operand, scope) for operand in expression.operands]
        return _MEANINGS[expression.operator](*operands)
    return expression


def parts(expression: Expression) -> Iterator[Expression]:
    """The expression and everything inside it."""
    yield expression
    if isinstance(expression, Operation):
        for operand in expression.operands:
            yield from parts(operand)


def names(*expressions: Expression) -> set[str]:
    return {part.text for whole in expressions for part in parts(whole) if isinstance(part, Name)}


def integers(*expressions: Expression) -> list[int]:
    return [part for whole in expressions for part in parts(whole) if type(part) is int]


def atoms(condition: Expression) -> Iterator[Expression]:
    """What a condition is made of, under `and`, `or` and `not`."""
    if isinstance(condition, Operation) and condition.operator in CONNECTIVES:
        for operand in condition.operands:
            yield from atoms(operand)
    elif names(condition):
        yield condition


def substitute(expression: Expression, replacements: Mapping[str, Expression]) -> Expression:
    if isinstance(expression, Name):
        return replacements.get(expression.text, expression)
    if isinstance(expression, Operation):
        operands = tuple(substitute(operand, replacements) for operand in expression.operands)
        return Operation(expression.operator, operands)
    return expression


def conjunction(expressions: Iterable[Expression]) -> Expression:
    kept = [expression for expression in expressions if expression is not True]
    if any(expression is False for expression in kept):
        return False
    result = kept[0] if kept else True
    for expression in kept[1:]:
        result = Operation("and", (result, expression))
    return result


def negation(expression: Expression) -> Expression:
    return not expression if isinstance(expression, bool) else Operation("not", (expression,))


def show(expression: Expression, context: int = 0) -> str:
    """The expression as a model would write it."""
    if isinstance(expression, Name):
        return expression.text
    if not isinstance(expression, Operation):
        return str(expression).lower()
    operator, operands = expression.operator, expression.operands
    binding = _BINDING.get(operator, _COMPARISON_BINDING)
    inner = operands[0]
    if operator == "not" and isinstance(inner, Operation) and inner.operator in OPPOSITES:
        return show(Operation(OPPOSITES[inner.operator], inner.operands), context)
    if operator == "not":
        text = f"not {show(operands[0], _COMPARISON_BINDING + 1)}"
    else:
        left = show(operands[0], binding + (operator in COMPARISONS))
        right = show(operands[1], binding + (operator not in CONNECTIVES))
        text = f"{left} {operator} {right}"
    return f"({text})" if binding < context else text
