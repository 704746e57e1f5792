"""Decisions and their conditions, and the loop that every `for` becomes."""

import ast
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from covanalyze.ir import nodes as ir
from covanalyze.languages.python import library
from covanalyze.languages.python.lowering import order
from covanalyze.languages.python.lowering.places import Places
from covanalyze.languages.python.syntax.expressions import COMPARISONS
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import Bool, Value

COMPARISON_SYMBOLS = {kind: symbol for symbol, kind in COMPARISONS.items()}
_ORDERINGS = ("<", "<=", ">", ">=")


def is_logic(node: ast.expr) -> bool:
    negation = isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not)
    return negation or isinstance(node, ast.BoolOp | ast.Compare)


def _holds(compare: Callable[..., Value], m: Machine, a: Value, b: Value) -> Value:
    result = compare(m, a, b)
    return result if type(result) is Bool else library.truth(m, result)


def holds(symbol: str) -> Callable[..., Value]:
    """The model of a comparison's truth."""
    return partial(_holds, library.comparison(symbol))


class Decisions(Places):
    def _comparisons(self, node: ast.Compare, keep: str | None) -> ir.Logic:
        found: list[ir.Logic] = []
        operands, chained = [node.left, *node.comparators], len(node.ops) > 1
        shared = None
        for left, operator, right in zip(operands, node.ops, node.comparators, strict=False):
            symbol = COMPARISON_SYMBOLS[type(operator)]
            a = ir.Load(shared) if shared else self.value(left)
            b, sides = self.value(right), None
            if symbol in _ORDERINGS or chained:
                sides = shared or self.temporary(), self.temporary()
                a, b = a if shared else ir.Store(sides[0], a), ir.Store(sides[1], b)
                shared = sides[1]
            if keep:
                result = self.op(library.comparison(symbol), node, a, b)
                kept = ir.Store(keep, self.noted("comparison", right, result))
                test = self.op(library.truth, node, kept)
            else:
                test = self.noted("test", right, self.op(holds(symbol), node, a, b))
            span, text = self.module.span(node), self.module.source(node)
            if chained:
                span, text = (
                    self.module.span(left, right),
                    f"{self._operand(left)} {symbol} {self._operand(right)}",
                )
            ordering = (symbol, sides) if symbol in _ORDERINGS else (None, None)
            found.append(ir.Condition(span, text, test, *ordering))
        return ir.Junction("and", tuple(found)) if chained else found[0]

    def _operand(self, node: ast.expr) -> str:
        loose = is_logic(node) or isinstance(node, ast.IfExp | ast.NamedExpr | ast.Lambda)
        return f"({self.module.source(node)})" if loose else self.module.source(node)

    def _logic(self, node: ast.expr, keep: str | None) -> ir.Logic:
        """`keep` names the temporary that receives the expression's value."""
        return self.noted("logic", node, self._new_logic(node, keep))

    def _new_logic(self, node: ast.expr, keep: str | None) -> ir.Logic:
        match node:
            case ast.BoolOp(operator, values):
                operands = tuple(self._logic(each, keep) for each in values)
                return ir.Junction("and" if isinstance(operator, ast.And) else "or", operands)
            case ast.UnaryOp(ast.Not(), operand):
                return ir.Not(self._logic(operand, None), keep)
            case ast.Compare():
                return self._comparisons(node, keep)
        value = self.value(node)
        test = self.op(library.truth, node, ir.Store(keep, value) if keep else value)
        return ir.Condition(self.module.span(node), self.module.source(node), test)

    def decide(self, kind: ir.DecisionKind, node: ast.expr, keep: str | None = None) -> ir.Decide:
        span, text = self.module.span(node), self.module.source(node)
        return ir.Decide(ir.Decision(kind, span, text, self._logic(node, keep)))

    def truth(self, node: ast.expr) -> ir.Expr:
        return (
            self.decide("value", node)
            if is_logic(node)
            else self.op(library.truth, node, self.value(node))
        )

    def clause(self, node: ast.Compare) -> ir.Expr:
        """A comparison that builds part of a query. The function decides nothing by it."""
        model = library.comparison(COMPARISON_SYMBOLS[type(node.ops[0])])
        return self.op(model, node, self.value(node.left), self.value(node.comparators[0]))

    def logic_value(self, node: ast.expr) -> ir.Expr:
        keep = self.temporary()
        return ir.Do((self.decide("value", node, keep),), ir.Load(keep))

    def found(self, label: str, node: Any) -> ir.Stmt:
        """The step at which the unordered loop of this label stops early. See `order.found`."""
        return self.op(order.found, node, ir.Load(f"{label}.iterable"), ir.Load(f"{label}.count"))

    def for_each(
        self,
        clause: Any,
        iterable: ir.Expr,
        label: str,
        body: Sequence[ir.Stmt],
        orelse: ir.Body = (),
        unordered: bool = False,
    ) -> list[ir.Stmt]:
        """`clause` has a `target` and an `iter`. See `order` for `unordered`."""
        where, source = clause.iter, self.module.source
        held, position, item = f"{label}.cursor", f"{label}.count", f"{label}.item"
        step = self.op(library.step, where, ir.Load(held), ir.Load(position))
        span = self.module.span(clause.target, where)
        text = f"for {source(clause.target)} in {source(where)}"
        condition = ir.Condition(span, text, self.op(library.has_item, where, ir.Store(item, step)))
        first = (
            ir.Store(position, self.op(library.following, where, ir.Load(position))),
            *self.assign(clause.target, self.op(library.item_of, where, ir.Load(item))),
        )
        begin = order.begin if unordered else library.begin
        iterable = ir.Store(f"{label}.iterable", iterable) if unordered else iterable
        test = ir.Decide(ir.Decision("each", span, text, condition))
        return [
            ir.Store(held, self.op(begin, where, iterable)),
            ir.Store(position, ir.Const(library.START)),
            ir.Loop(label, span.line, test, (*first, *body), orelse=orelse),
        ]
