"""What a mock does when it is called, read or assigned to. Each of its results is a given."""

import ast
from collections.abc import Sequence

from covanalyze.ir.data import Given
from covanalyze.ir.types import guess
from covanalyze.languages.python import library
from covanalyze.languages.python.program.types import ANYTHING, MOCK
from covanalyze.languages.python.semantics.hooks import StubTypes
from covanalyze.languages.python.semantics.sites import CallSite
from covanalyze.languages.python.semantics.stubs import Stub
from covanalyze.symbolic.cells import Fields
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import NULL, UNBOUND, Mock, Ref, Unmodelled, Value

_TITLES = ("__name__", "__qualname__", "__doc__", "__module__")
# A mock refuses what looks like one of its assertions, even misspelt.
_NOT_MOCKED = ("__", "_mock", "assert", "assret", "asert", "aseert", "assrt")


def call(
    m: Machine, mock: Mock, site: CallSite | None, args: Sequence[Value], member: str = ""
) -> Value:
    name = f"{mock.path}.{member}" if member else mock.path
    returns = site.returns if site else ANYTHING
    return m.stub(name, Stub("call", mock.path, member, bool(site and site.awaited)), args, returns)


def call_method(
    m: Machine, mock: Mock, name: str, site: CallSite | None, args: Sequence[Value]
) -> Value:
    if name in ("__enter__", "__aenter__"):
        return mock
    if name in ("__exit__", "__aexit__"):
        return library.constant(False)
    if name.startswith(("__", "assert", "reset_mock", "configure_mock")):
        raise Unmodelled(f"{mock.path}.{name}()")
    return call(m, mock, site, args, name)


def _assigned(m: Machine, mock: Mock) -> Ref:
    """What the function has stored in the mock's attributes."""
    return m.variables.setdefault(("mock", mock.path), Ref(MOCK, -1, Fields({})))


def assign(m: Machine, mock: Mock, name: str, new: Value) -> Value:
    m.set_field(_assigned(m, mock), name, new)
    return NULL


def attribute(m: Machine, mock: Mock, member: str, node: ast.AST, stub_types: StubTypes) -> Value:
    """`node` is the expression that reads it, whose uses tell its type."""

    def given(held: Value) -> Value:
        if held is not UNBOUND:
            return held
        name = f"{mock.path}.{member}"
        if m.supplier is None or (member.startswith("__") and member not in _TITLES):
            raise Unmodelled(name)
        of = guess(library.STR) if member in _TITLES else stub_types.of_use(node)
        return m.supplier.given(m, Given(name, "stub", of, Stub("attribute", mock.path, member)))

    return m.split(m.field(_assigned(m, mock), member), given)


def inspected(
    m: Machine, mock: Mock, function: str | None, name: Value, site: CallSite
) -> Value | None:
    """`hasattr` and `getattr`. A mock has every attribute but a few that are special to it."""
    if function not in ("getattr", "hasattr") or getattr(name, "text", None) is None:
        return None
    member = library.attributes.attribute_name(name)
    if member.startswith(_NOT_MOCKED) and not (function == "getattr" and member in _TITLES):
        return None
    if function == "getattr":
        return attribute(m, mock, member, site.node, site.stub_types)
    return m.split(m.field(_assigned(m, mock), member), lambda _: library.constant(True))


def is_instance(real: type) -> bool:
    """Whether a test's mock is an instance of this class of the standard library."""
    from unittest.mock import MagicMock

    return isinstance(MagicMock(), real)


def special(m: Machine, mock: Mock, name: str, args: Sequence[Value]) -> Value | None:
    if name == "__bool__":
        return library.constant(True)
    if name in ("__eq__", "__ne__", "__hash__"):
        return None
    if name == "__iter__":
        lines = guess(library.list_of(library.STR))
        return m.stub(f"{mock.path}.__iter__", Stub("call", mock.path, name), args, lines)
    raise Unmodelled(f"{name} of {mock.path}")
