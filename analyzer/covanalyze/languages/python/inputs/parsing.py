"""Reading a value that the user wrote as an expression. Nothing is evaluated."""

import ast
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC
from functools import partial
from typing import Any, NoReturn

from covanalyze.base.errors import InputError
from covanalyze.ir.data import Datum
from covanalyze.ir.program import Parameter
from covanalyze.ir.types import ANY, DEFAULT, Type
from covanalyze.languages.python import library
from covanalyze.languages.python.inputs import (
    annotations,
    factories,
    library_factories,
    measured_factories,
    receivers,
    stubs,
)
from covanalyze.languages.python.inputs.hints import BY_CLASS
from covanalyze.languages.python.program import foreign_names, names
from covanalyze.languages.python.program.classes import ClassValue, UserClass
from covanalyze.languages.python.program.modules import ModuleValue
from covanalyze.languages.python.program.names import Meaning
from covanalyze.languages.python.program.outside_classes import outside_class
from covanalyze.languages.python.program.types import COLLABORATOR, MOCK, mock_of
from covanalyze.languages.python.program.values import Readable
from covanalyze.languages.python.semantics import data_objects
from covanalyze.languages.python.source.project import Module
from covanalyze.languages.python.syntax.scopes import bound_name
from covanalyze.symbolic.values import Unmodelled, Value

_DISPLAYS = {
    ast.List: library.LIST,
    ast.Tuple: library.TUPLE,
    ast.Set: library.SET,
    ast.Dict: library.DICT,
}
_MEASURED = library.quantities.TYPES
_DECIMAL = library.quantities.DECIMAL.name
_BUILT = (*_MEASURED, "datetime.timezone")
# A table may name these classes whether or not the module imports them.
_SHORT_NAMES = {dotted.rpartition(".")[2]: dotted for dotted in _BUILT}
_EMPTY = {
    "set": library.SET,
    "frozenset": library.FROZENSET,
    "list": library.LIST,
    "dict": library.DICT,
    "tuple": library.TUPLE,
}


def _refuse(node: ast.expr) -> NoReturn:
    raise InputError(
        f"cannot read {ast.unparse(node)} as a value: write a literal or a constructor call"
    )


def _large_integer(node: ast.expr) -> int | None:
    """`10**30 + 1`, the form in which large integers are unparsed."""
    found = re.fullmatch(r"(-?)(2|10) \*\* (\d{1,4})(?: ([-+]) (\d+))?", ast.unparse(node))
    if found is None:
        return None
    sign, base, exponent, then, rest = found.groups("")
    return int(f"{sign}1") * int(int(base) ** int(exponent)) + int(f"{then}{rest or 0}")


def _placed(call: ast.Call) -> list[ast.expr]:
    """The positional arguments, with those that are written as `*(1, 2)`."""
    placed: list[ast.expr] = []
    for each in call.args:
        match each:
            case ast.Starred(ast.Tuple(items) | ast.List(items)):
                placed += items
            case _:
                placed.append(each)
    return placed


def _keywords(call: ast.Call) -> dict[str, ast.expr]:
    """With those that are written as `**{"x-trace": 1}`."""
    named = {}
    for each in call.keywords:
        if each.arg:
            named[each.arg] = each.value
        elif isinstance(each.value, ast.Dict):
            for key, value in zip(each.value.keys, each.value.values, strict=True):
                text = getattr(key, "value", None)
                named[text if isinstance(text, str) else _refuse(call)] = value
        else:
            _refuse(call)
    return named


