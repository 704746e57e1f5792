"""Which types and values can never change."""

import re
from collections.abc import Iterable

from covanalyze.languages.common.constants import is_deeply_immutable
from covanalyze.languages.java import library
from covanalyze.languages.java.library.effects import LOGGERS
from covanalyze.languages.java.library.kinds import Held
from covanalyze.languages.java.program.classes import UserClass
from covanalyze.languages.java.program.types import StaticType
from covanalyze.symbolic.values import Ref, Value

_IMMUTABLE_TYPES = re.compile(
    r"java\.(lang\.(String|Class|invoke\.VarHandle)|math\.\w+"
    r"|time\.(format\.DateTimeFormatter|[A-Z]\w*)"
    r"|util\.(Locale|UUID|Currency|regex\.Pattern)|nio\.charset\.Charset)"
)


def is_immutable_type(type: StaticType) -> bool:
    """Whether it has no state that code could change and read back. An enum constant's fields are
    judged one by one, when they are read."""
    type = type.upper
    if type.primitive or _IMMUTABLE_TYPES.fullmatch(type.name) or LOGGERS.fullmatch(type.name):
        return True
    return type.cls is not None and type.cls.kind == "enum"


def is_immutable(value: Value) -> bool:
    """Whether no code can change this initial value, or anything that it holds."""
    return is_deeply_immutable(value, _parts_if_immutable)


def _parts_if_immutable(value: Value) -> Iterable[Value] | None:
    if value.type.kind == "enum":
        return ()
    if isinstance(value, Held) and value.payload == "fixed":  # it alone refers to its collection
        held = value.values[0]
        return held.initial.parts() if isinstance(held, Ref) and held.initial else None
    if not isinstance(value, Ref):
        return value.parts()
    cls, cell = value.type.cls, value.initial
    if cell is None or cell.rest is not None or value.type.kind == "array":
        return None
    if isinstance(cls, UserClass):
        above = cls.superclasses[-1].supertypes[0].name
        stateless = above in ("java.lang.Object", "java.lang.Record")
        return (
            cell.parts()
            if stateless and all(is_fixed_field(cls, key) for key in cls.instance_fields)
            else None
        )
    return cell.parts() if value.type.name in (*library.VALUE_BASED, "Object") else None


def is_fixed_field(owner: UserClass, key: str) -> bool:
    return key not in owner.instance_fields or owner.instance_fields[key].is_fixed
