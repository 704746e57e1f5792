"""Calls that a test replaces: those on a mock, and those that reach the outside world."""

from collections.abc import Sequence
from dataclasses import dataclass

from covanalyze.ir.types import Type
from covanalyze.languages.java.program import ir_types, overloads, types
from covanalyze.languages.java.program.functions import UserMethod
from covanalyze.languages.java.program.signatures import Signature
from covanalyze.languages.java.program.types import StaticType
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import Mock, Value


@dataclass(frozen=True)
class Stub:
    """What a test must replace. `mock` is the collaborator's path, or None for a call that no
    object of the row receives. `signature` is None on a class that is out of sight."""

    mock: str | None
    name: str
    signature: Signature | None

    @property
    def replaceable(self) -> bool:
        """Whether Mockito can do it."""
        called = self.signature
        if self.mock is not None or called is None:
            return True
        return called.static and called.name != "new" and called.owner.package != "java.lang"


def stub(
    m: Machine, title: str, target: Stub, arguments: Sequence[Value], result: StaticType
) -> Value:
    """Of the exceptions that handlers name, the stub may throw those that the real call could."""
    catching = m.catching
    m.catching = [tuple(n for n in names if _may_throw(target, n)) for names in catching]
    try:
        returns = None if result.kind == "void" else ir_types.input_type(result)
        if returns and target.name == "new":  # never null
            made = [each for each in returns.candidates if each.kind != "none"]
            mock = Type("mock", result.simple, cls=result.cls)
            returns = ir_types.guessed(result, made or [mock], None)
        return m.stub(title, target, arguments, returns)
    finally:
        m.catching = catching


def _may_throw(target: Stub, name: str) -> bool:
    method = target.signature and target.signature.target
    if not isinstance(method, UserMethod):
        return True
    error = method.unit.program.exceptions.get(name) or types.jdk(name)
    allowed = [*method.throws, types.jdk("java.lang.RuntimeException")]
    return any(types.is_subtype(error, each) for each in allowed)


def on_mock(
    m: Machine, mock: Mock, called: Signature, arguments: Sequence[Value], result: StaticType
) -> Value:
    title = f"{mock.path}.{called.name}"
    if len(overloads.methods_of(types.own_type(called.owner), called.name)) > 1:
        title += f"[{', '.join(each.erased.simple for each in called.parameters)}]"
    return stub(m, title, Stub(mock.path, called.name, called), arguments, result)
