"""What importing a module does outside the process, so that no test does that by importing it.

This goes through all that the import runs: the project's modules, class bodies, decorators, and the
functions that those call. The effect table judges each call that leaves the project.
"""

import ast
import re
from collections import deque
from collections.abc import Collection, Iterable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from covanalyze.languages.python.library import effects
from covanalyze.languages.python.library.effects import Extent
from covanalyze.languages.python.source import django_settings, import_calls, missing
from covanalyze.languages.python.source.django_settings import DjangoSettings
from covanalyze.languages.python.source.import_outline import (
    Denoted,
    ImportOutline,
    OutlineBlock,
    OwnDefinition,
    body_of,
    executed,
)
from covanalyze.languages.python.source.stores import last_name
from covanalyze.languages.python.syntax.scopes import Definition

if TYPE_CHECKING:
    from covanalyze.languages.python.source.project import Module

_CONSTRUCTING = ("__new__", "__init__", "__post_init__", "__enter__", "__exit__")
# What the import reads with these may be something that a stubbed call should have made.
_LOOKING_AT_FILES = ("listdir", "open", "read_bytes", "read_text", "scandir", "stat", "chdir")
_OTHER_PLATFORM = re.compile(
    r"(\w+\.)*(is_?|on_)?(windows|win32|macos|darwin)(\(\))?"
    r"|(sys.platform|os.name|platform.system\(\))( == |.startswith\()'(win\w*|nt|darwin)'\)?",
    re.IGNORECASE,
)
_IMPORTED_PACKAGE = re.compile(r"^\s*(?:from|import)\s+(\w+)", re.MULTILINE)
_DOTTED_TEXT = re.compile(r"""["']([A-Za-z_][\w.]*)["']""")
# What `django.setup()` imports of each installed app.
_SURELY_IMPORTS_DJANGO = re.compile(r"^(from|import) (django|rest_framework)\b", re.MULTILINE)
_APP_MODULES = ("apps", "models", "admin")


class ImportEffect(NamedTuple):
    """`stub` is what a test can patch while it imports, so that the call does nothing."""

    call: str
    file: Path
    line: int
    stub: str | None
    is_platform_bound: bool


