"""A script as it is being written: its imports, its local names and the globals that it sets."""

import ast
import builtins
import keyword
import re
import sys
from collections.abc import Iterator
from itertools import chain, count

from covanalyze.ir.data import Datum, Given
from covanalyze.ir.types import Type
from covanalyze.languages.python import library
from covanalyze.languages.python.emit import constructors, set_up
from covanalyze.languages.python.emit.importing import has_utc_constant, with_import_plan
from covanalyze.languages.python.emit.mock_objects import MockObjects
from covanalyze.languages.python.emit.python_script import PythonScript
from covanalyze.languages.python.emit.unparsing import Unparser, quoted, variable_like
from covanalyze.languages.python.globals.variables import GlobalVariable
from covanalyze.languages.python.inputs.entry_points import EntryPoint
from covanalyze.languages.python.inputs.receivers import Prepared
from covanalyze.languages.python.program import names
from covanalyze.languages.python.program.bindings import live_bindings
from covanalyze.languages.python.program.classes import UserClass
from covanalyze.languages.python.program.functions import Def
from covanalyze.languages.python.program.modules import ModuleValue
from covanalyze.languages.python.program.outside_classes import OutsideClass
from covanalyze.languages.python.semantics import overriding
from covanalyze.languages.python.semantics.exceptions import Exceptions
from covanalyze.languages.python.source.project import Module
from covanalyze.languages.python.syntax.scopes import parent, statement_of
from covanalyze.languages.python.syntax.words import words

# Names that a generated test has a use of its own for.
_RESERVED = words(
    "asyncio by_key collections contextlib datetime decimal except_library expected fractions "
    "imported_from importlib inspect io itertools json math mock os output overlay pathlib "
    "pkgutil pytest raised re result socket stand_in sys time types undecorated unittest uuid "
    "zoneinfo Decimal UTC capsys monkeypatch patches without_accelerator "
    "collected concrete entered entered_async initialized registered repeated unbuilt"
)
# pytest would take an imported name that starts so for a test or a fixture of its own.
_COLLECTED = ("test", "Test", "setup", "teardown", "setUp", "tearDown", "pytest")
_UTC = "datetime.timezone.utc"
_PORTABLE_UTC = "UTC = datetime.timezone(datetime.timedelta(0))"
_CONCRETE = '''def concrete(cls):
    """The constructor of an abstract class. A test patches the abstract methods that it needs."""

    def make(*args, **kwargs):
        with mock.patch.object(cls, "__abstractmethods__", frozenset()):
            return cls(*args, **kwargs)

    return make'''


def _numbered(name: str) -> Iterator[str]:
    return (f"{name}_{number}" for number in count(2))


def _is_importable_by_name(module: Module) -> bool:
    return all(it.isidentifier() and not keyword.iskeyword(it) for it in module.name.split("."))


def _may_be_missing(module: Module, name: str) -> bool:
    """Whether it is defined only under some condition, or deleted."""
    variable = module.scope.variables.get(name)
    bindings = live_bindings(variable) if variable else ()
    deleted = any(isinstance(getattr(each, "ctx", None), ast.Del) for each in bindings)
    nested = [parent(statement_of(each)) is not module.tree for each in bindings]
    return deleted or (bool(nested) and all(nested))


