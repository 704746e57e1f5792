"""Arguments that a function is known to get: in doctests, and from its callers."""

import ast
import re
from collections.abc import Iterator, Sequence
from typing import Any

from covanalyze.base.errors import InputError
from covanalyze.ir.data import Datum
from covanalyze.ir.program import Parameter
from covanalyze.languages.python.inputs import parsing
from covanalyze.languages.python.program import names
from covanalyze.languages.python.program.functions import Def
from covanalyze.languages.python.source.project import Module, per_module
from covanalyze.languages.python.syntax.nodes import Invalid
from covanalyze.languages.python.syntax.parsing import parse
from covanalyze.languages.python.syntax.scopes import Definition, graft, parent
from covanalyze.symbolic.modes.simplest import NoValue, choices, first_possible

_PROMPTED = re.compile(r"^[ \t]*>>> (.*(?:\n[ \t]*\.\.\. .*)*)", re.MULTILINE)
_MOST = 12
_MOST_PROMPTS = 400


def docstring(node: Any) -> str:
    first = node.body[0] if isinstance(getattr(node, "body", None), list) and node.body else None
    text = getattr(getattr(first, "value", None), "value", None)
    return text if isinstance(first, ast.Expr) and isinstance(text, str) else ""


@per_module
def _documented_calls(module: Module) -> list[ast.Call]:
    """The calls in its doctests. Their names are resolved as in the module's own code."""
    nodes = ast.walk(module.tree) if ">>> " in module.text else ()
    owners = (each for each in nodes if isinstance(each, Definition | ast.ClassDef | ast.Module))
    prompts = [code for owner in owners for code in _PROMPTED.findall(docstring(owner))]
    calls: list[ast.Call] = []
    for code in prompts[:_MOST_PROMPTS]:
        try:
            tree = parse(re.sub(r"\n[ \t]*\.\.\. ", "\n", code).encode(errors="replace"))
        except Invalid:
            continue
        graft(tree, module.scope)
        calls += (node for node in ast.walk(tree) if isinstance(node, ast.Call))
    return calls


def _calls(function: Def) -> Iterator[tuple[ast.Call, bool]]:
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


def _arguments(function: Def, call: ast.Call) -> dict[str, ast.expr]:
    positional = [
        each.name
        for each in function.plain
        if each.role == "positional" and each.name != function.receiver
    ]
    found = dict(zip(positional, call.args, strict=False)) | {
        each.arg: each.value for each in call.keywords if each.arg
    }
    return {} if any(isinstance(each, ast.Starred) for each in call.args) else found


def arguments_for(function: Def, name: str) -> Iterator[tuple[ast.expr, bool]]:
    for call, is_example in _calls(function):
        if argument := _arguments(function, call).get(name):
            yield argument, is_example


def _related(function: Def) -> Iterator[dict[str, ast.expr]]:
    """What doctests pass to other functions' parameters of the same name."""
    for call in _documented_calls(function.module):
        other = names.callee(call)
        if other and other[0] is not function:
            yield _arguments(other[0], call)


def rows(function: Def, parameters: Sequence[Parameter]) -> list[tuple[Datum, ...]]:
    found: dict[tuple[Datum, ...], None] = {}
    for given in [
        *(_arguments(function, call) for call, _ in _calls(function)),
        *_related(function),
    ]:
        row, known = [], False
        for each in parameters:
            try:
                row.append(
                    parsing.datum(given[each.name], each.type, function.module, strictly=True)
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
