"""`@ExtensionMethod`, which turns `value.name(x)` into `Extension.name(value, x)`."""

from covanalyze.languages.java.program import overloads, types
from covanalyze.languages.java.program.classes import UserClass
from covanalyze.languages.java.program.functions import UserMethod
from covanalyze.languages.java.program.names import named_type
from covanalyze.languages.java.program.signatures import Signature
from covanalyze.languages.java.program.types import UNKNOWN, StaticType


def extending(caller: UserClass, receiver: StaticType, name: str) -> StaticType | None:
    """The class whose static method a call in `caller` runs. None if the call stays as it is
    written, and `UNKNOWN` if we cannot tell."""
    found = []
    for cls in caller.enclosing():
        for type in (named_type(each, cls) for each in cls.lombok.extension_classes):
            declared = overloads.declared_in(type.cls, name) if type.cls else []
            answers = [_applies(each, receiver) for each in declared]
            # Lombok can be told to prefer the receiver's own method, if that takes the arguments.
            yields = cls.lombok.marks["ExtensionMethod"].get("suppressBaseMethods") == "false"
            if True in answers:
                found.append(UNKNOWN if yields and overloads.methods_of(receiver, name) else type)
            elif None in answers or not _is_whole(type):
                found.append(UNKNOWN)
    return UNKNOWN if len(found) > 1 else next(iter(found), None)


def _is_whole(type: StaticType) -> bool:
    return type.cls is not None and not (isinstance(type.cls, UserClass) and type.cls.is_stand_in)


def _applies(method: Signature, receiver: StaticType) -> bool | None:
    """Lombok looks at the first parameter only."""
    target = method.target
    hidden = isinstance(target, UserMethod) and "public" not in target.modifiers
    if hidden or not (method.static and method.parameters):
        return False
    first = method.parameters[0]
    if not (first.reference and receiver.reference):
        return None if receiver.primitive or receiver.kind == "unknown" else False
    fits = types.is_subtype(receiver, first.erased)
    if not fits:  # `Object` may stand for a type that has not been inferred
        return None if receiver == types.OBJECT else fits
    same_arguments = (
        first.kind == "array" or not first.args or method.variables or first == receiver
    )
    return True if same_arguments else None
