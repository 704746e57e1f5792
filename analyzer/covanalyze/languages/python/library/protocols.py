"""Asking an object of the user's how it behaves, and what to do when no model can say."""

from collections.abc import Callable, Sequence

from covanalyze.ir.types import ANY, BOOL, Type
from covanalyze.languages.python.library.hooks import objects
from covanalyze.languages.python.library.kinds import (
    EMPTY_TUPLE,
    NOT_IMPLEMENTED,
    TUPLE,
    boolean,
    owns,
    term_of,
)
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import BoolTerm, Node
from covanalyze.symbolic.values import FALSE, Tuple, Value


def special(m: Machine, value: Value, name: str, *args: Value) -> Value | None:
    return None if owns(value) else objects(m).special(m, value, name, args)


def underlying(m: Machine, value: Value) -> Value | None:
    """The built-in value that an object of the user's also is."""
    if owns(value):
        return None
    if isinstance(value, Tuple):
        return Tuple(value.items, TUPLE)
    return objects(m).underlying(m, value)


def or_else(m: Machine, result: Value | None, otherwise: Callable[[], Value]) -> Value:
    """What a special method gave, unless it is missing or declined."""
    if result is None:
        return otherwise()
    return m.split(result, lambda one: otherwise() if one is NOT_IMPLEMENTED else one)


def provided(m: Machine, guard: BoolTerm, test: Callable[[], BoolTerm]) -> BoolTerm:
    """`guard and test()`, where `test` may raise or call the user's code."""
    if not isinstance(guard, Node):
        return guard and test()
    return term_of(m.branch(guard, lambda: boolean(test()), lambda: FALSE))


def _fills_itself(value: Value) -> bool:
    """Reading a `defaultdict` can change it."""
    return value.type.kind == "dict" and getattr(value.type, "setting", None) is not None


def unknown_pure(
    m: Machine,
    what: str,
    args: Sequence[Value],
    returns: Type = ANY,
    raises: Sequence[str] | None = None,
) -> Value:
    """Any result of an operation that changes nothing. A list that it gives is a new one."""
    if any(map(_fills_itself, args)):
        return m.unknown(what, args, returns)
    if returns.kind in ("list", "dict", "set"):
        args = [*args, EMPTY_TUPLE]  # the machine never takes two calls with a tuple for the same
    return m.unknown(what, args, returns, raises, pure=True)


def unknown_truth(m: Machine, what: str, args: list[Value], may_raise: bool = True) -> BoolTerm:
    return term_of(unknown_pure(m, what, args, BOOL, None if may_raise else ()))
