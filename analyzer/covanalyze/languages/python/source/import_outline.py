"""A quick view of the files that an import loads: what each runs, and what its names may denote.

That may be most of a large project, so this uses Python's own fast parser, and looks up only the
names that it is asked about.
"""

import ast
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from covanalyze.base.errors import InputError
from covanalyze.languages.python import library
from covanalyze.languages.python.source.index import INSTALLED, quick_parse
from covanalyze.languages.python.source.stores import last_name
from covanalyze.languages.python.syntax import parsing
from covanalyze.languages.python.syntax.nodes import Invalid
from covanalyze.languages.python.syntax.scopes import Definition, bound_name, is_main_guard

if TYPE_CHECKING:
    from covanalyze.languages.python.source.project import Module

# A variable that is assigned again and again could stand for ever more names in a library.
_MOST_LIBRARY_NAMES = 30


def body_of(node: Any) -> list[Any]:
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
            is_main_guard(node) or last_name(node.test) == "TYPE_CHECKING"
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


class OutlineBlock:
    """The body of a module, a class or a function."""

    def __init__(self, path: Path, node: Any, outer: "OutlineBlock | None") -> None:
        self.path, self.node, self.outer = path, node, outer
        self._inner: dict[ast.AST, OutlineBlock] = {}

    def opened_by(self, node: ast.AST) -> "OutlineBlock":
        return self._inner.setdefault(node, OutlineBlock(self.path, node, self))

    @cached_property
    def bindings(self) -> dict[str, list[Any]]:
        """What gives each name a value: an expression, a definition, or an import and alias."""
        found: dict[str, list[Any]] = {}
        for node in executed(body_of(self.node), into_classes=False):
            for name, source in _bound_by(node):
                found.setdefault(name, []).append(source)
        return found

    @cached_property
    def parameters(self) -> list[str]:
        taken = ast.walk(self.node.args) if hasattr(self.node, "args") else ()
        return [each.arg for each in taken if isinstance(each, ast.arg)]

    @cached_property
    def calls_a_parameter(self) -> bool:
        calls = (each for each in executed(body_of(self.node)) if isinstance(each, ast.Call))
        return any(getattr(each.func, "id", "") in self.parameters for each in calls)


class OwnDefinition(NamedTuple):
    """A class, function or lambda of the project, with the block that it stands in. For a module,
    `node` is None."""

    block: OutlineBlock
    node: Any = None
    is_instance: bool = False


# A text is the dotted name of something in a library, with `()` after each call on the way.
Denoted = OwnDefinition | str


def _file_at(stem: Path) -> Path | None:
    """The module or package whose path is `stem`. For a namespace package the file is missing."""
    package, plain = stem / "__init__.py", stem.with_name(f"{stem.name}.py")
    found = next((each for each in (package, plain) if each.is_file()), None)
    return found or (package if stem.is_dir() else None)


