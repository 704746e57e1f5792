"""Lowering `switch`, as a statement and as an expression. Each constant is a label of its own."""

from collections.abc import Callable
from typing import NamedTuple

from covanalyze.ir import nodes as ir
from covanalyze.ir.program import Unsupported
from covanalyze.languages.java import library
from covanalyze.languages.java.lowering import conversions, decisions, marks, operations, places
from covanalyze.languages.java.lowering.conversions import convert, unboxed
from covanalyze.languages.java.lowering.frame import Frame, JumpTarget, Typed
from covanalyze.languages.java.program import types
from covanalyze.languages.java.program.names import Local
from covanalyze.languages.java.program.types import UNKNOWN, StaticType
from covanalyze.languages.java.semantics import objects, unknowns
from covanalyze.languages.java.semantics.operators import from_unknown
from covanalyze.languages.java.syntax.tree import COMMENTS, Syntax
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import FALSE, NULL, Bool, Value


class _Selector(NamedTuple):
    value: Typed
    nullable: bool


def statement(f: Frame, node: Syntax, names: tuple[str, ...]) -> ir.Body:
    with f.target("switch", names) as target:
        return (ir.Labelled(target.label, _lower(f, node, target)),)


def expression(f: Frame, node: Syntax, wanted: StaticType) -> Typed:
    with f.target("yield") as target:
        target.wanted = wanted
        body = _lower(f, node, target)
    own = conversions.joined_type(target.yields)
    converted = wanted.kind not in ("unknown", "void")
    result: ir.Expr = ir.Load(target.label)
    if not converted and own.kind == "primitive" and own.primitive:
        result = ir.Op(from_unknown(own.primitive), (result,), node.line)
    elif not converted:
        result = convert(f, Typed(result, UNKNOWN), own, node.line).expr
    type = wanted if converted and (wanted.kind == "primitive" or not own.reference) else own
    return Typed(ir.Do((ir.Labelled(target.label, body),), result), type)


def yielded(f: Frame, target: JumpTarget, node: Syntax) -> ir.Body:
    value = f.expression(node, target.wanted)
    target.yields.append(value)
    if target.wanted.kind not in ("unknown", "void"):
        value = convert(f, value, target.wanted, node.line)
    return ir.Store(target.label, value.expr), ir.Jump("break", target.label)


def _no_match(m: Machine) -> Value:
    """The compiler has checked that the labels are exhaustive, as the classes then stood."""
    return m.unknown("a switch with no label for its value")


def _lower(f: Frame, node: Syntax, target: JumpTarget) -> ir.Body:
    groups, line = node["body"].children, node.line
    written = [
        label for group in groups for label in group.children if label.kind == "switch_label"
    ]
    parts = [part for label in written for part in label.children]
    nullable = any(part.kind == "null_literal" for part in parts)
    subject = f.expression(node["condition"])
    if not nullable and subject.type.kind != "primitive":
        subject = Typed(ir.Op(objects.non_null, (subject.expr,), line), subject.type)
    held = f.temporary()
    narrowed = ir.Op(objects.narrowed(subject.type), (subject.expr,), line)
    selector = _Selector(Typed(ir.Load(held), subject.type), nullable)
    labels: list[ir.Label] = []
    cases: list[ir.Case] = []
    arms: list[ir.Body] = []
    with f.scope():
        for group in groups:
            bound: dict[str, Local] = {}
            for label in group.children:
                for text, span, test in _cases(f, label, selector, bound):
                    labels.append(ir.Label(text, span))
                    cases.append(ir.Case(test, len(arms)))
            f.names |= bound
            body = _arm(f, group, target)
            for name in bound:
                f.names.pop(name, None)
            if body or group is groups[-1]:
                arms.append(body)
    defaulted = any(case.test is None for case in cases)
    patterns = nullable or any(part.kind == "pattern" for part in parts)
    exhaustive = target.kind == "yield" or patterns or subject.type.primitive is library.BOOLEAN
    if not (defaulted or exhaustive):
        labels.append(ir.Label("", node["condition"].bare.span))
    shown = node["condition"].bare
    decision = ir.Decision("switch", shown.span, shown.shown, labels=tuple(labels))
    if exhaustive and not defaulted and arms:
        arms[-1] += (ir.Jump("break", target.label),)
    switch = ir.Switch(decision, tuple(cases), tuple(arms), falls_through=True)
    after = (
        [ir.Store(target.label, ir.Op(_no_match, (), line))] if exhaustive and not defaulted else []
    )
    return ir.Store(held, narrowed), switch, *after


def _arm(f: Frame, group: Syntax, target: JumpTarget) -> ir.Body:
    body = [each for each in group.children if each.kind != "switch_label"]
    if group.kind != "switch_rule":
        return f.sequence(body)
    only = body[0]
    if target.kind == "yield" and only.kind == "expression_statement":
        return marks.mark(only), *yielded(f, target, only.children[0])
    return *f.nested(only), ir.Jump("break", target.label)


def _cases(
    f: Frame, label: Syntax, selector: _Selector, bound: dict[str, Local]
) -> list[tuple[str, ir.Span, ir.Expr | None]]:
    if label.kind != "switch_label":
        return []
    parts = [part for part in label.children if part.kind not in ("guard", *COMMENTS)]
    if not parts:
        return [("default", label.span, None)]
    found: list[tuple[str, ir.Span, ir.Expr | None]] = []
    for part in parts:
        if part.text == "default":
            found.append(("default", part.span, None))
            continue
        if part.kind == "pattern":
            test = decisions.pattern(f, part, selector.value, bound)
        else:
            test = _equals(f, selector, part)
        if guard := label.child("guard"):
            with f.scope(bound):
                decided = decisions.decide(f, guard.children[0], "guard")
            bound |= decided.when_true
            test = ir.Choose(test, decided.expr, ir.Const(FALSE))
        found.append((f"case {part.shown}", part.span, test))
    return found


def _equals(f: Frame, selector: _Selector, part: Syntax) -> ir.Expr:
    value, line = selector.value, part.line
    type = value.type.upper
    if part.kind == "null_literal":
        return ir.Op(objects.null_test, (value.expr,), line)
    field = places.find_field(type, part.text) if type.cls and type.cls.members else None
    if field:
        other = places.value_of(part, places.of_field(f, field, None, line))
    elif part.kind == "identifier" and type.kind in ("foreign", "unknown"):
        return ir.Op(unknowns.unknown_value(part.text, types.BOOLEAN), (), line)
    else:
        other = f.expression(part)
    if other.type.primitive and other.type.primitive.kind == "float":  # not compared by `==`
        raise Unsupported("a switch on a floating-point value", line)
    if type.primitive and other.type.primitive:
        test = operations.binary(f, "==", unboxed(value, line), other, line).expr
        is_null = ir.Op(objects.null_test, (value.expr,), line)
        return ir.Choose(is_null, ir.Const(FALSE), test) if selector.nullable else test
    if other.type.kind == "primitive":
        return operations.binary(f, "==", value, other, line).expr
    compare: Callable[..., Value] = (
        _same_text if other.type.name == types.STRING.name else _same_constant
    )
    return ir.Op(compare, (value.expr, other.expr), line)


def _same_text(m: Machine, value: Value, label: Value) -> Value:
    if value is NULL:
        return FALSE
    return Bool(library.equals(m, label, value))


def _same_constant(m: Machine, a: Value, b: Value) -> Value:
    return Bool(library.identical(m, a, b))
