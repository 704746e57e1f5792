"""What a mock does when it is called, read or assigned to. Each of its results is a given.

A mock of the type `MOCK` is only a first guess. Where the code uses it as a text, a number or a
collection, the run asks for one of those instead: see `symbolic/refinement.py`.
"""

import ast
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from covanalyze.ir.data import Datum, Given
from covanalyze.ir.types import BOOL, Type, guess, union
from covanalyze.languages.python import library
from covanalyze.languages.python.library import INT, STR, effects
from covanalyze.languages.python.library.frameworks import facts
from covanalyze.languages.python.program import outside_classes
from covanalyze.languages.python.program.classes import UserClass
from covanalyze.languages.python.program.functions import Def
from covanalyze.languages.python.program.outside_classes import OutsideClass
from covanalyze.languages.python.program.types import ABSENT, COLLABORATOR, ITSELF, MOCK
from covanalyze.languages.python.semantics import stubs
from covanalyze.languages.python.semantics.hooks import stub_types_of
from covanalyze.languages.python.semantics.sites import CallSite
from covanalyze.languages.python.semantics.stubs import Stub
from covanalyze.languages.python.source.project import Module
from covanalyze.languages.python.syntax.scopes import parent
from covanalyze.languages.python.syntax.words import words
from covanalyze.symbolic.cells import Fields
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.refinement import Replacement
from covanalyze.symbolic.values import NULL, UNBOUND, Int, Mock, Ref, Str, Unmodelled, Value

_TITLES = (
    "__name__",
    "__qualname__",
    "__doc__",
    "__module__",
    "__file__",
    "__tablename__",
    "__version__",
)
# A mock refuses what looks like one of its assertions, even misspelt.
_NOT_MOCKED = ("__", "_mock", "assert", "assret", "asert", "aseert", "assrt")
# These belong to the mock itself.
_OWN = words(
    "call_args call_count called method_calls mock_calls reset_mock return_value side_effect"
)
# `mock.__str__()` is `str(mock)`, and so on. Each comes with the number of its arguments.
_CALLED_BY_NAME = {"__str__": 0, "__len__": 0, "__contains__": 1, "__getitem__": 1}
UNKNOWN = guess(MOCK)
_LIST = library.list_of(UNKNOWN)
_DICT = library.dict_of(guess(STR), UNKNOWN)
_ARITHMETIC = words("add sub mul truediv floordiv mod pow")
_COMBINING = words("and or xor invert lshift rshift")


class Patched(Mock):
    """A mock that a test puts in the place of a function or a class. See `Stub.patch`."""

    __slots__ = ("patch", "replaces")

    def __init__(self, mock: Mock, replaces: Def | UserClass | None, patch: Stub | None) -> None:
        super().__init__(mock.path, mock.type)
        self.replaces, self.patch = replaces, patch


def class_of(mock: Mock) -> UserClass | None:
    """The source of the class whose signatures it has."""
    cls = mock.type.cls
    cls = cls.declared if isinstance(cls, OutsideClass) else cls
    return cls if isinstance(cls, UserClass) else None


def is_undecided(m: Machine, value: Value) -> bool:
    """Whether it is a mock that may yet turn out to be something else."""
    is_unused = isinstance(value, Mock) and value.path not in m.mock_fields
    return is_unused and bool(value.type.args) and m.findings.guessed(value) is not None


def _becomes(m: Machine, mock: Mock, wanted: Type | None) -> None:
    """Stops the run if a value of this type should take the mock's place."""
    if wanted and m.speculating is None and is_undecided(m, mock):
        m.findings.needs(mock, wanted)
        raise Unmodelled(f"{mock.path} as a {wanted.name}")


def _assigned(m: Machine, mock: Mock) -> Ref:
    """What the function has stored in the mock's attributes."""
    return m.mock_fields.setdefault(mock.path, Ref(MOCK, -1, Fields({})))


def _check_name(mock: Mock, name: str) -> None:
    if name in _OWN or name.startswith(_NOT_MOCKED):
        raise Unmodelled(f"{mock.path}.{name}")


