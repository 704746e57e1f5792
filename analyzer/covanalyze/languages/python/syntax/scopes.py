"""Which variable each name in a file is, by Python's scoping rules."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Protocol, TypeAlias, TypeVar, cast

from covanalyze.languages.python.syntax.text import SourceText

Definition: TypeAlias = ast.FunctionDef | ast.AsyncFunctionDef
Comprehension: TypeAlias = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
_Node = TypeVar("_Node", bound=ast.AST)

# A generator expression given to one of these runs there and then, so it is part of its function.
SEARCHING = frozenset({"any", "all", "next"})
_DRAINING = frozenset({"sum", "list", "tuple", "set", "frozenset", "dict", "sorted", "min", "max"})
_DRAINING_METHODS = frozenset({"join", "extend", "update"})
_LEAVES = ast.expr_context, ast.operator, ast.cmpop, ast.boolop, ast.unaryop
_OPENERS = Definition | ast.Lambda | ast.ClassDef | Comprehension


class _Linked(Protocol):
    """What a node of `ast` carries once `link` has seen it. Only this file reads or sets these."""

    # The root has none.
    parent: ast.AST
    scope: "Scope"
    # Only on a module, a class, a function or a comprehension.
    opens: "Scope"


def parent(node: ast.AST) -> Any:
    """None for the root."""
    return getattr(node, "parent", None)


def scope_of(node: ast.AST) -> "Scope":
    """The scope in which the node is evaluated."""
    return cast(_Linked, node).scope


def opened_by(node: ast.AST) -> "Scope":
    """The scope of a module's, class's, function's or comprehension's own variables."""
    return cast(_Linked, node).opens


def is_linked(node: ast.AST) -> bool:
    """False for operators and contexts such as `ast.Add` and `ast.Load`, which `link` skips."""
    return hasattr(node, "scope")


def graft(tree: ast.AST, scope: "Scope", above: ast.AST | None = None) -> None:
    """Let a tree that was parsed apart, such as a doctest, read the variables of this scope.

    It adds no binding and no use to them. `above` becomes the parent of all its nodes.
    """
    for node in ast.walk(tree):
        linked = cast(_Linked, node)
        linked.scope = scope
        if above is not None:
            linked.parent = above


def ancestors(node: ast.AST) -> Iterator[Any]:
    while (node := parent(node)) is not None:
        yield node


def steps_up(node: ast.AST) -> Iterator[tuple[Any, Any]]:
    """The node with its parent, then that parent with its own, and so on to the root."""
    return zip((node, *ancestors(node)), ancestors(node), strict=False)


def place(node: Any) -> tuple[int, int]:
    return node.lineno, node.col_offset


def end_of(node: Any) -> tuple[int, int]:
    return node.end_lineno, node.end_col_offset


def is_main_guard(node: ast.AST) -> bool:
    match node:
        case ast.If(ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")])):
            return True
    return False


def statement_of(node: ast.AST) -> Any:
    return next(each for each in (node, *ancestors(node)) if isinstance(each, ast.stmt))


def is_asynchronous(node: ast.GeneratorExp) -> bool:
    """Whether it makes an asynchronous generator. Its first iterable is evaluated outside it."""
    inside = set(ast.walk(node)).difference(ast.walk(node.generators[0].iter))
    return any(isinstance(each, ast.Await) or getattr(each, "is_async", 0) for each in inside)


@dataclass(eq=False)
class Variable:
    """`bindings` are the nodes that assign or delete it, and `uses` the names that read it."""

    name: str
    scope: "Scope"
    bindings: list[Any] = field(default_factory=list)
    uses: list[ast.Name] = field(default_factory=list)
    # For each use in a nested function, the outermost function between that use and `scope`.
    captors: list[ast.AST] = field(default_factory=list)

    @property
    def is_local(self) -> bool:
        return not isinstance(self.scope.node, ast.Module | ast.ClassDef)

    @cached_property
    def local(self) -> str:
        """Its name in the intermediate form."""
        inline = isinstance(self.scope.node, Comprehension)
        return "${}:{}:{}".format(self.name, *place(self.scope.node)) if inline else self.name

    @cached_property
    def in_cell(self) -> bool:
        """Whether it may change after a nested function has captured it, so they share a cell."""
        if not self.captors:
            return False
        if len(self.bindings) != 1:
            return True
        (binding,) = self.bindings
        if isinstance(binding, ast.arg):
            return False
        statement = statement_of(binding)
        if parent(statement) is not self.scope.node:
            return True
        return any(place(captor) < end_of(statement) for captor in self.captors)


class Scope:
    """The variables of one module, class body, function or comprehension."""

    def __init__(self, node: Any, outer: "Scope | None", file: SourceText) -> None:
        self.node = node
        self.outer = outer
        self.file = file
        # That of the module.
        self.top: Scope = outer.top if outer else self
        self.variables: dict[str, Variable] = {}
        self.declared: dict[str, ast.Global | ast.Nonlocal] = {}
        self.captured: dict[Variable, None] = {}
        # The nodes that run as part of it, constants aside. Those of an inline comprehension
        # are listed in its `function`.
        self.nodes: list[Any] = []
        self._by_kind: dict[type, list[Any]] = {}
        self.class_name: str = outer.class_name if outer else ""
        if isinstance(node, ast.ClassDef):
            self.class_name = node.name.lstrip("_")
        cast(_Linked, node).opens = self

    def mangled(self, name: str) -> str:
        private = self.class_name and name.startswith("__") and not name.endswith("__")
        return f"_{self.class_name}{name}" if private else name

    def lookup(self, name: str) -> Variable | None:
        scope: Scope | None = self
        while scope is not None:
            if scope is self or not isinstance(scope.node, ast.ClassDef):
                if isinstance(scope.declared.get(name), ast.Global):
                    return self.top.variables.get(name)
                if name in scope.variables:
                    return scope.variables[name]
            scope = scope.outer
        return None

    @cached_property
    def is_inline(self) -> bool:
        """Whether it is a comprehension that runs where it stands."""
        if not isinstance(self.node, ast.GeneratorExp):
            return isinstance(self.node, Comprehension)
        if is_asynchronous(self.node):
            return False
        match parent(self.node):
            case ast.Call(ast.Name(name), [self.node, *rest], keywords):
                if name in SEARCHING and (keywords or len(rest) > (name == "next")):
                    return False
                builtin = scope_of(self.node).lookup(name) is None
                return builtin and name in SEARCHING | _DRAINING and not (rest and name[0] == "m")
            case ast.Call(ast.Attribute(attr=name), [self.node]):
                return name in _DRAINING_METHODS
            case ast.Starred() | ast.Assign([ast.Tuple()]):
                return True
        return False

    @cached_property
    def function(self) -> "Scope":
        """The scope whose run this one is part of."""
        return self.outer.function if self.is_inline and self.outer else self

    def all(self, kind: type[_Node]) -> list[_Node]:
        """The nodes of a function, those of its comprehensions included, in source order."""
        if kind not in self._by_kind:
            self._by_kind[kind] = [node for node in self.function.nodes if isinstance(node, kind)]
        return self._by_kind[kind]


def variable_of(node: ast.AST) -> Variable | None:
    return scope_of(node).lookup(node.id) if isinstance(node, ast.Name) else None


def parameters_of(arguments: ast.arguments) -> list[ast.arg]:
    every = [*arguments.posonlyargs, *arguments.args, arguments.vararg]
    return [each for each in [*every, *arguments.kwonlyargs, arguments.kwarg] if each]


def bound_name(node: ast.AST) -> str | None:
    if isinstance(node, ast.expr):
        return node.id if type(node) is ast.Name and type(node.ctx) is not ast.Load else None
    match node:
        case ast.arg(name):
            return name
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
            return name
        case ast.alias(name, alias):
            return alias or name.partition(".")[0]
        case ast.ExceptHandler() | ast.MatchAs() | ast.MatchStar():
            return node.name
        case ast.MatchMapping():
            return node.rest
    return None


def _children(node: Any, scope: Scope) -> list[tuple[Any, Scope]]:
    """Each child, with the scope that it is evaluated in."""
    children = [child for child in ast.iter_child_nodes(node) if not isinstance(child, _LEAVES)]
    if isinstance(node, _OPENERS):
        own = Scope(node, scope, scope.file)
        if isinstance(node, Comprehension):
            return [(child, own) for child in children]
        inner = {node.body} if isinstance(node, ast.Lambda) else set(node.body)
        return [(child, own if child in inner else scope) for child in children]
    if isinstance(node, ast.comprehension) and parent(node).generators[0] is node:
        return [
            (child, scope_of(parent(node)) if child is node.iter else scope) for child in children
        ]
    return [(child, scope) for child in children]


def _bind(node: Any, name: str) -> None:
    scope, above = scope_of(node), parent(node)
    if isinstance(node, ast.arg):
        scope = opened_by(parent(above))
    while isinstance(above, ast.NamedExpr) and isinstance(scope.node, Comprehension):
        scope = scope_of(scope.node)
    declared = scope.declared.get(name)
    if isinstance(declared, ast.Nonlocal):
        if variable := scope.lookup(name):
            variable.bindings.append(node)
            _capture(variable, scope)
        return
    home = scope.top if declared else scope
    variable = home.variables.setdefault(name, Variable(name, home))
    if not (isinstance(above, ast.AnnAssign) and above.value is None):
        variable.bindings.append(node)
    if isinstance(above, ast.NamedExpr):
        _capture(variable, scope_of(node))


def _capture(variable: Variable, user: Scope) -> None:
    outermost = None
    while variable.is_local and user is not variable.scope and user.outer:
        if not user.is_inline:
            user.captured[variable] = None
            outermost = user.node
        user = user.outer
    if outermost:
        variable.captors.append(outermost)


def link(tree: ast.Module, top: Scope) -> dict[str, list[ast.Attribute]]:
    """Give every node its parent and scope, and every variable its bindings and uses.

    Returns the file's attribute accesses, by the attribute's name.
    """
    attributes: dict[str, list[ast.Attribute]] = {}
    nodes: list[Any] = []
    pending: list[tuple[Any, Scope]] = [(tree, top)]
    while pending:
        node, scope = pending.pop()
        node.scope = scope
        if type(node) is ast.Constant:
            continue
        nodes.append(node)
        if isinstance(node, ast.Attribute):
            node.attr = scope.mangled(node.attr)
            attributes.setdefault(node.attr, []).append(node)
        elif isinstance(node, ast.Global | ast.Nonlocal):
            scope.declared.update(dict.fromkeys(node.names, node))
        for child in reversed(_children(node, scope)):
            child[0].parent = node
            pending.append(child)
    bindings = [(node, name) for node in nodes if (name := bound_name(node)) and name != "*"]
    for node, name in sorted(bindings, key=lambda pair: pair[1] in pair[0].scope.declared):
        _bind(node, name)
    for node in nodes:
        node.scope.function.nodes.append(node)
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Store):  # noqa: SIM102
            if variable := variable_of(node):
                variable.uses.append(node)
                _capture(variable, scope_of(node))
    return attributes


def is_called(node: ast.AST) -> bool:
    return getattr(parent(node), "func", None) is node
