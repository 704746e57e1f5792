"""The conversions that the compiler inserts, and the folding of constant expressions."""

from collections.abc import Sequence
from functools import cache

from covanalyze.ir import nodes as ir
from covanalyze.ir.types import Type
from covanalyze.languages.java import arithmetic, library, objects, statics
from covanalyze.languages.java.arithmetic import Model
from covanalyze.languages.java.frame import Frame, Typed
from covanalyze.languages.java.statics import Static
from covanalyze.symbolic.control.interpreter import Interpreter
from covanalyze.symbolic.machine import Limits, Machine
from covanalyze.symbolic.signals import PathEnded, Unsure
from covanalyze.symbolic.values import Bool, Float, Int, Str, Unmodelled, Value


def literal(value: Value, type: Static) -> Typed:
    return Typed(ir.Const(value), type, value)


def operation(model: Model, operands: Sequence[Typed], type: Static, line: int) -> Typed:
    return Typed(ir.Op(model, tuple(each.expr for each in operands), line), type)


def folded(f: Frame, model: Model, operands: Sequence[Typed], type: Static, line: int) -> Typed:
    """An operation that is constant if its operands are. One on a named constant still runs, so
    that a proof can name what it relied on."""
    result = operation(model, operands, type, line)
    if any(each.constant is None for each in operands):
        return result
    m = Interpreter(f.unit.project.semantics, "concrete", Limits())
    try:
        value = model(m, *(each.constant for each in operands))
    except (PathEnded, Unsure, Unmodelled):
        return result
    if m.trace.causes or not isinstance(value, Bool | Int | Float | Str):
        return result
    if all(isinstance(each.expr, ir.Const) for each in operands):
        return literal(value, type)
    return result._replace(constant=value)


@cache
def _unboxing(type: Type) -> Model:
    return lambda m, value: library.unbox(m, value, type)


def _boxing(m: Machine, value: Value) -> Value:
    return library.box(value)


def unboxed(value: Typed, line: int) -> Typed:
    type = value.type.primitive
    if type is None or value.type.kind == "primitive":
        return value
    return operation(_unboxing(type), [value], statics.PRIMITIVES[type.name], line)


def fits(value: Typed, type: Type) -> bool:
    """Whether it is a constant that an assignment may narrow to this type."""
    held = value.constant
    if not (isinstance(held, Int) and isinstance(held.term, int)) or value.type.name == "long":
        return False
    return type.name in ("byte", "short", "char") and (type.low or 0) <= held.term <= (
        type.high or 0
    )


def convert(f: Frame, value: Typed, target: Static, line: int) -> Typed:
    """As in an assignment or a call; between primitives, as in a cast."""
    source, wanted = value.type, target.primitive
    if target.kind == "primitive" and wanted:
        value = unboxed(value, line)
        held = value.type.primitive
        if held is None or (held.kind == "bool") != (wanted.kind == "bool"):
            return operation(arithmetic.from_unknown(wanted), [value], target, line)
        if held is wanted:
            return value
        return folded(f, arithmetic.cast(held, wanted), [value], target, line)
    if source.kind not in ("primitive", "unknown"):
        return Typed(value.expr, target, value.constant if source == target else None)
    if wanted and fits(value, wanted):
        value = convert(f, value, statics.PRIMITIVES[wanted.name], line)
    if isinstance(value.expr, ir.Const):
        return Typed(ir.Const(library.box(value.expr.value)), target)
    return operation(_boxing, [value], target, line)


def cast(f: Frame, value: Typed, target: Static, line: int) -> Typed:
    source = value.type
    if target.kind == "primitive":
        if source.reference and source.primitive is None:
            value = cast(f, value, target.boxed, line)
        return convert(f, value, target, line)
    value = convert(f, value, target, line)
    if statics.is_subtype(source.boxed, target.erased):
        return value
    return operation(objects.checked_cast(target.erased), [value], target, line)
