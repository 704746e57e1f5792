"""What a test must declare in its `throws` clause, for the methods that it names."""

from collections.abc import Iterable
from typing import Literal, TypeAlias

from covanalyze.languages.java.library import JdkMember
from covanalyze.languages.java.program import overloads, types
from covanalyze.languages.java.program.functions import UserMethod
from covanalyze.languages.java.program.types import StaticType

Throws: TypeAlias = Literal["", "Exception", "Throwable"]
_NARROWEST_FIRST: tuple[Throws, ...] = ("", "Exception", "Throwable")


def widest(clauses: Iterable[Throws]) -> Throws:
    return max(clauses, key=_NARROWEST_FIRST.index, default="")


def _covering(thrown: StaticType) -> Throws:
    def extends(name: str) -> bool:
        return bool(types.is_subtype(thrown.erased, types.jdk(f"java.lang.{name}")))

    if extends("RuntimeException") or extends("Error"):
        return ""
    is_unseen = not (thrown.cls and types.in_sight(thrown.cls))
    is_exception = extends("Exception") or (is_unseen and thrown.simple.endswith("Exception"))
    return "Exception" if is_exception else "Throwable"


def of_member(member: object) -> Throws:
    """A method that is out of sight may throw anything."""
    if isinstance(member, UserMethod):
        return widest(map(_covering, member.throws))
    if isinstance(member, JdkMember):
        return widest(_covering(types.from_name(each, {})) for each in member.throws)
    return "Throwable"


def of_call(holder: StaticType, name: str, count: int) -> Throws:
    """The compiler goes by the method that `holder` has, which may declare more than the one that
    overrides it."""
    found = (each for each in overloads.methods_of(holder, name) if each.takes(count))
    return widest(of_member(each.target) for each in found)
