"""Statements, and a function's body as a whole."""

import ast
from collections.abc import Sequence
from functools import partial
from typing import Any

from covanalyze.ir import nodes as ir
from covanalyze.ir.program import Unsupported
from covanalyze.languages.python import library
from covanalyze.languages.python.library import context_managers, coroutines
from covanalyze.languages.python.lowering import order
from covanalyze.languages.python.lowering.expressions import SYMBOLS
from covanalyze.languages.python.lowering.imports import lower_import
from covanalyze.languages.python.lowering.patterns import Patterns
from covanalyze.languages.python.lowering.places import literal
from covanalyze.languages.python.program import classes, functions, names
from covanalyze.languages.python.program.functions import Def
from covanalyze.languages.python.semantics import calls, generators, instances, registering
from covanalyze.languages.python.semantics.exceptions import Exceptions
from covanalyze.languages.python.semantics.hooks import STAND_IN_ERROR, StubTypes, stub_types_of
from covanalyze.languages.python.source.project import Module
from covanalyze.languages.python.syntax.scopes import Definition, scope_of, variable_of
from covanalyze.languages.python.syntax.words import words
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.refinement import with_contents
from covanalyze.symbolic.values import NULL, UNBOUND, Mock, Unmodelled, Value

# Handlers of these catch what any statement may raise.
_INTERRUPTS = words(
    "BaseException Exception KeyboardInterrupt MemoryError RecursionError RuntimeError"
)
# Handlers of these are how code asks what a platform or a version of Python has.
_PROBES = words("AttributeError NameError")
_SUPPRESS = "contextlib.suppress"
_ASSERTION = library.builtin("AssertionError") or NULL
_STOP = library.builtin("StopIteration") or NULL
_EITHER_STOP = library.kinds.tuple_from(_STOP, library.builtin("StopAsyncIteration") or NULL)


def _call_special(m: Machine, manager: Value, name: str, *args: Value) -> Value:
    result = calls.call_method(m, manager, name, args, {})
    return coroutines.completed(m, result) if name.startswith("__a") else result


def _enter(name: str, m: Machine, manager: Value) -> Value:
    def enter(one: Value) -> Value:
        own, real = instances.class_of(one), library.kinds.class_of(one)
        if own and not instances.may_be_subclass(one) and not own.lookup(name):
            m.fail("TypeError")
        if real and not library.dotted_name(one) and not hasattr(real, name):
            m.fail("TypeError")
        context_managers.own(m, one)
        return _call_special(m, one, name)

    return m.split(manager, enter)


def _exit(name: str, m: Machine, manager: Value, error: Value = NULL) -> Value:
    """Whether the exception is swallowed."""
    if error is NULL or isinstance(manager, Mock):
        result = _call_special(m, manager, name, NULL, NULL, NULL)
        return result if isinstance(manager, Mock) else NULL
    traceback = m.unknown("a traceback", raises=(), pure=True)
    kind = m.split(error, partial(library.classes.type_of, m))
    return library.truth(m, _call_special(m, manager, name, kind, error, traceback))


def _catches(m: Machine, error: Value, classes: Value) -> Value:
    """Python refuses a mock here, as in `except get_user_model().DoesNotExist`."""
    for each in with_contents([classes], m.state):
        if isinstance(each, Mock):
            m.findings.needs(each, stub_types_of(m).exception_class)
            raise Unmodelled("a mock as an exception's class")
    return library.instance_of(m, error, classes)


def _decorate(defined: Def, m: Machine, decorator: Value, function: Value) -> Value:
    registering.note(m, defined, decorator, function)
    return calls.call(m, decorator, [function], {})


def _may_stop(function: Def) -> bool:
    """A `StopIteration` that leaves a generator or a coroutine becomes a `RuntimeError`."""
    scope = function.scope
    if function.is_generator:
        return bool(scope.all(ast.Call) or scope.all(ast.Raise) or scope.all(ast.YieldFrom))
    return function.is_async and any(
        it.id in ("next", "StopIteration") for it in scope.all(ast.Name)
    )


def _is_docstring(node: ast.stmt) -> bool:
    return (
        isinstance(node, ast.Expr)
        and isinstance(getattr(node.value, "value", None), str)
        and isinstance(node.value, ast.Constant)
    )


