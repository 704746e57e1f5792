"""Running a call that has an outside effect: the row gives its result, and the test patches it."""

import ast
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta, timezone, tzinfo
from functools import partial
from itertools import takewhile
from typing import Literal, Protocol, cast

from covanalyze.ir.data import Cause, Given
from covanalyze.ir.types import ANY, NONE, Type, guess
from covanalyze.languages.python import library
from covanalyze.languages.python.library import effects
from covanalyze.languages.python.library.effects import Extent
from covanalyze.languages.python.program import foreign_names, names
from covanalyze.languages.python.program.classes import UserClass
from covanalyze.languages.python.program.outside_classes import OutsideClass, outside_class
from covanalyze.languages.python.program.types import ANYTHING
from covanalyze.languages.python.semantics.hooks import StubTypes
from covanalyze.languages.python.semantics.sites import (
    CallSite,
    constant_texts,
    is_key,
    lookup_keys,
)
from covanalyze.languages.python.source.project import Module, Project
from covanalyze.languages.python.syntax.scopes import variable_of
from covanalyze.languages.python.syntax.words import words
from covanalyze.symbolic import outside, terms
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.signals import Unsure
from covanalyze.symbolic.values import NULL, Int, Mock, Str, Unmodelled, Value

_PLATFORMS = ("linux", "win32", "darwin", "cygwin")
# The test runner, `mock` or the interpreter use these too, so a test must not patch them.
_NEVER_PATCHED = tuple(
    words(
        "_ abc. asyncio. atexit. builtins. concurrent. contextlib. gc. importlib. inspect. "
        "io. linecache. logging. pkgutil. signal. sys. threading. traceback. types. typing. "
        "unittest. warnings. weakref."
    )
)
_STUBBED_BY_NAME = ("sys.argv", "sys.platform", "sys.std", "sys.version_info", "sys.implementation")


class _HasProject(Protocol):
    project: Project


@dataclass(frozen=True)
class Stub:
    """The `target` of a given.

    - patch: calls of what `path` names. With `member`, that is a method of the built-in class at
      `path`, which cannot be patched itself.
    - value: the variable that `path` names, which may be given a mock. With `member`, that is a
      module of the standard library, of which this one attribute is replaced.
    - module: the module `path`, which need not be installed.
    - member: the attribute `member` of the class `owner`, which may be given a mock.
    - call, attribute: the mock, or the attribute of one, that `path` reaches. It is the `member`
      of the mock `holder`, if there is one.
    - decorator: the function is called without its decorators.
    """

    kind: Literal["patch", "value", "module", "member", "call", "attribute", "decorator"]
    path: str
    member: str = ""
    awaited: bool = field(default=False, compare=False)
    holder: Mock | None = field(default=None, compare=False)
    owner: UserClass | OutsideClass | None = field(default=None, compare=False)
    # Whether the source makes the call only for its effect.
    is_command: bool = field(default=False, compare=False)
    # For a call of a patched name: that patch, if a row that has no need of it may have it too.
    patch: "Stub | None" = field(default=None, compare=False)
    # Whether the import may have left the name undefined.
    may_be_missing: bool = field(default=False, compare=False)
    # Whether what is called is a mock of an instance, whose class has `__call__`.
    is_instance: bool = field(default=False, compare=False)
    # What the source calls the result.
    variable: str = field(default="", compare=False)
    # The attributes of the patched object that must stay real, such as an exception's class.
    kept: tuple[tuple[str, OutsideClass], ...] = field(default=(), compare=False)


def kept_under(module: Module, dotted: str) -> tuple[tuple[str, OutsideClass], ...]:
    inside = (name for name in foreign_names.class_uses(module) if name.startswith(f"{dotted}."))
    return tuple((name[len(dotted) + 1 :], outside_class(module, name)) for name in inside)


def file_under_test(m: Machine) -> Module:
    module = cast(_HasProject, m.language).project.analysed
    assert module is not None
    return module


def is_constant_text(m: Machine, text: object) -> bool:
    return text in constant_texts(file_under_test(m))


def _key(m: Machine, name: str, args: Sequence[Value]) -> tuple[str, ...]:
    """The constant texts that the call starts with, if the stub has a result for each such key."""
    module, last = file_under_test(m), name.rpartition(".")[2]
    texts = [it.text if isinstance(it, Str) and it.type.name == "str" else None for it in args[:2]]
    if last in ("__contains__", "__getitem__"):
        return (texts[0],) if texts[0] and is_constant_text(m, texts[0]) else ()
    if not texts or texts[0] not in lookup_keys(module).get(last, ()):
        return ()
    return tuple(cast(list[str], [*takewhile(is_key, texts)]))


def call(
    m: Machine,
    name: str,
    stub: Stub,
    args: Sequence[Value],
    keywords: Mapping[str, Value],
    returns: Type | None,
    is_expected: bool = True,
) -> Value:
    """A call on any stub. Unless `is_expected`, a test does not check that it was made."""
    if m.proving or m.supplier is None:
        return m.stub(name, stub, [*args, *keywords.values()], returns)
    if is_expected:
        outside.expect_call(m, name, replace(stub, is_command=returns is None), args, keywords)
    # A test lists the results of all calls in turn, so even one whose result is unused counts.
    returns = returns or NONE
    return m.stub(name, stub, [*args, *keywords.values()], returns, _key(m, name, args))


