"""Arguments that a function is known to get: in doctests, and from its callers."""

import ast
import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from covanalyze.base.errors import InputError
from covanalyze.ir.data import Datum
from covanalyze.ir.program import Parameter
from covanalyze.languages.python import literals, names, syntax
from covanalyze.languages.python.scopes import Definition, parent
from covanalyze.symbolic.modes.simplest import NoValue, choices, first_possible

if TYPE_CHECKING:
    from covanalyze.languages.python.functions import Def
    from covanalyze.languages.python.project import Module

_PROMPTED = re.compile(r"^[ \t]*>>> (.*(?:\n[ \t]*\.\.\. .*)*)", re.MULTILINE)
_MOST = 12


def docstring(node: Any) -> str:
    first = node.body[0] if isinstance(getattr(node, "body", None), list) and node.body else None
    text = getattr(getattr(first, "value", None), "value", None)
    return text if isinstance(first, ast.Expr) and isinstance(text, str) else ""


def _documented_calls(module: "Module") -> list[ast.Call]:
    """Their names are resolved as the module's own code would resolve them."""
    if "documented_calls" not in vars(module):
        calls = vars(module)["documented_calls"] = []
        owners = (
            (
                node
                for node in ast.walk(module.tree)
                if isinstance(node, Definition | ast.ClassDef | ast.Module)
            )
            if ">>> " in module.text
            else ()
        )
        for code in [code for owner in owners for code in _PROMPTED.findall(docstring(owner))][
            :400
        ]:
            try:
                tree = syntax.parse(re.sub(r"\n[ \t]*\.\.\. ", "\n", code).encode(errors="replace"))
            except syntax.Invalid:
                continue
            for node in ast.walk(tree):
                vars(node).setdefault("scope", module.scope)
                calls += [node] if isinstance(node, ast.Call) else []
    found: list[ast.Call] = vars(module)["documented_calls"]
    return found


def _calls(function: "Def") -> Iterator[tuple[ast.Call, bool]]:
    """Each with whether it stands in a doctest."""
    module, owner = function.module, function.owner
    name = owner.simple_name if owner and function.is_initializer else function.simple_name
    for call in _documented_calls(module):
        if name in (getattr(call.func, "id", ""), getattr(call.func, "attr", "")):
            yield call, True
    variable = module.scope.variables.get(name)
    for use in [*(variable.uses if variable else ()), *module.attributes.get(name, ())][:_MOST]:
        call = parent(use)
        if getattr(call, "func", None) is use and (names.callee(call) or [None])[0] is function:
            yield call, False


def _arguments(function: "Def", call: ast.Call) -> dict[str, ast.expr]:
    positional = [
        each.name
        for each in function.plain
        if each.role == "positional" and each.name != function.receiver
    ]
    found = dict(zip(positional, call.args, strict=False)) | {
        each.arg: each.value for each in call.keywords if each.arg
    }
    return {} if any(isinstance(each, ast.Starred) for each in call.args) else found


def arguments_for(function: "Def", name: str) -> Iterator[tuple[ast.expr, bool]]:
    for call, is_example in _calls(function):
        if argument := _arguments(function, call).get(name):
            yield argument, is_example


def _related(function: "Def") -> Iterator[dict[str, ast.expr]]:
    """What doctests pass to other functions' parameters of the same name."""
    for call in _documented_calls(function.module):
        other = names.callee(call)
        if other and other[0] is not function:
            yield _arguments(other[0], call)


def rows(function: "Def", parameters: Sequence[Parameter]) -> list[tuple[Datum, ...]]:
    found: dict[tuple[Datum, ...], None] = {}
    for given in [
        *(_arguments(function, call) for call, _ in _calls(function)),
        *_related(function),
    ]:
        row, known = [], False
        for each in parameters:
            try:
                row.append(
                    literals.datum(given[each.name], each.type, function.module, strictly=True)
                )
                known = True
            except (KeyError, InputError):
                try:
                    row.append(first_possible(choices(each)))
                except NoValue:
                    return []
        if known and len(found) < 2 * _MOST:
            found[tuple(row)] = None
    return list(found)
