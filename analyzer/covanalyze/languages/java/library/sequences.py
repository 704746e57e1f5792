"""Lists, queues, deques and stacks."""

from functools import partial

from covanalyze.languages.java.library import contents, protocols, sorting
from covanalyze.languages.java.library.containers import search
from covanalyze.languages.java.library.contents import (
    NO_ELEMENT,
    UNSUPPORTED,
    View,
    base,
    each_item,
    restructure,
    writable,
)
from covanalyze.languages.java.library.dispatch import can_store, send
from covanalyze.languages.java.library.kinds import (
    INT,
    box,
    expect,
    non_null,
    number,
)
from covanalyze.languages.java.library.objects import OUT_OF_BOUNDS
from covanalyze.languages.java.library.registry import model
from covanalyze.languages.java.library.system import BAD_ARRAY_INDEX
from covanalyze.symbolic import terms
from covanalyze.symbolic.cells import Items
from covanalyze.symbolic.collections import lists
from covanalyze.symbolic.control.calls import unrecorded
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import BoolTerm, IntTerm
from covanalyze.symbolic.text import searching
from covanalyze.symbolic.values import NULL, Bool, Int, Opaque, Ref, Unmodelled, Value


def _check(m: Machine, this: Value, index: IntTerm, limit: IntTerm) -> None:
    """Each class has its own subclass of the exception. Not all are the same in every JDK."""
    outside = terms.or_(terms.lt(index, 0), terms.ge(index, limit))
    home = base(this)
    if isinstance(home, Ref) and home.external:
        m.branch(outside, lambda: m.throw(Opaque(m.unknowns.name())))
    elif (
        home.type.name in ("ArrayList", "LinkedList")
        and home in (this, *this.parts())
        and getattr(this, "payload", None) != "fixed"
    ):
        m.raise_if(outside, OUT_OF_BOUNDS)
    elif home.type.name in ("Stack", "Vector") or (
        isinstance(home, View) and home.payload == "array"
    ):
        m.raise_if(outside, BAD_ARRAY_INDEX)
    elif m.proving:
        m.raise_if(terms.and_(outside, m.unknown_truth(m.unknowns.number())), OUT_OF_BOUNDS)
        m.raise_if(outside, BAD_ARRAY_INDEX)
    else:
        m.require(terms.not_(outside), "an index out of bounds")


@model("List", "get")
@model("Vector", "elementAt")
def _get(m: Machine, this: Value, index: Int) -> Value:
    items = each_item(m, this)
    _check(m, this, index.term, items.length)
    return lists.at(m, items, index.term)


def settable(m: Machine, this: Value, new: Value = NULL) -> Ref:
    """Where the list's items are, if they may be replaced."""
    if isinstance(this, View) and this.payload == "array":
        array = expect(this.values[0], Ref)
        if not can_store(m, array, new):
            raise Unmodelled("an item that may not fit the array")
        return array
    return writable(m, this)


@model("List", "set")
def _set(m: Machine, this: Value, index: Int, item: Value) -> Value:
    ref, old = settable(m, this, box(item)), _get(m, this, index)
    lists.store(m, ref, index.term, box(item))
    return old


def _resizable(m: Machine, this: Value) -> Ref:
    if isinstance(this, View) and this.payload in ("array", "fixed"):
        m.fail(UNSUPPORTED)
    return writable(m, this)


def _insert(m: Machine, ref: Ref, index: IntTerm, added: Items) -> None:
    items = m.read(ref, Items)
    front = lists.concat(m, lists.window(m, items, 0, index), added)
    restructure(m, ref, lists.concat(m, front, lists.window(m, items, index, items.length)))


def _delete(m: Machine, ref: Ref, index: IntTerm) -> Value:
    items = m.read(ref, Items)
    removed = lists.at(m, items, index)
    if terms.eq(terms.add(index, 1), items.length) is True:
        restructure(m, ref, lists.window(m, items, 0, index))
    else:
        after = lists.window(m, items, terms.add(index, 1), items.length)
        restructure(m, ref, lists.concat(m, lists.window(m, items, 0, index), after))
    return removed


def _admit(m: Machine, ref: Ref, item: Value) -> Items:
    if ref.type.name in ("ArrayDeque", "PriorityQueue", *contents.CONCURRENT_QUEUES):
        non_null(m, item)
    if isinstance(ref, contents.Bounded):
        m.raise_if(terms.ge(contents.size(m, ref), ref.capacity), "IllegalStateException")
    if ref.type.name == "PriorityQueue":
        items, order = m.read(ref, Items), contents.order_of(ref)
        if items.slots:
            with unrecorded(m):
                sorting.precedes(m, item, items.slots[0], order, terms.gt(items.length, 0))
        elif order is NULL:
            protocols.compare(m, item, item)
    return Items.of([box(item)])


@model("Collection", "add(Object)")
@model("Queue", "offer(Object) addLast offerLast(Object)")
@model("Vector", "addElement")
def _append(m: Machine, this: Value, item: Value) -> bool:
    ref = _resizable(m, this)
    added = _admit(m, ref, item)
    restructure(m, ref, lists.concat(m, m.read(ref, Items), added))
    return True


@model("Stack", "push")
def _push(m: Machine, this: Value, item: Value) -> Value:
    _append(m, this, item)
    return item


@model("Deque", "push addFirst offerFirst(Object)")
def _prepend(m: Machine, this: Value, item: Value) -> bool:
    ref = _resizable(m, this)
    added = _admit(m, ref, item)
    restructure(m, ref, lists.concat(m, added, m.read(ref, Items)))
    return True


@model("List", "add(int,Object)")
def _add_at(m: Machine, this: Value, index: Int, item: Value) -> None:
    ref = _resizable(m, this)
    _check(m, ref, index.term, terms.add(contents.size(m, ref), 1))
    _insert(m, ref, index.term, Items.of([box(item)]))


