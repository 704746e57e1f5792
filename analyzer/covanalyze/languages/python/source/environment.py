"""A Python environment, known from its files alone. Its interpreter is never started here."""

import ast
import os
import re
import shutil
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from covanalyze.base import files
from covanalyze.base.errors import InputError
from covanalyze.languages.python.source.index import (
    INSTALLED,
    indexed_folder,
    quick_parse,
)

_USUAL_NAMES = (".venv", "venv", "env")
_INTERPRETERS = ("bin/python", "bin/python3", "Scripts/python.exe", "python.exe")
_VERSION = re.compile(r"\d\.\d+")
_RELEASE = re.compile(r"\d\.\d+(\.\d+)?")
_CONDA_PYTHON = re.compile(r"python-(\d[\d.]*)")
# The call by which the `editables` package, and so Hatch and PDM, redirect an import.
_REDIRECTION = re.compile(r"""map_module\((['"].*['"])\)""")


class Location(NamedTuple):
    """Where a module is: `path` lies under `root`, which is on `sys.path`.

    For a namespace package, `path` is an `__init__.py` that does not exist. For a compiled module
    it is the `.pyi` file beside it, or else the compiled file itself.
    """

    path: Path
    root: Path


def text_of(path: Path) -> str:
    """Empty if the file is not there, or cannot be read."""
    try:
        return files.read_bytes(path).decode("utf-8-sig", "replace")
    except (InputError, OSError):
        return ""


def _listed(folder: Path) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []


def _folders(paths: Iterable[Path]) -> list[Path]:
    return list(dict.fromkeys(each.resolve() for each in paths if os.path.isdir(each)))


def _is_environment(folder: Path) -> bool:
    return os.path.isfile(folder / "pyvenv.cfg") or os.path.isdir(folder / "conda-meta")


def _libraries(prefix: Path, version: str) -> list[Path]:
    """Folders such as `lib/python3.11` of an installation, or `Lib` on Windows."""
    return [
        lib / name
        for lib in (prefix / "lib", prefix / "lib64")
        for name in reversed(_listed(lib))
        if re.fullmatch(rf"(python|pypy){re.escape(version) or _VERSION.pattern}t?", name)
    ] + [prefix / "Lib"]


def _installed_with(prefix: Path, version: str) -> Iterator[Path]:
    """Where an interpreter that is not in a virtual environment finds packages."""
    for library in _libraries(Path(os.path.expanduser("~/.local")), version) if version else ():
        yield library / "site-packages"
    for library in (*_libraries(prefix / "local", version), *_libraries(prefix, version)):
        yield from (library / name for name in sorted(INSTALLED))
    yield prefix / "lib/python3/dist-packages"  # Debian's own


def file_at(stem: Path) -> Path | None:
    """The file of the package or module whose path is `stem`. See `Location`."""
    for each in (stem / "__init__", stem):
        source = each.with_name(f"{each.name}.py")
        if os.path.isfile(source):
            return source
        compiled = re.compile(rf"{re.escape(each.name)}((\.[^.]+)?\.(so|pyd)|\.pyc)")
        if name := next(filter(compiled.fullmatch, _listed(each.parent)), None):
            stubs = source.with_suffix(".pyi"), each / "__init__.pyi"
            return next(filter(os.path.isfile, stubs), each.parent / name)
    return None


