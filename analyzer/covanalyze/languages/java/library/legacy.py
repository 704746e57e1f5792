"""`Properties` and `Enumeration`. As a map, `Properties` is in `mappings.py`."""

from functools import partial

from covanalyze.languages.java.library import containers, contents, iterators, protocols
from covanalyze.languages.java.library.catalog import collection_type, jdk
from covanalyze.languages.java.library.dispatch import each_option, send
from covanalyze.languages.java.library.functions import native
from covanalyze.languages.java.library.kinds import Held, expect, truth
from covanalyze.languages.java.library.registry import model
from covanalyze.symbolic import terms
from covanalyze.symbolic.cells import Entries
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import BoolTerm
from covanalyze.symbolic.values import NULL, Ref, Str, Value


class _WithDefaults(Ref):
    """Properties that fall back on others."""

    __slots__ = ("defaults",)
    defaults: Value


@model("Properties", "new(Properties)", nulls=True)
def _new(m: Machine, defaults: Value) -> Value:
    if defaults is NULL:
        return containers.empty(m, "Properties")
    m.require(not m.proving, "default properties")
    made = _WithDefaults(collection_type("Properties"), m.unknowns.number())
    made.defaults = contents.own(defaults)
    m.state.heap[made] = Entries(())
    return made


def _layers(m: Machine, this: Value) -> list[Value]:
    """The properties, then their defaults, and so on."""
    ref = contents.own(this)
    m.require(not m.proving, "properties that may have defaults")
    if not isinstance(ref, _WithDefaults):
        return [ref]
    m.require(not ref.shared, "defaults that another test may change")
    return [ref, *_layers(m, ref.defaults)]


def _is_text(value: Value) -> BoolTerm:
    return each_option(value, lambda one: isinstance(one, Str))


@model("Properties", "getProperty", nulls=True)
def _property(m: Machine, this: Value, key: Value, default: Value = NULL) -> Value:
    """A value that is no text counts as missing."""

    def search(layers: list[Value]) -> Value:
        if not layers:
            return default
        value = send(m, "Map.get(Object)", layers[0], key)
        return m.split(value, lambda one: one if isinstance(one, Str) else search(layers[1:]))

    return search(_layers(m, this))


model("Properties", "setProperty")(lambda m, *all: send(m, "Map.put(Object,Object)", *all))


def _names(m: Machine, this: Value, of_texts_only: bool) -> Value:
    names = containers.empty(m, "HashSet")
    for layer in _layers(m, this):
        for there, key, value in m.read(expect(layer, Ref), Entries).entries:
            if of_texts_only:
                there = terms.all_of([there, _is_text(key), _is_text(value)])
            else:
                m.raise_if(terms.and_(there, terms.not_(_is_text(key))), "ClassCastException")
            m.branch(there, partial(send, m, "Set.add(Object)", names, key))
    return names


model("Properties", "stringPropertyNames")(
    lambda m, this: contents.view("Set", "unmodifiable", _names(m, this, True))
)


@model("Collections", "enumeration")
@model("Vector", "elements")
def _enumeration(m: Machine, items: Value) -> Value:
    m.require(not m.proving, "an enumeration")
    return Held(jdk("Enumeration").type, None, [protocols.iterator(m, items)])


model("Properties", "propertyNames")(lambda m, this: _enumeration(m, _names(m, this, False)))
model("Collections", "emptyEnumeration")(
    lambda m: _enumeration(m, containers.empty(m, "ArrayList"))
)
for _name, _part in (("keys", "keySet"), ("elements", "values")):
    model("Hashtable ConcurrentHashMap", _name)(
        lambda m, this, part=_part: _enumeration(m, send(m, f"Map.{part}()", this))
    )


def _cursor(m: Machine, this: Value) -> Value:
    """Unlike an iterator, an enumeration may or may not notice a change."""
    cursor = expect(this, Held).values[0]
    if isinstance(cursor, Ref) and cursor.type.cls is jdk("Iterator"):
        m.require(not iterators.has_changed(m, cursor), "a change under an enumeration")
    return cursor


model("Enumeration", "hasMoreElements")(lambda m, this: protocols.has_next(m, _cursor(m, this)))
model("Enumeration", "nextElement")(lambda m, this: protocols.next_item(m, _cursor(m, this)))


@model("Enumeration", "asIterator")
def _as_iterator(m: Machine, this: Value) -> Value:
    return iterators.Walker(
        lambda m: truth(send(m, "Enumeration.hasMoreElements()", this)),
        lambda m: send(m, "Enumeration.nextElement()", this),
        this,
    )


@model("Collections", "list")
def _list(m: Machine, source: Value) -> Value:
    made = containers.empty(m, "ArrayList")
    add = native("Consumer", lambda m, item: send(m, "List.add(Object)", made, item), made)
    send(m, "Iterator.forEachRemaining(Consumer)", _as_iterator(m, source), add)
    return made
