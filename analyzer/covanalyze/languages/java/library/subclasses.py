"""Objects of the user's classes that extend a JDK class: `super(...)`, and inherited collections.

An object that extends a collection keeps a plain one in a hidden field, and passes on to it each
call that it inherits. The JDK's methods call one another, and which calls which differs by version.
So if the class overrides any, only the few that call no other are passed on. A proof knows nothing
of such an object.

One that extends a filter, such as `FilterReader`, passes its calls on to the source that it wraps.
"""

from functools import partial

from covanalyze.ir.types import NONE
from covanalyze.languages.java.library.catalog import JdkClass, JdkMember
from covanalyze.languages.java.library.dispatch import (
    caller,
    class_of,
    find_model,
    inherited_family,
    send,
    user_code,
)
from covanalyze.languages.java.library.effects import PURE
from covanalyze.languages.java.library.kinds import CONTENTS, expect, non_null, number, truth
from covanalyze.languages.java.library.protocols import iterator, next_item
from covanalyze.languages.java.library.registry import MethodModel
from covanalyze.languages.java.library.throwables import initialize_throwable
from covanalyze.symbolic import terms
from covanalyze.symbolic.cells import Fields
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import NULL, Bool, Ref, Unmodelled, Value

# As `CONTENTS`, for a class that overrides something, or a map in order of access.
GUARDED = "$guarded"
_BY_ACCESS = "$byAccess"
_WRAPPED = "$wrapped"
_OF_ANY_FILTER = "read() skip(long) mark(int) reset() markSupported() close()"
# By class, the class of what it wraps, and the methods that only call the same one of that.
_FILTERS = {
    "FilterReader": ("Reader", f"{_OF_ANY_FILTER} read(char[],int,int) ready()"),
    "FilterInputStream": ("InputStream", f"{_OF_ANY_FILTER} read(byte[],int,int) available()"),
}
# No method of a collection calls these on itself.
_NEVER_CALLED_BACK = ("equals", "hashCode", "toString", "clone", "finalize")
_OF_ANY_MAP = "size() clear() get(Object) put(Object,Object) remove(Object)"
_OF_HASH_MAP = f"{_OF_ANY_MAP} isEmpty() containsKey(Object) getOrDefault(Object,Object)"
_OF_HASH_SET = "size() clear() isEmpty() contains(Object) add(Object) remove(Object) iterator()"
# By class, the methods that call no other that a subclass could override.
_SELF_CONTAINED = {
    "ArrayList": "size() clear() isEmpty() get(int) set(int,Object) add(Object) add(int,Object) "
    "remove(int)",
    "LinkedList": "size() clear() get(int) add(Object) addFirst(Object) addLast(Object) "
    "getFirst() getLast() removeFirst() removeLast()",
    "HashSet": _OF_HASH_SET,
    "LinkedHashSet": _OF_HASH_SET,
    "HashMap": _OF_HASH_MAP,
    "LinkedHashMap": f"{_OF_HASH_MAP} computeIfAbsent(Object,Function)",
    "TreeMap": f"{_OF_ANY_MAP} containsKey(Object)",
    "ConcurrentHashMap": f"{_OF_ANY_MAP} isEmpty()",
    "Hashtable": f"{_OF_ANY_MAP} isEmpty() containsKey(Object)",
    "Properties": f"{_OF_ANY_MAP} isEmpty() containsKey(Object) getProperty(String)",
}


def _is_collection(cls: JdkClass) -> bool:
    return cls.kind == "class" and ("Collection" in cls.ancestors or "Map" in cls.ancestors)


def _overridden(m: Machine, this: Value, above: JdkClass) -> set[str]:
    return {
        name
        for name, arity in user_code(m).own_methods(this)
        if any(len(each.parameters) == arity for each in above.methods(name))
    }


def initialize(m: Machine, constructor: JdkMember, this: Value, *arguments: Value) -> Value:
    """Run `super(...)` for an object whose class extends a JDK class."""
    owner = constructor.owner
    m.trace.reaches_outside |= not constructor.effect.harmless
    stateless = owner.kind == "abstract" and not arguments and constructor.effect is PURE
    if stateless or owner.name in ("Object", "Number", "Record", "Enum", "ThreadLocal"):
        return NULL
    if "Throwable" in owner.ancestors and isinstance(this, Ref):
        return initialize_throwable(m, constructor, this, arguments)
    if _is_collection(owner) and isinstance(this, Ref) and not m.proving:
        try:
            return _initialize_collection(m, constructor, this, *arguments)
        except Unmodelled:
            pass
    if owner.name in _FILTERS and isinstance(this, Ref) and not m.proving:
        if owner.name == "FilterReader":  # it locks on its source
            non_null(m, arguments[0])
        m.set_field(this, _WRAPPED, arguments[0])
        return NULL
    return m.unknown(f"new {owner.name}()", [this, *arguments], NONE)


