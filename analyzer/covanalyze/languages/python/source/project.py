"""The user's modules: finding them, and reading each once."""

import ast
import re
import sys
from collections.abc import Callable, Iterator
from functools import cached_property, wraps
from pathlib import Path
from typing import TypeGuard, TypeVar

from covanalyze.base import clock, files
from covanalyze.base.errors import InputError
from covanalyze.base.gitignore import PrivateFiles
from covanalyze.base.settings import Settings
from covanalyze.languages.common.analyses import Analyzed
from covanalyze.languages.python.source import environment, import_effects, type_stubs
from covanalyze.languages.python.source.environment import Environment, Location
from covanalyze.languages.python.source.index import (
    INSTALLED,
    PROJECT_MARKERS,
    Index,
    NoIndex,
    indexed_folder,
    quick_parse,
)
from covanalyze.languages.python.source.stores import AttributeStore, FileStores
from covanalyze.languages.python.syntax import parsing, scopes
from covanalyze.languages.python.syntax.nodes import Invalid
from covanalyze.languages.python.syntax.scopes import is_linked
from covanalyze.languages.python.syntax.text import SourceText
from covanalyze.symbolic.machine import Semantics

_Result = TypeVar("_Result")
_CODING = re.compile(
    rb"(?:[ \t\f]*(?:#[^\r\n]*)?\r?\n)??[ \t\f]*#[^\r\n]*?coding[:=][ \t]*([-\w.]+)"
)


def _has_init(folder: Path) -> bool:
    return (folder / "__init__.py").is_file()


def _is_indirect_call(node: ast.AST) -> TypeGuard[ast.Call]:
    if not isinstance(node, ast.Call) or not is_linked(node):
        return False
    bindings = getattr(scopes.variable_of(node.func), "bindings", ())
    sources = [node.func, *(getattr(scopes.parent(each), "value", None) for each in bindings)]
    return any(isinstance(each, ast.Subscript) for each in sources) or any(
        isinstance(scopes.parent(each), ast.For | ast.comprehension) for each in bindings
    )


class Module(SourceText, Analyzed):
    """One file of the user's, parsed. `name` is what a test imports, with `root` on its path."""

    is_dependency = False
    # Whether the user has named it, and it was not just reached by an import.
    is_under_test = False

    def __init__(self, project: "Project", path: Path, text: str, root: Path) -> None:
        super().__init__(text)
        self.project, self.path, self.root = project, path, root
        self.is_package = path.stem == "__init__"
        parts = path.relative_to(root).with_suffix("").parts
        # A script, such as `bin/shop` or `shop.wsgi`, which no import can name. It gets a name of
        # its own, since it often imports a namesake.
        self.is_script = path.suffix.lower() not in (".py", ".pyi")
        if self.is_script:
            parts = (*parts[:-1], re.sub(r"\W", "_", f"{path.stem}_script"))
        self.name = ".".join(parts[:-1] if self.is_package else parts)
        self.tree, self.broken = parsing.parse_leniently(self.data)
        # A `.pyi` file: its functions and classes have signatures, but cannot be followed.
        self.is_type_stub = path.suffix == ".pyi"
        if self.is_type_stub:
            type_stubs.hide_behaviour(self.tree)
        self.scope = scopes.Scope(self.tree, None, self)
        # Every `x.name` in the file, by that name.
        self.attributes = scopes.link(self.tree, self.scope)
        # Whose globals it sees: for a precondition, those of the function's module.
        self.home = self

    @cached_property
    def stores(self) -> FileStores:
        return FileStores(self.tree)

    def stores_to(self, name: str) -> Iterator[AttributeStore]:
        """Every store in the project to an attribute of this name, on whatever object."""
        yield from self.stores.by_name.get(name, ())
        if any(re.search(rf"\b{name}\b", each.text) for each in self.broken):
            yield AttributeStore(None, "", "other", forced=True)
        yield from (store for _, store in self.index.stores(name, lambda at: at != self.path))

    @cached_property
    def indirect_calls(self) -> list[ast.Call]:
        """The calls of a function that was taken from a collection, as in `handlers[name]()`."""
        return [each for each in ast.walk(self.tree) if _is_indirect_call(each)]

    @cached_property
    def index(self) -> Index:
        folder = self.root if self.in_standard_library else indexed_folder(self.root, self.path)
        return self.project.index(folder)

    @cached_property
    @clock.stopped()
    def import_plan(self) -> import_effects.ImportPlan:
        return import_effects.plan(self)

    @cached_property
    def environment(self) -> Environment | None:
        """Where its dependencies are installed, if that is known."""
        return self.project.environment_of(self.path)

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


class Dependency(Module):
    """A file of an installed package, or of the standard library.

    Only imports from its own package are followed. Any other stays a name, as in the user's files.
    """

    is_dependency = True

    def __init__(self, location: Location, text: str, user: Module) -> None:
        super().__init__(user.project, location.path, text, location.root)
        # A module of the user's that depends on it.
        self._user: Module = user._user if isinstance(user, Dependency) else user

    @cached_property
    def environment(self) -> Environment | None:
        return self._user.environment

    @cached_property
    def index(self) -> Index:
        return NoIndex(self.root, None)

    @cached_property
    def import_plan(self) -> import_effects.ImportPlan:
        """Importing an installed package is taken to be harmless."""
        return import_effects.ImportPlan((), None, frozenset(), {})

    def find(self, dotted: str, level: int = 0) -> Module | None:
        if level:
            around = self.name.split(".")[: self.is_package - level or None]
            dotted = ".".join(filter(None, [*around, dotted])) if around else ""
        elif environment.is_standard(dotted):
            return None
        is_own = dotted.partition(".")[0] == self.name.partition(".")[0]
        return self.project.installed(dotted, self) if is_own else None

    def is_private(self, dotted: str, level: int = 0) -> bool:
        return False

    def submodule(self, name: str) -> Module | None:
        return self.find(name, 1) if self.is_package else None


