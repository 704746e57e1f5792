"""Translating expressions, calls aside."""

import ast
from abc import abstractmethod
from collections.abc import Sequence

from covanalyze.ir import uninterpreted as u
from covanalyze.ir.program import Unsupported
from covanalyze.ir.uninterpreted import Operation
from covanalyze.languages.common.comparing import all_of, any_of
from covanalyze.languages.python.comparing import evidence, operations
from covanalyze.languages.python.comparing.places import Places
from covanalyze.languages.python.syntax.scopes import Comprehension, opened_by

# The comparison that each is, and whether its operands change places.
_ORDERINGS = {
    ast.Lt: ("<", False),
    ast.LtE: ("<=", False),
    ast.Gt: ("<", True),
    ast.GtE: ("<=", True),
}


def _compared(operator: ast.cmpop, left: u.Expr, right: u.Expr, written: ast.expr) -> u.Expr:
    """`written` is the right operand's source."""
    found: u.Expr
    if isinstance(operator, ast.Is | ast.IsNot):
        is_null = u.IsNull(left) if right is u.NULL else None
        found = is_null or u.apply(operations.IDENTICAL, left, right)
    elif isinstance(operator, ast.In | ast.NotIn):
        consumes = evidence.may_be_iterator(written)
        found = u.apply(u.action("in") if consumes else operations.CONTAINED, left, right)
    else:
        symbol, reverse = _ORDERINGS.get(type(operator), ("==", False))
        found = u.Apply(operations.comparison(symbol), (left, right), reverse)
    return u.Not(found) if isinstance(operator, ast.IsNot | ast.NotIn | ast.NotEq) else found


