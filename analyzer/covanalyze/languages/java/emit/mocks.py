"""A row's collaborators and stubbed calls, as Mockito sets them up."""

from collections.abc import Sequence

from covanalyze.ir.data import Datum, Given
from covanalyze.languages.common.stubs import StubResults, results_by_stub
from covanalyze.languages.java.emit.writer import Blocked, ScriptWriter
from covanalyze.languages.java.library import JdkMember
from covanalyze.languages.java.program import ir_types, overloads, types
from covanalyze.languages.java.program.classes import UserClass
from covanalyze.languages.java.program.functions import UserMethod
from covanalyze.languages.java.program.types import StaticType
from covanalyze.languages.java.program.units import CompilationUnit
from covanalyze.languages.java.semantics.stubs import Stub
from covanalyze.symbolic.modes.simplest import NoValue, simplest


def thrown(error: StaticType) -> Datum | str | None:
    """How a test makes this exception: by a datum, with these arguments, or not at all."""
    if isinstance(error.cls, UserClass):
        try:
            return simplest(error.cls.type)
        except NoValue:
            return None
    taken = [each.parameters for each in overloads.constructors(error.cls)] if error.cls else []
    return '"stubbed"' if (types.STRING,) in taken else "" if () in taken else None


class MockingWriter(ScriptWriter):
    def __init__(self, unit: CompilationUnit, given: Sequence[tuple[Given, Datum]]) -> None:
        super().__init__(unit)
        self._waiting: dict[Stub, StubResults] = results_by_stub(given)
        self._mocks: dict[str, str] = {}

    def _mockito(self, name: str) -> str:
        self.imported(f"static org.mockito.Mockito.{name}")
        return name

    def _take(self, mock: str | None) -> dict[Stub, StubResults]:
        return {it: self._waiting.pop(it) for it in list(self._waiting) if it.mock == mock}

    def check_every_stub_is_set(self) -> None:
        for results in self._waiting.values():
            raise Blocked(f"{results[0][0].name} cannot be replaced in a test")

    def _answer(self, given: Given, datum: Datum) -> str:
        if datum.type.kind != "raise":
            return self.value(datum, given.name)
        error = self.unit.program.exceptions.get(datum.type.name) or types.jdk(datum.type.name)
        way = thrown(error)
        if way is None:
            raise Blocked(f"{error.simple} cannot be made by a test")
        return self.value(way) if isinstance(way, Datum) else f"new {self.type_name(error)}({way})"

    def _by_name(self, stubs: dict[Stub, StubResults], otherwise: str) -> str:
        """An answer that needs no signature, and calls no real method while it is set up."""
        self.need("stubs")
        calls = [
            f".{'fails' if datum.type.kind == 'raise' else 'gives'}"
            f'("{stub.name}", {self._answer(given, datum)})'
            for stub, results in stubs.items()
            for given, datum in results
        ]
        return f"new Stubs({self._mockito(otherwise)}){''.join(calls)}"

    def stub_static_methods(self) -> list[str]:
        """Gives the statements that undo it."""
        by_class: dict[StaticType, dict[Stub, StubResults]] = {}
        for stub, results in self._take(None).items():
            called = stub.signature
            assert called is not None
            if not stub.replaceable:
                raise Blocked(f"{results[0][0].name} cannot be replaced in a test")
            by_class.setdefault(types.of_class(called.owner), {})[stub] = results
        closing = []
        for type, stubs in by_class.items():
            answer = self._by_name(stubs, "CALLS_REAL_METHODS")
            opened = f"{self._mockito('mockStatic')}({self.class_literal(type)}, {answer})"
            name = self.declare(
                types.jdk("java.lang.AutoCloseable"), f"stubbed {type.simple}", opened
            )
            closing.append(f"{name}.close();")
        return closing

    def mock(self, datum: Datum, path: str) -> str:
        path = datum.value or path
        if path not in self._mocks:
            self._mocks[path] = self._create(ir_types.static_of(datum.type), path)
        return self._mocks[path]

    def _create(self, type: StaticType, path: str) -> str:
        stubs, literal = self._take(path), f"{self.type_name(type)}.class"
        hint = path.partition("(")[0]
        if not stubs and type.cls and type.cls.kind == "interface":
            self.need("unused")
            return self.declare(type, hint, f"unused({literal})")
        if not all(self._can_verify(stub, results) for stub, results in stubs.items()):
            answer = self._by_name(stubs, "RETURNS_DEFAULTS")
            return self.declare(type, hint, f"{self._mockito('mock')}({literal}, {answer})")
        name = self.declare(type, hint, f"{self._mockito('mock')}({literal})")
        for stub, results in stubs.items():
            assert stub.signature is not None
            void = stub.signature.result.kind == "void"
            steps = [self._step(given, datum, void) for given, datum in results]
            self._mockito(steps[0].partition("(")[0])
            seen = types.bindings_for(type, stub.signature.owner)
            taken = [types.substitute(each, seen) for each in stub.signature.parameters]
            matchers = ", ".join(map(self._matcher, taken))
            self.statements.append(f"{'.'.join(steps)}.when({name}).{stub.name}({matchers});")
        return name

    def _can_verify(self, stub: Stub, results: StubResults) -> bool:
        """Whether the usual `doReturn(...).when(...)` form will compile and be accepted."""
        target = stub.signature and stub.signature.target
        if not stub.signature or stub.signature.varargs:
            return False
        if isinstance(target, JdkMember):
            return all(datum.type.kind != "raise" for _, datum in results)
        return isinstance(target, UserMethod) and self.can_call(target)

    def _step(self, given: Given, datum: Datum, void: bool) -> str:
        if datum.type.kind == "raise":
            return f"doThrow({self._answer(given, datum)})"
        return "doNothing()" if void else f"doReturn({self._answer(given, datum)})"

    def _matcher(self, type: StaticType) -> str:
        if type.kind == "primitive":
            return f"{self._mockito('any' + type.name.capitalize())}()"
        return f"{self._mockito('nullable')}({self.class_literal(type)})"
