"""Classes made by a decorator, base or metaclass of the project's that has `@dataclass_transform`.

That mark is only a promise to type checkers. So a class counts only if the marked code visibly
hands it to `dataclasses.dataclass`, and does nothing else to it.
"""

import ast
from collections.abc import Iterator
from typing import Any

from covanalyze.languages.python.program import functions, names
from covanalyze.languages.python.program.classes import ClassValue, UserClass
from covanalyze.languages.python.program.routines import Closure
from covanalyze.languages.python.program.values import DeclaredVariable
from covanalyze.languages.python.semantics.data_models.declarations import (
    imported_value,
    keywords_of,
)
from covanalyze.languages.python.semantics.data_models.generated_classes import GeneratedClass
from covanalyze.languages.python.syntax.scopes import Definition, variable_of

TRANSFORM = "typing.dataclass_transform"
_DATACLASS = "dataclasses.dataclass"
_HOOKS = ("__init_subclass__", "__new__", "__init__")


def _is_marked(node: ast.AST) -> bool:
    return TRANSFORM in map(functions.decorator_name, getattr(node, "decorator_list", ()))


def _marked_code(applied: ast.expr) -> list[Any]:
    """The functions that run when this decorator or metaclass is applied, if it has the mark."""
    found = names.static(applied.func if isinstance(applied, ast.Call) else applied)
    if isinstance(found, ClassValue) and _is_marked(found.cls.node):
        methods = [each for each in found.cls.node.body if isinstance(each, Definition)]
        is_simple = found.cls.lineage == [found.cls] and all(it.name in _HOOKS for it in methods)
        return methods if is_simple else []
    bindings = found.variable.bindings if isinstance(found, DeclaredVariable) else []
    bindings = [getattr(found.function, "node", None)] if isinstance(found, Closure) else bindings
    defs = [each for each in bindings if isinstance(each, Definition)]
    return defs[-1:] if any(map(_is_marked, defs)) else []


def _dataclass_call(code: list[Any]) -> ast.Call | None:
    """The one call of `dataclass` in code that makes no other change to a class."""
    nodes = [it for each in code for statement in each.body for it in ast.walk(statement)]
    called = [each for each in nodes if isinstance(each, ast.Call)]
    found = [each for each in called if names.dotted(each.func) == _DATACLASS]
    inner = {each.name for each in nodes if isinstance(each, Definition)}
    harmless = {"super", "cast", "append", *_HOOKS, *inner}
    others = (
        getattr(each.func, "attr", None) or getattr(each.func, "id", None)
        for each in called
        if each not in found and each.func not in found
    )
    stores = any(isinstance(it, ast.Attribute) and isinstance(it.ctx, ast.Store) for it in nodes)
    conditional = any(
        isinstance(it, ast.If | ast.IfExp | ast.Try) and any(one in ast.walk(it) for one in found)
        for it in nodes
    )
    is_plain = not stores and not conditional and all(each in harmless for each in others)
    return found[0] if is_plain and len(found) == 1 else None


def is_transform(applied: ast.expr) -> bool:
    return _dataclass_call(_marked_code(applied)) is not None


def _options(code: list[Any], given: dict[str, ast.expr]) -> dict[str, ast.expr] | None:
    """The keywords that reach `dataclass`, where the class's own declaration has `given`."""
    call = _dataclass_call(code)
    if call is None:
        return None
    defaults = {k: v for each in code for k, v in functions.defined_by(each).default_nodes.items()}
    found = {}
    for name, node in keywords_of(call).items():
        variable = variable_of(node)
        if not (variable and variable.is_local):
            found[name] = node
        elif [type(each) for each in variable.bindings] != [ast.arg]:
            found["**"] = node
        elif name == "**":
            found |= {key: value for key, value in given.items() if key not in defaults}
        elif passed := given.get(variable.name) or defaults.get(variable.name):
            found[name] = passed
        else:
            found["**"] = node
    return found


def _applied_to(cls: UserClass) -> Iterator[tuple[list[Any], dict[str, ast.expr]]]:
    keywords = keywords_of(cls.node)
    for each in cls.decorators:
        yield _marked_code(each), keywords_of(each)
    for owner in cls.lineage:
        if metaclass := owner.keywords.get("metaclass"):
            yield _marked_code(metaclass), keywords
        hook = owner.method("__init_subclass__")
        if hook and owner is not cls and _is_marked(owner.node):
            yield [hook.node], keywords


class Transformed(GeneratedClass):
    bases = (TRANSFORM,)

    def check(self) -> None:
        super().check()
        for each in self.fields.values():
            if isinstance(each.default, ast.Call) and not names.class_named(each.default.func):
                imported_value(each.default)  # a field specifier of the project's has none


def model(cls: UserClass) -> Transformed | None:
    found = (_options(code, given) for code, given in _applied_to(cls))
    options = next((each for each in found if each is not None), None)
    inherits = any(isinstance(each.data_model, Transformed) for each in cls.lineage[1:])
    return Transformed(cls, options) if options is not None or inherits else None
