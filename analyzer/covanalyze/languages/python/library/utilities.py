"""Small functions of `operator`, `functools`, `copy`, `typing`, `contextlib` and their like."""

import contextlib
import threading
from collections.abc import Mapping, Sequence
from functools import partial, reduce
from types import SimpleNamespace

from covanalyze.languages.python.library import (
    attributes,
    calls,
    classes,
    comparing,
    dicts,
    iteration,
    lengths,
    membership,
    operators,
    sequences,
    subscripts,
)
from covanalyze.languages.python.library.kinds import (
    Named,
    Native,
    boolean,
    class_of,
    equals_by_identity,
    fixed,
    integer,
    is_ref,
    tuple_from,
    type_for,
)
from covanalyze.languages.python.library.quantities import Quantity
from covanalyze.languages.python.library.registry import model
from covanalyze.symbolic import terms
from covanalyze.symbolic.cells import Entries, Entry, Fields, Items
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import NULL, Ref, Tuple, Union, Unmodelled, Value

Keywords = Mapping[str, Value]


for _symbol, (_name, _real) in operators.BINARY.items():
    model(f"operator.{_real.__name__}", split=0)(operators.binary(_symbol))
for _symbol, _name in (comparing.RELATIONS | {"is": "is_", "is not": "is_not"}).items():
    model(f"operator.{_name}", split=0)(operators.comparison(_symbol))
for _symbol, (_name, _real) in operators.UNARY.items():
    model(f"operator.{_name}", split=0)(operators.unary(_symbol))
model("operator.getitem", split=0)(subscripts.get_item)
model("operator.truth", split=0)(comparing.truth)


@model("operator.not_", split=0)
def _not(m: Machine, value: Value, /) -> Value:
    return boolean(terms.not_(comparing.is_true(m, value)))


@model("operator.contains", split=0)
def _contains(m: Machine, within: Value, item: Value, /) -> Value:
    return boolean(membership.contains(m, item, within))


@model("operator.index")
def _index(m: Machine, value: Value, /) -> Value:
    return integer(subscripts.index_of(m, value))


def _only_argument(m: Machine, args: Sequence[Value], keywords: Keywords) -> Value:
    return m.fail("TypeError") if len(args) != 1 or keywords else args[0]


@model("operator.itemgetter", split=0)
def _itemgetter(m: Machine, first: Value, /, *others: Value) -> Value:
    def get(m: Machine, args: Sequence[Value], keywords: Keywords) -> Value:
        source = _only_argument(m, args, keywords)
        found = [subscripts.get_item(m, source, key) for key in (first, *others)]
        return tuple_from(*found) if others else found[0]

    return calls.LibraryClosure(get, first, *others)


@model("operator.attrgetter")
def _attrgetter(m: Machine, first: Value, /, *others: Value) -> Value:
    paths = [fixed(path, str).split(".") for path in (first, *others)]

    def get(m: Machine, args: Sequence[Value], keywords: Keywords) -> Value:
        source = _only_argument(m, args, keywords)
        found = [reduce(partial(attributes.get_attribute, m), path, source) for path in paths]
        return tuple_from(*found) if others else found[0]

    return calls.LibraryClosure(get)


@model("operator.methodcaller")
def _methodcaller(m: Machine, name: Value, /, *given: Value, **named: Value) -> Value:
    method = fixed(name, str)

    def run(m: Machine, args: Sequence[Value], keywords: Keywords) -> Value:
        return calls.call_method(m, _only_argument(m, args, keywords), method, given, named)

    return calls.LibraryClosure(run, *given, *named.values())


@model("functools.partial", split=1)
def _partial(m: Machine, function: Value, /, *given: Value, **named: Value) -> Value:
    if (cls := class_of(function)) is not None and "__call__" not in dir(cls):
        m.fail("TypeError")

    def run(m: Machine, args: Sequence[Value], keywords: Keywords) -> Value:
        return calls.call(m, function, [*given, *args], {**named, **keywords})

    return calls.LibraryClosure(run, function, *given, *named.values())


@model("typing.cast", split=0)
def _cast(m: Machine, typ: Value, val: Value) -> Value:
    return val


