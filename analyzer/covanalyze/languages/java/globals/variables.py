"""Static fields, and what rows start from. What proofs may assume is in `constants.py`.

A test runs on a fresh JVM, so a row takes a field as its class's initialization leaves it. Where
other code may assign it, or seems to change its object, the row sets it as a `given` instead.
That is judged from names and may be wrong: a run that then changes the object stops as unknown,
and `pollution.py` judges what the initializers of other classes do to it.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial

from covanalyze.ir import nodes as ir
from covanalyze.ir.program import Global
from covanalyze.ir.types import ANY, Type
from covanalyze.languages.java.globals import enum_constants, immutability
from covanalyze.languages.java.globals.mentions import is_assigned, seems_changed
from covanalyze.languages.java.globals.shared_objects import objects_in, shared_objects_in
from covanalyze.languages.java.library import JdkClass
from covanalyze.languages.java.program import ir_types
from covanalyze.languages.java.program.classes import UserClass, UserField
from covanalyze.languages.java.program.functions import Uses
from covanalyze.languages.java.program.initializers import (
    Initializer,
    initializers_of,
    reached_names,
)
from covanalyze.languages.java.program.reachability import ReachableCode
from covanalyze.languages.java.syntax.tree import Syntax
from covanalyze.symbolic import outside
from covanalyze.symbolic.cells import Items
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import Ref, Unmodelled, Value

_MAY_WRITE = re.compile(r"[(=]|\+\+|--")
# A test could not refill a collection that one of these methods has made.
_FIXED = re.compile(r"of|copyOf|ofEntries|asList|toList|(empty|singleton|unmodifiable)\w*")
_CREATIONS = ("object_creation_expression", "array_creation_expression", "array_initializer")


class StaticBlocks(Global):
    """The fields that a class's static blocks set up, all computed in one run."""

    constant = True

    def __init__(self, cls: UserClass) -> None:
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
    def fields(self) -> Sequence[UserField]:
        names = {node.text for block in self.blocks for node in block.descendants("identifier")}
        return [
            field
            for field in self.cls.own_fields.values()
            if field.static and field.name in names and field.node.kind != "enum_constant"
            if not (field.final and field.value) or _is_library_state(field)
        ]

    @cached_property
    def initializer(self) -> Initializer:
        nodes = [*self.blocks, *(field.node for field in self.fields)]
        bodies = self.cls.unit.hooks.static_bodies
        lower = partial(bodies.static_blocks, self.cls, self.blocks, self.fields)
        return Initializer(self.name, self.cls.node.line, self.cls, nodes, lower)

    @cached_property
    def finished(self) -> Sequence["StaticVariable"]:
        """The constants that have an initializer of their own, whose objects a block may change."""
        names = reached_names(self.cls, self.blocks)
        return [
            variable_of(field)
            for field in self.cls.own_fields.values()
            if field.static and field.name in names and field not in self.fields
            if variable_of(field).fixed_in_rows and variable_of(field).holds_state
        ]

    def _own_objects(self, m: Machine) -> set[Ref]:
        """Those of the `finished` fields, except what they share with another class's."""
        held = shared_objects_in([outside.initial_value(m, each) for each in self.finished])
        sources = [it for each in self.finished for it in each.sources]
        foreign = [it.contents() for it in sources if it.field.owner is not self.cls]
        foreign += [it for it in held if _enum_of(it) not in (None, self.cls)]
        return held - shared_objects_in(foreign)

    def run(self, m: Machine) -> bool:
        """Gives the `finished` objects what the blocks leave in them. False if that is unknown."""
        if not self._started:
            self._started = True
            opened = self._own_objects(m)
            try:
                for ref in opened:
                    ref.shared = False
                self._failed = outside.initial_value(m, self) is None
            finally:
                for ref in opened:
                    ref.shared = True
        return not self._failed


def blocks_of(cls: UserClass) -> StaticBlocks:
    return cls.analysis(StaticBlocks)


def _enum_of(ref: Ref) -> UserClass | None:
    return ref.type.cls.enum if isinstance(ref.type.cls, UserClass) else None