@inherited_family
def _filter_methods(above: JdkClass, method: JdkMember) -> MethodModel | None:
    source, keys = _FILTERS.get(above.name, ("", ""))

    def pass_on(m: Machine, this: Value, *arguments: Value) -> Value:
        known = {} if m.proving else m.read(expect(this, Ref), Fields).known
        m.require(_WRAPPED in known, "an unknown source")
        return send(m, f"{source}.{method.key}", known[_WRAPPED], *arguments)

    return MethodModel(pass_on, None, nulls=True) if method.key in keys.split() else None


def _initialize_collection(
    m: Machine, constructor: JdkMember, this: Ref, *arguments: Value
) -> Value:
    guarded = bool(_overridden(m, this, constructor.owner).difference(_NEVER_CALLED_BACK))
    if guarded and any(name.endswith(("Collection", "Map", "Set")) for name in constructor.erased):
        raise Unmodelled("a constructor that may call an override")
    if constructor.key == "new(int,float,boolean)":
        by_access = m.settle(truth(arguments[2]))
        m.require(isinstance(by_access, bool), "an order that depends on the inputs")
        m.set_field(this, _BY_ACCESS, Bool(by_access))
        guarded = guarded or by_access is True
        made = send(m, "LinkedHashMap.new(int,float)", *arguments[:2])
    else:
        m.require(find_model((), constructor) is not None, "this constructor")
        made = caller(constructor)(m, *arguments)
    m.set_field(this, GUARDED if guarded else CONTENTS, made)
    return NULL


@inherited_family
def _collection_methods(above: JdkClass, method: JdkMember) -> MethodModel | None:
    if not _is_collection(above) or method.name == "clone":
        return None
    declaring = (each for each in above.ancestors.values() if each.name != "Object")
    if not any(each.declared(method.name) for each in declaring):
        return None
    return MethodModel(partial(_pass_on, method), None, nulls=True)


def _pass_on(method: JdkMember, m: Machine, this: Value, *arguments: Value) -> Value:
    known = {} if m.proving else m.read(expect(this, Ref), Fields).known
    if CONTENTS in known:
        return caller(method)(m, known[CONTENTS], *arguments)
    held = known.get(GUARDED, NULL)
    # In a static field, even a `get` of its own may change what other tests find there.
    if (
        method.key not in _SELF_CONTAINED.get(held.type.name, "").split()
        or expect(this, Ref).shared
    ):
        raise Unmodelled("a method that may call an override")
    if held.type.name != "LinkedHashMap":
        return caller(method)(m, held, *arguments)
    if method.name == "computeIfAbsent":
        m.require(truth(known.get(_BY_ACCESS, Bool(False))) is False, "a map in order of access")
    size = number(send(m, "Map.size()", held))
    result = caller(method)(m, held, *arguments)
    if method.name in ("get", "getOrDefault", "put"):
        m.branch(
            truth(known.get(_BY_ACCESS, Bool(False))), lambda: _move_last(m, held, arguments[0])
        )
    adds = method.name in ("put", "computeIfAbsent")
    grown = adds and terms.gt(number(send(m, "Map.size()", held)), size)
    m.branch(grown, lambda: _offer_eldest(m, this, held))
    return result


def _move_last(m: Machine, held: Value, key: Value) -> Value:
    def move() -> Value:
        value = send(m, "Map.remove(Object)", held, key)
        return send(m, "Map.put(Object,Object)", held, key, value)

    # The map would keep the key that it has, which an equal object need not resemble.
    m.require(class_of(key) is not None, "a key of the user's in order of access")
    return m.branch(truth(send(m, "Map.containsKey(Object)", held, key)), move)


def _offer_eldest(m: Machine, this: Value, held: Value) -> Value:
    eldest = next_item(m, iterator(m, send(m, "Map.entrySet()", held)))
    key = send(m, "Map.Entry.getKey()", eldest)
    goes = user_code(m).invoke(m, this, "removeEldestEntry", [eldest])
    return m.branch(
        goes is not None and truth(goes), lambda: send(m, "Map.remove(Object)", held, key)
    )


def wrappable(m: Machine, this: Value) -> Value:
    """What a wrapper may stand on in place of this value, and still pass on every call."""
    if m.proving or class_of(this) or not isinstance(this, Ref):
        return this
    held = m.read(this, Fields).known.get(CONTENTS, this)
    above = class_of(held)
    return held if above and not _overridden(m, this, above) else this
