"""Calls with outside effects, and collaborators: what a row gives for them, and how a test does."""

import ast
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta, timezone
from functools import partial
from typing import TYPE_CHECKING, Literal, NamedTuple

from covanalyze.ir.data import Given
from covanalyze.ir.types import ANY, Type, guess
from covanalyze.languages.python import inference, library, names, recipes
from covanalyze.languages.python.scopes import variable_of
from covanalyze.symbolic import terms
from covanalyze.symbolic.cells import Fields, Items
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import NULL, UNBOUND, Int, Mock, Ref, Str, Unmodelled, Value

if TYPE_CHECKING:
    from covanalyze.languages.python.calls import Site

_TITLES = ("__name__", "__qualname__", "__doc__", "__module__")
# A mock refuses what looks like one of its assertions, even misspelt.
_NOT_MOCKED = ("__", "_mock", "assert", "assret", "asert", "aseert", "assrt")
_PLATFORMS = ("linux", "win32", "darwin", "cygwin")


class Stub(NamedTuple):
    """The `target` of a given.

    - patch: calls of what `path` names. With `member`, that is a method of the built-in class at
      `path`, which cannot be patched itself.
    - value: the variable that `path` names.
    - call, attribute: `member` of the mock at `path`; no `member` is the mock itself.
    - decorator: the function is called without its decorators.
    """

    kind: Literal["patch", "value", "call", "attribute", "decorator"]
    path: str
    member: str = ""
    awaited: bool = False


def _within(effect: library.Effect, site: "Site") -> Type | None:
    """What a function of `random` can give, where the call's text says."""
    try:
        args = [ast.literal_eval(each) for each in site.node.args]
    except (ValueError, TypeError):
        return None
    if effect.name == "random.random":
        return replace(library.FLOAT, only=(0.5, 0.0, 0.01, 0.1, 0.25, 0.75, 0.9, 0.999))
    if not args or not all(type(each) is int for each in args) or site.node.keywords:
        return None
    if effect.name == "random.randint" and len(args) == 2:
        args[1] += 1
    elif effect.name not in ("random.randrange", "secrets.randbelow") or len(args) > 2:
        return None
    numbers = range(*args)
    return replace(library.INT, only=tuple(numbers)) if 0 < len(numbers[:1001]) <= 1000 else None


def _choices(site: "Site") -> Type | None:
    """What `random.choice` can give from a constant sequence of texts or integers."""
    try:
        items = list(ast.literal_eval(site.node.args[0]))
    except (ValueError, TypeError, IndexError):
        found = names.settled(site.node.args[0]) if site.node.args else None
        cell = getattr(found, "initial", None) or getattr(found, "items", None)
        held = cell.slots if isinstance(cell, Items) else ()
        items = list(getattr(found, "text", None) or map(library.kinds.scalar, held))
    for cls, of in ((str, library.STR), (int, library.INT)):
        if items and all(type(each) is cls for each in items):
            return replace(of, only=tuple(dict.fromkeys(items)))
    return None


def _keep_possible(m: Machine, name: str, args: Sequence[Value], result: Value) -> Value:
    """Drop the rows whose stub gives a number that the real function could not."""
    numbers = [each.term for each in (*args, result) if isinstance(each, Int)]
    if m.proving or not m.supplier or len(numbers) != len(args) + 1:
        return result
    if name in ("random.randint", "random.randrange") and len(args) in (1, 2):
        low, high, drawn = [0, *numbers][-3:]
        m.assume(terms.between(low, drawn, terms.sub(high, int(name == "random.randrange"))))
    return result


def result_of(effect: library.Effect, site: "Site | None") -> Type | None:
    returns = effect.returns
    if site and effect.name in ("random.choice", "secrets.choice") and (among := _choices(site)):
        return guess(among)
    if returns is None or returns.kind == "any":
        return returns and (site.returns if site else inference.ANYTHING)
    if returns.kind in ("mock", "code"):
        return guess(
            (returns.kind == "code" and recipes.library_type(returns.name)) or recipes.MOCK
        )
    narrow = _within(effect, site) if site else None
    return guess(narrow, bound=returns) if narrow else returns


