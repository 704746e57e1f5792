"""Which method a virtual call runs on an instance of a given class."""

from covanalyze.languages.java.program import overloads, signatures, types
from covanalyze.languages.java.program.classes import UserClass
from covanalyze.languages.java.program.functions import UserMethod
from covanalyze.languages.java.program.signatures import Signature


def implementation(cls: UserClass, called: Signature) -> UserMethod | None:
    """The project's method that a virtual call runs on an instance of exactly this class."""
    if called not in cls.implementations:
        cls.implementations[called] = _find_override(cls, called)
    return cls.implementations[called]


def _find_override(cls: UserClass, called: Signature) -> UserMethod | None:
    """None if the implementation is not the project's. An abstract method if there is none."""
    found: list[UserMethod] = []
    for ancestor in cls.ancestors.values():
        if isinstance(ancestor.cls, UserClass):
            named = ancestor.cls.by_name.get(called.name, ())
            found += [each for each in named if _overrides(cls, each, called)]
            if ancestor.cls.hides_methods and not found:
                return None
    in_class = [each for each in found if each.owner.kind != "interface"]
    if in_class:
        return in_class[0]
    for ancestor in cls.ancestors.values():  # a superclass's method wins over a default one
        if ancestor.cls is None and ancestor == cls.superclasses[-1].supertypes[0]:
            return None
        if ancestor.cls and ancestor.cls.kind != "interface" and not ancestor.cls.members:
            inherited = overloads.declared_in(ancestor.cls, called.name)
            if any(len(each.parameters) == len(called.parameters) for each in inherited):
                return None
    hidden = {name for each in found for name in list(each.owner.ancestors)[1:]}
    nearest = [each for each in found if each.owner.qualified not in hidden]
    return min(nearest, key=lambda each: each.abstract, default=None)


def _overrides(cls: UserClass, method: UserMethod, called: Signature) -> bool:
    if method is called.target:
        return True
    if method.static or method.private:
        return False
    target = called.target
    if isinstance(target, UserMethod) and not target.modifiers & {"public", "protected"}:
        return target.owner.package == method.owner.package and _alike(cls, method, called)
    return _alike(cls, method, called)


def _alike(cls: UserClass, method: UserMethod, called: Signature) -> bool:
    return signatures.same_parameters(types.own_type(cls), method.called, called)
