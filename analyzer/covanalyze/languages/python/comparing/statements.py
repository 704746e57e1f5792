"""Translating statements, and whole functions."""

import ast
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from covanalyze.ir import uninterpreted as u
from covanalyze.ir.program import Unsupported
from covanalyze.ir.uninterpreted import Effect, Operation, Sort
from covanalyze.languages.common.comparing import Translation, any_of
from covanalyze.languages.python.comparing import evidence, operations
from covanalyze.languages.python.comparing.calls import Calls
from covanalyze.languages.python.comparing.places import imported_as
from covanalyze.languages.python.program import functions, names
from covanalyze.languages.python.program.functions import Def
from covanalyze.languages.python.syntax.scopes import (
    Definition,
    Variable,
    bound_name,
    parameters_of,
    parent,
    scope_of,
    variable_of,
)

_SORTS = {"int": Sort.INT, "str": Sort.TEXT, "bool": Sort.BOOL, "float": Sort.FLOAT}
_MAY_BE_NONE = ("None", "Optional", "Any", "object")
# Whatever is called in a handler can ask for the exception, and a new one is chained to it.
_HANDLING = Operation("handling", Effect.ACTS)
_HANDLED = u.apply(Operation("handled", Effect.ACTS))


class _Targets(NamedTuple):
    """Where jumps go, and the exception that a bare `raise` raises again."""

    returns: Hashable = u.RETURN
    breaks: Hashable = None
    continues: Hashable = None
    handled: u.Expr | None = None


def translate(function: Def, shared: Translation, project: evidence.Evidence) -> u.Routine:
    translator = _Statements(shared, project)
    given = _parameters(function)
    sorts: dict[Hashable, Sort | None] = {it: _sort(function, it) for it in given}
    header = translator.header(function)
    body = u.do(header, *translator.enter(function.scope, given), translator.body(function))
    return shared.routine((_signature(function), function.convention), sorts, body)


def _parameters(function: Def) -> list[Variable]:
    return [function.scope.variables[each.name] for each in function.plain]


def _signature(function: Def, has_names: bool = True) -> Hashable:
    taken = [(it.name * has_names, it.role, it.default is None) for it in function.plain]
    return *taken, function.positional_only, function.is_async, function.is_generator


def _sort(function: Def, parameter: Variable) -> Sort | None:
    """An annotated parameter holds its declared type, unless its default is of another."""
    written = next(it for it in parameters_of(function.node.args) if it.arg == parameter.name)
    if parameter.name == function.receiver or written in (
        function.node.args.vararg,
        function.node.args.kwarg,
    ):
        return Sort.OBJECT
    default = function.default_nodes.get(parameter.name)
    declared = _SORTS.get(names.dotted(written.annotation))
    if declared and not function.wrappers:
        is_alike = (
            isinstance(default, ast.Constant) and operations.literal(default.value).sort is declared
        )
        return declared if default is None or is_alike else None
    texts = [ast.unparse(each) for each in (written.annotation, default) if each]
    return None if any(word in each for each in texts for word in _MAY_BE_NONE) else Sort.PRESENT


def _is_never_mutable(variable: Variable | None) -> bool:
    """Whether the local starts as a number or a text, and is only ever added to."""

    def keeps_it_so(binding: ast.AST) -> bool:
        match parent(binding):
            case ast.Assign(value=ast.Constant()) | ast.AnnAssign(value=ast.Constant()):
                return True
            case ast.AugAssign(op=ast.Add() | ast.Sub()):
                return True
            case ast.Assign(value=ast.BinOp(left, ast.Add() | ast.Sub())):
                return variable_of(left) is variable
        return False

    return bool(variable and variable.is_local and all(map(keeps_it_so, variable.bindings)))


