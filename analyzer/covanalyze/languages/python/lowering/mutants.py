"""The faults that can be planted in a function. Logging has none: it is no part of behaviour."""

import ast
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any

from covanalyze.ir import nodes as ir
from covanalyze.ir.mutants import Fault
from covanalyze.languages.common.mutants import (
    COMPARISONS,
    NOTHING,
    Planter,
    other_junction,
    twin,
)
from covanalyze.languages.python import library
from covanalyze.languages.python.lowering.decisions import COMPARISON_SYMBOLS, holds
from covanalyze.languages.python.lowering.expressions import SYMBOLS
from covanalyze.languages.python.lowering.places import literal, lowered_in
from covanalyze.languages.python.program import closures, functions, names
from covanalyze.languages.python.program.functions import Def
from covanalyze.languages.python.syntax.scopes import (
    Definition,
    parent,
    scope_of,
    statement_of,
    steps_up,
)
from covanalyze.languages.python.syntax.words import words

_ARITHMETIC = {
    **{"+": "-", "-": "+", "*": "/", "/": "*", "//": "*", "%": "//", "**": "*"},
    **{"&": "|", "|": "&", "^": "|", "<<": ">>", ">>": "<<"},
}
# Each gives a value like the one that it is applied to, so code still runs if it is dropped.
_ADJUSTING_METHODS = words(
    "capitalize casefold ljust lower lstrip quantize removeprefix removesuffix replace rjust "
    "rstrip strip swapcase title upper zfill"
)
_ADJUSTING_FUNCTIONS = words("abs math.ceil math.floor reversed round sorted")
# The order of their first two arguments means nothing, or no other order can run.
_NO_SWAPS = words("getattr hasattr isinstance issubclass max min setattr super typing.cast")
# Between two operands: what closes the first, the operator, and what opens the second.
_GAP = re.compile(rb"(?:[)\s\\]|#[^\n]*)*(.+?)(?:[(\s\\]|#[^\n]*)*", re.DOTALL)


def _is_logging(node: ast.AST) -> bool:
    match node:
        case ast.Expr(value):
            return _is_logging(value)
        case ast.Call(ast.Attribute(holder, name) as callee):
            is_logger = "log" in ast.unparse(holder).lower() and library.effects.is_logging(name)
            return is_logger or names.dotted(callee) == "warnings.warn"
        case ast.If(_, body, orelse):
            return all(map(_is_logging, [*body, *orelse]))
    return False


def _nodes(function: Def) -> Iterator[ast.AST]:
    """Those of its body. A closure that it hands out has mutants of its own."""
    body = function.node.body
    waiting = list(body) if isinstance(body, list) else [body]
    while waiting:
        node = waiting.pop()
        is_function = isinstance(node, Definition | ast.Lambda)
        if _is_logging(node) or (is_function and closures.way_out(functions.defined_by(node))):
            continue
        yield node
        # Before Python 3.12, not every expression can stand in an f-string.
        waiting += () if isinstance(node, ast.JoinedStr) else ast.iter_child_nodes(node)


def _is_text(node: ast.expr) -> bool:
    if isinstance(node, ast.BinOp):
        return _is_text(node.left) or _is_text(node.right)
    is_literal = isinstance(node, ast.Constant) and isinstance(node.value, str | bytes)
    return is_literal or isinstance(node, ast.JoinedStr)


def _is_assigned_earlier(target: ast.Name) -> bool:
    """Otherwise the fault of leaving it unassigned shows in any run."""
    variable = scope_of(target).lookup(target.id)
    if variable is None or not variable.is_local:
        return True
    earlier: set[ast.AST] = set()
    for inner, outer in steps_up(statement_of(target)):
        earlier.add(outer)
        for _, block in ast.iter_fields(outer):
            if isinstance(block, list) and inner in block:
                earlier.update(block[: block.index(inner)])
    return any(isinstance(it, ast.arg) or statement_of(it) in earlier for it in variable.bindings)