class Importer:
    """Goes through the import of one module."""

    def __init__(self, module: "Module") -> None:
        self._module = module
        self.effects: list[ImportEffect] = []
        self.looks_at_files = False
        self.stubs_for_django: list[str] = []
        self.names_used: dict[Path, set[str]] = {}
        self._outline = ImportOutline(module)
        self._needs: TopologicalSorter[Path] = TopologicalSorter()
        self._imported: set[tuple[Path, bool]] = set()
        self._ran: set[tuple[Any, bool, bool]] = set()
        # Whether the code being gone through runs only once the import is over.
        self._later = False
        # Whether it runs only on Windows or macOS.
        self._is_platform_bound = False
        self._pending: deque[tuple[OutlineBlock, bool, bool]] = deque()
        self._import(module.path)
        self._run_pending()
        texts = self._outline.texts.values()
        self.needs_django = django_settings.needs_django(
            name
            for text in texts
            if "django" in text or "rest_framework" in text
            for name in _IMPORTED_PACKAGE.findall(text)
        )
        self.django: DjangoSettings | None = None
        if self.needs_django:
            self.django = django_settings.find(module.path, module.roots, module.index)
        if self.django:
            self._set_django_up(self.django)
        self.django_apps: tuple[str, ...] = ()
        if not self.django and any(map(_SURELY_IMPORTS_DJANGO.search, texts)):
            own = django_settings.apps_among(self._outline.files, module.root)
            self._load_apps(module.path, own)
            self.django_apps = *django_settings.BASIC_APPS, *own
        self.failures = missing.certain_failures(module, self._outline)

    def _run_pending(self) -> None:
        while self._pending:
            block, self._later, self._is_platform_bound = self._pending.popleft()
            self._run(block)
        self._later = self._is_platform_bound = False

    def _set_django_up(self, settings: DjangoSettings) -> None:
        """`django.setup()` loads the settings and each app in them, and calls its `ready`."""
        before = set(self._outline.files) - {settings.path}
        self._import(settings.path)
        self._run_pending()
        text = "".join(it for path, it in self._outline.texts.items() if path not in before)
        if "Handler" in text:  # Django applies `LOGGING`, and a handler may open its file at once
            self.stubs_for_django = ["logging.config.dictConfig"]
        self._load_apps(settings.path, _DOTTED_TEXT.findall(text))

    def _load_apps(self, importer: Path, apps: Iterable[str]) -> None:
        for name in dict.fromkeys(apps):
            app = name.partition(".apps.")[0]
            for part in _APP_MODULES:
                path = self._outline.locate(importer, f"{app}.{part}")
                self._import(path)
                if path and part == "apps":
                    self._call_methods_named("ready", self._outline.file(path))
        self._run_pending()

    def has_circle(self) -> bool:
        try:
            self._needs.prepare()
        except CycleError:
            return True
        return False

    @property
    def top_level_names(self) -> set[str]:
        """Of the project's modules and packages that the import loads."""
        return {
            path.relative_to(root).parts[0].removesuffix(".py")
            for path in self._outline.files
            for root in [each for each in self._module.roots if path.is_relative_to(each)][:1]
        }

    def _enter(self, block: OutlineBlock, later: bool = False) -> None:
        key = block.node, later or self._later, self._is_platform_bound and block.outer is not None
        if key not in self._ran:
            self._ran.add(key)
            self._pending.append((block, key[1], key[2]))

    def _import(self, path: Path | None) -> None:
        """The module, and the packages around it."""
        if path is not None and (path, self._later) not in self._imported:
            self._imported.add((path, self._later))
            for each in self._outline.loaded_for(path):
                self._enter(self._outline.file(each))

    def _run(self, block: OutlineBlock) -> None:
        decorators: set[ast.AST] = set()
        discarded, used = set(), self.names_used.setdefault(block.path, set())
        bound: set[ast.AST] = set()
        is_all_bound = self._is_platform_bound
        for node in executed(body_of(block.node)):
            used.add(last_name(node))
            self._is_platform_bound = is_all_bound or node in bound
            match node:
                case ast.If(test, body) if _OTHER_PLATFORM.fullmatch(ast.unparse(test)):
                    bound.update(it for each in body for it in ast.walk(each))
                case ast.Import() | ast.ImportFrom():
                    for dotted, level in missing.named_modules(node):
                        self._import(path := self._outline.locate(block.path, dotted, level))
                        if path and block.outer is None and path.stem != "__init__":
                            self._needs.add(block.path, path)
                case ast.Expr(value):
                    discarded.add(value)
                case ast.Call() if node in decorators and self._only_declares(node, block):
                    pass
                case ast.Call():
                    self._call(node, block, node not in discarded)
                case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                    decorators.update(node.decorator_list)
                    self._define(node, block)

    def _only_declares(self, decorator: ast.Call, block: OutlineBlock) -> bool:
        """Another package's decorator does, whatever its name: `@app.post("/")` posts nothing."""
        callees = self._outline.denoted(decorator.func, block)
        return bool(callees) and all(
            isinstance(each, str) and not effects.is_standard(each.partition("(")[0])
            for each in callees
        )

    def _define(self, node: Any, block: OutlineBlock) -> None:
        for decorator in node.decorator_list:
            is_factory = isinstance(decorator, ast.Call)
            for each in self._outline.denoted(decorator.func if is_factory else decorator, block):
                if isinstance(each, OwnDefinition):
                    inner = self._invoke(each, [OwnDefinition(block, node)])
                    made = (it for body in inner * is_factory for it in body_of(body.node))
                    for function in (it for it in made if isinstance(it, Definition)):
                        self._invoke(
                            OwnDefinition(inner[0], function), [OwnDefinition(block, node)]
                        )
                elif each in effects.CALLING_LATER:
                    self._invoke(OwnDefinition(block, node), later=True)
        if isinstance(node, ast.ClassDef):
            factories = [
                it for each in node.keywords for it in self._outline.denoted(each.value, block)
            ]
            factories += (
                self._outline.member(OwnDefinition(block, node), "__init_subclass__")
                if node.bases
                else []
            )
            for factory in (each for each in factories if isinstance(each, OwnDefinition)):
                self._invoke(factory)

    def _invoke(
        self, callee: OwnDefinition, given: Sequence[Denoted] = (), later: bool = False
    ) -> list[OutlineBlock]:
        """`given` is what its arguments may stand for. Gives the bodies that run."""
        if isinstance(callee.node, ast.ClassDef):
            entered = []
            for name in ("__call__",) if callee.is_instance else (*_CONSTRUCTING, "__del__"):
                for method in self._outline.member(callee, name):
                    if isinstance(method, OwnDefinition):
                        entered += self._invoke(method, given, later or name == "__del__")
                    elif name == "__init__" and effects.is_standard(method):
                        base = method.partition("(")[0]
                        if effects.extent_of(base) is Extent.OUTSIDE:
                            self._note(base, callee.node, callee.block, None)
            return entered
        if callee.node is None:
            return []
        body = callee.block.opened_by(callee.node)
        self._enter(body, later)
        functions = [
            each for each in given if isinstance(each, OwnDefinition) and not each.is_instance
        ]
        if functions and body.calls_a_parameter:
            for each in functions:
                self._invoke(each, later=later)
        return [body]

    def _call(self, call: ast.Call, block: OutlineBlock, is_used: bool) -> None:
        arguments = [*call.args, *(each.value for each in call.keywords)]
        named = (each for each in arguments if not isinstance(each, ast.Call | ast.Constant))
        given = [it for each in named for it in self._outline.denoted(each, block)]
        callees = self._outline.denoted(call.func, block)
        for callee in callees:
            if isinstance(callee, OwnDefinition):
                self._invoke(callee, given)
            else:
                self._call_library(callee, call, block, is_used, given)
        method = getattr(call.func, "attr", "")
        self.looks_at_files |= last_name(call.func) in _LOOKING_AT_FILES
        if method and not any(
            isinstance(each, OwnDefinition) or "(" not in each for each in callees
        ):
            self._call_method(method, call, block, is_used, given)

    def _call_method(
        self,
        name: str,
        call: ast.Call,
        block: OutlineBlock,
        is_used: bool,
        given: Sequence[Denoted],
    ) -> None:
        """Of an object whose class is not known: a path, or an instance of a class in sight."""
        dotted = f"pathlib.Path.{name}"
        top = self._outline.file(block.path)
        takes_one = len(call.args) == 1 and not call.keywords and "Path" in top.bindings
        if effects.changes_a_path(name) and (name not in ("replace", "rename") or takes_one):
            mode = getattr(call.args[0], "value", None) if call.args else "r"
            is_path = name != "open" or (isinstance(mode, str) and len(mode) < 4)
            if is_path and import_calls.standard_call_acts(dotted, call):
                self._note(dotted, call, block, None if is_used else dotted)
        elif name == effects.READING_ARGUMENTS and not (call.args or call.keywords):
            self._note(name, call, block, None)
        self._call_methods_named(name, top, given)
        for each in given if name == "submit" else ():
            if isinstance(each, OwnDefinition):
                self._invoke(each, later=True)

    def _call_methods_named(
        self, name: str, file: OutlineBlock, given: Sequence[Denoted] = ()
    ) -> None:
        for cls in (each for each in file.node.body if isinstance(each, ast.ClassDef)):
            for method in (each for each in cls.body if getattr(each, "name", "") == name):
                self._invoke(OwnDefinition(file, method), given)

    def _call_library(
        self,
        dotted: str,
        call: ast.Call,
        block: OutlineBlock,
        is_used: bool,
        given: Sequence[Denoted],
    ) -> None:
        if not effects.is_standard(dotted.partition("(")[0]):
            connects_signal = dotted.endswith(".connect") and any(
                isinstance(it, OwnDefinition) for it in given
            )
            if not connects_signal and import_calls.package_call_acts(dotted, call, is_used):
                self._note(dotted, call, block, None)
        elif dotted in effects.CALLING_NOW | effects.CALLING_LATER:
            for each in given:
                if isinstance(each, OwnDefinition):
                    self._invoke(each, later=dotted in effects.CALLING_LATER)
                elif "(" not in each and effects.extent_of(each) is Extent.OUTSIDE:
                    self._note(each, call, block, None)
        elif dotted in effects.ENDING:
            unconditional = any(
                getattr(each, "value", None) is call for each in body_of(block.node)
            )
            if unconditional and block.outer is None:
                self._note(dotted, call, block, None)
        elif "(" not in dotted and import_calls.standard_call_acts(dotted, call):
            is_function = isinstance(call.func, ast.Attribute) and call.func.attr[0].islower()
            is_spare = not is_used or self._is_platform_bound
            self._note(dotted, call, block, dotted if is_function and is_spare else None)

    def _note(self, call: str, node: Any, block: OutlineBlock, stub: str | None) -> None:
        self.effects.append(
            ImportEffect(
                call,
                block.path,
                node.lineno,
                None if self._later else stub,
                self._is_platform_bound,
            )
        )


