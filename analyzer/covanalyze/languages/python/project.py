"""The user's modules: finding them, and reading each once."""

import ast
import re
import sys
from functools import cached_property
from itertools import accumulate, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from covanalyze import files
from covanalyze.errors import InputError
from covanalyze.ir.nodes import Span
from covanalyze.languages.python import scopes, syntax
from covanalyze.languages.python.reflection import Reflection
from covanalyze.languages.python.values import ModuleValue

if TYPE_CHECKING:
    from covanalyze.languages.python.language import Python

_CODING = re.compile(
    rb"(?:[ \t\f]*(?:#[^\r\n]*)?\r?\n)??[ \t\f]*#[^\r\n]*?coding[:=][ \t]*([-\w.]+)"
)
_PROJECT_MARKERS = ("pyproject.toml", "setup.py", "setup.cfg", ".git")
_MOST_NEIGHBOURS = 3_000


def _has_init(folder: Path) -> bool:
    return (folder / "__init__.py").is_file()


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
    def reflection(self) -> Reflection:
        return Reflection(self, self)

    @cached_property
    def in_standard_library(self) -> bool:
        return (self.root / "os.py").is_file() and (self.root / "encodings").is_dir()

    @cached_property
    def _roots(self) -> list[Path]:
        """Where its absolute imports are looked for."""
        for folder in [self.root, *self.root.parents][:4]:
            if any((folder / marker).exists() for marker in _PROJECT_MARKERS):
                return list(dict.fromkeys([self.root, folder / "src", folder]))
        return [self.root]

    def find(self, dotted: str, level: int = 0) -> "Module | None":
        """The project's module that an import here names."""
        parts = dotted.split(".") if dotted else []
        if level:
            folder = self.path.parents[min(level, len(self.path.parents)) - 1]
            return self.project.at(folder.joinpath(*parts), self.root, package_only=not parts)
        if parts[0] in sys.stdlib_module_names:
            own = (
                parts[0] == self.name.partition(".")[0] and "." in self.name + "." * self.is_package
            )
            if not (own and self.in_standard_library):
                return None
        found = (self.project.at(root.joinpath(*parts), root) for root in self._roots)
        return next((module for module in found if module), None)

    def submodule(self, name: str) -> "Module | None":
        return self.project.at(self.path.parent / name, self.root) if self.is_package else None

    @property
    def neighbours(self) -> dict[Path, str]:
        """The text of the files that could well import this one."""
        top = self.root / self.path.relative_to(self.root).parts[0]
        return self.project.texts(top if top.is_dir() else self.root, deep=top.is_dir())

    @cached_property
    def importers(self) -> dict[Path, str]:
        """As `neighbours`, with the scripts and the other packages of a project."""
        if len(self._roots) == 1 and not self.name.count(".") + self.is_package:
            return self.neighbours
        found = dict(self.neighbours)
        for root in self._roots:
            found |= self.project.texts(root, deep=False)
        for marker in sorted(self.root.glob("*/__init__.py")) if len(self._roots) > 1 else ():
            found |= self.project.texts(marker.parent, deep=True)
        return found


class Project:
    def __init__(self, language: "Python", encoding: str | None) -> None:
        self.language = language
        self._encoding = encoding
        # Counts each time that an import's outcome depends on the interpreter that runs it.
        self.interpreter_reads = 0
        self._modules: dict[Path, Module | None] = {}
        self._texts: dict[tuple[Path, bool], dict[Path, str]] = {}

    def _text(self, path: Path) -> str:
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
        text = self._text(path) if text is None else text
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

    def texts(self, folder: Path, deep: bool) -> dict[Path, str]:
        if (folder, deep) not in self._texts:
            found = self._texts[folder, deep] = {}
            for path in islice(folder.glob("**/*.py" if deep else "*.py"), _MOST_NEIGHBOURS):
                if not re.fullmatch(r"test_.*|.*_test|conftest", path.stem) and path.is_file():
                    try:
                        found[path] = files.read_bytes(path).decode(errors="replace")
                    except InputError:
                        continue
        return self._texts[folder, deep]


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
