"""Static fields, and whether each is a constant.

A final field whose object could change is judged by its uses in its file. If one changes it, it is
a variable. If it is only read, and nobody else can see it, it is a constant. Between the two, rows
take it as initialized and proofs assume nothing of its contents.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from covanalyze.ir import nodes as ir
from covanalyze.ir.data import Cause
from covanalyze.ir.program import Class, Function, Global
from covanalyze.ir.types import ANY, Type
from covanalyze.languages.java import (
    inputs,
)
from covanalyze.languages.java.library import JdkClass
from covanalyze.languages.java.lowered import Initializer, Synthetic
from covanalyze.languages.java.mutability import (
    UNMODIFIABLE,
    Use,
    has_state,
    is_fresh,
    is_immutable,
    use_of,
)
from covanalyze.languages.java.syntax import Syntax
from covanalyze.symbolic import outside
from covanalyze.symbolic.cells import Items, Rest
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import Ref, Unmodelled, Value

if TYPE_CHECKING:
    from covanalyze.languages.java.classes import UserClass, UserField

_MAY_WRITE = re.compile(r"[(=]|\+\+|--")


class StaticBlocks(Global):
    """The fields that a class's static blocks set up, all computed in one run."""

    constant = True

    def __init__(self, cls: "UserClass") -> None:
        self.name = cls.name
        self.cls = cls
        self.blocks = [node for node in cls.declarations if node.kind == "static_initializer"]
        self._started = False
        self._failed = False

    def contains(self, node: Syntax) -> bool:
        """Whether the node runs only while the class is initialized."""
        if not any(block.start <= node.start < block.end for block in self.blocks):
            return False
        above = node.parent
        while above and above.kind not in ("static_initializer", "lambda_expression", "class_body"):
            above = above.parent
        return bool(above and above.kind == "static_initializer")

    @cached_property
    def fields(self) -> Sequence["UserField"]:
        names = {node.text for block in self.blocks for node in block.descendants("identifier")}
        return [
            field
            for field in self.cls.own_fields.values()
            if field.static and field.name in names and field.node.kind != "enum_constant"
            if not (field.final and field.value and is_immutable(field.declared))
        ]

    @cached_property
    def initializer(self) -> Function:
        from covanalyze.languages.java import bodies

        nodes = [*self.blocks, *(field.node for field in self.fields)]
        return Initializer(
            self.name, self.cls.node.line, self.cls, nodes, lambda: bodies.blocks(self)
        )

    @cached_property
    def finished(self) -> Sequence["StaticVariable"]:
        """The constants that have an initializer of their own, whose objects a block may change."""
        names = reached_names(self.cls, self.blocks)
        return [
            field.variable
            for field in self.cls.own_fields.values()
            if field.static and field.name in names and field not in self.fields
            if field.variable.constant and field.variable.exposed
        ]

    def run(self, m: Machine) -> bool:
        """Gives the `finished` objects what the blocks leave in them. False if that is unknown."""
        if not self._started:
            self._started = True
            opened = _objects_in([outside.initial_value(m, each) for each in self.finished])
            try:
                for ref in opened:
                    ref.shared = False
                self._failed = outside.initial_value(m, self) is None
            finally:
                for ref in opened:
                    ref.shared = True
        return not self._failed


def reached_names(cls: "UserClass", nodes: Sequence[Syntax]) -> set[str]:
    """Those in the nodes, and in the class's methods and static fields that these lead to."""
    own = [(it.simple, it.node) for it in cls.own_methods]
    own += [(it.name, it.node) for it in cls.own_fields.values() if it.static]
    names: set[str] = set()
    while nodes:
        new = {it.text for node in nodes for it in node.descendants("identifier")} - names
        names |= new
        nodes = [node for name, node in own if name in new]
    return names


