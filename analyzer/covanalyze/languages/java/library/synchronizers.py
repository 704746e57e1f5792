"""`Semaphore` and `CountDownLatch`, where they would not block."""

from functools import partial

from covanalyze.languages.java.library.catalog import jdk
from covanalyze.languages.java.library.dispatch import state_of
from covanalyze.languages.java.library.kinds import ILLEGAL_ARGUMENT, INT, expect, number, wrapped
from covanalyze.languages.java.library.registry import model
from covanalyze.symbolic import terms
from covanalyze.symbolic.cells import Fields
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import BoolTerm, IntTerm
from covanalyze.symbolic.values import Int, Ref, Value


def _new(name: str, m: Machine, count: Int, *fair: Value) -> Value:
    m.raise_if(name == "CountDownLatch" and terms.lt(count.term, 0), ILLEGAL_ARGUMENT)
    return m.allocate(jdk(name).type, Fields({"$count": count}))


for _name in ("Semaphore", "CountDownLatch"):
    model(_name, "new")(partial(_new, _name))


@model("Semaphore CountDownLatch", "availablePermits getCount")
def _count(m: Machine, this: Value) -> IntTerm:
    return number(state_of(m, this, "$count"))


def _change(m: Machine, this: Value, by: IntTerm) -> None:
    count = terms.add(_count(m, this), by)
    m.require(terms.between(INT.low or 0, count, INT.high or 0), "too many permits")
    m.set_field(expect(this, Ref), "$count", Int(wrapped(count), INT))


def _permits(m: Machine, rest: tuple[Value, ...]) -> IntTerm:
    """The arguments may be a number of permits, then a timeout and its unit."""
    permits = number(rest[0]) if len(rest) % 2 else 1
    m.raise_if(terms.lt(permits, 0), ILLEGAL_ARGUMENT)
    return permits


def _acquire(waits: bool, m: Machine, this: Value, *rest: Value) -> BoolTerm:
    permits = _permits(m, rest)
    m.require(terms.ge(terms.sub(_count(m, this), permits), INT.low or 0), "too few permits")
    free = terms.ge(_count(m, this), permits)
    m.require(free if waits or len(rest) > 1 else True, "a wait for a permit")
    m.branch(free, lambda: _change(m, this, terms.neg(permits)))
    return free


model("Semaphore", "acquire acquireUninterruptibly")(partial(_acquire, True))
model("Semaphore", "tryAcquire")(partial(_acquire, False))
model("Semaphore", "release")(lambda m, this, *rest: _change(m, this, _permits(m, rest)))
model("CountDownLatch", "countDown")(
    lambda m, this: _change(m, this, terms.ite(terms.gt(_count(m, this), 0), -1, 0))
)


@model("CountDownLatch", "await")
def _await(m: Machine, this: Value, *timeout: Value) -> bool:
    m.require(terms.eq(_count(m, this), 0), "a wait for a latch")
    return True
