"""Which of a class's methods library code may call on an instance that it is handed."""

from collections.abc import Sequence, Set

from covanalyze.languages.java.library import JdkClass
from covanalyze.languages.java.program.classes import UserClass
from covanalyze.languages.java.program.functions import UserMethod
from covanalyze.languages.java.program.library_uses import EVERY_TYPE
from covanalyze.languages.java.program.types import OBJECT, StaticType


class Callbacks:
    def __init__(self, cls: UserClass) -> None:
        self._ancestors = [it for it in cls.ancestors.values() if not _is_library(it)]
        self._library = [it for it in cls.ancestors.values() if _is_library(it)]
        self._found: dict[bool, Sequence[UserMethod]] = {}

    def given(self, handed: Set[str]) -> Sequence[UserMethod]:
        """The methods that may override one of a library type, once these types are handed over."""
        used_as = [it for it in self._library if it.name in handed or EVERY_TYPE in handed]
        if not used_as:
            return ()
        only_as_object = [it.name for it in used_as] == [OBJECT.name]
        if only_as_object not in self._found:
            # Once it is used as a library class, that class's own code runs on it too.
            supertypes = used_as if only_as_object else self._library
            self._found[only_as_object] = [
                method
                for ancestor in self._ancestors
                if isinstance(ancestor.cls, UserClass)
                for method in ancestor.cls.own_methods
                if method.has_receiver and any(_may_override(method, it) for it in supertypes)
            ]
        return self._found[only_as_object]


def _is_library(type: StaticType) -> bool:
    return not isinstance(type.cls, UserClass) or type.cls.compiled


def _may_override(method: UserMethod, type: StaticType) -> bool:
    """Only the public methods of the JDK are looked up, and none of other libraries."""
    if not isinstance(type.cls, JdkClass):
        return bool(method.modifiers & {"public", "protected"})
    extensible = type.cls.kind != "interface" and type.cls.name not in ("Object", "Enum", "Record")
    return bool(type.cls.declared(method.simple)) or (
        extensible and "protected" in method.modifiers
    )
