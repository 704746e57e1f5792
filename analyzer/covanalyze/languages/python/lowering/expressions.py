"""Operators, displays, calls, comprehensions and nested functions."""

import ast
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from covanalyze.ir import nodes as ir
from covanalyze.ir.program import Unsupported
from covanalyze.languages.python import library
from covanalyze.languages.python.library import coroutines
from covanalyze.languages.python.library.generators import own, release
from covanalyze.languages.python.lowering import order
from covanalyze.languages.python.lowering.call_models import lower_call
from covanalyze.languages.python.lowering.decisions import Decisions, is_logic
from covanalyze.languages.python.lowering.places import NONE, literal
from covanalyze.languages.python.program import closures, functions, names, queries
from covanalyze.languages.python.program.classes import Super
from covanalyze.languages.python.program.foreign_names import dotted_path
from covanalyze.languages.python.program.functions import SOURCE, Def
from covanalyze.languages.python.program.routines import Closure
from covanalyze.languages.python.semantics import calls, generators
from covanalyze.languages.python.syntax import yields
from covanalyze.languages.python.syntax.expressions import BINARY, UNARY
from covanalyze.languages.python.syntax.nodes import Template
from covanalyze.languages.python.syntax.scopes import (
    SEARCHING,
    Comprehension,
    opened_by,
    place,
    scope_of,
)
from covanalyze.languages.python.syntax.words import words
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import Unmodelled, Value

SYMBOLS: dict[type, str] = {kind: symbol for symbol, (kind, _) in BINARY.items()}
SYMBOLS |= {kind: symbol for symbol, kind in UNARY.items()}
# These can get at the function's variables, or at the exception that it is handling.
_SEEING_LOCALS = words(
    "eval exec locals gc.get_objects gc.get_referrers inspect.currentframe inspect.stack "
    "sys._getframe sys.exc_info sys.exception"
)
_NEW: dict[type, Callable[..., Value]] = {
    ast.List: library.new_list,
    ast.Tuple: library.new_tuple,
    ast.Set: library.new_set,
}


def _grow(method: str, m: Machine, collection: Value, *items: Value) -> Value:
    library.call_method(m, collection, method, items, {})
    return collection


def _merge(m: Machine, target: Value, source: Value) -> Value:
    """`{**source}` takes only a mapping, where `update` takes pairs too."""
    m.raise_if(
        library.kinds.term_of(library.truth(m, library.match_mapping(m, source))) is False,
        "TypeError",
    )
    return _grow("update", m, target, source)


def _formatted(conversion: str, m: Machine, value: Value, spec: Value | None = None) -> Value:
    return library.format_value(m, value, conversion, spec)


def _expose_locals(m: Machine) -> None:
    if m.proving:
        m.unknowns.escape(m.state.locals.values())


def _stop_iteration(m: Machine) -> Value:
    m.fail("StopIteration")


def _awaited(m: Machine, result: Value) -> Value:
    """`await` of a call. Other tasks run here: in rows there are none, and proofs allow for any."""
    if m.proving:
        m.unknown("await", [result])
    return coroutines.completed(m, result)


def _closure(function: Def, m: Machine, captured: dict[str, Value], *defaults: Value) -> Value:
    return Closure(function, captured, dict(zip(function.default_nodes, defaults, strict=True)))


def _handed_out(function: Def, m: Machine, *values: Value) -> Value:
    captured = dict(zip((each.local for each in function.scope.captured), values, strict=False))
    return _closure(function, m, captured, *values[len(captured) :])


def _start(m: Machine, function: Value, *args: Value) -> Value:
    return calls.call(m, function, args, {})


def _owned(m: Machine, generator: Value) -> Value:
    own(m, generator)
    return generator


def _label(clause: ast.comprehension) -> str:
    return "$for:{}:{}".format(*place(clause.target))