class _ValueParser:
    """`strictly` refuses what is not of the type expected.

    With `is_result`, `Point(x=1)` lists an object's fields and is no call of its constructor.
    """

    def __init__(self, module: Module, strictly: bool, is_result: bool) -> None:
        self._module, self._strictly, self._is_result = module, strictly, is_result

    def _meaning(self, node: ast.expr) -> Meaning:
        if isinstance(node, ast.Attribute):
            return names.member(self._meaning(node.value), node.attr)
        if not isinstance(node, ast.Name):
            return None
        return names.global_meaning(self._module, node.id) or library.module(node.id)

    def _fitting(self, node: ast.expr, natural: Type, expected: Type) -> Type:
        for each in expected.candidates:
            named = (
                each.name.partition("[")[0] == natural.name or each.cls is natural.cls is not None
            )
            sized = not each.fixed or each.cls or len(each.args) == len(getattr(node, "elts", ()))
            if each.kind == natural.kind and named and sized:
                return each
        return _refuse(node) if self._strictly else natural

    def _scalar(self, node: ast.expr, value: Any, expected: Type) -> Datum:
        kinds = {each.kind for each in expected.candidates}
        only_decimals = {each.name for each in expected.candidates} - {"none"} == {_DECIMAL}
        if type(value) in (int, float) and only_decimals and not self._strictly:
            real = library.namespace.real_object(_DECIMAL)(repr(value))
            return self._measured(node, real, expected)  # a table's cell holds 49.99
        if (
            type(value) is int
            and "float" in kinds
            and "int" not in kinds
            and self._strictly
            and abs(value) < 2**53
        ):
            value = float(value)
        of = self._fitting(node, BY_CLASS.get(type(value)) or _refuse(node), expected)
        value = value.decode("latin-1") if isinstance(value, bytes) else value
        if of.only and value not in of.only:
            free = self._strictly and of.plain not in expected.candidates
            of = _refuse(node) if free else of.plain
        return Datum(of, value)

    def _collection(
        self, node: ast.expr, natural: Type, items: Sequence[Any], expected: Type
    ) -> Datum:
        of = self._fitting(node, natural, expected)
        inner = [of.args[index % len(of.args)] if of.args else ANY for index in range(len(items))]
        return Datum(
            of,
            items=tuple(
                self.read(item or _refuse(node), each)
                for item, each in zip(items, inner, strict=True)
            ),
        )

    def _arguments(self, call: ast.Call, parameters: Sequence[Parameter]) -> tuple[Datum, ...]:
        left, named = _placed(call), _keywords(call)
        found = []
        for each in parameters:
            given: ast.expr | None
            if each.role == "star":
                given, left = ast.Tuple(left), []
            elif each.role == "double_star":
                given, named = ast.Dict([*map(ast.Constant, named)], [*named.values()]), {}
            else:
                given = (
                    left.pop(0)
                    if left and each.role == "positional"
                    else named.pop(each.name, None)
                )
            if given is None and each.default is None:
                _refuse(call)
            found.append(self.read(given, each.type) if given else Datum(DEFAULT))
        return _refuse(call) if left or named else tuple(found)

    def _class_name(self, node: ast.expr) -> str:
        found, text = self._meaning(node), ast.unparse(node)
        dotted = library.dotted_name(found) if isinstance(found, Value) else None
        if text in _BUILT or (found and dotted not in ("datetime", "time")):
            return text if text in _BUILT else dotted or ""
        return _SHORT_NAMES.get(text, "")

    def _real(self, node: ast.expr) -> Any:
        """A literal, a constant, or a call of `Decimal` or a class of `datetime` on such values."""
        if isinstance(node, ast.Call):
            if (dotted := self._class_name(node.func)) not in _BUILT:
                _refuse(node)
            named = {str(each.arg): self._real(each.value) for each in node.keywords}
            args = [self._real(each) for each in node.args]
            try:
                made = library.namespace.real_object(dotted)(*args, **named)
                library.constant(made)
            except (ArithmeticError, TypeError, ValueError, Unmodelled):
                _refuse(node)
            return made
        if ast.unparse(node) in ("datetime.timezone.utc", "timezone.utc", "UTC"):
            return UTC
        found = self._meaning(node)
        value = found.imported_value if isinstance(found, Readable) else found
        if isinstance(value, library.kinds.Native):
            return value.payload
        known = library.kinds.scalar(value) if isinstance(value, Value) else library.kinds.MISSING
        try:
            return ast.literal_eval(node) if known is library.kinds.MISSING else known
        except (ValueError, TypeError):
            _refuse(node)

    def _measured(self, node: ast.expr, real: Any, expected: Type) -> Datum:
        """A decimal, a date, a time or a duration."""
        dotted = library.kinds.name_of(type(real))
        if self._is_result:
            with suppress(Unmodelled):
                return Datum(Type("code", dotted), library.results.source_text(real))
            _refuse(node)
        offered = [each for each in expected.candidates if each.name == dotted]
        if self._strictly and not offered:
            _refuse(node)
        of = offered[0] if offered else library_factories.library_type(dotted) or _refuse(node)
        if counted := measured_factories.arguments_for(real):
            return counted[0].datum(of, counted[1])
        return Datum(of, factory=measured_factories.Written(real))

    def _class_called(self, name: str) -> UserClass | None:
        """A class that the module has no name for, such as that of an imported model's field."""
        modules, wanted = [self._module], name.rpartition(".")[2]
        for module in modules:
            for node in module.scope.all(ast.ClassDef) + module.scope.all(ast.alias):
                found = names.global_meaning(module, bound_name(node) or "")
                if isinstance(found, ClassValue) and found.cls.simple_name == wanted:
                    return found.cls
                other = found.cls.module if isinstance(found, ClassValue) else None
                other = found.module if isinstance(found, ModuleValue) else other
                if other and not other.is_dependency and other not in modules:
                    modules.append(other)
        return None

    def _unnamed(self, name: str, expected: Type) -> ClassValue | None:
        """Reports write a class by its own name, whether or not the module has imported that."""
        for of in expected.candidates:
            for factory in of.cls.factories if of.cls else ():
                cls = getattr(factory, "callee", None)
                if isinstance(cls, UserClass) and cls.name == name:
                    return cls.value
        is_unbound = names.global_meaning(self._module, name.partition(".")[0]) is None
        found = self._class_called(name) if is_unbound and name[:1].isupper() else None
        return found.value if found else None

    def _mock(self, call: ast.Call, expected: Type) -> Type:
        """`Mock()`, or `Mock(spec=Bank)`."""
        specs = [*call.args, *(each.value for each in call.keywords if each.arg == "spec")]
        if self._strictly:
            return self._fitting(call, MOCK, expected)
        if not specs or self._is_result:
            return COLLABORATOR
        name, found = ast.unparse(specs[0]), self._meaning(specs[0])
        for of in expected.candidates:
            if of.kind == "mock" and of.cls and of.cls.name == name:
                return of
        if isinstance(found, ClassValue):
            return mock_of(found.cls)
        outside = [*foreign_names.class_uses(self._module), getattr(found, "dotted", "")]
        if dotted := next((it for it in outside if f".{it}".endswith(f".{name}")), None):
            return mock_of(outside_class(self._module, dotted))
        return mock_of(self._class_called(name) or _refuse(call))

    def _of_abstract_class(self, call: ast.Call, expected: Type) -> Datum | None:
        match call.func:
            case ast.Call(ast.Name(factories.CONCRETE), [named], []) if not self._is_result:
                for of in expected.candidates:
                    for way in of.cls.factories if of.cls else ():
                        if isinstance(way, factories.Concrete) and way.name == ast.unparse(named):
                            items = self._arguments(call, way.parameters)
                            return Datum(of, items=items, factory=way)
                _refuse(call)
        return None

    def _call(self, call: ast.Call, expected: Type) -> Datum:
        callee, name = self._meaning(call.func), ast.unparse(call.func)
        if name == "float" and len(call.args) == 1:
            try:
                return self._scalar(call, float(ast.literal_eval(call.args[0])), expected)
            except (ValueError, TypeError, OverflowError):
                _refuse(call)
        if name in _EMPTY and len(call.args) < 2 and not call.keywords:
            items = getattr(call.args[0], "elts", [None]) if call.args else []
            return self._collection(call, _EMPTY[name], items, expected)
        if instance := self._of_abstract_class(call, expected):
            return instance
        if name.endswith("Mock"):
            return Datum(self._mock(call, expected))
        if name.endswith(".__new__") and call.args and not (self._strictly or self._is_result):
            made = self._meaning(call.args[0]) or self._unnamed(ast.unparse(call.args[0]), expected)
            if isinstance(made, ClassValue):
                return Datum(made.cls.type, factory=factories.Bare(made.cls, ""))
        options = [*expected.candidates]
        callee = (
            callee if isinstance(callee, ClassValue) else self._unnamed(name, expected) or callee
        )
        if isinstance(callee, ClassValue) and callee.cls.is_tuple:
            items = self._arguments(call, data_objects.parameters(callee.cls))
            return (
                Datum(self._fitting(call, annotations.of_class(callee.cls), expected), items=items)
                if all(each.type is not DEFAULT for each in items)
                else _refuse(call)
            )
        if isinstance(callee, ClassValue) and self._is_result:
            order = [each.name for each in factories.Constructor(callee.cls).parameters]
            fields = [
                *zip(order, call.args, strict=False),
                *((str(each.arg), each.value) for each in call.keywords),
            ]
            return Datum(
                callee.cls.type,
                fields=tuple((name, self.read(value, ANY)) for name, value in fields),
            )
        dotted = (library.dotted_name(callee) if isinstance(callee, Value) else None) or name
        if self._class_name(call.func) in _MEASURED:
            return self._measured(call, self._real(call), expected)
        if self._is_result:
            return Datum(Type("code", dotted), f"{dotted}({ast.unparse(call).partition('(')[2]}")
        if dotted == library_factories.Namespace.name and not self._strictly:
            options = [library_factories.Namespace(dict.fromkeys(_keywords(call), ANY)).type]
        elif name == "iter" and not self._strictly:
            options, dotted = [stubs.ITERATOR], name
        elif not self._strictly:
            options += (
                [callee.cls.type]
                if isinstance(callee, ClassValue)
                else filter(None, [library_factories.library_type(dotted)])
            )
        for of in options:
            for factory in of.cls.factories if of.cls and of.kind != "mock" else ():
                if getattr(factory, "callee", None) in (getattr(callee, "cls", ""), dotted):
                    return Datum(
                        of, items=self._arguments(call, factory.parameters), factory=factory
                    )
        _refuse(call)

    def read(self, node: ast.expr, expected: Type) -> Datum:
        match node:
            case ast.List(items) | ast.Tuple(items) | ast.Set(items):
                return self._collection(node, _DISPLAYS[type(node)], items, expected)
            case ast.Dict(keys, values):
                named = {
                    getattr(key, "value", None): each
                    for key, each in zip(keys, values, strict=True)
                }
                for of in expected.candidates:
                    factory = of.cls.factories[0] if of.cls and of.cls.factories else None
                    if isinstance(factory, library_factories.DictLiteral) and named.keys() == set(
                        factory.locals_in
                    ):
                        held = (
                            self.read(named[each.name], each.type) for each in factory.parameters
                        )
                        return Datum(of, items=tuple(held), factory=factory)
                pairs = [one for pair in zip(keys, values, strict=True) for one in pair]
                return self._collection(node, library.DICT, pairs, expected)
            case ast.Constant(value):
                return self._scalar(node, value, expected)
            case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
                if isinstance(operand, ast.Constant) and type(operand.value) in (int, float):
                    return self._scalar(node, ast.literal_eval(node), expected)
                inner = self.read(operand, expected)
                if inner.type.kind in ("int", "float"):
                    return (
                        replace(inner, value=-inner.value) if isinstance(sign, ast.USub) else inner
                    )
            case ast.BinOp() if (number := _large_integer(node)) is not None:
                return self._scalar(node, number, expected)
            case ast.Subscript():
                read = partial(self.read, expected=expected)
                if prepared := receivers.parse_set_up(node, read, self._arguments):
                    return prepared
            case ast.Call():
                found = self._stands_alone(node, expected)
                return found or self._call(node, expected)
        return self._stands_alone(node, expected) or self._named(node, expected)

    def _stands_alone(self, node: ast.expr, expected: Type) -> Datum | None:
        """A value whose factory takes no arguments, such as `lambda x: x`."""
        text = ast.unparse(node)
        for of in expected.candidates:
            for factory in of.cls.factories if of.cls else ():
                bare = isinstance(factory, factories.Bare) and text in (
                    f"{it}.__new__({factory.name})" for it in (factory.name, "object")
                )
                if bare or (
                    isinstance(factory, library_factories.LibraryFactory)
                    and not factory.is_call
                    and factory.name == text
                ):
                    return Datum(of, factory=factory)
        return None

    def _named(self, node: ast.expr, expected: Type) -> Datum:
        last = getattr(node, "attr", None) or getattr(node, "id", "")
        owner = self._meaning(node.value) if isinstance(node, ast.Attribute) else None
        options = [owner.cls.type] if isinstance(owner, ClassValue) else expected.candidates
        for of in options:
            if of.kind == "enum" and of.cls and last in of.cls.members:
                return Datum(self._fitting(node, of, expected), last)
        known = self._real(node)
        if library.kinds.name_of(type(known)) in _MEASURED:
            return self._measured(node, known, expected)
        return self._scalar(node, known, expected)


def datum(
    node: ast.expr,
    expected: Type,
    module: Module,
    strictly: bool = False,
    is_result: bool = False,
) -> Datum:
    """Raises `InputError`."""
    return _ValueParser(module, strictly, is_result).read(node, expected)