class _Mutator(Planter):
    def __init__(self, function: Def) -> None:
        self._module = function.module
        self._lowered = lowered_in(function.module)
        super().__init__(function.module.data, [function.body])

    def _made(self, role: str, node: ast.AST) -> Any:
        """What lowering made of the node in this role, if that is in the body."""
        made = self._lowered.get((role, node), ())
        found = [it for it in made if all(map(self.has, it if isinstance(it, list) else [it]))]
        return found[0] if len(found) == 1 else None

    def _source(self, node: ast.AST) -> str:
        span = self._module.span(node)
        return self.text(span.start, span.end)

    def _operator(self, left: ast.AST, right: ast.AST, new: str) -> tuple[int, int, str]:
        """The edit that replaces the operator between two operands."""
        start, end = self._module.span(left).end, self._module.span(right).start
        found = _GAP.fullmatch(self._module.data, start, end)
        assert found is not None
        return *found.span(1), new

    def visit(self, node: Any) -> None:
        span = self._module.span(node) if hasattr(node, "lineno") else None
        if span is None:
            return
        self._logic(node, span)
        match node:
            case ast.Compare():
                self._comparisons(node, span)
            case ast.BinOp() | ast.AugAssign():
                self._arithmetic(node, span)
            case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as number)):
                self._number(node, span, -number)
            case ast.UnaryOp(ast.USub(), operand) if made := self._made("value", node):
                self.plant("negation", span, self._source(operand), {made: made.args[0]})
            case ast.Constant(bool(value)) if made := self._made("value", node):
                self.plant("constant", span, str(not value), {made: literal(not value)})
            case ast.Constant(int() | float() as number):
                self._number(node, span, number)
            case ast.Return(ast.expr() as value) | ast.Lambda(body=value):
                self._result(value)
            case ast.Call():
                self._adjustment(node, span)
                self._arguments(node, span)
        if isinstance(node, ast.stmt):
            self._drop(node, span)

    def _logic(self, node: ast.AST, span: ir.Span) -> None:
        made = self._made("logic", node)
        if made and not isinstance(node, ast.Constant):
            self.plant_outcomes(made, span, ("or True", "and False"))
        if isinstance(node, ast.BoolOp) and made:
            other = other_junction(made)
            edits = [self._operator(*pair, other.operator) for pair in pairwise(node.values)]
            self.plant_logic("logic", span, self.edited(span, edits), made, other)
        elif isinstance(node, ast.UnaryOp) and isinstance(made, ir.Not):
            text = self._source(node.operand)
            text = f"bool({text})" if made.keep else text
            self.plant_logic("negation", span, text, made, ir.Not(ir.Not(made.operand), made.keep))
        elif isinstance(made, ir.Condition) and not isinstance(node, ast.Compare | ast.Constant):
            assert isinstance(made.test, ir.Op)
            is_kept = isinstance(made.test.args[0], ir.Store)  # as in `name or default`
            if is_kept or isinstance(parent(node), ast.UnaryOp):
                return
            is_loose = isinstance(node, ast.IfExp | ast.NamedExpr | ast.Lambda)
            text = f"({self._source(node)})" if is_loose else self._source(node)
            self.plant_logic("negation", span, f"not {text}", made, ir.Not(made))

    def _comparisons(self, node: ast.Compare, span: ir.Span) -> None:
        operands = [node.left, *node.comparators]
        for left, operator, right in zip(operands, node.ops, node.comparators, strict=False):
            tested, kept = self._made("test", right), self._made("comparison", right)
            for symbol in COMPARISONS[COMPARISON_SYMBOLS[type(operator)]] if tested or kept else ():
                made, model = tested or kept, (holds if tested else library.comparison)(symbol)
                text = self.edited(span, [self._operator(left, right, symbol)])
                self.plant("comparison", span, text, {made: replace(made, model=model)})

    def _arithmetic(self, node: ast.BinOp | ast.AugAssign, span: ir.Span) -> None:
        is_update = isinstance(node, ast.AugAssign)
        left, right = (
            (node.target, node.value)
            if isinstance(node, ast.AugAssign)
            else (node.left, node.right)
        )
        symbol = _ARITHMETIC.get(SYMBOLS[type(node.op)])
        made = self._made("update", left) if is_update else self._made("value", node)
        if not (symbol and made) or _is_text(left) or _is_text(right):
            return
        if symbol == "&" and not is_update and ast.BinOp in (type(left), type(right)):
            return  # it would bind more tightly than its operands' own operators
        model = (library.in_place if is_update else library.binary)(symbol)
        text = self.edited(span, [self._operator(left, right, symbol + "=" * is_update)])
        self.plant("arithmetic", span, text, {made: replace(made, model=model)}, is_update)

    def _number(self, node: ast.expr, span: ir.Span, number: float) -> None:
        """A limit in an ordering comparison moves either way."""
        above = parent(node)
        is_limit = isinstance(above, ast.Compare) and all(
            isinstance(each, ast.Lt | ast.LtE | ast.Gt | ast.GtE) for each in above.ops
        )
        for other in (number + 1, number - 1)[: 1 + is_limit]:
            if other != number and abs(other) < 1e300 and (made := self._made("value", node)):
                self.plant("constant", span, repr(other), {made: literal(other)})

    def _result(self, value: ast.expr) -> None:
        is_plain = isinstance(value, ast.Constant) and isinstance(value.value, bool | None)
        if not is_plain and (made := self._made("value", value)):
            swaps = {made: ir.Do((twin(made),), NOTHING)}
            self.plant("result", self._module.span(value), "None", swaps)

    def _adjustment(self, node: ast.Call, span: ir.Span) -> None:
        kept = None
        if isinstance(node.func, ast.Attribute) and node.func.attr in _ADJUSTING_METHODS:
            kept = None if names.static(node.func) else node.func.value
        elif names.dotted(node.func) in _ADJUSTING_FUNCTIONS and node.args:
            kept = node.args[0]
        if kept is None or isinstance(parent(node), ast.Expr | ast.Await):
            return
        if not isinstance(kept, ast.GeneratorExp) and (
            (made := self._made("value", node)) and (inner := self._made("value", kept))
        ):
            self.plant("call", span, self._source(kept), {made: inner})

    def _arguments(self, node: ast.Call, span: ir.Span) -> None:
        if len(node.args) < 2 or names.dotted(node.func) in _NO_SWAPS:
            return
        pair = node.args[:2]
        first, second = (self._made("value", each) for each in pair)
        texts = [self._source(each) for each in pair]
        is_bare = any(isinstance(each, ast.NamedExpr | ast.GeneratorExp) for each in pair)
        if first and second and texts[0] != texts[1] and not is_bare:
            spans = map(self._module.span, pair)
            texts = [f"({it})" if "\n" in it else it for it in texts]
            edits = [(it.start, it.end, new) for it, new in zip(spans, texts[::-1], strict=True)]
            swaps = {first: twin(second), second: twin(first)}
            self.plant("arguments", span, self.edited(span, edits), swaps)

    def _drop(self, node: ast.stmt, span: ir.Span) -> None:
        made = self._made("statement", node)
        swaps: dict[ir.Stmt, ir.Stmt] = dict.fromkeys(made or (), NOTHING)
        match node:
            case ast.Expr(ast.Call() | ast.Await()):
                self.plant("call", span, "", swaps, is_statement=True)
            case ast.Raise() | ast.Break() | ast.Continue():
                self.plant("jump", span, "", swaps, is_statement=True)
            case ast.AugAssign():
                self.plant("assignment", span, "", swaps, is_statement=True)
            case ast.Assign([target], value) | ast.AnnAssign(target, _, ast.expr() as value):
                is_lasting = isinstance(target, ast.Attribute | ast.Subscript)
                if not (
                    is_lasting or (isinstance(target, ast.Name) and _is_assigned_earlier(target))
                ):
                    return
                text = ""
                if any(
                    isinstance(it, ast.Call | ast.Await | ast.NamedExpr) for it in ast.walk(value)
                ):
                    if not (made and (inner := self._made("value", value))):
                        return
                    swaps[made[-1]], text = inner, self._source(value)
                    text = f"({text})" if "\n" in text or isinstance(value, ast.NamedExpr) else text
                self.plant("assignment", span, text, swaps, is_statement=True)


def faults(function: Def) -> list[Fault]:
    """May raise `Unsupported`."""
    mutator = _Mutator(function)
    for node in _nodes(function):
        mutator.visit(node)
    return mutator.faults()
