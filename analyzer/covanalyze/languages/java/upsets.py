"""How initializing one class may change the objects that another class's static fields hold.

That happens once in a JVM and no test can undo it, so a row that starts from such an object would
depend on which tests ran before. An initializer is cleared if a run follows it to its end, or if
all that it may reach only reads the object. Otherwise one of two things happens:

- If it is a *neighbour* of the field, rows do not know the object.
- If not, rows cannot have allowed for it, and a test that initializes its class is skipped.
"""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from covanalyze.base import clock
from covanalyze.languages.java import initialization
from covanalyze.languages.java.changes import Changes, stateful
from covanalyze.languages.java.reach import Reach
from covanalyze.languages.java.shared_objects import Slot, objects_in

if TYPE_CHECKING:
    from covanalyze.languages.java.classes import UserClass
    from covanalyze.languages.java.static_fields import StaticVariable


class Upsets:
    def __init__(self, cls: "UserClass") -> None:
        self._cls = cls

    # What this class's initializers may change

    @cached_property
    def changes(self) -> Changes:
        """By those that no run follows to their end."""
        own, m = self._cls.initialization, self._cls.unit.project.machine()
        foreign = any(each.field.owner is not self._cls for each in stateful(own.reach))
        using = [
            it for it in own.steps if foreign and stateful(own.reach.without_initializers([it]))
        ]
        return Changes([it for it in using if not own.is_followed(m, it.nodes[0])], own.reach)

    @cached_property
    @clock.stopped()
    def victims(self) -> Sequence["StaticVariable"]:
        return [each for each in self.changes.victims if each.field.owner is not self._cls]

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

    def _culprits(self, variable: "StaticVariable") -> list[Changes]:
        """The changes by neighbours that concern one of this class's fields."""
        others = self.neighbours if variable.may_change and variable.objects else ()
        return [it.upsets.changes for it in others if variable in it.upsets.victims]

    def spares(self, variable: "StaticVariable") -> bool:
        return not self._culprits(variable)

    def spares_field(self, constant: "StaticVariable", slot: Slot) -> bool:
        """For a field of one of this enum's constants."""
        return not any(
            (slot.holder, slot.field) in each.assigned or each.objects & objects_in(slot.value)
            for each in self._culprits(constant)
        )


def first_upset(reach: Reach) -> "StaticVariable | None":
    """A static field in use whose value may depend on which classes have been initialized."""
    for each in [*stateful(reach), *(field.variable for field in reach.fields if field.static)]:
        if each.fixed_in_rows and not (each.is_spared and each.field.owner.upsets.spares(each)):
            return each
    return None
