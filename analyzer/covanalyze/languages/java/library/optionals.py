"""`Optional` and its primitive twins: a `Held` whose one value is null when it is empty."""

from collections.abc import Callable
from functools import partial

from covanalyze.ir.types import ANY
from covanalyze.languages.java.library import containers, protocols, strings
from covanalyze.languages.java.library.catalog import jdk
from covanalyze.languages.java.library.contents import NO_ELEMENT
from covanalyze.languages.java.library.data import RECIPES, Recipe
from covanalyze.languages.java.library.functions import apply
from covanalyze.languages.java.library.kinds import (
    Held,
    box,
    expect,
    is_null,
    non_null,
    string,
    truth,
)
from covanalyze.languages.java.library.registry import model
from covanalyze.symbolic import terms
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import NULL, Ref, Value


def optional(value: Value, kind: str = "") -> Value:
    return Held(jdk(f"Optional{kind}").type, None, (box(value),))


def held(m: Machine, this: Value) -> Value:
    if isinstance(this, Ref) and this.external:
        return m.unknowns.remembered((this, "held"), ANY)
    return expect(this, Held).values[0]


def _either(
    m: Machine,
    this: Value,
    present: Callable[[Value], Value | None],
    absent: Callable[[], Value | None],
) -> Value:
    def choose(value: Value) -> Value:
        return m.branch(is_null(m, value), absent, lambda: present(value))

    return m.split(held(m, this), choose)


def _same(value: Value) -> Value:
    return value


def _register(kind: str) -> None:
    name, getter = f"Optional{kind}", f"getAs{kind}" if kind else "get"

    def throw(m: Machine, supplier: Value) -> Value:
        error = apply(m, "Supplier", supplier)
        m.throw(non_null(m, error), implicit=False)

    def equal(m: Machine, this: Value, other: Value) -> Value:
        return containers.equal_if_instance(
            m, this, other, name, lambda one: protocols.equals(m, held(m, this), held(m, one))
        )

    def recipe(m: Machine, this: Value) -> Recipe:
        value = held(m, this)
        return (
            (f"{name}.empty()", [])
            if value is NULL
            else (f"{name}.of({kind.lower() or 'Object'})", [value])
        )

    RECIPES[name] = recipe
    model(name, "empty")(lambda m: optional(NULL, kind))
    model(name, "of")(lambda m, value: optional(non_null(m, value), kind))
    model(name, "isPresent")(lambda m, this: terms.not_(is_null(m, held(m, this))))
    model(name, "isEmpty")(lambda m, this: is_null(m, held(m, this)))
    model(name, f"{getter} orElseThrow()")(
        lambda m, this: _either(m, this, _same, lambda: m.fail(NO_ELEMENT, "No value present"))
    )
    model(name, "orElse")(lambda m, this, other: _either(m, this, _same, lambda: box(other)))
    model(name, "orElseGet", nulls=True)(
        lambda m, this, other: _either(
            m, this, _same, lambda: box(apply(m, f"{kind}Supplier", other))
        )
    )
    model(name, "orElseThrow", nulls=True)(
        lambda m, this, supplier: _either(m, this, _same, partial(throw, m, supplier))
    )
    model(name, "ifPresent ifPresentOrElse", nulls=True)(
        lambda m, this, action, other=None: _either(
            m,
            this,
            partial(apply, m, f"{kind}Consumer", action),
            lambda: other and apply(m, "Runnable", other),
        )
    )
    model(name, "equals")(equal)
    model(name, "hashCode")(lambda m, this: protocols.hash_code(m, held(m, this)))
    model(name, "toString")(
        lambda m, this: _either(
            m,
            this,
            lambda value: strings.enclosed(m, f"{name}[", protocols.text_of(m, value), "]"),
            lambda: string(f"{name}.empty"),
        )
    )


for _kind in ("", "Int", "Long", "Double"):
    _register(_kind)
model("Optional", "ofNullable")(lambda m, value: optional(value))


@model("Optional", "map")
def _map(m: Machine, this: Value, function: Value) -> Value:
    return optional(_either(m, this, partial(apply, m, "Function", function), lambda: NULL))


@model("Optional", "flatMap")
def _flat_map(m: Machine, this: Value, function: Value) -> Value:
    return _either(
        m, this, lambda value: non_null(m, apply(m, "Function", function, value)), lambda: this
    )


@model("Optional", "filter")
def _filter(m: Machine, this: Value, test: Value) -> Value:
    def keep(value: Value) -> Value:
        return m.branch(truth(apply(m, "Predicate", test, value)), lambda: value)

    return optional(_either(m, this, keep, lambda: NULL))


@model("Optional", "or")
def _or(m: Machine, this: Value, supplier: Value) -> Value:
    return _either(m, this, lambda value: this, lambda: non_null(m, apply(m, "Supplier", supplier)))
