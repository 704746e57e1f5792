"""`@FieldNameConstants`: a nested class or enum with a constant for each field."""

import re
from collections.abc import Iterator

from covanalyze.languages.java.program import lombok
from covanalyze.languages.java.program.classes import UserClass
from covanalyze.languages.java.program.data_classes.writing import Member

_MARK = "FieldNameConstants"


def _constants(cls: UserClass) -> Iterator[tuple[str, str]]:
    """Each constant's name, and the field's."""
    explicit = cls.lombok.marks[_MARK].get("onlyExplicitlyIncluded") == "true"
    upper = cls.lombok.is_on("fieldNameConstants.uppercase")
    for field in cls.written_fields:
        name = field.name
        usual = not (explicit or name.startswith("$") or field.static)
        if f"{_MARK}.Exclude" not in field.lombok and (usual or f"{_MARK}.Include" in field.lombok):
            yield re.sub(r"(?<=[^A-Z_])(?=[A-Z])", "_", name).upper() if upper else name, name


def classes(cls: UserClass) -> Iterator[Member]:
    if (arguments := cls.lombok.marks.get(_MARK)) is not None:
        access, name = lombok.level(arguments, "level") or "", cls.lombok.constants_name
        text = f"{access} static final class {name} {{ private {name}() {{}} }}"
        if arguments.get("asEnum") == "true":
            text = f"{access} enum {name} {{ {', '.join(it for it, _ in _constants(cls))} }}"
        yield Member(cls.lombok.cause(_MARK), text)


def fields(cls: UserClass) -> Iterator[Member]:
    outer = cls.outer
    if outer is None or _MARK not in outer.lombok.marks or cls.kind != "class" or cls.site:
        return
    taken = {field.name for field in cls.written_fields}
    for constant, name in _constants(outer) if cls.simple == outer.lombok.constants_name else ():
        if constant not in taken:
            text = f'public static final java.lang.String {constant} = "{name}";'
            yield Member(outer.lombok.cause(_MARK), text)
