"""Dictionaries, with `defaultdict`, `OrderedDict` and `Counter`."""

from collections import Counter, OrderedDict, defaultdict
from functools import partial

from covanalyze.languages.python.library import (
    calls,
    draining,
    formatting,
    iteration,
    keys,
)
from covanalyze.languages.python.library.kinds import (
    DICT,
    MISSING,
    NO_ENTRIES,
    LibraryType,
    View,
    class_of,
    integer,
    is_opaque,
    is_ref,
    name_of,
    owns,
    scalar,
    string,
    tuple_from,
    type_for,
)
from covanalyze.languages.python.library.registry import model
from covanalyze.symbolic import terms
from covanalyze.symbolic.cells import Entries, Entry, Fields
from covanalyze.symbolic.collections import lists
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import NULL, Ref, Str, Tuple, Unmodelled, Value

_NO_PAIR = tuple_from(NULL, NULL)


def _methods(name: str) -> list[str]:
    return [f"{owner}.{name}" for owner in ("dict", "collections.OrderedDict")]


def missing_key(m: Machine, key: Value) -> Value:
    message = formatting.to_repr(m, key) if m.concrete and scalar(key) is not MISSING else None
    fields: dict[str, Value] = {"args": tuple_from(key)}
    if isinstance(message, Str):
        fields["$message"] = message
    m.throw(m.allocate(type_for(KeyError, "object"), Fields(fields)))


def get_item(m: Machine, target: Ref, key: Value) -> Value:
    keys.check_hashable(m, key)
    there, value = keys.lookup(m, m.read(target, Entries), key)

    def keep() -> None:
        cell = m.read(target, Entries)
        if cell.rest:  # what each key gives stays as it was
            m.write(target, Entries((), cell.rest, terms.add(cell.size, 1)))
        else:
            set_item(m, target, key, value)

    def supplied() -> Value:
        m.branch(m.unknown_truth((target, "keeps")), keep)
        return value

    def missing() -> Value:
        if class_of(target) is Counter:
            return integer(0)
        if target.external:  # the caller's dict may be a `defaultdict` or a `Counter`
            fills = m.unknown_truth((target, "__missing__"))
            return m.branch(fills, supplied, lambda: missing_key(m, key))
        if (factory := getattr(target.type, "setting", None)) is None:
            return missing_key(m, key)
        set_item(m, target, key, made := calls.call(m, factory, (), {}))
        return made

    return m.branch(there, lambda: value, missing)


def set_item(m: Machine, target: Ref, key: Value, value: Value) -> None:
    m.write(target, keys.put(m, m.read(target, Entries), key, value))


@model(*_methods("pop"), split=0)
def pop(m: Machine, target: Ref, key: Value, default: Value | None = None, /) -> Value:
    cell = m.read(target, Entries)
    # An empty dictionary does not look at the key.
    m.branch(terms.gt(cell.size, 0), lambda: keys.check_hashable(m, key))
    there, value = keys.lookup(m, cell, key)

    def take() -> Value:
        m.write(target, keys.remove(m, cell, key))
        return value

    return m.branch(there, take, lambda: default or missing_key(m, key))


def delete_item(m: Machine, target: Ref, key: Value) -> None:
    keys.check_hashable(m, key)
    pop(m, target, key, NULL if class_of(target) is Counter else None)


@model("dict.get", split=1)
def _get(m: Machine, target: Value, key: Value, default: Value = NULL, /) -> Value:
    assert isinstance(target, Ref)
    keys.check_hashable(m, key)
    there, value = keys.lookup(m, m.read(target, Entries), key)
    return m.branch(there, lambda: value, lambda: default)


@model(*_methods("setdefault"), split=0)
def _setdefault(m: Machine, target: Ref, key: Value, default: Value = NULL, /) -> Value:
    keys.check_hashable(m, key)
    there, value = keys.lookup(m, m.read(target, Entries), key)

    def add() -> Value:
        set_item(m, target, key, default)
        return default

    return m.branch(there, lambda: value, add)


