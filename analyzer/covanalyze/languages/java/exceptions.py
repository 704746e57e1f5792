"""Lowering `throw`, `assert` and `try`."""

from collections.abc import Sequence
from functools import reduce
from typing import NoReturn

from covanalyze.ir import nodes as ir
from covanalyze.ir.data import Cause
from covanalyze.languages.java import (
    arithmetic,
    calls,
    classes,
    conditions,
    expressions,
    library,
    objects,
    statements,
    statics,
)
from covanalyze.languages.java.conversions import convert
from covanalyze.languages.java.frame import Frame, Typed
from covanalyze.languages.java.lowered import Initializer
from covanalyze.languages.java.statics import UNKNOWN, Static
from covanalyze.languages.java.syntax import Syntax
from covanalyze.symbolic import terms
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import FALSE, NULL, TRUE, Str, Unmodelled, Value

# What the virtual machine, or a cast that generics hide, may throw from nearly any statement.
_ANYWHERE = ("VirtualMachineError", "LinkageError", "ThreadDeath")
_ALSO_ANYWHERE = ("Throwable", "Error", "ClassCastException", "ConcurrentModificationException")


def throw(f: Frame, node: Syntax) -> ir.Stmt:
    error = expressions.lower(f, node.children[0]).expr
    return ir.Throw(ir.Op(objects.non_null, (error,), node.line), node.line)


def assertion(f: Frame, node: Syntax) -> ir.Stmt:
    """Rows run with assertions on. A proof must also hold with them off."""
    written, *detail = node.children
    line, label = node.line, f.unique("$assert")
    test = conditions.decide(f, written, "assert")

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
        shown = [expressions.lower(f, each) for each in detail]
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
        types = [f.resolve(each) for each in listed.children]
        anywhere |= any(map(_comes_from_anywhere, types))
        test: ir.Expr = ir.Const(FALSE)
        for type in types[::-1]:
            one = ir.Op(objects.instance_test(type), (ir.Load(caught),), clause.line)
            test = ir.Choose(one, ir.Const(TRUE), test)
        with f.scope():
            local = f.declare(parameter["name"].text, reduce(statics.common_type, types))
            steps = ir.Store(local.name, ir.Load(caught)), *statements.block(f, clause["body"])
        handlers.append(ir.Handler(test, steps, _for_stubs(f, types)))
        labels.append(ir.Label(f"catch ({listed.shown})", clause.span))
    decision = ir.Decision("try", node.span, "try", labels=tuple(labels)) if labels else None
    last = node.child("finally_clause")
    cleanup = statements.block(f, last.children[0]) if last else ()
    return (ir.Try(body, caught, tuple(handlers), decision, (), cleanup, anywhere),)


def _comes_from_anywhere(type: Static) -> bool:
    above = (statics.jdk(f"java.lang.{name}") for name in _ANYWHERE)
    return type.simple in _ALSO_ANYWHERE or any(statics.is_subtype(type, each) for each in above)


def _for_stubs(f: Frame, types: Sequence[Static]) -> tuple[str, ...]:
    """The exceptions that a test can have a stub throw to reach this handler."""
    names = []
    for type in types:
        if type.name in ("java.lang.Exception", "java.lang.Throwable"):
            names.append("java.lang.RuntimeException")
        elif isinstance(type.cls, classes.UserClass):
            f.unit.project.exceptions[type.name] = type
            names += [] if type.cls.abstract else [type.name]
        elif type.cls and type.cls.kind != "abstract":
            names.append(type.name)
    return tuple(names)


def _rethrow(m: Machine, error: Value) -> NoReturn:
    m.throw(error)


def _with_resources(f: Frame, resources: Sequence[Syntax], body: Syntax) -> ir.Body:
    """As JLS 14.20.3.1 spells it out. What `close` throws after another exception is dropped."""
    if not resources:
        return statements.block(f, body)
    node, line = resources[0], resources[0].line
    if written := node.get("type"):
        type = f.resolve(written)
        value = expressions.lower(f, node["value"], type)
        value = value if type == UNKNOWN else convert(f, value, type, line)
        held = f.declare(node["name"].text, value.type).name
    else:
        value, held = expressions.lower(f, node.children[0]), f.temporary()
    failed, caught = f.temporary(), f.temporary("caught")
    close = calls.call(f, Typed(ir.Load(held), value.type), "close", [], node, statics.VOID).expr
    noted = ir.Store(failed, ir.Const(TRUE)), ir.Op(_rethrow, (ir.Load(caught),), line)
    quietly = ir.Try((close,), f.temporary("caught"), (ir.Handler(ir.Const(TRUE), ()),))
    closing = ir.If(ir.Op(arithmetic.as_boolean, (ir.Load(failed),), line), (quietly,), (close,))
    cleanup = ir.If(ir.Op(objects.null_test, (ir.Load(held),), line), (), (closing,))
    inner = _with_resources(f, resources[1:], body)
    guarded = ir.Try(inner, caught, (ir.Handler(ir.Const(TRUE), noted),), cleanup=(cleanup,))
    return ir.Store(held, value.expr), ir.Store(failed, ir.Const(FALSE)), guarded
