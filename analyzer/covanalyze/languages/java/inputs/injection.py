"""What rows try for a field or parameter that a framework would fill in."""

from contextlib import suppress
from dataclasses import replace

from covanalyze.ir.types import NONE, Type
from covanalyze.languages.java.program import ir_types, roles
from covanalyze.languages.java.program.classes import UserClass
from covanalyze.languages.java.program.types import StaticType
from covanalyze.languages.java.syntax.tree import Syntax


def _with_default(type: Type, text: str) -> Type:
    with suppress(ValueError):
        if type.kind == "bool":
            return replace(type, example=text.strip().lower() == "true")
        if type.kind in ("int", "float", "str") and type.name not in ("char", "Character"):
            value: int | float | str = {"int": int, "float": float, "str": str}[type.kind](text)
            return replace(type, example=value)
    return type


def _is_mocked(cls: UserClass) -> bool:
    """Settings are data, and so is a class of the file under test that is no component."""
    is_settings = roles.is_declared_data(cls) or (
        cls.simple.endswith("Properties") and roles.has_setters(cls)
    )
    return cls.stand_in is not None and not is_settings


def slot_type(static: StaticType, declaration: Syntax, name: str, owner: UserClass) -> Type:
    """A mock for a collaborator, and a value for a setting. Null only if the code allows for it."""
    usual, cls = ir_types.input_type(static), static.cls
    options = [each for each in usual.candidates if each.kind != "none"]
    if isinstance(cls, UserClass) and _is_mocked(cls) and cls.stand_in:
        options = [cls.stand_in]
    elif mocks := [each for each in options if each.kind == "mock"]:
        options = mocks
    if (default := roles.configured_default(declaration, owner)) is not None:
        options = [_with_default(each, default) for each in options]
    if static.kind == "primitive":
        return options[0]
    if not options or roles.may_be_absent(declaration, name, owner):
        options.append(NONE)
    return ir_types.guessed(static, options, usual.bound if usual.kind == "any" else usual)
