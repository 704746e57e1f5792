"""The types of the results that a row may give to a stub."""

import ast
from dataclasses import replace

from covanalyze.ir.types import ANY, Type, guess
from covanalyze.languages.python import library
from covanalyze.languages.python.inputs import inference, library_factories
from covanalyze.languages.python.program import names
from covanalyze.languages.python.program.types import MOCK
from covanalyze.symbolic.cells import Items


def _within(effect: library.Effect, call: ast.Call) -> Type | None:
    """What a function of `random` can give, where the call's text says."""
    try:
        args = [ast.literal_eval(each) for each in call.args]
    except (ValueError, TypeError):
        return None
    if effect.name == "random.random":
        return replace(library.FLOAT, only=(0.5, 0.0, 0.01, 0.1, 0.25, 0.75, 0.9, 0.999))
    if not args or not all(type(each) is int for each in args) or call.keywords:
        return None
    if effect.name == "random.randint" and len(args) == 2:
        args[1] += 1
    elif effect.name not in ("random.randrange", "secrets.randbelow") or len(args) > 2:
        return None
    numbers = range(*args)
    return replace(library.INT, only=tuple(numbers)) if 0 < len(numbers[:1001]) <= 1000 else None


def _choices(call: ast.Call) -> Type | None:
    """What `random.choice` can give from a constant sequence of texts or integers."""
    try:
        items = list(ast.literal_eval(call.args[0]))
    except (ValueError, TypeError, IndexError):
        found = names.settled(call.args[0]) if call.args else None
        cell = getattr(found, "initial", None) or getattr(found, "items", None)
        held = cell.slots if isinstance(cell, Items) else ()
        items = list(getattr(found, "text", None) or map(library.kinds.scalar, held))
    for cls, of in ((str, library.STR), (int, library.INT)):
        if items and all(type(each) is cls for each in items):
            return replace(of, only=tuple(dict.fromkeys(items)))
    return None


class StubTypeProvider:
    """Implements `semantics.hooks.StubTypes`."""

    def of_use(self, node: ast.AST) -> Type:
        return inference.of_result(node)

    def of_effect(self, effect: library.Effect, call: ast.Call | None) -> Type | None:
        returns = effect.returns
        if (
            call
            and effect.name in ("random.choice", "secrets.choice")
            and (among := _choices(call))
        ):
            return guess(among)
        if returns is None or returns.kind == "any":
            return returns and ANY
        if returns.kind in ("mock", "code"):
            made = returns.kind == "code" and library_factories.library_type(returns.name)
            return guess(made or MOCK, bound=library_factories.promised(returns.name))
        narrow = _within(effect, call) if call else None
        return guess(narrow, bound=returns) if narrow else returns

    def of_moment(self, offset: int | None) -> Type:
        return library_factories.moment(offset)