def _view(part: str, m: Machine, target: Ref, /) -> Value:
    return View(target, part)


for _part in ("keys", "values", "items"):
    model(*_methods(_part))(partial(_view, _part))


@model(*_methods("clear"))
def _clear(m: Machine, target: Ref, /) -> None:
    m.write(target, NO_ENTRIES)


@model(*_methods("copy"), "collections.defaultdict.copy", "collections.Counter.copy")
def copy(m: Machine, target: Ref, /) -> Value:
    cell = m.read(target, Entries)
    return m.allocate(target.type if isinstance(target.type, LibraryType) else DICT, cell)


def _entries_from(m: Machine, source: Value) -> list[Entry]:
    if isinstance(source, Ref) and is_ref(source, "dict"):
        return list(m.read(source, Entries).entries)
    if is_opaque(source) or not owns(source):
        raise Unmodelled("a mapping of the user's")
    entries = []
    for exists, item in lists.present(draining.drain(m, source, in_turn=True)):
        pair = m.branch(exists, partial(draining.unpack, m, item, 2), lambda: _NO_PAIR)
        if not isinstance(pair, Tuple):
            raise Unmodelled("pairs of different types")
        entries.append(Entry(exists, *pair.items.slots))
    return entries


@model(*_methods("update"))
def _update(m: Machine, target: Ref, source: Value | None = None, /, **named: Value) -> None:
    if isinstance(source, Ref) and is_ref(source, "dict"):
        ours, theirs = m.read(target, Entries), m.read(source, Entries)
        if ours.rest or theirs.rest:
            least, most = terms.maximum(ours.size, theirs.size), terms.add(ours.size, theirs.size)
            m.write(target, keys.opened(m, [*ours.parts(), *theirs.parts()], least, most))
            source = None
    entries = _entries_from(m, source) if source else []
    entries += [Entry(True, string(name), value) for name, value in named.items()]
    m.write(target, keys.extended(m, m.read(target, Entries), entries))


def merged(m: Machine, a: Value, b: Value) -> Value:
    _update(m, result := m.allocate(DICT, NO_ENTRIES), a)
    _update(m, result, b)
    return result


@model("dict")
def _dict(m: Machine, source: Value | None = None, /, **named: Value) -> Value:
    _update(m, result := m.allocate(DICT, NO_ENTRIES), source, **named)
    return result


@model("collections.OrderedDict")
def _ordered_dict(m: Machine, source: Value | None = None, /, **named: Value) -> Value:
    _update(m, result := m.allocate(type_for(OrderedDict, "dict"), NO_ENTRIES), source, **named)
    return result


@model("collections.defaultdict")
def _defaultdict(
    m: Machine, factory: Value = NULL, source: Value | None = None, /, **named: Value
) -> Value:
    if factory is not NULL and (cls := class_of(factory)) and "__call__" not in dir(cls):
        m.fail("TypeError")
    m.unknowns.escape([factory])  # a type holds it, where nothing looks for it
    setting = None if factory is NULL else factory
    of = LibraryType("dict", name_of(defaultdict), DICT.args, real=defaultdict, setting=setting)
    _update(m, result := m.allocate(of, NO_ENTRIES), source, **named)
    return result


@model("dict.fromkeys", split=1)
def _fromkeys(m: Machine, source: Value, value: Value = NULL, /) -> Value:
    return m.allocate(DICT, keys.with_keys(m, NO_ENTRIES, draining.drain(m, source), value))


@model(*_methods("popitem"))
def _popitem(m: Machine, target: Ref, /) -> Value:
    items = iteration.entries_listed(m, target, "items")
    m.raise_if(terms.eq(items.length, 0), "KeyError")
    last = lists.at(m, items, terms.sub(items.length, 1))
    assert isinstance(last, Tuple)
    m.write(target, keys.remove(m, m.read(target, Entries), last.items.slots[0]))
    return last
