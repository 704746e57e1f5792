"""Running statements and expressions.

Control that leaves a statement other than at its end parks its path in the machine's `jumps` or
`throws` and raises `PathEnded`; the statement that it was heading for joins it back in.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from covanalyze.ir import nodes as ir
from covanalyze.ir.mutants import Swaps
from covanalyze.ir.program import Function
from covanalyze.symbolic import inexact
from covanalyze.symbolic.control import calls, closures, decisions, handlers, loops
from covanalyze.symbolic.control.running import evaluate, execute, truth
from covanalyze.symbolic.machine import Limits, Machine, Mode, Semantics, Supplier
from covanalyze.symbolic.merge import Arrival
from covanalyze.symbolic.nodes import Node
from covanalyze.symbolic.signals import PathEnded, Unsure
from covanalyze.symbolic.trace import Visit
from covanalyze.symbolic.values import NULL, UNBOUND, Union, Unmodelled, Value

_Rule = Callable[[Machine, Any], Value]


def enter(m: Machine, body: ir.Body) -> list[Arrival]:
    """Run a function's body in the current locals. Gives the paths that return."""
    return calls.returns_of(m, partial(execute, m, body))


def _const(m: Machine, node: ir.Const) -> Value:
    value: Value = node.value
    return value


def _load(m: Machine, node: ir.Load) -> Value:
    value = m.state.locals.get(node.name, UNBOUND)
    if value is UNBOUND or (type(value) is Union and any(v is UNBOUND for v in value.parts())):
        return m.split(value, partial(_bound, m))
    return value


def _bound(m: Machine, value: Value) -> Value:
    if value is not UNBOUND:
        return value
    if m.language.unbound_error is None:
        if m.speculating is not None:
            raise PathEnded
        return m.unknown("a variable that may be unassigned")
    m.fail(m.language.unbound_error)


def _store(m: Machine, node: ir.Store) -> Value:
    value = m.rules[type(node.value)](m, node.value)
    if m.speculating is not None and node.name[0] != "$" and decisions.SKIPPED in m.state.locals:
        raise PathEnded
    m.state.locals[node.name] = value
    return value


def _op(m: Machine, node: ir.Op) -> Value:
    values = [m.rules[type(arg)](m, arg) for arg in node.args]
    if m.recording:
        m.line = node.line
    m.operands = values
    m.steps += 1
    if m.steps > m.next_check:
        m.spend(0)
    try:
        result: Value = node.model(m, *values) or NULL
    except Unmodelled as error:
        return m.unknown(str(error), values)
    except Unsure:
        m.findings.unwound += values[:1]
        raise
    if m.concrete and type(getattr(result, "term", None)) is Node:
        return inexact.sharpened(m, result)  # type: ignore[arg-type]
    return result


def _yield(m: Machine, node: ir.Yield) -> Value:
    return _op(m, ir.Op(node.eager, (node.value,), node.line))


def _choose(m: Machine, node: ir.Choose) -> Value:
    sides = partial(evaluate, m, node.if_true), partial(evaluate, m, node.if_false)
    return m.branch(truth(m, node.test), *sides)


def _if(m: Machine, node: ir.If) -> Value:
    test = truth(m, node.test)
    if type(test) is bool:
        execute(m, node.if_true if test else node.if_false)
        return NULL
    return m.branch(test, partial(execute, m, node.if_true), partial(execute, m, node.if_false))


def _do(m: Machine, node: ir.Do) -> Value:
    execute(m, node.body)
    return evaluate(m, node.result)


def _mark(m: Machine, node: ir.Mark) -> Value:
    if m.recording:
        m.line = node.statement.span.line
        visits = m.trace.visits.setdefault(node.statement, [])
        if not (m.concrete and visits):
            visits.append(Visit(m.state.path.guard, m.summary))
    if m.interruptible and (m.recording or m.interruptible == len(m.stack)):
        handlers.interrupt(m)
    if m.finalizable:
        m.interfere("a finalizer")
    return NULL


def _labelled(m: Machine, node: ir.Labelled) -> Value:
    ends: list[Arrival] = []
    m.arrive(partial(execute, m, node.body), ends)
    return m.resume(m.jumps.pop(("break", node.label), []) + ends)


def _jump(m: Machine, node: ir.Jump) -> Value:
    m.jumps.setdefault((node.kind, node.label), []).append((m.state, NULL))
    raise PathEnded


def _return(m: Machine, node: ir.Return) -> Value:
    value = NULL if node.value is None else evaluate(m, node.value)
    m.jumps.setdefault(calls.RETURN, []).append((m.state, value))
    raise PathEnded


def _throw(m: Machine, node: ir.Throw) -> Value:
    error = evaluate(m, node.value)
    if m.recording:
        m.line = node.line
    m.throw(error, implicit=False)


_RULES: Mapping[type, _Rule] = {
    ir.Const: _const,
    ir.Load: _load,
    ir.Store: _store,
    ir.Op: _op,
    ir.Decide: decisions.decide,
    ir.Choose: _choose,
    ir.Do: _do,
    ir.Nested: closures.define,
    ir.Yield: _yield,
    ir.Mark: _mark,
    ir.If: _if,
    ir.Loop: loops.run,
    ir.Labelled: _labelled,
    ir.Jump: _jump,
    ir.Switch: decisions.switch,
    ir.Return: _return,
    ir.Throw: _throw,
    ir.Try: handlers.run,
}


def _or_swapped(rule: _Rule, swaps: Swaps, m: Machine, node: ir.Stmt) -> Value:
    other = swaps.get(node)
    return rule(m, node) if other is None else evaluate(m, other)


class Interpreter(Machine):
    """A machine that can run the intermediate form. Models see only the `Machine`."""

    rules = _RULES

    def __init__(
        self, language: Semantics, mode: Mode, limits: Limits, supplier: Supplier | None = None
    ) -> None:
        super().__init__(language, mode, limits, supplier)
        if swaps := limits.swaps:
            kinds = {type(node) for node in swaps}
            swapping = {kind: partial(_or_swapped, self.rules[kind], swaps) for kind in kinds}
            self.rules = {**self.rules, **swapping}

    def call(
        self,
        function: Function,
        arguments: Sequence[Value],
        captured: dict[str, Value] | None = None,
    ) -> Value:
        return calls.call(self, function, arguments, captured or {})
