"""One version of a Python project, and the parts of its files that define each name."""

import ast
import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence, Set
from functools import cached_property, partial
from pathlib import Path
from types import UnionType

from covanalyze.ir import uninterpreted as u
from covanalyze.ir.program import Function, Unsupported
from covanalyze.languages.common.comparing import Translation, counterpart_folder
from covanalyze.languages.python.comparing import statements
from covanalyze.languages.python.comparing.evidence import Evidence
from covanalyze.languages.python.program import functions
from covanalyze.languages.python.program.functions import Def
from covanalyze.languages.python.source.index import Index, quick_parse
from covanalyze.languages.python.source.project import Module
from covanalyze.languages.python.source.stores import last_name
from covanalyze.languages.python.syntax.scopes import Definition, is_main_guard

_CONSTRUCTORS = ("__init__", "__new__", "__post_init__")
_ENUM_BASE = re.compile("Enum|Flag|Choices")
_PLAIN = {"staticmethod", "classmethod"}
_IMPORT_OF_TESTS = re.compile(
    r"(?m)^[ \t]*(?:from|import) .*\b(?<!django\.)(tests?|test_\w+|\w+_test)\b"
)


class PythonSources:
    def __init__(
        self, module: Module, like: u.Sources | None, evidence: Callable[[Index], Evidence]
    ) -> None:
        self._module = module
        self.path = module.path
        self.folder = (like and counterpart_folder(self.path, like)) or module.index.folder
        self._index = module.project.index(self.folder)
        self._evidence = evidence(self._index)

    @cached_property
    def texts(self) -> Mapping[Path, str]:
        if self._index.gap:
            raise Unsupported(self._index.gap, 0)
        private = self._module.project.private_files
        every = {
            path: text
            for path, text in self._index.mentioning("").items()
            if path.suffix == ".py" and not private.is_private(path, self.path)
        }
        every[self.path] = self._module.text
        product = {path: text for path, text in every.items() if not self._index.is_test(path)}
        texts = (each for each in product.values() if "test" in each)
        has_tests = self.path not in product or any(map(_IMPORT_OF_TESTS.search, texts))
        found = every if has_tests else product
        return {path.relative_to(self.folder): text for path, text in found.items()}

    def translate(self, function: Function, inline: Set[str], other: u.Sources) -> u.Routine:
        # For a closure that is reported on its own, this is the function that holds it.
        written = getattr(function, "function", function)
        assert isinstance(written, Def)
        return statements.translate(written, Translation(written, inline, other), self._evidence)

    def is_implicit(self, name: str) -> bool:
        return name.startswith("__") and name.endswith("__") and name not in _CONSTRUCTORS

    def may_define(self, name: str, text: str) -> bool:
        at_top_level = rf"^(?![\s#]|def |async ).*\b{name}\b|^[ \t]*@?{name}\b"
        bound = rf"(?:\b(?:def|class|as|import|for)|,)[\s(]+{name}\b|\.{name}\s*[:=,]"
        return name in text and bool(re.search(f"{at_top_level}|{bound}", text, re.MULTILINE))

    def definitions(self, path: Path) -> Sequence[u.Definition]:
        tree = quick_parse(self.texts[path])
        if tree is None:
            raise Unsupported(f"the syntax of {path.name}", 0)
        return list(_File(tree, partial(self._function, path)).definitions())

    def _function(self, path: Path, line: int) -> Function | None:
        whole = self.folder / path
        module = self._module if whole == self.path else self._module.project.neighbour(whole)
        nodes = ast.walk(module.tree) if module else ()
        found = (each for each in nodes if isinstance(each, Definition) and each.lineno == line)
        return next(map(functions.defined_by, found), None)


