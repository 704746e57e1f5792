"""Which method a call means (JLS 15.12.2), and what its type variables stand for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import TYPE_CHECKING, NamedTuple

from covanalyze.languages.java import statics
from covanalyze.languages.java.library import JdkClass, Member
from covanalyze.languages.java.statics import (
    UNKNOWN,
    Bindings,
    Declared,
    Static,
    Variable,
    every_answer,
    is_subtype,
    substitute,
)

if TYPE_CHECKING:
    from covanalyze.languages.java.methods import Method

OF_OBJECT = {("equals", 1), ("hashCode", 0), ("toString", 0)}


@dataclass(frozen=True, eq=False)
class Signature:
    """A method or constructor of the project or of the JDK."""

    target: "Method | Member"
    owner: Declared
    name: str
    parameters: tuple[Static, ...]
    result: Static
    variables: tuple[Static, ...]
    static: bool
    abstract: bool
    varargs: bool

    def takes(self, count: int) -> bool:
        return count == len(self.parameters) or (self.varargs and count >= len(self.parameters) - 1)

    def expanded(self, count: int, spread: bool) -> list[Static]:
        """The type of each of `count` arguments."""
        if not spread:
            return list(self.parameters)
        fixed = self.parameters[:-1]
        return [*fixed, *[self.parameters[-1].element] * (count - len(fixed))]

    @cached_property
    def erasure(self) -> Bindings:
        return {each.variable: each.erased for each in self.variables if each.variable}


class Lambda(NamedTuple):
    """An argument whose type comes from its parameter. None is "either", or "any number"."""

    arity: int | None
    has_value: bool | None = None


Argument = Static | Lambda


@cache
def of_member(member: Member) -> Signature:
    variables = dict(statics.variables_of(member.owner))

    def bound(index: int) -> Callable[[], list[Static]]:
        return lambda: [statics.from_name(member.bounds[index], variables)]

    own = [Variable(name, bound(index)).static for index, name in enumerate(member.type_parameters)]
    variables |= {each.name: each for each in own}
    is_new = member.name == "new"
    return Signature(
        member,
        member.owner,
        member.name,
        tuple(statics.from_name(each, variables) for each in member.parameters),
        statics.own_type(member.owner) if is_new else statics.from_name(member.returns, variables),
        tuple(own),
        member.static,
        member.abstract,
        member.varargs,
    )


def declared_in(cls: Declared, name: str) -> list[Signature]:
    if isinstance(cls, JdkClass):
        return [of_member(each) for each in cls.declared(name)]
    return [each.called for each in cls.by_name.get(name, ())]


def constructors(cls: Declared) -> list[Signature]:
    if isinstance(cls, JdkClass):
        return [of_member(each) for each in cls.constructors]
    return [each.called for each in cls.constructors]


def _parameters_in(receiver: Static, signature: Signature) -> list[Static]:
    bindings = statics.bindings_for(receiver, signature.owner)
    return [substitute(each, bindings) for each in signature.parameters]


def same_parameters(receiver: Static, a: Signature, b: Signature) -> bool:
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


def methods_of(receiver: Static, name: str) -> list[Signature]:
    """Every overload that the type has, without those that are overridden."""
    if receiver.variable:
        found = [each for bound in receiver.variable.bounds for each in methods_of(bound, name)]
        return _distinct(receiver, found)
    cls = statics.OBJECT.cls if receiver.kind == "array" else receiver.cls
    if cls is None:
        return []
    if isinstance(cls, JdkClass):
        return _distinct(receiver, [of_member(each) for each in cls.methods(name)])
    found = []
    for ancestor in cls.ancestors.values():
        for each in declared_in(ancestor.cls, name) if ancestor.cls else ():
            private = not isinstance(each.target, Member) and each.target.private
            if ancestor.cls is cls or not (private or (each.static and _in_interface(each))):
                found.append(each)
    return _distinct(statics.own_type(cls), found)


def _in_interface(signature: Signature) -> bool:
    return signature.owner.kind == "interface"


def _distinct(receiver: Static, found: Sequence[Signature]) -> list[Signature]:
    kept: list[Signature] = []
    for each in found:
        if not any(
            it.owner is not each.owner and same_parameters(receiver, it, each) for it in kept
        ):
            kept.append(each)
    return kept


def functional_method(type: Static) -> Signature | None:
    """The method that a lambda of this type implements."""
    cls = type.upper.cls
    if cls is None or cls.kind != "interface":
        return None
    if isinstance(cls, JdkClass):
        return of_member(cls.functional) if cls.functional else None
    names: dict[str, None] = {}
    for ancestor in cls.ancestors.values():
        if isinstance(ancestor.cls, JdkClass):
            names |= {ancestor.cls.functional.name: None} if ancestor.cls.functional else {}
        elif ancestor.cls:
            names |= dict.fromkeys(ancestor.cls.by_name)
    abstract = [
        each
        for name in names
        for each in methods_of(type, name)
        if each.abstract and (name, len(each.parameters)) not in OF_OBJECT
    ]
    return abstract[0] if len(abstract) == 1 else None


def _accepts(parameter: Static, argument: Argument, boxing: bool) -> bool | None:
    if isinstance(argument, Lambda):
        method = functional_method(parameter)
        if method is None:
            return None if parameter.kind in ("foreign", "unknown") else False
        gives = method.result.kind != "void"
        return argument.arity in (None, len(method.parameters)) and argument.has_value in (
            None,
            gives,
        )
    if boxing and parameter.reference and argument.kind == "primitive":
        argument = argument.boxed
    elif boxing and parameter.kind == "primitive" and argument.primitive:
        argument = statics.PRIMITIVES[argument.primitive.name]
    fits = is_subtype(argument, parameter)
    seen = statics.view(argument, parameter.name) if fits and parameter.args else None
    if seen and len(seen.args) == len(parameter.args):  # a List<Integer> is no List<String>
        for ours, theirs in zip(seen.args, parameter.args, strict=True):
            known = ours.kind == theirs.kind == "class"
            if known and is_subtype(ours, theirs) is False and is_subtype(theirs, ours) is False:
                return False
    return fits


def choose(
    candidates: Sequence[Signature], receiver: Static, arguments: Sequence[Argument]
) -> tuple[Signature, bool] | None:
    """The method, and whether arguments are to be packed in an array. None if we cannot tell."""
    count = len(arguments)
    candidates = [each for each in candidates if each.takes(count)]

    def types(each: Signature, spread: bool) -> list[Static]:
        bindings = statics.bindings_for(receiver, each.owner) | each.erasure
        return [substitute(type, bindings) for type in each.expanded(count, spread)]

    if len(candidates) == 1 and not candidates[0].varargs:
        pairs = zip(types(candidates[0], False), arguments, strict=True)
        # If it cannot be meant, the method that is meant is out of sight. An argument may have
        # the type `Object` for want of a better inference.
        answers = (_accepts(type.erased, it, True) for type, it in pairs if it != statics.OBJECT)
        return None if False in answers else (candidates[0], False)
    doubtful: list[tuple[Signature, bool]] = []
    for boxing, spread in ((False, False), (True, False), (True, True)):
        fitting = []
        for each in candidates:
            if each.varargs if spread else len(each.parameters) == count:
                pairs = zip(types(each, spread), arguments, strict=True)
                fits = every_answer(_accepts(type, argument, boxing) for type, argument in pairs)
                if fits:
                    fitting.append(each)
                elif fits is None and (each, spread) not in doubtful:
                    doubtful.append((each, spread))
        if fitting:
            best = _most_specific(fitting, lambda each: types(each, spread))  # noqa: B023
            # A doubtful rival matters only if it could be more specific, or of an earlier phase.
            if best and all(
                other is best
                or (
                    not boxing
                    and every_answer(map(is_subtype, types(best, False), types(other, False)))
                )
                for other, _ in doubtful
            ):
                return best, spread
            return None
    return doubtful[0] if len(doubtful) == 1 else None


def _most_specific(
    fitting: Sequence[Signature], types: Callable[[Signature], list[Static]]
) -> Signature | None:
    def at_least_as(a: Signature, b: Signature) -> bool:
        ours, theirs = types(a), types(b)
        if a.varargs and b.varargs and len(ours) < max(len(a.parameters), len(b.parameters)):
            ours, theirs = [*ours, a.parameters[-1].erased], [*theirs, b.parameters[-1].erased]
        return all(map(is_subtype, ours, theirs))

    return next((a for a in fitting if all(a is b or at_least_as(a, b) for b in fitting)), None)


class Inference:
    """What is known so far of one call's type variables."""

    def __init__(self, signature: Signature, receiver: Static, diamond: bool = False) -> None:
        free = [*signature.variables, *(signature.result.args if diamond else ())]
        self._free = {each.variable for each in free if each.variable}
        self._fixed = {} if diamond else statics.bindings_for(receiver, signature.owner)
        self._found: Bindings = {}
        self._hinted: Bindings = {}

    def learn(self, declared: Static, actual: Static) -> None:
        """A value of type `actual` is passed where `declared` stands."""
        self._match(declared, actual, self._found)

    def hint(self, declared: Static, wanted: Static) -> None:
        """The result goes to `wanted`, which counts for variables that nothing else decides."""
        seen = statics.view(declared, wanted.name) if declared.cls else None
        self._match(seen or declared, wanted, self._hinted)

    def _match(self, declared: Static, actual: Static, found: Bindings) -> None:
        if actual.variable and actual.variable.lower:
            actual = actual.variable.lower if found is self._hinted else statics.OBJECT
        if actual.kind in ("null", "void") or (actual.kind == "unknown" and found is self._hinted):
            return
        variable = declared.variable
        if variable and variable.lower:
            self._match(variable.lower, actual, self._hinted)
        elif variable in self._free and variable:
            earlier = found.get(variable, UNKNOWN)
            if earlier.kind == "unknown":
                found[variable] = actual.boxed
            elif actual.kind != "unknown":
                found[variable] = statics.common_type(earlier, actual.boxed)
        elif declared.kind == actual.kind == "array":
            self._match(declared.element, actual.element, found)
        elif declared.args and (seen := statics.view(actual, declared.name)):
            # What a function takes is only an upper limit on what it is given.
            takes = functional_method(declared) is not None
            for index, (ours, theirs) in enumerate(zip(declared.args, seen.args, strict=False)):
                limit = takes and (index == 0 or index < len(declared.args) - 1)
                self._match(ours, theirs, self._hinted if limit else found)

    def apply(self, type: Static, hints: bool = True) -> Static:
        known = {key: each for key, each in self._found.items() if each.kind != "unknown"}
        open_ = dict.fromkeys(self._free, UNKNOWN) | (self._hinted if hints else {})
        return substitute(type, self._fixed | open_ | known)


def is_applicable(signature: Signature, receiver: Static, arguments: Sequence[Static]) -> bool:
    bindings = statics.bindings_for(receiver, signature.owner) | signature.erasure
    pairs = zip(signature.parameters, arguments, strict=False)
    return all(_accepts(substitute(type, bindings), each, True) for type, each in pairs)
