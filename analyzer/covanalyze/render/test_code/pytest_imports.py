"""Where a pytest file's imports stand, so that each test gets its own module, and harmlessly."""

import posixpath
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path, PurePath
from typing import NamedTuple

from covanalyze.languages.python.emit.python_script import PythonScript
from covanalyze.languages.python.emit.unparsing import quoted
from covanalyze.render.common.phrases import Phrasebook
from covanalyze.render.test_code.pytest_paths import TestFolder
from covanalyze.render.test_code.pytest_text import docstring, paragraphs, printable, with_statement

# A linter takes the project's imports for a library's unless it runs in the project's own folder.
# With this line between them, their order is right either way.
_SPLIT = "# isort: split"
_MOCK = "from unittest import mock"
# What the file's own statements may need, besides the imports of its scripts.
_OF_THE_FILE = ("contextlib", "importlib", "os", "pathlib", "sys")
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


def binding(line: str) -> tuple[str, str]:
    """The name that an import binds, and to what."""
    if line.startswith("import ") and " as " not in line:
        name = line.split()[1].partition(".")[0]
        return name, name
    return line.split()[-1 if _package(line) else 0], line


def _package(line: str) -> str | None:
    """The top-level module that it imports. None for an assignment in an import's place."""
    found = re.match(r"(?:from|import) (\w+)", line)
    return found[1] if found else None


def _is_standard(line: str) -> bool:
    """Whether it imports the standard library, which no stub, path or set-up has to precede."""
    is_plain = line.startswith("import ") and _package(line) in sys.stdlib_module_names
    return is_plain or line in (_MOCK, "from decimal import Decimal")


