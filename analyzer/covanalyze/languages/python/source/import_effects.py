"""What importing a module does outside the process, so that no test does that by importing it.

This goes through all that the import runs: the project's modules, class bodies, decorators, and the
functions that those call. The effect table judges each call that leaves the project.
"""

import ast
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from covanalyze.languages.python.library import effects
from covanalyze.languages.python.library.effects import Extent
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


class ImportEffect(NamedTuple):
    """`stub` is what a test can patch while it imports, so that the call does nothing."""

    call: str
    file: Path
    line: int
    stub: str | None


def _argument(call: ast.Call, position: int, keyword: str) -> ast.expr | None:
    named = (each.value for each in call.keywords if each.arg in (keyword, None))
    return call.args[position] if len(call.args) > position else next(named, None)


def _reaches_outside(dotted: str, call: ast.Call) -> bool:
    """Of the standard library, where the arguments may say that a call is harmless, or is not."""
    if dotted in effects.OPENERS:
        mode = _argument(call, effects.OPENERS[dotted], "mode")
        return mode is not None and bool({*str(getattr(mode, "value", "w"))} & {*"wax+"})
    if dotted == "sqlite3.connect":
        return getattr(_argument(call, 0, "database"), "value", None) != ":memory:"
    if dotted == "logging.basicConfig":
        return _argument(call, 0, "filename") is not None
    if dotted == "logging.config.dictConfig" and call.args and isinstance(call.args[0], ast.Dict):
        written = [each for each in ast.walk(call.args[0]) if isinstance(each, ast.expr)]
        literal = not any(isinstance(each, ast.Name | ast.Call) for each in written)
        texts = (str(getattr(each, "value", "")) for each in written)
        handlers = {each.rpartition(".")[2] for each in texts if each.endswith("Handler")}
        return not (literal and handlers <= {"StreamHandler", "NullHandler"})
    return effects.extent_of(dotted) is Extent.OUTSIDE


class Importer:
    """Goes through the import of one module."""

    def __init__(self, module: "Module") -> None:
        self._module = module
        self.effects: list[ImportEffect] = []
        self.looks_at_files = False
        self.names_used: dict[Path, set[str]] = {}
        self._outline = ImportOutline(module)
        self._ran: set[tuple[Any, bool]] = set()
        # Whether the code being gone through runs only once the import is over.
        self._later = False
        self._pending: list[tuple[OutlineBlock, bool]] = []
        self._import(module.path)
        for block, later in self._pending:
            self._later = later
            self._run(block)

    @property
    def top_level_names(self) -> set[str]:
        """Of the project's modules and packages that the import loads."""
        return {
            path.relative_to(root).parts[0].removesuffix(".py")
            for path in self._outline.files
            for root in [each for each in self._module.roots if path.is_relative_to(each)][:1]
        }

    def _enter(self, block: OutlineBlock, later: bool = False) -> None:
        key = block.node, later or self._later
        if key not in self._ran:
            self._ran.add(key)
            self._pending.append((block, key[1]))

    def _import(self, path: Path | None) -> None:
        """The module, and the packages around it."""
        if path is not None:
            packages = (each / "__init__.py" for each in path.parents)
            for each in packages:
                if each.parent in self._module.roots or not each.parent.name.isidentifier():
                    break
                self._enter(self._outline.file(each))
            self._enter(self._outline.file(path))

    def _run(self, block: OutlineBlock) -> None:
        discarded, used = set(), self.names_used.setdefault(block.path, set())
        for node in executed(body_of(block.node)):
            used.add(last_name(node))
            match node:
                case ast.Import(aliases):
                    for each in aliases:
                        self._import(self._outline.locate(block.path, each.name))
                case ast.ImportFrom(source, aliases, level):
                    for name in ("", *(each.name for each in aliases if each.name != "*")):
                        dotted = ".".join(filter(None, [source, name]))
                        self._import(self._outline.locate(block.path, dotted, level))
                case ast.Expr(value):
                    discarded.add(value)
                case ast.Call():
                    self._call(node, block, node not in discarded)
                case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                    self._define(node, block)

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
            if is_path and _reaches_outside(dotted, call):
                self._note(dotted, call, block, None if is_used else dotted)
        elif name == effects.READING_ARGUMENTS and not (call.args or call.keywords):
            self._note(name, call, block, None)
        classes = (each for each in top.node.body if isinstance(each, ast.ClassDef))
        for method in (
            it for each in classes for it in each.body if getattr(it, "name", "") == name
        ):
            self._invoke(OwnDefinition(top, method), given)
        for each in given if name == "submit" else ():
            if isinstance(each, OwnDefinition):
                self._invoke(each, later=True)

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
            if not connects_signal and effects.acts_by_its_name(dotted, is_used):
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
        elif "(" not in dotted and _reaches_outside(dotted, call):
            is_function = isinstance(call.func, ast.Attribute) and call.func.attr[0].islower()
            self._note(dotted, call, block, dotted if is_function and not is_used else None)

    def _note(self, call: str, node: Any, block: OutlineBlock, stub: str | None) -> None:
        self.effects.append(
            ImportEffect(call, block.path, node.lineno, None if self._later else stub)
        )


class ImportPlan(NamedTuple):
    """How a test imports a module: with these `stubs` in place, or not at all if it is `refused`.

    `local_names` are the project's top-level modules and packages that this loads.
    """

    stubs: tuple[str, ...]
    refused: str | None
    local_names: frozenset[str]
    # For each file, the variables and attributes that the import may evaluate.
    names_used: Mapping[Path, set[str]]

    @property
    def loaded(self) -> Collection[Path]:
        return self.names_used.keys()


def plan(module: "Module") -> ImportPlan:
    try:
        importer = Importer(module)
    except RecursionError:
        return ImportPlan((), f"the import of {module.name} is too deep to follow", frozenset(), {})
    found, local = importer.effects, frozenset(importer.top_level_names)
    used = importer.names_used
    unstubbed = [each for each in found if each.stub is None or importer.looks_at_files]
    if not unstubbed:
        return ImportPlan(
            tuple(sorted({each.stub for each in found if each.stub})), None, local, used
        )
    call, file, line, _ = unstubbed[0]
    place = f"line {line}" if file == module.path else f"{file.name}, line {line}"
    return ImportPlan(
        (), f"importing {module.name} calls {call.lstrip('.')}() ({place})", local, used
    )
