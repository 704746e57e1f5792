"""What one file may store into modules, classes and objects, judged from its syntax alone.

Nothing here is resolved. `a.b.LIMIT = 1` is a store to the name `LIMIT`, whatever `a.b` is. A store
whose name is computed, as in `setattr(target, key, value)`, can reach a module or a class only if
that is used as a value somewhere. So every such use is noted, bar a few that surely only read.
"""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from covanalyze.languages.python.syntax.scopes import Definition, bound_name
from covanalyze.languages.python.syntax.words import words

LOADERS = words("import_module __import__ getmodule resolve_name import_string")
# With a literal name as their second argument, these store to just that attribute of their first.
_SETTERS = words("setattr delattr __setattr__ __delattr__")
# These neither change their arguments nor keep them. The user's functions may have the same names.
_INSPECTORS = words(
    "callable dir hasattr id isinstance issubclass len list print repr set sorted str super tuple "
    "type"
)
# These may give back or pass on any argument but the first.
_INSPECTORS_OF_THE_FIRST = words("getattr inspect.getmembers pytest.raises typing.cast")
_DICTIONARY_READERS = _INSPECTORS | words("dict typing.get_type_hints __import__")
_DICTIONARY_METHODS = words("copy get items keys values")
_ONLY_LOOKING = (
    *(ast.Assert, ast.BinOp, ast.ClassDef, ast.Compare, ast.ExceptHandler, ast.Expr, ast.If),
    *(ast.FormattedValue, ast.FunctionDef, ast.AsyncFunctionDef, ast.MatchClass, ast.Raise),
    *(ast.UnaryOp, ast.While, ast.arg),
)


class AttributeStore(NamedTuple):
    """`owner` is the last name in the expression stored into: `settings` for `app.settings.X = 1`.

    `target` says if that is a method's own instance, or plainly some class. `forced` is set for
    `setattr` and the like, which may get past a frozen class.
    """

    node: Any
    owner: str
    target: Literal["self", "class", "other"]
    forced: bool = False


def last_name(node: ast.AST | None) -> str:
    return getattr(node, "id", None) or getattr(node, "attr", "")


def _text(node: ast.AST | None) -> str | None:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def _is_setter(callee: ast.AST | None) -> bool:
    on = last_name(getattr(callee, "value", None))
    return last_name(callee) in _SETTERS or (on, last_name(callee)) == ("patch", "object")


