"""What an expression stands for, as far as names, annotations and assignments show.

`program/names.py` answers only where that is settled before anything runs. Here a likely answer
will do, since no proof rests on it.
"""

import ast
from collections.abc import Iterable, Iterator
from typing import Any, Literal, NamedTuple, TypeAlias

from covanalyze.languages.python.inputs import annotations
from covanalyze.languages.python.program import classes, functions, names
from covanalyze.languages.python.program.classes import UserClass
from covanalyze.languages.python.program.modules import ModuleValue
from covanalyze.languages.python.source.project import Module, module_of, per_module
from covanalyze.languages.python.syntax.scopes import (
    Definition,
    Variable,
    parent,
    scope_of,
    variable_of,
)


class Referent(NamedTuple):
    """`of` is the module, the class or the function. `items` is a collection of instances.

    An `outside` one is no object of the project's. One that `is_injected` came in as an argument.
    """

    kind: Literal["module", "class", "function", "instance", "items", "super", "outside", "unknown"]
    of: Any = None
    is_injected: bool = False


Referents: TypeAlias = list[Referent]
_OUTSIDE, _UNKNOWN = Referent("outside"), Referent("unknown")
_LITERALS = ast.Constant | ast.JoinedStr | ast.Compare | ast.Lambda
_WRAPPERS = ("Annotated", "Final", "ClassVar", "Required", "NotRequired")
_COPYING = ("list", "tuple", "set", "frozenset", "sorted", "reversed", "iter")


def _is_star(alias: ast.alias) -> bool:
    return alias.name == "*"


def _source(alias: ast.alias) -> Module | None:
    found = names.source_of(alias)
    return found.module if isinstance(found, ModuleValue) else None


def lookups(module: Module, name: str) -> list[tuple[Module, str]]:
    """Each module in which this global name is looked up, through imports and re-exports, with the
    name that it has there. That is `*` where a wildcard import may bring it."""
    found = [(module, name)]
    for home, own in found:
        variable = home.scope.variables.get(own)
        bindings = variable.bindings if variable else []
        steps = [(each, each.name) for each in bindings if _is_from_import(each)]
        if not bindings and own != "*":
            steps = [(each, own) for each in filter(_is_star, home.scope.all(ast.alias))]
            found += [(home, "*")] * bool(steps)
        sources = ((_source(alias), wanted) for alias, wanted in steps)
        found += [(it, wanted) for it, wanted in sources if it and (it, wanted) not in found]
    return found


def _is_from_import(node: ast.AST) -> bool:
    return isinstance(node, ast.alias) and isinstance(parent(node), ast.ImportFrom)


def imported_by(variable: Variable) -> Iterator[tuple[Module, str]]:
    """As `lookups`, for the imports in a function or a class."""
    for alias in filter(_is_from_import, variable.bindings):
        if source := _source(alias):
            yield from lookups(source, alias.name)


def inner_variable(node: ast.Name) -> Variable | None:
    """The variable of a function or a class that the name means. None if it is the module's."""
    variable = variable_of(node)
    if variable is None or variable.scope.outer is None:
        return None
    # Until a class body binds a name, it is still the module's.
    is_bound = variable.is_local or any(each.lineno < node.lineno for each in variable.bindings)
    return variable if is_bound else None


def searched(owner: Referent) -> list[UserClass]:
    """The classes in which an attribute is looked up, in order."""
    has_members = owner.kind in ("class", "instance", "super")
    return list(owner.of.lineage[owner.kind == "super" :]) if has_members else []


@per_module
def _known(module: Module) -> dict[ast.AST, Referents]:
    return {}


def referents(node: ast.AST) -> Referents:
    """For an expression, or for a node that binds a name."""
    known = _known(module_of(node))
    if node not in known:
        known[node] = []  # what a circle of assignments sees
        known[node] = list(dict.fromkeys(_evaluated(node))) or [_UNKNOWN]
    return known[node]


def _of_all(nodes: Iterable[ast.AST]) -> Referents:
    return [each for node in nodes for each in referents(node)]


