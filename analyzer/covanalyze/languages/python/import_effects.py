"""What importing a module does outside the process, so that no test does that by importing it.

This goes through all that the import runs: the project's modules, class bodies, decorators, and the
functions that those call. That may be most of a large project, so it uses Python's own fast parser
and looks up only the names of callees.
"""

import ast
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from covanalyze.errors import InputError
from covanalyze.languages.python import library, names, syntax
from covanalyze.languages.python.index import quick_parse
from covanalyze.languages.python.library import effects
from covanalyze.languages.python.library.effects import Reach
from covanalyze.languages.python.scopes import Definition, bound_name
from covanalyze.languages.python.stores import last_name

if TYPE_CHECKING:
    from covanalyze.languages.python.project import Module

_CONSTRUCTING = ("__new__", "__init__", "__post_init__", "__enter__", "__exit__")
_DEEPEST = 8
# What the import reads with these may be something that a stubbed call should have made.
_LOOKING_AT_FILES = ("listdir", "open", "read_bytes", "read_text", "scandir", "stat", "chdir")


class ImportEffect(NamedTuple):
    """`stub` is what a test can patch while it imports, so that the call does nothing."""

    call: str
    file: Path
    line: int
    stub: str | None


class _Scope:
    """A module or a function, with the nodes that give each of its names a value."""

    def __init__(self, path: Path, node: Any, outer: "_Scope | None") -> None:
        self.path, self.node, self.outer = path, node, outer

    @cached_property
    def bindings(self) -> dict[str, list[Any]]:
        found: dict[str, list[Any]] = {}
        for node in executed(_body(self.node), into_classes=False):
            for name, source in _bound_by(node):
                found.setdefault(name, []).append(source)
        return found

    @cached_property
    def parameters(self) -> list[str]:
        taken = ast.walk(self.node.args) if self.outer else ()
        return [each.arg for each in taken if isinstance(each, ast.arg)]


class _Own(NamedTuple):
    """A module, class, function or lambda of the project. `node` is None for a module."""

    scope: _Scope
    node: Any = None
    is_instance: bool = False


# A text is the dotted name of something in a library, with `()` after each call on the way.
_Denoted = _Own | str


def _body(node: Any) -> list[Any]:
    return node.body if isinstance(node.body, list) else [node.body]


def executed(body: Sequence[Any], into_classes: bool = True) -> Iterator[Any]:
    """The nodes that running the body may evaluate, in source order."""
    pending = list(body)[::-1]
    while pending:
        node = pending.pop()
        yield node
        inner: Iterable[Any] = ast.iter_child_nodes(node)
        if isinstance(node, Definition | ast.Lambda):
            defaults = [*node.args.defaults, *filter(None, node.args.kw_defaults)]
            inner = [*getattr(node, "decorator_list", ()), *defaults]
        elif isinstance(node, ast.ClassDef) and not into_classes:
            inner = ()
        elif isinstance(node, ast.If) and (
            names.is_main_guard(node) or last_name(node.test) == "TYPE_CHECKING"
        ):
            inner = node.orelse
        pending += [each for each in inner if each._fields and type(each) is not ast.Constant][::-1]


def _bound_by(node: Any) -> Iterator[tuple[str, Any]]:
    match node:
        case ast.Import(aliases) | ast.ImportFrom(names=aliases):
            yield from ((bound_name(each) or "", (node, each)) for each in aliases)
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
            yield name, node
        case ast.Assign(targets, value):
            yield from ((each.id, value) for each in targets if isinstance(each, ast.Name))
        case ast.AnnAssign(ast.Name(name), _, value) if value:
            yield name, value
        case ast.For(ast.Name(name), value) | ast.withitem(value, ast.Name(name)):
            yield name, value
        case ast.comprehension(ast.Name(name), value):
            yield name, value


def _argument(call: ast.Call, position: int, keyword: str) -> ast.expr | None:
    named = (each.value for each in call.keywords if each.arg in (keyword, None))
    return call.args[position] if len(call.args) > position else next(named, None)


def _reaches_outside(dotted: str, call: ast.Call) -> bool:
    """Of the standard library, where the arguments may say that a call is harmless, or is not."""
    if dotted in effects.OPENERS:
        mode = _argument(call, effects.OPENERS[dotted], "mode")
        return mode is not None and bool({*str(getattr(mode, "value", "w"))} & {*"wax+"})
    if dotted == "sqlite3.connect":
        return getattr(_argument(call, 0, "database"), "value", None) != ":memory:"
    if dotted == "logging.basicConfig":
        return _argument(call, 0, "filename") is not None
    if dotted == "logging.config.dictConfig" and call.args and isinstance(call.args[0], ast.Dict):
        written = [each for each in ast.walk(call.args[0]) if isinstance(each, ast.expr)]
        literal = not any(isinstance(each, ast.Name | ast.Call) for each in written)
        texts = (str(getattr(each, "value", "")) for each in written)
        handlers = {each.rpartition(".")[2] for each in texts if each.endswith("Handler")}
        return not (literal and handlers <= {"StreamHandler", "NullHandler"})
    return effects.reach_of(dotted) is Reach.OUTSIDE


