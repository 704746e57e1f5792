"""Records, enums and Lombok's classes: the members that they get without the user writing them.

Each member is written out as Java source and parsed, and from there on is like any other. To
support another framework, add a file that writes its members, and list it here. `../lombok.py`
reads Lombok's annotations.
"""

from collections.abc import Iterator, Sequence

from covanalyze.languages.java.program.classes import UserClass
from covanalyze.languages.java.program.data_classes import (
    accessors,
    builders,
    constructors,
    delegates,
    field_names,
    object_methods,
    records,
    super_builders,
)
from covanalyze.languages.java.program.data_classes.writing import (
    NULL_CHECK,
    Member,
    Written,
    parse,
)
from covanalyze.languages.java.program.functions import UserMethod
from covanalyze.languages.java.syntax.tree import Syntax

__all__ = ["NULL_CHECK", "classes", "fields", "hides_methods", "members"]


def classes(cls: UserClass) -> list[Syntax]:
    """Each is an empty shell, which `fields` and `members` fill as they do one that the user has
    begun. Resolving a type's name asks for these, so only syntax may be consulted."""
    if not _has_lombok(cls):
        return []
    return parse([*builders.classes(cls), *super_builders.classes(cls), *field_names.classes(cls)])


def fields(cls: UserClass) -> list[Syntax]:
    if not _has_lombok(cls):
        return []
    writers = (builders, super_builders, field_names, object_methods)
    return parse([each for writer in writers for each in writer.fields(cls)])


def members(cls: UserClass, written: Sequence[UserMethod]) -> list[Syntax]:
    """Those that the user has not written out."""
    own = Written(written)
    added = list(records.members(cls, own))
    if "lombok" in cls.unit.text:
        added += _lombok_members(cls, own)
    if cls.kind in ("class", "enum") and cls.base is None:
        added += constructors.members(cls, own)
    return parse(added)


def hides_methods(cls: UserClass) -> bool:
    """Whether it gets methods that are not among `members`. They may override others."""
    return cls.lombok.hides_methods or not delegates.are_known(cls)


def _has_lombok(cls: UserClass) -> bool:
    return "lombok" in cls.unit.text and not cls.lombok.unmodelled


def _lombok_members(cls: UserClass, own: Written) -> Iterator[Member]:
    yield from object_methods.members(cls, own)
    if not cls.lombok.unmodelled:
        for writer in (accessors, builders, super_builders, delegates):
            yield from writer.members(cls, own)
