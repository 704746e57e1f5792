"""The statements with which a test puts a row's stubs in place."""

import ast
import inspect
import re
from collections.abc import Iterable

from covanalyze.ir.data import Datum, Given
from covanalyze.ir.types import NONE
from covanalyze.languages.common.stubs import StubResults
from covanalyze.languages.python.emit.builder import ScriptBuilder
from covanalyze.languages.python.emit.constructors import is_plain_exception
from covanalyze.languages.python.emit.python_script import STOP_PATCHES
from covanalyze.languages.python.emit.unparsing import quoted
from covanalyze.languages.python.library import effects
from covanalyze.languages.python.program import outside_classes
from covanalyze.languages.python.program.classes import UserClass
from covanalyze.languages.python.program.functions import Def
from covanalyze.languages.python.program.outside_classes import OutsideClass
from covanalyze.languages.python.program.types import COLLABORATOR, ITSELF
from covanalyze.languages.python.semantics import patches
from covanalyze.languages.python.semantics.data_models.declarations import flask_database
from covanalyze.languages.python.semantics.exceptions import example_of
from covanalyze.languages.python.semantics.stubs import Stub
from covanalyze.languages.python.syntax.scopes import parent
from covanalyze.symbolic.outside import STUB_RESULTS

# CPython refuses more than 20 nested blocks, and each item of a `with` is one.
_MOST_CONTEXTS = 12
# Django's metaclass has these as properties, so no model can be given its own.
_OF_THE_METACLASS = ("_base_manager", "_default_manager")
_FLASK_QUERY = "flask_sqlalchemy.model.Model.query"
_STAND_IN = '''def stand_in(real, **methods):
    """A built-in class, with these methods replaced."""

    class StandIn(type):
        __call__ = staticmethod(real)
        __instancecheck__ = staticmethod(lambda value: isinstance(value, real))
        __getattr__ = staticmethod(lambda name: getattr(real, name))

    return StandIn(real.__name__, (), methods)'''
_EXCEPT_LIBRARY = '''def except_library(real, fake):
    """The fake, but for the calls that the standard library or coverage.py makes."""

    def call(*args, **kwargs):
        caller = sys._getframe(1).f_globals["__name__"].partition(".")[0]
        own_use = caller in sys.stdlib_module_names or caller == "coverage"
        return (real if own_use else fake)(*args, **kwargs)

    return call'''


_OVERLAY = '''def overlay(target, **names):
    """Patches some of a module's attributes, but only for the one module that `target` is in."""
    real = pkgutil.resolve_name(target)
    module = types.ModuleType(real.__name__)
    vars(module).update(names, __getattr__=lambda name: getattr(real, name))
    return mock.patch(target, module)'''
_UNBUILT = '''def unbuilt(cls):
    """An exception of this class, made without its constructor. Its text is empty."""
    plain = type(cls.__name__, (cls,), {"__str__": lambda _: "", "__repr__": Exception.__repr__})
    return plain.__new__(plain)'''
_BY_KEY = '''def by_key(results, otherwise=None):
    """A side effect that looks its result up by the call's first two arguments, or its first."""

    def answer(*args, **kwargs):
        for key in (args[:2], *args[:1]):
            if key in list(results):
                if isinstance(results[key], BaseException):
                    raise results[key]
                return results[key]
        assert otherwise, f"unexpected call with {args}"
        return otherwise(*args, **kwargs)

    return answer'''


def _runs_library_machinery(found: Iterable[Def]) -> bool:
    """Whether any of these functions seems to log, or needs an event loop."""
    return any(
        each.is_async
        or any(effects.is_logging(node.attr) for node in each.scope.all(ast.Attribute))
        for each in found
    )


def _may_fail_as_text(cls: UserClass | OutsideClass | type) -> bool:
    """Whether `str()` may need what the constructor sets. Even a log message calls that."""
    if isinstance(cls, type):
        return inspect.isfunction(cls.__str__)
    return isinstance(cls, OutsideClass) or not (cls.is_understood or cls.method("__str__"))


def raised(builder: ScriptBuilder, name: str) -> str:
    cls = builder.exceptions.named(name)
    shown = builder.library_name(name) if isinstance(cls, type) else builder.type_name(cls.type)
    example = example_of(cls)
    if isinstance(cls, OutsideClass) and cls.facts and cls.facts.made_by:
        return f"{shown}.{cls.facts.made_by}"
    if example is None and _may_fail_as_text(cls):
        builder.helper(_UNBUILT)
        return f"unbuilt({shown})"
    if example is None:
        is_plain = isinstance(cls, type) and is_plain_exception(cls)
        return f"{shown}()" if is_plain else f"{shown}.__new__({shown})"
    return f"{shown}({', '.join(quoted(it) if isinstance(it, str) else str(it) for it in example)})"