def module_of(where: ast.AST | scopes.Scope) -> Module:
    """The module in which a node or a scope stands."""
    file = (where if isinstance(where, scopes.Scope) else scopes.scope_of(where)).file
    assert isinstance(file, Module)
    return file


def per_module(compute: Callable[[Module], _Result]) -> Callable[[Module], _Result]:
    """Decorates a function of a module so that it runs once. Its result lives with the module."""
    return wraps(compute)(lambda module: module.analysis(compute))


class Project:
    """The modules read so far. `language` is what an interpreter needs to run their code."""

    def __init__(self, language: Semantics, settings: Settings) -> None:
        self.language = language
        # The module of the function that ran last. Names in rows are written as it would.
        self.analysed: Module | None = None
        # The classes that `--mock` and `--real` name, as typed.
        self.mocked, self.real = settings.mocked, settings.real
        self._settings = settings
        self._encoding = settings.encoding
        named = settings.python and environment.named_environment(settings.python, settings.run)
        self._named_environment = named or None
        self._environments: dict[Path, Environment] = {}
        self._dependencies: dict[tuple[Environment | None, str], Module | None] = {}
        # The files of dependencies that were needed and could not be read, by module name.
        self.unreadable: dict[str, InputError] = {}
        self._syntax_errors: dict[Path, InputError | None] = {}
        self.private_files = PrivateFiles()
        self._modules: dict[Path, Module | None] = {}
        self._indexes: dict[Path, Index] = {}

    def environment_of(self, source: Path) -> Environment | None:
        if self._settings.python:
            return self._named_environment
        original = self._settings.original
        folder = environment.find_environment(original.resolve() if original else source)
        return self._environments.setdefault(folder, Environment(folder)) if folder else None

    def installed(self, dotted: str, importer: Module) -> Module | None:
        """The module of this name in the importer's environment, or in the standard library."""
        key = importer.environment, dotted
        if key not in self._dependencies:
            location = _locate(dotted, importer.environment)
            self._dependencies[key] = location and self._dependency(dotted, location, importer)
        return self._dependencies[key]

    @clock.stopped()
    def _dependency(self, dotted: str, location: Location, importer: Module) -> Module | None:
        path, root = location
        is_editable = root.name not in INSTALLED and not environment.is_standard(dotted)
        if path.suffix not in (".py", ".pyi") or (
            is_editable and self.private_files.is_private(path, root)
        ):
            return None
        try:
            found = Dependency(
                location, self.text(path, "utf-8") if path.exists() else "", importer
            )
        except (InputError, Invalid):
            found = None
        if (found is None or found.broken) and (error := self.syntax_error(path)):
            self.unreadable[dotted] = error
        return None if found is None or found.broken else found

    @clock.stopped()
    def syntax_error(self, path: Path) -> InputError | None:
        """Why no Python 3 could load this file of a dependency, if that is so."""
        if path not in self._syntax_errors:
            self._syntax_errors[path] = None
            try:
                text = self.text(path, "utf-8")
                if quick_parse(text) is None:
                    parsing.parse(text.encode(errors="replace"))
            except Invalid as error:
                self._syntax_errors[path] = InputError(error.message, str(path), error.line)
            except InputError as error:
                self._syntax_errors[path] = error
        return self._syntax_errors[path]

    def text(self, path: Path, encoding: str | None = None) -> str:
        declared = _CODING.match(files.read_bytes(path))
        try:
            default = encoding or self._encoding
            return files.read_text(path, declared[1].decode() if declared else default)
        except InputError as error:
            raise InputError(error.message, str(path), error.line) from None

    def read(self, path: Path, text: str | None = None) -> Module:
        """A file that the user has named. May raise `InputError`."""
        module = self._read(path, text, None)
        module.is_under_test = True
        return module

    def _read(self, path: Path, text: str | None, root: Path | None) -> Module:
        whole = path.parent.resolve() / path.name
        known = self._modules.get(whole)
        if known and text in (None, known.text):
            return known
        text = self.text(path) if text is None else text
        if "\0" in text:
            raise InputError("not a text file, or one that needs --encoding utf-16", str(path))
        try:
            module = Module(self, whole, text, root or _root_of(whole, text))
        except Invalid as error:
            raise InputError(f"syntax error: {error.message}", str(path), error.line) from None
        self._modules[whole] = module
        return module

    def neighbour(self, path: Path) -> Module | None:
        """Another file of the project, if it can be read."""
        try:
            return self._read(path, None, None)
        except InputError:
            return None

    def at(self, stem: Path, root: Path, package_only: bool = False) -> Module | None:
        """The package or module whose path is `stem`, if it can be read."""
        package = stem / "__init__.py"
        for path in [package] if package_only else [package, stem.with_name(f"{stem.name}.py")]:
            if path not in self._modules:
                try:
                    near = root if path.resolve().is_relative_to(root) else None
                    self._modules[path] = self._read(path, None, near) if path.is_file() else None
                except (InputError, OSError, RuntimeError):
                    self._modules[path] = None
            if found := self._modules[path]:
                return found
        if stem.is_dir() and stem.is_relative_to(root) and not package.exists():
            self._modules[package] = Module(self, package, "", root)  # a namespace package
        return self._modules[package]

    def index(self, folder: Path) -> Index:
        return self._indexes.setdefault(folder, Index(folder, self._encoding))


def _locate(dotted: str, found: Environment | None) -> Location | None:
    if environment.is_standard(dotted):
        library = found.standard_library if found else None
        return environment.locate(dotted, [library or environment.own_standard_library()])
    return found.locate(dotted) if found else None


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
