"""Lowering `throw`, `assert` and `try`."""

from collections.abc import Sequence
from functools import reduce
from typing import NoReturn

from covanalyze.ir import nodes as ir
from covanalyze.ir.data import Cause
from covanalyze.languages.java import library
from covanalyze.languages.java.lowering import decisions, invocations
from covanalyze.languages.java.lowering.conversions import convert
from covanalyze.languages.java.lowering.frame import Frame, Typed
from covanalyze.languages.java.program import types
from covanalyze.languages.java.program.classes import UserClass
from covanalyze.languages.java.program.initializers import Initializer
from covanalyze.languages.java.program.types import UNKNOWN, StaticType
from covanalyze.languages.java.semantics import objects, operators
from covanalyze.languages.java.syntax.tree import Syntax
from covanalyze.symbolic import terms
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import FALSE, NULL, TRUE, Str, Unmodelled, Value

# What the virtual machine, or a cast that generics hide, may throw from nearly any statement.
_ANYWHERE = ("VirtualMachineError", "LinkageError", "ThreadDeath")
_ALSO_ANYWHERE = ("Throwable", "Error", "ClassCastException", "ConcurrentModificationException")


def throw(f: Frame, node: Syntax) -> ir.Stmt:
    error = f.expression(node.children[0]).expr
    return ir.Throw(ir.Op(objects.non_null, (error,), node.line), node.line)


def assertion(f: Frame, node: Syntax) -> ir.Stmt:
    """Rows run with assertions on. A proof must also hold with them off."""
    written, *detail = node.children
    line, label = node.line, f.unique("$assert")
    test = decisions.decide(f, written, "assert")

    assigns = any(written.descendants("assignment_expression", "update_expression"))

    def skip_if_disabled(m: Machine) -> None:
        if assigns and m.stack and isinstance(m.stack[0], Initializer):
            raise Unmodelled("whether assertions are on")
        if m.proving:
            off = m.unknown_truth("assertions", Cause("unmodelled", "assertions turned off", line))
            m.jumps.setdefault(("break", label), []).append((m.state.fork(off), NULL))
            m.assume(terms.not_(off))

    def error(m: Machine, *values: Value) -> Value:
        text = library.to_text(m, values[0]) if values else None
        return library.exception(m, "AssertionError", text if isinstance(text, Str) else None)

    with f.scope(test.when_false):
        shown = [f.expression(each) for each in detail]
    f.uses.hand_over(each.type for each in shown)
    operands = tuple(each.expr for each in shown)
    fails = ir.Throw(ir.Op(error, operands, line), line)
    return ir.Labelled(label, (ir.Op(skip_if_disabled, (), line), ir.If(test.expr, (), (fails,))))


def attempt(f: Frame, node: Syntax) -> ir.Body:
    resources = node.get("resources")
    with f.scope():
        body = _with_resources(f, resources.children if resources else (), node["body"])
    caught = f.temporary("caught")
    clauses = [each for each in node.children if each.kind == "catch_clause"]
    handlers, labels, anywhere = [], [], False
    for clause in clauses:
        parameter = clause.children[0]
        listed = parameter.child("catch_type") or parameter
        handled = [f.resolve(each) for each in listed.children]
        anywhere |= any(map(_comes_from_anywhere, handled))
        test: ir.Expr = ir.Const(FALSE)
        for type in handled[::-1]:
            one = ir.Op(objects.instance_test(type), (ir.Load(caught),), clause.line)
            test = ir.Choose(one, ir.Const(TRUE), test)
        with f.scope():
            local = f.declare(parameter["name"].text, reduce(types.common_type, handled))
            steps = ir.Store(local.name, ir.Load(caught)), *f.block(clause["body"])
        handlers.append(ir.Handler(test, steps, _for_stubs(f, handled)))
        labels.append(ir.Label(f"catch ({listed.shown})", clause.span))
    decision = ir.Decision("try", node.span, "try", labels=tuple(labels)) if labels else None
    last = node.child("finally_clause")
    cleanup = f.block(last.children[0]) if last else ()
    return (ir.Try(body, caught, tuple(handlers), decision, (), cleanup, anywhere),)


def _comes_from_anywhere(type: StaticType) -> bool:
    above = (types.jdk(f"java.lang.{name}") for name in _ANYWHERE)
    return type.simple in _ALSO_ANYWHERE or any(types.is_subtype(type, each) for each in above)


def _for_stubs(f: Frame, handled: Sequence[StaticType]) -> tuple[str, ...]:
    """The exceptions that a test can have a stub throw to reach this handler."""
    names = []
    for type in handled:
        if type.name in ("java.lang.Exception", "java.lang.Throwable"):
            names.append("java.lang.RuntimeException")
        elif isinstance(type.cls, UserClass):
            f.unit.program.exceptions[type.name] = type
            names += [] if type.cls.abstract else [type.name]
        elif type.cls and type.cls.kind != "abstract":
            names.append(type.name)
    return tuple(names)


def _rethrow(m: Machine, error: Value) -> NoReturn:
    m.throw(error)


def _with_resources(f: Frame, resources: Sequence[Syntax], body: Syntax) -> ir.Body:
    """The translation in JLS 14.20.3.1. What `close` throws after another exception is dropped."""
    if not resources:
        return f.block(body)
    node, line = resources[0], resources[0].line
    if written := node.get("type"):
        type = f.resolve(written)
        value = f.expression(node["value"], type)
        value = value if type == UNKNOWN else convert(f, value, type, line)
        held = f.declare(node["name"].text, value.type).name
    else:
        value, held = f.expression(node.children[0]), f.temporary()
    failed, caught = f.temporary(), f.temporary("caught")
    close = invocations.call(
        f, Typed(ir.Load(held), value.type), "close", [], node, types.VOID
    ).expr
    noted = ir.Store(failed, ir.Const(TRUE)), ir.Op(_rethrow, (ir.Load(caught),), line)
    quietly = ir.Try((close,), f.temporary("caught"), (ir.Handler(ir.Const(TRUE), ()),))
    closing = ir.If(ir.Op(operators.as_boolean, (ir.Load(failed),), line), (quietly,), (close,))
    cleanup = ir.If(ir.Op(objects.null_test, (ir.Load(held),), line), (), (closing,))
    inner = _with_resources(f, resources[1:], body)
    guarded = ir.Try(inner, caught, (ir.Handler(ir.Const(TRUE), noted),), cleanup=(cleanup,))
    return ir.Store(held, value.expr), ir.Store(failed, ir.Const(FALSE)), guarded
