"""Calling a real library function: concrete values as Python objects, and its result as a value."""

import copy
import re
import warnings
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from time import struct_time
from typing import Any, NoReturn, Protocol, cast

from covanalyze.languages.python.library import (
    catalog,
    cursors,
    exceptions,
    hints,
    iteration,
    namespace,
    quantities,
    settings,
)
from covanalyze.languages.python.library.hooks import objects
from covanalyze.languages.python.library.kinds import (
    BYTES,
    DICT,
    FLOAT,
    FROZENSET,
    INT,
    LIST,
    MISSING,
    NOT_IMPLEMENTED,
    SET,
    STR,
    TUPLE,
    LibraryType,
    Method,
    Named,
    Native,
    Range,
    Slice,
    View,
    class_of,
    is_opaque,
    name_of,
    scalar,
    type_for,
)
from covanalyze.symbolic.cells import Cell, Entries, Entry, Fields, Items
from covanalyze.symbolic.machine import MAX_BITS, MAX_LENGTH, Machine
from covanalyze.symbolic.nodes import Node
from covanalyze.symbolic.signals import Exhausted, PathEnded, Unsure
from covanalyze.symbolic.values import (
    FALSE,
    NULL,
    TRUE,
    Bool,
    Float,
    Int,
    Ref,
    Str,
    Tuple,
    Union,
    Unmodelled,
    Value,
)

_DEEPEST = 50
# Few functions take longer than the product of the sizes of two arguments.
_MOST_WORK = 50_000_000
# The greatest count, width or exponent, as an argument or written in a template.
_LARGEST_SIZE = 10_000
_LARGE_EXPONENT = re.compile(r"[eE][-+]?[\d_]{5,}")
_LARGE_WIDTH = re.compile(r"\d{6,}")
_MOST_YIELDED = 5_000
_PLAIN_TYPES = {list: LIST, dict: DICT, set: SET, frozenset: FROZENSET}
# Tuples that have named items but are no named tuples.
_RECORDS = ("time.struct_time", "datetime.IsoCalendarDate")
_SEQUENCES = (list, bytearray, deque)
_MAPPINGS = (dict, Counter, OrderedDict)


def _scalar(real: Any) -> Value | None:
    kind = type(real)
    if kind is str or kind is bytes:
        if len(real) > MAX_LENGTH:
            raise Unmodelled("very long text")
        return Str.of(real, STR) if kind is str else Str.of(real.decode("latin-1"), BYTES)
    if kind is bool:
        return TRUE if real else FALSE
    if kind is int:
        if real.bit_length() > MAX_BITS:
            raise Unmodelled("a very large integer")
        return Int(real, INT)
    if kind is float:
        return Float(real, FLOAT)
    return NULL if real is None else NOT_IMPLEMENTED if real is NotImplemented else None


def constant(real: Any) -> Value:
    """A value that belongs to no run. Its lists and dictionaries are shared, and never change."""
    return _scalar(real) or Crossing(None).lift(real)


def lift(m: Machine, real: Any) -> Value:
    return _scalar(real) or Crossing(m).lift(real)


def lower(m: Machine, value: Value, unordered: bool = False) -> Any:
    """A copy as a Python object. With `unordered`, the caller does not depend on a set's order."""
    real = scalar(value)
    return Crossing(m, unordered=unordered).lower(value) if real is MISSING else real


