"""A call as it stands in the source."""

import ast
import re
from functools import cached_property
from itertools import takewhile
from typing import Any

from covanalyze.ir.types import Type
from covanalyze.languages.python.program.classes import UserClass
from covanalyze.languages.python.program.functions import Def
from covanalyze.languages.python.semantics.hooks import StubTypes
from covanalyze.languages.python.source.project import Module, module_of, per_module
from covanalyze.languages.python.syntax.scopes import parent, variable_of


class CallSite:
    """Where a stub is needed, this says how the test patches it and what it may give."""

    def __init__(self, node: ast.Call, stub_types: StubTypes) -> None:
        self.node = node
        self.stub_types = stub_types
        self.module = module_of(node)
        self.awaited = isinstance(parent(node), ast.Await)
        self._declared: dict[Def | UserClass, Type] = {}

    @cached_property
    def used(self) -> ast.AST | None:
        """The expression whose value is the call's result; None if that is not used."""
        whole = parent(self.node) if self.awaited else self.node
        return None if isinstance(parent(whole), ast.Expr) else whole

    @cached_property
    def returns(self) -> Type | None:
        """What to make a stub give here; None if the result is not used."""
        return None if self.used is None else self.stub_types.of_use(self.used)

    def returns_of(self, callee: Def | UserClass | None) -> Type | None:
        """The same, for a stub that stands for this function or class."""
        if callee is None or self.used is None:
            return self.returns
        if callee not in self._declared:
            self._declared[callee] = self.stub_types.of_call(callee, self.used)
        return self._declared[callee]

    @cached_property
    def variable(self) -> str:
        """The name that the code gives to the result, if any."""
        above = parent(self.used) if self.used else None
        target = getattr(above, "targets", [None])[0] or getattr(above, "target", None)
        target = getattr(above, "optional_vars", target)
        is_bound = isinstance(above, ast.Assign | ast.AnnAssign | ast.NamedExpr | ast.withitem)
        return getattr(target, "id", None) or getattr(target, "attr", "") if is_bound else ""

    @cached_property
    def keys_read(self) -> list[str]:
        """The constant texts that the code looks up in the result."""
        target = getattr(parent(self.node), "targets", [None])[0]
        variable = variable_of(target) if target else None
        found: list[ast.AST] = []
        for use in variable.uses if variable else [self.node]:
            match parent(use):
                case ast.Subscript(_, key) | ast.Compare(key, [ast.In() | ast.NotIn()]):
                    found.append(key)
                case ast.Attribute(_, "get" | "pop") as method:
                    found += getattr(parent(method), "args", [])[:1]
        texts = (each.value for each in found if isinstance(each, ast.Constant))
        return [*dict.fromkeys(each for each in texts if isinstance(each, str))]


@per_module
def lookup_keys(module: Module) -> dict[str, set[str]]:
    """For each function that the module calls with several constant texts first: those texts.

    A stub of such a function, as `get` in `settings.get("debug")`, has a result for each.
    """
    found: dict[str, list[list[Any]]] = {}
    for node in ast.walk(module.tree):
        if isinstance(node, ast.Call) and not isinstance(parent(node), ast.Expr):
            name = getattr(node.func, "id", None) or getattr(node.func, "attr", "")
            texts = [
                *takewhile(
                    is_key,
                    (
                        getattr(it, "value", None) if isinstance(it, ast.Constant) else None
                        for it in node.args[:2]
                    ),
                )
            ]
            found.setdefault(name, []).extend([texts] if texts else [])
    return {
        name: {texts[0] for texts in calls}
        for name, calls in found.items()
        if len({tuple(texts) for texts in calls}) > 1
    }


def is_key(value: Any) -> bool:
    return isinstance(value, str) and re.fullmatch(r"[\w.:/-]{1,60}", value) is not None


@per_module
def constant_texts(module: Module) -> set[object]:
    constants = (each for each in ast.walk(module.tree) if isinstance(each, ast.Constant))
    return {each.value for each in constants if is_key(each.value)}