class ScriptBuilder(Unparser):
    """Unparsing a value also adds the imports and mocks that its text needs.

    The lists are those of a `Script`. `saving` runs before `arrange`, and keeps what `restore`
    puts back.
    """

    def __init__(self, entry: EntryPoint, exceptions: Exceptions) -> None:
        super().__init__()
        self.entry = entry
        # The functions that the test may run.
        self.callees = list(entry.callees)
        self.exceptions = exceptions
        self.imports: dict[str, None] = {}
        self.helpers: list[str] = []
        self.saving: list[str] = []
        self.arrange: list[str] = []
        self.contexts: list[str] = []
        self.restore: list[str] = []
        self.mocks = MockObjects(self)
        # The paths of the inputs that a test refers to again, and that so need a variable.
        self.referred: set[str] = set()
        # For each global that the row gives: its place, the variable that saves it, and its value.
        self.globals_set: list[tuple[str, str, str]] = []
        # Whether `saving` imports a module.
        self.imports_late = False
        self.clears_caches = False
        self._names: dict[object, str] = {}
        self._modules = {entry.module: None}

    def importing(self, script: PythonScript) -> PythonScript:
        return with_import_plan(script, self._modules)

    def local(self, key: object, wanted: str) -> str:
        """A name of its own for each key."""
        if key not in self._names:
            name = re.sub(r"[\W_]+", "_", wanted).strip("_") or "value"
            name = f"_{name}" if not name.isidentifier() else name
            options = chain([name if self.is_free(name) else f"{name}_"], _numbered(name))
            self._names[key] = next(
                each for each in options if self.is_free(each) and each not in self._names.values()
            )
        return self._names[key]

    def is_free(self, name: str) -> bool:
        """Whether no test needs the name for something else, such as an import. A test never
        imports a function that it patches."""
        variable = self.entry.module.scope.variables.get(name)
        may_be_imported = variable is not None and name not in self.mocks.patched
        return not (
            name in _RESERVED
            or keyword.iskeyword(name)
            or hasattr(builtins, name)
            or may_be_imported
        )

    def library_name(self, dotted: str) -> str:
        if dotted == _UTC:
            return self._utc()
        if dotted == "decimal.Decimal":
            self.imports["from decimal import Decimal"] = None
            return "Decimal"
        module = dotted.rpartition(".")[0]
        while module and isinstance(library.namespace.real_object(module), type):
            module = module.rpartition(".")[0]
        if module:
            self.imports[f"import {module}"] = None
        return dotted

    def imported(self, module: Module, dotted: str) -> str:
        """The test's name for `Class.member` or `function` of the user's module."""
        name, dot, rest = dotted.partition(".")
        self._modules[module] = None
        if (module, name) not in self._names:
            taken = name in _RESERVED or hasattr(builtins, name) or name in self._names.values()
            alias = f"the_{name}" if name.startswith(_COLLECTED) else name
            self._names[module, name] = (
                self.local((module, name), alias + "_" * taken) if taken or alias != name else name
            )
        alias = self._names[module, name]
        if _may_be_missing(module, name):
            self.imports[f"{alias} = getattr({self._module(module)}, {quoted(name)}, None)"] = None
            skip, reason = self.library_name("unittest.SkipTest"), f"{name} is not defined here"
            guard = f"if {alias} is None: raise {skip}({quoted(reason)})"
            self.saving += [] if guard in self.saving else [guard]
        elif _is_importable_by_name(module):
            self.imports[f"from {module.name} import {name}" + f" as {alias}" * (alias != name)] = (
                None
            )
        else:
            self.imports[f"{alias} = {self._module(module)}.{name}"] = None
        return alias + dot + rest

    def _module(self, module: Module) -> str:
        self._modules[module] = None
        return f"{self.library_name('importlib.import_module')}({quoted(module.name)})"

    def _import_late(self, module: Module) -> None:
        self.saving += {self._module(module)}.difference(self.saving)
        self.imports_late = True

    def _module_variable(self, module: Module) -> str:
        """By a plain import, unless its package may have something else under that name."""
        package, _, name = module.name.rpartition(".")
        around = module.find(package) if package else None
        is_hidden = around is not None and (
            name in around.scope.variables or "import *" in around.text
        )
        is_standard = module.name.partition(".")[0] in sys.stdlib_module_names
        # In `cart.py`, the name `cart` is better kept for an instance of `Cart`.
        classes = (each.name for each in module.scope.all(ast.ClassDef))
        is_taken = name in (
            variable_like(it, is_instance=True) for it in classes
        ) or name.startswith(_COLLECTED)
        is_taken |= not self.is_free(name)
        variable = self.local(module, f"module_{name}" if is_taken else name)
        if is_hidden or is_standard or not _is_importable_by_name(module):
            self.saving.append(f"{variable} = {self._module(module)}")
            self.imports_late |= module is not self.entry.module
        else:
            self._modules[module] = None
            line = f"from {package} import {name}" if package else f"import {name}"
            self.imports[line + f" as {variable}" * (variable != name)] = None
        return variable

    def user_class(self, cls: UserClass) -> str:
        for module in cls.data_model.needed_modules if cls.data_model else ():
            self._import_late(module)
        return self.imported(cls.module, cls.name)

    def mocking(self, name: str) -> str:
        """`mock.name`, with the import that it needs."""
        self.imports["from unittest import mock"] = None
        return f"mock.{name}"

    def outside_class(self, cls: OutsideClass) -> str:
        module, qualified = cls.location
        name, dot, rest = qualified.partition(".")
        if (own := self.entry.module.find(module)) is not None:
            return self.imported(own, qualified)
        if (module, name) not in self._names:
            taken = name in _RESERVED or hasattr(builtins, name) or name in self._names.values()
            if taken or name.startswith(_COLLECTED) or name[0].islower():
                self.imports[f"import {module}"] = None
                return cls.dotted
            self._names[module, name] = name
        self.imports[f"from {module} import {name}"] = None
        return name + dot + rest

    def function(self, function: Def) -> str:
        return self.imported(function.module, function.name)

    def mock(self, path: str, of: Type) -> str:
        return self.mocks.expression(path, of)

    def input(self, path: str) -> str:
        return self._names.get(("input", path)) or self.mocks.expression(path)

    def places(self) -> list[tuple[str, str]]:
        inputs = [it for it in sorted(self.referred) if ("input", it) in self._names]
        return [*((it, self.input(it)) for it in inputs), *self.mocks.places()]

    def helper(self, source: str) -> str:
        """Has the test file define this function, and gives its name."""
        self.helpers += [source] * (source not in self.helpers)
        return source.partition("(")[0].split()[-1]

    def anything(self) -> str:
        return self.mocking("ANY")

    def constructor(self, cls: UserClass) -> str:
        if overriding.may_be_made_concrete(cls):
            self.mocking("patch")
            self.helper(_CONCRETE)
        return super().constructor(cls)

    def bare(self, cls: UserClass, name: str) -> str:
        return f"{name}()" if constructors.does_nothing(cls) else super().bare(cls, name)

    def measured(self, source: str) -> str:
        text = super().measured(source)
        return text.replace(_UTC, self._utc()) if _UTC in text else text

    def _utc(self) -> str:
        """Linters ask for `datetime.UTC`, which a project that supports Python 3.10 cannot use."""
        self.imports["import datetime"] = None
        if has_utc_constant(self.entry.module):
            return "datetime.UTC"
        self.helper(_PORTABLE_UTC)
        return "UTC"

    def prepared(self, datum: Datum, path: str, made: str) -> str:
        return made  # `unparse` adds the calls as statements

    def unparse(self, datum: Datum, path: str = "") -> str:
        is_prepared = isinstance(datum.factory, Prepared)
        if not (path in self.referred or is_prepared) or datum.type.kind == "mock":
            return super().unparse(datum, path)
        if ("input", path) not in self._names:
            text = super().unparse(datum, path)
            is_receiver = any(
                it.name == path and it.role == "receiver" for it in self.entry.parameters
            )
            wanted = (
                variable_like(datum.type.name, is_instance=True)
                if is_receiver
                else self.mocks.variable_for(path)
            )
            self.arrange.append(f"{self.local(('input', path), wanted)} = {text}")
            if is_prepared:
                self.arrange += set_up.statements(self, datum, path, self._names["input", path])
        return self._names["input", path]

    def place_of(self, stored: GlobalVariable) -> str:
        """The expression through which the test reads and assigns the variable."""
        module = stored.module
        if "." in stored.name:
            return self.imported(module, stored.name)
        return f"{self._names.get(module) or self._module_variable(module)}.{stored.name}"

    def _import_first(self, stored: GlobalVariable) -> None:
        """Import beforehand each module that the call imports and that might change the variable.

        Otherwise that import would overwrite what the test has set, in the first test only.
        """
        marks = stored.variable.name, stored.module.name.rpartition(".")[2]
        for alias in (it for each in self.callees for it in each.scope.all(ast.alias)):
            for found in (names.source_of(alias), names.imported(alias)):
                module = found.module if isinstance(found, ModuleValue) else stored.module
                near = module is not stored.module and any(it in module.text for it in marks)
                if near and not module.import_plan.refused and not module.import_plan.stubs:
                    self._import_late(module)

    def import_before_patching(self, alias: ast.alias) -> None:
        """Otherwise that module's own statements would run among the patches, in the first test."""
        for found in (names.source_of(alias), names.imported(alias)):
            if isinstance(found, ModuleValue) and not found.module.is_dependency:
                self._import_late(found.module)

    def save_global(self, given: Given) -> None:
        """Have the test put the variable back as it found it."""
        self._import_first(given.target)
        place, saved = (
            self.place_of(given.target),
            self.local(given, f"saved_{given.name.lstrip('_')}"),
        )
        self.saving.append(f"{saved} = {place}")
        self.restore.append(f"{place} = {saved}")

    def set_global(self, given: Given, datum: Datum) -> None:
        place, value = self.place_of(given.target), self.unparse(datum, given.name)
        self.arrange.append(f"{place} = {value}")
        self.globals_set.append((place, self._names[given], value))