def _evaluated(node: ast.AST) -> Iterable[Referent]:
    match node:
        case ast.Name(ctx=ast.Load()):
            return _named(node)
        case ast.Name(ctx=ast.Store()) | ast.Attribute(ctx=ast.Store()):
            return _assigned(node)
        case ast.Attribute(value, name):
            return [each for owner in referents(value) for each in _member(owner, name)]
        case ast.Call():
            return _result(node)
        case ast.Await(value) | ast.NamedExpr(_, value):
            return referents(value)
        case ast.IfExp(_, first, second):
            return _of_all([first, second])
        case ast.BoolOp(_, values):
            return _of_all(values)
        case ast.Subscript(value):
            return _elements(referents(value))
        case ast.List(items) | ast.Tuple(items) | ast.Set(items) | ast.Dict(_, items):
            return _collection(_of_all(items))
        case ast.ListComp(item) | ast.SetComp(item) | ast.GeneratorExp(item):
            return _collection(referents(item))
        case ast.arg():
            return _parameter(node)
        case ast.alias():
            return _imported(node)
        case ast.ClassDef():
            return [Referent("class", classes.defined_by(node))]
        case ast.FunctionDef() | ast.AsyncFunctionDef():
            return [Referent("function", functions.defined_by(node))]
        case ast.ExceptHandler(caught) if caught:
            return _declared(caught)
    return [_OUTSIDE] if isinstance(node, _LITERALS) else []


def _collection(items: Referents) -> Referents:
    """An empty one may be filled with anything, but its own methods are not the project's."""
    held = [each._replace(kind="items") for each in items if each.kind == "instance"]
    return held or [Referent("items")]


def _elements(collections: Referents) -> Referents:
    return [
        each._replace(kind="instance") if each.kind == "items" and each.of else _UNKNOWN
        for each in collections
    ]


def _named(node: ast.Name) -> Referents:
    variable = inner_variable(node)
    return _held(variable) if variable else _global(module_of(node), node.id)


def _global(module: Module, name: str) -> Referents:
    variables = (home.scope.variables.get(own) for home, own in lookups(module, name))
    if variable := next(filter(None, variables), None):
        return _held(variable)
    return [_OUTSIDE]


def _held(variable: Variable) -> Referents:
    """An annotation outranks what is assigned."""
    for statement in variable.scope.all(ast.AnnAssign):
        if getattr(statement.target, "id", None) == variable.name:
            found = _declared(statement.annotation)
            made = referents(statement.value) if statement.value else []
            if any(each.kind == "instance" for each in made) or found == [_UNKNOWN]:
                return made or found
            # A field that is only declared is filled in by a generated constructor.
            return _injected(found) if not variable.is_local and variable.scope.outer else found
    return _of_all(variable.bindings)


def _injected(found: Referents) -> Referents:
    return [each._replace(is_injected=True) for each in found]


def _imported(alias: ast.alias) -> Referents:
    source = _source(alias)
    if _is_from_import(alias):
        return _member(Referent("module", source), alias.name) if source else [_OUTSIDE]
    found = names.imported(alias)
    return [Referent("module", found.module) if isinstance(found, ModuleValue) else _OUTSIDE]


def _assigned(target: ast.AST) -> Referents:
    above = parent(target)
    match above:
        case ast.AnnAssign(_, annotation, value):
            made = [it for it in referents(value) if it.kind == "instance"] if value else []
            return made or _declared(annotation)
        case ast.Assign(value=value) | ast.NamedExpr(value=value):
            return referents(value)
        case ast.For(iter=items) | ast.AsyncFor(iter=items) | ast.comprehension(iter=items):
            return _elements(referents(items))
        case ast.withitem(manager):  # most give themselves
            return [each for each in referents(manager) if each.kind == "instance"]
    return []


def _parameter(node: ast.arg) -> Referents:
    function = functions.defined_by(parent(parent(node)))
    if function.owner and function.receiver == node.arg:
        return [Referent("class" if function.kind == "class" else "instance", function.owner)]
    return _injected(_declared(node.annotation)) if node.annotation else []


