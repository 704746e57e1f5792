"""What a body does with library code: the calls it makes, and the objects it hands over."""

from typing import NamedTuple

from covanalyze.ir.program import Function
from covanalyze.languages.java.library import JdkClass
from covanalyze.languages.java.library.effects import Effect
from covanalyze.languages.java.program.types import StaticType

# Stands for all types in `Uses.handed`: code whose signatures are not known may call any method.
EVERY_TYPE = "*"
# What library code may call on any object that it is given, whatever its parameter is declared as.
PROTOCOLS = (
    *(f"java.lang.{name}" for name in ("Object", "Comparable", "Iterable", "CharSequence")),
    *(f"java.util.{name}" for name in ("Comparator", "Iterator", "Map.Entry", "Formattable")),
    "java.lang.Throwable",
)


class LibraryUse(NamedTuple):
    """`name` is as the effect table has it, and `text` as a report shows it."""

    effect: Effect
    name: str
    text: str
    # For a call into a dependency: the method, whose bytecode may show more than the table.
    callee: Function | None = None


def is_plain(type: StaticType) -> bool:
    """Whether a value of this type holds none of the project's code."""
    if type.kind == "array":
        return is_plain(type.element)
    cls = type.cls
    if isinstance(cls, JdkClass):
        return cls.name == "Class" or (cls.kind in ("final", "enum") and not cls.type_parameters)
    return type.kind in ("primitive", "null")
