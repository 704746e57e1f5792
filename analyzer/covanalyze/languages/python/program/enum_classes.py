"""What kind of enumeration a class is."""

import ast

from covanalyze.languages.python.program.bases import CHOICES_BASES
from covanalyze.languages.python.program.classes import UserClass

LIKE_THEIR_VALUE = ("enum.IntEnum", "enum.StrEnum", "enum.IntFlag", *CHOICES_BASES)


def is_flag(cls: UserClass) -> bool:
    return any(base.endswith("Flag") for base in cls.outside_bases)


def has_labels(cls: UserClass) -> bool:
    """Whether it is one of Django's `Choices`."""
    return any(base in CHOICES_BASES for base in cls.outside_bases)


def mixed_in(cls: UserClass) -> str | None:
    """The built-in type that its members also are."""
    for base in cls.outside_bases:
        if base in CHOICES_BASES:
            return CHOICES_BASES[base]
        if base in ("int", "str", "float", *LIKE_THEIR_VALUE):
            return base.removeprefix("enum.").removesuffix("Enum").removesuffix("Flag").lower()
    return None


def is_closed(cls: UserClass) -> bool:
    """Whether `members` are surely all its instances."""
    simple = ast.Assign | ast.AnnAssign | ast.Expr | ast.Pass | ast.FunctionDef
    listed = all(
        isinstance(each, simple) and not isinstance(getattr(each, "targets", [0])[0], ast.Tuple)
        for each in cls.node.body
    )
    return listed and not is_flag(cls) and not cls.method("_missing_")
