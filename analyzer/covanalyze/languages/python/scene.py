"""The imports, mocks, patches and globals that a generated test sets up."""

import ast
import builtins
import keyword
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from covanalyze.ir.data import Datum, Given
from covanalyze.languages.language import Script
from covanalyze.languages.python import library, names, reach, variables
from covanalyze.languages.python.classes import UserClass
from covanalyze.languages.python.entries import Entry
from covanalyze.languages.python.project import Module
from covanalyze.languages.python.scopes import parent, statement_of
from covanalyze.languages.python.spelling import Unparser, quoted
from covanalyze.languages.python.stubs import Stub
from covanalyze.languages.python.values import ModuleValue, words
from covanalyze.symbolic.outside import STUB_RESULTS

# Names that a generated test has a use of its own for.
_RESERVED = words(
    "asyncio collections contextlib datetime decimal except_library expected fractions "
    "imported_from importlib inspect io "
    "itertools math mock os output pathlib pkgutil pytest re result socket stand_in sys time types "
    "undecorated "
    "unittest uuid"
)
_COLLECTED = ("test", "Test", "setup", "teardown", "setUp", "tearDown", "pytest")
_STAND_IN = '''def stand_in(real, **methods):
    """A built-in class, with these methods replaced."""

    class StandIn(type):
        __call__ = staticmethod(real)
        __instancecheck__ = staticmethod(lambda value: isinstance(value, real))
        __getattr__ = staticmethod(lambda name: getattr(real, name))

    return StandIn(real.__name__, (), methods)'''
_EXCEPT_LIBRARY = '''def except_library(real, fake):
    """The fake, but for the calls that logging and asyncio make for themselves."""

    def call(*args, **kwargs):
        caller = sys._getframe(1).f_globals["__name__"].partition(".")[0]
        own_use = caller in ("asyncio", "linecache", "logging", "socket", "traceback", "warnings")
        return (real if own_use else fake)(*args, **kwargs)

    return call'''


def _may_be_missing(module: Module, name: str) -> bool:
    """Whether it is defined only under some condition, or deleted."""
    variable = module.scope.variables.get(name)
    bindings = variable.bindings if variable else ()
    deleted = any(isinstance(getattr(each, "ctx", None), ast.Del) for each in bindings)
    nested = [parent(statement_of(each)) is not module.tree for each in bindings]
    return deleted or (bool(nested) and all(nested))