class _File:
    def __init__(self, tree: ast.Module, function_at: Callable[[int], Function | None]) -> None:
        self._tree = tree
        self._function_at = function_at
        # For each name that an import binds, what it is imported as.
        self._imports: dict[str, list[tuple[str, ...]]] = {}
        for node in _statements(tree.body):
            for alias in node.names if isinstance(node, ast.Import | ast.ImportFrom) else ():
                source = f"{'.' * getattr(node, 'level', 0)}{getattr(node, 'module', '') or ''}"
                name = alias.asname or alias.name.partition(".")[0]
                self._imports.setdefault(name, []).append((source, alias.name))

    def _words(self, *nodes: ast.AST) -> set[str]:
        inside = [each for node in nodes for each in ast.walk(node)]
        found = {each.name if isinstance(each, ast.alias) else last_name(each) for each in inside}
        found |= {it[-1].rpartition(".")[2] for name in found for it in self._imports.get(name, ())}
        return (found - {"", "*"}) | ({u.ANY_NAME} if "getattr" in found else set())

    def _text(self, *nodes: ast.AST) -> Hashable:
        imports = (tuple(self._imports.get(name, ())) for name in sorted(self._words(*nodes)))
        return *map(ast.dump, nodes), *imports

    def _part(self, names: Set[str], place: Hashable, *nodes: ast.AST) -> u.Definition:
        return u.Definition(names, place, partial(self._text, *nodes), partial(self._words, *nodes))

    def definitions(self) -> Iterator[u.Definition]:
        for name, sources in {"*": [], **self._imports}.items():
            names = {u.STRUCTURE if name == "*" else name}
            words = {each[-1].rpartition(".")[2] for each in sources} - {"*"}
            text = partial(tuple, sources)
            yield u.Definition(names, ("import", name), text, words.copy, optional=True)
        yield from self._within(self._tree.body, (), ())

    def _members(self, enum: ast.ClassDef, place: Hashable) -> Iterator[u.Definition]:
        """With `auto()`, a member's position is its value."""
        for at, node in enumerate(it for it in enum.body if isinstance(it, ast.Assign)):
            yield self._part({u.ENUM_VALUES}, (place, at), node)._replace(optional=True)

    def _within(
        self, body: Sequence[ast.stmt], owners: tuple[str, ...], marks: Sequence[ast.expr]
    ) -> Iterator[u.Definition]:
        """`marks` are the decorators of the classes around, which may act on any member."""
        earlier: Counter[str] = Counter()
        for node in body:
            if isinstance(node, ast.ClassDef):
                yield from self._class(node, (*owners, node.name), marks)
            elif isinstance(node, Definition):
                yield self._function(node, owners, marks)
            elif not (isinstance(node, ast.Import | ast.ImportFrom) or _is_idle(node)):
                names = self._concerned(node) | {*owners[-1:]}
                # Statements about one name, or the fields of one class, must keep their order.
                place = owners, ast.dump(node), sum(earlier[each] for each in names)
                earlier.update(names)
                only_name = None if owners else _constant_named(node)
                yield self._part(names, place, node, *marks)._replace(only_name=only_name)

    def _class(
        self, node: ast.ClassDef, place: tuple[str, ...], marks: Sequence[ast.expr]
    ) -> Iterator[u.Definition]:
        header = [*node.bases, *node.keywords]
        yield self._part({u.STRUCTURE}, (place, "bases"), *header)._replace(optional=True)
        yield self._part({node.name}, place, *header, *node.decorator_list)
        if any(_ENUM_BASE.search(last_name(each)) for each in node.bases):
            yield from self._members(node, place)
        yield from self._within(node.body, place, [*marks, *node.decorator_list])

    def _function(
        self, node: Definition, owners: tuple[str, ...], marks: Sequence[ast.expr]
    ) -> u.Definition:
        # `@handlers.add` may put it where code that names only `handlers` finds it.
        names = {node.name, *map(_first_name, node.decorator_list)} - {""}
        if node.name in _CONSTRUCTORS:
            names |= {*owners[-1:], *_stored(node, ast.Attribute)}
        place = *owners, node.name, tuple(map(ast.dump, node.decorator_list))
        is_hidden = not owners or (node.name[0] == "_" and not node.name.endswith("__"))
        is_helper = is_hidden and {*map(last_name, node.decorator_list)} <= _PLAIN
        return self._part(names, place, node, *marks)._replace(
            function=partial(self._function_at, node.lineno),
            only_name=node.name if is_helper else None,
        )

    def _concerned(self, node: ast.stmt) -> set[str]:
        """Any statement but a plain assignment may fill in a table that it names."""
        if isinstance(node, ast.Assign | ast.AnnAssign) and not _stored(node, ast.Subscript):
            return _stored(node, ast.Name | ast.Attribute)
        inner = (it.name for it in ast.walk(node) if isinstance(it, Definition | ast.ClassDef))
        return {*self._words(node), *inner}


def _statements(body: Sequence[ast.stmt]) -> Iterator[ast.AST]:
    """Those of a module, with all that its `if` and `try` statements hold."""
    for node in body:
        yield from () if isinstance(node, Definition | ast.ClassDef) else ast.walk(node)


def _stored(node: ast.AST, kind: type | UnionType) -> set[str]:
    found = (each for each in ast.walk(node) if isinstance(each, kind))
    return {last_name(each) for each in found if isinstance(getattr(each, "ctx", None), ast.Store)}


def _first_name(node: ast.expr) -> str:
    while isinstance(node, ast.Call | ast.Attribute):
        node = node.func if isinstance(node, ast.Call) else node.value
    return last_name(node)


def _constant_named(node: ast.stmt) -> str | None:
    """If all that the statement does is to bind one name."""
    calls = {last_name(each.func) for each in ast.walk(node) if isinstance(each, ast.Call)}
    match node:
        case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)) if calls <= {"getLogger"}:
            return name
    return None


def _is_idle(node: ast.stmt) -> bool:
    is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return is_docstring or isinstance(node, ast.Pass) or is_main_guard(node)
