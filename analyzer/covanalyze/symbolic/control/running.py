"""Running one node or one body, by the rule that the machine has for each kind of node."""

from functools import partial

from covanalyze.ir import nodes as ir
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import BoolTerm
from covanalyze.symbolic.values import Bool, Value


def evaluate(m: Machine, node: ir.Stmt) -> Value:
    return m.rules[type(node)](m, node)


def execute(m: Machine, body: ir.Body) -> None:
    for node in body:
        m.rules[type(node)](m, node)


def truth(m: Machine, test: ir.Expr) -> BoolTerm:
    value = m.rules[type(test)](m, test)
    if not isinstance(value, Bool):  # what an unmodelled operation gives
        value = m.split(value, partial(_as_bool, m))
        assert isinstance(value, Bool)
    return value.term


def _as_bool(m: Machine, value: Value) -> Value:
    if isinstance(value, Bool):
        return Bool(value.term)
    return Bool(m.unknown_truth(m.unknowns.number(), getattr(value, "name", None)))
