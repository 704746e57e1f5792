"""The code that initializing a class runs (JLS 12.4.2)."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property, partial

from covanalyze.ir import nodes as ir
from covanalyze.languages.java.program.classes import UserClass, UserField
from covanalyze.languages.java.program.functions import Synthetic, Uses
from covanalyze.languages.java.syntax.tree import Syntax

_NAME = re.compile(r"(?<![\w.])[^\W\d]")


class Initializer(Synthetic):
    """Part of a class's initialization. `nodes` are the declarations that it runs."""

    def __init__(
        self,
        name: str,
        line: int,
        cls: UserClass,
        nodes: Sequence[Syntax],
        lower: Callable[[Uses], ir.Body],
    ) -> None:
        super().__init__(name, line, lower, owner=cls)
        self.nodes = nodes
        # The static fields that its run has read. None stands for state that could have changed.
        self.inputs: list[UserField | None] = []


class StaticInitializers:
    def __init__(self, cls: UserClass) -> None:
        self._cls = cls

    @cached_property
    def classes(self) -> Sequence[UserClass]:
        """The class itself, and the supertypes that are initialized before it."""
        found = [each.cls for each in self._cls.ancestors.values()]
        return [
            cls
            for cls in found
            if isinstance(cls, UserClass)
            if cls is self._cls
            or cls.kind != "interface"
            or any(it.has_receiver and not it.abstract for it in cls.own_methods)
        ]

    @cached_property
    def steps(self) -> Sequence[Initializer]:
        """The class's own initializers in order, except those that are only numbers."""
        cls, bodies = self._cls, self._cls.unit.hooks.static_bodies
        if cls.compiled:
            return ()
        lowerings = [
            (node, partial(bodies.static_block, cls, node))
            for node in cls.declarations
            if node.kind == "static_initializer"
        ]
        for field in cls.own_fields.values():
            if field.node.kind == "enum_constant":
                lowerings.append((field.node, partial(bodies.enum_constant, field)))
            elif field.static and field.value and _NAME.search(field.value.text):
                lowerings.append((field.node, partial(bodies.static_value, field)))
        lowerings.sort(key=lambda pair: pair[0].start)
        return [Initializer(cls.name, node.line, cls, [node], lower) for node, lower in lowerings]

    def setters(self, field: UserField) -> Sequence[Initializer]:
        """The initializer of one of its static fields, and the static blocks that use the field."""
        return [
            step
            for step in self.steps
            if step.nodes[0].start == field.node.start
            or (step.nodes[0].kind == "static_initializer" and field in step.uses.fields)
        ]


def initializers_of(cls: UserClass) -> StaticInitializers:
    return cls.analysis(StaticInitializers)


def reached_names(cls: UserClass, nodes: Sequence[Syntax]) -> set[str]:
    """Those in the nodes, and in the class's methods and static fields that these lead to."""
    own = [(it.simple, it.node) for it in cls.own_methods]
    own += [(it.name, it.node) for it in cls.own_fields.values() if it.static]
    names: set[str] = set()
    while nodes:
        new = {it.text for node in nodes for it in node.descendants("identifier")} - names
        names |= new
        nodes = [node for name, node in own if name in new]
    return names
