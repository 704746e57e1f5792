"""The table of library models.

A model is registered under `Class.method` for every overload, or `Class.method(int,String)` for
one; `new` names a constructor. It serves that class and all below it. It receives:

- for a parameter declared as `Object` or a type variable: any value, null and unions included;
- for any other: no union and no opaque value, and no null unless it is registered with `nulls`.

It may return a bare term or text, which is given the declared result type and wrapped to fit it.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from covanalyze.languages.java.library.kinds import Held, array_items, plain_slots
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import Node
from covanalyze.symbolic.values import NULL, Bool, Float, Int, Ref, Str, Unmodelled, Value

_F = TypeVar("_F", bound=Callable[..., Any])


class MethodModel(NamedTuple):
    """With `raises`, the method changes nothing and throws nothing else, whatever the values."""

    run: Callable[..., Any]
    raises: tuple[str, ...] | None
    nulls: bool


class Thrown(Exception):
    """A `plain` model throws this Java exception."""

    def __init__(self, name: str, message: str | None = None) -> None:
        self.name = name
        self.message = message


MODELS: dict[str, MethodModel] = {}
# Static fields that are no compile-time constants, by `Class.NAME`.
FIELDS: dict[str, Callable[[Machine], Value]] = {}


def constant_field(name: str, value: Value) -> None:
    FIELDS[name] = lambda m: value


def model(
    owners: str, methods: str, raises: tuple[str, ...] | None = None, nulls: bool = False
) -> Callable[[_F], _F]:
    """Register `run(m, *arguments)`. Both `owners` and `methods` are lists split by spaces."""

    def register(run: _F) -> _F:
        for owner in owners.split():
            for method in methods.split():
                assert f"{owner}.{method}" not in MODELS, f"{owner}.{method}"
                MODELS[f"{owner}.{method}"] = MethodModel(run, raises, nulls)
        return run

    return register


def bare(m: Machine, value: Value) -> Any:
    """A concrete value in Python's own terms: a number, a text, a list for an array, a payload."""
    if isinstance(value, Bool | Int | Float) and not isinstance(value.term, Node):
        return value.term
    if isinstance(value, Str) and value.text is not None:
        m.spend(len(value.text) // 200)
        return value.text
    if isinstance(value, Ref) and value.type.kind == "array":
        slots = plain_slots(array_items(m, value))
        m.spend(len(slots) // 10)
        return [bare(m, slot) for slot in slots]
    if isinstance(value, Ref) and value.type.kind == "enum":
        return bare(m, m.field(value, "$name"))
    if isinstance(value, Held) and not value.values:
        return value.payload
    if value is NULL:
        return None
    raise Unmodelled("a value that depends on the inputs")


def plain(
    owners: str, methods: str, raises: tuple[str, ...] | None = None, nulls: bool = False
) -> Callable[[_F], _F]:
    """Register a function of `bare` values, which serves when every argument is concrete."""

    def register(function: _F) -> _F:
        def run(m: Machine, *arguments: Value) -> Any:
            return function(*[bare(m, argument) for argument in arguments])

        model(owners, methods, raises, nulls)(run)
        return function

    return register
