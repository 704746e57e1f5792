"""Every Python file of a project, scripts, tools and tests included, and what each may store.

All the files are read, but only those whose text could matter to a question are parsed.
"""

import ast
import os
import re
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path

from covanalyze.base import clock, digests, files, gitignore
from covanalyze.base.errors import InputError
from covanalyze.languages.python.source.stores import LOADERS, AttributeStore, FileStores
from covanalyze.languages.python.syntax.words import words

PROJECT_MARKERS = ("pyproject.toml", "setup.py", "setup.cfg", ".git")
# Past this many files and folders the index is incomplete, and says so.
MOST_ENTRIES = 500_000
_SUFFIXES = (".py", ".pyt", ".pyw", ".tac", ".wsgi", ".ipynb")
INSTALLED = words("site-packages dist-packages")
_NOT_THE_PROJECT = INSTALLED | words(".git .hg .svn .mypy_cache __pycache__ node_modules")
_STANDALONE_MARKER = ".covanalyze-standalone"
_ENVIRONMENT_MARKERS = words("pyvenv.cfg conda-meta")
_TEST_FILE = re.compile(r"test_.*|.*_test|tests|conftest")
_LOADER = "|".join(sorted(LOADERS))
_COMPUTED_LOAD = re.compile(
    rf"""(__globals__|f_globals|modules\[|modules\.(get|items|values)\(|({_LOADER})(\(|\s+as\b))"""
    r"""(?!\s*(["'][\w.]+["']|__name__)\s*[,)\]])"""
)
_COMPUTED_STORES = ("setattr", "delattr", "__dict__", "vars(", "patch.object(")
_AS = re.compile(r"as(?<=[ \t]as)[ \t]")
_RENAMING = re.compile(r"\b(\w+)[ \t]+as[ \t]+(\w+)")
# How a further line of an import statement starts, up to the end of its first renaming.
_IMPORTED_NAMES = re.compile(r"[,(\s]*([\w.]+\s*,\s*)*[\w.]+\s+as\s+\w+\s*([,)\\;]|$)")


def project_folder(root: Path, module: Path) -> Path:
    """The folder that holds all the code which could store to the module's variables.

    That is the repository, or else the nearest folder that describes a project. With neither, it is
    the working directory if the module lies under that, or else its import root.
    """
    if root.name in INSTALLED:
        return root / module.relative_to(root).parts[0]
    around = [each for each in (root, *root.parents) if each not in (Path.home(), each.parent)]
    marked = (each for each in around if any((each / one).exists() for one in PROJECT_MARKERS))
    fallback = root.parent if root.name == "src" else root
    working = Path.cwd() if fallback.is_relative_to(Path.cwd()) else None
    likely = [gitignore.repository_of(root), next(marked, None), working]
    return next((each for each in likely if each in around), fallback)


def indexed_folder(root: Path, module: Path) -> Path:
    """The project, unless the user has marked a folder in it as one that no other code loads."""
    project = project_folder(root, module)
    within = (each for each in (root, *root.parents) if each.is_relative_to(project))
    return next((each for each in within if (each / _STANDALONE_MARKER).exists()), project)


def _is_script(path: str) -> bool:
    with open(path, "rb") as file:
        return re.match(rb"#!.*(python|\buv\b)", file.readline(200)) is not None


