"""`@Delegate`: a method for each public method of a field's type, which passes the call on."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from covanalyze.languages.java.program import lombok, overloads, types
from covanalyze.languages.java.program.classes import UserClass
from covanalyze.languages.java.program.data_classes.writing import Member, Written, angled, method
from covanalyze.languages.java.program.functions import UserMethod
from covanalyze.languages.java.program.names import named_type, resolve
from covanalyze.languages.java.program.signatures import OF_OBJECT, Signature
from covanalyze.languages.java.program.types import StaticType
from covanalyze.languages.java.syntax.tree import Syntax

_MARK = "Delegate"
# The JDK's interfaces that have one method in every version.
_SINGLE_METHOD = {
    "java.lang.Runnable": "run",
    "java.lang.AutoCloseable": "close",
    "java.io.Closeable": "close",
    "java.lang.Comparable": "compareTo",
    "java.util.function.Supplier": "get",
    "java.util.concurrent.Callable": "call",
}


class _Delegate(NamedTuple):
    """`read` follows `this.`, and gives the object that gets the calls."""

    node: Syntax
    read: str
    included: Sequence[StaticType]
    excluded: Sequence[StaticType]


def _delegates(cls: UserClass) -> Iterator[_Delegate]:
    def listed(arguments: Mapping[str, str], key: str) -> list[StaticType]:
        return [named_type(name, cls) for name in lombok.class_names(arguments.get(key, ""))]

    if not cls.lombok.uses(_MARK):
        return
    holders = [(it.declaration, it.name, it.declared) for it in cls.written_fields]
    for node in cls.declarations:
        if node.kind == "method_declaration":
            holders.append((node, f"{node['name'].text}()", resolve(node["type"], cls)))
    for node, read, type in holders:
        if (given := lombok.marks(node, cls.unit).get(_MARK)) is not None:
            yield _Delegate(node, read, listed(given, "types") or [type], listed(given, "excludes"))


def _is_listed(type: StaticType, delegating: UserClass) -> bool:
    """Whether all its methods are known. Those of a JDK type differ between versions."""
    if not isinstance(type.cls, UserClass):
        return False
    for name, each in type.cls.ancestors.items():
        cls = each.cls
        if isinstance(cls, UserClass):
            open_ = cls.lombok.hides_methods or cls.lombok.uses(_MARK) or cls.is_stand_in
            if open_ or cls is delegating:
                return False
        elif name not in ("java.lang.Object", "java.io.Serializable", *_SINGLE_METHOD):
            return False
    return True


def are_known(cls: UserClass) -> bool:
    named = (type for each in _delegates(cls) for type in (*each.included, *each.excluded))
    return all(_is_listed(type, cls) for type in named)


def _public_methods(type: StaticType) -> Iterator[Signature]:
    assert isinstance(type.cls, UserClass)
    names: dict[str, None] = {}
    for name, each in type.cls.ancestors.items():
        if isinstance(each.cls, UserClass):
            names |= dict.fromkeys(each.cls.by_name)
        elif name in _SINGLE_METHOD:
            names[_SINGLE_METHOD[name]] = None
    for found in (each for name in names for each in overloads.methods_of(type, name)):
        hidden = isinstance(found.target, UserMethod) and "public" not in found.target.modifiers
        of_object = (found.name, len(found.parameters)) in OF_OBJECT and all(
            each == types.OBJECT for each in found.parameters
        )
        if not (hidden or found.static or of_object or found.owner is types.OBJECT.cls):
            yield found


def _seen(type: StaticType, signature: Signature, part: StaticType) -> StaticType:
    """A part of the signature, as a member of the type."""
    return types.substitute(part, types.bindings_for(type, signature.owner))


def _key(type: StaticType, signature: Signature) -> tuple[str, ...]:
    return signature.name, *(_seen(type, signature, it).erased.name for it in signature.parameters)


def members(cls: UserClass, own: Written) -> Iterator[Member]:
    if not (cls.lombok.uses(_MARK) and are_known(cls)):
        return
    taken = {(it.simple, *(each.erased.name for each in it.formal_types)) for it in own.every}
    for delegate in _delegates(cls):
        excluded = {_key(type, it) for type in delegate.excluded for it in _public_methods(type)}
        for type in delegate.included:
            for signature in _public_methods(type):
                if (key := _key(type, signature)) not in taken | excluded:
                    taken.add(key)
                    cause = cls.lombok.cause(_MARK, on=delegate.node)
                    yield Member(cause, _forwarding(delegate.read, type, signature))


def _forwarding(read: str, type: StaticType, signature: Signature) -> str:
    def text(part: StaticType) -> str:
        return _source(_seen(type, signature, part))

    names = [f"arg{at}" for at in range(len(signature.parameters))]
    declared = [text(each) for each in signature.parameters]
    if signature.varargs:
        declared[-1] = declared[-1].removesuffix("[]") + "..."
    variables = [f"{each.name} extends {text(each.upper)}" for each in signature.variables]
    target = signature.target
    thrown = list(map(text, target.throws)) if isinstance(target, UserMethod) else []
    if not isinstance(target, UserMethod) and signature.name in ("close", "call"):
        thrown = ["java.lang.Exception"]
    parameters = ", ".join(map(" ".join, zip(declared, names, strict=True)))
    return method(
        f"public {angled(variables)} {text(signature.result)} {signature.name}({parameters})"
        + f" throws {', '.join(thrown)}" * bool(thrown),
        "return" * (signature.result.kind != "void"),
        f"this.{read}.{signature.name}({', '.join(names)});",
    )


def _source(type: StaticType, nested: bool = False) -> str:
    if type.kind == "array":
        return f"{_source(type.element)}[]"
    if type.variable and type.variable.lower:
        return f"? super {_source(type.variable.lower)}" if nested else types.OBJECT.name
    if type.kind == "unknown":
        return types.OBJECT.name
    return type.name + angled([_source(each, nested=True) for each in type.args])