def _accepts(function: Def, count: int, keywords: Mapping[str, Value]) -> bool:
    """Whether it takes so many positional arguments, and these others."""
    roles = [each.role for each in function.plain]
    placed = [each for each in function.plain if each.role == "positional"][:count]
    named = [
        it for it in function.plain if it not in placed and it.role in ("positional", "keyword")
    ]
    return (
        (count == len(placed) or "star" in roles)
        and (keywords.keys() <= {each.name for each in named} or "double_star" in roles)
        and all(each.name in keywords or each.default is not None for each in named)
    )


def _is_log(path: str, member: str) -> bool:
    is_logger = "log" in path.rpartition(".")[2].lower()
    return is_logger and (effects.is_logging(member) or member in ("isEnabledFor", "trace"))


def _never_returns(module: Module, path: str) -> bool:
    """As `ctx.exit()`. A row that went on past it would take a route that no real run takes."""
    return any(
        re.fullmatch(pattern, path) and re.search(rf"(from|import) .*\b{package}\b", module.text)
        for package, pattern in facts.ENDING.items()
    )


def _call(
    m: Machine,
    stub: Stub,
    args: Sequence[Value],
    keywords: Mapping[str, Value],
    site: CallSite | None,
    callee: Def | UserClass | None,
) -> Value:
    if site and _never_returns(site.module, stub.path):
        return stubs.call(m, stub.path, stub, args, keywords, Type("raise", "SystemExit"))
    if isinstance(callee, Def):
        if callee.is_async and not callee.is_generator and not stub.awaited:
            raise Unmodelled(f"{stub.path}(), which is not awaited here")
        if ast.unparse(callee.node.returns or ast.Constant(0)).endswith(("NoReturn", "Never")):
            raise Unmodelled(f"{stub.path}(), which never returns")
    is_log = _is_log(stub.holder.path if stub.holder else "", stub.member)
    if is_log and not (site and site.used):
        m.effect()
        return NULL
    returns = site.returns_of(callee) if site else UNKNOWN
    if stub.path.endswith(".__init__"):
        returns = None
    return stubs.call(m, stub.path, stub, args, keywords, returns, is_expected=not is_log)


def call(
    m: Machine,
    mock: Mock,
    args: Sequence[Value],
    keywords: Mapping[str, Value],
    site: CallSite | None,
) -> Value:
    cls = class_of(mock)
    if mock.type.cls and not (cls and cls.method("__call__")):
        raise Unmodelled(f"{mock.path}()")
    _assigned(m, mock)
    awaited, variable = bool(site and site.awaited), site.variable if site else ""
    patch, replaces = (mock.patch, mock.replaces) if isinstance(mock, Patched) else (None, None)
    stub = Stub(
        "call",
        mock.path,
        awaited=awaited,
        variable=variable,
        patch=patch,
        is_instance=cls is not None,
    )
    return _call(m, stub, args, keywords, site, replaces)


def call_method(
    m: Machine,
    mock: Mock,
    name: str,
    args: Sequence[Value],
    keywords: Mapping[str, Value],
    site: CallSite | None,
) -> Value:
    if name in ("__enter__", "__aenter__"):
        return _entered(m, mock, name)
    if name in ("__exit__", "__aexit__"):
        return library.constant(False)
    is_operation = _CALLED_BY_NAME.get(name) == len(args) and not keywords
    if is_operation and (result := special(m, mock, name, args)):
        return result
    _check_name(mock, name)
    is_decorator = site and site.node in getattr(parent(site.node), "decorator_list", ())
    if not (is_decorator or (site and site.awaited)):
        _becomes(m, mock, stub_types_of(m).having(name, is_called=True))
    path = f"{mock.path}.{name}"
    if m.field(_assigned(m, mock), name) is not UNBOUND or (m.supplier and m.supplier.stubs(path)):
        held = attribute(m, mock, name, None)
        if isinstance(held, Mock):
            return call(m, held, args, keywords, site)
        return library.call(m, held, args, keywords)
    m.variables.setdefault(("method", path), _assigned(m, mock))
    cls = class_of(mock)
    method = cls.method(name) if cls else None
    if method and (method.wrappers or method.kind not in ("method", "class", "static")):
        method = None
    if method and not _accepts(method, len(args) + (method.kind != "static"), keywords):
        raise Unmodelled(f"{path}(), whose arguments {method.name} does not take")
    awaited, variable = bool(site and site.awaited), site.variable if site else ""
    stub = Stub("call", path, name, awaited, mock, variable=variable)
    return _call(m, stub, args, keywords, site, method)