Refusal = Literal["deep", "calls", "missing", "unreadable"]


class ImportPlan(NamedTuple):
    """How a test imports a module: with these `stubs` in place, or not at all if it is `refused`.

    `local_names` are the project's top-level modules and packages that this loads.
    """

    stubs: tuple[str, ...]
    refused: str | None
    local_names: frozenset[str]
    # For each file, the variables and attributes that the import may evaluate.
    names_used: Mapping[Path, set[str]]
    # The imports on the way that must fail in the module's environment.
    failures: Sequence[missing.FailedImport] = ()
    # Whether Django must be set up first, and the project's settings for that if it has any.
    needs_django: bool = False
    django: DjangoSettings | None = None
    # With no settings: the apps that a test installs.
    django_apps: tuple[str, ...] = ()
    # Whether files import one another in a circle, so that it may matter which is imported first.
    has_circle: bool = False
    # `refused` in parts: its kind, the module, and the call or the package at fault.
    refusal: tuple[Refusal, str, str] | None = None

    @property
    def loaded(self) -> Collection[Path]:
        return self.names_used.keys()


def plan(module: "Module") -> ImportPlan:
    try:
        importer = Importer(module)
    except RecursionError:
        why = f"the import of {module.name} is too deep to follow"
        return ImportPlan((), why, frozenset(), {}, refusal=("deep", module.name, ""))
    found = importer.effects
    unstubbed = [
        each
        for each in found
        if each.stub is None or (importer.looks_at_files and not each.is_platform_bound)
    ]
    stubs = {*(each.stub for each in found if each.stub), *importer.stubs_for_django}
    refused = None
    refusal: tuple[Refusal, str, str] | None = None
    if unstubbed:
        call, file, line, *_ = unstubbed[0]
        refused = f"calls {call.lstrip('.')}() ({_place(module, file, line)})"
        refusal = "calls", module.name, call.lstrip(".")
    elif importer.failures:
        package, file, line, error = importer.failures[0]
        state = "cannot be read" if error else "is not installed"
        refused = f"needs {package}, which {state} ({_place(module, file, line)})"
        refusal = "unreadable" if error else "missing", module.name, package
    return ImportPlan(
        () if unstubbed else tuple(sorted(stubs)),
        refused and f"importing {module.name} {refused}",
        frozenset(importer.top_level_names),
        importer.names_used,
        importer.failures,
        importer.needs_django,
        importer.django,
        importer.django_apps,
        importer.has_circle(),
        refusal,
    )


def _place(module: "Module", file: Path, line: int) -> str:
    return f"line {line}" if file == module.path else f"{file.name}, line {line}"
