"""What a function's syntax shows of how it produces items."""

import ast
from typing import Any

from covanalyze.languages.python.syntax.scopes import Scope, ancestors, steps_up

_CATCHING_EXIT = ("BaseException", "GeneratorExit")


def is_guarded(node: ast.AST, function: ast.AST) -> bool:
    """Whether code runs if the generator is closed at this `yield`."""
    for inner, above in steps_up(node):
        if above is function:
            break
        if isinstance(above, ast.With | ast.AsyncWith):
            return True
        if isinstance(above, ast.Try) and inner not in above.finalbody:
            caught = [ast.unparse(each.type) if each.type else None for each in above.handlers]
            catches = any(not it or any(name in it for name in _CATCHING_EXIT) for it in caught)
            if above.finalbody or (catches and inner in above.body):
                return True
    return False


def _never_ends(loop: Any) -> bool:
    if isinstance(loop, ast.While):
        endless = isinstance(loop.test, ast.Constant) and bool(loop.test.value)
    elif isinstance(loop, ast.For) and isinstance(loop.iter, ast.Call):
        endless = ast.unparse(loop.iter.func).removeprefix("itertools.") in ("count", "cycle")
    else:
        return False
    leaving = ast.Break | ast.Return
    return endless and not any(isinstance(each, leaving) for each in ast.walk(loop))


def is_endless(function: Scope) -> bool:
    """Whether it seems to yield in a loop that only an exception ends."""
    return any(
        _never_ends(above) and above in function.nodes
        for each in function.all(ast.Yield)
        for above in ancestors(each)
    )


def always_leaves(body: list[ast.stmt]) -> bool:
    """Whether control plainly never comes out at the end."""
    match body[-1:]:
        case [ast.If(_, if_true, if_false)]:
            return always_leaves(if_true) and always_leaves(if_false)
        case [ast.With(body=inner)]:
            return always_leaves(inner)
        case [ast.Return() | ast.Raise()]:
            return True
    return False
