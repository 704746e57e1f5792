"""Comparators, and the default methods of the functional interfaces."""

from collections.abc import Callable
from functools import partial
from typing import Any

from covanalyze.languages.java.library import protocols
from covanalyze.languages.java.library.catalog import jdk
from covanalyze.languages.java.library.dispatch import caller, send
from covanalyze.languages.java.library.kinds import BOOLEAN, INT, Native, is_null, truth
from covanalyze.languages.java.library.registry import model
from covanalyze.symbolic import terms
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import NULL, Bool, Int, Value


def native(interface: str, run: Callable[..., Any], *held: Value) -> Native:
    """`held` lists the values that `run` closes over."""
    return Native(jdk(interface).type, run, held)


def apply(m: Machine, interface: str, function: Value, *arguments: Value) -> Value:
    """Call the one abstract method of a functional interface."""
    method = jdk(interface).functional
    assert method is not None
    return caller(method)(m, function, *arguments)


@model("Comparator", "naturalOrder")
def _natural(m: Machine) -> Value:
    return native("Comparator", protocols.compare)


@model("Comparator Collections", "reverseOrder reversed", nulls=True)
def _reversed(m: Machine, order: Value = NULL) -> Value:
    return native("Comparator", lambda m, a, b: protocols.compare(m, b, a, order), order)


def _by_key(interface: str, m: Machine, key: Value, order: Value = NULL) -> Value:
    def compare(m: Machine, a: Value, b: Value) -> Any:
        return protocols.compare(m, apply(m, interface, key, a), apply(m, interface, key, b), order)

    return native("Comparator", compare, key, order)


@model("Comparator", "thenComparing(Comparator)")
def _then(m: Machine, first: Value, second: Value) -> Value:
    def compare(m: Machine, a: Value, b: Value) -> Value:
        sign = protocols.compare(m, a, b, first)
        return m.branch(
            terms.eq(sign, 0),
            lambda: Int(protocols.compare(m, a, b, second), INT),
            lambda: Int(sign, INT),
        )

    return native("Comparator", compare, first, second)


for _suffix in ("", "Int", "Long", "Double"):
    _key = partial(_by_key, f"To{_suffix}Function" if _suffix else "Function")
    model("Comparator", f"comparing{_suffix}")(_key)
    model("Comparator", f"thenComparing{_suffix}")(
        lambda m, first, *rest, key=_key: _then(m, first, key(m, *rest))
    )
for _part in ("Key", "Value"):
    _getter = native(
        "Function", lambda m, pair, part=_part: send(m, f"Map.Entry.get{part}()", pair)
    )
    model("Map.Entry", f"comparingBy{_part}")(
        lambda m, *order, getter=_getter: _by_key("Function", m, getter, *order)
    )


def _with_nulls(sign: int, m: Machine, order: Value) -> Value:
    def compare(m: Machine, a: Value, b: Value) -> Value:
        first, second = is_null(m, a), is_null(m, b)
        placed = Int(
            terms.mul(terms.sub(terms.ite(first, 1, 0), terms.ite(second, 1, 0)), sign), INT
        )
        real = terms.and_(terms.not_(terms.or_(first, second)), order is not NULL)
        return m.branch(real, lambda: Int(protocols.compare(m, a, b, order), INT), lambda: placed)

    return native("Comparator", compare, order)


model("Comparator", "nullsFirst", nulls=True)(partial(_with_nulls, -1))
model("Comparator", "nullsLast", nulls=True)(partial(_with_nulls, 1))


def _chain(outer: str, inner: str, m: Machine, first: Value, second: Value) -> Value:
    return native(
        outer,
        lambda m, *values: apply(m, inner, second, apply(m, outer, first, *values)),
        first,
        second,
    )


for _name in ("Function", "IntUnaryOperator", "LongUnaryOperator", "DoubleUnaryOperator"):
    model(_name, "andThen")(partial(_chain, _name, _name))
    model(_name, "compose")(
        lambda m, second, first, name=_name: _chain(name, name, m, first, second)
    )
    model(_name, "identity")(lambda m, name=_name: native(name, lambda m, value: value))
model("UnaryOperator", "identity")(lambda m: native("UnaryOperator", lambda m, value: value))
model("BiFunction", "andThen")(partial(_chain, "BiFunction", "Function"))


def _both(name: str, m: Machine, first: Value, second: Value) -> Value:
    def accept(m: Machine, *values: Value) -> None:
        apply(m, name, first, *values)
        apply(m, name, second, *values)

    return native(name, accept, first, second)


def _junction(name: str, stops_at: bool, m: Machine, first: Value, second: Value) -> Value:
    def test(m: Machine, *values: Value) -> Value:
        decided = terms.iff(truth(apply(m, name, first, *values)), stops_at)
        return m.branch(
            decided, lambda: Bool(stops_at, BOOLEAN), lambda: apply(m, name, second, *values)
        )

    return native(name, test, first, second)


def _negation(name: str, m: Machine, test: Value) -> Value:
    return native(name, lambda m, *values: terms.not_(truth(apply(m, name, test, *values))), test)


for _prefix in ("", "Bi", "Int", "Long", "Double"):
    model(f"{_prefix}Consumer", "andThen")(partial(_both, f"{_prefix}Consumer"))
    _name = f"{_prefix}Predicate"
    model(_name, "and")(partial(_junction, _name, False))
    model(_name, "or")(partial(_junction, _name, True))
    model(_name, "negate not")(partial(_negation, _name))
model("Predicate", "isEqual")(
    lambda m, target: native(
        "Predicate", lambda m, value: protocols.equals(m, target, value), target
    )
)


def _chooser(largest: bool, m: Machine, order: Value) -> Value:
    def choose(m: Machine, a: Value, b: Value) -> Value:
        sign = protocols.compare(m, a, b, order)
        return m.branch(terms.ge(sign, 0) if largest else terms.le(sign, 0), lambda: a, lambda: b)

    return native("BinaryOperator", choose, order)


model("BinaryOperator", "minBy")(partial(_chooser, False))
model("BinaryOperator", "maxBy")(partial(_chooser, True))
