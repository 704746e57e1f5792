"""What a body refers to, as lowering has resolved it. `reach.py` follows these references."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from covanalyze.languages.java.library import JdkClass
from covanalyze.languages.java.library.effects import PURE, Effect, stores_by_handle
from covanalyze.languages.java.statics import Static

if TYPE_CHECKING:
    from covanalyze.languages.java.classes import UserClass, UserField
    from covanalyze.languages.java.lowered import Lowered
    from covanalyze.languages.java.methods import Method

# Among the types `handed`: code whose signatures are not known may call any method.
EVERY_TYPE = "*"
# What library code may call on any object that it is given, whatever its parameter is declared as.
_PROTOCOLS = (
    *(f"java.lang.{name}" for name in ("Object", "Comparable", "Iterable", "CharSequence")),
    *(f"java.util.{name}" for name in ("Comparator", "Iterator", "Map.Entry", "Formattable")),
    "java.lang.Throwable",
)


class LibraryUse(NamedTuple):
    """`name` is as the effect table has it, and `text` as a report shows it."""

    effect: Effect
    name: str
    text: str


@dataclass
class Uses:
    """A lambda's body has uses of its own, since making a lambda does not run it."""

    calls: list["Lowered"] = field(default_factory=list)
    virtual_calls: list["Method"] = field(default_factory=list)
    # Each with the interface that it implements.
    lambdas: list[tuple["Lowered", Static]] = field(default_factory=list)
    created: list["UserClass"] = field(default_factory=list)
    fields: list["UserField"] = field(default_factory=list)
    # The fields that it assigns, except where a constructor sets up its own object.
    stored: list["UserField"] = field(default_factory=list)
    library: list[LibraryUse] = field(default_factory=list)
    # The types whose methods library code may call back, by qualified name.
    handed: set[str] = field(default_factory=set)

    def note(self, call: LibraryUse) -> None:
        """A call is left out if it changes nothing but the objects that it is given."""
        if call.effect is not PURE or stores_by_handle(call.name):
            self.library.append(call)

    def hand_over(self, values: Iterable[Static], declared: Iterable[Static] | None = ()) -> None:
        """Library code gets values of these types, as `declared` if its signature is known."""
        if all(map(is_plain, values)):
            return
        self.handed.update(_PROTOCOLS)
        if declared is None:
            self.handed.add(EVERY_TYPE)
        waiting = list(declared or ())
        while waiting:
            type = waiting.pop()
            self.handed.add(type.upper.name)
            waiting += type.args


def is_plain(type: Static) -> bool:
    """Whether a value of this type holds none of the project's code."""
    if type.kind == "array":
        return is_plain(type.element)
    cls = type.cls
    if isinstance(cls, JdkClass):
        return cls.name == "Class" or (cls.kind in ("final", "enum") and not cls.type_parameters)
    return type.kind in ("primitive", "null")
