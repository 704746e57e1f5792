"""Decisions and their conditions, and the patterns that bind variables in them."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

from covanalyze.ir import nodes as ir
from covanalyze.ir.program import Unsupported
from covanalyze.languages.java import library
from covanalyze.languages.java.lowering import conversions, invocations, operations
from covanalyze.languages.java.lowering.conversions import convert
from covanalyze.languages.java.lowering.frame import Frame, Note, Typed
from covanalyze.languages.java.program import types
from covanalyze.languages.java.program.classes import UserClass
from covanalyze.languages.java.program.names import Local, named_type
from covanalyze.languages.java.program.types import BOOLEAN, UNKNOWN, StaticType
from covanalyze.languages.java.semantics import objects, operators
from covanalyze.languages.java.semantics.operators import COMPARISONS, ORDERINGS
from covanalyze.languages.java.syntax.tree import Syntax
from covanalyze.symbolic.values import FALSE, TRUE, Bool, Value

PatternBindings = Mapping[str, Local]
_NONE: PatternBindings = MappingProxyType({})
_PRIMITIVE_PATTERN = "a primitive pattern"
_JUNCTIONS = {"&&": "and", "||": "or"}


class _Part(NamedTuple):
    logic: ir.Logic
    when_true: PatternBindings = _NONE
    when_false: PatternBindings = _NONE
    constant: bool | None = None


class Decided(NamedTuple):
    """`when_true` and `when_false` are the pattern variables that each outcome has assigned."""

    expr: ir.Expr
    when_true: PatternBindings = _NONE
    when_false: PatternBindings = _NONE
    constant: Value | None = None


def _operator(node: Syntax) -> str:
    return node["operator"].text if node.kind in ("binary_expression", "unary_expression") else ""


def is_logic(node: Syntax) -> bool:
    """Whether it is a decision even where it is used as a value."""
    return node.kind == "instanceof_expression" or _operator(node) in (
        "!",
        *_JUNCTIONS,
        *COMPARISONS,
    )


def decide(f: Frame, node: Syntax, kind: ir.DecisionKind) -> Decided:
    node = node.bare
    part = _logic(f, node)
    value = None if part.constant is None else Bool(part.constant, library.BOOLEAN)
    decision = ir.Decision(kind, node.span, node.shown, part.logic)
    return Decided(ir.Decide(decision), part.when_true, part.when_false, value)


def as_value(f: Frame, node: Syntax) -> Typed:
    test = decide(f, node, "value")
    return Typed(ir.Op(operators.as_boolean, (test.expr,), node.line), BOOLEAN, test.constant)


def _logic(f: Frame, node: Syntax) -> _Part:
    node = node.bare
    part = _new_logic(f, node)
    if part.constant is None:  # the compiler may rely on a constant's value
        f.note(Note("logic", f, node, logic=part.logic))
    return part


def _new_logic(f: Frame, node: Syntax) -> _Part:
    operator = _operator(node)
    if operator == "!":
        inner = _logic(f, node["operand"])
        value = None if inner.constant is None else not inner.constant
        return _Part(ir.Not(inner.logic), inner.when_false, inner.when_true, value)
    if operator in _JUNCTIONS:
        return _junction(f, node, operator)
    if node.kind == "instanceof_expression":
        test, bound = _instanceof(f, node)
        return _Part(ir.Condition(node.span, node.shown, test), bound)
    sides = (f.temporary(), f.temporary()) if operator in ORDERINGS else None
    if operator in COMPARISONS:
        left, right = operations.operands(f, node)
        leaf = operations.written_binary(f, node, operator, left, right, sides or ())
    else:
        leaf = conversions.assigned(f, node, BOOLEAN)
    condition = ir.Condition(node.span, node.shown, leaf.expr, sides and operator, sides)
    known = leaf.constant.term is True if isinstance(leaf.constant, Bool) else None
    return _Part(condition, constant=known)


def _junction(f: Frame, node: Syntax, operator: str) -> _Part:
    chain = []
    while _operator(node) == operator:
        chain.append(node["right"])
        node = node["left"]
    needs_all = operator == "&&"
    bound: dict[str, Local] = {}
    parts = []
    for operand in (node, *chain[::-1]):
        with f.scope(bound):
            parts.append(_logic(f, operand))
        bound |= parts[-1].when_true if needs_all else parts[-1].when_false
    values = [part.constant for part in parts]
    value = None if None in values else all(values) if needs_all else any(values)
    logic = ir.Junction("and" if needs_all else "or", tuple(part.logic for part in parts))
    return _Part(logic, bound, {}, value) if needs_all else _Part(logic, {}, bound, value)


def _instanceof(f: Frame, node: Syntax) -> tuple[ir.Expr, PatternBindings]:
    subject = convert(f, f.expression(node["left"]), types.OBJECT, node.line)
    held = f.temporary()
    bound: dict[str, Local] = {}
    value = Typed(ir.Load(held), UNKNOWN)
    if written := node.get("pattern"):
        test = pattern(f, written, value, bound)
    else:
        tested = f.resolve(node["right"])
        if tested.kind == "primitive":
            raise Unsupported(_PRIMITIVE_PATTERN, node.line)
        test = _typed(f, [tested], node.get("name"), value, bound, node.line, total=False)
    return ir.Do((ir.Store(held, subject.expr),), test), bound


def pattern(
    f: Frame, node: Syntax, value: Typed, bound: dict[str, Local], nested: bool = False
) -> ir.Expr:
    """A test of `value`, which is a temporary. The variables that it binds are added to `bound`."""
    if node.kind == "pattern":
        node = node.children[0]
    if node.kind == "record_pattern":
        return _record(f, node, value, bound)
    if node.text == "_":
        return ir.Const(TRUE)
    written, name = node.children[-2:]
    if "," in written.text and written.kind == "type_identifier":  # `A _, B _`, read as one name
        tested = [named_type(each.split()[0], f) for each in written.text.split(",")]
    else:
        tested = [f.resolve(written)]
    if tested == [UNKNOWN]:
        tested = [value.type]
    if "primitive" in (tested[0].kind, value.type.kind) and tested != [value.type]:
        raise Unsupported(_PRIMITIVE_PATTERN, node.line)
    total = nested and (tested == [value.type] or bool(types.is_subtype(value.type, tested[0])))
    total = total or tested[0].kind == "primitive"
    return _typed(f, tested, name, value, bound, node.line, total)


def _typed(
    f: Frame,
    tested: list[StaticType],
    name: Syntax | None,
    value: Typed,
    bound: dict[str, Local],
    line: int,
    total: bool,
) -> ir.Expr:
    """A `total` pattern matches null too."""
    matched: ir.Expr = ir.Const(TRUE)
    if name is not None and name.text != "_":
        # A temporary, so that binding it does not count as the condition's side effect.
        local = bound[name.text] = Local(f, f.cls.qualified, f.temporary(name.text), tested[0])
        narrowed = ir.Op(objects.narrowed(tested[0]), (value.expr,), line)
        matched = ir.Do((ir.Store(local.name, narrowed),), matched)
    if total:
        return matched
    result: ir.Expr = ir.Const(FALSE)
    for type in tested[::-1]:
        test = ir.Op(objects.instance_test(type), (value.expr,), line)
        result = ir.Choose(test, matched, result)
    return result


def _record(f: Frame, node: Syntax, value: Typed, bound: dict[str, Local]) -> ir.Expr:
    written, parts, line = node.children[0], node.children[-1].children, node.line
    type = f.resolve(written)
    cls = type.cls
    if not isinstance(cls, UserClass) or len(cls.components) != len(parts):
        raise Unsupported(f"a pattern for the record {written.shown}, which is out of sight", line)
    tests: list[ir.Expr] = [ir.Op(objects.instance_test(type), (value.expr,), line)]
    for name, part in zip(cls.instance_fields, parts, strict=True):
        component = invocations.call(f, Typed(value.expr, type), name, [], node)
        held = f.temporary()
        inner = pattern(f, part, Typed(ir.Load(held), component.type), bound, nested=True)
        tests.append(ir.Do((ir.Store(held, component.expr),), inner))
    result = tests.pop()
    for test in tests[::-1]:
        result = ir.Choose(test, result, ir.Const(FALSE))
    return result
