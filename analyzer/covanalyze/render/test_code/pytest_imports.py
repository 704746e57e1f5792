"""Where a pytest file's imports stand, so that each test gets its own module, and harmlessly."""

import posixpath
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path, PurePath
from typing import NamedTuple

from covanalyze.languages.language import Script

WIDTH = 100
_MOCK = "from unittest import mock"
_IMPORTED_FROM = '''@contextlib.contextmanager
def imported_from(folder, *names):
    """Other folders have modules of these names too. For one test, they are this folder's."""

    def unload():
        loaded = [name for name in sys.modules if name.partition(".")[0] in names]
        return {name: sys.modules.pop(name) for name in loaded}

    others = unload()
    sys.path.insert(0, folder)
    try:
        yield
    finally:
        sys.path.remove(folder)
        unload()
        sys.modules.update(others)'''


_WITHOUT = '''@contextlib.contextmanager
def without_accelerator(module, *compiled):
    """For one test, the module is imported afresh, and no compiled code replaces its own."""
    package, _, name = module.rpartition(".")
    around = vars(importlib.import_module(package)) if package else {}
    saved = {each: sys.modules.pop(each, None) for each in (module, *compiled)}
    sys.modules.update(dict.fromkeys(compiled))
    try:
        with mock.patch.dict(around):
            around.pop(name, None)
            yield
    finally:
        for each, earlier in saved.items():
            sys.modules.pop(each, None)
            sys.modules.update({each: earlier} if earlier else {})'''


class Source(NamedTuple):
    """A file under test, and the name by which it is imported."""

    file: str
    module: str

    @property
    def root(self) -> str | None:
        """The folder that it is imported from, unless Python looks there anyway."""
        path = PurePath(self.file)
        depth = self.module.count(".") + (path.stem == "__init__")
        root = (
            PurePath(path.parent, *[".."] * depth)
            if depth >= len(path.parents)
            else path.parents[depth]
        )
        return None if root.name in ("site-packages", "dist-packages") else root.as_posix()


class Placed(NamedTuple):
    """What one test needs above its `def`, and at the start of its body."""

    decorators: list[str]
    lines: list[str]


def quoted(text: str) -> str:
    literal = repr(text)
    return literal if '"' in literal[1:-1] or literal[0] == '"' else f'"{literal[1:-1]}"'


def indented(lines: Sequence[str]) -> list[str]:
    return [f"    {line}" if line else "" for line in lines]


def with_statement(contexts: Sequence[str], body: Sequence[str]) -> list[str]:
    head = [f"with {', '.join(contexts)}:"]
    if len(head[0]) > WIDTH - 4:
        head = ["with (", *(f"    {each}," for each in contexts), "):"]
    return [*head, *indented(body)]


def binding(line: str) -> tuple[str, str]:
    """The name that an import binds, and to what."""
    if line.startswith("import "):
        name = line.split()[1].partition(".")[0]
        return name, name
    return line.split()[-1 if line.startswith("from ") else 0], line


def _is_standard(line: str) -> bool:
    """Whether it imports the standard library, which no stub, path or set-up has to precede."""
    is_plain = line.startswith("import ") and binding(line)[0] in sys.stdlib_module_names
    return is_plain or line in (_MOCK, "from decimal import Decimal")


def _merged(imports: Sequence[str]) -> Iterator[str]:
    """One `from` line for each module."""
    for head, lines in groupby(sorted(imports), lambda line: line.partition(" import ")[0]):
        listed = [line.partition(" import ")[2] for line in lines]
        line = f"{head} import {', '.join(listed)}" if listed[0] else head
        wrapped = [f"{head} import (", *(f"    {each}," for each in listed), ")"]
        yield from [line] if len(line) <= WIDTH or not listed[0] else wrapped


def _stubbed(lines: Sequence[str], stubs: Iterable[str]) -> list[str]:
    patches = [f"mock.patch({quoted(name)})" for name in sorted(stubs)]
    if not patches or not lines:
        return list(lines)
    return ["# The import must have no outside effect.", *with_statement(patches, lines)]


def _django_set_up(settings: str | None, apps: Iterable[str]) -> list[str]:
    """pytest-django, or a `conftest.py`, may have done it already.

    Code that comes with no settings, as a reusable app does, gets Django's own and these apps.
    """
    if settings is None:
        return [
            "import django.apps",
            "import django.conf",
            "",
            'if not (django.conf.settings.configured or os.getenv("DJANGO_SETTINGS_MODULE")):',
            f"    django.conf.settings.configure(INSTALLED_APPS=[{', '.join(map(quoted, apps))}])",
            "if not django.apps.apps.ready:",
            "    django.setup()",
        ]
    return [
        "import django.apps",
        "",
        "if not django.apps.apps.ready:",
        f'    os.environ.setdefault("DJANGO_SETTINGS_MODULE", {quoted(settings)})',
        "    django.setup()",
    ]


