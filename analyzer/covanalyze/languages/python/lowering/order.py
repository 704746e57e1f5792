"""Loops that may run over a set, because nothing that comes of them depends on its order."""

import ast
from typing import Any

from covanalyze.languages.python import library
from covanalyze.languages.python.program import names
from covanalyze.languages.python.syntax.scopes import ancestors, parent, variable_of
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.signals import PathEnded
from covanalyze.symbolic.values import Int, Value

_COLLECTING = ("set", "frozenset", "sorted", "any", "all")


def _only_asks(node: ast.AST) -> bool:
    """Whether it seems to change nothing: it calls no function of the user's and no mutator."""
    return not any(
        isinstance(each, ast.NamedExpr | ast.Yield | ast.Await)
        or (isinstance(each, ast.Call) and not _is_query(each))
        for each in ast.walk(node)
    )


def _is_query(call: ast.Call) -> bool:
    dotted = names.dotted(call.func)
    if dotted:
        return dotted.startswith(("re.", "math.")) or dotted in ("len", "abs", "str", "isinstance")
    return hasattr(str, getattr(call.func, "attr", "?"))


def is_search(loop: ast.For) -> bool:
    """`for item in items: if test(item): leave`, where only the test sees the item."""
    match loop.body:
        case [ast.If(test, [*_, ast.Return() | ast.Raise() | ast.Break()], [])]:
            variable = variable_of(loop.target)
            uses = variable.uses if variable and variable.is_local else [loop]
            return _only_asks(test) and all(test in (use, *ancestors(use)) for use in uses)
    return False


def is_unordered(comprehension: Any) -> bool:
    above = parent(comprehension)
    if len(comprehension.generators) > 1 or not _only_asks(comprehension):
        return False
    if not isinstance(above, ast.Call) or above.keywords:
        return isinstance(comprehension, ast.SetComp)
    counts = isinstance(getattr(getattr(comprehension, "elt", None), "value", None), int)
    name = names.dotted(above.func)
    collects = name in (*_COLLECTING, "len") or (name == "sum" and counts)
    return isinstance(comprehension, ast.SetComp) or (collects and hasattr(comprehension, "elt"))


def begin(m: Machine, iterable: Value) -> Value:
    """A proof still allows for every order."""
    return (library.begin if m.proving else library.begin_unordered)(m, iterable)


def found(m: Machine, iterable: Value, count: Value) -> None:
    """A search of a set stops at item number `count`.

    How many items it passes first depends on their hashes, so a row is kept only if the first
    item is the one found.
    """
    passed = isinstance(count, Int) and count.term != 1
    if m.concrete and m.recording and iterable.type.kind == "set" and passed:
        raise PathEnded
