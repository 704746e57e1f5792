"""Test pollution: initializing one class may change what another class's static field holds.

With `class Plugin { static { Registry.NAMES.add("x"); } }`, the field `NAMES` is a *victim*.
That happens once in a JVM and no test can undo it, so a row that starts from such an object would
depend on which tests ran before. An initializer is harmless if a run follows it to its end, or if
all that it may reach only reads the object. Otherwise one of two things happens:

- If its class is among the `neighbours` of the field's class, rows take the object as unknown.
- If not, rows cannot have allowed for it, and a test that initializes its class is skipped.
"""

import re
from collections.abc import Sequence
from functools import cached_property

from covanalyze.base import clock
from covanalyze.languages.java.globals.changes import Changes, stateful
from covanalyze.languages.java.globals.initialization import initialization_of
from covanalyze.languages.java.globals.shared_objects import Slot, objects_in
from covanalyze.languages.java.globals.variables import StaticVariable, variable_of
from covanalyze.languages.java.program.classes import UserClass, UserField
from covanalyze.languages.java.program.initializers import initializers_of, reached_names
from covanalyze.languages.java.program.reachability import ReachableCode


class Pollution:
    """One class as a polluter of other classes' fields, and as the owner of victims."""

    def __init__(self, cls: UserClass) -> None:
        self._cls = cls

    # What this class's initializers may change

    @cached_property
    def changes(self) -> Changes:
        """What may be changed by those of its initializers that no run follows to their end."""
        own, m = initialization_of(self._cls), self._cls.unit.program.machine()
        foreign = any(each.field.owner is not self._cls for each in stateful(own.reach))
        using = [
            it
            for it in initializers_of(self._cls).steps
            if foreign and stateful(own.reach.without_initializers([it]))
        ]
        return Changes([it for it in using if not own.is_followed(m, it.nodes[0])], own.reach)

    @cached_property
    @clock.stopped()
    def victims(self) -> Sequence[StaticVariable]:
        return [each for each in self.changes.victims if each.field.owner is not self._cls]

    @cached_property
    def unforeseen(self) -> StaticVariable | None:
        """A victim whose rows do not allow for this class."""
        for victim in self.victims:
            if self._cls not in pollution_of(victim.field.owner).neighbours and is_unpolluted(
                victim
            ):
                return victim
        return None

    # What may change the objects that this class's fields hold

    @cached_property
    @clock.stopped()
    def neighbours(self) -> Sequence[UserClass]:
        """The other classes of its file, and those whose initializers name its top-level class."""
        unit, top = self._cls.unit, self._cls.name.partition(".")[0]
        found = [cls for cls in unit.every_class() if cls is not self._cls]
        names = {top, *(name for name, it in self._cls.own_fields.items() if it.static)}
        words = "|".join(map(re.escape, names))
        likely = re.compile(rf"\bstatic\s*\{{|\benum\s|\bstatic\s[^;(){{}}=]*=[^;]*?\b({words})\b")
        index = unit.index
        for path in index.naming([top], unit.roots):
            if path.absolute() == unit.path.absolute():
                continue
            other = likely.search(index.texts_in(path.parent)[path]) and unit.project.find(path)
            for cls in other.every_class() if other else ():
                nodes = [step.nodes[0] for step in initializers_of(cls).steps]
                nodes += [each.node for each in cls.constructors] if cls.kind == "enum" else []
                if not names.isdisjoint(reached_names(cls, nodes)):
                    found.append(cls)
        return found

    def _polluters(self, variable: StaticVariable) -> list[Changes]:
        """The changes by neighbours that concern one of this class's fields."""
        others = self.neighbours if variable.may_change and variable.objects else ()
        return [pollution_of(it).changes for it in others if variable in pollution_of(it).victims]

    def is_clean(self, variable: StaticVariable) -> bool:
        """Whether no neighbour changes the object in this field of the class."""
        return not self._polluters(variable)

    def is_field_clean(self, constant: StaticVariable, slot: Slot) -> bool:
        """The same for a field of one of this enum's constants."""
        return not any(
            (slot.holder, slot.field) in each.assigned or each.objects & objects_in(slot.value)
            for each in self._polluters(constant)
        )


def pollution_of(cls: UserClass) -> Pollution:
    return cls.analysis(Pollution)


def is_unpolluted(variable: StaticVariable) -> bool:
    """Whether it holds the same, whichever of its neighbours have been initialized."""
    return variable.field.analysis(_is_unpolluted)


def _is_unpolluted(field: UserField) -> bool:
    variable = variable_of(field)
    if variable.contents() is None:
        return True
    own = [] if field.node.kind == "enum_constant" else [variable]  # judged field by field
    return all(pollution_of(each.field.owner).is_clean(each) for each in (*own, *variable.sources))


def first_polluted(reach: ReachableCode) -> StaticVariable | None:
    """A static field in use whose value may depend on which classes have been initialized."""
    for each in [*stateful(reach), *(variable_of(field) for field in reach.fields if field.static)]:
        if each.fixed_in_rows and not (
            is_unpolluted(each) and pollution_of(each.field.owner).is_clean(each)
        ):
            return each
    return None
