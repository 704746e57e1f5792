"""Models for what cannot be followed: code that is out of sight, and literals of private files."""

from covanalyze.ir.data import Cause
from covanalyze.ir.types import ANY
from covanalyze.languages.java.library.kinds import NULL_POINTER, is_null
from covanalyze.languages.java.program import ir_types, types
from covanalyze.languages.java.program.types import StaticType
from covanalyze.languages.java.semantics.operators import OpModel
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import Value


def unknown_value(what: str, type: StaticType = types.UNKNOWN) -> OpModel:
    """A field of a class that is out of sight. With an operand, that one may be null."""

    def read(m: Machine, *owners: Value) -> Value:
        for owner in owners:
            m.raise_if(is_null(m, owner), NULL_POINTER)
        name = m.unknowns.name(Cause("unmodelled", what, m.line))
        return m.unknowns.fresh(ir_types.declared_type(type) or ANY, name)

    return read


def private_value(type: StaticType) -> OpModel:
    """A literal in a git-ignored file."""
    declared = (ir_types.declared_type(type) or ANY).candidates[0]
    return lambda m: m.unknowns.fresh(declared, m.unknowns.name(Cause("private", "", m.line)))


def unknown_call(what: str, result: StaticType = types.UNKNOWN, harmless: bool = False) -> OpModel:
    """Code that is out of sight, which may do anything, and unless `harmless` to the world too."""

    def call(m: Machine, *values: Value) -> Value:
        m.trace.reaches_outside |= not harmless
        return m.unknown(what, values, ir_types.declared_type(result) or ANY)

    return call