class Imports:
    """The project's modules are imported at the top of the file, but inside a test if:

    - the test is skipped, since the import itself may be what reaches outside;
    - a compiled module must be kept from replacing the code under test;
    - two tests bind one name to different things;
    - two folders, or a folder and the standard library, have a module of one name.
    """

    def __init__(self, tests: Sequence[tuple[Source, Script]]) -> None:
        """`tests` are all that may run together, those in other files too."""
        lines = dict.fromkeys(line for _, script in tests for line in script.imports)
        bound = Counter(name for name, _ in dict.fromkeys(map(binding, lines)))
        self._clashing = {line for line in lines if bound[binding(line)[0]] > 1}
        loaded: defaultdict[str | None, set[str]] = defaultdict(set)
        for source, script in tests:
            loaded[source.root] |= script.modules
        owners = Counter(name for names in loaded.values() for name in names)
        self._apart = {
            root: sorted(names)
            for root, names in loaded.items()
            if root and any(owners[name] > 1 or _hides_library(root, name) for name in names)
        }
        self.helpers: dict[str, None] = {}
        self._top: set[str] = set()
        self._first: set[str] = set()
        self._stubs: set[str] = set()
        self._roots: dict[str, None] = {}
        self._django_settings: str | None = None
        self._django_apps: dict[str, None] = {}

    def add(self, *lines: str) -> None:
        self._top.update(lines)

    def _inside(self, source: Source, script: Script) -> list[str]:
        apart = script.skipped or script.hidden_modules or source.root in self._apart
        own = (it for it in script.imports if not _is_standard(it) and it != "import pytest")
        if not script.skipped:  # a helper at the top of the file may use a library
            own = (
                it for it in own if not it.startswith("import ") or binding(it)[0] in script.modules
            )
        return [line for line in own if apart or line in self._clashing]

    def are_all_at_top(self, source: Source, script: Script) -> bool:
        return not self._inside(source, script)

    def place(self, source: Source, script: Script) -> Placed:
        inside, decorators = self._inside(source, script), []
        top = [line for line in script.imports if line not in inside]
        self.add(*top, *([_MOCK] if script.import_stubs else []))
        self.helpers |= dict.fromkeys(script.helpers)
        if script.is_imported_first:
            self._first.update(it for it in top if it.startswith(f"from {source.module} import "))
        self._stubs.update(() if all(map(_is_standard, top)) else script.import_stubs)
        if source.root in self._apart:
            self.add("import contextlib", "import sys")
            self.helpers[_IMPORTED_FROM] = None
            names = map(quoted, [str(source.root), *self._apart[source.root]])
            decorators.append(f"@imported_from({', '.join(names)})")
        for folder in script.search_path if source.root else ():
            if folder != "." or source.root not in self._apart:
                self.add("import sys")
                self._roots[posixpath.normpath(f"{source.root}/{folder}")] = None
        needs_django = script.django_settings or script.django_apps
        if needs_django and (script.skipped or source.root in self._apart):
            set_up = _django_set_up(script.django_settings, script.django_apps)
            inside = ["import os", *set_up, *inside]
        elif needs_django:
            self.add("import os")
            self._django_apps |= dict.fromkeys(script.django_apps)
            self._django_settings = self._django_settings or script.django_settings
        if script.hidden_modules:
            self.add("import contextlib", "import importlib", "import sys", _MOCK)
            self.helpers[_WITHOUT] = None
            names = map(quoted, [source.module, *script.hidden_modules])
            decorators.append(f"@without_accelerator({', '.join(names)})")
        if script.skipped:
            decorators.insert(0, f"@pytest.mark.skip(reason={quoted(script.skipped)})")
        return Placed(decorators, _stubbed(inside, script.import_stubs))

    def paragraphs(self, needs_pytest: bool) -> list[str]:
        standard = sorted(filter(_is_standard, self._top), key=lambda line: (line == _MOCK, line))
        lines = self._top - {*standard, "import pytest"}
        plain = sorted(line for line in lines if line.startswith("import "))
        others = [*lines.difference(plain, self._first)]
        own = [*_merged([*self._first]), *plain, *_merged(others)]
        if self._django_settings or self._django_apps:
            own = [*_django_set_up(self._django_settings, self._django_apps), "", *own]
        return [
            "\n".join(standard),
            "import pytest" if needs_pytest or "import pytest" in self._top else "",
            "\n".join(f"sys.path.insert(0, {quoted(root)})" for root in self._roots),
            "\n".join(_stubbed(own, self._stubs)),
        ]


def _hides_library(root: str, name: str) -> bool:
    """The standard library's module of that name may have been imported already."""
    return name in sys.stdlib_module_names and not Path(root, "encodings").is_dir()
