"""`match`: each pattern becomes a test that binds its names on the way."""

import ast
from collections.abc import Sequence
from functools import partial

from covanalyze.ir import nodes as ir
from covanalyze.languages.python import library
from covanalyze.languages.python.lowering.decisions import holds
from covanalyze.languages.python.lowering.expressions import Expressions
from covanalyze.languages.python.lowering.places import literal
from covanalyze.languages.python.program.classes import ClassValue
from covanalyze.languages.python.semantics import data_objects, objects
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import Str, Tuple, Unmodelled, Value

_TRUE, _FALSE = literal(True), literal(False)
# `int(x)` matches the subject itself against `x`.
_MATCH_THEMSELVES = (bool, bytearray, bytes, dict, float, frozenset, int, list, set, str, tuple)


def _all(tests: Sequence[ir.Expr]) -> ir.Expr:
    tests = [each for each in tests if each is not _TRUE] or [_TRUE]
    return tests[0] if len(tests) == 1 else ir.Choose(tests[0], _all(tests[1:]), _FALSE)


def _builtin(name: str, m: Machine, *args: Value) -> Value:
    callee = library.builtin(name)
    assert callee is not None
    return library.call(m, callee, args, {})


def _positional(index: int, m: Machine, subject: Value, cls: Value) -> Value:
    if index == 0 and library.real_class(cls) in _MATCH_THEMSELVES:
        return subject
    fields: Sequence[str | None] = ()
    if isinstance(cls, ClassValue) and cls.cls.lookup("__match_args__"):
        listed = objects.get_attribute(m, cls, "__match_args__")
        slots = listed.items.slots if isinstance(listed, Tuple) else ()
        fields = [each.text if isinstance(each, Str) else None for each in slots]
    elif isinstance(cls, ClassValue):
        fields = [
            each.name
            for each in data_objects.plain_parameters(cls.cls)
            if each.role == "positional"
        ]
    if index >= len(fields) or (name := fields[index]) is None:
        raise Unmodelled("a positional pattern")
    return objects.get_attribute(m, subject, name)


def _without(m: Machine, subject: Value, *keys: Value) -> Value:
    rest = _builtin("dict", m, subject)
    for key in keys:
        library.delete_item(m, rest, key)
    return rest


class Patterns(Expressions):
    def _against(self, node: ast.pattern, value: ir.Expr, bound: list[ir.Stmt]) -> ir.Expr:
        kept = ir.Store(self.temporary(), value)
        return ir.Do((kept,), self._pattern(node, ir.Load(kept.name), bound))

    def _capture(
        self, name: str | None, node: ast.pattern, value: ir.Expr, bound: list[ir.Stmt]
    ) -> ir.Expr:
        """Names are bound only once the whole pattern has matched."""
        if name is None:
            return _TRUE
        held = f"$captured:{name}"
        bound.append(self.bind(name, node, ir.Load(held)))
        return ir.Do((ir.Store(held, value),), _TRUE)

    def _pattern(self, node: ast.pattern, subject: ir.Expr, bound: list[ir.Stmt]) -> ir.Expr:
        match node:
            case ast.MatchValue(value):
                return self.op(holds("=="), node, subject, self.value(value))
            case ast.MatchSingleton(constant):
                return self.op(holds("is"), node, subject, literal(constant))
            case ast.MatchAs(inner, name):
                test = self._pattern(inner, subject, bound) if inner else _TRUE
                return _all([test, self._capture(name, node, subject, bound)])
            case ast.MatchStar(name):
                return self._capture(name, node, subject, bound)
            case ast.MatchOr([*earlier, last]):
                either = self._pattern(last, subject, bound)
                for option in reversed(earlier):
                    either = ir.Choose(self._pattern(option, subject, []), _TRUE, either)
                return either
            case ast.MatchSequence(items):
                return self._sequence(node, items, subject, bound)
            case ast.MatchMapping(keys, values, rest):
                tests: list[ir.Expr] = [self.op(library.match_mapping, node, subject)]
                for key, each in zip(keys, values, strict=True):
                    item = self.op(library.get_item, node, subject, self.value(key))
                    tests += [
                        self.op(holds("in"), node, self.value(key), subject),
                        self._against(each, item, bound),
                    ]
                others = self.op(_without, node, subject, *map(self.value, keys))
                return _all([*tests, self._capture(rest, node, others, bound)])
        assert isinstance(node, ast.MatchClass)
        cls = self.value(node.cls)
        tests = [self.op(library.instance_of, node, subject, cls)]
        for index, each in enumerate(node.patterns):
            tests.append(
                self._against(each, self.op(partial(_positional, index), node, subject, cls), bound)
            )
        for name, each in zip(node.kwd_attrs, node.kwd_patterns, strict=True):
            present = self.op(partial(_builtin, "hasattr"), node, subject, literal(name))
            field = self.op(partial(objects.get_attribute, name=name), node, subject)
            tests += [present, self._against(each, field, bound)]
        return _all(tests)

    def _sequence(
        self,
        node: ast.pattern,
        items: Sequence[ast.pattern],
        subject: ir.Expr,
        bound: list[ir.Stmt],
    ) -> ir.Expr:
        stars = [index for index, each in enumerate(items) if isinstance(each, ast.MatchStar)]
        length = self.op(library.length, node, subject)
        unpack = partial(library.unpack, count=len(items), star=stars[0] if stars else None)
        whole = ir.Store(self.temporary(), self.op(unpack, node, subject))
        parts = [
            self._against(
                each, self.op(library.get_item, node, ir.Load(whole.name), literal(index)), bound
            )
            for index, each in enumerate(items)
        ]
        fits = self.op(
            holds(">=" if stars else "=="), node, length, literal(len(items) - len(stars))
        )
        return _all(
            [self.op(library.match_sequence, node, subject), fits, ir.Do((whole,), _all(parts))]
        )

    def switch(self, node: ast.Match, arms: Sequence[ir.Body]) -> list[ir.Stmt]:
        subject = ir.Store(self.temporary(), self.value(node.subject))
        labels: list[ir.Label] = []
        cases: list[ir.Case] = []
        bodies = list(arms)
        for index, case in enumerate(node.cases):
            bound: list[ir.Stmt] = []
            test: ir.Expr | None = self._pattern(case.pattern, ir.Load(subject.name), bound)
            assert test is not None
            if case.guard is None and _is_irrefutable(case.pattern):
                bodies[index], test = (test, *bound, *arms[index]), None
            else:
                test = _all([test, ir.Do(tuple(bound), _TRUE) if bound else _TRUE])
                test = (
                    ir.Choose(test, self.decide("guard", case.guard), _FALSE)
                    if case.guard
                    else test
                )
            text = self.module.source(case.pattern)
            text += f" if {self.module.source(case.guard)}" if case.guard else ""
            labels.append(ir.Label(text, self.module.span(case.pattern)))
            cases.append(ir.Case(test, index))
        span = self.module.span(node.subject)
        if all(case.test for case in cases):
            labels.append(ir.Label("", span))
        decision = ir.Decision(
            "switch", span, self.module.source(node.subject), labels=tuple(labels)
        )
        return [subject, ir.Switch(decision, tuple(cases), tuple(bodies))]


def _is_irrefutable(node: ast.pattern) -> bool:
    if isinstance(node, ast.MatchOr):
        return _is_irrefutable(node.patterns[-1])
    return isinstance(node, ast.MatchAs) and (node.pattern is None or _is_irrefutable(node.pattern))
