"""Observed Python values, with the types that the front end gives them."""

import ast
import datetime
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from typing import Any

from covanalyze.ir.data import Datum
from covanalyze.ir.program import Class, Function
from covanalyze.ir.types import ANY, BOOL, INPUT, Type
from covanalyze.languages.python import library
from covanalyze.languages.python.inputs.entry_points import EntryPoint
from covanalyze.languages.python.library import kinds
from covanalyze.languages.python.program import names
from covanalyze.languages.python.program.classes import ClassValue
from covanalyze.languages.python.program.modules import module_value
from covanalyze.languages.python.program.types import CONTENT
from covanalyze.runtime.common.values import Reader, Tree
from covanalyze.symbolic.values import Unmodelled, Value

_CELL = Type("object", "cell", cls=Class())
_MADE_BY_A_MOCK = Type("code", "mock")
_IMMUTABLE: dict[str, Callable[..., object]] = {
    kinds.name_of(cls): cls
    for cls in (
        range,
        slice,
        Decimal,
        Fraction,
        datetime.date,
        datetime.datetime,
        datetime.time,
        datetime.timedelta,
    )
}
_PLAIN = {
    "bool": BOOL,
    "int": kinds.INT,
    "float": kinds.FLOAT,
    "str": kinds.STR,
    "list": kinds.LIST,
    "tuple": kinds.TUPLE,
    "set": kinds.SET,
    "dict": kinds.DICT,
}


@lru_cache(maxsize=1000)
def _library_value(source: str) -> Value | None:
    """From a `repr` such as `datetime.date(2024, 1, 2)`. Only the library's class is called."""
    try:
        call = ast.parse(source, mode="eval").body
        if (
            not isinstance(call, ast.Call)
            or (real := _IMMUTABLE.get(ast.unparse(call.func))) is None
        ):
            return None
        named = {str(each.arg): ast.literal_eval(each.value) for each in call.keywords}
        made = real(*map(ast.literal_eval, call.args), **named)
        if isinstance(made, slice):
            return kinds.Slice(*map(library.constant, (made.start, made.stop, made.step)))
        return library.constant(made)
    except (SyntaxError, ValueError, Unmodelled):
        return None


def _for_computing(tree: Tree) -> Tree:
    """A subclass of a built-in type equals the plain value, but may behave otherwise."""
    if tree["kind"] == "code":
        return tree | {"computable": True}
    if tree["kind"] in _PLAIN and tree["module"] != "builtins":
        return {"kind": "unknown"}
    fields = {name: _for_computing(held) for name, held in tree.get("fields", {}).items()}
    return tree | {
        "items": list(map(_for_computing, tree.get("items", ()))),
        "fields": fields,
    }


class PythonReader(Reader):
    has_wildcard = True

    def __init__(self, function: Function) -> None:
        super().__init__(function)
        assert isinstance(function, EntryPoint)
        self._module = function.module
        variables = function.function.scope.variables
        self._cells = {name for name, each in variables.items() if each.in_cell}

    def variable(self, name: str, tree: Tree) -> Datum:
        datum = self.datum(_for_computing(tree))
        return Datum(_CELL, fields=((CONTENT, datum),)) if name in self._cells else datum

    def library_datum(self, tree: Tree, value: Any, items: tuple[Datum, ...]) -> Datum:
        if tree["kind"] in ("input", "expression"):
            return Datum(INPUT if tree["kind"] == "input" else _MADE_BY_A_MOCK, value)
        kind, module, name = tree["kind"], tree["module"], tree["type"]
        if kind == "code":
            dotted = name if module == "builtins" else f"{module}.{name}"
            source = value if name == "complex" else dotted + value[value.find("(") :]
            return Datum(
                Type("code", dotted), _library_value(source) if "computable" in tree else source
            )
        type = kinds.BYTES if tree.get("bytes") else _PLAIN.get(kind, ANY)
        return Datum(kinds.FROZENSET if name == "frozenset" else type, value, items)

    def user_class(self, tree: Tree) -> Type | None:
        own = self._module
        module = own if tree["module"] == own.name else own.find(tree["module"] or "builtins")
        found: Any = module and module_value(module)
        for part in tree["type"].split("."):
            found = found and names.member(found, part)
        return found.cls.type if isinstance(found, ClassValue) else None

    def error_type(self, module: str, name: str) -> Type | None:
        if own := self.user_class({"module": module, "type": name}):
            return own
        dotted = name if module == "builtins" else f"{module}.{name}"
        if real := library.exception_class(dotted):
            return kinds.type_for(real, "object")
        # The runtime has seen that a library's class can be imported by this name.
        is_library = module not in ("", "builtins") and not self._module.find(module)
        return Type("object", dotted) if is_library and "." not in name else None


READER = PythonReader
