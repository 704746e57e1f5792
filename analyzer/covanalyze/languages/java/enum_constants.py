"""The constants of an enum."""

import re
from collections.abc import Mapping
from functools import cached_property, partial

from covanalyze.ir import nodes as ir
from covanalyze.ir.types import ANY
from covanalyze.languages.java import (
    constants,
    initialization,
    library,
)
from covanalyze.languages.java.lowered import Synthetic
from covanalyze.languages.java.shared_objects import objects_in
from covanalyze.languages.java.static_fields import StaticVariable
from covanalyze.languages.java.uses import Uses
from covanalyze.symbolic.cells import Fields
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.nodes import Node
from covanalyze.symbolic.signals import Exhausted, PathEnded, Unsure
from covanalyze.symbolic.values import NULL, Bool, Float, Int, Ref, Str, Value

# A statement that assigns or calls a member of another object: `parent.children.add(this);`.
_REACHES_INTO = re.compile(r"(this\.)?(?!this\b)[a-z]\w*\.\w")


class EnumConstant(StaticVariable):
    """One whose constructor cannot be followed still has its identity, name and ordinal."""

    constant = True
    holds_state = True
    literal = None
    type = ANY

    @property
    def may_change(self) -> bool:
        fields = self.field.owner.instance_fields.values()
        return not all(it.final and constants.is_immutable_type(it.declared) for it in fields)

    def read(self, m: Machine) -> Value:
        initialization.use(m, self.field.owner)
        if m.proving:
            return self.for_proofs.read(m)
        self._check_order(m)
        return m.read_global(self)

    @cached_property
    def objects(self) -> set[Ref]:
        constant = self.contents()
        if not (isinstance(constant, Ref) and constant.initial):
            return set()
        return {constant}.union(*map(objects_in, constant.initial.parts()))

    def _lower(self, uses: Uses) -> ir.Body:
        line = self.field.node.line
        return (ir.Return(ir.Op(self._create, (), line), line),)

    def _is_changed_by_later(self) -> bool:
        """Whether it is passed to another constant's constructor, which may change it."""
        field, owner = self.field, self.field.owner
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

    def _create(self, m: Machine) -> Value:
        from covanalyze.languages.java import bodies

        field, owner = self.field, self.field.owner
        cls = owner.constant_bodies.get(field.name, owner)
        ordinal = Int(list(owner.members).index(field.name), library.INT)
        named = {"$name": library.string(field.name), "$ordinal": ordinal}
        build = Synthetic(self.name, field.node.line, partial(bodies.enum_constant, field))
        known: Mapping[str, Value] = {}
        depth = len(m.stack)
        try:
            made = m.call(build, (), named.copy())
            if isinstance(made, Ref) and not m.trace.causes and not self._is_changed_by_later():
                return made
            known = m.read(made, Fields).known if isinstance(made, Ref) else {}
        except (PathEnded, Unsure, Exhausted):
            del m.stack[depth:]
            m.steps = 0
        m.trace.causes.clear()
        sure = {name: value for name, value in known.items() if _is_plain(value)}
        if self._is_changed_by_later():
            changing = [it.name for it in owner.own_fields.values() if not it.final]
            sure = {name: value for name, value in sure.items() if name not in changing}
        return m.allocate(cls.type, Fields(sure | named, f"?{owner.qualified}:{field.name}"))


def _is_plain(value: Value) -> bool:
    if isinstance(value, Bool | Int | Float):
        return not isinstance(value.term, Node)
    return value is NULL or (isinstance(value, Str) and value.text is not None)