def _stub_result(builder: ScriptBuilder, given: Given, datum: Datum) -> str:
    if datum.type.kind == "raise":
        return raised(builder, datum.type.name)
    if datum.type == ITSELF:
        return builder.mocks.expression(given.target.holder.path)
    return builder.unparse(datum, given.name)


def _in_turn(builder: ScriptBuilder, results: StubResults, calls: int | None) -> tuple[str, str]:
    """The attribute of a mock that makes it give these results in turn, and its value."""
    texts = [_stub_result(builder, *each) for each in results]
    kind = results[0][1].type.kind
    if len(texts) == 1 or (len(set(texts)) == 1 and kind in ("none", "bool", "int", "str")):
        return "side_effect" if kind == "raise" else "return_value", texts[0]
    if len(texts) < STUB_RESULTS or calls == len(texts):
        return "side_effect", f"[{', '.join(texts)}]"
    chain, repeat = map(builder.library_name, ("itertools.chain", "itertools.repeat"))
    return "side_effect", f"{chain}([{', '.join(texts[:-1])}], {repeat}({texts[-1]}))"


def is_looked_up(results: StubResults) -> bool:
    """Whether the test picks the stub's result by the call's arguments."""
    return len(results) > 1 and any(given.key for given, _ in results)


def _behaviour(builder: ScriptBuilder, results: StubResults, calls: int | None) -> tuple[str, str]:
    if not is_looked_up(results):
        return _in_turn(builder, results, calls)
    entries = []
    for given, datum in results:
        if given.key:
            key = ", ".join(map(quoted, given.key))
            entries.append(
                f"{f'({key})' if given.key[1:] else key}: {_stub_result(builder, given, datum)}"
            )
    arguments = [f"{{{', '.join(entries)}}}"]
    if others := [each for each in results if not each[0].key]:
        arguments.append(
            "{}({}={})".format(builder.mocking("Mock"), *_in_turn(builder, others, None))
        )
    builder.helper(_BY_KEY)
    return "side_effect", f"by_key({', '.join(arguments)})"


def _has_attribute(cls: UserClass | OutsideClass, name: str) -> bool:
    """Whether the class surely has it: a method, or a variable that is more than annotated."""
    for each in outside_classes.ancestors(cls):
        variable = each.variables.get(name) if isinstance(each, UserClass) else None
        statements = map(parent, variable.bindings if variable else ())
        if any(not isinstance(it, ast.AnnAssign) for it in statements):
            return True
    return False


def _is_flask_model(cls: UserClass | OutsideClass) -> bool:
    bodies = (
        (it.node for it in cls.lineage if it.is_statement) if isinstance(cls, UserClass) else ()
    )
    return any(flask_database(base) for each in bodies for base in each.bases)