class Expressions(Decisions):
    def value(self, node: ast.expr) -> ir.Expr:
        return self.noted("value", node, self._new_value(node))

    def _new_value(self, node: ast.expr) -> ir.Expr:
        if isinstance(node, ast.Compare) and queries.is_clause(node):
            return self.clause(node)
        if is_logic(node):
            return self.logic_value(node)
        match node:
            case ast.Constant(value):
                try:
                    return literal(value)
                except Unmodelled as error:
                    return self.unknown(str(error), node)
            case ast.Name():
                return self.name(node)
            case ast.Attribute():
                return self.attribute(node)
            case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as number)):
                return literal(-number)
            case ast.UnaryOp(operator, operand):
                return self.op(library.unary(SYMBOLS[type(operator)]), node, self.value(operand))
            case ast.BinOp(left, operator, right):
                model = library.binary(SYMBOLS[type(operator)])
                return self.op(model, node, self.value(left), self.value(right))
            case ast.Subscript(owner, key):
                return self.op(library.get_item, node, self.value(owner), self.value(key))
            case ast.Slice(lower, upper, step):
                return self.op(library.new_slice, node, *map(self.optional, (lower, upper, step)))
            case ast.IfExp(test, body, orelse):
                return ir.Choose(self.decide("ternary", test), self.value(body), self.value(orelse))
            case ast.NamedExpr(target, value):
                kept = ir.Store(self.temporary(), self.value(value))
                return ir.Do((kept, *self.assign(target, ir.Load(kept.name))), ir.Load(kept.name))
            case ast.Call():
                return self._call(node)
            case ast.List() | ast.Tuple() | ast.Set():
                return self._display(node)
            case ast.Dict():
                return self._dictionary(node)
            case ast.JoinedStr(values):
                return self.op(library.join_text, node, *map(self.value, values))
            case ast.FormattedValue(value, conversion, spec):
                model = partial(_formatted, chr(conversion) if conversion > 0 else "")
                return self.op(model, node, *(self.value(each) for each in (value, spec) if each))
            case Template(values):
                return self.unknown("a template string", node, *map(self.value, values))
            case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
                return self._comprehension(node)
            case ast.Lambda():
                return self.closure(node)
            case ast.Yield(value):
                return self.yielded(node, self.optional(value))
            case ast.YieldFrom(value):
                return self.yielded(node, self.op(generators.delegation, node, self.value(value)))
            case ast.Await(ast.Call() as call):
                waits = names.dotted(call.func) == "asyncio.sleep"
                before = [self.op(coroutines.give_way, node)] if waits else []
                return ir.Do(tuple(before), self.op(_awaited, node, self.value(call)))
            case ast.Await(value):
                return self.op(coroutines.awaited, node, self.value(value))
        raise Unsupported(self.module.source(node), node.lineno)

    def optional(self, node: ast.expr | None) -> ir.Expr:
        return NONE if node is None else self.value(node)

    def addition(
        self, node: ast.expr, one: str = "append", many: str = "extend"
    ) -> tuple[str, ir.Expr]:
        """The method that adds `item` or `*items` to a collection, and its argument."""
        if isinstance(node, ast.Starred):
            return many, self.value(node.value)
        return one, self.value(node)

    def yielded(self, node: ast.expr, value: ir.Expr) -> ir.Expr:
        guarded = not isinstance(node, ast.GeneratorExp) and yields.is_guarded(
            node, scope_of(node).function.node
        )
        return ir.Yield(value, generators.eagerly, node.lineno, guarded)

    def captured(self, node: ast.AST) -> tuple[ir.Load, ...]:
        return tuple(ir.Load(each.local) for each in opened_by(node).captured)

    def closure(self, node: Any) -> ir.Expr:
        function = functions.defined_by(node)
        defaults = tuple(map(self.value, function.default_nodes.values()))
        if closures.way_out(function):
            return self.op(partial(_handed_out, function), node, *self.captured(node), *defaults)
        return ir.Nested(function, self.captured(node), partial(_closure, function), defaults)

    def _display(self, node: ast.List | ast.Tuple | ast.Set) -> ir.Expr:
        if not any(isinstance(each, ast.Starred) for each in node.elts):
            items = [self.value(each) for each in node.elts]
            return self.op(_NEW[type(node)], node, *items)
        made: ir.Expr = self.op(library.new_list, node)
        for each in node.elts:
            method, item = self.addition(each)
            made = self.op(partial(_grow, method), each, made, item)
        convert = library.builtin(type(node).__name__.lower())
        return (
            made if isinstance(node, ast.List) else self.op(_start, node, ir.Const(convert), made)
        )

    def _dictionary(self, node: ast.Dict) -> ir.Expr:
        count = [*node.keys, None].index(None)
        pairs = list(zip(node.keys, node.values, strict=True))
        made = self.op(
            library.new_dict, node, *(self.optional(one) for pair in pairs[:count] for one in pair)
        )
        for key, value in pairs[count:]:
            more = self.value(value)
            more = self.op(library.new_dict, key, self.value(key), more) if key else more
            made = self.op(_merge, value, made, more)
        return made

    def _super(self, node: ast.Call) -> ir.Expr:
        scope = scope_of(node)
        method = (
            functions.defined_by(scope.node)
            if isinstance(scope.node, ast.FunctionDef | ast.AsyncFunctionDef)
            else None
        )
        if method is None or (owner := method.owner) is None or not method.plain:
            return self.unknown("super()", node)
        receiver = self.read(scope.variables[method.plain[0].name], node)
        return self.op(lambda m, held: m.split(held, lambda one: Super(owner, one)), node, receiver)

    def _call(self, node: ast.Call) -> ir.Expr:
        name = names.dotted(node.func) or dotted_path(node.func)
        if name == "super" and not node.args:
            return self._super(node)
        first = node.args[0] if node.args else None
        if name in SEARCHING and isinstance(first, ast.GeneratorExp) and opened_by(first).is_inline:
            return self._search(name, first, node.args[1:])
        if name == "next" and first and (made := self.fresh_generator(first)):
            return self._first_item(made, node)
        if name == "typing.cast" and len(node.args) == 2:
            return self.value(node.args[1])
        if name in _SEEING_LOCALS or (name == "vars" and not node.args):
            return ir.Do((self.op(_expose_locals, node),), lower_call(self, node))
        return lower_call(self, node)

    def fresh_generator(self, node: ast.expr) -> ir.Store | None:
        """For a call that makes a generator with something to clean up: that call, kept in a
        temporary. Nothing else holds the generator, so the caller must `release` it."""
        found = names.callee(node) if isinstance(node, ast.Call) else None
        function = found[0] if found else None
        if function is None or function.wrappers or function.is_async:
            return None
        pauses = [*function.scope.all(ast.Yield), *function.scope.all(ast.YieldFrom)]
        if not any(yields.is_guarded(each, function.node) for each in pauses):
            return None
        return ir.Store(self.temporary(), self.op(_owned, node, self.value(node)))

    def releasing(self, made: ir.Store, node: Any, body: Sequence[ir.Stmt]) -> list[ir.Stmt]:
        cleanup = self.op(release, node, ir.Load(made.name))
        return [made, ir.Try(tuple(body), self.temporary(), cleanup=(cleanup,))]

    def _first_item(self, made: ir.Store, node: ast.Call) -> ir.Expr:
        args = (
            ir.Const(library.builtin("next")),
            ir.Load(made.name),
            *map(self.value, node.args[1:]),
        )
        item = ir.Store(self.temporary(), self.op(_start, node, *args))
        return ir.Do(tuple(self.releasing(made, node, [item])), ir.Load(item.name))

    def clauses(self, node: Comprehension, innermost: list[ir.Stmt]) -> list[ir.Stmt]:
        scope, body = opened_by(node), innermost
        for clause in reversed(node.generators):
            for test in reversed(clause.ifs):
                body = [ir.If(self.decide("filter", test), tuple(body))]
            passed = clause is node.generators[0] and not scope.is_inline
            source = ir.Load(SOURCE) if passed else self.value(clause.iter)
            if clause.is_async and not passed:
                source = self.op(coroutines.begin, clause.iter, source)
            unordered = order.is_unordered(node) and not clause.is_async
            body = self.for_each(clause, source, _label(clause), body, unordered=unordered)
        return [*self.new_cells(scope), *body]

    def _comprehension(self, node: Comprehension) -> ir.Expr:
        if not opened_by(node).is_inline:
            first = node.generators[0]
            source = self.value(first.iter)
            source = self.op(coroutines.begin, node, source) if first.is_async else source
            source = self.op(library.new_iterator, node, source)
            return self.op(_start, node, self.closure(node), source)
        made = ir.Load(self.temporary())
        new: Callable[..., Value]
        if isinstance(node, ast.DictComp):
            new = library.new_dict
            parts = [self.value(each) for each in (node.key, node.value) if each]  # `**d` is one
            add = self.op(library.set_item if parts[1:] else _merge, node, made, *parts)
        elif isinstance(node, ast.SetComp):
            new = library.new_set
            method, item = self.addition(node.elt, "add", "update")
            add = self.op(partial(_grow, method), node, made, item)
        else:
            new = library.new_list
            method, item = self.addition(node.elt)
            add = self.op(partial(_grow, method), node, made, item)
        return ir.Do((ir.Store(made.name, self.op(new, node)), *self.clauses(node, [add])), made)

    def _search(self, name: str, node: ast.GeneratorExp, default: Sequence[ast.expr]) -> ir.Expr:
        """`any`, `all` and `next` stop at the first item that settles them."""
        result, label = self.temporary(), self.temporary()
        leave = ir.Jump("break", label)
        if name == "next":
            start = [ir.Store(result, self.value(each)) for each in default]
            ending = [] if default else [self.op(_stop_iteration, node)]
            body = self.clauses(node, [ir.Store(result, self.value(node.elt)), leave])
            return ir.Do((*start, ir.Labelled(label, (*body, *ending))), ir.Load(result))
        settled: ir.Body = ir.Store(result, literal(name == "any")), leave
        if order.is_unordered(node):
            settled = self.found(_label(node.generators[0]), node), *settled
        test = ir.Do((), self.truth(node.elt))  # it is a value: its outcomes are no goals
        body = self.clauses(
            node, [ir.If(test, settled) if name == "any" else ir.If(test, (), settled)]
        )
        return ir.Do(
            (ir.Store(result, literal(name == "all")), ir.Labelled(label, tuple(body))),
            ir.Load(result),
        )
