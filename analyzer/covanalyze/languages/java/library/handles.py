"""Objects that lead outside the program: files, paths, random numbers and the clock's `Date`.

Making one has no effect, so a run goes on to the first call that has, which is stubbed.
"""

from functools import partial

from covanalyze.languages.java.library.boxes import sign_of
from covanalyze.languages.java.library.catalog import jdk
from covanalyze.languages.java.library.containers import equal_if_instance
from covanalyze.languages.java.library.data import RECIPES
from covanalyze.languages.java.library.dispatch import class_of
from covanalyze.languages.java.library.kinds import (
    INT,
    LONG,
    Held,
    array_items,
    expect,
    non_null,
    number,
)
from covanalyze.languages.java.library.registry import model
from covanalyze.symbolic import terms
from covanalyze.symbolic.cells import Fields
from covanalyze.symbolic.collections import lists
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import IntTerm
from covanalyze.symbolic.text import char_classes, editing
from covanalyze.symbolic.values import Int, Mock, Ref, Unmodelled, Value

_PORTABLE = char_classes.CharClass(
    lambda point: point < 128 and (chr(point).isalnum() or chr(point) in "._-")
)


def _inert(name: str, m: Machine, *arguments: Value) -> Value:
    return m.allocate(jdk(name).type, Fields({}))


model("Random", "new")(partial(_inert, "Random"))
model("SecureRandom", "new()")(partial(_inert, "SecureRandom"))


@model("File", "new(String) new(String,String) new(File,String)", nulls=True)
def _new_file(m: Machine, *parts: Value) -> Value:
    non_null(m, parts[-1])
    if isinstance(parts[0], Mock):
        raise Unmodelled("a file inside a mock")
    return _inert("File", m)


@model("Path Paths", "of(String,String[]) get(String,String[]) resolve(String)", nulls=True)
def _new_path(m: Machine, first: Value, more: Value) -> Value:
    """Which other characters a path may have depends on the platform."""
    names = (
        [(True, more)]
        if isinstance(first, Held)
        else [(True, first), *lists.present(array_items(m, expect(more, Ref)))]
    )
    for there, name in names:
        portable = char_classes.every(m, editing.flattened(m, name), _PORTABLE)
        m.require(terms.implies(there, portable), "a path that not every platform allows")
    return Held(jdk("Path").type)


def _millis(m: Machine, date: Value) -> IntTerm:
    if class_of(date) is not jdk("Date") or expect(date, Ref).external:
        raise Unmodelled("a subclass of Date")
    return number(m.field(expect(date, Ref), "$millis"))


@model("Date", "new(long)")
def _new_date(m: Machine, millis: Int) -> Value:
    return m.allocate(jdk("Date").type, Fields({"$millis": millis}))


@model("Date", "setTime")
def _set_time(m: Machine, this: Ref, millis: Int) -> None:
    _millis(m, this)
    m.set_field(this, "$millis", millis)


@model("Date", "compareTo")
def _compare(m: Machine, this: Ref, other: Value) -> Value:
    def compare(one: Value) -> Value:
        a, b = _millis(m, this), _millis(m, non_null(m, one))
        return Int(sign_of(terms.lt(a, b), terms.gt(a, b)), INT)

    return m.split(other, compare)


@model("Date", "equals")
def _equals(m: Machine, this: Ref, other: Value) -> Value:
    return equal_if_instance(
        m, this, other, "Date", lambda one: terms.eq(_millis(m, this), _millis(m, one))
    )


RECIPES["Date"] = lambda m, this: ("Date.new(long)", [Int(_millis(m, this), LONG)])
model("Date", "getTime")(_millis)
model("Date", "clone")(lambda m, this: _new_date(m, Int(_millis(m, this), LONG)))
model("Date", "before")(lambda m, a, b: terms.lt(_millis(m, a), _millis(m, b)))
model("Date", "after")(lambda m, a, b: terms.gt(_millis(m, a), _millis(m, b)))
