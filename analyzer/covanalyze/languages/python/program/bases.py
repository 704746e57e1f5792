"""Base classes: what is known of those from outside the project, and the order of them all."""

import builtins
import sys
from collections.abc import Sequence
from typing import TypeVar

_Base = TypeVar("_Base")

# These give an instance nothing that needs a model.
EMPTY_BASES = ("object", "abc.ABC", "typing.Generic", "typing.Protocol", "typing.NamedTuple")
# Django's enums, with the type that their members also are. A member's value may end in a label.
CHOICES_BASES = {"django.db.models.TextChoices": "str", "django.db.models.IntegerChoices": "int"}
_STANDARD_ENUMS = ("enum.Enum", "enum.IntEnum", "enum.StrEnum", "enum.Flag", "enum.IntFlag")
ENUM_BASES = (*_STANDARD_ENUMS, *CHOICES_BASES)
TYPED_DICT = "typing.TypedDict"
CONTAINERS = ("dict", "list")
_INERT_BASES = (
    "click.",
    "django.apps.",
    "django.contrib.admin.",
    "django.contrib.auth.",
    "django.core.management.",
    "django.db.models.Manager",
    "django.db.models.Model",
    "django.db.models.QuerySet",
    "django.forms.",
    "django.http.",
    "django.views.",
    "fastapi.HTTPException",
    "fastapi.security.",
    "flask.",
    "rest_framework.",
    "starlette.",
    "torch.nn.Module",
    "werkzeug.exceptions.",
)
_REWRITING_BASES = ("ctypes.", "enum.", "string.Template", TYPED_DICT)


def is_inert(base: str) -> bool:
    """Whether this class from outside leaves the constants of its subclasses as they are."""
    top = base.partition(".")[0]
    standard = top in sys.stdlib_module_names or hasattr(builtins, top)
    return base.startswith(_INERT_BASES) or (standard and not base.startswith(_REWRITING_BASES))


def linearize(lines: Sequence[Sequence[_Base]]) -> list[_Base] | None:
    """Python's C3 merge of these orders of classes. None if they contradict one another."""
    merged = []
    while lines := [line for line in lines if line]:
        heads = (line[0] for line in lines)
        head = next((each for each in heads if not any(each in line[1:] for line in lines)), None)
        if head is None:
            return None
        merged.append(head)
        lines = [[each for each in line if each != head] for line in lines]
    return merged