class Index:
    def __init__(self, folder: Path, encoding: str | None) -> None:
        self.folder = folder
        self._encoding = encoding
        self._stores: dict[Path, FileStores | None] = {}
        self._mentioning: dict[str, dict[Path, str]] = {}
        self._gap: str | None = None

    def _paths(self) -> Iterator[Path]:
        count = 0
        for folder, inner, names in os.walk(self.folder, onerror=self._note_unreadable):
            count += len(inner) + len(names)
            if count > MOST_ENTRIES:
                self._gap = f"the project has more than {MOST_ENTRIES:,} files"
                return
            if _ENVIRONMENT_MARKERS & {*inner, *names} and Path(folder) != self.folder:
                inner.clear()
                continue
            inner[:] = sorted({*inner} - _NOT_THE_PROJECT)
            for name in sorted(names):
                if name.lower().endswith(_SUFFIXES) or "." not in name:
                    yield Path(folder, name)

    def _note_unreadable(self, error: OSError) -> None:
        """A folder that is closed to this user is none of the code that the user runs."""
        if not isinstance(error, PermissionError | FileNotFoundError | NotADirectoryError):
            self._gap = f"a folder of the project cannot be read: {error.strerror}"

    @cached_property
    @clock.stopped()
    def _texts(self) -> dict[Path, str]:
        found = {}
        for path in self._paths():
            try:
                if path.is_file() and (path.suffix or _is_script(str(path))):
                    data = files.read_bytes(path)
                    if not digests.is_generated(data):
                        found[path] = data.decode(self._encoding or "utf-8", "replace")
            except (InputError, OSError):
                if path.suffix:
                    self._gap = f"{path.name} cannot be read"
        return found

    @property
    def gap(self) -> str | None:
        """Why the index is incomplete, if it is. No variable is then a constant."""
        return self._gap if self._texts is not None else None

    def has_module(self, name: str) -> bool:
        """Whether a file or a folder of this name holds Python code, anywhere in the project."""
        return name in self._module_names

    @cached_property
    def _module_names(self) -> set[str]:
        paths = (each.relative_to(self.folder) for each in self._texts)
        return {name for each in paths for name in (each.stem, *each.parts[:-1])}

    def is_test(self, path: Path) -> bool:
        folders = path.relative_to(self.folder).parts[:-1]
        return bool(_TEST_FILE.fullmatch(path.stem) or {"test", "tests"} & {*folders})

    @clock.stopped()
    def mentioning(self, word: str) -> dict[Path, str]:
        """The text of each file in which these characters stand."""
        if word not in self._mentioning:
            self._mentioning[word] = {at: text for at, text in self._texts.items() if word in text}
        return self._mentioning[word]

    @clock.stopped()
    def _parsed(self, path: Path) -> FileStores | None:
        """None for a file that this Python cannot parse, such as a notebook."""
        if path not in self._stores:
            tree = None if path.suffix == ".ipynb" else quick_parse(self._texts[path])
            self._stores[path] = FileStores(tree) if tree else None
        return self._stores[path]

    @cached_property
    @clock.stopped()
    def _renamed(self) -> dict[str, list[str]]:
        """The other names that imports give to each name."""
        found = defaultdict(list)
        for text in self._texts.values():
            for line in _lines_with(_AS, text):
                code = line.partition("#")[0]
                if "import" in code or _IMPORTED_NAMES.match(code):
                    for name, alias in _RENAMING.findall(code):
                        found[name].append(alias)
        return dict(found)

    def names_for(self, name: str) -> list[str]:
        """The name, and all that imports rename it to."""
        found = [name]
        for each in found:
            found += [it for it in dict.fromkeys(self._renamed.get(each, ())) if it not in found]
        return found

    @clock.stopped()
    def _may_store(self, name: str, path: Path) -> bool:
        # Only what can follow the target of an assignment, a `for`, a `with` or a `del`.
        after = r"[\s\\]*(?:[-+*/%@&|^<>]{0,2}=(?!=)|[,:;#)\]]|in\b)|[ \t]*\r?$"
        may_store = re.compile(rf"""{name}(?:["']|(?<=[.\s]{name})(?:{after}))""", re.MULTILINE)
        text = self._texts[path]
        return any(_follows_dot_or_quote(text, each.start()) for each in may_store.finditer(text))

    def stores(
        self, name: str, among: Callable[[Path], bool]
    ) -> Iterator[tuple[Path, AttributeStore]]:
        """The stores to an attribute of this name, on whatever object, in the files chosen."""
        for path in filter(among, self.mentioning(name)):
            if not self._may_store(name, path):
                continue
            if parsed := self._parsed(path):
                yield from ((path, store) for store in parsed.by_name.get(name, ()))
            else:
                yield path, AttributeStore(None, "", "other", forced=True)

    def _files_using(self, name: str, besides: Path) -> Iterator[Path]:
        """The files that may use a module or a class of this name as a value."""
        bare = re.compile(rf"{name}(?<!\w{name})(?![\w(]|\.[^\W_]|\s+import\b)")
        in_scope = re.compile(
            rf"""import\b.*(\*|\b{name}\b)|^\s*{name}\b,?\s*(as\b|\)|$)|[."']{name}\b|, {name}\b""",
            re.MULTILINE,
        )
        for path, text in self.mentioning(name).items():
            lines = _lines_with(bare, text)
            used = (" as " in it or not it.startswith(("import ", "from ", "#")) for it in lines)
            if path != besides and ("globals()" in text or any(used)) and in_scope.search(text):
                yield path

    @clock.stopped()
    def is_held(self, name: str, besides: Path) -> bool:
        """Whether a file uses the module or class of this name as a value."""
        return any(self.holds(path, name) for path in self._files_using(name, besides))

    @clock.stopped()
    def hands_out_members(self, name: str, besides: Path) -> bool:
        """Whether a file may use any member of the module or package of this name as a value."""
        return any(
            parsed is None or name in parsed.held or name in parsed.searched
            for parsed in map(self._parsed, self._files_using(name, besides))
        )

    def holds(self, path: Path, name: str) -> bool:
        parsed = self._parsed(path)
        return parsed is None or name in parsed.held

    @clock.stopped()
    def is_set_by_name(self, name: str, besides: Path) -> bool:
        """Whether a file, tests aside, may do something like `setattr(name, key, value)`.

        It need only have the module or class as a value, and store a computed name into anything.
        """
        paths = (path for path in self._files_using(name, besides) if not self.is_test(path))
        setting = (path for path in paths if _may_store_computed_name(self._texts[path]))
        return any(
            store.owner == name or (store.target == "other" and name in parsed.held)
            for parsed in filter(None, map(self._parsed, setting))
            for store in parsed.computed
        )

    @cached_property
    @clock.stopped()
    def _held_unnamed(self) -> set[str]:
        found: set[str] = set()
        for path, text in self._texts.items():
            is_likely = any(word in text for word in ("modules", "_globals", *LOADERS))
            if is_likely and _COMPUTED_LOAD.search(text):
                parsed = self._parsed(path)
                found |= parsed.held_unnamed if parsed else {""}
        return found

    def may_be_held_unnamed(self, module: str) -> bool:
        """Whether some file may load the module by a computed name, and use it as a value."""
        return any(f".{start}" in f".{module}." for start in self._held_unnamed)

    @cached_property
    @clock.stopped()
    def sets_any_class(self) -> bool:
        """Whether computed names are stored into some object's class: `setattr(type(x), …)`."""
        pattern = re.compile(r"attr\(\s*(type\((?!self\))|(?!self\.__class__)[\w.]+\.__class__)")
        paths = (path for path, text in self.mentioning("attr(").items() if pattern.search(text))
        return any(
            parsed is None or any(it.owner in ("", "__class__") for it in parsed.class_stores)
            for parsed in map(self._parsed, paths)
        )


class NoIndex(Index):
    """For an installed package, whose files are not gone through: nothing in it is a constant."""

    def _paths(self) -> Iterator[Path]:
        self._gap = "it is in an installed package"
        return iter(())


def quick_parse(text: str) -> ast.Module | None:
    """With this Python's own parser, which is fast but knows no newer syntax."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text.removeprefix("\ufeff"))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _may_store_computed_name(text: str) -> bool:
    return any(word in text for word in _COMPUTED_STORES)


def _follows_dot_or_quote(text: str, at: int) -> bool:
    return text[max(at - 80, 0) : at].rstrip(" \t\r\n\\").endswith((".", '"', "'"))


def _lines_with(pattern: re.Pattern[str], text: str) -> Iterator[str]:
    """Each line in which a match starts, stripped."""
    end = 0
    while found := pattern.search(text, end):
        end = text.find("\n", found.start()) + 1 or len(text)
        yield text[text.rfind("\n", 0, found.start()) + 1 : end].strip()
