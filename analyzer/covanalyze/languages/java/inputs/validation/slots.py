"""Changing what an object of a row holds in one field, through the way that the row makes it."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TypeAlias

from covanalyze.ir.data import Datum
from covanalyze.ir.program import Function
from covanalyze.ir.types import Type
from covanalyze.languages.java.inputs import factories
from covanalyze.languages.java.inputs.preparing import PreparedFactory, Step, written_fields
from covanalyze.languages.java.program.classes import UserField
from covanalyze.languages.java.program.functions import UserMethod
from covanalyze.symbolic.modes.simplest import NoValue, made_by

# Gives a value of one of the types, from the one that is there, if the row sets any.
Choice: TypeAlias = Callable[[Datum | None, Sequence[Type]], Datum | None]


def _sets(step: Step, field: UserField) -> bool:
    if isinstance(step, UserField):
        return step is field
    is_named = step.simple.lower() in (
        f"{verb}{field.name.lower()}" for verb in ("", "set", "with")
    )
    return is_named or field.name in written_fields(step, field.owner)


def _position(factory: Function, field: UserField) -> int | None:
    """Which of the factory's arguments the field gets."""
    if isinstance(factory, PreparedFactory):
        for step, where in reversed(list(factory.slices())):
            if factory.is_setting(step) and _sets(step, field):
                return int(where.start)
    base = factory.base if isinstance(factory, PreparedFactory) else factory
    names = [each.name for each in base.parameters]
    text = base.node.text if isinstance(base, UserMethod) else ""
    assigned = re.findall(rf"\b{re.escape(field.name)}\s*=\s*(\w+)\s*;", text)
    return next((names.index(each) for each in (*assigned, field.name) if each in names), None)


def _remade(made: Datum, field: UserField) -> Datum | None:
    """The object from another factory, which takes the field. Other arguments are kept by name."""
    assert made.factory is not None
    kept = {each.name: item for each, item in zip(made.factory.parameters, made.items, strict=True)}
    listed = made.type.cls.factories if made.type.cls else ()
    for factory in sorted(listed, key=lambda each: -len(each.parameters)):
        with suppress(NoValue):
            if _position(factory, field) is not None:
                other = made_by(made.type, factory, 1)
                items = [
                    old
                    if (old := kept.get(each.name)) and old.type in each.type.candidates
                    else new
                    for each, new in zip(factory.parameters, other.items, strict=True)
                ]
                return replace(other, items=tuple(items))
    return None


def changed(made: Datum, field: UserField, choose: Choice) -> Datum | None:
    """None if no test can set the field, or nothing is chosen."""
    if made.factory is None:
        return None
    if (at := _position(made.factory, field)) is not None:
        value = choose(made.items[at], made.factory.parameters[at].type.candidates)
        return value and replace(made, items=(*made.items[:at], value, *made.items[at + 1 :]))
    if setting := factories.with_field(made, field):
        value = choose(None, setting.factory.parameters[setting.at].type.candidates)
        before, after = made.items[: setting.at], made.items[setting.at :]
        return value and replace(made, items=(*before, value, *after), factory=setting.factory)
    other = _remade(made, field)
    return other and changed(other, field, choose)
