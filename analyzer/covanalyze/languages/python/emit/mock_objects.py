"""The mocks of one test: making each once, and the expression that reaches it."""

import re
from collections.abc import Iterable
from typing import NamedTuple, Protocol

from covanalyze.ir.data import Datum, Given
from covanalyze.ir.types import Type
from covanalyze.languages.python.emit.unparsing import variable_like
from covanalyze.languages.python.program.classes import UserClass
from covanalyze.languages.python.program.outside_classes import OutsideClass
from covanalyze.languages.python.semantics.stubs import Stub


class _Writer(Protocol):
    arrange: list[str]

    def local(self, key: object, wanted: str) -> str: ...

    def mocking(self, name: str) -> str: ...

    def type_name(self, of: Type) -> str: ...


class Creation(NamedTuple):
    """How a mock is made. One that cannot be given its class's signatures `poses_as` the class."""

    variable: str
    expression: str
    class_name: str = ""
    poses_as: str = ""
    is_async: bool = False

    @property
    def statements(self) -> list[str]:
        posing = [f"{self.variable}.__class__ = {self.poses_as}"] if self.poses_as else []
        return [f"{self.variable} = {self.expression}", *posing]


def _source(of: Type | None) -> UserClass | None:
    cls = of.cls if of else None
    cls = cls.declared if isinstance(cls, OutsideClass) else cls
    return cls if isinstance(cls, UserClass) else None


def _has_signatures(of: Type | None) -> bool:
    """Whether `create_autospec` can look at its class. A framework's descriptors may object."""
    cls = _source(of)
    return cls is not None and (cls.is_understood or cls.module.is_dependency)


class MockObjects:
    def __init__(self, writer: _Writer) -> None:
        self._writer = writer
        self._made: dict[str, str] = {}
        self._types: dict[str, Type] = {}
        self._givens: dict[str, tuple[Given, Datum]] = {}
        self._awaited: set[str] = set()
        self._results: dict[str, int] = {}
        # By its path, each mock that has a variable of its own.
        self.creations: dict[str, Creation] = {}
        # The names in the module that the test patches.
        self.patched: set[str] = set()
        # The attributes that the call may assign. Afterwards they no longer lead to what they held.
        self.assigned: set[str] = set()

    def expect(self, givens: Iterable[tuple[Given, Datum]]) -> None:
        """Take note of the row's givens, before any mock is made."""
        for given, datum in givens:
            self._givens[given.name] = given, datum
            if isinstance(stub := given.target, Stub):
                self._awaited |= {stub.path} if stub.awaited else set()
                self._results[stub.path] = self._results.get(stub.path, 0) + 1
                self.patched |= {given.name} if stub.kind == "value" else set()
                if stub.holder:
                    self._types.setdefault(stub.holder.path, stub.holder.type)

    def exists(self, path: str) -> bool:
        return path in self._made

    def places(self) -> list[tuple[str, str]]:
        return [*self._made.items()]

    def is_given(self, path: str) -> bool:
        return path in self._givens

    def variable_for(self, path: str) -> str:
        """A name for the value at this path: the one that the source gives it, if any."""
        given = self._givens[path][0] if path in self._givens else None
        named = given.target.variable if given and isinstance(given.target, Stub) else ""
        if named and named != "_":
            return named
        if given and given.key and re.fullmatch(r"[A-Za-z][\w-]{1,40}", given.key[-1]):
            return variable_like(given.key[-1], is_instance=True)
        path = re.sub(r'\(".*?"\)', "()", path.removeprefix("self."))
        *owners, last = re.sub(r" #(\d)", r"_\1", path).split(".")
        if given and isinstance(given.target, Stub) and given.target.kind == "value":
            last = variable_like(last.replace("()", ""))
            return f"{variable_like(owners[-1], is_instance=True)}_{last}" if owners else last
        last = last.replace("()", "_result")
        parts = [owners[-1], last] if owners and last.startswith("__") else [last]
        return "_".join(variable_like(each, is_instance=True) for each in parts)

    def _is_made_by_its_holder(self, path: str, of: Type | None) -> str | None:
        """The expression for a mock that another makes by itself, as an attribute or a result."""
        given = self._givens[path][0] if path in self._givens else None
        stub = given.target if given else None
        if not isinstance(stub, Stub) or (of and of.cls) or path in self._awaited:
            return None
        if stub.kind == "attribute" and stub.member in self.assigned:
            return None
        if stub.kind == "attribute" and stub.holder and not self._has_spec(stub.holder.path):
            return f"{self.expression(stub.holder.path)}.{stub.member}"
        is_sole = self._results[stub.path] == 1 and not stub.variable and not stub.awaited
        is_plain = stub.kind == "call" and not stub.member.startswith("__")
        return f"{self.callee(stub)}.return_value" if is_sole and is_plain else None

    def _has_spec(self, path: str) -> bool:
        of = self._types.get(path)
        return bool(of and of.cls) or path in self._awaited

    def expression(self, path: str, of: Type | None = None) -> str:
        if path in self._made:
            return self._made[path]
        writer = self._writer
        of = self._givens[path][1].type if path in self._givens else of or self._types.get(path)
        if of:
            self._types[path] = of
        if inner := self._is_made_by_its_holder(path, of):
            return self._made.setdefault(path, inner)
        cls = writer.type_name(of) if of and of.cls else ""
        name = self._made[path] = writer.local(("mock", path), self.variable_for(path))
        if _has_signatures(of):
            made = Creation(name, f"{writer.mocking('create_autospec')}({cls}, instance=True)", cls)
        else:
            is_async = path in self._awaited
            maker = writer.mocking("AsyncMock" if is_async else "MagicMock")
            made = Creation(name, f"{maker}()", cls, cls, is_async)
        self.creations[path] = made
        writer.arrange += made.statements
        return name

    def callee(self, stub: Stub) -> str:
        """The mock that a `call` stub stands for."""
        if stub.holder is None or stub.path in self._made or stub.path in self._givens:
            return self.expression(stub.path)
        writer, holder = self._writer, self.expression(stub.holder.path, stub.holder.type)
        place = self._made[stub.path] = f"{holder}.{stub.member}"
        of = self._types.get(stub.holder.path)
        cls = _source(of) if _has_signatures(of) else None
        method = cls.method(stub.member) if cls else None
        is_awaited = stub.awaited or stub.path in self._awaited
        if method and not method.wrappers and method.kind in ("method", "class", "static"):
            is_ready = is_awaited == (method.is_async and not method.is_generator)
        else:
            is_ready = not (cls or is_awaited or stub.holder.path in self._awaited)
        if not is_ready and (not stub.member.startswith("__") or cls):
            made = writer.mocking("AsyncMock" if is_awaited else "MagicMock")
            writer.arrange.append(f"{place} = {made}()")
        return place
