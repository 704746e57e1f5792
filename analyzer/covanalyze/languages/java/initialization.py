"""The initialization of a class (JLS 12.4): what it runs, and what that means for other code."""

import math
import re
from collections.abc import Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING

from covanalyze.ir.data import Cause
from covanalyze.languages.java import classes
from covanalyze.languages.java.library.effects import PURE
from covanalyze.languages.java.lowered import Initializer, Lowered
from covanalyze.languages.java.reach import Reach
from covanalyze.languages.java.syntax import Syntax
from covanalyze.symbolic import outside
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.signals import Unsure
from covanalyze.symbolic.values import Value

if TYPE_CHECKING:
    from covanalyze.languages.java.classes import UserClass, UserField

_NAME = re.compile(r"(?<![\w.])[^\W\d]")


class Initialization:
    def __init__(self, cls: "UserClass") -> None:
        self._cls = cls
        self._until: dict[int, Reach] = {}
        self._matters: dict[Lowered, bool] = {}

    @cached_property
    def classes(self) -> Sequence["UserClass"]:
        """The class itself, and the supertypes that are initialized before it."""
        found = [each.cls for each in self._cls.ancestors.values()]
        return [
            cls
            for cls in found
            if isinstance(cls, classes.UserClass)
            if cls is self._cls
            or cls.kind != "interface"
            or any(it.has_receiver and not it.abstract for it in cls.own_methods)
        ]

    @cached_property
    def steps(self) -> Sequence[Initializer]:
        """The class's own initializers in order, except those that are only numbers."""
        from covanalyze.languages.java import bodies

        cls = self._cls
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

    def setters(self, field: "UserField") -> Sequence[Initializer]:
        """The initializer of one of its static fields, and the static blocks that use the field."""
        return [
            step
            for step in self.steps
            if step.nodes[0].start == field.node.start
            or (step.nodes[0].kind == "static_initializer" and field in step.uses.fields)
        ]

    def _reach(self, steps: Sequence[Initializer]) -> Reach:
        above = [step for cls in self.classes[1:] for step in cls.initialization.steps]
        return Reach([*above, *steps], begun=self.classes)

    @cached_property
    def reach(self) -> Reach:
        return self._reach(self.steps)

    def until(self, offset: int) -> Reach:
        """What may run before the initializer that stands at this offset has ended."""
        steps = [step for step in self.steps if step.nodes[0].start <= offset]
        if len(steps) not in self._until:
            self._until[len(steps)] = self._reach(steps)
        return self._until[len(steps)]

    @cached_property
    def disturbs(self) -> bool:
        """Whether it may change an object that was there before it began."""
        unseen = self.reach.is_open or self.reach.stores_by_handle
        return unseen or any(map(self._is_foreign_state, self.reach.fields))

    def _is_foreign_state(self, field: "UserField") -> bool:
        if field.owner is self._cls:
            return False
        return field.variable.may_change if field.static else field in self.reach.stored

    def changes_object_in(self, m: Machine, field: "UserField", before: float = math.inf) -> bool:
        """For a field of another class, and the initializers before this offset. One that changes a
        constant's object cannot be followed to its end, so any that uses the field must be."""
        users = self._users.get(field, ()) if field in self.reach.fields else ()
        return not all(self.is_followed(m, it) for it in users if it.start < before)

    @cached_property
    def _users(self) -> dict["UserField", list[Syntax]]:
        """For each field, the initializers that use it other than through another class's."""
        found: dict[UserField, list[Syntax]] = {}
        for step in self.steps:
            for field in Reach([step], initializes=False).fields:
                found.setdefault(field, []).append(step.nodes[0])
        return found

    def is_followed(self, m: Machine, node: Syntax) -> bool:
        """Whether a run gets to the end of the static block, or of the field's initializer."""
        fields = self._cls.own_fields.values()
        field = next((it for it in fields if it.node.start == node.start), None)
        if field is None:
            return self._cls.static_blocks.run(m)
        return is_known(outside.initial_value(m, field.variable))

    @cached_property
    def _set_by_rows(self) -> Sequence["UserField"]:
        """The fields of other classes that it may change, and that a row which reads them sets."""
        stored = self.reach.stored
        return [
            field
            for field in self.reach.fields
            if field.static and field.owner is not self._cls
            if field in stored or (field.variable.holds_state and not field.variable.fixed_in_rows)
        ]

    def matters_to(self, function: Lowered) -> bool:
        """Whether a call's result may depend on its being the first to use the class."""
        if function not in self._matters:
            by_handle = self.reach.stores_by_handle
            may_matter = by_handle or self._set_by_rows
            fields = Reach([function], initializes=False).fields if may_matter else ()
            self._matters[function] = any(
                field in self._set_by_rows or (by_handle and not field.final) for field in fields
            )
        return self._matters[function]

    @cached_property
    def is_noticeable(self) -> bool:
        """Whether a test can tell when it happens: it may print, or use up a stub's results."""
        return self.disturbs or any(each.effect is not PURE for each in self.reach.library)

    @cached_property
    def needed_before(self) -> Sequence["UserClass"]:
        """The superclasses whose initializers use this class or one between, topmost first.

        Such a superclass sees null in the fields of a subclass that is used first, and may keep it.
        Programs avoid that by using the superclass first, and rows assume so.
        """
        chain = self._cls.superclasses
        stateful = [each for each in chain if any(it.static for it in each.own_fields.values())]
        return [
            above
            for at, above in reversed(list(enumerate(chain)))
            if any(
                it in stateful and it in above.initialization.reach.initialized for it in chain[:at]
            )
        ]


def is_known(value: Value | None) -> bool:
    """An enum constant has a value even where its constructor cannot be followed."""
    return value is not None and getattr(getattr(value, "initial", None), "rest", None) is None


def is_under_way(m: Machine) -> bool:
    """Whether the run is that of an initializer, and not of a row."""
    return bool(m.stack) and isinstance(m.stack[0], Initializer)


def _running(m: Machine) -> Sequence["UserClass"]:
    """The classes whose initialization has begun before the run."""
    owner = getattr(m.stack[0], "owner", None) if m.stack else None
    return owner.initialization.classes if isinstance(owner, classes.UserClass) else ()


def use(m: Machine, cls: "UserClass") -> None:
    """The run uses the class, perhaps as the first code to do so."""
    if m.concrete and cls not in m.initialized:
        m.initialized[cls] = None
        function = m.stack[0] if m.started else None
        if (
            isinstance(function, Lowered)
            and cls not in _running(m)
            and cls.initialization.matters_to(function)
        ):
            raise Unsure(Cause("unmodelled", f"initializing {cls.name}", m.line))
    elif m.proving and cls not in _running(m) and cls.initialization.disturbs:
        m.unknowns.havoc_escaped(Cause("unmodelled", f"initializing {cls.name}", m.line))


def may_have_changed(m: Machine, field: "UserField") -> bool:
    """Whether initializing another class that the run has used may have changed the object that
    this field holds."""
    if m.stack and isinstance(step := m.stack[0], Initializer):
        own, start = step.owner, min((node.start for node in step.nodes), default=0)
        return bool(
            own and own is not field.owner and own.initialization.changes_object_in(m, field, start)
        )
    others = [it for it in (*_running(m), *m.initialized) if it is not field.owner]
    return any(
        it.initialization.changes_object_in(m, field)
        for it in others
        if isinstance(it, classes.UserClass)
    )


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