class Environment:
    """A virtual environment, a conda environment, or an installation of Python itself."""

    def __init__(self, folder: Path, interpreter: Path | None = None) -> None:
        self.folder = folder
        usual = (folder / each for each in _INTERPRETERS)
        self.interpreter = interpreter or next(filter(os.path.isfile, usual), None)
        lines = (each.partition("=") for each in text_of(folder / "pyvenv.cfg").splitlines())
        self._config = {key.strip().lower(): value.strip() for key, _, value in lines}
        self._is_virtual = os.path.isfile(folder / "pyvenv.cfg")
        self._found: dict[str, Location | None] = {}

    @cached_property
    def _version(self) -> str:
        """Such as `3.11`, or "" if nothing says."""
        program = os.path.basename(os.path.realpath(self.interpreter or ""))
        found = _VERSION.search(self._stated_version or program)
        return found[0] if found else ""

    @cached_property
    def _stated_version(self) -> str:
        packages = map(_CONDA_PYTHON.match, _listed(self.folder / "conda-meta"))
        said = self._config.get("version") or self._config.get("version_info")
        return said or next((each[1] for each in packages if each), "")

    @cached_property
    def version(self) -> tuple[int, ...]:
        """As much of its major, minor and micro version as its files tell."""
        library = self.standard_library
        headers = self._base / "include" / (library.name if library else "") / "patchlevel.h"
        defined = re.search(r'define PY_VERSION\s+"(.*)"', text_of(headers))
        texts = self._stated_version, defined[1] if defined else "", self._version
        found = (_RELEASE.search(each) for each in (*texts, library.name if library else ""))
        numbers = [tuple(map(int, each[0].split("."))) for each in found if each]
        return max(numbers, key=len, default=())

    @cached_property
    def _base(self) -> Path:
        """The installation that it was made from."""
        home = Path(self._config.get("home") or self.folder)
        return home.parent if home.name == "bin" else home

    @cached_property
    def standard_library(self) -> Path | None:
        libraries = _folders(_libraries(self._base, self._version))
        return next((each for each in libraries if os.path.isfile(each / "os.py")), None)

    @cached_property
    def _sites(self) -> list[Path]:
        own = [each / "site-packages" for each in _libraries(self.folder, self._version)]
        shared = self._config.get("include-system-site-packages", "").lower() == "true"
        outer = _installed_with(self._base, self._version) if shared or not self._is_virtual else ()
        return _folders([*(own if _is_environment(self.folder) else ()), *outer])

    @cached_property
    def paths(self) -> list[Path]:
        """The folders that it puts on `sys.path`, with those that `.pth` files name."""
        found = []
        for site in self._sites:
            texts = (text_of(site / name) for name in _listed(site) if name.endswith(".pth"))
            lines = (line.rstrip() for text in texts for line in text.splitlines())
            named = (it for it in lines if it and not it.startswith(("#", "import ", "import\t")))
            found += [site, *(site / each for each in named if "\0" not in each)]
        return _folders(found)

    @cached_property
    def _redirected(self) -> dict[str, Path]:
        """The packages that an editable install finds by an import hook, each with its stem."""
        found: dict[str, Path] = {}
        for site in self._sites:
            for name in _listed(site):
                if name.startswith("_") and name.endswith(".py") and "editable" in name:
                    found |= dict(_redirections(text_of(site / name)))
        return found

    def locate(self, dotted: str) -> Location | None:
        """The module that `import dotted` would load, the standard library aside."""
        if dotted not in self._found:
            extra = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
            roots = [*_folders(map(Path, extra)), *self.paths]
            self._found[dotted] = locate(dotted, roots) or self._locate_redirected(dotted)
        return self._found[dotted]

    def _locate_redirected(self, dotted: str) -> Location | None:
        for name, stem in self._redirected.items():
            parts = name.split(".")
            related = f"{dotted}.".startswith(f"{name}.") or name.startswith(f"{dotted}.")
            if related and stem.parts[-len(parts) :] == tuple(parts):
                return locate(dotted, _folders([stem.parents[len(parts) - 1]]))
        return None

    def may_provide(self, top: str) -> bool:
        """Whether a package of this name is there, or an import hook seems to supply it."""
        hooked = {name.partition(".")[0] for name in self._redirected}
        archives = (name for site in self._sites for name in _listed(site) if name.endswith(".egg"))
        return (
            self.locate(top) is not None
            or top in hooked
            or locate(top, filter(None, [self.standard_library])) is not None
            or any(name.lower().startswith(top.lower()) for name in archives)
        )

    def imports_from(self, root: Path, top: str) -> bool:
        """Whether, with nothing added to `sys.path`, it imports this package from that folder."""
        found = locate(top, self.paths) or self._locate_redirected(top)
        return found is not None and found.root == root.resolve()


