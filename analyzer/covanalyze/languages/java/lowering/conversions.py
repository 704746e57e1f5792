"""The conversions that the compiler inserts: widening, boxing, unboxing and casts."""

from collections.abc import Sequence
from functools import cache

from covanalyze.ir import nodes as ir
from covanalyze.ir.types import Type
from covanalyze.languages.java import library
from covanalyze.languages.java.lowering import conversions
from covanalyze.languages.java.lowering.constant_expressions import folded
from covanalyze.languages.java.lowering.frame import Frame, Note, Typed, operation
from covanalyze.languages.java.program import types
from covanalyze.languages.java.program.types import INT, PRIMITIVES, UNKNOWN, StaticType
from covanalyze.languages.java.semantics import objects, operators
from covanalyze.languages.java.semantics.operators import OpModel
from covanalyze.languages.java.syntax.tree import Syntax
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import Int, Value


@cache
def _unboxing(type: Type) -> OpModel:
    return lambda m, value: library.unbox(m, value, type)


def _boxing(m: Machine, value: Value) -> Value:
    return library.box(value)


def unboxed(value: Typed, line: int) -> Typed:
    type = value.type.primitive
    if type is None or value.type.kind == "primitive":
        return value
    return operation(_unboxing(type), [value], types.PRIMITIVES[type.name], line)


def fits(value: Typed, type: Type) -> bool:
    """Whether it is a constant that an assignment may narrow to this type."""
    held = value.constant
    if not (isinstance(held, Int) and isinstance(held.term, int)) or value.type.name == "long":
        return False
    return type.name in ("byte", "short", "char") and (type.low or 0) <= held.term <= (
        type.high or 0
    )


def convert(f: Frame, value: Typed, target: StaticType, line: int) -> Typed:
    """As in an assignment or a call; between primitives, as in a cast."""
    source, wanted = value.type, target.primitive
    if target.kind == "primitive" and wanted:
        value = unboxed(value, line)
        held = value.type.primitive
        if held is None or (held.kind == "bool") != (wanted.kind == "bool"):
            return operation(operators.from_unknown(wanted), [value], target, line)
        if held is wanted:
            return value
        return folded(f, operators.cast(held, wanted), [value], target, line)
    if source.kind not in ("primitive", "unknown"):
        return Typed(value.expr, target, value.constant if source == target else None)
    if wanted and fits(value, wanted):
        value = convert(f, value, types.PRIMITIVES[wanted.name], line)
    boxing = operation(_boxing, [value], target, line)
    if not isinstance(value.expr, ir.Const):
        return boxing
    constant = ir.Const(library.box(value.expr.value))
    f.uses.unfolded[constant] = boxing.expr
    return Typed(constant, target)


def cast(f: Frame, value: Typed, target: StaticType, line: int) -> Typed:
    source = value.type
    if target.kind == "primitive":
        if source.reference and source.primitive is None:
            value = cast(f, value, target.boxed, line)
        return convert(f, value, target, line)
    value = convert(f, value, target, line)
    if types.is_subtype(source.boxed, target.erased):
        return value
    return operation(objects.checked_cast(target.upper), [value], target, line)


def assigned(f: Frame, node: Syntax, type: StaticType) -> Typed:
    return convert(f, f.expression(node, type), type, node.line)


def returning(f: Frame, node: Syntax, value: Typed) -> ir.Return:
    """`node` is the expression whose value is returned."""
    f.returned.append(value.type)
    result = convert(f, value, f.result, node.line)
    f.note(Note("result", f, node, result, (value,)))
    return ir.Return(result.expr, node.line)


def joined_type(values: Sequence[Typed]) -> StaticType:
    """The type of a conditional or switch expression with these results (JLS 15.25)."""
    static_types = [each.type for each in values]
    if all(type == static_types[0] for type in static_types):
        return static_types[0] if static_types else UNKNOWN
    held = [type.primitive for type in static_types if type.primitive]
    if len(held) == len(static_types) and len({each.kind == "bool" for each in held}) == 1:
        for narrow in held:
            others = [each for each in values if each.type.primitive is not narrow]
            if all(
                (each.type == INT and conversions.fits(each, narrow))
                or (narrow is library.SHORT and each.type.primitive is library.BYTE)
                for each in others
            ):
                return PRIMITIVES[narrow.name]
        return types.promoted(*held)
    joined = static_types[0].boxed
    for type in static_types[1:]:
        joined = types.common_type(joined, type.boxed)
    return joined