def _lacks(mock: Mock, name: str) -> bool:
    """Whether its class has no such special method, so that the mock has none either."""
    cls = class_of(mock)
    return cls is not None and not outside_classes.has_member(outside_classes.ancestors(cls), name)


def _given(m: Machine, mock: Mock, name: str, label: str, of: Type) -> Value:
    """The one result of a special method."""
    if m.supplier is None or (_lacks(mock, name) and name != "__str__"):
        raise Unmodelled(f"{name} of {mock.path}")
    stub = Stub("call", f"{mock.path}.{name}", name, holder=mock)
    return m.supplier.given(m, Given(label, "stub", of, stub))


def _entered(m: Machine, mock: Mock, name: str) -> Value:
    """`with` gives the mock itself, unless the code turns out to need something else."""
    _assigned(m, mock)

    def entered(value: Value) -> Value:
        if value.type != ITSELF:
            return value
        same = Mock(mock.path, ITSELF if mock.type.cls is None else mock.type)
        if source := m.findings.sources.get(value):
            m.findings.sources[same] = source
        return same

    return m.split(_given(m, mock, name, f"{mock.path}.{name}()", guess(ITSELF)), entered)


def assign(m: Machine, mock: Mock, name: str, new: Value) -> Value:
    _check_name(mock, name)
    if new is UNBOUND:
        raise Unmodelled(f"del {mock.path}.{name}")
    m.set_field(_assigned(m, mock), name, new)
    return NULL


def attribute(
    m: Machine, mock: Mock, member: str, node: ast.AST | None, may_lack: bool = False
) -> Value:
    """`node` is the expression that reads it, whose uses tell its type."""
    types, name, cls = stub_types_of(m), f"{mock.path}.{member}", class_of(mock)
    if member not in _TITLES:
        _check_name(mock, member)
    if m.supplier is None:
        raise Unmodelled(name)
    _becomes(m, mock, types.having(member, is_called=False))
    supplier = m.supplier

    def given(held: Value) -> Value:
        if held is not UNBOUND:
            return held
        if member in _TITLES:
            of = guess(STR)
        elif ("method", name) in m.variables:
            of = COLLABORATOR
        else:
            of = (
                types.of_member(cls, member, node)
                if cls
                else types.of_use(node)
                if node
                else UNKNOWN
            )
        stub = Stub("attribute", name, member, holder=mock)
        of = union(of, ABSENT) if may_lack else of
        return m.split(supplier.given(m, Given(name, "stub", of, stub)), present)

    def present(value: Value) -> Value:
        return m.fail("AttributeError") if value.type.kind == "raise" and not may_lack else value

    return m.split(m.field(_assigned(m, mock), member), given)


def inspected(
    m: Machine, function: str | None, args: Sequence[Value], site: CallSite
) -> Value | None:
    """`hasattr` and `getattr`. The row says whether the mock has the attribute."""
    mock, name, *default = args
    assert isinstance(mock, Mock)
    if function in ("getattr", "hasattr") and is_undecided(m, name):
        m.findings.needs(name, STR)
    if function not in ("getattr", "hasattr") or getattr(name, "text", None) is None:
        return None
    if not str(getattr(name, "text", "")).isidentifier() and (
        source := m.findings.sources.get(name)
    ):
        m.findings.repairs.append(Replacement(source, Datum(STR, "name")))
    member = library.attributes.attribute_name(name)
    if member in ("__iter__", "__len__", "__getitem__"):
        _becomes(m, mock, _LIST)
    if member.startswith(_NOT_MOCKED) and not (function == "getattr" and member in _TITLES):
        return None

    def found(value: Value) -> Value:
        is_there = value.type.kind != "raise"
        if function == "hasattr":
            return library.constant(is_there)
        return value if is_there else default[0]

    node = site.node if function == "getattr" else None
    return m.split(attribute(m, mock, member, node, function == "hasattr" or bool(default)), found)