@model("copy.copy")
def _copy(m: Machine, value: Value, /) -> Value:
    if isinstance(value, Ref) and is_ref(value, "list"):
        return sequences.copy(m, value)
    if isinstance(value, Ref) and is_ref(value, "dict"):
        return dicts.copy(m, value)
    if is_ref(value, "set"):
        return calls.call_method(m, value, "copy", (), {})
    copies_equal = isinstance(value, Native) and not equals_by_identity(value)
    copies_equal |= isinstance(value, Quantity) and m.mode == "find"
    if comparing.is_scalar(value) or class_of(value) is tuple or copies_equal:
        return value
    raise Unmodelled("copy()")


@model("copy.deepcopy")
def _deepcopy(m: Machine, value: Value, /) -> Value:
    copies: dict[Ref, Ref] = {}

    def deep(value: Value) -> Value:
        m.spend(1)
        if isinstance(value, Union):
            return Union([(guard, deep(one)) for guard, one in value.options])
        if isinstance(value, Tuple) and class_of(value) is not None:
            return Tuple(Items(value.items.length, [*map(deep, value.items.slots)]), value.type)
        if not isinstance(value, Ref) or value in copies:
            return copies[value] if isinstance(value, Ref) else _copy(m, value)
        copy = _copy(m, value)
        assert isinstance(copy, Ref)
        copies[value] = copy
        cell = m.state.cell(value)
        if isinstance(cell, Items):
            m.write(copy, Items(cell.length, [*map(deep, cell.slots)]))
        elif isinstance(cell, Entries) and value.type.kind == "dict":
            m.write(
                copy, Entries([Entry(e.present, deep(e.key), deep(e.value)) for e in cell.entries])
            )
        elif isinstance(cell, Entries) and not all(
            comparing.is_scalar(e.key) for e in cell.entries
        ):
            raise Unmodelled("deepcopy()")
        return copy

    return deep(value)


@model("contextlib.suppress")
def _suppress(m: Machine, /, *errors: Value) -> Value:
    return m.allocate(
        type_for(contextlib.suppress, "object"), Fields({"$classes": tuple_from(*errors)})
    )


@model("contextlib.suppress.__enter__")
def _enter_suppress(m: Machine, context: Ref, /) -> None:
    return None


@model("contextlib.suppress.__exit__", split=1)
def _exit_suppress(m: Machine, context: Ref, cls: Value, error: Value, trace: Value, /) -> Value:
    return classes.instance_of(m, error, m.field(context, "$classes"))


@model("io._IOBase.__enter__")
def _enter_stream(m: Machine, stream: Value, /) -> Value:
    calls.call_method(m, stream, "tell", (), {})  # which fails if it is closed
    return stream


@model("io._IOBase.__exit__", split=1)
def _exit_stream(m: Machine, stream: Value, /, *outcome: Value) -> Value:
    return calls.call_method(m, stream, "close", (), {})


@model("threading.local")
def _local(m: Machine, /) -> Value:
    return m.allocate(type_for(threading.local, "object"), Fields({}))


@model("types.SimpleNamespace", split=0)
def _namespace(m: Machine, /, **fields: Value) -> Value:
    return m.allocate(type_for(SimpleNamespace, "object"), Fields(fields))


@model("threading.Lock", "threading.RLock")
def _lock(m: Machine, /) -> Value:
    """A row runs alone, so a lock is always free."""
    return Named("threading.Lock()")


@model("threading.Lock().__enter__", "threading.Lock().__exit__", split=0)
def _hold_lock(m: Machine, /, *outcome: Value) -> Value:
    m.interfere()
    return NULL if outcome else boolean(True)


@model("sys.intern")
def _intern(m: Machine, text: Value, /) -> Value:
    if class_of(text) is not str:
        raise Unmodelled("sys.intern()")
    return text


# What an operator does, called by its name.
for _owner in ("bytes", "dict", "list", "str", "tuple"):
    model(f"{_owner}.__getitem__", split=0)(subscripts.get_item)
    model(f"{_owner}.__setitem__", split=0)(subscripts.set_item)
    model(f"{_owner}.__delitem__", split=0)(subscripts.delete_item)
for _owner in ("bytes", "dict", "frozenset", "list", "set", "str", "tuple"):
    model(f"{_owner}.__contains__", split=0)(_contains)
    model(f"{_owner}.__len__")(lengths.length)
    model(f"{_owner}.__iter__")(iteration.new_iterator)
