"""Compile-time constants (JLS 15.29): folding them, and telling which expressions may be one.

An expression is folded only if all its names resolve to constants. `may_be_constant` errs the other
way, for the probes of `--run`, which must leave every constant expression a constant.
"""

from collections.abc import Container, Sequence

from covanalyze.ir import nodes as ir
from covanalyze.ir.program import Unsupported
from covanalyze.languages.java import library
from covanalyze.languages.java.lowering.frame import Frame, Typed, operation
from covanalyze.languages.java.program import types
from covanalyze.languages.java.program.types import BOOLEAN, PRIMITIVES, STRING, StaticType
from covanalyze.languages.java.semantics.operators import OpModel
from covanalyze.languages.java.syntax import literals
from covanalyze.languages.java.syntax.tree import Syntax
from covanalyze.symbolic.control.interpreter import Interpreter
from covanalyze.symbolic.machine import Limits
from covanalyze.symbolic.signals import PathEnded, Unsure
from covanalyze.symbolic.values import NULL, Bool, Float, Int, Str, Unmodelled, Value

_OPERATIONS = (
    "binary_expression",
    "parenthesized_expression",
    "ternary_expression",
    "unary_expression",
)


def may_be_constant(node: Syntax, variable_names: Container[ir.Span]) -> bool:
    """Whether the expression is made of literals, operators, casts and possible constants.

    `variable_names` are the names that lowering has resolved to something that is no constant. Any
    other name counts as a possible constant, so one that cannot be resolved does.
    """
    waiting = [node]
    while waiting:
        node = waiting.pop()
        if node.kind in _OPERATIONS:
            waiting += node.children
        elif node.kind == "cast_expression":
            waiting.append(node["value"])
        elif node.kind in ("identifier", "field_access"):
            if node.span in variable_names:
                return False
        elif not _is_literal(node.kind):
            return False
    return True


def _is_literal(kind: str) -> bool:
    if kind.endswith("_literal"):
        return kind not in ("null_literal", "class_literal")
    return kind in ("true", "false")


def literal(value: Value, type: StaticType) -> Typed:
    return Typed(ir.Const(value), type, value)


def folded(
    f: Frame, model: OpModel, operands: Sequence[Typed], type: StaticType, line: int
) -> Typed:
    """An operation that is constant if its operands are. One on a named constant still runs, so
    that a proof can name what it relied on."""
    result = operation(model, operands, type, line)
    if any(each.constant is None for each in operands):
        return result
    m = Interpreter(f.unit.program.semantics, "concrete", Limits())
    try:
        value = model(m, *(each.constant for each in operands))
    except (PathEnded, Unsure, Unmodelled):
        return result
    if m.trace.causes or not isinstance(value, Bool | Int | Float | Str):
        return result
    if all(isinstance(each.expr, ir.Const) for each in operands):
        constant = literal(value, type)
        f.uses.unfolded[constant.expr] = result.expr
        return constant
    return result._replace(constant=value)


def read_literal(node: Syntax) -> Typed:
    kind, text = node.kind, node.text
    try:
        if kind.endswith("_integer_literal"):
            number, bits = literals.read_integer(text)
            type = library.LONG if bits == 64 else library.INT
            return literal(Int(number, type), PRIMITIVES[type.name])
        if kind.endswith("_floating_point_literal"):
            real, single = literals.read_float(text)
            type = library.FLOAT if single else library.DOUBLE
            return literal(Float(real, type), PRIMITIVES[type.name])
        if kind == "character_literal":
            return literal(Int(ord(literals.read_text(text)), library.CHAR), PRIMITIVES["char"])
        if kind == "string_literal":
            return literal(library.string(literals.read_text(text)), STRING)
    except (ValueError, TypeError, OverflowError, Unmodelled) as error:
        raise Unsupported(f"the literal {text[:40]}", node.line) from error
    if kind in ("true", "false"):
        return literal(Bool(kind == "true", library.BOOLEAN), BOOLEAN)
    if kind == "null_literal":
        return Typed(ir.Const(NULL), types.NULL_TYPE)
    raise Unsupported(kind.replace("_", " "), node.line)
