"""What `enum` gives a class and its members at run time: look-up, iteration and text."""

from collections.abc import Sequence

from covanalyze.languages.python import library
from covanalyze.languages.python.program.classes import UserClass
from covanalyze.languages.python.program.enum_classes import (
    LIKE_THEIR_VALUE,
    has_labels,
    is_closed,
    is_flag,
    mixed_in,
)
from covanalyze.languages.python.program.routines import dict_of_names
from covanalyze.languages.python.semantics import objects
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import Bool, Ref, Str, Unmodelled, Value


def _listed(m: Machine, cls: UserClass) -> list[Value]:
    if not is_closed(cls):
        raise Unmodelled(cls.name)
    return [m.read_global(each) for each in cls.members.values()]


def with_value(m: Machine, cls: UserClass, wanted: Value) -> Value:
    """`Color(wanted)`."""
    if wanted.type.cls is cls:
        return wanted
    members = _listed(m, cls)

    def search(index: int) -> Value:
        if index == len(members):
            m.fail("ValueError")
        value = objects.get_attribute(m, members[index], "value")
        equal = library.truth(m, library.comparison("==")(m, value, wanted))
        assert isinstance(equal, Bool)
        return m.branch(equal.term, lambda: members[index], lambda: search(index + 1))

    return search(0)


def by_name(m: Machine, cls: UserClass) -> Value:
    _listed(m, cls)
    return dict_of_names(m, {name: each.read(m) for name, each in cls.all_members.items()})


def class_special(m: Machine, cls: UserClass, name: str, args: Sequence[Value]) -> Value | None:
    if name == "__iter__":
        return library.new_iterator(m, library.new_tuple(m, *_listed(m, cls)))
    if name == "__len__":
        return library.constant(len(_listed(m, cls)))
    if name == "__getitem__":
        return library.get_item(m, by_name(m, cls), args[0])
    if name == "__contains__" and args[0].type.cls is cls:
        return library.constant(True)
    if name in ("__contains__", "__reversed__"):
        raise Unmodelled(f"{cls.name}.{name}")
    return library.constant(True) if name == "__bool__" else None


def special(
    m: Machine, member: Ref, cls: UserClass, name: str, args: Sequence[Value]
) -> Value | None:
    if is_flag(cls) and name not in ("__eq__", "__ne__", "__hash__"):
        raise Unmodelled(f"{cls.name}.{name}")
    if name not in ("__str__", "__repr__", "__format__"):
        return None
    value, label = m.field(member, "$value"), m.field(member, "$name")
    assert isinstance(label, Str)
    like_value = any(base in LIKE_THEIR_VALUE for base in cls.outside_bases)
    if name == "__format__":
        if mixed_in(cls) and (not like_value or cls.method("__str__")):
            what = f"formatting a {cls.name}, which differs between versions"
            if cls.method("__str__") or not (isinstance(args[0], Str) and args[0].text == ""):
                raise Unmodelled(what)
            return m.unknown(what, [label], label.type, raises=(), pure=True)
        return None
    if name == "__str__":
        shown = value if like_value else library.constant(f"{cls.simple_name}.{label.text}")
        return library.format_value(m, shown, "s", None)
    if has_labels(cls):
        raise Unmodelled(f"repr of a {cls.name}")
    start, end = library.constant(f"<{cls.simple_name}.{label.text}: "), library.constant(">")
    return library.join_text(m, start, library.format_value(m, value, "r", None), end)
