"""How initializing one class may change the objects that another class's static fields hold.

That happens once in a JVM and no test can undo it, so a row that starts from such an object would
depend on which tests ran before. An initializer is cleared if a run follows it to its end, or if
all that it may reach only reads the object. Otherwise one of two things happens:

- If it is a *neighbour* of the field, rows do not know the object.
- If not, rows cannot have allowed for it, and a test that initializes its class is skipped.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from covanalyze import clock
from covanalyze.languages.java import constants, initialization, mentions
from covanalyze.languages.java.library import JdkClass
from covanalyze.languages.java.lowered import Initializer, Lowered
from covanalyze.languages.java.reach import Reach
from covanalyze.languages.java.shared_objects import Slot, containers_in, objects_in, slots_in
from covanalyze.languages.java.statics import Static
from covanalyze.symbolic.values import Ref

if TYPE_CHECKING:
    from covanalyze.languages.java.classes import UserClass, UserField
    from covanalyze.languages.java.static_fields import StaticVariable

# The depth of a type that does not say what it holds.
_ANY_DEPTH = 9


class Upsets:
    def __init__(self, cls: "UserClass") -> None:
        self._cls = cls
        self._machine = cls.unit.project.machine()

    # What this class's initializers may change

    def _reach(self, steps: Iterable[Initializer]) -> Reach:
        """Allows for calls on the objects and lambdas that static fields hold."""
        whole = self._cls.initialization.reach
        return Reach(steps, whole.created, whole.lambdas.items(), initializes=False)

    @cached_property
    def _unfollowed(self) -> Reach:
        """What may run in the initializers that no run follows to their end. Where one of them uses
        a static field of unknown value, that may hold whatever its own initializers let out."""
        m, own = self._machine, self._cls.initialization
        if all(each.field.owner is self._cls for each in _stateful(own.reach)):
            return Reach()
        using = [step for step in own.steps if _stateful(self._reach([step]))]
        steps = dict.fromkeys(it for it in using if not own.is_followed(m, it.nodes[0]))
        while True:
            reach = self._reach(steps)
            held = {each.field: each.contents() for each in _stateful(reach)}
            unknown = [field for field, it in held.items() if not initialization.is_known(it)]
            more = {step: None for it in unknown for step in it.owner.initialization.setters(it)}
            if more.keys() <= steps.keys():
                return reach
            steps |= more

    @cached_property
    def _slots(self) -> Sequence[Slot]:
        """The fields that those initializers use, in the objects that they can get at."""
        reach = self._unfollowed
        held = ((each.field, each.contents()) for each in _stateful(reach))
        statics = [Slot(None, field, value) for field, value in held if value is not None]
        inside = slots_in([slot.value for slot in statics])
        return [*statics, *(slot for slot in inside if slot.field in reach.fields)]

    @cached_property
    def assigned(self) -> set[tuple[Ref, "UserField"]]:
        stored = self._unfollowed.stored
        return {(it.holder, it.field) for it in self._slots if it.holder and it.field in stored}

    @cached_property
    def changed(self) -> set[Ref]:
        found = {holder for holder, _ in self.assigned}
        exposed: dict[UserField, set[Ref]] = {}
        for slot in self._slots:
            exposed.setdefault(slot.field, set()).update(containers_in(slot.value))
        for field, containers in exposed.items():
            if containers and not all(_only_reads(it, field) for it in self._unfollowed.functions):
                found |= containers
        return found

    @cached_property
    @clock.stopped()
    def victims(self) -> Sequence["StaticVariable"]:
        """The static fields of other classes that rows would start from, and that it may change."""
        m = self._machine
        return [
            each
            for each in (_stateful(self._cls.initialization.reach) if self.changed else ())
            if each.field.owner is not self._cls and each.fixed_in_rows and each.is_set_up(m)
            if not self.changed.isdisjoint(each.objects)
        ]

    @cached_property
    def unforeseen(self) -> "StaticVariable | None":
        """A victim whose rows do not allow for this class."""
        for victim in self.victims:
            if self._cls not in victim.field.owner.upsets.neighbours and victim.is_spared:
                return victim
        return None

    # What may change the objects that this class's fields hold

    @cached_property
    @clock.stopped()
    def neighbours(self) -> Sequence["UserClass"]:
        """The other classes of its file, and those whose initializers name its top-level class."""
        unit, top = self._cls.unit, self._cls.name.partition(".")[0]
        found = [cls for cls in unit.every_class() if cls is not self._cls]
        names = {top, *(name for name, it in self._cls.own_fields.items() if it.static)}
        words = "|".join(map(re.escape, names))
        likely = re.compile(rf"\bstatic\s*\{{|\benum\s|\bstatic\s[^;(){{}}=]*=[^;]*?\b({words})\b")
        index = unit.project.index
        for path in index.naming([top], unit.roots):
            if path.absolute() == unit.path.absolute():
                continue
            other = likely.search(index.texts_in(path.parent)[path]) and unit.project.unit(path)
            for cls in other.every_class() if other else ():
                nodes = [step.nodes[0] for step in cls.initialization.steps]
                nodes += [each.node for each in cls.constructors] if cls.kind == "enum" else []
                if not names.isdisjoint(initialization.reached_names(cls, nodes)):
                    found.append(cls)
        return found

    def _culprits(self, variable: "StaticVariable") -> Iterator["Upsets"]:
        """The neighbours that may change what one of this class's fields holds."""
        if variable.may_change and variable.objects:
            yield from (it.upsets for it in self.neighbours if variable in it.upsets.victims)

    def spares(self, variable: "StaticVariable") -> bool:
        return not any(self._culprits(variable))

    def spares_field(self, constant: "StaticVariable", slot: Slot) -> bool:
        """For a field of one of this enum's constants."""
        return not any(
            (slot.holder, slot.field) in each.assigned or each.changed & objects_in(slot.value)
            for each in self._culprits(constant)
        )


def _stateful(reach: Reach) -> list["StaticVariable"]:
    """The static fields in use whose objects can change. `values()` names no enum constant, so a
    use of an enum's instance field counts for them all."""
    fields = [field for field in reach.fields if field.static]
    for enum in dict.fromkeys(it.owner.enum for it in reach.fields if not it.static):
        own = enum.own_fields.values() if enum else ()
        fields += [field for field in own if field.node.kind == "enum_constant"]
    variables = (field.variable for field in dict.fromkeys(fields))
    return [each for each in variables if each.holds_state and each.may_change]


def _depth(type: Static) -> int:
    """How many arrays or collections lie between a value of this type and what cannot change, or is
    an object of the project's, whose own fields are judged."""
    if type.kind == "array":
        return 1 + _depth(type.element)
    if constants.is_immutable_type(type) or not (
        type.cls is None or isinstance(type.cls, JdkClass)
    ):
        return 0
    return 1 + max(map(_depth, type.args), default=_ANY_DEPTH)


def _only_reads(function: Lowered, field: "UserField") -> bool:
    """Whether the function leaves as they are the arrays and collections that the field holds."""
    if field not in function.uses.fields:
        return True
    names = [it for node in function.nodes for it in mentions.within(node, field.name)]
    if not field.static and getattr(function, "constructor", False):
        names = [name for name in names if mentions.is_of_another_object(name)]
    elif not names:
        return False
    depth = max(1, _depth(field.declared))
    return all(mentions.is_only_read(name, depth, function) for name in names)