def refuse_inside_callee(m: Machine, what: str) -> None:
    """A call out of the file is stubbed as a whole, rather than anything that it does."""
    if m.stubbable and not m.proving:
        raise Unsure(Cause("unmodelled", what, m.line)) if m.concrete else Unmodelled(what)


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
    refuse_inside_callee(m, f"{effect.name}()")
    is_expected = effects.extent_of(effect.name) is not Extent.READS
    stub = Stub("patch", effect.name)
    return call(
        m, effect.name, stub, args, {}, ANYTHING if returns is ANY else returns, is_expected
    )


def patched(
    m: Machine,
    site: CallSite,
    dotted: str,
    args: Sequence[Value],
    keywords: Mapping[str, Value],
    returns: Type | None,
) -> Value:
    """A call of a function. It is patched where the calling module looks it up."""
    refuse_inside_callee(m, f"{dotted}()")
    func, module = site.node.func, site.module
    owner = func.value if isinstance(func, ast.Attribute) else None
    known = names.static(owner)
    on_class = isinstance(known, Value) and library.real_class(known) is not None
    held = owner if on_class else func
    variable = variable_of(held) if held else None
    if foreign_names.dotted_path(func) != dotted and not m.proving:
        raise Unmodelled(f"{dotted}(), reached through a variable")
    path, member = dotted.rpartition(".")[::2] if on_class else (dotted, "")
    name = dotted
    if isinstance(held, ast.Name) and not (variable and variable.is_local):
        path = f"{module.name}.{held.id}"
        name = module.source(func)
        if not m.proving and m.supplier and module is not file_under_test(m):
            name = f"{module.name}.{name}"
    kept = kept_under(module, dotted)
    stub = Stub("patch", path, member, site.awaited, variable=site.variable, kept=kept)
    return call(m, name, stub, args, keywords, returns)


def is_patched_locally(dotted: str) -> bool:
    """Whether a row may patch this name of the standard library, for one module alone."""
    if dotted.startswith(_STUBBED_BY_NAME) or effects.is_modelled_or_listed(dotted):
        return False
    is_shared = dotted.startswith(_NEVER_PATCHED) and not dotted.startswith("builtins.")
    return is_shared and effects.extent_of(dotted) not in (Extent.PURE, Extent.LOGS)


def unlisted_effect(m: Machine, callee: Value, site: CallSite) -> library.Effect | None:
    """Rows also stub a function of the standard library that is neither pure nor modelled."""
    name = library.dotted_name(callee) or ""
    if m.proving or m.supplier is None or "." not in name or name.startswith(_NEVER_PATCHED):
        return None
    is_class_used = name in foreign_names.class_uses(site.module)
    return library.Effect(name, ANY) if effects.is_unlisted(callee) and not is_class_used else None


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
        return m.split([*given, NULL][0], partial(_now, m, site, effect.name, args, keywords))
    result = patched(m, site, effect.name, args, keywords, returns)
    if effect.name.startswith("datetime.datetime."):
        return library.times.clock_reading(m, result, [*given, NULL][0])
    if effect.name in ("os.getenv", "os.environ.get"):
        default = args[1] if len(args) > 1 else keywords.get("default", NULL)
        return m.split(result, lambda one: _unset(m, default) if one is NULL else one)
    return _keep_possible(m, effect.name, args, result)


def _now(
    m: Machine,
    site: CallSite,
    name: str,
    args: Sequence[Value],
    keywords: Mapping[str, Value],
    zone: Value,
) -> Value:
    """`datetime.now(zone)` is aware just if it is given a zone. An unknown zone counts as UTC."""
    fixed = getattr(zone, "payload", None)
    if isinstance(fixed, tzinfo) and not isinstance(fixed, timezone):
        raise Unmodelled(f"the time in {fixed}")
    ahead = int(fixed.utcoffset(None).total_seconds()) if isinstance(fixed, timezone) else 0
    result = patched(
        m,
        site,
        name,
        args,
        keywords,
        replace(guess(site.stub_types.of_moment(None if zone is NULL else ahead)), fixed=True),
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


def own_path(module: Module, otherwise: Callable[[Machine], Value], m: Machine) -> Value:
    """`__file__` differs from one machine to the next, so the test patches it."""
    if m.proving or m.supplier is None or module is not file_under_test(m):
        return otherwise(m)
    # Under the file's own name, coverage.py would take this for its place.
    path = replace(library.STR, only=("/app/this-file.py",))
    stub = Stub("value", f"{module.name}.__file__")
    return m.supplier.given(m, Given("__file__", "stub", path, stub))


def platform(m: Machine) -> Value:
    assert m.supplier is not None
    known, name = replace(library.STR, only=_PLATFORMS), "sys.platform"
    return m.supplier.given(m, Given(name, "stub", known, Stub("value", name)))
