"""Lowering a call whose source is not at hand, and noting what the effect table says of it."""

import re
from collections.abc import Sequence

from covanalyze.ir.data import Cause
from covanalyze.languages.java.library import JdkClass, JdkMember, effects
from covanalyze.languages.java.library.effects import Effect
from covanalyze.languages.java.lowering.frame import Frame, Typed
from covanalyze.languages.java.program import types
from covanalyze.languages.java.program.library_uses import LibraryUse, is_plain
from covanalyze.languages.java.program.signatures import Signature
from covanalyze.languages.java.program.types import UNKNOWN, StaticType
from covanalyze.languages.java.semantics import unknowns
from covanalyze.languages.java.semantics.operators import OpModel
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import Value

# Methods that give their receiver, or another builder of the same library.
_FLUENT = re.compile(
    r"(put|add|append|with|set|register|findAndRegister|enable|disable|configure|omit|trim|skip|use"
    r"|max|initial|expire|serialize|at)([A-Z]\w*|imum\w+)?"
)


def note_jdk(f: Frame, signature: Signature, operands: Sequence[Typed], text: str) -> None:
    member = signature.target
    assert isinstance(member, JdkMember)
    f.uses.note(LibraryUse(member.effect, member.qualified, text))
    receiver = [] if member.static else [types.of_class(member.owner), operands[0].type.erased]
    f.uses.hand_over([each.type for each in operands], [*receiver, *signature.parameters])


def qualified(f: Frame, type: StaticType) -> str:
    """The name by which the effect table knows a class. One that is out of sight may have come by
    an import on demand, and is then known only if the table names that very class."""
    name = type.upper.name
    if type.upper.kind != "foreign" or name[0].islower():
        return name
    names = [f"{package}.{name}" for package in f.unit.wildcards]
    return next(filter(effects.names_class, names), name)


def _names(owner: str, cls: object, method: str) -> list[str]:
    """Where the overload cannot be told, any may be meant."""
    members = cls.methods(method) if isinstance(cls, JdkClass) else ()
    if method == "new" and isinstance(cls, JdkClass):
        members = cls.constructors
    return [each.qualified for each in members] or [f"{owner}.{method}("]


def note(
    f: Frame, owner: StaticType | str, method: str, operands: Sequence[Typed], text: str
) -> LibraryUse:
    """For a call with no known signature. `owner` is the receiver's class, or its name."""
    cls = None if isinstance(owner, str) else owner.upper.cls
    names = _names(owner if isinstance(owner, str) else qualified(f, owner), cls, method)
    name = max(names, key=effects.effect_of)
    use = LibraryUse(effects.effect_of(name), name, text)
    f.uses.note(use)
    f.uses.hand_over([each.type for each in operands], None)
    return use


def unknown(use: LibraryUse, result: StaticType = UNKNOWN) -> OpModel:
    call = unknowns.unknown_call(use.text, result, use.effect.harmless)
    if not effects.overwrites_final_fields(use.name):
        return call

    def overwrite(m: Machine, *values: Value) -> Value:
        if m.proving:
            m.trace.gap = Cause("unmodelled", use.text, m.line)
        return call(m, *values)

    return overwrite


def base_constructor(type: StaticType, unknown: OpModel) -> OpModel:
    """A listed constructor with no arguments, called by a subclass's. Rows take it to set up only
    its own fields. Outside the JDK, a proof allows for it to call the subclass's methods."""

    def run(m: Machine, this: Value) -> Value:
        return unknown(m, this) if m.proving and type.cls is None else this

    return run


def builder_given(use: LibraryUse, this: Typed | None, arguments: Sequence[Typed]) -> str | None:
    """The class under which the table lists calls on this call's result, whose type is not known.

    That is the call's own class in a chain such as `Splitter.on(",").trimResults()`, and none where
    the result may be an object that the library was given.
    """
    owner, _, method = use.name.partition("(")[0].rpartition(".")
    if use.effect > Effect.LOGS:
        return None
    if this is None:
        return owner if all(is_plain(each.type) for each in arguments) else None
    return owner if _FLUENT.fullmatch(method) else None
