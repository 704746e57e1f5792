"""The classes of a file, each with the methods that it inherits."""

from collections.abc import Iterator

from covanalyze.base.errors import InputError
from covanalyze.languages.java.inputs.types import receiver_type
from covanalyze.languages.java.program import overrides
from covanalyze.languages.java.program.classes import UserClass
from covanalyze.languages.java.program.functions import UserMethod
from covanalyze.languages.java.program.units import CompilationUnit
from covanalyze.languages.language import Inheritance


def inheritances(unit: CompilationUnit) -> Iterator[Inheritance]:
    for cls in unit.every_class():
        if cls.kind != "class" or cls.base or cls.site:
            continue
        ancestors = [each.cls for each in cls.ancestors.values() if each.cls is not cls]
        bases = [each for each in ancestors if isinstance(each, UserClass)]
        methods = [each for base in bases for each in base.own_methods if _inherits(cls, each)]
        top = cls.superclasses[-1].supertypes[0]
        yield Inheritance(
            cls.name,
            receiver_type(cls) if bases else cls.type,
            [base.name for base in bases],
            methods,
            {each for each in methods if each.unit is not unit},
            {each for each in methods if "protected" in each.modifiers},
            [] if top.cls else [top.simple],
        )


def _inherits(cls: UserClass, method: UserMethod) -> bool:
    if method.error_line:
        raise InputError(f"syntax error in {method.name}", str(method.unit.path), method.error_line)
    if not method.has_receiver or method.private or method.generated or method.abstract:
        return False
    visible = method.modifiers & {"public", "protected"} or method.owner.package == cls.package
    return bool(visible) and overrides.implementation(cls, method.called) is method