def is_instance(real: type) -> bool:
    """Whether a test's mock is an instance of this class of the standard library."""
    from unittest.mock import MagicMock

    return isinstance(MagicMock(), real)


def _like(m: Machine, value: Value) -> Type | None:
    """The type that a value beside this one in a comparison or a sum most likely has."""
    cls = value.type.cls if isinstance(value.type.cls, UserClass) else library.kinds.class_of(value)
    if isinstance(value, Mock) or value is NULL or cls is None:
        return None
    if isinstance(cls, UserClass):
        return cls.type if cls.is_enum else None
    moment = getattr(value, "payload", None)
    if isinstance(moment, datetime):
        return stub_types_of(m).of_moment(None if moment.tzinfo is None else 0)
    return stub_types_of(m).of_class(cls)


def _operand(m: Machine, name: str, other: Value) -> Type:
    """What the mock should be, for `mock + other` and the like to work."""
    alike = _like(m, other) or INT
    types = stub_types_of(m)
    if alike.name == "datetime.timedelta" and name in ("add", "radd", "sub"):
        return types.of_moment(None)
    if alike.name in ("datetime.datetime", "datetime.date") and name in ("add", "radd"):
        return types.of_class(timedelta) or INT
    if alike.name.startswith("pathlib."):
        return STR
    return INT if name.endswith("mul") and alike.kind in ("str", "list") else alike


def special(m: Machine, mock: Mock, name: str, args: Sequence[Value]) -> Value | None:
    operation, other = name.strip("_"), args[0] if args else NULL
    plain = operation[1:] if operation[1:] in (*_ARITHMETIC, *_COMBINING) else operation
    if name == "__bool__":
        return library.constant(True)
    if name in ("__enter__", "__exit__"):
        return call_method(m, mock, name, args, {}, None)
    if name in ("__eq__", "__ne__"):
        _becomes(m, mock, STR if is_undecided(m, other) and other is not mock else _like(m, other))
    if name in ("__eq__", "__ne__", "__hash__") or (operation[0] == "i" and plain != operation):
        return None
    if name == "__format__":
        spec = other.text if isinstance(other, Str) else None
        _becomes(m, mock, STR if not spec or spec[-1] not in "defgx%," else INT)
        name, operation, args = ("__str__", "str", ()) if spec == "" else (name, operation, args)
    if name in ("__str__", "__repr__"):
        _becomes(m, mock, STR)
    if name == "__str__":
        return _given(m, mock, name, f"str({mock.path})", STR)
    if operation in ("lt", "le", "gt", "ge"):
        _becomes(m, mock, _like(m, other) or INT)
    if plain in _ARITHMETIC or operation in ("neg", "index"):
        _becomes(m, mock, _operand(m, operation, other))
    if operation in ("getitem", "setitem", "delitem", "contains"):
        is_position = isinstance(other, Int | library.kinds.Slice) and operation != "contains"
        by_name = operation != "contains" or isinstance(other, Str)
        _becomes(m, mock, _DICT if by_name and not is_position else _LIST)
    if operation in ("iter", "aiter", "len", "reversed"):
        _becomes(m, mock, _LIST if operation != "aiter" else None)
    return _stubbed_operator(m, mock, name, args, plain in (*_ARITHMETIC, *_COMBINING))


def _stubbed_operator(
    m: Machine, mock: Mock, name: str, args: Sequence[Value], is_operator: bool
) -> Value:
    results: dict[str, Type | None] = {
        "__len__": replace(INT, low=0, high=1000),
        "__contains__": BOOL,
        "__getitem__": UNKNOWN,
        "__setitem__": None,
        "__delitem__": None,
    }
    if _lacks(mock, name) or not (is_operator or name in (*results, "__iter__", "__aiter__")):
        raise Unmodelled(f"{name} of {mock.path}")
    _assigned(m, mock)
    stub = Stub("call", f"{mock.path}.{name}", name, holder=mock)
    if name in ("__iter__", "__aiter__"):  # the same items each time
        items = _given(m, mock, name, f"{stub.path}()", guess(_LIST))
        return library.new_iterator(m, items) if name == "__iter__" else items
    changes = name in ("__setitem__", "__delitem__")
    return stubs.call(m, stub.path, stub, args, {}, results.get(name, COLLABORATOR), changes)
