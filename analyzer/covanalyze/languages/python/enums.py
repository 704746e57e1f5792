"""Enumerations: their members, and what `enum` gives them."""

import ast
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from covanalyze.ir import nodes as ir
from covanalyze.ir.program import Function
from covanalyze.languages.python import (
    calls,
    changes,
    constants,
    library,
    lowering,
    names,
    objects,
    startup,
    writers,
)
from covanalyze.languages.python.contents import UNBOUNDED
from covanalyze.languages.python.routines import Computed, Readable
from covanalyze.languages.python.scopes import ancestors, opened_by, parent, scope_of
from covanalyze.symbolic.cells import Fields
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import Bool, Ref, Str, Tuple, Unmodelled, Value

if TYPE_CHECKING:
    from covanalyze.languages.python.classes import UserClass

BASES = ("enum.Enum", "enum.IntEnum", "enum.StrEnum", "enum.Flag", "enum.IntFlag")
_LIKE_THEIR_VALUE = ("enum.IntEnum", "enum.StrEnum", "enum.IntFlag")
_NOT_LITERAL = object()


def is_flag(cls: "UserClass") -> bool:
    return any(base.endswith("Flag") for base in cls.outside_bases)


def mixed_in(cls: "UserClass") -> str | None:
    """The built-in type that its members also are."""
    for base in cls.outside_bases:
        if base in ("int", "str", "float", *_LIKE_THEIR_VALUE):
            return base.removeprefix("enum.").removesuffix("Enum").removesuffix("Flag").lower()
    return None


class EnumMember(Readable):
    def __init__(self, cls: "UserClass", name: str, node: ast.expr, literal: Any) -> None:
        self.cls, self.simple_name, self.node, self.literal = cls, name, node, literal
        self.name = f"{cls.name}.{name}"
        self.scope = opened_by(cls.node)
        self._is_being_judged = False

    def _make(self, m: Machine, value: Value) -> Value:
        cls, base = self.cls, mixed_in(self.cls)
        custom = cls.method("__new__") or cls.method("_generate_next_value_")
        if custom or not cls.is_understood or (base and value.type.name != base):
            raise Unmodelled(self.name)
        known = {"$name": library.constant(self.simple_name), "$value": value}
        member = m.allocate(cls.type, Fields(known))
        if initializer := cls.method("__init__"):
            args = value.items.slots if isinstance(value, Tuple) else [value]
            calls.call(m, initializer.value, [member, *args], {})
        return member

    @cached_property
    def constant(self) -> bool:
        plain = isinstance(self.literal, int | float | str | bytes | None)
        if plain and not self.cls.method("__init__"):
            return True
        if self._is_being_judged:
            return False
        self._is_being_judged = True
        try:
            return constants.gives_fixed_value(self.cls.module, self.initializer)
        finally:
            self._is_being_judged = False

    @cached_property
    def initializer(self) -> Function:
        def lowered() -> ir.Expr:
            if self.literal is _NOT_LITERAL or isinstance(self.literal, list | dict | set | tuple):
                return ir.Op(self._make, (lowering.expression(self.node),), 0)
            return ir.Op(self._make, (ir.Const(library.constant(self.literal)),), 0)

        return Computed(self.name, lowered)


def _literal(cls: "UserClass", name: str, node: ast.expr, earlier: Sequence[Any]) -> Any:
    if isinstance(node, ast.Call) and names.dotted(node.func) == "enum.auto":
        if "enum.StrEnum" in cls.outside_bases:
            return name.lower()
        if not all(type(each) is int for each in earlier):
            return _NOT_LITERAL
        last = max(earlier, default=0)
        return 1 << last.bit_length() if is_flag(cls) else last + 1
    try:
        return ast.literal_eval(node)
    except (ValueError, TypeError):
        return _NOT_LITERAL


def members_of(cls: "UserClass") -> dict[str, EnumMember]:
    """An alias maps to the same member as the name that it stands for."""
    found: dict[str, EnumMember] = {}
    for name, variable in cls.variables.items():
        statement = parent(variable.bindings[0]) if variable.bindings else None
        reserved = name != variable.name or (name[0] == name[-1] == "_" and len(name) > 2)
        node = getattr(statement, "value", None)
        if reserved or node is None or isinstance(node, ast.Lambda):
            continue
        if isinstance(statement, ast.Assign | ast.AnnAssign):
            literal = _literal(cls, name, node, [each.literal for each in found.values()])
            same = (
                each
                for other, each in found.items()
                if getattr(node, "id", None) == other
                or each.node is node
                or (literal is not _NOT_LITERAL and each.literal == literal)
            )
            found[name] = next(same, None) or EnumMember(cls, name, node, literal)
    return found


def is_closed(cls: "UserClass") -> bool:
    """Whether `members` are surely all its instances."""
    simple = ast.Assign | ast.AnnAssign | ast.Expr | ast.Pass | ast.FunctionDef
    listed = all(
        isinstance(each, simple) and not isinstance(getattr(each, "targets", [0])[0], ast.Tuple)
        for each in cls.node.body
    )
    return listed and not is_flag(cls) and not cls.method("_missing_")


def has_state(cls: "UserClass", name: str) -> bool:
    """Whether this attribute of a member may have changed since the member was made."""
    making = {each.node for name in ("__init__", "__new__") if (each := cls.method(name))}
    stores = constants.stores_to(cls.module, name) if name in cls.field_uses else ()
    return any(not each.node or making.isdisjoint(ancestors(each.node)) for each in stores)


def may_have_changed(m: Machine, cls: "UserClass", name: str) -> bool:
    """For a proof, at any time. For a row, during an import."""
    if not (m.proving or m.supplier) or not has_state(cls, name):
        return False
    variable = scope_of(cls.node).variables.get(cls.simple_name)
    if m.proving or variable is None:
        return True
    own = (each.node for each in changes.touches(variable) if each.kind != "kept")
    stores = (
        each.node for each in cls.module.stores.by_name.get(name, ()) if each.target != "self"
    )
    return (
        any(map(startup.runs_on_import, own)) and any(map(startup.runs_on_import, stores))
    ) or writers.is_changed_on_import(variable, UNBOUNDED, fills=False)


def _listed(m: Machine, cls: "UserClass") -> list[Value]:
    if not is_closed(cls):
        raise Unmodelled(cls.name)
    return [m.read_global(each) for each in cls.members.values()]


def with_value(m: Machine, cls: "UserClass", wanted: Value) -> Value:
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


def by_name(m: Machine, cls: "UserClass") -> Value:
    _listed(m, cls)
    pairs = [(library.constant(name), each.read(m)) for name, each in cls.all_members.items()]
    return library.new_dict(m, *(one for pair in pairs for one in pair))


def class_special(m: Machine, cls: "UserClass", name: str, args: Sequence[Value]) -> Value | None:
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
    m: Machine, member: Ref, cls: "UserClass", name: str, args: Sequence[Value]
) -> Value | None:
    if is_flag(cls) and name not in ("__eq__", "__ne__", "__hash__"):
        raise Unmodelled(f"{cls.name}.{name}")
    if name not in ("__str__", "__repr__", "__format__"):
        return None
    value, label = m.field(member, "$value"), m.field(member, "$name")
    assert isinstance(label, Str)
    like_value = any(base in _LIKE_THEIR_VALUE for base in cls.outside_bases)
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
    start, end = library.constant(f"<{cls.simple_name}.{label.text}: "), library.constant(">")
    return library.join_text(m, start, library.format_value(m, value, "r", None), end)