class Crossing:
    """The values that cross for one call. What goes over and comes back is the same value."""

    def __init__(self, m: Machine | None, duck_typed: bool = False, unordered: bool = False):
        self._machine = m
        self._duck_typed = duck_typed
        self._unordered = unordered
        self._lowered: dict[Ref, Any] = {}
        self._lifted: dict[int, tuple[Any, Value]] = {}
        self.size = 0
        # Whether the real function was given a way to run the user's code.
        self.calls_back = False
        self.iterators: list[Ref] = []
        self.decimals: list[Any] = []

    @property
    def m(self) -> Machine:
        assert self._machine is not None
        return self._machine

    def lower(self, value: Value, depth: int = 0) -> Any:
        real = scalar(value)
        if real is not MISSING:
            self.size += len(real) + 1 if isinstance(real, str | bytes) else 1
            return real
        if isinstance(value, Native):
            if value.type.name == "decimal.Decimal":
                self.decimals.append(value.payload)
            return value.payload
        if depth > _DEEPEST or self.size > 10 * MAX_LENGTH:
            raise Unmodelled("a very large or cyclic value")
        if isinstance(value, Bool | Int | Float | Str | Union) or is_opaque(value):
            raise Unmodelled("a value that is not known")
        if isinstance(value, Ref) and value in self._lowered:
            self.size += len(self._lowered[value]) if value.type.kind != "object" else 1
            return self._lowered[value]
        real = self._lower_compound(value, partial(self.lower, depth=depth + 1))
        self._lifted[id(real)] = real, value
        if isinstance(value, Ref) and class_of(value) is not None:
            self._lowered[value] = real
        return real

    def _lower_compound(self, value: Value, inner: Callable[[Value], Any]) -> Any:
        cls = class_of(value)
        if isinstance(value, Tuple) and cls is not None:
            held = list(map(inner, _known_slots(value.items)))
            if name_of(cls) in _RECORDS:
                return cls(held) if cls is struct_time else cls(*held)
            return tuple.__new__(cls, held)
        if isinstance(value, Range):
            real = range(*(inner(Int(end, INT)) for end in (value.start, value.stop, value.step)))
            self.size += len(real[: _MOST_WORK + 1])
            return real
        if isinstance(value, Slice):
            return slice(*map(inner, value.parts()))
        if isinstance(value, View):
            return getattr(inner(value.of), value.part)()
        if isinstance(value, Ref) and cls is not None:
            cell = self.m.state.cell(value)
            if isinstance(cell, Items):
                held = list(map(inner, _known_slots(cell)))
                return (
                    deque(held, getattr(value.type, "setting", None)) if cls is deque else cls(held)
                )
            if isinstance(cell, Entries) and value.type.kind in ("dict", "set"):
                return self._lower_entries(cls, cell, inner)
            if isinstance(cell, Fields) and isinstance(state := cell.known.get("$state"), Native):
                held = state.payload
                return held.copy() if hasattr(held, "copy") else copy.copy(held)
        return self._stand_in(value)

    def _lower_entries(self, cls: type, cell: Entries, inner: Callable[[Value], Any]) -> Any:
        if any(entry.present is not True for entry in cell.entries):
            raise Unmodelled("a value that is not known")
        if cls not in (set, frozenset):
            held = {inner(entry.key): inner(entry.value) for entry in cell.entries}
            return defaultdict(_refuse_to_fill, held) if cls is defaultdict else cls(held)
        if len(cell.entries) > 1 and not self._unordered:
            raise Unmodelled("the order of a set")
        return cls(inner(entry.key) for entry in cell.entries)

    def _stand_in(self, value: Value) -> Any:
        """Functions are never handed over as they are: each call comes back through the machine."""
        is_iterator = iteration.is_iterator(value)
        trusted = is_iterator or isinstance(value, Named | Method) or self._duck_typed
        if self.m.proving or not trusted:
            raise Unmodelled(f"{value.type.name} as an argument")
        self.calls_back = True
        if is_iterator:
            assert isinstance(value, Ref)
            self.iterators.append(value)
            return stepping(self, value)
        return cast(_MakesProxies, self.m.language).proxy(self, value)

    def lift(self, real: Any, depth: int = 0) -> Value:
        if (value := _scalar(real)) is not None:
            return value
        if id(real) in self._lifted:
            return self._lifted[id(real)][1]
        if depth > _DEEPEST:
            raise Unmodelled("a very large or cyclic value")
        value = self._lift_compound(real, depth + 1)
        self._lifted[id(real)] = real, value
        return value

    def _lift_compound(self, real: Any, depth: int) -> Value:
        cls = type(real)
        is_record = name_of(cls) in _RECORDS and getattr(real, "tm_zone", None) is None
        if cls is tuple or is_record or (isinstance(real, tuple) and hasattr(cls, "_fields")):
            return Tuple(
                self._items(real, depth), TUPLE if cls is tuple else type_for(cls, "tuple")
            )
        if cls is deque:
            bounded = LibraryType("list", name_of(cls), LIST.args, real=cls, setting=real.maxlen)
            return self._allocate(bounded, self.contents(real, depth))
        if cls in (*_SEQUENCES, *_MAPPINGS, set, frozenset):
            of = _PLAIN_TYPES.get(cls) or type_for(cls, "dict" if cls in _MAPPINGS else "list")
            return self._allocate(of, self.contents(real, depth))
        if cls is range:
            return Range(real.start, real.stop, real.step)
        if isinstance(real, type):
            return namespace.named_class(real)
        if name_of(cls) in catalog.VALUE_CLASSES:
            _check_size(real)
            return quantities.Known(real) if name_of(cls) in quantities.TYPES else Native(real)
        if name_of(cls) in catalog.STATEFUL_CLASSES and self._machine is not None:
            return self.m.allocate(type_for(cls, "object"), self.contents(real, depth))
        if isinstance(real, Iterator) and self._machine is not None:
            return self._run_ahead(real, depth)
        raise Unmodelled(name_of(cls))

    def _items(self, real: Sequence[Any], depth: int) -> Items:
        if len(real) > MAX_LENGTH:
            raise Unmodelled("a very long sequence")
        if self._machine is not None:
            self.m.spend(len(real) // 10)
        return Items.of([self.lift(item, depth) for item in real])

    def contents(self, real: Any, depth: int = 0) -> Cell:
        if isinstance(real, _SEQUENCES):
            return self._items(real, depth)
        if isinstance(real, dict):
            keys, held = self._items([*real], depth), self._items([*real.values()], depth)
            return Entries(
                [Entry(True, *pair) for pair in zip(keys.slots, held.slots, strict=True)]
            )
        if isinstance(real, set | frozenset):
            members = self._items(sorted(real, key=repr), depth)
            return Entries([Entry(True, key, NULL) for key in members.slots])
        return Fields({"$state": Native(real)})

    def _allocate(self, type: Any, cell: Cell) -> Ref:
        if self._machine is not None:
            return self.m.allocate(type, cell)
        ref = Ref(type, -1, cell)
        ref.shared = True
        return ref

    def _charged(self, real: Any, depth: int) -> Value:
        self.m.spend(1)
        return self.lift(real, depth)

    def _run_ahead(self, real: Iterator[Any], depth: int) -> Value:
        """A lazy result is run to its end now. That is exact only if nothing could tell."""
        m = self.m
        before, printed = dict(m.state.heap), len(m.printed)
        try:
            items = [self._charged(item, depth) for item in islice(real, _MOST_YIELDED + 1)]
        except (Unsure, Exhausted):
            raise
        except Exception:
            raise Unmodelled("an error inside an iterator") from None
        changed = [ref for ref, cell in before.items() if m.state.heap.get(ref) is not cell]
        if len(items) > _MOST_YIELDED:
            raise Unmodelled("a very long sequence")
        if len(m.printed) > printed or not all(map(iteration.is_iterator, changed)):
            raise Unmodelled("a side effect inside an iterator")
        for used in changed:
            iteration.spoil(m, used)
        sources = {ref: m.state.cell(ref) for ref in self._lowered}
        return iteration.over(m, cursors.Watched(Items.of(items), sources))


class _MakesProxies(Protocol):
    """A `proxies.Proxy` uses the whole library, so the language hands it down to here."""

    def proxy(self, crossing: Crossing, value: Value) -> object: ...


def _refuse_to_fill() -> NoReturn:
    raise Unmodelled("a defaultdict that a library function fills")


def _known_slots(items: Items) -> Sequence[Value]:
    if isinstance(items.length, Node):
        raise Unmodelled("a value that is not known")
    return items.slots


def _check_size(real: Any) -> None:
    """Turning a huge `Decimal` or `Fraction` into an integer or a text takes too long."""
    if hasattr(real, "adjusted") and abs(real.adjusted()) > _LARGEST_SIZE:
        raise Unmodelled("a very large number")
    if hasattr(real, "denominator"):
        _scalar(int(real.numerator * real.denominator))


def _refuse_large(name: str, reals: Sequence[Any], sizes: list[int]) -> None:
    counts = name in catalog.SIZED
    if name in catalog.TEMPLATED:
        templates = [str(real) if isinstance(real, str | bytes) else "" for real in reals[:2]]
        templates = templates[1:] if name == "format" else templates[:1]
        large = _LARGE_EXPONENT if name.endswith(("Decimal", "Fraction")) else _LARGE_WIDTH
        if any(large.search(template) for template in templates):
            raise Unmodelled("a very large width or exponent")
        if any("*" in template or re.search(r":[^}]*\{", template) for template in templates):
            counts, reals = True, [*reals, *(reals[-1] if type(reals[-1]) is tuple else ())]
    if counts:
        amounts = reals[1:] if name == "round" or name.startswith("int.") else reals
        if any(type(real) is int and abs(real) > _LARGEST_SIZE for real in amounts):
            raise Unmodelled("a very large count")
    *_, second, first = sorted([1, 1, *sizes])
    if first * second > _MOST_WORK or first > 2 * MAX_LENGTH:
        raise Unmodelled("very large arguments")


def call(
    m: Machine,
    name: str,
    function: Callable[..., Any],
    args: Sequence[Value],
    keywords: Mapping[str, Value] | None = None,
    *,
    duck_typed: bool = False,
    unordered: bool = False,
) -> Value:
    """Run a function that the caller knows to be pure, but for what it does to `args[0]`."""
    traits = catalog.traits(name)
    if name in catalog.MUTATING and not args:
        raise Unmodelled(name)
    crossing = Crossing(m, duck_typed or traits.duck_typed, unordered)
    reals, sizes = [], []
    for value in [*args, *keywords.values()] if keywords else args:
        size = crossing.size
        reals.append(crossing.lower(value))
        sizes.append(crossing.size - size)
    if (
        not traits.portable
        or settings.has_native_layout(name, reals)
        or settings.uses_locale(name, reals)
    ):
        rely_on_platform(m, name)
    if crossing.size > 1000 or name in catalog.SIZED or name in catalog.TEMPLATED:
        _refuse_large(name, reals, sizes)
        m.spend(crossing.size // 100)
    if m.concrete:
        hints.for_call(m, name, reals)
    named = dict(zip(keywords, reals[len(args) :], strict=True)) if keywords else {}
    receiver = args[0] if args and _may_change(name, args[0]) else None
    decimal = bool(crossing.decimals) or name.startswith("decimal.")
    if decimal and settings.uses_context(name, reals, crossing.decimals):
        _rely_on_default_context(m)
    if settings.reads_time_zone(name, reals):
        raise Unmodelled("the local time zone")
    if name.startswith("textwrap.") and _is_indented_too_far(reals, named):
        raise Unmodelled("an indent that is wider than the line")
    if name == "calendar.monthcalendar" and objects(m).mentions(m, "setfirstweekday"):
        raise Unmodelled("a changed first weekday")
    try:
        result = _quietly(name, function, reals[: len(args)], named)
    except (PathEnded, Unsure, Exhausted, Unmodelled):
        raise
    except Exception as error:
        unsure = isinstance(error, TypeError | AttributeError) and crossing.calls_back
        if unsure or isinstance(error, RecursionError | MemoryError | Warning):
            raise Unmodelled(name) from None
        if decimal and isinstance(error, ArithmeticError):  # another context may not trap it
            _rely_on_default_context(m)
        if type(error) is LookupError:  # another machine may have the codec
            rely_on_platform(m, name)
        _write_back(crossing, receiver, reals)
        exceptions.reraise(m, error)
    if type(result) is str and " at 0x" in result:
        raise Unmodelled("an object's address")
    if name in ("datetime.timedelta.total_seconds", "timestamp"):
        return Float(result, quantities.SECONDS)
    value = crossing.lift(result)
    _write_back(crossing, receiver, reals)
    return value


def _is_indented_too_far(reals: Sequence[Any], named: Mapping[str, Any]) -> bool:
    """`textwrap` may then never return."""
    width = named.get("width", next((each for each in reals if type(each) is int), 70))
    indents = (text for name, text in named.items() if name.endswith("_indent"))
    return any(
        isinstance(it, str) and type(width) is int and 0 < width <= len(it) for it in indents
    )


def rely_on_platform(m: Machine, what: str) -> None:
    """A row may do so. A proof may not."""
    if m.proving:
        raise Unmodelled(what)


def _rely_on_default_context(m: Machine) -> None:
    """A row may do so unless the module speaks of another. A proof may not."""
    words = "getcontext", "setcontext", "DefaultContext"
    if m.proving or any(objects(m).mentions(m, word) for word in words):
        raise Unmodelled("a changed decimal context")


def _quietly(name: str, function: Callable[..., Any], args: list[Any], named: Any) -> Any:
    if (
        name.startswith(("str.", "math.", "bytes.", "re.Match.", "re.Pattern.match"))
        or "." not in name
    ):
        return function(*args, **named)
    with warnings.catch_warnings(action="ignore"):
        return function(*args, **named)


def _may_change(name: str, first: Value) -> bool:
    if not isinstance(first, Ref) or (cls := class_of(first)) is None:
        return False
    return name in catalog.MUTATING or name.startswith(f"{name_of(cls)}.")


def _write_back(crossing: Crossing, receiver: Value | None, reals: list[Any]) -> None:
    if isinstance(receiver, Ref):
        m, cell = crossing.m, crossing.contents(reals[0])
        old = list((m.state.cell(receiver) or cell).parts())
        new = list(cell.parts())
        if len(old) != len(new) or not all(map(_unchanged, old, new)):
            m.write(receiver, cell)


def _unchanged(old: Value, new: Value) -> bool:
    return old is new or (scalar(old) is not MISSING and repr(scalar(old)) == repr(scalar(new)))


def stepping(crossing: Crossing, iterator: Ref) -> Iterator[Any]:
    while True:
        crossing.m.spend(1)
        exists, item = iteration.advance(crossing.m, iterator, 0)
        if exists is False:
            return
        if exists is not True:
            raise Unmodelled("a value that is not known")
        yield crossing.lower(item)
