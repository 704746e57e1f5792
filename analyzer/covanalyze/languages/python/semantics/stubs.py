"""Running a call that has an outside effect: the row gives its result, and the test patches it."""

import ast
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta, timezone
from functools import partial
from typing import Literal, NamedTuple

from covanalyze.ir.data import Given
from covanalyze.ir.types import ANY, Type, guess
from covanalyze.languages.python import library
from covanalyze.languages.python.program import names
from covanalyze.languages.python.program.routines import SourceFunction
from covanalyze.languages.python.program.types import ANYTHING
from covanalyze.languages.python.semantics.hooks import StubTypes
from covanalyze.languages.python.semantics.sites import CallSite
from covanalyze.languages.python.syntax.scopes import variable_of
from covanalyze.symbolic import terms
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import NULL, Int, Str, Unmodelled, Value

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


def _keep_possible(m: Machine, name: str, args: Sequence[Value], result: Value) -> Value:
    """Drop the rows whose stub gives a number that the real function could not."""
    numbers = [each.term for each in (*args, result) if isinstance(each, Int)]
    if m.proving or not m.supplier or len(numbers) != len(args) + 1:
        return result
    if name in ("random.randint", "random.randrange") and len(args) in (1, 2):
        low, high, drawn = [0, *numbers][-3:]
        m.assume(terms.between(low, drawn, terms.sub(high, int(name == "random.randrange"))))
    return result


def patched_method(
    m: Machine, effect: library.Effect, args: Sequence[Value], stub_types: StubTypes
) -> Value:
    """A call that a library model makes, such as `Path.exists`. It is patched on its class."""
    returns = stub_types.of_effect(effect, None)
    stub = Stub("patch", effect.name)
    return m.stub(effect.name, stub, args, ANYTHING if returns is ANY else returns)


def patched(
    m: Machine, site: CallSite, dotted: str, args: Sequence[Value], returns: Type | None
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
        outermost = m.stack[0]
        if isinstance(outermost, SourceFunction) and outermost.module is not module:
            name = f"{module.name}.{name}"
    return m.stub(name, Stub("patch", path, member, site.awaited), args, returns)


def call_library(
    m: Machine,
    site: CallSite,
    effect: library.Effect,
    args: Sequence[Value],
    keywords: Mapping[str, Value],
) -> Value:
    given, returns = [*args, *keywords.values()], site.stub_types.of_effect(effect, site.node)
    if returns is ANY:
        returns = site.returns
    if m.proving and effect.follows_arguments and not all(isinstance(it, Str) for it in given):
        returns = ANY
    if effect.name.startswith("datetime.datetime.") and not m.proving:
        return m.split([*given, NULL][0], partial(_now, m, site, effect.name))
    result = patched(m, site, effect.name, given, returns)
    if effect.name.startswith("datetime.datetime."):
        return library.times.clock_reading(m, result, [*given, NULL][0])
    if effect.name in ("os.getenv", "os.environ.get"):
        default = args[1] if len(args) > 1 else keywords.get("default", NULL)
        return m.split(result, lambda one: _unset(m, default) if one is NULL else one)
    return _keep_possible(m, effect.name, args, result)


def _now(m: Machine, site: CallSite, name: str, zone: Value) -> Value:
    """`datetime.now(zone)` is aware just if it is given a zone. An unknown zone counts as UTC."""
    fixed = getattr(zone, "payload", None)
    ahead = int(fixed.utcoffset(None).total_seconds()) if isinstance(fixed, timezone) else 0
    result = patched(
        m, site, name, [zone], guess(site.stub_types.of_moment(None if zone is NULL else ahead))
    )
    if isinstance(moment := getattr(result, "payload", None), datetime):
        m.assume(moment.utcoffset() == (None if zone is NULL else timedelta(seconds=ahead)))
    return result


def _unset(m: Machine, default: Value) -> Value:
    """A row's stub gives None only where the real function could."""
    if m.supplier and not m.proving:
        m.split(default, lambda one: m.assume(one is NULL))
    return default


def command_line(m: Machine) -> Value:
    if m.supplier is None:
        return m.unknown("sys.argv", raises=(), pure=True)
    words_given = library.list_of(library.STR)
    return m.supplier.given(m, Given("sys.argv", "stub", words_given, Stub("value", "sys.argv")))


def platform(m: Machine) -> Value:
    assert m.supplier is not None
    known, name = replace(library.STR, only=_PLATFORMS), "sys.platform"
    return m.supplier.given(m, Given(name, "stub", known, Stub("value", name)))
