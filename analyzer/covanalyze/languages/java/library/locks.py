"""Reentrant locks, as a test's only thread meets them. A proof knows nothing of a lock: another
thread may hold it, or interrupt this one."""

from covanalyze.languages.java.library.catalog import jdk
from covanalyze.languages.java.library.dispatch import state_of
from covanalyze.languages.java.library.kinds import INT, expect, number
from covanalyze.languages.java.library.registry import model
from covanalyze.symbolic import terms
from covanalyze.symbolic.cells import Fields
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import BoolTerm, IntTerm
from covanalyze.symbolic.values import Int, Ref, Value

_PAIR = "ReentrantReadWriteLock"
_READ, _WRITE = f"{_PAIR}.ReadLock", f"{_PAIR}.WriteLock"
_EXCLUSIVE = f"ReentrantLock {_WRITE}"
_NOT_HELD = "IllegalMonitorStateException"


def _new(m: Machine, name: str, fields: dict[str, Value]) -> Ref:
    return m.allocate(jdk(name).type, Fields(fields))


def _counter(m: Machine, this: Value) -> Ref:
    """A lock in a static constant is counted apart from that constant, which no run may change."""
    start, lock = state_of(m, this, "$holds"), expect(this, Ref)
    if not lock.shared:
        return lock
    return m.variables.setdefault(("lock", lock), Ref(lock.type, -1, Fields({"$holds": start})))


def _holds(m: Machine, this: Value) -> IntTerm:
    return number(m.field(_counter(m, this), "$holds"))


def _count(m: Machine, this: Value, change: int) -> None:
    m.set_field(_counter(m, this), "$holds", Int(terms.add(_holds(m, this), change), INT))


def _is_held(m: Machine, this: Value) -> BoolTerm:
    held = terms.gt(_holds(m, this), 0)
    m.require(terms.or_(held, not expect(this, Ref).shared), "a lock that another test may hold")
    return held


def _hold_count(m: Machine, this: Value) -> IntTerm:
    m.require(not expect(this, Ref).shared, "a lock that another test may hold")
    return _holds(m, this)


model("ReentrantLock", "new")(lambda m, *fair: _new(m, "ReentrantLock", {"$holds": Int(0, INT)}))


@model(_PAIR, "new")
def _new_pair(m: Machine, *fair: Value) -> Value:
    read = _new(m, _READ, {"$holds": Int(0, INT)})
    write = _new(m, _WRITE, {"$holds": Int(0, INT), "$read": read})
    return _new(m, _PAIR, {"$read": read, "$write": write})


model(_PAIR, "readLock")(lambda m, this: state_of(m, this, "$read"))
model(_PAIR, "writeLock")(lambda m, this: state_of(m, this, "$write"))


@model(f"{_EXCLUSIVE} {_READ}", "lock lockInterruptibly")
def _lock(m: Machine, this: Value) -> None:
    if this.type.name == _WRITE:
        reading = terms.gt(_holds(m, state_of(m, this, "$read")), 0)
        m.require(terms.implies(reading, terms.gt(_holds(m, this), 0)), "a deadlock")
    _count(m, this, 1)


@model(f"{_EXCLUSIVE} {_READ}", "tryLock()")
def _try_lock(m: Machine, this: Value) -> bool:
    _lock(m, this)
    return True


@model(f"{_EXCLUSIVE} {_READ}", "unlock")
def _unlock(m: Machine, this: Value) -> None:
    m.raise_if(terms.not_(_is_held(m, this)), _NOT_HELD)
    _count(m, this, -1)


model(_EXCLUSIVE, "getHoldCount")(_hold_count)
model(_EXCLUSIVE, "isHeldByCurrentThread")(_is_held)
model("ReentrantLock", "isLocked")(_is_held)
model(_EXCLUSIVE, "newCondition")(lambda m, this: _new(m, "Condition", {"$lock": this}))


@model("Condition", "signal signalAll")
def _signal(m: Machine, this: Value) -> None:
    m.raise_if(terms.not_(_is_held(m, state_of(m, this, "$lock"))), _NOT_HELD)
