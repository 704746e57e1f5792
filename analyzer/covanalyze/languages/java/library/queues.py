"""Blocking queues, where they would not block. As plain queues, they are in `sequences.py`."""

from functools import partial

from covanalyze.languages.java.library import contents
from covanalyze.languages.java.library.builders import require_room
from covanalyze.languages.java.library.catalog import collection_type
from covanalyze.languages.java.library.dispatch import send
from covanalyze.languages.java.library.kinds import ILLEGAL_ARGUMENT, non_null
from covanalyze.languages.java.library.registry import model
from covanalyze.symbolic import terms
from covanalyze.symbolic.cells import Items
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import BoolTerm, IntTerm
from covanalyze.symbolic.values import Int, Value


def _new(name: str, m: Machine, capacity: Int, *fair: Value) -> Value:
    m.require(not m.proving, "a bounded queue")
    m.raise_if(terms.le(capacity.term, 0), ILLEGAL_ARGUMENT)
    if name == "ArrayBlockingQueue":
        require_room(m, capacity.term)
    made = contents.Bounded(collection_type(name), m.unknowns.number())
    made.capacity = capacity.term
    m.state.heap[made] = Items.of(())
    return made


for _name in ("ArrayBlockingQueue", "LinkedBlockingQueue", "LinkedBlockingDeque"):
    model(_name, "new(int) new(int,boolean)")(partial(_new, _name))


@model("BlockingQueue", "remainingCapacity")
def _room(m: Machine, this: Value) -> IntTerm:
    m.require(not m.proving, "a queue that another thread may use")
    capacity = this.capacity if isinstance(this, contents.Bounded) else m.language.longest
    return terms.sub(capacity, contents.size(m, contents.own(this)))


def _offer(
    adder: str, waits: bool, m: Machine, this: Value, item: Value, *timeout: Value
) -> BoolTerm:
    non_null(m, item)
    fits = terms.gt(_room(m, this), 0)
    m.require(fits if waits or timeout else True, "a wait for room in a queue")
    m.branch(fits, lambda: send(m, adder, this, item))
    return fits


def _take(remover: str, m: Machine, this: Value, *timeout: Value) -> Value:
    _room(m, this)
    m.require(terms.gt(contents.size(m, this), 0), "a wait for an item")
    return send(m, remover, this)


for _end, _adder, _remover in (
    ("", "Collection.add(Object)", "Queue.remove()"),
    ("First", "Deque.addFirst(Object)", "Deque.removeFirst()"),
    ("Last", "Deque.addLast(Object)", "Deque.removeLast()"),
):
    _owners = "ArrayBlockingQueue LinkedBlockingQueue LinkedBlockingDeque"
    model(_owners, f"offer{_end}")(partial(_offer, _adder, False))
    model(_owners, f"put{_end}")(partial(_offer, _adder, True))
    model(_owners, f"take{_end} poll{_end}(long,TimeUnit)")(partial(_take, _remover))


@model("BlockingQueue", "drainTo(Collection)")
def _drain(m: Machine, this: Value, target: Value) -> IntTerm:
    _room(m, this)
    m.require(target.type.name in ("ArrayList", "LinkedList"), "a collection that may refuse")
    size = contents.size(m, this)
    send(m, "Collection.addAll(Collection)", contents.own(target), this)
    send(m, "Collection.clear()", this)
    return size
