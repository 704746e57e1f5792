"""Lowering unary and binary operators, with the promotions of their operands."""

from collections.abc import Sequence

from covanalyze.ir import nodes as ir
from covanalyze.languages.java import library
from covanalyze.languages.java.lowering import conversions
from covanalyze.languages.java.lowering.constant_expressions import folded, literal, read_literal
from covanalyze.languages.java.lowering.conversions import convert, unboxed
from covanalyze.languages.java.lowering.frame import Frame, Note, Typed, operation
from covanalyze.languages.java.program import types
from covanalyze.languages.java.program.types import BOOLEAN, PRIMITIVES, STRING, UNKNOWN, StaticType
from covanalyze.languages.java.semantics import objects, operators
from covanalyze.languages.java.semantics.operators import COMPARISONS, SHIFTS
from covanalyze.languages.java.syntax.tree import Syntax
from covanalyze.symbolic.values import Bool, Str


def operand_of(f: Frame, node: Syntax, hint: StaticType) -> Typed:
    """A choice between values is converted to what is wanted of it. As an operand it has no such
    target, and keeps its own type (JLS 15.25, 15.28.1)."""
    chooses = node.bare.kind in ("switch_expression", "ternary_expression")
    return f.expression(node, UNKNOWN if chooses else hint)


def operands(f: Frame, node: Syntax) -> tuple[Typed, Typed]:
    """A call that is out of sight takes a hint of its type from the other side."""
    right = node["right"].bare
    numeric = right.kind.endswith(("_integer_literal", "_point_literal"))
    left = operand_of(f, node["left"], read_literal(right).type if numeric else UNKNOWN)
    comparable = node["operator"].text in COMPARISONS and left.type.kind == "primitive"
    return left, operand_of(f, right, left.type if comparable else UNKNOWN)


def binary(
    f: Frame,
    operator: str,
    left: Typed,
    right: Typed,
    line: int,
    keep: Sequence[str] = (),
) -> Typed:
    """`keep` names two temporaries for the operands of a comparison."""
    static_types = left.type, right.type
    if operator == "+" and STRING.name in (left.type.upper.name, right.type.upper.name):
        f.uses.hand_over(static_types)
        return folded(f, operators.concatenate, (left, right), STRING, line)
    ours, theirs = (each.primitive for each in static_types)
    if operator in ("==", "!=") and _by_identity(*static_types):
        if isinstance(left.constant, Str) and isinstance(right.constant, Str):  # both are interned
            same = left.constant.text == right.constant.text
            return literal(Bool(same == (operator == "=="), library.BOOLEAN), BOOLEAN)
        test = objects.identity_test(
            operator == "==", [it.constant is not None for it in (left, right)]
        )
        return operation(test, (left, right), BOOLEAN, line)
    if ours and theirs and (ours.kind == "bool") == (theirs.kind == "bool"):
        type = ours if ours.kind == "bool" else operators.promoted(operator, ours, theirs)
        if operators.supports(operator, type) and not (operator in SHIFTS and theirs.kind != "int"):
            result = PRIMITIVES[type.name]
            both = [unboxed(each, line) for each in (left, right)]
            if type.kind == "float":
                both = [convert(f, each, result, line) for each in both]
            for index, name in enumerate(keep):
                both[index] = both[index]._replace(expr=ir.Store(name, both[index].expr))
            result = BOOLEAN if operator in COMPARISONS else result
            return folded(f, operators.binary(operator, type), both, result, line)
    both = [left, right]
    for index, name in enumerate(keep):
        both[index] = both[index]._replace(expr=ir.Store(name, both[index].expr))
    result = BOOLEAN if operator in COMPARISONS else UNKNOWN
    f.uses.hand_over(static_types if operator == "+" else ())
    return operation(operators.by_values(operator), both, result, line)


def written_binary(
    f: Frame, node: Syntax, operator: str, left: Typed, right: Typed, keep: Sequence[str] = ()
) -> Typed:
    """`binary`, for an operator that stands in the source at `node`."""
    value = binary(f, operator, left, right, node.line, keep)
    f.note(Note("operator", f, node, value, (left, right), keep))
    return value


def _by_identity(a: StaticType, b: StaticType) -> bool:
    if a.reference and b.reference:
        return True
    known = a if b.kind == "unknown" else b if a.kind == "unknown" else UNKNOWN
    return known.reference and known.primitive is None and known.name != types.OBJECT.name


def prefixed(f: Frame, node: Syntax, operand: Typed) -> Typed:
    """A cast, or a unary operator other than `!`."""
    line = node.line
    if node.kind == "cast_expression":
        for written in node.all("type")[::-1]:
            operand = conversions.cast(f, operand, f.resolve(written), line)
        return operand
    operator, held = node["operator"].text, operand.type.primitive
    if held is None or held.kind == "bool" or (operator == "~" and held.kind != "int"):
        return operation(lambda m, value: m.unknown(operator, [value]), [operand], UNKNOWN, line)
    type = types.promoted(held)
    operand = convert(f, operand, type, line)
    if operator == "+":
        return operand
    return folded(
        f, operators.unary(operator, library.PRIMITIVES[type.name]), [operand], type, line
    )