class Expressions(Places):
    @abstractmethod
    def call(self, node: ast.Call, is_awaited: bool = False) -> u.Expr: ...

    @abstractmethod
    def closure(self, node: ast.Lambda) -> u.Expr: ...

    @abstractmethod
    def percent_format(self, node: ast.BinOp) -> u.Expr | None: ...

    def test(self, node: ast.expr) -> u.Expr:
        match node:
            case ast.BoolOp(operator, operands):
                join = all_of if isinstance(operator, ast.And) else any_of
                return join([*map(self.test, operands)])
        return u.Truth(self.value(node), reads=True)

    def value(self, node: ast.expr) -> u.Expr:
        match node:
            case ast.Name() | ast.Attribute():
                return self.read(node)
            case ast.Constant(held):
                return operations.literal(held)
            case ast.Call():
                return self.call(node)
            case ast.Await(ast.Call() as awaited):
                return self.call(awaited, is_awaited=True)
            case ast.Await(operand) | ast.Yield(operand) | ast.YieldFrom(operand):
                given = self.value(operand) if operand else u.NULL
                return u.apply(u.action(type(node).__name__), given)
            case ast.UnaryOp(ast.Not(), operand):
                return u.Not(self.test(operand))
            case ast.UnaryOp(operator, operand):
                return operations.unary(operator, self.value(operand))
            case ast.BinOp(left, symbol, right):
                return self.percent_format(node) or u.Apply(
                    operations.binary(type(symbol).__name__), (self.value(left), self.value(right))
                )
            case ast.BoolOp(junction, operands):
                return self._short_circuit(junction, [*map(self.value, operands)])
            case ast.Compare():
                return self._comparison(node)
            case ast.IfExp(test, if_true, if_false):
                return u.Choose(self.test(test), self.value(if_true), self.value(if_false))
            case ast.NamedExpr(target, assigned):
                store, load = self.shared.kept(self.value(assigned))
                return u.do(store, self.assign(target, load), load)
            case ast.Subscript(owner, index):
                read = operations.SLICED if isinstance(index, ast.Slice) else operations.ITEM
                return u.apply(read, self.value(owner), self.value(index))
            case ast.Slice():
                ends = (node.lower, node.upper, node.step)
                return u.apply(
                    Operation("slice"), *(self.value(it) if it else u.NULL for it in ends)
                )
            case ast.Starred(inner):
                return u.apply(u.action("*"), self.value(inner))
            case ast.JoinedStr(pieces):
                return operations.joined([*map(self.value, pieces)])
            case ast.FormattedValue(shown, conversion, layout):
                flag = chr(conversion) if conversion > 0 else ""
                spec = self.value(layout) if layout else None
                return operations.formatted(self.value(shown), flag, spec)
            case ast.Lambda():
                return self.closure(node)
            case ast.List() | ast.Tuple() | ast.Set() | ast.Dict():
                return self._display(node)
            case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
                return self._comprehension(node)
        raise Unsupported(type(node).__name__, node.lineno)

    def _short_circuit(self, junction: ast.boolop, operands: Sequence[u.Expr]) -> u.Expr:
        if len(operands) == 1:
            return operands[0]
        store, first = self.shared.kept(operands[0])
        rest = self._short_circuit(junction, operands[1:])
        branches = (rest, first) if isinstance(junction, ast.And) else (first, rest)
        return u.do(store, u.Choose(u.Truth(first, reads=True), *branches))

    def _comparison(self, node: ast.Compare) -> u.Expr:
        left, links = self.value(node.left), []
        for operator, each in zip(node.ops[:-1], node.comparators, strict=False):
            store, load = self.shared.kept(self.value(each))
            links.append(_compared(operator, left, store, each))
            left = load
        last = node.comparators[-1]
        links.append(_compared(node.ops[-1], left, self.value(last), last))
        return self._short_circuit(ast.And(), links)

    def _display(self, node: ast.List | ast.Tuple | ast.Set | ast.Dict) -> u.Expr:
        if isinstance(node, ast.Dict):
            items = []
            for key, each in zip(node.keys, node.values, strict=True):
                items += [self.value(key), self.value(each)] if key else self.spread(each)
            return u.Apply(operations.hashed("dict"), tuple(items))
        made = operations.LIST if isinstance(node, ast.List) else operations.TUPLE
        is_set = isinstance(node, ast.Set)
        return u.Apply(operations.hashed("set") if is_set else made, (*map(self.value, node.elts),))

    def spread(self, mapping: ast.expr) -> list[u.Expr]:
        """`**mapping`, as a key that nothing else has and a value."""
        return [u.Literal("**"), u.apply(u.action("**"), self.value(mapping))]

    def for_each(
        self, source: u.Expr, target: ast.expr, is_async: bool, body: u.Expr, at_end: u.Expr
    ) -> u.Expr:
        """`source` gives an iterator. `at_end` must leave the loop."""
        start, iterator = self.shared.kept(source)
        step, result = self.shared.kept(u.apply(u.action("next", is_async), iterator))
        is_done = u.apply(Operation("is exhausted", sort=u.Sort.BOOL), result)
        item = self.assign(target, result)
        return u.do(start, u.Repeat(u.do(step, u.Choose(is_done, at_end), item, body)))

    def iterator(self, node: ast.expr, is_async: bool) -> u.Expr:
        return u.apply(u.action("iter", is_async), self.value(node))

    def _comprehension(self, node: Comprehension) -> u.Expr:
        """As the loops that it stands for, so that it can be proved equal to them."""
        first = node.generators[0]
        source = self.iterator(first.iter, bool(first.is_async))
        entry = self.enter(opened_by(node))
        if isinstance(node, ast.GeneratorExp):
            if any(isinstance(each, ast.NamedExpr) for each in ast.walk(node)):
                raise Unsupported("an assignment in a generator expression", node.lineno)
            name = self.shared.temporary()
            loops = self._clauses(
                node, u.Load(name), u.apply(u.action("Yield"), self.value(node.elt))
            )
            made = u.Closure("generator", (name,), u.do(*entry, loops))
            return u.apply(Operation("generator", sort=u.Sort.OBJECT), source, made)
        kind = type(node).__name__.removesuffix("Comp").lower()
        start, result = self.shared.kept(operations.empty(kind))
        if isinstance(node, ast.DictComp):
            keep, key = self.shared.kept(self.value(node.key))
            add = u.do(keep, u.apply(u.action("set item"), self.value(node.value), result, key))
        else:
            method = operations.method_call("append" if isinstance(node, ast.ListComp) else "add")
            add = u.do(u.apply(method, result, self.value(node.elt)))
        return u.do(start, *entry, self._clauses(node, source, add), result)

    def _clauses(self, node: Comprehension, source: u.Expr, body: u.Expr) -> u.Expr:
        for each in reversed(node.generators):
            is_async, label = bool(each.is_async), self.shared.temporary()
            over = source if each is node.generators[0] else self.iterator(each.iter, is_async)
            chosen = u.Choose(all_of([*map(self.test, each.ifs)]), body)
            body = u.Block(
                label, self.for_each(over, each.target, is_async, chosen, u.Leave(label))
            )
        return body
