"""Which method a call means (JLS 15.12.2), and what its type variables stand for."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from covanalyze.languages.java.library import JdkClass
from covanalyze.languages.java.program import types
from covanalyze.languages.java.program.classes import UserClass
from covanalyze.languages.java.program.functions import UserMethod
from covanalyze.languages.java.program.signatures import (
    OF_OBJECT,
    Signature,
    of_member,
    same_parameters,
)
from covanalyze.languages.java.program.types import (
    UNKNOWN,
    Bindings,
    Declared,
    StaticType,
    every_answer,
    is_subtype,
    substitute,
)


class Lambda(NamedTuple):
    """A lambda or method reference as an argument. None stands for what its syntax leaves open."""

    arity: int | None
    has_value: bool | None = None


Argument = StaticType | Lambda


def declared_in(cls: Declared, name: str) -> list[Signature]:
    if isinstance(cls, JdkClass):
        return [of_member(each) for each in cls.declared(name)]
    assert isinstance(cls, UserClass)
    return [each.called for each in cls.by_name.get(name, ())]


def constructors(cls: Declared) -> list[Signature]:
    if isinstance(cls, JdkClass):
        return [of_member(each) for each in cls.constructors]
    assert isinstance(cls, UserClass)
    return [each.called for each in cls.constructors]


def methods_of(receiver: StaticType, name: str) -> list[Signature]:
    """Every overload that the type has, without those that are overridden."""
    if receiver.variable:
        found = [each for bound in receiver.variable.bounds for each in methods_of(bound, name)]
        return _distinct(receiver, found)
    cls = types.OBJECT.cls if receiver.kind == "array" else receiver.cls
    if cls is None:
        return []
    if isinstance(cls, JdkClass):
        return _distinct(receiver, [of_member(each) for each in cls.methods(name)])
    found = []
    for ancestor in cls.ancestors.values():
        for each in declared_in(ancestor.cls, name) if ancestor.cls else ():
            private = isinstance(each.target, UserMethod) and each.target.private
            if ancestor.cls is cls or not (private or (each.static and _in_interface(each))):
                found.append(each)
    return _distinct(types.own_type(cls), found)


def _in_interface(signature: Signature) -> bool:
    return signature.owner.kind == "interface"


def _distinct(receiver: StaticType, found: Sequence[Signature]) -> list[Signature]:
    kept: list[Signature] = []
    for each in found:
        if not any(
            it.owner is not each.owner and same_parameters(receiver, it, each) for it in kept
        ):
            kept.append(each)
    return kept


def functional_method(type: StaticType) -> Signature | None:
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
        elif isinstance(ancestor.cls, UserClass):
            names |= dict.fromkeys(ancestor.cls.by_name)
    abstract = [
        each
        for name in names
        for each in methods_of(type, name)
        if each.abstract and (name, len(each.parameters)) not in OF_OBJECT
    ]
    return abstract[0] if len(abstract) == 1 else None


def _accepts(parameter: StaticType, argument: Argument, boxing: bool) -> bool | None:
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
        argument = types.PRIMITIVES[argument.primitive.name]
    fits = is_subtype(argument, parameter)
    seen = types.view(argument, parameter.name) if fits and parameter.args else None
    if seen and len(seen.args) == len(parameter.args):  # a List<Integer> is no List<String>
        for ours, theirs in zip(seen.args, parameter.args, strict=True):
            known = ours.kind == theirs.kind == "class"
            if known and is_subtype(ours, theirs) is False and is_subtype(theirs, ours) is False:
                return False
    return fits


def choose(
    candidates: Sequence[Signature], receiver: StaticType, arguments: Sequence[Argument]
) -> tuple[Signature, bool] | None:
    """The method, and whether arguments are to be packed in an array. None if we cannot tell."""
    count = len(arguments)
    candidates = [each for each in candidates if each.takes(count)]

    def parameter_types(each: Signature, spread: bool) -> list[StaticType]:
        bindings = types.bindings_for(receiver, each.owner) | each.erasure
        return [substitute(type, bindings) for type in each.expanded(count, spread)]

    if len(candidates) == 1 and not candidates[0].varargs:
        pairs = zip(parameter_types(candidates[0], False), arguments, strict=True)
        # If it cannot be meant, the method that is meant is out of sight. An argument may have
        # the type `Object` for want of a better inference.
        answers = (_accepts(type.erased, it, True) for type, it in pairs if it != types.OBJECT)
        return None if False in answers else (candidates[0], False)
    doubtful: list[tuple[Signature, bool]] = []
    for boxing, spread in ((False, False), (True, False), (True, True)):
        fitting = []
        for each in candidates:
            if each.varargs if spread else len(each.parameters) == count:
                pairs = zip(parameter_types(each, spread), arguments, strict=True)
                fits = every_answer(_accepts(type, argument, boxing) for type, argument in pairs)
                if fits:
                    fitting.append(each)
                elif fits is None and (each, spread) not in doubtful:
                    doubtful.append((each, spread))
        if fitting:
            best = _most_specific(fitting, lambda each: parameter_types(each, spread))  # noqa: B023
            # A doubtful rival matters only if it could be more specific, or of an earlier phase.
            if best and all(
                other is best
                or (
                    not boxing
                    and every_answer(
                        map(is_subtype, parameter_types(best, False), parameter_types(other, False))
                    )
                )
                for other, _ in doubtful
            ):
                return best, spread
            return None
    return doubtful[0] if len(doubtful) == 1 else None


def _most_specific(
    fitting: Sequence[Signature], parameter_types: Callable[[Signature], list[StaticType]]
) -> Signature | None:
    def at_least_as(a: Signature, b: Signature) -> bool:
        ours, theirs = parameter_types(a), parameter_types(b)
        if a.varargs and b.varargs and len(ours) < max(len(a.parameters), len(b.parameters)):
            ours, theirs = [*ours, a.parameters[-1].erased], [*theirs, b.parameters[-1].erased]
        return all(map(is_subtype, ours, theirs))

    return next((a for a in fitting if all(a is b or at_least_as(a, b) for b in fitting)), None)


class Inference:
    """What is known so far of one call's type variables."""

    def __init__(self, signature: Signature, receiver: StaticType, diamond: bool = False) -> None:
        free = [*signature.variables, *(signature.result.args if diamond else ())]
        self._free = {each.variable for each in free if each.variable}
        self._fixed = {} if diamond else types.bindings_for(receiver, signature.owner)
        self._found: Bindings = {}
        self._hinted: Bindings = {}

    def learn(self, declared: StaticType, actual: StaticType) -> None:
        """A value of type `actual` is passed where `declared` stands."""
        self._match(declared, actual, self._found)

    def hint(self, declared: StaticType, wanted: StaticType) -> None:
        """The result goes to `wanted`, which counts for variables that nothing else decides."""
        seen = types.view(declared, wanted.name) if declared.cls else None
        self._match(seen or declared, wanted, self._hinted)

    def _match(self, declared: StaticType, actual: StaticType, found: Bindings) -> None:
        if actual.variable and actual.variable.lower:
            actual = actual.variable.lower if found is self._hinted else types.OBJECT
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
                found[variable] = types.common_type(earlier, actual.boxed)
        elif declared.kind == actual.kind == "array":
            self._match(declared.element, actual.element, found)
        elif declared.args and (seen := types.view(actual, declared.name)):
            # What a function takes is only an upper limit on what it is given.
            takes = functional_method(declared) is not None
            for index, (ours, theirs) in enumerate(zip(declared.args, seen.args, strict=False)):
                limit = takes and (index == 0 or index < len(declared.args) - 1)
                self._match(ours, theirs, self._hinted if limit else found)

    def apply(self, type: StaticType, hints: bool = True) -> StaticType:
        known = {key: each for key, each in self._found.items() if each.kind != "unknown"}
        open_ = dict.fromkeys(self._free, UNKNOWN) | (self._hinted if hints else {})
        return substitute(type, self._fixed | open_ | known)


def is_applicable(
    signature: Signature, receiver: StaticType, arguments: Sequence[StaticType]
) -> bool:
    bindings = types.bindings_for(receiver, signature.owner) | signature.erasure
    pairs = zip(signature.parameters, arguments, strict=False)
    return all(_accepts(substitute(type, bindings), each, True) for type, each in pairs)