class _Statements(Calls):
    _targets = _Targets()

    @contextmanager
    def _jumping(self, targets: _Targets) -> Iterator[None]:
        saved, self._targets = self._targets, targets
        yield
        self._targets = saved

    # Functions

    def header(self, function: Def) -> u.Expr:
        """What its `def` statement evaluates. A framework may act on the annotations too."""
        node, defaults = function.node, function.default_nodes.values()
        hints = [
            *(it.annotation for it in parameters_of(node.args)),
            getattr(node, "returns", None),
        ]
        parts = [*map(self.value, [*function.decorators, *defaults])]
        named = (names.class_named(it) for each in filter(None, hints) for it in ast.walk(each))
        self.shared.mentions.update(each.simple_name for each in named if each and each.is_enum)
        if function.is_decorated:
            parts += map(self._hint, filter(None, hints))
        return u.apply(Operation("define", Effect.ACTS), *parts)

    def _hint(self, annotation: ast.expr) -> u.Expr:
        if isinstance(annotation, ast.Constant) and isinstance(annotation.value, str):
            self.shared.mentions.add(u.ANY_NAME)
        return self.value(annotation)

    def body(self, function: Def, returns: Hashable = u.RETURN) -> u.Expr:
        with self._jumping(_Targets(returns)):
            if isinstance(function.node, ast.Lambda):
                return u.Leave(returns, self.value(function.node.body))
            return self._block(function.node.body)

    def inlined(self, helper: Def, arguments: Mapping[str, u.Expr]) -> u.Expr:
        given, label = _parameters(helper), self.shared.temporary()
        self.shared.stack.append(helper)
        body = u.Block(label, self.body(helper, label))
        self.shared.stack.pop()
        passed = (u.Store(each, arguments[each.name]) for each in given)
        return u.do(*passed, *self.enter(helper.scope, given), body)

    def closure(self, node: ast.Lambda | Definition) -> u.Expr:
        function = functions.defined_by(node)
        given = _parameters(function)
        body = u.do(*self.enter(function.scope, given), self.body(function))
        # The names of its parameters matter, unless it is certainly called by position.
        above = parent(node)
        is_key = isinstance(above, ast.keyword) and above.arg == "key"
        is_mapped = isinstance(above, ast.Call) and names.dotted(above.func) in ("map", "filter")
        signature = _signature(function, has_names=not (is_key or is_mapped))
        taken = parameters_of(node.args)
        hints = [*(each.annotation for each in taken), getattr(node, "returns", None)]
        key = function.simple_name, signature, *(each and ast.dump(each) for each in hints)
        made = u.Closure(key, tuple(given), body)
        if not (function.decorators or function.default_nodes):
            return made
        return u.do(self.header(function), u.apply(u.action("decorate"), made))

    # Statements

    def _block(self, nodes: Sequence[ast.stmt]) -> u.Expr:
        return u.do(*map(self._statement, nodes))

    def _statement(self, node: ast.stmt) -> u.Expr:
        match node:
            case ast.Expr(ast.Call() as call) if evidence.logs(call):
                return self.logged(call)
            case ast.Expr(value):
                return self.value(value)
            case ast.Pass() | ast.Global() | ast.Nonlocal() | ast.AnnAssign(ast.Name(), value=None):
                return u.NULL
            case ast.Assign(targets, value):
                return self._assignment(targets, value)
            case ast.AnnAssign(target, value=ast.expr() as value):
                return self._assignment([target], value)
            case ast.AugAssign():
                return self._augmented(node)
            case ast.Delete(targets):
                return u.do(*map(self.delete, targets))
            case ast.Return(result):
                return u.Leave(self._targets.returns, self.value(result) if result else u.NULL)
            case ast.Break():
                return u.Leave(self._targets.breaks)
            case ast.Continue():
                return u.Leave(self._targets.continues)
            case ast.If(test, body, orelse):
                return u.Choose(self.test(test), self._block(body), self._block(orelse))
            case ast.While() | ast.For() | ast.AsyncFor():
                return self._loop(node)
            case ast.Raise():
                return u.throw(self._raised(node))
            case ast.Assert(test, message):
                error = u.apply(
                    u.action("AssertionError"), *map(self.value, filter(None, [message]))
                )
                is_checked = u.apply(Operation("__debug__", sort=Sort.BOOL))
                return u.Choose(is_checked, u.Choose(self.test(test), u.NULL, u.throw(error)))
            case ast.Try():
                return self._try(node)
            case ast.With(items) | ast.AsyncWith(items):
                return self._with(node, items)
            case ast.FunctionDef() | ast.AsyncFunctionDef() if not getattr(node, "type_params", ()):
                return self._define(node, self.closure(node))
            case ast.Import(aliases) | ast.ImportFrom(names=aliases):
                return u.do(*map(self._import, aliases))
        raise Unsupported(type(node).__name__, node.lineno)

    def _define(self, node: ast.AST, value: u.Expr) -> u.Expr:
        variable = scope_of(node).lookup(bound_name(node) or "")
        assert variable is not None
        return self.bind(variable, value)

    def _import(self, alias: ast.alias) -> u.Expr:
        self.shared.mentions.add(alias.name.rpartition(".")[2])
        found = names.imported(alias)
        if cls := getattr(found, "cls", None):
            self.mention_members(cls)
        self.shared.mentions.add(
            getattr(getattr(found, "function", None), "simple_name", alias.name)
        )
        importing = u.action("import", imported_as(alias))._replace(sort=Sort.PRESENT)
        return self._define(alias, u.apply(importing))

    def _assignment(self, targets: Sequence[ast.expr], value: ast.expr) -> u.Expr:
        match targets, value:
            case [ast.Tuple(places)], ast.Tuple(items) if len(places) == len(items):
                if not any(isinstance(each, ast.Starred) for each in (*places, *items)):
                    stores, loads = zip(
                        *(self.shared.kept(self.value(it)) for it in items), strict=True
                    )
                    return u.do(*stores, *map(self.assign, places, loads))
        store, load = self.shared.kept(self.value(value))
        return u.do(store, *(self.assign(each, load) for each in targets))

    def _augmented(self, node: ast.AugAssign) -> u.Expr:
        target, is_plain = node.target, _is_never_mutable(variable_of(node.target))
        operation = (operations.binary if is_plain else operations.in_place)(type(node.op).__name__)

        def updated(old: u.Expr) -> u.Expr:
            return u.Apply(operation, (old, self.value(node.value)))

        if isinstance(target, ast.Name):
            return self.assign(target, updated(self.read(target)))
        store, owner = self.shared.kept(self.value(target.value))
        if isinstance(target, ast.Attribute):
            new = updated(self.attribute(target, owner))
            return u.do(store, self.set_attribute(target, new, owner))
        keep, index = self.shared.kept(self.value(target.slice))
        read = operations.SLICED if isinstance(target.slice, ast.Slice) else operations.ITEM
        new = updated(u.apply(read, owner, index))
        return u.do(store, keep, u.apply(u.action("set item"), new, owner, index))

    def _loop(self, node: ast.While | ast.For | ast.AsyncFor) -> u.Expr:
        breaks, ends, continues = (self.shared.temporary() for _ in range(3))
        with self._jumping(self._targets._replace(breaks=breaks, continues=continues)):
            body = u.Block(continues, self._block(node.body))
        if isinstance(node, ast.While):
            loop: u.Expr = u.Repeat(u.Choose(self.test(node.test), body, u.Leave(ends)))
        else:
            is_async = isinstance(node, ast.AsyncFor)
            source = self.iterator(node.iter, is_async)
            loop = self.for_each(source, node.target, is_async, body, u.Leave(ends))
        return u.Block(breaks, u.do(u.Block(ends, loop), self._block(node.orelse)))

    def _raised(self, node: ast.Raise) -> u.Expr:
        if node.exc is None:
            return self._targets.handled or u.apply(u.action("raise again"))
        if node.cause is None:
            return self.value(node.exc)
        return u.apply(u.action("raise from"), self.value(node.exc), self.value(node.cause))

    def _try(self, node: ast.Try) -> u.Expr:
        found, caught = self._block(node.body), self.shared.temporary()
        error = u.Load(caught)
        chain: u.Expr = u.throw(error)
        for each in reversed(node.handlers):
            with self._jumping(self._targets._replace(handled=error)):
                body = self._block(each.body)
            after: u.Expr = _HANDLED
            if each.name:
                body = u.do(self._define(each, error), body)
                after = u.do(self._define(each, u.UNBOUND), after)
            handler = u.do(u.apply(_HANDLING, error), u.Finally(body, after))
            chain = u.Choose(self._catches(each.type, error), handler, chain)
        if node.handlers:
            found = u.Catch(found, caught, chain, self._block(node.orelse))
        if not node.finalbody:
            return found
        with self._jumping(self._targets._replace(handled=None)):
            cleanup = self._block(node.finalbody)
        # The cleanup runs as a handler does if an exception is on its way.
        failure = self.shared.temporary()
        marked = u.do(u.apply(_HANDLING, u.Load(failure)), u.throw(u.Load(failure)))
        return u.Finally(u.Catch(found, failure, marked), cleanup)

    def _catches(self, written: ast.expr | None, error: u.Expr) -> u.Expr:
        if written is None:
            return u.TRUE
        listed = written.elts if isinstance(written, ast.Tuple) else [written]
        is_static = all(map(names.static, listed))
        test = Operation("catches", sort=Sort.BOOL)
        return any_of(
            [u.apply(test, error, self.value(it)) for it in (listed if is_static else [written])]
        )

    def _with(self, node: ast.With | ast.AsyncWith, items: Sequence[ast.withitem]) -> u.Expr:
        if not items:
            return self._block(node.body)
        kind, target = type(node).__name__, items[0].optional_vars
        start, manager = self.shared.kept(self.value(items[0].context_expr))
        enter, entered = self.shared.kept(u.apply(u.action(kind, "enter"), manager))
        body = u.do(self.assign(target, entered) if target else u.NULL, self._with(node, items[1:]))
        caught, leaving = self.shared.temporary(), u.action(kind, "exit")
        is_swallowed = u.Truth(u.apply(leaving, manager, u.Load(caught)), reads=True)
        failed = u.Choose(is_swallowed, u.NULL, u.throw(u.Load(caught)))
        return u.do(
            start, enter, self.shared.closing(body, failed, caught, u.apply(leaving, manager))
        )
