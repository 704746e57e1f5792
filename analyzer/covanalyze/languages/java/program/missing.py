"""Classes that the code names and that a given class path lacks, such as optional dependencies.

A test that names one would not compile, and Mockito cannot mock a class whose methods name one.
With no `--classpath` nothing counts as missing: the user's build may have more than we can see.
"""

import re
from collections.abc import Iterable

from covanalyze.ir.program import Function
from covanalyze.languages.java.program.classes import UserClass
from covanalyze.languages.java.program.functions import UserMethod
from covanalyze.languages.java.program.initializers import initializers_of
from covanalyze.languages.java.program.types import StaticType
from covanalyze.languages.java.program.units import JavaProgram

# The JDK has more packages than its catalog lists.
_OF_THE_JDK = re.compile(
    r"(java|jdk|sun|com\.sun|org\.(w3c|xml|ietf))\.|javax\.(crypto|imageio|lang|management|naming"
    r"|net|print|rmi|script|security|sound|sql|swing|tools|transaction\.xa|xml\.(?!bind|ws|soap))"
)


def is_missing(type: StaticType, program: JavaProgram) -> bool:
    type = type.erased
    while type.kind == "array":
        type = type.element
    if program.settings.classpath is None:
        return False
    if isinstance(type.cls, UserClass):
        return any(is_missing(it, program) for it in type.cls.ancestors.values() if not it.cls)
    is_qualified = "." in type.name and type.name[0].islower()
    return type.kind == "foreign" and is_qualified and not _OF_THE_JDK.match(type.name)


def _first_missing(named: Iterable[StaticType], program: JavaProgram) -> str | None:
    return next((it.erased.name for it in named if is_missing(it, program)), None)


def _first_in_signatures(cls: UserClass) -> str | None:
    owners = (each.cls for each in cls.ancestors.values() if isinstance(each.cls, UserClass))
    named = (
        it for owner in owners for m in owner.own_methods for it in (*m.formal_types, m.result)
    )
    return _first_missing(named, cls.unit.program)


def in_signatures(cls: UserClass) -> str | None:
    """One that its methods take or give. Reflection on the class then fails."""
    return cls.analysis(_first_in_signatures) if cls.unit.program.settings.classpath else None


def above_members(cls: UserClass) -> str | None:
    """One that a member class extends, at any depth. Mockito then cannot redefine the class."""
    program = cls.unit.program
    for member in cls.nested.values() if program.settings.classpath else ():
        if name := _first_missing(member.supertypes, program) or member.analysis(above_members):
            return name
    return None


def in_overloads(method: UserMethod) -> str | None:
    """One that the compiler looks for when it chooses among the methods of this name."""
    rivals = (it for it in method.owner.own_methods if it.simple == method.simple)
    taken = (type for it in rivals if it is not method for type in it.formal_types)
    return _first_missing(taken, method.unit.program)


def _lacking(cls: UserClass) -> set[str]:
    """The simple names of those that its file imports. A missing annotation does no harm."""
    unit = cls.unit
    if unit.program.settings.classpath is None:
        return set()
    names = (
        name
        for name, imported in unit.imports.items()
        if f"@{name}" not in unit.text and not imported.startswith("lombok.")
    )
    return {
        name for name in names if is_missing(unit.qualified_type(unit.imports[name]), unit.program)
    }


def _always_loaded(cls: UserClass) -> set[str]:
    """The exceptions that it catches or throws, which the verifier loads, and what its static
    initializers name."""
    if not (lacking := cls.analysis(_lacking)):
        return lacking
    checked = cls.node.descendants("catch_type", "throw_statement")
    names = [it for each in checked for it in each.descendants("type_identifier")]
    for step in initializers_of(cls).steps:
        names += step.nodes[0].descendants("identifier", "type_identifier")
    return lacking.intersection(each.text for each in names)


def _needed_to_verify(cls: UserClass) -> set[str]:
    """Any of them may be. The class under test is given up only for those that surely are."""
    return cls.analysis(_always_loaded if cls.unit is cls.unit.program.tested else _lacking)


def needed_to_load(classes: Iterable[UserClass]) -> str | None:
    """One without which not even a mock of one of these can be made."""
    needs = (each.analysis(_always_loaded) for each in classes if not each.is_library)
    return next(map(min, filter(None, needs)), None)


def needed_by(functions: Iterable[Function], classes: Iterable[UserClass]) -> str | None:
    """One that the JVM may try to load to run these functions, or to verify these classes."""
    for function in functions:
        if isinstance(function, UserMethod) and (lacking := function.owner.analysis(_lacking)):
            named = function.node.descendants("identifier", "type_identifier")
            if found := lacking.intersection(each.text for each in named):
                return min(found)
    needs = (each.analysis(_needed_to_verify) for each in classes if not each.is_library)
    return next(map(min, filter(None, needs)), None)
