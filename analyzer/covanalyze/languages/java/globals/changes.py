"""Which of the objects in static fields some code may change, where no run follows that code.

An object of the project's stays as it is unless the code assigns one of its fields. An array or a
library object does so only if each use of a field that holds it is known to be a mere read.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property

from covanalyze.languages.java.globals import immutability, initialization, mentions
from covanalyze.languages.java.globals.shared_objects import Slot, containers_in, slots_in
from covanalyze.languages.java.globals.variables import StaticVariable, variable_of
from covanalyze.languages.java.library import JdkClass
from covanalyze.languages.java.program.classes import UserField
from covanalyze.languages.java.program.functions import Lowered, UserMethod
from covanalyze.languages.java.program.initializers import initializers_of
from covanalyze.languages.java.program.reachability import ReachableCode
from covanalyze.languages.java.program.types import StaticType
from covanalyze.symbolic.values import Ref

# The depth of a type that does not say what it holds.
_ANY_DEPTH = 9


class Changes:
    """What these functions may change. `whole` is all that they may run, initializers included."""

    def __init__(self, functions: Iterable[Lowered], whole: ReachableCode) -> None:
        self._functions = list(functions)
        self._whole = whole

    @cached_property
    def _reach(self) -> ReachableCode:
        """The functions' own code. Where they use a static field of unknown value, the code that
        sets the field counts too, since it may have stored any object that it could get at."""
        functions = self._functions
        while True:
            reach = self._whole.without_initializers(functions)
            held = {each.field: each.contents() for each in stateful(reach)}
            unknown = [field for field, it in held.items() if not initialization.is_known(it)]
            more = [step for it in unknown for step in initializers_of(it.owner).setters(it)]
            if all(step in reach for step in more):
                return reach
            functions = [*functions, *more]

    @cached_property
    def _slots(self) -> Sequence[Slot]:
        """The fields that the code uses, in the objects that it can get at."""
        held = ((each.field, each.contents()) for each in stateful(self._reach))
        static_slots = [Slot(None, field, value) for field, value in held if value is not None]
        inside = slots_in([slot.value for slot in static_slots])
        return [*static_slots, *(slot for slot in inside if slot.field in self._reach.fields)]

    @cached_property
    def assigned(self) -> set[tuple[Ref, UserField]]:
        stored = self._reach.stored
        return {(it.holder, it.field) for it in self._slots if it.holder and it.field in stored}

    @cached_property
    def objects(self) -> set[Ref]:
        found = {holder for holder, _ in self.assigned}
        exposed: dict[UserField, set[Ref]] = {}
        for slot in self._slots:
            exposed.setdefault(slot.field, set()).update(containers_in(slot.value))
        for field, containers in exposed.items():
            if containers and not all(_only_reads(it, field) for it in self._reach.functions):
                found |= containers
        return found

    @cached_property
    def victims(self) -> Sequence[StaticVariable]:
        """The static fields that hold such an object, and that rows would start from."""
        return [
            each
            for each in (stateful(self._whole) if self._functions and self.objects else ())
            if each.fixed_in_rows
            and initialization.is_set_up(each.field.owner.unit.program.machine(), each)
            if not self.objects.isdisjoint(each.objects)
        ]


def stateful(reach: ReachableCode) -> list[StaticVariable]:
    """The static fields in use whose objects can change. `values()` names no enum constant, so a
    use of an enum's instance field counts for them all."""
    fields = [field for field in reach.fields if field.static]
    for enum in dict.fromkeys(it.owner.enum for it in reach.fields if not it.static):
        own = enum.own_fields.values() if enum else ()
        fields += [field for field in own if field.node.kind == "enum_constant"]
    variables = (variable_of(field) for field in dict.fromkeys(fields))
    return [each for each in variables if each.holds_state and each.may_change]


def _depth(type: StaticType) -> int:
    """How many arrays or collections lie between a value of this type and what cannot change, or is
    an object of the project's, whose own fields are judged."""
    if type.kind == "array":
        return 1 + _depth(type.element)
    if immutability.is_immutable_type(type) or not (
        type.cls is None or isinstance(type.cls, JdkClass)
    ):
        return 0
    return 1 + max(map(_depth, type.args), default=_ANY_DEPTH)


def _only_reads(function: Lowered, field: UserField) -> bool:
    """Whether the function leaves as they are the arrays and collections that the field holds."""
    if field not in function.uses.fields:
        return True
    names = [it for node in function.nodes for it in mentions.within(node, field.name)]
    if not field.static and isinstance(function, UserMethod) and function.constructor:
        names = [name for name in names if mentions.is_of_another_object(name)]
    elif not names:
        return False
    depth = max(1, _depth(field.declared))
    return all(mentions.is_only_read(name, depth, function) for name in names)
