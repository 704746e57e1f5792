"""The user's functions: their parameters, decorators and bodies, and the functions they name."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Literal

from covanalyze.ir import nodes as ir
from covanalyze.ir.program import Parameter
from covanalyze.languages.python.library.frameworks import facts
from covanalyze.languages.python.program import classes, data_classes, names
from covanalyze.languages.python.program.modules import program_of
from covanalyze.languages.python.program.routines import Closure, Routine, SourceFunction
from covanalyze.languages.python.program.values import DeclaredVariable
from covanalyze.languages.python.source.project import Module, module_of, per_module
from covanalyze.languages.python.syntax import yields
from covanalyze.languages.python.syntax.scopes import (
    Definition,
    Scope,
    ancestors,
    is_asynchronous,
    opened_by,
    parameters_of,
    parent,
    scope_of,
    statement_of,
    variable_of,
)

Kind = Literal["function", "method", "static", "class", "property", "cached", "setter", "deleter"]

# The parameter of a generator expression: an iterator over its first iterable.
SOURCE = "$source"
MOST_CALLEES = 300
_KINDS: dict[str, Kind] = {
    "staticmethod": "static",
    "classmethod": "class",
    "property": "property",
    "abc.abstractproperty": "property",
    "functools.cached_property": "cached",
}
_CACHES = ("functools.lru_cache", "functools.cache")
# Decorators that leave what a call does as it is.
_TRANSPARENT = (
    *_CACHES,
    "abc.abstractmethod",
    "functools.wraps",
    "typing.final",
    "typing.no_type_check",
    "typing.override",
    "typing.overload",
)
_CONTEXT_MANAGERS = {False: "contextlib.contextmanager", True: "contextlib.asynccontextmanager"}
_IMPLICIT: dict[str, Kind] = {
    "__new__": "static",
    "__init_subclass__": "class",
    "__class_getitem__": "class",
}


def enclosing_classes(scope: Scope) -> list[str]:
    if not isinstance(scope.node, ast.ClassDef) or scope.outer is None:
        return []
    return [*enclosing_classes(scope.outer), scope.node.name]


def decorator_name(node: ast.expr) -> str:
    return names.dotted(node.func if isinstance(node, ast.Call) else node)


def _only_registers(decorator: ast.expr) -> bool:
    """Whether a framework gives the function back as it is, as for `@app.get("/")`."""
    callee = decorator.func if isinstance(decorator, ast.Call) else decorator
    if names.dotted(callee) in facts.REGISTERING:
        return True
    made = names.definition(callee.value) if isinstance(callee, ast.Attribute) else None
    owner = names.dotted(made.func) if isinstance(made, ast.Call) else ""
    return f"{owner}.{getattr(callee, 'attr', '')}" in facts.REGISTERING


class Def(Routine, SourceFunction):
    """A `def`, a `lambda`, or a generator expression that runs later."""

    def __init__(self, node: Any) -> None:
        self.node = node
        self.scope = opened_by(node)
        self.module = module_of(self.scope)
        self.simple_name: str = getattr(node, "name", "lambda")
        self.name = ".".join([*enclosing_classes(scope_of(node)), self.simple_name])
        self.span = self.module.span(node)
        self.is_async = isinstance(node, ast.AsyncFunctionDef) or (
            isinstance(node, ast.GeneratorExp) and is_asynchronous(node)
        )
        self.is_generator = isinstance(node, ast.GeneratorExp) or any(
            isinstance(each, ast.Yield | ast.YieldFrom) for each in self.scope.nodes
        )
        self.decorators: Sequence[ast.expr] = getattr(node, "decorator_list", ())
        self.positional_only = len(node.args.posonlyargs) if hasattr(node, "args") else 0

    @cached_property
    def owner(self) -> "classes.UserClass | None":
        outer = scope_of(self.node).node
        in_class = isinstance(outer, ast.ClassDef) and isinstance(self.node, Definition)
        return classes.defined_by(outer) if in_class else None

    def _kind_given_by(self, decorator: ast.expr) -> Kind | None:
        match decorator:
            case ast.Attribute(ast.Name(self.simple_name), "setter" | "deleter" as kind):
                return kind
        if self.owner is None:
            return None
        return _KINDS.get(names.dotted(decorator)) or data_classes.kind_declared_by(decorator, self)

    @cached_property
    def kind(self) -> Kind:
        given = [kind for each in self.decorators if (kind := self._kind_given_by(each))]
        if given or self.owner is None:
            return given[0] if given else "function"
        return _IMPLICIT.get(self.simple_name, "method")

    @property
    def _is_defined_on_import(self) -> bool:
        return not any(
            isinstance(it, Definition) and it is not self.node for it in ancestors(self.node)
        )

    @cached_property
    def wrappers(self) -> list[ast.expr]:
        """The decorators that may change what a call does."""
        return [
            each
            for each in self.decorators[: -1 if self.is_context_manager else None]
            if not self._kind_given_by(each) and decorator_name(each) not in _TRANSPARENT
            if not (self._is_defined_on_import and _only_registers(each))
        ]

    @cached_property
    def is_context_manager(self) -> bool:
        """Whether it is a generator of which `contextlib` makes one, before any other decorator."""
        first = names.dotted(self.decorators[-1]) if self.is_generator and self.decorators else ""
        return first == _CONTEXT_MANAGERS[self.is_async]

    @cached_property
    def is_endless(self) -> bool:
        return yields.is_endless(self.scope)

    @cached_property
    def returns_lazily(self) -> bool:
        """Whether it always returns an iterable, and some of its own code may run only as that is
        used up, as in `return (x for x in items if x)`."""
        if self.is_generator or not isinstance(self.node, Definition):
            return False
        results = [each.value for each in self.scope.all(ast.Return)]
        lazy = [each for each in results if _is_lazy(each)]
        listed = all(each in lazy or isinstance(each, ast.List | ast.Tuple) for each in results)
        return bool(lazy) and listed and yields.always_leaves(self.node.body)

    def has_decorator(self, *wanted: str) -> bool:
        return any(decorator_name(each) in wanted for each in self.decorators)

    @property
    def is_abstract(self) -> bool:
        return self.has_decorator("abc.abstractmethod", "abc.abstractproperty")

    @cached_property
    def is_only_declared(self) -> bool:
        """Whether its body at most raises, as that of an abstract method does."""
        return all(
            isinstance(each, ast.Pass | ast.Raise)
            or (isinstance(each, ast.Expr) and isinstance(each.value, ast.Constant))
            for each in self.node.body
        )

    @property
    def is_cached(self) -> bool:
        return self.has_decorator(*_CACHES)

    @property
    def is_initializer(self) -> bool:
        return self.simple_name == "__init__" and self.kind == "method" and bool(self.plain)

    @cached_property
    def default_nodes(self) -> dict[str, ast.expr]:
        if isinstance(self.node, ast.GeneratorExp):
            return {}
        taken: ast.arguments = self.node.args
        last = zip([*taken.posonlyargs, *taken.args][::-1], taken.defaults[::-1], strict=False)
        pairs = [*[*last][::-1], *zip(taken.kwonlyargs, taken.kw_defaults, strict=True)]
        return {each.arg: default for each, default in pairs if default}

    @cached_property
    def plain(self) -> Sequence[Parameter]:
        if isinstance(self.node, ast.GeneratorExp):
            return [Parameter(SOURCE)]
        taken: ast.arguments = self.node.args
        roles: list[tuple[Any, Any]] = [
            *((each, "positional") for each in [*taken.posonlyargs, *taken.args]),
            (taken.vararg, "star"),
            *((each, "keyword") for each in taken.kwonlyargs),
            (taken.kwarg, "double_star"),
        ]
        return [
            Parameter(
                each.arg,
                role=role,
                default=program_of(self.module).globals.default(default),
                default_text=self.module.source(default),
            )
            if (default := self.default_nodes.get(each.arg))
            else Parameter(each.arg, role=role)
            for each, role in roles
            if each
        ]

    @cached_property
    def receiver(self) -> str | None:
        """The parameter that gets the instance, or the class."""
        bound = self.kind not in ("function", "static") and self.plain
        return self.plain[0].name if bound and self.plain[0].role == "positional" else None

    @cached_property
    def parameters(self) -> Sequence[Parameter]:
        return [
            replace(each, role="receiver", type=self.owner.type, annotated=False)
            if each.name == self.receiver and self.owner
            else program_of(self.module).types.parameter(self.node, each)
            for each in self.plain
        ]

    @cached_property
    def convention(self) -> str:
        """Its decorators and those of its classes, with their code, and its annotations."""
        around = [each for each in ancestors(self.node) if isinstance(each, ast.ClassDef)]
        wrappers = [*self.wrappers, *(it for each in around for it in each.decorator_list)]
        parts: list[ast.AST] = [*self.decorators, *wrappers]
        parts += [it for each in around for it in (*each.bases, *each.keywords)]
        for node in (each for wrapper in wrappers for each in ast.walk(wrapper)):
            found = names.static(node)
            if isinstance(found, Closure) and isinstance(found.function, Def):
                parts += [each.node for each in callees(found.function)]
            elif isinstance(found, classes.ClassValue):
                parts += [each.node for each in found.cls.lineage]
            elif isinstance(found, DeclaredVariable):
                parts += map(statement_of, found.assignments)
        taken = parameters_of(self.node.args) if hasattr(self.node, "args") else []
        hints = [*(each.annotation for each in taken), getattr(self.node, "returns", None)]
        manner = self.is_async, self.is_generator, self.positional_only
        return repr((manner, *(each and ast.dump(each) for each in (*parts, *hints))))

    @property
    def markers(self) -> str:
        return repr(
            [ast.dump(it) for it in self.default_nodes.values() if isinstance(it, ast.Call)]
        )

    @property
    def is_decorated(self) -> bool:
        return any(not self._kind_given_by(each) for each in self.decorators)

    @cached_property
    def body(self) -> ir.Body:
        return program_of(self.module).lowering.function_body(self.node)


def _is_lazy(node: ast.expr | None) -> bool:
    if isinstance(node, ast.GeneratorExp):
        return not is_asynchronous(node)
    if not isinstance(node, ast.Call):
        return False
    if names.dotted(node.func) in ("filter", "map"):
        return any(isinstance(each, ast.Lambda | ast.GeneratorExp) for each in node.args)
    variable = variable_of(node.func)
    match variable.bindings if variable and variable.is_local else ():
        case [ast.FunctionDef(decorator_list=[]) as nested]:
            return defined_by(nested).is_generator and not defined_by(nested).is_endless
    return False


@per_module
def _functions(module: Module) -> dict[ast.AST, Def]:
    return {}


def defined_by(node: ast.AST) -> Def:
    known = _functions(module_of(node))
    if node not in known:
        known[node] = Def(node)
    return known[node]


def class_of_receiver(node: ast.AST) -> "classes.UserClass | None":
    """The class of the method in which this name is `self` or `cls`."""
    variable = variable_of(node)
    if variable and variable.bindings and isinstance(variable.bindings[0], ast.arg):
        function = defined_by(parent(parent(variable.bindings[0])))
        return function.owner if function.receiver == variable.name else None
    return None


def is_whole_name(node: ast.AST) -> bool:
    """Whether it is a name, or a dotted name that goes on no further as far as is settled."""
    if not isinstance(node, ast.Name | ast.Attribute) or not isinstance(node.ctx, ast.Load):
        return False
    above = parent(node)
    return not (isinstance(above, ast.Attribute) and names.static(above))


def _named_in(function: Def) -> Iterator[Def]:
    for node in function.scope.nodes:
        found = names.static(node) if is_whole_name(node) else None
        if isinstance(node, Definition | ast.Lambda | ast.GeneratorExp):
            yield defined_by(node)
        elif isinstance(found, Closure) and isinstance(found.function, Def):
            yield found.function
        elif isinstance(node, ast.Call) and (callee := names.callee(node)):
            yield callee[0]
        elif isinstance(node, ast.Attribute):
            yield from classes.methods_named(node.attr, function.module)


def callees(function: Def) -> list[Def]:
    """The function and those that it names, and so on."""
    found = [function]
    for each in found:
        if len(found) <= MOST_CALLEES:
            found += [callee for callee in dict.fromkeys(_named_in(each)) if callee not in found]
    return found


def called_names(function: Def) -> set[str]:
    calls = (node.func for node in ast.walk(function.node) if isinstance(node, ast.Call))
    found = {getattr(func, "id", None) or getattr(func, "attr", "") for func in calls}
    for node in ast.walk(function.node):
        if isinstance(node, ast.Call) and (callee := names.callee(node)):
            found.add(callee[0].simple_name)
    return found - {""}