def _is_library_state(field: UserField) -> bool:
    """Whether it holds an array, a collection or another object of the JDK that can change."""
    type = field.declared.upper
    changeable = type.kind == "array" or isinstance(type.cls, JdkClass)
    return changeable and not immutability.is_immutable_type(type)


class StaticVariable(Global):
    """A static field as the evaluator sees it. `access.py` reads and writes it."""

    def __init__(self, field: UserField) -> None:
        self.field = field
        self.name = field.title

    @cached_property
    def _mentions(self) -> Sequence[Syntax]:
        """Where its file names it, or another variable of its name, outside its static blocks."""
        owner = self.field.owner
        found = owner.unit.source.occurrences(self.field.name)
        return [node for node in found if not blocks_of(owner).contains(node)]

    @cached_property
    def assignable(self) -> bool:
        """Whether code other than its class's initializers assigns it, or is likely to."""
        field, source = self.field, self.field.owner.unit.source
        if field.final:
            return False
        return (
            "private" not in field.modifiers
            or "volatile" in field.modifiers
            or "Setter" in field.lombok
            or field.reflected
            or source.may_hide(field.name)
            or any(map(is_assigned, self._mentions))
        )

    @cached_property
    def fixed_in_rows(self) -> bool:
        if self.assignable:
            return False
        value = self.field.value
        factory = value["name"].text if value and value.kind == "method_invocation" else ""
        fixed = (
            _FIXED.fullmatch(factory) and self.field.final and self.field.declared.kind != "array"
        )
        if fixed or not _is_library_state(self.field):
            return True
        return not any(map(seems_changed, [*self._mentions, *self._mentions_elsewhere()]))

    def _mentions_elsewhere(self) -> Iterator[Syntax]:
        field, own = self.field, self.field.owner.unit
        words = field.name, field.owner.simple
        paths = () if "private" in field.modifiers else own.index.naming(words, own.roots)
        for unit in map(own.project.find, paths):
            if unit and unit.path.absolute() != own.path.absolute():
                yield from unit.source.occurrences(field.name)

    @property
    def holds_state(self) -> bool:
        """Whether its type lets its object change."""
        return not immutability.is_immutable_type(self.field.declared)

    @property
    def may_change(self) -> bool:
        return self.holds_state or not self.field.final

    @cached_property
    def settable(self) -> bool:  # type: ignore[override]
        """A test can set a final field only by refilling its collection or array."""
        declared = self.field.declared
        collection = isinstance(declared.cls, JdkClass) and declared.simple in ir_types.CONTAINERS
        refillable = (collection and self._is_own_and_growable) or self._fixed_length is not None
        return not self.field.final or refillable

    @cached_property
    def _is_own_and_growable(self) -> bool:
        """Not if its initial object may have a fixed size, or be another static field's too."""
        field = self.field
        values = [field.value] if field.value else self._assigned_in_blocks()
        if all(each.bare.kind in _CREATIONS for each in values):
            return True
        helpers = [it for it in self._setup.functions if not isinstance(it, Initializer)]
        code = [*values, *(node for helper in helpers for node in helper.nodes)]
        calls = (it for node in code for it in (node, *node.descendants("method_invocation")))
        called = (it["name"].text for it in calls if it.kind == "method_invocation")
        others = [variable_of(it) for it in self._setup.fields if it is not field and it.static]
        is_shared = any(it.may_change and it.holds_state for it in others)
        return not (is_shared or any(map(_FIXED.fullmatch, called)))

    def _assigned_in_blocks(self) -> list[Syntax]:
        blocks = blocks_of(self.field.owner).blocks
        stores = [it for block in blocks for it in block.descendants("assignment_expression")]
        return [it["right"] for it in stores if it["left"].text == self.field.name]

    @cached_property
    def _setup(self) -> ReachableCode:
        return ReachableCode(
            initializers_of(self.field.owner).setters(self.field), initializes=False
        )

    @cached_property
    def leads_to_fixed(self) -> bool:
        """Whether its initial value may hold an object that rows take from another field."""
        if self.contents() is None:
            others = [variable_of(it) for it in self._setup.fields if it.static]
        else:
            others = [it for it in self.sources if it.objects & self.objects]
        return any(it.fixed_in_rows and it.may_change and it.objects for it in others)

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
        if self.fixed_in_rows:
            return ir_types.declared_type(self.field.declared) or ANY
        type = ir_types.input_type(self.field.declared)
        if not self.field.final:
            return type
        present = [each for each in type.candidates if each.kind not in ("none", "mock")]
        if self._fixed_length is not None:
            present = [replace(present[0], length=self._fixed_length)]
        return ir_types.guessed(self.field.declared, present[:1], type)

    @cached_property
    def initializer(self) -> Initializer:
        field = self.field
        return Initializer(self.name, field.node.line, field.owner, [field.node], self._lower)

    def _lower(self, uses: Uses) -> ir.Body:
        field, blocks, line = self.field, blocks_of(self.field.owner), self.field.node.line
        if field in blocks.fields:
            return (ir.Return(ir.Op(self._from_blocks, (), line), line),)
        return field.owner.unit.hooks.static_bodies.static_value(field, uses)

    def _from_blocks(self, m: Machine) -> Value:
        blocks = blocks_of(self.field.owner)
        self.initializer.inputs = blocks.initializer.inputs
        values = blocks.run(m) and outside.initial_value(m, blocks)
        if not isinstance(values, Ref):
            raise Unmodelled(self.name)
        return m.read(values, Items).slots[blocks.fields.index(self.field)]

    @cached_property
    def later_users(self) -> Sequence["StaticVariable"]:
        """The static fields whose initializers could change its object."""
        field, cls = self.field, self.field.owner
        return [
            variable_of(each)
            for each in (cls.own_fields.values() if self.fixed_in_rows and self.holds_state else ())
            if each.static and each.value and each.node.start > field.node.start
            if _MAY_WRITE.search(each.value.text) and field.name in reached_names(cls, [each.value])
        ]

    def contents(self) -> Value | None:
        """Its initial value with what the static blocks add to it, or None if that is unknown."""
        blocks, m = blocks_of(self.field.owner), self.field.owner.unit.program.machine()
        if self in blocks.finished and not blocks.run(m):
            return None
        return outside.initial_value(m, self)

    @cached_property
    def objects(self) -> set[Ref]:
        """Those in its `contents` that can change."""
        value = self.contents()
        return set() if value is None else objects_in(value)

    @property
    def sources(self) -> Sequence["StaticVariable"]:
        """The static fields that its value was computed from, once it has been."""
        found, waiting = {self: None}, [self]
        while waiting:
            each = waiting.pop()
            blocks = blocks_of(each.field.owner)
            inputs = [
                *each.initializer.inputs,
                *blocks.initializer.inputs * (each in blocks.finished),
            ]
            read = (variable_of(field) for field in inputs if field)
            new = dict.fromkeys(it for it in read if it not in found)
            found |= new
            waiting += new
        return list(found)[1:]


class EnumConstant(StaticVariable):
    """One whose constructor cannot be followed still has its identity, name and ordinal."""

    constant = True
    holds_state = True
    type = ANY

    @property
    def may_change(self) -> bool:
        fields = self.field.owner.instance_fields.values()
        return not all(it.final and immutability.is_immutable_type(it.declared) for it in fields)

    @cached_property
    def objects(self) -> set[Ref]:
        constant = self.contents()
        if not (isinstance(constant, Ref) and constant.initial):
            return set()
        return {constant}.union(*map(objects_in, constant.initial.parts()))

    def _lower(self, uses: Uses) -> ir.Body:
        line = self.field.node.line
        return (ir.Return(ir.Op(partial(enum_constants.create, self.field), (), line), line),)


def _new_variable(field: UserField) -> StaticVariable:
    return EnumConstant(field) if field.node.kind == "enum_constant" else StaticVariable(field)


def variable_of(field: UserField) -> StaticVariable:
    return field.analysis(_new_variable)