class StubWriter:
    """Puts one test's stubs in place. `early` patches hold while the arguments are built, too."""

    def __init__(self, builder: ScriptBuilder, early: bool) -> None:
        self._builder, self._early = builder, early
        self._patches: list[str] = []
        self._fakes: dict[str, str] = {}
        self._overlays: dict[str, list[str]] = {}
        self._modules: dict[str, str] = {}
        self.started: list[str] = []
        # For each variable of a module that is replaced: the patch, and the text of the new value.
        self.patched_names: dict[str, tuple[str, str]] = {}
        # The attributes that are replaced in a class.
        self.patched_members: set[str] = set()

    def _patch(self, patch: str, stub: Stub, fake: str) -> None:
        for name, cls in stub.kept:
            self._builder.arrange.append(f"{fake}.{name} = {self._builder.outside_class(cls)}")
        self._patches.append(patch)

    def start(self) -> None:
        """Once all is installed, since the stubs' own results are built with the real names."""
        builder = self._builder
        for path, names in self._overlays.items():
            builder.mocking("patch")
            builder.helper(_OVERLAY)
            builder.imports |= {"import pkgutil": None, "import types": None}
            self._patches.append(f"overlay({', '.join([quoted(path), *names])})")
        if self._modules:
            entries = ", ".join(f"{quoted(name)}: {it}" for name, it in self._modules.items())
            self._patches.insert(
                0, f'{builder.mocking("patch.dict")}("sys.modules", {{{entries}}})'
            )
        self._overlays, self._modules = {}, {}
        # `mock.patch` itself finds its target with `importlib`.
        self._patches.sort(key=lambda patch: '("importlib.' in patch)
        if not self._early and len(self._patches) <= _MOST_CONTEXTS:
            builder.contexts += self._patches
        elif self._patches:
            builder.arrange += [f"{patch}.start()" for patch in self._patches]
            builder.restore[:] = dict.fromkeys([STOP_PATCHES, *builder.restore])
            self.started += self._patches
            # The test may give the call another stream.
            builder.contexts += [each for each in self._patches if '("sys.stdout.' in each]
        self._patches, self._early = [], False

    def places(self) -> list[tuple[str, str]]:
        return [*self._fakes.items()]

    def callee(self, stub: Stub) -> str | None:
        """The mock that gets the stub's calls. None if the test has none."""
        if stub.kind == "patch":
            return self._fakes.get(stub.path + stub.member)
        mocks = self._builder.mocks
        is_there = mocks.exists(stub.path) or (stub.holder and mocks.exists(stub.holder.path))
        return mocks.callee(stub) if is_there else None

    def patch_function(self, stub: Stub, name: str, behaviour: str = "") -> str:
        """Replaces a function of the standard library by a fake. Returns the fake's name."""
        builder = self._builder
        target = self._fakes[stub.path + stub.member] = builder.local(stub, f"fake_{name.lower()}")
        builder.arrange.append(
            f"{target} = {builder.mocking('AsyncMock' if stub.awaited else 'Mock')}({behaviour})"
        )
        replacement = target
        shared = stub.path.startswith(effects.SHARED_WITH_THE_LIBRARY)
        shared = shared and "._" not in stub.path and _runs_library_machinery(builder.callees)
        if shared or stub.path in effects.USED_WHILE_TRACING:
            builder.imports["import sys"] = None
            builder.helper(_EXCEPT_LIBRARY)
            builder.imports[f"import {stub.path.partition('.')[0]}"] = None
            replacement = f"except_library({stub.path}, {target})"
        if stub.member:  # a built-in class takes no patch
            real = f"{builder.library_name('pkgutil.resolve_name')}({quoted(stub.path)})"
            builder.helper(_STAND_IN)
            replacement = f"stand_in({real}, {stub.member}={target})"
        self._patch(f"{builder.mocking('patch')}({quoted(stub.path)}, {replacement})", stub, target)
        return target

    def patch_name(self, stub: Stub, value: str) -> None:
        builder = self._builder
        if stub.owner is None and stub.member:
            self._overlays.setdefault(stub.path, []).append(f"{stub.member}={value}")
            return
        if stub.owner is None:
            created = ", create=True" * stub.may_be_missing
            patch = f"{builder.mocking('patch')}({quoted(stub.path)}, {value}{created})"
            self.patched_names[stub.path] = patch, value
            self._patch(patch, stub, value)
            return
        self.patched_members.add(stub.member)
        if stub.member == "query" and _is_flask_model(stub.owner):
            # To save the real one, `patch` would read it, and that needs an application's context.
            self._patches.append(f'{builder.mocking("patch")}("{_FLASK_QUERY}", None)')
        if patches.is_model_field(
            stub.owner, stub.member
        ):  # only a property outranks the instance's
            value = f"{builder.mocking('PropertyMock')}(return_value={value})"
        is_there = _has_attribute(stub.owner, stub.member)
        arguments = [builder.type_name(stub.owner.type), quoted(stub.member), value]
        if stub.member in _OF_THE_METACLASS:
            arguments[0], is_there = f"type({arguments[0]})", True
            arguments[2] = f"{builder.mocking('PropertyMock')}(return_value={value})"
        arguments += [] if is_there or stub.member == "__init__" else ["create=True"]
        self._patch(f"{builder.mocking('patch.object')}({', '.join(arguments)})", stub, value)

    def _fake_module(self, name: str, is_there: bool) -> None:
        """`None` in `sys.modules` makes an import fail."""
        parts = name.split(".")
        root = self._builder.mock(f"import {parts[0]}", COLLABORATOR)
        for count in range(1, len(parts) + 1):
            self._modules.setdefault(".".join(parts[:count]), ".".join([root, *parts[1:count]]))
        if not is_there:
            self._modules[name] = "None"

    def install(self, stub: Stub, results: StubResults, calls: int | None = None) -> None:
        """`calls` is how often the stub is called, if that is known."""
        builder, (given, datum) = self._builder, results[0]
        if stub.kind in ("value", "member"):
            self.patch_name(stub, _stub_result(builder, given, datum))
        elif stub.kind == "module":
            self._fake_module(stub.path, is_there=datum.type.kind == "mock")
        elif stub.kind == "attribute" and stub.holder:
            place = f"{builder.mock(stub.holder.path, stub.holder.type)}.{stub.member}"
            if datum.type.kind == "raise":
                builder.arrange.append(f"del {place}")
            elif (value := _stub_result(builder, given, datum)) != place:
                builder.arrange.append(f"{place} = {value}")
        elif stub.kind == "patch":
            name = re.sub(r"\(.*", "", given.name)
            self.patch_function(stub, name, "=".join(_behaviour(builder, results, calls)))
        elif stub.kind == "call":
            target = builder.mocks.callee(stub)
            is_unused = all(it.type == NONE for it, _ in results) and not stub.path.endswith(
                "__init__"
            )
            setting, value = _behaviour(builder, results, calls)
            if not is_unused and value != f"{target}.{setting}":
                builder.arrange.append(f"{target}.{setting} = {value}")
