"""Whether Mockito's `@InjectMocks` gives exactly the object that a row means.

Mockito calls the biggest constructor, with any mock that fits each parameter. If there is only one
without parameters, it fills in each field that is neither final nor static: by type, then by name,
and through the field's setter if there is one. From version 5.2 it also compares type arguments.
Where it cannot inject, it says nothing, so every doubt here is a no.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from covanalyze.languages.java.inputs.preparing import Step
from covanalyze.languages.java.program import types
from covanalyze.languages.java.program.classes import UserClass, UserField
from covanalyze.languages.java.program.functions import UserMethod
from covanalyze.languages.java.program.types import OBJECT, StaticType


class Slot(NamedTuple):
    """A collaborator of the class under test: a constructor's parameter, or else a `field` that
    `step` fills in. Its mock is the test class's field `name`, which is declared of `type`."""

    path: str
    name: str
    type: StaticType
    field: UserField | None = None
    step: Step | None = None


def only_assigns(setter: UserMethod, field: UserField) -> bool:
    body = setter.node.get("body")
    if body is None or [*setter.formal_types] != [field.declared] or setter.owner.compiled:
        return False
    name, given = re.escape(field.name), re.escape(setter.formal_names[0])
    target = rf"this\.{name}" if name == given else rf"(this\.)?{name}"
    is_own = setter.owner is field.owner
    return is_own and bool(re.fullmatch(rf"\{{\s*{target}\s*=\s*{given}\s*;\s*\}}", body.text))


def _may_fit(slot: Slot, declared: StaticType) -> bool:
    return types.is_subtype(slot.type.erased, declared.erased) is not False


def is_exact(cls: UserClass, constructor: UserMethod, slots: Sequence[Slot]) -> bool:
    """There is a slot for each of the constructor's parameters."""
    count = len(constructor.formals)
    rivals = (it for it in cls.constructors if it is not constructor and len(it.formals) >= count)
    if any(rivals) or cls.lombok.unmodelled:
        return False
    if count:
        fits = (
            sum(_may_fit(it, declared) for it in slots) for declared in constructor.formal_types
        )
        return len(slots) == count and all(each == 1 for each in fits)
    if cls.superclasses[-1].supertypes[0] != OBJECT:
        return False  # the private fields of that superclass are not known
    filled = {slot.field for slot in slots}
    others = [it for it in cls.instance_fields.values() if not it.final and it not in filled]
    if any(_may_fit(slot, each.declared) for slot in slots for each in others):
        return False
    return all(_finds_its_field(cls, slot, slots) for slot in slots)


def _finds_its_field(cls: UserClass, slot: Slot, slots: Sequence[Slot]) -> bool:
    field = slot.field
    assert field is not None
    if slot.name != field.name or slot.type != field.declared:
        return False
    rivals = [it for it in slots if it is not slot and _may_fit(it, slot.type)]
    if slot.type.args and any(
        it.type.cls is not slot.type.cls or not it.type.args for it in rivals
    ):
        return False  # Mockito may fail as it walks their supertypes
    name = f"set{field.name[:1].upper()}{field.name[1:]}"
    setters = (it for each in cls.superclasses for it in each.by_name.get(name, ()))
    return all(only_assigns(each, field) for each in setters)