class Scene(Unparser):
    """Spelling a value also records what the test needs for it. The lists are a `Script`'s."""

    def __init__(self, entry: Entry, exceptions: Mapping[str, UserClass]) -> None:
        super().__init__()
        self.entry = entry
        self._exceptions = exceptions
        self.imports: dict[str, None] = {}
        self.helpers: list[str] = []
        self.saving: list[str] = []
        self.arrange: list[str] = []
        self.contexts: list[str] = []
        self.checks: list[str] = []
        self.restore: list[str] = []
        self._names: dict[object, str] = {}
        self._modules = {entry.module: None}

    def importing(self, script: Script) -> Script:
        """The script, with what it takes to import its modules without an outside effect."""
        plans = [each.import_plan for each in self._modules]
        return replace(
            script,
            skipped=next((each.refused for each in plans if each.refused), None),
            import_stubs=tuple(sorted({name for each in plans for name in each.stubs})),
            modules=frozenset(name for each in plans for name in each.local_names),
        )

    def local(self, key: object, wanted: str) -> str:
        """A name of its own for each key."""
        if key not in self._names:
            name = re.sub(r"\W+", "_", wanted).strip("_") or "value"
            name = f"_{name}" if not name.isidentifier() else name
            while (
                name in _RESERVED
                or name in self._names.values()
                or keyword.iskeyword(name)
                or hasattr(builtins, name)
                or name in self.entry.module.scope.variables
            ):
                name += "_"
            self._names[key] = name
        return self._names[key]

    def library_name(self, dotted: str) -> str:
        module = dotted.rpartition(".")[0]
        while module and isinstance(library.namespace.real_object(module), type):
            module = module.rpartition(".")[0]
        if module:
            self.imports[f"import {module}"] = None
        return dotted

    def imported(self, module: Module, dotted: str) -> str:
        name, dot, rest = dotted.partition(".")
        self._modules[module] = None
        if (module, name) not in self._names:
            taken = name in _RESERVED or hasattr(builtins, name) or name in self._names.values()
            alias = f"the_{name}" if name.startswith(_COLLECTED) else name
            self._names[module, name] = (
                self.local((module, name), alias + "_" * taken) if taken or alias != name else name
            )
        alias = self._names[module, name]
        importable = all(
            part.isidentifier() and not keyword.iskeyword(part) for part in module.name.split(".")
        )
        if _may_be_missing(module, name):
            self.imports[f"{alias} = getattr({self._module(module)}, {quoted(name)}, None)"] = None
            skip, reason = self.library_name("unittest.SkipTest"), f"{name} is not defined here"
            guard = f"if {alias} is None: raise {skip}({quoted(reason)})"
            self.saving += [] if guard in self.saving else [guard]
        elif importable:
            self.imports[f"from {module.name} import {name}" + f" as {alias}" * (alias != name)] = (
                None
            )
        else:
            self.imports[f"{alias} = {self._module(module)}.{name}"] = None
        return alias + dot + rest

    def _module(self, module: Module) -> str:
        self._modules[module] = None
        return f"{self.library_name('importlib.import_module')}({quoted(module.name)})"

    def user_class(self, cls: UserClass) -> str:
        return self.imported(cls.module, cls.name)

    def _mocking(self, name: str) -> str:
        self.imports["from unittest import mock"] = None
        return f"mock.{name}"

    def mock(self, path: str) -> str:
        is_new = ("mock", path) not in self._names
        name = self.local(("mock", path), path.removeprefix("self.").replace("()", "_result"))
        if is_new:
            self.arrange.append(f"{name} = {self._mocking('MagicMock')}()")
            for kind, method in ((ast.AsyncWith, "__aenter__"), (ast.With, "__enter__")):
                if any(each.scope.all(kind) for each in self.entry.callees):
                    self.arrange.append(f"{name}.{method}.return_value = {name}")
        return name

    def _stub_result(self, given: Given, datum: Datum) -> str:
        if datum.type.kind != "raise":
            text = self.unparse(datum, given.name)
            return f"iter({text})" if given.target.member == "__iter__" else text
        own = self._exceptions.get(datum.type.name)
        name = self.user_class(own) if own else self.library_name(datum.type.name)
        simple = (
            own is None
            and "." not in name
            and not name.startswith("Unicode")
            and "Group" not in name
        )
        return f"{name}()" if simple else f"{name}.__new__({name})"

    def _behaviour(self, results: Sequence[tuple[Given, Datum]]) -> tuple[str, str]:
        """The attribute of a mock that makes it give these results in turn, and its value."""
        texts = [self._stub_result(*each) for each in results]
        if len(texts) == 1:
            return "side_effect" if results[0][1].type.kind == "raise" else "return_value", texts[0]
        if len(texts) < STUB_RESULTS:
            return "side_effect", f"[{', '.join(texts)}]"
        chain, repeat = map(self.library_name, ("itertools.chain", "itertools.repeat"))
        return "side_effect", f"{chain}([{', '.join(texts[:-1])}], {repeat}({texts[-1]}))"

    def _patch(self, patch: str, early: bool) -> None:
        if not early:
            self.contexts.append(patch)
            return
        self.arrange.append(f"{patch}.start()")
        self.restore[:] = dict.fromkeys(["mock.patch.stopall()", *self.restore])

    def stub(self, stub: Stub, results: Sequence[tuple[Given, Datum]], early: bool) -> None:
        """`early` patches are in place while the arguments are built, too."""
        if stub.kind == "attribute":
            self.arrange.append(
                f"{self.mock(stub.path)}.{stub.member} = {self._stub_result(*results[0])}"
            )
            return
        if stub.kind == "value":
            self._patch(
                f"{self._mocking('patch')}({quoted(stub.path)}, {self._stub_result(*results[0])})",
                early,
            )
            return
        setting, value = self._behaviour(results)
        if stub.kind == "call":
            target = ".".join(filter(None, [self.mock(stub.path), stub.member]))
            if stub.awaited:
                self.arrange.append(
                    f"{target} = {self._mocking('AsyncMock')}()"
                    if stub.member
                    else f"{target}.side_effect = {self._mocking('AsyncMock')}()"
                )
                target += "" if stub.member else ".side_effect"
            self.arrange.append(f"{target}.{setting} = {value}")
        else:
            target = self.local(stub, f"fake_{results[0][0].name}")
            made = f"{self._mocking('AsyncMock' if stub.awaited else 'Mock')}({setting}={value})"
            self.arrange.append(f"{target} = {made}")
            patch = f"{self._mocking('patch')}({quoted(stub.path)}, {target})"
            shared = stub.path.startswith(library.effects.SHARED_WITH_THE_LIBRARY)
            if (
                shared
                and "._" not in stub.path
                and reach.runs_library_machinery(self.entry.callees)
            ):
                self.imports["import sys"] = None
                self.helpers += [_EXCEPT_LIBRARY] * (_EXCEPT_LIBRARY not in self.helpers)
                self.imports[f"import {stub.path.partition('.')[0]}"] = None
                patch = f"mock.patch({quoted(stub.path)}, except_library({stub.path}, {target}))"
            if stub.member:  # a built-in class takes no patch
                real = f"{self.library_name('pkgutil.resolve_name')}({quoted(stub.path)})"
                self.helpers += [_STAND_IN] * (_STAND_IN not in self.helpers)
                stand_in = f"stand_in({real}, {stub.member}={target})"
                patch = f"mock.patch({quoted(stub.path)}, {stand_in})"
            self._patch(patch, early)
        if all(datum.type.kind == "none" for _, datum in results):
            self.checks.append(f"{target}.assert_called()")

    def place_of(self, stored: "variables.Stored") -> str:
        module = stored.scope.module
        if "." in stored.name:
            return self.imported(module, stored.name)
        if module not in self._names:
            self.saving.append(f"{self.local(module, 'module')} = {self._module(module)}")
        return f"{self._names[module]}.{stored.name}"

    def _import_first(self, stored: "variables.Stored") -> None:
        """A module that the call imports might change the variable, the first time only."""
        marks = stored.variable.name, stored.scope.module.name.rpartition(".")[2]
        for alias in (it for each in self.entry.callees for it in each.scope.all(ast.alias)):
            for found in (names.source_of(alias), names.imported(alias)):
                module = found.module if isinstance(found, ModuleValue) else stored.scope.module
                near = module is not stored.scope.module and any(it in module.text for it in marks)
                if near and not module.import_plan.refused and not module.import_plan.stubs:
                    self.saving += {self._module(module)}.difference(self.saving)

    def set_global(self, given: Given, datum: Datum) -> None:
        self._import_first(given.target)
        place, saved = (
            self.place_of(given.target),
            self.local(given, f"saved_{given.name.lstrip('_')}"),
        )
        self.saving.append(f"{saved} = {place}")
        self.arrange.append(f"{place} = {self.unparse(datum, given.name)}")
        self.restore.append(f"{place} = {saved}")
