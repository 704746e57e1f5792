"""Calling a library function or method: by its model, for real, or as an unknown."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from covanalyze.ir.types import ANY
from covanalyze.languages.python.library import (
    attributes,
    bridge,
    catalog,
    effects,
    exception_arguments,
    iteration,
    named_tuples,
    namespace,
    protocols,
    quantities,
)
from covanalyze.languages.python.library.exceptions import is_exception
from covanalyze.languages.python.library.hooks import objects
from covanalyze.languages.python.library.kinds import (
    MISSING,
    Made,
    Method,
    Named,
    Native,
    Range,
    Slice,
    View,
    by_class,
    class_of,
    integer,
    is_opaque,
    name_of,
    owns,
    scalar,
)
from covanalyze.languages.python.library.registry import MODELS, LibraryModel, accepts
from covanalyze.symbolic import terms
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import Node
from covanalyze.symbolic.values import FALSE, NULL, TRUE, Bool, Int, Union, Unmodelled, Value

Keywords = Mapping[str, Value]
# A symbolic argument with no more values than this is tried with each, for the real function.
_FEW_VALUES = 13


class LibraryClosure(Made):
    """A function that the library has made, such as a `functools.partial`."""

    type = ANY

    def __init__(self, run: Callable[[Machine, Sequence[Value], Keywords], Value], *held: Value):
        self.run = run
        self._held = held

    def parts(self) -> Sequence[Value]:
        return self._held


class _Target(NamedTuple):
    """`real` is set only if it may be run. `changes` says that it may change its first argument."""

    name: str
    model: LibraryModel | None
    real: Callable[..., Any] | None
    changes: bool


def _target(name: str, real: Any, changes: bool) -> _Target:
    allowed = catalog.traits(name).callable and real is not MISSING
    return _Target(name, MODELS.get(name), real if allowed else None, changes)


@cache
def _function(callee: Named) -> _Target:
    return _target(callee.payload, callee.real, callee.payload in catalog.MUTATING)


@by_class
def _method(cls: type, name: str) -> _Target | None:
    """None unless it takes the receiver as its first argument."""
    owner = next((base for base in cls.__mro__ if name in vars(base)), None)
    if owner is None or not attributes.is_method(cls, name):
        return None
    held = vars(owner)[name]
    if isinstance(held, classmethod | staticmethod) or type(held).__name__[:11] == "classmethod":
        return None
    dotted = f"{name_of(owner)}.{name}"
    if named_tuples.is_named_tuple(cls) and name in ("_asdict", "_replace"):
        return _Target(dotted, MODELS[f"namedtuple.{name}"], None, False)
    return _target(dotted, held, cls.__hash__ is None or name_of(cls) in catalog.STATEFUL_CLASSES)


def _is_constant(value: Value) -> bool:
    return isinstance(value, Native) or scalar(value) is not MISSING


def _is_data(value: Value) -> bool:
    """Whether a function can neither use it up nor call it."""
    if isinstance(value, Made):
        return isinstance(value, Range | Slice | View) or value.type.name == "re.Match"
    if isinstance(value, Union):
        return all(map(_is_data, value.parts()))
    callable_ = isinstance(value, Named)
    return not callable_ and class_of(value) is not None and not iteration.is_iterator(value)


def _by_cases(
    m: Machine, target: _Target, args: Sequence[Value], keywords: Keywords
) -> Value | None:
    """Split on the one symbolic argument, if it has few values."""
    unknown = [index for index, arg in enumerate(args) if not _is_constant(arg)]
    if m.concrete or len(unknown) != 1 or not all(map(_is_constant, keywords.values())):
        return None
    arg = args[at := unknown[0]]
    if isinstance(arg, Bool):
        cases = Union([(arg.term, TRUE), (terms.not_(arg.term), FALSE)])
    elif isinstance(arg, Int) and isinstance(arg.term, Node):
        low, high = terms.bounds(arg.term)
        if low is None or high is None or high - low >= _FEW_VALUES:
            return None
        cases = Union([(terms.eq(arg.term, n), integer(n)) for n in range(low, high + 1)])
    else:
        return None
    return m.split(cases, lambda one: _run(m, target, [*args[:at], one, *args[at + 1 :]], keywords))


def _unknown(m: Machine, target: _Target, args: Sequence[Value], keywords: Keywords) -> Value:
    values = [*args, *keywords.values()]
    what = f"{target.name}({', '.join(f'{name}=' for name in keywords)})"
    returns = catalog.traits(target.name).returns
    inert = all(map(_is_data, values))
    if target.name in catalog.OPERATOR_LIKE:
        inert = all(map(owns, values))
    if inert and not target.changes and (target.real or returns is not ANY):
        result = protocols.unknown_pure(m, what, values, returns)
    else:
        result = m.unknown(what, values, returns)
    return integer(result.term) if isinstance(result, Int) else result  # its bounds are its own


def _run(m: Machine, target: _Target, args: Sequence[Value], keywords: Keywords) -> Value:
    name, model, real, _ = target
    values = [*args, *keywords.values()] if keywords else args
    real_first = real is not None and all(map(_is_constant, values))
    try:
        if real_first and real is not None:
            return bridge.call(m, name, real, args, keywords)
    except Unmodelled:
        real = None
    if model is not None and accepts(model.run, len(args), tuple(keywords)):
        try:
            return model.run(m, *args, **keywords) or NULL
        except Unmodelled:
            # It may have used up an iterator, or called back.
            real = real if all(map(_is_data, values)) else None
    if real is not None:
        try:
            plain = [_as_builtin(m, name, arg) for arg in args]
            return bridge.call(m, name, real, plain, keywords)
        except Unmodelled:
            if result := _by_cases(m, target, args, keywords):
                return result
    return _unknown(m, target, args, keywords)


def _as_builtin(m: Machine, name: str, value: Value) -> Value:
    """These functions look at an `IntEnum` or a `StrEnum` only as the built-in that it is."""
    looks_through = name.startswith(("math.", "re.")) or name in ("chr", "hex", "ord", "str.join")
    return (looks_through and protocols.underlying(m, value)) or value


def _invoke(m: Machine, target: _Target, args: Sequence[Value], keywords: Keywords) -> Value:
    values = [*args, *keywords.values()] if keywords else args
    if Union not in map(type, values):
        return _run(m, target, args, keywords)
    count = target.model.split if target.model else None
    count = len(values) if count is None else count

    def run(*first: Value) -> Value:
        both = [*first, *values[count:]]
        named = dict(zip(keywords, both[len(args) :], strict=True))
        return _run(m, target, both[: len(args)], named)

    return m.split_all(values[:count], run)


def _call_named(m: Machine, callee: Named, args: Sequence[Value], keywords: Keywords) -> Value:
    real = callee.real
    if isinstance(real, type) and issubclass(real, BaseException):
        return exception_arguments.instantiate(m, real, args, bool(keywords))
    if isinstance(real, type) and named_tuples.is_named_tuple(real):
        return named_tuples.instantiate(m, real, args, keywords)
    if effects.effect_of(callee):
        return m.unknown(f"{callee.payload}()", [*args, *keywords.values()])
    owner = namespace.owner_of(callee)
    if owner is not None and _method(owner, name := callee.payload.rpartition(".")[2]):
        if not args or class_of(args[0]) is not owner:  # `str.lower(text)`
            if args and isinstance(args[0], Union):
                return m.split(args[0], lambda one: call(m, callee, [one, *args[1:]], keywords))
            raise Unmodelled(f"{callee.payload}()")
        return call_method(m, args[0], name, args[1:], keywords)
    return _invoke(m, _function(callee), args, keywords)


def call(m: Machine, callee: Value, args: Sequence[Value], keywords: Keywords) -> Value:
    if isinstance(callee, Union):
        return m.split(callee, lambda one: call(m, one, args, keywords))
    if isinstance(callee, Method):
        return call_method(m, callee.receiver, callee.name, args, keywords)
    if isinstance(callee, LibraryClosure):
        return callee.run(m, args, keywords)
    if not owns(callee):
        return objects(m).call(m, callee, args, keywords)
    what = "a call"
    if isinstance(callee, Named):
        try:
            return _call_named(m, callee, args, keywords)
        except Unmodelled:
            what = f"{callee.payload}()"
    elif class_of(callee) is not None:
        m.operands = [callee]  # it is to blame, even if a library's function has called it
        m.fail("TypeError")
    return m.unknown(what, [callee, *args, *keywords.values()])


def call_method(
    m: Machine, receiver: Value, name: str, args: Sequence[Value], keywords: Keywords
) -> Value:
    cls = class_of(receiver) or quantities.real_class(receiver)
    if cls is dict and name in ("get", "pop") and args:
        objects(m).lacks(m, receiver, args[0], is_needed=name == "pop" and len(args) == 1)
    if cls is not None and not isinstance(receiver, Named):
        if target := _method(cls, name):
            if effects.is_path_method(target.name):
                return effects.patched(m, target.name, [*args, *keywords.values()])
            return _invoke(m, target, [receiver, *args], keywords)
        if attributes.is_method(cls, name):  # a class method, called on an instance
            receiver = attributes.get_attribute(m, receiver, "__class__")
    if isinstance(receiver, Union):
        return m.split(receiver, lambda one: call_method(m, one, name, args, keywords))
    if is_opaque(receiver) and not isinstance(receiver, Named):
        return m.unknown(f".{name}()", [receiver, *args, *keywords.values()])
    return call(m, attributes.get_attribute(m, receiver, name), args, keywords)


def as_raised(m: Machine, value: Value) -> Value:
    def one(value: Value) -> Value:
        cls = namespace.real_class(value)
        if cls is not None and issubclass(cls, BaseException):
            return call(m, value, (), {})
        if class_of(value) is not None and not is_exception(value):
            m.fail("TypeError")
        return m.unknown(str(value.payload)) if isinstance(value, Named) else value

    return m.split(value, one)
