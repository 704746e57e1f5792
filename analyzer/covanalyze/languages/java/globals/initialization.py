"""What the initialization of a class (JLS 12.4) means for the code that sets it off."""

import math
from collections.abc import Sequence
from functools import cached_property

from covanalyze.ir.data import Cause
from covanalyze.languages.java.globals.variables import StaticVariable, blocks_of, variable_of
from covanalyze.languages.java.library.effects import PURE
from covanalyze.languages.java.program.classes import UserClass, UserField
from covanalyze.languages.java.program.functions import Lowered, Synthetic
from covanalyze.languages.java.program.initializers import Initializer, initializers_of
from covanalyze.languages.java.program.reachability import ReachableCode
from covanalyze.languages.java.syntax.tree import Syntax
from covanalyze.symbolic import outside
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.signals import Unsure
from covanalyze.symbolic.values import Ref, Value


class Initialization:
    def __init__(self, cls: UserClass) -> None:
        self._cls = cls
        self._initializers = initializers_of(cls)
        self._until: dict[int, ReachableCode] = {}
        self._matters: dict[Lowered, bool] = {}

    def _reach(self, steps: Sequence[Initializer]) -> ReachableCode:
        above = [
            step for cls in self._initializers.classes[1:] for step in initializers_of(cls).steps
        ]
        return ReachableCode([*above, *steps], begun=self._initializers.classes)

    @cached_property
    def reach(self) -> ReachableCode:
        return self._reach(self._initializers.steps)

    def until(self, offset: int) -> ReachableCode:
        """What may run before the initializer that stands at this offset has ended."""
        steps = [step for step in self._initializers.steps if step.nodes[0].start <= offset]
        if len(steps) not in self._until:
            self._until[len(steps)] = self._reach(steps)
        return self._until[len(steps)]

    @cached_property
    def disturbs(self) -> bool:
        """Whether it may change an object that was there before it began."""
        unseen = self.reach.is_open or self.reach.stores_by_handle
        return unseen or any(map(self._is_foreign_state, self.reach.fields))

    def _is_foreign_state(self, field: UserField) -> bool:
        if field.owner is self._cls:
            return False
        return variable_of(field).may_change if field.static else field in self.reach.stored

    def changes_object_in(self, m: Machine, field: UserField, before: float = math.inf) -> bool:
        """Whether the initializers before this offset may change what another class's field holds.

        A run stops where it would change a shared object. So an initializer that uses the field has
        left the object alone if a run gets to its end.
        """
        users = self._users.get(field, ()) if field in self.reach.fields else ()
        return not all(self.is_followed(m, it) for it in users if it.start < before)

    @cached_property
    def _users(self) -> dict[UserField, list[Syntax]]:
        """For each field, the initializers that use it other than through another class's."""
        found: dict[UserField, list[Syntax]] = {}
        for step in self._initializers.steps:
            for field in ReachableCode([step], initializes=False).fields:
                found.setdefault(field, []).append(step.nodes[0])
        return found

    def is_followed(self, m: Machine, node: Syntax) -> bool:
        """Whether a run gets to the end of the static block, or of the field's initializer."""
        fields = self._cls.own_fields.values()
        field = next((it for it in fields if it.node.start == node.start), None)
        if field is None:
            return blocks_of(self._cls).run(m)
        return is_known(outside.initial_value(m, variable_of(field)))

    @cached_property
    def _set_by_rows(self) -> Sequence[UserField]:
        """The fields of other classes that it may change, and that a row which reads them sets."""
        stored = self.reach.stored
        return [
            field
            for field in self.reach.fields
            if field.static and field.owner is not self._cls
            if field in stored
            or (variable_of(field).holds_state and not variable_of(field).fixed_in_rows)
        ]

    def matters_to(self, function: Lowered) -> bool:
        """Whether a call's result may depend on its being the first to use the class."""
        if function not in self._matters:
            by_handle = self.reach.stores_by_handle
            may_matter = by_handle or self._set_by_rows
            fields = ReachableCode([function], initializes=False).fields if may_matter else ()
            self._matters[function] = any(
                field in self._set_by_rows or (by_handle and not field.final) for field in fields
            )
        return self._matters[function]

    @cached_property
    def is_noticeable(self) -> bool:
        """Whether a test can tell when it happens: it may print, or use up a stub's results."""
        return self.disturbs or any(each.effect is not PURE for each in self.reach.library)

    @cached_property
    def needed_before(self) -> Sequence[UserClass]:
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
                it in stateful and it in initialization_of(above).reach.initialized
                for it in chain[:at]
            )
        ]


def initialization_of(cls: UserClass) -> Initialization:
    return cls.analysis(Initialization)


def is_known(value: Value | None) -> bool:
    """An enum constant has a value even where its constructor cannot be followed."""
    if isinstance(value, Ref) and value.initial:
        return value.initial.rest is None
    return value is not None


def is_under_way(m: Machine) -> bool:
    """Whether the run is that of an initializer, and not of a row."""
    return bool(m.stack) and isinstance(m.stack[0], Initializer)


def note_dependency(m: Machine) -> None:
    """The run uses a dependency's code or data, so no proof may rest on what it computes."""
    if m.stack and isinstance(initializer := m.stack[0], Initializer):
        initializer.inputs.append(None)


def _running(m: Machine) -> Sequence[UserClass]:
    """The classes whose initialization has begun before the run."""
    owner = m.stack[0].owner if m.stack and isinstance(m.stack[0], Lowered) else None
    return initializers_of(owner).classes if owner else ()


def use(m: Machine, cls: UserClass) -> None:
    """The run uses the class, perhaps as the first code to do so."""
    if cls.compiled:
        m.initialized[cls] = None
    elif m.concrete and cls not in m.initialized:
        m.initialized[cls] = None
        function = m.stack[0] if m.started else None
        if (
            isinstance(function, Lowered)
            and cls not in _running(m)
            and initialization_of(cls).matters_to(function)
        ):
            raise Unsure(Cause("unmodelled", f"initializing {cls.name}", m.line))
    elif m.proving and cls not in _running(m) and initialization_of(cls).disturbs:
        m.unknowns.havoc_escaped(Cause("unmodelled", f"initializing {cls.name}", m.line))


def is_set_up(m: Machine, variable: StaticVariable) -> bool:
    """Whether we know what initialization leaves in the object that a static field holds."""
    blocks = blocks_of(variable.field.owner)
    if variable in blocks.finished and not blocks.run(m):
        return False
    if not (variable.fixed_in_rows and variable.holds_state):
        return True
    if may_have_changed(m, variable.field):
        return False
    if m.stack and isinstance(m.stack[0], Synthetic):
        return True
    return all(outside.initial_value(m, each) is not None for each in variable.later_users)


def may_have_changed(m: Machine, field: UserField) -> bool:
    """Whether initializing another class that the run has used may have changed the object that
    this field holds."""
    if m.stack and isinstance(step := m.stack[0], Initializer):
        own, start = step.owner, min((node.start for node in step.nodes), default=0)
        return bool(
            own
            and own is not field.owner
            and initialization_of(own).changes_object_in(m, field, start)
        )
    others = [it for it in (*_running(m), *m.initialized) if it is not field.owner]
    return any(
        initialization_of(it).changes_object_in(m, field)
        for it in others
        if isinstance(it, UserClass) and not it.compiled
    )