class Importer:
    """Goes through the import of one module."""

    def __init__(self, module: "Module") -> None:
        self._module = module
        self.effects: list[ImportEffect] = []
        self.looks_at_files = False
        self._scopes: dict[Path, _Scope] = {module.path: _Scope(module.path, module.tree, None)}
        self._ran: set[tuple[Any, bool]] = set()
        # Whether the code being gone through runs only once the import is over.
        self._later = False
        self._pending: list[tuple[_Scope, bool]] = []
        self._import(module.path)
        for scope, later in self._pending:
            self._later = later
            self._run(scope)

    @property
    def top_level_names(self) -> set[str]:
        """Of the project's modules and packages that the import loads."""
        return {
            path.relative_to(root).parts[0].removesuffix(".py")
            for path in self._scopes
            for root in [each for each in self._module.roots if path.is_relative_to(each)][:1]
        }

    # Finding what a name denotes

    def _scope(self, path: Path) -> _Scope:
        if path not in self._scopes:
            try:
                text = self._module.project.text(path) if path.is_file() else ""
                tree = quick_parse(text) or syntax.parse_leniently(text.encode(errors="replace"))[0]
            except (InputError, syntax.Invalid):  # Python will refuse it too, before running it
                tree = ast.Module([], [])
            self._scopes[path] = _Scope(path, tree, None)
        return self._scopes[path]

    def _locate(self, importer: Path, dotted: str, level: int) -> Path | None:
        stems = (stem for stem, _ in self._module.stems(dotted, level, importer))
        return next(filter(None, map(_file_at, stems)), None)

    def _module_named(self, importer: Path, dotted: str, level: int = 0) -> _Denoted:
        path = self._locate(importer, dotted, level)
        return _Own(self._scope(path)) if path else "." * level + dotted

    def _lookup(self, name: str, scope: _Scope | None, depth: int) -> list[_Denoted]:
        while scope is not None:
            if name in scope.bindings:
                sources = scope.bindings[name]
                return [it for each in sources for it in self._denoted(each, scope, depth + 1)]
            if name in scope.parameters:
                return []
            stars = scope.bindings.get("*", ()) if depth < _DEEPEST else ()
            modules = [self._module_named(scope.path, it.module or "", it.level) for it, _ in stars]
            found = [it for each in modules for it in self._member(each, name, depth + 2)]
            own = [each for each in found if isinstance(each, _Own)]
            if own or (found and not effects.is_standard(name)):
                return [*own] or found
            scope = scope.outer
        return [name] if library.builtin(name) is not None else []

    def _member(self, owner: _Denoted, name: str, depth: int) -> list[_Denoted]:
        if isinstance(owner, str):
            return [f"{owner}.{name}"]
        if owner.node is None:
            known = name in owner.scope.bindings or "*" in owner.scope.bindings
            found = self._lookup(name, owner.scope, depth) if known else []
            is_package = owner.scope.path.stem == "__init__"
            inner = _file_at(owner.scope.path.parent / name) if is_package else None
            return [*found, *([_Own(self._scope(inner))] if inner else [])]
        if not isinstance(owner.node, ast.ClassDef) or depth > _DEEPEST:
            return []
        body = _Scope(owner.scope.path, owner.node, None).bindings.get(name, ())
        sources = [it for each in body for it in self._denoted(each, owner.scope, depth + 1)]
        bases = (
            it for each in owner.node.bases for it in self._denoted(each, owner.scope, depth + 1)
        )
        inherited = (each if isinstance(each, _Own) else f"{each}()" for each in bases)
        return sources or [it for each in inherited for it in self._member(each, name, depth + 1)]

    def _denoted(self, node: Any, scope: _Scope, depth: int = 0) -> list[_Denoted]:
        """All that the expression or binding may stand for. A container stands for its items."""
        if depth > _DEEPEST:
            return []
        match node:
            case (ast.Import(), ast.alias(name, alias)):
                return [self._module_named(scope.path, name if alias else name.partition(".")[0])]
            case (ast.ImportFrom(source, _, level), ast.alias(name)):
                module = self._module_named(scope.path, source or "", level)
                return self._member(module, name, depth)
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef() | ast.Lambda():
                return [_Own(scope, node)]
            case ast.Name(name):
                return list(dict.fromkeys(self._lookup(name, scope, depth)))
            case ast.Attribute(owner, name):
                owners = self._denoted(owner, scope, depth)
                return [it for each in owners for it in self._member(each, name, depth)]
            case ast.Call(callee, [first, *_]) if last_name(callee) == "partial":
                return self._denoted(first, scope, depth)
            case ast.Call(callee):
                return [
                    f"{each}()" if isinstance(each, str) else each._replace(is_instance=True)
                    for each in self._denoted(callee, scope, depth)
                    if isinstance(each, str) or isinstance(each.node, ast.ClassDef)
                ]
            case ast.Tuple(parts) | ast.List(parts) | ast.Dict(values=parts) | ast.BoolOp(_, parts):
                named = (
                    each
                    for each in parts
                    if isinstance(each, ast.Name | ast.Attribute | ast.Lambda)
                )
                return [it for each in named for it in self._denoted(each, scope, depth + 1)]
            case ast.IfExp(_, yes, no):
                return [*self._denoted(yes, scope, depth), *self._denoted(no, scope, depth)]
            case ast.Subscript(owner):
                return self._denoted(owner, scope, depth)
        return []

    # Going through what runs

    def _enter(self, scope: _Scope, later: bool = False) -> None:
        key = scope.node, later or self._later
        if key not in self._ran:
            self._ran.add(key)
            self._pending.append((scope, key[1]))

    def _import(self, path: Path | None) -> None:
        """The module, and the packages around it."""
        if path is not None:
            packages = (each / "__init__.py" for each in path.parents)
            for each in packages:
                if each.parent in self._module.roots or not each.parent.name.isidentifier():
                    break
                self._enter(self._scope(each))
            self._enter(self._scope(path))

    def _run(self, scope: _Scope) -> None:
        discarded = set()
        for node in executed(_body(scope.node)):
            match node:
                case ast.Import(aliases):
                    for each in aliases:
                        self._import(self._locate(scope.path, each.name, 0))
                case ast.ImportFrom(source, aliases, level):
                    for name in ("", *(each.name for each in aliases if each.name != "*")):
                        dotted = ".".join(filter(None, [source, name]))
                        self._import(self._locate(scope.path, dotted, level))
                case ast.Expr(value):
                    discarded.add(value)
                case ast.Call():
                    self._call(node, scope, node not in discarded)
                case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                    self._define(node, scope)

    def _define(self, node: Any, scope: _Scope) -> None:
        for decorator in node.decorator_list:
            is_factory = isinstance(decorator, ast.Call)
            for each in self._denoted(decorator.func if is_factory else decorator, scope):
                if isinstance(each, _Own):
                    inner = self._invoke(each, [_Own(scope, node)])
                    made = (it for body in inner * is_factory for it in _body(body.node))
                    for function in (it for it in made if isinstance(it, Definition)):
                        self._invoke(_Own(inner[0], function), [_Own(scope, node)])
                elif each in effects.CALLING_LATER:
                    self._invoke(_Own(scope, node), later=True)
        if isinstance(node, ast.ClassDef):
            makers = [it for each in node.keywords for it in self._denoted(each.value, scope)]
            makers += self._member(_Own(scope, node), "__init_subclass__", 0) if node.bases else []
            for maker in (each for each in makers if isinstance(each, _Own)):
                self._invoke(maker)

    def _invoke(
        self, callee: _Own, given: Sequence[_Denoted] = (), later: bool = False
    ) -> list[_Scope]:
        """`given` is what its arguments may stand for. Gives the bodies that run."""
        if isinstance(callee.node, ast.ClassDef):
            entered = []
            for name in ("__call__",) if callee.is_instance else (*_CONSTRUCTING, "__del__"):
                for method in self._member(callee, name, 0):
                    if isinstance(method, _Own):
                        entered += self._invoke(method, given, later or name == "__del__")
                    elif name == "__init__" and effects.is_standard(method):
                        base = method.partition("(")[0]
                        if effects.reach_of(base) is Reach.OUTSIDE:
                            self._note(base, callee.node, callee.scope, None)
            return entered
        if callee.node is None:
            return []
        body = _Scope(callee.scope.path, callee.node, callee.scope)
        self._enter(body, later)
        functions = [each for each in given if isinstance(each, _Own) and not each.is_instance]
        calls = (each for each in executed(_body(callee.node)) if isinstance(each, ast.Call))
        if functions and any(getattr(each.func, "id", "") in body.parameters for each in calls):
            for each in functions:
                self._invoke(each, later=later)
        return [body]

    def _call(self, call: ast.Call, scope: _Scope, is_used: bool) -> None:
        arguments = [*call.args, *(each.value for each in call.keywords)]
        named = (each for each in arguments if not isinstance(each, ast.Call | ast.Constant))
        given = [it for each in named for it in self._denoted(each, scope)]
        callees = self._denoted(call.func, scope)
        for callee in callees:
            if isinstance(callee, _Own):
                self._invoke(callee, given)
            else:
                self._call_library(callee, call, scope, is_used, given)
        method = getattr(call.func, "attr", "")
        self.looks_at_files |= last_name(call.func) in _LOOKING_AT_FILES
        if method and not any(isinstance(each, _Own) or "(" not in each for each in callees):
            self._call_method(method, call, scope, is_used, given)

    def _call_method(
        self, name: str, call: ast.Call, scope: _Scope, is_used: bool, given: Sequence[_Denoted]
    ) -> None:
        """Of an object whose class is not known: a path, or an instance of a class in sight."""
        dotted = f"pathlib.Path.{name}"
        takes_one = len(call.args) == 1 and not call.keywords
        if effects.changes_a_path(name) and (name not in ("replace", "rename") or takes_one):
            mode = getattr(call.args[0], "value", None) if call.args else "r"
            is_path = name != "open" or (isinstance(mode, str) and len(mode) < 4)
            if is_path and _reaches_outside(dotted, call):
                self._note(dotted, call, scope, None if is_used else dotted)
        elif name == effects.READING_ARGUMENTS and not (call.args or call.keywords):
            self._note(name, call, scope, None)
        top = self._scope(scope.path)
        classes = (each for each in top.node.body if isinstance(each, ast.ClassDef))
        for method in (
            it for each in classes for it in each.body if getattr(it, "name", "") == name
        ):
            self._invoke(_Own(top, method), given)
        for each in given if name == "submit" else ():
            if isinstance(each, _Own):
                self._invoke(each, later=True)

    def _call_library(
        self, dotted: str, call: ast.Call, scope: _Scope, is_used: bool, given: Sequence[_Denoted]
    ) -> None:
        if not effects.is_standard(dotted.partition("(")[0]):
            connects_signal = dotted.endswith(".connect") and any(
                isinstance(it, _Own) for it in given
            )
            if not connects_signal and effects.acts_by_its_name(dotted, is_used):
                self._note(dotted, call, scope, None)
        elif dotted in effects.CALLING_NOW | effects.CALLING_LATER:
            for each in given:
                if isinstance(each, _Own):
                    self._invoke(each, later=dotted in effects.CALLING_LATER)
                elif "(" not in each and effects.reach_of(each) is Reach.OUTSIDE:
                    self._note(each, call, scope, None)
        elif dotted in effects.ENDING:
            unconditional = any(getattr(each, "value", None) is call for each in _body(scope.node))
            if unconditional and scope.outer is None:
                self._note(dotted, call, scope, None)
        elif "(" not in dotted and _reaches_outside(dotted, call):
            is_function = isinstance(call.func, ast.Attribute) and call.func.attr[0].islower()
            self._note(dotted, call, scope, dotted if is_function and not is_used else None)

    def _note(self, call: str, node: Any, scope: _Scope, stub: str | None) -> None:
        self.effects.append(
            ImportEffect(call, scope.path, node.lineno, None if self._later else stub)
        )


def _file_at(stem: Path) -> Path | None:
    """The module or the package whose path is `stem`. A namespace package has no such file."""
    package, plain = stem / "__init__.py", stem.with_name(f"{stem.name}.py")
    return (
        package
        if package.is_file()
        else plain
        if plain.is_file()
        else package
        if stem.is_dir()
        else None
    )


class ImportPlan(NamedTuple):
    """How a test imports a module: with these `stubs` in place, or not at all if it is `refused`.

    `local_names` are the project's top-level modules and packages that this loads.
    """

    stubs: tuple[str, ...]
    refused: str | None
    local_names: frozenset[str]


def plan(module: "Module") -> ImportPlan:
    importer = Importer(module)
    found, local = importer.effects, frozenset(importer.top_level_names)
    unstubbed = [each for each in found if each.stub is None or importer.looks_at_files]
    if not unstubbed:
        return ImportPlan(tuple(sorted({each.stub for each in found if each.stub})), None, local)
    call, file, line, _ = unstubbed[0]
    place = f"line {line}" if file == module.path else f"{file.name}, line {line}"
    return ImportPlan((), f"importing {module.name} calls {call.lstrip('.')}() ({place})", local)
