"""What a value from the import holds: how deep its mutable parts lie, and if a row can write it."""

from collections.abc import Iterable

from covanalyze.languages.python.program.classes import UserClass
from covanalyze.symbolic.values import Ref, Value

# A changing table with more items than this is not written out in each row.
_LARGEST_GIVEN = 24
# Nothing is looked at past this depth.
UNBOUNDED = 9


def _inner(value: Value) -> Iterable[Value]:
    return value.initial.parts() if isinstance(value, Ref) and value.initial else value.parts()


def mutability(value: Value, depth: int = 0) -> int:
    """How many levels of the value can change: 0 for `(1, 2)`, 1 for `[1]`, 2 for `([1],)`."""
    if depth >= UNBOUNDED:
        return 1
    cls = value.type.cls
    frozen = isinstance(cls, UserClass) and cls.is_frozen and not cls.is_forced_open
    frozen = frozen or value.type.name.startswith("frozenset")
    sentinel = value.type.name == "object"
    deepest = max((mutability(each, depth + 1) for each in dict.fromkeys(_inner(value))), default=0)
    return deepest + 1 if deepest else int(isinstance(value, Ref) and not frozen and not sentinel)


def holds_defaultdict(value: Value, depth: int = 0) -> bool:
    inner = () if depth >= UNBOUNDED else dict.fromkeys(_inner(value))
    return value.type.name == "collections.defaultdict" or any(
        holds_defaultdict(each, depth + 1) for each in inner
    )


def is_plain_data(value: Value) -> bool:
    """Whether it is small, and a test can write it out."""
    pending, count = [value], 0
    while pending and count <= _LARGEST_GIVEN:
        each = pending.pop()
        if each.type.kind in ("object", "code", "any") and each.type.cls is None:
            return False
        if each.type.name.startswith("collections.") and each.type.kind != "tuple":
            return False  # a row would put a plain list or dict in its place
        pending += () if each.type.kind == "enum" else _inner(each)
        count += 1
    return not pending