model("Vector", "insertElementAt")(lambda m, this, item, index: _add_at(m, this, index, item))
model("Vector", "setElementAt")(lambda m, this, item, index: _set(m, this, index, item))


@model("CopyOnWriteArrayList", "addIfAbsent")
def _add_if_absent(m: Machine, this: Value, item: Value) -> BoolTerm:
    absent = terms.not_(terms.any_of(search(m, this, item)))
    m.branch(absent, lambda: Bool(_append(m, this, item)))
    return absent


@model("List", "addAll(int,Collection)", nulls=True)
def _add_all_at(m: Machine, this: Value, index: Int, other: Value) -> BoolTerm:
    ref = writable(m, this)
    if contents.is_copied(ref):
        non_null(m, other)
    _check(m, ref, index.term, terms.add(contents.size(m, ref), 1))
    added = each_item(m, non_null(m, other))
    _insert(m, ref, index.term, added)
    return terms.gt(added.length, 0)


@model("List", "remove(int)")
@model("Vector", "removeElementAt")
def _remove_at(m: Machine, this: Value, index: Int) -> Value:
    ref = _resizable(m, this)
    _check(m, ref, index.term, contents.size(m, ref))
    return _delete(m, ref, index.term)


@model("List", "indexOf(Object)")
def _index_of(m: Machine, this: Value, wanted: Value, last: bool = False) -> IntTerm:
    return searching.first(search(m, this, wanted), last=last)


model("List", "lastIndexOf(Object)")(partial(_index_of, last=True))


@model("Collection", "remove(Object)")
@model("Deque", "removeFirstOccurrence")
@model("Vector", "removeElement")
def _remove_item(m: Machine, this: Value, wanted: Value, last: bool = False) -> BoolTerm:
    ref = writable(m, this)
    index = searching.first(search(m, ref, wanted, ordered=False), last=last)
    m.branch(terms.ge(index, 0), lambda: _delete(m, ref, terms.maximum(index, 0)))
    return terms.ge(index, 0)


model("Deque", "removeLastOccurrence")(partial(_remove_item, last=True))


def _head(m: Machine, ref: Ref, items: Items) -> IntTerm:
    """Which of several least items a priority queue gives is not specified."""
    if ref.type.name != "PriorityQueue":
        return 0
    order = contents.order_of(ref)
    index, least = sorting.extreme(m, items, order, largest=False)
    for there, item in lists.present(items) if m.mode != "find" else ():
        if item is not least and there is not False:
            later = sorting.precedes(m, least, item, order, there)
            alike = (
                later is not True and not isinstance(item, Ref) and protocols.equals(m, least, item)
            )
            m.require(terms.or_(later, alike), "a tie in a priority queue")
    return number(index)


def _end(last: bool, remove: bool, error: str | None, m: Machine, this: Value) -> Value:
    ref = writable(m, this) if remove else contents.own(this)
    if ref.external:
        raise Unmodelled("an unknown queue")
    items = m.read(ref, Items)

    def take() -> Value:
        index = terms.sub(items.length, 1) if last else _head(m, ref, items)
        return _delete(m, ref, index) if remove else lists.at(m, items, index)

    return m.branch(terms.gt(items.length, 0), take, lambda: m.fail(error) if error else NULL)


model("Queue", "peek peekFirst")(partial(_end, False, False, None))
model("Queue", "poll() pollFirst()")(partial(_end, False, True, None))
model("Queue Vector", "element getFirst firstElement")(partial(_end, False, False, NO_ELEMENT))
model("Queue", "remove() removeFirst pop")(partial(_end, False, True, NO_ELEMENT))
model("Deque", "peekLast")(partial(_end, True, False, None))
model("Deque", "pollLast()")(partial(_end, True, True, None))
model("Deque Vector", "getLast lastElement")(partial(_end, True, False, NO_ELEMENT))
model("Deque", "removeLast")(partial(_end, True, True, NO_ELEMENT))
model("Stack", "peek")(partial(_end, True, False, "EmptyStackException"))
model("Stack", "pop")(partial(_end, True, True, "EmptyStackException"))
model("Stack", "empty")(lambda m, this: terms.eq(contents.size(m, this), 0))
model("ArrayList", "ensureCapacity trimToSize")(
    lambda m, this, *capacity: restructure(m, (ref := writable(m, this)), m.read(ref, Items))
)


@model("List", "subList")
def _sub_list(m: Machine, this: Value, start: Int, stop: Int) -> Value:
    m.require(not contents.is_copied(this), "a sublist that any change makes stale")
    length = contents.size(m, this)
    m.raise_if(terms.or_(terms.lt(start.term, 0), terms.gt(stop.term, length)), OUT_OF_BOUNDS)
    if base(this).type.name in ("ArrayList", "LinkedList"):
        m.raise_if(terms.gt(start.term, stop.term), "IllegalArgumentException")
    m.require(terms.le(start.term, stop.term), "a sublist that ends before it starts")
    return contents.view("List", "part", this, start, stop, Int(contents.stamp(m, this), INT))


@model("List", "sort", nulls=True)
def _sort(m: Machine, this: Value, order: Value) -> None:
    ref = settable(m, this)
    done = sorting.sort(m, m.read(ref, Items), order)
    if ref.type.name in ("ArrayList", "Stack", "Vector"):
        restructure(m, ref, done)
    else:
        m.write(ref, done)


@model("List", "replaceAll")
def _replace_all(m: Machine, this: Value, change: Value) -> None:
    ref = writable(m, this)
    lists.for_each(
        m,
        m.read(ref, Items),
        lambda at, item: lists.store(m, ref, at, send(m, "Function.apply(Object)", change, item)),
    )
