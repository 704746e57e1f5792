"""The user's modules: finding them, and reading each once."""

import ast
import re
import sys
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeGuard

from covanalyze.base import clock, files
from covanalyze.base.errors import InputError
from covanalyze.base.gitignore import PrivateFiles
from covanalyze.ir.nodes import Span
from covanalyze.languages.python import import_effects, scopes, syntax
from covanalyze.languages.python.index import PROJECT_MARKERS, Index, indexed_folder
from covanalyze.languages.python.stores import FileStores
from covanalyze.languages.python.values import ModuleValue

if TYPE_CHECKING:
    from covanalyze.languages.python.language import Python

_CODING = re.compile(
    rb"(?:[ \t\f]*(?:#[^\r\n]*)?\r?\n)??[ \t\f]*#[^\r\n]*?coding[:=][ \t]*([-\w.]+)"
)


def _has_init(folder: Path) -> bool:
    return (folder / "__init__.py").is_file()


def _calls_a_hook(node: ast.AST) -> TypeGuard[ast.Call]:
    if not isinstance(node, ast.Call) or "scope" not in vars(node):
        return False
    bindings = getattr(scopes.variable_of(node.func), "bindings", ())
    sources = [node.func, *(getattr(scopes.parent(each), "value", None) for each in bindings)]
    return any(isinstance(each, ast.Subscript) for each in sources) or any(
        isinstance(scopes.parent(each), ast.For | ast.comprehension) for each in bindings
    )


class Module:
    """`name` is what a test imports, with `root` on its path."""

    def __init__(self, project: "Project", path: Path, text: str, root: Path) -> None:
        self.project, self.path, self.text, self.root = project, path, text, root
        self.is_package = path.stem == "__init__"
        parts = path.relative_to(root).with_suffix("").parts
        self.name = ".".join(parts[:-1] if self.is_package else parts)
        self.data = text.encode(errors="replace")
        self._starts = [0, *accumulate(len(line) + 1 for line in self.data.split(b"\n"))]
        self.tree, self.broken = syntax.parse_leniently(self.data)
        self.attributes: dict[str, list[ast.Attribute]] = {}
        self.scope = scopes.Scope(self.tree, None, self)
        scopes.link(self.tree, self.scope)
        self.value = ModuleValue(self)
        # Whose globals it sees: for a precondition, those of the function's module.
        self.home = self

    def span(self, first: Any, last: Any = None) -> Span:
        last = last or first
        start = self._starts[first.lineno - 1] + first.col_offset
        end = self._starts[last.end_lineno - 1] + last.end_col_offset
        return Span(first.lineno, last.end_lineno, start, end)

    def source(self, first: Any, last: Any = None) -> str:
        """The text from one node to another, on one line."""
        span = self.span(first, last)
        text = self.data[span.start : span.end].decode(errors="replace")
        if "#" in text and "\n" in text and last is None and isinstance(first, ast.expr):
            return ast.unparse(first)
        return re.sub(r"\s*\\?\n\s*", " ", text)

    def first_line(self, node: Any) -> str:
        span = self.span(node)
        return self.data[span.start : span.end].partition(b"\n")[0].decode(errors="replace").strip()

    @cached_property
    def stores(self) -> FileStores:
        return FileStores(self.tree)

    @cached_property
    def calls_of_hooks(self) -> list[ast.Call]:
        """The calls of a function that was taken from a collection, as in `handlers[name]()`."""
        return [each for each in ast.walk(self.tree) if _calls_a_hook(each)]

    @cached_property
    def index(self) -> Index:
        folder = self.root if self.in_standard_library else indexed_folder(self.root, self.path)
        return self.project.index(folder)

    @cached_property
    @clock.stopped()
    def import_plan(self) -> import_effects.ImportPlan:
        return import_effects.plan(self)

    @cached_property
    def in_standard_library(self) -> bool:
        return (self.root / "os.py").is_file() and (self.root / "encodings").is_dir()

    @cached_property
    def roots(self) -> list[Path]:
        """Where its absolute imports are looked for."""
        for folder in [self.root, *self.root.parents][:4]:
            if any((folder / marker).exists() for marker in PROJECT_MARKERS):
                return list(dict.fromkeys([self.root, folder / "src", folder]))
        return [self.root]

    def _at(self, stem: Path, root: Path, package_only: bool = False) -> "Module | None":
        """A file that git ignores is out of sight, so that none of its values gets into a row."""
        found = self.project.at(stem, root, package_only)
        private = found and self.project.private_files.is_private(found.path, self.path)
        return None if private else found

    def stems(self, dotted: str, level: int, importer: Path) -> list[tuple[Path, Path]]:
        """Where an import in that file looks: paths with no suffix, each with its root."""
        parts = dotted.split(".") if dotted else []
        if level:
            folder = importer.parents[min(level, len(importer.parents)) - 1]
            return [(folder.joinpath(*parts), self.root)]
        if parts[0] in sys.stdlib_module_names:
            own = (
                parts[0] == self.name.partition(".")[0] and "." in self.name + "." * self.is_package
            )
            if not (own and self.in_standard_library):
                return []
        return [(root.joinpath(*parts), root) for root in self.roots]

    def find(self, dotted: str, level: int = 0) -> "Module | None":
        """The project's module that an import here names."""
        places = self.stems(dotted, level, self.path)
        return next(
            filter(None, (self._at(*each, package_only=not dotted) for each in places)), None
        )

    def is_private(self, dotted: str, level: int = 0) -> bool:
        """Whether an import here that finds nothing names a file that git ignores."""
        stems = (stem for stem, _ in self.stems(dotted, level, self.path))
        paths = (path for each in stems for path in (each, each.with_name(f"{each.name}.py")))
        return any(
            it.exists() and self.project.private_files.is_private(it, self.path) for it in paths
        )

    def submodule(self, name: str) -> "Module | None":
        return self._at(self.path.parent / name, self.root) if self.is_package else None