def _redirections(text: str) -> Iterator[tuple[str, Path]]:
    """From setuptools' `MAPPING = {...}`, and from calls of `map_module(name, path)`."""
    tables = re.findall(r"^MAPPING\b[^=\n]*=\s*(\{.*\})", text, re.MULTILINE)
    for written in [*tables, *(f"[({each})]" for each in _REDIRECTION.findall(text))]:
        tree = quick_parse(written)
        nodes = ast.walk(tree) if tree else ()
        texts = [each.value for each in nodes if isinstance(each, ast.Constant)]
        # `ast.walk` gives all the keys, and then all the values.
        for name, target in zip(texts[: len(texts) // 2], texts[len(texts) // 2 :], strict=False):
            path = Path(str(target).removesuffix(".py"))
            yield str(name), path.parent if path.name == "__init__" else path


def locate(dotted: str, roots: Iterable[Path]) -> Location | None:
    """As an import does: a namespace package spans the roots, and any other hides the rest."""
    parts, found = dotted.split("."), None
    if not all(each.isidentifier() for each in parts):
        return None
    for count in range(1, len(parts) + 1):
        stems = {root: root.joinpath(*parts[:count]) for root in roots}
        regular = (Location(path, root) for root, stem in stems.items() if (path := file_at(stem)))
        found = next(regular, None)
        if found:
            roots = [found.root] if found.path.parent == stems[found.root] else []
        elif roots := [root for root, stem in stems.items() if os.path.isdir(stem)]:
            found = Location(stems[roots[0]] / "__init__.py", roots[0])
    return found


def own_standard_library() -> Path:
    """That of the Python which runs covanalyze."""
    return Path(sysconfig.get_path("stdlib")).resolve()


def python_version(environment: Environment | None) -> tuple[int, ...]:
    """That on which the tests will run. With no environment, it is taken to be this one."""
    return environment.version if environment else sys.version_info[:3]


def version_value(environment: Environment | None, dotted: str) -> object:
    """What `sys.version_info`, its `major` or its `minor` is there. None if that is not known."""
    version = python_version(environment)
    if dotted == "sys.version_info":
        return (*version, "final", 0) if len(version) == 3 else None
    return version[dotted.endswith("minor")] if version else None


def is_standard(dotted: str) -> bool:
    return dotted.partition(".")[0] in sys.stdlib_module_names


def named_environment(python: str, may_be_wrapper: bool = False) -> Environment | None:
    """What `--python` names: an environment's folder, an interpreter, or a command.

    None for a program that only starts an interpreter, if that is allowed. Raises `InputError`.
    """
    typed = os.path.expanduser(python)
    if os.path.isdir(typed):
        found = Environment(Path(os.path.abspath(typed)))
        if _is_environment(found.folder) or (found.interpreter and found.standard_library):
            return found
        raise InputError(f"--python {python}: this folder is not a Python environment")
    command = shutil.which(typed) or (typed if os.path.isfile(typed) else None)
    if command is None:
        raise InputError(f"--python {python}: there is no such program or folder")
    interpreter = Path(os.path.abspath(command))
    # A virtual environment's interpreter is a link out of it, so links are followed last.
    for each in (interpreter, interpreter.resolve()):
        in_scripts = each.parent.name in ("bin", "Scripts")
        found = Environment(each.parent.parent if in_scripts else each.parent, interpreter)
        is_python = each.name.lower().startswith(("python", "pypy"))
        if is_python and (_is_environment(found.folder) or found.standard_library):
            return found
    if may_be_wrapper:
        return None
    raise InputError(
        f"--python {python}: this is not the interpreter of a Python environment. If it only "
        "starts one, name that environment's folder"
    )


def find_environment(source: Path) -> Path | None:
    """The folder of the project's own environment, nearest first; else of the active one."""
    if not any(each.name in INSTALLED for each in source.parents):
        project = indexed_folder(source.parent, source)
        for folder in (each for each in source.parents if each.is_relative_to(project)):
            inner = (folder / name for name in (*_USUAL_NAMES, *_listed(folder)))
            if found := next(filter(_is_environment, inner), None):
                return found
    active = (os.environ.get(name) for name in ("VIRTUAL_ENV", "CONDA_PREFIX"))
    around = [*source.parents, *(Path(os.path.abspath(each)) for each in active if each)]
    return next(filter(_is_environment, around), None)
