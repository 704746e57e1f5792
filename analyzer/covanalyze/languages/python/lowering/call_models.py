"""The operations that a call in the source is lowered to."""

import ast
from collections.abc import Callable, Sequence
from functools import cached_property, partial

from covanalyze.ir import nodes as ir
from covanalyze.languages.python import library
from covanalyze.languages.python.lowering.places import Places
from covanalyze.languages.python.program import names
from covanalyze.languages.python.program.routines import Selected
from covanalyze.languages.python.program.types import MOCK
from covanalyze.languages.python.semantics import calls, misfits, mocks, objects, patches, stubs
from covanalyze.languages.python.semantics.hooks import StubTypes
from covanalyze.languages.python.semantics.sites import CallSite
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import Mock, Union, Value


class CallModels(CallSite):
    """Each public method is the model of an `Op`, and gets the arguments' values as written."""

    def __init__(self, node: ast.Call, stub_types: StubTypes) -> None:
        super().__init__(node, stub_types)
        self.name: str = getattr(node.func, "attr", "")
        # For `f(a, *b, c=1, **d)` this is "", "*", "c", "**".
        self._shape = [
            *("*" if isinstance(each, ast.Starred) else "" for each in node.args),
            *(each.arg or "**" for each in node.keywords),
        ]
        self._is_simple = not any(self._shape)

    @cached_property
    def _required_keywords(self) -> list[str]:
        """The parameters of the callee that only a `**` in this call could fill."""
        found = names.callee(self.node)
        if found is None:
            return []
        roles = ("keyword",) if "*" in self._shape else ("positional", "keyword")
        later = found[0].plain[found[1] + self._shape.count("") :]
        needed = (it for it in later if it.default is None and it.role in roles)
        return [each.name for each in needed if each.name not in self._shape]

    def _spread(self, m: Machine, values: Sequence[Value], then: Callable[..., Value]) -> Value:
        """Expand `*` and `**`, and go on with `then(args, keywords)`."""
        for index, value in enumerate(values):
            if isinstance(value, Union) and self._shape[index][:1] == "*":
                before, after = values[:index], values[index + 1 :]
                return m.split(value, lambda one: self._spread(m, [*before, one, *after], then))  # noqa: B023
        args: list[Value] = []
        keywords: dict[str, Value] = {}
        for shape, value in zip(self._shape, values, strict=True):
            if shape in ("*", "**") and mocks.is_undecided(m, value):
                m.findings.needs(
                    value, self.stub_types.of_class(list if shape == "*" else dict) or MOCK
                )
            if shape == "**":
                for name in self._required_keywords:
                    misfits.lacks(m, value, library.constant(name), is_needed=True)
            if shape in ("", "*"):
                args += library.spread(m, value) if shape else [value]
                continue
            more = library.spread_keywords(m, value) if shape == "**" else {shape: value}
            if more.keys() & keywords.keys():
                m.fail("TypeError")
            keywords |= more
        return then(args, keywords)

    @cached_property
    def _logger_factory(self) -> patches.GlobalName | None:
        return patches.logger_factory(self.node.func)

    def call(self, m: Machine, callee: Value, *values: Value) -> Value:
        name = self._logger_factory
        if name and patches.is_for_a_row(m) and self.module is stubs.file_under_test(m):
            return patches.get_logger(m, name, callee, partial(self._call, m, values))
        return self._call(m, values, callee)

    def _call(self, m: Machine, values: Sequence[Value], callee: Value) -> Value:
        if self._is_simple:
            return calls.call(m, callee, values, {}, self)
        return self._spread(m, values, lambda args, named: calls.call(m, callee, args, named, self))

    def method(self, m: Machine, receiver: Value, *values: Value) -> Value:
        if self._is_simple:
            return calls.call_method(m, receiver, self.name, values, {}, self)
        return self._spread(
            m, values, partial(calls.call_method, m, receiver, self.name, site=self)
        )

    def select(self, m: Machine, receiver: Value) -> Value:
        """The first half of `method`, for when the arguments may raise or have an effect."""

        def one(value: Value) -> Value:
            cls = library.kinds.class_of(value)
            lacks = cls in library.kinds.CORE_CLASSES and not hasattr(cls, self.name)
            if isinstance(value, Mock) or (library.owns(value) and not lacks):
                return Selected(value, self.name)
            return objects.get_attribute(m, value, self.name)

        return m.split(receiver, one)


def _is_simple(node: ast.AST) -> bool:
    """Whether evaluating it surely decides nothing and calls nothing."""
    return isinstance(node, ast.Constant | ast.Name)


def lower_call(places: Places, node: ast.Call) -> ir.Expr:
    func, callee, site = node.func, names.static(node.func), CallModels(node, places.stub_types)
    given = [*(each.value if isinstance(each, ast.Starred) else each for each in node.args)]
    given += [each.value for each in node.keywords]
    args = [places.value(each) for each in given]
    if (callee and not places.is_foreign_member(func)) or not isinstance(func, ast.Attribute):
        return places.op(site.call, node, places.value(func), *args)
    receiver = places.value(func.value)
    if all(map(_is_simple, given)):
        return places.op(site.method, node, receiver, *args)
    return places.op(site.call, node, places.op(site.select, node, receiver), *args)