def _objects_in(values: Sequence[Value | None]) -> list[Ref]:
    found: dict[Ref, None] = {}
    waiting = [value for value in values if value is not None]
    while waiting:
        value = waiting.pop()
        if not isinstance(value, Ref):
            waiting += value.parts()
        elif value.shared and value.initial and value not in found:
            found[value] = None
            waiting += value.initial.parts()
    return list(found)


class StaticVariable(Global):
    def __init__(self, field: "UserField") -> None:
        self.field = field
        self.name = field.name if field.owner.snippet else f"{field.owner.name}.{field.name}"

    @cached_property
    def _uses(self) -> set[Use]:
        field = self.field
        if field.owner.qualified == "jdk.internal.misc.UnsafeConstants":
            return {"assigned"}  # the JVM overwrites these final fields with the machine's sizes
        if field.final and is_immutable(field.declared):
            return set()
        found = field.owner.unit.source.occurrences(field.name)
        blocks = field.owner.static_blocks
        seen = [(use_of(node, field.declared), blocks.contains(node)) for node in found]
        uses: set[Use] = {use for use, setting_up in seen if use == "shared" or not setting_up}
        if field.owner.unit.source.may_hide(field.name):
            uses |= {"assigned", "shared"}
        injected = any(mark[0] == "@" for mark in field.modifiers | field.owner.modifiers)
        if field.final:
            uses.discard("assigned")  # of another variable with this name
        elif "private" not in field.modifiers or injected:
            uses.add("assigned")
        if not (is_immutable(field.declared) or ("private" in field.modifiers and is_fresh(field))):
            uses.add("shared")
        if field.value and UNMODIFIABLE.match(field.value.shown):
            deep = field.declared.kind == "array" or all(map(is_immutable, field.declared.args))
            uses -= {"shared", "changed"} if deep else {"changed"}
        return uses

    @cached_property
    def constant(self) -> bool:
        return not self._uses & {"assigned", "changed"}

    @property
    def exposed(self) -> bool:
        """Whether its object could change in a way that its uses do not show."""
        declared = self.field.declared
        return "shared" in self._uses or (has_state(declared) and is_immutable(declared))

    @cached_property
    def settable(self) -> bool:  # type: ignore[override]
        """A test refills a final collection or array."""
        declared = self.field.declared
        collection = isinstance(declared.cls, JdkClass) and declared.simple in inputs.CONTAINERS
        return not self.field.final or collection or self._fixed_length is not None

    @cached_property
    def _fixed_length(self) -> int | None:
        value = self.field.value
        if not (self.field.final and value and self.field.declared.element.kind == "primitive"):
            return None
        listed = value if value.kind == "array_initializer" else value.get("value")
        size = re.fullmatch(r"new \w+\[(\d{1,2})\]", value.shown)
        return len(listed.children) if listed else int(size[1]) if size else None

    @cached_property
    def type(self) -> Type:
        if self.constant:
            return inputs.declared_type(self.field.declared) or ANY
        type = inputs.input_type(self.field.declared)
        if not self.field.final:
            return type
        present = [each for each in type.candidates if each.kind not in ("none", "mock")]
        if self._fixed_length is not None:
            present = [replace(present[0], length=self._fixed_length)]
        return inputs.guessed(self.field.declared, present[:1], type)

    @cached_property
    def literal(self) -> Value | None:
        """Its value if it is a compile-time constant."""
        from covanalyze.languages.java import bodies

        self.literal = None  # what a cycle of definitions sees
        field = self.field
        simple = field.declared.kind == "primitive" or field.declared.name == "java.lang.String"
        if not (field.final and field.value and simple):
            return None
        return bodies.compile_time_value(field, field.value)

    @cached_property
    def initializer(self) -> Function | None:
        field = self.field
        return Initializer(self.name, field.node.line, field.owner, [field.node], self._lower)

    def _lower(self) -> ir.Body:
        from covanalyze.languages.java import bodies

        field, blocks, line = self.field, self.field.owner.static_blocks, self.field.node.line
        if field in blocks.fields:
            return (ir.Return(ir.Op(self._from_blocks, (), line), line),)
        return bodies.static_value(field)

    def _from_blocks(self, m: Machine) -> Value:
        blocks = self.field.owner.static_blocks
        values = blocks.run(m) and outside.initial_value(m, blocks)
        if not isinstance(values, Ref):
            raise Unmodelled(self.name)
        return m.read(values, Items).slots[blocks.fields.index(self.field)]

    @cached_property
    def _later_users(self) -> Sequence["StaticVariable"]:
        """The static fields whose initializers could change its object."""
        field, cls = self.field, self.field.owner
        return [
            each.variable
            for each in (cls.own_fields.values() if self.constant and self.exposed else ())
            if each.static and each.value and each.node.start > field.node.start
            if _MAY_WRITE.search(each.value.text) and field.name in reached_names(cls, [each.value])
        ]

    def _is_set_up(self, m: Machine) -> bool:
        """Whether we know what the class's initialization leaves in its object."""
        blocks = self.field.owner.static_blocks
        if self in blocks.finished and not blocks.run(m):
            return False
        initializing = m.stack and isinstance(m.stack[0], Synthetic)
        if m.proving or initializing:
            return True
        if m.stack and self._is_filled_by(getattr(m.stack[0], "owner", None)):
            return False
        return all(outside.initial_value(m, each) is not None for each in self._later_users)

    def _is_filled_by(self, cls: Class | None) -> bool:
        """Whether a static block of another class changes its object."""
        blocks = getattr(cls, "static_blocks", None)
        if blocks is None or cls is self.field.owner or not (self.constant and self.exposed):
            return False
        return any(
            node.text == self.field.name and use_of(node, self.field.declared) == "changed"
            for block in blocks.blocks
            for node in block.descendants("identifier")
        )

    def _check_order(self, m: Machine) -> None:
        """An initializer sees only what those above it have done (JLS 12.4.2)."""
        reader, field, cls = m.stack[0] if m.stack else None, self.field, self.field.owner
        if not isinstance(reader, Initializer) or reader.owner is not cls or self.literal:
            return
        setters, blocks = [field.node], cls.static_blocks
        settled = field.final and not has_state(field.declared)
        if reader is not blocks.initializer and not (settled and field.value):
            using = [each for each in blocks.blocks if field.name in reached_names(cls, [each])]
            setters += using[:1] if settled else using
        last = max(each.start for each in setters)
        earlier = [each for each in reader.nodes if each.start < last]
        if len(earlier) == len(reader.nodes) or field.name in reached_names(cls, earlier):
            raise Unmodelled(f"{self.name} before it is set")

    def read(self, m: Machine) -> Value:
        self._check_order(m)
        if not self._is_set_up(m):
            return m.unknowns.remembered(self, self.type, Cause("unmodelled", self.name, m.line))
        if m.proving and self.constant and "shared" in self._uses and not m.limits.trust_constants:
            return self._unknown_contents(m)
        value = m.read_global(self)
        if isinstance(value, Ref) and value.shared and self.field.final:
            self.field.owner.unit.project.name_constant(value, self.field)
        return value

    def _unknown_contents(self, m: Machine) -> Value:
        m.trace.reaches_outside = True  # a test that changed it would upset the others
        initial = outside.initial_value(m, self)
        if not (isinstance(initial, Ref) and initial.type.kind == "array"):
            return m.unknowns.remembered(self, self.type, Cause("unmodelled", self.name, m.line))
        if self not in m.variables:
            rest = Rest(m.unknowns.name(), initial.type.args[0])
            cell = Items(m.read(initial, Items).length, (), rest)
            m.variables[self] = m.unknowns.external(initial.type, cell)
        return m.variables[self]

    def write(self, m: Machine, value: Value) -> Value:
        m.write_global(self, value)
        return value