class ImportOutline:
    def __init__(self, module: "Module") -> None:
        self._module = module
        self.files: dict[Path, OutlineBlock] = {
            module.path: OutlineBlock(module.path, module.tree, None)
        }
        self.texts = {module.path: module.text}
        self._located: dict[Hashable, Path | None] = {}
        self._known: dict[Hashable, list[Denoted]] = {}

    def file(self, path: Path) -> OutlineBlock:
        if path not in self.files:
            try:
                text = self._module.project.text(path) if path.is_file() else ""
                self.texts[path] = text
                tree = (
                    quick_parse(text) or parsing.parse_leniently(text.encode(errors="replace"))[0]
                )
            except (InputError, Invalid):  # Python will refuse it too, before running it
                tree = ast.Module([], [])
            self.files[path] = OutlineBlock(path, tree, None)
        return self.files[path]

    def locate(self, importer: Path, dotted: str, level: int = 0) -> Path | None:
        """The project's file that an import names. An installed package's neighbours are none."""
        module = self._module
        is_other = dotted.partition(".")[0] != module.name.partition(".")[0]
        if module.root.name in INSTALLED and is_other and not level:
            return None
        key = dotted, level, importer.parent if level else None
        if key not in self._located:
            stems = (stem for stem, _ in module.stems(dotted, level, importer))
            self._located[key] = next(filter(None, map(_file_at, stems)), None)
        return self._located[key]

    def loaded_for(self, path: Path) -> list[Path]:
        """The module's file, after those of the packages around it."""
        found = [path]
        for folder in path.parents:
            if folder in self._module.roots or not folder.name.isidentifier():
                break
            found.append(folder / "__init__.py")
        return list(dict.fromkeys(reversed(found)))

    def _once(self, key: Hashable, find: Callable[[], Iterable[Denoted]]) -> list[Denoted]:
        if key not in self._known:
            self._known[key] = []  # the answer for a name that is defined by itself
            found = list(dict.fromkeys(find()))
            dotted = [each for each in found if isinstance(each, str)][:_MOST_LIBRARY_NAMES]
            self._known[key] = [
                *(each for each in found if isinstance(each, OwnDefinition)),
                *dotted,
            ]
        return self._known[key]

    def _module_named(self, importer: Path, dotted: str, level: int = 0) -> Denoted:
        path = self.locate(importer, dotted, level)
        return OwnDefinition(self.file(path)) if path else "." * level + dotted

    def _variable(self, name: str, block: OutlineBlock) -> Iterable[Denoted]:
        if name in block.bindings:
            return (it for each in block.bindings[name] for it in self.denoted(each, block))
        if name in block.parameters:
            return ()
        if block.outer:
            return self._lookup(name, block.outer)
        stars = (statement for statement, _ in block.bindings.get("*", ()))
        modules = [self._module_named(block.path, it.module or "", it.level) for it in stars]
        found = [it for each in modules for it in self.member(each, name)]
        builtin = [name] if library.builtin(name) is not None else []
        return [each for each in found if isinstance(each, OwnDefinition)] or builtin or found

    def _lookup(self, name: str, block: OutlineBlock) -> list[Denoted]:
        return self._once((block, name), lambda: self._variable(name, block))

    def _attribute(self, owner: OwnDefinition, name: str) -> Iterator[Denoted]:
        block, node, _ = owner
        if node is None:
            if name in block.bindings or "*" in block.bindings:
                yield from self._lookup(name, block)
            if block.path.stem == "__init__" and (inner := _file_at(block.path.parent / name)):
                yield OwnDefinition(self.file(inner))
        elif isinstance(node, ast.ClassDef):
            sources = block.opened_by(node).bindings.get(name, ())
            yield from (it for each in sources for it in self.denoted(each, block))
            for base in (it for each in node.bases for it in self.denoted(each, block)):
                if not sources:
                    yield from self.member(
                        base if isinstance(base, OwnDefinition) else f"{base}()", name
                    )

    def member(self, owner: Denoted, name: str) -> list[Denoted]:
        if isinstance(owner, str):
            return [f"{owner}.{name}"]
        return self._once((owner, name), lambda: self._attribute(owner, name))

    def denoted(self, node: Any, block: OutlineBlock) -> list[Denoted]:
        """All that the expression or binding may stand for. A container stands for its items."""
        match node:
            case (ast.Import(), ast.alias(name, alias)):
                return [self._module_named(block.path, name if alias else name.partition(".")[0])]
            case (ast.ImportFrom(source, _, level), ast.alias(name)):
                return self.member(self._module_named(block.path, source or "", level), name)
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef() | ast.Lambda():
                return [OwnDefinition(block, node)]
            case ast.Name(name):
                return self._lookup(name, block)
            case ast.Attribute(owner, name):
                return [it for each in self.denoted(owner, block) for it in self.member(each, name)]
            case ast.Call(callee, [first, *_]) if last_name(callee) == "partial":
                return self.denoted(first, block)
            case ast.Call(callee):
                return [
                    f"{each}()" if isinstance(each, str) else each._replace(is_instance=True)
                    for each in self.denoted(callee, block)
                    if isinstance(each, str) or isinstance(each.node, ast.ClassDef)
                ]
            case ast.Tuple(parts) | ast.List(parts) | ast.Dict(values=parts) | ast.BoolOp(_, parts):
                return [it for each in parts for it in self.denoted(each, block)]
            case ast.IfExp(_, yes, no):
                return [*self.denoted(yes, block), *self.denoted(no, block)]
            case ast.Subscript(owner):
                return self.denoted(owner, block)
        return []