class Statements(Patterns):
    def __init__(self, module: Module, stub_types: StubTypes, exceptions: Exceptions) -> None:
        super().__init__(module, stub_types)
        self._exceptions = exceptions
        self._loops: list[str] = []
        # The temporaries that hold the exceptions being handled.
        self._handling: list[str] = []
        # What the function gives instead of the value of a `return`.
        self._result: ir.Expr | None = None
        # Whether a `generators.Consumer` may have the last word on its result.
        self._consumed = False

    def function(self, function: Def) -> ir.Body:
        node = function.node
        start = self.new_cells(function.scope)
        self._consumed = function.is_generator or function.returns_lazily
        if function.is_initializer:
            start.insert(0, ir.Store("$instance", ir.Load(function.plain[0].name)))
            self._result = ir.Load("$instance")
        body: Sequence[ir.Stmt]
        if isinstance(node, ast.GeneratorExp):
            method, item = self.addition(node.elt)
            item = item if method == "append" else self.op(generators.delegation, node, item)
            body = self.clauses(node, [self.yielded(node, item)])
        elif isinstance(node, ast.Lambda):
            body = [self._return(node.body, node)]
        else:
            body = self.block(node.body)
        if _may_stop(function):
            caught = ir.Load(self.temporary())
            stop = _EITHER_STOP if function.is_async and function.is_generator else _STOP
            stops = self.op(library.instance_of, node, caught, ir.Const(stop))
            handler = ir.Handler(stops, (self.op(lambda m: m.fail("RuntimeError"), node),))
            body = [ir.Try(tuple(body), caught.name, (handler,))]
        end = [self._return(None, node)] if self._result or function.is_generator else []
        return *start, *body, *end

    def block(self, body: Sequence[ast.stmt]) -> ir.Body:
        lowered: list[ir.Stmt] = []
        for node in body:
            if isinstance(node, ast.Global | ast.Nonlocal) or (
                _is_docstring(node) and len(body) > 1
            ):
                continue
            statement = ir.Statement(self.module.span(node), self.module.first_line(node))
            lowered += [
                ir.Mark(statement),
                *self.noted("statement", node, [*self._statement(node)]),
            ]
        return tuple(lowered)

    def _return(self, value: ast.expr | None, node: Any) -> ir.Stmt:
        result = self.optional(value)
        result = self.op(generators.returning, node, result) if self._consumed else result
        return ir.Return(ir.Do((result,), self._result) if self._result else result, node.lineno)

    def _statement(self, node: ast.stmt) -> Sequence[ir.Stmt]:
        match node:
            case ast.Pass() | ast.AnnAssign(value=None):
                return []
            case ast.Expr(value):
                return [self.value(value)]
            case ast.Assign([target], value) | ast.AnnAssign(target, _, ast.expr() as value):
                return self.assign(target, self.value(value))
            case ast.Assign(targets, value):
                kept = ir.Store(self.temporary(), self.value(value))
                return [
                    kept,
                    *(step for each in targets for step in self.assign(each, ir.Load(kept.name))),
                ]
            case ast.AugAssign(target, operator, value):
                return self.update(
                    target, library.in_place(SYMBOLS[type(operator)]), self.value(value)
                )
            case ast.Delete(targets):
                return [step for each in targets for step in self.delete(each)]
            case ast.Return(value):
                return [self._return(value, node)]
            case ast.If(test, body, orelse):
                return [ir.If(self.decide("if", test), self.block(body), self.block(orelse))]
            case ast.While() | ast.For() | ast.AsyncFor():
                return self._loop(node)
            case ast.Break() | ast.Continue() if self._loops:
                return [
                    ir.Jump("break" if isinstance(node, ast.Break) else "continue", self._loops[-1])
                ]
            case ast.Assert(test, message):
                args = [self.value(message)] if message else []
                error = self.op(lambda m, *text: calls.call(m, _ASSERTION, text, {}), node, *args)
                return [ir.If(self.decide("assert", test), (), (ir.Throw(error, node.lineno),))]
            case ast.Raise():
                return [self._raise(node)]
            case ast.Try():
                return [self._try(node)]
            case ast.With() | ast.AsyncWith():
                return self._with(node, node.items)
            case ast.Match(cases=cases):
                return self.switch(node, [self.block(case.body) for case in cases])
            case ast.Import(aliases) | ast.ImportFrom(names=aliases):
                return [step for each in aliases for step in lower_import(self, each)]
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                return [self._define(node)]
            case ast.ClassDef(name):
                cls = None if scope_of(node).outer else classes.defined_by(node)
                made = (
                    ir.Const(cls.value)
                    if cls
                    else self.unknown(f"class {name}", node, *self.captured(node))
                )
                return [self.bind(name, node, made)]
        what = "except*" if isinstance(node, ast.TryStar) else self.module.first_line(node)
        raise Unsupported(what, node.lineno)

    def _loop(self, node: ast.While | ast.For | ast.AsyncFor) -> list[ir.Stmt]:
        label = self.temporary()
        self._loops.append(label)
        body = self.block(node.body)
        self._loops.pop()
        orelse = self.block(node.orelse)
        if isinstance(node, ast.AsyncFor):
            source = self.op(coroutines.begin, node.iter, self.value(node.iter))
            return self.for_each(node, source, label, body, orelse)
        if isinstance(node, ast.For) and (made := self.fresh_generator(node.iter)):
            loop = self.for_each(node, ir.Load(made.name), label, body, orelse)
            return self.releasing(made, node.iter, loop)
        if isinstance(node, ast.For):
            unordered = order.is_search(node)
            if unordered:
                *start, asks = body
                assert isinstance(asks, ir.If)
                body = *start, ir.If(asks.test, (self.found(label, node), *asks.if_true))
            return self.for_each(node, self.value(node.iter), label, body, orelse, unordered)
        endless = isinstance(node.test, ast.Constant) and node.test.value
        test = None if endless else self.decide("loop", node.test)
        return [ir.Loop(label, node.lineno, test, body, orelse=orelse)]

    def _define(self, node: Definition) -> ir.Stmt:
        function = functions.defined_by(node)
        local = isinstance(scope_of(node).node, Definition)
        made = self.closure(node) if local else ir.Const(function.value)
        for decorator in reversed(function.wrappers):
            made = self.op(partial(_decorate, function), decorator, self.value(decorator), made)
        return self.bind(node.name, node, made)

    def _raise(self, node: ast.Raise) -> ir.Stmt:
        if node.exc is None:
            again = ir.Load(self._handling[-1]) if self._handling else self.unknown("raise", node)
            return ir.Throw(again, node.lineno)
        operands = [self.value(each) for each in (node.exc, node.cause) if each]
        return ir.Throw(
            self.op(lambda m, error, *_: calls.as_raised(m, error), node, *operands), node.lineno
        )

    def _handler(self, node: ast.ExceptHandler, caught: str) -> ir.Handler:
        test: ir.Expr = literal(True)
        if node.type:
            test = self.op(_catches, node, ir.Load(caught), self.value(node.type))
        self._handling.append(caught)
        body = self.block(node.body)
        self._handling.pop()
        if node.name:
            unbind = self.bind(node.name, node, ir.Const(UNBOUND))
            variable = scope_of(node).lookup(node.name)
            leaves = any(
                use.lineno > (node.end_lineno or 0) for use in (variable.uses if variable else ())
            )
            body = (ir.Try(body, cleanup=(unbind,)),) if leaves else (*body, unbind)
            body = self.bind(node.name, node, ir.Load(caught)), *body
        caught_names = tuple(name for name in self._exceptions.caught_by(node.type) if name != "?")
        held = variable_of(node.type) if node.type else None
        is_parameter = held and any(isinstance(each, ast.arg) for each in held.bindings)
        if node.type and not caught_names and not isinstance(node.type, ast.Name | ast.Tuple):
            caught_names = (STAND_IN_ERROR,)
        return ir.Handler(test, body, ("Exception",) if is_parameter else caught_names)

    def _try(self, node: ast.Try) -> ir.Stmt:
        caught, module = self.temporary(), self.module
        labels = tuple(
            ir.Label(
                f"except {module.source(each.type)}" if each.type else "except", module.span(each)
            )
            for each in node.handlers
        )
        return ir.Try(
            self.block(node.body),
            caught,
            tuple(self._handler(each, caught) for each in node.handlers),
            ir.Decision("try", module.span(node), "try", labels=labels) if labels else None,
            self.block(node.orelse),
            self.block(node.finalbody),
            interruptible=self._catches_the_unforeseen([each.type for each in node.handlers]),
        )

    def _catches_the_unforeseen(self, classes: Sequence[ast.expr | None]) -> bool:
        caught = {name for each in classes for name in self._exceptions.caught_by(each)}
        return bool(caught & {"?", *_INTERRUPTS, *_PROBES})

    def _with(self, node: ast.With | ast.AsyncWith, items: Sequence[ast.withitem]) -> list[ir.Stmt]:
        if not items:
            return list(self.block(node.body))
        source, target = items[0].context_expr, items[0].optional_vars
        a = "a" if isinstance(node, ast.AsyncWith) else ""
        manager, caught, calm, entered = (self.temporary() for _ in range(4))
        leave = partial(self.op, partial(_exit, f"__{a}exit__"), source, ir.Load(manager))
        body = [
            *(self.assign(target, ir.Load(entered)) if target else []),
            *self._with(node, items[1:]),
        ]
        swallows = ir.Do((ir.Store(calm, literal(False)),), leave(ir.Load(caught)))
        cleanup = ir.If(ir.Load(calm), (leave(),))
        suppresses = isinstance(source, ast.Call) and names.dotted(source.func) == _SUPPRESS
        suppressed = source.args if isinstance(source, ast.Call) and suppresses else []
        return [
            ir.Store(
                entered,
                self.op(
                    partial(_enter, f"__{a}enter__"), source, ir.Store(manager, self.value(source))
                ),
            ),
            ir.Store(calm, literal(True)),
            ir.Try(
                tuple(body),
                caught,
                (ir.Handler(swallows, ()),),
                cleanup=(cleanup,),
                interruptible=self._catches_the_unforeseen(suppressed),
            ),
        ]
