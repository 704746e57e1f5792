"""Where a file reaches a module's variables through the module object or its dictionary.

Such as `globals().update(settings)`, or `this.DEBUG = True` after `this = sys.modules[__name__]`.
"""

import ast
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from covanalyze.languages.python.scopes import Variable, parent, scope_of, variable_of
from covanalyze.languages.python.values import words

if TYPE_CHECKING:
    from covanalyze.languages.python.project import Module

_LOADERS = words("import_module __import__ getmodule")
_READING_METHODS = words("items values copy")
_READING_FUNCTIONS = words(
    "dict getmembers format_map substitute safe_substitute eval get_type_hints testmod DocTestSuite"
)
# These see no value, or only a function's or a class's.
_HARMLESS = words(
    "keys list set sorted tuple len dir hasattr isinstance id repr str print type __import__ reload"
)


class Access(NamedTuple):
    """`name` is None if it may be any variable."""

    name: str | None
    node: Any


def _last_name(node: ast.AST) -> str:
    return getattr(node, "id", None) or getattr(node, "attr", "")


def _key(node: ast.AST | None) -> str | None:
    return str(node.value) if isinstance(node, ast.Constant) else None


class Reflection:
    """What `reader` does to the variables of `target`, which may be the same module."""

    def __init__(self, reader: "Module", target: "Module") -> None:
        self._reader, self._target = reader, target
        self._seen: set[ast.AST] = set()
        self.reads: list[Access] = []
        self.writes: list[Access] = []
        for node in self._candidates():
            self._start(node)

    def _candidates(self) -> list[Any]:
        data = self._reader.data
        signs = (b"globals", b"locals(", b"vars(", b"exec(", b"module", b"__import__")
        if any(sign in data for sign in signs):
            return list(ast.walk(self._reader.tree))
        return list(self._imports)

    @cached_property
    def _imports(self) -> list[ast.alias]:
        stem = self._target.name.rpartition(".")[2]
        found = (
            alias
            for node in (ast.walk(self._reader.tree) if stem.encode() in self._reader.data else ())
            if isinstance(node, ast.Import | ast.ImportFrom)
            for alias in node.names
        )
        return [each for each in found if each.name.rpartition(".")[2] == stem]

    def _start(self, node: ast.AST) -> None:
        own = self._reader is self._target
        match node:
            case ast.Call(ast.Name("globals" | "locals" | "vars" as name) as callee, []) if own:
                at_top = scope_of(node).function.outer is None
                if variable_of(callee) is None and (at_top or name == "globals"):
                    self._dictionary(node)
            case ast.Call(ast.Name("exec"), [_] | [_, ast.Constant(None), *_], []) if own:
                self.writes.append(Access(None, node))
            case ast.Attribute(attr="__globals__" | "f_globals") if own:
                self._dictionary(node)
            case ast.Subscript(table, key, ast.Load()) | ast.Call(
                ast.Attribute(table, "get"), [key, *_]
            ) if _last_name(table) == "modules":
                self._loaded(node, key)
            case ast.Call(callee, [key, *_]) if _last_name(callee) in _LOADERS:
                self._loaded(node, key)
            case ast.alias() if node in self._imports:
                self._imported(node)

    def _loaded(self, node: ast.AST, key: ast.expr) -> None:
        """A name that only a run can tell is taken for the reader's own."""
        name = _key(key)
        if name is None:
            if self._reader is self._target:
                self._module(node)
        elif name.rpartition(".")[2] == self._target.name.rpartition(".")[2]:
            self._module(node)

    def _imported(self, alias: ast.alias) -> None:
        statement = parent(alias)
        if isinstance(statement, ast.Import):
            found = self._reader.find(alias.name)
        else:
            dotted = ".".join(filter(None, [statement.module, alias.name]))
            found = self._reader.find(dotted, statement.level)
        if found is None or found.path != self._target.path:
            return
        if "." in alias.name and not alias.asname:
            uses: Any = self._reader.attributes.get(alias.name.rpartition(".")[2], ())
        else:
            uses = getattr(scope_of(alias).lookup(alias.asname or alias.name), "uses", ())
        for use in uses:
            self._module(use)

    def _carriers(self, node: ast.AST) -> list[Any] | None:
        """The expressions that get its value next. None if it goes out of sight."""
        match above := parent(node):
            case ast.IfExp() | ast.BoolOp():
                return [above]
            case ast.Assign(targets):
                found: list[Any] = []
            case ast.AnnAssign(target) | ast.NamedExpr(target):
                targets, found = [target], [above] if isinstance(above, ast.NamedExpr) else []
            case ast.Compare() | ast.UnaryOp() | ast.BinOp() | ast.FormattedValue() | ast.Expr():
                return []
            case ast.If() | ast.While() | ast.Assert() | ast.For() | ast.comprehension():
                return []
            case _:
                return None
        for each in targets:
            if variable := variable_of(each):
                in_class = isinstance(variable.scope.node, ast.ClassDef)
                found += variable.uses
                found += self._reader.attributes.get(variable.name, ()) if in_class else ()
                if any(isinstance(parent(each), ast.AugAssign) for each in variable.bindings):
                    return None
            elif isinstance(each, ast.Attribute):
                found += self._reader.attributes[each.attr]
            else:
                return None
        return [each for each in found if isinstance(getattr(each, "ctx", ast.Load()), ast.Load)]

    def _is_new(self, node: ast.AST) -> bool:
        new = node not in self._seen
        self._seen.add(node)
        return new

    def _access(self, name: str | None, node: Any) -> None:
        (self.reads if isinstance(node.ctx, ast.Load) else self.writes).append(Access(name, node))

    def _module(self, node: ast.AST) -> None:
        if not self._is_new(node):
            return
        match above := parent(node):
            case ast.Attribute(attr="__dict__") | ast.Call(ast.Name("vars")):
                self._dictionary(above)
            case ast.Attribute(attr="__setattr__" | "__delattr__"):
                self.writes.append(Access(None, above))
            case ast.Attribute(attr=name):
                self._access(name, above)
            case ast.Call(ast.Name("setattr" | "delattr"), [first, key, *_]) if first is node:
                self.writes.append(Access(_key(key), above))
            case ast.Call(ast.Name("getattr"), [first, key, *_]) if first is node:
                self.reads.append(Access(_key(key), above))
            case _:
                for each in self._onward(node):
                    self._module(each)

    def _dictionary(self, node: ast.AST) -> None:
        if not self._is_new(node):
            return
        match above := parent(node):
            case ast.Subscript(owner, key) if owner is node:
                self._access(_key(key), above)
            case ast.Attribute(attr=name):
                self._method(name, parent(above))
            case ast.keyword(None) | ast.Dict() if _is_unpacked(node):
                self.reads.append(Access(None, node))
            case _:
                for each in self._onward(node):
                    self._dictionary(each)

    def _method(self, name: str, call: ast.AST) -> None:
        match name, call:
            case "get", ast.Call(_, [key, *_]):
                self.reads.append(Access(_key(key), call))
            case "pop" | "setdefault" | "__setitem__", ast.Call(_, [key, *_]):
                self.writes.append(Access(_key(key), call))
            case "update", ast.Call(_, arguments, keywords):
                keys = [each.arg for each in keywords]
                for each in arguments:
                    keys += map(_key, each.keys) if isinstance(each, ast.Dict) else [None]
                self.writes += (Access(key, call) for key in keys)
            case _ if name not in _HARMLESS:
                (self.reads if name in _READING_METHODS else self.writes).append(Access(None, call))

    def _onward(self, node: ast.AST) -> list[Any]:
        """As `_carriers`. Whatever gets it out of sight may change anything."""
        found = self._carriers(node)
        if found is None:
            call = parent(parent(node)) if isinstance(parent(node), ast.keyword) else parent(node)
            callee = _last_name(call.func) if isinstance(call, ast.Call) else ""
            if callee not in _HARMLESS:
                into = self.reads if callee in _READING_FUNCTIONS else self.writes
                into.append(Access(None, node))
        return found or []


def _is_unpacked(node: ast.AST) -> bool:
    above = parent(node)
    return isinstance(above, ast.keyword) or (None, node) in zip(
        above.keys, above.values, strict=True
    )


def writes_to(variable: Variable) -> list[Access]:
    """Those in its own file that may assign it."""
    found = () if variable.scope.outer else variable.scope.module.reflection.writes
    return [each for each in found if each.name in (None, variable.name)]


def reads_of(variable: Variable) -> list[Access]:
    found = () if variable.scope.outer else variable.scope.module.reflection.reads
    return [each for each in found if each.name in (None, variable.name)]