def _split(groups: Iterable[Iterable[str]]) -> list[str]:
    """The standard library comes first wherever the linter runs, and so needs no line after it."""
    lines: list[str] = []
    for block in filter(None, map(sorted, groups)):
        is_parted = any(_package(each) not in (None, *sys.stdlib_module_names) for each in lines)
        lines += ["", _SPLIT, *block] if is_parted else block
    return lines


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
    """Those of one file. The project's modules are imported at its top, but inside a test if:

    - the test is skipped, since the import itself may be what reaches outside;
    - a compiled module must be kept from replacing the code under test;
    - two tests bind one name to different things;
    - two folders, or a folder and the standard library, have a module of one name.
    """

    def __init__(
        self,
        tests: Sequence[tuple[Source, PythonScript]],
        say: Phrasebook,
        folder: TestFolder,
        apart: Mapping[str | None, Sequence[str]],
    ) -> None:
        """`apart` is what `kept_apart` gives."""
        lines = dict.fromkeys(line for _, script in tests for line in script.imports)
        self.bound = Counter(name for name, _ in dict.fromkeys(map(binding, lines)))
        self._clashing = {line for line in lines if self.bound[binding(line)[0]] > 1}
        self._say, self._folder, self._apart = say, folder, apart
        # The root of each of the project's top-level modules.
        self._homes = {name: str(source.root) for source, it in tests for name in it.modules}
        self._helpers: set[str] = set()
        self._top: set[str] = set()
        self._first: set[str] = set()
        self._stubs: set[str] = set()
        self._roots: dict[str, None] = {}
        self._django_settings: str | None = None
        self._django_apps: dict[str, None] = {}

    @staticmethod
    def kept_apart(tests: Sequence[tuple[Source, PythonScript]]) -> dict[str | None, list[str]]:
        """Each root whose modules have namesakes, with its modules. `tests` are all that may run
        together, those in other files too."""
        loaded: defaultdict[str | None, set[str]] = defaultdict(set)
        for source, script in tests:
            loaded[source.root] |= script.modules
        owners = Counter(name for names in loaded.values() for name in names)
        return {
            root: sorted(names)
            for root, names in loaded.items()
            if root and any(owners[name] > 1 or _hides_library(root, name) for name in names)
        }

    def _inside(self, source: Source, script: PythonScript) -> list[str]:
        apart = script.skipped or script.hidden_modules or source.root in self._apart
        own = (it for it in script.imports if not _is_standard(it) and it != "import pytest")
        if not script.skipped:  # a helper at the top of the file may use a library
            own = (
                it for it in own if not it.startswith("import ") or _package(it) in script.modules
            )
        return [line for line in own if apart or line in self._clashing]

    def are_all_at_top(self, source: Source, script: PythonScript) -> bool:
        return not self._inside(source, script)

    def place(self, source: Source, script: PythonScript) -> Placed:
        inside, decorators = self._inside(source, script), []
        top = [line for line in script.imports if line not in inside]
        self._top.update(top, [_MOCK] if script.import_stubs else [])
        self._helpers.update(script.helpers)
        first = [it for it in script.imports if it.startswith(f"from {source.module} import ")]
        first *= script.is_imported_first
        self._first.update(first)
        self._stubs.update(() if all(map(_is_standard, top)) else script.import_stubs)
        if source.root in self._apart:
            self._helpers.add(_IMPORTED_FROM)
            names = [self._folder.expression(str(source.root))]
            names += map(quoted, self._apart[source.root])
            decorators.append(f"@imported_from({', '.join(names)})")
        for folder in script.search_path if source.root else ():
            root = posixpath.normpath(f"{source.root}/{folder}")
            is_added = folder == "." and source.root in self._apart
            if not (is_added or self._folder.has_on_its_path(root)):
                self._roots[root] = None
        lines = self._grouped(inside, first)
        needs_django = script.django_settings or script.django_apps
        if needs_django and (script.skipped or source.root in self._apart):
            lines = paragraphs(_django_set_up(script.django_settings, script.django_apps), lines)
        elif needs_django:
            self._django_apps |= dict.fromkeys(script.django_apps)
            self._django_settings = self._django_settings or script.django_settings
        if script.hidden_modules:
            self._top.add(_MOCK)
            self._helpers.add(_WITHOUT)
            names = [*map(quoted, [source.module, *script.hidden_modules])]
            decorators.append(f"@without_accelerator({', '.join(names)})")
        if reason := script.skipped:
            if why := script.skip_reason:
                reason = self._say.text(f"skip_{why.kind}", subject=why.subject, detail=why.detail)
            decorators.insert(0, f"@pytest.mark.skip(reason={quoted(printable(reason))})")
        return Placed(decorators, self._stubbed(lines, script.import_stubs))

    def _grouped(
        self, lines: Iterable[str], first: Iterable[str], libraries: Iterable[str] = ()
    ) -> list[str]:
        """`libraries`, those that must come `first`, other libraries, and then each root's."""
        first, groups = set(first).intersection(lines), defaultdict[str, list[str]](list)
        for line in lines:
            if line not in first and (package := _package(line)):
                groups[self._homes.get(package, "")].append(line)
        if not first:
            libraries = [*libraries, *groups.pop("", ())]
        imports = _split([libraries, first, *(groups[root] for root in sorted(groups))])
        return paragraphs(imports, sorted(line for line in lines if not _package(line)))

    def _stubbed(self, lines: Sequence[str], stubs: Iterable[str]) -> list[str]:
        patches = [f"mock.patch({quoted(name)})" for name in sorted(stubs)]
        if not patches or not lines:
            return list(lines)
        return [f"# {self._say.text('harmless_import')}", *with_statement(patches, lines)]

    def helpers(self) -> list[str]:
        """Constants, and then functions by their names, with docstrings in the file's language."""
        worded = []
        for source in self._helpers:
            name = found[1] if (found := re.search(r"def (\w+)", source)) else ""
            if said := self._say.entries.get(f"helper_{name}"):
                source = source.replace(source.split('"""')[1], docstring(said)[3:-3], 1)
            worded.append((name, source))
        return [source for _, source in sorted(worded)]

    def paragraphs(self, code: str) -> list[str]:
        """What stands above `code`. ruff drops what is unused of the standard library."""
        own = [it for it in self._top if not _is_standard(it) and it != "import pytest"]
        used = {*re.findall(r"\w+", code), *(binding(it)[0] for it in self._first)}
        own = [it for it in own if binding(it)[0] in used or not binding(it)[0].isascii()]
        paths = [f"sys.path.insert(0, {self._folder.expression(it)})" for it in self._roots]
        has_django = self._django_settings or self._django_apps
        django = _django_set_up(self._django_settings, self._django_apps) if has_django else []
        early = {*filter(_is_standard, self._top), *(f"import {name}" for name in _OF_THE_FILE)}
        early |= {"import pytest"} if "pytest." in code else set()
        if not (paths or django or self._stubs):
            return ["\n".join(self._grouped(own, self._first, early))]
        late = self._stubbed(paragraphs(django, self._grouped(own, self._first)), self._stubs)
        return ["\n".join(each) for each in (sorted(early), paths, late) if each]


def _hides_library(root: str, name: str) -> bool:
    """The standard library's module of that name may have been imported already."""
    return name in sys.stdlib_module_names and not Path(root, "encodings").is_dir()