def patched(
    m: Machine, site: "Site", dotted: str, args: Sequence[Value], returns: Type | None
) -> Value:
    """A call of a function. It is patched where the calling module looks it up."""
    func, module = site.node.func, site.module
    owner = func.value if isinstance(func, ast.Attribute) else None
    known = names.static(owner)
    on_class = isinstance(known, Value) and library.real_class(known) is not None
    held = owner if on_class else func
    variable = variable_of(held) if held else None
    if names.dotted(func) != dotted and not m.proving:
        raise Unmodelled(f"{dotted}(), reached through a variable")
    path, member = dotted.rpartition(".")[::2] if on_class else (dotted, "")
    name = dotted
    if isinstance(held, ast.Name) and not (variable and variable.is_local):
        path = f"{module.name}.{held.id}"
        name = module.source(func)
        if getattr(m.stack[0], "module", module) is not module:
            name = f"{module.name}.{name}"
    return m.stub(name, Stub("patch", path, member, site.awaited), args, returns)


def call_library(
    m: Machine,
    site: "Site",
    effect: library.Effect,
    args: Sequence[Value],
    keywords: Mapping[str, Value],
) -> Value:
    given, returns = [*args, *keywords.values()], result_of(effect, site)
    if m.proving and effect.follows_arguments and not all(isinstance(it, Str) for it in given):
        returns = ANY
    if effect.name.startswith("datetime.datetime.") and not m.proving:
        return m.split([*given, NULL][0], partial(_now, m, site, effect.name))
    result = patched(m, site, effect.name, given, returns)
    if effect.name in ("os.getenv", "os.environ.get"):
        default = args[1] if len(args) > 1 else keywords.get("default", NULL)
        return m.split(result, lambda one: _unset(m, default) if one is NULL else one)
    return _keep_possible(m, effect.name, args, result)


def _now(m: Machine, site: "Site", name: str, zone: Value) -> Value:
    """`datetime.now(zone)` is aware just if it is given a zone. An unknown zone counts as UTC."""
    fixed = getattr(zone, "payload", None)
    ahead = int(fixed.utcoffset(None).total_seconds()) if isinstance(fixed, timezone) else 0
    result = patched(m, site, name, [zone], guess(recipes.moment(None if zone is NULL else ahead)))
    if isinstance(moment := getattr(result, "payload", None), datetime):
        m.assume(moment.utcoffset() == (None if zone is NULL else timedelta(seconds=ahead)))
    return result


def _unset(m: Machine, default: Value) -> Value:
    """A row's stub gives None only where the real function could."""
    if m.supplier and not m.proving:
        m.split(default, lambda one: m.assume(one is NULL))
    return default


def call(
    m: Machine, mock: Mock, site: "Site | None", args: Sequence[Value], member: str = ""
) -> Value:
    name = f"{mock.path}.{member}" if member else mock.path
    returns = site.returns if site else inference.ANYTHING
    return m.stub(name, Stub("call", mock.path, member, bool(site and site.awaited)), args, returns)


def call_method(
    m: Machine, mock: Mock, name: str, site: "Site | None", args: Sequence[Value]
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
    return m.variables.setdefault(("mock", mock.path), Ref(recipes.MOCK, -1, Fields({})))


def assign(m: Machine, mock: Mock, name: str, new: Value) -> Value:
    m.set_field(_assigned(m, mock), name, new)
    return NULL


def attribute(m: Machine, mock: Mock, member: str, node: ast.AST) -> Value:
    """`node` is the expression that reads it, whose uses tell its type."""

    def given(held: Value) -> Value:
        if held is not UNBOUND:
            return held
        name = f"{mock.path}.{member}"
        if m.supplier is None or (member.startswith("__") and member not in _TITLES):
            raise Unmodelled(name)
        of = guess(library.STR) if member in _TITLES else inference.of_result(node)
        return m.supplier.given(m, Given(name, "stub", of, Stub("attribute", mock.path, member)))

    return m.split(m.field(_assigned(m, mock), member), given)


def inspected(
    m: Machine, mock: Mock, function: str | None, name: Value, site: "Site"
) -> Value | None:
    """`hasattr` and `getattr`. A mock has every attribute but a few that are special to it."""
    if function not in ("getattr", "hasattr") or getattr(name, "text", None) is None:
        return None
    member = library.attributes.attribute_name(name)
    if member.startswith(_NOT_MOCKED) and not (function == "getattr" and member in _TITLES):
        return None
    if function == "getattr":
        return attribute(m, mock, member, site.node)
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


def command_line(m: Machine) -> Value:
    if m.supplier is None:
        return m.unknown("sys.argv", raises=(), pure=True)
    words_given = library.list_of(library.STR)
    return m.supplier.given(m, Given("sys.argv", "stub", words_given, Stub("value", "sys.argv")))


def platform(m: Machine) -> Value:
    assert m.supplier is not None
    known, name = replace(library.STR, only=_PLATFORMS), "sys.platform"
    return m.supplier.given(m, Given(name, "stub", known, Stub("value", name)))