class Project:
    def __init__(self, language: "Python", encoding: str | None) -> None:
        self.language = language
        self._encoding = encoding
        self.private_files = PrivateFiles()
        # The variable of another module that each unqualified name stands for in rows.
        self.labelled: dict[str, object] = {}
        self._modules: dict[Path, Module | None] = {}
        self._indexes: dict[Path, Index] = {}

    def text(self, path: Path) -> str:
        declared = _CODING.match(files.read_bytes(path))
        try:
            return files.read_text(path, declared[1].decode() if declared else self._encoding)
        except InputError as error:
            raise InputError(error.message, str(path), error.line) from None

    def read(self, path: Path, text: str | None = None, root: Path | None = None) -> Module:
        """May raise `InputError`."""
        whole = path.parent.resolve() / path.name
        known = self._modules.get(whole)
        if known and text in (None, known.text):
            return known
        text = self.text(path) if text is None else text
        if "\0" in text:
            raise InputError("not a text file, or one that needs --encoding utf-16", str(path))
        try:
            module = Module(self, whole, text, root or _root_of(whole, text))
        except syntax.Invalid as error:
            raise InputError(f"syntax error: {error.message}", str(path), error.line) from None
        self._modules[whole] = module
        return module

    def at(self, stem: Path, root: Path, package_only: bool = False) -> Module | None:
        """The package or module whose path is `stem`, if it can be read."""
        package = stem / "__init__.py"
        for path in [package] if package_only else [package, stem.with_name(f"{stem.name}.py")]:
            if path not in self._modules:
                try:
                    near = root if path.resolve().is_relative_to(root) else None
                    self._modules[path] = self.read(path, None, near) if path.is_file() else None
                except (InputError, OSError, RuntimeError):
                    self._modules[path] = None
            if found := self._modules[path]:
                return found
        if stem.is_dir() and stem.is_relative_to(root) and not package.exists():
            self._modules[package] = Module(self, package, "", root)  # a namespace package
        return self._modules[package]

    def index(self, folder: Path) -> Index:
        return self._indexes.setdefault(folder, Index(folder, self._encoding))


def _root_of(path: Path, text: str) -> Path:
    """The folder above the outermost package. Imports also show packages with no `__init__.py`."""
    dots = max(map(len, re.findall(r"^\s*from\s+(\.+)", text, re.MULTILINE)), default=0)
    imported = set(re.findall(r"^\s*(?:from|import)\s+(\w+\.\w+)", text, re.MULTILINE))
    root = path.parent
    for depth, folder in enumerate(path.parents):
        if not folder.name.isidentifier():
            break
        named = any(
            top == folder.name and ((folder / f"{inner}.py").exists() or (folder / inner).is_dir())
            for top, inner in (name.split(".") for name in imported)
        )
        if (
            depth < dots
            or (folder == root and _has_init(folder))
            or (named and not (root / folder.name).is_dir())
        ):
            root = folder.parent
    return root
