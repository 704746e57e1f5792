"""Building the object of an enum constant."""

import re
from collections.abc import Mapping
from functools import partial

from covanalyze.languages.java import library
from covanalyze.languages.java.program.classes import UserField
from covanalyze.languages.java.program.functions import Synthetic
from covanalyze.symbolic.cells import Fields
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import Node
from covanalyze.symbolic.signals import Exhausted, PathEnded, Unsure
from covanalyze.symbolic.values import NULL, Bool, Float, Int, Ref, Str, Value

# A statement that assigns or calls a member of another object: `parent.children.add(this);`.
_REACHES_INTO = re.compile(r"(this\.)?(?!this\b)[a-z]\w*\.\w")


def create(field: UserField, m: Machine) -> Value:
    """Where its constructor cannot be followed to the end, the fields in doubt are unknown."""
    owner = field.owner
    cls = owner.constant_bodies.get(field.name, owner)
    ordinal = Int(list(owner.members).index(field.name), library.INT)
    named = {"$name": library.string(field.name), "$ordinal": ordinal}
    bodies = owner.unit.hooks.static_bodies
    build = Synthetic(field.title, field.node.line, partial(bodies.enum_constant, field))
    known: Mapping[str, Value] = {}
    depth = len(m.stack)
    try:
        made = m.call(build, (), named.copy())
        if isinstance(made, Ref) and not m.trace.causes and not _is_changed_by_later(field):
            return made
        known = m.read(made, Fields).known if isinstance(made, Ref) else {}
    except (PathEnded, Unsure, Exhausted):
        del m.stack[depth:]
        m.steps = 0
    m.trace.causes.clear()
    sure = {name: value for name, value in known.items() if _is_plain(value)}
    if _is_changed_by_later(field):
        changing = [it.name for it in owner.own_fields.values() if not it.final]
        sure = {name: value for name, value in sure.items() if name not in changing}
    return m.allocate(cls.type, Fields(sure | named, f"?{owner.qualified}:{field.name}"))


def _is_changed_by_later(field: UserField) -> bool:
    """Whether it is passed to another constant's constructor, which may change it."""
    owner = field.owner
    return any(
        _REACHES_INTO.match(statement.text)
        for constructor in owner.constructors
        for statement in constructor.node.descendants("expression_statement")
    ) and any(
        node.text == field.name
        for each in owner.own_fields.values()
        if each.node.kind == "enum_constant" and each.node.start > field.node.start
        for node in each.node.descendants("identifier")
    )


def _is_plain(value: Value) -> bool:
    if isinstance(value, Bool | Int | Float):
        return not isinstance(value.term, Node)
    return value is NULL or (isinstance(value, Str) and value.text is not None)