def _declared(node: ast.expr, seen: frozenset[ast.expr] = frozenset()) -> Referents:
    """The values that an annotation admits."""
    if node in seen:
        return []
    seen |= {node}
    match node:
        case ast.Constant(str() as text):
            quoted = annotations.placed(text, node)
            return _declared(quoted, seen) if quoted else [_UNKNOWN]
        case ast.BinOp(left, _, right):
            return [*_declared(left, seen), *_declared(right, seen)]
        case ast.Tuple(options):
            return [each for option in options for each in _declared(option, seen)]
        case ast.Subscript(base, inner):
            return _generic(base, inner, seen)
    if found := [it._replace(kind="instance") for it in referents(node) if it.kind == "class"]:
        return found
    name, around = annotations.short_name(node), scope_of(node).node
    if name == "Self" and isinstance(around, ast.ClassDef):
        return [Referent("instance", classes.defined_by(around))]
    if (aliased := names.definition(node)) is not node and len(seen) < 20:
        return _declared(aliased, seen)
    is_open = name in ("Any", "object") or isinstance(node, ast.Call)
    return [_UNKNOWN if is_open else _OUTSIDE]


def _generic(base: ast.expr, inner: ast.expr, seen: frozenset[ast.expr]) -> Referents:
    name, own = annotations.short_name(base), _declared(base, seen)
    if any(each.kind == "instance" for each in own) or name == "Literal":
        return own
    if name in _WRAPPERS or name.endswith(".Mapped"):
        return _declared(inner.elts[0] if isinstance(inner, ast.Tuple) else inner, seen)
    found = _declared(inner, seen)
    if name in ("type", "Type"):
        return [it._replace(kind="class") if it.kind == "instance" else _UNKNOWN for it in found]
    return found if name in ("Optional", "Union") else _collection(found)


def _member(owner: Referent, name: str) -> Referents:
    if owner.kind == "module":
        found = _global(owner.of, name)
        # A package may import its own submodule, which then leads back here.
        is_defined = any(each.of for each in found)
        inner = None if is_defined else owner.of.submodule(name)
        return [Referent("module", inner)] if inner else found
    if not searched(owner):
        return [_UNKNOWN]
    if owner.kind == "class" and owner.of.is_enum and name in owner.of.all_members:
        return [owner._replace(kind="instance")]
    variable = next((it.variables[name] for it in searched(owner) if name in it.variables), None)
    stores = [it for it in owner.of.field_uses.get(name, ()) if isinstance(it.ctx, ast.Store)]
    found = [*(_held(variable) if variable else ()), *_of_all(stores)]
    found = [it for each in found for it in (_returned(each) if _is_property(each) else [each])]
    return _injected(found) if owner.is_injected else found or [_UNKNOWN]


def _is_property(each: Referent) -> bool:
    return each.kind == "function" and each.of.kind in ("property", "cached")


def _returned(function: Referent) -> Referents:
    node = function.of.node
    if node.returns:
        return _declared(node.returns)
    return _of_all(each.value for each in function.of.scope.all(ast.Return) if each.value)


def _result(call: ast.Call) -> Iterator[Referent]:
    builtin = call.func.id if isinstance(call.func, ast.Name) and not variable_of(call.func) else ""
    given = referents(call.args[0]) if builtin and call.args else []
    if builtin == "super":
        method = scope_of(call).function.node
        if isinstance(method, Definition) and (owner := functions.defined_by(method).owner):
            yield Referent("super", owner)
    elif builtin == "type":
        yield from (each._replace(kind="class") for each in given if each.kind == "instance")
    elif builtin in _COPYING:
        yield from [each for each in given if each.kind == "items"] or [Referent("items")]
    else:
        yield from (each for callee in referents(call.func) for each in _made_by(callee, call))


def _made_by(callee: Referent, call: ast.Call) -> Referents:
    if callee.kind == "class":
        return [Referent("instance", callee.of)]
    if callee.kind == "function":
        return _injected(_returned(callee)) if callee.is_injected else _returned(callee)
    # A library's function may hand back one of the project's objects. Its classes do not.
    name = names.dotted(call.func)
    is_class = name.rpartition(".")[2][:1].isupper() or name in ("str", "int", "float", "open")
    return [_OUTSIDE if is_class else _UNKNOWN]
