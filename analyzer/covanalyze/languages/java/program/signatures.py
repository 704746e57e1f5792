"""The signature of a method or constructor, the same for the user's and the JDK's."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property

from covanalyze.ir.program import Function
from covanalyze.languages.java.library import JdkMember
from covanalyze.languages.java.program import types
from covanalyze.languages.java.program.types import (
    Bindings,
    Declared,
    StaticType,
    TypeVariable,
    substitute,
)

OF_OBJECT = {("equals", 1), ("hashCode", 0), ("toString", 0)}


@dataclass(frozen=True, eq=False)
class Signature:
    """`target` is a `UserMethod`, or a member of the JDK."""

    target: Function | JdkMember
    owner: Declared
    name: str
    parameters: tuple[StaticType, ...]
    result: StaticType
    variables: tuple[StaticType, ...]
    static: bool
    abstract: bool
    varargs: bool

    def takes(self, count: int) -> bool:
        return count == len(self.parameters) or (self.varargs and count >= len(self.parameters) - 1)

    def expanded(self, count: int, spread: bool) -> list[StaticType]:
        """The type of each of `count` arguments."""
        if not spread:
            return list(self.parameters)
        fixed = self.parameters[:-1]
        return [*fixed, *[self.parameters[-1].element] * (count - len(fixed))]

    @cached_property
    def erasure(self) -> Bindings:
        return {each.variable: each.erased for each in self.variables if each.variable}


@cache
def of_member(member: JdkMember) -> Signature:
    variables = dict(types.variables_of(member.owner))

    def bound(index: int) -> Callable[[], list[StaticType]]:
        return lambda: [types.from_name(member.bounds[index], variables)]

    own = [
        TypeVariable(name, bound(index)).static for index, name in enumerate(member.type_parameters)
    ]
    variables |= {each.name: each for each in own}
    is_new = member.name == "new"
    return Signature(
        member,
        member.owner,
        member.name,
        tuple(types.from_name(each, variables) for each in member.parameters),
        types.own_type(member.owner) if is_new else types.from_name(member.returns, variables),
        tuple(own),
        member.static,
        member.abstract,
        member.varargs,
    )


def _parameters_in(receiver: StaticType, signature: Signature) -> list[StaticType]:
    bindings = types.bindings_for(receiver, signature.owner)
    return [substitute(each, bindings) for each in signature.parameters]


def same_parameters(receiver: StaticType, a: Signature, b: Signature) -> bool:
    """Whether one overrides the other, as members of `receiver`."""
    if len(a.parameters) != len(b.parameters):
        return False
    ours, theirs = (
        [
            [each.erased.name for each in way]
            for way in (it.parameters, _parameters_in(receiver, it))
        ]
        for it in (a, b)
    )
    return ours[0] == theirs[0] or ours[1] == theirs[1]