class FileStores:
    def __init__(self, tree: ast.Module) -> None:
        self.by_name: defaultdict[str, list[AttributeStore]] = defaultdict(list)
        # The stores whose name is computed.
        self.computed: list[AttributeStore] = []
        # The modules and classes that it uses as values, by their last names.
        self.held: set[str] = set()
        # Those whose members it fetches by a computed name and uses as values.
        self.searched: set[str] = set()
        # Where it gets at its own variables as a whole: `globals().update(options)`.
        self.own_namespace: list[Any] = []
        # The modules that it loads by a computed name and uses as values, each known by how that
        # name starts.
        self.held_unnamed: set[str] = set()

        self._loads: list[tuple[ast.AST, str]] = []
        self._searches: set[ast.AST] = set()
        self._parents: dict[ast.AST, Any] = {}
        self._nodes: defaultdict[type, list[Any]] = defaultdict(list)
        pending: list[ast.AST] = [tree]
        for node in pending:
            self._nodes[type(node)].append(node)
            for child in ast.iter_child_nodes(node):
                if child._fields and type(child) is not ast.Constant:
                    self._parents[child] = node
                    pending.append(child)
        self._imported = {
            each.asname or each.name.partition(".")[0]: (
                each.name.rpartition(".")[2] if each.asname else each.name.partition(".")[0]
            )
            for each in self._nodes[ast.alias]
        }
        # What each name that the file binds stands for: a dotted name, or "" if it is no import.
        self._bound: defaultdict[str, set[str]] = defaultdict(set)
        for node in pending:
            if bound := bound_name(node):
                self._bound[bound].add(self._origin(node) if isinstance(node, ast.alias) else "")
        self._known = {each.name: each.name for each in self._nodes[ast.ClassDef]} | self._imported
        for visit, kind in (
            (self._attribute, ast.Attribute),
            (self._call, ast.Call),
            (self._subscript, ast.Subscript),
        ):
            for node in self._nodes[kind]:
                visit(node)
        self._find_held()
        self._find_held_unnamed()
        self._loads.clear()
        self._searches.clear()
        self._parents.clear()
        self._nodes.clear()

    @property
    def class_stores(self) -> list[AttributeStore]:
        """Those of a computed name into what is plainly a class."""
        return [it for it in self.computed if it.target == "class"]

    def _above(self, node: ast.AST) -> Iterator[Any]:
        while node in self._parents:
            node = self._parents[node]
            yield node

    def _origin(self, alias: ast.alias) -> str:
        statement = self._parents[alias]
        if isinstance(statement, ast.ImportFrom):
            return f"{'.' * statement.level}{statement.module}.{alias.name}"
        return alias.name if alias.asname else alias.name.partition(".")[0]

    def _library_name(self, callee: ast.AST | None) -> str:
        """Such as `len` or `typing.cast`. Empty if the file may mean something else by it."""
        if isinstance(callee, ast.Attribute):
            owner = self._library_name(callee.value)
            return owner and f"{owner}.{callee.attr}"
        if not isinstance(callee, ast.Name) or "*" in self._imported:
            return ""
        first, *others = self._bound.get(callee.id, [callee.id])
        return "" if others else first

    def _target(self, owner: ast.AST) -> Literal["self", "class", "other"]:
        name = last_name(owner)
        if name == "__class__" or last_name(getattr(owner, "func", None)) == "type":
            return "class"
        functions = (each for each in self._above(owner) if isinstance(each, Definition))
        for function in functions if isinstance(owner, ast.Name) else ():
            first = [each.arg for each in (*function.args.posonlyargs, *function.args.args)][:1]
            home = self._parents[function]
            if first == [name] and isinstance(home, ast.ClassDef):
                marks = [*map(last_name, (*function.decorator_list, *home.bases)), function.name]
                if {"classmethod", "__new__", "__init_subclass__", "type", "ABCMeta"} & {*marks}:
                    return "class"
                return "other" if {"staticmethod", "ModuleType"} & {*marks} else "self"
        return "class" if name == "cls" else "other"

    def _store(self, name: str | None, node: ast.AST, owner: ast.AST, forced: bool = True) -> None:
        written = last_name(owner)
        store = AttributeStore(
            node, self._imported.get(written, written), self._target(owner), forced
        )
        if name is None:
            self.computed.append(store)
        else:
            self.by_name[name].append(store)

    def _attribute(self, node: ast.Attribute) -> None:
        if not isinstance(node.ctx, ast.Load):
            self._store(node.attr, node, node.value, forced=False)
        elif node.attr == "__dict__":
            self._dictionary(node, node.value)
        elif node.attr in ("__globals__", "f_globals"):
            self._own_dictionary(node)
            if None in self._written_keys(node):  # those of any function, or of any caller
                self.held_unnamed.add("")
        elif node.attr in ("items", "values") and self._library_name(node.value) == "sys.modules":
            self.held_unnamed.add("")

    def _subscript(self, node: ast.Subscript) -> None:
        if last_name(node.value) == "modules" and isinstance(node.ctx, ast.Load):
            self._loaded(node, node.slice)

    def _call(self, node: ast.Call) -> None:
        callee, args = last_name(node.func), node.args
        on = getattr(node.func, "value", None)
        if callee in ("__setattr__", "__delattr__") and len(args) == 1 + (callee == "__setattr__"):
            if on and last_name(getattr(on, "func", None)) != "super":
                self._store(_text(args[0]), node, on)
        elif (_is_setter(node.func) or callee == "patch") and args and (path := _text(args[0])):
            *_, owner, name = f".{path}".split(".")  # as in `mock.patch("app.settings.LIMIT")`
            self.by_name[name].append(AttributeStore(node, owner, "other", forced=True))
        elif last_name(on) == "patch" and args and (path := _text(args[0])):
            self.held.add(path.removesuffix(".__dict__").rpartition(".")[2])
        elif callee == "getattr" and len(args) > 1:
            self._fetched(node, args[0], _text(args[1]))
        elif callee == "getmembers" and args:
            self._search(args[0])
        elif _is_setter(node.func) and len(args) > 1:
            self._store(_text(args[1]), node, args[0])
        elif callee == "vars" and args:
            self._dictionary(node, args[0])
        elif callee in ("globals", "locals", "vars") and isinstance(node.func, ast.Name):
            at_top = not any(
                isinstance(each, Definition | ast.Lambda) for each in self._above(node)
            )
            if at_top or callee == "globals":
                self._own_dictionary(node)
        elif callee == "exec" and isinstance(node.func, ast.Name):
            if len(args) < 2 or isinstance(args[1], ast.Constant):
                self.own_namespace.append(node)
            for name in re.findall(r"\w+", _text(args[0]) or "") if args else ():
                self.by_name[name].append(AttributeStore(node, "", "other", forced=True))
        elif args and (
            not LOADERS.isdisjoint([callee, self._imported.get(callee)])
            or (callee, last_name(on)) == ("get", "modules")
        ):
            self._loaded(node, args[0])

    def _fetched(self, node: ast.Call, owner: ast.expr, name: str | None) -> None:
        """What `getattr` gives may be a package's module, or a module's class."""
        if self._is_only_looked_at(node):
            self._hold_member(node)
        elif name:
            self.held.add(name)
        else:
            self._search(owner)

    def _search(self, owner: ast.AST) -> None:
        self._searches.add(owner)
        self.searched.add(self._imported.get(last_name(owner), last_name(owner)))

    def _written_keys(self, dictionary: ast.AST) -> list[str | None]:
        """What this use of a namespace's dictionary may store. None stands for any name."""
        match above := self._parents[dictionary]:
            case ast.Subscript(_, key, context):
                return [] if isinstance(context, ast.Load) else [_text(key)]
            case ast.Attribute(attr=method):
                return [] if method in _DICTIONARY_METHODS else [None]
            case ast.Call(callee):
                return [] if self._library_name(callee) in _DICTIONARY_READERS else [None]
        reading = ast.BinOp | ast.Compare | ast.For | ast.comprehension
        unpacked = isinstance(above, ast.keyword) and above.arg is None
        return [] if unpacked or isinstance(above, reading) else [None]

    def _dictionary(self, node: ast.AST, owner: ast.AST) -> None:
        self._search(owner)
        for key in self._written_keys(node):
            self._store(key, node, owner)

    def _own_dictionary(self, node: ast.AST) -> None:
        """It also hands out the file's classes, and the modules that it imports."""
        self.held.update(self._known.values())
        for key in self._written_keys(node):
            if key is None:
                self.own_namespace.append(node)
            else:
                self.by_name[key].append(AttributeStore(node, "globals", "other", forced=True))

    def _is_only_looked_at(self, node: ast.AST) -> bool:
        """Whether this use of a module or a class can store no name that is not written out."""
        match above := self._parents[node]:
            case ast.Attribute(attr="__dict__") | ast.Call(ast.Name("vars")):
                return None not in self._written_keys(above)
            case ast.Attribute(attr=name):
                return name not in ("__setattr__", "__delattr__")
            case ast.Call(callee, args):
                name = self._library_name(callee)
                if name == "importlib.reload":  # which gives the module back
                    return self._is_only_looked_at(above)
                named = _is_setter(callee) and len(args) > 1 and bool(_text(args[1]))
                spares_first = named or name in _INSPECTORS_OF_THE_FIRST
                return callee is node or name in _INSPECTORS or (spares_first and args[0] is node)
            case ast.Subscript(owner, _, context):  # a key that is stored is kept
                return owner is node or isinstance(context, ast.Load)
            case ast.Tuple():  # as in `except (A, B)`
                copied = last_name(getattr(self._parents[above], "func", None))
                return copied not in ("list", "set", "sorted", "tuple") and (
                    self._is_only_looked_at(above)
                    and not isinstance(self._parents[above], ast.BinOp)
                    and getattr(self._parents[above], "value", None) is not above
                )
            case ast.AnnAssign(annotation=annotation):
                return annotation is node
        return isinstance(above, _ONLY_LOOKING)

    def _loaded(self, node: ast.AST, key: ast.expr) -> None:
        """A module, fetched as in `sys.modules[key]` or `import_module(key)`."""
        name = _text(key)
        if not name and last_name(key) != "__name__":
            first = key.values[0] if isinstance(key, ast.JoinedStr) and key.values else None
            start = _text(first or getattr(key, "left", None)) or ""
            self._loads.append((node, start.partition("%")[0].lstrip(".")))
        elif self._is_only_looked_at(node):
            self._hold_member(node)
        elif name:
            self.held.add(name.rpartition(".")[2])
        else:
            self.own_namespace.append(node)

    def _find_held_unnamed(self) -> None:
        for module, start in self._loads:
            for use in self._uses_of(module):
                if self._is_only_looked_at(use) and use not in self._searches:
                    self._hold_member(use)
                else:
                    self.held_unnamed.add(start)

    def _uses_of(self, value: ast.AST) -> list[ast.AST]:
        """The value itself, or the reads of the local variable that it is assigned to."""
        scope = next(
            (it for it in self._above(value) if isinstance(it, Definition | ast.ClassDef)), None
        )
        match self._parents[value]:
            case ast.Assign([ast.Name(name)]) if isinstance(scope, Definition):
                if not any(name in each.names for each in self._nodes[ast.Global]):
                    reads = (it for it in self._nodes[ast.Name] if isinstance(it.ctx, ast.Load))
                    return [each for each in reads if each.id == name]
        return [value]

    def _find_held(self) -> None:
        known = self._known
        for node in self._nodes[ast.Name]:
            if isinstance(node.ctx, ast.Load) and (node.id in known or "*" in known):
                if self._is_only_looked_at(node):
                    self._hold_member(node)
                else:
                    self.held.add(known.get(node.id, node.id))

    def _hold_member(self, owner: ast.AST) -> None:
        """Note `Config` in `settings.Config`, if that is used as a value."""
        use = self._parents[owner]
        if (
            isinstance(use, ast.Attribute)
            and isinstance(use.ctx, ast.Load)
            and use.attr != "__dict__"
        ):
            if self._is_only_looked_at(use):
                self._hold_member(use)
            else:
                self.held.add(use.attr)
